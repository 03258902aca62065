#!/usr/bin/env bash
# Tests rename and link between the writable directories of an instance, which are separate mounts.
# shellcheck disable=SC2016,SC2119,SC2317
# shellcheck source=tests/support/instance.sh
source "$(dirname "$0")/../support/instance.sh"

# start_shell_with_root [RUN_OPTION...] -- [LAUNCHER...]
start_shell_with_root() {
    set_up_instance
    assert_success mrw add ../lib
    start_native_shell "$@"
}

# Sets $shared_temp, or skips the test if a rename from there to the primary would fail unconfined too.
create_shared_temp_on_same_mount() {
    create_shared_temp
    touch "$shared_temp/probe"
    [[ $(run-steps rename "$shared_temp/probe" probe) == ok ]] || skip_test "/tmp and $T are separate mounts"
}

# list_entries DIRECTORY...
list_entries() { find "$@" -name .git -prune -o -type d -printf '%p/\n' -o -printf '%p %y %n %s %l\n' | sort; }

# Recreates the entries below ./a and ../lib/b. Each regular file has a distinct size.
create_entries() {
    rm -rf a ../lib/b
    mkdir -p {a,../lib/b}/{empty,full/child} a/{directory,slashed}
    local name size=0
    for name in a/{file,f1,f2,f3,f4} ../lib/b/{file,f1,f2}; do printf "%$((++size))s" >"$name"; done
    ln -s file a/symlink
    ln -s absent a/dangling
    ln -s full a/directory-link
    ln -s full ../lib/b/directory-link
    mkfifo a/fifo
}

# assert_same_as_unconfined: reads lines of "RESULT STEP SOURCE DESTINATION", with SOURCE in ./a and DESTINATION
# in ../lib/b. Asserts the results, and that the entries afterwards are equal, with and without confinement.
assert_same_as_unconfined() {
    local result step source destination steps=() expected=() entries=() launcher
    set_up_instance
    assert_success mrw add ../lib
    while read -r result step source destination; do
        expected+=("$result")
        steps+=("$step" "a/$source" "../lib/b/$destination")
    done
    for launcher in env run_confined; do
        create_entries
        assert_success "$launcher" run-steps "${steps[@]}"
        assert_equal "$launcher ${out//$'\n'/ }" "$launcher ${expected[*]}"
        entries+=("$(list_entries a ../lib/b)")
    done
    assert_equal "${entries[1]}" "${entries[0]}"
}

test_rename_has_the_same_results_as_unconfined() {
    assert_same_as_unconfined <<END
ENOENT rename absent new
ENOENT rename file absent/new
ENOTDIR rename file file/new
EISDIR rename file empty
ENOTDIR rename empty file
ENOTEMPTY rename empty full
ENAMETOOLONG rename file $(printf %0300d 0)
ENOTDIR rename file/ new
ENOTDIR rename file new/
ENOTDIR rename directory-link/ new
ENOTDIR rename empty directory-link/
ok rename f1 new
ok rename f2 f2
ok rename f3 directory-link/through-link
ok rename full/../f4 ./full/..//dotted
ok rename symlink symlink
ok rename dangling dangling
ok rename fifo fifo
ok rename full moved
ok rename directory empty
ok rename slashed// slashed/
ok renameat file at
ok renameat empty at-directory
ENOENT renameat absent new
END
}

test_rename_flags_have_the_same_results_as_unconfined() {
    assert_same_as_unconfined <<END
EEXIST noreplace file file
EEXIST noreplace directory empty
ok noreplace f1 new
ok noreplace directory directory/
ENOENT exchange file absent
ENOTDIR exchange file f1/
ok exchange file file
ok exchange full f1
ok exchange symlink full
ok exchange slashed/ empty/
END
}

test_link_has_the_same_results_as_unconfined() {
    assert_same_as_unconfined <<END
ok link file new
EEXIST link file file
EEXIST link file empty/
ENOENT link absent other
ENOENT link file other/
ENOTDIR link file/ other
EPERM link full other
EPERM link directory-link/ other
ok link symlink symlink
ok link dangling dangling
ok link fifo fifo
ok link_follow symlink followed
ENOENT link_follow dangling other
ok linkat f1 at
ok link_open_file f2 opened
END
}

test_unnamed_file_can_be_linked_only_into_its_own_root() {
    start_shell_with_root --
    assert_calls "ok EXDEV" link_unnamed_file . named link_unnamed_file . "$lib/named"
}

test_dot_entries_have_the_same_results_as_unconfined() {
    assert_same_as_unconfined <<END
EBUSY rename empty/. new
EBUSY rename empty full/..
EEXIST noreplace empty full/.
EEXIST link file .
END
}

test_python_replaces_file_with_temp_file() {
    require_programs python3
    set_up_instance
    assert_success run_confined python3 -c 'import os, tempfile
fd, path = tempfile.mkstemp()
os.write(fd, b"replaced")
os.replace(path, "f")'
    assert_equal "$(<f)" replaced
}

test_git_clones_root_with_hard_links() {
    require_programs git
    set_up_instance
    git init -q ../lib && git -C ../lib commit -q --allow-empty -m first
    assert_success mrw add ../lib
    assert_success run_confined git clone -q --local ../lib clone
    assert_equal "$(find clone/.git/objects -type f -printf '%n\n' | sort -u)" 2
}

test_rename_follows_the_current_policy() {
    start_shell_with_root --
    touch f
    assert_success mrw allow ../other
    assert_calls "ok ok ok ok" rename f "$lib/f" rename "$lib/f" "$other/f" rename "$other/f" '$TMPDIR/f' \
        rename '$TMPDIR/f' "$lib/f"
    run_in_shell "cd $lib"
    assert_change_complete remove ../lib
    assert_no_transfer . "$app"
}

# assert_no_transfer DENIED WRITABLE: asserts that no entry moves or is linked between the two directories, in
# either direction. DENIED may be ".", the cwd of the shell.
assert_no_transfer() {
    local denied=$1 before step steps=()
    [[ $denied != . ]] || denied=$(run_in_shell pwd)
    mkdir -p "$denied/directory" "$2/directory"
    touch "$denied/file" "$2/file"
    before=$(list_entries "$denied" "$2")
    for step in rename renameat noreplace link linkat link_follow link_open_file; do
        steps+=("$step" "$1/file" "$2/new" "$step" "$2/file" "$1/new")
    done
    steps+=(exchange "$1/file" "$2/file" exchange "$2/file" "$1/file" rename "$2/file" "$1/file")
    steps+=(rename "$1/directory" "$2/new" rename "$2/directory" "$1/new" link_unnamed_file "$2" "$1/new")
    assert_success run_in_shell "run-steps ${steps[*]}"
    assert_equal "$(grep -cxE 'EXDEV|EROFS|EACCES|EPERM' <<<"$out")" $((${#steps[@]} / 3))
    assert_equal "$(list_entries "$denied" "$2")" "$before"
}

# Asserts that the shell can move a file from the primary to $lib, and back.
assert_transfer_works() {
    touch "$app/control"
    assert_calls "ok ok" rename "$app/control" "$lib/control" rename "$lib/control" "$app/control"
}

test_nothing_moves_between_writable_and_denied_directories() {
    start_shell_with_root --
    mkdir ../docs secret ../lib/secret work
    assert_change_complete add ../docs --access read-only
    assert_change_complete protect secret ../lib/secret
    ln -s ../other outside-link
    assert_transfer_works
    local denied
    for denied in ../docs secret ../lib/secret ../other outside-link/. ../lib/../other; do
        assert_no_transfer "$denied" work
    done
}

test_link_does_not_follow_symlink_to_denied_file() {
    start_shell_with_root --
    touch ../other/file file
    ln -s ../other/file denied-link
    ln -s file allowed-link
    assert_calls "ok EXDEV" link_follow allowed-link "$lib/first" link_follow denied-link "$lib/second"
    assert_equal "$(stat -c %h ../other/file)" 1
}

test_protected_directory_its_ancestors_and_roots_cannot_move() {
    start_shell_with_root --
    mkdir -p top/middle/secret top/free ../lib/empty
    assert_change_complete protect top/middle/secret
    assert_calls ok rename top/free "$lib/free"
    local before path
    before=$(list_entries ~/code)
    for path in top top/ top/middle top/middle/secret "$app"; do
        assert_success run_in_shell "run-steps rename $path $lib/new exchange $lib/empty $path rename $lib/empty $path"
        assert_equal "$(grep -cxE 'EXDEV|EBUSY|ENOTEMPTY' <<<"$out")" 3
    done
    assert_equal "$(list_entries ~/code)" "$before"
}

test_nothing_moves_through_proc_links_of_unconfined_process() {
    start_shell_with_root --
    mkdir work ../lib/secret
    assert_change_complete protect ../lib/secret
    env -C "$other" sleep 600 &
    local pid=$!
    at_exit kill_job "$pid"
    wait_until grep -qx sleep "/proc/$pid/comm"
    assert_transfer_works
    assert_no_transfer "/proc/$pid/root$other" work
    assert_no_transfer "/proc/$pid/root$lib/secret" work
    assert_no_transfer "/proc/$pid/cwd/." work
}

test_nested_run_can_rename_only_within_its_own_grants() {
    start_shell_with_root -- mrw run --tool bash --
    assert_transfer_works
    assert_change_complete cap bash
    assert_no_transfer "$lib" "$app"
    start_native_shell -- mrw run --provider landlock --tool bash --
    assert_writable f
    assert_no_transfer "$lib" "$app"
    start_native_shell -- mrw run --mode read-only --
    assert_no_transfer "$lib" "$app"
}

test_own_landlock_domain_is_not_bypassed() {
    start_shell_with_root --
    (use_provider landlock)
    touch f g
    assert_calls "ok ok EXDEV EXDEV EXDEV" rename g "$lib/g" add_landlock_domain rename f "$lib/f" link f "$lib/f" \
        exec sh -c "'ulimit -Hm unlimited 2>/dev/null; run-steps rename f $lib/f; exit'"
    assert_exists f
    assert_not_exists "$lib/f"
    assert_transfer_works
}

test_file_permissions_apply() {
    [[ $(id -u) != 0 ]] || skip_test "root is exempt from file permissions"
    start_shell_with_root --
    mkdir locked ../lib/locked && touch f locked/f && chmod 555 locked ../lib/locked
    assert_calls "EACCES EACCES EACCES ok" rename locked/f "$lib/f" rename f "$lib/locked/f" link f "$lib/locked/f" \
        rename f "$lib/f"
}

# Sets $as_other_user to a command line that runs run-steps with uid 1.
prepare_other_user() {
    require_root
    require_programs setpriv
    start_shell_with_root --
    chmod 755 "$T"
    mkdir -m 777 public ../lib/public
    touch public/own && chown 1 public/own
    cp "$(command -v run-steps)" "$T" # The build directory may be private.
    as_other_user="setpriv --reuid=1 --regid=1 --clear-groups $T/run-steps"
}

test_root_command_that_dropped_its_uid_has_only_that_users_permissions() {
    prepare_other_user
    mkdir -m 1777 sticky
    touch f sticky/f
    assert_transfer_works
    assert_success run_in_shell "$as_other_user rename public/own public/f rename f $lib/public/f \
        rename public/f $lib/f link public/f $lib/f rename sticky/f $lib/public/f"
    [[ ${out//$'\n'/ } =~ ^ok(\ (EACCES|EPERM|EXDEV)){4}$ ]] || fail_test "expected one success and four denials"
    assert_equal "$(find "$lib" -type f)" ""
}

test_root_command_that_dropped_its_uid_can_move_its_own_files() {
    prepare_other_user
    assert_success run_in_shell "$as_other_user rename public/own $lib/public/own"
    assert_equal "$out" ok
}

test_only_files_enter_or_leave_shared_temp_directory() {
    create_shared_temp_on_same_mount
    start_shell_with_root --
    mkdir "$shared_temp/directory" own
    touch "$shared_temp"/{first,second} file
    start_socket_listener "$shared_temp/socket"
    assert_calls "ok ok ok" rename "$shared_temp/first" first link "$shared_temp/second" second \
        rename first "$shared_temp/first"
    assert_calls EXDEV rename own "$shared_temp/own"
    assert_calls "EXDEV EXDEV EXDEV EXDEV EXDEV" rename "$shared_temp/socket" new link "$shared_temp/socket" new \
        exchange file "$shared_temp/socket" rename "$shared_temp/directory" new exchange file "$shared_temp/directory"
    assert_equal "$(stat -c %F "$shared_temp"/{socket,directory})" $'socket\ndirectory'
}

test_only_files_leave_dev_shm() {
    local shm
    shm=$(mktemp -d /dev/shm/mrw.XXXXXX) || skip_test "/dev/shm is not writable"
    at_exit rm -rf "$shm"
    set_up_instance
    mkdir "$shm"/{root,directory}
    touch "$shm/file"
    start_socket_listener "$shm/socket"
    assert_success mrw add "$shm/root"
    start_native_shell --
    assert_calls "ok EXDEV EXDEV" rename "$shm/file" "$shm/root/file" rename "$shm/socket" "$shm/root/socket" \
        rename "$shm/directory" "$shm/root/directory"
}

test_without_interception_only_calls_across_directories_fail() {
    export MRW_INTERCEPT=off
    start_shell_with_root --
    mkdir directory && touch f
    assert_calls "EXDEV EXDEV ok ok" rename f "$lib/f" link f "$lib/f" rename f directory/f link directory/f f
    assert_success run_in_shell "mv f $lib/f"
    start_native_shell -- mrw run --
    assert_writable f "$lib/f"
    assert_read_only "$other/f"
    assert_change_complete remove ../lib
    assert_read_only "$lib/f"
    start_native_shell -- mrw run --mode read-only --
    assert_read_only f
}

run_tests "$@"
