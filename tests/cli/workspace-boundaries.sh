#!/usr/bin/env bash
# Tests that restrictions apply for any primary, and that a confined command cannot extend the grants of a
# later command by changing workspace discovery or git metadata.
# shellcheck source=tests/support/daemon.sh
source "$(dirname "$0")/../support/daemon.sh"

require_mount_provider() {
    mrw run --provider native -- true 2>/dev/null || mrw run --provider bwrap -- true 2>/dev/null ||
        skip_test "neither the native nor the bwrap provider is available"
}

get_primary() { mrw list --json 2>/dev/null | jq -r .primary; }

# assert_denied FILE RULE [OPTION...]: the fence and the kernel both deny the write.
assert_denied() {
    assert_error_code denied mrw check "${@:3}" "$1"
    assert_contains "$err" "(rule: $2)"
    assert_shell_write_denied "$1" "${@:3}"
}

assert_writable() {
    assert_success mrw check "${@:2}" "$1"
    assert_shell_write_allowed "$@"
}

create_repository() {
    git init -q "$1"
    git -C "$1" commit -q --allow-empty -m first
}

# forge_worktree_entry REPOSITORY ROOT: a confined command links ROOT to REPOSITORY.
forge_worktree_entry() {
    # shellcheck disable=SC2016
    assert_success mrw run -- sh -c 'mkdir -p "$1/.git/worktrees/x" && rm -rf "$2/.git" &&
        echo "$2/.git" >"$1/.git/worktrees/x/gitdir" &&
        echo "gitdir: $1/.git/worktrees/x" >"$2/.git"' sh "$1" "$2"
}

test_deleting_git_directory_keeps_nested_primary() {
    local outer=$PWD
    mkdir -p inner/.git inner/src
    cd inner
    assert_success mrw run -- rm -rf .git
    assert_not_exists .git
    assert_denied "$outer/f" outside
    assert_writable "$PWD/f"
    assert_contains "$err" "mrw forget $PWD"
    cd src
    assert_equal "$(get_primary)" "$outer/inner"

    assert_error_code confined mrw run -- mrw forget "$outer/inner"
    assert_success mrw forget ..
    assert_writable "$outer/f"
    assert_error_code not-found mrw forget ..
}

test_deleting_git_directory_of_root_keeps_it_primary() {
    mkdir -p "$HOME/outer/.git" "$HOME/outer/inner/.git"
    assert_success mrw add "$HOME/outer/inner"
    assert_success mrw run -- rm -rf "$HOME/outer/inner/.git"
    cd "$HOME/outer/inner"
    assert_denied "$HOME/outer/f" outside
    assert_writable "$PWD/f"
}

test_former_top_level_does_not_widen_its_subdirectories() {
    mkdir src
    assert_success mrw run -- rm -rf .git
    cd src
    assert_equal "$(get_primary)" "$PWD"
}

test_protected_path_is_denied_in_nested_repository() {
    require_mount_provider
    local app=$PWD
    mkdir -p sub/vendor
    assert_success mrw protect sub/vendor
    assert_success mrw add ../lib --access read-only
    cd sub
    assert_success mrw run -- git init -q
    assert_equal "$(get_primary)" "$app/sub"
    assert_denied "$PWD/vendor/f" protected
    assert_denied "$HOME/code/lib/f" read-only-root --mode danger-full-access
    assert_writable "$PWD/f"
    assert_writable "$HOME/code/other/f" --mode danger-full-access
    assert_success mrw context
    assert_contains "$out" "$PWD/vendor"

    run_command mrw check vendor/f
    assert_contains "$err" "mrw -w $app protect --remove $PWD/vendor"
    assert_success mrw -w "$app" protect --remove "$PWD/vendor"
    assert_writable "$PWD/vendor/f"
}

test_restrictions_apply_when_parent_directory_is_primary() {
    require_mount_provider
    mkdir vendor
    assert_success mrw protect vendor
    assert_success mrw add ../lib --access read-only
    assert_success mrw daemon stop
    cd ..
    assert_denied "$PWD/app/vendor/f" protected
    assert_denied "$PWD/lib/f" read-only-root
    assert_writable "$PWD/app/f"
    assert_exit_status 1 mrw run -- mv app moved
    assert_exists app
    assert_success mrw list --json
    assert_equal "$(jq -c '[.protected, [.foreign[] | .rule]]' <<<"$out")" '[[],["protected","read-only-root"]]'

    # Adding a cap to the parent workspace must not remove the read-only restriction.
    assert_success mrw cap bash
    assert_denied "$PWD/lib/f" read-only-root
    cd lib
    assert_writable "$PWD/f" -w .
}

test_protected_path_is_denied_in_other_workspaces() {
    require_mount_provider
    local app=$PWD
    mkdir -p vendor/package
    cd ../other
    assert_writable "$app/vendor/f" --mode danger-full-access
    assert_success mrw -w "$app" protect "$app/vendor"
    assert_denied "$app/vendor/f" protected --mode danger-full-access
    assert_success mrw add "$app"
    assert_denied "$app/vendor/f" protected
    assert_writable "$app/f"
    cd "$app/vendor/package"
    assert_denied "$PWD/f" protected -w .
}

test_protected_git_directory_is_denied_in_linked_worktree() {
    create_repository ../lib
    git -C ../lib worktree add -q ../feature
    cd ../feature
    assert_writable "$HOME/code/lib/.git/f"
    assert_success mrw -w ../lib protect ../lib/.git
    assert_denied "$HOME/code/lib/.git/f" protected
}

test_deleted_workspace_imposes_no_restrictions() {
    require_mount_provider
    mkdir vendor
    assert_success mrw protect vendor
    cd ..
    rmdir app/vendor
    assert_exit_status 125 mrw run -- true
    rm -r app
    assert_success mrw check app/vendor
    assert_success mrw run -- mkdir -p app/vendor
    assert_denied "$PWD/app/vendor/f" protected
}

test_protect_invalidates_cached_records_of_other_workspaces() {
    local parent_params="{\"primary\":\"$HOME/code\"}" line
    mkdir vendor
    assert_success mrw list
    coproc rpc
    at_exit kill_job "$COPROC_PID"
    format_request records "$parent_params" >&"${COPROC[1]}"
    read -r -t 10 line <&"${COPROC[0]}"
    assert_not_contains "$line" vendor
    assert_success mrw protect vendor
    read -r -t 10 line <&"${COPROC[0]}"
    assert_contains "$line" '"method":"stale"'
    format_request records "$parent_params" >&"${COPROC[1]}"
    read -r -t 10 line <&"${COPROC[0]}"
    assert_equal "$(jq -c .result.foreign <<<"$line")" "[[\"$PWD/vendor\",\"$PWD\",\"inherit\"]]"
}

test_protocol_1_client_is_rejected_when_foreign_deny_applies() {
    mkdir vendor
    assert_success mrw protect vendor
    out=$({
        format_request hello '{"protocol":1}'
        format_request records "{\"primary\":\"$HOME/code\"}"
        format_request records "{\"primary\":\"$HOME/code/other\"}"
    } | query_daemon '.error.data.code // .result.protocol // .result.primary')
    assert_equal "$(xargs <<<"$out")" "1 daemon-unavailable $HOME/code/other"
}

test_forged_worktree_entry_is_revoked_with_root() {
    local lib=$HOME/code/lib
    create_repository "$lib"
    assert_success mrw add ../lib ../other
    forge_worktree_entry "$lib" "$PWD"
    assert_writable "$lib/.git/f"
    assert_success mrw remove ../lib
    assert_denied "$lib/.git/f" outside

    assert_success mrw add ../lib
    forge_worktree_entry "$lib" "$HOME/code/other"
    assert_success mrw remove ../lib ../other
    assert_success mrw add ../other
    assert_denied "$lib/.git/f" outside
}

test_forged_entry_in_worktree_git_directory_is_revoked_with_root() {
    local lib=$HOME/code/lib
    create_repository "$lib"
    git -C "$lib" worktree add -q ../feature
    assert_success mrw add ../feature
    forge_worktree_entry "$lib" "$PWD"
    assert_success mrw add ../other
    assert_writable "$lib/.git/f"
    assert_success mrw remove ../feature
    assert_denied "$lib/.git/f" outside
}

test_forged_entry_is_revoked_with_root_without_history() {
    local lib=$HOME/code/lib
    create_repository "$lib"
    assert_success mrw add ../lib
    rm -r "$MRW_HOME/history"
    forge_worktree_entry "$lib" "$PWD"
    assert_success mrw remove ../lib
    assert_denied "$lib/.git/f" outside
}

test_existing_worktrees_commit_after_their_repository_is_removed() {
    create_repository ../lib
    git -C ../lib worktree add -q ../first
    git -C ../lib worktree add -q ../second
    cd ../first
    assert_success mrw add ../lib ../second
    assert_success mrw remove ../lib
    assert_success mrw run -- git commit --allow-empty -m second
    assert_success mrw list --json
    assert_equal "$(jq -r '.gitDir, .roots[0].gitDir' <<<"$out" | uniq)" "$HOME/code/lib/.git"
}

test_moved_primary_is_rejected_until_relocated() {
    require_mount_provider
    local code_directory=$HOME/code
    mkdir vendor src
    assert_success mrw protect vendor
    assert_success mrw add ../lib --alias lib
    assert_success mrw cap bash
    mv "$code_directory/app" "$code_directory/store"
    cd "$code_directory/store/src"
    assert_exit_status 125 mrw run -- touch ../vendor/f
    assert_contains "$err" "mrw -w $code_directory/store relocate $code_directory/app"
    assert_error_code redirected mrw write ../vendor/f
    assert_not_exists ../vendor/f
    assert_exit_status 1 mrw doctor
    assert_contains "$out" "was moved from $code_directory/app"

    assert_success mrw relocate "$code_directory/app" --json
    assert_equal "$out" \
        "{\"primary\":\"$code_directory/store\",\"from\":\"$code_directory/app\",\"records\":3,\"agentState\":false}"
    mv "$code_directory/store" "$code_directory/third"
    cd "$code_directory/third"
    assert_error_code redirected mrw list
    assert_success mrw relocate ../store
    assert_denied "$PWD/vendor/f" protected
    assert_writable "$code_directory/lib/f"
    assert_denied "$code_directory/lib/f" tool-cap --tool bash
    assert_success mrw list --all --json
    assert_equal "$(jq -c '[.workspaces[] | .primary, .roots[].alias]' <<<"$out")" "[\"$PWD\",\"lib\"]"
    assert_error_code not-found mrw relocate ../store
}

test_relocate_follows_renamed_ancestor() {
    rmdir .git
    mkdir src
    assert_success mrw add ../lib --access read-only
    mv "$HOME/code" "$HOME/projects"
    ln -s projects "$HOME/code"
    cd -P "$HOME/projects/app/src"
    assert_error_code redirected mrw list
    assert_success mrw relocate "$HOME/code/app"
    assert_success mrw list --json
    assert_equal "$(jq -r '.roots[0] | .recordedPath, .access, .state' <<<"$out" | xargs)" \
        "$HOME/projects/lib read-only available"
}

test_relocate_moves_agent_state() {
    local old_name new_name agents=$HOME/.local/share/mrw/agents
    old_name=$(basename "$(dirname "$(mrw run -- printenv TMPDIR)")")
    mkdir -p "$agents/$old_name/claude/state"
    mv "$HOME/code/app" "$HOME/code/store"
    cd "$HOME/code/store"
    assert_success mrw relocate ../app
    new_name=$(basename "$(dirname "$(mrw run -- printenv TMPDIR)")")
    assert_exists "$agents/$new_name/claude/state"
    assert_not_exists "$agents/$old_name"
}

test_relocate_rejects_existing_source_and_confined_caller() {
    assert_success mrw add ../lib
    cd ../other
    assert_error_code exists mrw relocate ../app
    mv ../app ../store
    assert_error_code confined mrw run -- mrw relocate ../app
    assert_success mrw doctor
    assert_contains "$out" "mrw relocate $HOME/code/app"

    cd ../store
    assert_success mrw forget .
    assert_denied "$HOME/code/lib/f" outside
    assert_success mrw add ../other
    assert_success mrw relocate ../app
    assert_writable "$HOME/code/lib/f"
    assert_writable "$HOME/code/other/f"
}

test_moved_directory_without_records_is_usable() {
    assert_success mrw add ../lib
    assert_success mrw remove ../lib
    mv "$HOME/code/app" "$HOME/code/store"
    cd "$HOME/code/store"
    assert_writable "$PWD/f"
}

test_forged_worktree_entry_is_denied_in_other_primaries() {
    local lib=$HOME/code/lib
    create_repository "$lib"
    mkdir sub
    assert_success mrw add ../lib ../other
    forge_worktree_entry "$lib" "$PWD/sub"
    assert_writable "$lib/.git/f"
    assert_denied "$lib/.git/f" outside -w sub

    forge_worktree_entry "$lib" "$HOME/code/other"
    assert_success mrw remove ../lib
    assert_denied "$lib/.git/f" outside -w ../other
    assert_writable "$HOME/code/other/f" -w ../other
}

test_worktrees_inside_root_or_of_primary_commit_as_primaries() {
    create_repository .
    create_repository ../lib
    assert_success mrw add ../lib ../other
    assert_success mrw run -- git worktree add -q ../other
    assert_success mrw run -- git -C ../lib worktree add -q nested
    cd ../other
    assert_success mrw run -- git commit --allow-empty -m second
    cd ../lib/nested
    assert_success mrw run -- git commit --allow-empty -m second
}

test_forged_worktree_entry_is_denied_for_subdirectory_of_former_root() {
    local lib=$HOME/code/lib
    create_repository "$lib/second"
    mkdir "$lib/first"
    assert_success mrw add ../lib
    forge_worktree_entry "$lib/second" "$lib/first"
    assert_success mrw remove ../lib
    assert_success mrw add ../lib/first
    assert_denied "$lib/second/.git/f" outside
    assert_writable "$lib/first/f"
}

test_parent_of_moved_primary_is_refused() {
    require_mount_provider
    mkdir vendor
    assert_success mrw protect vendor
    cd ..
    mv app store
    assert_error_code redirected mrw check store/vendor/f
    assert_success mrw -w store relocate app
    assert_denied "$PWD/store/vendor/f" protected
    assert_writable "$PWD/store/f"
}

test_relocate_grants_only_roots_that_moved_with_primary() {
    local projects=$HOME/projects
    create_repository ../lib
    mkdir ../docs
    assert_success mrw add ../lib ../other ../docs
    assert_success mrw remove ../lib
    mv "$HOME/code" "$projects"
    cd -P "$projects/app"
    mv ../docs ../docs.old
    mkdir ../docs
    assert_success mrw relocate "$HOME/code/app"
    assert_writable "$projects/other/f"
    assert_denied "$projects/docs/f" outside

    # The history follows the rename: this link could have been forged before it.
    rmdir .git
    mkdir -p ../lib/.git/worktrees/x
    echo ../../../../app/.git >../lib/.git/worktrees/x/gitdir
    echo "gitdir: ../lib/.git/worktrees/x" >.git
    assert_denied "$projects/lib/.git/f" outside
}

run_tests "$@"
