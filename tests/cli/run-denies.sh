#!/usr/bin/env bash
# Tests `mrw run` with a deny inside an allow, which requires a mount namespace.
# shellcheck disable=SC2016,SC2317
# shellcheck source=tests/support/lib.sh
. "$(dirname "$0")/../support/lib.sh"
# shellcheck source=tests/support/sandbox.sh
. "$MRW_SOURCE/tests/support/sandbox.sh"

create_protected_directory() {
    use_provider native
    mkdir -p a/b/protected
    echo kept >a/b/protected/f
    assert_success mrw protect a/b/protected
}

test_protected_directory_is_read_only_when_it_is_cwd() {
    create_protected_directory
    assert_shell_write_allowed a/b/f
    assert_shell_write_denied a/b/protected/f
    cd a/b/protected || return
    assert_shell_write_denied f
    assert_shell_write_denied f --mode danger-full-access
    assert_shell_write_allowed "$HOME/f" --mode danger-full-access
}

test_deny_ancestors_cannot_be_renamed() {
    create_protected_directory
    mkdir a/free
    assert_success run_confined mv a/free a/moved
    for ancestor in a a/b a/b/protected; do
        assert_exit_status 1 run_confined mv "$ancestor" "$ancestor.moved"
        assert_exit_status 1 mrw run --mode danger-full-access -- mv "$ancestor" "$ancestor.moved"
    done
    assert_exists a/b/protected/f
}

test_hard_link_into_deny_ancestor_is_allowed() {
    create_protected_directory
    touch f
    assert_success run_confined ln f a/b/f
    assert_exit_status 1 run_confined ln a/b/protected/f stolen
}

test_inherited_descriptors_cannot_write_protected_directory() {
    create_protected_directory
    run_command run_confined sh -c 'cat; echo changed >/dev/stdin; echo new >/dev/fd/7/b/protected/new' \
        <a/b/protected/f 7<a
    assert_equal "$out" kept
    assert_equal "$(cat a/b/protected/*)" kept
}

test_deleted_cwd_in_protected_directory_is_rejected_with_full_access() {
    create_protected_directory
    mkdir a/b/protected/deleted
    cd a/b/protected/deleted || return
    rmdir ../deleted
    assert_exit_status 125 mrw -w "$HOME/code/app" run --mode danger-full-access -- sh -c 'echo changed >../f'
    assert_equal "$(<../f)" kept
}

test_missing_protected_path_fails_and_is_named_in_error() {
    create_protected_directory
    rm -r a/b/protected
    assert_exit_status 125 mrw run -- touch ran
    assert_contains "$err" "$PWD/a/b/protected"
    assert_not_exists ran
}

test_landlock_rejects_deny_inside_allow() {
    create_protected_directory
    assert_exit_status 125 mrw run --provider landlock -- touch ran
    assert_contains "$err" "$PWD/a/b/protected"
    assert_not_exists ran
}

test_nested_run_enforces_deny() {
    create_protected_directory
    assert_exit_status 1 run_confined mrw run -- touch ran a/b/protected/new
    assert_exists ran
    assert_not_exists a/b/protected/new
    assert_exit_status 1 run_confined mrw run -- mv a moved
    assert_success run_confined mrw run --mode read-only -- true
    assert_shell_write_denied a/b/protected/f
}

test_mounts_do_not_propagate_and_read_only_flag_is_preserved() {
    create_protected_directory
    require_root
    mkdir frozen mounted
    assert_success unshare -m sh -ec '
        mount --make-rshared /
        mount -t tmpfs none mounted && mount -t tmpfs -o ro none frozen
        before=$(cat /proc/self/mountinfo)
        mrw run --provider native -- sh -c "touch mounted/f && ! touch frozen/f"
        test "$before" = "$(cat /proc/self/mountinfo)"'
}

run_tests "$@"
