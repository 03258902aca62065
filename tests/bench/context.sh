#!/usr/bin/env bash
# Measures `instructions` with unchanged files, and the time and memory to list 100,000 entries.
# shellcheck source=tests/support/lib.sh
source "$(dirname "$0")/../support/lib.sh"

# benchmark_unchanged_instructions KIB NAME...: creates each file NAME of size KIB in all 16 roots.
benchmark_unchanged_instructions() {
    local root name files=()
    rm -f "$HOME"/code/root*/*.md
    for root in "$HOME"/code/root*; do
        for name in "${@:2}"; do
            head -c $(($1 * 768)) /dev/urandom | base64 -w 0 >"$root/$name"
            files+=("$root/$name")
        done
    done
    sleep 0.2 # A file modified in the last 100 ms is hashed on every call.
    bench-context instructions "instructions, 16 roots, $(($# - 1)) x $1 KiB each" "${files[@]}"
}

benchmark_context() {
    export MRW_EXECUTABLE=$MRW_BUILD/bin/mrw
    mkdir -p "$HOME"/code/root{01..16}/.git
    mrw add "$HOME"/code/root* >/dev/null
    benchmark_unchanged_instructions 2 AGENTS.md
    benchmark_unchanged_instructions 4 AGENTS.md CLAUDE.md
    benchmark_unchanged_instructions 16 AGENTS.md CLAUDE.md

    local large_directory=$HOME/code/root16/many
    mkdir "$large_directory"
    context-host fill "$large_directory" 100000 40
    bench-context browse "first page of 100,000 entries" "$large_directory"
    mrw daemon stop >/dev/null
    context-host request files.list "{\"path\":\"$large_directory\",\"limit\":2000}" >/dev/null
    awk '/^VmHWM/ { printf "%-44s  daemon peak RSS %8.2f MB\n", "listing 100,000 entries", $2 / 1024 }' \
        "/proc/$(mrw daemon status --json | jq .pid)/status"
}

run_benchmark benchmark_context
