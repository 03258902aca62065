# shellcheck shell=bash
# Helpers that capture and execute the argv printed by confine or widen, and evaluate Seatbelt profiles.
# shellcheck disable=SC2016,SC2154

require_bwrap() {
    require_programs bwrap
    bwrap --ro-bind / / true 2>"$T/.bwrap-error" || skip_test "bwrap is not available: $(<"$T/.bwrap-error")"
}

# query_output FILTER: applies the jq FILTER to the last command's stdout.
query_output() { jq -r "$1" <<<"$out"; }

# capture_argv COMMAND...: runs COMMAND, and sets $argv to the "argv" array of its JSON output.
capture_argv() {
    require_programs jq
    assert_success "$@"
    mapfile -d '' argv < <(jq -j '.argv[] | ., "\u0000"' <<<"$out")
}

# assert_argv_equal WORD...
assert_argv_equal() { assert_equal "$(printf '%q ' "${argv[@]}")" "$(printf '%q ' "$@")"; }

# The following assertions execute $argv, whose command must be `sh` with no arguments.

assert_argv_write_allowed() {
    assert_success "${argv[@]}" -c 'echo written >"$1"' sh "$1"
    assert_equal "$(<"$1")" written
}

# assert_argv_script_fails SCRIPT [ARG...]: asserts that the shell starts and SCRIPT fails.
assert_argv_script_fails() {
    run_command "${argv[@]}" -c "echo started; $1" sh "${@:2}"
    assert_equal "$out" started
    [[ $status != 0 ]] || fail_test "expected a nonzero exit status from: $*"
}

assert_argv_write_denied() {
    assert_argv_script_fails 'echo denied >"$1"' "$1"
    assert_not_exists "$1"
}

# evaluate_seatbelt_profile OPERATION PATH: prints allow or deny, from the last rule in the profile of $argv
# whose path parameter matches PATH. This simulates Seatbelt and does not verify macOS behavior.
evaluate_seatbelt_profile() {
    local rule='\((allow|deny) ([a-z* -]+) (\(remote unix-socket )?\((subpath|literal) \(param "(P[0-9]+)"\)'
    local remaining_profile=${argv[2]} decision=deny word operations rule_path
    local -A parameters
    for word in "${argv[@]:3}"; do
        [[ $word != P*=* ]] || parameters[${word%%=*}]=${word#*=}
    done
    while [[ $remaining_profile =~ $rule ]]; do
        remaining_profile=${remaining_profile#*"${BASH_REMATCH[0]}"}
        operations=" ${BASH_REMATCH[2]} "
        rule_path=${parameters[${BASH_REMATCH[5]}]}
        [[ $operations == *" $1 "* || ($1 == file-write-* && $operations == *' file-write* '*) ]] ||
            continue
        if [[ $2 == "$rule_path" || (${BASH_REMATCH[4]} == subpath && $2 == "${rule_path%/}"/*) ]]; then
            decision=${BASH_REMATCH[1]}
        fi
    done
    echo "$decision"
}
