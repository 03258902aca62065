#!/bin/bash
# Tests the DSH bundle's write policy in headless DSH, with and without records.
source "$(dirname "$0")/../support/lib.sh"
source "$MRW_SOURCE/tests/support/dsh.sh"

test_dsh_is_unchanged_without_records() { run_node_tests upstream; }
test_write_results_with_records_match_upstream_dsh() { run_node_tests outcomes; }
test_unsupported_dsh_install_gets_no_additional_roots() { run_node_tests host; }
test_file_tools_and_shell_enforce_same_policy() { run_node_tests policy; }

run_tests "$@"
