#!/usr/bin/env bash
# Tests the installed completion scripts by sending keystrokes to interactive shells.
# shellcheck source=tests/support/lib.sh
source "$(dirname "$0")/../support/lib.sh"

# shellcheck disable=SC2016
readonly INJECTION_ALIAS='x$(touch ran) `touch ran`;"!* \ '\''{a,b}:c=d'

run_tmux() { tmux -S "$T/tmux" -f /dev/null "$@"; }

start_shell() {
    require_programs tmux "$1"
    local data_directory=$MRW_BUILD/stage/share command
    case $1 in
    bash)
        [[ -e /usr/share/bash-completion/bash_completion ]] || skip_test "bash-completion is not installed"
        echo 'source /usr/share/bash-completion/bash_completion' >~/.bashrc
        command=(bash)
        ;;
    zsh)
        # shellcheck disable=SC2016
        echo 'fpath+=($XDG_DATA_DIRS/zsh/site-functions); autoload compinit; compinit -uD; bindkey -e' >~/.zshrc
        command=(zsh --no-global-rcs)
        ;;
    fish)
        # Without these directories, fish starts a background job that parses every manual page.
        mkdir -p ~/.{cache,local/share}/fish/generated_completions
        command=(fish --init-command 'set fish_autosuggestion_enabled 0')
        ;;
    esac
    mkdir "$T/bin"
    # shellcheck disable=SC2016
    printf '#!/bin/sh\nprintf "[%%s]" "$@" >"$0.new" && mv "$0.new" "$0.out"\n' >"$T/bin/words"
    chmod +x "$T/bin/words"
    at_exit run_tmux kill-server
    run_tmux new-session -d -x 200 env PATH="$T/bin:$PATH" XDG_DATA_DIRS="$data_directory" "${command[@]}"
    run_tmux send-keys 'words ready' Enter
    wait_until test -e "$T/bin/words.out"
}

# assert_completion INPUT EXPECTED: asserts that Tab completes the last word of INPUT to EXPECTED.
assert_completion() {
    rm "$T/bin/words.out"
    run_tmux send-keys -l "$1"
    run_tmux send-keys Tab C-a 'words ' Enter
    (wait_until test -e "$T/bin/words.out") || fail_test "$(run_tmux capture-pane -p)"
    [[ $(<"$T/bin/words.out") == *"[$2"?(/)] ]] ||
        fail_test "'$1' completed to $(<"$T/bin/words.out"), expected [$2]:"$'\n'"$(run_tmux capture-pane -p)"
}

assert_shell_completions() {
    mkdir -p ../{one,two,three,other/.git}
    touch notes.txt
    assert_success mrw add ../lib --alias 'my library'
    assert_success mrw add ../one --alias "$INJECTION_ALIAS"
    assert_success mrw add ../two --alias team:docs
    assert_success mrw -w ../other add ../three --alias elsewhere
    start_shell "$1"

    assert_completion 'mrw rem' remove
    assert_completion 'mrw --json -w . rem' remove
    assert_completion 'mrw add --ali' --alias
    assert_completion 'mrw add ../thr' ../three
    assert_completion 'mrw add not' not
    assert_completion 'mrw check not' notes.txt
    assert_completion 'mrw add --access read-o' read-only
    assert_completion 'mrw run --mode=dan' --mode=danger-full-access
    assert_completion 'mrw --mode read-only che' check
    assert_completion 'mrw help prot' protect
    assert_completion 'mrw daemon sto' stop
    assert_completion 'mrw access 1 inh' inherit
    assert_completion 'mrw run -- sha256su' sha256sum
    assert_completion 'mrw run --mode=read-only mrw rem' remove

    assert_completion 'mrw path m' 'my library'
    assert_completion 'mrw path my\ l' 'my library'
    assert_completion 'mrw remove 1 team:d' team:docs
    assert_completion 'mrw -w ~/code/other path el' elsewhere
    assert_completion 'mrw path el' el
    assert_completion 'mrw path x' "$INJECTION_ALIAS"
    assert_completion "mrw path 'x" "$INJECTION_ALIAS"
    assert_completion 'mrw path "x' "$INJECTION_ALIAS"
    assert_not_exists ran
}

test_bash_completes_commands_options_and_quoted_aliases() { assert_shell_completions bash; }
test_zsh_completes_commands_options_and_quoted_aliases() { assert_shell_completions zsh; }
test_fish_completes_commands_options_and_quoted_aliases() { assert_shell_completions fish; }

run_tests "$@"
