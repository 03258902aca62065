#!/usr/bin/env bash
# Tests `mrw widen` by executing its output with bwrap and with DSH's landlock-run.
# shellcheck disable=SC2016,SC2154
source "$(dirname "$0")/../support/lib.sh"
source "$(dirname "$0")/../support/dialects.sh"
source "$(dirname "$0")/../support/sandbox.sh"

readonly LANDLOCK_RUN=${MRW_TOOLS:-/var/tmp/mrw-tools}/landlock-run/landlock-run

require_landlock_run() {
    [[ -x $LANDLOCK_RUN ]] || skip_test "landlock-run is not installed; run .ci/install/landlock-run"
    "$LANDLOCK_RUN" --probe >/dev/null 2>&1 || skip_test "this kernel has no Landlock"
}

# build_host_argv DIALECT MODE: sets $host_argv to a single-root sandbox argv for $PWD, without "--".
build_host_argv() {
    local grant=() profile='(version 1) (allow default) (deny file-write*)'
    profile+=' (allow file-write* (literal "/dev/null"))'
    case $1 in
    bwrap)
        [[ $2 == read-only ]] || grant=(--tmpfs /tmp --bind "$PWD" "$PWD")
        host_argv=(bwrap --ro-bind / / --dev /dev --proc /proc --die-with-parent "${grant[@]}")
        ;;
    landlock)
        [[ $2 == read-only ]] || grant=(--rw /tmp --rw "$PWD")
        host_argv=("$LANDLOCK_RUN" --ro / --rw /dev/null "${grant[@]}")
        ;;
    seatbelt)
        [[ $2 == read-only ]] || profile+=" (allow file-write* (subpath \"$PWD\") (subpath \"/tmp\"))"
        host_argv=(sandbox-exec -p "$profile")
        ;;
    windows-acl) host_argv=(node runner.js --workspace "$PWD" --temp /tmp --mode "$2") ;;
    esac
}

# widen_host_argv DIALECT MODE [OPTION...]: sets $argv to the widened $host_argv, with the command `sh`.
widen_host_argv() {
    build_host_argv "$1" "$2"
    capture_argv mrw widen --json "${@:3}" -- "${host_argv[@]}" -- sh
}

test_every_dialect_is_unchanged_without_records() {
    local dialect mode
    for dialect in bwrap landlock seatbelt windows-acl; do
        for mode in read-only workspace-write; do
            widen_host_argv "$dialect" "$mode"
            assert_argv_equal "${host_argv[@]}" -- sh
            assert_equal "$(query_output '[.provider, .notice] | join("")')" "$dialect"
        done
    done
}

assert_grants_only_roots() {
    mkdir ../docs ../gone "$T/cache"
    assert_success mrw add ../lib ../gone
    assert_success mrw add ../docs --access read-only
    assert_success mrw allow "$T/cache"
    rmdir ../gone
    ln -s other ../gone
    widen_host_argv "$1" workspace-write
    assert_contains "$(query_output .notice)" "(redirected)"
    local denial_signature
    denial_signature=$(query_output '.denialSignatures[0]')

    assert_argv_write_allowed f
    assert_argv_write_allowed ../lib/f
    assert_argv_write_allowed "$T/cache/f"
    assert_argv_write_denied ../docs/f
    assert_argv_write_denied ../gone/f
    assert_argv_write_denied ../other/f
    assert_contains "${err,,}" "$denial_signature"
}

test_widened_bwrap_grants_only_roots() {
    require_bwrap
    assert_grants_only_roots bwrap
}

test_widened_landlock_grants_only_roots() {
    require_landlock_run
    assert_grants_only_roots landlock
}

assert_read_only_mode_grants_only_read_write_roots() {
    assert_success mrw add ../lib --access read-write
    assert_success mrw add ../other
    widen_host_argv "$1" read-only
    assert_argv_write_allowed ../lib/f
    assert_argv_write_denied ../other/f
    assert_argv_write_denied f
}

test_read_only_bwrap_grants_only_read_write_roots() {
    require_bwrap
    assert_read_only_mode_grants_only_read_write_roots bwrap
}

test_read_only_landlock_grants_only_read_write_roots() {
    require_landlock_run
    assert_read_only_mode_grants_only_read_write_roots landlock
}

test_cap_applies_to_named_tool() {
    require_bwrap
    assert_success mrw add ../lib
    assert_success mrw cap reviewer
    widen_host_argv bwrap workspace-write --tool reviewer
    assert_argv_write_denied ../lib/f
    widen_host_argv bwrap workspace-write --tool editor
    assert_argv_write_allowed ../lib/f
}

test_custom_runner_and_unshare_pid_are_preserved() {
    require_bwrap
    printf '#!/bin/sh\ntouch "$1" && shift && exec bwrap "$@"\n' >"$T/runner"
    chmod +x "$T/runner"
    assert_success mrw add ../lib
    capture_argv mrw widen --json -- "$T/runner" "$T/used" --ro-bind / / --unshare-pid --proc /proc \
        --bind "$PWD" "$PWD" -- sh
    assert_argv_write_allowed ../lib/f
    assert_exists "$T/used"
    assert_success "${argv[@]}" -c 'echo $$'
    assert_equal "$out" 2
}

test_separators_and_flags_in_command_are_preserved() {
    local command=(git log -- --bind / / -- '' --rw) lib=$HOME/code/lib
    assert_success mrw add ../lib
    build_host_argv bwrap workspace-write
    capture_argv mrw widen --json -- "${host_argv[@]}" -- "${command[@]}"
    assert_argv_equal "${argv[0]}" expand-cwd --mode workspace-write --workspace="$PWD" \
        --state-dir="$MRW_HOME" --cache-dir="$(mrw run -- sh -c 'cd "$TMPDIR/.." && pwd')" \
        "${host_argv[@]}" --chdir . --bind "$lib" "$lib" -- "${command[@]}"
    build_host_argv landlock workspace-write
    capture_argv mrw widen --json -- "${host_argv[@]}" -- "${command[@]}"
    assert_argv_equal "${host_argv[@]}" --rw "$lib" -- "${command[@]}"
}

test_bwrap_enforces_deny_inside_host_workspace() {
    require_bwrap
    mkdir -p a/keys
    assert_success mrw protect a/keys
    widen_host_argv bwrap workspace-write
    assert_argv_write_allowed a/f
    assert_argv_write_denied a/keys/f
    assert_argv_script_fails 'mv a b'
    assert_argv_script_fails 'umount a/keys'
    assert_argv_script_fails 'echo x >"/proc/$PPID/root/$PWD/a/keys/f"'
}

test_dialects_without_deny_support_are_rejected() {
    local dialect
    assert_success mrw protect .git
    for dialect in landlock windows-acl; do
        build_host_argv "$dialect" workspace-write
        assert_error_code sandbox-unavailable mrw widen -- "${host_argv[@]}" -- sh
        assert_contains "$err" "$PWD/.git"
        widen_host_argv "$dialect" read-only
        assert_argv_equal "${host_argv[@]}" -- sh
    done
}

test_roots_under_host_private_tmp_are_bind_mounted() {
    require_bwrap
    create_shared_temp
    mkdir "$shared_temp"/{lib,docs}
    echo text >"$shared_temp/docs/readme"
    assert_success mrw add "$shared_temp/lib"
    widen_host_argv bwrap workspace-write
    assert_argv_write_allowed "$shared_temp/lib/f"

    assert_success mrw add "$shared_temp/docs" --access read-only
    widen_host_argv bwrap workspace-write
    assert_argv_write_denied "$shared_temp/docs/f"
    assert_success "${argv[@]}" -c 'cat "$1"' sh "$shared_temp/docs/readme"
    assert_equal "$out" text
}

test_host_temp_grant_is_omitted_when_it_contains_deny() {
    require_landlock_run
    create_shared_temp
    mkdir "$shared_temp/docs"
    assert_success mrw add ../lib
    widen_host_argv landlock workspace-write
    assert_argv_write_allowed "$shared_temp/f"

    assert_success mrw add "$shared_temp/docs" --access read-only
    widen_host_argv landlock workspace-write
    assert_contains "$(query_output .notice)" "/tmp is omitted"
    assert_argv_write_allowed ../lib/f
    assert_argv_write_denied "$shared_temp/docs/f"
    widen_host_argv seatbelt workspace-write
    assert_contains "${argv[2]}" "(allow file-write* (subpath \"$PWD\"))"
}

test_host_temp_grant_is_omitted_when_it_contains_state_directory() {
    require_landlock_run
    create_shared_temp
    export MRW_HOME=$shared_temp/state
    at_exit env "MRW_HOME=$MRW_HOME" mrw daemon stop
    widen_host_argv landlock workspace-write
    assert_argv_equal "${host_argv[@]}" -- sh
    assert_contains "$(query_output .notice)" "exposes $MRW_HOME"

    assert_success mrw add ../lib
    widen_host_argv landlock workspace-write
    assert_argv_write_allowed ../lib/f
    assert_argv_write_denied "$MRW_HOME/f"
}

test_argv_for_other_workspace_is_rejected() {
    local dialect
    assert_success mrw add ../lib
    cd ../other
    for dialect in bwrap landlock seatbelt windows-acl; do
        build_host_argv "$dialect" workspace-write
        assert_error_code dialect-unrecognized mrw -w ../app widen -- "${host_argv[@]}" -- sh
        assert_contains "$err" "is for the workspace $PWD"
    done
}

test_workspace_path_may_contain_symlink() {
    assert_success mrw add ../lib
    ln -s app ../link
    cd ../link
    widen_host_argv landlock workspace-write
    assert_argv_equal "${host_argv[@]}" --rw "$HOME/code/lib" -- sh
}

test_already_widened_argv_is_rejected() {
    local dialect
    assert_success mrw add ../lib
    for dialect in bwrap landlock seatbelt windows-acl; do
        widen_host_argv "$dialect" workspace-write
        assert_error_code dialect-unrecognized mrw widen -- "${argv[@]}"
    done
}

test_seatbelt_rules_are_appended_to_host_profile() {
    mkdir -p a/keys
    assert_success mrw add ../lib
    assert_success mrw protect a/keys
    widen_host_argv seatbelt workspace-write
    [[ ${argv[2]} == "${host_argv[2]} "* ]] || fail_test "the host's profile changed: ${argv[2]}"
    assert_not_contains "${argv[2]}" "$HOME/code/lib"
    assert_equal "$(evaluate_seatbelt_profile file-write-data "$HOME/code/lib/f")" allow
    assert_contains "${argv[2]}" '(deny file-write* (subpath (param "P1")))'
    assert_equal "${argv[*]:5}" "-D P1=$PWD/a/keys -D P2=$PWD/a -- sh"
}

test_windows_acl_replaces_runner_and_preserves_host_sids() {
    assert_success mrw add ../lib
    build_host_argv windows-acl workspace-write
    host_argv+=(--write-sid S-1-4-1-2 --temp-write-sid S-1-4-3-4-1)
    capture_argv mrw widen --json -- "${host_argv[@]}" -- cmd
    assert_argv_equal "$(realpath "$MRW_BUILD/bin")/mrw-acl-run.exe" "${host_argv[@]:2}" \
        --root "$HOME/code/lib" -- cmd
    assert_contains "$(query_output '.gaps[0]')" "outside the roots can be deleted"

    assert_success mrw access ../lib read-write
    build_host_argv windows-acl read-only
    assert_error_code sandbox-unavailable mrw widen -- "${host_argv[@]}" -- cmd
}

run_tests "$@"
