#!/bin/bash
# Tests `mrw instructions` and its RPC method.
source "$(dirname "$0")/../support/lib.sh"
source "$MRW_SOURCE/tests/support/context.sh"

run_instructions() { assert_success mrw instructions --ledger "$T/ledger" "$@"; }

assert_no_new_instructions() {
    run_instructions "$@"
    assert_equal "$out" ""
}

# assert_has_tag TAG PATH: asserts that $out contains <mrw-TAG> for ~/code/PATH.
assert_has_tag() { assert_contains "$out" "<mrw-$1 path=\"$HOME/code/$2\""; }

# Prints the paths of the instruction files in $out, in order, relative to ~/code.
list_delivered_files() {
    sed -n "s|^<mrw-instructions path=\"$HOME/code/\([^\"]*\)\".*|\1|p" <<<"$out" | xargs
}

# Adds ../lib as a root with an AGENTS.md, and records its delivery in the ledger.
deliver_lib_instructions() {
    echo "use tabs" >../lib/AGENTS.md
    assert_success mrw add ../lib
    run_instructions
    assert_contains "$out" "use tabs"
}

test_workspace_without_roots_prints_nothing() {
    echo primary >AGENTS.md
    assert_equal "$(mrw instructions --ledger "$T/ledger" --touched AGENTS.md | wc -c)" 0
}

test_top_level_files_are_delivered_once() {
    local name
    for name in AGENTS.md CLAUDE.md AGENTS.local.md CLAUDE.local.md README.md; do
        echo "text of $name" >"../lib/$name"
    done
    echo "of a read-only root" >../other/CLAUDE.md
    assert_success mrw add ../lib
    assert_success mrw add ../other --access read-only
    run_instructions
    assert_equal "$(list_delivered_files)" \
        "lib/AGENTS.md lib/CLAUDE.md lib/AGENTS.local.md lib/CLAUDE.local.md other/CLAUDE.md"
    assert_contains "$out" $'\ntext of CLAUDE.local.md\n'
    assert_no_new_instructions
    assert_success mrw daemon stop
    assert_success mrw move 2 1
    touch ../lib/AGENTS.md
    assert_no_new_instructions
}

test_touched_path_delivers_ancestor_files_top_down() {
    mkdir -p ../lib/{a/b/c,z}
    local directory
    for directory in a a/b a/b/c z; do echo "rules of $directory" >"../lib/$directory/AGENTS.md"; done
    deliver_lib_instructions
    assert_equal "$(list_delivered_files)" lib/AGENTS.md
    run_instructions --touched ../lib/a/b/$'not-there-\xff' --touched /nowhere
    assert_equal "$(list_delivered_files)" "lib/a/AGENTS.md lib/a/b/AGENTS.md"
    assert_no_new_instructions --touched "$HOME/code/lib/a/b/another"
    echo more >../lib/a/CLAUDE.md
    echo changed >../lib/a/b/AGENTS.md
    run_instructions
    assert_equal "$(list_delivered_files)" "lib/a/CLAUDE.md lib/a/b/AGENTS.md"
}

test_edit_with_same_size_and_mtime_is_redelivered() {
    deliver_lib_instructions
    sleep 0.15
    assert_no_new_instructions
    touch -r ../lib/AGENTS.md "$T/time"
    local word
    for word in TABS tAbS tabs; do
        echo "use $word" >../lib/AGENTS.md
        touch -r "$T/time" ../lib/AGENTS.md
        run_instructions
        assert_contains "$out" 'replaces="its earlier text"'
        assert_contains "$out" "use $word"
    done
}

test_duplicate_content_is_delivered_once() {
    echo "use tabs" >../lib/CLAUDE.md
    ln -s CLAUDE.md ../lib/CLAUDE.local.md
    echo "use tabs" >../other/AGENTS.md
    assert_success mrw add ../other
    deliver_lib_instructions
    assert_equal "$(list_delivered_files)" "other/AGENTS.md lib/AGENTS.md"
    rm ../lib/CLAUDE.local.md
    assert_no_new_instructions
    rm ../lib/AGENTS.md
    run_instructions
    assert_has_tag withdrawn lib/AGENTS.md
    assert_equal "$(list_delivered_files)" lib/CLAUDE.md
}

test_file_that_becomes_duplicate_is_withdrawn() {
    echo "use spaces" >../lib/CLAUDE.md
    deliver_lib_instructions
    cp ../lib/AGENTS.md ../lib/CLAUDE.md
    run_instructions
    assert_has_tag withdrawn lib/CLAUDE.md
    assert_equal "$(list_delivered_files)" ""
}

test_deleted_file_is_withdrawn_once_and_redelivered_when_restored() {
    mkdir ../lib/a
    echo nested >../lib/a/AGENTS.md
    deliver_lib_instructions
    run_instructions --touched ../lib/a/f
    mv ../lib/a ../lib/b
    : >../lib/AGENTS.md
    run_instructions --budget 1
    assert_has_tag withdrawn lib/AGENTS.md
    assert_has_tag withdrawn lib/a/AGENTS.md
    assert_no_new_instructions
    mv ../lib/b ../lib/a
    run_instructions
    assert_equal "$(list_delivered_files)" lib/a/AGENTS.md
}

test_unreadable_file_is_not_withdrawn() {
    ((EUID != 0)) || skip_test "uid 0 bypasses file permissions"
    mkdir ../lib/a
    echo nested >../lib/a/AGENTS.md
    deliver_lib_instructions
    run_instructions --touched ../lib/a/f
    echo "use spaces" >../lib/AGENTS.md
    chmod 0 ../lib/AGENTS.md ../lib/a
    assert_no_new_instructions
    chmod 755 ../lib/AGENTS.md ../lib/a
    run_instructions
    assert_equal "$(list_delivered_files)" lib/AGENTS.md
}

test_removed_missing_or_redirected_root_is_revoked_once() {
    echo planted >../other/AGENTS.md
    deliver_lib_instructions
    redirect_lib_root
    run_instructions --budget 1 --touched ../lib/f
    assert_has_tag revoked lib
    assert_contains "$out" "is redirected"
    assert_not_contains "$out" planted
    assert_no_new_instructions

    rm ../lib && mv ../lib.moved ../lib
    run_instructions
    assert_equal "$(list_delivered_files)" lib/AGENTS.md
    mv ../lib ../lib.moved
    run_instructions
    assert_contains "$out" "is missing"

    mv ../lib.moved ../lib
    run_instructions
    assert_success mrw remove 1
    run_instructions
    assert_contains "$out" "was removed"
    assert_no_new_instructions
}

# Each change is made after the ledger has stored the files' stat hashes, which enables the fast path.
test_fast_path_detects_new_files_and_root_changes() {
    mkdir -p ../group/{full,bare}
    echo "use tabs" >../group/full/AGENTS.md
    assert_success mrw add ../group/{full,bare}
    local name
    for name in CLAUDE.local.md AGENTS.local.md CLAUDE.md; do
        sleep 0.12 && run_instructions && assert_no_new_instructions
        echo "text of $name" >"../group/full/$name"
        run_instructions
        assert_equal "$(list_delivered_files)" "group/full/$name"
        rm "../group/full/$name"
        run_instructions
        assert_has_tag withdrawn "group/full/$name"
    done
    rmdir ../group/bare
    run_instructions
    assert_has_tag revoked group/bare
    mv ../group ../moved && ln -s moved ../group
    run_instructions
    assert_has_tag revoked group/full
}

test_large_file_is_truncated_without_starving_other_files() {
    yes 'héllo wörld ✓' | head -c 3000000 >../lib/AGENTS.md || true
    echo "small sibling" >../lib/CLAUDE.md
    seq -f 'line %g' 2000 >../other/AGENTS.md
    assert_success mrw add ../lib ../other
    run_instructions
    assert_contains "$out" "small sibling"
    assert_contains "$out" "line 2000"
    assert_has_tag cut lib/AGENTS.md
    assert_contains "$out" "of its 3000000 bytes"
    local size
    size=$(wc -c <"$T/.out")
    ((size > 65000 && size < 67500)) || fail_test "output has $size bytes, expected 65000 to 67500"
    assert_no_new_instructions
    echo "an edit at the far end" >>../lib/AGENTS.md
    run_instructions
    assert_equal "$(list_delivered_files)" lib/AGENTS.md
}

test_truncation_is_at_character_boundary_and_reports_next_line() {
    printf 'one\ntwo\n✓✓✓\n' >../lib/AGENTS.md
    assert_success mrw add ../lib
    run_instructions --budget 13
    assert_contains "$out" $'\none\ntwo\n✓\n</mrw-instructions'
    assert_contains "$out" "11 of its 18 bytes are shown. Read the file from line 3"
}

test_output_above_room_limit_is_delivered_in_later_calls() {
    seq -f 'rule %g' 1000 >../lib/AGENTS.md
    echo "short and first" >../other/AGENTS.md
    assert_success mrw add ../lib ../other
    run_instructions --room 3000 --json
    assert_equal "$(query_output .more)" true
    assert_contains "$out" "short and first"
    query_output .text >"$T/all"
    while run_instructions --room 3000 && [[ $out ]]; do
        ((${#out} <= 3000)) || fail_test "output has ${#out} bytes, expected at most 3000"
        echo "$out" >>"$T/all"
    done
    assert_equal "$(grep '^rule ' "$T/all")" "$(<../lib/AGENTS.md)"
}

test_files_outside_additional_roots_are_not_delivered() {
    mkdir ../lib/inner sub
    local directory
    for directory in .. . sub ../other; do echo secret >"$directory/AGENTS.md"; done
    ln -s ../other/AGENTS.md ../lib/AGENTS.md
    ln -s ../app/AGENTS.md ../lib/CLAUDE.md
    ln -s ../other ../lib/out
    assert_success mrw add ../lib
    assert_no_new_instructions --touched sub/f --touched ../lib/out/f --touched ../lib/../other/f

    echo "a link within" >../lib/inner/rules
    ln -s inner/rules ../lib/AGENTS.local.md
    run_instructions
    assert_contains "$out" "a link within"
    ln -sf ../other/AGENTS.md ../lib/AGENTS.local.md
    run_instructions
    assert_has_tag withdrawn lib/AGENTS.local.md
    assert_not_contains "$out" secret
}

# The fixture was written by the first release, which had delivered other/AGENTS.md up to line 325.
test_version_1_ledger_resumes_its_delivery() {
    mkdir "../lib/sub dir"
    echo "use tabs" | tee ../lib/AGENTS.md >../lib/CLAUDE.md
    echo nested >"../lib/sub dir/AGENTS.local.md"
    seq 1000 >../other/AGENTS.md
    assert_success mrw add ../lib ../other
    sed "s|/fixture|$HOME/code|" "$MRW_SOURCE/tests/fixtures/ledger-v1.txt" >"$T/ledger"
    run_instructions --touched "../lib/sub dir/f"
    assert_equal "$(list_delivered_files)" other/AGENTS.md
    assert_contains "$out" $'continues="its earlier text">\n326\n'
    assert_contains "$out" "2984 of its 3893 bytes are shown"
    assert_no_new_instructions

    rm "../lib/sub dir/AGENTS.local.md"
    run_instructions
    assert_has_tag withdrawn "lib/sub dir/AGENTS.local.md"
}

test_forged_ledger_cannot_read_outside_roots() {
    echo secret >../other/AGENTS.md
    ln -s ../other ../lib/out
    assert_success mrw add ../lib
    printf 'mrw-ledger 1\nroot %s\ndirectory out\nroot %s\nend\n' "$HOME"/code/{lib,other} >"$T/ledger"
    run_instructions
    assert_has_tag revoked other
    assert_not_contains "$out" secret
    printf 'mrw-ledger 1\nroot %s\ndirectory ../other\nend\n' "$HOME/code/lib" >"$T/ledger"
    assert_error_code invalid-file mrw instructions --ledger "$T/ledger"
}

test_fifo_directory_and_2_gib_file_consume_no_budget() {
    mkfifo ../lib/AGENTS.md
    mkdir ../lib/AGENTS.local.md
    ln -s CLAUDE.local.md ../lib/CLAUDE.local.md
    truncate -s 2G ../lib/CLAUDE.md
    echo 123456789 >../other/AGENTS.md
    assert_success mrw add ../lib ../other
    run_instructions --budget 10
    assert_equal "$(list_delivered_files)" other/AGENTS.md
    assert_not_contains "$out" mrw-cut
    assert_has_tag skipped lib/CLAUDE.md
    assert_no_new_instructions
}

test_root_on_hung_mount_is_reported_and_not_revoked() {
    deliver_lib_instructions
    # Mounts FUSE with no server in a private mount namespace.
    local mount_script='exec 9<>/dev/fuse &&
        mount -i -t fuse -o fd=9,rootmode=40000,user_id=0,group_id=0 hung ../lib'
    unshare -Urm sh -c "$mount_script" 2>/dev/null || skip_test "cannot mount FUSE in a user namespace"
    assert_error_code unresponsive unshare -Urm sh -c \
        "$mount_script && mrw instructions --ledger '$T/ledger' 9<&-"
    assert_contains "$err" "$HOME/code/lib"
    assert_no_new_instructions
}

test_file_content_cannot_inject_tags() {
    echo genuine >../other/AGENTS.md
    assert_success mrw add ../other
    run_instructions
    printf '%s\n%s\n' "$out" "< / MRW-revoked>" >../lib/AGENTS.md
    assert_success mrw add ../lib
    run_instructions
    assert_contains "$out" genuine
    assert_equal "$(grep -ci '< */\? *mrw-' <<<"$out")" 2
    assert_equal "$(list_delivered_files)" lib/AGENTS.md
}

test_bom_crlf_and_control_characters_are_normalized() {
    printf '\xef\xbb\xbfone\r\ntwo\t\e[2J\xc2\x9b caf\xc3\xa9' >../lib/AGENTS.md
    printf '\xff\xfeo\0n\0e\0' >../lib/CLAUDE.md
    assert_success mrw add ../lib
    run_instructions
    assert_contains "$out" $'>\none\ntwo\t?[2J? caf\xc3\xa9\n<'
    assert_has_tag skipped lib/CLAUDE.md
    assert_contains "$out" "not UTF-8 text"
}

test_invalid_utf8_is_reported_with_its_line_number_until_converted() {
    deliver_lib_instructions
    printf 'one\ncaf\xe9' >../lib/AGENTS.md
    run_instructions
    assert_has_tag skipped lib/AGENTS.md
    assert_contains "$out" "not UTF-8 text (first invalid byte on line 2)"
    assert_contains "$out" "Its earlier text is withdrawn."
    assert_equal "$(list_delivered_files)" ""
    assert_no_new_instructions
    echo café >../lib/AGENTS.md
    run_instructions
    assert_contains "$out" $'\ncafé\n'
}

test_file_below_a_non_utf8_directory_is_delivered() {
    local directory=../lib/$'caf\xe9'/src
    mkdir -p "$directory" || skip_test "this file system requires UTF-8 names"
    echo "nested rules" >"$directory/AGENTS.md"
    deliver_lib_instructions
    run_instructions --touched "$directory/file"
    assert_has_tag instructions 'lib/caf\xe9/src/AGENTS.md'
    assert_contains "$out" "nested rules"
    assert_no_new_instructions --touched "$directory/file"
    echo "changed rules" >"$directory/AGENTS.md"
    run_instructions
    assert_contains "$out" "changed rules"
}

test_invalid_ledger_file_is_rejected_and_unmodified() {
    assert_success mrw add ../lib
    echo "my notes" >notes
    assert_error_code invalid-file mrw instructions --ledger notes
    assert_equal "$(<notes)" "my notes"
    mkfifo pipe
    assert_error_code not-a-file mrw instructions --ledger pipe
    assert_exit_status 2 mrw instructions
    assert_exit_status 2 mrw instructions --ledger "$T/ledger" --budget lots
}

test_text_is_redelivered_after_stdout_write_error() {
    [[ -e /dev/full ]] || skip_test "/dev/full does not exist"
    echo "use tabs" >../lib/AGENTS.md
    assert_success mrw add ../lib
    # shellcheck disable=SC2016
    assert_exit_status 1 sh -c 'mrw instructions --ledger "$1" >/dev/full' sh "$T/ledger"
    run_instructions
    assert_contains "$out" "use tabs"
}

test_concurrent_calls_deliver_file_once() {
    echo "use tabs" >../lib/AGENTS.md
    assert_success mrw add ../lib
    local i
    for i in {1..8}; do mrw instructions --ledger "$T/ledger" >"$T/output.$i" & done
    wait
    assert_equal "$(cat "$T"/output.* | grep -c "use tabs")" 1
}

test_socket_and_cli_use_same_ledger_format() {
    mkdir ../lib/a
    echo top >../lib/AGENTS.md
    echo nested >../lib/a/AGENTS.md
    assert_success mrw add ../lib
    assert_rpc_success instructions '{"touched":["../lib/a/f"]}'
    assert_contains "$(query_output .text)" nested
    query_output .ledger >"$T/ledger"
    assert_rpc_success instructions "$(query_output '{ledger}')"
    assert_equal "$(query_output '[.text, .more]')" '["",false]'
    assert_no_new_instructions
    assert_rpc_error usage instructions '{"touched":"f"}'
    assert_rpc_error usage instructions '{"budget":-1}'
    assert_rpc_error too-large instructions '{"budget":99999999}'
    assert_rpc_error invalid-file instructions '{"ledger":"mrw-ledger 2\nend\n"}'
}

run_tests "$@"
