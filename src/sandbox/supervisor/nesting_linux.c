/* Nested runs: see nesting.h. */
#include "sandbox/supervisor/nesting.h"

#include <limits.h>
#include <string.h>
#include <sys/resource.h>
#include <sys/syscall.h>

#include "base/path.h"
#include "sandbox/supervisor/notification.h"
#include "sandbox/supervisor/target_process.h"

constexpr int REQUEST_FD = -0x6d7277;  /* "mrw" */
constexpr int ACKNOWLEDGED = 0x6d7277; /* not 0, which some containers return for every chown */
/* Markers descend, because any process may lower a hard limit. */
constexpr long FIRST_MARKER = LONG_MAX - 1;
constexpr int RUNS_MAX = 4096;
constexpr int BYTES_MAX = 16 << 20;
constexpr int NOT_NESTED = -1;
constexpr int UNKNOWN = -2;

struct nested_run {
    long outer;         /* an index, or NOT_NESTED */
    const char *allows; /* paths, each ending with a NUL */
    size_t size;
};

/* If `allows` is nullptr, only tests whether a supervisor responds. */
static int send_request(const char *allows, size_t size)
{
    return (int)syscall(SYS_fchownat, REQUEST_FD, allows, size, 0, 0);
}

bool nesting_is_supervised(void)
{
    return send_request(nullptr, 0) == ACKNOWLEDGED;
}

int nesting_encode_allows(const struct grants *grants, struct string_buffer *allows,
                          struct error *err)
{
    buffer_append(allows, "");
    for (size_t i = 0; i < grants->allows.count; i++) {
        const char *path = grants->allows.items[i].path;
        buffer_append_n(allows, path, strlen(path) + 1);
    }
    return allows->failed ? fail_memory(err) : 0;
}

int nesting_register(const struct string_buffer *allows, struct error *err)
{
    if (send_request(allows->data, allows->length) != ACKNOWLEDGED)
        return fail_unavailable_errno(err, "cannot register with the outer run's supervisor");
    return 0;
}

bool nesting_is_request(const struct seccomp_data *call)
{
    return call->nr == SYS_fchownat && (int)call->args[0] == REQUEST_FD;
}

static long find_caller_run(const struct nested_runs *runs, pid_t caller)
{
    if (runs->count == 0)
        return NOT_NESTED;
    uint64_t limit;
    if (caller_read_rss_limit(caller, &limit) < 0)
        return UNKNOWN;
    uint64_t index = FIRST_MARKER - limit;
    return index < runs->count ? (long)index : NOT_NESTED;
}

static long find_or_add_run(struct nested_runs *runs, struct nested_run run)
{
    for (size_t i = 0; i < runs->count; i++) {
        const struct nested_run *existing = &runs->items[i];
        if (existing->outer == run.outer && existing->size == run.size &&
            memcmp(existing->allows, run.allows, run.size) == 0)
            return (long)i;
    }
    if (runs->count == RUNS_MAX || runs->bytes + run.size > BYTES_MAX)
        return set_errno(ENOSPC);
    run.allows = arena_copy_n(&runs->arena, run.allows, run.size);
    if (!run.allows)
        return -1;
    if (!ARENA_APPEND(&runs->arena, runs->items, runs->count, run))
        return -1;
    runs->bytes += run.size;
    return (long)runs->count - 1;
}

int nesting_handle_request(struct nested_runs *runs, int listener,
                           const struct seccomp_notif *request)
{
    pid_t caller = (pid_t)request->pid;
    uint64_t address = request->data.args[1], size = request->data.args[2];
    if (!address)
        return ACKNOWLEDGED;
    errno = E2BIG;
    AUTO_FREE char *allows = size <= BYTES_MAX ? malloc(size + 1) : nullptr;
    long outer = allows ? find_caller_run(runs, caller) : UNKNOWN;
    if (outer == UNKNOWN || caller_read_memory(caller, address, allows, size) < 0 ||
        !notification_is_pending(listener, request))
        return -1;

    long index = find_or_add_run(runs, (struct nested_run){outer, allows, size});
    rlim_t marker = FIRST_MARKER - index;
    if (index < 0 || prlimit(caller, RLIMIT_RSS, &(struct rlimit){marker, marker}, nullptr) < 0)
        return -1;
    return ACKNOWLEDGED;
}

static bool run_allows_path(const struct nested_run *run, const char *path)
{
    for (size_t offset = 0; offset < run->size; offset += strlen(run->allows + offset) + 1)
        if (run->allows[offset] == '/' && path_is_within(path, run->allows + offset))
            return true;
    return false;
}

bool nesting_allows_path(const struct nested_runs *runs, pid_t caller, const char *path)
{
    long index = find_caller_run(runs, caller);
    if (index == UNKNOWN)
        return false;
    for (; index != NOT_NESTED; index = runs->items[index].outer)
        if (!run_allows_path(&runs->items[index], path))
            return false;
    return true;
}
