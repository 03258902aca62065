/* The operating system functions beyond POSIX that the daemon uses. */
#pragma once

/* Closes every descriptor except stdin, stdout and stderr. */
void platform_close_inherited_fds(void);
/* Configures the allocator to retain little free memory. Call it before starting threads. */
void platform_configure_allocator(void);
/* Returns the allocator's free memory to the operating system. */
void platform_trim_memory(void);
/* Returns a descriptor that becomes readable, with unspecified data, when a component of either
 * normalized path is renamed or removed. Returns -1 if that is unavailable. */
[[nodiscard]] int platform_watch_paths(const char *first, const char *second);
/* Flushes a file or directory to stable storage, with fsync(2) or a stronger call. */
int platform_sync_file(int fd);
/* Atomically exchanges two existing files. Returns 0, or -1 with errno. */
int platform_exchange_files(int from_fd, const char *from, int to_fd, const char *to);
