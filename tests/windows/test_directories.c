/* Tests roots, their ACEs and the temp directory on a real file system. No command is run. */
#include <aclapi.h>

#include "dacl.h"
#include "grant_set.h"
#include "harness.h"
#include "temp_directory.h"

#define AUTO_GRANT_SET CLEANUP(grant_set_clear)
#define INIT_GRANTS(grants, ...) init_grants(grants, ARGS(__VA_ARGS__, L"--", L"bash"))
#define WRITABLE IN_MODE(L"workspace-write")

static int init_grants(struct grant_set *grants, wchar_t *const arguments[])
{
    struct options options;
    grant_set_clear(grants);
    ASSERT_SUCCESS(options_parse(&options, arguments));
    return grant_set_init(grants, &options);
}

static bool is_wine(void)
{
    return GetProcAddress(GetModuleHandleW(L"ntdll"), "wine_get_version");
}

static int count_aces(const struct directory *directory, PSID sid)
{
    AUTO_LOCAL PSECURITY_DESCRIPTOR descriptor = nullptr;
    ACL *acl;
    ASSERT_SUCCESS(GetSecurityInfo(directory->handle, SE_FILE_OBJECT, DACL_SECURITY_INFORMATION,
                                   nullptr, nullptr, &acl, nullptr, &descriptor));
    int count = 0;
    ACCESS_ALLOWED_ACE *ace;
    for (DWORD i = 0; GetAce(acl, i, (void **)&ace); i++)
        count += EqualSid(&ace->SidStart, sid) != FALSE;
    return count;
}

TEST(test_a_root_must_be_an_existing_directory_below_a_volumes_root)
{
    AUTO_GRANT_SET struct grant_set grants = {};
    create_file(get_test_path(L"file"), "");
    ASSERT_ERROR(L"missing", INIT_GRANTS(&grants, WRITABLE, L"--root", get_test_path(L"gone")));
    ASSERT_ERROR(L"not-a-directory",
                 INIT_GRANTS(&grants, WRITABLE, L"--root", get_test_path(L"file")));
    wchar_t drive[] = {get_test_path(L"")[0], L':', L'/', L'\0'};
    ASSERT_ERROR(L"volume root", INIT_GRANTS(&grants, WRITABLE, L"--root", drive));
    CHECK(!path_exists(get_test_path(L"gone")));
}

TEST(test_overlapping_roots_are_rejected)
{
    AUTO_GRANT_SET struct grant_set grants = {};
    wchar_t *lib = get_test_path(L"lib"), *inner = get_test_path(L"lib\\inner");
    CHECK(CreateDirectoryW(inner, nullptr) &&
          CreateDirectoryW(get_test_path(L"app\\inner"), nullptr));
    ASSERT_ERROR(L"equals-primary",
                 INIT_GRANTS(&grants, WRITABLE, L"--root", get_test_path(L"APP/")));
    ASSERT_ERROR(L"primary-overlap",
                 INIT_GRANTS(&grants, WRITABLE, L"--root", get_test_path(L"app\\inner")));
    ASSERT_ERROR(L"duplicate", INIT_GRANTS(&grants, WRITABLE, L"--root", lib, L"--root", lib));
    ASSERT_ERROR(L"nested", INIT_GRANTS(&grants, WRITABLE, L"--root", inner, L"--root", lib));
}

TEST(test_temp_directory_must_not_overlap_a_root)
{
    AUTO_GRANT_SET struct grant_set grants = {};
    ASSERT_ERROR(L"another --temp",
                 INIT_GRANTS(&grants, WRITABLE, L"--root", get_test_path(L"temp")));
    CHECK(CreateDirectoryW(get_test_path(L"temp\\project"), nullptr));
    ASSERT_SUCCESS(INIT_GRANTS(&grants, WRITABLE, L"--root", get_test_path(L"temp\\project")));
}

TEST(test_a_root_that_is_a_junction_is_redirected)
{
    AUTO_GRANT_SET struct grant_set grants = {};
    if (!create_junction(get_test_path(L"link"), get_test_path(L"lib")))
        return skip_test("this system has no junctions");
    ASSERT_ERROR(L"redirected", INIT_GRANTS(&grants, WRITABLE, L"--root", get_test_path(L"link")));
}

TEST(test_short_name_root_is_redirected)
{
    AUTO_GRANT_SET struct grant_set grants = {};
    wchar_t short_path[MAX_PATH];
    CHECK(GetShortPathNameW(get_test_path(L"lib"), short_path, MAX_PATH));
    if (wcscmp(short_path, get_test_path(L"lib")) == 0)
        return skip_test("this volume has no short names");
    ASSERT_ERROR(L"redirected", INIT_GRANTS(&grants, WRITABLE, L"--root", short_path));
}

TEST(test_replaced_root_fails_verification)
{
    AUTO_GRANT_SET struct grant_set grants = {};
    ASSERT_SUCCESS(INIT_GRANTS(&grants, WRITABLE, L"--root", get_test_path(L"lib")));
    ASSERT_SUCCESS(directory_verify(&grants.roots[1]));
    /* An open directory cannot be replaced, so change the stored path instead. */
    free(grants.roots[1].path);
    grants.roots[1].path = get_test_path(L"other");
    ASSERT_ERROR(L"was replaced", grant_set_apply(&grants));
}

TEST(test_open_root_cannot_be_renamed)
{
    AUTO_GRANT_SET struct grant_set grants = {};
    ASSERT_SUCCESS(INIT_GRANTS(&grants, WRITABLE));
    CHECK(!MoveFileW(get_test_path(L"app"), get_test_path(L"moved")));
    grant_set_clear(&grants);
    CHECK(MoveFileW(get_test_path(L"app"), get_test_path(L"moved")));
}

TEST(test_a_root_deeper_than_max_path_is_accepted)
{
    if (is_wine())
        return skip_test("Wine does not report the final path of a handle past MAX_PATH");
    AUTO_GRANT_SET struct grant_set grants = {};
    wchar_t path[2 * MAX_PATH] = VERBATIM_PREFIX;
    for (wcscat(path, get_test_path(L"lib")); wcslen(path) < MAX_PATH + 20;)
        CHECK(CreateDirectoryW(wcscat(path, L"\\a-name-of-some-length"), nullptr));
    ASSERT_SUCCESS(INIT_GRANTS(&grants, WRITABLE, L"--root", path + wcslen(VERBATIM_PREFIX)));
    ASSERT_SUCCESS(grant_set_apply(&grants));
    CHECK(wcscmp(grants.roots[1].path, path + wcslen(VERBATIM_PREFIX)) == 0);
}

TEST(test_roots_are_granted_once_to_root_set_sid_only)
{
    AUTO_GRANT_SET struct grant_set grants = {};
    ASSERT_SUCCESS(INIT_GRANTS(&grants, WRITABLE, L"--root", get_test_path(L"lib")));
    ASSERT_SUCCESS(grant_set_apply(&grants));
    const struct directory *lib = &grants.roots[1];
    if (is_wine())
        return skip_test("Wine does not store ACEs");
    union sid primary;
    ASSERT_SUCCESS(sid_from_primary(&primary, grants.roots[0].path));
    CHECK(count_aces(&grants.roots[0], &grants.roots_sid) == 2);
    CHECK(count_aces(lib, &primary) == 0 && count_aces(lib, &grants.temp_sid) == 0);
    CHECK(count_aces(&grants.temp, &grants.roots_sid) == 0);

    ASSERT_SUCCESS(dacl_grant(lib, &grants.roots_sid));
    CHECK(count_aces(lib, &grants.roots_sid) == 2);
    ASSERT_SUCCESS(dacl_revoke(lib));
    CHECK(count_aces(lib, &grants.roots_sid) == 0);
}

TEST(test_a_hosts_sids_are_checked_and_its_temp_directory_is_kept)
{
    AUTO_GRANT_SET struct grant_set grants = {};
    union sid primary, temp;
    ASSERT_SUCCESS(sid_from_primary(&primary, get_test_path(L"app")));
    ASSERT_SUCCESS(sid_from_temp(&temp, get_test_path(L"temp")));
    AUTO_LOCAL wchar_t *primary_text = sid_to_string(&primary), *temp_text = sid_to_string(&temp);
    ASSERT_ERROR(L"the SID of", INIT_GRANTS(&grants, WRITABLE, L"--write-sid", L"S-1-1-0",
                                            L"--temp-write-sid", temp_text));
    ASSERT_ERROR(L"the SID of", INIT_GRANTS(&grants, WRITABLE, L"--write-sid", primary_text,
                                            L"--temp-write-sid", primary_text));

    ASSERT_SUCCESS(INIT_GRANTS(&grants, WRITABLE, L"--root", get_test_path(L"lib"), L"--write-sid",
                               primary_text, L"--temp-write-sid", temp_text));
    ASSERT_SUCCESS(grant_set_apply(&grants));
    CHECK(EqualSid(&grants.temp_sid, &temp) && sid_is_root_set(&grants.roots_sid.sid));
    grant_set_clear(&grants);
    CHECK(path_exists(get_test_path(L"temp")));
}

TEST(test_each_run_has_its_own_temp_directory_and_sid)
{
    AUTO_GRANT_SET struct grant_set first = {}, second = {};
    ASSERT_SUCCESS(INIT_GRANTS(&first, WRITABLE));
    ASSERT_SUCCESS(INIT_GRANTS(&second, WRITABLE));
    CHECK(EqualSid(&first.roots_sid, &second.roots_sid));
    CHECK(!EqualSid(&first.temp_sid, &second.temp_sid));

    ASSERT_SUCCESS(grant_set_apply(&first));
    wchar_t variable[MAX_PATH];
    CHECK(GetEnvironmentVariableW(L"TMP", variable, MAX_PATH));
    CHECK(wcscmp(variable, first.temp_path) == 0 && path_exists(variable));
    grant_set_clear(&first);
    CHECK(!path_exists(variable));
}

TEST(test_read_only_mode_grants_and_creates_nothing)
{
    AUTO_GRANT_SET struct grant_set grants = {};
    ASSERT_SUCCESS(INIT_GRANTS(&grants, IN_MODE(L"read-only")));
    ASSERT_SUCCESS(grant_set_apply(&grants));
    CHECK(grants.root_count == 0 && !path_exists(grants.temp_path));
}

TEST(test_temp_removal_deletes_long_paths_and_read_only_files)
{
    wchar_t path[4 * MAX_PATH] = VERBATIM_PREFIX;
    for (wcscat(path, get_test_path(L"temp")); wcslen(path) < 2 * MAX_PATH;)
        CHECK(CreateDirectoryW(wcscat(path, L"\\deeper"), nullptr));
    create_file(wcscat(path, L"\\file"), "");
    CHECK(SetFileAttributesW(path, FILE_ATTRIBUTE_READONLY));
    ASSERT_SUCCESS(temp_directory_remove(get_test_path(L"temp")));
    CHECK(!path_exists(get_test_path(L"temp")));
}

TEST(test_removing_the_temp_directory_follows_no_junction)
{
    create_file(get_test_path(L"other\\target"), "");
    if (!create_junction(get_test_path(L"temp\\link"), get_test_path(L"other")))
        return skip_test("this system has no junctions");
    ASSERT_SUCCESS(temp_directory_remove(get_test_path(L"temp")));
    CHECK(!path_exists(get_test_path(L"temp")) && path_exists(get_test_path(L"other\\target")));
}
