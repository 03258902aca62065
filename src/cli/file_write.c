#include "cli/file_write.h"

#include <signal.h>

#include "cli/operands.h"
#include "cli/output.h"
#include "fence/edit.h"
#include "fence/write.h"

const struct option_spec option_if_version = {
    "if-version", "VERSION", .help = "fail unless the file has this version, as printed by --json"};

static volatile sig_atomic_t received_signal;

/* Closing stdin makes the next read fail, so that the fence removes its temporary file. */
static void handle_signal(int signal_number)
{
    received_signal = signal_number;
    close(STDIN_FILENO);
}

static void install_signal_handlers()
{
    static const int signals[] = {SIGINT, SIGTERM, SIGHUP};

    for (size_t i = 0; i < COUNT_OF(signals); i++)
        if (signal(signals[i], handle_signal) == SIG_IGN)
            signal(signals[i], SIG_IGN);
}

void print_detached_links(const char *path, size_t link_count)
{
    if (link_count > 0)
        print_notice("%s is now a separate file: %zu other hard %s the old content", path,
                     link_count, link_count == 1 ? "link keeps" : "links keep");
}

int change_file(struct invocation *invocation, unsigned flags, const char *old_text,
                const char *new_text, struct error *err)
{
    AUTO_POLICY_REF struct policy_ref ref = {};
    char path[PATH_MAX];
    mrw_file_version version;
    mrw_write_result result = {};
    const mrw_write_options options = {
        .flags = flags,
        .if_version = option_get_value(invocation, &option_if_version),
        .new_version = &version,
    };

    if (expand_path_operand(path, invocation->operands[0], err) < 0 ||
        invocation_get_policy(invocation, &ref, err) < 0)
        return -1;
    if (!old_text && isatty(STDIN_FILENO))
        print_notice("reading the content from the terminal; end it with Ctrl+D");
    install_signal_handlers();
    int count = old_text ? fence_edit(ref.policy, path, old_text, new_text, &options, &result, err)
                         : fence_write_from(ref.policy, path, STDIN_FILENO, &options, &result, err);
    if (received_signal) {
        signal(received_signal, SIG_DFL);
        raise(received_signal);
    }
    /* The fence's own hints do not mention command-line options. */
    if (count < 0 && old_text && err->code == MRW_E_AMBIGUOUS)
        return hint(err, "include more context in --old, or pass --all");
    if (count < 0 && !old_text && err->sys == ENOENT)
        return hint(err, "create the directory first, or pass --parents");
    if (count < 0)
        return -1;

    print_detached_links(path, result.detached_link_count);
    if (!invocation->json)
        return 0;
    AUTO_JSON cJSON *report = cJSON_CreateObject();
    bool ok = json_put_string(report, "path", invocation->operands[0]) &&
              json_put_string(report, "version", version.text) &&
              json_put_integer(report, "detachedLinks", (int64_t)result.detached_link_count) &&
              (!old_text || json_put_integer(report, "replacements", count));
    return print_json(ok ? TAKE(report) : nullptr, err);
}
