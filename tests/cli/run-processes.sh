#!/usr/bin/env bash
# Tests terminals, signals and background processes under `mrw run`.
# shellcheck disable=SC2016
# shellcheck source=tests/support/lib.sh
source "$(dirname "$0")/../support/lib.sh"
# shellcheck source=tests/support/system-tools.sh
source "$MRW_SOURCE/tests/support/system-tools.sh"

# kill_if_running PID
kill_if_running() { kill -KILL "$1" 2>/dev/null || true; }

terminal_output_contains() { grep -aq -- "$1" "$T/pty-output"; }
send_keys() { printf '%b' "$1" >&"$input_fd"; }

# wait_for_terminal_output TEXT: waits until the pty output contains TEXT, which must not occur in the echoed
# input.
wait_for_terminal_output() {
    (wait_until terminal_output_contains "$1") ||
        fail_test "'$1' not found in the pty output: $(<"$T/pty-output")"
}

# open_terminal COMMAND_LINE: runs COMMAND_LINE in a new pty, and sets $terminal_pid and $input_fd.
open_terminal() {
    require_programs script
    mkfifo "$T/pty-input"
    SHELL=/bin/sh TERM=dumb env --default-signal script -qefc "exec $1" /dev/null \
        <"$T/pty-input" >"$T/pty-output" 2>&1 &
    terminal_pid=$!
    at_exit kill_if_running "$terminal_pid"
    exec {input_fd}>"$T/pty-input"
}

each_interactive_shell_supports_job_control_and_ctrl_c() {
    cat >job <<'EOF'
trap 'echo job-resumed' CONT
echo job-started
while :; do read -rt 0.05; done
EOF
    open_terminal "mrw run --provider $provider -- bash --norc -i"
    send_keys 'PS1="prompt-\$? "; bash job\n'
    wait_for_terminal_output job-started
    send_keys '\032'
    wait_for_terminal_output Stopped
    send_keys 'fg\n'
    wait_for_terminal_output job-resumed
    send_keys '\003'
    wait_for_terminal_output prompt-130
    send_keys 'sleep 600 & kill %%; wait; echo "on-$((1 + 1))" >/dev/tty; echo x >../other/f\n'
    wait_for_terminal_output on-2
    send_keys 'exit 7\n'
    assert_exit_status 7 wait "$terminal_pid"
    assert_not_exists ../other/f
    assert_not_contains "$(<"$T/pty-output")" "no job control"
}

each_chmod_works_after_ctrl_c() {
    touch file
    open_terminal "mrw run --provider $provider -- sh -c \
        'trap \"chmod 600 file; echo changed-\\\$?; exit\" INT; echo ready; while :; do sleep 0.05; done'"
    wait_for_terminal_output ready
    send_keys '\003'
    wait_for_terminal_output changed-0
    assert_equal "$(stat -c %a file)" 600
}

each_new_ptys_can_be_opened() {
    require_programs python3 script
    assert_success run_confined python3 -c '
import os, pty
master, slave = pty.openpty()
os.write(os.open(os.ttyname(slave), os.O_WRONLY), b"through")
print(os.read(master, 7).decode())'
    assert_equal "$out" through
    SHELL=/bin/sh assert_success run_confined script -qec 'tty' typescript
    assert_contains "$out" /dev/pts/
}

each_sigterm_triggers_command_trap() {
    mrw run --provider "$provider" -- \
        sh -c 'trap "echo handled >trapped; exit 9" TERM; : >ready; while :; do sleep 0.02; done' &
    local command_pid=$!
    at_exit kill_if_running "$command_pid"
    wait_until test -e ready
    kill -TERM "$command_pid"
    assert_exit_status 9 wait "$command_pid"
    assert_equal "$(<trapped)" handled
}

# A shell reports termination by signal N as 128 + N, so Python reads the raw wait status.
each_exit_status_and_termination_signal_are_preserved() {
    require_programs python3
    assert_success python3 -c '
import subprocess, sys
for script in sys.argv[2:]:
    print(subprocess.call(["mrw", "run", "--provider", sys.argv[1], "--", "sh", "-c", script]))' \
        "$provider" 'exit 0' 'exit 3' 'exit 143' 'exit 255' 'kill -TERM $$' 'kill -KILL $$' \
        'kill -PIPE $$'
    assert_equal "$(xargs <<<"$out")" "0 3 143 255 -15 -9 -13"
}

each_background_server_outlives_command_and_later_command_can_kill_it() {
    require_programs python3 curl
    cat >server.py <<'EOF'
import http.server, os

class Handler(http.server.SimpleHTTPRequestHandler):
    def do_GET(self):
        os.chmod("page", 0o640)
        super().do_GET()

server = http.server.HTTPServer(("127.0.0.1", 0), Handler)
print(server.server_port, flush=True)
server.serve_forever()
EOF
    echo served >page
    # The command substitution reads a pipe, and would block if an mrw process kept the write end open.
    local server_pid
    server_pid=$(run_confined sh -c 'python3 server.py >port 2>log & echo $!' 2>&1)
    at_exit kill_if_running "$server_pid"
    wait_until test -s port
    local curl_command=(curl -fsS --noproxy '*' "http://127.0.0.1:$(<port)/page")
    assert_equal "$("${curl_command[@]}")" served
    assert_equal "$(run_confined "${curl_command[@]}")" served
    assert_equal "$(stat -c %a page)" 640
    assert_script_succeeds 'kill "$1"' "$server_pid"
    wait_until has_exited "$server_pid"
}

each_unconfined_ssh_agent_signs_for_confined_command() {
    require_programs ssh-agent ssh-add ssh-keygen
    export SSH_AUTH_SOCK=$T/agent
    ssh-agent -D -a "$SSH_AUTH_SOCK" &
    at_exit kill_if_running $!
    wait_until test -S "$SSH_AUTH_SOCK"
    ssh-keygen -q -t ed25519 -N '' -f "$T/key"
    ssh-add -q "$T/key"
    rm "$T/key"
    assert_success run_confined ssh-add -T "$T/key.pub"
}

each_confined_ssh_agent_is_reachable_from_later_command() {
    require_programs ssh-agent ssh-add
    assert_script_succeeds 'ssh-agent -s'
    eval "$out"
    at_exit kill_if_running "${SSH_AGENT_PID:?}"
    assert_exit_status 1 run_confined ssh-add -l
    assert_contains "$out" "no identities"
    assert_success run_confined ssh-agent -k
}

generate_provider_tests native landlock
run_tests "$@"
