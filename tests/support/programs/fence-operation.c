/* fence-operation OPERATION PATH [PATH]: runs a fenced file operation that the CLI does not expose,
 * in the workspace of the cwd. On failure it prints the error code and the rule. */
#include <fcntl.h>
#include <limits.h>
#include <mrw/mrw.h>
#include <stdio.h>
#include <string.h>
#include <unistd.h>

static int run_operation(mrw_workspace *workspace, const char *operation, char **paths,
                         mrw_error **error)
{
    if (strcmp(operation, "create") == 0)
        return mrw_open(workspace, nullptr, paths[0], O_WRONLY | O_CREAT, 0666, error);
    if (strcmp(operation, "mkdir") == 0)
        return mrw_mkdir(workspace, nullptr, paths[0], 0777, MRW_PARENTS, error);
    if (strcmp(operation, "rename") == 0)
        return mrw_rename(workspace, nullptr, paths[0], paths[1], error);
    if (strcmp(operation, "link") == 0)
        return mrw_link(workspace, nullptr, paths[0], paths[1], error);
    if (strcmp(operation, "unlink") == 0)
        return mrw_unlink(workspace, nullptr, paths[0], error);
    if (strcmp(operation, "remove-tree") == 0)
        return mrw_remove_tree(workspace, nullptr, paths[0], error);
    if (strcmp(operation, "chmod") == 0)
        return mrw_chmod(workspace, nullptr, paths[0], 0700, error);
    if (strcmp(operation, "touch") == 0)
        return mrw_touch(workspace, nullptr, paths[0], error);
    return -1;
}

int main(int argc, char **argv)
{
    char primary[PATH_MAX];
    mrw_error *error = nullptr;

    if (argc < 3 || !getcwd(primary, sizeof(primary)))
        return 2;
    mrw_workspace *workspace = mrw_workspace_open(primary, nullptr, &error);
    int result = workspace ? run_operation(workspace, argv[1], argv + 2, &error) : -1;
    if (error)
        printf("%s %s\n", mrw_code_name(mrw_error_code(error)), mrw_error_rule(error));
    mrw_error_free(error);
    mrw_workspace_close(workspace);
    return result < 0;
}
