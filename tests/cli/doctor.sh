#!/usr/bin/env bash
# Tests `mrw doctor` on a valid workspace and on each problem that it reports.
# shellcheck disable=SC2016
# shellcheck source=tests/support/commands.sh
source "$(dirname "$0")/../support/commands.sh"
# shellcheck source=tests/support/faulty-bwrap.sh
source "$MRW_SOURCE/tests/support/faulty-bwrap.sh"

# assert_output_matches PATTERN: asserts that a line of $out matches the extended regex PATTERN.
assert_output_matches() { grep -Eq -- "$1" <<<"$out" || fail_test "no line of stdout matches: $1"; }

test_valid_workspace_lists_roots_and_providers_and_modifies_no_file() {
    use_provider native
    assert_success mrw add ../lib
    assert_success mrw add ../other --access read-only
    local before
    before=$(find .. -printf '%p %T@\n')
    assert_success mrw doctor
    assert_output_matches '^  ok +daemon: .*process [0-9]+'
    assert_output_matches 'code/lib: inherit root, available'
    assert_output_matches 'code/other: read-only root, available'
    assert_output_matches 'auto: uses native; a change to the roots applies to running commands'
    assert_output_matches 'native: a confined write succeeded in each granted directory \(3\)'
    assert_output_matches 'seatbelt: unavailable: .*macOS'
    assert_output_matches 'nesting: .*inside `mrw run`'
    assert_output_matches 'no problem found'
    assert_equal "$(find .. -printf '%p %T@\n')" "$before"
}

test_command_that_blocks_a_revocation_is_a_problem() {
    use_provider native
    kill_commands_at_exit
    assert_success mrw add ../lib
    start_shell mrw run --provider native --
    run_in_shell 'exec 3>../lib/log'
    assert_success mrw doctor
    assert_error_code revocation-incomplete mrw remove ../lib
    assert_exit_status 1 mrw doctor
    assert_output_matches "problem +$HOME/code/lib: process $shell_pid .* has a file open for writing"
    run_in_shell 'exec 3>&-'
    assert_success mrw doctor
}

test_command_without_a_supervisor_is_a_problem() {
    use_provider native
    kill_commands_at_exit
    start_sleep --provider native
    start_sleep --provider native
    local daemon supervisor
    daemon=$(get_daemon_pid)
    supervisor=$(pgrep -fx "mrw supervise --instance $MRW_HOME" | tail -1)
    kill -STOP "$daemon"
    kill -KILL "$supervisor" "$daemon"
    wait_until has_exited "$daemon"
    wait_until has_exited "$supervisor"
    assert_exit_status 1 mrw doctor
    assert_output_matches 'problem +running commands: process .* supervisor that was killed \(and 1 more\)'
    assert_output_matches "mrw kill .*$sleep_pid"
    assert_success mrw kill --all
    wait_until has_command_count 0
    assert_success mrw doctor
}

test_read_only_mode_reports_no_successful_write() {
    use_provider landlock
    assert_success mrw doctor --mode read-only
    assert_output_matches 'landlock: a confined command started'
    assert_not_contains "$out" "write succeeded"
}

test_full_access_without_deny_requires_no_provider() {
    assert_success fail-syscalls unshare=EPERM mount=EPERM landlock_create_ruleset=ENOSYS -- \
        mrw doctor --mode danger-full-access
    assert_output_matches 'auto: uses none'
    assert_not_contains "$out" "a confined"
}

test_partial_provider_lists_unenforced_restrictions() {
    use_provider bwrap
    assert_success mrw doctor
    assert_output_matches 'bwrap: is available, with partial enforcement'
    assert_output_matches '^ +not enforced: .*FIFO'
}

test_available_provider_that_cannot_enforce_policy_is_reported() {
    use_provider native
    use_provider landlock
    assert_success mrw protect .git
    assert_success mrw doctor
    assert_output_matches 'landlock: is available, but not for this workspace: .*app/.git'
    assert_success mrw doctor --mode read-only
    assert_output_matches 'landlock: is available, with'
}

test_unavailable_namespaces_are_a_problem_only_if_policy_requires_them() {
    use_provider landlock
    assert_success fail-syscalls unshare=EPERM mount=EPERM -- mrw doctor
    assert_output_matches 'native: unavailable: .*namespace'
    assert_output_matches 'auto: uses landlock; a running command keeps the grants'
    assert_success mrw protect .git
    assert_exit_status 1 fail-syscalls unshare=EPERM mount=EPERM -- mrw doctor
    assert_output_matches 'problem +auto: no provider'
}

test_missing_and_redirected_roots_are_reported_with_hints() {
    require_programs jq
    assert_success mrw add ../lib ../other
    rmdir ../lib ../other
    ln -s app ../other
    assert_exit_status 1 mrw doctor --json
    assert_equal "$(jq .problems <<<"$out")" 2
    out=$(jq -r '.checks[] | select(.status == "problem") | .message + " => " + .hint' <<<"$out")
    assert_output_matches 'code/lib is missing => .*mrw remove'
    assert_output_matches 'now resolves to .*code/app => .*--accept-redirect'
}

test_corrupt_store_file_is_reported_with_valid_recovery_command() {
    assert_success mrw add ../lib
    assert_success mrw daemon stop
    local file=("$MRW_HOME"/workspaces/*.json) workspace
    echo '{"version":1,' >"${file[0]}"
    for workspace in . ../other; do
        assert_exit_status 1 mrw -w "$workspace" doctor
        assert_output_matches "problem +stored file: .*${file[0]}"
        assert_output_matches '(native|landlock): is available'
    done
    assert_equal "$(<"${file[0]}")" '{"version":1,'
    eval "$(grep -om1 'mv /.*' <<<"$out")"
    assert_success mrw doctor
}

test_providers_are_probed_without_daemon() {
    use_provider landlock
    touch "$T/file"
    MRW_HOME=$T/file/state assert_exit_status 1 mrw doctor
    assert_output_matches "problem +daemon: .*$T/file"
    assert_output_matches 'landlock: is available'
}

test_providers_are_probed_without_workspace() {
    use_provider landlock
    assert_exit_status 1 mrw -w "$T/nowhere" doctor
    assert_output_matches 'problem +records: .*nowhere'
    assert_output_matches 'landlock: is available'
}

test_home_directory_as_cwd_is_reported_as_note() {
    use_provider landlock
    cd
    assert_success mrw doctor
    assert_output_matches 'note +records: .*not a workspace'
    assert_output_matches 'landlock: is available'
}

test_root_without_write_permission_is_reported() {
    ((EUID != 0)) || skip_test "uid 0 bypasses directory permissions"
    assert_success mrw add ../lib
    chmod 555 ../lib
    assert_exit_status 1 mrw doctor
    assert_output_matches 'problem .*a write in .*code/lib fails even unconfined'
}

# Simulates a file system that ignores grants, with a bwrap that makes every bind mount read-only.
test_ineffective_grant_is_reported() {
    use_provider bwrap
    assert_success mrw add ../lib
    create_faulty_bwrap '[[ $argument != --bind* ]] || argument=--ro-${argument#--}'
    run_command "${faulty_bwrap_prefix[@]}" mrw doctor
    assert_output_matches 'bwrap: a write in .*code/lib fails although it is granted'
    assert_output_matches 'select another provider with --provider'
}

test_launch_failure_reports_cause_instead_of_earlier_notice() {
    use_provider bwrap
    assert_success mrw add ../lib
    rmdir ../lib
    create_faulty_bwrap '[[ $argument != --actor ]] || { printf "bwrap: no\nhint: yes\n" >&2; exit 1; }'
    run_command "${faulty_bwrap_prefix[@]}" mrw doctor
    assert_output_matches 'bwrap: no command starts: bwrap: no$'
    assert_output_matches '^ +yes$'
}

# The mock bwrap sends the worker's handshake, reads one request, and exits without a response.
test_worker_process_exit_is_reported_once() {
    use_provider bwrap
    create_faulty_bwrap '[[ $argument != --actor ]] || { printf "wrm\0" && head -c 1 >/dev/null; exit; }'
    assert_success "${faulty_bwrap_prefix[@]}" mrw doctor
    assert_equal "$(grep -c 'bwrap: the worker process exited during an operation' <<<"$out")" 1
    assert_output_matches 'nesting: '
}

test_nested_run_suggests_disabling_inner_sandbox() {
    use_provider bwrap
    use_provider landlock
    assert_exit_status 1 run_confined bwrap --ro-bind / / true
    run_command run_confined mrw doctor
    assert_output_matches 'bwrap: unavailable'
    assert_output_matches 'turn the inner sandbox off'
}

test_output_escapes_control_characters_in_paths() {
    mkdir ../$'a\e[2Jb'
    assert_success mrw add ../$'a\e[2Jb'
    assert_success mrw doctor
    assert_contains "$out" 'a\x1b[2Jb'
    assert_not_contains "$out" $'\e'
}

test_installed_apparmor_profile_contains_installed_mrw_path() {
    local profile=$MRW_BUILD/stage/share/mrw/apparmor/mrw
    [[ -d $MRW_BUILD/stage ]] || skip_test "nothing is installed in $MRW_BUILD/stage"
    out=$(<"$profile")
    assert_output_matches '^profile mrw "/.*/stage/bin/mrw" '
    assert_output_matches UNTRIED
}

# Mocks the sysctl with a regular file in a private mount namespace.
test_apparmor_namespace_restriction_reports_profile_path() {
    use_provider landlock
    unshare --map-root-user --mount true || skip_test "user namespaces are not available"
    assert_success unshare --map-root-user --mount sh -ec 'mount -t tmpfs settings /proc/sys/kernel
        echo 1 >/proc/sys/kernel/apparmor_restrict_unprivileged_userns
        fail-syscalls unshare=EPERM -- mrw doctor'
    assert_output_matches "AppArmor restricts .*untried.*/share/mrw/apparmor/mrw$"
}

run_tests "$@"
