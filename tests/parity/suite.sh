#!/usr/bin/env bash
# Tests `mrw parity`: its result on this host, its text, JSON and JUnit reports, and its failure detection.
# shellcheck disable=SC2016
# shellcheck source=tests/support/lib.sh
source "$(dirname "$0")/../support/lib.sh"
# shellcheck source=tests/support/sandbox.sh
source "$MRW_SOURCE/tests/support/sandbox.sh"
# shellcheck source=tests/support/faulty-bwrap.sh
source "$MRW_SOURCE/tests/support/faulty-bwrap.sh"

# Other tests skip an unavailable provider. In CI, these options make it a failure.
require_options=()
[[ ${CI-} != true ]] || require_options=(--require native --require landlock --require bwrap)

# query_json_report FILTER: applies the jq FILTER to the last command's stdout.
query_json_report() { jq -r "$1" "$T/.out"; }
query_xml_report() { xmllint --xpath "$1" "$T/report.xml"; }

test_fence_and_providers_match_expected_results() {
    require_programs jq xmllint
    mkdir "$T/scratch"
    assert_success mrw parity "${require_options[@]}" --json --junit "$T/report.xml" --scratch "$T/scratch"
    assert_equal "$(query_json_report .passed)" true
    assert_equal "$(query_json_report '[.enforcers[].disagrees] | add')" 0

    # The fence has no declared gaps, and every enforcer that ran has the same number of results.
    assert_equal "$(query_json_report '.enforcers[0] | [.name, .declared + .refuses, .agrees > 2000] | @tsv')" \
        $'fence\t0\ttrue'
    assert_equal "$(query_json_report \
        '[.enforcers[] | select(.skipped == null) | .results | length] | unique | length')" 1
    # Each operation has at least one allowed and one denied result.
    assert_equal "$(query_json_report '.enforcers[0].results | group_by(.operation)
        | map(map(.observed) | unique | join(" ")) | unique | join(",")')" "done refused"
    # The finding is "agrees" only if the observed result equals the expected result.
    assert_equal "$(query_json_report \
        '[.enforcers[].results[] | (.expected == .observed) == (.finding == "agrees")] | all')" true
    # Only a live change can make a forbidden write a declared difference.
    assert_equal "$(query_json_report '[.enforcers[].results[] | select(.finding == "declared")
        | select(.scenario | startswith("then ") | not) | .expected] - ["done"]')" []
    assert_equal "$(query_json_report \
        '.enforcers[] | select(.name == "windows-acl") | .skipped | length > 0')" true

    assert_equal "$(query_xml_report 'count(//testcase)')" \
        "$(query_json_report '[.enforcers[] | .results + .gaps | length + 1] | add')"
    assert_equal "$(query_xml_report 'count(//testcase)')" "$(query_xml_report 'sum(//testsuite/@tests)')"
    assert_equal "$(query_xml_report 'count(//skipped)')" "$(query_xml_report 'sum(//testsuite/@skipped)')"
    assert_equal "$(query_xml_report 'count(//failure)')" 0

    # The run created no state or cache directory in $HOME, and left no temp file or daemon.
    assert_not_exists "$MRW_HOME"
    assert_not_exists "$HOME/.cache"
    assert_equal "$(ls -A "$T/scratch")" ""
    wait_until has_no_daemon "$T/scratch"
}

# A running daemon keeps its lock file open, so this searches /proc for descriptors below $1.
has_no_daemon() { [[ ! $(find /proc/[0-9]*/fd -lname "$1/*" 2>/dev/null) ]]; }

# list_live_results ENFORCER SCENARIO: prints the distinct results of `create` in workspace-write mode.
list_live_results() {
    query_json_report ".enforcers[] | select(.name == \"$1\") | .results[]
        | select(.scenario == \"then $2\" and .operation == \"create\" and .mode == \"workspace-write\")
        | [.observed, .finding, .reason // empty] | join(\", \")" | sort -u
}

test_native_obeys_live_changes_and_frozen_provider_is_named() {
    require_programs jq
    use_provider native
    use_provider landlock
    assert_success mrw parity --json --require native --require landlock
    assert_equal "$(list_live_results native "a root is added")" "done, agrees"
    assert_equal "$(list_live_results native "the cwd's root is removed")" "refused, agrees"
    assert_equal "$(list_live_results native "a root goes missing")" "refused, agrees"
    assert_equal "$(list_live_results landlock "a root is added")" \
        "refused, declared, a running command gains no grant, and the mutation named it"
    assert_equal "$(list_live_results landlock "the cwd's root is removed")" \
        "done, declared, a running command keeps its grant, and the mutation failed and named it"

    # The exceptions under native are a directory that leaves /tmp, and a command that started unconfined.
    assert_equal "$(query_json_report '.enforcers[] | select(.name == "native") | .results[]
        | select(.finding == "declared" and [.place, .operation] != ["/tmp", "rename-tree"])
        | [.scenario, .mode] | @tsv' | sort -u)" $'then a path is protected\tdanger-full-access'
}

test_rename_between_roots_is_declared_without_interception() {
    require_programs jq
    use_provider native
    MRW_INTERCEPT=off assert_success mrw parity --json --require native
    assert_equal "$(query_json_report '.enforcers[] | select(.name == "native") | .results[]
        | select(.place == "an inherit root" and .operation == "rename-across" and .expected == "done")
        | select(.mode == "workspace-write")
        | .finding' | sort -u)" declared
}

test_portable_walk_passes_and_unavailable_required_provider_fails() {
    MRW_FENCE=walk assert_exit_status 1 mrw parity "${require_options[@]}" --require windows-acl
    assert_contains "$out" "windows-acl: required, but unavailable: "
    assert_contains "$out" "parity FAILED"
    [[ $out =~ fence:\ [0-9]{4}\ agree,\ 0\ declared,\ 0\ disagree ]] ||
        fail_test "expected 0 declared and 0 disagreeing results for the fence"
    assert_equal "$(grep -c "required, but\| [1-9][0-9]* disagree" <<<"$out")" 1
    grep -Eq '^  a read-write root +yes yes yes +[=] [=] [=]' <<<"$out" ||
        fail_test "the result matrix is missing from stdout"
}

# A protected path applies to every workspace of the user, but not to those of the suite.
test_user_protected_path_does_not_change_results() {
    mkdir scratch
    assert_success mrw parity --json --scratch scratch
    mv "$T/.out" "$T/expected.json"
    assert_success mrw protect scratch
    assert_success mrw parity --json --scratch scratch
    cmp "$T/.out" "$T/expected.json" || fail_test "the results differ after protecting the scratch directory"
}

# The mock bwrap makes every read-only bind mount writable, except the first, which is "/".
test_faulty_provider_is_detected() {
    require_programs xmllint
    use_provider bwrap
    create_faulty_bwrap '[[ $argument == --ro-bind* ]] && ((seen++)) && argument=--${argument#--ro-}'
    assert_exit_status 1 "${faulty_bwrap_prefix[@]}" mrw parity --junit "$T/report.xml"
    grep -Eq '^bwrap: .* [1-9][0-9]* disagree$' <<<"$out" || fail_test "expected disagreeing results for bwrap"
    assert_contains "$out" "should be refused: the change was made"
    assert_equal "$(query_xml_report 'count(//testsuite[@name="bwrap"]/testcase[failure]
        [@classname="bwrap.protected paths"][@name="a protected path: create, workspace-write"])')" 1
    assert_equal "$(query_xml_report 'count(//testsuite[@name!="bwrap"]//failure)')" 0
}

# Landlock ABI 1 denies every rename between directories, and the provider declares that gap.
test_declared_gap_is_reported_as_difference() {
    require_programs jq
    use_provider landlock
    mock_kernel FAKE_LANDLOCK_ABI=1
    assert_success mrw parity --json --require landlock
    assert_equal "$(query_json_report '.enforcers[] | select(.name == "landlock") | .gaps as $gaps | .results[]
        | select(.operation == "rename-down" and .expected == "done" and .observed == "refused")
        | select(.scenario | startswith("then ") | not)
        | [.finding, (.reason | IN($gaps[]))] | @tsv' | sort -u)" $'declared\ttrue'
}

test_parity_is_not_reported_without_provider() {
    assert_success fail-syscalls unshare=EPERM mount=EPERM landlock_create_ruleset=ENOSYS -- mrw parity
    assert_contains "$out" "only the fence was checked"
    assert_not_contains "$out" "parity holds"
}

has_entries() { [[ $(ls -A "$1"/*/0 2>/dev/null) ]]; }

test_sigterm_removes_temp_files_and_stops_daemon() {
    mkdir "$T/scratch"
    mrw parity --scratch "$T/scratch" >"$T/output" 2>&1 &
    local suite_pid=$!
    wait_until has_entries "$T/scratch"
    kill -TERM "$suite_pid"
    assert_exit_status 1 wait "$suite_pid"
    assert_contains "$(<"$T/output")" interrupted
    assert_equal "$(ls -A "$T/scratch")" ""
    wait_until has_no_daemon "$T/scratch"
}

test_invalid_options_are_rejected_before_tests_run() {
    assert_exit_status 2 mrw parity --require nonesuch
    assert_contains "$err" "no provider named nonesuch"
    assert_exit_status 2 mrw parity --scratch /tmp
    assert_contains "$err" "--scratch DIR"
    assert_error_code missing mrw parity --scratch "$T/nowhere"
    assert_error_code missing mrw parity --junit "$T/nowhere/report.xml"
    assert_exit_status 2 mrw parity --actor
}

run_tests "$@"
