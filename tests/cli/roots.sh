#!/usr/bin/env bash
# Tests adding, selecting and removing roots, and the root states.
# shellcheck source=tests/support/lib.sh
source "$(dirname "$0")/../support/lib.sh"

query_roots() { mrw list --json | jq -r "[.roots[] | $1] | join(\" \")"; }

test_added_root_is_writable_and_denial_hint_grants_access() {
    assert_success mrw add ../lib
    assert_shell_write_allowed ../lib/f
    assert_shell_write_denied ../other/f
    assert_error_code denied mrw check ../other/f
    assert_contains "$err" "mrw add $HOME/code/other"
    assert_success eval "${err##*to allow it: }"
    assert_shell_write_allowed ../other/f
}

test_denial_hint_names_missing_directory() {
    assert_error_code denied mrw check ../new/f
    assert_contains "$err" "create the parent directory, then add it: mrw add $HOME/code/new"
    assert_error_code denied mrw check ../f
    assert_contains "$err" "cannot be a root"
}

test_each_validation_failure_returns_its_error_code() {
    mkdir -p sub ../lib/sub ../group/one $'../\xff'
    touch ../file
    assert_success mrw add ../lib ../group/one
    assert_error_code unsupported-path mrw add $'../\xff'
    assert_error_code missing mrw add ../absent
    assert_error_code not-a-directory mrw add ../file
    assert_error_code reserved mrw add "$HOME"
    assert_error_code reserved mrw add /
    assert_error_code reserved mrw add "$MRW_HOME"
    assert_error_code equals-primary mrw add .
    assert_error_code primary-overlap mrw add sub
    assert_error_code primary-overlap mrw add ..
    assert_error_code duplicate mrw add ../lib
    assert_error_code nested mrw add ../lib/sub
    assert_error_code nested mrw add ../group
    assert_error_code not-found mrw remove 3
    assert_error_code not-found mrw move 1 3
    assert_equal "$(query_roots .path)" "$HOME/code/lib $HOME/code/group/one"
}

test_default_state_directory_and_home_are_reserved_as_root_and_primary() {
    mkdir -p ~/.local
    assert_error_code reserved mrw add ~/.local
    assert_error_code reserved mrw allow ~/.local
    assert_error_code reserved mrw -w "$HOME" list
    assert_exit_status 125 mrw -w "$HOME" run -- touch "$HOME/f"
    assert_not_exists "$HOME/f"
}

test_root_count_is_limited_to_256() {
    mkdir ../many{1..256}
    assert_success mrw add ../many*
    assert_error_code too-many-roots mrw add ../lib
    assert_shell_write_allowed ../many256/f
}

test_equivalent_paths_resolve_to_same_root() {
    ln -s code/lib ~/link
    # shellcheck disable=SC2088
    assert_success mrw add '~/code/lib'
    for path in "$HOME/code/../code/lib" ../lib/ ../lib/. ~/link; do
        assert_error_code duplicate mrw add "$path"
        assert_success mrw path "$path"
        assert_equal "$out" "$HOME/code/lib"
    done
}

test_sibling_with_root_name_as_prefix_is_denied() {
    mkdir ../lib2
    assert_success mrw add ../lib
    assert_shell_write_allowed ../lib/f
    assert_shell_write_denied ../lib2/f
    assert_error_code denied mrw check ../lib2/f
    assert_success mrw add ../lib2
}

test_add_and_remove_are_atomic() {
    assert_error_code missing mrw add ../lib ../absent
    assert_contains "$err" "nothing was changed"
    assert_error_code duplicate mrw add ../lib ../lib
    assert_equal "$(query_roots .path)" ""
    mkdir ../third
    assert_success mrw add ../lib ../other ../third
    assert_error_code not-found mrw remove 1 absent
    assert_success mrw remove 1 2
    assert_equal "$err" ""
    assert_equal "$(query_roots .path)" "$HOME/code/third"
}

test_deleted_root_is_denied_until_recreated() {
    assert_success mrw add ../lib
    assert_shell_write_allowed ../lib/f
    rm -r ../lib
    assert_error_code denied mrw write --parents ../lib/f
    run_command mrw run -- sh -c 'echo started; mkdir ../lib'
    assert_equal "$out" started
    assert_contains "$err" "mrw: not granted: $HOME/code/lib (missing)"
    assert_not_exists ../lib
    assert_success mrw list
    assert_contains "$out" "mrw remove $HOME/code/lib"
    assert_error_code missing mrw path 1

    mkdir ../lib
    assert_shell_write_allowed ../lib/f
    assert_success mrw write ../lib/g
}

test_root_replaced_by_symlink_denies_old_and_new_target() {
    assert_success mrw add ../lib --alias code --access read-write
    id=$(query_roots .id)
    mv ../lib ../old
    ln -s other ../lib
    assert_equal "$(query_roots .state)" redirected
    for file in ../{lib,old,other}/f; do
        assert_shell_write_denied "$file"
        assert_error_code denied mrw write "$file"
    done
    assert_error_code denied mrw check ../lib/f
    assert_contains "$err" "mrw add --accept-redirect $HOME/code/lib"
    assert_error_code redirected mrw add ../lib
    assert_contains "$err" "added as $HOME/code/lib, but now resolves to $HOME/code/other"

    assert_success mrw add --accept-redirect ../lib
    assert_equal "$(query_roots '.id, .alias, .access, .state')" "$id code read-write available"
    assert_shell_write_allowed ../other/f
}

test_root_added_through_symlink_is_denied_after_retargeting() {
    ln -s lib ../link
    assert_success mrw add ../link
    assert_shell_write_allowed ../link/f
    assert_success mrw write "$HOME/code/lib/g"
    ln -sfn app ../link
    assert_shell_write_denied ../lib/f
    assert_error_code denied mrw write "$HOME/code/lib/g"
    assert_error_code equals-primary mrw add --accept-redirect ../link
    assert_error_code duplicate mrw add ../lib
    rm ../link
    assert_equal "$(query_roots .state)" missing
}

test_root_is_selected_by_position_alias_id_or_path() {
    assert_success mrw add ../lib ../other
    assert_success mrw alias 2 spec
    for name in 2 spec "$(mrw list --json | jq -r '.roots[1].id')" ../other; do
        assert_success mrw path "$name"
        assert_equal "$out" "$HOME/code/other"
    done
    assert_success mrw alias 2 ../lib
    assert_error_code ambiguous mrw remove ../lib
    assert_success mrw move 2 1
    assert_equal "$(query_roots .alias)" "../lib "
    assert_success mrw alias 1
    assert_equal "$(mrw list --aliases)" ""
}

test_alias_rejects_duplicates_numbers_control_characters_and_excess_length() {
    assert_success mrw add ../lib --alias taken
    assert_success mrw add ../other
    for alias in taken 42 $'a\eb' $'a\xc2\x9bb' "$(printf 'é%.0s' {1..121})"; do
        assert_error_code invalid-alias mrw alias 2 "$alias"
    done
    assert_success mrw alias 2 "$(printf 'é%.0s' {1..120})"
    assert_success mrw alias 1 taken
}

test_access_change_without_running_commands_prints_no_notice() {
    assert_success mrw add ../lib
    assert_success mrw access 1 read-write
    assert_equal "$err" ""
    assert_shell_write_allowed ../lib/f --mode read-only
    assert_success mrw access 1 read-only
    assert_equal "$err" ""
    assert_shell_write_denied ../lib/f
}

test_add_and_remove_warn_when_root_is_under_tmp() {
    root=$(mktemp -d /tmp/mrw.XXXXXX)
    at_exit rm -rf "$root"
    assert_success mrw add "$root"
    assert_contains "$err" "writable anyway"
    assert_success mrw remove 1
    assert_contains "$err" "stays writable anyway"
    assert_success mrw add "$root" --access read-only
    assert_not_contains "$err" anyway
}

test_adding_repository_subdirectory_warns_about_commits() {
    mkdir -p ../lib/.git ../lib/src ../other/.git
    assert_success mrw add ../lib/src
    assert_contains "$err" "commits need its top level, $HOME/code/lib"
    assert_success mrw add ../other
    assert_equal "$err" ""
}

test_remove_warns_when_git_directory_stays_writable() {
    git init -q ../lib
    git -C ../lib commit -q --allow-empty -m first
    git -C ../lib worktree add -q ../tree
    cd ../tree || exit
    assert_success mrw add ../lib
    assert_success mrw remove ../lib
    assert_shell_write_allowed ../lib/.git/f
    assert_shell_write_denied ../lib/f
    assert_success mrw add ../lib
    assert_success mrw remove ../lib
    assert_success eval "$(sed -n 's/.* stays writable.*to deny it: //p' <<<"$err")"
    assert_shell_write_denied ../lib/.git/f
}

test_tree_continues_after_unreadable_root() {
    ((EUID != 0)) || skip_test "uid 0 bypasses directory permissions"
    touch ../other/seen
    assert_success mrw add ../lib ../other
    chmod 0 ../lib
    assert_error_code io mrw tree
    assert_contains "$out" seen
}

test_primary_is_nearest_workspace_or_git_top_level() {
    get_primary() { mrw "$@" list --json | jq -r .primary; }
    mkdir -p a/b ../other/c/d ~/.git
    assert_equal "$(cd a/b && get_primary)" "$HOME/code/app"
    assert_equal "$(cd ../other/c/d && get_primary)" "$HOME/code/other/c/d"
    assert_success mrw -w a add ../lib
    assert_success mrw -w ../other add ../lib
    assert_equal "$(cd a/b && get_primary)" "$HOME/code/app/a"
    assert_equal "$(cd ../other/c/d && get_primary)" "$HOME/code/other"
    assert_equal "$(MRW_WORKSPACE=$HOME/code/lib get_primary)" "$HOME/code/lib"
    assert_equal "$(MRW_WORKSPACE=$HOME/code/lib get_primary -w .)" "$HOME/code/app"
    assert_error_code missing mrw -w ../absent list
}

test_workspace_with_deleted_primary_supports_list_and_remove() {
    assert_success mrw -w ../other add ../lib
    rmdir ../other
    assert_success mrw list --all
    assert_contains "$out" "$HOME/code/other"
    assert_success mrw -w ../other remove 1
    assert_equal "$(mrw list --all --json | jq '.workspaces | length')" 0
}

run_tests "$@"
