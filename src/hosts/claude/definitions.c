#include "hosts/claude/definitions.h"

#include <fcntl.h>
#include <fts.h>
#include <stdio.h>
#include <string.h>
#include <strings.h>

#include "base/file.h"
#include "base/os.h"
#include "base/path.h"
#include "policy/exposure.h"

constexpr int DEFINITION_BYTES_MAX = 16 << 20;

static const struct {
    const char *directory;
    int depth_max;
} SOURCES[] = {
    {".claude/skills", 2}, /* NAME/SKILL.md */
    {".claude/commands", INT_MAX},
    {".claude/agents", INT_MAX},
};

DEFINE_CLEANUP(FTS *, fts_close)

/* Over-approximates instead of parsing YAML. A backslash can be an escape within a quoted key, and
 * a file without delimited frontmatter is searched entirely. */
static bool may_declare_commands(const char *path)
{
    AUTO_BUFFER struct string_buffer content = {};
    if (read_file_at(AT_FDCWD, path, DEFINITION_BYTES_MAX, &content) < 0 ||
        strlen(content.data) < content.length)
        return true;
    char *end =
        strncmp(content.data, "---\n", 4) == 0 ? strstr(content.data + 4, "\n---\n") : nullptr;
    if (end)
        *end = '\0';
    return strcasestr(content.data, "hooks") || strcasestr(content.data, "mcp") ||
           strchr(content.data, '\\');
}

static bool is_changed_definition(const struct policy *policy, const FTSENT *entry,
                                  int64_t since_ms)
{
    const char *extension = strrchr(entry->fts_name, '.');
    if (entry->fts_info != FTS_F || !extension || strcasecmp(extension, ".md") != 0)
        return false;
    struct timespec changed = os_get_ctime(entry->fts_statp);
    return (int64_t)changed.tv_sec * 1000 + changed.tv_nsec / 1000000 >= since_ms &&
           sandbox_can_modify(policy, entry->fts_path) && may_declare_commands(entry->fts_path);
}

/* On entry `path` is the directory to search. On a match it is the definition. */
static bool search_directory(const struct policy *policy, char path[PATH_MAX], int depth_max,
                             int64_t since_ms)
{
    if (access(path, F_OK) < 0)
        return false;
    CLEANUP(fts_closep) FTS *tree = fts_open((char *[]){path, nullptr}, FTS_LOGICAL, nullptr);
    if (!tree)
        return true;
    for (FTSENT *entry; (entry = fts_read(tree));) {
        if (entry->fts_info == FTS_D && entry->fts_level >= depth_max)
            fts_set(tree, entry, FTS_SKIP);
        if (is_changed_definition(policy, entry, since_ms)) {
            snprintf(path, PATH_MAX, "%s", entry->fts_path);
            return true;
        }
    }
    return errno != 0;
}

bool claude_find_changed_definition(const struct policy *policy, const char *path, int64_t since_ms,
                                    char definition[PATH_MAX])
{
    char directory[PATH_MAX];
    if (*path != '/' || path_normalize(directory, path) < 0)
        return false;
    do {
        for (size_t i = 0; i < COUNT_OF(SOURCES); i++)
            if (path_join(definition, directory, SOURCES[i].directory) == 0 &&
                search_directory(policy, definition, SOURCES[i].depth_max, since_ms))
                return true;
    } while (path_strip_name(directory));
    return false;
}
