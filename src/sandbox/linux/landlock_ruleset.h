/* Translates grants into a Landlock ruleset. The ruleset functions do not allocate. Linux only. */
#pragma once

#include "sandbox/sandbox.h"

/* The first ABI version that has each feature. */
constexpr int ABI_REFER = 2; /* without it, every cross-directory rename fails */
constexpr int ABI_TRUNCATE = 3;
constexpr int ABI_IOCTL_DEV = 5;
constexpr int ABI_ABSTRACT_SOCKETS = 6;
constexpr int ABI_PATH_SOCKETS = 9;

/* Returns the kernel's ABI version, or 0 with errno. */
int landlock_get_abi(void);
/* Appends the socket and device gaps that `abi` has under every provider. */
void landlock_add_gaps(int abi, bool known_sockets_masked, struct string_list *gaps);

/* Returns a ruleset that allows exactly `grants`, the ssh-agent of `envp`, and reopening the
 * writable standard streams. */
[[nodiscard]] int ruleset_create(const struct grants *grants, char *const envp[],
                                 struct error *err);

/* A ruleset cannot be widened, so in an instance these two allow writes wherever a root may be
 * added, and the mounts decide.
 *
 * The first has the sockets and streams of ruleset_create(). Its only other rule is added inside
 * the instance, for the root directory: a tmpfs, which no inherited descriptor has as an ancestor.
 * The second excludes what frozen_directories.h describes, and launches can share it. */
[[nodiscard]] int ruleset_create_for_launch(const struct grants *grants, char *const envp[],
                                            struct error *err);
int ruleset_add_root_directory(int ruleset, struct error *err);
[[nodiscard]] int ruleset_create_for_instance(const struct grants *grants, struct error *err);

/* Whether the standard descriptor `fd` is open for writing. */
bool is_writable_stream(int fd);
/* These allow reopening the writable standard streams, or the file of `fd`, for writing. */
int ruleset_add_streams(int ruleset, struct error *err);
int ruleset_add_file(int ruleset, int fd, struct error *err);

/* Returns a ruleset that allows renames between two directories, except of directories and
 * sockets. */
[[nodiscard]] int ruleset_create_for_file_renames(int first, int second, struct error *err);

/* Restricts the calling thread. Needs no_new_privs. */
[[nodiscard]] int ruleset_enforce(int ruleset, struct error *err);
