#include "cli/prompt.h"

#include <stdio.h>
#include <strings.h>

bool can_prompt(const struct invocation *invocation)
{
    return !invocation->json && isatty(STDIN_FILENO) && isatty(STDOUT_FILENO);
}

bool prompt_confirmation(const char *format, ...)
{
    char response[16];
    va_list arguments;

    va_start(arguments, format);
    vprintf(format, arguments);
    va_end(arguments);
    fputs(" [y/N] ", stdout);
    fflush(stdout);
    return fgets(response, sizeof(response), stdin) &&
           (strcasecmp(response, "y\n") == 0 || strcasecmp(response, "yes\n") == 0);
}
