#!/usr/bin/env bash
# Tests `mrw clean` on files that confined commands create in the workspace's cache directory.
# shellcheck disable=SC2016
# shellcheck source=tests/support/lib.sh
source "$(dirname "$0")/../support/lib.sh"
# shellcheck source=tests/support/sandbox.sh
source "$(dirname "$0")/../support/sandbox.sh"

# populate_cache SCRIPT: runs SCRIPT confined in the cache directory, and sets $cache_directory.
populate_cache() {
    assert_success mrw run -- sh -ec 'cd "$TMPDIR/.."; pwd; eval "$1"' sh "$1"
    cache_directory=$out
}

assert_cache_empty() {
    assert_equal "$(find "$cache_directory" -mindepth 1 ! -path "$cache_directory/tmp")" ""
}

test_dry_run_reports_sizes_and_clean_deletes_files() {
    require_programs jq
    populate_cache 'head -c 3000000 /dev/urandom >cache/big; ln cache/big cache/same; echo text >tmp/small'
    assert_success mrw clean --dry-run
    [[ $out =~ would\ free\ 2\.9\ MiB.*cache\ +2\.9\ MiB.*tmp ]] ||
        fail_test "expected the total and per-directory sizes in stdout"
    assert_exists "$cache_directory/cache/big"
    assert_success mrw clean --json
    assert_equal "$(jq -r '[.directory, .freed, .bytes >= 3000000, .entries[].name] | join(" ")' <<<"$out")" \
        "$cache_directory true true cache tmp"
    assert_cache_empty
    assert_success mrw run -- mktemp
}

test_unused_workspace_reports_no_space_to_free() {
    assert_success mrw clean
    assert_equal "$out" "no space to free"
    assert_success mrw clean --all
    assert_equal "$out" "no space to free"
    assert_not_exists "$HOME/.cache"
    populate_cache true
    assert_success mrw clean
    assert_equal "$out" "no space to free"
}

test_other_workspace_files_are_preserved() {
    populate_cache 'echo text >cache/file'
    assert_success mrw -w ../lib clean
    assert_exists "$cache_directory/cache/file"
}

test_all_empties_every_workspace_and_removes_abandoned_directories() {
    require_programs jq
    local name
    local -A cache_directories
    for name in stored deleted recent old; do
        mkdir "../$name" && cd "../$name"
        [[ $name != stored && $name != deleted ]] || assert_success mrw add ../lib
        populate_cache 'echo text >cache/file'
        cache_directories[$name]=$cache_directory
    done
    cd ~ && rmdir code/deleted
    touch -d '8 days ago' "${cache_directories[old]}"{,/tmp} "${cache_directories[stored]}"{,/tmp}
    echo text >.cache/mrw/notes

    assert_success mrw clean --all --dry-run
    assert_contains "$out" "$HOME/code/deleted (missing)"
    assert_exists "${cache_directories[deleted]}/cache/file"
    assert_success mrw clean --all --json
    assert_equal "$(jq -c '[.entries[] | select(.abandoned) | .primary] | sort' <<<"$out")" \
        "[null,\"$HOME/code/deleted\"]"
    assert_equal "$(find ~/.cache/mrw -mindepth 1 | sort)" \
        "$(printf '%s\n' "${cache_directories[stored]}"{,/tmp} "${cache_directories[recent]}"{,/tmp} \
            ~/.cache/mrw/notes | sort)"
}

test_idle_instance_does_not_keep_a_cache_directory_in_use() {
    use_provider native
    populate_cache 'echo text >cache/file'
    touch -d '8 days ago' "$cache_directory"{,/tmp}
    assert_success mrw clean --all
    assert_not_exists "$cache_directory"
    pgrep -fx "mrw supervise --instance $MRW_HOME" >/dev/null || fail_test "the instance has exited"
    populate_cache 'echo new >tmp/file'
    assert_equal "$(<"$cache_directory/tmp/file")" new
}

test_all_continues_after_symlinked_cache_directory() {
    echo text >../other/file
    populate_cache 'echo text >cache/file'
    ln -s "$HOME/code/other" ~/.cache/mrw/0000000000000000
    assert_exit_status 1 mrw clean --all
    assert_contains "$err" 0000000000000000
    assert_exists ../other/file
    assert_cache_empty
}

test_symlinks_are_removed_and_not_followed() {
    mkdir -m 500 ../other/locked
    echo text >../other/file
    populate_cache 'rmdir tmp; for name in tmp top cache/inner; do ln -s "$HOME/code/other" $name; done'
    assert_success mrw clean
    assert_cache_empty
    assert_not_exists "$cache_directory/tmp"
    assert_exists ../other/file
    assert_equal "$(stat -c %a ../other/locked)" 500
}

test_symlinked_cache_directory_is_not_followed() {
    echo text >../other/file
    populate_cache true
    rm -r "$cache_directory"
    ln -s "$HOME/code/other" "$cache_directory"
    assert_exit_status 1 mrw clean
    assert_exists ../other/file
}

test_directories_without_permissions_are_removed() {
    populate_cache 'mkdir -p cache/a/b tmp/c; touch cache/a/b/file tmp/c/file
        chmod 555 cache/a/b; chmod 0 cache/a tmp/c tmp'
    assert_success mrw clean --dry-run
    ((EUID == 0)) || assert_contains "$out" "at least"
    assert_equal "$(stat -c %a "$cache_directory/cache/a")" 0
    chmod 0 "$cache_directory"
    assert_success mrw clean
    assert_cache_empty
}

test_deeply_nested_tree_is_removed() {
    populate_cache 'cd cache; levels=$(printf "d/%.0s" $(seq 1500)); mkdir -p "$levels" "x/$levels"
        mv d "x/$levels"'
    ulimit -n 256
    assert_success mrw clean
    assert_cache_empty
}

test_output_escapes_control_characters_in_names() {
    populate_cache 'echo text >"$(printf "\033[2Jname")"'
    assert_success mrw clean
    assert_contains "$out" '\x1b[2Jname'
    assert_cache_empty
}

# Creates files, then blocks until release_command is called. The final process has no inherited descriptors
# and an empty environment.
readonly LONG_COMMAND='cd "$TMPDIR/.."; echo text | tee tmp/file >cache/file; cd /
    exec env -i /bin/bash -c "for fd in {0..255}; do eval \"exec \$fd>&-\"; done
        : >\"\$0/started\"; read -r <\"\$0/fifo\"" "$HOME/code/app"'

prepare_command() {
    require_programs jq
    populate_cache true
    mkfifo fifo
    exec 8<>fifo
    at_exit release_command
}

release_command() { echo >&8; }

is_unused() { [[ $(mrw clean --dry-run) != *"in use"* ]]; }

assert_skipped_until_command_exits() {
    wait_until test -e started
    assert_success mrw clean
    assert_contains "$out" "skipped $PWD: in use by process "
    assert_success mrw clean --dry-run
    assert_contains "$out" "would skip $PWD"
    assert_success mrw clean --all --json
    assert_equal "$(jq -r '[.freed, .bytes, .skipped[].directory] | join(" ")' <<<"$out")" \
        "false 0 $cache_directory"
    assert_exists "/proc/$(jq '.skipped[0].pid' <<<"$out")"
    assert_equal "$(cat "$cache_directory"/{tmp,cache}/file)" $'text\ntext'

    release_command
    wait_until is_unused
    assert_success mrw clean --json
    assert_equal "$(jq -c '[.freed, .skipped]' <<<"$out")" "[true,[]]"
    assert_cache_empty
}

each_workspace_with_running_command_is_skipped() {
    prepare_command
    run_confined sh -c "$LONG_COMMAND" 8>&- &
    assert_skipped_until_command_exits
}

each_workspace_with_spawned_command_is_skipped() {
    prepare_command
    spawn-host "$provider" -- sh -c "$LONG_COMMAND" 8>&- &
    assert_skipped_until_command_exits
}

each_workspace_with_confine_argv_command_is_skipped() {
    prepare_command
    assert_success mrw confine --provider "$provider" -- sh -c "$LONG_COMMAND"
    bash -c "$out" 8>&- &
    assert_skipped_until_command_exits
}

each_workspace_with_background_process_is_skipped() {
    [[ $provider != bwrap ]] || ((EUID != 0)) || skip_test "bwrap kills background processes for uid 0"
    prepare_command
    run_confined sh -c 'setsid sh -c "$1" &' sh "$LONG_COMMAND" 8>&-
    assert_skipped_until_command_exits
}

each_workspace_with_non_dumpable_process_is_skipped() {
    [[ $provider != bwrap ]] || ((EUID != 0)) || skip_test "bwrap kills background processes for uid 0"
    require_programs ssh-agent
    populate_cache true
    assert_success run_confined sh -c 'exec ssh-agent -s -a "$TMPDIR/s"'
    [[ $out =~ SSH_AGENT_PID=([0-9]+) ]]
    at_exit kill "${BASH_REMATCH[1]}"
    assert_success mrw clean
    assert_contains "$out" "in use"
    assert_exists "$cache_directory/tmp/s"
}

generate_provider_tests native landlock bwrap

test_workspace_with_unconfined_process_using_its_tmpdir_is_skipped() {
    prepare_command
    touch "$cache_directory/tmp/file"
    TMPDIR=$cache_directory/tmp sh -c ': >started; read -r line <fifo' 8>&- &
    wait_until test -e started
    assert_success mrw clean
    assert_contains "$out" "in use by process $!"
    assert_exists "$cache_directory/tmp/file"
}

test_all_skips_only_workspace_in_use_even_if_abandoned() {
    prepare_command
    local active_cache=$cache_directory
    mrw run -- sh -c "$LONG_COMMAND" 8>&- &
    wait_until test -e started
    touch -d '8 days ago' "$active_cache"{,/tmp}
    cd ../lib
    populate_cache 'echo text >cache/file'
    assert_success mrw clean --all
    assert_contains "$out" "skipped $active_cache: in use"
    assert_contains "$out" freed
    assert_exists "$active_cache/tmp/file"
    assert_cache_empty
}

test_zombie_process_does_not_mark_workspace_in_use() {
    populate_cache 'echo text >cache/file'
    sh -c 'mrw run -- touch started & exec sleep 60' &
    at_exit kill $!
    wait_until test -e started
    wait_until is_unused
    assert_success mrw clean
    assert_cache_empty
}

test_confined_clean_skips_current_workspace() {
    assert_success mrw run -- sh -ec 'file=$(mktemp); mrw clean; test -e "$file"'
    assert_contains "$out" "in use"
}

test_mount_point_is_not_traversed() {
    require_programs unshare
    populate_cache 'mkdir cache/mounted'
    echo text >../other/file
    unshare --map-root-user --mount true || skip_test "user namespaces are not available"
    assert_exit_status 1 unshare --map-root-user --mount sh -ec 'mount --bind ../other "$1"; mrw clean' \
        sh "$cache_directory/cache/mounted"
    assert_contains "$err" unmount
    assert_exists ../other/file
}

run_tests "$@"
