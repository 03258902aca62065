/* traffic COUNT PRIMARY ROOT: sends about COUNT valid and invalid requests, in a typical mix, to
 * the daemon of $MRW_HOME. */
#include <stdio.h>

#include "client/subscription.h"
#include "support/daemon_client.h"

constexpr int REQUESTS_PER_ROUND = 100;

static void expect_error(cJSON *result, const struct error *err, mrw_code code)
{
    if (result || err->code != code)
        exit_with_error("expected error %s, got: %s", error_code_get_name(code),
                        result ? "success" : err->message);
}

static void fetch_records(struct client *client, const char *primary, char *const search[])
{
    struct error err;
    AUTO_CONFIG struct config *config = client_fetch_config(client, primary, search, &err);

    REQUIRE(config, &err);
}

static void run_round(long round, const char *primary, const char *root)
{
    AUTO_CLIENT struct client *client = create_client();
    char unknown[PATH_MAX];
    struct error err;

    REQUIRE(client_get_changes_fd(client, primary, &err) >= 0, &err);
    REQUIRE_CALL(client, "add", "{\"primary\":\"%s\",\"roots\":[{\"path\":\"%s\"}]}", primary,
                 root);
    REQUIRE_CALL(client, "alias", "{\"primary\":\"%s\",\"root\":\"%s\",\"alias\":\"r%ld\"}",
                 primary, root, round);
    if (client_read_changes(client, primary, &err) != (MRW_CHANGED_GRANTS | MRW_CHANGED_DISPLAY))
        exit_with_error("the subscriber of %s did not receive both change flags", primary);

    for (int i = 0; i < 60; i++)
        fetch_records(client, primary, nullptr);
    for (int i = 0; i < 15; i++) {
        snprintf(unknown, sizeof(unknown), "%s/unknown-%ld-%d", primary, round, i);
        fetch_records(client, primary, (char *[]){unknown, nullptr});
        REQUIRE_CALL(client, "scope", "{\"primary\":\"%s\"}", primary);
    }
    REQUIRE_CALL(client, "workspaces", "{}");
    REQUIRE_CALL(client, "status", "{}");
    expect_error(call_daemon(client, &err, "unknown-method", "{}"), &err, MRW_E_USAGE);
    expect_error(call_daemon(client, &err, "scope", "{\"primary\":\"x\"}"), &err,
                 MRW_E_NOT_ABSOLUTE);
    expect_error(
        call_daemon(client, &err, "remove", "{\"primary\":\"%s\",\"roots\":[\"?\"]}", primary),
        &err, MRW_E_NOT_FOUND);
    REQUIRE_CALL(client, "remove", "{\"primary\":\"%s\",\"roots\":[\"%s\"]}", primary, root);
}

int main(int argc, char **argv)
{
    if (argc != 4)
        exit_with_error("usage: traffic COUNT PRIMARY ROOT");
    for (long round = 0; round < parse_int_checked(argv[1]) / REQUESTS_PER_ROUND; round++)
        run_round(round, argv[2], argv[3]);
    return 0;
}
