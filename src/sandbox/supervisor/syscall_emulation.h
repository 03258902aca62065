/* Decodes a supervised system call into this process's ABI, and performs it. Functions return 0, or
 * -1 with the errno for the caller. Linux only. */
#pragma once

#include <linux/limits.h>
#include <linux/seccomp.h>
#include <sys/types.h>
#include <time.h>

#include "sandbox/linux/syscall_table.h"

struct syscall_request {
    const struct supervised_call *call;
    pid_t caller;

    int fd; /* the caller's descriptor: the base of `path`, or the target if `path` is empty */
    char path[PATH_MAX];
    bool follow;

    uint64_t values[2]; /* a mode, owner and group, length, ioctl request or xattr flags */
    bool use_current_time;
    struct timespec times[2];
    char name[XATTR_NAME_MAX + 1];
    size_t size;
    alignas(uint64_t) char data[XATTR_SIZE_MAX];
};

int decode_syscall(const struct seccomp_notif *notification, struct syscall_request *request);
/* Performs `request` on the file of the O_PATH descriptor `target`. */
int emulate_syscall(const struct syscall_request *request, int target);
