/* usage.h for Linux. A process uses a directory if it has the tag of a launch by mrw. For a
 * command line that a host started, the evidence is a mount or an environment variable. */
#include "sandbox/process/usage.h"

#include <stdio.h>
#include <string.h>

#include "base/directory.h"
#include "base/file.h"
#include "base/os.h"
#include "sandbox/environment.h"
#include "sandbox/process/launch_record.h"

constexpr int PROC_FILE_SIZE_MAX = 64 << 20;

struct usage_query {
    const char *directory;
    uint64_t tag_fields;
    const char *mount_point; /* as a field of /proc/PID/mountinfo */
    bool mounted_here;       /* the mount is in this process's namespace, so it proves no use */
};

/* 1 if the file `name` of `task` contains `field`, 0 if not, or -1 with errno. */
static int search_file(int task, const char *name, const char *field)
{
    AUTO_BUFFER struct string_buffer content = {};
    if (read_file_at(task, name, PROC_FILE_SIZE_MAX, &content) < 0)
        return -1;
    return strstr(content.data, field) != nullptr;
}

/* 1 if `task` uses the directory, 0 if not, or -1 with errno. */
static int check_task(int task, pid_t pid, const struct usage_query *query)
{
    /* This comes first because it fails for a zombie, which still has its limits. */
    int found = search_file(task, "mountinfo", query->mount_point);
    if (found < 0 || (found && !query->mounted_here))
        return found;
    struct process_tag tag;
    if (process_tag_read(pid, &tag) && (tag.key & ~TAG_RECORD_MASK) == query->tag_fields)
        return 1;

    AUTO_BUFFER struct string_buffer environment = {};
    if (read_file_at(task, "environ", PROC_FILE_SIZE_MAX, &environment) < 0)
        return -1;
    return environment_references_directory(environment.data, environment.length, query->directory);
}

/* Whether errno means that a task has exited, or that this process may not inspect it. */
static bool is_task_unavailable(void)
{
    return errno == ENOENT || errno == ESRCH || errno == EINVAL || errno == EACCES ||
           errno == EPERM;
}

/* Returns as check_task() does, for the first live thread: the main thread may have exited. */
static int check_process(pid_t pid, const struct usage_query *query)
{
    char path[32];
    snprintf(path, sizeof(path), "/proc/%d/task", pid);
    int fd = open(path, O_RDONLY | O_DIRECTORY | O_CLOEXEC);
    AUTO_DIR DIR *tasks = open_directory_stream(fd);
    struct stat status;
    if (fd < 0 || !tasks || fstat(fd, &status) < 0)
        return is_task_unavailable() ? 0 : -1;
    /* Only a command of root can change its uid. */
    if (geteuid() != 0 && status.st_uid != geteuid())
        return 0;
    for (const struct dirent *entry; (entry = read_directory_entry(tasks));) {
        AUTO_CLOSE int task = openat(fd, entry->d_name, OS_OPEN_DIRECTORY | O_CLOEXEC);
        int found = task < 0 ? -1 : check_task(task, pid, query);
        if (found >= 0 || !is_task_unavailable())
            return found;
    }
    return 0;
}

pid_t usage_find_process(const char *directory)
{
    AUTO_BUFFER struct string_buffer field = {};
    buffer_append(&field, " ");
    for (const char *byte = directory; *byte; byte++)
        buffer_printf(&field, strchr(" \t\n\\", *byte) ? "\\%03o" : "%c", *byte);
    buffer_append(&field, " ");
    errno = ENOMEM;
    int mounted = field.failed ? -1 : search_file(AT_FDCWD, "/proc/self/mountinfo", field.data);
    AUTO_DIR DIR *processes = mounted < 0 ? nullptr : opendir("/proc");
    if (!processes)
        return -1;

    struct usage_query query = {directory, .mount_point = field.data, .mounted_here = mounted};
    query.tag_fields = TAG_USES_CACHE | launch_record_hash_workspace(directory);
    for (const struct dirent *entry; (entry = read_directory_entry(processes));) {
        pid_t pid = (pid_t)strtol(entry->d_name, nullptr, 10);
        int found = pid > 0 ? check_process(pid, &query) : 0;
        if (found != 0)
            return found < 0 ? -1 : pid;
    }
    return 0;
}
