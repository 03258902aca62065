/* Checked operations for test programs: see checked.h. */
#include "support/checked.h"

#include <errno.h>
#include <fcntl.h>
#include <limits.h>
#include <stdarg.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <unistd.h>

void exit_with_error(const char *format, ...)
{
    va_list arguments;
    va_start(arguments, format);
    vfprintf(stderr, format, arguments);
    va_end(arguments);
    fputc('\n', stderr);
    fflush(stdout);
    _exit(1);
}

int parse_int_checked(const char *digits)
{
    char *end;
    long number = strtol(digits, &end, 10);
    if (end == digits || *end || number < 0 || number > INT_MAX)
        exit_with_error("invalid number \"%s\": expected 0 to %d", digits, INT_MAX);
    return (int)number;
}

int open_checked(const char *path, int flags)
{
    int fd = open(path, flags | O_CLOEXEC, 0666);
    if (fd < 0)
        exit_with_error("cannot open %s: %s", path, strerror(errno));
    return fd;
}
