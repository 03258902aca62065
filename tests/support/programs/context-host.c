/* Operations that the shell tests of browsing and instructions need.
 *
 *     context-host request METHOD PARAMS     calls METHOD for the workspace of the cwd
 *     context-host fill DIR COUNT LENGTH     creates COUNT entries with LENGTH-byte names in DIR */
#include "support/checked.h"

#include <fcntl.h>
#include <limits.h>
#include <mrw/mrw.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <unistd.h>

static int send_request(const char *method, const char *params)
{
    char cwd[PATH_MAX], executable[PATH_MAX];
    mrw_error *error = nullptr;

    snprintf(executable, sizeof(executable), "%s/bin/mrw", getenv("MRW_BUILD"));
    mrw_workspace *workspace = mrw_workspace_open(getcwd(cwd, sizeof(cwd)),
                                                  &(mrw_options){.executable = executable}, &error);
    char *result = workspace ? mrw_request(workspace, method, params, &error) : nullptr;
    int status = result ? 0 : 1;
    if (result)
        puts(result);
    else
        fprintf(stderr, "mrw: %s: %s\n", mrw_code_name(mrw_error_code(error)),
                mrw_error_message(error));
    free(result);
    mrw_error_free(error);
    mrw_workspace_close(workspace);
    return status;
}

/* Most entries are hard links, which are faster to create than files. */
static int fill_directory(const char *directory, long count, int length)
{
    char name[NAME_MAX + 1], file[NAME_MAX + 1] = "";

    if (chdir(directory) < 0)
        return 1;
    for (long i = 0; i < count; i++) {
        snprintf(name, sizeof(name), "%0*ld", length, i);
        if (link(file, name) == 0)
            continue;
        if (close(creat(name, 0666)) < 0)
            return 1;
        memcpy(file, name, sizeof(file));
    }
    return 0;
}

int main(int argc, char **argv)
{
    if (argc == 5 && strcmp(argv[1], "fill") == 0)
        return fill_directory(argv[2], parse_int_checked(argv[3]), parse_int_checked(argv[4]));
    return argc == 4 && strcmp(argv[1], "request") == 0 ? send_request(argv[2], argv[3]) : 2;
}
