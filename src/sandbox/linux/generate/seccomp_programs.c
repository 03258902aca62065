/* Compiles the filters of seccomp.h with libseccomp at build time and prints them as C, so that a
 * launch neither loads that library nor builds a filter. */
#include <err.h>
#include <fcntl.h>
#include <linux/btrfs.h>
#include <linux/fsverity.h>
#include <linux/net.h>
#include <linux/seccomp.h>
#include <sched.h>
#include <seccomp.h>
#include <stdio.h>
#include <string.h>
#include <sys/ioctl.h>
#include <sys/mman.h>
#include <sys/resource.h>
#include <sys/socket.h>
#include <sys/syscall.h>

#include "sandbox/linux/seccomp.h"
#include "sandbox/linux/syscall_table.h"

#define NONE NO_ARGUMENT
#define X32_BIT 0x40000000U
#define ARM_PRIVATE_CALLS 0x0f0000U
/* The kernel ignores the upper half of an int argument, so a filter must too. */
#define INT_IS(argument, value) MASKED(argument, 0xffffffffU, value)
#define MASKED(argument, mask, value) {argument, SCMP_CMP_MASKED_EQ, mask, value}
#define HAS_BITS(argument, bits) MASKED(argument, bits, bits)
#define TRUNCATES(argument, mode) MASKED(argument, O_TRUNC | O_ACCMODE, O_TRUNC | (mode))
#define ERRNO SCMP_ACT_ERRNO

static const struct named_syscall {
    const char *name;
    struct argument_layout layout;
    int number; /* if libseccomp may not know the name: see print_newer_syscalls_prefix() */
} named_calls[] = {
    /* operation, fd, path, flags, values, nofollow */
    {"chmod", {OP_CHMOD, NONE, 0, NONE, 1, false}, 0},
    {"fchmod", {OP_CHMOD, 0, NONE, NONE, 1, false}, 0},
    {"fchmodat", {OP_CHMOD, 0, 1, NONE, 2, false}, 0},
    {"fchmodat2", {OP_CHMOD, 0, 1, 3, 2, false}, NR_FCHMODAT2},
    {"chown", {OP_CHOWN16, NONE, 0, NONE, 1, false}, 0},
    {"lchown", {OP_CHOWN16, NONE, 0, NONE, 1, true}, 0},
    {"fchown", {OP_CHOWN16, 0, NONE, NONE, 1, false}, 0},
    {"chown32", {OP_CHOWN, NONE, 0, NONE, 1, false}, 0},
    {"lchown32", {OP_CHOWN, NONE, 0, NONE, 1, true}, 0},
    {"fchown32", {OP_CHOWN, 0, NONE, NONE, 1, false}, 0},
    {"fchownat", {OP_CHOWN, 0, 1, 4, 2, false}, 0},
    {"utime", {OP_UTIME, NONE, 0, NONE, 1, false}, 0},
    {"utimes", {OP_UTIMES, NONE, 0, NONE, 1, false}, 0},
    {"futimesat", {OP_UTIMES, 0, 1, NONE, 2, false}, 0},
    {"utimensat", {OP_UTIMENSAT, 0, 1, 3, 2, false}, 0},
    {"utimensat_time64", {OP_UTIMENSAT, 0, 1, 3, 2, false}, 0},
    {"setxattr", {OP_SETXATTR, NONE, 0, NONE, 1, false}, 0},
    {"lsetxattr", {OP_SETXATTR, NONE, 0, NONE, 1, true}, 0},
    {"fsetxattr", {OP_SETXATTR, 0, NONE, NONE, 1, false}, 0},
    {"setxattrat", {OP_SETXATTRAT, 0, 1, 2, 3, false}, NR_SETXATTRAT},
    {"removexattr", {OP_REMOVEXATTR, NONE, 0, NONE, 1, false}, 0},
    {"lremovexattr", {OP_REMOVEXATTR, NONE, 0, NONE, 1, true}, 0},
    {"fremovexattr", {OP_REMOVEXATTR, 0, NONE, NONE, 1, false}, 0},
    {"removexattrat", {OP_REMOVEXATTR, 0, 1, 2, 3, false}, NR_REMOVEXATTRAT},
    {"file_setattr", {OP_FILE_SETATTR, 0, 1, 4, 2, false}, NR_FILE_SETATTR},
    {"ioctl", {OP_IOCTL, 0, NONE, NONE, 1, false}, 0},
    {"truncate", {OP_TRUNCATE, NONE, 0, NONE, 1, false}, 0},
    {"rename", {OP_RENAME, NONE, 0, NONE, 1, true}, 0},
    {"renameat", {OP_RENAME, 0, 1, NONE, 2, true}, 0},
    {"renameat2", {OP_RENAME, 0, 1, 4, 2, true}, 0},
    {"link", {OP_LINK, NONE, 0, NONE, 1, true}, 0},
    {"linkat", {OP_LINK, 0, 1, 4, 2, true}, 0},
    {"landlock_restrict_self", {OP_RESTRICT_SELF, NONE, NONE, NONE, 0, false}, 0},
};

/* A command can have every capability in the user namespace of a nested instance. With these calls
 * it could then keep a revoked mount, or open a file on another mount. */
static const char *const mount_calls[] = {
    "mount", "umount", "umount2", "pivot_root", "chroot", "open_by_handle_at",
};
/* Likewise. Their numbers are common to all ABIs, which keeps the filter short. */
static const int mount_call_numbers[] = {
    SYS_open_tree, SYS_move_mount, SYS_fsopen, SYS_fspick, SYS_mount_setattr, NR_OPEN_TREE_ATTR,
};

/* These also modify files through a read-only descriptor. They are rare, and their arguments
 * contain further pointers or descriptors, so they are denied for every path. */
static const uint32_t denied_ioctls[] = {
    FS_IOC_ENABLE_VERITY,
    FS_IOC_SET_ENCRYPTION_POLICY,
    _IOW('f', 4, long), /* ext4's own FS_IOC_SETVERSION */
    _IOW('f', 4, int),
    BTRFS_IOC_SUBVOL_CREATE,
    BTRFS_IOC_SUBVOL_CREATE_V2,
    BTRFS_IOC_SNAP_CREATE,
    BTRFS_IOC_SNAP_CREATE_V2,
    BTRFS_IOC_SNAP_DESTROY,
    BTRFS_IOC_SNAP_DESTROY_V2,
    BTRFS_IOC_SUBVOL_SETFLAGS,
    BTRFS_IOC_SET_RECEIVED_SUBVOL,
};

/* Stores the ABIs of this machine, the native one first. A call with any other ABI is fatal. */
static size_t list_machine_abis(uint32_t abis[3])
{
    size_t count = 0;
    abis[count++] = seccomp_arch_native();
    if (abis[0] == SCMP_ARCH_X86_64) {
        abis[count++] = SCMP_ARCH_X86;
        abis[count++] = SCMP_ARCH_X32;
    } else if (abis[0] == SCMP_ARCH_AARCH64) {
        abis[count++] = SCMP_ARCH_ARM;
    }
    return count;
}

static void check_result(int result, const char *operation)
{
    if (result < 0)
        errx(1, "cannot compile the seccomp filters: %s: %s", operation, strerror(-result));
}

static const struct filter_rule {
    unsigned flags; /* the rule is in each filter that has one of these; if 0, in every filter */
    uint32_t action;
    const char *name;
    struct scmp_arg_cmp conditions[2];
} RULES[] = {
    /* Injected terminal input would run commands in the unconfined parent shell. */
    {0, ERRNO(EPERM), "ioctl", {INT_IS(1, TIOCSTI)}},
    {0, ERRNO(EPERM), "ioctl", {INT_IS(1, TIOCLINUX)}},
    /* A filter cannot read the flags of clone3(); ENOSYS makes callers use clone(). */
    {0, ERRNO(ENOSYS), "clone3", {}},
    /* This limit identifies the command: see process/tag.h. */
    {0, ERRNO(EPERM), "setrlimit", {INT_IS(0, RLIMIT_LOCKS)}},
    {0, ERRNO(EPERM), "prlimit64", {INT_IS(1, RLIMIT_LOCKS), {2, SCMP_CMP_NE, 0, 0}}},
    /* io_uring operations bypass seccomp. */
    {FILTER_NO_NETWORK | FILTER_METADATA, ERRNO(ENOSYS), "io_uring_setup", {}},
    {FILTER_NO_NETWORK | FILTER_METADATA, ERRNO(ENOSYS), "io_uring_enter", {}},
    {FILTER_NO_NETWORK | FILTER_METADATA, ERRNO(ENOSYS), "io_uring_register", {}},
    /* Only Unix and netlink sockets are allowed. A filter cannot read socketcall()'s family. */
    {FILTER_NO_NETWORK, ERRNO(ENETUNREACH), "socket", {{0, SCMP_CMP_GT, AF_NETLINK, 0}}},
    {FILTER_NO_NETWORK, ERRNO(ENETUNREACH), "socketcall", {INT_IS(0, SYS_SOCKET)}},
    /* After the supervisor exits, the kernel would accept a new listener, whose responses take
     * precedence. EBUSY is the kernel's own error while the supervisor is running. */
    {FILTER_METADATA, ERRNO(EBUSY), "seccomp", {HAS_BITS(1, SECCOMP_FILTER_FLAG_NEW_LISTENER)}},
    /* Before ABI 3, Landlock checks neither truncate() nor O_TRUNC without write access. A filter
     * cannot read the flags of openat2(). */
    {FILTER_TRUNCATE, SCMP_ACT_NOTIFY, "truncate", {}},
    {FILTER_TRUNCATE, ERRNO(EPERM), "truncate64", {}},
    {FILTER_TRUNCATE, ERRNO(ENOSYS), "openat2", {}},
    {FILTER_TRUNCATE, ERRNO(EACCES), "open", {TRUNCATES(1, O_RDONLY)}},
    {FILTER_TRUNCATE, ERRNO(EACCES), "open", {TRUNCATES(1, O_ACCMODE)}},
    {FILTER_TRUNCATE, ERRNO(EACCES), "openat", {TRUNCATES(2, O_RDONLY)}},
    {FILTER_TRUNCATE, ERRNO(EACCES), "openat", {TRUNCATES(2, O_ACCMODE)}},
    /* The supervisor identifies a nested command by this limit: see supervisor/nesting.h. */
    {FILTER_NESTED, ERRNO(EPERM), "setrlimit", {INT_IS(0, RLIMIT_RSS)}},
    {FILTER_NESTED, ERRNO(EPERM), "prlimit64", {INT_IS(1, RLIMIT_RSS), {2, SCMP_CMP_NE, 0, 0}}},
};

/* A zero-initialized element of `conditions` is unused. */
static void add_rule(scmp_filter_ctx filter, uint32_t action, const char *name,
                     const struct scmp_arg_cmp conditions[2])
{
    unsigned count = (conditions[0].op != 0) + (conditions[1].op != 0);
    int number = seccomp_syscall_resolve_name(name);
    check_result(seccomp_rule_add_array(filter, action, number, count, conditions), name);
}

#define ADD_RULE(filter, action, name, ...) \
    add_rule(filter, action, name, (struct scmp_arg_cmp[2]){__VA_ARGS__})

/* In a new user namespace a command could create a mount table that has no pins, and keeps revoked
 * grants. The other namespaces need a capability, which only a nested instance provides. */
static void add_namespace_rules(scmp_filter_ctx filter, unsigned flags)
{
    unsigned denied = CLONE_NEWUSER | (flags & FILTER_INSTANCE ? CLONE_NEWNS | CLONE_NEWNET : 0);
    unsigned clone_flags_index = seccomp_arch_native() == SCMP_ARCH_S390X ? 1 : 0;
    for (unsigned flag = 1; flag; flag <<= 1) {
        if (denied & flag) {
            ADD_RULE(filter, ERRNO(EPERM), "unshare", HAS_BITS(0, flag));
            ADD_RULE(filter, ERRNO(EPERM), "clone", HAS_BITS(clone_flags_index, flag));
        }
    }
    if (!(flags & FILTER_INSTANCE))
        ADD_RULE(filter, ERRNO(EPERM), "setns");
    for (size_t i = 0; (flags & FILTER_INSTANCE) && i < COUNT_OF(mount_calls); i++)
        ADD_RULE(filter, ERRNO(EPERM), mount_calls[i]);
}

static void add_rules(scmp_filter_ctx filter, unsigned flags)
{
    for (const struct filter_rule *rule = RULES; rule < RULES + COUNT_OF(RULES); rule++)
        if (!rule->flags || (rule->flags & flags))
            add_rule(filter, rule->action, rule->name, rule->conditions);
    add_namespace_rules(filter, flags);
    for (int family = AF_UNIX + 1; (flags & FILTER_NO_NETWORK) && family < AF_NETLINK; family++)
        ADD_RULE(filter, ERRNO(ENETUNREACH), "socket", {0, SCMP_CMP_EQ, family, 0});

    for (size_t i = 0; i < COUNT_OF(named_calls); i++) {
        const struct named_syscall *call = &named_calls[i];
        enum supervised_operation operation = call->layout.operation;
        if (!(flags & (operation < OP_RENAME ? FILTER_METADATA : FILTER_RENAME)))
            continue;
        if (operation == OP_RESTRICT_SELF)
            ADD_RULE(filter, SCMP_ACT_NOTIFY, call->name, {2, SCMP_CMP_NE, OWN_RESTRICTION_TAG, 0});
        else if (!call->number && operation != OP_IOCTL && operation != OP_TRUNCATE)
            ADD_RULE(filter, SCMP_ACT_NOTIFY, call->name);
    }
    if (!(flags & FILTER_METADATA))
        return;
    for (size_t i = 0; i < COUNT_OF(attribute_ioctls); i++)
        ADD_RULE(filter, SCMP_ACT_NOTIFY, "ioctl", INT_IS(1, attribute_ioctls[i].request));
    for (size_t i = 0; i < COUNT_OF(denied_ioctls); i++)
        ADD_RULE(filter, ERRNO(EPERM), "ioctl", INT_IS(1, denied_ioctls[i]));
}

static void print_instructions(const struct sock_filter program[], size_t count)
{
    for (size_t i = 0; i < count; i++)
        printf("    {%#x, %u, %u, %#x},\n", program[i].code, program[i].jt, program[i].jf,
               program[i].k);
}

#define LOAD(field) BPF_STMT(BPF_LD | BPF_W | BPF_ABS, offsetof(struct seccomp_data, field))
#define SKIP(test, value, if_true, if_false) \
    BPF_JUMP(BPF_JMP | (test) | BPF_K, value, if_true, if_false)
#define RETURN(action) BPF_STMT(BPF_RET | BPF_K, action)
#define PRINT_INSTRUCTIONS(...)                             \
    print_instructions((struct sock_filter[]){__VA_ARGS__}, \
                       COUNT_OF(((struct sock_filter[]){__VA_ARGS__})))

/* libseccomp filters only the calls that it knows by name, so this prefix returns `action` for the
 * newer calls `numbers`, which ascend. An unreviewed call might modify a file or a mount, so it
 * fails with ENOSYS. 512 to 547 are old x32 calls. */
static void print_newer_syscalls_prefix(const int numbers[], unsigned char count, uint32_t action)
{
    PRINT_INSTRUCTIONS(LOAD(nr), SKIP(BPF_JGE, numbers[0], 0, count + 7),
                       BPF_STMT(BPF_ALU | BPF_AND | BPF_K, ~X32_BIT));
    for (unsigned char i = 0; i < count; i++)
        PRINT_INSTRUCTIONS(SKIP(BPF_JEQ, numbers[i], count - i + 4, 0));
    PRINT_INSTRUCTIONS(SKIP(BPF_JGT, NR_LAST_REVIEWED, 0, 5),
                       SKIP(BPF_JGE, ARM_PRIVATE_CALLS, 4, 0), SKIP(BPF_JGT, 547, 1, 0),
                       SKIP(BPF_JGE, 512, 2, 0), RETURN(SECCOMP_RET_ERRNO | ENOSYS),
                       RETURN(action));
}

static scmp_filter_ctx compile_filter(unsigned flags)
{
    scmp_filter_ctx filter = seccomp_init(SCMP_ACT_ALLOW);
    check_result(filter ? 0 : -ENOMEM, "seccomp_init");
    check_result(seccomp_attr_set(filter, SCMP_FLTATR_ACT_BADARCH, SCMP_ACT_KILL_PROCESS), "ABIs");
    /* Binary search, which is reliable for small filters from libseccomp 2.5.4. */
    const struct scmp_version *version = seccomp_version();
    if (version->major * 10000 + version->minor * 100 + version->micro >= 20504)
        check_result(seccomp_attr_set(filter, SCMP_FLTATR_CTL_OPTIMIZE, 2), "binary search");
    uint32_t abis[3];
    for (size_t i = list_machine_abis(abis); i-- > 1;)
        check_result(seccomp_arch_add(filter, abis[i]), "seccomp_arch_add");
    add_rules(filter, flags);
    return filter;
}

/* Prints the element of `seccomp_programs` at the index `flags`. */
static void print_filter(unsigned flags)
{
    scmp_filter_ctx filter = compile_filter(flags);
    AUTO_CLOSE int fd = memfd_create("filter", 0);
    check_result(fd < 0 ? -errno : seccomp_export_bpf(filter, fd), "seccomp_export_bpf");
    seccomp_release(filter);
    struct sock_filter program[BPF_MAXINSNS];
    ssize_t size = pread(fd, program, sizeof program, 0);
    check_result(size < 0 ? -errno : 0, "pread");

    printf("[%u] = PROGRAM(\n", flags);
    /* To fill its cache, the kernel emulates a new filter for every call of every ABI, which
     * dominates the installation time. Emulation stops at the first load of an argument, so this
     * prefix loads one for the non-native ABIs. It does not affect the result. */
    uint32_t native = seccomp_arch_native();
    PRINT_INSTRUCTIONS(LOAD(arch), SKIP(BPF_JEQ, native, 1, 0), LOAD(args));
    static const int metadata_numbers[] = {NR_FCHMODAT2, NR_SETXATTRAT, NR_REMOVEXATTRAT,
                                           NR_FILE_SETATTR};
    if (flags & FILTER_METADATA)
        print_newer_syscalls_prefix(metadata_numbers, COUNT_OF(metadata_numbers),
                                    SECCOMP_RET_USER_NOTIF);
    if (flags & FILTER_INSTANCE)
        print_newer_syscalls_prefix(mount_call_numbers, COUNT_OF(mount_call_numbers),
                                    SECCOMP_RET_ERRNO | EPERM);
    print_instructions(program, size / sizeof *program);
    printf("),\n");
}

static void print_syscall(uint32_t abi, const struct named_syscall *call)
{
    bool x32 = abi == SCMP_ARCH_X32;
    int number = call->number ? call->number | (x32 ? (int)X32_BIT : 0)
                              : seccomp_syscall_resolve_name_arch(abi, call->name);
    if (number < 0)
        return;
    bool is_32_bit = !x32 && !(abi & __AUDIT_ARCH_64BIT);
    struct argument_layout layout = call->layout;
    if (layout.operation == OP_CHOWN16 && !is_32_bit)
        layout.operation = OP_CHOWN;
    printf("    {%#x, %d, %d, %d, {%d, %d, %d, %d, %d, %d}}, /* %s */\n",
           x32 ? SCMP_ARCH_X86_64 : abi, number, is_32_bit,
           is_32_bit && !strstr(call->name, "time64"), layout.operation, layout.fd, layout.path,
           layout.flags, layout.values, layout.nofollow, call->name);
}

int main(int argc, char *argv[])
{
    check_result(argc == 2 ? 0 : -EINVAL, "expected the output file as the only argument");
    check_result(freopen(argv[1], "w", stdout) ? 0 : -errno, argv[1]);
    /* The filters must not depend on the features of the build machine's kernel. */
    check_result(seccomp_api_set(5), "seccomp_api_set");

    printf("/* Generated by src/sandbox/linux/generate/seccomp_programs.c. */\n"
           "#include \"sandbox/linux/seccomp.h\"\n"
           "#include \"sandbox/linux/syscall_table.h\"\n\n"
           "#define ARRAY(...) ((const struct sock_filter[]){__VA_ARGS__})\n"
           "#define PROGRAM(...) {COUNT_OF(ARRAY(__VA_ARGS__)), (void *)ARRAY(__VA_ARGS__)}\n\n"
           "const struct sock_fprog seccomp_programs[FILTER_COMBINATIONS] = {\n");
    static const unsigned variants[] = {0,
                                        FILTER_METADATA,
                                        FILTER_METADATA | FILTER_TRUNCATE,
                                        FILTER_NESTED,
                                        FILTER_INSTANCE,
                                        FILTER_INSTANCE | FILTER_RENAME};
    for (size_t i = 0; i < COUNT_OF(variants); i++) {
        print_filter(variants[i]);
        print_filter(variants[i] | FILTER_NO_NETWORK);
    }

    printf("};\n\nconst struct supervised_call supervised_calls[] = {\n");
    uint32_t abis[3];
    for (size_t abi = 0, count = list_machine_abis(abis); abi < count; abi++)
        for (size_t i = 0; i < COUNT_OF(named_calls); i++)
            print_syscall(abis[abi], &named_calls[i]);
    printf("};\n\nconst size_t supervised_call_count = COUNT_OF(supervised_calls);\n");
    check_result(fclose(stdout) == 0 ? 0 : -errno, argv[1]);
    return 0;
}
