# shellcheck shell=bash
# The harness of the shell tests. A test file sources this, defines functions named test_*, and
# ends with `run_tests "$@"`; arguments select tests by a substring of their name.
#
# Each test runs in a subshell under `set -e`, in a separate temporary directory:
#   $T            the temporary directory; not under /tmp, which the policy grants by default
#   $HOME         $T/home, with code/app (the cwd, a git top level), code/lib and code/other
#   $MRW_HOME     $T/state
# $MRW_BUILD is the build directory, whose mrw and test programs are first in $PATH. That mrw
# is the launcher where one is built, and in a sanitized build the full binary.

set -u
: "${MRW_BUILD:?set MRW_BUILD to the build directory, or run this through scripts/test}"
MRW_SOURCE=$(cd "$(dirname "${BASH_SOURCE[0]}")/../.." && pwd -P)
export MRW_SOURCE MRW_BUILD PATH="$MRW_BUILD/launcher/bin:$MRW_BUILD/bin:$MRW_BUILD/tests/bin:$PATH"

readonly SKIPPED=77

fail_test() {
    printf 'line %s: %s\n' "${BASH_LINENO[*]}" "$*" >&2
    printf -- '--- stdout of the last command\n%s\n--- stderr of the last command\n%s\n' "${out-}" "${err-}" >&2
    exit 1
}

skip_test() {
    echo "$*" >"$T/.skipped"
    exit "$SKIPPED"
}

# require_programs PROGRAM...: skips the test unless each PROGRAM is installed.
require_programs() {
    local program
    for program; do
        command -v "$program" >/dev/null || skip_test "$program is not installed"
    done
}

# run_command COMMAND...: sets $status, $out and $err.
run_command() {
    status=0
    "$@" >"$T/.out" 2>"$T/.err" || status=$?
    out=$(<"$T/.out")
    err=$(<"$T/.err")
}

# assert_exit_status STATUS COMMAND...
assert_exit_status() {
    run_command "${@:2}"
    [[ $status == "$1" ]] || fail_test "exit status $status, expected $1: ${*:2}"
}

assert_success() { assert_exit_status 0 "$@"; }

# assert_error_code CODE COMMAND...: asserts that COMMAND exits 1 and prints error CODE.
assert_error_code() {
    assert_exit_status 1 "${@:2}"
    assert_contains "$err" "mrw: $1: "
}

assert_equal() { [[ $1 == "$2" ]] || fail_test "got '$1', expected '$2'"; }
assert_contains() { [[ $1 == *"$2"* ]] || fail_test "expected substring '$2' in: $1"; }
assert_not_contains() { [[ $1 != *"$2"* ]] || fail_test "unexpected substring '$2' in: $1"; }
assert_exists() { [[ -e $1 || -L $1 ]] || fail_test "$1 does not exist"; }
assert_not_exists() { [[ ! -e $1 && ! -L $1 ]] || fail_test "$1 exists, expected no such file"; }

# wait_until COMMAND...: retries COMMAND until it succeeds, with a timeout of 10 seconds.
wait_until() {
    local deadline=$((SECONDS + 10))
    until "$@"; do
        ((SECONDS < deadline)) || fail_test "timed out after 10 seconds waiting for: $*"
        sleep 0.02
    done
}

# assert_shell_write_allowed FILE [RUN_OPTION...]: asserts that a confined shell can write FILE.
assert_shell_write_allowed() {
    # shellcheck disable=SC2016
    assert_success mrw run "${@:2}" -- sh -c 'echo written >"$1"' sh "$1"
    assert_equal "$(<"$1")" written
}

# assert_shell_write_denied FILE [RUN_OPTION...]: asserts that a confined shell starts and can write
# /dev/null, but fails to write FILE, and that FILE is unchanged.
assert_shell_write_denied() {
    local before
    before=$(cat "$1" 2>&1 || true)
    # shellcheck disable=SC2016
    run_command mrw run "${@:2}" -- sh -c 'echo x >/dev/null && echo started && echo denied >"$1"' sh "$1"
    assert_equal "$out" started
    [[ $status != 0 ]] || fail_test "a confined shell wrote $1, expected a denial"
    assert_equal "$(cat "$1" 2>&1 || true)" "$before"
}

# at_exit COMMAND...: registers COMMAND to run when the test exits. Commands run in reverse order.
at_exit() { exit_actions="$(printf '%q ' "$@"); ${exit_actions-}"; }

set_up_test() {
    unset "${!XDG_@}" "${!GIT_@}" MRW_WORKSPACE MRW_CALLER TMPDIR NO_COLOR SSH_AUTH_SOCK TMUX
    export HOME=$T/home MRW_HOME=$T/state LC_ALL=C.UTF-8
    export GIT_CONFIG_NOSYSTEM=1 GIT_{AUTHOR,COMMITTER}_NAME=test
    export GIT_{AUTHOR,COMMITTER}_EMAIL=test@example.invalid
    # Sanitizer reports go to files, so that a report from the daemon also fails the test.
    export ASAN_OPTIONS="log_path=$T/.sanitizer:${ASAN_OPTIONS-}"
    export UBSAN_OPTIONS="log_path=$T/.sanitizer:print_stacktrace=1"
    export TSAN_OPTIONS="log_path=$T/.sanitizer"
    umask 022
    mkdir -p "$HOME"/code/{app/.git,lib,other}
    cd "$HOME/code/app" || exit
}

tear_down_test() {
    set +e
    eval "${exit_actions-}"
    MRW_HOME=$T/state mrw daemon stop >/dev/null 2>&1
}

run_one_test() {
    (
        trap tear_down_test EXIT
        set -eE
        trap 'echo "line $LINENO: failed: $BASH_COMMAND" >&2' ERR
        set_up_test
        "$1"
    ) >"$T/.log" 2>&1 </dev/null
    local result=$?
    if compgen -G "$T/.sanitizer*" >/dev/null; then
        cat "$T"/.sanitizer* >>"$T/.log"
        return 1
    fi
    return "$result"
}

run_tests() {
    local name passed=0 failed=0 skipped=0
    for name in $(compgen -A function test_); do
        [[ $# == 0 || $name =~ $(IFS='|' && echo "$*") ]] || continue
        T=$(mktemp -d /var/tmp/mrw.XXXXXX) && T=$(cd "$T" && pwd -P) || exit
        run_one_test "$name"
        case $? in
        0) passed=$((passed + 1)) && echo "ok   $name" ;;
        "$SKIPPED") skipped=$((skipped + 1)) && echo "SKIP $name: $(<"$T/.skipped")" ;;
        *) failed=$((failed + 1)) && echo "FAIL $name" && sed 's/^/    /' "$T/.log" ;;
        esac
        chmod -R u+rwx "$T" 2>/dev/null
        rm -rf "$T"
    done
    echo "$passed passed, $failed failed, $skipped skipped"
    ((failed == 0)) || exit 1
    ((passed > 0)) || exit "$SKIPPED"
}

# run_benchmark FUNCTION [ARG...]: runs FUNCTION in a test environment, without capturing its output.
run_benchmark() {
    T=$(mktemp -d /var/tmp/mrw.XXXXXX) || exit
    (
        trap tear_down_test EXIT
        set -e
        set_up_test
        "$@"
    )
    local result=$?
    [[ $result != "$SKIPPED" ]] || { echo "skipped $1: $(<"$T/.skipped")" && result=0; }
    rm -rf "$T"
    ((result == 0)) || exit "$result"
}
