/* Reads the NStgid line of /proc/PID/status, which ends with the innermost pid. */
#include "daemon/instances/pid_map.h"

#include <string.h>

#include "base/file.h"
#include "sandbox/instance/directory.h"
#include "sandbox/linux/namespaces.h"

constexpr int STATUS_SIZE_MAX = 1 << 20;

static bool add_process(pid_t pid, int directory, void *context)
{
    struct pid_map *map = context;
    AUTO_BUFFER struct string_buffer status = {};
    if (read_file_at(directory, "status", STATUS_SIZE_MAX, &status) < 0 || !status.data)
        return true;
    struct pid_pair pair = {pid, pid};
    char *field = strstr(status.data, "\nNStgid:");
    for (field = field ? strchr(field, '\t') : nullptr; field && *field == '\t';)
        pair.inner = (pid_t)strtol(field, &field, 10);
    map->has_inner_namespace |= pair.inner != pair.outer;
    ARENA_APPEND(&map->arena, map->items, map->count, pair);
    return true;
}

void pid_map_load(struct pid_map *map, const char *name)
{
    mount_namespace_visit_processes(parse_namespace_socket_name(name), add_process, map);
}

pid_t pid_map_translate(const struct pid_map *map, pid_t pid)
{
    pid_t result = map->count > 0 && !map->has_inner_namespace ? pid : 0;
    for (const struct pid_pair *pair = map->items; pair < map->items + map->count; pair++) {
        if (pair->outer == pid)
            return pid;
        if (pair->inner == pid)
            result = pair->outer;
    }
    return result;
}
