#!/usr/bin/env bash
# Measures the costs of the native provider's instances, other than a launch (see launch.sh): a mutation that
# has to reach running commands, and an intercepted rename.
# shellcheck source=tests/support/lib.sh
source "$(dirname "$0")/../support/lib.sh"
# shellcheck source=tests/support/sandbox.sh
source "$MRW_SOURCE/tests/support/sandbox.sh"

MRW=$(command -v mrw)
export MRW

benchmark_mutations() {
    export MRW_IDLE_MS=20 # With no command, there is no supervisor either.
    use_provider native
    bench-mutations "$HOME"/code/{lib,other}
}

benchmark_renames() {
    use_provider native
    mrw add ../lib >/dev/null
    bench-rename "$HOME/code/lib"
}

run_benchmark benchmark_mutations
run_benchmark benchmark_renames
