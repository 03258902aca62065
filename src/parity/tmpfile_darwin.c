#include "parity/tmpfile.h"

#include <errno.h>

int open_tmpfile(const char *)
{
    errno = EOPNOTSUPP;
    return -1;
}
