#!/bin/bash
# Tests the DSH bundle in DSH's web profile, and the end-to-end scenario in both profiles.
source "$(dirname "$0")/../support/lib.sh"
source "$MRW_SOURCE/tests/support/dsh.sh"

test_end_to_end_scenario_passes_in_both_profiles() { run_node_tests journey; }
test_web_client_cannot_add_grants_without_confirmation_code() { run_node_tests web; }

run_tests "$@"
