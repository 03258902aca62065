/* The implementation shared by the commands that replace a file. */
#pragma once

#include <mrw/fence.h>

#include "cli/command.h"

extern const struct option_spec option_if_version;

/* Changes the first operand's file through the fence, with mrw_write_options `flags`. Replaces
 * `old_text` with `new_text`, or the whole content with stdin if `old_text` is nullptr. */
int change_file(struct invocation *invocation, unsigned flags, const char *old_text,
                const char *new_text, struct error *err);
/* Prints a notice unless `link_count`, the number of hard links detached from `path`, is 0. */
void print_detached_links(const char *path, size_t link_count);
