/* bench-commands LABEL LINE...: compares each space-separated command line with `mrw --version`,
 * which measures process startup. Two commands joined by ";" are timed as one. */
#include <fcntl.h>
#include <stdio.h>
#include <string.h>

#include "base/string_buffer.h"
#include "base/string_list.h"
#include "bench/bench.h"
#include "support/checked.h"

static void run_command_line(void *line)
{
    for (char *rest = strdupa(line), *command; (command = strsep(&rest, ";"));) {
        AUTO_STRING_LIST struct string_list argv = {};
        strlist_add(&argv, "mrw");
        for (const char *argument; (argument = strsep(&command, " "));)
            strlist_add(&argv, argument);
        bench_run_argv(argv.items);
    }
}

int main(int argc, char **argv)
{
    AUTO_CLOSE int stdout_fd = fcntl(STDOUT_FILENO, F_DUPFD_CLOEXEC, 0);
    AUTO_CLOSE int null_fd = open_checked("/dev/null", O_RDWR);

    dup2(null_fd, STDIN_FILENO);
    for (int i = 2; i < argc; i++) {
        struct benchmark pair[] = {{"the command", run_command_line, argv[i], 0},
                                   {"mrw --version", run_command_line, "--version", 0}};
        bool is_all_workspaces = strstr(argv[i], " --all"); /* can take seconds */
        char row_name[64];

        dup2(null_fd, STDOUT_FILENO);
        bench_measure(pair, COUNT_OF(pair), is_all_workspaces ? 3 : 21, 1);
        dup2(stdout_fd, STDOUT_FILENO);
        snprintf(row_name, sizeof(row_name), "%s, %.*s%s%s", argv[1], (int)strcspn(argv[i], " "),
                 argv[i], is_all_workspaces ? " --all" : "",
                 strchr(argv[i], ';') ? " and undo" : "");
        bench_report(row_name, &pair[0], &pair[1]);
    }
    return 0;
}
