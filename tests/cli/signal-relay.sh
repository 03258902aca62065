#!/usr/bin/env bash
# Tests the two processes that relay signals: the monitor of `mrw agent`, and the signal proxy of the
# landlock provider under Yama. $launch is the command line that runs bash behind one of them.
# shellcheck disable=SC2016
# shellcheck source=tests/support/lib.sh
source "$(dirname "$0")/../support/lib.sh"
# shellcheck source=tests/support/sandbox.sh
source "$MRW_SOURCE/tests/support/sandbox.sh"

use_agent_monitor() {
    use_provider native
    mkdir -p ~/.config/mrw/agents
    echo '{"command": ["bash"]}' >~/.config/mrw/agents/shell.json
    launch=(mrw agent shell --)
}

use_signal_proxy() {
    mock_yama_scope 1
    launch=(mrw run --provider landlock -- bash)
}

# Writes the script "counter", which adds a line to "count" for each SIGINT until "stop" exists. Its timeout
# ends it after a failed test, whose directory is removed.
write_counter_script() {
    mkfifo never
    echo 'trap "echo >>count" INT; : >ready
        until [ -e stop ] || ((SECONDS > 20)); do read -rt 0.05 <>never; done; true' >counter
}

stop_counter_after_first_signal() {
    wait_until test -e count
    sleep 0.2 # Waits for a possible duplicate SIGINT.
    touch stop
}

assert_signal_from_outer_pid_namespace_is_relayed() {
    require_programs unshare pgrep
    local unshare=(unshare --map-current-user --pid --fork --kill-child --mount-proc)
    "${unshare[@]}" true || skip_test "cannot create a PID namespace"
    write_counter_script
    env --default-signal "${unshare[@]}" "${launch[@]}" counter &
    local pid=$!
    at_exit kill -KILL "$pid"
    wait_until test -e ready
    kill -INT "$(pgrep -P "$pid")"
    stop_counter_after_first_signal
    assert_success wait "$pid"
    assert_equal "$(wc -l <count)" 1
}

test_monitor_relays_signal_from_outer_pid_namespace() {
    use_agent_monitor
    assert_signal_from_outer_pid_namespace_is_relayed
}

test_proxy_relays_signal_from_outer_pid_namespace() {
    use_signal_proxy
    assert_signal_from_outer_pid_namespace_is_relayed
}

test_monitor_delivers_ctrl_c_once() {
    use_agent_monitor
    require_programs script
    write_counter_script
    {
        wait_until test -e ready
        printf '\3'
        stop_counter_after_first_signal
    } | SHELL=/bin/sh script -qec "exec env --default-signal ${launch[*]} counter" /dev/null
    assert_equal "$(wc -l <count)" 1
}

run_tests "$@"
