/* Issues and verifies challenges: see write_proof.h. */
#include "daemon/server/write_proof.h"

#include <stdio.h>

#include "base/file.h"
#include "daemon/server/server.h"
#include "daemon/store/state_directory.h"

/* Whether a process has a write lock on exactly the byte for `digits`. That requires a descriptor
 * that is open for writing, and only a write lock conflicts with the read lock queried here. */
static bool is_challenge_locked(const char *digits)
{
    const struct flock expected = proof_get_lock_range(digits, F_RDLCK);
    struct flock actual = expected;

    AUTO_CLOSE int fd =
        openat(daemon_dir.temp_fd, PROOF_LOCK_NAME, O_WRONLY | O_NOFOLLOW | O_NONBLOCK | O_CLOEXEC);
    return fd >= 0 && fcntl(fd, F_GETLK, &actual) == 0 && actual.l_type == F_WRLCK &&
           actual.l_start == expected.l_start && actual.l_len == expected.l_len;
}

int check_write_proof(struct connection *connection, char challenge[CHALLENGE_PATH_SIZE],
                      struct error *err)
{
    char *name = connection->challenge;

    if (!connection->has_write_proof && *name)
        connection->has_write_proof =
            unlinkat(daemon_dir.temp_fd, name, 0) == 0 || is_challenge_locked(name);
    if (connection->has_write_proof)
        return 0;
    /* If the state directory was replaced, the shutdown makes the client connect to a successor. */
    if (*name)
        server_check_state_directory();
    else if (generate_random_hex(name, sizeof(connection->challenge)) < 0)
        return fail_errno(err, "cannot generate a write-access challenge");

    sprintf(challenge, TEMP_DIRECTORY_NAME "/%s", name);
    fail(err, MRW_E_CONFINED, "the method requires write access to the state directory");
    return hint(err, "create the \"challenge\" path in the state directory, and retry");
}
