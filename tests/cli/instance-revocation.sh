#!/usr/bin/env bash
# Tests revocations that the kernel cannot complete while a process refers to the directory.
# shellcheck disable=SC2016,SC2119,SC2317
# shellcheck source=tests/support/instance.sh
source "$(dirname "$0")/../support/instance.sh"

# Adds $lib, and starts the shells "bystander", which only reads it, and "holder", which is selected.
start_shells() {
    set_up_instance
    mkdir "$lib/secret"
    echo text | tee "$lib"/{f,secret/f} >/dev/null
    assert_success mrw add ../lib
    start_native_shell --
    run_in_shell "cd $lib && exec 7<f 8>$app/log"
    save_shell bystander
    start_native_shell --
    save_shell holder
}

test_open_file_delays_remove_until_it_is_closed() {
    start_shells
    run_in_shell "exec 7>>$lib/f"
    assert_change_incomplete "$shell_pid" remove ../lib
    assert_contains "$err" "has a file open for writing"
    assert_equal "$(list_root_names)" ""
    assert_read_only "$lib/f" "$lib/new" ../lib/secret/new
    assert_shell_write_denied "$lib/new"
    run_in_shell 'exec 7>&-'
    select_shell bystander
    wait_until cannot_write new
}

test_open_file_delays_every_kind_of_restriction() {
    start_shells
    assert_success mrw allow ../other
    start_native_shell --tool bash --
    run_in_shell "exec 7>>$other/f 8>>$lib/secret/f"
    assert_change_incomplete "$shell_pid" allow --remove ../other
    assert_change_incomplete "$shell_pid" cap bash
    assert_read_only "$other/new" "$lib/new"
    assert_success mrw cap --remove bash
    assert_change_incomplete "$shell_pid" access ../lib read-only
    assert_success mrw access ../lib inherit
    assert_change_incomplete "$shell_pid" protect ../lib/secret
    assert_read_only "$lib/secret/new"
    assert_writable "$lib/new"
}

test_shared_mapping_delays_remove_until_it_is_unmapped() {
    start_shells
    start_in_shell "{ exec run-steps map_shared $lib/f wait_for_signal >mapped; }"
    wait_until grep -qsx ok mapped
    assert_change_incomplete "$child_pid" remove ../lib
    assert_read_only "$lib/new"
    kill_and_wait "$child_pid"
    select_shell bystander
    wait_until cannot_write new
}

test_writer_in_nested_run_is_named() {
    start_shells
    start_native_shell -- mrw run --tool bash --
    run_in_shell "exec 7>>$lib/f"
    assert_change_incomplete "$shell_pid" remove ../lib
    assert_read_only "$lib/new"
}

test_cwd_inside_newly_protected_directory_is_named() {
    start_shells
    run_in_shell "cd $lib/secret"
    assert_change_incomplete "$shell_pid" protect ../lib/secret
    assert_contains "$err" "has its current directory inside"
    assert_contains "$(mrw list --json | jq -r '.protected[].path')" "$lib/secret"
    assert_read_only "$lib/secret/new"
    assert_writable new
    run_in_shell "cd $lib/secret"
    assert_read_only new
    select_shell bystander
    assert_read_only secret/new
}

test_descriptor_inside_newly_protected_directory_is_named() {
    start_shells
    local first_pid=$shell_pid
    run_in_shell "exec 7<$lib/secret"
    start_native_shell --
    run_in_shell "exec 7<$lib/secret/f"
    assert_change_incomplete "$first_pid $shell_pid" protect ../lib/secret
    assert_read_only "$lib/secret/f"
}

test_descriptor_of_file_renamed_into_root_is_named() {
    start_shells
    run_in_shell 'exec 7>moved'
    assert_calls ok rename moved "$lib/moved"
    assert_change_incomplete "$shell_pid" remove ../lib
    assert_read_only "$lib/moved"
    run_in_shell 'exec 7>&-'
    assert_change_complete add ../lib
    assert_change_complete remove ../lib
}

test_descriptor_of_file_linked_into_root_does_not_delay_remove() {
    start_shells
    run_in_shell 'exec 7>linked'
    assert_calls ok link linked "$lib/linked"
    assert_change_complete remove ../lib
    assert_read_only "$lib/linked"
}

test_cwd_in_directory_renamed_into_root_is_named() {
    start_shells
    run_in_shell 'mkdir moved && cd moved'
    assert_calls ok rename "$app/moved" "$lib/moved"
    assert_change_incomplete "$shell_pid" remove ../lib
    assert_write_denied "$lib/moved/new"
}

test_terminal_prompt_stops_only_the_writer() {
    require_programs script
    start_shells
    assert_success mrw add ../other
    run_in_shell "exec 7>>$lib/f 8>>$other/f"
    assert_exit_status 1 script -qec 'mrw remove ../other' /dev/null <<<n
    assert_contains "$out" "access? [y/N]"
    assert_running "$shell_pid"
    assert_success script -qec 'mrw remove ../lib' /dev/null <<<y
    has_exited "$shell_pid" || fail_test "process $shell_pid is still running"
    select_shell bystander
    assert_read_only new
}

test_library_call_fails_while_file_is_open() {
    start_shells
    assert_success mrw add ../other
    run_in_shell "exec 7>>$lib/f"
    assert_success run-steps mrw_remove "$lib"
    assert_contains "$out" "revocation-incomplete: "
    assert_contains "$out" "process $shell_pid "
    assert_success run-steps mrw_remove "$other"
    assert_equal "$out $(list_root_names)" "ok "
    assert_read_only "$lib/new" "$other/new"
}

test_writer_that_opens_files_briefly_does_not_fail_remove() {
    start_shells
    start_in_shell "while :; do echo text >>$lib/busy; kill -0 \$\$; done"
    local size
    for _ in 1 2 3 4 5; do
        wait_until test -s "$lib/busy"
        assert_change_complete remove ../lib
        size=$(stat -c %s "$lib/busy")
        assert_read_only "$lib/f"
        assert_equal "$(stat -c %s "$lib/busy")" "$size"
        : >"$lib/busy"
        assert_change_complete add ../lib
    done
}

test_unrelated_changes_succeed_while_revocation_is_pending() {
    start_shells
    mkdir private
    run_in_shell "exec 7>>$lib/f"
    assert_change_incomplete "$shell_pid" remove ../lib
    assert_change_complete add ../other
    assert_writable "$other/f"
    assert_change_complete remove ../other
    assert_change_complete protect private
    assert_read_only "$other/f" private/f "$lib/new"
}

test_add_cancels_pending_revocation() {
    start_shells
    run_in_shell "exec 7>>$lib/f"
    assert_change_incomplete "$shell_pid" remove ../lib
    assert_change_complete add ../lib
    assert_writable "$lib/new"
    assert_change_incomplete "$shell_pid" remove ../lib
    assert_change_complete add ../lib
    run_in_shell 'exec 7>&-'
    select_shell bystander
    assert_writable new
    assert_change_complete remove ../lib
    assert_read_only new "$lib/new"
}

test_process_that_is_not_dumpable_is_named() {
    start_shells
    start_in_shell "{ exec run-steps disable_dumping open_for_writing $lib/secret/f wait_for_signal >opened; }"
    wait_until eval '[[ $(grep -csx ok opened) == 2 ]]'
    assert_change_incomplete "$child_pid" protect ../lib/secret
    assert_contains "$err" "has a file open for writing"
}

test_descriptor_of_file_that_nested_run_renamed_into_root_is_named() {
    start_shells
    start_native_shell -- mrw run --
    run_in_shell "exec 7>>$app/moved"
    assert_calls ok rename moved "$lib/moved" '7>&-'
    assert_change_incomplete "$shell_pid" remove ../lib
}

test_instance_stays_while_another_instance_writes_through_its_mount() {
    export MRW_IDLE_MS=50
    start_shells
    start_in_shell "mrw run -- sh -c ': >started; exec sleep 600'"
    wait_until test -e started
    run_in_shell "exec 7>>/proc/$child_pid/root$lib/f"
    kill_and_wait "$child_pid"
    sleep 0.2 # Waits for the idle timeout.
    assert_error_code revocation-incomplete mrw remove ../lib
    run_in_shell 'exec 7>&-'
    wait_until has_supervisor_count 1
}

test_other_workspace_names_holder_in_root_that_was_just_added() {
    set_up_instance
    mkdir "$lib/secret"
    mkfifo started
    assert_success mrw run -- true
    mrw add ../lib
    mrw run -- sh -c 'cd ../lib/secret; echo >"$OLDPWD/started"; exec sleep 600' &
    read -r <started
    assert_change_incomplete $! -w ../lib protect ../lib/secret
}

test_cwd_inside_protected_directory_does_not_regain_access_with_its_root() {
    start_shells
    run_in_shell "cd $lib/secret"
    assert_success mrw access ../lib read-only
    assert_success mrw protect ../lib/secret
    assert_success mrw access ../lib inherit
    assert_write_denied new
    assert_read_only "$lib/secret/new"
    assert_writable "$lib/new"
    assert_success mrw run --provider native -- touch ../lib/other
    assert_success mrw protect --remove ../lib/secret
    assert_writable new
}

test_descriptor_inside_protected_directory_does_not_regain_access_when_its_root_is_added() {
    start_shells
    run_in_shell "exec 7<$lib/secret"
    assert_write_allowed /proc/self/fd/7/new
    assert_success mrw remove ../lib
    assert_success mrw -w ../lib protect ../lib/secret
    assert_success mrw add ../lib
    assert_write_denied /proc/self/fd/7/new
    assert_writable "$lib/new"
}

test_delayed_revocations_do_not_accumulate_mounts() {
    start_shells
    has_one_mount() { [[ $(grep -c " $lib " "/proc/$shell_pid/mountinfo") == 1 ]]; }
    for _ in 1 2 3; do
        run_in_shell "exec 7>>$lib/f"
        assert_change_incomplete "$shell_pid" remove ../lib
        run_in_shell 'exec 7>&-'
        wait_until has_one_mount
        assert_read_only "$lib/f"
        assert_success mrw add ../lib
    done
}

test_writer_in_pid_namespace_is_named_by_its_outer_pid() {
    set_up_instance
    assert_success mrw add ../lib
    unshare -Ucpf --mount-proc true || skip_test "cannot create a PID namespace"
    unshare -Ucpf --mount-proc --kill-child mrw run --provider native -- \
        sh -c 'exec 7>../lib/f && exec sleep 60' &
    local parent_pid=$! writer_pid
    at_exit kill -KILL "$parent_pid"
    wait_until eval 'writer_pid=$(pgrep -x -P "$parent_pid" sleep)'
    assert_change_incomplete "$writer_pid" remove ../lib
}

run_tests "$@"
