#!/usr/bin/env bash
# Measures the hook's latency per Claude Code tool call, and the startup overhead of `mrw agent`.
# shellcheck disable=SC2016
# shellcheck source=tests/support/lib.sh
source "$(dirname "$0")/../support/lib.sh"

# write_event FILE NAME MEMBERS
write_event() {
    jq -nc --arg name "$2" '{hook_event_name: $name, session_id: "s1",
        transcript_path: "\($ENV.HOME)/.claude/projects/app/s1.jsonl"}'" + {$3}" >"$1"
}

benchmark_agents() {
    require_programs jq
    local roots
    mapfile -t roots < <(seq -f "$HOME/code/root%03g" "$1")
    mkdir -p "${roots[@]/%//.git}" .claude ~/.claude/skills ~/.config/mrw/agents
    echo "A rule." | tee "${roots[@]/%//AGENTS.md}" >/dev/null
    echo {} | tee ~/.claude.json ~/.claude/{settings,.credentials}.json >/dev/null
    jq '.command = ["true"]' "$MRW_SOURCE/src/cli/data/agents/claude.json" \
        >~/.config/mrw/agents/true.json
    mrw add "${roots[@]}" >/dev/null

    local write='tool_name: "Write", tool_input: {file_path: "\($ENV.PWD)/file", content: '
    write_event start SessionStart 'source: "startup"'
    write_event before-bash PreToolUse 'tool_name: "Bash", tool_input: {command: "make"}'
    write_event before-write PreToolUse "$write \"text\"}"
    write_event before-write-4MiB PreToolUse "$write (\"fifteen letters\\n\" * 262144)}"
    write_event after-write PostToolUse "$write \"text\"}"
    unset CLAUDE_CONFIG_DIR
    CLAUDE_PROJECT_DIR=$PWD bench-agents "$1 roots" start before-* after-*
}

for count in 1 8 64 256; do run_benchmark benchmark_agents "$count"; done
