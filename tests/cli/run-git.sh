#!/usr/bin/env bash
# Tests git under `mrw run`, and the rule that grants a root's git directory together with the root.
# shellcheck disable=SC2016
# shellcheck source=tests/support/lib.sh
source "$(dirname "$0")/../support/lib.sh"
# shellcheck source=tests/support/system-tools.sh
source "$MRW_SOURCE/tests/support/system-tools.sh"

create_repository() {
    require_programs git
    git init -q -b main "$1"
    echo one >"$1/tracked"
    git -C "$1" add tracked
    git -C "$1" commit -q -m first
}

# Creates the repository ../super with the submodule ../super/sub.
create_superproject() {
    create_repository ../source
    create_repository ../super
    git -C ../super -c protocol.file.allow=always submodule -q add ../source sub
}

# assert_git_workflow_succeeds DIRECTORY: runs commit, stash, rebase, gc and push confined in DIRECTORY. The
# remote is in a root.
assert_git_workflow_succeeds() {
    local remote
    remote=$(mktemp -d "$T/remote.XXXXXX")
    git init -q --bare "$remote"
    assert_success mrw add "$remote"
    assert_script_succeeds '
        cd "$1"
        git switch -q -c base && git switch -q -c topic
        echo topic >topic && git add topic && git commit -q -m topic
        echo changed >>tracked && echo new >untracked
        git stash -q -u
        test ! -e untracked
        git switch -q base && git commit -q --allow-empty -m ahead && git switch -q topic
        git rebase -q base
        git stash pop -q
        git gc -q
        git branch -q -D base
        git remote add backup "$2"
        git push -q -u backup topic' "$1" "$remote"
    # git prints some write errors to stderr and still exits 0.
    assert_equal "$err" ""
    assert_equal "$(git -C "$remote" log --format=%s topic | xargs)" "topic ahead first"
    assert_equal "$(git -C "$1" rev-parse --abbrev-ref '@{upstream}')" backup/topic
    assert_exists "$1/untracked"
}

# assert_write_denied FILE: asserts that both the fence and the kernel deny a write to FILE.
assert_write_denied() {
    assert_exit_status 1 mrw check "$1"
    assert_shell_write_denied "$1" --provider "$provider"
}

each_git_works_in_primary_and_root() {
    create_repository .
    create_repository ../lib
    assert_success mrw add ../lib
    assert_git_workflow_succeeds .
    assert_git_workflow_succeeds ../lib
}

each_git_works_in_worktree_as_primary() {
    create_repository ../main
    git -C ../main worktree add -q ../linked
    cd ../linked
    assert_git_workflow_succeeds .
    assert_write_denied ../main/tracked
    assert_success mrw list
    assert_contains "$out" main/.git
}

each_git_works_in_worktree_as_root() {
    create_repository ../main
    git -C ../main worktree add -q ../linked
    assert_success mrw add ../linked
    assert_git_workflow_succeeds ../linked
    assert_write_denied ../main/tracked
}

each_git_works_in_worktree_of_bare_repository() {
    create_repository ../source
    git clone -q --bare ../source ../project.git
    git -C ../project.git worktree add -q ../linked main
    cd ../linked
    assert_git_workflow_succeeds .
}

each_git_works_in_submodule_as_primary() {
    create_superproject
    cd ../super/sub
    assert_git_workflow_succeeds .
    assert_write_denied ../tracked
    assert_write_denied ../.git/config
}

each_git_works_in_submodule_as_root() {
    create_superproject
    assert_success mrw add ../super/sub
    assert_git_workflow_succeeds ../super/sub
    assert_write_denied ../super/.git/config
}

each_git_directory_inherits_root_access() {
    create_repository ../main
    git -C ../main worktree add -q ../linked
    assert_success mrw add ../linked
    assert_shell_write_allowed ../main/.git/probe --provider "$provider"
    assert_success mrw access ../linked read-only
    assert_write_denied ../main/.git/probe
    assert_success mrw access ../linked inherit
    assert_success mrw remove ../linked
    assert_write_denied ../main/.git/probe
}

# In the following tests, a confined command forges git metadata using only its granted paths.

each_forged_git_file_grants_nothing() {
    create_repository ../victim
    git -C ../victim worktree add -q ../theirs
    create_superproject
    local target
    for target in victim/.git victim/.git/worktrees/theirs super/.git/modules/sub other; do
        assert_script_succeeds 'rm -rf .git; echo "gitdir: $1" >.git' "$HOME/code/$target"
        assert_write_denied "../$target/planted"
        assert_write_denied ../victim/.git/config
    done
}

each_git_symlink_grants_nothing() {
    create_repository ../victim
    git -C ../victim worktree add -q ../theirs
    assert_script_succeeds 'rm -rf .git; ln -s ../victim/.git .git'
    assert_write_denied ../victim/.git/config
    assert_script_succeeds 'rm .git; ln -s ../theirs/.git .git'
    assert_write_denied ../victim/.git/config
}

each_forged_repository_in_writable_directory_grants_nothing() {
    create_repository ../victim
    assert_script_succeeds '
        git init -q --bare "$TMPDIR/fake.git"
        mkdir -p "$TMPDIR/fake.git/worktrees/app"
        echo "$PWD/.git" >"$TMPDIR/fake.git/worktrees/app/gitdir"
        echo "$1" >"$TMPDIR/fake.git/worktrees/app/commondir"
        rm -rf .git; echo "gitdir: $TMPDIR/fake.git/worktrees/app" >.git' "$HOME/code/victim/.git"
    assert_write_denied ../victim/.git/config
    assert_success mrw list
    assert_not_contains "$out" fake.git
}

each_rewritten_commondir_grants_nothing() {
    create_repository ../victim
    create_repository ../main
    git -C ../main worktree add -q ../linked
    cd ../linked
    assert_script_succeeds 'echo "$1" >../main/.git/worktrees/linked/commondir' "$HOME/code/victim/.git"
    assert_write_denied ../victim/.git/config
}

each_symlinked_worktree_entry_grants_nothing() {
    create_repository ../victim
    git -C ../victim worktree add -q ../theirs
    create_repository ../main
    git -C ../main worktree add -q ../linked
    cd ../linked
    assert_script_succeeds 'rm -r ../main/.git/worktrees/linked; ln -s "$1" ../main/.git/worktrees/linked' \
        "$HOME/code/victim/.git/worktrees/theirs"
    assert_write_denied ../victim/.git/config
}

each_remove_revokes_root_converted_to_bare_repository() {
    require_programs git
    assert_success mrw add ../lib
    assert_script_succeeds '
        git init -q --bare ../lib
        git -C ../lib config core.worktree "$PWD"
        rm -rf .git; echo "gitdir: ../lib" >.git'
    assert_success mrw remove ../lib
    assert_write_denied ../lib/planted
}

test_adding_subdirectory_warns_that_commits_require_top_level() {
    create_repository ../lib
    mkdir ../lib/src
    assert_success mrw add ../lib/src
    assert_contains "$out$err" "top level"
    assert_success mrw remove 1
    assert_success mrw add ../lib
    assert_not_contains "$out$err" "top level"
}

generate_provider_tests native landlock
run_tests "$@"
