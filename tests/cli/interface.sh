#!/usr/bin/env bash
# Tests the CLI: argument parsing, help, suggestions, color and terminal escaping.
# shellcheck source=tests/support/lib.sh
source "$(dirname "$0")/../support/lib.sh"

# run_in_pty COMMAND_LINE: runs COMMAND_LINE with stdout on a pty, and sets $out.
run_in_pty() {
    script --version >/dev/null 2>&1 || skip_test "util-linux's script is not installed"
    TERM=xterm run_command script -qec "$1" /dev/null
}

test_help_and_version_do_not_start_daemon() {
    assert_success mrw --version
    [[ $out =~ ^mrw\ [0-9]+\.[0-9]+\.[0-9]+$ ]] || fail_test "expected 'mrw MAJOR.MINOR.PATCH', got: $out"
    assert_success mrw --help
    mapfile -t commands < <(sed -n 's/^  \([a-z]*\)   *[a-z].*/\1/p' <<<"$out")
    ((${#commands[@]} > 25)) || fail_test "expected more than 25 commands in --help, found: ${commands[*]}"
    for command in "${commands[@]}"; do
        assert_success mrw "$command" --help
        assert_contains "$out" "usage: mrw $command"
    done
    assert_exit_status 2 mrw
    assert_not_exists "$MRW_HOME"
}

test_misspelled_argument_prints_suggestion() {
    for pair in lsit:list ad:add remvoe:remove rm:remove instr:instructions; do
        assert_exit_status 2 mrw "${pair%:*}"
        assert_contains "$err" "did you mean \`mrw ${pair#*:}\`?"
    done
    assert_exit_status 2 mrw add --acess read-only ../lib
    assert_contains "$err" "did you mean --access?"
    assert_exit_status 2 mrw add --read-only ../lib
    assert_contains "$err" "did you mean --access read-only?"
    assert_success mrw add ../lib
    assert_error_code not-found mrw path lib
    assert_contains "$err" "did you mean $HOME/code/lib?"
    assert_exit_status 2 mrw check --mode readonly f
    assert_contains "$err" "read-only workspace-write"
}

test_usage_error_without_close_match_prints_options_or_example() {
    assert_exit_status 2 mrw make
    assert_not_contains "$err" "did you mean"
    assert_exit_status 2 mrw add --name x ../lib
    assert_contains "$err" "valid options: --alias, --access"
    assert_exit_status 2 mrw write f text
    assert_contains "$err" "for example: echo"
}

test_hint_includes_workspace_option() {
    for command in check write; do
        assert_error_code denied mrw -w ../lib "$command" ../other/f
        assert_success eval "${err##*to allow it: }"
        assert_error_code denied mrw check ../other/f
        assert_success mrw -w ../lib remove ../other
    done
}

test_list_hint_includes_workspace_option() {
    local options
    for options in "-w ../lib" --all; do
        mkdir ../deleted
        assert_success mrw -w ../lib add ../deleted
        rmdir ../deleted
        # shellcheck disable=SC2086
        assert_success mrw list $options
        assert_success eval "mrw ${out##*: mrw }"
        assert_equal "$(mrw -w ../lib list --json | jq '.roots | length')" 0
    done
}

# -w is inserted only after HINT_COMMAND_PREFIX, so a hint must use it before each command that
# modifies the workspace and has an argument to copy.
test_hints_use_command_prefix() {
    local pattern='.{0,2}mrw (add|remove|alias|move|access|protect|allow|cap|import|relocate) [-%A-Z]'
    grep -qF '#define HINT_COMMAND_PREFIX ": mrw "' "$MRW_SOURCE/src/cli/command.h"
    # Joins the lines and adjacent string literals of each hint call.
    find "$MRW_SOURCE/src" -name node_modules -prune -o -name '*.c' -exec cat {} + | tr '\n' ' ' |
        sed -E 's/" +"//g' | grep -oE 'hint(_null)?\(("([^"\\]|\\.)*"|[^";])*;' |
        grep -oE "$pattern" >"$T/commands"
    (($(wc -l <"$T/commands") >= 10)) || fail_test "expected at least 10 hints, found: $(<"$T/commands")"
    assert_equal "$(grep -v '^: mrw ' "$T/commands")" ""
}

test_usage_error_exits_2_and_leaves_records_unchanged() {
    assert_exit_status 2 mrw add
    assert_exit_status 2 mrw add ../lib --alias
    assert_exit_status 2 mrw add ../lib ../other --alias both
    assert_exit_status 2 mrw add ../lib --access read-only --access inherit
    assert_exit_status 2 mrw list extra
    assert_exit_status 2 mrw list --json=yes
    assert_exit_status 2 mrw move 1 first
    assert_exit_status 2 mrw access 1 rw
    assert_exit_status 2 mrw edit f --old x
    assert_equal "$(mrw list --json | jq '.roots | length')" 0
}

test_options_are_accepted_before_or_after_command() {
    mkdir ../other/-dash
    assert_success mrw --json --alias=list -w ../lib add ../app
    assert_equal "$(jq -r '.changed[0].alias' <<<"$out")" list
    (cd ../other && assert_success mrw add --workspace ../app -- -dash)
    assert_success mrw --mode read-only run echo --mode -w --help
    assert_equal "$out" "--mode -w --help"
}

test_json_option_formats_errors_as_json() {
    assert_error_code missing mrw add --json ../absent
    assert_equal "$(jq -r .error.code <<<"$out")" missing
}

test_stdout_write_failure_is_io_error() {
    [[ -e /dev/full ]] || skip_test "/dev/full does not exist"
    assert_error_code io sh -c 'mrw list >/dev/full'
}

test_closed_stdio_descriptor_is_io_error() {
    echo kept >f
    assert_error_code io sh -c 'mrw list >&-'
    assert_error_code io sh -c 'mrw write f <&-'
    assert_equal "$(<f)" kept
}

test_list_prints_table_with_primary_first() {
    mkdir ../目录
    assert_success mrw add ../lib --alias code
    assert_success mrw add ../目录 --access read-only
    assert_success mrw list
    padding=$(printf '%*s' $((${#HOME} + 6)) '')
    assert_equal "$out" "#  PATH$padding  ALIAS  ACCESS     STATE
   $HOME/code/app          primary    available
1  $HOME/code/lib   code   inherit    available
2  $HOME/code/目录         read-only  available"
}

test_color_is_enabled_on_terminal_unless_no_color_is_set() {
    run_in_pty "mrw list"
    assert_contains "$out" $'\e[32mavailable'
    run_in_pty "NO_COLOR=1 mrw list"
    assert_contains "$out" available
    assert_not_contains "$out" $'\e'
}

test_terminal_output_escapes_control_sequences_in_paths() {
    export NO_COLOR=1 name=$'../a\e]0;title\a\xc2\x9b2J\nb'
    mkdir "$name"
    # shellcheck disable=SC2016
    run_in_pty 'mrw add "$name"; mrw add "$name"; mrw list; mrw list --json; mrw path 1
        mrw check "$name/f"; mrw check --json "$name"2; mrw alias 1 "$name"; mrw "$name"
        rmdir "$name"; mrw list; mrw run true; mrw remove 1'
    assert_contains "$out" 'removed'
    assert_contains "$out" '\x1b]0;title\x07\xc2\x9b2J\x0ab'
    assert_not_contains "$out" $'\e'
    assert_not_contains "$out" $'\xc2\x9b'
}

test_hint_shell_quotes_special_characters_in_path() {
    for name in "../it's \$(touch planted)" $'../two\nlines'; do
        mkdir "$name"
        assert_error_code denied mrw check "$name/f"
        assert_success eval "${err##*to allow it: }"
        assert_success mrw check "$name/f"
    done
    assert_not_exists planted
}

test_reveal_does_not_execute_opener_from_root() {
    assert_success mrw add ../lib
    mkdir "$T/bin"
    for directory in "$T/bin" ../lib; do
        for opener in xdg-open open; do
            # shellcheck disable=SC2016
            printf '#!/bin/sh\necho "${0%%/*} $1"\n' >"$directory/$opener"
            chmod +x "$directory/$opener"
        done
    done
    PATH=$HOME/code/lib:../lib:$T/bin:$PATH assert_success mrw reveal 1
    assert_equal "$out" "$T/bin $HOME/code/lib"
    assert_error_code not-found env PATH="$HOME/code/lib" "$(command -v mrw)" reveal 1
}

run_tests "$@"
