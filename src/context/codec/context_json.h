/* JSON encoding of the results in include/mrw/context.h, for RPC and `--json`. An encoder returns
 * nullptr only if allocation fails. Invalid UTF-8 in a name is written as \xNN. */
#pragma once

#include <mrw/context.h>

#include "context/workspace_file/export.h"
#include "policy/grants.h"
#include "json/json.h"

[[nodiscard]] cJSON *topology_to_json(const char *text, const struct grants *grants);
[[nodiscard]] cJSON *delivery_to_json(const mrw_delivery *delivery);
[[nodiscard]] cJSON *owner_to_json(const mrw_owner *owner);
[[nodiscard]] cJSON *file_status_to_json(const char *path, const mrw_file_status *status);
[[nodiscard]] cJSON *directory_to_json(const mrw_directory *directory);
[[nodiscard]] cJSON *content_to_json(const mrw_content *content);
/* `directory` is the watched directory. */
[[nodiscard]] cJSON *event_to_json(const char *directory, const mrw_event *event);
/* Returns false for an unknown event kind. `event->name` points into `json`. */
bool event_from_json(const cJSON *json, mrw_event *event);
[[nodiscard]] cJSON *import_to_json(const mrw_import *import);
/* Returns the "roots" parameter of the `add` request that commits `import`. */
[[nodiscard]] cJSON *import_additions_to_json(const mrw_import *import);
/* Encodes "changed" and "differences", but not the text. */
[[nodiscard]] cJSON *export_to_json(const struct workspace_export *result);

const char *get_file_type_name(mrw_file_type type);
const char *get_export_action_name(enum export_action action);
