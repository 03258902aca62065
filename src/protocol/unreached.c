#include "protocol/unreached.h"

#include <limits.h>

/* These keep the message and the hint within ERROR_TEXT_MAX, which could truncate a pid. */
constexpr int DESCRIBED_MAX = 3;
constexpr int HINTED_MAX = 256;

pid_t unreached_get_pid(const cJSON *entry)
{
    int64_t pid;
    return json_get_integer(json_get(entry, "pid"), &pid) && pid > 0 && pid <= INT_MAX ? (pid_t)pid
                                                                                       : 0;
}

const cJSON *unreached_get_first(const cJSON *result)
{
    const cJSON *entries = json_get(result, "unreached");
    return entries ? entries->child : nullptr;
}

bool unreached_is_first_of_process(const cJSON *result, const cJSON *entry)
{
    const cJSON *first = unreached_get_first(result);
    while (first && (!json_is_true(first, "keepsAccess") ||
                     unreached_get_pid(first) != unreached_get_pid(entry)))
        first = first->next;
    return first == entry;
}

void unreached_describe_entry(const cJSON *entry, struct string_buffer *out)
{
    if (unreached_get_pid(entry) == 0)
        buffer_append(out, "an unidentified process");
    else
        buffer_printf(out, "process %d (%.100s), under %s,", unreached_get_pid(entry),
                      json_get_string_or_empty(entry, "command"),
                      json_get_string_or_empty(entry, "provider"));
    buffer_printf(out, " %s", json_get_string_or_empty(entry, "reason"));
}

int unreached_check(const cJSON *result, struct error *err)
{
    AUTO_BUFFER struct string_buffer descriptions = {}, pids = {};
    int count = 0;

    for (const cJSON *entry = unreached_get_first(result); entry; entry = entry->next) {
        if (!unreached_is_first_of_process(result, entry))
            continue;
        pid_t pid = unreached_get_pid(entry);
        if (++count <= HINTED_MAX && pid > 0)
            buffer_printf(&pids, " %d", pid);
        if (count > DESCRIBED_MAX)
            continue;
        buffer_append(&descriptions, count > 1 ? "; " : "");
        if (pid > 0)
            buffer_printf(&descriptions, "process %d (%.60s)", pid,
                          json_get_string_or_empty(entry, "command"));
        else
            buffer_append(&descriptions, "an unidentified process");
        buffer_printf(&descriptions, " can still use %.800s",
                      json_get_string_or_empty(entry, "path"));
    }
    if (count == 0)
        return 0;

    if (count > DESCRIBED_MAX)
        buffer_printf(&descriptions, "; and %d more keep access", count - DESCRIBED_MAX);
    fail(err, MRW_E_REVOCATION_INCOMPLETE, "the change is stored, but %s",
         descriptions.failed ? "running commands keep access" : descriptions.data);
    if (pids.length == 0 || pids.failed)
        return hint(err, "to stop the commands of the workspace: mrw kill --all");
    return hint(err, "to stop %s: mrw kill%s", count > 1 ? "them" : "it", pids.data);
}
