#!/usr/bin/env bash
# Tests that running commands follow changes of the directories and mounts that the records name.
# shellcheck disable=SC2016,SC2119,SC2317
# shellcheck source=tests/support/instance.sh
source "$(dirname "$0")/../support/instance.sh"

# start_shell_in_root DIRECTORY: adds DIRECTORY, and starts a shell with its cwd there.
start_shell_in_root() {
    set_up_instance
    mkdir -p "$1"
    assert_success mrw add "$1"
    start_native_shell --
    run_in_shell "cd $1"
    assert_writable f
}

test_renamed_root_is_revoked_until_it_returns() {
    start_shell_in_root ../lib
    mv "$lib" ../renamed
    wait_until cannot_write f
    assert_read_only f ~/code/renamed/f
    mv ../renamed "$lib"
    wait_until can_write "$lib/f"
    assert_writable f
}

test_root_is_revoked_while_its_ancestor_is_renamed() {
    start_shell_in_root ../top/middle/root
    mv ../top ../renamed
    wait_until cannot_write f
    assert_read_only f ~/code/renamed/middle/root/f
    mv ../renamed ../top
    wait_until can_write ~/code/top/middle/root/f
    assert_writable f
}

test_deleted_root_is_granted_when_it_is_recreated() {
    start_shell_in_root ../lib
    for _ in 1 2 3; do
        rm -r "$lib"
        assert_exit_status 1 run_in_shell "mkdir $lib"
        mkdir "$lib"
        wait_until can_write "$lib/f"
        assert_exists "$lib/f"
    done
    assert_change_complete remove ../lib
    assert_read_only "$lib/f"
}

test_replaced_root_grants_only_the_new_directory() {
    start_shell_in_root ../lib
    mv "$lib" ../old && mkdir "$lib"
    wait_until can_write "$lib/new"
    assert_exists "$lib/new"
    assert_read_only f ~/code/old/f
}

test_root_that_is_missing_at_launch_is_granted_when_it_appears() {
    set_up_instance
    mkdir -p ../top/root
    assert_success mrw add ../top/root
    rm -r ../top
    start_native_shell --
    mkdir -p ../top/root
    wait_until can_write ../top/root/f
    assert_read_only ../top/f
}

test_root_replaced_by_symlink_grants_neither_directory() {
    start_shell_in_root ../lib
    mv "$lib" ../old && ln -s other "$lib"
    wait_until cannot_write f
    assert_read_only "$lib/f" "$other/f" ~/code/old/f
}

test_redirected_root_is_revoked_until_the_redirect_is_accepted() {
    ln -s lib ../link
    start_shell_in_root ../link
    ln -sfn other ../link
    wait_until cannot_write f
    assert_read_only "$lib/f" "$other/f" ~/code/link/f
    ln -sfn lib ../link
    wait_until can_write f
    ln -sfn other ../link
    assert_change_complete add ../link --accept-redirect
    assert_writable "$other/f"
    assert_read_only f "$lib/f"
}

test_recreated_protected_directory_is_protected() {
    set_up_instance
    mkdir -p parent/secret
    assert_success mrw protect parent/secret
    start_native_shell --
    # In some iterations, the directory reappears while the supervisor updates the mounts.
    local index deleted=(parent parent/secret)
    for ((index = 0; index < 40; index++)); do
        rm -r "${deleted[index % 2]}"
        mkdir -p parent/secret
        wait_until cannot_write parent/secret/f
    done
    assert_read_only parent/secret/f
    wait_until can_write parent/f
    assert_shell_write_denied parent/secret/f
    assert_calls EBUSY rename parent renamed
}

test_new_launch_sees_file_system_mounted_after_instance_started() {
    set_up_instance_in_namespace
    mkdir inner
    start_native_shell --
    mount -t tmpfs late "$other"
    mount -t tmpfs late "$app/inner"
    run_in_namespace sh -c 'echo mounted | tee "$@" >/dev/null' sh "$other/f" "$app/inner/f"
    assert_success mrw run -- cat "$other/f" inner/f
    assert_equal "$out" $'mounted\nmounted'
    assert_success mrw run -- touch inner/new
    assert_exit_status 1 mrw run -- touch "$other/new"
    assert_writable f
}

test_root_on_later_file_system_can_be_added_to_running_command() {
    set_up_instance_in_namespace
    start_native_shell --
    mount -t tmpfs late "$lib"
    mount -t tmpfs late "$other"
    run_in_namespace mkdir "$other/root"
    assert_change_complete add "$lib" "$other/root"
    assert_writable "$lib/f" "$other/root/f"
    assert_success run_in_namespace ls "$lib/f" "$other/root/f"
    assert_not_exists "$lib/f"
    assert_read_only "$other/f"
    assert_change_complete remove "$lib" "$other/root"
    assert_read_only "$lib/f" "$other/root/f"
}

test_submounts_follow_their_root_and_stay_read_only_if_they_were() {
    set_up_instance_in_namespace
    mkdir "$lib"/{writable,read-only}
    mount -t tmpfs first "$lib/writable"
    mount -t tmpfs -o ro second "$lib/read-only"
    start_native_shell --
    for _ in 1 2; do
        assert_change_complete add ../lib
        assert_writable "$lib/f" "$lib/writable/f"
        assert_read_only "$lib/read-only/f"
        assert_calls EXDEV rename "$lib/f" "$lib/writable/moved"
        run_in_shell "cd $lib/writable"
        assert_change_complete remove ../lib
        assert_read_only f "$lib"/{f,writable/f,read-only/f}
    done
}

test_former_root_can_be_deleted_after_it_moves_into_another() {
    set_up_instance
    assert_success mrw add ../lib
    start_native_shell --
    assert_success mrw remove ../lib
    mv "$lib" "$app/lib"
    assert_success mrw run --provider native -- rm -r lib
    assert_success test ! -e lib
}

test_former_root_can_be_deleted_after_its_parent_is_added() {
    set_up_instance
    mkdir -p "$lib/child/secret"
    assert_success mrw add ../lib/child
    start_native_shell --
    run_in_shell "cd $lib/child"
    assert_success mrw remove ../lib/child
    assert_success mrw add ../lib
    assert_success mrw protect ../lib/child/secret
    assert_read_only secret/f
    assert_success mrw protect --remove ../lib/child/secret
    assert_success run_in_shell 'rmdir secret'
    run_in_shell "cd $app"
    wait_until run_in_shell "rmdir $lib/child"
}

test_relocate_names_commands_of_former_primary() {
    set_up_instance
    assert_success mrw add ../lib
    start_native_shell --
    at_exit kill -KILL "$shell_pid"
    mv "$app" "$app.moved"
    cd "$app.moved" || return
    assert_success mrw relocate "$app" --json
    app=$PWD
    assert_equal "$(jq -c '[.unreached[].pid] | unique' <<<"$out")" "[$shell_pid]"
    assert_write_denied "$lib/f"
    assert_contains "$(mrw ps --all)" "$shell_pid"
}

run_tests "$@"
