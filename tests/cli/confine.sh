#!/usr/bin/env bash
# Tests the argv that `mrw confine` prints for each provider, and executes it where supported.
# shellcheck disable=SC2016,SC2154
source "$(dirname "$0")/../support/lib.sh"
source "$(dirname "$0")/../support/dialects.sh"

test_default_argv_confines_from_any_cwd() {
    assert_success mrw add ../lib
    capture_argv mrw confine --json -- sh
    cd /
    assert_argv_write_allowed "$HOME/code/lib/f"
    assert_argv_write_denied "$HOME/code/other/f"
}

test_bwrap_argv_confines_and_errors_match_signatures() {
    require_bwrap
    mkdir -p a/keys
    assert_success mrw add ../lib
    assert_success mrw protect a/keys
    capture_argv mrw confine --provider bwrap --json -- sh
    assert_equal "$(query_output '[.provider, .enforcement, .failureStatus] | join(" ")')" "bwrap partial 1"
    assert_contains "$(query_output '.gaps[]')" "bound by name"
    local denial_signature failure_signature
    denial_signature=$(query_output '.denialSignatures[0]') \
        failure_signature=$(query_output '.failureSignatures[0]')

    assert_argv_write_allowed ../lib/f
    assert_argv_write_denied a/keys/f
    assert_argv_script_fails 'mv a b'
    assert_argv_write_denied ../other/f
    assert_contains "${err,,}" "$denial_signature"

    rm -r ../lib
    assert_exit_status 1 "${argv[@]}" -c true
    assert_contains "$err" "$failure_signature"
}

test_bwrap_argv_detaches_controlling_terminal() {
    require_bwrap
    require_programs script
    assert_success script -qec 'sh -c ": </dev/tty"' /dev/null
    assert_success mrw confine --provider bwrap -- sh -c 'echo started; : </dev/tty'
    run_command script -qec "$out" /dev/null
    assert_contains "$out" started
    [[ $status != 0 ]] || fail_test "the confined command can open /dev/tty"
}

test_bwrap_argv_with_deny_disables_user_namespaces_or_reports_gap() {
    require_bwrap
    assert_success mrw protect .git
    capture_argv mrw confine --provider bwrap --json -- sh
    if ((UID != 0)) && [[ $(bwrap --help) == *--disable-userns* ]]; then
        assert_not_contains "$(query_output '.gaps[]')" "user namespace"
        assert_argv_script_fails 'unshare --user true'
    else
        assert_contains "$(query_output '.gaps[]')" "user namespace"
    fi
}

test_bwrap_argv_sets_writable_tmpdir() {
    require_bwrap
    TMPDIR=$T/nowhere capture_argv mrw confine --provider bwrap --json -- sh
    TMPDIR=$T/nowhere assert_success "${argv[@]}" -c 'rm "$(mktemp)"'
}

test_shell_output_quotes_special_characters() {
    require_bwrap
    local special_path=$HOME/code/$'it\'s $(touch pwned) "a"\e[31m\nroot'
    mkdir "$special_path"
    assert_success mrw add "$special_path"
    assert_success mrw confine --provider bwrap -- touch "$special_path/f" -- $'\xff'
    assert_not_contains "$out" $'\e'
    assert_success bash -c "$out"
    assert_exists "$special_path/f"
    assert_exists $'\xff'
    assert_not_exists pwned
}

test_json_output_rejects_non_utf8_argument() {
    assert_error_code unsupported-path mrw confine --provider bwrap --json -- cat $'\xff'
}

test_missing_root_is_omitted_and_reported() {
    assert_success mrw add ../lib
    rmdir ../lib
    capture_argv mrw confine --provider bwrap --json -- sh
    assert_not_contains "${argv[*]}" "$HOME/code/lib"
    assert_contains "$(query_output .notice)" "$HOME/code/lib (missing)"
    assert_success mrw confine --provider bwrap -- sh
    assert_contains "$err" "(missing)"
}

test_full_access_without_deny_returns_unwrapped_command() {
    capture_argv mrw confine --mode danger-full-access --json -- echo a b
    assert_argv_equal echo a b
    assert_equal "$(query_output .provider)" none
    assert_exit_status 2 mrw confine --mode danger-full-access --provider bwarp -- true
}

test_require_full_rejects_partial_provider() {
    local provider
    for provider in bwrap seatbelt windows-acl; do
        assert_error_code sandbox-unavailable mrw confine --provider "$provider" --require-full -- true
    done
}

test_seatbelt_profile_model_matches_fence() {
    local mode directory expected
    mkdir -p a/keys ../docs ../shared ../gone
    assert_success mrw add ../lib ../gone
    assert_success mrw add ../docs --access read-only
    assert_success mrw add ../shared --access read-write
    assert_success mrw protect a/keys
    rmdir ../gone
    for mode in read-only workspace-write danger-full-access; do
        capture_argv mrw confine --provider seatbelt --mode "$mode" --json -- sh
        for directory in "$HOME"/code/{app,app/a,app/a/keys,lib,docs,shared,gone,other} "$MRW_HOME"; do
            run_command mrw check --mode "$mode" "$directory/f"
            expected=$( ((status == 0)) && echo allow || echo deny)
            assert_equal "$mode $directory $(evaluate_seatbelt_profile file-write-create "$directory/f")" \
                "$mode $directory $expected"
        done
    done
}

test_seatbelt_denies_unlink_of_roots_and_deny_ancestors() {
    mkdir -p a/b/keys
    assert_success mrw protect a/b/keys
    rmdir a/b/keys
    capture_argv mrw confine --provider seatbelt --json -- sh
    assert_equal "$(evaluate_seatbelt_profile file-write-unlink "$PWD/a/other")" allow
    assert_equal "$(evaluate_seatbelt_profile file-write-unlink "$PWD/a/b")" deny
    assert_equal "$(evaluate_seatbelt_profile file-write-unlink "$PWD/a")" deny
    assert_equal "$(evaluate_seatbelt_profile file-write-unlink "$PWD")" deny
    assert_equal "$(evaluate_seatbelt_profile file-write-create "$PWD/a/b/keys")" deny
}

test_seatbelt_restricts_sockets_and_honors_no_network() {
    capture_argv mrw confine --provider seatbelt --json -- sh
    assert_equal "$(evaluate_seatbelt_profile network-outbound "$MRW_HOME/mrw.sock")" allow
    assert_equal "$(evaluate_seatbelt_profile network-outbound "$PWD/dev.sock")" allow
    assert_equal "$(evaluate_seatbelt_profile network-outbound /tmp/tmux-0/default)" deny
    assert_not_contains "${argv[2]}" "(remote ip)"
    capture_argv mrw confine --provider seatbelt --no-network --json -- sh
    assert_contains "${argv[2]}" "(deny network-outbound (remote ip))"
}

test_seatbelt_passes_paths_only_as_parameters() {
    local special_path=$HOME/code/'x")) (allow file-write* (subpath "\ y=z'
    mkdir "$special_path"
    assert_success mrw add "$special_path"
    capture_argv mrw confine --provider seatbelt --json -- sh
    assert_equal "${argv[0]} ${argv[1]}" "/usr/bin/sandbox-exec -p"
    assert_not_contains "${argv[2]}" "$T"
    assert_equal "$(tr -cd '(' <<<"${argv[2]}" | wc -c)" "$(tr -cd ')' <<<"${argv[2]}" | wc -c)"
    assert_equal "$(evaluate_seatbelt_profile file-write-data "$special_path/f")" allow
}

test_seatbelt_accepts_256_roots_and_rejects_oversized_profile() {
    local long_directory
    long_directory=$T/$(printf '%0200d' 0)
    mkdir -p "$T"/a-repository-with-quite-a-long-name-{1..256} "$long_directory"/{1..256}
    assert_success mrw add "$T"/a-repository-*
    capture_argv mrw confine --provider seatbelt --json -- sh
    assert_contains "${argv[*]}" "=$T/a-repository-with-quite-a-long-name-256 "

    cd ../other
    assert_success mrw add "$long_directory"/*
    assert_error_code sandbox-unavailable mrw confine --provider seatbelt -- sh
    assert_contains "$err" "the limit is"
}

test_windows_acl_argv_has_runner_path_and_writable_roots() {
    assert_success mrw add ../lib
    assert_success mrw add ../other --access read-only
    capture_argv mrw confine --provider windows-acl --json -- cmd /c dir
    assert_argv_equal "$(realpath "$MRW_BUILD/bin")/mrw-acl-run.exe" --workspace "$PWD" --temp "${argv[4]}" \
        --mode workspace-write --root "$HOME/code/lib" -- cmd /c dir
    assert_equal "$(query_output '[.enforcement, .failureStatus] | join(" ")')" "partial 127"
    assert_contains "$(query_output '.gaps[0]')" "outside the roots can be deleted"
}

test_windows_acl_rejects_unsupported_policy() {
    local confine=(mrw confine --provider windows-acl)
    assert_success mrw add ../lib --access read-write
    assert_success "${confine[@]}" -- cmd
    assert_error_code sandbox-unavailable "${confine[@]}" --mode read-only -- cmd
    assert_error_code sandbox-unavailable "${confine[@]}" --no-network -- cmd
    assert_success mrw protect .git
    assert_error_code sandbox-unavailable "${confine[@]}" -- cmd
    assert_contains "$err" "$PWD/.git"
}

test_run_rejects_provider_of_other_platform() {
    assert_exit_status 125 mrw run --provider windows-acl -- touch ran
    assert_contains "$err" "requires Windows"
    assert_not_exists ran
}

run_tests "$@"
