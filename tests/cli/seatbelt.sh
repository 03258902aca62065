#!/usr/bin/env bash
# Tests the seatbelt provider with sandbox-exec. On other platforms, confine.sh checks the generated profiles.
# shellcheck disable=SC2016,SC2154
source "$(dirname "$0")/../support/lib.sh"
source "$(dirname "$0")/../support/dialects.sh"

[[ -x /usr/bin/sandbox-exec ]] || { echo "SKIP seatbelt: requires macOS" && exit "$SKIPPED"; }

test_writes_are_allowed_only_in_roots() {
    assert_success mrw add ../lib
    assert_shell_write_allowed f
    assert_shell_write_allowed ../lib/f
    assert_shell_write_denied ../other/f
    assert_shell_write_denied "$MRW_HOME/f"
    assert_shell_write_denied g --mode read-only
    capture_argv mrw confine --json -- sh
    assert_argv_script_fails 'rm -r ../lib'
    assert_exists ../lib
}

test_deny_matches_any_letter_case_and_blocks_rename() {
    mkdir -p a/keys
    assert_success mrw protect a/keys
    capture_argv mrw confine --json -- sh
    assert_argv_write_allowed a/f
    assert_argv_write_denied a/keys/f
    assert_argv_write_denied a/KEYS/f
    assert_argv_script_fails 'mv a b'
    echo secret >a/keys/f
    assert_argv_script_fails 'ln a/keys/f linked && echo changed >linked'
}

test_ptys_semaphores_and_temp_files_work() {
    require_programs python3
    assert_success mrw run -- python3 -c 'import multiprocessing, os, pty
multiprocessing.Semaphore()
os.write(pty.openpty()[1], b"x")'
    assert_success mrw run -- sh -c 'rm "$(/usr/bin/mktemp)" && echo there >/dev/stderr'
    assert_equal "$err" there
}

test_no_network_and_socket_rule_are_enforced() {
    require_programs python3
    local connect_script='import socket, sys
server = socket.socket()
server.bind(("127.0.0.1", 0))
server.listen()
socket.create_connection(server.getsockname())'
    assert_success mrw run -- python3 -c "$connect_script"
    assert_exit_status 1 mrw run --no-network -- python3 -c "$connect_script"

    python3 -c 'import socket, sys, time
server = socket.socket(socket.AF_UNIX)
server.bind(sys.argv[1])
server.listen()
time.sleep(60)' "$T/socket" &
    at_exit kill $!
    wait_until test -S "$T/socket"
    connect_script='import socket, sys; socket.socket(socket.AF_UNIX).connect(sys.argv[1])'
    assert_exit_status 1 mrw run -- python3 -c "$connect_script" "$T/socket"
    assert_success mrw allow "$T/socket"
    assert_success mrw run -- python3 -c "$connect_script" "$T/socket"
    assert_success mrw run -- mrw list
}

test_profile_with_256_roots_compiles() {
    local path_prefix
    path_prefix=$T/$(printf '%0120d' 0)
    mkdir "$path_prefix"-{1..256}
    assert_success mrw add "$path_prefix"-*
    assert_shell_write_allowed "$path_prefix-256/f"
    assert_shell_write_denied ../other/f
}

run_tests "$@"
