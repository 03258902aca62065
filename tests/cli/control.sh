#!/usr/bin/env bash
# Tests `mrw protect`, `allow` and `cap`, and the fence commands `check`, `write` and `edit`.
# shellcheck source=tests/support/lib.sh
source "$(dirname "$0")/../support/lib.sh"

test_protected_path_is_denied_in_every_mode_until_removed() {
    assert_success mrw protect .git
    assert_equal "$(mrw list --json | jq -r '.protected[0].recordedPath')" "$PWD/.git"
    for mode in workspace-write danger-full-access; do
        assert_shell_write_allowed f --mode "$mode"
        assert_shell_write_denied .git/f --mode "$mode"
        assert_error_code denied mrw write --mode "$mode" .git/f
    done
    assert_contains "$err" "mrw protect --remove $PWD/.git"
    assert_error_code duplicate mrw protect .git
    assert_error_code equals-primary mrw protect .
    assert_success mrw protect --remove .git
    assert_shell_write_allowed .git/f
}

test_deny_applies_while_directory_is_missing() {
    mkdir -p a/keep
    assert_success mrw protect a/keep
    rm -r a
    assert_error_code denied mrw write --parents a/keep/f
    assert_error_code denied mrw write a
    assert_exit_status 125 mrw run -- mkdir -p a/keep
    assert_contains "$err" "$PWD/a/keep"
    assert_not_exists a
}

test_cap_applies_only_to_named_tool() {
    assert_success mrw add ../lib
    assert_success mrw cap bash
    assert_success mrw list
    assert_contains "$out" bash
    assert_shell_write_denied ../lib/f --tool bash
    assert_error_code denied mrw write --tool bash ../lib/f
    assert_shell_write_allowed f --tool bash
    assert_shell_write_allowed ../lib/f --tool make
    assert_shell_write_allowed ../lib/f
    assert_error_code denied mrw write --tool Bash ../lib/f
    assert_success eval "${err##*to allow it: }"
    assert_shell_write_allowed ../lib/f --tool bash
    assert_error_code not-found mrw cap --remove bash
}

test_cap_remove_deletes_all_case_variants() {
    local operands
    assert_success mrw add ../lib
    assert_success mrw cap make
    for operands in bash BASH "Bash bash"; do
        assert_success mrw cap bash
        assert_success mrw cap Bash
        assert_success mrw daemon stop
        assert_equal "$(mrw list --json | jq -c .caps)" '["make","bash","Bash"]'
        assert_shell_write_denied ../lib/f --tool bash
        # shellcheck disable=SC2086
        assert_success mrw cap --remove $operands
        assert_equal "$(mrw list --json | jq -c .caps)" '["make"]'
        assert_shell_write_allowed ../lib/f --tool bash
    done
}

test_allowance_is_writable_except_in_read_only_mode() {
    assert_success mrw allow ../other
    assert_shell_write_allowed ../other/f
    assert_shell_write_denied ../other/f --mode read-only
    assert_error_code nested mrw add ../other
    assert_success mrw allow --remove ../other
    assert_shell_write_denied ../other/f
}

test_presets_grant_caches_but_not_executables_or_configuration() {
    unset CARGO_HOME GOPATH GOMODCACHE GRADLE_USER_HOME npm_config_cache PIP_CACHE_DIR
    assert_success mrw allow cargo go maven gradle npm pip
    assert_success mrw check \
        ~/{.cargo/registry,go/pkg/mod,.m2/repository,.gradle/caches,.npm/_cacache,.cache/pip}/f
    for file in .cargo/{bin/f,config.toml} go/bin/f .m2/settings.xml .gradle/init.d/f .npm/_npx/f .npmrc; do
        assert_error_code denied mrw check "$HOME/$file"
    done
    assert_shell_write_allowed ~/.cargo/registry/f
    assert_shell_write_denied ~/.cargo/config.toml
    assert_error_code duplicate mrw allow cargo
    assert_success mrw allow --remove cargo
    assert_shell_write_denied ~/.cargo/registry/f

    CARGO_HOME=$HOME/elsewhere assert_success mrw allow cargo
    assert_success mrw check ~/elsewhere/registry/f
    assert_error_code missing mrw allow carg
    assert_contains "$err" "cargo go"
}

test_presets_split_only_gopath_at_colon() {
    local variable preset suffix
    unset CARGO_HOME GOPATH GOMODCACHE GRADLE_USER_HOME npm_config_cache PIP_CACHE_DIR
    while read -r variable preset suffix; do
        assert_success env "$variable=$HOME/code/other:cache" mrw allow "$preset"
        assert_shell_write_allowed "../other:cache$suffix/f"
        assert_error_code denied mrw check "../other$suffix/f"
        assert_success env "$variable=$HOME/code/other:cache" mrw allow --remove "$preset"
    done <<'END'
PIP_CACHE_DIR pip
XDG_CACHE_HOME pip /pip
CARGO_HOME cargo /registry
GOMODCACHE go
GRADLE_USER_HOME gradle /caches
npm_config_cache npm /_cacache
END
    GOPATH=$HOME/first:$HOME/second assert_success mrw allow go
    assert_equal "$(mrw list --json | jq -r '.allowances[].recordedPath')" \
        "$(printf '%s\n' ~/first/pkg/{mod,sumdb})"
}

test_cache_variable_with_colon_is_checked_as_one_path() {
    assert_success mrw allow ../other
    PIP_CACHE_DIR=$HOME/code/other:pip assert_success mrw run -- printenv PIP_CACHE_DIR
    assert_contains "$out" "$HOME/.cache/mrw/"
    PIP_CACHE_DIR=$HOME/code/other/a:b assert_success mrw run -- printenv PIP_CACHE_DIR
    assert_equal "$out" "$HOME/code/other/a:b"
}

test_write_and_edit_enforce_preconditions() {
    version=$(echo one | mrw write --json --create-only f | jq -r .version)
    assert_error_code exists mrw write --create-only f
    assert_success mrw edit f --old one --new 'two two' --if-version "$version"
    assert_error_code stale mrw edit f --old two --new x --if-version "$version"
    assert_error_code ambiguous mrw edit f --old two --new x
    assert_success mrw edit f --old two --new '' --all --json
    assert_equal "$(jq .replacements <<<"$out")" 2
    assert_equal "$(<f)" " "
    echo kept >../other/f
    assert_error_code denied mrw edit ../other/f --old kept --new x
}

test_write_streams_binary_input() {
    head -c 3000000 /dev/urandom >"$T/input"
    mrw write f <"$T/input"
    cmp f "$T/input"
    assert_equal "$(echo through | mrw write /dev/stdout)" through
}

test_interrupted_write_keeps_content_and_removes_temp_file() {
    echo kept >f
    mkfifo "$T/input"
    mrw write f <"$T/input" &
    exec 3>"$T/input"
    echo partial >&3
    wait_until compgen -G '.mrw-*'
    kill $!
    assert_exit_status 143 wait $!
    assert_equal "$(ls -A)" $'.git\nf'
    assert_equal "$(<f)" kept
}

test_write_and_export_preserve_acl_and_owner() {
    require_programs setfacl getfacl
    local file=a.code-workspace
    touch $file
    setfacl -m u:12345:rw,g::- $file 2>/dev/null || skip_test "this file system has no ACLs"
    ((EUID != 0)) || chown 23456:23456 $file
    before=$(getfacl $file)
    for command in write export; do
        assert_success mrw $command $file
        assert_equal "$(getfacl $file)" "$before"
    done
}

test_check_reports_rule_for_every_path() {
    assert_success mrw add ../lib --access read-only
    assert_exit_status 1 mrw check --json f ../lib/f ../other/f /dev/null "$MRW_HOME/f"
    assert_equal "$(jq -r '[.writable, .paths[].rule] | join(" ")' <<<"$out")" \
        "false primary read-only-root outside device state-directory"
    assert_error_code denied mrw check --mode read-only f
    assert_contains "$err" "rule: read-only-mode"
}

run_tests "$@"
