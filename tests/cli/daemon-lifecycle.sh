#!/usr/bin/env bash
# Tests the daemon lifecycle: autostart, locking, shutdown, crashes, and external changes to the state
# directory.
# shellcheck disable=SC2119,SC2317 # optional arguments; functions called by name
# shellcheck source=../support/daemon.sh
source "$(dirname "$0")/../support/daemon.sh"

test_first_command_starts_daemon_and_stop_terminates_it() {
    assert_exit_status 1 mrw daemon status --json
    assert_equal "$out" '{"running":false,"pid":null}'
    assert_success mrw daemon stop
    assert_not_exists "$MRW_HOME"

    assert_success mrw list
    pid=$(get_daemon_pid)
    assert_success mrw daemon status
    assert_contains "$out" "pid $pid"
    assert_equal "$(stat -c %a "$MRW_HOME" "$MRW_HOME/mrw.lock" | xargs)" "700 200"
    assert_success mrw daemon stop
    flock -n 3 3>>"$MRW_HOME/mrw.lock" || fail_test "daemon stop returned before mrw.lock was released"
    wait_until has_exited "$pid"
    assert_exit_status 1 mrw daemon status
}

test_daemon_inherits_no_cwd_descriptors_environment_or_session() {
    SECRET=hunter2 mrw list 7>"$T/inherited" | cat >/dev/null
    pid=$(get_daemon_pid)
    assert_equal "$(readlink "/proc/$pid/cwd")" /
    assert_not_contains "$(ls -l "/proc/$pid/fd/")" inherited
    assert_equal "$(readlink "/proc/$pid/fd/"{0,1,2} | sort -u)" /dev/null
    assert_not_contains "$(tr '\0' '\n' <"/proc/$pid/environ")" hunter2
    assert_equal "$(cut -d' ' -f6 "/proc/$pid/stat")" "$pid"
}

test_autostart_works_with_closed_stdio_and_restrictive_umask() {
    (umask 777 && mrw check "$PWD" <&- 2>&- >/dev/null)
    assert_success mrw add ../lib
    assert_success mrw daemon stop
    assert_equal "$(list_root_names)" lib
}

test_concurrent_autostarts_create_one_daemon() {
    local i pids=()
    for i in {1..16}; do
        mkdir "../r$i"
        (mrw add "../r$i" >/dev/null && get_daemon_pid >"$T/pid.$i") &
        pids+=($!)
    done
    for i in "${pids[@]}"; do wait "$i"; done
    assert_equal "$(cat "$T"/pid.* | sort -u | wc -l)" 1
    assert_equal "$(list_root_names | wc -w)" 16
}

test_second_daemon_fails_without_affecting_first() {
    assert_success mrw add ../lib
    pid=$(get_daemon_pid)
    assert_error_code registry-contended mrw daemon run
    assert_error_code registry-contended mrw daemon run --detach
    assert_success mrw add ../other
    assert_equal "$(get_daemon_pid)" "$pid"
}

test_lock_held_without_daemon_reports_registry_contended() {
    mkdir -m 700 "$MRW_HOME"
    exec 3>>"$MRW_HOME/mrw.lock"
    flock 3
    MRW_TIMEOUT_MS=1500 assert_error_code registry-contended mrw list
    exec 3>&-
    assert_success mrw list
}

test_sigterm_and_sigint_cause_clean_exit() {
    for signal in TERM INT; do
        start_daemon mrw daemon run
        assert_success mrw list
        kill -s "$signal" "$pid"
        wait "$pid"
        assert_equal "$(<"$T/daemon.log")" ""
    done
}

test_idle_timeout_is_deferred_while_client_is_connected() {
    start_daemon mrw daemon run --idle 1
    { sleep 2.5 && format_request status; } | query_daemon .result.pid >"$T/response"
    assert_equal "$(<"$T/response")" "$pid"
    wait "$pid"
    assert_success mrw list
}

test_idle_timeout_is_deferred_while_confined_command_runs() {
    start_daemon mrw daemon run --idle 1
    mrw run -- true 2>/dev/null || skip_test "no sandbox provider is available"
    assert_success mrw run -- sh -c 'sleep 3 && mrw list'
    wait "$pid"
}

test_idle_daemon_rss_is_under_5_mb() {
    ! is_sanitized || skip_test "sanitizer overhead invalidates the memory limit"
    assert_success mrw add ../lib ../other
    assert_success mrw list
    rss_kb=$(get_memory_kb "$(get_daemon_pid)" VmRSS)
    log_measurement "idle daemon: $rss_kb kB resident"
    ((rss_kb < 5000)) || fail_test "daemon RSS is $rss_kb kB, expected under 5000"
}

test_acknowledged_changes_persist_after_sigkill() {
    assert_success mrw add ../lib ../other
    assert_success mrw alias 1 shared
    assert_success mrw remove ../other
    before=$(mrw list --json)
    pid=$(get_daemon_pid)
    kill -KILL "$pid"
    assert_equal "$(mrw list --json)" "$before"
    [[ $(get_daemon_pid) != "$pid" ]]
}

test_32_concurrent_clients_cause_no_lost_or_reverted_updates() {
    assert_success churn "$HOME/code" 32 "$(select_count 8 300)" 0 1
    log_measurement "32 clients: $out"
}

test_sigkill_at_random_times_causes_no_lost_or_duplicate_updates() {
    assert_success churn "$HOME/code" 6 1 "$(select_count 20 1000)" "${MRW_SEED-2}"
    log_measurement "crashes: $out"
    assert_not_contains "$(format_request workspaces | rpc)" error
}

test_stopping_under_load_responds_to_every_update() {
    churn "$HOME/code" 8 "$(select_count 40 1000)" 0 3 >"$T/churn.log" 2>&1 &
    local churn_pid=$!
    while ! has_exited "$churn_pid"; do
        assert_success mrw daemon stop
        sleep 0.1
    done
    wait "$churn_pid" || fail_test "$(<"$T/churn.log")"
}

test_lost_response_reports_outcome_unknown_without_retry() {
    start_daemon mock-daemon disconnect
    at_exit kill_job "$pid"
    assert_error_code outcome-unknown mrw remove 2
    assert_equal "$(<"$T/daemon.log")" remove
}

test_suspended_daemon_causes_timeout_error_with_pid() {
    assert_success mrw list
    pid=$(get_daemon_pid)
    kill -STOP "$pid"
    at_exit kill -CONT "$pid"
    MRW_TIMEOUT_MS=200 assert_error_code daemon-unavailable mrw add ../lib
    assert_contains "$err" "kill -KILL $pid"
    MRW_TIMEOUT_MS=200 assert_exit_status 125 mrw run -- touch ran
    assert_not_exists ran
    kill -CONT "$pid"
    assert_equal "$(list_root_names)" ""
}

test_older_daemon_is_replaced() {
    start_daemon mock-daemon older
    assert_success mrw add ../lib
    wait "$pid"
    assert_equal "$(<"$T/daemon.log")" stop
    assert_equal "$(list_root_names)" lib
}

test_incompatible_newer_daemon_is_not_stopped() {
    start_daemon mock-daemon newer
    at_exit kill_job "$pid"
    assert_error_code daemon-unavailable mrw list
    assert_contains "$err" "no longer supports"
    assert_equal "$(<"$T/daemon.log")" ""
    is_listening
}

test_confined_command_cannot_stop_or_start_daemon() {
    mrw run -- true 2>/dev/null || skip_test "no sandbox provider is available"
    assert_error_code confined mrw run -- mrw daemon stop
    assert_success mrw daemon status

    mrw run -- sh -c 'touch ready; until [ -e go ]; do sleep 0.05; done; mrw list' 2>"$T/stderr" &
    wait_until test -e ready
    assert_success mrw daemon stop
    touch go
    if wait $!; then fail_test "a confined command started a daemon"; fi
    assert_contains "$(<"$T/stderr")" "mrw: confined: no daemon is running"
    assert_exit_status 1 mrw daemon status
}

# assert_daemon_exits_after COMMAND...: asserts that after COMMAND, the daemon closes its connections and
# exits with an error.
assert_daemon_exits_after() {
    start_daemon mrw daemon run
    mrw add ../lib >/dev/null
    mkfifo "$T/requests"
    rpc <"$T/requests" >"$T/responses" &
    local client_pid=$!
    exec 3>"$T/requests"
    format_request records "$(format_params)" >&3
    wait_until test -s "$T/responses"
    wait_until grep -q '^State:.S' "/proc/$pid/status"

    "$@"
    # The daemon detects the change before its next periodic check, so an immediate request gets no response.
    (format_request status >&3) 2>/dev/null || true
    wait_until has_exited "$client_pid"
    assert_not_contains "$(<"$T/responses")" '"pid"'
    if wait "$pid"; then fail_test "the daemon exited with status 0, expected an error"; fi
    assert_contains "$(<"$T/daemon.log")" "removed, replaced or made accessible"
    exec 3>&-
}

test_daemon_exits_when_lock_file_is_deleted() {
    assert_daemon_exits_after rm -f "$MRW_HOME/mrw.lock"
    assert_equal "$(list_root_names)" lib
}

test_daemon_exits_when_socket_is_deleted() {
    assert_daemon_exits_after rm "$MRW_HOME/mrw.sock"
    assert_equal "$(list_root_names)" lib
}

test_daemon_exits_when_state_directory_is_deleted() {
    assert_daemon_exits_after rm -rf "$MRW_HOME"
    assert_equal "$(list_root_names)" ""
}

test_daemon_exits_when_state_directory_is_replaced() {
    replace_state_directory() {
        mv "$MRW_HOME" "$T/old" && mkdir -m 700 "$MRW_HOME" && cp -R "$T/old/workspaces" "$MRW_HOME"
    }
    assert_daemon_exits_after replace_state_directory
    assert_equal "$(list_root_names)" lib
}

test_daemon_exits_when_state_directory_parent_is_renamed() {
    export MRW_HOME=$T/above/state
    assert_daemon_exits_after mv "$T/above" "$T/moved"
}

test_daemon_exits_when_state_directory_symlink_is_retargeted() {
    mkdir "$T"/{first,second}
    ln -s first "$T/link"
    export MRW_HOME=$T/link/state
    assert_daemon_exits_after ln -sfn second "$T/link"
}

test_daemon_exits_when_state_directory_becomes_world_writable() {
    assert_daemon_exits_after chmod 777 "$MRW_HOME"
    assert_error_code storage-unavailable mrw list
    assert_contains "$err" "chmod 700 $MRW_HOME"
    chmod 700 "$MRW_HOME"
    assert_equal "$(list_root_names)" lib
}

test_daemon_without_lock_cannot_overwrite_new_daemon_state() {
    assert_success mrw add ../lib
    assert_success mrw daemon stop
    start_daemon faulty-daemon pause rename
    mrw alias 1 stale 2>"$T/stderr" &
    local client_pid=$!
    wait_until grep -q '^State:.T' "/proc/$pid/status"
    rm -f "$MRW_HOME"/mrw.{lock,sock}
    assert_success mrw remove 1
    kill -CONT "$pid"
    if wait "$client_pid"; then fail_test "the daemon acknowledged a change after losing its lock"; fi
    assert_contains "$(<"$T/stderr")" "mrw: storage-unavailable"
    assert_not_exists "$(get_store_path)"
    assert_equal "$(list_root_names)" ""
}

test_state_directory_owned_by_other_user_is_rejected() {
    ((EUID == 0)) || skip_test "chown to another user requires uid 0"
    mkdir -m 700 "$MRW_HOME"
    chown nobody "$MRW_HOME"
    assert_error_code storage-unavailable mrw list
    assert_contains "$err" "belongs to another user"
    assert_not_exists "$MRW_HOME/mrw.lock"
}

test_state_directory_supports_long_paths_and_special_characters() {
    local name
    for name in "$(printf 'd%.0s' {1..200})/$(printf 'e%.0s' {1..200})" $'a b\n\'"%s\\$x' $'not-\xff-utf8'; do
        export MRW_HOME=$T/$name
        at_exit env "MRW_HOME=$MRW_HOME" mrw daemon stop
        assert_success mrw add ../lib
        assert_equal "$(list_root_names)" lib
        assert_error_code denied mrw write "$MRW_HOME/workspaces/x"
        assert_contains "$err" "state"
        assert_success mrw daemon status
    done
}

test_state_directory_is_resolved_from_environment() {
    MRW_HOME=state assert_error_code not-absolute mrw list
    unset MRW_HOME
    assert_success mrw list
    assert_success mrw daemon stop
    assert_exists "$HOME/.local/state/mrw/mrw.lock"
    export XDG_STATE_HOME=$T/xdg
    assert_success mrw list
    assert_success mrw daemon stop
    assert_exists "$T/xdg/mrw/mrw.lock"
}

test_invalid_mrw_executable_is_reported() {
    MRW_EXECUTABLE=$T/absent assert_error_code daemon-unavailable mrw list
    assert_contains "$err" "$T/absent"
    MRW_EXECUTABLE=/bin/false assert_error_code daemon-unavailable mrw list
    assert_contains "$err" "mrw daemon run"
    MRW_EXECUTABLE=mrw assert_error_code not-absolute mrw list
}

test_daemon_executable_is_found_only_in_the_install_prefix() {
    mkdir -p "$T/prefix/bin" "$T/prefix/downloads"
    cp "$MRW_BUILD/bin/mrw" "$T/prefix/bin"
    cp "$MRW_BUILD/bin/mrw" "$T/prefix/downloads"
    ln -s prefix/bin/mrw "$T/symlink"
    "$T/symlink" list 2>"$T/stderr" && fail_test "list succeeded without mrw-daemon"
    assert_success grep -qF "cannot execute $T/prefix/libexec/mrw/mrw-daemon" "$T/stderr"

    cp -R "$MRW_BUILD/libexec" "$T/prefix"
    "$T/prefix/downloads/mrw" list 2>"$T/stderr" && fail_test "list succeeded outside a prefix"
    assert_success grep -qF "is not in an install prefix" "$T/stderr"
    assert_success "$T/symlink" list
    assert_success test "/proc/$(get_daemon_pid)/exe" -ef "$T/prefix/libexec/mrw/mrw-daemon"
}

run_tests "$@"
