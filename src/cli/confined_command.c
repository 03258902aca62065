#include "cli/confined_command.h"

#include <string.h>

#include "base/utf8.h"
#include "cli/output.h"

static int print_command_json(const mrw_command *command, struct error *err)
{
    /* JSON encoding would alter a non-UTF-8 argument, so the host would run a different command. */
    for (char *const *argument = command->argv; *argument; argument++) {
        if (!utf8_is_valid(*argument, strlen(*argument))) {
            fail(err, MRW_E_UNSUPPORTED_PATH, "the argument %s is not UTF-8", *argument);
            return hint(err, "omit --json, which requires UTF-8");
        }
    }
    int status = command->failure_status;
    AUTO_JSON cJSON *json = cJSON_CreateObject();
    bool ok =
        json_put(json, "argv", json_create_string_array(command->argv)) &&
        json_put_string(json, "provider", command->provider) &&
        json_put_string(json, "enforcement", command->full ? "full" : "partial") &&
        json_put(json, "gaps", json_create_string_array(command->gaps)) &&
        json_put(json, "denialSignatures", json_create_string_array(command->denial_signatures)) &&
        json_put(json, "failureSignatures",
                 json_create_string_array(command->failure_signatures)) &&
        json_put(json, "failureStatus", status ? cJSON_CreateNumber(status) : cJSON_CreateNull()) &&
        json_put_string(json, "notice", command->notice);
    return print_json(ok ? TAKE(json) : nullptr, err);
}

int print_confined_command(const mrw_command *command, bool json, struct error *err)
{
    if (json)
        return print_command_json(command, err);

    AUTO_FREE char *line = format_shell_command(command->argv);
    if (!line)
        return fail_memory(err);
    if (command->notice)
        print_notice("%s", command->notice);
    puts(line);
    return 0;
}
