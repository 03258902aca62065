#!/usr/bin/env bash
# Tests how a change reports the running commands that it does not reach.
# shellcheck disable=SC2016,SC2119,SC2317
# shellcheck source=tests/support/commands.sh
source "$(dirname "$0")/../support/commands.sh"

# query_unreached: prints "PID PATH KEEPS_ACCESS" for each entry in $out, with paths relative to ~/code.
query_unreached() {
    jq -r '.unreached[]? | "\(.pid) \(.path | ltrimstr(env.HOME + "/code/")) \(.keepsAccess)"' <<<"$out"
}

# assert_incomplete PID PATH MRW_ARGUMENT...
assert_incomplete() {
    assert_error_code revocation-incomplete mrw "${@:3}" --json
    assert_equal "$(query_unreached)" "$1 $2 true"
}

# assert_complete MRW_ARGUMENT...
assert_complete() {
    assert_success mrw "$@" --json
    assert_equal "$(jq 'has("unreached")' <<<"$out") $err" "false "
}

each_remove_is_stored_but_fails_while_a_command_keeps_access() {
    kill_commands_at_exit
    assert_success mrw add ../lib
    start_shell mrw run --provider "$provider" --
    assert_error_code revocation-incomplete mrw remove ../lib
    assert_equal "$out" "removed $HOME/code/lib"
    assert_contains "$err" "$HOME/code/lib: process $shell_pid (bash -c"
    assert_contains "$err" "the change is stored, but this process keeps access"
    assert_contains "$err" "hint: to stop it: mrw kill $shell_pid"
    assert_equal "$(list_root_names)" ""
    assert_success run_in_shell 'touch ../lib/f'
}

each_add_prints_a_notice_and_its_removal_succeeds() {
    kill_commands_at_exit
    start_sleep --provider "$provider"
    assert_success mrw add ../lib --json
    assert_equal "$(query_unreached)" "$sleep_pid lib false"
    assert_equal "$(jq -r '.unreached[].provider' <<<"$out")" "$provider"
    assert_contains "$err" "only if restarted"
    assert_complete alias 1 library
    assert_complete remove ../lib
}

each_restriction_names_only_affected_commands() {
    kill_commands_at_exit
    mkdir ../cache ../lib/secret
    assert_success mrw add ../lib
    assert_success mrw allow ../cache
    start_sleep --provider "$provider" --mode read-only
    start_sleep --provider "$provider" -w ../other
    start_sleep --provider "$provider" --tool bash
    assert_complete cap edit
    assert_incomplete "$sleep_pid" cache allow --remove ../cache
    assert_incomplete "$sleep_pid" lib cap BASH
    assert_complete cap --remove bash
    assert_incomplete "$sleep_pid" lib access 1 read-only
    assert_incomplete "$sleep_pid" lib/secret protect ../lib/secret
}

each_protect_names_commands_of_other_workspaces() {
    kill_commands_at_exit
    mkdir ../lib/secret
    assert_success mrw add ../lib
    start_sleep --provider "$provider" -w ../lib
    assert_incomplete "$sleep_pid" lib/secret protect ../lib/secret
    assert_complete protect --remove ../lib/secret
    assert_complete remove ../lib
}

each_launch_that_races_a_removal_gets_the_new_grants() {
    assert_success mrw add ../lib
    mkfifo "$T/environment"
    # `mrw run` reads the environment after it has fetched the records, and before it is registered.
    mrw run --provider "$provider" --environment-fd=3 -- /bin/sh -c ': >started; : >../lib/f' \
        3<"$T/environment" &
    local pid=$!
    exec 4>"$T/environment"
    printf 'LARGER_THAN_THE_PIPE_BUFFER=%0100000d' 0 >&4
    assert_complete remove ../lib
    exec 4>&-
    wait "$pid" || true
    assert_exists started
    assert_not_exists ../lib/f
}

generate_provider_tests landlock bwrap

test_live_command_keeps_only_its_socket_rules() {
    use_provider native
    kill_commands_at_exit
    start_socket_listener ../other/first.sock
    start_socket_listener ../other/second.sock
    assert_success mrw allow ../other/first.sock
    start_sleep --provider native
    assert_complete add ../lib
    assert_complete remove ../lib
    assert_success mrw allow ../other/second.sock --json
    assert_equal "$(query_unreached)" "$sleep_pid other/second.sock false"
    assert_complete allow --remove ../other/second.sock
    assert_incomplete "$sleep_pid" other/first.sock allow --remove ../other/first.sock
}

test_unconfined_command_is_named_by_a_deny_only() {
    kill_commands_at_exit
    assert_success mrw add ../lib
    start_sleep --mode danger-full-access
    assert_complete remove ../lib
    assert_incomplete "$sleep_pid" lib add ../lib --access read-only
}

test_background_process_is_named_after_its_command_exits() {
    use_provider landlock
    kill_commands_at_exit
    assert_success mrw add ../lib ../other
    pid=$(run_confined sh -c 'sleep 600 >/dev/null & echo $!')
    assert_success mrw daemon stop
    assert_incomplete "$pid" lib remove ../lib
    assert_success mrw kill "$pid"
    wait_until has_exited "$pid"
    assert_complete remove ../other
}

test_printed_command_line_is_named_with_its_own_grants() {
    use_provider bwrap
    kill_commands_at_exit
    assert_success mrw add ../lib
    mapfile -t argv < <(mrw confine --provider bwrap --json -- env | jq -r '.argv[]')
    assert_success mrw add ../other
    start_shell "${argv[@]}"
    assert_complete remove ../other
    assert_incomplete "$shell_pid" lib remove ../lib
}

test_import_and_relocate_report_commands() {
    use_provider landlock
    kill_commands_at_exit
    assert_success mrw add ../lib
    start_sleep --provider landlock
    echo '{"folders":[{"path":"../other"}]}' >team.code-workspace
    assert_success mrw import --yes --json team.code-workspace
    assert_equal "$(query_unreached)" "$sleep_pid other false"
    cd .. && mv app renamed && cd renamed
    assert_incomplete "$sleep_pid" lib relocate ../app
    assert_equal "$(list_root_names)" "lib other"
}

test_socket_client_sees_an_error_unless_it_requests_the_report() {
    use_provider landlock
    kill_commands_at_exit
    assert_success mrw add ../lib ../other
    start_sleep --provider landlock
    coproc CLIENT { rpc; }
    call_method() {
        format_request "$1" "$(format_params "$2")" >&"${CLIENT[1]}"
        read -rt 10 -u "${CLIENT[0]}" out
    }
    call_method enforce '"paths":["/"]'
    touch "$MRW_HOME/$(jq -re .error.data.challenge <<<"$out")"
    call_method remove '"roots":[1]'
    assert_equal "$(jq -r '.error.data | .code, .hint' <<<"$out")" \
        $'revocation-incomplete\nto stop it: mrw kill '"$sleep_pid"
    call_method remove '"roots":[1],"reportUnreached":true'
    assert_equal "$(jq -c '.result.unreached[0] | keys' <<<"$out")" \
        '["command","keepsAccess","path","pid","provider","reason"]'
    call_method enforce "\"paths\":[\"$HOME/code/lib\"]"
    assert_equal "$(jq -r .error.data.code <<<"$out")" revocation-incomplete
    call_method enforce "\"paths\":[\"$PWD\"]"
    assert_equal "$(jq -c .result <<<"$out")" '{}'
    call_method enforce '"paths":["lib"]'
    assert_equal "$(jq -r .error.data.code <<<"$out")" usage
}

test_terminal_prompt_stops_the_commands() {
    use_provider landlock
    require_programs script
    kill_commands_at_exit
    assert_success mrw add ../lib ../other
    start_sleep --provider landlock --mode read-only
    start_shell mrw run --provider landlock --
    run_in_shell 'trap "" TERM; sleep 600 &'
    assert_exit_status 1 script -qec 'mrw remove ../lib' /dev/null <<<n
    assert_contains "$out" "Stop the processes that keep access? [y/N]"
    assert_running "$shell_pid"
    assert_success script -qec 'mrw remove ../other' /dev/null <<<y
    assert_equal "$(query_commands .pid)" "$sleep_pid"
}

test_long_report_is_truncated_and_its_hint_stops_every_holder() {
    use_provider native
    kill_commands_at_exit
    assert_success mrw add ../lib
    start_shell mrw run --provider native --
    run_in_shell 'exec 3>../lib/log; for _ in {1..30}; do sleep 600 & done'
    assert_error_code revocation-incomplete mrw remove ../lib
    assert_equal "$(grep -c 'has a file open for writing' <<<"$err")" 10
    assert_contains "$err" "and 21 more"
    assert_contains "$err" "these 31 processes keep access"
    read -ra pids <<<"${err##*mrw kill}"
    assert_equal "${#pids[@]}" 31
    assert_success mrw kill "${pids[@]}"
    wait_until has_command_count 0
}

test_prompt_signals_a_descendant_of_another_holder_once() {
    use_provider native
    require_programs script perl
    kill_commands_at_exit
    assert_success mrw add ../lib
    cat >holder.pl <<'EOF'
open my $log, '>>', '../lib/log' or die;
$SIG{TERM} = sub { syswrite $log, "TERM\n" };
$role = fork ? 'parent' : 'child';
open my $started, '>', $role;
sleep 600;
select undef, undef, undef, 0.3;
EOF
    mrw run --provider native -- perl holder.pl &
    wait_until test -e parent -a -e child
    assert_success script -qec 'mrw remove ../lib' /dev/null <<<y
    assert_equal "$(<../lib/log)" $'TERM\nTERM'
}

test_command_whose_record_cannot_be_saved_starts_and_is_named() {
    use_provider landlock
    kill_commands_at_exit
    assert_success mrw add ../lib ../other
    assert_complete remove ../other
    start_shell prlimit --fsize=0 mrw run --provider landlock --
    assert_equal "$(query_commands '[.pid, .provider, .mode, .workspace] | @csv')" \
        "$shell_pid,\"landlock\",\"workspace-write\","
    assert_error_code revocation-incomplete mrw remove ../lib
    assert_contains "$err" "could not be recorded"
}

test_command_that_cannot_be_tagged_starts_only_if_it_follows_changes() {
    use_provider landlock
    use_provider native
    if prlimit --locks=1000 prlimit --locks=unlimited true 2>/dev/null; then
        skip_test "this user can raise a hard limit"
    fi
    assert_exit_status 125 prlimit --locks=1000 mrw run --provider landlock -- touch started
    assert_contains "$err" "ulimit -Hx"
    assert_not_exists started
    assert_success prlimit --locks=1000 mrw run --provider native -- touch started
}

test_full_disk_does_not_stop_a_launch_or_hide_it() {
    use_provider landlock
    require_programs jq
    mkdir "$T/disk"
    export MRW_HOME=$T/disk/state
    create_namespace
    run_in_namespace mount -t tmpfs -o size=8m,nr_inodes=512,mode=700 small "$T/disk"
    assert_success run_in_namespace mrw add ../lib ../other
    assert_success run_in_namespace mrw remove ../other
    run_in_namespace sh -c 'cat /dev/zero >"$1/filler"' sh "$T/disk" || true
    start_shell run_in_namespace mrw run --provider landlock --
    assert_error_code revocation-incomplete run_in_namespace mrw remove ../lib
    assert_contains "$err" "could not be recorded"
}

run_tests "$@"
