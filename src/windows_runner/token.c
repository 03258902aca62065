/* Creates the token and verifies it, because Wine reports success without restricting it. */
#include "token.h"

#include <sddl.h>

#include "sid.h"

/* The caller frees the result. */
static void *query_token(HANDLE token, TOKEN_INFORMATION_CLASS type)
{
    DWORD size = 0;
    GetTokenInformation(token, type, nullptr, 0, &size);
    AUTO_FREE void *buffer = size ? malloc(size) : nullptr;
    if (buffer && GetTokenInformation(token, type, buffer, size, &size))
        return TAKE(buffer);
    return fail_win32_null(L"cannot query the process token");
}

PSECURITY_DESCRIPTOR create_private_descriptor(PSID extra_sid, bool is_directory)
{
    AUTO_FREE TOKEN_USER *user = query_token(GetCurrentProcessToken(), TokenUser);
    AUTO_LOCAL wchar_t *user_sid = user ? sid_to_string(user->User.Sid) : nullptr;
    AUTO_LOCAL wchar_t *extra = user_sid && extra_sid ? sid_to_string(extra_sid) : nullptr;
    if (!user_sid || (extra_sid && !extra))
        return nullptr;

    const wchar_t *allow = is_directory ? L"A;OICI;FA" : L"A;;GA";
    AUTO_FREE wchar_t *sddl = wide_format(L"D:P(%ls;;;SY)(%ls;;;%ls)(%ls;;;%ls)", allow, allow,
                                          user_sid, allow, extra ? extra : L"BA");
    PSECURITY_DESCRIPTOR descriptor = nullptr;
    if (sddl && !ConvertStringSecurityDescriptorToSecurityDescriptorW(sddl, SDDL_REVISION_1,
                                                                      &descriptor, nullptr))
        fail_win32(L"cannot parse the security descriptor %ls", sddl);
    return descriptor;
}

/* Without a restricting SID in the default DACL, the command could not write its own pipes. */
static int set_default_dacl(HANDLE token, PSID run_sid)
{
    AUTO_LOCAL PSECURITY_DESCRIPTOR descriptor = create_private_descriptor(run_sid, false);
    if (!descriptor)
        return -1;
    TOKEN_DEFAULT_DACL dacl;
    BOOL present, defaulted;
    if (!GetSecurityDescriptorDacl(descriptor, &present, &dacl.DefaultDacl, &defaulted) ||
        !SetTokenInformation(token, TokenDefaultDacl, &dacl, sizeof dacl))
        return fail_win32(L"cannot set the token's default DACL");
    return 0;
}

/* Checks whether `token` can write a file whose DACL allows the user and, unless it is null,
 * `extra_sid`. Returns 1, 0, or -1 on error. */
static int check_write_access(HANDLE token, PSID extra_sid)
{
    AUTO_FREE TOKEN_USER *user = query_token(token, TokenUser);
    if (!user)
        return -1;
    PSID user_sid = user->User.Sid;
    GENERIC_MAPPING mapping = {FILE_GENERIC_READ, FILE_GENERIC_WRITE, FILE_GENERIC_EXECUTE,
                               FILE_ALL_ACCESS};
    ACL acl[32];
    SECURITY_DESCRIPTOR file;
    PRIVILEGE_SET privileges[4];
    DWORD size = sizeof privileges, granted;
    BOOL allowed;
    AUTO_HANDLE HANDLE client = nullptr; /* AccessCheck() takes only an impersonation token */
    if (!InitializeAcl(acl, sizeof acl, ACL_REVISION) ||
        !AddAccessAllowedAce(acl, ACL_REVISION, FILE_ALL_ACCESS, user_sid) ||
        (extra_sid && !AddAccessAllowedAce(acl, ACL_REVISION, FILE_GENERIC_WRITE, extra_sid)) ||
        !InitializeSecurityDescriptor(&file, SECURITY_DESCRIPTOR_REVISION) ||
        !SetSecurityDescriptorOwner(&file, user_sid, FALSE) ||
        !SetSecurityDescriptorGroup(&file, user_sid, FALSE) ||
        !SetSecurityDescriptorDacl(&file, TRUE, acl, FALSE) ||
        !DuplicateToken(token, SecurityIdentification, &client) ||
        !AccessCheck(&file, client, FILE_WRITE_DATA, &mapping, privileges, &size, &granted,
                     &allowed))
        return fail_win32(L"cannot run an access check with the restricted token");
    return allowed != FALSE;
}

static int verify_restriction(HANDLE token, PSID roots_sid)
{
    int can_write_outside = check_write_access(token, nullptr);
    if (can_write_outside < 0)
        return -1;
    if (can_write_outside || !IsTokenRestricted(token))
        return fail(L"sandbox-unavailable: this system does not enforce restricted tokens "
                    L"(Wine, for example); the command was not started");

    /* A token derived from a restricted token has the intersection of their restricting SIDs. */
    int can_write_roots = roots_sid ? check_write_access(token, roots_sid) : 1;
    if (can_write_roots == 0)
        return fail(L"confined: the runner's restricted token does not grant the requested roots");
    return can_write_roots < 0 ? -1 : 0;
}

HANDLE token_create(PSID run_sid, PSID roots_sid)
{
    AUTO_HANDLE HANDLE process_token = nullptr;
    DWORD rights = TOKEN_QUERY | TOKEN_DUPLICATE | TOKEN_ASSIGN_PRIMARY | TOKEN_ADJUST_DEFAULT;
    if (!OpenProcessToken(GetCurrentProcess(), rights, &process_token))
        return fail_win32_null(L"cannot open the process token");
    AUTO_FREE TOKEN_GROUPS *groups = query_token(process_token, TokenGroups);
    if (!groups)
        return nullptr;

    SID everyone = {SID_REVISION, 1, {SECURITY_WORLD_SID_AUTHORITY}, {SECURITY_WORLD_RID}};
    SID_AND_ATTRIBUTES restricting[4] = {{run_sid, 0}, {&everyone, 0}};
    DWORD count = 2;
    if (roots_sid)
        restricting[count++].Sid = roots_sid;
    const SID_AND_ATTRIBUTES *group = groups->Groups;
    for (DWORD i = 0; i < groups->GroupCount; i++) {
        if ((group[i].Attributes & SE_GROUP_LOGON_ID) == SE_GROUP_LOGON_ID) {
            restricting[count++].Sid = group[i].Sid;
            break;
        }
    }

    /* An administrator's privileges and groups would bypass the restricting SIDs. */
    AUTO_HANDLE HANDLE token = nullptr;
    if (!CreateRestrictedToken(process_token, WRITE_RESTRICTED | DISABLE_MAX_PRIVILEGE | LUA_TOKEN,
                               0, nullptr, 0, nullptr, count, restricting, &token))
        return fail_win32_null(L"sandbox-unavailable: cannot create a restricted token");
    if (set_default_dacl(token, run_sid) < 0 || verify_restriction(token, roots_sid) < 0)
        return nullptr;
    return TAKE(token);
}
