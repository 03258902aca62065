# shellcheck shell=bash
# Helpers for the DSH tests and benchmark. Source this file after lib.sh.

tools=${MRW_TOOLS:-/var/tmp/mrw-tools}
export MRW_DSH=${MRW_DSH:-$tools/dsh} PATH=$tools/node/bin:$PATH

require_dsh() {
    [[ -d $MRW_DSH/node_modules ]] || skip_test "DSH is not installed: run .ci/install/dsh"
    if [[ ! -f $MRW_BUILD/stage/share/mrw/mrw-dsh.tgz ]]; then
        local reason="the DSH bundle is not in $MRW_BUILD/stage: building it needs node_api.h"
        [[ -z ${CI-} ]] || fail_test "$reason"
        skip_test "$reason"
    fi
    require_programs node pnpm git
}

# run_node_tests NAME: runs tests/hosts/dsh/NAME.test.js. MRW_DSH_ONLY filters its tests by name.
run_node_tests() {
    require_dsh
    node --test --test-timeout=300000 --test-name-pattern="${MRW_DSH_ONLY:-.}" \
        "$MRW_SOURCE/tests/hosts/dsh/$1.test.js"
}
