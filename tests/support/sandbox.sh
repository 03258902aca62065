# shellcheck shell=bash disable=SC2154
# Helpers for tests of the in-process Linux providers. Source this file after lib.sh.

[[ $(uname) == Linux ]] || { echo "SKIP: these providers need Linux" && exit "$SKIPPED"; }

# use_provider NAME: selects provider NAME for run_confined, or skips the test if it is unavailable.
use_provider() {
    provider=$1
    run_command mrw run --provider "$provider" -- true
    [[ $status == 0 ]] && return
    assert_contains "$err" "sandbox-unavailable"
    skip_test "$err"
}

run_confined() { mrw run --provider "$provider" -- "$@"; }

# generate_provider_tests NAME...: defines test_X_under_NAME for each function each_X and provider NAME.
generate_provider_tests() {
    local body name
    for body in $(compgen -A function each_); do
        for name; do
            eval "test_${body#each_}_under_$name() { use_provider $name; $body; }"
        done
    done
}

require_landlock_abi() {
    local abi
    read -r abi _ < <(try-syscall / print_abi)
    ((abi >= $1)) || skip_test "this kernel has Landlock ABI $abi; the test requires $1"
}

require_root() { [[ $(id -u) == 0 ]] || skip_test "requires uid 0"; }

# mock_kernel SETTING=VALUE...: simulates missing kernel features in later commands; see
# tests/sandbox/mock-kernel.c.
mock_kernel() {
    export "${@?}" LD_PRELOAD=$MRW_BUILD/tests/bin/mock-kernel.so
    export PATH=$MRW_BUILD/launcher/mock-kernel/bin:$PATH
    export ASAN_OPTIONS=verify_asan_link_order=0:$ASAN_OPTIONS
}

# has_exited PID: succeeds if process PID does not exist or is a zombie.
has_exited() { ! grep -qsv '^[0-9]* (.*) Z' "/proc/$1/stat"; }

# start_socket_listener SOCKET: starts an unconfined process that listens on SOCKET until the test exits.
start_socket_listener() {
    local log
    log=$(mktemp "$T/.server.XXXXXX")
    try-syscall "$1" listen_unix wait_for_signal >"$log" &
    at_exit kill $!
    wait_until grep -q listen_unix=ok "$log"
}

# Prints the pids of the mrw processes whose command line contains $T/.marker.
list_supervisor_pids() {
    local pid
    for pid in $(pgrep -x mrw); do
        grep -qsaE -- "$T/.marker" "/proc/$pid/cmdline" && echo "$pid"
    done
    true
}

# create_shared_temp: sets $shared_temp to a new directory in /tmp.
create_shared_temp() {
    shared_temp=$(mktemp -d /tmp/mrw.XXXXXX)
    at_exit rm -rf "$shared_temp"
}

# mock_yama_scope SCOPE: simulates Yama's ptrace_scope=SCOPE, which applies without CAP_SYS_PTRACE.
mock_yama_scope() {
    use_provider landlock
    [[ $(id -u) != 0 ]] || skip_test "root is exempt from Yama"
    mock_kernel FAKE_PTRACE_SCOPE="$1"
}
