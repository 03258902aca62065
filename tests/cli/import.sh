#!/bin/bash
# Tests `mrw import`, `mrw export` and their RPC methods.
source "$(dirname "$0")/../support/lib.sh"
source "$MRW_SOURCE/tests/support/context.sh"

# Prints the roots as a comma-separated list of "DIRECTORY ALIAS ACCESS".
format_roots() {
    mrw list --json |
        jq -r '[.roots[] | "\(.recordedPath | sub(".*/"; "")) \(.alias) \(.access)"] | join(", ")'
}

# write_code_workspace ENTRY...: writes w.code-workspace with each JSON ENTRY in "folders".
write_code_workspace() { (IFS=, && echo "{\"folders\":[$*]}") >w.code-workspace; }

# assert_export_unchanged FILE: export neither modifies nor replaces FILE.
assert_export_unchanged() {
    local before
    before=$(ls -i "$1" && cksum "$1")
    assert_success mrw export "$1"
    assert_equal "$(ls -i "$1" && cksum "$1")" "$before"
    assert_contains "$out" "$1 is unchanged"
}

# assert_export_result BEFORE EXPECTED: export turns a w.code-workspace of BEFORE into EXPECTED.
assert_export_result() {
    printf %s "$1" >w.code-workspace
    assert_success mrw export w.code-workspace
    assert_equal "$(<w.code-workspace)" "$2"
    assert_export_unchanged w.code-workspace
}

test_import_accepts_bom_crlf_comments_and_trailing_commas() {
    mkdir .vscode '../two words' '../a:b'
    printf '\xef\xbb\xbf' >.vscode/w.code-workspace
    sed 's/$/\r/' >>.vscode/w.code-workspace <<END
// The team's folders: "quotes", {braces} and $(printf 'caf\xe9')
{
    "settings": { "a": 1, "a": "http://x/*" "folders": [{ "path": "../../other" }], },
    "folders": [
        { "name": " core // lib ", "path": "..\\\\..\\\\lib\\\\", },
        // { "path": "../../other" },
        /* { "path": "../../other" }, */
        { "uri": "file://$HOME/code/two words" },
        { "uri": "FILE://localhost$HOME/code/a%3Ab" }, // the last
    ],
}
END
    assert_success mrw import .vscode/w.code-workspace --yes
    assert_equal "$(format_roots)" "lib core // lib inherit, two words null inherit, a:b null inherit"
}

test_invalid_entries_are_skipped_with_reasons() {
    mkdir -p sub ../lib/child
    touch ../file
    write_code_workspace '{"path":"."}' '{"path":"sub"}' '{"path":".."}' '{"path":"../lib/child"}' \
        '{"path":"../lib"}' '{"path":"../lib/"}' '{"path":"../absent"}' '{"path":"../file"}' \
        '{"path":"../.."}' '{"uri":"vscode-remote://wsl+x/home"}' '{"uri":"file://host/share"}' \
        '{"path":"C:\\Users\\x\\.ssh"}' '{"path":""}' 7 '{"path":"../other","name":"2024"}'
    assert_success mrw import w.code-workspace --yes --json
    assert_equal "$(query_output '[.entries[] | .skipped // "added"] | join(" ")')" \
        "equals-primary primary-overlap \
primary-overlap nested added duplicate missing not-a-directory reserved unsupported-path \
unsupported-path unsupported-path invalid-file invalid-file added"
    assert_equal "$(query_output '[.entries[] | select(.reason == null) | .written]')" '["../lib"]'
    assert_equal "$(format_roots)" "lib null inherit, other null inherit"
}

test_unicode_normalization_mismatch_is_reported() {
    mkdir ../café
    [[ ! -e ../cafe$'\xcc\x81' ]] || skip_test "this file system normalizes Unicode names"
    write_code_workspace '{"path":"../cafe\u0301"}'
    assert_success mrw import w.code-workspace --yes
    assert_contains "$out" "decomposed"
}

test_import_is_idempotent() {
    write_code_workspace '{"path":"../lib","name":"core"}' '{"path":"../other"}'
    assert_success mrw import w.code-workspace --yes
    local before
    before=$(ls -i "$MRW_HOME"/workspaces && cat "$MRW_HOME"/workspaces/*)
    assert_success mrw import w.code-workspace
    assert_contains "$out" "nothing to add"
    assert_equal "$(ls -i "$MRW_HOME"/workspaces && cat "$MRW_HOME"/workspaces/*)" "$before"
}

test_import_without_terminal_prints_grants_and_requires_yes() {
    ln -s ../other innocent
    write_code_workspace '{"path":"innocent"}'
    assert_error_code denied mrw import w.code-workspace <<<y
    assert_contains "$out" "$HOME/code/other"
    assert_contains "$out" "through a symlink"
    assert_contains "$err" --yes
    assert_success mrw import w.code-workspace --dry-run --yes
    assert_equal "$(format_roots)" ""
}

test_import_on_terminal_prompts_for_confirmation() {
    write_code_workspace '{"path":"../lib"}' '{"path":"\u001b[2J","name":"x"}' \
        '{"path":"../other","name":"\u001b[2J"}'
    export NO_COLOR=1
    run_in_pty 'mrw import w.code-workspace' <<<""
    assert_contains "$out" "Add 2 roots to this workspace? [y/N]"
    assert_not_contains "$out" $'\e'
    assert_equal "$(format_roots)" ""
    run_in_pty 'mrw import w.code-workspace' <<<y
    assert_equal "$(format_roots)" "lib null inherit, other null inherit"
}

test_root_redirected_after_preview_is_rejected() {
    mkdir ../third
    write_code_workspace '{"path":"../third"}' '{"path":"../lib"}'
    assert_rpc_success import.preview '{"file":"w.code-workspace"}'
    local previewed_roots
    previewed_roots=$(query_output '{roots}')
    redirect_lib_root
    assert_rpc_error redirected add "$previewed_roots"
    assert_equal "$(format_roots)" ""
    rm ../lib && mv ../lib.moved ../lib
    assert_rpc_success add "$previewed_roots"
    assert_equal "$(format_roots)" "third null inherit, lib null inherit"
}

test_confined_command_cannot_import() {
    write_code_workspace '{"path":"../lib"}'
    assert_error_code confined mrw run -- mrw import w.code-workspace --yes
    assert_equal "$(format_roots)" ""
}

test_plugin_registry_import_preserves_access_and_recorded_paths() {
    local code_directory=$HOME/code
    mkdir ../{always,broken,elsewhere}
    ln -s elsewhere ../moved
    cat >registry.json <<END
{"unit":{"name":"multi_root_workspace","version":1},"global":null,"tables":{"roots":{
  "$code_directory/lib":{"roots":[{"id":"0","path":"$code_directory/elsewhere","recordedPath":"$code_directory/elsewhere"}]},
  "$code_directory/app":{"roots":[
    {"id":"1","path":"$code_directory/other","readOnlyRecordedPath":"$code_directory/other","aliasId":"x"},
    {"id":"2","path":"$code_directory/lib","recordedPath":"$code_directory/lib","alias":"core"},
    {"id":"3","path":"$code_directory/always","readWriteRecordedPath":"$code_directory/always"},
    {"id":"4","path":"$code_directory/broken"},
    {"id":"5","path":"$code_directory/moved","recordedPath":"$code_directory/moved"}]}}}}
END
    assert_success mrw import registry.json --yes --json
    assert_equal "$(query_output '[.entries[3:][].skipped]')" '["invalid-file","redirected"]'
    assert_equal "$(format_roots)" "other null read-only, lib core inherit, always null read-write"
    assert_error_code not-found mrw -w ../broken import registry.json --yes
}

test_invalid_access_key_or_value_grants_nothing() {
    echo '{"version":1,"roots":[{"path":"../lib","Access":"read-only"},
        {"path":"../lib","access":"readonly"},{"path":"../lib","access":false}]}' >w.dsh-workspace.json
    assert_success mrw import w.dsh-workspace.json --yes
    assert_contains "$out" '"Access"'
    write_code_workspace '{"path":"../lib","MRW.Access":"read-only"}'
    assert_success mrw import w.code-workspace --yes
    assert_contains "$out" '"MRW.Access"'
    assert_equal "$(format_roots)" ""
}

test_import_reports_access_mismatch_of_existing_root() {
    assert_success mrw add ../lib
    echo '{"version":1,"roots":[{"path":"../lib","access":"read-only"}]}' >w.dsh-workspace.json
    assert_success mrw import w.dsh-workspace.json --yes
    assert_contains "$out" "its access stays inherit, not read-only"
}

test_invalid_file_is_rejected_with_line_number() {
    printf '{\n/* one\ntwo */ "folders": [\n{"path": ../lib}]}' >w.code-workspace
    assert_error_code invalid-file mrw import w.code-workspace --yes
    assert_contains "$err" "line 4"
    local text
    for text in '' '[]' '{"Folders":[]}' '{"folders":{}}' '{"version":2,"roots":[]}' \
        '{"folders":[{"path":"../lib\u0000/x"}]}' '{"folders":[],"folders":[{"path":"../lib"}]}'; do
        printf %s "$text" >w.code-workspace
        assert_error_code invalid-file mrw import w.code-workspace --yes
    done
    jq -n '{folders: [range(400) | {path: ("long/" * 100 + tostring)}]}' >w.code-workspace
    assert_error_code too-large mrw import w.code-workspace --yes
    truncate -s 2G w.code-workspace
    assert_error_code too-large mrw import w.code-workspace --yes
    mkfifo pipe
    assert_error_code not-a-file mrw import pipe --yes
    assert_error_code missing mrw import none --yes
}

test_both_formats_round_trip_in_relocated_tree() {
    local special_path=$'../back\\slash "quoted"\nline\xc2\x9b' before file
    mkdir -p "$special_path" conf
    assert_success mrw add ../other --access read-only --alias 文档
    assert_success mrw add "$special_path" --access read-write
    assert_success mrw add ../lib --alias core
    before=$(format_roots)
    for file in w.dsh-workspace.json W.Code-Workspace; do
        assert_success mrw export "conf/$file"
        assert_not_contains "$(<"conf/$file")" "$HOME"
        assert_not_contains "$(<"conf/$file")" $'\xc2\x9b'
        cp -a "$HOME/code" "$HOME/$file"
        assert_success mrw -w "$HOME/$file/app" import "$HOME/$file/app/conf/$file" --yes
        assert_contains "$out" "$HOME/$file/lib"
        assert_equal "$(cd "$HOME/$file/app" && format_roots)" "$before"
    done
    assert_equal "$(jq -r '.folders[0].path' conf/W.Code-Workspace)" ..
}

test_export_without_file_prints_native_format() {
    assert_success mrw add ../lib --alias core
    assert_success mrw export
    assert_equal "$(query_output .)" '{"version":1,"roots":[{"path":"../lib","alias":"core"}]}'
    local cli_output=$out
    assert_rpc_success export '{"file":"w.dsh-workspace.json"}'
    assert_equal "$(query_output .text)" "$cli_output"
    assert_not_exists w.dsh-workspace.json
}

test_export_preserves_other_content_of_code_workspace_file() {
    assert_success mrw add ../lib
    printf '// ours\r\n{"settings":{"folders":[1],},\r\n"folders":[{"path":"]"}] /* end */}' >w.code-workspace
    chmod 640 w.code-workspace
    assert_success mrw export w.code-workspace
    assert_equal "$(<w.code-workspace)" \
        $'// ours\r\n{"settings":{"folders":[1],},\r\n"folders":[{"path":"]"},{"path":"../lib"}] /* end */}'
    assert_contains "$(ls -l w.code-workspace)" -rw-r-----
}

test_export_after_import_is_byte_identical() {
    mkdir -p packages/core ../lib/child
    ln -s other ../link
    cat >w.code-workspace <<'END'
{ "folders": [
    { "path": "packages/core", "mrw.access": "read-only" }, // the primary is not listed
    { "name": " core ", "path": "..\\lib\\", "color": [1, { "a": "]" }] },
    { "path": "../lib/child" }, { "path": "../lib", "name": "duplicate" },
    /* { "path": "../old" }, */
    { "path": "../link", "name": "2024" }, { "path": "../not-cloned" },
    { "uri": "vscode-remote://wsl+x/home" }, { "path": "C:\\src" }, 7,
] }
END
    assert_success mrw import w.code-workspace --yes
    assert_equal "$(format_roots)" "lib core inherit, other null inherit"
    assert_export_unchanged w.code-workspace
    assert_contains "$out" "keep  ../not-cloned (not a root of this workspace)"
}

test_export_preserves_entry_that_is_not_a_root() {
    echo '{"version":1,"roots":[{"path":"../lib"},{"path":"../later"},{"path":"../other"}]}' \
        >w.dsh-workspace.json
    assert_error_code denied mrw import w.dsh-workspace.json
    assert_export_unchanged w.dsh-workspace.json
    assert_success mrw import w.dsh-workspace.json --yes
    mkdir ../later
    assert_success mrw remove ../lib
    assert_export_unchanged w.dsh-workspace.json
    assert_contains "$out" "keep  ../lib (not a root"
    assert_contains "$out" "keep  ../later (not a root"
    assert_not_contains "$out" ../other
}

test_export_reports_order_mismatch_and_preserves_file_order() {
    assert_success mrw add ../other
    write_code_workspace '{"path":"../lib"}' '{"path":"../other"}'
    assert_success mrw import w.code-workspace --yes
    assert_export_unchanged w.code-workspace
    assert_contains "$out" "keep  ../lib (not reordered; it is root 2"
    assert_success mrw move ../lib 1
    assert_export_unchanged w.code-workspace
    assert_not_contains "$out" keep
}

test_export_matches_missing_or_redirected_root() {
    mkdir ../third
    write_code_workspace '{"path":"../lib","name":"core"}' '{"path":"../other"}' '{"path":"..\\third"}'
    assert_success mrw import w.code-workspace --yes
    redirect_lib_root
    rmdir ../third
    assert_export_unchanged w.code-workspace
    assert_not_contains "$out" keep
}

test_export_preserves_read_only_access_in_file() {
    mkdir ../lib/child
    assert_success mrw add ../lib --access read-write
    write_code_workspace '{"path":"../lib","name":"core","mrw.access":"read-only"}'
    assert_export_unchanged w.code-workspace
    assert_contains "$out" "mrw.access stays read-only; the root's access is read-write"
    assert_contains "$out" 'name stays "core"'
    write_code_workspace '{"path":"../lib","mrw.access":"readonly"}'
    assert_export_unchanged w.code-workspace
    echo '{"version":1,"roots":[{"path":"../lib","Access":"read-only"}]}' >w.dsh-workspace.json
    assert_export_unchanged w.dsh-workspace.json
    assert_contains "$out" '"Access"'
    write_code_workspace '{"path":"../lib/child","mrw.access":"read-only"}'
    assert_export_unchanged w.code-workspace
    assert_contains "$out" "skip  ../lib (the root contains the read-only entry ../lib/child"
    assert_success mrw access ../lib read-only
    assert_success mrw export w.code-workspace
    assert_contains "$out" "add   ../lib (access read-only)"
}

test_export_updates_alias_and_access_and_lists_differences() {
    write_code_workspace '{"mrw.access":"read-write","path":"../lib","n\u0061me":/* a */"old","x":1}' \
        '{"path":"../other"}' '{"path":"../absent"}'
    assert_success mrw import w.code-workspace --yes
    mkdir ../third
    assert_success mrw add ../third
    assert_success mrw alias ../lib 'new "name"'
    assert_success mrw access ../lib inherit
    assert_success mrw access ../other read-only
    assert_rpc_success export '{"file":"w.code-workspace"}'
    local socket_result=$out
    assert_success mrw export w.code-workspace --json
    assert_equal "$(<w.code-workspace)" '{"folders":[{"mrw.access":"inherit","path":"../lib",'\
'"n\u0061me":/* a */"new \"name\"","x":1},{"path":"../other","mrw.access":"read-only"},'\
'{"path":"../absent"},{"path":"../third"}]}'
    assert_equal "$(query_output '.changed, (.differences[] | "\(.action) \(.written) \(.detail)")')" 'true
update ../lib name: "old" -> "new "name""
update ../lib mrw.access: read-write -> inherit
update ../other mrw.access: inherit -> read-only
keep ../absent not a root of this workspace
add ../third access inherit'
    assert_equal "$(jq -c .differences <<<"$socket_result")" "$(query_output .differences)"
    assert_equal "$(jq -r .text <<<"$socket_result")" "$(<w.code-workspace)"
}

test_export_matches_existing_indentation_and_line_endings() {
    assert_success mrw add ../lib --alias core
    assert_export_result $'{\n\t"folders": [\n\t\t{\n\t\t\t"path": "."\n\t\t}\n\t]\n}' \
        $'{\n\t"folders": [\n\t\t{\n\t\t\t"path": "."\n\t\t},\n\t\t{\n\t\t\t"path": "../lib",\n\t\t\t"name": "core"\n\t\t}\n\t]\n}'
    assert_export_result $'{"folders": [\r\n  {\r\n    "path": ".",\r\n  }, // app\r\n]}' \
        $'{"folders": [\r\n  {\r\n    "path": ".",\r\n  }, // app\r\n  {\r\n    "path": "../lib",\r\n    "name": "core",\r\n  },\r\n]}'
    assert_export_result $'{"folders": [\n   { "path": "." } // app\n]}' \
        $'{"folders": [\n   { "path": "." }, // app\n   { "path": "../lib", "name": "core" }\n]}'
    assert_export_result $'{"folders": [{\n  "path": "../lib" // lib\n}]}' \
        $'{"folders": [{\n  "path": "../lib", // lib\n  "name": "core"\n}]}'
    assert_export_result $'{\n  "folders": []\n}' \
        $'{\n  "folders": [\n    { "path": "." },\n    { "path": "../lib", "name": "core" }\n  ]\n}'
}

test_export_rejects_output_above_import_limit() {
    assert_success mrw add ../lib
    jq -n '{folders: [range(512) | {path: tostring}]}' >w.code-workspace
    assert_error_code too-large mrw export w.code-workspace
    assert_equal "$(jq '.folders | length' w.code-workspace)" 512
}

test_export_reports_a_detached_hard_link() {
    assert_success mrw add ../lib
    echo '{"folders": []}' >w.code-workspace
    ln w.code-workspace hard-link
    mrw export w.code-workspace >/dev/null 2>"$T/export-stderr"
    assert_contains "$(<"$T/export-stderr")" "1 other hard link keeps the old content"
    assert_contains "$(<w.code-workspace)" ../lib
    assert_equal "$(<hard-link)" '{"folders": []}'
}

test_export_does_not_overwrite_unrelated_file_or_symlink_target() {
    echo '{"name":"mine"}' | tee package.json >w.code-workspace
    assert_exit_status 2 mrw export package.json
    assert_error_code invalid-file mrw export w.code-workspace
    assert_equal "$(cat package.json w.code-workspace)" $'{"name":"mine"}\n{"name":"mine"}'
    ln -s ../other/planted link.code-workspace
    assert_success mrw export link.code-workspace
    assert_not_exists ../other/planted
}

run_tests "$@"
