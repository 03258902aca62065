#include "lib/watch.h"

#include <string.h>

#include "context/codec/context_json.h"
#include "lib/error.h"
#include "lib/workspace.h"
#include "protocol/record_json.h"

struct mrw_watch {
    struct channel channel;
    cJSON *response; /* of files.watch */
    cJSON *message;  /* the last notification, which `event` borrows from */
    mrw_event event;
    struct error error; /* its code is MRW_OK until the watch ends */
};

mrw_watch *watch_open(mrw_workspace *workspace, const char *root, const char *path,
                      struct error *err)
{
    CLEANUP(mrw_watch_closep) mrw_watch *watch = calloc(1, sizeof(*watch));
    if (watch)
        watch->channel = CHANNEL_CLOSED;
    AUTO_JSON cJSON *params = cJSON_CreateObject();
    if (!watch || !json_put_string(params, "root", root) || !json_put_string(params, "path", path))
        return fail_memory_null(err);
    watch->response =
        workspace_open_channel(workspace, "files.watch", TAKE(params), &watch->channel, err);
    return watch->response ? TAKE(watch) : nullptr;
}

const char *watch_get_directory(const mrw_watch *watch)
{
    return json_get_string_or_empty(watch->response, "path");
}

static int receive_event(mrw_watch *watch, struct error *err)
{
    for (;;) {
        cJSON_Delete(TAKE(watch->message));
        int received = channel_receive(&watch->channel, DEADLINE_NOW, &watch->message, err);
        if (received < 0 && watch->channel.lost) {
            fail(err, MRW_E_DAEMON_UNAVAILABLE,
                 "the watch has ended: the daemon stopped, or its events were not read in time");
            return hint(err, "watch the directory again");
        }
        if (received <= 0)
            return received;

        const char *method = json_get_string_or_empty(watch->message, "method");
        const cJSON *params = json_get(watch->message, "params");
        if (strcmp(method, "files.event") == 0 && event_from_json(params, &watch->event))
            return 1;
        if (strcmp(method, "files.ended") == 0)
            return error_from_json(json_get(params, "error"), err);
    }
}

int watch_read_event(mrw_watch *watch, const mrw_event **event, struct error *err)
{
    int result = watch->error.code == MRW_OK ? receive_event(watch, &watch->error) : -1;
    if (result < 0 && err)
        *err = watch->error;
    if (result > 0)
        *event = &watch->event;
    return result;
}

mrw_watch *mrw_watch_open(mrw_workspace *workspace, const char *root, const char *path,
                          mrw_error **error)
{
    RETURN_EXPORTED(watch_open(workspace, root, path, &err));
}

int mrw_watch_fd(const mrw_watch *watch)
{
    return watch->channel.fd;
}

int mrw_watch_next(mrw_watch *watch, const mrw_event **event, mrw_error **error)
{
    RETURN_EXPORTED(watch_read_event(watch, event, &err));
}

void mrw_watch_close(mrw_watch *watch)
{
    if (!watch)
        return;
    channel_close(&watch->channel);
    cJSON_Delete(watch->response);
    cJSON_Delete(watch->message);
    free(watch);
}
