/* File I/O helpers. Functions return 0, or -1 with errno. */
#pragma once

#include <stdint.h>
#include <sys/stat.h>

#include "base/string_buffer.h"

/* Appends up to EOF, after which `out->data` is not NULL. EFBIG if that exceeds `limit` bytes. */
int read_all(int fd, size_t limit, struct string_buffer *out);
/* The same for a regular file. Anything else is EINVAL, and a FIFO does not block. */
int read_file_at(int directory, const char *path, size_t limit, struct string_buffer *out);
int write_all(int fd, const void *data, size_t size);
/* mkdir -p. */
int make_directories(const char *path, mode_t mode);

constexpr int TREE_DEPTH_MAX = 512;

/* Removes `name` recursively, without following symlinks or crossing mount points. Fails with ELOOP
 * beyond TREE_DEPTH_MAX levels. */
int remove_tree_at(int directory, const char *name);

/* Opens a close-on-exec placeholder on each closed standard descriptor, so that a socket cannot
 * become stdout. I/O on the placeholder still fails with EBADF. */
int reserve_closed_streams(void);

/* Fills `out` with size - 1 random hexadecimal digits, at most 64, and a NUL. */
int generate_random_hex(char *out, size_t size);
int64_t get_monotonic_ms(void);

/* Acquires an exclusive flock(). EWOULDBLOCK if get_monotonic_ms() passes `deadline` first. */
int lock_file_until(int fd, int64_t deadline);
/* A hash, never 0, of a file's device, inode, size, mtime and ctime. Ledgers store it. */
uint64_t hash_file_status(const struct stat *status);
