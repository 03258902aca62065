#!/usr/bin/env bash
# Tests which Unix sockets a confined command can connect to. The tests create all of the sockets.
# shellcheck disable=SC2016,SC2317
# shellcheck source=tests/support/lib.sh
. "$(dirname "$0")/../support/lib.sh"
# shellcheck source=tests/support/sandbox.sh
. "$MRW_SOURCE/tests/support/sandbox.sh"

assert_connect_allowed() {
    assert_success run_confined try-syscall "$1" connect_unix
    assert_equal "$out" connect_unix=ok
}

assert_connect_denied() {
    assert_equal "$(try-syscall "$1" connect_unix)" connect_unix=ok
    assert_success run_confined try-syscall "$1" connect_unix
    assert_contains "$out" connect_unix=E
}

each_socket_is_reachable_only_in_root_or_cache_directory() {
    require_landlock_abi 9
    create_shared_temp
    assert_success mrw add ../lib
    local temp_directory
    temp_directory=$(run_confined printenv TMPDIR)
    for directory in ../lib "$temp_directory" ../other "$shared_temp"; do start_socket_listener \
        "$directory/s"; done
    assert_connect_allowed ../lib/s
    assert_connect_allowed "$temp_directory/s"
    assert_connect_denied ../other/s
    assert_connect_denied "$shared_temp/s"
}

each_socket_in_tmp_is_unreachable_through_link_in_root() {
    require_landlock_abi 9
    create_shared_temp
    start_socket_listener "$shared_temp/s"
    assert_exit_status 1 run_confined ln "$shared_temp/s" linked
    ln -s "$shared_temp/s" symlinked
    assert_connect_denied symlinked
}

each_command_can_connect_to_sockets_it_creates() {
    create_shared_temp
    for name in "$shared_temp/s" "@$T"; do
        assert_success run_confined try-syscall "$name" listen_unix connect_unix
        assert_equal "$out" $'listen_unix=ok\nconnect_unix=ok'
    done
}

each_abstract_socket_of_unconfined_process_is_unreachable() {
    require_landlock_abi 6
    start_socket_listener "@$T"
    assert_connect_denied "@$T"
}

each_allowed_socket_is_reachable_and_sibling_is_not() {
    require_landlock_abi 9
    start_socket_listener ../other/allowed
    start_socket_listener ../other/neighbour
    assert_success mrw allow ../other/allowed
    assert_connect_allowed ../other/allowed
    assert_connect_denied ../other/neighbour
}

each_ssh_auth_sock_is_reachable_directly_and_through_symlink() {
    require_landlock_abi 9
    create_shared_temp
    start_socket_listener "$shared_temp/agent"
    ln -s "$shared_temp/agent" ~/agent-link
    assert_connect_denied "$shared_temp/agent"
    SSH_AUTH_SOCK=$shared_temp/agent assert_connect_allowed "$shared_temp/agent"
    SSH_AUTH_SOCK=~/agent-link assert_connect_allowed ~/agent-link
    SSH_AUTH_SOCK=$shared_temp assert_connect_denied "$shared_temp/agent"
}

each_socket_substituted_for_ssh_auth_sock_is_unreachable() {
    require_landlock_abi 9
    create_shared_temp
    start_socket_listener ../other/s
    start_socket_listener "$shared_temp/s"
    export SSH_AUTH_SOCK=$shared_temp/agent
    assert_success run_confined ln -s "$HOME/code/other/s" "$SSH_AUTH_SOCK"
    assert_connect_denied "$SSH_AUTH_SOCK"
    sleep 0.2 # Makes the ctime of the rename differ from the creation time.
    assert_success run_confined mv "$shared_temp/s" "$SSH_AUTH_SOCK"
    assert_connect_denied "$SSH_AUTH_SOCK"
}

test_native_masks_well_known_sockets_on_older_landlock_abi() {
    use_provider native
    export TMUX_TMPDIR="$T/tmux[1]" XDG_RUNTIME_DIR=$T/run
    mkdir -p "$TMUX_TMPDIR/tmux-1" "$XDG_RUNTIME_DIR"
    for name in "$TMUX_TMPDIR/tmux-1/default" "$XDG_RUNTIME_DIR"/{bus,docker.sock,unknown}; do
        start_socket_listener "$name"
    done
    assert_success mrw allow "$XDG_RUNTIME_DIR/docker.sock"
    mock_kernel FAKE_LANDLOCK_ABI=4
    assert_connect_denied "$TMUX_TMPDIR/tmux-1/default"
    assert_connect_denied "$XDG_RUNTIME_DIR/bus"
    assert_connect_allowed "$XDG_RUNTIME_DIR/docker.sock"
    assert_connect_allowed "$XDG_RUNTIME_DIR/unknown"
}

generate_provider_tests native landlock
run_tests "$@"
