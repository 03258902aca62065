#!/bin/bash
# Tests the errors for non-UTF-8 paths and names in commands that send them to the daemon.
# shellcheck source=tests/support/lib.sh
. "$(dirname "$0")/../support/lib.sh"

readonly LATIN1_NAME=$'caf\xe9'

# assert_encoding_error VALUE COMMAND...: the error names VALUE and includes no JSON.
assert_encoding_error() {
    assert_error_code unsupported-path "${@:2}"
    assert_contains "$err" "$1\" is not valid UTF-8"
    assert_not_contains "$err" '{'
}

test_error_names_the_non_utf8_path() {
    mkdir "../$LATIN1_NAME" || skip_test "this file system requires UTF-8 names"
    local subcommand
    for subcommand in add remove protect allow; do
        assert_encoding_error 'caf\xe9' mrw "$subcommand" "../$LATIN1_NAME"
    done
    assert_encoding_error 'caf\xe9' mrw add ../lib "../$LATIN1_NAME"
    assert_success mrw add ../lib
    cd "../$LATIN1_NAME"
    assert_encoding_error 'caf\xe9/.' mrw -w "$HOME/code/app" add .
}

test_error_names_the_non_utf8_alias_or_tool() {
    assert_encoding_error 'caf\xe9' mrw add ../lib --alias "$LATIN1_NAME"
    assert_success mrw add ../lib
    assert_encoding_error 'caf\xe9' mrw alias 1 "$LATIN1_NAME"
    assert_encoding_error 'caf\xe9' mrw cap "$LATIN1_NAME"
}

test_relative_root_resolves_from_non_utf8_cwd() {
    mkdir "../lib/$LATIN1_NAME" || skip_test "this file system requires UTF-8 names"
    assert_success mrw add ../lib ../other
    export MRW_WORKSPACE=$PWD
    cd "../lib/$LATIN1_NAME"
    assert_success mrw alias .. library
    assert_success mrw remove .. ../../other
    assert_equal "$out" "removed $HOME/code/lib"$'\n'"removed $HOME/code/other"
}

run_tests "$@"
