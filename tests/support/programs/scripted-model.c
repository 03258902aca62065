/* scripted-model DIRECTORY COMMAND...
 *
 * Runs COMMAND while serving a mock model API for Claude Code and Codex on 127.0.0.1:18080, and
 * exits with its status. DIRECTORY/script has one {"name","input"} tool call per line. Each request
 * that offers tools is saved as DIRECTORY/request-N.json and receives the next call, or the text
 * "done" after the last. The optional "before" member is a shell command that runs first, to
 * simulate a user action. /oauth/token refreshes any token. */
#include <arpa/inet.h>
#include <cJSON.h>
#include <err.h>
#include <fcntl.h>
#include <limits.h>
#include <poll.h>
#include <signal.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <strings.h>
#include <sys/socket.h>
#include <sys/wait.h>
#include <unistd.h>

constexpr int PORT = 18080;

static const char *directory;
static FILE *script;
static int request_count;

static FILE *open_in_directory(const char *name, const char *mode)
{
    char path[PATH_MAX];
    snprintf(path, sizeof path, "%s/%s", directory, name);
    FILE *file = fopen(path, mode);
    if (!file)
        err(1, "%s", path);
    return file;
}

/* Saves `request` and returns the script's next tool call, or NULL. */
static cJSON *read_next_tool_call(const char *request)
{
    char name[32], line[16384];
    snprintf(name, sizeof name, "request-%d.json", ++request_count);
    FILE *request_file = open_in_directory(name, "we");
    fputs(request, request_file);
    fclose(request_file);

    cJSON *call = fgets(line, sizeof line, script) ? cJSON_Parse(line) : nullptr;
    const char *before = cJSON_GetStringValue(cJSON_GetObjectItem(call, "before"));
    // NOLINTNEXTLINE(bugprone-command-processor): "before" is a shell command of the test
    if (before && system(before) != 0)
        errx(1, "the \"before\" command failed: %s", before);
    return call;
}

/* Returns the "input" of `call` as a JSON string literal. Other JSON types are serialized first. */
static char *quote_tool_input(const cJSON *call)
{
    const cJSON *input = cJSON_GetObjectItem(call, "input");
    char *text = cJSON_PrintUnformatted(input);
    if (cJSON_IsString(input))
        return text;
    cJSON *string = cJSON_CreateString(text);
    char *quoted = cJSON_PrintUnformatted(string);
    cJSON_Delete(string);
    free(text);
    return quoted;
}

#define WRITE_EVENT(out, type, members, ...) \
    fprintf(out, "event: " type "\ndata: {\"type\":\"" type "\"" members "}\n\n", ##__VA_ARGS__)

static void write_claude_response(FILE *out, const cJSON *call, const char *name, const char *input)
{
    WRITE_EVENT(out, "message_start",
                ",\"message\":{\"id\":\"msg_%d_%d\",\"type\":\"message\",\"role\":\"assistant\","
                "\"model\":\"scripted\",\"content\":[],\"usage\":{\"input_tokens\":1}}",
                getpid(), request_count);
    if (call) {
        WRITE_EVENT(out, "content_block_start",
                    ",\"index\":0,\"content_block\":{\"type\":\"tool_use\",\"id\":\"toolu_%d_%d\","
                    "\"name\":\"%s\",\"input\":{}}",
                    getpid(), request_count, name);
        WRITE_EVENT(out, "content_block_delta",
                    ",\"index\":0,\"delta\":{\"type\":\"input_json_delta\",\"partial_json\":%s}",
                    input);
    } else {
        WRITE_EVENT(out, "content_block_start",
                    ",\"index\":0,\"content_block\":{\"type\":\"text\",\"text\":\"\"}");
        WRITE_EVENT(out, "content_block_delta",
                    ",\"index\":0,\"delta\":{\"type\":\"text_delta\",\"text\":\"done\"}");
    }
    WRITE_EVENT(out, "content_block_stop", ",\"index\":0");
    WRITE_EVENT(out, "message_delta",
                ",\"delta\":{\"stop_reason\":\"%s\"},\"usage\":{\"output_tokens\":1}",
                call ? "tool_use" : "end_turn");
    WRITE_EVENT(out, "message_stop", "");
}

static void write_codex_response(FILE *out, const cJSON *call, const char *name, const char *input)
{
    bool freeform = cJSON_IsString(cJSON_GetObjectItem(call, "input"));
    WRITE_EVENT(out, "response.created", ",\"response\":{\"id\":\"resp_%d\"}", request_count);
    if (call)
        WRITE_EVENT(
            out, "response.output_item.done",
            ",\"item\":{\"type\":\"%s\",\"call_id\":\"call_%d_%d\",\"name\":\"%s\",\"%s\":%s}",
            freeform ? "custom_tool_call" : "function_call", getpid(), request_count, name,
            freeform ? "input" : "arguments", input);
    else
        WRITE_EVENT(out, "response.output_item.done",
                    ",\"item\":{\"type\":\"message\",\"role\":\"assistant\","
                    "\"content\":[{\"type\":\"output_text\",\"text\":\"done\"}]}");
    WRITE_EVENT(out, "response.completed", ",\"response\":{\"id\":\"resp_%d\"}", request_count);
}

static void write_response(FILE *out, const char *request_line, const char *body)
{
    static const char header_format[] =
        "HTTP/1.1 %s\r\nConnection: close\r\nContent-Type: %s\r\n\r\n";
    bool is_claude = strstr(request_line, "/messages") && !strstr(request_line, "count_tokens");
    if (strstr(request_line, "/oauth/token")) {
        fprintf(out, header_format, "200 OK", "application/json");
        fputs("{\"access_token\":\"renewed-access\",\"refresh_token\":\"renewed-refresh\"}", out);
    } else if (*body && (is_claude || strstr(request_line, "/responses"))) {
        cJSON *call = strstr(body, "\"tools\":[{") ? read_next_tool_call(body) : nullptr;
        char *input = call ? quote_tool_input(call) : nullptr;
        fprintf(out, header_format, "200 OK", "text/event-stream");
        (is_claude ? write_claude_response : write_codex_response)(
            out, call, cJSON_GetStringValue(cJSON_GetObjectItem(call, "name")), input);
        free(input);
        cJSON_Delete(call);
    } else {
        fprintf(out, header_format, "404 Not Found", "text/plain");
    }
}

static void serve_connection(int connection)
{
    struct timeval timeout = {.tv_sec = 5};
    setsockopt(connection, SOL_SOCKET, SO_RCVTIMEO, &timeout, sizeof timeout);
    int duplicate = connection < 0 ? -1 : dup(connection);
    if (duplicate < 0)
        err(1, "cannot accept a connection");
    FILE *in = fdopen(connection, "r"), *out = fdopen(duplicate, "w");
    if (!in || !out)
        err(1, "fdopen");

    char request_line[1024] = "", header[8192];
    size_t length = 0;
    if (fgets(request_line, sizeof request_line, in))
        while (fgets(header, sizeof header, in) && *header != '\r')
            if (strncasecmp(header, "content-length:", 15) == 0)
                length = strtoul(header + 15, nullptr, 10);
    char *body = calloc(length + 1, 1);
    if (body && !feof(in) && !ferror(in) && fread(body, 1, length, in) == length)
        write_response(out, request_line, body);
    free(body);
    fclose(out);
    fclose(in);
}

int main(int argc, char **argv)
{
    if (argc < 3)
        errx(2, "usage: scripted-model DIRECTORY COMMAND...");
    directory = argv[1];
    script = open_in_directory("script", "re");

    struct sockaddr_in address = {
        .sin_family = AF_INET, .sin_port = htons(PORT), .sin_addr.s_addr = htonl(INADDR_LOOPBACK)};
    int listener = socket(AF_INET, SOCK_STREAM, 0);
    if (listener < 0 || bind(listener, (struct sockaddr *)&address, sizeof address) < 0 ||
        listen(listener, 16) < 0)
        err(1, "listen");

    pid_t child = fork();
    if (child < 0)
        err(1, "fork");
    if (child == 0) {
        close(listener);
        execvp(argv[2], argv + 2);
        err(127, "%s", argv[2]);
    }
    signal(SIGPIPE, SIG_IGN);
    int status;
    while (waitpid(child, &status, WNOHANG) == 0)
        if (poll(&(struct pollfd){.fd = listener, .events = POLLIN}, 1, 20) == 1)
            serve_connection(accept(listener, nullptr, nullptr));
    return WIFEXITED(status) ? WEXITSTATUS(status) : 128 + WTERMSIG(status);
}
