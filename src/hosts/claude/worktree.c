#include "hosts/claude/worktree.h"

#include <signal.h>

/* $1 is the primary, $2 the agent's cwd and $3 the worktree name. The directory and branch names
 * match Claude Code's own, and existing ones are reused. */
static const char CREATE_SCRIPT[] = "set -e\n"
                                    "cd \"$2\"\n"
                                    "name=$(printf %s \"$3\" | tr / +)\n"
                                    "path=$1/.claude/worktrees/$name\n"
                                    "branch=$(git check-ref-format --branch \"worktree-$name\")\n"
                                    "if [ ! -f \"$path/.git\" ]; then\n"
                                    "    git show-ref -q --verify \"refs/heads/$branch\" ||\n"
                                    "        git branch \"$branch\" >&2\n"
                                    "    git worktree add \"$path\" \"$branch\" >&2\n"
                                    "fi\n"
                                    "printf '%s\\n' \"$path\"\n";

/* $3 is the worktree path. Without --force, git keeps a worktree that has uncommitted changes. */
static const char REMOVE_SCRIPT[] = "git -C \"$3\" worktree remove \"$3\"";

int claude_exec_worktree_command(mrw_workspace *workspace, const struct claude_event *event,
                                 struct error *err)
{
    bool create = event->kind == EVENT_WORKTREE_CREATE;
    const char *operand = json_get_string(event->json, create ? "name" : "worktree_path");
    if (!operand || !*operand || !*event->cwd)
        return fail(err, MRW_E_USAGE, "the %s event has no cwd, or no name or worktree_path",
                    EVENT_NAMES[event->kind]);
    const char *executable = workspace_get_executable(workspace, err);
    if (!executable)
        return -1;

    /* A checkout can outlast the hook's timeout, and Claude Code has no unconfined fallback. */
    alarm(0);
    signal(SIGPIPE, SIG_DFL);
    const char *primary = mrw_workspace_primary(workspace);
    execl(executable, executable, "run", "-w", primary, "--tool",
          create ? "EnterWorktree" : "ExitWorktree", "--", "sh", "-c",
          create ? CREATE_SCRIPT : REMOVE_SCRIPT, "sh", primary, event->cwd, operand,
          (char *)nullptr);
    return fail_errno(err, "cannot execute %s", executable);
}
