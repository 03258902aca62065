/* The glibc interfaces that mrw uses and some musl version since 1.2.3 lacks. The build includes
 * this header before every source file of the launcher. */
#pragma once

#include <dirent.h>
#include <errno.h>
#include <limits.h>
#include <stdio.h>
#include <sys/mount.h>
#include <sys/stat.h>
#include <sys/syscall.h>
#include <unistd.h>

/* These must follow musl's headers. */
#include <linux/limits.h>
#include <linux/mount.h>
#ifndef STATX_BTIME
#include <linux/stat.h>
#endif

#ifndef RENAME_NOREPLACE
#define RENAME_NOREPLACE 1
#define RENAME_EXCHANGE 2
#endif

#undef getdents64
#define dirent64 dirent
#define getdents64(...) syscall(SYS_getdents64, __VA_ARGS__)

#define SYSTEM_CALL(name, ...) ({ (int)syscall(SYS_##name, __VA_ARGS__); })
#define close_range(...) SYSTEM_CALL(close_range, __VA_ARGS__)
#define fsconfig(...) SYSTEM_CALL(fsconfig, __VA_ARGS__)
#define fsmount(...) SYSTEM_CALL(fsmount, __VA_ARGS__)
#define fsopen(...) SYSTEM_CALL(fsopen, __VA_ARGS__)
#define mount_setattr(...) SYSTEM_CALL(mount_setattr, __VA_ARGS__)
#define move_mount(...) SYSTEM_CALL(move_mount, __VA_ARGS__)
#define open_tree(...) SYSTEM_CALL(open_tree, __VA_ARGS__)
#define renameat2(...) SYSTEM_CALL(renameat2, __VA_ARGS__)
#define statx(...) SYSTEM_CALL(statx, __VA_ARGS__)

#define TEMP_FAILURE_RETRY(call)               \
    ({                                         \
        long result_;                          \
        do                                     \
            result_ = (call);                  \
        while (result_ < 0 && errno == EINTR); \
        result_;                               \
    })
