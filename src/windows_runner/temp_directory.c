/* The confined command controls the directory's contents and the unconfined runner deletes them, so
 * the removal follows no links and uses no recursion. */
#include "temp_directory.h"

#include <bcrypt.h>

#include "path.h"
#include "token.h"

wchar_t *temp_directory_generate_path(const wchar_t *parent)
{
    DWORD random[3];
    NTSTATUS status =
        BCryptGenRandom(nullptr, (UCHAR *)random, sizeof random, BCRYPT_USE_SYSTEM_PREFERRED_RNG);
    if (!BCRYPT_SUCCESS(status))
        return fail_null(L"the random number generator failed with status 0x%lx", status);
    const wchar_t *separator = parent[wcslen(parent) - 1] == L'\\' ? L"" : L"\\";
    return wide_format(L"%ls%lsmrw-%08lx%08lx%08lx", parent, separator, random[0], random[1],
                       random[2]);
}

int temp_directory_create(const wchar_t *path)
{
    AUTO_FREE wchar_t *verbatim = wide_format(VERBATIM_PREFIX L"%ls", path);
    AUTO_LOCAL PSECURITY_DESCRIPTOR descriptor = create_private_descriptor(nullptr, true);
    if (!verbatim || !descriptor)
        return -1;
    SECURITY_ATTRIBUTES security = {sizeof security, descriptor, FALSE};
    if (!CreateDirectoryW(verbatim, &security))
        return fail_win32(L"cannot create %ls", path);
    return 0;
}

static bool is_plain_directory(DWORD attributes)
{
    return (attributes & FILE_ATTRIBUTE_DIRECTORY) && !(attributes & FILE_ATTRIBUTE_REPARSE_POINT);
}

static int remove_entry(const wchar_t *path, DWORD attributes)
{
    if ((attributes & FILE_ATTRIBUTE_READONLY) && !(attributes & FILE_ATTRIBUTE_REPARSE_POINT))
        SetFileAttributesW(path, FILE_ATTRIBUTE_NORMAL);
    if (attributes & FILE_ATTRIBUTE_DIRECTORY ? RemoveDirectoryW(path) : DeleteFileW(path))
        return 0;
    return fail_win32(L"cannot remove %ls", path + wcslen(VERBATIM_PREFIX));
}

static void close_find_handle(HANDLE *search)
{
    if (is_valid_handle(*search))
        FindClose(*search);
}

/* Removes the entries of `path` up to the first subdirectory. Returns 1 with that subdirectory's
 * name appended to `path`, 0 if `path` is now empty, or -1. */
static int remove_files_or_descend(wchar_t *path)
{
    size_t length = wcslen(path);
    WIN32_FIND_DATAW entry;
    wcscpy(path + length, L"\\*");
    CLEANUP(close_find_handle) HANDLE search = FindFirstFileW(path, &entry);
    for (BOOL has_entry = is_valid_handle(search); has_entry;
         has_entry = FindNextFileW(search, &entry)) {
        if (wcscmp(entry.cFileName, L".") == 0 || wcscmp(entry.cFileName, L"..") == 0)
            continue;
        wcscpy(path + length + 1, entry.cFileName);
        if (is_plain_directory(entry.dwFileAttributes) && wcslen(path) < WIDE_MAX)
            return 1;
        if (remove_entry(path, entry.dwFileAttributes) < 0)
            return -1;
    }
    path[length] = L'\0';
    return 0;
}

int temp_directory_remove(const wchar_t *directory)
{
    wchar_t path[WIDE_MAX + MAX_PATH + 8] = VERBATIM_PREFIX;
    size_t base_length = wcslen(wcsncat(path, directory, WIDE_MAX));
    for (;;) {
        DWORD attributes = GetFileAttributesW(path);
        int descended = is_plain_directory(attributes) ? remove_files_or_descend(path) : 0;
        if (descended > 0)
            continue;
        if (descended < 0 || remove_entry(path, attributes) < 0)
            return -1;
        if (wcslen(path) == base_length)
            return 0;
        *wcsrchr(path, L'\\') = L'\0';
    }
}
