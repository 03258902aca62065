#!/usr/bin/env bash
# Tests a root on an unresponsive file system: a FUSE mount with no server, in a private mount namespace. The
# daemon and every command run in that namespace.
# shellcheck disable=SC2016
# shellcheck source=tests/support/lib.sh
source "$(dirname "$0")/../support/lib.sh"

# A command that blocks for 30 seconds is killed, and exits with status 137.
run_in_namespace() { nsenter --target "$namespace_pid" --mount --wd="$PWD" timeout -s KILL 30 "$@"; }

# mount_hung_fuse DIRECTORY: killing $namespace_pid closes /dev/fuse, which unblocks all waiters.
mount_hung_fuse() {
    ((EUID == 0)) || skip_test "mount and nsenter require uid 0"
    [[ -w /dev/fuse ]] || skip_test "/dev/fuse is not writable"
    require_programs unshare nsenter
    unshare --mount true || skip_test "mount namespaces are not available"
    assert_success mrw daemon stop
    unshare --mount sh -ec 'exec 3<>/dev/fuse
        mount -cin -t fuse -o fd=3,rootmode=40000,user_id=0,group_id=0 hung "$1"
        : >"$2"; exec sleep 600' sh "$1" "$T/mounted" &
    namespace_pid=$!
    at_exit kill "$namespace_pid"
    wait_until test -e "$T/mounted"
}

# run_in_background NAME COMMAND...: runs COMMAND asynchronously, so that the timeouts overlap.
run_in_background() {
    { run_in_namespace "${@:2}" >"$T/$1.output" 2>&1 || echo $? >"$T/$1.status"; } &
    background_pids+=($!)
}

# assert_timed_out NAME STATUS
assert_timed_out() {
    out=$(<"$T/$1.output")
    assert_equal "$1 $(<"$T/$1.status")" "$1 $2"
    assert_contains "$out" code/lib
}

test_hung_root_times_out_without_blocking_other_workspaces() {
    assert_success mrw add ../lib
    mkdir ../second
    mount_hung_fuse "$HOME/code/lib"
    local background_pids=()
    run_in_background native mrw run --provider native -- touch ran
    run_in_background landlock mrw run --provider landlock -- touch ran
    run_in_background list mrw list
    run_in_background doctor mrw doctor

    assert_success run_in_namespace mrw -w ../other add ../second
    assert_success run_in_namespace mrw -w ../other run -- touch ../second/file
    assert_exists ../second/file

    wait "${background_pids[@]}"
    assert_timed_out native 125
    assert_timed_out landlock 125
    assert_timed_out list 1
    assert_timed_out doctor 1
    assert_not_exists ran
}

test_hung_root_can_be_removed() {
    assert_success mrw add ../lib
    mount_hung_fuse "$HOME/code/lib"
    assert_success run_in_namespace mrw remove 1
    assert_success run_in_namespace mrw run -- touch ran
    assert_exists ran
}

run_tests "$@"
