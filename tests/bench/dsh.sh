#!/bin/bash
# Compares the latency of the DSH bundle with DSH's built-in providers, measured in Node.
source "$(dirname "$0")/../support/lib.sh"
source "$MRW_SOURCE/tests/support/dsh.sh"

benchmark_dsh() {
    require_dsh
    require_programs bwrap
    node "$MRW_SOURCE/tests/bench/dsh.mjs"
}

run_benchmark benchmark_dsh
