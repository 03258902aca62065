/* bench-context instructions JOB FILE...: compares mrw_instructions() on unchanged files with
 * reading and hashing each FILE with the same SHA-256.
 * bench-context browse JOB DIRECTORY: times topology, routing and listing on DIRECTORY in a
 * root. */
#include <dirent.h>
#include <fcntl.h>
#include <mrw/mrw.h>
#include <stdio.h>
#include <string.h>

#include "base/os.h"
#include "bench/bench.h"
#include "context/instructions/ledger.h"
#include "daemon/sha256.h"
#include "support/daemon_client.h"

static mrw_workspace *workspace;
static struct channel channel;

static void require_success(bool condition, const char *operation)
{
    if (condition)
        return;
    fprintf(stderr, "bench-context: %s failed\n", operation);
    exit(1);
}

static void call_library(void *ledger)
{
    mrw_delivery *delivery =
        mrw_instructions(workspace, &(mrw_instruction_options){.ledger = ledger}, nullptr);
    require_success(delivery && !*delivery->text, "mrw_instructions");
    mrw_delivery_free(delivery);
}

/* Sends `line` on a persistent connection, like a host that does not use the library. */
static void call_socket(void *line)
{
    AUTO_JSON cJSON *response = nullptr;
    struct error err;

    require_success(channel_send(&channel, line, DEADLINE_NEVER, &err) > 0 &&
                        channel_receive(&channel, DEADLINE_NEVER, &response, &err) > 0 &&
                        json_get(response, "result"),
                    "the instructions method");
}

/* Returns false if `name` cannot be opened in `directory`. */
static bool read_and_hash(int directory, const char *name)
{
    static char content[1 << 20];
    char digest[SHA256_HEX_SIZE];

    AUTO_CLOSE int fd = openat(directory, name, O_RDONLY | O_CLOEXEC);
    if (fd < 0)
        return false;
    ssize_t length = read(fd, content, sizeof(content));
    require_success(length > 0, name);
    sha256_hex(content, length, digest);
    return true;
}

/* Baseline without the ledger's stat cache: opens each root and hashes each instruction file
 * name. */
static void hash_all_candidates(void *listing)
{
    const mrw_record *root;
    for (size_t i = 0; (root = mrw_listing_record(listing, MRW_KIND_ROOT, i)); i++) {
        AUTO_CLOSE int directory = os_open_nofollow(root->path, OS_OPEN_DIRECTORY, 0);
        require_success(directory >= 0, root->path);
        for (size_t name = 0; name < INSTRUCTION_NAME_COUNT; name++)
            read_and_hash(directory, INSTRUCTION_NAMES[name]);
    }
}

/* Baseline that hashes only `files`. It detects neither a new file nor a redirected root. */
static void hash_known_files(void *files)
{
    for (char **file = files; *file; file++)
        require_success(read_and_hash(AT_FDCWD, *file), *file);
}

static void time_instructions(const char *row_name, char **files)
{
    struct error err;
    require_success(sha256_load(&err) == 0, "loading SHA-256");
    mrw_delivery *first = mrw_instructions(workspace, nullptr, nullptr);
    AUTO_JSON cJSON *params = cJSON_CreateObject();
    require_success(first && json_put_string(params, "ledger", first->ledger) &&
                        json_put_string(params, "primary", mrw_workspace_primary(workspace)),
                    "the first call");
    AUTO_BUFFER struct string_buffer line = {};
    buffer_append(&line, "{\"jsonrpc\":\"2.0\",\"id\":1,\"method\":\"instructions\",\"params\":");
    buffer_append_json(&line, params);
    buffer_append(&line, "}\n");
    mrw_listing *listing = mrw_list(workspace, nullptr);
    require_success(listing, "listing the roots");
    channel = connect_to_daemon();

    struct benchmark benchmarks[] = {
        {"library", call_library, .argument = (void *)first->ledger},
        {"socket", call_socket, .argument = &line},
        {"hash uncached", hash_all_candidates, .argument = listing},
        {"hash known files", hash_known_files, .argument = files},
    };
    bench_measure(benchmarks, COUNT_OF(benchmarks), 101, 10);
    bench_report(row_name, &benchmarks[0], &benchmarks[2]);
    bench_report(row_name, &benchmarks[0], &benchmarks[3]);
    bench_report(row_name, &benchmarks[1], &benchmarks[2]);
    channel_close(&channel);
    mrw_listing_free(listing);
    mrw_delivery_free(first);
}

static void call_topology(void *unused)
{
    (void)unused;
    AUTO_FREE char *text = mrw_topology(workspace, nullptr, nullptr);
    require_success(text, "mrw_topology");
}

static void call_route(void *path)
{
    mrw_owner *owner = mrw_route(workspace, path, nullptr);
    require_success(owner, "mrw_route");
    mrw_owner_free(owner);
}

static void call_list(void *path)
{
    mrw_directory *directory = mrw_browse_list(workspace, nullptr, path, nullptr, 0, nullptr);
    require_success(directory, "mrw_browse_list");
    mrw_directory_free(directory);
}

static void scan_and_sort_directory(void *path)
{
    struct dirent **entries;
    int count = scandir(path, &entries, nullptr, alphasort);
    require_success(count >= 0, "scandir");
    while (count > 0)
        free(entries[--count]);
    free(entries);
}

static void time_browsing(const char *row_name, char *directory)
{
    struct benchmark lookups[] = {
        {"mrw_topology", .run = call_topology},
        {"mrw_route", call_route, .argument = directory},
    };
    struct benchmark listings[] = {
        {"mrw_browse_list", call_list, .argument = directory},
        {"scandir, sorted", scan_and_sort_directory, .argument = directory},
    };
    bench_measure(lookups, COUNT_OF(lookups), 101, 10);
    bench_report("topology", &lookups[0], nullptr);
    bench_report("route", &lookups[1], nullptr);
    bench_measure(listings, COUNT_OF(listings), 11, 1);
    bench_report(row_name, &listings[0], &listings[1]);
}

int main(int argc, char **argv)
{
    AUTO_FREE char *cwd = getcwd(nullptr, 0);

    require_success(argc >= 4, "reading the arguments");
    workspace = mrw_workspace_open(cwd, nullptr, nullptr);
    require_success(workspace, "opening the workspace");
    if (strcmp(argv[1], "instructions") == 0)
        time_instructions(argv[2], argv + 3);
    else
        time_browsing(argv[2], argv[3]);
    mrw_workspace_close(workspace);
    return 0;
}
