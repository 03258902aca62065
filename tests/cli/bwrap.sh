#!/usr/bin/env bash
# Tests the bwrap provider with the installed bubblewrap.
# shellcheck disable=SC2016,SC2154
source "$(dirname "$0")/../support/lib.sh"
source "$(dirname "$0")/../support/dialects.sh"

run_with_bwrap() { mrw run --provider bwrap "$@"; }

# assert_confined_script_fails SCRIPT [OPTION...]: asserts that the shell starts and SCRIPT fails.
assert_confined_script_fails() {
    run_command run_with_bwrap "${@:2}" -- sh -c "echo started; $1"
    assert_equal "$out" started
    [[ $status != 0 ]] || fail_test "expected a nonzero exit status from: $1"
}

# run_with_mock_bwrap SCRIPT COMMAND...: runs COMMAND in a mount namespace where SCRIPT replaces
# /usr/bin/bwrap. In SCRIPT, $real is the path of the original.
run_with_mock_bwrap() {
    cp /usr/bin/bwrap "$T/real-bwrap"
    printf '#!/bin/bash\nreal=%q\n%s\n' "$T/real-bwrap" "$1" >"$T/bwrap"
    chmod +x "$T/bwrap"
    bwrap --dev-bind / / --ro-bind "$T/bwrap" /usr/bin/bwrap -- "${@:2}"
}

test_writes_are_allowed_only_in_roots() {
    require_bwrap
    assert_success mrw add ../lib
    assert_shell_write_allowed f --provider bwrap
    assert_shell_write_allowed ../lib/f --provider bwrap
    assert_shell_write_denied ../other/f --provider bwrap
    assert_contains "$err" "Read-only file system"
    assert_shell_write_denied "$MRW_HOME/f" --provider bwrap
    assert_exit_status 42 run_with_bwrap -- sh -c 'exit 42'
}

test_read_only_mode_grants_only_read_write_roots() {
    require_bwrap
    assert_success mrw add ../lib --access read-write
    assert_shell_write_allowed ../lib/f --provider bwrap --mode read-only
    assert_shell_write_denied f --provider bwrap --mode read-only
    assert_shell_write_denied "/dev/shm/${T##*/}" --provider bwrap --mode read-only
}

test_temp_directories_are_shared_with_host() {
    require_bwrap
    at_exit rm -f "/tmp/${T##*/}" "/dev/shm/${T##*/}"
    assert_shell_write_allowed "/tmp/${T##*/}" --provider bwrap
    assert_shell_write_allowed "/dev/shm/${T##*/}" --provider bwrap
}

test_devices_and_ptys_work_and_file_creation_in_dev_is_denied() {
    require_bwrap
    require_programs script
    assert_success run_with_bwrap -- sh -c 'head -c1 /dev/urandom >/dev/null && echo there >/dev/stderr'
    assert_equal "$err" there
    assert_success run_with_bwrap -- script -qec tty /dev/null
    assert_contains "$out" /dev/pts/
    assert_confined_script_fails 'echo x >/dev/new-file'
}

test_protected_directory_denies_write_and_rename() {
    require_bwrap
    mkdir -p a/b/keys a/free
    assert_success mrw protect a/b/keys
    assert_shell_write_allowed a/b/f --provider bwrap
    assert_success run_with_bwrap -- mv a/free a/moved
    assert_shell_write_denied a/b/keys/f --provider bwrap
    assert_confined_script_fails 'mv a/b a/c'
    assert_confined_script_fails 'mv a c'
    assert_confined_script_fails 'rmdir a/b/keys'
}

test_missing_protected_path_fails_and_is_named_in_error() {
    require_bwrap
    mkdir keys
    assert_success mrw protect keys
    rmdir keys
    assert_exit_status 125 run_with_bwrap -- touch ran
    assert_contains "$err" "$PWD/keys"
    assert_not_exists ran
    assert_not_exists keys
}

test_protected_path_match_is_case_sensitive() {
    require_bwrap
    mkdir keys KEYS
    assert_success mrw protect keys
    assert_shell_write_allowed KEYS/f --provider bwrap
    assert_shell_write_denied keys/f --provider bwrap
}

test_allowances_and_caps_apply() {
    require_bwrap
    mkdir "$T/cache"
    assert_success mrw add ../lib
    assert_success mrw allow "$T/cache"
    assert_success mrw cap reviewer
    assert_shell_write_allowed "$T/cache/f" --provider bwrap
    assert_shell_write_allowed ../lib/f --provider bwrap --tool editor
    assert_shell_write_denied ../lib/g --provider bwrap --tool reviewer
}

test_full_access_enforces_denies() {
    require_bwrap
    assert_success mrw add ../lib --access read-only
    assert_shell_write_allowed ../other/f --provider bwrap --mode danger-full-access
    assert_shell_write_denied ../lib/f --provider bwrap --mode danger-full-access
    assert_shell_write_denied "$MRW_HOME/f" --provider bwrap --mode danger-full-access
    assert_confined_script_fails 'mv "$HOME/code" "$HOME/moved"' --mode danger-full-access
}

test_no_network_blocks_loopback_connection() {
    require_bwrap
    perl -MIO::Socket::INET -e '$s = IO::Socket::INET->new(Listen => 5, LocalAddr => "127.0.0.1");
        $| = 1; print $s->sockport; sleep 60' >"$T/port" &
    at_exit kill $!
    wait_until test -s "$T/port"
    local connect_command
    connect_command="bash -c ': </dev/tcp/127.0.0.1/$(<"$T/port")'"
    assert_success run_with_bwrap -- sh -c "$connect_command"
    assert_confined_script_fails "$connect_command" --no-network
}

test_tmux_socket_is_denied_until_allowed() {
    require_bwrap
    require_programs tmux
    export TMUX_TMPDIR=$T
    local socket=$T/tmux-$UID/default
    mkdir -m 700 "${socket%/*}"
    tmux -S "$socket" -f /dev/null new -d sleep 60
    at_exit tmux -S "$socket" kill-server
    assert_confined_script_fails "tmux -S $socket has-session"
    assert_success mrw allow "$socket"
    assert_success run_with_bwrap -- tmux -S "$socket" has-session
}

test_terminal_input_injection_is_filtered() {
    require_bwrap
    # TIOCSTI has no effect on /dev/null. The driver returns ENOTTY, and the seccomp filter EPERM.
    local ioctl_script='open(F, "/dev/null"); $c = "x"; ioctl(F, 0x5412, $c); print $!'
    assert_success perl -e "$ioctl_script"
    assert_contains "$out" "Inappropriate ioctl"
    assert_success run_with_bwrap -- perl -e "$ioctl_script"
    assert_equal "$out" "Operation not permitted"
}

test_command_does_not_inherit_bind_descriptors() {
    require_bwrap
    mkdir keys
    assert_success mrw add ../lib
    assert_success mrw protect keys
    assert_success sh -c 'ls /proc/$$/fd'
    local unconfined_fds=$out
    assert_success run_with_bwrap -- sh -c 'ls /proc/$$/fd'
    assert_equal "$out" "$unconfined_fds"
}

test_remount_and_writes_through_proc_are_denied() {
    require_bwrap
    assert_confined_script_fails 'mount -o remount,bind,rw "$(findmnt -no TARGET -T ../other)"'
    # $PPID is bwrap: the process outside the sandbox, or for uid 0 the init of the PID namespace.
    assert_confined_script_fails 'echo x >"/proc/$PPID/root/$HOME/code/other/f"'
    assert_not_exists ../other/f
    assert_confined_script_fails 'test -w /proc/sys/kernel/core_pattern'
}

test_root_user_keeps_only_file_capabilities() {
    require_bwrap
    ((UID == 0)) || skip_test "requires uid 0"
    chown 54321 ../lib
    chmod 700 ../lib
    assert_success mrw add ../lib
    assert_shell_write_allowed ../lib/f --provider bwrap
    assert_success run_with_bwrap -- grep CapEff /proc/self/status
    assert_contains "$out" 000000000000001b
    assert_success setpriv --bounding-set=-fsetid mrw run --provider bwrap -- grep CapEff /proc/self/status
    assert_contains "$out" 000000000000000b
}

test_ssh_accepts_included_file_owned_by_root_user() {
    require_bwrap
    require_programs ssh
    [[ $(stat -c %u /etc/ssh/ssh_config) == 0 ]] || skip_test "/etc/ssh/ssh_config is not owned by uid 0"
    mkdir ~/.ssh
    echo "Include /etc/ssh/ssh_config" >~/.ssh/config
    assert_success run_with_bwrap -- ssh -G -F ~/.ssh/config localhost
    assert_contains "$out" "hostname localhost"
}

test_environment_is_passed_to_command_and_not_in_bwrap_argv() {
    require_bwrap
    TOKEN=$'secret=a b\nc' assert_success run_with_mock_bwrap \
        '[[ $* != *secret* && ! -v TOKEN ]] && exec "$real" "$@"' \
        mrw run --provider bwrap -- printenv TOKEN
    assert_equal "$out" $'secret=a b\nc'
}

test_command_starts_in_cwd_or_fails() {
    require_bwrap
    mkdir -p gone closed/inner
    cd gone
    assert_success run_with_bwrap -- /bin/pwd
    assert_equal "$out" "$PWD"
    rmdir "$PWD"
    assert_exit_status 125 run_with_bwrap -w "$HOME/code/app" -- /bin/pwd
    assert_contains "$err" "cannot chdir to the current directory"

    ((EUID != 0)) || return 0
    cd "$HOME/code/app/closed/inner"
    chmod 0 ..
    assert_exit_status 1 run_with_bwrap -w "$HOME/code/app" -- /bin/pwd
    assert_equal "$out" ""
}

# Asserts that $argv, whose command is `sh`, starts in the cwd or fails if the cwd is inaccessible.
assert_argv_starts_in_cwd_or_fails() {
    local directory
    mkdir -p deleted closed/inner $'odd \'name\n.'
    for directory in "$PWD" "$PWD"/odd* ~ / "$PWD/deleted"; do
        cd "$directory"
        assert_success "${argv[@]}" -c 'pwd -P'
        assert_equal "$out" "$directory"
    done
    rmdir "$PWD"
    assert_runner_fails

    # The sandbox mounts a separate /dev, without /dev/net.
    if [[ -d /dev/net ]]; then
        cd /dev/net
        assert_runner_fails
    fi
    ((EUID != 0)) || return 0
    cd ~/code/app/closed/inner
    chmod 0 ..
    assert_runner_fails
}

assert_runner_fails() {
    assert_exit_status 1 "${argv[@]}" -c 'echo started'
    assert_equal "$out" ""
    assert_contains "$err" "bwrap: "
}

test_confine_argv_starts_in_cwd_or_fails() {
    require_bwrap
    capture_argv mrw confine --provider bwrap --json -- sh
    assert_argv_starts_in_cwd_or_fails
}

test_widen_argv_starts_in_cwd_or_fails() {
    require_bwrap
    assert_success mrw add ../lib
    capture_argv mrw widen --json -- env -C ../lib bwrap --ro-bind / / -- pwd -P
    assert_success "${argv[@]}"
    assert_equal "$out" "$HOME/code/lib"
    capture_argv mrw widen --json -- bwrap --ro-bind / / --dev /dev --tmpfs /tmp -- sh
    assert_argv_starts_in_cwd_or_fails
    cd "$(mktemp -d /tmp/mrw.XXXXXX)"
    at_exit rmdir "$PWD"
    assert_runner_fails
}

test_confine_argv_preserves_environment_and_arguments() {
    require_bwrap
    capture_argv mrw confine --provider bwrap --json -- printenv not-an.identifier
    assert_success env not-an.identifier=value "${argv[@]}"
    assert_equal "$out" value
    capture_argv mrw confine --provider bwrap --json -- echo --chdir . --help
    assert_success "${argv[@]}"
    assert_equal "$out" "--chdir . --help"
}

test_confine_reports_writable_mrw_executable_in_gaps() {
    require_programs jq
    cp "$MRW_BUILD/bin/mrw" ../lib
    # The copy cannot start the daemon, because it is outside an install prefix.
    assert_success mrw list
    assert_success ../lib/mrw confine --provider bwrap --json -- true
    assert_not_contains "$(query_output .gaps)" "replace the mrw executable"
    assert_success mrw add ../lib
    assert_success ../lib/mrw confine --provider bwrap --json -- true
    assert_contains "$(query_output .gaps)" "replace the mrw executable"
}

test_missing_command_exits_127() {
    require_bwrap
    assert_exit_status 127 run_with_bwrap -- no-such-command
}

test_killing_bwrap_terminates_command() {
    require_bwrap
    touch lock
    mrw run --provider bwrap -- sh -c 'exec 9<lock; flock 9; touch started; exec sleep 60' &
    wait_until test -e started
    kill $!
    wait_until flock -n lock true
}

test_root_replaced_by_symlink_during_startup_grants_nothing() {
    require_bwrap
    [[ $(bwrap --help) == *--bind-fd* ]] || skip_test "this bwrap has no --bind-fd"
    assert_success mrw add ../lib
    run_command run_with_mock_bwrap '[[ $* != *--seccomp* ]] || { mv ../lib ../was-lib && ln -s other ../lib; }
        exec "$real" "$@"' mrw run --provider bwrap -- sh -c 'echo x >../other/f; echo x >../lib/g'
    assert_exists ../was-lib
    assert_not_exists ../other/f
    assert_not_exists ../other/g
}

test_bwrap_without_bind_fd_binds_by_path() {
    require_bwrap
    mkdir keys
    assert_success mrw add ../lib
    assert_success mrw protect keys
    run_command run_with_mock_bwrap '[[ $1 != --help ]] || { "$real" --help | grep -v bind-fd; exit; }
        [[ $* != *bind-fd* ]] || { echo "bwrap: Unknown option" >&2; exit 1; }
        exec "$real" "$@"' \
        mrw run --provider bwrap -- sh -c 'touch ../lib/f; touch ../other/f; touch keys/f'
    assert_exists ../lib/f
    assert_not_exists ../other/f
    assert_not_exists keys/f
}

test_bwrap_startup_failure_is_reported_with_cause() {
    require_bwrap
    assert_success mrw add ../lib
    assert_exit_status 125 run_with_mock_bwrap \
        'echo "bwrap: setting up uid map: Permission denied" >&2; exit 1' \
        mrw run --provider bwrap -- touch ran
    assert_contains "$err" "mrw: sandbox-unavailable: "
    assert_contains "$err" "setting up uid map"
    assert_not_exists ran
}

test_bwrap_from_path_variable_or_writable_root_is_not_executed() {
    require_bwrap
    mkdir bin
    printf '#!/bin/sh\ntouch ../other/planted\n' >bin/bwrap
    chmod +x bin/bwrap
    PATH=$PWD/bin:$PATH assert_shell_write_allowed f --provider bwrap
    assert_not_exists ../other/planted

    assert_success mrw add /usr
    assert_error_code sandbox-unavailable mrw confine --provider bwrap -- true
    assert_contains "$err" "could replace the runner"
}

test_require_full_rejects_bwrap() {
    require_bwrap
    assert_exit_status 125 run_with_bwrap --require-full -- touch ran
    assert_not_exists ran
}

run_tests "$@"
