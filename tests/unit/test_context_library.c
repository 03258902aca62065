/* The functions of include/mrw/context.h, against a real daemon. */
#include <dirent.h>
#include <dlfcn.h>
#include <poll.h>
#include <stdlib.h>
#include <string.h>
#include <sys/stat.h>

#include "base/file.h"
#include "lib/workspace.h"
#include "support/fixture.h"

static bool revoke_while_listing;

/* Interposes libc's fdopendir() to remove the root during a listing. */
DIR *fdopendir(int fd)
{
    if (revoke_while_listing) {
        revoke_while_listing = false;
        assert_int_equal(mrw_remove(workspace, "1", nullptr), 0);
    }
    typeof(fdopendir) *real_fdopendir = dlsym(RTLD_NEXT, "fdopendir");
    return real_fdopendir(fd);
}

static void assert_not_found(void)
{
    assert_string_equal(mrw_code_name(mrw_error_code(error)), "not-found");
    mrw_error_free(error);
}

static void test_topology_and_route_report_the_root(void **state)
{
    (void)state;
    assert_ok(mrw_set_alias(workspace, "1", "core", nullptr));
    char *text = mrw_topology(workspace, &(mrw_caller){.mode = MRW_MODE_READ_ONLY}, nullptr);
    assert_non_null(strstr(text, "alias \"core\": read-only"));
    free(text);

    mrw_owner *owner = mrw_route(workspace, "../lib/f", nullptr);
    assert_string_equal(owner->root, FIXTURE_PATH("lib"));
    assert_string_equal(owner->alias, "core");
    mrw_owner_free(owner);
    assert_null(mrw_route(workspace, "../other", &error));
    assert_not_found();
}

static void test_instructions_follow_the_ledger(void **state)
{
    (void)state;
    create_file("lib/AGENTS.md", "use tabs");
    mrw_delivery *first = mrw_instructions(workspace, nullptr, nullptr);
    assert_non_null(strstr(first->text, "use tabs"));
    mrw_instruction_options options = {.ledger = first->ledger};
    mrw_delivery *second = mrw_instructions(workspace, &options, nullptr);
    assert_string_equal(second->text, "");
    assert_ok(mrw_remove(workspace, "1", nullptr));
    mrw_delivery *third = mrw_instructions(workspace, &options, nullptr);
    assert_non_null(strstr(third->text, "<mrw-revoked"));
    mrw_delivery_free(first);
    mrw_delivery_free(second);
    mrw_delivery_free(third);
}

static void test_browsing_lists_stats_and_reads(void **state)
{
    (void)state;
    assert_ok(mkdir("lib/dir", 0777));
    create_file("lib/dir/a", "hello");
    create_file("lib/dir/b", "");
    mrw_directory *first = mrw_browse_list(workspace, "1", "dir", nullptr, 1, nullptr);
    assert_string_equal(first->entries[0]->name, "a");
    assert_null(first->entries[1]);
    mrw_directory *second =
        mrw_browse_list(workspace, nullptr, first->path, first->next, 1, nullptr);
    assert_string_equal(second->entries[0]->name, "b");
    assert_null(second->next);
    mrw_directory_free(first);
    mrw_directory_free(second);

    mrw_file_status status;
    assert_ok(mrw_browse_stat(workspace, "1", "dir/a", &status, nullptr));
    assert_int_equal(status.size, 5);
    mrw_content *content = mrw_browse_read(workspace, "1", "dir/a", &(mrw_range){1, 3}, nullptr);
    assert_string_equal(content->data, "ell");
    mrw_content_free(content);
}

static void test_a_revocation_discards_the_listing_in_flight(void **state)
{
    (void)state;
    revoke_while_listing = true;
    assert_null(mrw_browse_list(workspace, "1", nullptr, nullptr, 0, &error));
    assert_false(revoke_while_listing);
    assert_not_found();
}

static int wait_for_event(mrw_watch *watch, const mrw_event **event)
{
    int result;
    while ((result = mrw_watch_next(watch, event, &error)) == 0)
        assert_int_equal(poll(&(struct pollfd){mrw_watch_fd(watch), .events = POLLIN}, 1, 10000),
                         1);
    return result;
}

static void test_watch_emits_events_until_its_root_is_revoked(void **state)
{
    (void)state;
    const mrw_event *event = nullptr;
    mrw_watch *watch = mrw_watch_open(workspace, "1", nullptr, nullptr);
    assert_non_null(watch);
    assert_ok(mkdir("lib/new", 0777));
    assert_int_equal(wait_for_event(watch, &event), 1);
    assert_int_equal(event->kind, MRW_EVENT_CREATED);
    assert_string_equal(event->name, "new");

    assert_ok(mrw_remove(workspace, "1", nullptr));
    for (int i = 0; i < 2; i++) {
        assert_int_equal(wait_for_event(watch, &event), -1);
        assert_not_found();
    }
    mrw_watch_close(watch);
}

/* Sends files.unwatch for `watch` on `channel`. Returns true if it succeeds. */
static bool send_unwatch(struct channel *channel, const cJSON *watch)
{
    AUTO_BUFFER struct string_buffer line = {};
    AUTO_JSON cJSON *response = nullptr;
    struct error err;
    int64_t deadline = get_monotonic_ms() + 10000;

    buffer_printf(&line,
                  "{\"jsonrpc\":\"2.0\",\"id\":9,\"method\":\"files.unwatch\","
                  "\"params\":{\"watch\":%d}}\n",
                  json_get(watch, "watch")->valueint);
    assert_int_equal(channel_send(channel, &line, deadline, &err), 1);
    assert_int_equal(channel_receive(channel, deadline, &response, &err), 1);
    return json_get(response, "result");
}

static void test_only_the_owning_connection_can_unwatch(void **state)
{
    (void)state;
    AUTO_CHANNEL struct channel owner_channel = CHANNEL_CLOSED, other_channel = CHANNEL_CLOSED;
    struct error err;
    AUTO_JSON cJSON *watch = workspace_open_channel(workspace, "files.watch", cJSON_CreateObject(),
                                                    &owner_channel, &err);
    AUTO_JSON cJSON *other = workspace_open_channel(workspace, "files.watch", cJSON_CreateObject(),
                                                    &other_channel, &err);

    assert_non_null(watch);
    assert_non_null(other);
    assert_false(send_unwatch(&other_channel, watch));
    assert_true(send_unwatch(&owner_channel, watch));
    assert_false(send_unwatch(&owner_channel, watch));
}

static void test_import_commits_the_preview_and_not_the_file(void **state)
{
    (void)state;
    char *text = mrw_export(workspace, "w.code-workspace", nullptr);
    create_file("app/w.code-workspace", text);
    free(text);
    assert_ok(mrw_remove(workspace, "1", nullptr));

    mrw_import *import = mrw_import_preview(workspace, "w.code-workspace", nullptr);
    assert_int_equal(import->additions, 1);
    assert_int_equal(import->entries[0]->skipped, MRW_E_EQUALS_PRIMARY);
    assert_int_equal(mrw_has_records(workspace, nullptr), 0);
    create_file("app/w.code-workspace", "{\"folders\":[{\"path\":\"../other\"}]}");
    assert_ok(mrw_import_commit(workspace, import, nullptr));
    mrw_import_free(import);

    mrw_listing *listing = mrw_list(workspace, nullptr);
    assert_string_equal(mrw_listing_record(listing, MRW_KIND_ROOT, 0)->recorded_path,
                        FIXTURE_PATH("lib"));
    assert_null(mrw_listing_record(listing, MRW_KIND_ROOT, 1));
    mrw_listing_free(listing);
}

int main(void)
{
    const struct CMUnitTest tests[] = {
        FIXTURE_TEST(test_topology_and_route_report_the_root),
        FIXTURE_TEST(test_instructions_follow_the_ledger),
        FIXTURE_TEST(test_browsing_lists_stats_and_reads),
        FIXTURE_TEST(test_a_revocation_discards_the_listing_in_flight),
        FIXTURE_TEST(test_watch_emits_events_until_its_root_is_revoked),
        FIXTURE_TEST(test_only_the_owning_connection_can_unwatch),
        FIXTURE_TEST(test_import_commits_the_preview_and_not_the_file),
    };
    return cmocka_run_group_tests(tests, nullptr, nullptr);
}
