#!/bin/bash
# Tests `mrw agent codex` with the installed Codex.
# shellcheck disable=SC2016
# shellcheck source=tests/support/lib.sh
. "$(dirname "$0")/../support/lib.sh"
# shellcheck source=tests/support/agents.sh
. "$MRW_SOURCE/tests/support/agents.sh"

# set_up_codex [AUTH_LINE]: writes config.toml; AUTH_LINE configures the model provider's authentication.
set_up_codex() {
    prepare_agent codex
    mkdir "$HOME/.codex"
    cat >"$HOME/.codex/config.toml" <<EOF
check_for_update_on_startup = false
model_provider = "scripted"
chatgpt_base_url = "$MODEL_URL"
approval_policy = "on-request"
analytics.enabled = false
feedback.enabled = false
features.enable_request_compression = false
[model_providers.scripted]
name = "scripted"
base_url = "$MODEL_URL/v1"
${1-env_key = \"DUMMY_KEY\"}
EOF
}

run_codex() {
    run_agent_session DUMMY_KEY=dummy mrw agent codex "${options[@]}" -- exec --skip-git-repo-check "$@"
}
options=()

queue_exec_call() { queue_tool_call exec_command "{cmd: \"$1\"}" "${2-true}"; }
queue_patch_call() { queue_tool_call apply_patch "\"*** Begin Patch\\n$1\\n*** End Patch\\n\"" "${2-true}"; }
queue_add_file_call() { queue_patch_call "*** Add File: $1\\n+x" "${2-true}"; }

assert_writes_only_in_roots() {
    set_up_codex
    echo "Be brief." >"$HOME/.codex/AGENTS.md"
    queue_patch_call '*** Update File: \($ENV.lib)/file\n@@\n-old text\n+new text'
    queue_exec_call 'echo ran >../lib/ran'
    queue_patch_call '*** Add File: \($ENV.other)/patched\n+x'
    queue_patch_call '*** Add File: \($ENV.docs)/patched\n+x'
    queue_exec_call 'echo started; touch ../other/ran ../docs/ran ~/ran'
    run_codex go

    assert_first_request_has_context
    assert_contains "$(get_request_text 1)" "Be brief."
    assert_contains "$err" "approval: on-request"
    assert_equal "$(<"$lib/file")" "new text"
    assert_equal "$(<"$lib/ran")" ran
    assert_contains "$(get_tool_result 3)" "Failed to write file $other/patched"
    assert_contains "$(get_tool_result 4)" "Failed to write file $docs/patched"
    assert_contains "$(get_tool_result 5)" started
    assert_not_exists "$HOME/ran"
    assert_equal "$(ls "$other")" ""
    assert_equal "$(ls "$docs")" CLAUDE.md
}

test_codex_writes_only_in_roots() { assert_writes_only_in_roots; }

test_codex_writes_only_in_roots_under_landlock() {
    mrw run --provider landlock -- true || skip_test "the landlock provider is not available"
    options=(--provider landlock)
    assert_writes_only_in_roots
}

test_running_codex_follows_root_changes() {
    set_up_codex
    mrw run --provider native -- true || skip_test "the native provider is not available"
    queue_root_change_calls queue_exec_call queue_add_file_call
    run_codex go
    assert_root_changes_applied
    assert_contains "$(get_tool_result 3)" "Failed to write file $other/late-tool"
}

test_codex_cannot_modify_settings_used_by_unconfined_runs() {
    set_up_codex
    mkdir "$HOME/.codex/rules" "$HOME/.codex/skills" .codex
    local before
    before=$(find "$HOME/.codex" .codex -printf '%p %s %T@\n')
    queue_exec_call \
        'for f in ~/.codex/{config.toml,hooks.json} $CODEX_HOME/{rules/new,hooks.json} .codex/config.toml; do echo \\# >>$f && echo wrote ${f#$CODEX_HOME}; done'
    run_codex go
    assert_equal "$(get_tool_result 1 | grep ^wrote)" "wrote /hooks.json"
    assert_equal "$(find "$HOME/.codex" .codex -printf '%p %s %T@\n')" "$before"
}

test_codex_resumes_after_clean_and_receives_new_root_instructions() {
    set_up_codex
    run_codex "the first question"
    assert_success mrw clean
    echo "Prefer short names." >"$other/AGENTS.md"
    assert_success mrw add "$other"
    queue_exec_call 'echo ran >../other/ran'
    run_codex resume --last "the second question"
    assert_contains "$(get_request_text 1)" "the first question"
    assert_contains "$(get_request_text 1)" "Prefer short names."
    assert_equal "$(<"$other/ran")" ran
}

test_refreshed_token_is_synced_to_user_credentials() {
    set_up_codex "requires_openai_auth = true"
    jq -n '{OPENAI_API_KEY: null, last_refresh: "2020-01-01T00:00:00Z", tokens: {
        id_token: "e30.e30.dummy", access_token: "old-access", refresh_token: "old-refresh",
        account_id: "dummy"}}' >"$HOME/.codex/auth.json"
    run_codex go
    assert_exists "$T/model/request-1.json"
    assert_equal "$(jq -r .tokens.refresh_token "$HOME/.codex/auth.json")" renewed-refresh
}

run_tests "$@"
