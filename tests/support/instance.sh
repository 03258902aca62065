# shellcheck shell=bash disable=SC2016,SC2034,SC2154,SC2317
# Helpers for tests of the native provider's instances. They include those of commands.sh.
# shellcheck source=tests/support/commands.sh
source "$(dirname "${BASH_SOURCE[0]}")/commands.sh"

declare -A saved_shells

# Sets $app (the primary), $lib and $other. The test fails if a supervisor outlives its commands and the daemon.
set_up_instance() {
    require_programs jq pgrep
    app=$PWD lib=$HOME/code/lib other=$HOME/code/other
    at_exit stop_instances
    use_provider native
}

# Like set_up_instance, but every later `mrw` and `mount` runs in a new user and mount namespace.
set_up_instance_in_namespace() {
    create_namespace
    mrw() { run_in_namespace env -C "$PWD" mrw "$@"; }
    mount() { run_in_namespace mount "$@"; }
    set_up_instance
}

stop_instances() {
    cd "$app" || return
    mrw kill --all --signal KILL >/dev/null
    mrw daemon stop >/dev/null
    wait_until has_supervisor_count 0
}

# Prints the pids of this test's supervisors, and of any workers that they have forked.
list_instance_pids() { pgrep -fx "mrw supervise --instance $MRW_HOME" || true; }

has_supervisor_count() { [[ $(list_instance_pids | wc -l) == "$1" ]]; }

# Prints the pid of the only supervisor.
get_supervisor_pid() {
    local pids
    wait_until eval 'pids=$(list_instance_pids) && [[ $pids =~ ^[0-9]+$ ]]'
    echo "$pids"
}

# kill_and_wait PID...
kill_and_wait() {
    local pid
    kill -KILL "$@"
    for pid; do wait_until has_exited "$pid"; done
}

# start_native_shell [RUN_OPTION...] [-- LAUNCHER...]: like start_shell, but $shell_pid is always that of bash.
start_native_shell() {
    start_shell mrw run --provider native "$@"
    shell_pid=$(run_in_shell 'echo $$')
    at_exit mrw kill --signal KILL "$shell_pid"
}

# save_shell NAME: makes the current shell available to select_shell.
save_shell() { saved_shells[$1]="$shell_pid $shell_input $shell_output"; }
select_shell() { read -r shell_pid shell_input shell_output <<<"${saved_shells[$1]}"; }

# start_in_shell COMMAND: starts COMMAND in the background of the current shell, and sets $child_pid.
start_in_shell() { child_pid=$(run_in_shell "$1 >/dev/null 2>&1 & echo \$!"); }

can_write() { run_in_shell "echo text >>$1" >/dev/null; }
cannot_write() { ! can_write "$1"; }

assert_write_allowed() { assert_success run_in_shell "echo text >>$1"; }

assert_write_denied() {
    assert_exit_status 1 run_in_shell "echo text >>$1"
    [[ $out == *"Read-only file system" || $out == *"Permission denied" ]] || fail_test "expected a denial of $1"
}

# These assert that the current shell can or cannot write each PATH, and that `mrw check` in it agrees.
assert_writable() {
    local path
    for path; do
        assert_success run_in_shell "mrw check $path"
        assert_write_allowed "$path"
    done
}

assert_read_only() {
    local path
    for path; do
        assert_write_denied "$path"
        assert_exit_status 1 run_in_shell "mrw check $path"
    done
}

# assert_change_complete MRW_ARGUMENT...: asserts that the change succeeds and reports no unreached process.
assert_change_complete() {
    assert_success mrw "$@" --json
    assert_not_contains "$out" '"unreached"'
}

# assert_change_incomplete PIDS MRW_ARGUMENT...: asserts that exactly the space-separated PIDS keep access.
assert_change_incomplete() {
    assert_error_code revocation-incomplete mrw "${@:2}" --json
    assert_equal "$(jq -c '[.unreached[] | select(.keepsAccess).pid] | unique' <<<"$out")" \
        "$(jq -cs unique <<<"$1")"
}

# assert_calls RESULTS STEP...: runs `run-steps STEP...` in the current shell.
assert_calls() {
    assert_success run_in_shell "run-steps ${*:2}"
    assert_equal "${out//$'\n'/ }" "$1"
}
