/* Tests adding and removing grants in an in-memory ACL. */
#include "acl.h"
#include "harness.h"
#include "sid.h"

#include <sddl.h>

#define ROOT_SET_SID L"S-1-4-582648259-300806089-494130860-612472875-2"
#define UNRELATED_ACES L"(D;;0x2;;;BG)(A;;FA;;;BA)(A;OICI;0x110156;;;S-1-4-331485304-699974506)"
#define INHERITED_ACES L"(A;OICIID;FA;;;SY)(A;OICIID;0x130116;;;S-1-4-1-2-3-4-2)"

static ACL *parse_acl(const wchar_t *sddl)
{
    PSECURITY_DESCRIPTOR descriptor;
    ACL *acl;
    BOOL present, defaulted;
    CHECK(ConvertStringSecurityDescriptorToSecurityDescriptorW(sddl, SDDL_REVISION_1, &descriptor,
                                                               nullptr));
    CHECK(GetSecurityDescriptorDacl(descriptor, &present, &acl, &defaulted));
    return acl;
}

static PSID get_root_set_sid(void)
{
    PSID sid;
    CHECK(ConvertStringSidToSidW(ROOT_SET_SID, &sid));
    return sid;
}

static ACL *add_grant(ACL *acl, enum grant_part part)
{
    CHECK(acl = acl_add_grant(acl, get_root_set_sid(), part));
    return acl;
}

static bool is_equal_ace(ACL *a, DWORD index_a, ACL *b, DWORD index_b)
{
    ACE_HEADER *first, *second;
    return GetAce(a, index_a, (void **)&first) && GetAce(b, index_b, (void **)&second) &&
           first->AceSize == second->AceSize && memcmp(first, second, first->AceSize) == 0;
}

static bool has_ace(ACL *acl, const wchar_t *sddl)
{
    for (DWORD i = 0; i < acl->AceCount; i++)
        if (is_equal_ace(acl, i, parse_acl(sddl), 0))
            return true;
    return false;
}

TEST(test_grant_allows_only_write_and_delete_below_root)
{
    ACL *acl = add_grant(add_grant(parse_acl(L"D:(A;;FA;;;BA)"), GRANT_CONTENTS), GRANT_DIRECTORY);
    CHECK(acl->AceCount == 3 && has_ace(acl, L"D:(A;;FA;;;BA)"));
    CHECK(has_ace(acl, L"D:(A;OICIIO;0x130116;;;" ROOT_SET_SID L")"));
    CHECK(has_ace(acl, L"D:(A;;0x120116;;;" ROOT_SET_SID L")"));
}

TEST(test_interrupted_grant_is_incomplete)
{
    ACL *partial = add_grant(parse_acl(L"D:" UNRELATED_ACES INHERITED_ACES), GRANT_CONTENTS);
    CHECK(!acl_has_grant(partial, get_root_set_sid()));
    CHECK(acl_has_grant(add_grant(partial, GRANT_DIRECTORY), get_root_set_sid()));
}

TEST(test_grant_requires_explicit_write_ace_for_sid)
{
    CHECK(!acl_has_grant(parse_acl(L"D:(A;OICIID;FA;;;" ROOT_SET_SID L")"), get_root_set_sid()));
    CHECK(!acl_has_grant(parse_acl(L"D:(A;OICI;FR;;;" ROOT_SET_SID L")"), get_root_set_sid()));
    CHECK(!acl_has_grant(parse_acl(L"D:(D;OICI;FA;;;" ROOT_SET_SID L")"), get_root_set_sid()));
    CHECK(acl_has_grant(parse_acl(L"D:(A;OICI;0x110156;;;" ROOT_SET_SID L")"), get_root_set_sid()));
}

TEST(test_revoke_preserves_unrelated_aces)
{
    ACL *before = parse_acl(L"D:" UNRELATED_ACES INHERITED_ACES);
    ACL *after = add_grant(add_grant(before, GRANT_CONTENTS), GRANT_DIRECTORY);
    acl_remove_root_sets(after);
    CHECK(after->AceCount == before->AceCount);
    for (DWORD i = 0; i < before->AceCount; i++)
        CHECK(is_equal_ace(before, i, after, i));
}
