#include "parity/tmpfile.h"

#include <fcntl.h>

int open_tmpfile(const char *directory)
{
    return open(directory, O_TMPFILE | O_WRONLY | O_CLOEXEC, 0600);
}
