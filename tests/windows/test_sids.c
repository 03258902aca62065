/* Tests that SIDs match those of a JavaScript host. The expected values come from Node.js. */
#include "harness.h"
#include "sid.h"

static union sid sid;

static bool is_expected_sid(const wchar_t *expected)
{
    AUTO_LOCAL wchar_t *text = sid_to_string(&sid);
    return text && wcscmp(text, expected) == 0;
}

static bool has_root_set_sid(const wchar_t *expected, wchar_t *const paths[])
{
    size_t count = 0;
    while (paths[count])
        count++;
    return sid_from_root_set(&sid, (const wchar_t *const *)paths, count) == 0 &&
           is_expected_sid(expected);
}

TEST(test_primary_and_temp_sids_match_host)
{
    ASSERT_SUCCESS(sid_from_primary(&sid, L"C:\\ws"));
    CHECK(is_expected_sid(L"S-1-4-331485304-699974506") && !sid_is_root_set(&sid.sid));
    ASSERT_SUCCESS(sid_from_temp(&sid, L"C:\\tmp\\dsh-x"));
    CHECK(is_expected_sid(L"S-1-4-282687360-919105893-1") && !sid_is_root_set(&sid.sid));
}

TEST(test_single_root_has_root_set_sid)
{
    CHECK(has_root_set_sid(L"S-1-4-582648259-300806089-494130860-612472875-2", ARGS(L"C:\\ws")));
    CHECK(sid_is_root_set(&sid.sid));
}

TEST(test_root_set_sid_ignores_order_case_and_duplicates)
{
    const wchar_t *expected = L"S-1-4-966259700-868838455-549888492-328480348-2";
    CHECK(has_root_set_sid(expected, ARGS(L"D:\\Lib", L"C:\\ws", L"c:\\WS")));
    CHECK(has_root_set_sid(expected, ARGS(L"C:\\ws", L"d:\\lib")));
}

TEST(test_lower_case_follows_unicode)
{
    CHECK(has_root_set_sid(L"S-1-4-829463340-1010298052-794286639-584997627-2",
                           ARGS(L"C:\\ws", L"D:\\\u9879\u76ee\\\u00c9")));
    CHECK(has_root_set_sid(L"S-1-4-226951003-513661399-368699121-947347642-2",
                           ARGS(L"C:\\\u0130stanbul")));
    CHECK(has_root_set_sid(L"S-1-4-1001296398-237037482-930819257-215048513-2",
                           ARGS(L"C:\\\u039f\u0394\u039f\u03a3\\\u03a3\\\u0391\u03a3.\u0391")));
}

TEST(test_paths_sort_by_utf16_unit_before_they_are_escaped)
{
    CHECK(has_root_set_sid(L"S-1-4-865523548-182288781-464297955-581853555-2",
                           ARGS(L"C:\\\uff21", L"C:\\\U0001f600")));
    CHECK(has_root_set_sid(L"S-1-4-415817415-282125035-11384300-531630853-2",
                           ARGS(L"C:\\a\\b", L"C:\\a]", L"C:\\a b", L"C:\\a")));
}
