#!/usr/bin/env bash
# Tests that replacing a file preserves its owner, group, mode and ACL, and reports detached hard links.
# shellcheck disable=SC2016,SC2317
# shellcheck source=tests/support/lib.sh
. "$(dirname "$0")/../support/lib.sh"
# shellcheck source=tests/support/sandbox.sh
. "$MRW_SOURCE/tests/support/sandbox.sh"

readonly USER_ID=12345 OTHER_ID=12346 GROUP_ID=23456

# Redefines mrw to run as USER_ID with the supplementary group GROUP_ID.
switch_user() {
    require_root
    require_programs setpriv
    assert_success mrw daemon stop
    mkdir "$T/bin"
    cp "$MRW_BUILD/bin/mrw" "$T/bin"
    cp -R "$MRW_BUILD/libexec" "$T"
    chown -R "$USER_ID:$USER_ID" "$T"
    mrw() {
        PATH=$T/bin:$PATH setpriv --reuid "$USER_ID" --regid "$USER_ID" --groups "$GROUP_ID" \
            "$T/bin/mrw" "$@"
    }
    use_provider "$provider"
}

# create_file PATH OWNER:GROUP MODE
create_file() {
    echo 'old content' >"$1"
    chown "$2" "$1"
    chmod "$3" "$1"
}

get_metadata() { stat -c '%u:%g %a' "$1"; }

assert_no_temp_file() { assert_equal "$(find . -name '.mrw-*')" ""; }

# assert_writes_keep_metadata PATH: asserts that a confined edit (grows PATH) and write (shrinks PATH)
# preserve its owner, group and mode.
assert_writes_keep_metadata() {
    local expected
    expected=$(get_metadata "$1")
    assert_success run_confined mrw edit "$1" --old old --new 'much longer'
    assert_equal "$(<"$1") $(get_metadata "$1")" "much longer content $expected"
    assert_success run_confined mrw write "$1" <<<short
    assert_equal "$(<"$1") $(get_metadata "$1")" "short $expected"
    assert_no_temp_file
}

each_supplementary_group_is_preserved() {
    switch_user
    create_file f "$USER_ID:$GROUP_ID" 640
    assert_writes_keep_metadata f
}

each_group_is_preserved_in_a_setgid_directory_of_another_group() {
    switch_user
    chgrp "$OTHER_ID" .
    chmod g+s .
    create_file f "$USER_ID:$GROUP_ID" 640
    assert_writes_keep_metadata f
}

each_other_owner_is_preserved() {
    switch_user
    create_file f "$OTHER_ID:$GROUP_ID" 660
    assert_writes_keep_metadata f
}

each_acl_is_preserved() {
    require_programs setfacl getfacl
    echo 'old content' | tee with_acl >without_acl
    setfacl -m "u:$OTHER_ID:rw" with_acl || skip_test "this file system has no ACLs"
    setfacl -d -m "g:$GROUP_ID:rw" .
    [[ $(id -u) != 0 ]] || switch_user
    local expected
    expected=$(getfacl -n with_acl without_acl)
    assert_writes_keep_metadata with_acl
    assert_writes_keep_metadata without_acl
    assert_equal "$(getfacl -n with_acl without_acl)" "$expected"
}

each_write_is_rejected_if_owner_cannot_be_preserved() {
    switch_user
    create_file read_only "$OTHER_ID:$GROUP_ID" 640
    create_file setuid "$OTHER_ID:$GROUP_ID" 4770
    create_file linked "$OTHER_ID:$GROUP_ID" 660
    ln linked ../other/linked
    local name expected
    for name in read_only setuid linked; do
        expected=$(get_metadata "$name")
        assert_error_code io run_confined mrw edit "$name" --old old --new new
        assert_contains "$err" "cannot preserve the owner"
        assert_equal "$(<"$name") $(get_metadata "$name")" "old content $expected"
    done
    assert_no_temp_file
    rm ../other/linked
    assert_writes_keep_metadata linked
}

each_in_place_write_invalidates_previous_version() {
    require_programs jq
    switch_user
    create_file f "$OTHER_ID:$GROUP_ID" 660
    assert_success run_confined mrw write --json f <<<one
    local version
    version=$(jq -r .version <<<"$out")
    assert_success run_confined mrw write --if-version "$version" f <<<two
    assert_error_code stale run_confined mrw write --if-version "$version" f <<<six
    assert_equal "$(<f)" two
}

each_export_preserves_the_owner_and_group() {
    switch_user
    assert_success mrw add ../lib
    create_file team.code-workspace "$OTHER_ID:$GROUP_ID" 660
    echo '{"folders": []}' >team.code-workspace
    assert_success run_confined mrw export team.code-workspace
    assert_contains "$(<team.code-workspace)" ../lib
    assert_equal "$(get_metadata team.code-workspace)" "$OTHER_ID:$GROUP_ID 660"
}

test_in_place_write_on_full_disk_preserves_old_content() {
    provider=landlock
    switch_user
    unshare -m true || skip_test "cannot create a mount namespace"
    mkdir small
    # The tmpfs has capacity for one copy of the new content, which the temporary file consumes.
    assert_success unshare -m bash -ec \
        "$(declare -p T USER_ID OTHER_ID GROUP_ID && declare -f mrw create_file)"'
        mount -t tmpfs -o size=1m tmpfs small
        create_file small/f "$OTHER_ID:$GROUP_ID" 660
        head -c 700K /dev/zero | mrw write small/f || cat small/f
        ls -A small
        head -c 300K /dev/zero | mrw write small/f
        stat -c %s small/f'
    assert_contains "$err" "No space left on device"
    assert_equal "$out" $'old content\nf\n307200'
}

test_detached_hard_links_are_reported() {
    require_programs jq
    echo old >f
    ln f ../other/f
    assert_success mrw edit f --old old --new new
    assert_contains "$err" "1 other hard link keeps the old content"
    assert_equal "$(cat f ../other/f)" $'new\nold'
    ln f second
    ln f third
    assert_success mrw write --json f <<<newer
    assert_equal "$(jq .detachedLinks <<<"$out")" 2
    assert_success mrw write f <<<newest
    assert_equal "$err" ""
}

generate_provider_tests native landlock
run_tests "$@"
