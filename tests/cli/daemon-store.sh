#!/usr/bin/env bash
# Tests the store files: format, external edits, corruption, and I/O faults during writes.
# shellcheck disable=SC2119,SC2317,SC2016 # optional arguments; functions called by name
# shellcheck source=../support/daemon.sh
source "$(dirname "$0")/../support/daemon.sh"

# edit_store_file JQ_FILTER: rewrites the store file in place with JQ_FILTER, bypassing the daemon.
edit_store_file() {
    local edited
    edited=$(jq "$1" "$(get_store_path)")
    echo "$edited" >"$(get_store_path)"
}

list_root_states() { mrw list --json | jq -r '[.roots[].state] | join(" ")'; }
list_temporary_files() { find "$MRW_HOME/tmp" -type f ! -name 'spare-*' ! -name proof.lock; }
has_root_states() { [[ $(list_root_states) == "$1" ]]; }

# Installs the version 1 fixture, which every later release must load unmodified.
install_fixture() {
    mkdir -p ../notes ../cache
    ln -s lib ../link
    (umask 077 && mkdir -p "$MRW_HOME/workspaces")
    sed "s|@CODE@|$HOME/code|" "$MRW_SOURCE/tests/fixtures/workspace-v1.json" >"$(get_store_path)"
}

test_version_1_fixture_loads_and_is_enforced() {
    install_fixture
    assert_success mrw list --json
    assert_equal "$(jq -c '[.roots[] | [.alias, .access, .state]]' <<<"$out")" \
        '[["bibliothèque","inherit","available"],[null,"read-only","available"],[null,"read-write","available"]]'
    assert_equal "$(jq -c '[.protected[].state, .allowances[].state, .allowances[1].socket, .caps]' <<<"$out")" \
        '["available","available","missing",true,["bash"]]'
    assert_success mrw check ../lib/f ../notes/f ../cache/f
    assert_exit_status 1 mrw check ../other/f
    assert_exit_status 1 mrw check .git/f
    assert_exit_status 1 mrw check --tool bash ../lib/f

    cp "$(get_store_path)" "$T/before"
    assert_success mrw move 1 2
    assert_success mrw move 2 1
    cmp "$(get_store_path)" "$T/before"
}

test_read_operations_do_not_modify_store() {
    assert_success mrw add ../lib ../other
    rmdir ../other
    list_store_metadata() { find "$MRW_HOME/workspaces" -printf '%p %i %s %T@ %C@\n'; }
    before=$(list_store_metadata)
    for _ in 1 2; do
        assert_success mrw list
        assert_success mrw list --all
        assert_success mrw -w ../lib list
        assert_success mrw check ../lib/f
        assert_success mrw write ../lib/f
        run_command mrw run -- true
        assert_success mrw daemon stop
    done
    assert_equal "$(list_store_metadata)" "$before"
}

test_rejected_change_and_empty_workspace_leave_no_file() {
    assert_error_code missing mrw add ../lib ../absent
    assert_not_exists "$(get_store_path)"
    assert_success mrw add ../lib
    assert_equal "$(stat -c %a "$(get_store_path)")" 600
    assert_success mrw remove 1
    assert_equal "$(ls -A "$MRW_HOME/workspaces")$(list_temporary_files)" ""
}

test_invalid_records_are_preserved_and_individually_removable() {
    mkdir ../r{1..7} ../r6/inner
    assert_success mrw add ../r{1..7}
    edit_store_file 'del(.roots[0].recordedPath) | .roots[1].access = "sometimes" | .roots[3].id = .roots[2].id
        | .roots[4] |= (.Access = "read-only")
        | .roots += [.roots[5] | .id = "x" | .path += "/inner" | .recordedPath += "/inner"] + [42]'
    wait_until has_root_states "invalid invalid invalid invalid invalid invalid available invalid invalid"
    for i in 1 2 3 4 5 6; do assert_exit_status 1 mrw check "../r$i/f"; done
    assert_success mrw check ../r7/f

    before=$(jq -Sc 'del(.roots[6]).roots' "$(get_store_path)")
    assert_success mrw alias 7 valid
    assert_success mrw add ../lib
    assert_success mrw remove valid ../lib
    assert_equal "$(jq -Sc .roots "$(get_store_path)")" "$before"

    assert_success mrw remove 8
    assert_success mrw remove 7
    assert_success mrw remove 3
    assert_equal "$(list_root_states)" "invalid invalid available invalid available"
    assert_success mrw remove 1
    assert_equal "$(list_root_names)" "r2 r4 r5 r6"
}

test_unknown_keys_are_preserved_on_rewrite() {
    assert_success mrw add ../lib ../other
    edit_store_file '.comment = {"by": ["me", 1.5]} | .roots[0].colour = "red"'
    assert_success mrw alias 1 shared
    assert_success mrw move 1 2
    assert_equal "$(jq -c '[.comment, .roots[1].colour, .roots[1].alias]' "$(get_store_path)")" \
        '[{"by":["me",1.5]},"red","shared"]'
    assert_success mrw remove 1 2
    assert_equal "$(jq -c .comment.by "$(get_store_path)")" '["me",1.5]'
}

test_file_with_bom_and_crlf_loads_identically() {
    install_fixture
    before=$(mrw list --json)
    assert_success mrw daemon stop
    sed -i -e 's/$/\r/' -e '1s/^/\xef\xbb\xbf/' "$(get_store_path)"
    assert_equal "$(mrw list --json)" "$before"
    assert_success mrw remove 3
    assert_equal "$(list_root_names)" "link other"
}

test_external_edit_is_reloaded_and_not_overwritten() {
    assert_success mrw add ../lib
    assert_success mrw check ../lib/f
    edit_store_file '.roots[0].access = "read-only"'
    is_denied() { ! mrw check ../lib/f >/dev/null 2>&1; }
    wait_until is_denied
    assert_success mrw add ../other
    assert_equal "$(jq -r '.roots[0].access' "$(get_store_path)")" read-only
    rm "$(get_store_path)"
    wait_until has_root_states ""
}

test_external_edit_is_detected_without_inotify_event() {
    assert_success mrw add ../lib
    # A write through a hard link raises no inotify event in the state directory.
    ln "$(get_store_path)" "$T/other-name"
    sleep 1.1
    assert_equal "$(list_root_states)" available
    edited=$(jq '.roots[0].access = "?"' "$T/other-name")
    echo "$edited" >"$T/other-name"
    has_become_invalid() { [[ $(list_root_states 2>&1) == invalid ]]; }
    wait_until has_become_invalid
}

# assert_corrupt_file_rejected REASON COMMAND...: filters a valid store file through COMMAND, and asserts that
# the result is rejected with REASON and is not modified.
assert_corrupt_file_rejected() {
    rm -rf "$file"
    "${@:2}" <"$T/valid" >"$T/corrupt"
    cp "$T/corrupt" "$file"
    assert_error_code storage-unavailable mrw add ../other
    assert_contains "$err" "$file"
    assert_contains "$err" "$1"
    assert_error_code storage-unavailable mrw list
    cmp "$file" "$T/corrupt"
}

test_corrupt_file_is_preserved_and_reported_without_affecting_other_workspaces() {
    assert_success mrw add ../lib
    assert_success mrw -w ../other add ../lib
    file=$(get_store_path)
    cp "$file" "$T/valid"

    assert_corrupt_file_rejected "at line" head -c 150
    assert_corrupt_file_rejected "no JSON value" true
    assert_corrupt_file_rejected "not UTF-8" head -c 300 /dev/zero
    assert_corrupt_file_rejected "not UTF-8" iconv -t UTF-16
    assert_corrupt_file_rejected "not UTF-8" sed 's/null/"caf\xe9"/'
    assert_corrupt_file_rejected "NUL" sed 's|/lib"|/lib\\u0000/x"|'
    assert_corrupt_file_rejected "not a JSON object" jq '[.]'
    assert_corrupt_file_rejected '"roots" is not an array' jq '.roots = {}'
    assert_corrupt_file_rejected '"roots" is not an array' jq 'del(.roots)'
    assert_corrupt_file_rejected '"protected" is not an array' jq '.protected = null'
    assert_corrupt_file_rejected '"caps" entry is not a string' jq '.caps = [1]'
    assert_corrupt_file_rejected '"Protected"' jq '.Protected = []'
    assert_corrupt_file_rejected '"version": 1' jq '.version = "1"'
    assert_corrupt_file_rejected "another workspace's" jq '.primary += "2"'
    assert_corrupt_file_rejected '"access" appears twice' sed 's/"alias"/"access": "read-only", &/'
    assert_corrupt_file_rejected "text after" cat - "$T/valid"
    assert_corrupt_file_rejected "more than 256" jq '.roots = [range(257)]'
    assert_corrupt_file_rejected "the file exceeds 1 MiB" jq '.padding = "x" * 1100000'
    assert_corrupt_file_rejected "upgrade mrw" jq '.version = 2'

    assert_exit_status 125 mrw run -- touch ran
    assert_not_exists ran
    assert_equal "$(list_root_names -w ../other)" lib
    assert_equal "$(format_request workspaces | query_daemon '[.result.workspaces[] | .file // .primary]')" \
        "[\"$file\",\"$HOME/code/other\"]"
    cp "$T/valid" "$file"
    assert_equal "$(list_root_names)" lib
}

test_doctor_reports_corrupt_file_and_recovery_command() {
    assert_success mrw -w ../other add ../lib
    file=$(get_store_path "$HOME/code/other")
    echo '{' >"$file"
    assert_exit_status 1 mrw doctor
    assert_contains "$out" "mv $file $file.bad"
    mv "$file" "$file.bad"
    assert_success mrw -w ../other add ../lib
    assert_not_contains "$(format_request workspaces | rpc)" error
}

test_symlink_or_fifo_as_store_file_is_rejected() {
    assert_success mrw add ../lib
    mv "$(get_store_path)" ../lib/agent-writable.json
    ln -s "$HOME/code/lib/agent-writable.json" "$(get_store_path)"
    assert_error_code storage-unavailable mrw list
    rm "$(get_store_path)"
    mkfifo "$(get_store_path)"
    assert_error_code storage-unavailable mrw add ../other
    assert_contains "$err" "not a regular file"
}

test_workspace_with_deleted_primary_supports_scope_and_remove() {
    assert_success mrw add ../lib
    params=$(format_params)
    cd ..
    rm -r app
    assert_equal "$(format_request scope "$params" | query_daemon '.result | [.state, .roots[0].state]')" \
        '["missing","available"]'
    assert_error_code missing mrw -w app add other
    assert_success mrw -w app remove 1
    assert_not_exists "$(get_store_path "$PWD/app")"
}

test_update_syncs_file_renames_and_syncs_directory_before_response() {
    start_daemon faulty-daemon fail 0
    assert_success mrw add ../lib
    local history_syscalls="fsync-file rename"
    [[ $(uniq "$T/daemon.log" | xargs) == \
        "$history_syscalls fsync-directory write fsync-file rename fsync-directory" ]] ||
        fail_test "$(xargs <"$T/daemon.log")"
}

# inject_fault_at_each_step fail|crash COMMAND...: adds the roots lib and other, then runs COMMAND with a
# fault injected at each I/O step in turn.
inject_fault_at_each_step() {
    local step before after current
    assert_success mrw add ../lib ../other
    cp "$(get_store_path)" "$T/valid"
    before=$(list_root_names)
    assert_success "${@:2}"
    after=$(list_root_names)

    for ((step = 1; ; step++)); do
        assert_success mrw daemon stop
        cp "$T/valid" "$(get_store_path)"
        start_daemon faulty-daemon "$1" "$step"
        assert_equal "$(list_root_names)" "$before"
        run_command "${@:2}"
        grep -q injected "$T/daemon.log" || break

        current=$(list_root_names)
        case $status:$err in
        0:*) assert_equal "$current" "$after" ;;
        *"mrw: outcome-unknown"*) [[ $current == "$before" || $current == "$after" ]] ||
            fail_test "roots are '$current', expected '$before' or '$after'" ;;
        *"mrw: storage-unavailable"*) assert_equal "$current" "$before" ;;
        *) fail_test "unexpected exit status $status at step $step" ;;
        esac
        # Only an fsync failure on an ancestor of the state directory may be ignored.
        ((status != 0)) || assert_equal "$(grep -m1 -e injected -e write -e rename "$T/daemon.log")" \
            "fsync-directory injected"
        assert_success mrw daemon stop
        assert_equal "$(list_root_names)" "$current"
        assert_equal "$(list_temporary_files)" ""
    done
    assert_equal "$status" 0
    ((step > 3))
}

test_fault_at_each_step_of_add_keeps_memory_and_disk_consistent() {
    mkdir ../third
    inject_fault_at_each_step fail mrw add ../third
}

test_fault_at_each_step_of_last_remove_keeps_memory_and_disk_consistent() {
    inject_fault_at_each_step fail mrw remove 1 2
}

test_crash_at_each_step_of_remove_is_atomic() {
    inject_fault_at_each_step crash mrw remove 1
}

test_hung_write_times_out_and_blocks_only_its_workspace() {
    [[ ${MRW_SOAK-} ]] || skip_test "requires a 15-second timeout; run scripts/soak"
    start_daemon faulty-daemon hang 1
    mrw add ../lib 2>"$T/stderr" &
    wait_until grep -q injected "$T/daemon.log"
    assert_success mrw -w ../other add ../lib
    assert_equal "$(list_root_names)" ""
    assert_error_code unresponsive mrw add ../other
    assert_contains "$(<"$T/stderr")" "mrw: outcome-unknown"
    assert_success mrw daemon stop
    assert_success mrw add ../other
    assert_equal "$(list_root_names)" other
}

# Mounts a tmpfs of 8 MiB and 512 inodes at $T/disk in the namespace, and sets MRW_HOME below it.
mount_small_disk() {
    export MRW_HOME=$T/disk/state
    create_namespace
    mkdir "$T/disk"
    run_in_namespace mount -t tmpfs -o size=8m,nr_inodes=512,mode=700 small "$T/disk"
}

exhaust_blocks() {
    run_command run_in_namespace sh -c 'cat /dev/zero >>"$1/fill"' sh "$T/disk"
    assert_contains "$err" "No space left"
}

exhaust_inodes() {
    run_command run_in_namespace env -C "$T/disk" sh -c 'seq -f fill%g 512 | xargs touch'
    assert_contains "$err" "No space left"
}

kill_namespace_daemon() {
    local daemon_pid
    daemon_pid=$(run_in_namespace mrw daemon status --json | jq -e .pid)
    kill -KILL "$daemon_pid"
    wait_until has_exited "$daemon_pid"
}

test_full_disk_rejects_new_grant_and_preserves_records() {
    mount_small_disk
    assert_success run_in_namespace mrw add ../lib
    before=$(run_in_namespace mrw list --json)

    for exhaust in exhaust_blocks exhaust_inodes; do
        "$exhaust"
        assert_error_code storage-unavailable run_in_namespace mrw add ../other
        assert_contains "$err" "No space left"
        assert_equal "$(run_in_namespace mrw list --json)" "$before"
        kill_namespace_daemon
        assert_equal "$(run_in_namespace mrw list --json)" "$before"
        run_in_namespace find "$T/disk" -name 'fill*' -delete
    done
    assert_success run_in_namespace mrw add ../other
}

# assert_restrictions_succeed COMMAND...: COMMAND fills the disk before each change and each restart.
assert_restrictions_succeed() {
    local fill_disk=("$@") i
    mkdir ../r{1..40} ../cache ../unregistered{,/vendor} p{1..30}
    # Stores more than 16 KiB of records, which requires the large preallocated file.
    mkdir -p ../large ../many/{1..100}
    assert_success run_in_namespace mrw add ../r{1..40}
    assert_success run_in_namespace mrw allow ../cache
    assert_success run_in_namespace mrw -w ../large add ../many/*

    apply_change() {
        "${fill_disk[@]}"
        assert_success run_in_namespace mrw "$@"
    }
    restart_daemon() {
        kill_namespace_daemon
        "${fill_disk[@]}"
    }
    apply_change access ../r40 read-only
    apply_change allow --remove ../cache
    restart_daemon
    apply_change cap bash
    apply_change -w ../unregistered protect ../unregistered/vendor
    for i in {1..30}; do apply_change protect "p$i"; done
    for i in {1..20}; do
        apply_change remove 1
        apply_change -w ../large remove 1
        apply_change -w ../lib cap bash
        apply_change -w ../lib cap --remove bash
        ((i % 5)) || restart_daemon
    done

    assert_equal "$(run_in_namespace mrw list --json |
        jq -c '[(.roots, .protected, .allowances | length), .roots[-1].access, .caps]')" \
        '[20,30,0,"read-only",["bash"]]'
    assert_equal "$(run_in_namespace mrw -w ../large list --json | jq '.roots | length')" 80
    assert_error_code denied run_in_namespace mrw -w ../unregistered write ../unregistered/vendor/f
    assert_error_code denied run_in_namespace mrw write ../r1/f
    assert_success run_in_namespace mrw write ../r21/f
}

test_restricting_access_succeeds_without_free_blocks() {
    mount_small_disk
    assert_restrictions_succeed exhaust_blocks
}

test_restricting_access_succeeds_without_free_inodes() {
    mount_small_disk
    assert_restrictions_succeed exhaust_inodes
}

test_restricting_access_succeeds_while_process_consumes_freed_blocks() {
    mount_small_disk
    start_block_consumer() {
        exhaust_blocks
        exhaust_inodes
        [[ ! -e $T/consuming ]] || return 0
        touch "$T/consuming"
        run_in_namespace bash -c \
            'while [[ -e $1/consuming ]]; do printf %4096s ""; done >>"$1/disk/fill" 2>/dev/null; :' bash "$T" &
        at_exit wait $!
        at_exit rm "$T/consuming"
    }
    assert_restrictions_succeed start_block_consumer
}

test_full_disk_update_does_not_modify_hard_linked_backup() {
    mount_small_disk
    assert_success run_in_namespace mrw add ../lib ../other
    run_in_namespace ln "$(get_store_path)" "$T/disk/backup"
    before=$(run_in_namespace cat "$T/disk/backup")
    exhaust_blocks
    assert_success run_in_namespace mrw remove 1
    assert_success run_in_namespace mrw cap bash
    assert_equal "$(run_in_namespace cat "$T/disk/backup")" "$before"
}

test_confined_command_has_no_proof_of_write_on_full_disk() {
    mount_small_disk
    assert_success run_in_namespace mrw add ../lib
    exhaust_inodes
    run_command run_in_namespace mrw run -- sh -c \
        'echo started; mrw remove 1; true >>"$MRW_HOME/tmp/proof.lock" && echo opened'
    assert_equal "$out" started
    assert_contains "$err" "mrw: confined"
    assert_success run_in_namespace mrw remove 1
}

test_hung_mount_blocks_only_its_workspaces_and_root_is_removable() {
    create_namespace
    [[ -w /dev/fuse ]] || skip_test "/dev/fuse is not available"
    local i client_pids=()
    mkdir ../hung ../w{1..6}
    for i in {1..6}; do assert_success run_in_namespace mrw -w "../w$i" add ../hung; done
    # No process reads the FUSE descriptor, so every access to the mount blocks.
    run_in_namespace bash -c \
        'exec 9<>/dev/fuse && mount -ci -t fuse -o fd=9,rootmode=40000,user_id=0,group_id=0 hung "$1" &&
        echo $$ >"$2" && exec sleep 600' bash "$HOME/code/hung" "$T/mounted" &
    has_mounted() { [[ -s $T/mounted ]] || has_exited $!; }
    wait_until has_mounted
    [[ -s $T/mounted ]] || skip_test "cannot mount FUSE"
    at_exit kill "$(<"$T/mounted")"

    for i in {1..6}; do
        format_request scope "{\"primary\":\"$HOME/code/w$i\"}" |
            query_daemon .error.data.code >"$T/response.$i" &
        client_pids+=($!)
    done
    assert_success run_in_namespace mrw add ../lib
    assert_equal "$(format_request scope "$(format_params)" | query_daemon '.result.roots[].state')" available
    assert_success run_in_namespace mrw -w ../w1 protect ../lib
    assert_equal "$(cat "$T"/response.*)" ""

    wait "${client_pids[@]}"
    assert_equal "$(sort -u "$T"/response.*)" unresponsive
    assert_success run_in_namespace mrw -w ../w1 remove "$HOME/code/hung"
    assert_success run_in_namespace mrw -w ../w2 remove 1
}

run_tests "$@"
