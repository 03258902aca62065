#include "hosts/agent/context_file.h"

#include <fcntl.h>
#include <string.h>

#include "base/file.h"
#include "base/path.h"

const char *context_file_get_name(const struct agent_profile *profile)
{
    return profile->instructions.count ? profile->instructions.items[0] : "mrw-context.md";
}

/* In a Markdown code block, an agent expands no "@file" reference and strips no comment. */
static void append_code_block(struct string_buffer *out, const char *context)
{
    AUTO_BUFFER struct string_buffer delimiter = {};
    buffer_append(&delimiter, "```");
    for (const char *run = context; (run = strchr(run, '`')); run += strspn(run, "`"))
        for (size_t length = strspn(run, "`"); !delimiter.failed && delimiter.length <= length;)
            buffer_append(&delimiter, "`");
    out->failed |= delimiter.failed;
    if (!out->failed)
        buffer_printf(out, "%s# This workspace\n\n%s\n%s\n%s\n", out->length ? "\n\n" : "",
                      delimiter.data, context, delimiter.data);
}

int context_file_write(const struct agent_state *state, const char *context, struct error *err)
{
    const struct string_list *names = &state->profile->instructions;
    AUTO_BUFFER struct string_buffer content = {};
    for (size_t i = 0; *state->home && i < names->count && content.length == 0; i++) {
        char path[PATH_MAX];
        if ((path_join(path, state->home, names->items[i]) < 0 ||
             read_file_at(AT_FDCWD, path, AGENT_SETTINGS_BYTES_MAX, &content) < 0) &&
            errno != ENOENT)
            return fail_errno(err, "cannot read %s in %s", names->items[i], state->home);
    }
    if (*context)
        append_code_block(&content, context);
    if (content.failed)
        return fail_memory(err);
    const char *name = context_file_get_name(state->profile);
    if (agent_state_write_file(state, name, &content, 0) < 0)
        return fail_errno(err, "cannot write %s in %s", name, state->path);
    return 0;
}
