#!/usr/bin/env bash
# Tests that mrw rejects executables and settings files that a sandboxed process can modify.
# shellcheck source=tests/support/lib.sh
source "$(dirname "$0")/../support/lib.sh"

# create_opener DIRECTORY: creates the program that `mrw reveal` runs. It prints DIRECTORY.
create_opener() {
    mkdir -p "$1"
    printf '#!/bin/sh\necho "%s"\n' "$1" | tee "$1/open" >"$1/xdg-open"
    chmod +x "$1/open" "$1/xdg-open"
}

# assert_opener_is_skipped DIRECTORY: `mrw reveal` prefers a trusted directory later in PATH.
assert_opener_is_skipped() {
    create_opener "$T/trusted"
    PATH=$1:$T/trusted:$PATH assert_success mrw reveal 1
    assert_equal "$out" "$T/trusted"
}

test_reveal_follows_only_symlinks_outside_the_roots() {
    assert_success mrw add ../lib
    create_opener "$T/target"
    ln -s target "$T/outside"
    PATH=$T/outside:$PATH assert_success mrw reveal 1
    assert_equal "$out" "$T/target"

    ln -s "$T/target" ../lib/bin
    ln -s "$HOME/code/lib/bin" "$T/indirect"
    assert_opener_is_skipped "$HOME/code/lib/bin"
    assert_opener_is_skipped "$T/indirect"
}

test_reveal_skips_a_path_through_a_replaceable_directory() {
    assert_success mrw add ../lib
    mkdir ../lib/subdirectory
    create_opener "$HOME/code/bin"
    assert_opener_is_skipped "$HOME/code/lib/subdirectory/../../bin"
}

test_reveal_skips_the_git_directory_of_a_linked_worktree() {
    require_programs git
    assert_success git init -q ../repository
    assert_success git -C ../repository -c user.name=test -c user.email=test@example.com \
        commit -q --allow-empty -m initial
    assert_success git -C ../repository worktree add -q ../worktree
    assert_success mrw add ../worktree
    local directory=$HOME/code/repository/.git/bin
    create_opener "$directory"
    assert_success mrw check "$directory/xdg-open"
    assert_opener_is_skipped "$directory"
}

test_runner_writable_in_another_mode_is_rejected() {
    [[ -x /usr/bin/bwrap ]] || skip_test "/usr/bin/bwrap is not installed"
    assert_success mrw confine --provider bwrap --mode read-only -- true
    assert_success mrw add /usr
    assert_error_code sandbox-unavailable mrw confine --provider bwrap --mode read-only -- true
    assert_contains "$err" "could replace the runner"
}

test_hook_blocks_settings_behind_replaceable_symlink() {
    mkdir "$T/settings"
    echo '{}' >"$T/settings/settings.json"
    ln -s "$T/settings" symlink
    export CLAUDE_PROJECT_DIR=$PWD MRW_HOOK_SETTINGS_VERSION=2
    local format='{"hook_event_name": "ConfigChange", "session_id": "s1", "cwd": "%s",
        "transcript_path": "%s/s1.jsonl", "source": "user_settings", "file_path": "%s/settings.json"}'
    # shellcheck disable=SC2059
    assert_success mrw hook claude <<<"$(printf "$format" "$PWD" "$HOME" "$T/settings")"
    assert_not_contains "$out" block
    # shellcheck disable=SC2059
    assert_success mrw hook claude <<<"$(printf "$format" "$PWD" "$HOME" "$PWD/symlink")"
    assert_contains "$out" block
}

run_tests "$@"
