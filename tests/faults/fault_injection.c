/* Interposes the process's allocator, so that allocations in cJSON and libc fail too, and exhausts
 * file descriptors. Calls are forwarded to a sanitizer's allocator, which detects leaks. */
#include "faults/fault_injection.h"

#include <errno.h>
#include <fcntl.h>
#include <stdlib.h>
#include <string.h>
#include <sys/resource.h>
#include <unistd.h>

/* The interposed functions run before a sanitizer is initialized. */
#define NO_SANITIZE __attribute__((no_sanitize("address", "thread", "undefined")))
#define INTERPOSED NO_SANITIZE __attribute__((visibility("default")))

void *__libc_malloc(size_t size);
void *__libc_calloc(size_t count, size_t size);
void *__libc_realloc(void *pointer, size_t size);
__attribute__((weak)) void *__interceptor_malloc(size_t size);
__attribute__((weak)) void *__interceptor_calloc(size_t count, size_t size);
__attribute__((weak)) void *__interceptor_realloc(void *pointer, size_t size);

static volatile int remaining_allocations = -1; /* negative: no limit */
static volatile bool is_persistent, has_failed;

NO_SANITIZE static bool inject_failure(void)
{
    if (remaining_allocations < 0)
        return false;
    if (remaining_allocations-- > 0)
        return false;
    remaining_allocations = is_persistent ? 0 : -1;
    errno = ENOMEM;
    return has_failed = true;
}

INTERPOSED void *malloc(size_t size)
{
    return inject_failure() ? nullptr
                            : (__interceptor_malloc ? __interceptor_malloc : __libc_malloc)(size);
}

INTERPOSED void *calloc(size_t nmemb, size_t size)
{
    return inject_failure()
               ? nullptr
               : (__interceptor_calloc ? __interceptor_calloc : __libc_calloc)(nmemb, size);
}

INTERPOSED void *realloc(void *ptr, size_t size)
{
    return inject_failure()
               ? nullptr
               : (__interceptor_realloc ? __interceptor_realloc : __libc_realloc)(ptr, size);
}

/* A sanitizer's strndup() and strdup() would bypass the interposed allocator. */

INTERPOSED char *strndup(const char *string, size_t n)
{
    size_t length = strnlen(string, n);
    char *copy = calloc(length + 1, 1);
    return copy ? memcpy(copy, string, length) : nullptr;
}

INTERPOSED char *strdup(const char *s)
{
    return strndup(s, strlen(s));
}

static void fail_one_allocation(int success_count)
{
    is_persistent = has_failed = false;
    remaining_allocations = success_count;
}

static void fail_remaining_allocations(int success_count)
{
    fail_one_allocation(success_count);
    is_persistent = true;
}

static bool restore_allocations(void)
{
    remaining_allocations = -1;
    return has_failed;
}

const struct fault_injector single_allocation_injector = {fail_one_allocation, restore_allocations};
const struct fault_injector persistent_allocation_injector = {fail_remaining_allocations,
                                                              restore_allocations};

constexpr int DESCRIPTORS_MAX = 128;
constexpr int DESCRIPTORS_PER_CALL_MAX = 10; /* upper bound for one library call */

static struct rlimit saved_limit;
static int reserved_fds[DESCRIPTORS_MAX], reserved_count, available_count;

static void exhaust_descriptors(int success_count)
{
    getrlimit(RLIMIT_NOFILE, &saved_limit);
    setrlimit(RLIMIT_NOFILE, &(struct rlimit){DESCRIPTORS_MAX, saved_limit.rlim_max});
    while ((reserved_fds[reserved_count] = fcntl(STDERR_FILENO, F_DUPFD_CLOEXEC, 0)) >= 0)
        reserved_count++;
    for (available_count = 0; available_count < success_count; available_count++)
        close(reserved_fds[--reserved_count]);
}

static bool release_descriptors(void)
{
    while (reserved_count > 0)
        close(reserved_fds[--reserved_count]);
    setrlimit(RLIMIT_NOFILE, &saved_limit);
    return available_count < DESCRIPTORS_PER_CALL_MAX;
}

const struct fault_injector fd_exhaustion_injector = {exhaust_descriptors, release_descriptors};

int count_open_fds(void)
{
    int count = 0;
    for (int fd = 0; fd < DESCRIPTORS_MAX; fd++)
        count += fcntl(fd, F_GETFD) >= 0;
    return count;
}
