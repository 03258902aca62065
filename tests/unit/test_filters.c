/* Runs the compiled seccomp filters in a BPF interpreter, to cover ABIs that this kernel does not
 * support. tests/cli/run*.sh test them on the kernel. */
#include <setjmp.h>
#include <stdarg.h>
#include <stddef.h>
#include <stdint.h>

#include <cmocka.h>
#include <errno.h>
#include <linux/filter.h>
#include <linux/seccomp.h>
#include <string.h>
#include <sys/ioctl.h>
#include <sys/syscall.h>

#undef fail /* cmocka defines fail() */
#include "base/cleanup.h"
#include "sandbox/linux/seccomp.h"
#include "sandbox/linux/syscall_table.h"

static const unsigned variants[] = {0,
                                    FILTER_METADATA,
                                    FILTER_METADATA | FILTER_TRUNCATE,
                                    FILTER_NESTED,
                                    FILTER_INSTANCE,
                                    FILTER_INSTANCE | FILTER_RENAME};

static bool evaluate_jump(const struct sock_filter *instruction, uint32_t value)
{
    switch (BPF_OP(instruction->code)) {
    case BPF_JEQ:
        return value == instruction->k;
    case BPF_JGT:
        return value > instruction->k;
    case BPF_JGE:
        return value >= instruction->k;
    default:
        assert_int_equal(BPF_OP(instruction->code), BPF_JSET);
        return value & instruction->k;
    }
}

static uint32_t run_filter(unsigned filter_flags, uint32_t arch, int number,
                           uint64_t second_argument)
{
    const struct seccomp_data call = {.nr = number, .arch = arch, .args[1] = second_argument};
    uint32_t value = 0;
    for (const struct sock_filter *instruction = seccomp_programs[filter_flags].filter;;
         instruction++) {
        if (instruction->code == (BPF_RET | BPF_K))
            return instruction->k;
        if (instruction->code == (BPF_LD | BPF_W | BPF_ABS))
            memcpy(&value, (const char *)&call + instruction->k, sizeof value);
        else if (instruction->code == (BPF_ALU | BPF_AND | BPF_K))
            value &= instruction->k;
        else if (instruction->code == (BPF_JMP | BPF_JA))
            instruction += instruction->k;
        else
            instruction += evaluate_jump(instruction, value) ? instruction->jt : instruction->jf;
    }
}

#define CALLS_END (supervised_calls + supervised_call_count)

static void test_every_filter_denies_terminal_injection_on_every_abi(void **state)
{
    (void)state;
    size_t abi_count = 0;
    for (const struct supervised_call *call = supervised_calls; call < CALLS_END; call++) {
        if (call->layout.operation != OP_IOCTL)
            continue;
        abi_count++;
        for (size_t i = 0; i < 2 * COUNT_OF(variants); i++) {
            unsigned filter_flags = variants[i / 2] | (i % 2 ? FILTER_NO_NETWORK : 0);
            const uint64_t requests[] = {TIOCSTI, TIOCLINUX, TIOCSTI | UINT64_C(1) << 32};
            for (size_t r = 0; r < COUNT_OF(requests); r++)
                assert_int_equal(run_filter(filter_flags, call->arch, call->number, requests[r]),
                                 SECCOMP_RET_ERRNO | EPERM);
            assert_int_equal(run_filter(filter_flags, call->arch, call->number, TIOCGWINSZ),
                             SECCOMP_RET_ALLOW);
        }
    }
    assert_true(abi_count > 0);
}

static bool is_decodable(unsigned filter_flags, uint32_t arch, int number)
{
    for (const struct supervised_call *call = supervised_calls; call < CALLS_END; call++) {
        if (call->arch == arch && call->number == number)
            return filter_flags &
                   (call->layout.operation < OP_RENAME ? FILTER_METADATA : FILTER_RENAME);
    }
    return false;
}

static void assert_notifies_decodable_syscalls(unsigned filter_flags)
{
    for (const struct supervised_call *call = supervised_calls; call < CALLS_END; call++) {
        if (call->layout.operation != OP_IOCTL)
            continue;
        int first = call->number & ~0xffff; /* x32 numbers start at 2^30 */
        for (int number = first; number < first + 1024; number++)
            assert_int_equal(run_filter(filter_flags, call->arch, number, FS_IOC_FSSETXATTR) ==
                                 SECCOMP_RET_USER_NOTIF,
                             is_decodable(filter_flags, call->arch, number));
    }
}

static void test_supervisor_is_notified_of_exactly_the_decodable_syscalls(void **)
{
    assert_notifies_decodable_syscalls(FILTER_METADATA | FILTER_TRUNCATE);
    assert_notifies_decodable_syscalls(FILTER_INSTANCE | FILTER_RENAME);
    assert_notifies_decodable_syscalls(FILTER_INSTANCE);
}

static void test_instance_filter_denies_mounts_and_allows_setns(void **)
{
    uint32_t arch = supervised_calls[0].arch;
    const int denied[] = {SYS_mount,         SYS_umount2,          SYS_open_tree,
                          NR_OPEN_TREE_ATTR, SYS_move_mount,       SYS_mount_setattr,
                          SYS_fsopen,        SYS_fspick,           SYS_chroot,
                          SYS_pivot_root,    SYS_open_by_handle_at};
    for (size_t i = 0; i < COUNT_OF(denied); i++)
        assert_int_equal(run_filter(FILTER_INSTANCE, arch, denied[i], 0),
                         SECCOMP_RET_ERRNO | EPERM);
    assert_int_equal(run_filter(FILTER_INSTANCE, arch, NR_LAST_REVIEWED + 1, 0),
                     SECCOMP_RET_ERRNO | ENOSYS);
    assert_int_equal(run_filter(FILTER_INSTANCE, arch, SYS_setns, 0), SECCOMP_RET_ALLOW);
    assert_int_equal(run_filter(0, arch, SYS_setns, 0), SECCOMP_RET_ERRNO | EPERM);
}

static void test_unreviewed_syscalls_return_enosys_under_a_supervisor(void **state)
{
    (void)state;
    uint32_t arch = supervised_calls[0].arch;
    const int allowed[] = {SYS_read, SYS_openat2, NR_FCHMODAT2 + 1, NR_LAST_REVIEWED};
    const int absent[] = {NR_LAST_REVIEWED + 1, 511, 548, 1000};
    for (size_t i = 0; i < COUNT_OF(allowed); i++) {
        assert_int_equal(run_filter(FILTER_METADATA, arch, allowed[i], 0), SECCOMP_RET_ALLOW);
        assert_int_equal(run_filter(FILTER_METADATA, arch, absent[i], 0),
                         SECCOMP_RET_ERRNO | ENOSYS);
    }
}

static void test_unknown_abi_is_killed(void **state)
{
    (void)state;
    for (size_t i = 0; i < COUNT_OF(variants); i++)
        assert_int_equal(run_filter(variants[i], 1, 1, 0), SECCOMP_RET_KILL_PROCESS);
}

int main(void)
{
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(test_every_filter_denies_terminal_injection_on_every_abi),
        cmocka_unit_test(test_supervisor_is_notified_of_exactly_the_decodable_syscalls),
        cmocka_unit_test(test_unreviewed_syscalls_return_enosys_under_a_supervisor),
        cmocka_unit_test(test_instance_filter_denies_mounts_and_allows_setns),
        cmocka_unit_test(test_unknown_abi_is_killed),
    };
    return cmocka_run_group_tests(tests, nullptr, nullptr);
}
