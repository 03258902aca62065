#!/usr/bin/env bash
# Measures the daemon: the scope query compared with an echo server, a cold start compared with bwrap, and
# each method at every size. Rows are labelled ROOTS/WORKSPACES. MRW_BENCH_ONLY=query|cold|methods selects one
# benchmark.
# shellcheck source=../support/lib.sh
source "$(dirname "$0")/../support/lib.sh"

is_selected() { [[ ${MRW_BENCH_ONLY-$1} == "$1" ]]; }

# benchmark_socket WORKSPACES
benchmark_socket() {
    local root_count added_count=0
    mrw list >/dev/null
    populate "$HOME/code/many" $(($1 - 1))
    for root_count in 1 8 64 256; do
        while ((added_count < root_count)); do mkdir "../root-$((++added_count))" &&
            echo "../root-$added_count"; done >"$T/new"
        xargs mrw add <"$T/new" >/dev/null
        added_count=$root_count
        if is_selected query; then bench-socket query "$root_count/$1"; fi
        if is_selected cold && ((root_count == 1)) && command -v bwrap >/dev/null; then
            bench-socket cold "$root_count/$1" bwrap --ro-bind / / --dev /dev --unshare-pid --proc /proc \
                --die-with-parent --tmpfs /tmp --bind "$PWD" "$PWD" \
                --bind "$HOME/code/root-1" "$HOME/code/root-1" -- /bin/true
            mrw list >/dev/null
        fi
        if is_selected methods; then bench-socket methods "$root_count/$1" "$HOME/code/other"; fi
    done
}

run_benchmark benchmark_socket 1
run_benchmark benchmark_socket 10000
