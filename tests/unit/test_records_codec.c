/* The parameters and the result of the `records` method. */
#include <setjmp.h>
#include <stdarg.h>
#include <stddef.h>
#include <stdint.h>
#include <string.h>

#include <cmocka.h>
#undef fail /* base/error.h has its own */

#include "protocol/config_codec.h"

#define SITE "\"site\":{\"stateDir\":\"/state\"}"
#define LISTS "\"roots\":[],\"protected\":[],\"allowances\":[],\"caps\":[]"
#define WITH_PRIMARY(primary) "{\"primary\":\"" primary "\"," SITE "," LISTS "}"

static const char REORDERED_RESULT[] =
    "{ \"caps\": [\"t\"], \"extension\": {\"a\": [1.5e3, null, false, \"}\\\"\"]},"
    "\"foreign\":[[\"/f\",\"/owner\",\"read-only\"]],\"allowances\":[],\"protected\":[],"
    "\"roots\":[[\"id\",\"/r\",true,null,\"read-only\",null,false,null,{\"extension\":1}]],"
    "\"site\":{\"extension\":[],\"stateDir\":[47, 255]},"
    "\"primary\":\"\\/\\\"\\\\\\n\\u0041\\u00e9\\u20ac\\ud83d\\ude00\"}";

static struct config *decode_prefix(const char *json, size_t length)
{
    struct error err;
    AUTO_FREE char *copy = strndup(json, length);
    return config_decode(copy, &err);
}

static void test_decodes_escapes_any_order_and_unknown_keys(void **)
{
    AUTO_CONFIG struct config *config = decode_prefix(REORDERED_RESULT, sizeof(REORDERED_RESULT));

    assert_non_null(config);
    assert_string_equal(config->primary, "/\"\\\nA\u00e9\u20ac\U0001f600");
    assert_string_equal(config->user_dirs.state_dir, "/\xff");
    assert_string_equal(config->caps[0], "t");
    assert_string_equal(config->foreign.items[0].owner, "/owner");
    assert_string_equal(config->lists[MRW_KIND_ROOT].items[0].recorded_path, "/r");
    assert_int_equal(config->lists[MRW_KIND_ROOT].items[0].access, MRW_ACCESS_READ_ONLY);
}

static void test_rejects_malformed_results(void **)
{
    static const char *const results[] = {
        WITH_PRIMARY("/p") "x",
        WITH_PRIMARY("relative"),
        WITH_PRIMARY("/p\\u0000"),
        WITH_PRIMARY("/p\\ud83d"),
        WITH_PRIMARY("/p\\x"),
        "{\"primary\":\"/p\"," SITE "," LISTS ",\"protected\":[]}",
        "{\"primary\":\"/p\"," SITE "," LISTS ",\"foreign\":null}",
        "{\"primary\":\"/p\"," SITE ",\"roots\":[],\"allowances\":[],\"caps\":[]}",
        "{\"primary\":\"/p\",\"site\":{\"stateDir\":[47,256]}," LISTS "}",
    };
    AUTO_CONFIG struct config *valid =
        decode_prefix(WITH_PRIMARY("/p"), sizeof(WITH_PRIMARY("/p")));

    assert_non_null(valid);
    for (size_t i = 0; i < COUNT_OF(results); i++)
        assert_null(decode_prefix(results[i], strlen(results[i])));
    for (size_t length = 0; length < strlen(REORDERED_RESULT); length++)
        assert_null(decode_prefix(REORDERED_RESULT, length));
}

static void test_escapes_parameters(void **)
{
    char path[] = "/a\"b\\c\n\u00e9";
    AUTO_BUFFER struct string_buffer json = {};
    struct error err;

    records_format_params(&json, path, (char *[]){"/", path, nullptr});
    AUTO_JSON cJSON *params = json_parse(json.data, json.length, MRW_E_USAGE, &err);
    assert_non_null(params);
    assert_string_equal(json_get_string(params, "primary"), path);
    assert_string_equal(cJSON_GetArrayItem(json_get(params, "search"), 1)->valuestring, path);
}

int main(void)
{
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(test_decodes_escapes_any_order_and_unknown_keys),
        cmocka_unit_test(test_rejects_malformed_results),
        cmocka_unit_test(test_escapes_parameters),
    };
    return cmocka_run_group_tests(tests, nullptr, nullptr);
}
