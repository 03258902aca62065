/* Properties of instruction delivery, on real files and with no daemon. */
#include <fcntl.h>
#include <stdio.h>
#include <string.h>
#include <sys/stat.h>

#include "base/file.h"
#include "base/owned_result.h"
#include "base/path.h"
#include "base/utf8.h"
#include "context/instructions/instructions.h"
#include "daemon/sha256.h"
#include "support/fixture.h"

constexpr int ROOT_COUNT = 4;
constexpr int FILE_COUNT = ROOT_COUNT * INSTRUCTION_NAME_COUNT;
constexpr int TIMESTAMP_MARGIN_US = 150 * 1000;

static char fixture_directory[PATH_MAX];
static struct config *config;
static unsigned seed = 1;
static int digest_count;
static struct error err;

static void compute_counted_digest(const void *bytes, size_t length, char out[DIGEST_LENGTH + 1])
{
    digest_count++;
    sha256_hex(bytes, length, out);
}

static const char *get_file_path(size_t file)
{
    static char path[64];
    snprintf(path, sizeof(path), "root %zu/%s", file / INSTRUCTION_NAME_COUNT,
             INSTRUCTION_NAMES[file % INSTRUCTION_NAME_COUNT]);
    return path;
}

static int setup_roots(void **state)
{
    char template[] = "/var/tmp/mrw.XXXXXX", path[PATH_MAX];

    (void)state;
    assert_non_null(mkdtemp(template));
    assert_non_null(realpath(template, fixture_directory));
    assert_ok(chdir(fixture_directory));
    config = config_new("/primary", &(struct user_dirs){0});
    for (size_t i = 0; i < FILE_COUNT; i += INSTRUCTION_NAME_COUNT) {
        assert_ok(path_join(path, fixture_directory, get_file_path(i)));
        path_strip_name(path);
        assert_ok(mkdir(path, 0777));
        config_append_record(config, MRW_KIND_ROOT,
                             &(struct record){.path = path, .recorded_path = path});
    }
    return sha256_load(&err);
}

static int teardown_roots(void **state)
{
    (void)state;
    config_free(config);
    return chdir("/") < 0 ? -1 : remove_tree_at(AT_FDCWD, fixture_directory);
}

static mrw_delivery *get_delivery(const mrw_delivery *previous, size_t budget, size_t max_bytes)
{
    mrw_instruction_options options = {previous ? previous->ledger : nullptr, .budget = budget,
                                       .room = max_bytes};
    mrw_delivery *delivery = nullptr;
    assert_ok(instructions_update(config, &options, compute_counted_digest, &delivery, &err));
    return delivery;
}

static void test_unchanged_files_are_not_hashed_again(void **state)
{
    (void)state;
    create_file(get_file_path(0), "one");
    create_file(get_file_path(5), "two");
    usleep(TIMESTAMP_MARGIN_US);
    AUTO_RESULT mrw_delivery *first = get_delivery(nullptr, 0, 0);
    digest_count = 0;
    AUTO_RESULT mrw_delivery *second = get_delivery(first, 0, 0);
    assert_int_equal(digest_count, 0);
    assert_string_equal(second->ledger, first->ledger);

    create_file(get_file_path(5), "TWO");
    AUTO_RESULT mrw_delivery *third = get_delivery(second, 0, 0);
    assert_int_equal(digest_count, 1);
    assert_non_null(strstr(third->text, "TWO"));
}

/* A second write within the same clock tick would leave all timestamps unchanged. */
static void test_recently_modified_file_is_hashed_again(void **state)
{
    (void)state;
    AUTO_RESULT mrw_delivery *first = nullptr;
    int64_t started;
    do {
        started = get_monotonic_ms();
        create_file(get_file_path(0), "one");
        result_free(first);
        first = get_delivery(nullptr, 0, 0);
    } while (get_monotonic_ms() - started > 50);

    usleep(TIMESTAMP_MARGIN_US);
    digest_count = 0;
    AUTO_RESULT mrw_delivery *second = get_delivery(first, 0, 0);
    assert_int_equal(digest_count, 1);
    assert_string_equal(second->text, "");
}

/* Each file repeats a distinct three-byte character, so that its delivered bytes can be counted. */
static void write_random_files(size_t sizes[FILE_COUNT])
{
    for (size_t file = 0; file < FILE_COUNT; file++) {
        AUTO_BUFFER struct string_buffer text = {};
        sizes[file] = rand_r(&seed) % 3 == 0 ? 0 : rand_r(&seed) % (rand_r(&seed) % 2 ? 40 : 4000);
        buffer_append(&text, "");
        for (size_t i = 0; i < sizes[file]; i++)
            buffer_printf(&text, "\xe4\xb8%c%s", (int)(0x80 + file), i % 500 == 499 ? "\n" : "");
        create_file(get_file_path(file), text.data);
    }
}

static void count_characters(const char *text, size_t counts[FILE_COUNT])
{
    assert_true(utf8_is_valid(text, strlen(text)));
    for (; (text = strchr(text, '\xe4')); text++)
        counts[(unsigned char)text[2] & 0x3f]++;
}

static void test_budget_is_enforced_and_divided_among_roots(void **state)
{
    (void)state;
    for (int round = 0; round < 60; round++) {
        size_t sizes[FILE_COUNT], delivered[FILE_COUNT] = {0}, budget = 1 + rand_r(&seed) % 30000,
                                  total = 0;
        write_random_files(sizes);
        AUTO_RESULT mrw_delivery *delivery = get_delivery(nullptr, budget, 0);
        count_characters(delivery->text, delivered);
        bool is_truncated = false;
        for (size_t root = 0; root < ROOT_COUNT; root++) {
            size_t expected_bytes = 0, actual_bytes = 0;
            for (size_t name = 0; name < INSTRUCTION_NAME_COUNT; name++) {
                size_t i = root * INSTRUCTION_NAME_COUNT + name;
                expected_bytes += 3 * sizes[i];
                actual_bytes += 3 * delivered[i];
            }
            /* The margin is for line ends, rounding and split characters. */
            assert_true(actual_bytes == expected_bytes || actual_bytes + 32 >= budget / ROOT_COUNT);
            is_truncated |= actual_bytes < expected_bytes;
            total += actual_bytes;
        }
        assert_true(total <= budget);
        assert_true(!is_truncated || (total + 128 >= budget && strstr(delivery->text, "<mrw-cut")));
    }
}

static void test_paged_delivery_equals_unpaged_delivery(void **state)
{
    (void)state;
    for (int round = 0; round < 30; round++) {
        size_t sizes[FILE_COUNT], unpaged_counts[FILE_COUNT] = {0}, paged_counts[FILE_COUNT] = {};
        size_t budget = 1 + rand_r(&seed) % 60000,
               max_bytes = DELIVERY_SIZE_MIN + rand_r(&seed) % 8000;
        write_random_files(sizes);
        AUTO_RESULT mrw_delivery *complete = get_delivery(nullptr, budget, 0);
        count_characters(complete->text, unpaged_counts);
        assert_false(complete->more);

        AUTO_RESULT mrw_delivery *page = nullptr;
        do {
            AUTO_RESULT mrw_delivery *previous = page;
            page = get_delivery(previous, budget, max_bytes);
            assert_in_range(strlen(page->text), 1, max_bytes);
            count_characters(page->text, paged_counts);
        } while (page->more);
        assert_memory_equal(paged_counts, unpaged_counts, sizeof(unpaged_counts));
        AUTO_RESULT mrw_delivery *after = get_delivery(page, budget, max_bytes);
        assert_string_equal(after->text, "");
    }
}

static void test_truncated_ledger_is_rejected(void **state)
{
    (void)state;
    create_file(get_file_path(0), "one");
    AUTO_RESULT mrw_delivery *delivery = get_delivery(nullptr, 0, 0);
    size_t complete = strlen(delivery->ledger) - 1; /* its last newline is optional */
    for (size_t length = 1; length <= complete; length++) {
        AUTO_LEDGER struct ledger ledger = {};
        assert_int_equal(ledger_parse(&ledger, delivery->ledger, length, &err),
                         length == complete ? 0 : -1);
    }
}

static void assert_ledger_round_trips(const char *text)
{
    AUTO_LEDGER struct ledger ledger = {};
    AUTO_BUFFER struct string_buffer formatted = {};
    assert_ok(ledger_parse(&ledger, text, strlen(text), &err));
    assert_ok(ledger_format(&ledger, &formatted, &err));
    assert_string_equal(formatted.data, text);
}

static void test_version_1_ledger_is_formatted_unchanged(void **)
{
    static const char FIXTURE[] = {
#embed "../fixtures/ledger-v1.txt" suffix(, 0)
    };
    assert_ledger_round_trips(FIXTURE);
    /* A pending withdrawal has no digest. */
    assert_ledger_round_trips("mrw-ledger 1\nroot /lib\nfile 3 0 1\nend\n");
}

int main(void)
{
    const struct CMUnitTest tests[] = {
        cmocka_unit_test_setup_teardown(test_unchanged_files_are_not_hashed_again, setup_roots,
                                        teardown_roots),
        cmocka_unit_test_setup_teardown(test_recently_modified_file_is_hashed_again, setup_roots,
                                        teardown_roots),
        cmocka_unit_test_setup_teardown(test_budget_is_enforced_and_divided_among_roots,
                                        setup_roots, teardown_roots),
        cmocka_unit_test_setup_teardown(test_paged_delivery_equals_unpaged_delivery, setup_roots,
                                        teardown_roots),
        cmocka_unit_test_setup_teardown(test_truncated_ledger_is_rejected, setup_roots,
                                        teardown_roots),
        cmocka_unit_test(test_version_1_ledger_is_formatted_unchanged),
    };
    return cmocka_run_group_tests(tests, nullptr, nullptr);
}
