/* A binding is the file pins/HASH in the state directory: the project, a NUL, and the primary. */
#include "hosts/claude/project_binding.h"

#include <fcntl.h>
#include <stdio.h>
#include <string.h>

#include "base/atomic_file.h"
#include "base/file.h"
#include "base/path.h"

int project_binding_read(const char *state_dir, const char *project, char primary[PATH_MAX],
                         struct error *err)
{
    char path[PATH_MAX];
    AUTO_BUFFER struct string_buffer content = {};
    *primary = '\0';
    if (path_join_hashed(path, state_dir, "pins", project) < 0 ||
        read_file_at(AT_FDCWD, path, 2 * PATH_MAX, &content) < 0)
        return errno == ENOENT ? 0 : fail_errno(err, "cannot read the binding of %s", project);
    size_t start = strlen(project) + 1;
    if (content.length > start && strcmp(content.data, project) == 0 &&
        path_is_normalized(content.data + start))
        snprintf(primary, PATH_MAX, "%s", content.data + start);
    return 0;
}

int project_binding_write(const char *state_dir, const char *project, const char *primary,
                          struct error *err)
{
    char path[PATH_MAX];
    AUTO_BUFFER struct string_buffer content = {};
    buffer_append_n(&content, project, strlen(project) + 1);
    buffer_append(&content, primary);
    if (content.failed)
        return fail_memory(err);
    if (path_join(path, state_dir, "pins") < 0 || make_directories(path, 0700) < 0 ||
        path_join_hashed(path, state_dir, "pins", project) < 0 ||
        save_file(path, content.data, content.length, SAVE_PRIVATE | SAVE_DURABLE) < 0)
        return fail_errno(err, "cannot save the binding of %s in %s", project, state_dir);
    return 0;
}
