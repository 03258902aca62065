/* In-memory ACL operations. A grant consists of two ACEs: an inherit-only ACE for the directory's
 * contents, then an ACE for the directory itself. The second is stored last, so its presence shows
 * that the first has propagated to every file, and the next run completes an interrupted grant. */
#pragma once

#include "resource.h"

enum grant_part {
    GRANT_CONTENTS,
    GRANT_DIRECTORY,
};

/* Returns true if `acl` has a complete grant for `sid`, or is null, which allows all access. */
bool acl_has_grant(ACL *acl, PSID sid);
/* Returns a copy of `acl` with the ACE for `part` added. Free it with LocalFree(). */
[[nodiscard]] ACL *acl_add_grant(ACL *acl, PSID sid, enum grant_part part);
/* Removes every explicit allow ACE whose SID identifies a root set. */
void acl_remove_root_sets(ACL *acl);
