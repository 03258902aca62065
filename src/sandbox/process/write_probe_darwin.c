/* Seatbelt applies to access(), and denies with EPERM. */
#include "sandbox/process/write_probe.h"

#include <errno.h>
#include <unistd.h>

enum probe_result probe_write_access(const char *path, const char *)
{
    if (access(path, W_OK) == 0)
        return PROBE_ALLOWED;
    return errno == EPERM ? PROBE_DENIED : PROBE_UNKNOWN;
}
