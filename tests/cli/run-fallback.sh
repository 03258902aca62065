#!/usr/bin/env bash
# Tests `mrw run` with missing kernel features: it must use a fallback provider or exit 125.
# shellcheck disable=SC2016,SC2317
# shellcheck source=tests/support/lib.sh
. "$(dirname "$0")/../support/lib.sh"
# shellcheck source=tests/support/sandbox.sh
. "$MRW_SOURCE/tests/support/sandbox.sh"

NO_NAMESPACES=(unshare=EPERM mount=EPERM)
NO_LANDLOCK=(landlock_create_ruleset=ENOSYS)

# assert_confines COMMAND...: asserts that a shell started by COMMAND keeps the caller's uid and can modify
# only the roots.
assert_confines() {
    mrw add ../lib &>/dev/null || true
    rm -f ../lib/f
    echo kept >../other/f
    assert_success "$@" sh -c 'id -u; echo x >../lib/f && chmod 600 ../lib/f || exit
        echo x >../other/f; chmod 600 ../other/f; rm ../other/f
        try-syscall ../other/f call_truncate call_open_trunc call_openat2_trunc >/dev/null'
    assert_equal "$out" "$(id -u)"
    assert_equal "$(stat -c '%a %s' ../lib/f ../other/f)" $'600 2\n644 5'
}

# assert_sandbox_unavailable CAUSE COMMAND...
assert_sandbox_unavailable() {
    assert_exit_status 125 "${@:2}" touch ran
    assert_contains "$err" "mrw: sandbox-unavailable: "
    assert_contains "$err" "$1"
    assert_not_exists ran
}

# The probes use another workspace, so that the test starts its own instance.
require_native_and_landlock() {
    MRW_WORKSPACE=$HOME/code/other use_provider native
    use_provider landlock
}

test_missing_namespaces_fall_back_to_landlock() {
    use_provider landlock
    assert_confines fail-syscalls "${NO_NAMESPACES[@]}" -- mrw run --
    assert_sandbox_unavailable namespace fail-syscalls "${NO_NAMESPACES[@]}" -- mrw run --provider native --
}

test_missing_namespaces_reject_deny_inside_allow() {
    mkdir protected
    assert_success mrw protect protected
    assert_sandbox_unavailable "$PWD/protected" fail-syscalls "${NO_NAMESPACES[@]}" -- mrw run --
}

test_failure_of_any_mount_syscall_falls_back() {
    require_native_and_landlock
    for call in mount_setattr open_tree move_mount; do
        assert_confines fail-syscalls mount=EPERM "$call=EPERM" -- mrw run --
    done
}

test_uid_map_failure_falls_back() {
    require_native_and_landlock
    mock_kernel FAKE_NO_UID_MAP=1
    assert_confines fail-syscalls mount=EPERM -- mrw run --
}

test_unexpected_failure_of_first_mount_falls_back() {
    require_native_and_landlock
    mock_kernel FAKE_NO_MOUNTS=1
    assert_sandbox_unavailable "cannot change mounts" mrw run --provider native --
    assert_confines mrw run --
}

test_unexpected_failure_of_later_mount_falls_back() {
    require_native_and_landlock
    mock_kernel FAKE_NO_MOVE_MOUNT=1
    assert_sandbox_unavailable "cannot mount" mrw run --provider native --
    assert_confines mrw run --
}

test_missing_landlock_gives_partial_enforcement_by_mounts() {
    use_provider native
    [[ $(id -u) != 0 ]] || use_provider bwrap
    assert_confines fail-syscalls "${NO_LANDLOCK[@]}" -- mrw run --
    assert_sandbox_unavailable "full enforcement" fail-syscalls "${NO_LANDLOCK[@]}" -- mrw run --require-full --
    assert_sandbox_unavailable Landlock fail-syscalls "${NO_LANDLOCK[@]}" -- mrw run --provider landlock --
}

test_missing_landlock_and_namespaces_is_fatal() {
    assert_sandbox_unavailable Landlock fail-syscalls "${NO_LANDLOCK[@]}" "${NO_NAMESPACES[@]}" -- mrw run --
    assert_contains "$err" "native: "
}

test_descriptor_exhaustion_does_not_fall_back() {
    use_provider native
    assert_sandbox_unavailable "cannot mount" fail-syscalls open_tree=EMFILE -- mrw run --
    assert_not_contains "$err" "no provider"
    assert_contains "$err" "ulimit -n"
}

test_landlock_failure_after_probe_is_fatal() {
    assert_sandbox_unavailable Landlock fail-syscalls landlock_restrict_self=EPERM mount=EPERM -- mrw run --
    assert_sandbox_unavailable Landlock fail-syscalls landlock_add_rule=EINVAL mount=EPERM -- mrw run --
}

each_missing_seccomp_is_fatal() {
    assert_sandbox_unavailable seccomp fail-syscalls seccomp=ENOSYS -- mrw run --provider "$provider" --
}

each_confinement_works_without_openat2() {
    for errno_name in ENOSYS EPERM; do
        assert_confines fail-syscalls openat2=$errno_name -- mrw run --provider "$provider" --
    done
}

each_older_landlock_abi_gives_partial_enforcement() {
    require_landlock_abi 9
    assert_success mrw run --provider "$provider" --require-full -- true
    for abi in 1 2 3 4 6 8; do
        mock_kernel FAKE_LANDLOCK_ABI=$abi
        if [[ $abi$provider$(id -u) == 1native0 ]]; then
            assert_sandbox_unavailable "disk devices" mrw run --provider "$provider" --
            continue
        fi
        assert_confines mrw run --provider "$provider" --
        assert_sandbox_unavailable "full enforcement" mrw run --provider "$provider" --require-full --
    done
}

test_truncate_in_root_is_allowed_before_abi_3() {
    use_provider landlock
    mock_kernel FAKE_LANDLOCK_ABI=2
    echo content >f
    assert_success run_confined try-syscall f call_truncate
    assert_equal "$out $(stat -c %s f)" "call_truncate=ok 1"
}

test_existing_seccomp_listener_rejects_landlock_provider() {
    require_native_and_landlock
    assert_sandbox_unavailable "already supervises" fail-syscalls listener -- mrw run --provider landlock --
    assert_confines fail-syscalls listener -- mrw run --
}

test_no_op_fchownat_is_not_detected_as_nested_run() {
    use_provider landlock
    assert_confines fail-syscalls fchownat=0 -- mrw run --provider landlock --
}

test_yama_supervisor_is_subreaper_of_orphans() {
    mock_yama_scope 1
    assert_confines run_confined
    touch f
    mkfifo go
    assert_exit_status 3 run_confined sh -c 'echo $PPID >first
        sh -c "read -r _ <go; chmod 600 f; grep PPid /proc/\$\$/status >orphan" >/dev/null 2>&1 &
        exit 3' "$T/.marker"
    assert_equal "$(list_supervisor_pids)" "$(<first)"
    echo >go
    wait_until has_exited "$(<first)"
    assert_equal "$(cut -f2 orphan) $(stat -c %a f)" "$(<first) 600"
}

test_yama_supervisor_forwards_signals_and_exit_status() {
    mock_yama_scope 1
    assert_exit_status $((128 + 10)) run_confined sh -c 'kill -USR1 $$'
    assert_exit_status 127 run_confined no-such-command
    assert_not_exists "/proc/$(run_confined sh -c 'echo $PPID')"
    local state_script='grep -E "^Sig(Blk|Ign)" /proc/self/status; ls /proc/self/fd; ps -o pgid=,sid= $$'
    assert_equal "$(run_confined bash -c "$state_script")" "$(bash -c "$state_script")"

    mkfifo never
    local script='trap "exit 7" TERM RTMIN; echo $$ >pid; while :; do read -rt 0.05 <>never; done'
    for signal_and_status in TERM:7 RTMIN:7 KILL:137; do
        rm -f pid
        mrw run --provider landlock -- bash -c "$script" &
        wait_until test -s pid
        kill "-${signal_and_status%:*}" $!
        assert_exit_status "${signal_and_status#*:}" wait $!
        wait_until has_exited "$(<pid)"
    done
}

test_yama_supervisor_delivers_ctrl_c_once() {
    mock_yama_scope 1
    require_programs script
    mkfifo never
    echo 'trap "echo >>count" INT; : >ready
        until [ -e stop ]; do read -rt 0.05 <>never; done; true' >counter
    {
        wait_until test -e ready
        printf '\3'
        wait_until test -e count
        sleep 0.2 # Waits for a possible duplicate SIGINT.
        touch stop
    } | SHELL=/bin/sh script -qec \
        'exec env --default-signal mrw run --provider landlock -- bash counter' /dev/null
    assert_equal "$(wc -l <count)" 1
}

test_yama_scope_2_rejects_landlock_provider() {
    mock_yama_scope 2
    assert_sandbox_unavailable ptrace_scope mrw run --provider landlock --
}

generate_provider_tests native landlock
run_tests "$@"
