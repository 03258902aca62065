#!/usr/bin/env bash
# Measures the latency of each non-interactive command except `run` (see launch.sh). Rows are labelled
# ROOTS/WORKSPACES.
# shellcheck source=tests/support/lib.sh
source "$(dirname "$0")/../support/lib.sh"

# benchmark_commands ROOTS WORKSPACES
benchmark_commands() {
    local deep_directory depth file roots
    mapfile -t roots < <(seq -f "$HOME/code/root%03g" "$1")
    deep_directory=${roots[0]}$(printf '/level%.0s' {1..30})
    mkdir -p "${roots[@]/%//.git}" "$deep_directory" keep
    echo "A rule." | tee "${roots[@]/%//AGENTS.md}" "$deep_directory/f" >/dev/null
    mrw add "${roots[@]}" >/dev/null
    populate "$HOME/code/many" $(($2 - 1))
    mrw export all.code-workspace >/dev/null

    for file in "shallow ${roots[0]}/AGENTS.md" "deep $deep_directory/f"; do
        read -r depth file <<<"$file"
        bench-commands "$1/$2, $depth" "check $file" "write $file.new" "route $file" "tree $file" \
            "edit $file --old rule --new rule" "instructions --ledger $T/ledger --touched $file"
    done

    local last_root=${roots[-1]}
    bench-commands "$1/$2" list "list --all" "path $1" "remove $last_root;add $last_root" \
        "alias $1 last;alias $1" "move $1 1;move 1 $1" "access $1 read-write;access $1 inherit" \
        "protect keep;protect --remove keep" "allow ../other;allow --remove ../other" \
        "cap bash;cap --remove bash" context "tree $1" export "import all.code-workspace --yes" \
        "confine -- true" "widen -- landlock-run --ro / --rw /dev/null --rw $PWD -- true" \
        "clean --dry-run" "clean --all --dry-run" doctor "daemon status" 2> >(grep '^bench:' >&2)
}

for workspaces in 1 10000; do
    for count in 1 8 64 256; do run_benchmark benchmark_commands "$count" "$workspaces"; done
done
