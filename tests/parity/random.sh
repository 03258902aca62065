#!/usr/bin/env bash
# Compares the fence with the kernel on random trees, links and mutations. MRW_SEEDS sets the number of seeds
# per test, and MRW_FIRST_SEED the first seed. A failure prints its seed and operation log.
# shellcheck source=tests/support/lib.sh
source "$(dirname "$0")/../support/lib.sh"
# shellcheck source=tests/support/sandbox.sh
source "$MRW_SOURCE/tests/support/sandbox.sh"

compare_from_seed() {
    local seed_count=${MRW_SEEDS:-6} allowed_count denied_count
    cd "$T"
    assert_success random-parity "$MRW_BUILD/bin/mrw" "$provider" $((${MRW_FIRST_SEED:-1} + $1 * seed_count)) \
        "$seed_count"
    read -r allowed_count denied_count _ <<<"$out"
    ((allowed_count > 5 * seed_count && denied_count > 5 * seed_count)) ||
        fail_test "$allowed_count allowed and $denied_count denied, expected over $((5 * seed_count)) of each"
}

each_fence_matches_kernel() { compare_from_seed 0; }
each_portable_walk_matches_kernel() { MRW_FENCE=walk compare_from_seed 1; }

generate_provider_tests native landlock bwrap
run_tests "$@"
