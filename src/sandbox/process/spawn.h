/* Executes a command, in this process or in a child. */
#pragma once

#include "sandbox/process/launch_record.h"

/* Owns close-on-exec descriptors. Empty when zero-initialized. */
struct fd_list {
    int *items;
    size_t count;
    struct arena arena;
};

/* Takes ownership of `fd`. If allocation fails, closes it and sets `list->arena.failed`. */
void fd_list_add(struct fd_list *list, int fd);
void fd_list_clear(struct fd_list *list);

struct child {
    char *const *argv;
    char *const *envp;
    const char *executable;             /* nullptr: argv[0] */
    const char *cwd;                    /* may be nullptr */
    const int *stdio;                   /* may be nullptr; -1 inherits the parent's descriptor */
    struct fd_list inherited;           /* left open across the exec */
    const struct launch_record *record; /* nullptr for a helper process of mrw */
    int config_fd;                      /* as in struct command_spec */
};

/* Registers this process as the command `child`, before it is confined. Fails with MRW_E_STALE if
 * the grants may predate a change whose enforcement has missed this process. Async-signal-safe. */
int child_register(const struct child *child, struct error *err);

/* Searches the PATH of `envp` as a shell does, and executes the command. Ignores `cwd` and `stdio`.
 * Returns only on failure, with STATUS_NOT_FOUND or STATUS_NOT_EXECUTABLE. */
int child_exec(const struct child *child, struct error *err);
/* Returns 0 if the command exists and is executable, or else a STATUS_ constant. */
int child_find_executable(const struct child *child, struct error *err);

/* Runs in a child that may share the parent's memory, so it must not allocate. */
typedef int child_callback(const void *context, struct error *err);

/* Starts and registers `child`, in time independent of this process's size. The optional `confine`
 * runs before the exec. Returns the pid, or reaps the child and returns -1 or PROVIDER_FATAL. */
pid_t child_start(const struct child *child, child_callback *confine, const void *context,
                  struct error *err);
/* Returns the result of calling `callback` in an untagged child process, which then exits. */
int run_in_child(child_callback *callback, const void *context, struct error *err);

/* Platform-specific: calls `callback` in a new process. Returns the pid if it executes a program;
 * otherwise reaps it, and returns the result and the error of `callback`. */
pid_t fork_and_call(child_callback *callback, const void *context, struct error *err);
/* Platform-specific: sets close-on-exec on every descriptor from 3 up. Async-signal-safe. */
int set_cloexec_above_stdio(void);

/* Linux only: these return a close-on-exec descriptor, 3 or higher, of an in-memory file. */
[[nodiscard]] int create_memory_file(const void *bytes, size_t size, struct error *err);
/* The file contains each string of `list` with its NUL. */
[[nodiscard]] int create_string_list_file(const struct string_list *list, struct error *err);
