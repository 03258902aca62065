#include "base/subprocess.h"

#include <errno.h>
#include <fcntl.h>
#include <spawn.h>

pid_t spawn_process(char *const argv[], char *const envp[], const int streams[3])
{
    posix_spawn_file_actions_t actions;
    pid_t pid;
    int sys = 0;

    if ((errno = posix_spawn_file_actions_init(&actions)))
        return -1;
    for (int fd = 0; !sys && fd < 3; fd++)
        if (streams[fd] >= 0)
            sys = posix_spawn_file_actions_adddup2(&actions, streams[fd], fd);
    /* After the duplications, since a source descriptor can itself be below 3. */
    for (int fd = 0; !sys && fd < 3; fd++)
        if (streams[fd] == SPAWN_DEV_NULL)
            sys = posix_spawn_file_actions_addopen(&actions, fd, "/dev/null",
                                                   fd == 0 ? O_RDONLY : O_WRONLY, 0);
    sys = sys ?: posix_spawn(&pid, argv[0], &actions, nullptr, argv, envp);
    posix_spawn_file_actions_destroy(&actions);
    return (errno = sys) ? -1 : pid;
}
