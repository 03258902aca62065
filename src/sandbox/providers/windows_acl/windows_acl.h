/* The windows-acl provider, and the parts of its argv that widen/ shares. */
#pragma once

#include "sandbox/provider.h"

extern const struct provider provider_windows_acl;

/* Fails unless the runner can enforce `grants`. */
int windows_acl_check_grants(const struct grants *grants, struct error *err);
void windows_acl_add_gaps(const struct sandbox_config *sandbox, struct string_list *gaps);
/* Appends the absolute path of mrw-acl-run.exe, which is in mrw's directory. Windows would search
 * for a relative name in the working directory, which the command can write. */
int windows_acl_add_runner(const struct sandbox_config *sandbox, struct string_list *argv,
                           struct error *err);
/* Appends a --root for each allow that is neither the primary nor a temp directory. */
void windows_acl_add_roots(const struct grants *grants, struct string_list *argv);
