/* Parses /proc/PID/mountinfo: see mount_info.h. */
#include "sandbox/linux/mount_info.h"

#include <string.h>

#include "base/file.h"

constexpr int FILE_SIZE_MAX = 64 << 20;

/* Decodes the kernel's escapes, such as \040, in place. */
static char *decode_path(char *path)
{
    char *output = path;
    for (const char *input = path; *input; input++) {
        if (input[0] == '\\' && strspn(input + 1, "01234567") >= 3) {
            *output++ = (char)((input[1] - '0') << 6 | (input[2] - '0') << 3 | (input[3] - '0'));
            input += 3;
        } else {
            *output++ = *input;
        }
    }
    *output = '\0';
    return path;
}

int mount_info_read(int fd, struct mount_info_list *list)
{
    AUTO_BUFFER struct string_buffer content = {};
    if (lseek(fd, 0, SEEK_SET) < 0 || read_all(fd, FILE_SIZE_MAX, &content) < 0)
        return -1;

    mount_info_clear(list);
    for (char *rest = content.data, *line; (line = strsep(&rest, "\n"));) {
        /* id, parent id, device, root, mount point, options */
        char *fields[6];
        for (size_t i = 0; i < COUNT_OF(fields); i++)
            fields[i] = strsep(&line, " ");
        if (!fields[5])
            continue;
        struct mount_info mount = {
            .id = strtoull(fields[0], nullptr, 10),
            .path = arena_copy(&list->arena, decode_path(fields[4])),
            .read_only = strncmp(fields[5], "ro", 2) == 0,
            .no_devices = strstr(fields[5], ",nodev") != nullptr,
        };
        if (mount.path)
            ARENA_APPEND(&list->arena, list->items, list->count, mount);
    }
    return list->arena.failed ? fail_with_errno(ENOMEM) : 0;
}

void mount_info_clear(struct mount_info_list *list)
{
    arena_clear(&list->arena);
    *list = (struct mount_info_list){};
}

const struct mount_info *mount_info_find(const struct mount_info_list *list, uint64_t id)
{
    for (size_t i = 0; i < list->count; i++)
        if (list->items[i].id == id)
            return &list->items[i];
    return nullptr;
}
