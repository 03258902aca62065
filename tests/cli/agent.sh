#!/bin/bash
# Tests `mrw agent` with bash as the agent. tests/hosts runs the real agents.
# shellcheck disable=SC2016
# shellcheck source=tests/support/lib.sh
. "$(dirname "$0")/../support/lib.sh"

# write_profile [MEMBERS]: writes the profile "shell", with the JSON MEMBERS added or replaced.
write_profile() {
    require_programs jq
    mkdir -p ~/.config/mrw/agents ~/.shell
    jq -n '{command: ["bash"], environment: {STATE: "{state}"}, home: "~/.shell",
        homeVariable: "STATE", instructions: ["NOTES.md"], copy: ["*.conf", "~/.shellrc"],
        link: ["skills"], login: "login.json", loginKeys: ["tokens"],
        projectSettings: [".shell/hooks", ".servers"]}'" + {${1-}}" >~/.config/mrw/agents/shell.json
}

# run_agent SCRIPT [OPTION...]
run_agent() { mrw agent shell "${@:2}" -- -c "$1"; }
query_dry_run() { mrw agent "$1" --dry-run --json "${@:3}" | jq -r "$2"; }
require_native_provider() {
    mrw run --provider native -- true || skip_test "the native provider is not available"
}

test_dry_run_prints_command_environment_and_grants() {
    require_programs jq
    assert_success mrw add ../lib
    assert_success mrw agent codex --dry-run -- exec "two words"
    assert_contains "$out" \
        "codex --add-dir $HOME/code/lib --sandbox danger-full-access --no-daemon exec 'two words'"
    assert_contains "$out" "CODEX_HOME=$HOME/.local/share/mrw/agents/"
    assert_contains "$out" "/code/lib (root)"
    assert_not_contains "$out" bypass
    assert_equal "$(query_dry_run claude '.allows[].path | select(. == env.HOME or contains(".claude"))')" ""
    assert_equal "$(ls -A "$(query_dry_run claude .state)")" ""
}

test_root_with_special_characters_is_one_unexpanded_argument() {
    local special_path=$HOME/code/$'a {state} "b" $(c)\n'
    mkdir "$special_path"
    write_profile 'command: ["printf", "<%s>"], rootArguments: ["--dir={root}"], arguments: ["${x}{}"]'
    assert_success mrw add "$special_path"
    assert_success mrw agent shell -- '{primary}'
    assert_equal "$out" "<--dir=$special_path><\${x}{}><{primary}>"
}

test_missing_root_is_reported_and_omitted_from_argv() {
    assert_success mrw add ../lib
    rmdir ../lib
    assert_success mrw agent claude --dry-run
    assert_not_contains "$out" --add-dir
    assert_contains "$err" code/lib
}

test_context_is_appended_to_user_instructions() {
    write_profile 'command: ["sh", "-c", "cat \"$0\"; echo \"$1\"", "{contextFile}", "{context}"]'
    echo "Be brief." >~/.shell/NOTES.md
    echo 'Use ```` for code.' >../lib/AGENTS.md
    assert_success mrw add ../lib
    assert_success mrw agent shell
    [[ $out == "Be brief."*'`````'*"Use \`\`\`\` for code."*'`````'*"for code."* ]] ||
        fail_test "expected the user instructions before the context"
    assert_equal "$(<~/.shell/NOTES.md)" "Be brief."
}

test_strictest_cap_applies_without_tool_option() {
    write_profile
    assert_success mrw add ../lib
    assert_success mrw cap Bash
    assert_exit_status 1 run_agent 'echo started; touch ../lib/file'
    assert_equal "$out" started
    assert_success run_agent 'touch ../lib/file' --tool shell
}

test_exit_status_is_propagated_and_cwd_is_primary() {
    write_profile
    assert_exit_status 7 run_agent 'exit 7'
    assert_exit_status 143 run_agent 'kill -TERM $$'
    assert_success run_agent pwd -w ../lib
    assert_equal "$out" "$HOME/code/lib"
    write_profile 'command: ["no-such-agent"]'
    assert_exit_status 127 mrw agent shell
    assert_exit_status 125 mrw agent nobody
    assert_contains "$err" "mrw: not-found: "
    assert_exit_status 125 mrw agent ../agents/shell
    assert_contains "$err" "mrw: usage: "
}

test_sigterm_is_forwarded_to_agent() {
    write_profile
    mrw agent shell -- -c 'trap "exit 9" TERM; touch ready; while sleep 0.05; do :; done' &
    local pid=$!
    at_exit kill "$pid"
    wait_until test -e ready
    kill "$pid"
    assert_exit_status 9 wait "$pid"
}

is_stopped() { [[ $(ps -o stat= -p "$1") == T* ]]; }

test_agent_stop_and_continue_propagate_to_mrw() {
    require_programs ps
    write_profile
    mrw agent shell -- -c 'kill -STOP $$; touch resumed' &
    local pid=$!
    at_exit kill -CONT "$pid"
    wait_until is_stopped "$pid"
    assert_not_exists resumed
    kill -CONT "$pid"
    wait_until test -e resumed
    wait "$pid"
}

test_copied_file_keeps_agent_changes_until_source_changes() {
    write_profile
    echo one >~/.shell/a.conf
    echo beside >~/.shellrc
    assert_success run_agent 'cat $STATE/{a.conf,.shellrc}; echo agent >$STATE/a.conf'
    assert_equal "$out" $'one\nbeside'
    assert_equal "$(<~/.shell/a.conf)" one
    assert_success run_agent 'cat $STATE/a.conf'
    assert_equal "$out" agent
    echo two >~/.shell/a.conf
    assert_success run_agent 'cat $STATE/a.conf'
    assert_equal "$out" two
    rm ~/.shell/a.conf
    assert_success run_agent 'test ! -e $STATE/a.conf'
    mkdir ~/.shell/a.conf
    assert_exit_status 125 run_agent true
    assert_contains "$err" "mrw: not-a-file: $HOME/.shell/a.conf"
}

test_home_variable_overrides_profile_home() {
    write_profile
    mkdir ~/moved
    echo moved >~/moved/.shellrc
    STATE=~/moved assert_success run_agent 'cat $STATE/.shellrc'
    assert_equal "$out" moved
}

test_symlink_backs_up_existing_entry_and_is_removed_with_its_target() {
    write_profile
    assert_success run_agent 'mkdir $STATE/skills && touch $STATE/skills/its-own'
    mkdir ~/.shell/skills
    touch ~/.shell/skills/users
    assert_success run_agent 'cd $STATE; ls skills/* skills.*.old/*'
    assert_contains "$out" skills/users
    assert_contains "$out" its-own
    rm -r ~/.shell/skills
    assert_success run_agent 'mkdir $STATE/skills'
}

test_agent_state_is_per_workspace_and_denied_to_other_commands() {
    write_profile
    local state
    state=$(query_dry_run shell .state)
    assert_success run_agent 'touch $STATE/file'
    assert_shell_write_denied "$state/file"
    assert_success run_agent 'test ! -e $STATE/file' -w ../lib
}

test_symlinks_in_agent_state_are_not_followed() {
    write_profile
    echo mine >../other/file
    echo one >~/.shell/a.conf
    echo '{"tokens":"old"}' >~/.shell/login.json
    echo '{"tokens":"elsewhere"}' >../other/login.json
    assert_success run_agent 'cd $STATE; rm a.conf; mkdir a.conf; ln -sf ~/code/other/file NOTES.md
        ln -sf ~/code/other/login.json login.json'
    assert_success run_agent 'cat $STATE/a.conf'
    assert_equal "$out" one
    assert_equal "$(<../other/file)" mine
    assert_equal "$(jq -r .tokens ~/.shell/login.json)" old
}

test_symlinked_state_directory_is_rejected() {
    write_profile
    local state
    state=$(query_dry_run shell .state)
    rmdir "$state"
    ln -s ~/code/other "$state"
    assert_exit_status 125 run_agent 'touch ../other/file'
    assert_not_exists ../other/file
}

test_credential_sync_copies_only_existing_login_keys() {
    write_profile
    echo '{"tokens":{"id":"1","plan":"a"},"helper":"mine"}' >~/.shell/login.json
    echo '{"tokens":{"id":"2","more":1},"helper":"planted","more":1}' >renewed
    assert_success run_agent 'cp renewed $STATE/login.json'
    assert_equal "$(jq -c . ~/.shell/login.json)" '{"tokens":{"id":"2","plan":"a"},"helper":"mine"}'
    assert_equal "$(find ~/.shell/login.json -perm 600)" ~/.shell/login.json
}

test_credential_sync_ignores_invalid_or_empty_file() {
    write_profile
    echo '{"tokens":{"id":"1"}}' >~/.shell/login.json
    local invalid_json
    for invalid_json in '{"tokens":' '{}' '{"tokens":'{null,'{}','{"id":""}','{"id":null}'}'}'; do
        assert_success run_agent "echo '$invalid_json' >\$STATE/login.json"
        assert_equal "$(<~/.shell/login.json)" '{"tokens":{"id":"1"}}'
    done
}

test_credential_sync_is_bidirectional_while_agent_runs() {
    write_profile
    echo '{"tokens":"first"}' >~/.shell/login.json
    timeout 20 mrw agent shell -- -c 'echo "{\"tokens\":\"second\"}" >$STATE/login.json
        until grep -q third $STATE/login.json; do sleep 0.05; done' &
    local pid=$!
    at_exit kill "$pid"
    wait_until grep -q second ~/.shell/login.json
    echo '{"tokens":"third"}' >~/.shell/login.json
    assert_success wait "$pid"
    rm ~/.shell/login.json
    assert_success run_agent 'test ! -e $STATE/login.json'
}

test_read_only_mode_with_cap_grants_only_state_directory() {
    write_profile
    assert_success mrw add ../lib --access read-write
    assert_success mrw add ../other
    local script='touch file ../lib/file ../other/file; touch "$STATE/file" && echo started'
    assert_success mrw cap bash
    assert_success run_agent "$script" --mode read-only
    assert_equal "$out" started
    assert_not_exists ../lib/file
    assert_success run_agent "$script" --mode read-only --tool uncapped
    assert_exists ../lib/file
    assert_not_exists file
    assert_not_exists ../other/file
}

test_project_settings_are_read_only_in_every_root() {
    require_native_provider
    write_profile
    mkdir .shell ../lib/.shell
    assert_success mrw add ../lib
    assert_exit_status 1 run_agent \
        'touch file; touch .shell/hooks || touch ../lib/.shell/hooks || mv .shell gone'
    assert_exists file
    assert_success run_agent 'touch .shell/hooks' --writable-settings
    assert_contains "$err" "$PWD/.shell/hooks changed during this run"
}

test_settings_file_and_its_symlink_target_are_read_only() {
    require_native_provider
    write_profile
    mkdir -p .shell/kept src/deep
    echo mine | tee .servers src/.servers hooks >/dev/null
    ln -s ../hooks .shell/hooks
    assert_success mrw protect .shell/kept
    cd src/deep
    local provider
    for provider in native bwrap; do
        mrw run --provider $provider -- true || continue
        assert_success run_agent 'cd ../..; touch .shell/new; for f in .servers src/.servers hooks; do
            echo planted >$f; echo planted >new; mv new $f; rm $f; ln $f link; done; mv src gone
            echo started >file' --provider $provider
        assert_equal "$(cat ../../{.servers,src/.servers,hooks,file})" $'mine\nmine\nmine\nstarted'
        assert_not_exists ../../link
        assert_not_exists ../../.shell/new
    done
    assert_success run_agent 'cd ../.. && touch .shell/new && echo changed | tee .servers src/.servers hooks &&
        ln hooks link' --writable-settings
    assert_equal "$(cat ../../{.servers,src/.servers,link})" $'changed\nchanged\nchanged'
}

test_top_level_settings_file_keeps_root_writable() {
    write_profile 'projectSettings: ["./.servers"]'
    assert_success mrw add ../lib
    assert_success run_agent 'touch ../lib/file'
}

test_built_in_profiles_deny_project_settings_of_all_agents() {
    require_native_provider
    require_programs jq
    mkdir .claude .codex
    touch .mcp.json
    local name
    for name in claude codex; do
        assert_equal "$(query_dry_run $name '[.denies[].path | ltrimstr(env.PWD)] | join(" ")')" \
            "/.claude /.codex /.mcp.json"
    done
}

test_unprotectable_project_settings_are_reported() {
    mrw run --provider landlock -- true || skip_test "the landlock provider is not available"
    write_profile
    assert_success run_agent 'touch .servers'
    assert_contains "$err" "$PWD/.servers changed during this run"
    assert_success run_agent true
    assert_equal "$err" ""
    mkdir .shell
    assert_success run_agent true --provider landlock
    assert_contains "$err" "cannot deny the agent write access to $PWD/.shell"
}

test_changed_settings_in_a_root_added_during_the_run_are_reported() {
    require_native_provider
    write_profile
    mkdir ../lib/.shell
    touch ../lib/.shell/hooks
    mkfifo to-agent from-agent
    run_agent ': >from-agent; : <to-agent; echo changed >../lib/.servers; : >from-agent; : <to-agent' \
        2>"$T/notices" &
    : <from-agent
    assert_success mrw add ../lib
    : >to-agent
    : <from-agent
    assert_success mrw remove ../lib
    : >to-agent
    wait $!
    assert_contains "$(<"$T/notices")" "$HOME/code/lib/.servers changed during this run"
    assert_not_contains "$(<"$T/notices")" hooks
}

test_user_settings_symlinked_into_root_are_read_only() {
    require_native_provider
    write_profile
    mkdir ../lib/skills
    touch ../lib/a.conf
    ln -s ~/code/lib/{skills,a.conf} ~/.shell
    assert_success mrw add ../lib
    assert_exit_status 1 run_agent 'touch ../lib/file; touch ../lib/skills/new || echo planted >~/.shell/a.conf'
    assert_exists ../lib/file
    assert_contains "$err" "$HOME/code/lib/a.conf contains the agent's own settings"
    assert_exit_status 125 run_agent true --provider landlock
    assert_contains "$err" --writable-settings
    assert_success run_agent 'echo changed >~/.shell/a.conf' --writable-settings
}

test_existing_settings_are_read_only_when_agent_home_is_primary() {
    require_native_provider
    write_profile
    echo mine >~/.shell/a.conf
    assert_exit_status 1 run_agent 'touch file; echo planted >a.conf' -w ~/.shell
    assert_exists ~/.shell/file
    assert_contains "$err" "the agent can add to its own settings in $HOME/.shell"
    assert_equal "$(cat ~/.shell/a.conf)" mine
    assert_success run_agent 'echo changed >a.conf' -w ~/.shell --writable-settings
    assert_equal "$(cat ~/.shell/a.conf)" changed
}

test_profile_in_writable_root_is_rejected() {
    write_profile
    mv ~/.config/mrw/agents ../lib
    ln -s ~/code/lib/agents ~/.config/mrw
    assert_success run_agent true
    assert_success mrw add ../lib
    assert_exit_status 125 run_agent true
    assert_contains "$err" "mrw: denied: the profile"
    # A symlink inside a root is also rejected, regardless of its current target.
    mv ../lib/agents ../other
    ln -s ~/code/other/agents ../lib
    assert_exit_status 125 run_agent true
    assert_contains "$err" "mrw: denied: the profile"
}

test_invalid_profile_error_names_file_and_cause() {
    local members message
    while IFS='|' read -r members message; do
        write_profile "$members"
        assert_exit_status 125 mrw agent shell
        assert_contains "$err" "mrw: invalid-file: $HOME/.config/mrw/agents/shell.json: "
        assert_contains "$err" "$message"
    done <<'EOF'
Command: ["x"]|"Command" is not one of the keys command,
command: "bash"|"command" must be an array of strings
command: []|must name the agent's program
arguments: ["{root}"]|has a placeholder other than
arguments: ["{State}"]|has a placeholder other than
environment: {"A=B": "c"}|is not the name of a variable
login: "../.profile"|must be a file's name
home: "relative"|must start with / or ~/
projectSettings: ["../x"]|must be a path below a root
EOF
}

test_profile_with_bom_crlf_and_comments_overrides_built_in_profile() {
    mkdir -p ~/.config/mrw/agents
    printf '\357\273\277{ // mine\r\n"command": ["echo", "mine"],\r\n}\r\n' >~/.config/mrw/agents/codex.json
    assert_success mrw agent codex
    assert_equal "$out" mine
}

run_tests "$@"
