/* Only the native provider has instances, and it needs Linux. */
#include "daemon/instances/instances.h"

void instances_init(void)
{
}

void instances_attach_all(void)
{
}

void instances_apply_change(const char *, const struct string_list *, const struct string_list *,
                            holder_callback *on_done, void *context)
{
    on_done(context, nullptr, 0);
}
