/* usage.h for macOS. A process uses a directory if its environment references it. */
#include "sandbox/process/usage.h"

#include <libproc.h>
#include <sys/sysctl.h>

#include "base/cleanup.h"
#include "sandbox/environment.h"

constexpr int PROCESS_COUNT_MAX = 100000; /* above the largest pid */
constexpr int ARGUMENTS_SIZE_MAX = 1 << 20;

pid_t usage_find_process(const char *directory)
{
    AUTO_FREE pid_t *pids = malloc(PROCESS_COUNT_MAX * sizeof(*pids));
    AUTO_FREE char *arguments = malloc(ARGUMENTS_SIZE_MAX + 1);
    int count = pids && arguments ? proc_listallpids(pids, PROCESS_COUNT_MAX * sizeof(*pids)) : -1;

    for (int i = 0; i < count; i++) {
        /* The result is argc, and then the argv and the environment as NUL-terminated strings. */
        int name[] = {CTL_KERN, KERN_PROCARGS2, pids[i]};
        size_t size = ARGUMENTS_SIZE_MAX;
        if (sysctl(name, COUNT_OF(name), arguments, &size, nullptr, 0) < 0)
            continue;
        arguments[size] = '\0';
        if (environment_references_directory(arguments, size, directory))
            return pids[i];
    }
    return count > 0 ? 0 : -1;
}
