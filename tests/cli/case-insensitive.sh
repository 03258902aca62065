#!/usr/bin/env bash
# Tests that denies match all case and Unicode normalization variants on a case-insensitive volume. If $T is
# case-sensitive, casefold-fs mounts such a volume in a private mount namespace.
# shellcheck disable=SC2154
if [[ ! -v MRW_OWN_MOUNTS ]] && unshare --mount true 2>/dev/null; then
    MRW_OWN_MOUNTS=1 exec unshare --mount bash "$0" "$@"
fi
source "$(dirname "$0")/../support/lib.sh"

readonly COMPOSED=$'caf\xc3\xa9' DECOMPOSED=$'cafe\xcc\x81'

enter_case_insensitive_volume() {
    mkdir "$T/volume" "$T/store"
    if [[ ! -d $T/VOLUME ]]; then
        [[ -v MRW_OWN_MOUNTS && -w /dev/fuse ]] || skip_test "mounting a FUSE volume requires uid 0"
        require_programs casefold-fs
        (cd "$T/store" && exec casefold-fs "$T/volume") &
        at_exit wait $!
        at_exit kill $!
        wait_until mountpoint -q "$T/volume"
    fi
    mkdir -p "$T"/volume/{app/.git,docs}
    cd "$T/volume/app" || exit
}

# assert_operation_denied RULE OPERATION PATH...
assert_operation_denied() {
    assert_exit_status 1 fence-operation "${@:2}"
    assert_equal "$out" "denied $1"
}

# check_all_operations ASSERTION DIRECTORY: calls ASSERTION with each file operation in DIRECTORY, which must
# contain the file f.
check_all_operations() {
    "$1" create "$2/new"
    "$1" mkdir "$2/x/y"
    "$1" chmod "$2/f"
    "$1" touch "$2/f"
    "$1" link "$2/f" linked
    "$1" rename plain "$2/plain"
    "$1" unlink "$2/f"
    "$1" remove-tree "$2"
}

assert_operation_allowed() { assert_success fence-operation "$@"; }
assert_operation_protected() { assert_operation_denied protected "$@"; }

# assert_denied_until_unprotected NAME EQUIVALENT_NAME
assert_denied_until_unprotected() {
    local resolver
    enter_case_insensitive_volume
    mkdir "$1"
    echo secret | tee "$1/f" >plain
    assert_equal "$(<"$2/f")" secret
    assert_success mrw protect "$1"
    for resolver in '' walk; do
        MRW_FENCE=$resolver check_all_operations assert_operation_protected "$2"
        MRW_FENCE=$resolver assert_error_code denied mrw write "$2/f" <<<changed
        MRW_FENCE=$resolver assert_error_code denied mrw edit "$2/f" --old secret --new changed
        MRW_FENCE=$resolver assert_exit_status 1 mrw check "$2/f"
    done
    assert_equal "$(ls -A "$1") $(<"$1/f")" "f secret"

    assert_success mrw protect --remove "$1"
    check_all_operations assert_operation_allowed "$2"
    assert_not_exists "$1"
}

test_deny_matches_different_letter_case() { assert_denied_until_unprotected keys KEYS; }
test_deny_matches_decomposed_name() { assert_denied_until_unprotected "$COMPOSED" "$DECOMPOSED"; }
test_deny_matches_composed_name() { assert_denied_until_unprotected "$DECOMPOSED" "$COMPOSED"; }

test_deny_ancestor_cannot_be_renamed_in_different_case() {
    enter_case_insensitive_volume
    mkdir -p a/keys b
    assert_success mrw protect a/keys
    assert_operation_denied pinned rename A c
    assert_operation_denied pinned remove-tree A
    assert_operation_denied protected create A/Keys/f
    assert_operation_allowed create A/f
    assert_operation_allowed rename B c
}

test_missing_protected_path_cannot_be_created_in_different_case() {
    enter_case_insensitive_volume
    mkdir -p keys decoy
    assert_success mrw protect keys
    rmdir keys
    assert_operation_denied protected mkdir KEYS
    assert_operation_denied protected rename decoy Keys
    assert_operation_allowed mkdir KEYS2
    assert_not_exists keys
}

test_full_access_denies_read_only_root_in_different_case() {
    enter_case_insensitive_volume
    assert_success mrw add ../docs --access read-only
    assert_error_code denied mrw write --mode danger-full-access ../DOCS/f <<<text
    assert_success mrw write --mode danger-full-access ../f <<<text
}

test_add_rejects_case_or_normalization_variant_of_root() {
    enter_case_insensitive_volume
    mkdir ../docs/part "../$COMPOSED"
    assert_success mrw add ../docs "../$COMPOSED" --access read-only
    assert_error_code duplicate mrw add ../DOCS
    assert_error_code duplicate mrw add "../$DECOMPOSED"
    assert_error_code nested mrw add ../DOCS/PART
    assert_error_code equals-primary mrw add ../APP
}

test_case_variant_of_primary_selects_same_workspace() {
    enter_case_insensitive_volume
    assert_success mrw protect .git
    cd ../APP || exit
    assert_success mrw list
    assert_contains "$out" "$T/volume/app/.git"
    assert_success mrw -w "$T/volume/App" list
    assert_contains "$out" "$T/volume/app/.git"
    assert_operation_denied protected create .git/config
    assert_operation_allowed create f
}

test_run_enforces_deny_in_different_case_or_fails_to_start() {
    local provider
    enter_case_insensitive_volume
    mkdir -p a/keys
    assert_shell_write_allowed A/KEYS/before
    assert_success mrw protect a/keys
    for provider in auto bwrap; do
        run_command mrw run --provider "$provider" -- sh -c 'touch a/KEYS/f A/keys/f; mv A b'
        assert_equal "$(ls a/keys)" before
    done
}

run_tests "$@"
