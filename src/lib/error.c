#include "lib/error.h"

#include <string.h>

struct mrw_error {
    mrw_code code;
    int sys;
    const char *rule, *message, *hint; /* stored directly after the struct */
};

/* Returned if the allocation of an error fails. */
static const mrw_error no_memory = {MRW_E_NO_MEMORY, ENOMEM, "", "out of memory", ""};

static mrw_error *copy_error(const struct error *err)
{
    mrw_error *error =
        malloc(sizeof(*error) + strlen(err->rule) + strlen(err->message) + strlen(err->hint) + 3);
    if (!error)
        return (mrw_error *)&no_memory;

    char *rule = (char *)(error + 1);
    char *message = stpcpy(rule, err->rule) + 1;
    char *hint_text = stpcpy(message, err->message) + 1;
    stpcpy(hint_text, err->hint);
    *error = (mrw_error){err->code, err->sys, rule, message, hint_text};
    return error;
}

int export_result(int result, const struct error *err, mrw_error **error)
{
    if (result < 0 && error)
        *error = copy_error(err);
    return result;
}

void *export_pointer(void *result, const struct error *err, mrw_error **error)
{
    export_result(result ? 0 : -1, err, error);
    return result;
}

int check_flags(const char *function, unsigned flags, unsigned known_flags, struct error *err)
{
    if (!(flags & ~known_flags))
        return 0;
    fail(err, MRW_E_USAGE, "%s does not accept the flags %#x", function, flags & ~known_flags);
    return hint(err, "pass only flags within %#x, or upgrade libmrwfence from " MRW_VERSION,
                known_flags);
}

const char *mrw_code_name(mrw_code code)
{
    return error_code_get_name(code);
}

mrw_code mrw_error_code(const mrw_error *error)
{
    return error->code;
}

int mrw_error_errno(const mrw_error *error)
{
    return error->sys;
}

const char *mrw_error_message(const mrw_error *error)
{
    return error->message;
}

const char *mrw_error_hint(const mrw_error *error)
{
    return error->hint;
}

const char *mrw_error_rule(const mrw_error *error)
{
    return error->rule;
}

void mrw_error_free(mrw_error *error)
{
    if (error != &no_memory)
        free(error);
}
