/* An agent's profile: its command line, its environment and the location of its settings.
 * docs/agents.md describes each key. A profile cannot grant a directory. */
#pragma once

#include "base/error.h"
#include "base/string_list.h"

constexpr int PROFILE_BYTES_MAX = 64 * 1024;

struct agent_profile {
    struct arena arena;
    struct string_list command, root_arguments, arguments;
    struct string_list environment;           /* NAME=VALUE */
    const char *home, *home_variable, *login; /* each may be nullptr */
    struct string_list instructions, copy, link, login_keys, project_settings;
};

#define AUTO_AGENT_PROFILE CLEANUP(agent_profile_clear)

/* Fills zero-initialized `profile`. Fails with invalid-file, also for an unknown key. */
int agent_profile_parse(const char *bytes, size_t length, struct agent_profile *profile,
                        struct error *err);
void agent_profile_clear(struct agent_profile *profile);

enum placeholder {
    PLACEHOLDER_PRIMARY,
    PLACEHOLDER_STATE,
    PLACEHOLDER_CONTEXT,
    PLACEHOLDER_CONTEXT_FILE,
    PLACEHOLDER_ROOT, /* only in `root_arguments` */
    PLACEHOLDER_COUNT,
};

/* Appends each template to `out`, with `values` substituted. Substitution is not recursive. */
void agent_profile_expand(const struct string_list *templates,
                          const char *const values[PLACEHOLDER_COUNT], struct string_list *out);
