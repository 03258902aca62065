/* Tests that json_parse() rejects invalid input that cJSON accepts, and preserves valid input. */
#include <setjmp.h>
#include <stdarg.h>
#include <stddef.h>

#include <cmocka.h>
#undef fail

#include <pthread.h>
#include <stdio.h>
#include <string.h>

#include "json/json.h"

static void assert_parse_error(const char *bytes, size_t length, const char *reason)
{
    struct error err;

    /* An exact-size copy lets AddressSanitizer detect an overread. */
    AUTO_FREE char *copy = malloc(length + !length);
    assert_non_null(copy);
    AUTO_JSON cJSON *value = json_parse(memcpy(copy, bytes, length), length, MRW_E_USAGE, &err);
    assert_null(value);
    assert_int_equal(err.code, MRW_E_USAGE);
    if (!strstr(err.message, reason))
        assert_string_equal(err.message, reason);
}

#define ASSERT_REJECTED(literal, reason) assert_parse_error(literal, sizeof(literal) - 1, reason)

static cJSON *parse_valid_json(const char *text)
{
    struct error err;
    cJSON *value = json_parse(text, strlen(text), MRW_E_USAGE, &err);

    if (!value)
        assert_string_equal(err.message, "");
    return value;
}

static void test_nul_and_incomplete_escapes_are_rejected(void **state)
{
    (void)state;
    ASSERT_REJECTED("\"/a\\u0000/b\"", "NUL");
    ASSERT_REJECTED("{\"a\\u0000b\":1}", "NUL");
    ASSERT_REJECTED("\"/a\0/b\"", "control character");
    ASSERT_REJECTED("\"/a\\u00zz/b\"", "four hexadecimal digits");
    ASSERT_REJECTED("\"/a\\u00", "four hexadecimal digits");
    ASSERT_REJECTED("\"/a\\", "unterminated");

    AUTO_JSON cJSON *backslash = parse_valid_json("\"\\\\u0000\"");
    assert_string_equal(backslash->valuestring, "\\u0000");
}

static void test_invalid_utf8_is_rejected(void **state)
{
    (void)state;
    ASSERT_REJECTED("\"caf\xe9\"", "not UTF-8 at line 1, column 5");
    ASSERT_REJECTED("\"\xc0\xaf\"", "not UTF-8");
    ASSERT_REJECTED("\"\xed\xa0\x80\"", "not UTF-8");
    ASSERT_REJECTED("\"\xe2\x82", "not UTF-8");
    ASSERT_REJECTED("\"\\ud800\"", "invalid JSON");
    ASSERT_REJECTED("\xff\xfe{\0}\0", "not UTF-8");

    AUTO_JSON cJSON *value = parse_valid_json("\xef\xbb\xbf \"\xc3\xa9\\ud83d\\ude00\"\r\n");
    assert_string_equal(value->valuestring, "\xc3\xa9\xf0\x9f\x98\x80");
}

static void test_input_must_be_exactly_one_value(void **state)
{
    (void)state;
    ASSERT_REJECTED("", "no JSON value");
    ASSERT_REJECTED("{} {}", "text after the JSON value at line 1, column 4");
    ASSERT_REJECTED("{\n  \"a\": ,\n}", "line 2");
    ASSERT_REJECTED("[1,\x01 2]", "control character");
}

static void test_keys_are_case_sensitive_and_never_repeated(void **state)
{
    AUTO_JSON cJSON *value = parse_valid_json("{\"Path\":\"a\",\"path\":\"b\"}");
    AUTO_BUFFER struct string_buffer large_object = {};

    (void)state;
    assert_string_equal(json_get_string(value, "path"), "b");
    assert_null(json_get(value, "PATH"));
    ASSERT_REJECTED("[{\"a\":{\"b\":1,\"\\u0062\":2}}]", "\"b\" appears twice");

    for (int i = 0; i < 100; i++)
        buffer_printf(&large_object, "%c\"key%d\":0", i ? ',' : '{', i % 99);
    buffer_append(&large_object, "}");
    assert_parse_error(large_object.data, large_object.length, "\"key0\" appears twice");
}

static void test_nesting_and_size_are_limited_exactly(void **state)
{
    static const char sample[] = "{\"a\":[1,[],{},\"[,,{\"],\"b\":null}";
    char nested[2 * JSON_DEPTH_MAX + 3] = "";
    struct error err;

    (void)state;
    memset(nested, '[', JSON_DEPTH_MAX + 1);
    memset(nested + JSON_DEPTH_MAX + 1, ']', JSON_DEPTH_MAX + 1);
    assert_parse_error(nested, strlen(nested), "nesting");
    nested[strlen(nested) - 1] = '\0';
    cJSON_Delete(parse_valid_json(nested + 1));

    AUTO_JSON cJSON *value = parse_valid_json(sample);
    size_t count = json_count_values(value);
    AUTO_JSON cJSON *within_limit =
        json_parse_bounded(sample, strlen(sample), count, MRW_E_USAGE, &err);
    assert_non_null(within_limit);
    assert_null(json_parse_bounded(sample, strlen(sample), count - 1, MRW_E_USAGE, &err));
    assert_int_equal(err.code, MRW_E_TOO_LARGE);
}

/* Parses JSON with a syntax error at `column`. Returns non-NULL if another column is reported. */
static void *check_error_column(void *column)
{
    char text[64], expected[32];
    struct error err;

    snprintf(text, sizeof(text), "[%*s]", *(int *)column - 1, "?");
    snprintf(expected, sizeof(expected), "column %d", *(int *)column);
    for (int i = 0; i < 20000; i++)
        if (json_parse(text, strlen(text), MRW_E_USAGE, &err) || !strstr(err.message, expected))
            return column;
    return nullptr;
}

static void test_error_position_is_per_thread(void **state)
{
    int columns[] = {20, 30, 40};
    pthread_t threads[COUNT_OF(columns)];
    void *mismatch;

    (void)state;
    for (size_t i = 0; i < COUNT_OF(threads); i++)
        assert_int_equal(pthread_create(&threads[i], nullptr, check_error_column, &columns[i]), 0);
    for (size_t i = 0; i < COUNT_OF(threads); i++) {
        pthread_join(threads[i], &mismatch);
        assert_null(mismatch);
    }
}

int main(void)
{
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(test_nul_and_incomplete_escapes_are_rejected),
        cmocka_unit_test(test_invalid_utf8_is_rejected),
        cmocka_unit_test(test_input_must_be_exactly_one_value),
        cmocka_unit_test(test_keys_are_case_sensitive_and_never_repeated),
        cmocka_unit_test(test_nesting_and_size_are_limited_exactly),
        cmocka_unit_test(test_error_position_is_per_thread),
    };
    return cmocka_run_group_tests(tests, nullptr, nullptr);
}
