#!/usr/bin/env bash
# Tests changes of mode, owner, timestamps and xattrs under `mrw run`, and the landlock supervisor.
# shellcheck disable=SC2016,SC2317
# shellcheck source=tests/support/lib.sh
. "$(dirname "$0")/../support/lib.sh"
# shellcheck source=tests/support/sandbox.sh
. "$MRW_SOURCE/tests/support/sandbox.sh"

METADATA_OPERATIONS=(call_chmod call_fchmod call_fchmodat2 chmod_proc_self chmod_dev_fd call_chown call_fchown call_fchownat
    call_utimensat call_futimens call_setxattr call_fsetxattr call_setxattrat 'call_setxattr call_removexattr'
    call_setflags call_fssetxattr call_file_setattr
    call_i386_chmod call_i386_chown16 call_i386_utimes call_i386_utime)

# create_test_files DIRECTORY: creates one file per METADATA_OPERATIONS entry that the kernel supports.
create_test_files() {
    mkdir "$1"
    for operation in "${METADATA_OPERATIONS[@]}"; do
        [[ $(try-syscall absent "${operation% *}") == *=ENOSYS ]] || echo content >"$1/$operation"
    done
    touch -d @5 "$1"/*
}

# Applies to each file in directory $1 the operation that the file is named after.
APPLY_OPERATIONS_SCRIPT='cd "$1" && for name in *; do try-syscall "$name" $name; done'
print_all_metadata() { for file in "$1"/*; do try-syscall "$file" print_metadata; done; }

each_metadata_change_in_root_matches_unconfined_result() {
    create_test_files inside
    create_test_files ../other/control
    assert_success run_confined sh -c "$APPLY_OPERATIONS_SCRIPT" sh inside
    assert_equal "$out" "$(sh -c "$APPLY_OPERATIONS_SCRIPT" sh ../other/control)"
    assert_contains "$out" call_chmod=ok
    assert_equal "$(print_all_metadata inside)" "$(print_all_metadata ../other/control)"
}

each_metadata_change_outside_roots_is_denied() {
    create_test_files ../other/files
    local before
    before=$(print_all_metadata ../other/files && stat -c %z ../other/files/*)
    assert_success run_confined sh -c "$APPLY_OPERATIONS_SCRIPT" sh ../other/files
    assert_contains "$out" call_i386_utime=
    assert_not_contains "$out" =ok
    assert_equal "$(print_all_metadata ../other/files && stat -c %z ../other/files/*)" "$before"
}

each_symlink_access_check_respects_nofollow() {
    touch -d @5 f ../other/f
    ln -s ../other/f outward
    ln -s ../app/f ../other/inward
    assert_exit_status 1 run_confined chmod 600 outward
    assert_success run_confined touch -h -d @9 outward
    assert_success run_confined chmod 600 ../other/inward
    assert_exit_status 1 run_confined touch -h -d @9 ../other/inward
    assert_equal "$(stat -c '%a %Y' f ../other/f outward)" $'600 5\n644 5\n777 9'
}

each_errno_values_match_unconfined_kernel() {
    touch f
    ln -s loop loop
    ln -s absent dangling
    ln -s f link
    local script='for name in absent f/ f/x link/ loop dangling "" "$1"; do
            try-syscall "$name" call_chmod
        done
        try-syscall absent call_fchmod chmod_bad_address chmod_anonymous'
    assert_success run_confined sh -c "$script" sh "$(printf %0300d 0)"
    assert_equal "$out" "$(sh -c "$script" sh "$(printf %0300d 0)")"
}

list_modes_and_times() { find "$1" -printf '%P %m %T@\n' | sort; }

each_tar_and_cp_preserve_modes_and_timestamps() {
    mkdir -p ../other/tree/dir
    echo x >../other/tree/dir/f
    ln -s dir/f ../other/tree/link
    chmod 741 ../other/tree/dir/f
    chmod 550 ../other/tree/dir
    touch -h -d @1000 ../other/tree/{dir/f,dir,link,.}
    tar cf ../other/tree.tar -C ../other tree
    assert_success run_confined sh -c 'tar xpf ../other/tree.tar && cp -a ../other/tree copy'
    assert_equal "$err" ""
    assert_equal "$(list_modes_and_times tree)" "$(list_modes_and_times ../other/tree)"
    assert_equal "$(list_modes_and_times copy)" "$(list_modes_and_times ../other/tree)"
}

each_unlinked_file_is_checked_by_former_path() {
    assert_success run_confined sh -c 'exec 7>f && rm f && chmod 600 /dev/fd/7'
    assert_success run_confined sh -c 'mkdir d && exec 7>d/f && rm -r d && chmod 600 /dev/fd/7'

    touch ../other/{f,g}
    ln ../other/f ../other/linked
    mkfifo go
    run_confined sh -c 'exec 6<go 7<../other/f 8<../other/g && echo started && cat <&6 &&
        try-syscall /dev/fd/7 call_chmod && try-syscall /dev/fd/8 call_chmod' >output &
    exec 6>go
    wait_until grep -q started output
    rm ../other/{f,g}
    exec 6>&-
    wait $!
    assert_equal "$(grep -cE '=(EACCES|EROFS)' output)" 2
}

# Changes to a directory whose path exceeds PATH_MAX, creating it if necessary.
enter_deep_directory() {
    local name
    name=$(printf %0250d 0)
    for _ in {1..18}; do
        mkdir -p "$name" && cd -P "$name" || return
    done 2>/dev/null
}

# run_in_deep_directory START COMMAND...: runs COMMAND confined, in the deep directory below START.
run_in_deep_directory() {
    run_confined bash -c "$(declare -f enter_deep_directory)"'
        cd "$1" && enter_deep_directory && "${@:2}"' bash "$@"
}

each_path_longer_than_path_max_is_checked() {
    local start script='for name in f link d; do try-syscall $name call_chmod call_chown call_futimens; done
        try-syscall . call_fchmod; try-syscall unreadable call_chmod; try-syscall fifo call_utimensat'
    for start in . ../other; do
        (cd "$start" && enter_deep_directory && mkdir d && touch f unreadable && chmod 0 unreadable &&
            ln -s f link && mkfifo fifo)
    done
    assert_success run_in_deep_directory . sh -c "$script"
    assert_equal "$(grep -c =ok <<<"$out")" 12
    assert_success run_in_deep_directory ../other sh -c "$script"
    assert_equal "$(grep -cE '=(EACCES|EROFS)' <<<"$out")" 12
    assert_success run_in_deep_directory . stat -c %a f d unreadable
    assert_equal "$out" $'751\n751\n751'
}

each_file_below_an_unsearchable_directory_is_checked() {
    mkdir -p locked/d ../other/locked/d
    touch locked/d/f ../other/locked/d/f
    local actions='try-syscall f call_chmod call_chown call_utimensat call_futimens'
    assert_success run_confined sh -c "cd locked/d && chmod 0 .. && $actions"
    assert_equal "$(grep -c =ok <<<"$out")" 4

    mkfifo go
    run_confined sh -c "exec 7<go && cd ../other/locked/d && echo started && cat <&7 && $actions" >output &
    exec 7>go
    wait_until grep -q started output
    chmod 0 ../other/locked
    exec 7>&-
    wait $!
    assert_equal "$(grep -cE '=(EACCES|EROFS)' output)" 4
}

each_unlinked_file_of_unconfined_process_is_denied() {
    require_landlock_abi 2
    exec 7>../other/f
    rm ../other/f
    local link=/proc/$BASHPID/fd/7
    assert_success run_confined sh -c 'exec try-syscall "$1" call_chmod call_utimensat 7>&-' sh "$link"
    assert_equal "$out" $'call_chmod=EACCES\ncall_utimensat=EACCES'
    assert_success run_confined sh -c \
        'exec 7>f && rm f && try-syscall "$1" call_chmod; try-syscall /proc/$$/fd/7 call_chmod' \
        sh "$link"
    assert_equal "$out" $'call_chmod=EACCES\ncall_chmod=ok'
    assert_equal "$(stat -Lc %a "$link")" 644
}

each_orphaned_process_remains_confined() {
    touch f ../other/f
    mkfifo go
    assert_success run_confined sh -c '(read -r _ <go; chmod 600 f ../other/f; : >over) >/dev/null 2>&1 &'
    echo >go
    wait_until test -e over
    assert_equal "$(stat -c %a f ../other/f)" $'600\n644'
}

each_nested_run_enforces_policy_intersection() {
    mkdir ../third
    assert_success mrw add ../lib
    assert_success mrw -w ../other add ../lib
    touch {.,../lib,../other,../third}/f
    assert_success mrw -w ../other run -- true
    assert_success run_confined sh -c 'mrw -w ../other run -- sh -c "
        for d in . ../lib ../other ../third; do chmod 600 \$d/f; echo x >\$d/f; done; true"
        chmod 640 f'
    assert_equal "$(stat -c '%a %s' {.,../lib,../other,../third}/f)" $'640 0\n600 2\n644 0\n644 0'
}

each_doubly_nested_run_enforces_all_three_policies() {
    touch f
    assert_success run_confined mrw run -- mrw run -- chmod 600 f
    assert_exit_status 1 run_confined mrw run --mode read-only -- mrw run -- chmod 666 f
    assert_exit_status 1 run_confined mrw run -- mrw run --mode read-only -- chmod 666 f
    assert_equal "$(stat -c %a f)" 600
}

run_as_other_user() { run_confined setpriv --reuid 12345 --regid 12345 --clear-groups "$@"; }

each_command_that_drops_root_uid_does_not_regain_privileges() {
    require_root
    require_programs setpriv
    touch roots theirs
    chown 12345 theirs
    assert_success run_as_other_user chmod 600 theirs
    assert_exit_status 1 run_as_other_user chmod 700 roots
    assert_exit_status 1 run_as_other_user chown 0 theirs
    assert_success run_confined chmod 640 theirs
}

test_hard_link_between_roots_is_allowed_under_landlock() {
    use_provider landlock
    require_landlock_abi 2
    assert_success mrw add ../lib
    touch f ../other/f
    assert_success run_confined ln f ../lib/f
    assert_exit_status 1 run_confined ln ../other/f stolen
}

test_chmod_of_inherited_descriptor_outside_roots_is_denied_under_landlock() {
    use_provider landlock
    touch f ../other/f
    assert_success run_confined chmod 600 /dev/stdin <f
    assert_exit_status 1 run_confined chmod 600 /dev/stdin <../other/f
}

test_path_buffer_race_cannot_modify_file_outside_roots() {
    use_provider landlock
    touch a ../other/f
    assert_success run_confined try-syscall ../other/f race_chmod
    assert_equal "$out" race_chmod=ok
    assert_equal "$(stat -c %a a ../other/f)" $'751\n644'
}

test_io_uring_is_disabled_under_landlock() {
    use_provider landlock
    assert_success run_confined try-syscall / create_io_uring
    assert_equal "$out" create_io_uring=ENOSYS
}

test_nested_command_cannot_clear_nesting_marker() {
    use_provider landlock
    assert_success run_confined try-syscall / reset_nesting_marker
    assert_equal "$out" reset_nesting_marker=ok
    assert_success run_confined mrw run -- try-syscall / reset_nesting_marker
    assert_equal "$out" reset_nesting_marker=EPERM
}

# start_blocked_command SCRIPT: starts a confined shell that runs SCRIPT after reading a line from the FIFO
# `go`. Sets $supervisor_pid.
start_blocked_command() {
    use_provider landlock
    mkfifo go
    mrw run --provider landlock -- sh -c ": >ready; read -r _ <go; $1" "$T/.marker" >output 2>&1 &
    wait_until test -e ready
    supervisor_pid=$(list_supervisor_pids | tail -1)
    [[ $supervisor_pid ]] || fail_test "no supervisor process found"
}

test_supervisor_exits_with_command() {
    start_blocked_command true
    echo >go
    wait $!
    wait_until has_exited "$supervisor_pid"
}

test_command_cannot_access_supervisor_through_proc() {
    start_blocked_command 'read -r pid <pid; head -c0 /proc/$pid/mem; readlink -v /proc/$pid/cwd; true'
    echo "$supervisor_pid" >pid
    echo >go
    wait $!
    assert_equal "$(grep -c 'Permission denied' output)" 2
}

test_killed_supervisor_fails_closed() {
    touch f
    start_blocked_command 'try-syscall f call_chmod create_listener'
    kill -KILL "$supervisor_pid"
    wait_until has_exited "$supervisor_pid"
    echo >go
    wait_until grep -q create_listener output
    assert_equal "$(<output)" $'call_chmod=ENOSYS\ncreate_listener=EBUSY'
}

generate_provider_tests native landlock
run_tests "$@"
