#!/usr/bin/env bash
# Measures the library's file operations by path depth. Rows are labelled ROOTS/WORKSPACES.
# shellcheck source=tests/support/lib.sh
source "$(dirname "$0")/../support/lib.sh"

# benchmark_operations WORKSPACES
benchmark_operations() {
    local count root_count=0
    export MRW_EXECUTABLE=$MRW_BUILD/bin/mrw
    mrw list >/dev/null
    populate "$HOME/code/many" $(($1 - 1))
    mkdir ../other/.git
    for count in 1 8 64 256; do
        mapfile -t added_roots < <(seq -f "$HOME/code/root%03g" $((root_count + 1)) "$count")
        mkdir -p "${added_roots[@]/%//.git}"
        mrw add "${added_roots[@]}" >/dev/null
        root_count=$count
        bench-fence "$count/$1" "${added_roots[-1]}" 1 6 32
    done
}

run_benchmark benchmark_operations 1
run_benchmark benchmark_operations 10000
