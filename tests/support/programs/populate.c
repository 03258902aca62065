/* populate DIRECTORY COUNT: writes the stored files of COUNT workspaces below DIRECTORY, each with
 * one root, directly into $MRW_HOME. Adding them through the daemon would cost an fsync each. */
#include <stdio.h>
#include <string.h>

#include "daemon/sha256.h"
#include "support/daemon_client.h"

int main(int argc, char **argv)
{
    char primary[PATH_MAX], digest[SHA256_HEX_SIZE], path[PATH_MAX];
    const char *state_dir = getenv("MRW_HOME");
    struct error err;

    if (argc != 3 || !state_dir)
        exit_with_error("usage: populate DIRECTORY COUNT");
    REQUIRE(sha256_load(&err) == 0, &err);
    for (int i = 0; i < parse_int_checked(argv[2]); i++) {
        snprintf(primary, sizeof(primary), "%s/project-%d", argv[1], i);
        sha256_hex(primary, strlen(primary), digest);
        snprintf(path, sizeof(path), "%s/workspaces/%s.json", state_dir, digest);
        FILE *file = fopen(path, "we");
        if (!file)
            exit_with_error("cannot write %s", path);
        fprintf(file,
                "{\"version\":1,\"primary\":\"%s\",\"roots\":[{\"id\":\"a%d\",\"path\":\"%s-lib\","
                "\"recordedPath\":\"%s-lib\",\"access\":\"inherit\"}]}\n",
                primary, i, primary, primary);
        fclose(file);
    }
    return 0;
}
