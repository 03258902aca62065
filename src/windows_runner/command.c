/* Quotes arguments so that the C runtime and CommandLineToArgvW() parse them back unchanged. */
#include "command.h"

/* Accepts only .exe and .com files. Windows runs a batch file with cmd.exe, whose different parsing
 * rules would allow command injection through an argument. */
static int find_program(wchar_t path[WIDE_MAX], const wchar_t *name)
{
    const wchar_t *extension = wcsrchr(name, L'.') ?: L"";
    bool has_extension = _wcsicmp(extension, L".exe") == 0 || _wcsicmp(extension, L".com") == 0;
    AUTO_FREE wchar_t *file = wide_format(has_extension ? L"%ls" : L"%ls.exe", name);
    if (!file)
        return -1;
    const wchar_t *search_path = wcspbrk(name, L"\\/:") ? L"." : _wgetenv(L"PATH") ?: L"";
    DWORD length =
        *search_path ? SearchPathW(search_path, file, nullptr, WIDE_MAX, path, nullptr) : 0;
    if (length == 0 || length >= WIDE_MAX)
        return fail(L"not-found: no executable %ls; use `cmd /c` for a batch file or built-in",
                    file);
    return 0;
}

/* Writes at most 2 * wcslen(argument) + 2 code units at `end`. Returns the new end. */
static wchar_t *append_quoted(wchar_t *end, const wchar_t *argument)
{
    bool needs_quotes = !*argument || wcspbrk(argument, L" \t\n\v\"");
    if (needs_quotes)
        *end++ = L'"';
    size_t backslash_count = 0;
    for (const wchar_t *unit = argument;; unit++) {
        /* Backslashes are literal unless a quotation mark follows them. */
        if (*unit == L'"' || (!*unit && needs_quotes)) {
            size_t escape_count = backslash_count + (*unit == L'"');
            end = wmemset(end, L'\\', escape_count) + escape_count;
        }
        if (!*unit)
            break;
        backslash_count = *unit == L'\\' ? backslash_count + 1 : 0;
        *end++ = *unit;
    }
    if (needs_quotes)
        *end++ = L'"';
    return end;
}

int command_init(struct command *command, wchar_t *const argv[])
{
    if (find_program(command->program, argv[0]) < 0)
        return -1;
    size_t capacity = wcslen(command->program) * 2 + 3;
    for (size_t i = 1; argv[i]; i++)
        capacity += wcslen(argv[i]) * 2 + 3;
    AUTO_FREE wchar_t *line = allocate_array(capacity, sizeof *line);
    if (!line)
        return -1;

    /* Windows parses no escapes in argv[0], but a file name cannot contain a quotation mark. */
    wchar_t *end = append_quoted(line, command->program);
    for (size_t i = 1; argv[i]; i++) {
        *end++ = L' ';
        end = append_quoted(end, argv[i]);
    }
    if (end - line >= WIDE_MAX)
        return fail(L"too-large: the command line exceeds %d characters", WIDE_MAX - 1);
    wcscpy(command->line, line);
    return 0;
}
