#!/usr/bin/env bash
# Tests that a change of the policy reaches running commands before it returns.
# shellcheck disable=SC2016,SC2119,SC2317
# shellcheck source=tests/support/instance.sh
source "$(dirname "$0")/../support/instance.sh"

# The current shell must run in the primary, as the tool bash.
assert_every_change_reaches_shell() {
    mkdir -p "$lib/secret" ../cache
    assert_read_only "$lib/f" ../cache/f
    assert_change_complete add ../lib
    assert_writable "$lib/f" ../lib/secret/f
    assert_change_complete access ../lib read-only
    assert_read_only "$lib/f"
    assert_change_complete access ../lib inherit
    assert_writable "$lib/f"
    assert_change_complete protect ../lib/secret
    assert_read_only "$lib/secret/f"
    assert_writable "$lib/f"
    assert_change_complete protect --remove ../lib/secret
    assert_writable "$lib/secret/f"
    assert_change_complete cap bash
    assert_read_only "$lib/f"
    assert_change_complete cap --remove bash
    assert_writable "$lib/f"
    assert_change_complete allow ../cache
    assert_writable ../cache/f
    assert_change_complete allow --remove ../cache
    assert_change_complete remove ../lib
    assert_read_only "$lib/f" "$lib/secret/f" ../cache/f "$other/f"
    assert_writable f
}

test_changes_reach_run() {
    set_up_instance
    start_native_shell --tool bash --
    assert_every_change_reaches_shell
}

test_changes_reach_background_child_of_exited_command() {
    set_up_instance
    start_shell mrw run --provider native --tool bash -- sh -c 'exec 3<&0; setsid "$@" <&3 &' sh
    wait "$shell_pid"
    assert_every_change_reaches_shell
}

test_changes_reach_spawned_command() {
    set_up_instance
    start_shell spawn-host native --
    assert_every_change_reaches_shell
}

write_agent_profile() {
    mkdir -p ~/.config/mrw/agents ~/.shell
    echo '{"command": ["env"], "environment": {"STATE": "{state}"}, "home": "~/.shell", "copy": ["*.conf"],
        "link": ["skills"], "projectSettings": [".shell/hooks"]}' >~/.config/mrw/agents/shell.json
}

test_changes_reach_agent() {
    set_up_instance
    write_agent_profile
    start_shell mrw agent shell --provider native --tool bash --
    assert_every_change_reaches_shell
    assert_writable '$STATE/f'
}

test_agent_settings_stay_read_only_in_root_that_is_added_later() {
    set_up_instance
    write_agent_profile
    mkdir "$lib/skills"
    echo original >"$lib/a.conf"
    ln -s "$lib"/{skills,a.conf} ~/.shell
    start_shell mrw agent shell --provider native --
    assert_change_complete add ../lib
    assert_writable "$lib/f"
    assert_read_only "$lib/a.conf" "$lib/skills/new" ~/.shell/a.conf
    assert_exit_status 1 run_in_shell "mv $lib/f $lib/a.conf || mv $lib/skills $lib/renamed"
    assert_equal "$(<"$lib/a.conf")" original
}

test_agent_project_settings_are_read_only_in_root_that_is_added_later() {
    set_up_instance
    write_agent_profile
    mkdir -p "$lib/.shell/hooks"
    start_shell mrw agent shell --provider native --
    assert_change_complete add ../lib
    assert_writable "$lib/f"
    assert_read_only "$lib/.shell/hooks/new"
}

test_changes_reach_nested_run() {
    set_up_instance
    start_native_shell -- mrw run --tool bash --
    assert_every_change_reaches_shell
}

test_changes_reach_doubly_nested_run() {
    set_up_instance
    start_native_shell -- mrw run --tool bash -- mrw run --tool bash --
    assert_every_change_reaches_shell
}

test_changes_reach_command_without_interception() {
    export MRW_INTERCEPT=off
    set_up_instance
    start_native_shell --tool bash --
    assert_every_change_reaches_shell
}

test_nested_run_of_other_workspace_follows_both_policies() {
    set_up_instance
    assert_success mrw add ../other
    start_native_shell -- mrw run -w ../other --
    assert_writable "$other/f"
    assert_read_only "$app/f"
    assert_change_complete -w ../other add ../lib
    assert_read_only "$lib/f"
    assert_change_complete add ../lib
    assert_writable "$lib/f"
    assert_change_complete -w ../other remove ../lib
    assert_read_only "$lib/f"
    assert_change_complete -w ../other add ../lib
    assert_writable "$lib/f"
    assert_change_complete remove ../lib ../other
    assert_read_only "$lib/f" "$other/f"
}

test_nested_run_with_other_state_directory_follows_outer_revocation() {
    set_up_instance
    assert_success mrw add ../lib
    create_shared_temp
    local inner=(env MRW_HOME="$shared_temp/state" mrw)
    at_exit "${inner[@]}" daemon stop
    start_native_shell -- sh -c '"$1" "$2" "$3" add ../lib ../other >&2 && exec "$@"' sh "${inner[@]}" run --
    assert_writable "$lib/f"
    assert_read_only "$other/f"
    assert_change_complete remove ../lib
    assert_read_only "$lib/f"
    assert_writable f
}

test_nested_landlock_run_follows_revocation() {
    set_up_instance
    (use_provider landlock)
    assert_success mrw add ../lib
    start_native_shell -- mrw run --provider landlock --
    assert_writable "$lib/f"
    assert_change_complete remove ../lib
    assert_read_only "$lib/f"
    assert_writable f
}

test_nested_read_only_run_gains_only_read_write_roots() {
    set_up_instance
    start_native_shell -- mrw run --mode read-only --
    assert_change_complete add ../lib
    assert_read_only f "$lib/f"
    assert_change_complete access ../lib read-write
    assert_writable "$lib/f"
    assert_change_complete access ../lib inherit
    assert_read_only f "$lib/f"
}

test_protect_by_other_workspace_reaches_command() {
    set_up_instance
    mkdir "$lib/secret"
    assert_success mrw add ../lib
    start_native_shell --
    assert_writable "$lib/secret/f"
    assert_change_complete -w ../lib protect ../lib/secret
    assert_read_only "$lib/secret/f"
    assert_writable "$lib/f"
    assert_change_complete -w ../lib protect --remove ../lib/secret
    assert_writable "$lib/secret/f"
}

test_denies_reach_command_with_full_access() {
    set_up_instance
    mkdir first second
    assert_success mrw protect first
    start_native_shell --mode danger-full-access --
    assert_writable second/f "$lib/f"
    assert_change_complete protect second
    assert_change_complete add ../lib --access read-only
    assert_read_only first/f second/f "$lib/f"
    assert_writable f "$other/f"
    assert_change_complete protect --remove first second
    assert_change_complete remove ../lib
    assert_writable first/f second/f "$lib/f"
}

test_manual_edit_of_store_file_reaches_command() {
    set_up_instance
    assert_success mrw add ../lib
    start_native_shell --
    assert_writable "$lib/f"
    local original
    original=$(<"$(get_store_path)")
    jq '.roots = []' <<<"$original" >"$T/edited"
    cat "$T/edited" >"$(get_store_path)"
    wait_until cannot_write "$lib/f"
    wait_until can_write f
    assert_read_only "$lib/f"
    echo "$original" >"$(get_store_path)"
    wait_until can_write "$lib/f"
}

test_old_cwd_and_directory_descriptor_follow_remove_and_add() {
    set_up_instance
    mkdir -p "$lib"/{cwd,opened}
    assert_success mrw add ../lib
    start_native_shell --
    run_in_shell "cd $lib/cwd && exec 7<$lib/opened"
    assert_writable f /dev/fd/7/f
    assert_change_complete remove ../lib
    assert_read_only f new ../new /dev/fd/7/f /dev/fd/7/new
    assert_exit_status 1 run_in_shell 'mkdir directory || rm f || mv f g || chmod 600 f || ln -s f link'
    assert_change_complete add ../lib
    assert_writable f /dev/fd/7/f
}

test_check_explains_cwd_that_predates_its_root() {
    set_up_instance
    start_native_shell --
    run_in_shell "cd $lib"
    assert_change_complete add ../lib
    assert_writable "$lib/f"
    assert_read_only f
    assert_contains "$out" "enter the directory again: cd $lib"
    run_in_shell "cd $lib"
    assert_writable f
}

test_unprotected_directory_and_its_ancestors_can_be_removed() {
    set_up_instance
    mkdir -p parent/secret
    start_native_shell --
    assert_change_complete protect parent/secret
    assert_calls "EBUSY EBUSY" rename parent renamed rename parent/secret parent/renamed
    assert_exit_status 1 run_in_shell 'rmdir parent/secret'
    assert_change_complete protect --remove parent/secret
    assert_success run_in_shell 'mv parent renamed && rmdir renamed/secret renamed'
}

test_root_that_contains_missing_protected_path_is_granted_once_it_returns() {
    set_up_instance
    mkdir "$lib/secret"
    assert_success mrw add ../lib --access read-only
    assert_success mrw protect ../lib/secret
    rmdir "$lib/secret"
    start_native_shell --
    assert_success mrw access ../lib read-write
    assert_contains "$err" "process $shell_pid"
    assert_write_denied "$lib/new"
    mkdir "$lib/secret"
    wait_until can_write "$lib/new"
    assert_read_only "$lib/secret/new"
}

test_nested_join_that_adds_no_layer_still_follows_changes() {
    export MRW_IDLE_MS=50
    set_up_instance
    assert_success mrw add ../lib
    start_shell mrw run --provider native -- sh -c 'exec run-steps join_without_layer exec "$@" 3>&1 >/dev/null' \
        sh sh -c 'exec "$@" >&3' sh
    sleep 0.2 # Waits for the idle timeout.
    assert_write_allowed "$lib/f"
    assert_change_complete remove ../lib
    assert_write_denied "$lib/f"
}

run_tests "$@"
