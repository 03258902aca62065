#!/usr/bin/env bash
# Measures the startup latency of a confined command, compared with other installed sandboxes, and the
# overhead of confinement on git and make. Every root is a git repository. ROOT_COUNTS="1 8" measures only
# startup with those root counts, and SLOW_PEERS=no excludes codex and srt. NATIVE_ONLY=yes compares only the
# native provider with bwrap, by default at 1, 8 and 64 roots.
# shellcheck disable=SC2317
# shellcheck source=tests/support/lib.sh
. "$(dirname "$0")/../support/lib.sh"

tools=${MRW_TOOLS:-/var/tmp/mrw-tools}
MRW=$(command -v mrw)
export MRW MRW_FULL_BINARY=$MRW_BUILD/bin/mrw

# export_program_path VARIABLE PROGRAM: exports the path of PROGRAM as VARIABLE, if it is installed.
export_program_path() {
    local path
    if path=$(PATH=$PATH:$tools/landlock-run:$tools/agents/node_modules/.bin:$tools/srt/node_modules/.bin \
        command -v "$2"); then
        export "$1=$path"
    else
        echo "$2 is not installed"
    fi
}

benchmark_launch() {
    local roots=() roots_json="\"$PWD\""
    git init -q --template= .
    for ((i = 1; i <= $1; i++)); do
        roots+=("$HOME/code/root-$i")
        roots_json+=",\"${roots[-1]}\""
        git init -q --template= "${roots[-1]}"
    done
    mrw add "${roots[@]}" >/dev/null

    mkdir ~/.codex
    printf '%s\n' 'check_for_update_on_startup = false' 'analytics.enabled = false' \
        'chatgpt_base_url = "http://127.0.0.1:9"' >~/.codex/config.toml
    (($1 <= 64)) || unset CODEX # Codex fails to start with more than 64 roots.
    export SRT_SETTINGS=$T/srt.json
    printf '{"network":{"allowedDomains":[],"deniedDomains":[]},"filesystem":%s}' \
        "{\"denyRead\":[],\"denyWrite\":[],\"allowWrite\":[$roots_json]}" >"$SRT_SETTINGS"
    bench-launch "${roots[@]}"
}

benchmark_workloads() {
    require_programs git make cc
    cp -r "$MRW_SOURCE"/{include,src} .
    for copy in {1..100}; do cp -rl src "../lib/$copy"; done
    git -C ../lib init -q && git -C ../lib add . && git -C ../lib -c gc.auto=0 commit -qm tree
    mrw add ../lib >/dev/null
    bench-confined-work 60 "git status, $(git -C ../lib ls-files | wc -l) files" \
        git -C ../lib status --short

    local sources=(src/config/*.c)
    bench-confined-work 11 "make, ${#sources[@]} C files" \
        make -sB CFLAGS='-O2 -D_GNU_SOURCE -Iinclude -Isrc' "${sources[@]/%.c/.o}"
}

export_program_path BWRAP bwrap
if [[ ${NATIVE_ONLY-no} == yes ]]; then
    [[ ${BWRAP-} ]] || exit 1
    : "${ROOT_COUNTS=1 8 64}"
else
    export_program_path LANDLOCK_RUN landlock-run
    export_program_path CODEX codex
    export_program_path SRT srt
fi
[[ ${SLOW_PEERS-yes} == yes ]] || unset CODEX SRT
for count in ${ROOT_COUNTS-1 8 64 256}; do run_benchmark benchmark_launch "$count"; done
[[ ${ROOT_COUNTS-} ]] || run_benchmark benchmark_workloads
