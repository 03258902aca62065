/* No ACE grants DELETE on the root itself, or WRITE_DAC, which would let a command give other
 * principals access to the tree. */
#include "acl.h"

#include <aclapi.h>

#include "sid.h"

/* The write-only rights. Hosts differ in the other bits of FILE_GENERIC_WRITE. */
constexpr DWORD WRITE_RIGHTS = FILE_GENERIC_WRITE & ~FILE_GENERIC_READ;

/* Returns the ACE at `index`, or nullptr if it is inherited or is not an allow ACE. */
static ACCESS_ALLOWED_ACE *get_explicit_allow_ace(ACL *acl, DWORD index)
{
    ACCESS_ALLOWED_ACE *ace;
    if (!GetAce(acl, index, (void **)&ace) || ace->Header.AceType != ACCESS_ALLOWED_ACE_TYPE)
        return nullptr;
    return ace->Header.AceFlags & INHERITED_ACE ? nullptr : ace;
}

bool acl_has_grant(ACL *acl, PSID sid)
{
    for (DWORD i = 0; acl && i < acl->AceCount; i++) {
        ACCESS_ALLOWED_ACE *ace = get_explicit_allow_ace(acl, i);
        if (ace && !(ace->Header.AceFlags & INHERIT_ONLY_ACE) &&
            (ace->Mask & WRITE_RIGHTS) == WRITE_RIGHTS && EqualSid(&ace->SidStart, sid))
            return true;
    }
    return !acl;
}

ACL *acl_add_grant(ACL *acl, PSID sid, enum grant_part part)
{
    EXPLICIT_ACCESS_W entry = {FILE_GENERIC_WRITE, GRANT_ACCESS, NO_INHERITANCE, {}};
    if (part == GRANT_CONTENTS) {
        entry.grfAccessPermissions |= DELETE;
        entry.grfInheritance = SUB_CONTAINERS_AND_OBJECTS_INHERIT | INHERIT_ONLY;
    }
    BuildTrusteeWithSidW(&entry.Trustee, sid);
    ACL *result;
    DWORD error = SetEntriesInAclW(1, &entry, acl, &result);
    if (error)
        error_set(error, L"cannot add an ACE (--revoke removes the ACEs of earlier runs)");
    return error ? nullptr : result;
}

void acl_remove_root_sets(ACL *acl)
{
    for (DWORD i = acl->AceCount; i-- > 0;) {
        ACCESS_ALLOWED_ACE *ace = get_explicit_allow_ace(acl, i);
        if (ace && sid_is_root_set((SID *)&ace->SidStart))
            DeleteAce(acl, i);
    }
}
