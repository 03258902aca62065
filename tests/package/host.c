/* host PRIMARY ROOT OTHER: adds ROOT, writes a file in it, and checks that a write in OTHER is
 * denied. */
#include <mrw/mrw.h>
#include <stdio.h>

static int write_file_in(mrw_workspace *workspace, const char *directory, mrw_error **error)
{
    char path[4096];
    snprintf(path, sizeof(path), "%s/file", directory);
    return mrw_write(workspace, NULL, path, "written", 7, NULL, error);
}

int main(int argc, char *argv[])
{
    if (argc != 4)
        return 2;
    mrw_error *error = NULL;
    mrw_workspace *workspace = mrw_workspace_open(argv[1], NULL, &error);
    bool passed =
        workspace && mrw_add(workspace, argv[2], NULL, MRW_ACCESS_INHERIT, 0, &error) == 0 &&
        write_file_in(workspace, argv[2], &error) == 0 &&
        write_file_in(workspace, argv[3], &error) < 0 && mrw_error_code(error) == MRW_E_DENIED;
    if (error)
        printf("%s: %s\n", argv[0], mrw_error_message(error));
    mrw_error_free(error);
    mrw_workspace_close(workspace);
    return !passed;
}
