/* Opens directories. Every check queries the handle, so that it cannot race with a rename. */
#include "directory.h"

#include "path.h"

/* Omits FILE_SHARE_DELETE, so the directory cannot be renamed or deleted while it is open. */
static HANDLE open_handle(const wchar_t *path, DWORD rights)
{
    AUTO_FREE wchar_t *verbatim = wide_format(VERBATIM_PREFIX L"%ls", path);
    if (!verbatim)
        return nullptr;
    HANDLE handle = CreateFileW(verbatim, rights, FILE_SHARE_READ | FILE_SHARE_WRITE, nullptr,
                                OPEN_EXISTING, FILE_FLAG_BACKUP_SEMANTICS, nullptr);
    if (is_valid_handle(handle))
        return handle;
    if (GetLastError() == ERROR_FILE_NOT_FOUND || GetLastError() == ERROR_PATH_NOT_FOUND)
        return fail_null(L"missing: %ls does not exist", path);
    return fail_win32_null(L"cannot open %ls%ls", path,
                           rights & WRITE_DAC ? L" to change its DACL" : L"");
}

static wchar_t *get_final_path(HANDLE handle, const wchar_t *opened_path)
{
    wchar_t path[WIDE_MAX];
    DWORD length = GetFinalPathNameByHandleW(handle, path, WIDE_MAX, VOLUME_NAME_DOS);
    if (length == 0 || length >= WIDE_MAX)
        return fail_win32_null(L"cannot resolve %ls", opened_path);
    /* path_validate() rejects a network share, which resolves to \\?\UNC\server\share. */
    size_t prefix_length = wcslen(VERBATIM_PREFIX);
    if (wcsncmp(path, VERBATIM_PREFIX, prefix_length) != 0 ||
        path_validate(path + prefix_length) < 0)
        return fail_null(L"unsupported-path: %ls resolves to %ls, which is not a valid local path",
                         opened_path, path);
    return path_normalize(path + prefix_length);
}

static int open_normalized_path(struct directory *directory, const wchar_t *path, DWORD rights)
{
    if (GetDriveTypeW((wchar_t[]){path[0], L':', L'\\', L'\0'}) == DRIVE_REMOTE)
        return fail(L"unsupported-path: %ls is on a network drive", path);

    /* Share modes apply only to a handle with a data access right, such as FILE_LIST_DIRECTORY. */
    directory->handle = open_handle(path, FILE_LIST_DIRECTORY | FILE_READ_ATTRIBUTES | rights);
    if (!directory->handle)
        return -1;
    BY_HANDLE_FILE_INFORMATION info;
    if (!GetFileInformationByHandle(directory->handle, &info))
        return fail_win32(L"cannot read the attributes of %ls", path);
    if (!(info.dwFileAttributes & FILE_ATTRIBUTE_DIRECTORY))
        return fail(L"not-a-directory: %ls is a file", path);
    directory->path = get_final_path(directory->handle, path);
    return directory->path ? 0 : -1;
}

int directory_open(struct directory *directory, const wchar_t *path)
{
    AUTO_FREE wchar_t *normalized = path_normalize(path);
    return normalized ? open_normalized_path(directory, normalized, 0) : -1;
}

/* An inheritable ACE on a volume root would propagate to every file of the volume. */
static int reject_volume_root(const wchar_t *path)
{
    return fail(L"reserved: %ls is a volume root; specify a subdirectory", path);
}

int directory_open_root(struct directory *directory, const wchar_t *path)
{
    AUTO_FREE wchar_t *normalized = path_normalize(path);
    if (!normalized)
        return -1;
    if (wcslen(normalized) == wcslen(L"C:\\"))
        return reject_volume_root(path);
    if (open_normalized_path(directory, normalized, READ_CONTROL | WRITE_DAC) < 0)
        return -1;
    if (!path_is_equal(normalized, directory->path))
        return fail(L"redirected: %ls resolves to %ls; pass the resolved path to grant it", path,
                    directory->path);
    /* The volume-relative path is "\" for a volume that is mounted on a directory. */
    if (GetFinalPathNameByHandleW(directory->handle, (wchar_t[4]){}, 4, VOLUME_NAME_NONE) == 1)
        return reject_volume_root(path);

    DWORD flags;
    if (!GetVolumeInformationByHandleW(directory->handle, nullptr, 0, nullptr, nullptr, &flags,
                                       nullptr, 0))
        return fail_win32(L"cannot read the volume information of %ls", path);
    if (!(flags & FILE_PERSISTENT_ACLS))
        return fail(L"unsupported-path: the volume of %ls does not support ACLs; use NTFS", path);
    return 0;
}

int directory_verify(const struct directory *directory)
{
    AUTO_HANDLE HANDLE handle = open_handle(directory->path, FILE_READ_ATTRIBUTES);
    AUTO_FREE wchar_t *path = handle ? get_final_path(handle, directory->path) : nullptr;
    if (!path)
        return -1;

    FILE_ID_INFO expected, actual;
    if (!GetFileInformationByHandleEx(directory->handle, FileIdInfo, &expected, sizeof expected) ||
        !GetFileInformationByHandleEx(handle, FileIdInfo, &actual, sizeof actual))
        return fail_win32(L"cannot read the file ID of %ls", directory->path);
    if (!path_is_equal(path, directory->path) || memcmp(&expected, &actual, sizeof actual) != 0)
        return fail(L"redirected: %ls was replaced after it was validated", directory->path);
    return 0;
}

void directory_close(struct directory *directory)
{
    close_handle(&directory->handle);
    free(TAKE(directory->path));
}
