# shellcheck shell=bash
# Helpers for tests that run installed development tools confined. Source this file after lib.sh.

# shellcheck source=tests/support/sandbox.sh
source "$MRW_SOURCE/tests/support/sandbox.sh"

# Restricts PATH to system directories, to exclude version managers in the user's home directory.
PATH=$MRW_BUILD/bin:$MRW_BUILD/tests/bin:/usr/bin:/bin:/usr/local/bin:/usr/sbin:/sbin
unset CARGO_HOME RUSTUP_HOME "${!npm_@}" "${!NPM_@}" "${!PIP_@}" "${!PYTHON@}"

# assert_script_succeeds SCRIPT [ARGUMENT...]: asserts that SCRIPT exits 0 in a confined `sh -e`.
assert_script_succeeds() { assert_success run_confined sh -ec "$1" sh "${@:2}"; }
