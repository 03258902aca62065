#!/bin/bash
# Tests `mrw tree`, `mrw watch` and the files.* RPC methods.
source "$(dirname "$0")/../support/lib.sh"
source "$MRW_SOURCE/tests/support/context.sh"

test_tree_prints_primary_and_granted_roots() {
    mkdir -p ../lib/src/deep/deeper ../gone
    touch .git/HEAD main.c ../lib/{README,src/a.c}
    ln -s src ../lib/link
    assert_success mrw add ../lib --alias core
    assert_success mrw add ../gone
    rmdir ../gone
    assert_success mrw tree
    assert_equal "$out" "$HOME/code/app  (primary)
├── .git/
└── main.c

$HOME/code/lib  (core)
├── README
├── link@
└── src/
    ├── a.c
    └── deep/"
    assert_contains "$err" "gone is missing"
    assert_equal "$(mrw tree core src --depth 3)" "$(mrw tree ../lib/src --depth 3)"
    assert_contains "$(mrw tree 1 --depth 3)" deeper/
}

test_list_reports_truncation_and_paginates_all_entries() {
    touch ../lib/f{01..20} ../lib/{'50% off',zz} $'../lib/g\xff'
    assert_success mrw add ../lib
    assert_success mrw tree 1 --limit 3
    assert_contains "$out" "... 20 more (3 of 23 shown)"

    local names=() page='{"next":null}'
    for _ in {1..12}; do
        assert_rpc_success files.list "$(jq -c '{root: "1", limit: 2, cursor: .next}' <<<"$page")"
        page=$out
        mapfile -t -O "${#names[@]}" names < <(query_output '.entries[].name')
    done
    assert_equal "$(query_output '[.total, .limit, .truncated, .next]')" '[23,2,false,null]'
    assert_equal "${names[*]}" "50% off $(echo f{01..20}) g\\xff zz"
    assert_rpc_success files.list '{"root":"1","limit":1000000}'
    assert_equal "$(query_output .limit)" 2000
}

test_list_resolves_symlink_type_only_inside_root() {
    echo 12345 >../lib/file
    echo "a long secret" >../other/secret
    mkfifo ../lib/pipe
    ln -s file ../lib/inside
    ln -s ../other/secret ../lib/outside
    ln -s none ../lib/dangling
    touch -d @1700000000 ../lib/file
    assert_success mrw add ../lib
    assert_rpc_success files.list '{"root":"1"}'
    assert_equal "$(query_output '[.entries[] | "\(.name) \(.type) \(.symlink)"] | join(", ")')" \
        "dangling symlink true, file file false, inside file true, outside symlink true, pipe other false"
    assert_rpc_success files.stat '{"root":"1","path":"inside"}'
    assert_equal "$(query_output '[.type, .symlink, .size, .modifiedMs]')" '["file",true,6,1700000000000]'
    assert_success mrw tree 1 file --stat
    assert_contains "$out" "lib/file: file, 6 bytes"
}

test_read_returns_200_lines_or_byte_range() {
    seq 200 >../lib/exact
    seq 201 >../lib/long
    printf 'a\0\xffb' >../lib/binary
    assert_success mrw add ../lib
    assert_rpc_success files.read '{"root":"1","path":"exact"}'
    assert_equal "$(query_output .truncated)" false
    assert_rpc_success files.read '{"root":"1","path":"long"}'
    assert_equal "$(query_output .truncated)" true
    assert_equal "$(query_output .text)" "$(seq 200)"
    assert_rpc_success files.read '{"root":"1","path":"long","offset":2,"length":3}'
    assert_equal "$(query_output '[.text, .truncated]')" '["2\n3",true]'
    assert_rpc_success files.read '{"root":"1","path":"long","offset":9000000000}'
    assert_equal "$(query_output '[.text, .truncated]')" '["",false]'
    assert_rpc_success files.read '{"root":"1","path":"binary"}'
    assert_equal "$(query_output .base64)" "$(base64 ../lib/binary)"
    assert_success mrw tree 1 long
    assert_equal "$out" "$(seq 200)"
    assert_contains "$err" "--offset 692"
    assert_equal "$(mrw tree ../lib/long --offset 692)" 201
}

test_read_limits_length_and_does_not_block_on_fifo() {
    yes ✓ | tr -d '\n' | head -c 900000 >../lib/one-line || true
    truncate -s 2G ../lib/huge
    mkfifo ../lib/pipe
    assert_success mrw add ../lib
    assert_rpc_success files.read '{"root":"1","path":"one-line"}'
    assert_equal "$(query_output '[.length, .truncated, has("text")]')" '[262143,true,true]'
    assert_rpc_success files.read '{"root":"1","path":"huge","length":2000000000}'
    assert_equal "$(query_output '[.length, .size]')" '[262144,2147483648]'
    assert_rpc_error not-a-file files.read '{"root":"1","path":"pipe"}'
    assert_rpc_error not-a-directory files.list '{"root":"1","path":"pipe"}'
    assert_rpc_error missing files.read '{"root":"1","path":"none"}'
}

test_files_methods_deny_paths_outside_root() {
    mkdir ../lib/sub ../lib2
    touch ../lib/sub/f
    ln -s ../other ../lib/out
    ln -s ../lib2 ../lib/to-another-root
    assert_success mrw add ../lib ../lib2
    assert_rpc_success files.read '{"root":"1","path":"sub/../sub/f"}'
    local method path
    for method in files.{list,stat,read,watch}; do
        for path in .. sub/../../other out to-another-root /etc; do
            assert_rpc_error denied "$method" "{\"root\":\"1\",\"path\":\"$path\"}"
        done
        assert_rpc_error denied "$method" "{\"path\":\"$HOME/code/lib/out\"}"
        assert_rpc_error not-found "$method" "{\"path\":\"$HOME/code/other\"}"
    done
    assert_error_code denied mrw tree 1 ..
    assert_error_code denied mrw tree ../lib/out
    assert_error_code not-found mrw tree ../other
}

test_redirected_or_missing_root_is_rejected() {
    ln -s lib ../link
    assert_success mrw add ../link ../other
    ln -sfn other ../link
    assert_error_code redirected mrw tree 1
    assert_rpc_error redirected files.list "{\"path\":\"$HOME/code/lib\"}"
    assert_rpc_error redirected files.list "{\"path\":\"$HOME/code/link\"}"
    rm ../link
    assert_error_code missing mrw watch 1
}

test_tree_continues_after_unreadable_directory() {
    ((EUID != 0)) || skip_test "uid 0 bypasses directory permissions"
    mkdir -m 0 closed
    touch later
    assert_success mrw tree
    assert_contains "$out" "closed/  (Permission denied)"
    assert_contains "$out" later
}

test_terminal_output_escapes_names_and_contents() {
    printf 'one\e[2J\r\ntwo\n' >$'name\e[2J'
    NO_COLOR=1 run_in_pty 'mrw tree; mrw tree name*; mrw tree --json'
    assert_contains "$out" 'name\x1b[2J'
    assert_contains "$out" 'one\x1b[2J'
    assert_not_contains "$out" $'\e'
}

test_listing_large_directory_bounds_daemon_memory() {
    [[ -r /proc/self/status ]] || skip_test "/proc/self/status is not readable"
    ! grep -q '__[at]san_init' "$MRW_BUILD/bin/mrw" ||
        skip_test "sanitizer overhead invalidates the memory limit"
    # Buffering 25,000 names of 250 bytes would use as much memory as the benchmark's 100,000 entries.
    context-host fill ../lib 25000 250
    assert_success mrw add ../lib
    assert_rpc_success files.list '{"root":"1","limit":2000}'
    assert_equal "$(query_output '[.total, (.entries | length)]')" '[25000,2000]'
    local peak_rss_kb
    peak_rss_kb=$(awk '/^VmHWM/ { print $2 }' "/proc/$(mrw daemon status --json | jq .pid)/status")
    ((peak_rss_kb < 12 * 1024)) || fail_test "daemon peak RSS is $peak_rss_kb kB, expected under 12 MiB"
}

# start_watch NAME [DIR]: runs `mrw watch` with stdout in $T/NAME, and sets $watcher_pid.
start_watch() {
    mrw watch "${@:2}" >"$T/$1" 2>"$T/$1.err" &
    watcher_pid=$!
    at_exit kill_watcher "$watcher_pid"
    wait_for_event "$1" '"event":"watching"'
}

kill_watcher() { kill -KILL "$1" 2>/dev/null && wait "$1" 2>/dev/null; }
wait_for_event() { wait_until grep -qs -- "$2" "$T/$1"; }

# assert_watch_error CODE: asserts that $watcher_pid writes error CODE to $T/files and exits 1.
assert_watch_error() {
    wait_for_event files "\"event\":\"ended\",\"error\":{\"code\":\"$1\""
    assert_exit_status 1 wait "$watcher_pid"
}

test_watch_streams_scope_events() {
    start_watch scope
    assert_success mrw add ../lib
    wait_for_event scope '{"event":"scope","grants":true}'
    assert_success mrw alias 1 core
    wait_for_event scope '{"event":"scope","grants":false}'
}

test_watch_streams_events_of_direct_children_only() {
    mkdir ../lib/sub
    assert_success mrw add ../lib
    start_watch files ../lib
    touch ../lib/sub/deeper ../other/outside ../lib/f
    wait_for_event files "{\"event\":\"created\",\"directory\":\"$HOME/code/lib\",\"name\":\"f\"}"
    echo more >>../lib/f
    wait_for_event files '"changed".*"name":"f"'
    assert_success mrw add ../other
    mv ../lib/f ../lib/g
    wait_for_event files '"removed".*"name":"f"'
    wait_for_event files '"created".*"name":"g"'
    assert_not_contains "$(<"$T/files")" deeper
    assert_not_contains "$(<"$T/files")" outside
}

test_removing_root_terminates_watch() {
    assert_success mrw add ../lib
    start_watch files 1
    assert_success mrw remove 1
    touch ../lib/after
    assert_watch_error not-found
    assert_not_contains "$(<"$T/files")" after
}

test_redirecting_root_terminates_watch() {
    ln -s lib ../link
    assert_success mrw add ../link
    start_watch files 1
    ln -sfn other ../link
    touch ../lib/after
    wait_for_event files '"event":"ended"'
    assert_exit_status 1 wait "$watcher_pid"
    assert_not_contains "$(<"$T/files")" after
}

test_renaming_root_ancestor_terminates_watch() {
    mkdir -p ../group/root
    assert_success mrw add ../group/root
    start_watch files 1
    mv ../group ../moved
    assert_watch_error missing
}

test_deleting_directory_terminates_watch() {
    mkdir sub
    start_watch files sub
    rmdir sub
    assert_watch_error missing
}

test_stopping_daemon_terminates_watch() {
    start_watch files .
    assert_success mrw daemon stop
    assert_watch_error daemon-unavailable
}

test_stopped_watcher_overflows_without_blocking_other_clients() {
    assert_success mrw add ../lib
    start_watch stuck 1
    kill -STOP "$watcher_pid"
    local stopped_pid=$watcher_pid
    start_watch files 1
    context-host fill ../lib 6000 250
    assert_success mrw alias 1 core
    wait_for_event files '"event":"scope"'
    wait_until sh -c "touch ../lib/last && grep -q last '$T/files'"
    kill -CONT "$stopped_pid"
    wait_for_event stuck '"event":"overflow"'
}

run_tests "$@"
