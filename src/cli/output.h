/* Terminal and JSON output. Pass a path, alias or file content through ESCAPED() before printf().
 */
#pragma once

#include <stdio.h>

#include "base/escape.h"
#include "json/json.h"

enum style {
    STYLE_PLAIN,
    STYLE_BOLD,
    STYLE_DIM,
    STYLE_SUCCESS,
    STYLE_WARNING,
    STYLE_ERROR,
};

/* fprintf() to stdout or stderr, with `style` if `stream` is a terminal and NO_COLOR is unset. */
void print_styled(FILE *stream, enum style style, const char *format, ...) PRINTF_LIKE(3, 4);
/* Prints "mrw: CODE: message" and the hint to stderr. */
void print_error(const struct error *err);
/* Calls print_error(), also prints `err` to stdout if `json`, and returns its exit status. */
int report_command_error(const struct error *err, bool json);
/* Prints "mrw: " and the escaped message to stderr. */
void print_notice(const char *format, ...) PRINTF_LIKE(1, 2);
/* Prints `value` on one line and frees it; nullptr is reported as an allocation failure. Control
 * characters are written as \u escapes, and invalid UTF-8 bytes as U+FFFD. */
int print_json(cJSON *value, struct error *err);
/* Prints `path` and a newline: unmodified for scripts, or escaped if stdout is a terminal. */
void print_path(const char *path);
/* Flushes stdout. Fails if this or any earlier write to it failed. */
int flush_stdout(struct error *err);
/* Returns `argv` as a shell-quoted command line, or nullptr if allocation fails. */
[[nodiscard]] char *format_shell_command(char *const argv[]);
