#!/bin/bash
# Tests the DSH bundle's panel in Chromium, its addon, and its language server support.
source "$(dirname "$0")/../support/lib.sh"
source "$MRW_SOURCE/tests/support/dsh.sh"

test_addon_rejects_invalid_arguments() { run_node_tests addon; }
test_language_servers_receive_owning_root() { require_programs pylsp && run_node_tests lsp; }
test_panel_works_in_browser() { require_programs chromium && run_node_tests panel; }

run_tests "$@"
