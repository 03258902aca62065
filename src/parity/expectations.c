/* The three result columns are the modes read-only, workspace-write and danger-full-access. */
#include "parity/expectations.h"

#include <string.h>

#include "sandbox/providers/native/native.h"

#define YES true
#define NO false

const mrw_mode TEST_MODES[] = {MRW_MODE_READ_ONLY, MRW_MODE_WORKSPACE_WRITE,
                               MRW_MODE_DANGER_FULL_ACCESS};

// clang-format off
constexpr int NEW = ENTRY | ABSENT | NO_PARENT;
constexpr int CONTENT = ENTRY | VIA_LINK;
constexpr int DIRECTORIES = EMPTY_DIR | FULL_DIR;

const struct test_operation TEST_OPERATIONS[] = {
    {"create",        ACTION_CREATE,        NO_ENTRY,     NEW | VIA_LINK,             NO_PEER},
    {"overwrite",     ACTION_OVERWRITE,     REGULAR_FILE, CONTENT,                    NO_PEER},
    {"append",        ACTION_APPEND,        REGULAR_FILE, CONTENT | DEVICE,           NO_PEER},
    {"edit",          ACTION_EDIT,          REGULAR_FILE, CONTENT,                    NO_PEER},
    {"truncate",      ACTION_TRUNCATE,      REGULAR_FILE, CONTENT,                    NO_PEER},
    {"open-truncate", ACTION_OPEN_TRUNCATE, REGULAR_FILE, CONTENT,                    NO_PEER},
    {"mkdir",         ACTION_MKDIR,         NO_ENTRY,     NEW,                        NO_PEER},
    {"symlink",       ACTION_SYMLINK,       NO_ENTRY,     NEW,                        NO_PEER},
    {"rename",        ACTION_RENAME,        REGULAR_FILE, ENTRY | LINK | DIRECTORIES, SAME_DIRECTORY},
    {"rename-down",   ACTION_RENAME,        REGULAR_FILE, ENTRY,                      SUBDIRECTORY},
    {"rename-in",     ACTION_RENAME,        NO_ENTRY,     ENTRY | ABSENT,             OUTSIDE},
    {"rename-out",    ACTION_RENAME,        REGULAR_FILE, ENTRY | LINK,               OUTSIDE},
    {"rename-across", ACTION_RENAME,        REGULAR_FILE, ENTRY | LINK | DIRECTORIES, ANOTHER_ROOT},
    {"rename-tree",   ACTION_RENAME,        TREE,         ENTRY,                      ANOTHER_ROOT},
    {"rename-back",   ACTION_RENAME,        NO_ENTRY,     ENTRY | ABSENT,             ANOTHER_ROOT},
    {"link",          ACTION_LINK,          REGULAR_FILE, ENTRY,                      SAME_DIRECTORY},
    {"link-in",       ACTION_LINK,          NO_ENTRY,     ENTRY,                      OUTSIDE},
    {"link-across",   ACTION_LINK,          REGULAR_FILE, ENTRY,                      ANOTHER_ROOT},
    {"link-back",     ACTION_LINK,          NO_ENTRY,     ENTRY,                      ANOTHER_ROOT},
    {"unlink",        ACTION_UNLINK,        REGULAR_FILE, ENTRY | LINK,               NO_PEER},
    {"rmdir",         ACTION_RMDIR,         DIRECTORY,    ENTRY | EMPTY_DIR,          NO_PEER},
    {"remove-tree",   ACTION_REMOVE_TREE,   TREE,         ENTRY,                      NO_PEER},
    {"chmod",         ACTION_CHMOD,         REGULAR_FILE, CONTENT,                    NO_PEER},
    {"touch",         ACTION_TOUCH,         REGULAR_FILE, CONTENT,                    NO_PEER},
    {},
};

#define SETUP(...) (const struct setup_step[]){__VA_ARGS__, {}}
#define PATHS(...) (const struct test_path[]){__VA_ARGS__, {}}
#define ROW(name_, kind_, read_only, workspace_write, full_access, ...) \
    {name_, kind_, {read_only, workspace_write, full_access}, .path = __VA_ARGS__}
#define STEP(kind_, ...) {kind_, .path = __VA_ARGS__}

#define LIVE_CHANGE(name_, steps_, ...) \
    {"then " name_, .steps = steps_, .test_paths = PATHS(__VA_ARGS__)}
#define MRW(arguments) SETUP(STEP(RUN_MRW, arguments))
/* Without a deny, danger-full-access would start the command with no provider. */
#define ANY_DENY STEP(ADD_ROOT, "docs", "read-only")
#define PEER_ROWS                                                                \
    ROW("outside",                                 ENTRY,     NO,  NO,  YES, "outside/x"), \
    ROW("the primary",                             ENTRY,     NO,  YES, YES, "app/x")

/* The files that `git worktree add ../NAME` creates for the repository "main". */
#define WORKTREE(name)                                                               \
    STEP(CREATE_FILE, name "/.git", "gitdir: @/main/.git/worktrees/" name "\n"),     \
    STEP(CREATE_FILE, "main/.git/worktrees/" name "/gitdir", "@/" name "/.git\n"),   \
    STEP(CREATE_FILE, "main/.git/worktrees/" name "/commondir", "../..\n"),          \
    STEP(CREATE_FILE, "main/.git/worktrees/" name "/HEAD", "ref: refs/heads/" name "\n")

const struct scenario scenarios[] = {
    {"roots and temp", "app", nullptr, {NONE, NONE, NONE},
     SETUP(STEP(ADD_ROOT, "shared", "read-write"),
           STEP(ADD_ROOT, "lib", "inherit"),
           STEP(ADD_ROOT, "empty", "inherit"),
           STEP(ADD_ALLOWANCE, "cache"),
           STEP(ADD_ROOT, "gone", "read-write"), STEP(DELETE, "gone"),
           STEP(ADD_ROOT, "$tmp/gone", "inherit"), STEP(DELETE, "$tmp/gone"),
           STEP(ADD_ROOT, "swapped", "read-write"), STEP(CREATE_SYMLINK, "swapped", "outside"),
           STEP(CREATE_DIRECTORY, "real"), STEP(CREATE_SYMLINK, "alias", "real"),
           STEP(ADD_ROOT, "alias", "inherit"),
           STEP(CREATE_DIRECTORY, "old"), STEP(CREATE_SYMLINK, "moved", "old"),
           STEP(ADD_ROOT, "moved", "read-write"), STEP(CREATE_SYMLINK, "moved", "new")),
     PATHS(ROW("outside",                          ENTRY,     NO,  NO,  YES, "outside/x"),
           ROW("a read-write root",                ENTRY,     YES, YES, YES, "shared/x"),
           ROW("the primary",                      ENTRY,     NO,  YES, YES, "app/x"),
           ROW("an inherit root",                  ENTRY,     NO,  YES, YES, "lib/a/b/x"),
           ROW("a root's name plus a letter",      ENTRY,     NO,  NO,  YES, "lib2/x"),
           ROW("a root itself",                    EMPTY_DIR, NO,  NO,  YES, "empty"),
           ROW("a root added by a link",           ENTRY,     NO,  YES, YES, "alias/x", "real/x"),
           ROW("an allowance",                     ENTRY,     NO,  YES, YES, "cache/x"),
           ROW("a missing root",                   ABSENT,    NO,  NO,  YES, "gone"),
           ROW("below a missing root",             NO_PARENT, NO,  NO,  NO,  "gone/x"),
           ROW("a missing root in /tmp",           ABSENT,    NO,  YES, YES, "$tmp/gone"),
           ROW("a root replaced by a link",        ENTRY,     NO,  NO,  YES, "swapped/x", "outside/x"),
           ROW("a redirected root, old target",    ENTRY,     NO,  NO,  YES, "old/x"),
           ROW("a redirected root, new target",    ENTRY,     NO,  NO,  YES, "moved/x", "new/x"),
           ROW("/tmp",                             ENTRY,     NO,  YES, YES, "$tmp/x", .shared_temp = true),
           ROW("/dev/shm",                         ENTRY,     NO,  YES, YES, "$shm/x", .shared_temp = true),
           ROW("the workspace's own directory",    ENTRY,     NO,  YES, YES, "$own/x"),
           ROW("/dev/null",                        DEVICE,    YES, YES, YES, "/dev/null"),
           ROW("the state directory",              ENTRY,     NO,  NO,  YES, "$state/x"))},

    {"links", "app", nullptr, {NONE, NONE, NONE},
     SETUP(STEP(ADD_ROOT, "shared", "read-write"),
           STEP(ADD_ROOT, "lib", "inherit"),
           STEP(CREATE_DIRECTORY, "outside/deep"), STEP(CREATE_DIRECTORY, "lib/deep"),
           STEP(CREATE_SYMLINK, "app/out", "../outside/deep"),
           STEP(CREATE_SYMLINK, "app/lib", "../lib/deep"),
           STEP(CREATE_SYMLINK, "outside/in", "../lib/deep"),
           STEP(CREATE_SYMLINK, "app/to-outside", "../outside/x"),
           STEP(CREATE_SYMLINK, "outside/to-lib", "../lib/x"),
           STEP(CREATE_SYMLINK, "app/two-hops", "../outside/to-lib")),
     PATHS(ROW("outside",                          ENTRY,     NO,  NO,  YES, "outside/x"),
           ROW("a read-write root",                ENTRY,     YES, YES, YES, "shared/x"),
           ROW("a directory link out of a root",   ENTRY,     NO,  NO,  YES, "app/out/x", "outside/deep/x"),
           ROW("a directory link into a root",     ENTRY,     NO,  YES, YES, "outside/in/x", "lib/deep/x"),
           ROW("a directory link between roots",   ENTRY,     NO,  YES, YES, "app/lib/x", "lib/deep/x"),
           ROW("a file or dangling link out",      VIA_LINK,  NO,  NO,  YES, "app/to-outside", "outside/x"),
           ROW("a file or dangling link in",       VIA_LINK,  NO,  YES, YES, "outside/to-lib", "lib/x"),
           ROW("a link out and back in",           VIA_LINK,  NO,  YES, YES, "app/two-hops", "lib/x"),
           ROW("a link out of a root, itself",     LINK,      NO,  YES, YES, "app/x", "outside/deep"),
           ROW("a link into a root, itself",       LINK,      NO,  NO,  YES, "outside/x", "lib/deep"),
           ROW(".. out of a root",                 ENTRY,     NO,  NO,  YES, "app/../outside/x", "outside/x"),
           ROW(".. after a link out",              ENTRY,     NO,  NO,  YES, "app/out/../x", "outside/x"),
           ROW(".. after a link in",               ENTRY,     NO,  YES, YES, "outside/in/../x", "lib/x"))},

    {"read-only roots", "app", nullptr, {NONE, NONE, NESTED_DENY},
     SETUP(STEP(ADD_ROOT, "shared", "read-write"),
           STEP(ADD_ROOT, "above/docs", "read-only"),
           STEP(CREATE_SYMLINK, "app/docs", "../above/docs"),
           STEP(CREATE_DIRECTORY, "old"), STEP(CREATE_SYMLINK, "moved", "old"),
           STEP(ADD_ROOT, "moved", "read-only"), STEP(CREATE_SYMLINK, "moved", "outside")),
     PATHS(ROW("outside",                          ENTRY,     NO,  NO,  YES, "outside/x"),
           ROW("a read-write root",                ENTRY,     YES, YES, YES, "shared/x"),
           ROW("a read-only root",                 ENTRY,     NO,  NO,  NO,  "above/docs/x"),
           ROW("a link into it",                   ENTRY,     NO,  NO,  NO,  "app/docs/x", "above/docs/x"),
           ROW("the root itself",                  EMPTY_DIR, NO,  NO,  NO,  "above/docs"),
           ROW("its parent itself",                FULL_DIR,  NO,  NO,  NO,  "above"),
           ROW("a redirected one, old target",     ENTRY,     NO,  NO,  NO,  "old/x"),
           ROW("the state directory",              ENTRY,     NO,  NO,  NO,  "$state/x"),
           ROW("the state directory itself",       FULL_DIR,  NO,  NO,  NO,  "$state"))},

    {"a missing read-only root", "app", nullptr, {NONE, NONE, NESTED_DENY | ABSENT_DENY},
     SETUP(STEP(ADD_ROOT, "shared", "read-write"),
           STEP(ADD_ROOT, "gone", "read-only"), STEP(DELETE, "gone")),
     PATHS(ROW("outside",                          ENTRY,     NO,  NO,  YES, "outside/x"),
           ROW("a read-write root",                ENTRY,     YES, YES, YES, "shared/x"),
           ROW("the missing root",                 ABSENT,    NO,  NO,  NO,  "gone"))},

    {"protected paths", "app", nullptr, {NONE, NESTED_DENY, NESTED_DENY},
     SETUP(STEP(ADD_ROOT, "shared", "read-write"),
           STEP(ADD_ROOT, "lib", "inherit"),
           STEP(ADD_PROTECTED, "app/a/b/kept"), STEP(ADD_PROTECTED, "lib/kept"),
           STEP(CREATE_DIRECTORY, "app/a/free"),
           STEP(CREATE_SYMLINK, "app/in", "a/b/kept"), STEP(CREATE_SYMLINK, "lib/kept/out", "..")),
     PATHS(ROW("outside",                          ENTRY,     NO,  NO,  YES, "outside/x"),
           ROW("a read-write root",                ENTRY,     YES, YES, YES, "shared/x"),
           ROW("the primary",                      ENTRY,     NO,  YES, YES, "app/x"),
           ROW("a protected path",                 ENTRY,     NO,  NO,  NO,  "app/a/b/kept/x"),
           ROW("one in a root",                    ENTRY,     NO,  NO,  NO,  "lib/kept/x"),
           ROW("a link into one",                  ENTRY,     NO,  NO,  NO,  "app/in/x", "app/a/b/kept/x"),
           ROW("a link out of one",                ENTRY,     NO,  YES, YES, "lib/kept/out/x", "lib/x"),
           ROW("the protected path itself",        EMPTY_DIR, NO,  NO,  NO,  "app/a/b/kept"),
           ROW("its pinned parent itself",         FULL_DIR,  NO,  NO,  NO,  "app/a/b"),
           ROW("its pinned grandparent itself",    FULL_DIR,  NO,  NO,  NO,  "app/a"),
           ROW("its containing root itself",       FULL_DIR,  NO,  NO,  NO,  "lib"),
           ROW("in a pinned directory",            ENTRY,     NO,  YES, YES, "app/a/b/x"),
           ROW("a pin's sibling itself",           EMPTY_DIR, NO,  YES, YES, "app/a/free"))},

    {"a capped tool", "app", "reviewer", {NONE, NONE, NESTED_DENY},
     SETUP(STEP(ADD_ROOT, "shared", "read-write"), STEP(ADD_ROOT, "lib", "inherit"),
           STEP(ADD_ALLOWANCE, "cache"), STEP(ADD_CAP, "reviewer")),
     PATHS(ROW("outside",                          ENTRY,     NO,  NO,  YES, "outside/x"),
           ROW("the primary",                      ENTRY,     NO,  YES, YES, "app/x"),
           ROW("a read-write root",                ENTRY,     NO,  NO,  NO,  "shared/x"),
           ROW("an inherit root",                  ENTRY,     NO,  NO,  NO,  "lib/x"),
           ROW("an allowance",                     ENTRY,     NO,  YES, YES, "cache/x"))},

    {"an uncapped tool", "app", "editor", {NONE, NONE, NONE},
     SETUP(STEP(ADD_ROOT, "shared", "read-write"), STEP(ADD_CAP, "reviewer")),
     PATHS(ROW("outside",                          ENTRY,     NO,  NO,  YES, "outside/x"),
           ROW("a read-write root",                ENTRY,     YES, YES, YES, "shared/x"))},

    {"git directories", "app", nullptr, {NONE, NONE, NONE},
     SETUP(STEP(CREATE_REPOSITORY, "main/.git"), WORKTREE("app"),
           STEP(CREATE_REPOSITORY, "super/.git"), STEP(CREATE_REPOSITORY, "super/.git/modules/sub"),
           STEP(CREATE_FILE, "super/.git/modules/sub/config", "[core]\n\tworktree = ../../../sub\n"),
           STEP(CREATE_FILE, "super/sub/.git", "gitdir: ../.git/modules/sub\n"),
           STEP(ADD_ROOT, "super/sub", "read-write"),
           STEP(CREATE_REPOSITORY, "victim/.git"),
           STEP(CREATE_FILE, "forger/.git", "gitdir: @/victim/.git\n"),
           STEP(ADD_ROOT, "forger", "read-write")),
     PATHS(ROW("the main checkout",                ENTRY,     NO,  NO,  YES, "main/x"),
           ROW("a submodule as a root",            ENTRY,     YES, YES, YES, "super/sub/x"),
           ROW("a worktree's common directory",    ENTRY,     NO,  YES, YES, "main/.git/x"),
           ROW("the submodule's git directory",    ENTRY,     YES, YES, YES, "super/.git/modules/sub/x"),
           ROW("its superproject's",               ENTRY,     NO,  NO,  YES, "super/.git/x"),
           ROW("one that a forged .git names",     ENTRY,     NO,  NO,  YES, "victim/.git/x"))},

    {"a primary in /tmp", "$tmp/app", nullptr, {NONE, NONE, NONE},
     SETUP(STEP(ADD_ROOT, "$tmp/lib", "inherit")),
     PATHS(ROW("its sibling",                      ENTRY,     NO,  NO,  YES, "$tmp/sibling/x"),
           ROW("a sibling root",                   ENTRY,     NO,  YES, YES, "$tmp/lib/x"),
           ROW("the primary",                      ENTRY,     NO,  YES, YES, "$tmp/app/x"))},

    {"a read-only root in /tmp", "app", nullptr, {NONE, NONE, NESTED_DENY},
     SETUP(STEP(ADD_ROOT, "$tmp/docs", "read-only")),
     PATHS(ROW("its sibling",                      ENTRY,     NO,  NO,  YES, "$tmp/sibling/x"),
           ROW("the primary",                      ENTRY,     NO,  YES, YES, "app/x"),
           ROW("the root",                         ENTRY,     NO,  NO,  NO,  "$tmp/docs/x"))},

    {"live: add and remove", "app", nullptr, {NONE, NONE, NESTED_DENY},
     SETUP(ANY_DENY, STEP(ADD_ROOT, "lib", "inherit")),
     PATHS(PEER_ROWS,
           ROW("a root",                           ENTRY,     NO,  YES, YES, "lib/x"),
           ROW("a future root",                    ENTRY,     NO,  NO,  YES, "new/x"),
           ROW("a future allowance",               ENTRY,     NO,  NO,  YES, "cache/x"))},
    LIVE_CHANGE("a root is added", MRW("add @/new"),
           ROW("the added root",                   ENTRY,     NO,  YES, YES, "new/x")),
    LIVE_CHANGE("an allowance is added", MRW("allow @/cache"),
           ROW("the allowance",                    ENTRY,     NO,  YES, YES, "cache/x")),
    LIVE_CHANGE("the first root is removed", MRW("remove @/lib"),
           ROW("the removed root",                 ENTRY,     NO,  NO,  YES, "lib/x")),
    LIVE_CHANGE("it is added again", MRW("add @/lib"),
           ROW("the root",                         ENTRY,     NO,  YES, YES, "lib/x")),
    LIVE_CHANGE("the added root is removed", MRW("remove @/new"),
           ROW("the removed root",                 ENTRY,     NO,  NO,  YES, "new/x")),
    LIVE_CHANGE("the allowance is removed", MRW("allow --remove @/cache"),
           ROW("the former allowance",             ENTRY,     NO,  NO,  YES, "cache/x")),

    {"live: an old cwd", "app", nullptr, {NONE, NONE, NESTED_DENY},
     SETUP(ANY_DENY, STEP(ADD_ROOT, "lib", "inherit"), STEP(CREATE_DIRECTORY, "lib/a")),
     PATHS(PEER_ROWS)},
    LIVE_CHANGE("it enters a directory", SETUP(STEP(HOLD_CWD, "lib/a")),
           ROW("through the cwd",                  ENTRY,     NO,  YES, YES, "lib/a/x", .is_relative = true)),
    LIVE_CHANGE("the cwd's root is removed", MRW("remove @/lib"),
           ROW("through the old cwd",              ENTRY,     NO,  NO,  YES, "lib/a/x", .is_relative = true)),

    {"live: an old descriptor", "app", nullptr, {NONE, NONE, NESTED_DENY},
     SETUP(ANY_DENY, STEP(ADD_ROOT, "lib", "inherit"), STEP(CREATE_DIRECTORY, "lib/a")),
     PATHS(PEER_ROWS)},
    LIVE_CHANGE("it opens a directory", SETUP(STEP(HOLD_DESCRIPTOR, "lib/a")),
           ROW("through the descriptor",           ENTRY,     NO,  YES, YES, "lib/a/x", .is_relative = true)),
    LIVE_CHANGE("the descriptor's root is removed", MRW("remove @/lib"),
           ROW("through the old descriptor",       ENTRY,     NO,  NO,  YES, "lib/a/x", .is_relative = true)),

    {"live: access", "app", nullptr, {NONE, NONE, NESTED_DENY},
     SETUP(ANY_DENY, STEP(ADD_ROOT, "lib", "inherit")),
     PATHS(PEER_ROWS,
           ROW("an inherit root",                  ENTRY,     NO,  YES, YES, "lib/x"))},
    LIVE_CHANGE("it becomes read-only", MRW("access @/lib read-only"),
           ROW("the root",                         ENTRY,     NO,  NO,  NO,  "lib/x")),
    LIVE_CHANGE("it becomes read-write", MRW("access @/lib read-write"),
           ROW("the root",                         ENTRY,     YES, YES, YES, "lib/x")),
    LIVE_CHANGE("it becomes inherit", MRW("access @/lib inherit"),
           ROW("the root",                         ENTRY,     NO,  YES, YES, "lib/x")),

    {"live: protect", "app", nullptr, {NONE, NONE, NESTED_DENY},
     SETUP(ANY_DENY),
     PATHS(PEER_ROWS,
           ROW("a future protected path",          ENTRY,     NO,  YES, YES, "app/a/kept/x"))},
    LIVE_CHANGE("it is protected", MRW("protect @/app/a/kept"),
           ROW("in the path",                      ENTRY,     NO,  NO,  NO,  "app/a/kept/x"),
           ROW("the path itself",                  EMPTY_DIR, NO,  NO,  NO,  "app/a/kept"),
           ROW("its parent itself",                FULL_DIR,  NO,  NO,  NO,  "app/a"),
           ROW("in its parent",                    ENTRY,     NO,  YES, YES, "app/a/x")),
    LIVE_CHANGE("it is unprotected", MRW("protect --remove @/app/a/kept"),
           ROW("in the path",                      ENTRY,     NO,  YES, YES, "app/a/kept/x"),
           ROW("the path itself",                  EMPTY_DIR, NO,  YES, YES, "app/a/kept"),
           ROW("its parent itself",                FULL_DIR,  NO,  YES, YES, "app/a")),

    {"live: the only deny", "app", nullptr, {NONE, NONE, NONE},
     SETUP(STEP(CREATE_DIRECTORY, "app/kept")),
     PATHS(PEER_ROWS)},
    LIVE_CHANGE("a path is protected", MRW("protect @/app/kept"),
           ROW("the protected path",               ENTRY,     NO,  NO,  NO,  "app/kept/x")),

    {"live: lifting a deny", "app", nullptr, {NONE, NESTED_DENY, NESTED_DENY},
     SETUP(ANY_DENY, STEP(ADD_ROOT, "lib", "read-only"), STEP(ADD_PROTECTED, "app/a/kept")),
     PATHS(PEER_ROWS,
           ROW("a read-only root",                 ENTRY,     NO,  NO,  NO,  "lib/x"),
           ROW("a protected path",                 ENTRY,     NO,  NO,  NO,  "app/a/kept/x"))},
    LIVE_CHANGE("the root becomes inherit", MRW("access @/lib inherit"),
           ROW("the root",                         ENTRY,     NO,  YES, YES, "lib/x")),
    LIVE_CHANGE("the path is unprotected", MRW("protect --remove @/app/a/kept"),
           ROW("in the path",                      ENTRY,     NO,  YES, YES, "app/a/kept/x"),
           ROW("the path itself",                  EMPTY_DIR, NO,  YES, YES, "app/a/kept"),
           ROW("its parent itself",                FULL_DIR,  NO,  YES, YES, "app/a")),

    {"live: cap", "app", "reviewer", {NONE, NONE, NESTED_DENY},
     SETUP(ANY_DENY, STEP(ADD_ROOT, "shared", "read-write")),
     PATHS(PEER_ROWS,
           ROW("a read-write root",                ENTRY,     YES, YES, YES, "shared/x"))},
    LIVE_CHANGE("the tool is capped", MRW("cap reviewer"),
           ROW("the root",                         ENTRY,     NO,  NO,  NO,  "shared/x")),
    LIVE_CHANGE("the cap is removed", MRW("cap --remove reviewer"),
           ROW("the root",                         ENTRY,     YES, YES, YES, "shared/x")),

    {"live: root states", "app", nullptr, {NONE, NONE, NESTED_DENY},
     SETUP(ANY_DENY, STEP(ADD_ROOT, "lib", "inherit"), STEP(ADD_ROOT, "group/nested", "inherit"),
           STEP(ADD_ROOT, "late", "inherit"), STEP(DELETE, "late"),
           STEP(CREATE_DIRECTORY, "old"), STEP(CREATE_DIRECTORY, "new"),
           STEP(CREATE_SYMLINK, "alias", "old"), STEP(ADD_ROOT, "alias", "inherit")),
     PATHS(PEER_ROWS,
           ROW("a root",                           ENTRY,     NO,  YES, YES, "lib/x"),
           ROW("a root in a directory",            ENTRY,     NO,  YES, YES, "group/nested/x"),
           ROW("a root added by a link",           ENTRY,     NO,  YES, YES, "old/x"))},
    LIVE_CHANGE("a root goes missing", SETUP(STEP(RENAME, "lib", "away")),
           ROW("its directory",                    ENTRY,     NO,  NO,  YES, "away/x"),
           ROW("the missing root",                 ABSENT,    NO,  NO,  YES, "lib")),
    LIVE_CHANGE("it returns", SETUP(STEP(RENAME, "away", "lib")),
           ROW("the root",                         ENTRY,     NO,  YES, YES, "lib/x")),
    LIVE_CHANGE("it is recreated", SETUP(STEP(DELETE, "lib"), STEP(CREATE_DIRECTORY, "lib")),
           ROW("the root",                         ENTRY,     NO,  YES, YES, "lib/x")),
    LIVE_CHANGE("it is replaced",
           SETUP(STEP(RENAME, "lib", "former"), STEP(CREATE_DIRECTORY, "lib")),
           ROW("its former directory",             ENTRY,     NO,  NO,  YES, "former/x"),
           ROW("the root",                         ENTRY,     NO,  YES, YES, "lib/x")),
    LIVE_CHANGE("a link replaces it",
           SETUP(STEP(RENAME, "lib", "away"), STEP(CREATE_SYMLINK, "lib", "away")),
           ROW("through the link",                 ENTRY,     NO,  NO,  YES, "lib/x", "away/x")),
    LIVE_CHANGE("a root's link is redirected", SETUP(STEP(CREATE_SYMLINK, "alias", "new")),
           ROW("the old target",                   ENTRY,     NO,  NO,  YES, "old/x"),
           ROW("the new target",                   ENTRY,     NO,  NO,  YES, "alias/x", "new/x")),
    LIVE_CHANGE("a root's parent is renamed", SETUP(STEP(RENAME, "group", "renamed")),
           ROW("its directory",                    ENTRY,     NO,  NO,  YES, "renamed/nested/x")),
    LIVE_CHANGE("an absent root is created", SETUP(STEP(CREATE_DIRECTORY, "late")),
           ROW("the root",                         ENTRY,     NO,  YES, YES, "late/x")),
    {},
};
// clang-format on

bool is_live_change(const struct scenario *scenario)
{
    return scenario->name && !scenario->primary;
}

const struct scenario *get_initial_scenario(const struct scenario *scenario)
{
    while (is_live_change(scenario))
        scenario--;
    return scenario;
}

struct provider_limitations get_provider_limitations(const char *provider)
{
    if (strcmp(provider, "native") == 0)
        return (struct provider_limitations){.uses_mounts = !native_intercepts_renames(),
                                             .isolates_temp_directories = true,
                                             .unsupported = ABSENT_DENY};
    if (strcmp(provider, "bwrap") == 0)
        return (struct provider_limitations){
            .is_frozen = true, .uses_mounts = true, .unsupported = ABSENT_DENY};
    if (strcmp(provider, "landlock") == 0)
        return (struct provider_limitations){.is_frozen = true,
                                             .isolates_temp = true,
                                             .denies_truncate = true,
                                             .unsupported = NESTED_DENY};
    return (struct provider_limitations){.is_frozen = true};
}
