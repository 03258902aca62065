#!/usr/bin/env bash
# Tests `mrw ps`, `mrw kill`, and the launch records that they read.
# shellcheck disable=SC2016,SC2317
# shellcheck source=tests/support/commands.sh
source "$(dirname "$0")/../support/commands.sh"

each_ps_lists_one_row_per_command() {
    kill_commands_at_exit
    assert_success mrw ps
    assert_equal "$out" "no command is running"
    start_shell mrw run --provider "$provider" --mode read-only --
    run_in_shell 'sleep 600 & (setsid sleep 600 &)'
    assert_equal "$(query_commands '[.pid, .provider, .mode, .command[:19]] | join(",")')" \
        "$shell_pid,$provider,read-only,bash -c 'echo ready"
    assert_success mrw ps
    [[ $out =~ ^PID\ +PROVIDER\ +MODE\ +COMMAND.$shell_pid\ +$provider\ +read-only\ +bash ]] ||
        fail_test "expected a header and one row"
}

each_kill_terminates_command_and_detached_descendants() {
    kill_commands_at_exit
    start_sleep --provider "$provider"
    start_shell mrw run --provider "$provider" --
    run_in_shell 'trap "sleep 0.1; touch handled; exit" TERM; sleep 600 & (env -i setsid sleep 600 &)'
    assert_success mrw kill "$shell_pid"
    assert_contains "$out" "signaled $shell_pid: bash -c"
    wait_until has_command_count 1
    assert_exists handled
    assert_running "$sleep_pid"
}

each_spawned_child_is_listed() {
    kill_commands_at_exit
    start_shell spawn-host "$provider" --
    assert_equal "$(query_commands .provider)" "$provider"
    assert_success mrw kill --all
    wait_until has_exited "$shell_pid"
}

each_confined_caller_signals_only_commands_with_no_wider_grants() {
    kill_commands_at_exit
    assert_success mrw add ../lib
    start_sleep --provider "$provider" -w ../other && foreign=$sleep_pid
    start_sleep --provider "$provider" --mode danger-full-access && unconfined=$sleep_pid
    start_sleep --provider "$provider" && equal=$sleep_pid
    start_sleep --provider "$provider" --mode read-only && narrower=$sleep_pid

    assert_error_code confined run_confined mrw kill "$narrower" "$foreign"
    assert_contains "$err" "not a command of the same workspace"
    assert_error_code confined run_confined mrw kill "$unconfined"
    assert_error_code confined mrw run --provider "$provider" --mode read-only -- mrw kill "$equal"
    assert_contains "$err" "has wider grants"
    assert_error_code confined mrw run --provider "$provider" --no-network -- mrw kill "$equal"
    assert_running "$narrower"

    assert_success run_confined sh -c 'mrw kill --all && echo survived'
    assert_contains "$out" survived
    assert_contains "$err" "skipped $unconfined"
    wait_until has_exited "$equal"
    wait_until has_exited "$narrower"
    assert_running "$foreign"
    assert_running "$unconfined"
}

generate_provider_tests native landlock bwrap

test_background_processes_are_listed_after_their_command_exits() {
    use_provider landlock
    kill_commands_at_exit
    run_confined sh -c 'sleep 601 & sleep 602 &'
    has_both_rows() { [[ $(query_commands .command | sort | paste -sd,) == "sleep 601,sleep 602" ]]; }
    wait_until has_both_rows
    assert_success mrw kill "$(query_commands 'select(.command == "sleep 601").pid')"
    wait_until has_command_count 1
    assert_equal "$(query_commands .command)" "sleep 602"
}

test_kill_of_descendant_leaves_its_command_running() {
    use_provider native
    kill_commands_at_exit
    start_shell run_confined
    child=$(run_in_shell 'sleep 600 & echo $!')
    assert_success mrw kill "$child"
    wait_until has_exited "$child"
    assert_success run_in_shell true
}

test_kill_rejects_other_processes_and_sends_no_signal() {
    kill_commands_at_exit
    start_sleep
    sleep 600 &
    other=$!
    at_exit kill_job "$other"
    for pid in "$other" "$(get_daemon_pid)" 0 99999999999; do
        assert_error_code not-found mrw kill "$sleep_pid" "$pid"
        assert_contains "$err" "process $pid is not a running command"
    done
    assert_exit_status 2 mrw kill
    assert_exit_status 2 mrw kill --all "$sleep_pid"
    assert_exit_status 2 mrw kill sleep
    assert_exit_status 2 mrw kill --signal STRONG "$sleep_pid"
    assert_equal "$(format_request kill "{\"pids\":[$sleep_pid]}" | query_daemon .error.data.code)" confined
    assert_equal "$(format_request kill "{\"pids\":[$sleep_pid],\"confined\":true}" |
        query_daemon .error.data.code)" confined
    assert_running "$other"
    assert_running "$sleep_pid"
}

test_kill_skips_a_process_that_has_exited() {
    kill_commands_at_exit
    start_sleep
    exited=$(mrw run -- sh -c 'echo $$')
    assert_error_code not-found mrw kill "$exited"
    assert_success mrw kill "$exited" "$sleep_pid"
    assert_equal "$err" "mrw: skipped $exited, which is not running"
    wait_until has_exited "$sleep_pid"
}

test_signal_is_selected_by_name_or_number() {
    kill_commands_at_exit
    for signal in 9 kill SIGKILL; do
        start_sleep
        assert_success mrw kill --signal "$signal" --json "$sleep_pid"
        assert_equal "$(jq '.signaled[].pid' <<<"$out")" "$sleep_pid"
        assert_exit_status 137 wait "$sleep_pid"
    done
    start_sleep
    assert_success mrw kill --signal STOP "$sleep_pid"
    assert_success mrw kill "$sleep_pid"
    wait_until has_exited "$sleep_pid"
}

test_ps_and_kill_all_apply_to_the_current_workspace() {
    kill_commands_at_exit
    start_sleep -w ../other && foreign=$sleep_pid
    start_sleep
    assert_equal "$(query_commands .pid)" "$sleep_pid"
    assert_equal "$(query_commands "select(.pid == $foreign).workspace" --all)" "$HOME/code/other"
    at_exit env MRW_HOME="$T/second" mrw daemon stop
    assert_equal "$(MRW_HOME=$T/second query_commands .pid --all)" ""
    assert_success mrw kill --all
    wait_until has_exited "$sleep_pid"
    assert_running "$foreign"
}

test_command_text_is_escaped_and_bounded() {
    kill_commands_at_exit
    mrw run -- sh -c 'touch started; sleep 600; :' $'\e[2J\n\xff' "$(printf 'é%.0s' {1..2000})" &
    wait_until test -e started
    assert_success mrw ps
    assert_contains "$out" '\x1b[2J\x0a\xff'
    assert_not_contains "$out" $'\e'
    assert_equal "$(query_commands '.command | utf8bytelength < 512 and endswith("é...")')" true
}

test_nested_run_is_part_of_the_outer_command() {
    use_provider landlock
    kill_commands_at_exit
    use_provider native
    start_sleep --provider native
    assert_success mrw run --provider landlock --mode read-only -- true
    start_shell mrw run --provider native -- mrw run --mode read-only --
    assert_equal "$(query_commands "select(.pid == $shell_pid).mode")" workspace-write
    assert_exit_status 1 run_in_shell "mrw kill $sleep_pid"
    assert_contains "$out" "has wider grants"
}

test_printed_command_line_and_agent_are_listed() {
    use_provider bwrap
    kill_commands_at_exit
    mapfile -t argv < <(mrw confine --provider bwrap --json -- env | jq -r '.argv[]')
    start_shell "${argv[@]}"
    assert_equal "$(query_commands '[.pid, .provider, .command[:8]] | join(",")')" "$shell_pid,bwrap,env bash"

    mkdir -p ~/.config/mrw/agents
    echo '{"command":["env"]}' >~/.config/mrw/agents/shell.json
    start_shell mrw agent shell --
    has_command_count 2
    assert_success mrw kill --all
    wait_until has_exited "$shell_pid"
}

test_daemon_started_by_unconfined_command_is_not_listed() {
    kill_commands_at_exit
    start_shell mrw run --mode danger-full-access --
    assert_success run_in_shell 'mrw daemon stop && mrw list'
    assert_equal "$(query_commands '[.pid, .provider] | join(",")')" "$shell_pid,none"
    exec {shell_input}>&-
    wait_until has_command_count 0
}

test_unused_records_are_deleted() {
    kill_commands_at_exit
    start_sleep
    for index in {1..70}; do mrw run --tool "tool$index" -- true; done
    assert_success mrw add ../lib
    assert_equal "$(find "$MRW_HOME/commands" -type f | wc -l)" 1
    assert_equal "$(query_commands .pid)" "$sleep_pid"
}

test_truncated_record_is_rewritten() {
    kill_commands_at_exit
    assert_success mrw run -- true
    truncate -s 0 "$MRW_HOME"/commands/*
    start_sleep
    assert_equal "$(query_commands .workspace)" "$PWD"
}

run_tests "$@"
