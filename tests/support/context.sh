# shellcheck shell=bash
# Helpers for the topology, instructions, browse and import tests.
# shellcheck disable=SC2154 # lib.sh sets $out

# query_output FILTER: applies a jq filter to the last command's output.
query_output() { jq -rc "$1" <<<"$out"; }

# assert_rpc_success METHOD [PARAMS]
assert_rpc_success() { assert_success context-host request "$1" "${2:-{\}}"; }

# assert_rpc_error CODE METHOD [PARAMS]
assert_rpc_error() { assert_error_code "$1" context-host request "$2" "${3:-{\}}"; }

# run_in_pty COMMAND_LINE: runs COMMAND_LINE in a pty, with this function's stdin as input.
run_in_pty() {
    require_programs script
    run_command script -qec "$1" /dev/null
}

# Replaces the root directory ../lib with a symlink to ../other.
redirect_lib_root() {
    mv ../lib ../lib.moved
    ln -s other ../lib
}
