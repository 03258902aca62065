#include "config/grant_history.h"

#include <fcntl.h>
#include <stdio.h>
#include <string.h>

#include "base/atomic_file.h"
#include "base/file.h"
#include "base/path.h"

constexpr int HISTORY_BYTES_MAX = 16 << 20;

int grant_history_load(const struct user_dirs *user_dirs, const char *primary,
                       struct string_buffer *history)
{
    char path[PATH_MAX];

    if (path_join_hashed(path, user_dirs->state_dir, "history", primary) < 0)
        return -1;
    return read_file_at(AT_FDCWD, path, HISTORY_BYTES_MAX, history) < 0 && errno != ENOENT ? -1 : 0;
}

/* Sets `out` to the path of the history file of `primary`, and creates its directory. */
static int prepare_history_path(char out[PATH_MAX], const struct user_dirs *user_dirs,
                                const char *primary)
{
    if (path_join(out, user_dirs->state_dir, "history") < 0 || make_directories(out, 0700) < 0)
        return -1;
    return path_join_hashed(out, user_dirs->state_dir, "history", primary);
}

int grant_history_save(const struct user_dirs *user_dirs, const char *primary,
                       const struct string_buffer *history)
{
    char path[PATH_MAX];

    errno = history->failed ? ENOMEM : EFBIG;
    if (history->failed || history->length > HISTORY_BYTES_MAX ||
        prepare_history_path(path, user_dirs, primary) < 0)
        return -1;
    return save_file(path, history->data, history->length, SAVE_PRIVATE | SAVE_DURABLE);
}

bool grant_history_read_pair(const struct string_buffer *history, size_t *offset,
                             const char *pair[2])
{
    for (int i = 0; i < 2; i++) {
        if (*offset >= history->length)
            return false;
        pair[i] = history->data + *offset;
        *offset += strlen(pair[i]) + 1;
    }
    return true;
}

static bool has_pair(const struct string_buffer *history, const char *directory,
                     const char *git_directory)
{
    const char *pair[2];

    for (size_t offset = 0; grant_history_read_pair(history, &offset, pair);)
        if (strcmp(pair[0], directory) == 0 && strcmp(pair[1], git_directory) == 0)
            return true;
    return false;
}

void grant_history_add(struct string_buffer *history, const char *directory,
                       const char *git_directory)
{
    if (has_pair(history, directory, git_directory))
        return;
    buffer_append_n(history, directory, strlen(directory) + 1);
    buffer_append_n(history, git_directory, strlen(git_directory) + 1);
}

int grant_history_save_owner(const struct user_dirs *user_dirs, const char *root,
                             const char *primary)
{
    AUTO_BUFFER struct string_buffer history = {};
    char path[PATH_MAX], pair[PATH_MAX + 2] = "";

    int length = snprintf(pair, sizeof(pair) - 1, "@%s", primary);
    if (grant_history_load(user_dirs, root, &history) < 0 ||
        prepare_history_path(path, user_dirs, root) < 0)
        return -1;
    if (has_pair(&history, pair, ""))
        return 0;
    /* Appended, because edits of several workspaces can add the same root concurrently. */
    AUTO_CLOSE int fd = open(path, O_WRONLY | O_APPEND | O_CREAT | O_CLOEXEC, 0600);
    return fd < 0 ? -1 : write_all(fd, pair, length + 2);
}

bool grant_history_covers_path(const struct string_buffer *history, const char *path)
{
    const char *pair[2];

    for (size_t offset = 0; grant_history_read_pair(history, &offset, pair);)
        if (pair[0][0] == '/' && path_is_within(path, pair[0]))
            return true;
    return false;
}

static bool pair_overlaps_path(const char *const pair[2], const char *path)
{
    return (pair[0][0] == '/' && path_overlaps(pair[0], path)) ||
           (pair[1][0] == '/' && path_overlaps(pair[1], path));
}

/* Checks the link of the primary against the history of `owner`, and with `follows_owners` against
 * those that it names. A link within one grant, such as a submodule's, is trusted. */
static int check_link_against(const struct config *config, const char *owner, bool follows_owners,
                              const char *git_directory)
{
    AUTO_BUFFER struct string_buffer history = {};
    const char *pair[2];
    bool overlaps = false, is_within_grant = false;

    if (grant_history_load(&config->user_dirs, owner, &history) < 0)
        return -1;
    for (size_t offset = 0; grant_history_read_pair(&history, &offset, pair);) {
        int trusted = pair[0][0] == '@' && follows_owners
                          ? check_link_against(config, pair[0] + 1, false, git_directory)
                          : 1;
        if (trusted <= 0)
            return trusted;
        if (pair_overlaps_path(pair, git_directory)) {
            overlaps = true;
            is_within_grant |= pair[0][0] == '.' || path_is_within(config->primary, pair[0]);
        }
    }
    return !overlaps || is_within_grant;
}

int grant_history_check_link(const struct config *config, const char *directory,
                             const char *git_directory)
{
    AUTO_BUFFER struct string_buffer history = {};
    bool is_primary = strcmp(directory, config->primary) == 0;
    const char *pair[2];
    char ancestor[PATH_MAX];
    int trusted = 1;

    if (grant_history_load(&config->user_dirs, config->primary, &history) < 0)
        return -1;
    if (has_pair(&history, is_primary ? "." : directory, git_directory))
        return 1;
    for (size_t offset = 0; grant_history_read_pair(&history, &offset, pair);)
        if (pair_overlaps_path(pair, git_directory))
            return 0;
    for (path_copy(ancestor, directory); is_primary && trusted > 0 && ancestor[1] != '\0';
         path_strip_name(ancestor))
        trusted = check_link_against(config, ancestor, true, git_directory);
    return trusted;
}
