/* The functions of include/mrw/context.h with struct error. Free results with result_free(). */
#pragma once

#include <mrw/context.h>

#include "base/owned_result.h"
#include "lib/workspace.h"

char *workspace_format_topology(mrw_workspace *workspace, const mrw_caller *caller,
                                struct error *err);
mrw_delivery *workspace_get_instructions(mrw_workspace *workspace,
                                         const mrw_instruction_options *options, struct error *err);

/* Stores the resolved path in `canonical`, which may be NULL. */
int workspace_stat(mrw_workspace *workspace, const char *root, const char *path,
                   mrw_file_status *status, char *canonical, struct error *err);
mrw_directory *workspace_list(mrw_workspace *workspace, const char *root, const char *path,
                              const char *cursor, size_t limit, struct error *err);
mrw_content *workspace_read(mrw_workspace *workspace, const char *root, const char *path,
                            const mrw_range *range, struct error *err);

mrw_import *workspace_import_preview(mrw_workspace *workspace, const char *path, struct error *err);
/* Returns the parameters of the `add` request that commits `import`, or NULL. */
cJSON *build_import_params(const mrw_import *import);
