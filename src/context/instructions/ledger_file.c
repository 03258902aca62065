/* Locking, reading and saving of ledger files. */
#include "context/instructions/ledger_file.h"

#include <fcntl.h>
#include <string.h>

#include "base/atomic_file.h"
#include "base/file.h"
#include "context/instructions/ledger.h"

constexpr int LOCK_TIMEOUT_MS = 10000;

/* Saving replaces the inode, so this retries unless the path still refers to the locked one. */
static int acquire_lock(struct locked_ledger *file, struct error *err)
{
    int64_t deadline = get_monotonic_ms() + LOCK_TIMEOUT_MS;
    do {
        struct stat opened, current;
        close_fd(&file->fd);
        file->fd = open(file->path, O_RDWR | O_CREAT | O_NOFOLLOW | O_NONBLOCK | O_CLOEXEC, 0600);
        if (file->fd < 0 || fstat(file->fd, &opened) < 0)
            return fail_errno(err, "cannot open the ledger %s", file->path);
        if (!S_ISREG(opened.st_mode))
            return fail(err, MRW_E_NOT_A_FILE, "the ledger %s is not a regular file", file->path);

        bool locked = lock_file_until(file->fd, deadline) == 0;
        if (!locked && errno != EWOULDBLOCK)
            return fail_errno(err, "cannot lock %s", file->path);
        if (locked && lstat(file->path, &current) == 0 && current.st_ino == opened.st_ino)
            return 0;
    } while (get_monotonic_ms() <= deadline);
    return fail(err, MRW_E_UNRESPONSIVE, "timed out: another process has locked %s", file->path);
}

int ledger_file_open(struct locked_ledger *file, const char *path, struct error *err)
{
    if (resolve_save_target(file->path, path) < 0)
        return fail_errno(err, "cannot resolve the ledger path %s", path);
    if (acquire_lock(file, err) < 0)
        return -1;
    if (read_all(file->fd, LEDGER_SIZE_MAX, &file->content) < 0 && errno != EFBIG)
        return fail_errno(err, "cannot read the ledger %s", path);
    /* Bytes after a NUL would be ignored by the parser, and lost at the next save. */
    if (strlen(file->content.data) < file->content.length)
        return fail(err, MRW_E_INVALID_FILE, "%s is not a ledger: it contains a NUL byte", path);
    return 0;
}

int ledger_file_save(const struct locked_ledger *file, const char *ledger, struct error *err)
{
    if (strcmp(ledger, file->content.data) != 0 &&
        save_file(file->path, ledger, strlen(ledger), 0) < 0)
        return fail_errno(err, "cannot save the ledger %s", file->path);
    return 0;
}

void ledger_file_close(struct locked_ledger *file)
{
    close_fd(&file->fd);
    buffer_clear(&file->content);
}
