#include <poll.h>

#include "cli/operands.h"
#include "cli/output.h"
#include "context/codec/context_json.h"
#include "lib/registry.h"
#include "lib/watch.h"
#include "protocol/record_json.h"

/* Prints and frees `event`. Flushes stdout, so that the reader receives it immediately. */
static int print_event(cJSON *event, struct error *err)
{
    return print_json(event, err) < 0 ? -1 : flush_stdout(err);
}

/* Returns {"event": `name`, `key`: `value`}, and consumes `value`. */
static cJSON *create_event(const char *name, const char *key, cJSON *value)
{
    return params_put(params_put(cJSON_CreateObject(), "event", json_create_text(name)), key,
                      value);
}

/* Calls mrw_changes_fd() or mrw_changes_read(), and converts its error to `err`. */
static int call_changes_api(int (*function)(mrw_workspace *, mrw_error **),
                            mrw_workspace *workspace, struct error *err)
{
    mrw_error *error = nullptr;
    int result = function(workspace, &error);
    if (result < 0) {
        fail(err, mrw_error_code(error), "%s", mrw_error_message(error));
        hint(err, "%s", mrw_error_hint(error));
        mrw_error_free(error);
    }
    return result;
}

static int print_config_changes(mrw_workspace *workspace, struct error *err)
{
    int changes = call_changes_api(mrw_changes_read, workspace, err);
    if (changes <= 0)
        return changes;
    cJSON *grants_changed = cJSON_CreateBool(changes & MRW_CHANGED_GRANTS);
    return print_event(create_event("scope", "grants", grants_changed), err);
}

static int print_file_events(mrw_watch *watch, struct error *err)
{
    const mrw_event *event = nullptr;
    int result;

    while ((result = watch_read_event(watch, &event, err)) > 0)
        if (print_event(event_to_json(watch_get_directory(watch), event), err) < 0)
            return -1;
    if (result < 0)
        print_event(create_event("ended", "error", error_to_json(err)), nullptr);
    return result;
}

static int stream_events(mrw_workspace *workspace, mrw_watch *watch, struct error *err)
{
    struct pollfd fds[] = {
        {.fd = call_changes_api(mrw_changes_fd, workspace, err), .events = POLLIN},
        {.fd = watch ? mrw_watch_fd(watch) : -1, .events = POLLIN},
        {.fd = STDOUT_FILENO}, /* reports only that the reader has closed the pipe */
    };
    const char *directory = watch ? watch_get_directory(watch) : nullptr;

    if (fds[0].fd < 0 ||
        print_event(create_event("watching", "directory", json_create_text(directory)), err) < 0)
        return -1;
    while (!fds[2].revents) {
        if (print_config_changes(workspace, err) < 0 ||
            (watch && print_file_events(watch, err) < 0))
            return -1;
        if (poll(fds, COUNT_OF(fds), -1) < 0 && errno != EINTR)
            return fail_errno(err, "cannot poll for events");
    }
    return 0;
}

static int run_watch(struct invocation *invocation, struct error *err)
{
    CLEANUP(mrw_watch_closep) mrw_watch *watch = nullptr;
    mrw_workspace *workspace = invocation_get_workspace(invocation, err);
    char directory[PATH_MAX];

    if (!workspace)
        return -1;
    if (invocation->operands[0] &&
        (resolve_browse_operand(invocation, invocation->operands[0], directory, err) < 0 ||
         !(watch = watch_open(workspace, nullptr, directory, err))))
        return -1;
    return stream_events(workspace, watch, err);
}

const struct command command_watch = {
    .name = "watch",
    .operands = {"[DIR]", .max = 1, .kind = VALUE_DIRECTORY},
    .summary = "stream changes as lines of JSON",
    .description =
        "Prints a \"watching\" event when it is ready, and a \"scope\" event whenever the records "
        "change. The field \"grants\" is false if only an alias or the order changed.\n\n"
        "With DIR, a root or a directory in one, it also prints \"created\", \"changed\" and "
        "\"removed\" for the direct entries of DIR, and \"overflow\" if events were dropped. If "
        "the "
        "root is revoked or DIR is removed, it prints \"ended\" and exits with status 1.",
    .example = "mrw watch ../lib/src",
    .options = OPTIONS(&option_json),
    .run = run_watch,
};
