#!/bin/bash
# Tests the library under allocation failure, descriptor exhaustion and concurrent threads. MRW_ROUNDS sets
# the iteration count of the thread test.
# shellcheck source=tests/support/lib.sh
. "$(dirname "$0")/../support/lib.sh"

set_up_workspace() {
    # The state directory is on tmpfs, to avoid the fsync latency of hundreds of updates.
    MRW_HOME=$(mktemp -d /dev/shm/mrw.XXXXXX)
    at_exit rm -r "$MRW_HOME"
    at_exit run_command mrw daemon stop
    mkdir -p kept ../{docs,lib/deep,extra/{g1,g2}}
    echo "Top rule." >../lib/AGENTS.md
    echo "Deep rule." >../lib/deep/CLAUDE.md
    echo '{"folders": [{"path": "."}, {"path": "../extra", "name": "more"}]}' >a.code-workspace
    assert_success mrw add ../lib --alias library
    assert_success mrw add ../docs --access read-only
}

# Descriptor 9 bypasses the harness's output capture, so the program's count is printed on success.
exec 9>&1
assert_program_succeeds() {
    set_up_workspace
    assert_success "$@"
    echo "     $out" >&9
}

test_single_allocation_failure_is_handled() { assert_program_succeeds resource-exhaustion one; }
test_persistent_allocation_failure_is_handled() { assert_program_succeeds resource-exhaustion persistent; }
test_descriptor_exhaustion_is_handled_at_each_step() { assert_program_succeeds resource-exhaustion descriptors; }

test_threads_share_one_handle_across_daemon_restarts() {
    assert_program_succeeds concurrent-calls "${MRW_ROUNDS:-30}"
    assert_equal "$(find ../docs ../other -mindepth 1)" ""
}

test_fault_injection_covers_every_fallible_public_function() {
    local function count=0
    while read -r function; do
        grep -qw "$function" "$MRW_SOURCE/tests/faults/calls.c" || fail_test "calls.c does not call $function"
        count=$((count + 1))
    done < <(cat "$MRW_SOURCE"/include/mrw/*.h | tr '\n;' ' \n' |
        sed -n 's/.*MRW_API [^(]*\(mrw_[a-z_]*\)(.*mrw_error \*\*error).*/\1/p')
    ((count > 30)) || fail_test "found $count public functions, expected more than 30"
}

run_tests "$@"
