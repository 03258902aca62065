#!/usr/bin/env bash
# Tests the JSON-RPC protocol over a raw socket: methods, limits and misbehaving clients.
# shellcheck disable=SC2119,SC2317 # optional arguments; functions called by name
# shellcheck source=../support/daemon.sh
source "$(dirname "$0")/../support/daemon.sh"

# Opens a connection for send_request and read_response, on descriptors 3 and 4.
open_connection() {
    mrw list >/dev/null
    mkfifo "$T/to" "$T/from"
    rpc <"$T/to" >"$T/from" &
    at_exit kill_job $!
    exec 3>"$T/to" 4<"$T/from"
}

send_request() { format_request "$@" >&3; }

# read_response JQ_FILTER: reads the next message and sets $out to the result of JQ_FILTER.
read_response() {
    read -r -t 20 out <&4 || fail_test "no response from the daemon within 20 seconds"
    out=$(jq -rc "$1" <<<"$out")
}

assert_response() {
    read_response "$1"
    assert_equal "$out" "$2"
}

complete_write_challenge() {
    send_request remove "$(format_params '"roots":[]')"
    read_response .error.data.challenge
    touch "$MRW_HOME/$out"
}

test_mutation_requires_proof_of_write_once_per_connection() {
    open_connection
    add_params=$(format_params "\"roots\":[{\"path\":\"$HOME/code/lib\",\"alias\":\"l\"}]")
    for method in add remove alias move access protect allow cap stop; do
        send_request "$method" "$add_params"
        assert_response .error.data.code confined
    done
    assert_equal "$(list_root_names)" ""

    # A challenge issued to another connection does not authorize this one.
    other_challenge=$(format_request stop | query_daemon .error.data.challenge)
    touch "$MRW_HOME/$other_challenge"
    send_request add "$add_params"
    read_response .error.data.challenge
    [[ $out == tmp/* && $out != "$other_challenge" ]]

    touch "$MRW_HOME/$out"
    proof=$out
    send_request add "$add_params"
    assert_response '.result.changed[0].alias' l
    assert_not_exists "$MRW_HOME/$proof"
    send_request remove "$(format_params '"roots":[1]')"
    assert_response '.result.changed[0].alias' l
    assert_equal "$(list_root_names)" ""
}

test_stale_notification_precedes_mutation_response() {
    open_connection
    complete_write_challenge
    send_request records "$(format_params)"
    assert_response .result.roots '[]'
    assert_success mrw -w ../other add ../lib
    send_request status
    assert_response '.result | has("pid")' true
    send_request cap "$(format_params '"tools":["bash"]')"
    assert_response .method stale
    assert_response .result.changed '["bash"]'
}

test_change_notification_distinguishes_grants_from_alias_and_order() {
    open_connection
    send_request subscribe "$(format_params)"
    assert_response .result.primary "$PWD"
    assert_success mrw -w ../other add ../lib
    assert_success mrw add ../lib ../other
    assert_success mrw alias 1 shared
    assert_success mrw move 1 2
    assert_error_code duplicate mrw add ../lib
    assert_success mrw access 1 read-only
    for grants in true false false true; do
        assert_response '[.method, .params.primary, .params.grants]' "[\"changed\",\"$PWD\",$grants]"
    done
    assert_success mrw daemon stop
    assert_response .method closing
}

test_revocation_discards_in_flight_result() {
    start_daemon faulty-daemon block "$T/go"
    assert_success mrw add ../lib
    touch ../lib/secret
    format_request files.list "$(format_params "\"path\":\"$HOME/code/lib\"")" >"$T/request"
    rpc <"$T/request" >"$T/response" &
    wait_until grep -q blocked "$T/daemon.log"
    assert_success mrw remove 1
    touch "$T/go"
    wait $!
    jq -e .error "$T/response"
    assert_not_contains "$(<"$T/response")" secret

    assert_success mrw add ../lib
    assert_contains "$(rpc <"$T/request")" secret
}

test_primary_parameter_is_canonicalized_and_validated() {
    assert_success mrw add ../lib
    ln -s app ../link
    for method in records scope subscribe; do
        assert_equal "$(format_request "$method" "{\"primary\":\"$HOME/code/lib/../link/\"}" |
            query_daemon .result.primary)" "$PWD"
    done
    get_scope_error_code() { format_request scope "{\"primary\":$1}" | query_daemon .error.data.code; }
    assert_equal "$(get_scope_error_code '"code/app"')" not-absolute
    assert_equal "$(get_scope_error_code "\"$HOME/absent\"")" missing
    assert_equal "$(get_scope_error_code "\"$HOME\"")" reserved
    assert_equal "$(get_scope_error_code "\"$MRW_HOME\"")" reserved
    assert_equal "$(get_scope_error_code "\"/$(printf 'x%.0s' {1..5000})\"")" unsupported-path
    assert_equal "$(get_scope_error_code 1)" usage
}

test_search_selects_first_registered_directory() {
    mkdir -p a/b
    search_primary() {
        format_request records "{\"primary\":\"$PWD/a\",\"search\":[\"$PWD/a/b\",\"$PWD\"]}" |
            query_daemon .result.primary
    }
    assert_success mrw list
    assert_equal "$(search_primary)" "$PWD/a"
    assert_success mrw add ../lib
    assert_equal "$(search_primary)" "$PWD"
    assert_success mrw -w a/b add ../lib
    assert_equal "$(search_primary)" "$PWD/a/b"
    assert_success mrw -w a/b remove 1
    assert_equal "$(search_primary)" "$PWD"
}

test_workspaces_method_returns_cache_directory_names() {
    assert_success mrw add ../lib
    assert_equal "$(format_request workspaces |
        query_daemon '.result | "\(.cacheDir)/\(.workspaces[].cacheName)"')" \
        "$(format_request records "$(format_params)" | query_daemon .result.site.ownDir)"
}

test_invalid_parameters_leave_records_unchanged() {
    assert_success mrw add ../lib
    open_connection
    complete_write_challenge
    before=$(mrw list --json)
    path_member="\"path\":\"$HOME/code/other\""
    while read -r code method members; do
        send_request "$method" "$(format_params "$members")"
        assert_response '"\(.error.data.code) '"$method"'"' "$code $method"
    done <<END
usage add
usage add "roots":["$HOME/code/other"]
usage add "roots":[{"Path":"$HOME/code/other"}]
usage add "roots":[{$path_member,"access":true}]
usage add "roots":[{$path_member,"access":"READ-ONLY"}]
usage add "roots":[{$path_member}],"acceptRedirect":"no"
not-absolute add "roots":[{"path":"../other"}]
redirected add "roots":[{$path_member,"recordedPath":"/elsewhere"}]
duplicate add "roots":[{$path_member},{$path_member}]
not-found remove "roots":[1,2]
not-found remove "roots":[1.5]
usage remove "roots":[null]
not-absolute remove "roots":["lib"],"cwd":".."
usage alias "root":1,"alias":7
usage move "root":1
usage move "root":1,"position":1e300
not-found move "root":1,"position":0
usage access "root":1
usage protect "paths":[7]
usage cap "tools":["bash"],"remove":1
END
    assert_equal "$(mrw list --json)" "$before"
}

test_all_methods_except_hello_reject_unknown_or_wrong_case_parameter() {
    assert_success mrw add ../lib
    open_connection
    complete_write_challenge
    before=$(mrw list --json)
    methods=$(sed -nE '/struct method \w+_methods\[\] = /,/^};/s/^ *\{(\.name = )?"([a-z.]+)".*/\2/p' \
        "$MRW_SOURCE"/src/daemon/*/*.c | grep -vx hello)
    (($(wc -l <<<"$methods") >= 26)) || fail_test "expected at least 26 methods, found: $methods"
    for method in $methods; do
        for key in dryRun Primary roots.path ""; do
            send_request "$method" "$(format_params "\"$key\":true")"
            assert_response '"\(.error.code) \(.error.message)"' \
                "-32602 the method '$method' has no parameter \"$key\""
        done
    done
    for method in add add.check; do
        send_request "$method" \
            "$(format_params "\"roots\":[{\"path\":\"$HOME/code/other\",\"Access\":\"read-only\"}]")"
        read_response '.error.data | .message + .hint'
        assert_contains "$out" 'no parameter "roots.Access"'
        assert_contains "$out" roots.access
    done
    assert_equal "$(mrw list --json)" "$before"

    send_request hello '{"protocol":4,"compression":"zstd"}'
    assert_response .result.protocol 3
    send_request status "$(format_params)"
    assert_response '.result | has("pid")' true
}

test_add_check_and_find_require_no_proof_of_write() {
    assert_success mrw add ../lib
    ln -s other ../link
    assert_equal "$(format_request add.check "$(format_params "\"roots\":[{\"path\":\"$HOME/code/link\"}]")" |
        query_daemon '.result.changed[0].recordedPath')" "$HOME/code/other"
    assert_equal "$(format_request find "$(format_params "\"root\":\"../lib\",\"cwd\":\"$PWD\"")" |
        query_daemon .result.path)" "$HOME/code/lib"
    assert_equal "$(list_root_names)" lib
}

test_malformed_requests_return_json_rpc_errors_and_keep_connection_open() {
    assert_success mrw list
    {
        echo 'not json'
        echo '[{"jsonrpc":"2.0","id":1,"method":"status"}]'
        echo '{"id":2,"method":"status"}'
        echo '{"jsonrpc":"2.0","id":3,"Method":"status"}'
        echo '{"jsonrpc":"2.0","id":{},"method":"status"}'
        format_request status '[]' 4
        format_request nonsense '{}' '"five"'
        format_request scope '{}' -6.5
        format_request scope "{\"primary\":\"$PWD\\u0000/x\"}"
        format_request scope "{\"primary\":\"$PWD/"$'\xff'"\"}"
        format_request scope "$(format_params '"primary":"/"')"
        format_request status "{\"a\":$(printf '[%.0s' {1..70})$(printf ']%.0s' {1..70})}"
        format_request status "{\"a\":[$(seq -s, 17000)]}"
        printf '\n\r\n{"jsonrpc":"2.0","method":"status"}\n'
        printf '{"jsonrpc":"2.0","id":0,"method":"status"}\r\n'
        printf '{"jsonrpc":"2.0","id":2147483648,"method":"status"}'
    } | query_daemon '"\(.id):\(.error.code)"' | xargs >"$T/responses"
    assert_equal "$(<"$T/responses")" \
        "null:-32700 null:-32600 2:-32600 3:-32600 null:-32600 4:-32600 five:-32601 \
-6.5:-32602 null:-32700 null:-32700 null:-32700 null:-32700 null:-32000 0:null 2147483648:null"
}

test_integer_request_id_round_trips_exactly() {
    assert_success mrw list
    for id in 0 -7 1798905600000000 9007199254740991; do
        assert_contains "$(format_request status '{}' "$id" | rpc)" "\"id\":$id,"
    done
}

test_pipelined_responses_are_in_request_order() {
    assert_success mrw add ../lib
    params=$(format_params)
    for i in {1..600}; do
        if ((i % 50)); then format_request records "$params" "$i"; else format_request scope "$params" "$i"; fi
    done >"$T/requests"
    # The reader is delayed, so the socket buffer fills and the daemon's writes return EAGAIN.
    assert_equal "$(rpc <"$T/requests" | { sleep 0.3 && jq 'select(.result).id'; })" "$(seq 600)"
}

test_fragmented_request_succeeds_and_truncated_request_has_no_effect() {
    assert_success mrw add ../lib
    assert_equal "$(format_request scope "$(format_params)" | rpc --bytewise | jq '.result.roots | length')" 1
    open_connection
    complete_write_challenge
    format_request remove "$(format_params '"roots":[1]')" | head -c -3 >&3
    assert_equal "$(list_root_names)" lib
    exec 3>&-
    assert_response .error.code -32700
    assert_equal "$(list_root_names)" lib
}

test_request_size_is_limited_to_1_mib() {
    assert_success mrw list
    format_padded_request() {
        printf '%*s' $(($1 - $(format_request status | wc -c) + 1)) '' && format_request status
    }
    assert_equal "$(format_padded_request 1048576 | query_daemon .result.protocol)" 3
    assert_equal "$(format_padded_request 1048577 | query_daemon 'select(.error).error.data.code')" too-large
    assert_equal "$(head -c 50000000 /dev/zero | query_daemon 'select(.error).error.data.code')" too-large
}

test_hello_negotiates_lower_protocol_version_or_fails() {
    assert_success mrw list
    assert_equal "$(format_request hello '{"protocol":99}' | query_daemon .result.protocol)" 3
    assert_equal "$(format_request hello '{"protocol":1}' | query_daemon .result.protocol)" 1
    assert_equal "$(format_request hello '{"protocol":0}' | query_daemon .error.data.code)" daemon-unavailable
}

test_connection_from_other_uid_gets_no_response() {
    ((EUID == 0)) || skip_test "switching to another user requires uid 0"
    assert_success mrw list
    cp "$MRW_BUILD/tests/bin/rpc" "$MRW_BUILD/bin/mrw" "$T"
    chmod 755 "$T" "$MRW_HOME"
    chmod 666 "$MRW_HOME/mrw.sock"
    run_as_nobody() {
        ASAN_OPTIONS=detect_leaks=0 setpriv --reuid=nobody --regid="$(id -g nobody)" --clear-groups "$@"
    }
    assert_success run_as_nobody "$T/rpc" < <(format_request status)
    assert_equal "$out" ""
    assert_error_code storage-unavailable run_as_nobody "$T/mrw" list
    assert_contains "$err" "belongs to another user"
    assert_contains "$(format_request status | rpc)" pid
}

# assert_responsive_under_flood KIND COUNT: asserts that during a flood by COUNT clients of KIND, a normal
# client gets responses and the daemon's peak RSS stays under 16,000 kB.
assert_responsive_under_flood() {
    (($(ulimit -Hn) > $2 + 64)) || skip_test "RLIMIT_NOFILE is too low for $2 connections"
    if [[ ! -d ../r1 ]]; then
        mkdir ../r{1..64}
        assert_success mrw add ../r{1..64}
        pid=$(get_daemon_pid)
    fi
    MRW_TIMEOUT_MS=30000 assert_success flood "$1" "$2" "$PWD" "$HOME/code/lib"
    assert_equal "$(get_daemon_pid)" "$pid"
    is_sanitized && return
    rss_kb=$(get_memory_kb "$pid" VmHWM)
    log_measurement "flood of $2 clients, $1: at most $rss_kb kB resident"
    ((rss_kb < 16000)) || fail_test "daemon peak RSS is $rss_kb kB, expected under 16000"
}

test_1000_concurrent_clients_all_get_responses() { assert_responsive_under_flood reads-response 1000; }
test_daemon_stays_responsive_above_connection_limit() { assert_responsive_under_flood idle 2500; }
test_daemon_stays_responsive_with_unread_responses() {
    assert_responsive_under_flood never-reads "$(select_count 200 1000)"
}
test_daemon_stays_responsive_with_unread_errors() {
    assert_responsive_under_flood never-reads-errors "$(select_count 20 1000)"
}
test_daemon_stays_responsive_with_queued_jobs() {
    assert_responsive_under_flood never-reads-jobs "$(select_count 100 1000)"
}
test_daemon_stays_responsive_with_unread_notifications() { assert_responsive_under_flood subscribes 1000; }
test_daemon_stays_responsive_with_unterminated_requests() {
    assert_responsive_under_flood partial-message "$(select_count 40 1000)"
}
test_daemon_stays_responsive_with_many_json_values() {
    assert_responsive_under_flood many-values "$(select_count 40 1000)"
}
test_daemon_stays_responsive_with_long_json_values() {
    assert_responsive_under_flood long-values "$(select_count 20 300)"
}

test_daemon_stays_responsive_with_unread_large_results() {
    head -c 1048576 /dev/zero | tr '\0' '\1' >large
    assert_responsive_under_flood reads-files "$(select_count 20 300)"
    (($(format_request files.read "$(format_params "\"path\":\"$PWD/large\",\"length\":1048576")" |
        rpc | wc -c) > 1048576))
}

test_daemon_stays_responsive_with_concurrent_workspace_listings() {
    assert_success mrw list
    populate "$HOME/code/many" "$(select_count 500 10000)"
    assert_responsive_under_flood lists "$(select_count 10 1000)"
}

test_daemon_stays_responsive_with_low_descriptor_limit() {
    require_programs prlimit
    start_daemon prlimit --nofile=48:48 mrw daemon run
    assert_responsive_under_flood idle 200
}

test_daemon_recovers_from_descriptor_exhaustion() {
    require_programs prlimit
    ! is_sanitized || skip_test "the sanitizer runtime requires additional descriptors"
    assert_success mrw add ../lib
    pid=$(get_daemon_pid)
    has_one_connection() { [[ $(format_request status | query_daemon .result.connections) == 1 ]]; }
    wait_until has_one_connection
    fd_count=$(count_descriptors "$pid")

    for free_fd_count in 0 1 2 3; do
        prlimit --pid "$pid" --nofile=$((fd_count + free_fd_count)):
        MRW_TIMEOUT_MS=300 run_command mrw add ../other
        add_status=$status
        prlimit --pid "$pid" --nofile=1024:
        if ((add_status == 0)); then assert_success mrw remove 2; fi
        assert_equal "$(list_root_names)" lib
    done
    assert_equal "$(get_daemon_pid)" "$pid"
    run_command prlimit --nofile=3 mrw check ../lib/f
    ((status != 0))
}

test_sustained_load_leaks_no_memory_or_descriptors() {
    mkdir ../r{1..8}
    assert_success mrw add ../r{1..8}
    pid=$(get_daemon_pid)
    assert_success traffic "$(select_count 2000 20000)" "$PWD" "$HOME/code/lib"
    rss_kb=$(get_memory_kb "$pid" RssAnon) fd_count=$(count_descriptors "$pid")
    assert_success traffic "$(select_count 4000 360000)" "$PWD" "$HOME/code/lib"
    is_usage_at_baseline() {
        (($(count_descriptors "$pid") <= fd_count)) && { is_sanitized ||
            (($(get_memory_kb "$pid" RssAnon) <= rss_kb + 256)); }
    }
    wait_until is_usage_at_baseline
    log_measurement \
        "$(select_count 4000 360000) requests: heap $rss_kb kB to $(get_memory_kb "$pid" RssAnon) kB," \
        "descriptors $fd_count to $(count_descriptors "$pid")"
}

run_tests "$@"
