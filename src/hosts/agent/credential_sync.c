#include "hosts/agent/credential_sync.h"

#include <string.h>

#include "base/atomic_file.h"
#include "base/file.h"
#include "base/os.h"
#include "base/path.h"
#include "fence/write.h"
#include "json/json.h"

constexpr int CREDENTIALS_BYTES_MAX = 1 << 20;

/* Consumes `fd`, which may be -1. Returns nullptr for invalid JSON, such as a partial write. */
[[nodiscard]] static cJSON *read_credentials(int fd)
{
    AUTO_CLOSE int file = fd;
    AUTO_BUFFER struct string_buffer content = {};
    if (file < 0 || read_all(file, CREDENTIALS_BYTES_MAX, &content) < 0)
        return nullptr;
    return json_parse(content.data, content.length, MRW_E_INVALID_FILE, nullptr);
}

/* Moves the changed values of member `key` from `copy` to `original`, and returns whether there
 * were any. No member at any depth is added, removed, emptied or given another type, so a logout
 * in the agent deletes no token. */
static bool merge_member(const char *key, cJSON *original, cJSON *copy)
{
    cJSON *old = json_get(original, key), *new = json_get(copy, key);
    if (!old || !new || old->type != new->type || cJSON_Compare(old, new, true) ||
        (cJSON_IsString(new) && !*new->valuestring) || (cJSON_IsArray(new) && !new->child))
        return false;
    if (!cJSON_IsObject(old))
        return cJSON_ReplaceItemViaPointer(original, old, cJSON_DetachItemViaPointer(copy, new));

    bool changed = false;
    for (cJSON *member = old->child, *next; member; member = next) {
        next = member->next;
        changed |= merge_member(member->string, old, new);
    }
    return changed;
}

int sync_credentials(const struct agent_state *state, struct error *err)
{
    const struct agent_profile *profile = state->profile;
    char source[PATH_MAX], path[PATH_MAX];
    if (!profile->login)
        return 0;
    if (path_join(source, state->home, profile->login) < 0 ||
        path_join(path, state->path, profile->login) < 0)
        return fail_errno(err, "cannot resolve the credential file %s", profile->login);

    AUTO_JSON cJSON *original = read_credentials(open(source, O_RDONLY | O_NONBLOCK | O_CLOEXEC));
    AUTO_JSON cJSON *copy = read_credentials(os_open_nofollow(path, O_RDONLY | O_NONBLOCK, 0));
    bool changed = false;
    for (size_t i = 0; i < profile->login_keys.count; i++)
        changed |= merge_member(profile->login_keys.items[i], original, copy);
    /* If the user's file has changed since it was copied, it takes precedence. */
    int is_current = changed ? agent_state_check_copy(state, source, err) : 0;
    if (is_current <= 0)
        return is_current < 0 ? -1 : agent_state_update_copy(state, source, err);

    AUTO_FREE char *text = cJSON_Print(original);
    mrw_file_version version;
    if (!text || path_resolve(path, source, true) < 0 ||
        save_file(path, text, strlen(text), SAVE_PRIVATE | SAVE_DURABLE) < 0)
        return fail_errno(err, "cannot save the refreshed credentials in %s", source);
    if (fence_stat_version("/", source, &version, err) < 0)
        return -1;
    if (agent_state_save_version(state, profile->login, &version) < 0)
        return fail_errno(err, "cannot save the version of %s", source);
    return 0;
}
