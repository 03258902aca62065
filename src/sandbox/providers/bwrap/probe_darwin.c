/* On macOS a bwrap argv can be printed, but not executed. */
#include "sandbox/providers/bwrap/probe.h"

int bwrap_probe_features(const char *, unsigned, struct error *err)
{
    fail_wrong_platform(err, "bwrap requires Linux");
    return hint(err, "use the seatbelt provider");
}

int bwrap_add_input_files(const struct string_list *, struct string_list *, struct fd_list *,
                          struct error *err)
{
    return bwrap_probe_features(nullptr, 0, err);
}

void bwrap_add_file_capabilities(struct string_list *)
{
}
