/* Watches the components of paths with inotify: see disk_watch.h. */
#include "supervisor/instance/disk_watch.h"

#include <string.h>
#include <sys/inotify.h>

#include "base/path.h"

constexpr uint32_t SELF_EVENTS = IN_MOVE_SELF | IN_DELETE_SELF;
constexpr uint32_t ENTRY_EVENTS = IN_CREATE | IN_DELETE | IN_MOVE;

static int add_watch(struct disk_watch *watch, const char *path, uint32_t mask)
{
    int id = inotify_add_watch(watch->fd, path, mask | IN_ONLYDIR | IN_MASK_ADD);
    if (id >= 0)
        ARENA_APPEND(&watch->arena, watch->watches, watch->count, id);
    return id;
}

/* Watches the components of `path` that end after `offset`. */
static void watch_path(struct disk_watch *watch, const char *path, size_t offset)
{
    char prefix[PATH_MAX];
    for (const char *end = path + offset; *end;) {
        end = strchrnul(end + 1, '/');
        *(char *)mempcpy(prefix, path, end - path) = '\0';
        if (add_watch(watch, prefix, SELF_EVENTS | IN_DONT_FOLLOW) >= 0)
            continue;
        /* The parent of an absent entry may be deleted without an event, while it is in use. */
        bool is_absent = errno == ENOENT;
        watch->needs_polling |= errno != ENOTDIR;
        strlist_add(&watch->names, path_get_name(prefix));
        path_strip_name(prefix);
        watch->needs_polling |= add_watch(watch, prefix, ENTRY_EVENTS) < 0;
        if (is_absent)
            return;
    }
}

static int compare_paths(const void *a, const void *b)
{
    return path_compare(*(char *const *)a, *(char *const *)b);
}

/* Returns the length of the longest directory that contains both paths. */
static size_t get_common_length(const char *a, const char *b)
{
    size_t length = 0;
    for (size_t i = 0;; i++) {
        if (strchr("/", a[i]) && strchr("/", b[i]))
            length = i;
        if (!a[i] || a[i] != b[i])
            return length;
    }
}

void disk_watch_set_paths(struct disk_watch *watch, struct string_list *paths)
{
    if (watch->fd < 0)
        watch->fd = inotify_init1(IN_NONBLOCK | IN_CLOEXEC);
    while (watch->count > 0)
        inotify_rm_watch(watch->fd, watch->watches[--watch->count]);
    disk_watch_read_events(watch);
    arena_clear(&watch->arena);
    strlist_clear(&watch->names);
    *watch = (struct disk_watch){.fd = watch->fd};

    if (paths->count > 1)
        qsort(paths->items, paths->count, sizeof *paths->items, compare_paths);
    for (size_t i = 0; i < paths->count; i++)
        watch_path(watch, paths->items[i],
                   i > 0 ? get_common_length(paths->items[i - 1], paths->items[i]) : 0);
    watch->needs_polling |= paths->arena.failed || watch->names.arena.failed;
}

bool disk_watch_read_events(struct disk_watch *watch)
{
    alignas(struct inotify_event) char events[4096];
    bool is_relevant = false;
    for (ssize_t size; (size = read(watch->fd, events, sizeof events)) > 0;) {
        for (ssize_t offset = 0; offset < size;) {
            const struct inotify_event *event = (const struct inotify_event *)(events + offset);
            offset += (ssize_t)(sizeof *event + event->len);
            is_relevant |= event->len == 0 || strlist_contains(&watch->names, event->name);
        }
    }
    return is_relevant;
}
