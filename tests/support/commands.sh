# shellcheck shell=bash disable=SC2016,SC2034,SC2154
# Helpers for tests that keep a confined command running. They include those of daemon.sh and sandbox.sh.
# shellcheck source=tests/support/daemon.sh
source "$(dirname "${BASH_SOURCE[0]}")/daemon.sh"
# shellcheck source=tests/support/sandbox.sh
source "$(dirname "${BASH_SOURCE[0]}")/sandbox.sh"

# Reads one command per line, and prints its output and then its exit status.
SHELL_LOOP='echo ready; while read -r line; do eval "$line" 2>&1 </dev/null; echo "exit status $?"; done'

# start_shell LAUNCHER...: runs `LAUNCHER... bash -c SHELL_LOOP` until the test exits, and sets $shell_pid.
start_shell() {
    local directory line
    directory=$(mktemp -d "$T/.shell.XXXXXX")
    mkfifo "$directory"/{input,output}
    "$@" bash -c "$SHELL_LOOP" <"$directory/input" >"$directory/output" &
    shell_pid=$!
    at_exit kill_job "$shell_pid"
    exec {shell_input}>"$directory/input" {shell_output}<"$directory/output"
    read -rt 10 -u "$shell_output" line || fail_test "the shell did not start: $*"
}

# run_in_shell LINE: runs LINE in the most recent shell, prints its output, and returns its status.
run_in_shell() {
    local line
    echo "$1" >&"$shell_input"
    while read -rt 10 -u "$shell_output" line; do
        [[ $line != "exit status "* ]] || return "${line##* }"
        echo "$line"
    done
    fail_test "the shell did not respond to: $1"
}

# start_sleep [RUN_OPTION...]: starts a confined `sleep`, and sets $sleep_pid.
start_sleep() {
    local log
    log=$(mktemp "$T/.sleep.XXXXXX")
    mrw run "$@" -- sh -c 'echo started; exec sleep 600' >"$log" &
    sleep_pid=$!
    at_exit kill_job "$sleep_pid"
    wait_until test -s "$log"
}

# query_commands JQ_FILTER [PS_OPTION...]: applies JQ_FILTER to each row of `mrw ps`.
query_commands() { mrw ps --json "${@:2}" | jq -r ".commands[] | $1"; }

# has_command_count COUNT
has_command_count() { [[ $(mrw ps --all --json | jq '.commands | length') == "$1" ]]; }

assert_running() { ! has_exited "$1" || fail_test "process $1 has exited"; }

# Makes the test kill the processes that its commands leave behind.
kill_commands_at_exit() {
    require_programs jq
    at_exit mrw -w "$PWD" kill --all --signal KILL
}
