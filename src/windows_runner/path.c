/* Win32 normalizes some path components and maps others to devices. Rejecting both kinds makes a
 * path resolve identically in the runner, the host and the command. */
#include "path.h"

#define SEPARATORS L"\\/"

static bool is_separator(wchar_t unit)
{
    return unit == L'\\' || unit == L'/';
}

static bool is_equal_ignoring_case(const wchar_t *a, const wchar_t *b, size_t length)
{
    return CompareStringOrdinal(a, (int)length, b, (int)length, TRUE) == CSTR_EQUAL;
}

/* Win32 ignores an extension and trailing spaces when it matches a device name. */
static bool is_device_name(const wchar_t *name)
{
    static const wchar_t *const devices[] = {L"CON", L"PRN", L"AUX", L"NUL", L"CONIN$", L"CONOUT$"};
    size_t length = wcscspn(name, L"." SEPARATORS);
    while (length > 0 && name[length - 1] == L' ')
        length--;
    for (size_t i = 0; i < COUNT_OF(devices); i++)
        if (length == wcslen(devices[i]) && is_equal_ignoring_case(name, devices[i], length))
            return true;
    return length == 4 &&
           (is_equal_ignoring_case(name, L"COM", 3) || is_equal_ignoring_case(name, L"LPT", 3)) &&
           wcschr(L"123456789\u00b9\u00b2\u00b3", name[3]);
}

static const wchar_t *get_component_error(const wchar_t *name, size_t length)
{
    for (size_t i = 0; i < length; i++)
        if (name[i] < L' ' || wcschr(L"<>:\"|?*", name[i]))
            return L"contains a character that is invalid in a file name";
    if (name[length - 1] == L'.' || name[length - 1] == L' ')
        return L"has a component that ends in a dot or a space";
    return is_device_name(name) ? L"contains a reserved device name" : nullptr;
}

int path_validate(const wchar_t *path)
{
    if (is_separator(path[0]) && (is_separator(path[1]) || wcsncmp(path + 1, L"??", 2) == 0))
        return fail(L"unsupported-path: %ls is a UNC or device path; use a local drive", path);
    wchar_t drive = path[0] | 0x20;
    if (drive < L'a' || drive > L'z' || path[1] != L':' || !is_separator(path[2]))
        return fail(L"not-absolute: %ls must start with a drive, such as C:\\", path);
    if (!WideCharToMultiByte(CP_UTF8, WC_ERR_INVALID_CHARS, path, -1, nullptr, 0, nullptr, nullptr))
        return fail(L"unsupported-path: %ls is not valid Unicode", path);

    for (const wchar_t *name = path + 2; *(name += wcsspn(name, SEPARATORS));) {
        size_t length = wcscspn(name, SEPARATORS);
        const wchar_t *reason = get_component_error(name, length);
        if (reason)
            return fail(L"unsupported-path: %ls %ls", path, reason);
        name += length;
    }
    return 0;
}

wchar_t *path_normalize(const wchar_t *input)
{
    wchar_t *path = path_validate(input) < 0 ? nullptr : wide_format(L"%ls", input);
    if (!path)
        return nullptr;
    size_t length = 2;
    for (const wchar_t *unit = path + 2; *unit; unit++) {
        if (!is_separator(*unit))
            path[length++] = *unit;
        else if (path[length - 1] != L'\\')
            path[length++] = L'\\';
    }
    if (length > 3 && path[length - 1] == L'\\')
        length--;
    path[length] = L'\0';
    return path;
}

bool path_is_equal(const wchar_t *a, const wchar_t *b)
{
    return wcslen(a) == wcslen(b) && is_equal_ignoring_case(a, b, wcslen(a));
}

static bool is_ancestor_or_equal(const wchar_t *ancestor, const wchar_t *path)
{
    size_t length = wcslen(ancestor);
    return wcslen(path) >= length && is_equal_ignoring_case(ancestor, path, length) &&
           (path[length] == L'\0' || path[length] == L'\\' || ancestor[length - 1] == L'\\');
}

bool path_overlaps(const wchar_t *a, const wchar_t *b)
{
    return is_ancestor_or_equal(a, b) || is_ancestor_or_equal(b, a);
}
