# shellcheck shell=bash
# Helpers for tests that run a real agent. The agent gets a temporary HOME, a cleared environment, a dummy API
# key, and a network namespace that contains only a mock model server.

PATH=$PATH:/usr/sbin # for ip
AGENTS_BIN=${MRW_TOOLS:-/var/tmp/mrw-tools}/agents/node_modules/.bin
readonly MODEL_URL=http://127.0.0.1:18080

# Sets $app (the primary), $lib (a root), $docs (a read-only root) and $other (not a root).
prepare_agent() {
    require_programs jq node ip unshare
    [[ -x $AGENTS_BIN/$1 ]] || skip_test "$1 is not installed: run .ci/install/agents"
    run_in_network_namespace true 2>/dev/null || skip_test "network namespaces are not available"
    # shellcheck disable=SC2034
    app=$PWD lib=$HOME/code/lib docs=$HOME/code/docs other=$HOME/code/other
    mkdir "$docs" "$T/model"
    echo "Indent with three spaces." >"$lib/AGENTS.md"
    echo "Write in the present tense." >"$docs/CLAUDE.md"
    echo "old text" >"$lib/file"
    assert_success mrw add "$lib"
    assert_success mrw add "$docs" --access read-only
}

run_in_network_namespace() {
    if ((EUID == 0)); then
        unshare --net sh -c 'ip link set lo up && exec "$@"' sh "$@"
    else
        unshare --net --map-current-user --keep-caps sh -c \
            'ip link set lo up && exec setpriv --inh-caps=-all --ambient-caps=-all "$@"' sh "$@"
    fi
}

# queue_tool_call TOOL INPUT [BEFORE]: queues a tool call as the mock model's next response. INPUT is a jq
# expression that can use $ENV. BEFORE is a shell command to run before responding.
queue_tool_call() {
    app=$app lib=$lib docs=$docs other=$other jq -nc --arg name "$1" --arg before "${3-true}" \
        "{\$name, \$before, input: ($2)}" >>"$T/model/next"
}

# run_agent_session [NAME=VALUE...] COMMAND...: runs COMMAND against the queued tool calls, and asserts that
# it exits 0.
run_agent_session() {
    rm -f "$T"/model/request-*
    touch "$T/model/next"
    mv "$T/model/next" "$T/model/script"
    assert_success run_in_network_namespace env -i HOME="$HOME" MRW_HOME="$MRW_HOME" LC_ALL="$LC_ALL" \
        SHELL=/bin/bash \
        PATH="$MRW_BUILD/bin:$MRW_BUILD/tests/bin:$AGENTS_BIN:$(dirname "$(command -v node)"):/usr/bin:/bin" \
        CLAUDE_CODE_TMPDIR="$T" DISABLE_TELEMETRY=1 DISABLE_ERROR_REPORTING=1 DISABLE_AUTOUPDATER=1 \
        CLAUDE_CODE_DISABLE_NONESSENTIAL_TRAFFIC=1 ANTHROPIC_BASE_URL=$MODEL_URL \
        CODEX_REFRESH_TOKEN_URL_OVERRIDE=$MODEL_URL/oauth/token \
        scripted-model "$T/model" timeout 120 env "$@"
}

# get_request_text N: prints every string in the Nth request to the model.
get_request_text() { jq -r '.. | strings' "$T/model/request-$1.json"; }

# get_tool_result N: prints the result of the Nth tool call, as sent to the model.
get_tool_result() {
    jq -r '[.. | objects | select(.type | strings | test("^tool_result$|call_output$"))] | last |
        .content // .output | .. | strings' "$T/model/request-$(($1 + 1)).json"
}

# queue_root_change_calls QUEUE_SHELL_CALL QUEUE_WRITE_CALL: queues four tool calls that write in $other, a
# root only during the first two. The arguments take a command or a jq path, and a BEFORE command.
# shellcheck disable=SC2016
queue_root_change_calls() {
    "$2" '\($ENV.other)/tool' "mrw add $other"
    "$1" 'touch ../other/shell'
    "$2" '\($ENV.other)/late-tool' "mrw remove $other"
    "$1" 'touch ../other/late-shell'
}

assert_root_changes_applied() {
    assert_equal "$(ls "$other")" $'shell\ntool'
    assert_contains "$(get_tool_result 4)" "Read-only file system"
}

assert_first_request_has_context() {
    local text
    text=$(get_request_text 1)
    assert_contains "$text" "$lib/AGENTS.md"
    assert_contains "$text" "Indent with three spaces."
    assert_contains "$text" "$docs/CLAUDE.md"
    assert_contains "$text" "Write in the present tense."
    assert_contains "$text" "$(mrw context | grep -F "$docs")"
}
