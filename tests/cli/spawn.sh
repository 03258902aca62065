#!/usr/bin/env bash
# Tests mrw_spawn() through the host program tests/sandbox/spawn-host.c.
# shellcheck disable=SC2016,SC2317
# shellcheck source=tests/support/lib.sh
. "$(dirname "$0")/../support/lib.sh"
# shellcheck source=tests/support/sandbox.sh
. "$MRW_SOURCE/tests/support/sandbox.sh"

SPAWN_FAILED_STATUS=99
MODIFY_SCRIPT='for d in . ../lib ../other; do echo x >$d/f; chmod 600 $d/f; done; exit 3'

# assert_spawn_confines HOST...
assert_spawn_confines() {
    assert_success mrw add ../lib
    touch {.,../lib,../other}/f
    assert_exit_status 3 "$@" -- sh -c "$MODIFY_SCRIPT"
    assert_equal "$(stat -c '%a %s' {.,../lib,../other}/f)" $'600 2\n600 2\n644 0'
}

each_child_can_modify_only_roots() {
    assert_spawn_confines spawn-host "$provider"
}

each_child_receives_mode_and_flags() {
    touch f
    assert_exit_status 1 spawn-host "$provider" read-only -- chmod 600 f
    assert_success spawn-host "$provider" no-network -- try-syscall / create_inet_socket
    [[ $provider == bwrap ]] || assert_equal "$out" create_inet_socket=ENETUNREACH
}

each_child_receives_cwd_environment_and_stdio() {
    mkdir sub
    assert_success spawn-host "$provider" cwd="$PWD/sub" env=ONLY=this out=../other/log -- \
        sh -c 'touch f && echo "$ONLY ${HOME-} $MRW_WORKSPACE"'
    assert_exists sub/f
    assert_equal "$(<../other/log)" "this  $PWD"
    assert_success spawn-host "$provider" swap -- sh -c 'echo one; echo two >&2'
    assert_equal "$out $err" "two one"
}

each_child_environment_does_not_affect_unconfined_process() {
    assert_success spawn-host "$provider" env=LD_DEBUG=files -- /bin/true
    assert_contains "$err" "needed by /bin/true"
    assert_equal "$(grep -c 'transferring control' <<<"$err")" 1
}

each_child_inherits_no_descriptor_or_signal_state() {
    assert_success spawn-host "$provider" -- ls /proc/self/fd
    assert_equal "$out" $'0\n1\n2\n3'
    assert_success spawn-host "$provider" -- grep -cE '^Sig(Blk|Ign):.0+$' /proc/self/status
    assert_equal "$out" 2
}

each_spawn_failure_returns_error() {
    assert_exit_status $SPAWN_FAILED_STATUS spawn-host "$provider" -- no-such-command
    assert_contains "$err" "missing: cannot run 'no-such-command'"
    assert_exit_status $SPAWN_FAILED_STATUS spawn-host "$provider" cwd=/absent -- true
    assert_contains "$err" "/absent"
    assert_exit_status $SPAWN_FAILED_STATUS spawn-host "$provider" --
    assert_contains "$err" "usage: "
}

each_threads_spawn_concurrently() {
    touch f ../other/f
    assert_success spawn-host "$provider" concurrent -- sh -c 'chmod 600 f && ! chmod 600 ../other/f'
}

# start_host COMMAND...: starts a host that spawns COMMAND on each call of assert_spawn_status.
start_host() {
    coproc HOST { spawn-host "$provider" repeat -- "$@" 2>/dev/null; }
    host_pid=$!
}

assert_spawn_status() {
    local line
    echo >&"${HOST[1]}"
    read -r line <&"${HOST[0]}"
    assert_equal "$line" "status $1"
}

each_spawn_reloads_records_and_root_states() {
    start_host touch ../lib/f
    assert_spawn_status 1
    assert_success mrw add ../lib
    assert_spawn_status 0
    mv ../lib ../moved && ln -s moved ../lib
    assert_spawn_status 1
    rm ../lib && mkdir ../lib
    assert_spawn_status 0
    assert_success mrw remove ../lib
    assert_spawn_status 1
}

test_shared_supervisor_is_restarted_after_sigkill() {
    use_provider landlock
    ! grep -qs 1 /proc/sys/kernel/yama/ptrace_scope ||
        skip_test "under Yama each command has a separate supervisor"
    require_programs ss pgrep
    start_host touch f
    assert_spawn_status 0
    assert_spawn_status 0
    # The supervisor is the peer of one of the host's SOCK_SEQPACKET sockets.
    local supervisor_pid
    supervisor_pid=$(ss -xpH | awk -v host="pid=$(pgrep -P "$host_pid" || echo "$host_pid")," '
        $1 == "u_seq" && index($0, host) { peer_inodes[$8] } $1 == "u_seq" { owner[$6] = $9 }
        END { for (inode in peer_inodes) print owner[inode] }' | grep -oP 'pid=\K[0-9]+') ||
        skip_test "reading the pid of the socket peer requires uid 0"
    kill -KILL "$supervisor_pid"
    wait_until has_exited "$supervisor_pid"
    assert_spawn_status 0
}

test_supervisor_outlives_host_while_child_runs() {
    use_provider landlock
    touch f ../other/f
    mkfifo go
    assert_success spawn-host landlock -- sh -c \
        '(read -r _ <go; chmod 600 f ../other/f; : >over) >/dev/null 2>&1 &'
    echo >go
    wait_until test -e over
    assert_equal "$(stat -c %a f ../other/f)" $'600\n644'
}

test_spawn_falls_back_without_namespaces() {
    use_provider landlock
    assert_spawn_confines fail-syscalls unshare=EPERM mount=EPERM -- spawn-host auto
}

test_spawn_executes_mrw_under_yama() {
    mock_yama_scope 1
    assert_spawn_confines spawn-host landlock
    assert_exit_status $SPAWN_FAILED_STATUS spawn-host landlock -- no-such-command
    assert_success spawn-host landlock -- ls /proc/self/fd
    assert_equal "$out" $'0\n1\n2\n3'
    provider=landlock each_child_environment_does_not_affect_unconfined_process
}

test_spawn_inside_run_enforces_policy_intersection() {
    use_provider landlock
    assert_spawn_confines run_confined spawn-host auto
    assert_exit_status 1 run_confined spawn-host auto read-only -- chmod 666 f
}

generate_provider_tests native landlock bwrap
run_tests "$@"
