/* Decodes and emulates the supervised system calls: see syscall_emulation.h. */
#include "sandbox/supervisor/syscall_emulation.h"

#include <fcntl.h>
#include <stdio.h>
#include <string.h>
#include <sys/ioctl.h>
#include <sys/stat.h>
#include <sys/xattr.h>

#include "sandbox/supervisor/notification.h"
#include "sandbox/supervisor/target_process.h"

constexpr int STRUCTURE_MAX = 4096; /* the kernel's limit for extensible structures */
constexpr int MICROSECONDS = 1000 * 1000;

static int decode_target(struct syscall_request *request, const uint64_t arguments[])
{
    const struct argument_layout *layout = &request->call->layout;
    unsigned flags = layout->flags == NO_ARGUMENT ? 0 : (unsigned)arguments[layout->flags];
    if (flags & ~(unsigned)(AT_SYMLINK_NOFOLLOW | AT_EMPTY_PATH))
        return set_errno(EINVAL);
    request->fd = layout->fd == NO_ARGUMENT ? AT_FDCWD : (int)arguments[layout->fd];
    request->follow = !layout->nofollow && !(flags & AT_SYMLINK_NOFOLLOW);
    request->path[0] = '\0';
    if (layout->path == NO_ARGUMENT)
        return request->fd < 0 ? set_errno(EBADF) : 0;

    /* futimens() is utimensat() with no path. */
    uint64_t path = arguments[layout->path];
    bool sets_times = layout->operation == OP_UTIMES || layout->operation == OP_UTIMENSAT;
    if (!path && request->fd != AT_FDCWD && (sets_times || flags & AT_EMPTY_PATH))
        return 0;
    if (caller_read_string(request->caller, path, request->path, sizeof request->path) < 0)
        return -1;
    return request->path[0] || flags & AT_EMPTY_PATH ? 0 : set_errno(ENOENT);
}

static int decode_times(struct syscall_request *request, uint64_t address)
{
    request->use_current_time = !address;
    if (!address)
        return 0;

    const struct supervised_call *call = request->call;
    size_t field_count = call->layout.operation == OP_UTIME ? 2 : 4;
    int64_t fields[4];
    int32_t short_fields[4];
    void *buffer = call->has_32_bit_time ? (void *)short_fields : fields;
    size_t field_size = call->has_32_bit_time ? sizeof *short_fields : sizeof *fields;
    if (caller_read_memory(request->caller, address, buffer, field_count * field_size) < 0)
        return -1;
    for (size_t i = 0; call->has_32_bit_time && i < field_count; i++)
        fields[i] = short_fields[i];

    bool is_microseconds = call->layout.operation == OP_UTIMES;
    for (size_t i = 0; i < 2; i++) {
        int64_t fraction = field_count == 4 ? fields[2 * i + 1] : 0;
        if (call->is_32_bit)
            fraction = (int32_t)fraction; /* the rest of a 64-bit field is padding */
        if (is_microseconds && (fraction < 0 || fraction >= MICROSECONDS))
            return set_errno(EINVAL);
        request->times[i].tv_sec = fields[field_count == 4 ? 2 * i : i];
        request->times[i].tv_nsec = is_microseconds ? fraction * 1000 : fraction;
    }
    return 0;
}

static int decode_name(struct syscall_request *request, uint64_t address)
{
    if (caller_read_string(request->caller, address, request->name, sizeof request->name) == 0)
        return 0;
    return set_errno(errno == ENAMETOOLONG ? ERANGE : errno);
}

static int decode_data(struct syscall_request *request, uint64_t address, uint64_t size,
                       size_t limit)
{
    request->size = size;
    return size > limit ? set_errno(E2BIG)
                        : caller_read_memory(request->caller, address, request->data, size);
}

/* Decodes the struct xattr_args of setxattrat(). */
static int decode_xattr_args(struct syscall_request *request, uint64_t address, uint64_t size)
{
    struct {
        uint64_t value;
        uint32_t size, flags;
    } args;
    if (size != sizeof args)
        return set_errno(size < sizeof args ? EINVAL : E2BIG);
    if (caller_read_memory(request->caller, address, &args, sizeof args) < 0)
        return -1;
    request->values[0] = args.flags;
    return decode_data(request, args.value, args.size, sizeof request->data);
}

static int decode_ioctl(struct syscall_request *request, uint32_t number, uint64_t address)
{
    for (size_t i = 0; i < COUNT_OF(attribute_ioctls); i++) {
        if (attribute_ioctls[i].request == number) {
            request->values[0] = attribute_ioctls[i].native;
            return decode_data(request, address, attribute_ioctls[i].size, sizeof request->data);
        }
    }
    return set_errno(ENOTTY);
}

static int decode_values(struct syscall_request *request, const uint64_t values[])
{
    memcpy(request->values, values, sizeof request->values);
    switch (request->call->layout.operation) {
    case OP_CHOWN16:
        for (size_t i = 0; i < 2; i++)
            request->values[i] =
                (uint16_t)values[i] == UINT16_MAX ? UINT32_MAX : (uint16_t)values[i];
        return 0;
    case OP_TRUNCATE:
        if (request->call->is_32_bit)
            request->values[0] = (uint64_t)(int64_t)(int32_t)values[0];
        return 0;
    case OP_UTIME:
    case OP_UTIMES:
    case OP_UTIMENSAT:
        return decode_times(request, values[0]);
    case OP_SETXATTR:
        request->values[0] = values[3];
        if (decode_name(request, values[0]) < 0)
            return -1;
        return decode_data(request, values[1], values[2], sizeof request->data);
    case OP_SETXATTRAT:
        if (decode_name(request, values[0]) < 0)
            return -1;
        return decode_xattr_args(request, values[1], values[2]);
    case OP_REMOVEXATTR:
        return decode_name(request, values[0]);
    case OP_FILE_SETATTR:
        return decode_data(request, values[0], values[1], STRUCTURE_MAX);
    case OP_IOCTL:
        return decode_ioctl(request, (uint32_t)values[0], values[1]);
    default:
        return 0;
    }
}

int decode_syscall(const struct seccomp_notif *notification, struct syscall_request *request)
{
    uint64_t arguments[SYSCALL_ARGUMENT_COUNT];
    request->caller = (pid_t)notification->pid;
    request->call = notification_decode(notification, arguments);
    if (!request->call)
        return set_errno(ENOSYS);
    if (decode_target(request, arguments) < 0)
        return -1;
    return decode_values(request, &arguments[request->call->layout.values]);
}

static int emulate_ioctl(const struct syscall_request *request, const char *link, mode_t type)
{
    /* Opening any other file type may have side effects. */
    if (!S_ISREG(type) && !S_ISDIR(type))
        return set_errno(ENOTTY);
    AUTO_CLOSE int fd = open(link, O_RDONLY | O_NONBLOCK | O_CLOEXEC);
    return fd < 0 ? -1 : ioctl(fd, request->values[0], request->data);
}

int emulate_syscall(const struct syscall_request *request, int target)
{
    /* Most of these calls reject an O_PATH descriptor. Its /proc link resolves to the same file,
     * and is not followed further if that file is a symlink. */
    char link[32];
    struct stat status;
    snprintf(link, sizeof link, "/proc/self/fd/%d", target);
    if (fstat(target, &status) < 0)
        return -1;

    switch (request->call->layout.operation) {
    case OP_CHMOD:
        return S_ISLNK(status.st_mode) ? set_errno(EOPNOTSUPP) : chmod(link, request->values[0]);
    case OP_CHOWN:
    case OP_CHOWN16:
        return fchownat(target, "", request->values[0], request->values[1], AT_EMPTY_PATH);
    case OP_UTIME:
    case OP_UTIMES:
    case OP_UTIMENSAT:
        return utimensat(target, "", request->use_current_time ? nullptr : request->times,
                         AT_EMPTY_PATH);
    case OP_SETXATTR:
    case OP_SETXATTRAT:
        return setxattr(link, request->name, request->data, request->size, (int)request->values[0]);
    case OP_REMOVEXATTR:
        return removexattr(link, request->name);
    case OP_FILE_SETATTR:
        return (int)syscall(NR_FILE_SETATTR, AT_FDCWD, link, request->data, request->size, 0);
    case OP_IOCTL:
        return emulate_ioctl(request, link, status.st_mode);
    case OP_TRUNCATE:
        return truncate(link, (off_t)request->values[0]);
    default:
        return set_errno(ENOSYS);
    }
}
