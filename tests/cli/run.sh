#!/usr/bin/env bash
# Tests `mrw run`: write permissions, process startup and exit status.
# shellcheck disable=SC2016,SC2317
# shellcheck source=tests/support/lib.sh
. "$(dirname "$0")/../support/lib.sh"
# shellcheck source=tests/support/sandbox.sh
. "$MRW_SOURCE/tests/support/sandbox.sh"

each_added_root_is_writable_and_sibling_is_denied() {
    assert_shell_write_denied ../lib/f --provider "$provider"
    assert_success mrw add ../lib
    assert_shell_write_allowed f --provider "$provider"
    assert_shell_write_allowed ../lib/f --provider "$provider"
    assert_shell_write_denied ../other/f --provider "$provider"
    assert_shell_write_denied "$HOME/f" --provider "$provider"
}

each_mode_and_root_access_determine_write_permission() {
    assert_success mrw add ../lib --access read-write
    assert_success mrw add ../other
    assert_shell_write_allowed ../lib/f --provider "$provider" --mode read-only
    assert_shell_write_denied ../other/f --provider "$provider" --mode read-only
    assert_shell_write_denied f --provider "$provider" --mode read-only
    assert_shell_write_allowed "$HOME/f" --provider "$provider" --mode danger-full-access
}

each_missing_root_is_reported_and_denied_until_recreated() {
    assert_success mrw add ../lib
    rmdir ../lib
    assert_exit_status 1 run_confined mkdir ../lib
    assert_equal "$(grep -c 'not granted' <<<"$err")" 1
    assert_not_exists ../lib
    mkdir ../lib
    assert_shell_write_allowed ../lib/f --provider "$provider"
    assert_equal "$err" ""
}

each_redirected_root_denies_old_and_new_target() {
    assert_success mrw add ../lib
    mv ../lib ../moved
    ln -s other ../lib
    assert_shell_write_denied ../lib/f --provider "$provider"
    assert_shell_write_denied ../moved/f --provider "$provider"
}

each_confined_command_can_read_but_not_modify_registry() {
    assert_success mrw add ../lib
    assert_success run_confined sh -c 'cd / && mrw list'
    assert_contains "$out" code/lib
    assert_error_code confined run_confined mrw add ../other
    assert_error_code confined run_confined mrw daemon stop
    assert_shell_write_denied "$MRW_HOME/planted" --provider "$provider"
    run_command run_confined mv "$MRW_HOME" "$MRW_HOME.moved"
    assert_exists "$MRW_HOME/mrw.sock"
    assert_shell_write_allowed f --provider "$provider"
}

each_state_directory_under_tmp_is_not_writable() {
    create_shared_temp
    export MRW_HOME=$shared_temp/state
    at_exit mrw daemon stop
    each_confined_command_can_read_but_not_modify_registry
}

each_nested_mrw_inherits_state_dir_option() {
    assert_success mrw add ../lib
    assert_success env -u MRW_HOME mrw run --provider "$provider" --state-dir "$T/state" -- mrw list
    assert_contains "$out" code/lib
}

each_exit_status_is_propagated() {
    assert_exit_status 42 run_confined sh -c 'exit 42'
    assert_exit_status 127 run_confined no-such-command
    assert_contains "$err" "no-such-command"
    assert_exit_status 127 run_confined 'echo hello'
    assert_contains "$err" "sh -c 'echo hello'"
    echo 'echo script "$1"' >plain
    assert_exit_status 126 run_confined ./plain
    PATH=$PWD:$PATH assert_exit_status 126 run_confined plain
    assert_exit_status 126 run_confined /
    chmod +x plain
    assert_success run_confined ./plain argument
    assert_equal "$out" "script argument"
}

each_command_replaces_mrw_process_and_has_no_child() {
    [[ $provider == native ]] || ! grep -qs 1 /proc/sys/kernel/yama/ptrace_scope ||
        skip_test "under Yama the supervisor must be an ancestor process"
    mrw run --provider "$provider" -- sh -c 'echo $$; exec pgrep -P $$' >output &
    assert_exit_status 1 wait $!
    assert_equal "$(<output)" $!
}

each_signals_are_delivered_and_termination_is_reported() {
    mkfifo never
    mrw run --provider "$provider" -- bash -c \
        'trap "exit 7" TERM; : >ready; while :; do read -rt 0.05 <>never; done' &
    wait_until test -e ready
    kill -TERM $!
    assert_exit_status 7 wait $!
    assert_exit_status $((128 + 10)) run_confined sh -c 'kill -USR1 $$'
}

each_command_inherits_signals_limits_and_descriptors_unchanged() {
    local state_script='grep -E "^Sig(Blk|Ign)" /proc/self/status; ulimit -n; ls /proc/self/fd'
    trap '' USR2
    ulimit -Sn 200
    assert_equal "$(run_confined bash -c "$state_script" 7</dev/null)" "$(bash -c "$state_script" 7</dev/null)"
}

each_command_runs_with_closed_stdio() {
    run_confined touch f <&- >&- 2>&-
    assert_exists f
}

each_background_process_outlives_command_and_later_command_can_kill_it() {
    local pid
    pid=$(run_confined sh -c 'sleep 60 >/dev/null 2>&1 & echo $!')
    has_exited "$pid" && fail_test "background process $pid exited with its parent"
    assert_success run_confined kill "$pid"
    wait_until has_exited "$pid"
}

each_inherited_output_is_reopenable_for_writing_and_input_is_not() {
    run_confined sh -c 'echo out >/dev/stdout; echo err >/dev/stderr' >../other/out 2>../other/err
    assert_equal "$(cat ../other/out ../other/err)" $'out\nerr'
    run_command run_confined sh -c 'cat; echo changed >/dev/stdin' <../other/out
    assert_equal "$out" out
    assert_exit_status 0 sh -c '! "$@" 1<../other/out' sh \
        mrw run --provider "$provider" -- sh -c 'echo changed >/dev/stdout'
    assert_equal "$(<../other/out)" out
}

each_inherited_directory_descriptor_grants_no_write() {
    touch f ../other/f
    assert_success run_confined sh -c 'echo x >/dev/fd/7/new && chmod 600 /dev/fd/7/f' 7<.
    run_command run_confined sh -c 'echo x >/dev/fd/7/new; chmod 600 /dev/fd/7/f' 7<../other
    assert_not_exists ../other/new
    assert_equal "$(stat -c %a f ../other/f)" $'600\n644'
}

test_fifo_outside_roots_is_not_writable_under_landlock() {
    use_provider landlock
    mkfifo pipe ../other/pipe
    assert_success run_confined sh -c ': 3<>pipe'
    run_command run_confined sh -c ': 3<>../other/pipe'
    assert_contains "$err" "Permission denied"
}

each_fifo_of_system_service_and_device_node_are_not_writable() {
    require_root
    mknod ../other/null c 1 3
    assert_success unshare -m sh -ec 'mount -t tmpfs none /run; mkfifo /run/pipe pipe
        for file in pipe /run/pipe ../other/null; do
            (: 3<>$file)
            mrw run --provider "$1" -- sh -c ": 3<>$file" 2>/dev/null && echo "$file" || true
        done' sh "$provider"
    assert_equal "$out" pipe
}

each_terminal_input_cannot_be_injected_on_any_abi() {
    local injection_methods=(call_tiocsti call_tiocsti_high_bits call_tioclinux call_i386_tiocsti call_x32_tiocsti)
    touch f
    assert_not_contains "$(try-syscall f "${injection_methods[@]}")" EPERM
    assert_success run_confined try-syscall f "${injection_methods[@]}"
    assert_equal "$(grep -cE '=(EPERM|absent)$' <<<"$out")" ${#injection_methods[@]}
}

each_user_namespace_creation_is_denied() {
    assert_success run_confined try-syscall / create_user_namespace
    assert_equal "$out" create_user_namespace=EPERM
}

each_root_user_keeps_file_capabilities_and_cannot_mknod() {
    require_root
    install -m 600 -o 12345 /dev/null ../other/private
    assert_success run_confined sh -c 'cat ../other/private && touch f && chown 12345 f'
    assert_success run_confined grep CapPrm /proc/self/status
    assert_equal "$((0x${out##*[[:space:]]} & ~0x24fb))" 0
    assert_exit_status 1 run_confined mknod node c 1 3
}

each_no_network_allows_only_unix_sockets() {
    assert_success run_confined try-syscall / create_inet_socket
    assert_equal "$out" create_inet_socket=ok
    start_socket_listener socket
    for mode in workspace-write read-only; do
        assert_success mrw run --provider "$provider" --mode $mode --no-network -- \
            try-syscall / create_inet_socket create_inet6_socket create_i386_socket call_i386_socketcall create_io_uring
        assert_equal "$(grep -cE '=(ENETUNREACH|absent)$|create_io_uring=ENOSYS' <<<"$out")" 5
    done
    assert_success mrw run --provider "$provider" --no-network -- try-syscall socket connect_unix
    assert_equal "$out" connect_unix=ok
}

each_workspace_with_256_roots_runs_under_low_descriptor_limit() {
    mkdir "$HOME"/code/r{1..256}
    assert_success mrw add "$HOME"/code/r{1..256}
    ulimit -Sn 64
    assert_shell_write_allowed ../r1/f --provider "$provider"
    assert_shell_write_allowed ../r256/f --provider "$provider"
    assert_shell_write_denied ../other/f --provider "$provider"
}

each_command_runs_in_deleted_cwd() {
    mkdir deleted
    cd deleted || return
    rmdir ../deleted
    assert_success mrw -w "$HOME/code/app" run --provider "$provider" -- touch "$HOME/code/app/f"
}

each_ssh_accepts_included_file_owned_by_root_user() {
    require_programs ssh
    [[ $(stat -c %u /etc/ssh/ssh_config) == 0 ]] || skip_test "/etc/ssh/ssh_config is not owned by uid 0"
    mkdir -p ~/.ssh/more
    printf 'Port 2222\r\n  include="more/*.conf"\r\n' >~/.ssh/config
    ln -s /etc/ssh/ssh_config ~/.ssh/more/linked.conf
    echo "Include $HOME/.ssh/more/linked.conf" >>~/.ssh/config
    assert_success run_confined ssh -G -F ~/.ssh/config localhost
    assert_equal "$out" "$(ssh -G -F ~/.ssh/config localhost 2>/dev/null)"
    assert_success run_confined cmp ~/.ssh/more/linked.conf - </etc/ssh/ssh_config
    assert_success run_confined test -e /proc/self/status
}

test_no_network_applies_with_full_access() {
    use_provider native
    assert_success mrw run --mode danger-full-access --no-network -- try-syscall / create_inet_socket
    assert_equal "$out" create_inet_socket=ENETUNREACH
}

test_usage_errors_exit_125_without_executing_command() {
    assert_exit_status 125 mrw run --provider none -- touch ran
    assert_exit_status 125 mrw run --provider seatbelt -- touch ran
    assert_exit_status 125 mrw run
    assert_not_exists ran
}

test_environment_is_read_from_descriptor() {
    assert_success mrw run --environment-fd 7 -- sh -c \
        'echo "$A|${HOME-}|$MRW_WORKSPACE"; ! test -e /dev/fd/7' \
        7< <(printf 'A=two\nlines\0')
    assert_equal "$out" $'two\nlines||'"$PWD"
    for invalid_fd in "" x 1 77; do assert_exit_status 125 mrw run --environment-fd "$invalid_fd" -- true; done
}

test_any_tool_option_applies_strictest_cap() {
    assert_success mrw add ../lib
    assert_success mrw cap bash
    assert_shell_write_allowed ../lib/f
    assert_shell_write_allowed ../lib/g --tool edit
    assert_shell_write_denied ../lib/h --tool bash
    assert_shell_write_denied ../lib/h --any-tool
}

test_temp_and_cache_variables_point_to_writable_directories() {
    local script='touch "$(mktemp)" "$TMPPREFIX" "$XDG_CACHE_HOME/f" &&
        mkdir -p "$npm_config_cache" "$PIP_CACHE_DIR" && echo "$TMPDIR"'
    export PIP_CACHE_DIR=$HOME/pip
    assert_success mrw run -- sh -c "$script"
    local temp_directory=$out
    for tmpdir_value in /nope "$HOME" "$PWD/absent" relative ""; do
        TMPDIR=$tmpdir_value assert_success mrw run -- sh -c "$script"
        assert_equal "$out" "$temp_directory"
    done
    assert_exists "$temp_directory/zsh"
}

test_variable_with_writable_path_is_preserved() {
    local primary=$PWD
    assert_success env TMPDIR="$primary" XDG_CACHE_HOME="$primary/not/yet" mrw run -- printenv TMPDIR \
        XDG_CACHE_HOME
    assert_equal "$out" "$primary"$'\n'"$primary/not/yet"
}

test_allowed_cache_directory_is_not_redirected() {
    unset npm_config_cache PIP_CACHE_DIR
    mkdir -p ~/.cache/pip ~/.npm/_cacache
    assert_success mrw allow ~/.cache/pip
    assert_success mrw allow ~/.npm/_cacache
    assert_success mrw run -- sh -c 'echo "$PIP_CACHE_DIR ${npm_config_cache-unset}"'
    assert_equal "$out" "$HOME/.cache/pip unset"
}

test_symlink_at_temp_directory_is_not_followed() {
    assert_success mrw run -- sh -c 'rmdir "$TMPDIR" && ln -s "$HOME/planted" "$TMPDIR"'
    assert_success mrw run -- true
    assert_not_exists ~/planted
}

generate_provider_tests native landlock
run_tests "$@"
