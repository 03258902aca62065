/* Text replacement in a file. Matching uses a copy with LF line endings, and only the matched bytes
 * change, so a BOM and CRLF or mixed line endings are preserved. */
#pragma once

#include <mrw/fence.h>

#include "policy/policy.h"

/* See mrw_edit(). `result` is NULL or zero-initialized. */
int fence_edit(const struct policy *policy, const char *path, const char *old_text,
               const char *new_text, const mrw_write_options *options, mrw_write_result *result,
               struct error *err);
