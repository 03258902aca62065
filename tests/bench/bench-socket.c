/* Benchmarks of the daemon's socket, in the workspace of the cwd. LABEL is appended to each row.
 *   bench-socket query LABEL          `records`, single and pipelined, against an echo server
 *   bench-socket methods LABEL EXTRA  every method; EXTRA is a directory that can be added
 *   bench-socket cold LABEL PEER...   `mrw run` with daemon autostart, against the PEER command */
#include <fcntl.h>
#include <stdio.h>
#include <string.h>
#include <sys/socket.h>
#include <sys/wait.h>

#include "base/file.h"
#include "bench/bench.h"
#include "client/rpc.h"
#include "context/workspace_file/export.h"
#include "support/daemon_client.h"

constexpr int PIPELINE_DEPTH = 128;
constexpr int PATH_DEPTH = 40;

static char primary[PATH_MAX];
static const char *label;

/* `count` request lines for the blocking socket `fd`. Each gets one response line. */
struct exchange {
    int fd;
    struct string_buffer lines;
    int count;
};

/* Sends the requests and reads every response. Returns the last chunk read. */
static const char *exchange_lines(const struct exchange *exchange)
{
    static char buffer[256 * 1024];
    ssize_t size = 0;

    if (write_all(exchange->fd, exchange->lines.data, exchange->lines.length) < 0)
        exit_with_error("cannot send %d requests", exchange->count);
    for (int remaining = exchange->count; remaining > 0;) {
        size = read(exchange->fd, buffer, sizeof(buffer) - 1);
        if (size <= 0)
            exit_with_error("connection closed with %d responses pending", remaining);
        for (const char *cursor = buffer; (cursor = memchr(cursor, '\n', buffer + size - cursor));
             cursor++)
            remaining--;
    }
    buffer[size] = '\0';
    return buffer;
}

static void run_exchange(void *exchange)
{
    exchange_lines(exchange);
}

static void add_line(struct exchange *exchange, const char *method, const char *members)
{
    buffer_printf(
        &exchange->lines,
        "{\"jsonrpc\":\"2.0\",\"id\":%d,\"method\":\"%s\",\"params\":{\"primary\":\"%s\"%s%s}}\n",
        ++exchange->count, method, primary, *members ? "," : "", members);
}

static int make_blocking(int fd)
{
    fcntl(fd, F_SETFL, 0);
    return fd;
}

static int start_echo_server(void)
{
    char buffer[4096];
    int fds[2];

    if (socketpair(AF_UNIX, SOCK_STREAM, 0, fds) < 0)
        exit_with_error("socketpair failed");
    if (fork() == 0) {
        close(fds[0]);
        for (ssize_t size; (size = read(fds[1], buffer, sizeof(buffer))) > 0;)
            write_all(fds[1], buffer, size);
        _exit(0);
    }
    close(fds[1]);
    return fds[0];
}

static void report_row(const char *name, const struct benchmark *measured,
                       const struct benchmark *peer)
{
    char row[128];

    snprintf(row, sizeof(row), "%s, %s", name, label);
    bench_report(row, measured, peer);
}

/* Exits on an error response, so that the error path is not measured by mistake. */
static void require_success(const struct exchange *exchange)
{
    const char *response = exchange_lines(exchange);

    if (strstr(response, "\"error\":"))
        exit_with_error("%s%s", exchange->lines.data, response);
}

static void bench_query(void)
{
    struct exchange echo = {.fd = start_echo_server()};
    struct exchange single = {.fd = make_blocking(connect_to_daemon().fd)};
    struct exchange pipelined = {.fd = single.fd};

    add_line(&echo, "records", "");
    add_line(&single, "records", "");
    while (pipelined.count < PIPELINE_DEPTH)
        add_line(&pipelined, "records", "");
    require_success(&single);

    struct benchmark benchmarks[] = {
        {.name = "mrw", .run = run_exchange, .argument = &single},
        {.name = "echo round trip", .run = run_exchange, .argument = &echo},
        {.name = "mrw", .run = run_exchange, .argument = &pipelined},
    };
    bench_measure(benchmarks, COUNT_OF(benchmarks), 101, 20);
    benchmarks[2].median_us /= PIPELINE_DEPTH;
    report_row("records round trip", &benchmarks[0], &benchmarks[1]);
    report_row("records pipelined", &benchmarks[2], &benchmarks[1]);
    close(echo.fd);
    wait(nullptr);
}

static void fetch_scope(void *client)
{
    struct error err;
    AUTO_CONFIG struct config *config = client_fetch_config(client, primary, nullptr, &err);

    REQUIRE(config, &err);
}

static void connect_and_subscribe(void *client)
{
    REQUIRE_CALL(client, "subscribe", "{\"primary\":\"%s\"}", primary);
}

static void connect_and_watch(void *client)
{
    REQUIRE_CALL(client, "files.watch", "{\"primary\":\"%s\"}", primary);
}

/* Baseline for a mutation: replaces a small file with fsync and rename. */
static void replace_file(void *unused)
{
    (void)unused;
    AUTO_CLOSE int file = open_checked("../replaced.new", O_WRONLY | O_CREAT | O_TRUNC);
    AUTO_CLOSE int directory = open_checked("..", O_RDONLY);

    if (write_all(file, primary, strlen(primary)) < 0 || fsync(file) < 0 ||
        rename("../replaced.new", "../replaced") < 0 || fsync(directory) < 0)
        exit_with_error("cannot replace ../replaced");
}

/* One output row: a request and, for a mutation, the request that reverts it. */
struct row {
    const char *method, *members, *undo_method, *undo_members;
    const char *name; /* defaults to `method` */
};

static void bench_method(int fd, const struct row *row)
{
    struct exchange exchange = {.fd = fd};
    bool is_mutation = row->undo_method != nullptr;
    struct benchmark benchmarks[] = {
        {.name = "mrw", .run = run_exchange, .argument = &exchange},
        {.name = "write+fsync+rename", .run = replace_file},
    };

    add_line(&exchange, row->method, row->members);
    if (is_mutation)
        add_line(&exchange, row->undo_method, row->undo_members);
    require_success(&exchange);
    bench_measure(benchmarks, 1 + is_mutation, 21, 1);
    benchmarks[0].median_us /= exchange.count;
    report_row(row->name ? row->name : row->method, &benchmarks[0],
               is_mutation ? &benchmarks[1] : nullptr);
    buffer_clear(&exchange.lines);
}

static void write_file(const char *path, const char *text)
{
    AUTO_CLOSE int fd = open(path, O_WRONLY | O_CREAT | O_TRUNC, 0600);

    if (fd < 0 || !text || write_all(fd, text, strlen(text)) < 0)
        exit_with_error("cannot write %s", path);
}

/* Creates a 200-line file in `directory`. Returns its "path" JSON member. */
static const char *create_sample_file(struct arena *arena, const char *directory)
{
    const char *path = arena_format(arena, "%s/file", directory);
    AUTO_BUFFER struct string_buffer lines = {};

    for (int i = 0; i < 200; i++)
        buffer_printf(&lines, "line %d of a file that is read through the socket\n", i);
    if (make_directories(directory, 0700) < 0)
        exit_with_error("cannot create directory %s", directory);
    write_file(path, lines.data);
    return arena_format(arena, "\"path\":\"%s\"", path);
}

static void bench_each_method(int fd, const struct config *config, const char *extra_directory)
{
    AUTO_ARENA struct arena arena = {};
    const struct record_list *roots = &config->lists[MRW_KIND_ROOT];
    const char *root = roots->items[roots->count - 1].path, *deep = root;
    struct error err;

#define MEMBERS(...) arena_format(&arena, __VA_ARGS__)
    for (int i = 0; i < PATH_DEPTH; i++)
        deep = arena_format(&arena, "%s/level", deep);
    const char *file = create_sample_file(&arena, root),
               *deep_file = create_sample_file(&arena, deep);
    const char *paths = MEMBERS("\"paths\":[\"%s\"]", extra_directory);
    const char *remove_paths = MEMBERS("%s,\"remove\":true", paths);
    const char *team_file = "\"file\":\"team.code-workspace\"";
    AUTO_WORKSPACE_EXPORT struct workspace_export exported = {};
    workspace_export_merge(&exported, config, "team.code-workspace", &err);
    write_file("team.code-workspace", exported.text);

    const struct row rows[] = {
        {"hello", .members = ""},
        {"status", .members = ""},
        {"scope", .members = ""},
        {"find", .members = "\"root\":1"},
        {"add.check", .members = roots->count < RECORDS_MAX
                                     ? MEMBERS("\"roots\":[{\"path\":\"%s\"}]", extra_directory)
                                     : "\"roots\":[]"},
        {"workspaces", .members = ""},
        {"context", .members = ""},
        {"instructions", .members = ""},
        {"instructions", MEMBERS("\"touched\":[\"%s\"]", deep), .name = "instructions, deep touch"},
        {"route", .members = file},
        {"route", deep_file, .name = "route, deep"},
        {"route", MEMBERS("\"path\":\"%s/new/new/file\"", deep), .name = "route, deep and new"},
        {"files.stat", .members = file},
        {"files.stat", deep_file, .name = "files.stat, deep"},
        {"files.read", .members = file},
        {"files.read", deep_file, .name = "files.read, deep"},
        {"files.list", .members = MEMBERS("\"path\":\"%s\"", root)},
        {"files.list", MEMBERS("\"path\":\"%s\"", deep), .name = "files.list, deep"},
        {"import.preview", .members = team_file},
        {"export", .members = team_file},
        {"remove", MEMBERS("\"roots\":[\"%s\"]", root), "add",
         MEMBERS("\"roots\":[{\"path\":\"%s\"}]", root), .name = "remove or add"},
        {"alias", "\"root\":1,\"alias\":\"a\"", "alias", .undo_members = "\"root\":1"},
        {"move", "\"root\":1,\"position\":1", "move", .undo_members = "\"root\":1,\"position\":1"},
        {"access", "\"root\":1,\"access\":\"read-only\"", "access",
         .undo_members = "\"root\":1,\"access\":\"inherit\""},
        {"protect", paths, "protect", .undo_members = remove_paths},
        {"allow", paths, "allow", .undo_members = remove_paths},
        {"cap", "\"tools\":[\"t\"]", "cap", .undo_members = "\"tools\":[\"t\"],\"remove\":true"},
    };
    for (size_t i = 0; i < COUNT_OF(rows); i++)
        bench_method(fd, &rows[i]);
}

static void bench_methods(const char *extra_directory)
{
    AUTO_CLIENT struct client *client = create_client();
    AUTO_CHANNEL struct channel channel = CHANNEL_CLOSED;
    AUTO_JSON cJSON *params = cJSON_Parse("{\"roots\":[]}");
    struct error err;

    /* An empty `remove` authenticates this connection for mutations. */
    json_put_string(params, "primary", primary);
    AUTO_JSON cJSON *auth_result = client_open_channel(client, "remove", params, &channel, &err);
    AUTO_CONFIG struct config *config = client_fetch_config(client, primary, nullptr, &err);
    REQUIRE(auth_result && config, &err);

    struct benchmark connecting[] = {
        {.name = "mrw", .run = fetch_scope, .argument = client},
        {.name = "mrw", .run = connect_and_subscribe, .argument = client},
        {.name = "mrw", .run = connect_and_watch, .argument = client},
    };
    bench_measure(connecting, COUNT_OF(connecting), 51, 5);
    report_row("connect, records and parse", &connecting[0], nullptr);
    report_row("connect and subscribe", &connecting[1], nullptr);
    report_row("connect and files.watch", &connecting[2], nullptr);
    bench_each_method(make_blocking(channel.fd), config, extra_directory);
}

static void stop_daemon(void *unused)
{
    AUTO_CLIENT struct client *client = create_client();
    AUTO_CHANNEL struct channel channel = CHANNEL_CLOSED;
    struct error err;

    (void)unused;
    client_disable_autostart(client);
    AUTO_JSON cJSON *result = client_open_channel(client, "stop", nullptr, &channel, &err);
    REQUIRE(result ? client_wait_for_exit(&channel, &err) == 0 : err.code == MRW_E_MISSING, &err);
}

static void bench_cold_start(char **peer)
{
    char *mrw_argv[] = {"mrw", "run", "--", "/bin/true", nullptr};
    /* In either iteration order, the daemon is stopped between two `mrw run` calls. */
    struct benchmark benchmarks[] = {
        {.name = "stop", .run = stop_daemon},
        {.name = "mrw", .run = bench_run_argv, .argument = mrw_argv},
        {.name = "stop", .run = stop_daemon},
        {.name = "one bwrap launch", .run = bench_run_argv, .argument = peer},
    };

    bench_measure(benchmarks, COUNT_OF(benchmarks), 41, 1);
    report_row("run with no daemon", &benchmarks[1], &benchmarks[3]);
}

int main(int argc, char **argv)
{
    const char *mode = argc > 2 && getcwd(primary, sizeof(primary)) ? argv[1] : "";

    label = argc > 2 ? argv[2] : "";
    if (strcmp(mode, "query") == 0)
        bench_query();
    else if (strcmp(mode, "methods") == 0 && argc == 4)
        bench_methods(argv[3]);
    else if (strcmp(mode, "cold") == 0 && argc > 3)
        bench_cold_start(argv + 3);
    else
        exit_with_error("usage: bench-socket query|methods|cold LABEL [ARGUMENT...]");
    return 0;
}
