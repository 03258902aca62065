#!/usr/bin/env bash
# Tests the fence during concurrent changes to the file system or the records.
# shellcheck source=tests/support/lib.sh
source "$(dirname "$0")/../support/lib.sh"

# Prints the path, mode, link count, size and timestamps of directory $1 and of every entry in it.
list_metadata() { find "$1" -printf '%p %m %n %s %T@ %C@\n'; }

# Uses tmpfs, since a journaling file system is many times slower. A primary under /dev/shm removes the
# /dev/shm grant, so $outside_directory is denied.
enter_tmpfs_workspace() {
    [[ -w /dev/shm ]] || skip_test "/dev/shm is not writable"
    local base
    base=$(mktemp -d /dev/shm/mrw.XXXXXX)
    at_exit rm -rf "$base"
    outside_directory=$base/outside
    mkdir "$base/app" "$outside_directory"
    cd "$base/app"
}

assert_swap_race_is_confined() {
    local before allowed_count denied_count
    enter_tmpfs_workspace
    echo untouched >"$outside_directory/victim"
    before=$(list_metadata "$outside_directory")
    assert_success swap-race "$MRW_BUILD/bin/mrw" "$PWD" "$outside_directory" 200000
    assert_equal "$(list_metadata "$outside_directory")" "$before"
    read -r allowed_count denied_count <<<"$out"
    assert_equal $((allowed_count + denied_count)) 200000
    ((allowed_count > 1000 && denied_count > 1000)) ||
        fail_test "$allowed_count writes allowed and $denied_count denied, expected over 1000 of each"
}

test_symlink_swap_race_causes_no_write_outside_roots() { assert_swap_race_is_confined; }
test_symlink_swap_race_causes_no_write_outside_roots_with_portable_walk() {
    MRW_FENCE=walk assert_swap_race_is_confined
}

test_symlink_swap_race_bypasses_realpath_prefix_check() {
    enter_tmpfs_workspace
    assert_success swap-race - "$PWD" "$outside_directory" 20000000
    assert_exists "$outside_directory/new"
}

assert_revocation_is_synchronous() {
    local rounds=${MRW_REVOCATIONS:-30}
    assert_success revocation "$MRW_BUILD/bin/mrw" "$PWD" "$HOME/code/lib" "$rounds"
    assert_equal "$out" "$rounds"
}

test_no_write_succeeds_after_revocation_returns() { assert_revocation_is_synchronous; }
test_no_write_succeeds_after_revocation_returns_with_portable_walk() {
    MRW_FENCE=walk assert_revocation_is_synchronous
}

run_tests "$@"
