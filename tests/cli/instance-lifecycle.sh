#!/usr/bin/env bash
# Tests how instances are shared and end, and what follows when a supervisor or the daemon fails.
# shellcheck disable=SC2016,SC2119,SC2317
# shellcheck source=tests/support/instance.sh
source "$(dirname "$0")/../support/instance.sh"

list_sockets() { find "$MRW_HOME/instances" -type s; }

# Adds $lib, starts a shell, and sets $supervisor_pid.
start_shell_with_root() {
    set_up_instance
    assert_success mrw add ../lib
    start_native_shell --
    assert_change_complete alias ../lib library # The daemon has attached to the supervisor once this returns.
    supervisor_pid=$(get_supervisor_pid)
}

assert_shell_follows_changes() {
    touch f
    assert_change_complete add ../other
    assert_writable "$other/f" "$lib/f"
    assert_calls ok rename f "$other/moved"
    assert_change_complete remove ../lib ../other
    assert_read_only "$other/f" "$lib/f"
    assert_change_complete add ../lib
}

test_simultaneous_launches_share_one_instance() {
    set_up_instance
    assert_success mrw daemon stop
    wait_until has_supervisor_count 0
    local index pids=()
    mkfifo "$T/barrier"
    exec 7<>"$T/barrier"
    for ((index = 0; index < 200; index++)); do
        { read -rn1 -u7 && exec mrw run --provider native -- readlink /proc/self/ns/mnt; } >>"$T/namespaces" &
        pids+=($!)
    done
    printf %0200d 0 >&7
    for index in "${pids[@]}"; do wait "$index"; done
    assert_equal "$(wc -l <"$T/namespaces") $(sort -u "$T/namespaces" | wc -l)" "200 1"
    assert_not_contains "$(<"$T/namespaces")" "$(readlink /proc/self/ns/mnt)"
    wait_until has_supervisor_count 1
}

# has_namespace_reference LINK: succeeds if the daemon has a descriptor of the namespace whose link text is LINK.
has_namespace_reference() { [[ $(readlink "/proc/$daemon_pid/fd/"* || true) == *"$1"* ]]; }

test_idle_instance_leaves_no_process_socket_or_mount() {
    export MRW_IDLE_MS=100
    start_shell_with_root
    daemon_pid=$(get_daemon_pid)
    namespace=$(run_in_shell 'readlink /proc/self/ns/mnt')
    has_namespace_reference "$namespace" || fail_test "the daemon has no descriptor of $namespace"
    kill_and_wait "$shell_pid"
    wait_until has_supervisor_count 0
    assert_equal "$(list_sockets)" ""
    # The namespace, and so each mount, ends with its last process and descriptor.
    wait_until eval '! has_namespace_reference "$namespace"'
    assert_not_contains "$(readlink "/proc/$daemon_pid/fd/"* || true)" "$HOME/code"
    assert_not_contains "$(</proc/self/mountinfo)" "$T"
    assert_shell_write_allowed "$lib/f"
}

assert_background_child_keeps_instance() {
    export MRW_IDLE_MS=50
    set_up_instance
    assert_success mrw add ../lib
    start_shell mrw run --provider native -- sh -c 'exec 3<&0; setsid "$@" <&3 &' sh
    wait "$shell_pid"
    supervisor_pid=$(get_supervisor_pid)
    # An instance that became idle later has timed out once this returns.
    assert_success mrw -w ../other run -- true
    assert_equal "$(get_supervisor_pid)" "$supervisor_pid"
    assert_writable "$lib/f"
    assert_change_complete remove ../lib
    assert_read_only "$lib/f"
    kill_and_wait "$(run_in_shell 'echo $$')"
    wait_until has_supervisor_count 0
}

test_background_child_keeps_instance_past_idle_timeout() { assert_background_child_keeps_instance; }

test_background_child_keeps_instance_without_interception() {
    export MRW_INTERCEPT=off
    assert_background_child_keeps_instance
}

test_confined_command_cannot_join_wider_instance() {
    start_shell_with_root
    local socket lock=$MRW_HOME/instances/lock proof
    socket=$(echo "$MRW_HOME"/instances/spec-*)
    touch own
    start_native_shell --tool bash --
    assert_change_complete cap bash
    for proof in none "$lock" own; do
        assert_success run_in_shell "run-steps send_join $socket $proof send_attach $socket $proof"
        assert_equal "$(grep -cxE 'EACCES|ECONNRESET' <<<"$out")" 2
    done
    assert_exists "$socket"
    assert_exit_status 1 run_in_shell "env -u MRW_CALLER mrw run --provider native -- touch $lib/f"
    assert_contains "$out" "Read-only file system"
    assert_equal "$(run-steps send_attach "$socket" own send_attach "$socket" "$lock")" $'ECONNRESET\nok'
}

test_killed_supervisor_is_replaced() {
    start_shell_with_root
    run_in_shell "exec 7<$lib"
    for _ in 1 2; do
        kill_and_wait "$(get_supervisor_pid)"
        assert_shell_follows_changes
    done
    assert_writable /dev/fd/7/f
    assert_success run_in_shell "mrw run -- touch $lib/nested"
    assert_shell_write_allowed "$lib/f"
    assert_change_complete remove ../lib
    assert_read_only /dev/fd/7/f
}

test_rename_in_flight_completes_after_supervisor_is_killed() {
    start_shell_with_root
    touch f
    kill -STOP "$supervisor_pid"
    start_in_shell "{ exec run-steps link absent/f absent/g rename f $lib/f >results; }"
    wait_until grep -qsE '^[0-9]+ \(run-steps\) S' "/proc/$child_pid/stat"
    kill_and_wait "$supervisor_pid"
    wait_until has_exited "$child_pid"
    assert_equal "$(<results)" $'ENOENT\nok'
    assert_exists "$lib/f"
}

test_launch_survives_supervisor_killed_before_its_response() {
    require_programs strace
    start_shell_with_root
    # The first packet stores the launch's connection in the daemon, and the second is the response.
    strace -p "$supervisor_pid" -e trace=sendmsg -e inject=sendmsg:signal=KILL:when=2 2>"$T/trace" &
    at_exit kill_job $!
    wait_until test -s "$T/trace"
    grep -q attached "$T/trace" || skip_test "$(<"$T/trace")"
    assert_shell_write_allowed "$lib/f"
    wait_until grep -q "killed by SIGKILL" "$T/trace"
}

test_renames_do_not_hang_when_busy_supervisor_is_killed() {
    start_shell_with_root
    touch f
    local steps
    steps=$(printf 'rename f ../lib/f rename ../lib/f f %.0s' {1..20})
    start_in_shell "until [[ -e stop ]]; do run-steps $steps >>results; done"
    for _ in 1 2 3 4 5; do
        : >results
        wait_until grep -qx ok results
        # Not its worker, which is younger.
        kill_and_wait "$(pgrep -ofx "mrw supervise --instance $MRW_HOME")"
    done
    touch stop
    wait_until has_exited "$child_pid"
    assert_equal "$(find . "$lib" -name f | wc -l)" 1
    assert_shell_follows_changes
}

test_command_follows_changes_after_daemon_is_killed() {
    start_shell_with_root
    kill_and_wait "$(get_daemon_pid)"
    touch f
    assert_calls ok rename f "$lib/moved"
    assert_shell_follows_changes
    assert_running "$supervisor_pid"
    kill_and_wait "$supervisor_pid"
    assert_shell_follows_changes
}

test_command_follows_changes_after_daemon_is_stopped() {
    start_shell_with_root
    assert_success mrw daemon stop
    assert_write_allowed "$lib/f"
    assert_calls ok rename "$lib/f" moved
    assert_shell_follows_changes
    assert_running "$supervisor_pid"
}

test_narrowing_names_survivors_after_supervisor_and_daemon_are_killed() {
    start_shell_with_root
    mkdir ../third
    assert_success mrw add ../other
    start_in_shell 'sleep 600'
    daemon_pid=$(get_daemon_pid)
    kill -STOP "$daemon_pid"
    kill_and_wait "$supervisor_pid" "$daemon_pid"
    assert_change_incomplete "$shell_pid $child_pid" remove ../lib
    assert_equal "$(list_root_names)" other
    assert_shell_write_denied "$lib/f"
    assert_shell_write_allowed "$other/f"
    assert_success run_in_shell 'touch f && run-steps rename f g'
    assert_success mrw add ../third
    assert_change_complete remove ../third
    assert_success mrw kill --signal KILL "$shell_pid"
    wait_until has_exited "$shell_pid"
    wait_until has_exited "$child_pid"
    assert_change_complete remove ../other
    assert_equal "$(list_sockets | wc -l)" 2
}

# Asserts that the workspace $other can launch a command and change its roots.
assert_other_workspace_works() {
    mkdir ../second
    start_native_shell -w "$other" --
    assert_change_complete -w "$other" add ../second
    assert_writable ../second/f
    assert_change_complete -w "$other" remove ../second
    assert_read_only ../second/f
}

test_stopped_supervisor_stalls_only_its_own_workspace() {
    start_shell_with_root
    save_shell stalled
    kill -STOP "$supervisor_pid"
    at_exit kill -CONT "$supervisor_pid"
    mrw remove ../lib &
    local remove_pid=$!
    wait_until eval '! grep -qF "$lib" "$(get_store_path)" 2>/dev/null'
    assert_other_workspace_works
    assert_running "$remove_pid"
    kill -CONT "$supervisor_pid"
    wait "$remove_pid"
    select_shell stalled
    assert_read_only "$lib/f"
}

test_hung_root_stalls_only_its_own_workspace_and_can_be_removed() {
    [[ -w /dev/fuse ]] || skip_test "/dev/fuse is not writable"
    set_up_instance_in_namespace
    assert_success mrw add ../lib
    start_native_shell --
    save_shell stalled
    # The FUSE mount has no server. Closing /dev/fuse unblocks all waiters.
    run_in_namespace sh -ec 'exec 3<>/dev/fuse
        mount -cin -t fuse -o fd=3,rootmode=40000,user_id=0,group_id=0 hung "$1"
        echo $$ >"$2"; exec sleep 600' sh "$lib" "$T/mounted" &
    wait_until test -s "$T/mounted"
    at_exit kill "$(<"$T/mounted")"
    assert_other_workspace_works
    assert_change_complete remove 1
    select_shell stalled
    assert_writable f
    assert_write_denied "$lib/f"
    assert_success mrw run -- touch ran
}

test_capabilities_of_nested_join_do_not_open_lock_files() {
    set_up_instance
    start_native_shell --
    assert_calls "ok EACCES EACCES ok" join_without_layer open_for_reading "$MRW_HOME/mrw.lock" \
        open_for_reading "$MRW_HOME/instances/lock" open_for_reading "$MRW_HOME/instances"
}

test_instance_starts_under_low_file_size_limit() {
    set_up_instance
    assert_success bash -c 'ulimit -f 16; exec mrw run --provider native -- touch f'
    assert_exists f
}

test_command_in_chroot_stays_there_and_is_confined() {
    set_up_instance
    require_root
    mkdir "$T/jail"
    mrw daemon stop
    cat >"$T/script" <<'END'
mkdir /mnt/root
mrw add /mnt/root >/dev/null
mrw run --provider native -- sh -c 'touch f /mnt/root/f ../other/f "$MRW_HOME/f"; ln /mnt/root/f /mnt/root/g; ls /mnt/*'
mrw daemon stop >/dev/null
END
    assert_success unshare -m sh -ec 'mount --make-rshared /; mount --rbind / "$1"; mount --make-rprivate "$1"
        mount -t tmpfs none "$1/mnt"; before=$(cat /proc/self/mountinfo)
        chroot "$1" env -C "$PWD" sh "$2"; test "$before" = "$(cat /proc/self/mountinfo)"' sh "$T/jail" "$T/script"
    assert_equal "$out" $'f\ng'
    assert_exists f
    assert_not_exists ../other/f
    assert_not_exists "$MRW_HOME/f"
}

test_changes_reach_command_without_landlock() {
    set_up_instance
    ((EUID != 0)) || skip_test "root needs Landlock for the native provider"
    start_shell fail-syscalls landlock_create_ruleset=ENOSYS -- mrw run --provider native --
    assert_equal "$(run_in_shell 'grep CapPrm /proc/self/status')" $'CapPrm:\t0000000000000000'
    assert_success mrw add ../lib
    assert_write_allowed "$lib/f"
    assert_calls EXDEV rename "$lib/f" f
    assert_change_complete remove ../lib
    assert_write_denied "$lib/f"
}

test_umask_of_first_launch_does_not_affect_instance() {
    set_up_instance
    assert_success bash -c 'umask 777; exec mrw run --provider native --tool first -- true'
    assert_success mrw run --provider native --tool first -- touch f
}

test_instance_is_found_again_after_state_directory_is_deleted() {
    set_up_instance
    start_native_shell --
    at_exit kill "$shell_pid"
    local daemon
    daemon=$(get_daemon_pid)
    rm -rf "$MRW_HOME"
    wait_until has_exited "$daemon"
    assert_success mrw add ../lib
    wait_until can_write "$lib/f"
    run_in_shell "exec 7>>$lib/f"
    assert_change_incomplete "$shell_pid" remove ../lib
}

test_soft_limits_of_first_command_do_not_bind_the_instance() {
    set_up_instance
    assert_success bash -c "ulimit -S -u 10000 -t 7; exec mrw run --provider native -- true"
    local limits
    limits=$(<"/proc/$(get_supervisor_pid)/limits")
    assert_equal "$(awk '/^Max processes/ { print $3 }' <<<"$limits")" "$(ulimit -Hu)"
    assert_equal "$(awk '/^Max cpu time/ { print $4 }' <<<"$limits")" "$(ulimit -Ht)"
}

test_daemon_stop_waits_for_mutation_to_reach_commands() {
    set_up_instance
    assert_success mrw add ../lib
    start_native_shell --
    run_in_shell "exec 7>$lib/f"
    # The open file delays the response by 100 ms.
    mrw remove ../lib --json >"$T/result" 2>/dev/null &
    local remove_pid=$!
    wait_until cannot_write "$lib/new"
    assert_success mrw daemon stop
    wait "$remove_pid" || true
    assert_equal "$(jq -c '[.unreached[]?.pid]' "$T/result")" "[$shell_pid]"
}

run_tests "$@"
