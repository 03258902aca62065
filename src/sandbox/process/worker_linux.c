/* Runs a function in a worker process: see worker.h. */
#include "sandbox/process/worker.h"

#include <sched.h>
#include <sys/mman.h>
#include <sys/wait.h>

#include "base/clone.h"

constexpr size_t STACK_SIZE = 1 << 20;

struct worker_call {
    child_callback *callback;
    const void *context;
    struct error *err;
    int result;
    bool has_returned;
};

static int call_callback(void *argument)
{
    struct worker_call *call = argument;
    call->result = call->callback(call->context, call->err);
    call->has_returned = true;
    return 0;
}

int worker_run(int flags, child_callback *callback, const void *context, pid_t *pid,
               struct error *err)
{
    struct worker_call call = {callback, context, .err = err};
    char *stack = mmap(nullptr, STACK_SIZE, PROT_READ | PROT_WRITE,
                       MAP_PRIVATE | MAP_ANONYMOUS | MAP_STACK, -1, 0);
    *pid = -1;
    if (stack == MAP_FAILED)
        return fail_memory(err);
    *pid = __clone(call_callback, stack + STACK_SIZE, CLONE_VM | CLONE_VFORK | CLONE_FILES | flags,
                   &call);
    if (*pid < 0)
        call.result = fail_unavailable_errno(err, "cannot start a worker process");
    else if (!call.has_returned)
        call.result = fail(err, MRW_E_IO, "a worker process was killed");
    munmap(stack, STACK_SIZE);
    return call.result;
}

void worker_reap(pid_t *pid)
{
    if (*pid > 0)
        TEMP_FAILURE_RETRY(waitpid(*pid, nullptr, __WCLONE));
    *pid = -1;
}

int run_in_worker(child_callback *callback, const void *context, struct error *err)
{
    CLEANUP(worker_reap) pid_t pid;
    return worker_run(0, callback, context, &pid, err);
}
