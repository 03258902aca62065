/* The shared options, and the accessors of a parsed command line. */
#include "cli/command.h"

#include <string.h>

#include "base/escape.h"
#include "cli/workspace_discovery.h"

const struct option_spec option_workspace = {
    "workspace", "DIR", .kind = VALUE_DIRECTORY,
    .help = "the primary; by default $MRW_WORKSPACE, else the nearest workspace or git top level"};
const struct option_spec option_help = {"help", .help = "show this help"};
const struct option_spec option_json = {"json", .help = "print JSON"};
const struct option_spec option_mode = {"mode", "MODE",
                                        .help = "the sandbox mode; workspace-write by default",
                                        .choices = "read-only workspace-write danger-full-access"};
const struct option_spec option_tool = {"tool", "TOOL", .help = "apply the cap of this agent tool"};
const struct option_spec option_provider = {
    "provider", "PROVIDER", .help = "the sandbox provider; by default (auto), the first usable one",
    .choices = "auto native bwrap landlock seatbelt windows-acl"};
const struct option_spec option_no_network = {"no-network", .help = "also deny network access"};
const struct option_spec option_require_full = {
    "require-full", .help = "reject a provider that enforces the policy only partially"};
const struct option_spec option_any_tool = {
    "any-tool", .help = "apply the strictest cap, as for a host that specifies no tool"};

const char *option_get_value(const struct invocation *invocation, const struct option_spec *spec)
{
    for (int i = 0; i < invocation->option_count; i++)
        if (invocation->options[i].spec == spec)
            return invocation->options[i].value;
    return nullptr;
}

bool parse_number(const char *text, size_t *value)
{
    size_t digit_count = strspn(text, "0123456789");

    *value = strtoull(text, nullptr, 10);
    /* A JSON number represents up to 15 digits exactly. */
    return digit_count > 0 && digit_count <= 15 && !text[digit_count];
}

int option_get_number(const struct invocation *invocation, const struct option_spec *spec,
                      size_t minimum, size_t *value, struct error *err)
{
    const char *text = option_get_value(invocation, spec);

    if (!text || (parse_number(text, value) && *value >= minimum))
        return 0;
    return fail(err, MRW_E_USAGE, "--%s: expected an integer of at least %zu, got '%s'", spec->name,
                minimum, text);
}

const char *invocation_get_named_primary(const struct invocation *invocation)
{
    const char *option = option_get_value(invocation, &option_workspace);
    const char *variable = getenv("MRW_WORKSPACE");

    return !option && variable && *variable ? variable : option;
}

mrw_workspace *invocation_get_workspace(struct invocation *invocation, struct error *err)
{
    const char *primary = invocation_get_named_primary(invocation);

    if (!invocation->workspace)
        invocation->workspace =
            primary ? open_named_workspace(primary, err) : open_nearest_workspace(err);
    return invocation->workspace;
}

int invocation_get_policy(struct invocation *invocation, struct policy_ref *ref, struct error *err)
{
    mrw_workspace *workspace = invocation_get_workspace(invocation, err);
    return workspace ? workspace_get_policy(workspace, &invocation->caller, ref, err) : -1;
}

mrw_sandbox_options invocation_get_sandbox_options(const struct invocation *invocation)
{
    return (mrw_sandbox_options){
        .provider = option_get_value(invocation, &option_provider),
        .flags = (option_get_value(invocation, &option_no_network) ? MRW_NO_NETWORK : 0) |
                 (option_get_value(invocation, &option_require_full) ? MRW_REQUIRE_FULL : 0),
    };
}

void insert_workspace_option(const char *primary, struct error *err)
{
    const char *command = strstr(err->hint, HINT_COMMAND_PREFIX);
    if (!primary || !command)
        return;

    const char *arguments = command + strlen(HINT_COMMAND_PREFIX);
    if (strncmp(arguments, "-w ", 3) != 0)
        hint(err, "%.*s-w %s %s", (int)(arguments - err->hint), err->hint, QUOTED(primary),
             arguments);
}

void add_workspace_to_hint(const struct invocation *invocation, struct error *err)
{
    if (invocation->workspace)
        insert_workspace_option(option_get_value(invocation, &option_workspace), err);
}
