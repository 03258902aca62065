#!/usr/bin/env bash
# Kills supervisors and the daemon at random times, while commands start and the records change. MRW_SEED seeds the
# delays and the targets.
# shellcheck disable=SC2016,SC2119,SC2317
# shellcheck source=tests/support/instance.sh
source "$(dirname "$0")/../support/instance.sh"

# Arguments: a root, and the directory of the round's marker files. It writes the root, by path and through its
# cwd, until the marker "end" exists. A write that starts after the marker "removed" exists is a violation.
WRITER='echo started
    until [[ $is_last ]]; do
        [[ ! -e $2/end ]] || is_last=yes
        [[ ! -e $2/removed ]] || is_removed=yes
        for path in "$1/f" f; do
            if [[ $path == /* || $PWD == "$1" ]] && : 2>/dev/null >>"$path"; then
                [[ $is_removed ]] && echo violation
                [[ $PWD == "$1" ]] || { cd "$1" && echo wrote; }
            fi
        done
        read -rt 0.002
    done
    [[ $is_removed ]] && echo checked
    echo ended'

# Descriptor 7 is a FIFO that stays empty, so `read -t` is a delay without a child process.
delay_ms() { read -rt "$(printf %d.%03d $(($1 / 1000)) $(($1 % 1000)))" -u7 || true; }

# start_writer NAME
start_writer() {
    mrw run --provider native -- bash -c "$WRITER" bash "$root" "$round_directory" <&7 >"$round_directory/$1.log" \
        2>>"$T/launch-errors" &
    job_pids+=($!)
}

# kill_after DELAY_MS TARGET: TARGET is supervisor, daemon or both. Logs it if there was a process to kill.
kill_after() {
    local supervisors=() daemons=()
    delay_ms "$1"
    [[ $2 == supervisor || ! $(mrw daemon status --json 2>/dev/null) =~ \"pid\":[[:space:]]*([0-9]+) ]] ||
        daemons=("${BASH_REMATCH[1]}")
    [[ $2 == daemon ]] || mapfile -t supervisors < <(list_instance_pids)
    ! kill -KILL "${daemons[@]}" "${supervisors[@]}" 2>/dev/null || echo "killed $2" >>"$T/events"
}

# run_change NAME MRW_ARGUMENT...: sets $outcome to succeeded, incomplete or failed, and logs it.
run_change() {
    local message
    outcome=succeeded
    if ! message=$(mrw "${@:2}" 2>&1); then
        [[ $message == *"mrw: revocation-incomplete: "* ]] && outcome=incomplete || outcome=failed
        echo "$1: ${message//$'\n'/ }" >>"$T/change-errors"
    fi
    echo "$1 $outcome" >>"$T/events"
}

# Reads the records through the daemon, which may have been killed just now.
list_records() { records=$(mrw list --json); }

run_round() {
    local targets=(supervisor daemon both) outcome add_outcome remove_outcome records job_pids=() pid start_us
    local root=$HOME/code/root-$round round_directory=$T/round-$round
    mkdir "$root" "$round_directory"
    start_writer before-add
    start_us=${EPOCHREALTIME/./}
    for _ in 1 2; do
        local delay=$((RANDOM % window_ms)) target=${targets[RANDOM % 3]}
        kill_after "$delay" "$target" &
        job_pids+=($!)
    done
    { run_change alias alias "$lib" "name-$round" && echo "$outcome" >"$round_directory/alias"; } &
    job_pids+=($!)

    run_change add add "$root"
    add_outcome=$outcome
    start_writer after-add
    delay_ms $((5 + RANDOM % 20))
    if [[ $add_outcome == succeeded ]]; then
        wait_until list_records
        assert_contains "$records" "\"$root\""
    fi
    start_writer during-remove
    run_change remove remove "$root"
    remove_outcome=$outcome
    [[ $remove_outcome != succeeded ]] || : >"$round_directory/removed"
    # The kills of the next round are spread over about the duration of this one.
    window_ms=$(((3 * window_ms + (${EPOCHREALTIME/./} - start_us) / 1000) / 4 + 1))
    start_writer after-remove
    delay_ms 5
    : >"$round_directory/end"
    for pid in "${job_pids[@]}"; do wait "$pid" || echo "launch failed" >>"$T/events"; done

    cat "$round_directory"/*.log >>"$T/events"
    ! grep -H violation "$round_directory"/*.log || fail_test "round $round: a command wrote a removed root"
    wait_until list_records
    [[ $(<"$round_directory/alias") != succeeded ]] || assert_contains "$records" "\"name-$round\""
    [[ $remove_outcome == failed ]] || assert_not_contains "$records" "\"$root\""
    [[ $records != *"\"$root\""* ]] || assert_success mrw remove "$root"
    rm -r "$root" "$round_directory"
}

count_events() { grep -cx "$1" "$T/events" || true; }

test_sigkill_at_random_times_never_leaves_a_removed_root_writable() {
    set_up_instance
    assert_success mrw add ../lib
    mkfifo "$T/empty"
    exec 7<>"$T/empty"
    local round round_count window_ms=40 event summary
    round_count=$(select_count 12 1000)
    RANDOM=${MRW_SEED-2}
    for ((round = 0; round < round_count; round++)); do run_round; done

    summary="$round_count rounds"
    for event in "killed "{supervisor,daemon,both} {add,alias}" "{succeeded,failed} \
        "remove "{succeeded,incomplete,failed} "launch failed" started wrote checked; do
        summary+=", $event: $(count_events "$event")"
    done
    out=$summary
    log_measurement "supervisor crashes: $summary"
    assert_equal "$(count_events started)" "$(count_events ended)"
    # "wrote" counts the commands that wrote the root, and "checked" those that tried it after its removal.
    for event in "killed .*" "remove succeeded" wrote checked; do
        (($(count_events "$event") >= round_count / 4)) || fail_test "too few events '$event' in $round_count rounds"
    done
}

run_tests "$@"
