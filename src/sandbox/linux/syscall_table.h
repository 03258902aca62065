/* The system calls that are forwarded to a supervisor. The filter generator and the supervisors
 * share this table, so that every forwarded call can be decoded. */
#pragma once

#include <linux/fs.h>
#include <linux/msdos_fs.h>
#include <stddef.h>
#include <stdint.h>

#include "base/syscalls_linux.h"

/* Determines which value arguments follow the target of a call. */
enum supervised_operation {
    OP_CHMOD,
    OP_CHOWN,
    OP_CHOWN16,
    OP_UTIME,     /* atime and mtime, in seconds */
    OP_UTIMES,    /* with microseconds */
    OP_UTIMENSAT, /* with nanoseconds */
    OP_SETXATTR,
    OP_SETXATTRAT,
    OP_REMOVEXATTR,
    OP_FILE_SETATTR,
    OP_IOCTL,
    OP_TRUNCATE,

    /* FILTER_RENAME forwards these, and FILTER_METADATA those above. The values of the first two
     * are the new path, preceded by its directory descriptor if the old path has one. */
    OP_RENAME,
    OP_LINK,
    OP_RESTRICT_SELF,
};

constexpr int NO_ARGUMENT = -1;

/* The indexes of a call's arguments. */
struct argument_layout {
    enum supervised_operation operation;
    int fd, path, flags;
    int values;    /* the first value argument */
    bool nofollow; /* it acts on a symlink itself */
};

struct supervised_call {
    uint32_t arch; /* as in struct seccomp_data */
    int number;
    bool is_32_bit;       /* arguments have 32 bits */
    bool has_32_bit_time; /* time fields have 32 bits */
    struct argument_layout layout;
};

/* Generated, for every ABI of the machine. */
extern const struct supervised_call supervised_calls[];
extern const size_t supervised_call_count;

/* mrw passes this as an additional argument of landlock_restrict_self(), which is then not
 * forwarded. */
constexpr unsigned long OWN_RESTRICTION_TAG = 0x6d72776c;

/* The highest system call number whose effects on files have been reviewed. */
constexpr int NR_LAST_REVIEWED = 471;

/* The ioctls that set attributes through a descriptor that need not be open for writing. */
static const struct attribute_ioctl {
    uint32_t request;
    uint32_t native; /* the same request from a 64-bit caller */
    size_t size;     /* of the structure that the argument points to */
} attribute_ioctls[] = {
    {FS_IOC_SETFLAGS, FS_IOC_SETFLAGS, sizeof(int)},
    {FS_IOC32_SETFLAGS, FS_IOC_SETFLAGS, sizeof(int)},
    {FS_IOC_SETVERSION, FS_IOC_SETVERSION, sizeof(int)},
    {FS_IOC32_SETVERSION, FS_IOC_SETVERSION, sizeof(int)},
    {FS_IOC_FSSETXATTR, FS_IOC_FSSETXATTR, sizeof(struct fsxattr)},
    {FAT_IOCTL_SET_ATTRIBUTES, FAT_IOCTL_SET_ATTRIBUTES, sizeof(uint32_t)},
};
