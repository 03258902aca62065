#!/usr/bin/env bash
# Tests `mrw check` inside a running command against the result of the write itself.
# shellcheck disable=SC2016,SC2317
# shellcheck source=tests/support/commands.sh
source "$(dirname "$0")/../support/commands.sh"

# assert_check WRITABLE RULE PATH: checks PATH in the running shell, and then writes it there.
assert_check() {
    local report written=true
    report=$(run_in_shell "mrw check --json $3") || true
    run_in_shell "echo text >>$3" >/dev/null || written=false
    assert_equal "$3 $(jq -r '.paths[0] | "\(.writable) \(.rule)"' <<<"$report") $written" "$3 $1 $2 $1"
    out=$report
}

each_check_uses_the_mode_and_tool_of_the_command() {
    kill_commands_at_exit
    assert_success mrw add ../lib
    assert_success mrw cap bash
    start_shell mrw run --provider "$provider" --mode read-only --
    assert_check false read-only-mode f
    assert_check true device /dev/null
    assert_success run_in_shell 'mrw check --mode workspace-write f'
    assert_success run_in_shell 'mrw check -w ../other ../other/f'
    start_shell mrw run --provider "$provider" --tool bash --
    assert_check true primary f
    assert_check false tool-cap ../lib/f
    assert_check false outside ../other/f
}

each_check_reflects_a_nested_run() {
    (use_provider landlock)
    kill_commands_at_exit
    start_shell mrw run --provider "$provider" -- mrw run --mode read-only --
    assert_check false read-only-mode f
    start_shell mrw run --provider "$provider" --mode read-only -- mrw run --mode danger-full-access --
    assert_check false command f
}

each_check_allows_the_state_directory_of_an_agent() {
    kill_commands_at_exit
    mkdir -p ~/.config/mrw/agents
    echo '{"command":["env"],"environment":{"STATE":"{state}"}}' >~/.config/mrw/agents/shell.json
    start_shell mrw agent shell --provider "$provider" --
    assert_check true command '$STATE/f'
    assert_equal "$(jq -r '.paths[0].grantedBy' <<<"$out")" "$(run_in_shell 'echo $STATE')"
    assert_check false outside '$STATE/../f'
}

each_check_does_not_modify_or_open_the_path() {
    mkdir directory && touch directory/file && touch -d 2020-01-01 directory/file directory
    before=$(stat -c '%y %z' directory directory/file)
    assert_success run_confined mrw check directory directory/file directory/new/file
    assert_equal "$(stat -c '%y %z' directory directory/file)" "$before"
}

generate_provider_tests native landlock bwrap

# assert_frozen_command_is_checked PROVIDER
assert_frozen_command_is_checked() {
    use_provider "$1"
    kill_commands_at_exit
    touch ../{lib,other}/existing
    ln -s ../other/target link
    assert_success mrw add ../lib
    start_shell run_confined
    assert_error_code revocation-incomplete mrw remove ../lib
    assert_success mrw add ../other
    assert_check true command ../lib/new
    assert_check true command ~/code/lib/existing
    assert_equal "$(jq -r '.paths[0].grantedBy' <<<"$out")" "$HOME/code/lib"
    assert_check false command ../other/existing
    assert_check false command link
    assert_contains "$out" "restart the command"
}

test_check_reports_frozen_grants_under_landlock() { assert_frozen_command_is_checked landlock; }
test_check_reports_frozen_grants_under_bwrap() { assert_frozen_command_is_checked bwrap; }

test_check_allows_a_path_that_an_unconfined_command_can_write() {
    kill_commands_at_exit
    mkdir secret
    start_shell mrw run --mode danger-full-access --
    assert_error_code revocation-incomplete mrw protect secret
    assert_check true command secret/f
    assert_equal "$(ls -A secret)" f
}

# The mounts are those that a live provider creates for a root that is added above the cwd.
test_check_denies_relative_path_from_cwd_on_a_covered_mount() {
    create_namespace
    assert_success run_in_namespace mrw add ../lib
    assert_exit_status 1 run_in_namespace env MRW_WORKSPACE="$PWD" MRW_CALLER=workspace-write: sh -ec '
        cd ../lib
        mount --bind "$PWD" "$PWD" && mount -o remount,bind,ro "$PWD" && cd "$PWD"
        mount --bind "$PWD" "$PWD" && mount -o remount,bind,rw "$PWD"
        mrw check "$PWD/f" && touch "$PWD/f" && ! touch f && mrw check f'
    assert_contains "$out" "writable: $HOME/code/lib/f"
    assert_contains "$err" "enter the directory again: cd $HOME/code/lib"
}

run_tests "$@"
