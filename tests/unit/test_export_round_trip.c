/* Properties of import followed by export, on workspace files generated from fixed seeds. */
#include <mrw/context.h>
#include <stdlib.h>
#include <string.h>

#include "base/string_buffer.h"
#include "support/fixture.h"

constexpr int SEED_COUNT = 150;
constexpr int ENTRY_COUNT_MAX = 6;

struct format {
    const char *file_name, *prefix, *alias_key, *access_key;
};

static const struct format FORMATS[] = {
    {"w.code-workspace", "{\"settings\":{\"folders\":[1,]},\"folders\":", "name", "mrw.access"},
    {"w.dsh-workspace.json", "\xef\xbb\xbf{\n  \"version\": 1,\n  \"roots\": ", "alias", "access"},
};
static const char *const TRIVIA[] = {
    "", "", " ", "\n\t", "\r\n    ", "\r", " // \"}],\n", "/* ,{[\" */", " /*\n*/ ", "\xc2\xa0",
};
static const char *const PATHS[] = {
    ".",       "packages/core", "..",           "../lib",    "../lib/",      "..\\\\lib",
    "../link", "../other",      "../lib/child", "../absent", "C:\\\\source", "",
};
static const char *const ALIASES[] = {"\"core\"", "\" a, \\\"b\\\" \"", "\"2024\"", "null", "[1]"};
static const char *const ACCESSES[] = {"\"read-only\"", "\"read-write\"", "\"inherit\"", "\"ro\""};
static const char *const UNUSUAL_ENTRIES[] = {
    "7",
    "{}",
    "[{}]",
    "{\"uri\":\"vscode-remote://wsl+x/home\"}",
    "{\"path\":\"../other\",\"unknown\":{\"name\":\"}\"}}",
};

static uint64_t random_state;

static size_t get_random_index(size_t count)
{
    random_state = random_state * 6364136223846793005U + 1442695040888963407U;
    return (random_state >> 33) % count;
}

#define PICK_RANDOM(array) (array)[get_random_index(COUNT_OF(array))]

static void append_token(struct string_buffer *text, const char *token)
{
    buffer_printf(text, "%s%s", token, PICK_RANDOM(TRIVIA));
}

static void append_optional_member(struct string_buffer *text, const char *key, const char *value)
{
    if (get_random_index(2))
        return;
    append_token(text, ",");
    buffer_printf(text, "\"%s\"%s:", key, PICK_RANDOM(TRIVIA));
    append_token(text, value);
}

static void append_entry(struct string_buffer *text, const struct format *format)
{
    if (get_random_index(6) == 0) {
        append_token(text, PICK_RANDOM(UNUSUAL_ENTRIES));
        return;
    }
    append_token(text, "{");
    append_token(text, "\"path\":");
    buffer_printf(text, "\"%s", PICK_RANDOM(PATHS));
    append_token(text, "\"");
    append_optional_member(text, format->alias_key, PICK_RANDOM(ALIASES));
    append_optional_member(text, format->access_key, PICK_RANDOM(ACCESSES));
    append_token(text, get_random_index(3) ? "" : ",");
    append_token(text, "}");
}

static char *generate_file(const struct format *format)
{
    AUTO_BUFFER struct string_buffer text = {};

    append_token(&text, format->prefix);
    append_token(&text, "[");
    for (size_t remaining = get_random_index(ENTRY_COUNT_MAX + 1); remaining > 0; remaining--) {
        append_entry(&text, format);
        append_token(&text, remaining > 1 || get_random_index(2) ? "," : "");
    }
    append_token(&text, "]");
    append_token(&text, "}");
    return buffer_detach(&text);
}

static bool is_subsequence(const char *subsequence, const char *sequence)
{
    for (; *sequence; sequence++)
        subsequence += *subsequence == *sequence;
    return !*subsequence;
}

/* Saves `content`, imports it as the only roots, and checks that export returns it. */
static void assert_round_trip(const char *file_name, const char *content)
{
    AUTO_BUFFER struct string_buffer path = {};

    buffer_printf(&path, "app/%s", file_name);
    create_file(path.data, content);
    while (mrw_has_records(workspace, nullptr))
        assert_ok(mrw_remove(workspace, "1", nullptr));
    mrw_import *import = mrw_import_preview(workspace, file_name, nullptr);
    assert_non_null(import);
    assert_ok(mrw_import_commit(workspace, import, nullptr));
    mrw_import_free(import);
    AUTO_FREE char *exported = mrw_export(workspace, file_name, nullptr);
    assert_non_null(exported);
    assert_string_equal(exported, content);
}

static void test_export_preserves_an_imported_file_and_only_inserts_a_new_root(void **state)
{
    (void)state;
    run_shell("mkdir -p app/packages/core lib/child extra && ln -s other link");
    for (size_t seed = 0; seed < SEED_COUNT; seed++) {
        const struct format *format = &FORMATS[seed % COUNT_OF(FORMATS)];
        random_state = seed;
        AUTO_FREE char *original = generate_file(format);
        assert_round_trip(format->file_name, original);

        AUTO_BUFFER struct string_buffer params = {};
        buffer_printf(&params, "{\"roots\":[{\"path\":\"%s\",\"access\":\"read-only\"}]}",
                      FIXTURE_PATH("extra"));
        AUTO_FREE char *response = mrw_request(workspace, "add", params.data, nullptr);
        assert_non_null(response);
        AUTO_FREE char *extended = mrw_export(workspace, format->file_name, nullptr);
        assert_non_null(extended);
        assert_true(is_subsequence(original, extended));
        assert_round_trip(format->file_name, extended);
        assert_ok(mrw_remove(workspace, FIXTURE_PATH("extra"), nullptr));
    }
}

int main(void)
{
    const struct CMUnitTest tests[] = {
        FIXTURE_TEST(test_export_preserves_an_imported_file_and_only_inserts_a_new_root),
    };
    return cmocka_run_group_tests(tests, nullptr, nullptr);
}
