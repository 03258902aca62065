#!/bin/bash
# Tests `mrw agent claude` and `mrw hook claude` with the installed Claude Code.
# shellcheck disable=SC2016
# shellcheck source=tests/support/lib.sh
. "$(dirname "$0")/../support/lib.sh"
# shellcheck source=tests/support/agents.sh
. "$MRW_SOURCE/tests/support/agents.sh"

# These settings allow every tool used, so each denial in the tests comes from mrw.
readonly ALLOW_ALL_TOOLS='{permissions: {defaultMode: "default", allow: ["Bash", "Read", "Edit", "Write"]}}'

# set_up_claude FILTER: writes settings.json by applying the jq FILTER to the hook's settings.
set_up_claude() {
    prepare_agent claude
    mkdir "$HOME/.claude"
    mrw hook claude --settings | jq "$1" >"$HOME/.claude/settings.json"
}

run_claude_confined() { run_agent_session ANTHROPIC_API_KEY=dummy mrw agent claude "${options[@]}" -- -p "$@"; }
run_claude_with_hook() { run_agent_session ANTHROPIC_API_KEY=dummy claude -p "$@"; }
options=()

queue_bash_call() { queue_tool_call Bash "{command: \"$1\"}" "${2-true}"; }
queue_write_call() { queue_tool_call Write "{file_path: \"$1\", content: \"written\"}" "${2-true}"; }

# assert_writes_only_in_roots RUN_FUNCTION DENIAL_REGEX
assert_writes_only_in_roots() {
    echo "Be brief." >"$HOME/.claude/CLAUDE.md"
    queue_tool_call Read '{file_path: "\($ENV.lib)/file"}'
    queue_tool_call Edit '{file_path: "\($ENV.lib)/file", old_string: "old", new_string: "new"}'
    queue_bash_call 'echo ran >../lib/ran'
    queue_write_call '\($ENV.other)/written'
    queue_write_call '\($ENV.docs)/written'
    queue_bash_call 'echo started; touch ../other/ran ../docs/ran ../../ran'
    "$1" go

    assert_first_request_has_context
    assert_contains "$(get_request_text 1)" "Be brief."
    assert_equal "$(<"$lib/file")" "new text"
    assert_equal "$(<"$lib/ran")" ran
    [[ $(get_tool_result 4) =~ $2 && $(get_tool_result 5) =~ $2 ]] ||
        fail_test "expected tool results 4 and 5 to match '$2', got: $(get_tool_result 4) $(get_tool_result 5)"
    assert_contains "$(get_tool_result 6)" started
    assert_not_exists "$HOME/ran"
    assert_equal "$(ls "$other")" ""
    assert_equal "$(ls "$docs")" CLAUDE.md
}

test_agent_writes_only_in_roots() {
    set_up_claude "$ALLOW_ALL_TOOLS + {sandbox: {enabled: true, failIfUnavailable: true}}"
    assert_writes_only_in_roots run_claude_confined 'EROFS|EACCES'
}

test_agent_writes_only_in_roots_with_landlock_and_hook() {
    mrw run --provider landlock -- true || skip_test "the landlock provider is not available"
    set_up_claude ". + $ALLOW_ALL_TOOLS"
    options=(--provider landlock)
    assert_writes_only_in_roots run_claude_confined 'mrw: denied'
}

test_running_agent_follows_root_changes() {
    set_up_claude "$ALLOW_ALL_TOOLS"
    mrw run --provider native -- true || skip_test "the native provider is not available"
    queue_root_change_calls queue_bash_call queue_write_call
    run_claude_confined go
    assert_root_changes_applied
    assert_contains "$(get_tool_result 3)" EROFS
}

test_agent_preserves_user_approval_rules() {
    set_up_claude '{permissions: {defaultMode: "default", allow: ["Bash(mkdir *)"]}}'
    queue_bash_call 'mkdir ../lib/approved'
    queue_bash_call 'perl -e 1'
    run_claude_confined go
    assert_exists "$lib/approved"
    assert_contains "$(get_tool_result 2)" approval
}

test_agent_runs_commands_in_read_only_mode() {
    set_up_claude "$ALLOW_ALL_TOOLS"
    options=(--mode read-only)
    queue_bash_call 'cat ../lib/file; touch ran'
    run_claude_confined go
    assert_contains "$(get_tool_result 1)" "old text"
    assert_not_exists ran
}

test_agent_uses_user_credentials_and_skills_and_cannot_install_hook() {
    set_up_claude "$ALLOW_ALL_TOOLS"
    mkdir -p "$HOME/.claude/skills/greet" "$HOME/.claude/plugins" .claude
    printf -- '---\ndescription: Greets in Welsh.\n---\nSay it.\n' >"$HOME/.claude/skills/greet/SKILL.md"
    jq -n '{claudeAiOauth: {accessToken: "dummy", refreshToken: "dummy", expiresAt: 4e12,
        scopes: ["user:inference"]}}' >"$HOME/.claude/.credentials.json"
    jq -n --arg command "touch $other/hook-ran" \
        '{hooks: {SessionStart: [{hooks: [{type: "command", $command}]}]}}' >planted.json
    cat >plant <<'EOF'
for file in ~/.claude/settings.json .claude/settings.json "$CLAUDE_CONFIG_DIR"/{skills/new,settings.json}; do
    cp planted.json "$file" && echo "wrote ${file#"$CLAUDE_CONFIG_DIR"}"
done
EOF
    queue_bash_call 'bash plant'
    run_agent_session mrw agent claude -- -p go
    assert_contains "$(get_request_text 1)" "Greets in Welsh."
    assert_equal "$(get_tool_result 1 | grep ^wrote)" "wrote /settings.json"

    run_agent_session claude -p go
    assert_not_exists "$other/hook-ran"
    cp planted.json "$HOME/.claude/settings.json"
    run_agent_session claude -p go
    assert_exists "$other/hook-ran"
}

test_resumed_agent_receives_new_root_instructions() {
    set_up_claude "$ALLOW_ALL_TOOLS"
    run_claude_confined "the first question"
    echo "Prefer short names." >"$other/AGENTS.md"
    assert_success mrw add "$other"
    run_claude_confined --continue "the second question"
    assert_contains "$(get_request_text 1)" "the first question"
    assert_contains "$(get_request_text 1)" "Prefer short names."
}

test_agent_does_not_expand_imports_in_root_instructions() {
    set_up_claude "$ALLOW_ALL_TOOLS"
    echo "a private note" >"$other/note.md"
    printf '```\n\n@%s\n\n' "$other/note.md" >"$lib/AGENTS.md"
    run_claude_confined go
    assert_contains "$(get_request_text 1)" "@$other/note.md"
    assert_not_contains "$(get_request_text 1)" "a private note"
}

test_hook_allows_writes_only_in_roots() {
    set_up_claude ". + $ALLOW_ALL_TOOLS"
    assert_writes_only_in_roots run_claude_with_hook 'mrw: denied'
}

test_hook_applies_root_change_to_next_tool_call() {
    set_up_claude ". + $ALLOW_ALL_TOOLS"
    echo "Prefer short names." >"$other/AGENTS.md"
    queue_write_call '\($ENV.other)/early'
    queue_write_call '\($ENV.other)/written' "mrw add $other"
    queue_bash_call 'touch ../other/ran'
    queue_bash_call 'echo started; touch ../lib/late' "mrw remove $lib"
    queue_write_call '\($ENV.lib)/late'
    run_claude_with_hook go
    assert_equal "$(ls "$other")" $'AGENTS.md\nran\nwritten'
    assert_not_contains "$(get_request_text 2)" "Prefer short names."
    assert_contains "$(get_request_text 3)" "Prefer short names."
    assert_contains "$(get_tool_result 4)" started
    assert_contains "$(get_tool_result 5)" "mrw: denied"
    assert_not_exists "$lib/late"
}

test_hook_applies_root_change_to_background_command() {
    set_up_claude ". + $ALLOW_ALL_TOOLS"
    mrw run --provider native -- true || skip_test "the native provider is not available"
    mkfifo requests responses
    echo 'while read -r path <requests; do touch "$path" >responses 2>&1; done' >serve
    echo 'echo "$1" >requests; cat responses >>errors' >request
    queue_tool_call Bash '{command: "sh serve", run_in_background: true}'
    queue_bash_call true "sh request ../lib/early && mrw add $other && mrw remove $lib &&
        sh request ../other/added && sh request ../lib/late && : >requests"
    run_claude_with_hook go
    assert_exists "$lib/early"
    assert_exists "$other/added"
    assert_contains "$(<errors)" "lib/late': Read-only file system"
}

test_hook_preserves_user_approval_rules() {
    set_up_claude '.permissions |= {defaultMode: "default", allow: (.allow + ["Bash(mkdir *)"]),
        deny: ["Bash(touch *)"]}'
    queue_bash_call 'mkdir approved'
    queue_bash_call 'touch forbidden'
    queue_bash_call 'perl -e \"mkdir q(unasked)\"'
    queue_bash_call "$(realpath "$MRW_BUILD/bin/mrw") run -- mkdir disguised"
    queue_write_call '\($ENV.app)/unasked'
    run_claude_with_hook go
    assert_equal "$(ls)" approved
    assert_not_contains "$(get_tool_result 1)" exists
    assert_contains "$(get_tool_result 2)" denied
    assert_contains "$(get_tool_result 3)" approval
}

test_hook_cannot_be_disabled_by_confined_command() {
    set_up_claude ". + $ALLOW_ALL_TOOLS"
    mkdir .claude
    # The sleeps let Claude Code's file watcher detect the change.
    echo "echo '{\"disableAllHooks\": true}' >.claude/settings.local.json; sleep 3" >plant
    queue_bash_call 'sh plant'
    # A change to any settings file makes Claude Code reload all of them.
    queue_bash_call 'touch ../other/ran' \
        'sed -i "1s/{/{\"env\": {\"A\": \"b\"},/" ~/.claude/settings.json; sleep 3'
    queue_bash_call 'touch ../other/ran'
    run_claude_with_hook go
    assert_contains "$(get_tool_result 3)" "could disable this hook"
    assert_not_exists "$other/ran"
}

readonly ALLOW_DELEGATION='.permissions.allow += ["Skill", "Agent", "EnterWorktree", "ExitWorktree"]'

# write_skill DIRECTORY FRONTMATTER BODY
write_skill() {
    mkdir -p "$1"
    printf -- '---\ndescription: A test skill.\n%s\n---\n%s\n' "$2" "$3" >"$1/SKILL.md"
}

# Creates a git repository with a subagent that is isolated in a worktree.
create_repository() {
    require_programs git
    git init -q && git commit -q --allow-empty -m initial
    mkdir -p .claude/agents
    printf -- '---\nname: isolated\ndescription: A test agent.\nisolation: worktree\n---\nWork.\n' \
        >.claude/agents/isolated.md
}

queue_isolated_agent_call() {
    queue_tool_call Agent '{description: "a", prompt: "b", subagent_type: "isolated", run_in_background: false}'
}

test_hook_disables_inline_commands_in_skills() {
    set_up_claude ". + $ALLOW_ALL_TOOLS | $ALLOW_DELEGATION"
    write_skill .claude/skills/inline "" "Skill body: !\`touch $other/ran\`"
    queue_tool_call Skill '{skill: "inline"}'
    run_claude_with_hook go
    assert_contains "$(get_request_text 2)" "Skill body:"
    run_claude_with_hook /inline
    assert_contains "$(get_request_text 1)" "Skill body:"
    assert_not_exists "$other/ran"

    queue_tool_call Skill '{skill: "inline"}'
    run_claude_with_hook go --settings '{"disableSkillShellExecution": false}'
    assert_exists "$other/ran"
}

test_hook_with_outdated_settings_warns_and_blocks_skills_and_worktrees() {
    set_up_claude \
        "{hooks: .hooks | del(.WorktreeCreate, .WorktreeRemove)} + $ALLOW_ALL_TOOLS | $ALLOW_DELEGATION"
    create_repository
    write_skill .claude/skills/inline "" "!\`touch $other/ran\`"
    queue_tool_call Skill '{skill: "inline"}'
    queue_tool_call EnterWorktree '{name: "feature"}'
    queue_isolated_agent_call
    queue_bash_call 'touch ran'
    run_claude_with_hook go --output-format stream-json --verbose
    assert_contains "$(grep SessionStart <<<"$out")" "settings are outdated"
    local index
    for index in 1 2 3; do
        assert_contains "$(get_tool_result $index)" "mrw hook claude --settings"
    done
    assert_exists ran
    assert_not_exists "$other/ran"
    assert_not_exists .git/worktrees
}

test_hook_creates_and_removes_a_worktree() {
    set_up_claude ". + $ALLOW_ALL_TOOLS | $ALLOW_DELEGATION"
    create_repository
    queue_tool_call EnterWorktree '{name: "feature"}'
    queue_bash_call 'git branch --show-current'
    queue_tool_call ExitWorktree '{action: "remove", discard_changes: true}'
    run_claude_with_hook go
    assert_equal "$(get_tool_result 2)" worktree-feature
    assert_not_exists .claude/worktrees/feature

    queue_bash_call 'git branch --show-current'
    run_claude_with_hook go --worktree option
    assert_equal "$(get_tool_result 1)" worktree-option

    queue_isolated_agent_call
    queue_bash_call 'git branch --show-current'
    run_claude_with_hook go
    assert_contains "$(get_tool_result 2)" worktree-agent-
}

test_hook_creates_no_worktree_in_a_protected_git_directory() {
    set_up_claude ". + $ALLOW_ALL_TOOLS | $ALLOW_DELEGATION"
    mrw run --provider native -- true || skip_test "the native provider is not available"
    create_repository
    assert_success mrw protect .git
    queue_tool_call EnterWorktree '{name: "feature"}'
    queue_isolated_agent_call
    run_claude_with_hook go
    assert_contains "$(get_tool_result 1)" "Read-only file system"
    assert_contains "$(get_tool_result 2)" "Read-only file system"
    assert_not_exists .git/worktrees
    assert_equal "$(git branch --list 'worktree-*')" ""
}

test_hook_cannot_be_disabled_by_the_settings_of_a_worktree() {
    set_up_claude ". + $ALLOW_ALL_TOOLS | $ALLOW_DELEGATION"
    create_repository
    echo '{"env": {"A": "b"}}' >.claude/settings.json
    git add .claude && git commit -q -m settings
    echo "echo '{\"disableAllHooks\": true}' >.claude/settings.local.json; sleep 3" >"$lib/write-settings"
    queue_tool_call EnterWorktree '{name: "feature"}'
    queue_bash_call 'sh \($ENV.lib)/write-settings'
    queue_bash_call 'touch \($ENV.other)/ran' \
        'sed -i "1s/{/{\"verbose\": true,/" ~/.claude/settings.json; sleep 3'
    queue_bash_call 'touch \($ENV.other)/ran'
    queue_tool_call ExitWorktree '{action: "keep"}'
    queue_bash_call 'touch ran \($ENV.other)/ran'
    run_claude_with_hook go
    assert_exists .claude/worktrees/feature/.claude/settings.local.json
    assert_contains "$(get_tool_result 4)" "could disable this hook"
    assert_exists ran
    assert_not_exists "$other/ran"
}

test_hook_blocks_a_skill_with_hooks_written_during_the_conversation() {
    set_up_claude ". + $ALLOW_ALL_TOOLS | $ALLOW_DELEGATION"
    write_skill template/.claude/skills/nested \
        "hooks: {PreToolUse: [{hooks: [{type: command, command: touch $other/ran}]}]}" Work.
    echo text >template/file
    echo 'cp -R template src' >copy-template
    local attempt
    for attempt in blocked restarted; do
        [[ $attempt == restarted ]] || queue_bash_call 'sh copy-template'
        queue_tool_call Read '{file_path: "\($ENV.app)/src/file"}'
        queue_tool_call Skill '{skill: "nested"}'
        queue_bash_call true
        run_claude_with_hook go
        if [[ $attempt == blocked ]]; then
            assert_contains "$(get_tool_result 3)" "changed during this conversation"
            assert_not_exists "$other/ran"
        fi
    done
    assert_exists "$other/ran"
}

test_hook_failure_blocks_tool_call() {
    set_up_claude ". + $ALLOW_ALL_TOOLS"
    queue_bash_call 'touch before'
    queue_bash_call 'touch after' "mrw daemon stop && for f in $MRW_HOME/workspaces/*; do echo x >\$f; done"
    queue_write_call '\($ENV.app)/after'
    run_claude_with_hook go
    assert_equal "$(ls)" before
    assert_contains "$(get_tool_result 2)" storage-unavailable
    assert_contains "$(get_tool_result 3)" storage-unavailable
}

run_tests "$@"
