#!/bin/bash
# Tests `mrw hook claude` with events in Claude Code's format. tests/hosts runs Claude Code itself.
# shellcheck disable=SC2016
# shellcheck source=tests/support/lib.sh
. "$(dirname "$0")/../support/lib.sh"

set_up_hook() {
    require_programs jq
    unset CLAUDE_CONFIG_DIR CLAUDE_CODE_SHELL
    export CLAUDE_PROJECT_DIR=${1-$PWD} SHELL=/bin/bash MRW_HOOK_SETTINGS_VERSION=2
    assert_success mrw add "$HOME/code/lib"
}

# format_event NAME MEMBERS [JQ_ARGUMENT...]
format_event() {
    jq -nc "${@:3}" --arg name "$1" '{hook_event_name: $name, session_id: "s1", cwd: $ENV.PWD,
        transcript_path: "\($ENV.HOME)/.claude/projects/app/s1.jsonl"}'" + {$2}"
}

run_hook() { assert_success mrw hook claude <<<"$(format_event "$@")"; }
get_hook_output() { jq -r ".hookSpecificOutput.$1 // empty" <<<"$out"; }
send_session_start() { run_hook SessionStart "source: \"$1\""; }
send_post_read() {
    run_hook PostToolUse "tool_name: \"Read\", tool_input: {file_path: \$path}, ${2-}" --arg path "$1"
}

# send_pre_tool_use PATH [TOOL [KEY]]
send_pre_tool_use() {
    run_hook PreToolUse "tool_name: \"${2-Write}\", tool_input: {${3-file_path}: \$path}" --arg path "$1"
}

assert_tool_allowed() {
    send_pre_tool_use "$@"
    assert_equal "$out" ""
}

assert_tool_denied() {
    send_pre_tool_use "$@"
    assert_equal "$(get_hook_output permissionDecision)" deny
}

# rewrite_command COMMAND: sends a Bash PreToolUse event and sets $command to the rewritten COMMAND.
rewrite_command() {
    run_hook PreToolUse 'tool_name: "Bash", tool_input: {$command, timeout: 5}' --arg command "$1"
    command=$(get_hook_output updatedInput.command)
}

test_file_tools_are_checked_and_never_auto_approved() {
    set_up_hook
    assert_tool_allowed "$HOME/code/lib/new/file"
    assert_tool_allowed "$HOME/code/other/file" Read
    assert_tool_denied "$HOME/code/other/file"
    assert_contains "$(get_hook_output permissionDecisionReason)" "mrw add"
    assert_tool_denied "$HOME/code/other/file" Edit
    assert_tool_denied "$HOME/code/other/file" NotebookEdit notebook_path
    assert_tool_denied relative
    assert_tool_denied "dir" PowerShell command
}

# assert_decision EXPECTED TOOL [INPUT]
assert_decision() {
    run_hook PreToolUse "tool_name: \"$2\", tool_input: {${3-}}"
    assert_equal "$(get_hook_output permissionDecision)" "$1"
}

test_tool_outside_the_allowlist_requires_approval() {
    set_up_hook
    assert_decision ask FutureTool
    assert_decision ask Artifact 'action: "read_asset", out_dir: "\($ENV.HOME)/code/other"'
    assert_decision ask CronCreate 'durable: true'
    local tool
    for tool in CronCreate Grep Monitor Skill Agent EnterWorktree mcp__server__tool; do
        assert_decision "" "$tool"
    done
}

test_outdated_settings_are_reported_and_require_approval() {
    set_up_hook
    send_session_start startup
    assert_equal "$(jq .systemMessage <<<"$out")" null
    unset MRW_HOOK_SETTINGS_VERSION
    send_session_start startup
    assert_contains "$(jq -r .systemMessage <<<"$out")" "mrw hook claude --settings"
    local tool
    for tool in Skill Agent Workflow EnterWorktree ExitWorktree; do
        assert_decision ask "$tool"
    done
    assert_tool_allowed "$PWD/file"
}

# write_definition PATH FRONTMATTER: waits first, since ctime has the resolution of a kernel tick.
write_definition() {
    sleep 0.05
    mkdir -p "$(dirname "$1")"
    printf -- '---\n%s\n---\nExplain React hooks.\n' "$2" >"$1"
    sleep 0.05
}

test_definition_that_gains_commands_requires_approval_until_restart() {
    set_up_hook
    local frontmatter
    for frontmatter in 'hooks: {}' 'mcpServers: []' '"\x68ooks": {}'; do
        send_session_start startup
        write_definition .claude/agents/team/review.md 'description: Reviews.'
        assert_decision "" Agent
        write_definition .claude/agents/team/review.md "$frontmatter"
        assert_decision ask Agent
        assert_contains "$(get_hook_output permissionDecisionReason)" "$PWD/.claude/agents/team/review.md"
        send_session_start resume
        assert_decision "" Agent
    done
}

test_nested_definition_requires_approval_after_deletion_and_clear() {
    set_up_hook
    send_session_start startup
    write_definition "$HOME/.claude/skills/own/SKILL.md" 'hooks: {}'
    assert_decision "" Skill
    write_definition src/.claude/skills/new/SKILL.md 'hooks: {}'
    assert_tool_allowed "$PWD/src/file" Read
    rm -r src
    assert_decision ask Skill
    run_hook SessionStart 'source: "clear", session_id: "s2"'
    run_hook PreToolUse 'tool_name: "Skill", tool_input: {}, session_id: "s2"'
    assert_equal "$(get_hook_output permissionDecision)" ask
}

test_worktree_is_reused_and_uncommitted_changes_are_preserved() {
    require_programs git
    git init -q && git commit -q --allow-empty -m initial
    set_up_hook
    local path=$PWD/.claude/worktrees/fix+typo remove_event
    remove_event=$(format_event WorktreeRemove 'worktree_path: $path' --arg path "$path")
    run_hook WorktreeCreate 'name: "fix/typo"'
    assert_equal "$out" "$path"
    touch "$path/file"
    run_hook WorktreeCreate 'name: "fix/typo"'
    assert_exit_status 128 mrw hook claude <<<"$remove_event"
    rm "$path/file"
    assert_success mrw hook claude <<<"$remove_event"
    assert_not_exists "$path"
    run_hook WorktreeCreate 'name: "fix/typo"'
    assert_equal "$(git -C "$path" branch --show-current)" worktree-fix+typo
    assert_exit_status 128 mrw hook claude <<<"$(format_event WorktreeCreate 'name: ".."')"
}

test_path_is_checked_after_lexical_and_symlink_resolution() {
    set_up_hook
    mkdir -p a/b ../other/deep
    ln -s a/b in
    ln -s ../other/deep out
    assert_tool_denied "$PWD/out/file"
    assert_tool_denied "$PWD/out/../file"
    assert_tool_denied "$PWD/in/../../file"
    assert_tool_allowed "$PWD/a/../file"
}

test_cap_matches_tool_name() {
    set_up_hook
    assert_success mrw cap Write
    assert_tool_denied "$HOME/code/lib/file"
    assert_tool_allowed "$HOME/code/lib/file" Edit
}

test_plans_and_memory_are_writable_and_settings_are_denied() {
    set_up_hook
    assert_tool_allowed "$HOME/.claude/plans/plan.md"
    assert_tool_allowed "$HOME/.claude/projects/app/memory/MEMORY.md"
    assert_tool_denied "$HOME/.claude/projects/elsewhere/memory/MEMORY.md"
    assert_tool_denied "$HOME/.claude/plans/../settings.json"
    assert_tool_denied "$HOME/.claude/settings.json"
}

test_rewritten_command_runs_once_confined_and_preserves_exit_status() {
    set_up_hook
    rewrite_command $'echo "it\'s $((1 + 1))" >>../lib/log\ntouch ../other/file; exit 7 # \\'
    assert_equal "$(get_hook_output permissionDecision)" ""
    assert_equal "$(get_hook_output updatedInput.timeout)" 5
    assert_exit_status 7 bash -c "exit() { :; }; $command"
    assert_equal "$(<../lib/log)" "it's 2"
    assert_not_exists ../other/file
}

test_command_is_not_executed_when_mrw_run_fails() {
    set_up_hook
    rewrite_command 'touch ../other/file'
    MRW_HOME=/dev/null/state assert_exit_status 125 bash -c "$command"
    assert_not_exists ../other/file
}

test_command_containing_mrw_path_requires_approval() {
    set_up_hook
    rewrite_command "$(realpath "$MRW_BUILD/bin")/m''rw run -- true"
    assert_equal "$(get_hook_output permissionDecision)" ask
}

test_mrw_executable_in_writable_root_blocks_commands() {
    set_up_hook
    cp "$MRW_BUILD/bin/mrw" .
    assert_exit_status 2 ./mrw hook claude \
        <<<"$(format_event PreToolUse 'tool_name: "Bash", tool_input: {command: "true"}')"
    assert_contains "$err" "could replace"
}

test_primary_is_unchanged_after_chdir_and_new_git_directory() {
    mkdir -p src/generated
    set_up_hook "$PWD/src"
    assert_success mrw protect src/generated
    send_session_start startup
    mkdir src/.git
    cd ../other
    local source
    for source in clear compact resume; do
        send_session_start "$source"
        assert_tool_denied "$HOME/code/app/src/generated/file"
        assert_tool_denied "$HOME/code/other/file"
        assert_tool_allowed "$HOME/code/lib/file"
    done
    rewrite_command true
    assert_contains "$command" "-w '$HOME/code/app' "
}

test_primary_is_unchanged_after_git_directory_removal() {
    require_programs jq
    mkdir src ../.git
    export CLAUDE_PROJECT_DIR=$PWD/src MRW_HOOK_SETTINGS_VERSION=2
    send_session_start startup
    rmdir .git
    assert_tool_denied "$HOME/code/other/file"
    # A former git top level remains the primary in a new session.
    send_session_start startup
    assert_equal "$(jq -r .systemMessage <<<"$out")" null
    assert_tool_allowed "$HOME/code/app/file"
    assert_tool_denied "$HOME/code/other/file"
    # After `mrw forget`, the running session keeps its primary, and a new session reports the change.
    assert_success mrw forget "$HOME/code/app"
    assert_tool_denied "$HOME/code/other/file"
    send_session_start startup
    assert_contains "$(jq -r .systemMessage <<<"$out")" "$HOME/code,"
    assert_tool_allowed "$HOME/code/other/file"
}

test_context_is_sent_once_and_resent_after_compaction_or_to_subagent() {
    set_up_hook
    mkdir ../lib/deep
    echo "Top rule." >../lib/AGENTS.md
    echo "Deep rule." >../lib/deep/AGENTS.md
    send_session_start startup
    assert_contains "$(get_hook_output additionalContext)" "$(mrw context)"
    assert_contains "$(get_hook_output additionalContext)" "Top rule."
    send_post_read "$HOME/code/lib/deep/file"
    assert_contains "$out" "Deep rule."
    assert_not_contains "$out" "Top rule."
    send_post_read "$HOME/code/lib/deep/file"
    assert_equal "$out" ""
    send_session_start resume
    assert_not_contains "$out" "Top rule."
    send_post_read "$PWD/file" 'agent_id: "a1"'
    assert_contains "$out" "Top rule."
    send_session_start compact
    assert_contains "$out" "Top rule."
}

test_missing_or_removed_root_is_reported_to_user_and_model() {
    set_up_hook
    send_session_start startup
    rmdir ../lib
    send_post_read "$PWD/file"
    assert_contains "$(jq -r .systemMessage <<<"$out")" code/lib
    assert_success mrw remove 1
    send_post_read "$PWD/file"
    assert_contains "$(get_hook_output additionalContext)" "no additional roots"
}

test_long_instructions_are_split_into_chunks_of_10000_characters() {
    set_up_hook
    seq -f 'Rule number %g.' 1500 >../lib/AGENTS.md
    local combined_context='' chunk
    send_session_start startup
    while [[ $out ]]; do
        chunk=$(get_hook_output additionalContext)
        ((${#chunk} <= 10000)) || fail_test "chunk has ${#chunk} characters, expected at most 10000"
        combined_context+=$chunk$'\n'
        send_post_read "$PWD/file"
    done
    assert_equal "$(grep -c '^Rule number' <<<"$combined_context")" 1500
}

test_reload_of_writable_settings_is_blocked() {
    set_up_hook
    run_hook ConfigChange 'source: "local_settings"'
    assert_equal "$(jq -r .decision <<<"$out")" block
    run_hook ConfigChange 'source: "user_settings", file_path: "\($ENV.HOME)/.claude/settings.json"'
    assert_equal "$out" ""
    ln -s ~/code/lib/settings.json ~/.claude
    run_hook ConfigChange 'source: "user_settings", file_path: "\($ENV.HOME)/.claude/settings.json"'
    assert_equal "$(jq -r .decision <<<"$out")" block
}

test_project_settings_change_other_than_permissions_blocks_tools() {
    set_up_hook
    send_session_start startup
    mkdir .claude
    echo '{"permissions": {"allow": ["Read"]}}' >.claude/settings.local.json
    assert_tool_allowed "$PWD/file"
    local read_event
    read_event=$(format_event PreToolUse 'tool_name: "Read", tool_input: {}')
    echo '{"disableAllHooks": true}' >.claude/settings.local.json
    send_session_start compact
    assert_exit_status 2 mrw hook claude <<<"$read_event"
    assert_contains "$err" "could disable this hook"
    assert_exit_status 2 mrw hook claude <<<"$(format_event ConfigChange 'source: "user_settings"')"
    rm .claude/settings.local.json
    assert_tool_allowed "$PWD/file"
    echo '{"model": "other"}' >.claude/settings.json
    assert_exit_status 2 mrw hook claude <<<"$read_event"
    send_session_start resume
    assert_tool_allowed "$PWD/file"
}

test_clear_event_does_not_accept_changed_settings() {
    set_up_hook
    send_session_start startup
    mkdir .claude
    echo '{"disableAllHooks": true}' >.claude/settings.local.json
    run_hook SessionStart 'source: "clear", session_id: "s2"'
    local read_event
    read_event=$(format_event PreToolUse 'tool_name: "Read", tool_input: {}, session_id: "s2"')
    assert_exit_status 2 mrw hook claude <<<"$read_event"
    rm .claude/settings.local.json
    assert_success mrw hook claude <<<"$read_event"
}

test_nul_and_lone_surrogates_in_content_are_accepted() {
    set_up_hook
    local text
    text=$(format_event PreToolUse 'tool_name: "Write", tool_input: {file_path: "\($ENV.PWD)/f", content: "@"}')
    assert_success mrw hook claude <<<"${text/@/\\u0000\\ud83d \\udc00 \\ud83d\\ude00}"
    assert_equal "$out" ""
}

test_every_hook_error_exits_2() {
    set_up_hook
    local input write_event
    write_event=$(format_event PreToolUse 'tool_name: "Write", tool_input: {file_path: "/nowhere"}')
    for input in '' '{' '[]' "$(format_event Stop '')" "$(format_event PreToolUse '')" \
        "$(format_event PreToolUse 'tool_name: "Write", tool_input: {}')" \
        "$(format_event PreToolUse 'tool_name: "Bash", tool_input: {command: 1}')" \
        "$(format_event SessionStart 'session_id: "../x"')"; do
        assert_exit_status 2 mrw hook claude <<<"$input"
        assert_contains "$err" "mrw: usage: "
    done
    assert_success mrw hook claude <<<"$write_event"
    assert_exit_status 2 mrw hook codex <<<"$write_event"
    assert_exit_status 2 env -u CLAUDE_PROJECT_DIR mrw hook claude <<<"$write_event"
    MRW_HOME=/dev/null/state assert_exit_status 2 mrw hook claude <<<"$write_event"
    assert_exit_status 2 sh -c 'mrw hook claude >/dev/full' <<<"$write_event"
}

test_documented_settings_match_settings_output() {
    require_programs jq
    assert_success mrw hook claude --settings
    assert_equal "$(sed -n '/^## The hook/,/^```$/p' "$MRW_SOURCE/docs/agents.md" |
        sed '1,/^```json/d;$d' | jq -S .)" \
        "$(jq -S . <<<"${out//$(realpath "$MRW_BUILD/bin")//usr/local/bin}")"
}

run_tests "$@"
