/* Reads and writes the DACL of an open directory. SetSecurityInfo() propagates inheritable ACEs. */
#include "dacl.h"

#include <aclapi.h>

#include "acl.h"

/* Returns the descriptor that owns `*acl`, which is null if all access is allowed. Free the
 * descriptor with LocalFree(). */
static PSECURITY_DESCRIPTOR read_dacl(const struct directory *directory, ACL **acl)
{
    PSECURITY_DESCRIPTOR descriptor;
    DWORD error = GetSecurityInfo(directory->handle, SE_FILE_OBJECT, DACL_SECURITY_INFORMATION,
                                  nullptr, nullptr, acl, nullptr, &descriptor);
    if (error)
        error_set(error, L"cannot read the DACL of %ls", directory->path);
    return error ? nullptr : descriptor;
}

/* Stores `acl`, preserving the SE_DACL_PROTECTED flag of the descriptor `previous`. */
static int write_dacl(const struct directory *directory, PSECURITY_DESCRIPTOR previous, ACL *acl)
{
    SECURITY_DESCRIPTOR_CONTROL control;
    DWORD revision;
    if (!GetSecurityDescriptorControl(previous, &control, &revision))
        return fail_win32(L"cannot read the DACL of %ls", directory->path);
    SECURITY_INFORMATION flags = DACL_SECURITY_INFORMATION;
    if (control & SE_DACL_PROTECTED)
        flags |= PROTECTED_DACL_SECURITY_INFORMATION;

    DWORD error =
        SetSecurityInfo(directory->handle, SE_FILE_OBJECT, flags, nullptr, nullptr, acl, nullptr);
    return error ? fail_with_code(error, L"cannot write the DACL of %ls", directory->path) : 0;
}

/* Serializes DACL updates. Concurrent read-modify-write cycles would lose one runner's ACE. */
static HANDLE acquire_lock()
{
    AUTO_HANDLE HANDLE lock = CreateMutexW(nullptr, FALSE, L"Local\\mrw-acl-run");
    if (!lock || WaitForSingleObject(lock, INFINITE) == WAIT_FAILED)
        return fail_win32_null(L"cannot acquire the mutex for DACL updates");
    return TAKE(lock);
}

static void release_lock(HANDLE *lock)
{
    if (*lock)
        ReleaseMutex(*lock);
    close_handle(lock);
}

static int add_ace(const struct directory *directory, PSID sid, enum grant_part part)
{
    ACL *acl;
    AUTO_LOCAL PSECURITY_DESCRIPTOR descriptor = read_dacl(directory, &acl);
    if (!descriptor || acl_has_grant(acl, sid))
        return descriptor ? 0 : -1;
    AUTO_LOCAL ACL *updated = acl_add_grant(acl, sid, part);
    return updated ? write_dacl(directory, descriptor, updated) : -1;
}

int dacl_grant(const struct directory *directory, PSID sid)
{
    ACL *acl;
    AUTO_LOCAL PSECURITY_DESCRIPTOR descriptor = read_dacl(directory, &acl);
    if (!descriptor || acl_has_grant(acl, sid))
        return descriptor ? 0 : -1;

    CLEANUP(release_lock) HANDLE lock = acquire_lock();
    if (!lock || add_ace(directory, sid, GRANT_CONTENTS) < 0)
        return -1;
    return add_ace(directory, sid, GRANT_DIRECTORY);
}

int dacl_revoke(const struct directory *directory)
{
    ACL *acl;
    CLEANUP(release_lock) HANDLE lock = acquire_lock();
    AUTO_LOCAL PSECURITY_DESCRIPTOR descriptor = lock ? read_dacl(directory, &acl) : nullptr;
    if (!descriptor || !acl)
        return descriptor ? 0 : -1;
    acl_remove_root_sets(acl);
    return write_dacl(directory, descriptor, acl);
}
