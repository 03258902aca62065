/* Fuzzes the agent profile parser. An accepted profile must expand, and its file names must contain
 * no slash. */
#include "hosts/agent/profile.h"
#include "fuzz/fuzz.h"

int LLVMFuzzerTestOneInput(const uint8_t *data, size_t size)
{
    struct error err;
    AUTO_AGENT_PROFILE struct agent_profile profile = {};
    if (agent_profile_parse((const char *)data, size, &profile, &err) < 0)
        return require_valid_error(&err);

    const char *values[PLACEHOLDER_COUNT] = {"/primary", "{root}", "", "/file"};
    AUTO_STRING_LIST struct string_list arguments = {};
    agent_profile_expand(&profile.command, values, &arguments);
    agent_profile_expand(&profile.arguments, values, &arguments);
    agent_profile_expand(&profile.environment, values, &arguments);
    values[PLACEHOLDER_ROOT] = "/root";
    agent_profile_expand(&profile.root_arguments, values, &arguments);
    REQUIRE(arguments.count == profile.command.count + profile.arguments.count +
                                   profile.environment.count + profile.root_arguments.count);

    REQUIRE(profile.command.count > 0);
    REQUIRE(!profile.login || (profile.home && !strchr(profile.login, '/')));
    for (size_t i = 0; i < profile.instructions.count; i++)
        REQUIRE(!strchr(profile.instructions.items[i], '/'));
    return 0;
}
