#include "base/error.h"

#include <stdarg.h>
#include <stdio.h>
#include <string.h>

#include "base/escape.h"

static const struct {
    const char *name;
    const char *summary;
} codes[] = {
    [MRW_OK] = {"ok", "no error"},
    [MRW_E_NOT_ABSOLUTE] = {"not-absolute", "the socket and the library require absolute paths"},
    [MRW_E_UNSUPPORTED_PATH] = {"unsupported-path", "the path is not UTF-8, or is too long"},
    [MRW_E_MISSING] = {"missing", "the path does not exist"},
    [MRW_E_NOT_A_DIRECTORY] = {"not-a-directory", "the path is not a directory"},
    [MRW_E_RESERVED] = {"reserved",
                        "the path would expose the home directory or a state directory"},
    [MRW_E_EQUALS_PRIMARY] = {"equals-primary", "the path is the primary"},
    [MRW_E_PRIMARY_OVERLAP] = {"primary-overlap", "the path contains the primary or is inside it"},
    [MRW_E_DUPLICATE] = {"duplicate", "the record already exists"},
    [MRW_E_NESTED] = {"nested", "the path contains a root or allowance, or is inside one"},
    [MRW_E_TOO_MANY_ROOTS] = {"too-many-roots", "there are already 256 records of that kind"},
    [MRW_E_REDIRECTED] = {"redirected", "the path no longer resolves to the recorded path"},
    [MRW_E_NOT_FOUND] = {"not-found", "no record or running command matches"},
    [MRW_E_AMBIGUOUS] = {"ambiguous", "several records match, or an edit's text occurs twice"},
    [MRW_E_INVALID_ALIAS] =
        {"invalid-alias",
         "the alias is in use, all digits, over 120 characters or has control characters"},
    [MRW_E_DENIED] = {"denied", "the policy does not allow the write"},
    [MRW_E_CONFINED] = {"confined", "a confined process tried to change the registry"},
    [MRW_E_STORAGE_UNAVAILABLE] = {"storage-unavailable",
                                   "the state directory or the workspace's file is unusable"},
    [MRW_E_REGISTRY_CONTENDED] = {"registry-contended", "another daemon locks the state directory"},
    [MRW_E_SANDBOX_UNAVAILABLE] = {"sandbox-unavailable", "no usable provider supports the policy"},
    [MRW_E_DIALECT_UNRECOGNIZED] = {"dialect-unrecognized",
                                    "the host's sandbox command line has an unknown format"},
    [MRW_E_USAGE] = {"usage", "an invalid argument, option or request"},
    [MRW_E_DAEMON_UNAVAILABLE] = {"daemon-unavailable",
                                  "the daemon did not respond, so the policy is unknown"},
    [MRW_E_OUTCOME_UNKNOWN] = {"outcome-unknown", "a change was sent and its response was lost"},
    [MRW_E_UNRESPONSIVE] = {"unresponsive", "a file system operation or a lock timed out"},
    [MRW_E_EXISTS] = {"exists", "the path already exists"},
    [MRW_E_STALE] = {"stale", "the file no longer has the expected version"},
    [MRW_E_NO_MATCH] = {"no-match", "the file does not contain an edit's text"},
    [MRW_E_NOT_A_FILE] = {"not-a-file", "the path is not a regular file"},
    [MRW_E_NOT_TEXT] = {"not-text", "the file is binary or UTF-16"},
    [MRW_E_INVALID_FILE] = {"invalid-file",
                            "a workspace file, ledger, profile or record is invalid"},
    [MRW_E_TOO_LARGE] = {"too-large", "the input exceeds a documented limit"},
    [MRW_E_NO_MEMORY] = {"no-memory", "memory allocation failed"},
    [MRW_E_IO] = {"io", "a system call failed"},
    [MRW_E_REVOCATION_INCOMPLETE] = {"revocation-incomplete",
                                     "the change is stored, but a running command keeps access"},
};

const char *error_code_get_name(mrw_code code)
{
    return (size_t)code < COUNT_OF(codes) ? codes[code].name : "unknown";
}

const char *error_code_get_summary(mrw_code code)
{
    return (size_t)code < COUNT_OF(codes) ? codes[code].summary : nullptr;
}

int error_code_get_exit_status(mrw_code code)
{
    return code == MRW_OK ? 0 : code == MRW_E_USAGE ? 2 : 1;
}

mrw_code error_code_parse(const char *name)
{
    for (size_t code = MRW_OK + 1; name && code < COUNT_OF(codes); code++)
        if (strcmp(codes[code].name, name) == 0)
            return code;
    return MRW_E_IO;
}

static mrw_code map_errno_to_code(int sys)
{
    static const mrw_code errno_codes[] = {[ENOENT] = MRW_E_MISSING,
                                           [ENOTDIR] = MRW_E_NOT_A_DIRECTORY,
                                           [EEXIST] = MRW_E_EXISTS,
                                           [ENOMEM] = MRW_E_NO_MEMORY};
    return (size_t)sys < COUNT_OF(errno_codes) && errno_codes[sys] ? errno_codes[sys] : MRW_E_IO;
}

static void format_escaped(char *out, size_t size, const char *format, va_list arguments)
{
    char raw[ERROR_TEXT_MAX + 8]; /* longer than `out`, so that truncation is marked */

    vsnprintf(raw, sizeof(raw), format, arguments);
    escape_text(out, size, raw);
}

static void reset_fields(struct error *err, mrw_code code, int sys)
{
    err->code = code;
    err->sys = sys;
    err->rule = "";
    err->hint[0] = '\0';
}

void error_set(struct error *err, mrw_code code, const char *format, ...)
{
    if (!err)
        return;
    va_list arguments;
    va_start(arguments, format);
    format_escaped(err->message, sizeof(err->message), format, arguments);
    va_end(arguments);
    reset_fields(err, code, 0);
}

void error_set_errno(struct error *err, const char *format, ...)
{
    if (!err)
        return;
    int sys = errno;
    char cause[128];
    escape_text(cause, sizeof(cause), strerror(sys));

    va_list arguments;
    va_start(arguments, format);
    format_escaped(err->message, sizeof(err->message) - sizeof(cause) - 2, format, arguments);
    va_end(arguments);
    snprintf(strchr(err->message, '\0'), sizeof(cause) + 2, ": %s", cause);
    reset_fields(err, map_errno_to_code(sys), sys);
    if (sys == EMFILE)
        error_set_hint(err, "allow more open files with `ulimit -n`");
    errno = sys;
}

void error_set_hint(struct error *err, const char *format, ...)
{
    if (!err)
        return;
    va_list arguments;
    va_start(arguments, format);
    format_escaped(err->hint, sizeof(err->hint), format, arguments);
    va_end(arguments);
}

int error_set_code(struct error *err, mrw_code code)
{
    if (err)
        err->code = code;
    return -1;
}
