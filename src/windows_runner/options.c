/* Rejects unknown arguments, because ignoring one could omit a restriction that the host needs. */
#include "options.h"

#include "path.h"

static int parse_arguments(struct options *options, wchar_t *const arguments[])
{
    const struct {
        const wchar_t *name;
        const wchar_t **field;
    } table[] = {
        {L"--workspace", &options->roots[0]},
        {L"--temp", &options->temp},
        {L"--mode", &options->mode},
        {L"--write-sid", &options->write_sid},
        {L"--temp-write-sid", &options->temp_sid},
    };

    for (; *arguments && wcscmp(*arguments, L"--") != 0; arguments += 2) {
        const wchar_t *name = arguments[0], *value = arguments[1], **field = nullptr;
        for (size_t i = 0; i < COUNT_OF(table); i++)
            if (wcscmp(name, table[i].name) == 0)
                field = table[i].field;
        if (wcscmp(name, L"--root") == 0) {
            if (options->root_count == ROOTS_MAX)
                return fail(L"too-many-roots: the limit is %d", ROOTS_MAX - 1);
            field = &options->roots[options->root_count++];
        }
        if (!field)
            return fail(L"usage: unknown argument %ls; see --help", name);
        if (*field)
            return fail(L"usage: %ls is specified twice", name);
        if (!value || !*value || wcsncmp(value, L"--", 2) == 0)
            return fail(L"usage: %ls requires a value", name);
        *field = value;
    }
    if (!arguments[0] || !arguments[1] || !*arguments[1])
        return fail(L"usage: the options must be followed by -- and a command");
    options->command = arguments + 1;
    return 0;
}

int options_parse(struct options *options, wchar_t *const arguments[])
{
    *options = (struct options){.root_count = 1};
    if (parse_arguments(options, arguments) < 0)
        return -1;
    if (!options->roots[0] || !options->temp || !options->mode)
        return fail(L"usage: --workspace, --temp and --mode are all required");

    options->writable = wcscmp(options->mode, L"workspace-write") == 0;
    if (!options->writable && wcscmp(options->mode, L"read-only") != 0)
        return fail(L"usage: --mode must be read-only or workspace-write, not %ls", options->mode);
    if (!options->write_sid != !options->temp_sid)
        return fail(L"usage: --write-sid and --temp-write-sid must be specified together");
    if (!options->writable && (options->root_count > 1 || options->write_sid))
        return fail(L"usage: --mode read-only cannot be combined with --root or a SID option");

    /* Validate every path before opening any, because opening a UNC path contacts its server. */
    for (size_t i = 0; i < options->root_count; i++)
        if (path_validate(options->roots[i]) < 0)
            return -1;
    return path_validate(options->temp);
}
