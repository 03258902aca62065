/* User and mount namespaces, and the mount calls that operate on descriptors. Linux only. */
#pragma once

#include <stdint.h>
#include <sys/mount.h>

#include "sandbox/sandbox.h"

/* Enters a new user namespace that preserves the uid and gid. Does not allocate. */
int enter_new_user_namespace(struct error *err);
/* Enters a private copy of the mount namespace. Does not allocate. */
int enter_new_mount_namespace(struct error *err);

/* These return a descriptor or 0, or -1 with errno. A tree is a mount and the mounts below it. */

/* Returns a detached, read-only copy of the tree at `fd`, in which no device can be opened. */
[[nodiscard]] int tree_clone_read_only(int fd);
int tree_attach(int tree, int target);
int tree_set_attributes(int directory, const char *path, struct mount_attr attributes);
/* Returns a detached, empty tmpfs. */
[[nodiscard]] int tree_create_tmpfs(void);

/* The id of the mount namespace `fd`. Before Linux 6.11 it is reused once the namespace is gone. */
uint64_t mount_namespace_get_id(int fd);
/* The same for a process or thread. Returns 0 if it has exited or cannot be inspected. */
uint64_t process_get_mount_namespace_id(pid_t pid);

/* `directory` is /proc/TID for a live thread of process `pid`. Returns false to end the scan. */
typedef bool process_visitor(pid_t pid, int directory, void *context);
/* Visits each other process in the mount namespace `id`. Returns 0, or -1 with errno. */
int mount_namespace_visit_processes(uint64_t id, process_visitor *visit, void *context);
