# shellcheck shell=bash
# Helpers for the daemon tests. MRW_SOAK=1, set by scripts/soak, selects the large iteration counts.
# shellcheck source=../support/lib.sh
source "$(dirname "${BASH_SOURCE[0]}")/lib.sh"

# select_count DEFAULT_COUNT SOAK_COUNT
select_count() { if [[ ${MRW_SOAK-} ]]; then echo "$2"; else echo "$1"; fi; }

# log_measurement TEXT...: appends TEXT to the file $MRW_MEASUREMENTS_FILE, if that variable is set.
log_measurement() { [[ -z ${MRW_MEASUREMENTS_FILE-} ]] || echo "$*" >>"$MRW_MEASUREMENTS_FILE"; }

is_sanitized() { grep -qaE 'lib[at]san|__[at]san_init' "$MRW_BUILD/bin/mrw"; }

get_daemon_pid() { mrw daemon status --json | jq -e .pid; }

# Succeeds if process $1 does not exist or is a zombie with one thread. An orphan may never be reaped, and its
# descriptors stay open until its other threads have exited.
has_exited() {
    [[ ! -e /proc/$1 ]] || [[ $(grep -cE '^(State:.Z|Threads:.1$)' "/proc/$1/status" 2>/dev/null) == 2 ]]
}

# get_memory_kb PID FIELD: prints FIELD of /proc/PID/status, such as VmRSS, in kB.
get_memory_kb() { awk -v field="$2:" '$1 == field { print $2 }' "/proc/$1/status"; }

count_descriptors() { find "/proc/$1/fd" -mindepth 1 | wc -l; }

is_listening() { rpc </dev/null >/dev/null 2>&1; }

# kill_job PID: sends SIGKILL to PID if it is a running job of this shell.
kill_job() { [[ $'\n'$(jobs -pr)$'\n' != *$'\n'$1$'\n'* ]] || kill -KILL "$1"; }

# start_daemon COMMAND...: starts a daemon in the background, with its output in $T/daemon.log, and sets $pid.
start_daemon() {
    "$@" >"$T/daemon.log" 2>&1 &
    pid=$!
    at_exit stop_daemon "$pid"
    wait_until is_listening
}

# Prefers `mrw daemon stop` to SIGKILL, because LeakSanitizer runs only on a normal exit.
stop_daemon() {
    MRW_TIMEOUT_MS=2000 mrw daemon stop >/dev/null 2>&1 || kill_job "$1"
    wait "$1" 2>/dev/null
}

# get_store_path [PRIMARY]
get_store_path() { echo "$MRW_HOME/workspaces/$(printf %s "${1-$PWD}" | sha256sum | cut -c1-64).json"; }

# list_root_names [MRW_OPTION...]: prints the basename of each root, on one line.
list_root_names() { mrw "$@" list --json | jq -r '[.roots[] | .path // "?" | split("/")[-1]] | join(" ")'; }

# format_request METHOD [PARAMS [ID]]: prints a JSON-RPC request line.
format_request() { printf '{"jsonrpc":"2.0","id":%s,"method":"%s","params":%s}\n' "${3-1}" "$1" "${2-{\}}"; }

# format_params [MEMBERS]: prints a params object with the cwd as "primary", plus the JSON MEMBERS.
format_params() { printf '{"primary":"%s"%s}' "$PWD" "${1:+,$1}"; }

# query_daemon JQ_FILTER: sends stdin to the daemon, and applies JQ_FILTER to each response.
query_daemon() { rpc | jq -rc "$1"; }

# Creates a user and mount namespace for run_in_namespace.
create_namespace() {
    require_programs unshare nsenter
    unshare -Urm true 2>/dev/null || skip_test "user namespaces are not available"
    unshare -Urm sleep 600 &
    namespace_pid=$!
    at_exit kill_job "$namespace_pid"
    wait_until grep -qx sleep "/proc/$namespace_pid/comm"
    at_exit run_in_namespace mrw daemon stop
}

run_in_namespace() { nsenter -t "$namespace_pid" -U -m --preserve-credentials --wd="$PWD" "$@"; }
