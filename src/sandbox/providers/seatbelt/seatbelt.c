/* The seatbelt provider: grants as a profile for macOS's sandbox-exec. */
#include "sandbox/providers/seatbelt/seatbelt.h"

#include <string.h>

/* On the sealed system volume, which no grant can make writable. */
static const char RUNNER[] = "/usr/bin/sandbox-exec";

/* sandbox-exec rejects a compiled profile above 65,535 bytes. The format is undocumented, so the
 * size is estimated as the length of the paths, plus a constant per rule and a fixed overhead. */
constexpr int PROFILE_SIZE_MAX = 65535 - 4096;
constexpr int RULE_SIZE = 16;

/* Appends `prefix`, a reference to the parameter whose value is `path`, and `suffix`. */
static void add_rule(struct seatbelt_profile *profile, const char *prefix, const char *path,
                     const char *suffix)
{
    int index =
        find_name_index((const char *const *)profile->paths.items, profile->paths.count, path);
    if (index < 0) {
        index = (int)profile->paths.count;
        strlist_add(&profile->paths, path);
        profile->estimated_size += strlen(path);
    }
    buffer_printf(&profile->rules, " %s (param \"P%d\")%s", prefix, index, suffix);
    profile->estimated_size += RULE_SIZE;
}

void seatbelt_add_grants(struct seatbelt_profile *profile, const struct grants *grants)
{
    for (size_t i = 0; i < grants->allows.count; i++) {
        const struct grant *allow = &grants->allows.items[i];
        if (allow->nested)
            continue;
        add_rule(profile, "(allow file-write* (subpath", allow->path, "))");
        /* A subpath rule matches the directory's own entry, which belongs to its parent. */
        add_rule(profile, "(deny file-write-unlink (literal", allow->path, "))");
    }
    for (size_t i = 0; i < grants->denies.count; i++)
        add_rule(profile, "(deny file-write* (subpath", grants->denies.items[i].path, "))");
    /* Rules match paths, so renaming an ancestor would move a tree out of its deny. */
    for (size_t i = 0; i < grants->pins.count; i++)
        add_rule(profile, "(deny file-write-unlink file-write-create (literal",
                 grants->pins.items[i].path, "))");
}

static int check_profile_size(const struct seatbelt_profile *profile, struct error *err)
{
    if (profile->rules.failed || profile->paths.arena.failed)
        return fail_memory(err);
    if (profile->estimated_size <= PROFILE_SIZE_MAX)
        return 0;
    fail_unavailable(err,
                     "the Seatbelt profile would compile to about %zu bytes, and the limit is %d",
                     profile->estimated_size, PROFILE_SIZE_MAX);
    return hint(err, "use fewer roots and protected paths, or shorter ones");
}

int seatbelt_add_options(const struct seatbelt_profile *profile, struct string_list *argv,
                         struct error *err)
{
    if (check_profile_size(profile, err) < 0)
        return -1;
    STRLIST_ADD(argv, "-p", profile->rules.data);
    for (size_t i = 0; i < profile->paths.count; i++) {
        strlist_add(argv, "-D");
        strlist_printf(argv, "P%zu=%s", i, profile->paths.items[i]);
    }
    return 0;
}

void seatbelt_clear_profile(struct seatbelt_profile *profile)
{
    buffer_clear(&profile->rules);
    strlist_clear(&profile->paths);
}

void seatbelt_add_gaps(const struct sandbox_config *, struct string_list *gaps)
{
    STRLIST_ADD(gaps, "a descriptor that was open for writing before the start stays writable",
                "launchd, Apple events and other Mach services act unconfined",
                "mrw's Seatbelt rules have not been tested on macOS");
}

static void add_device_rules(struct seatbelt_profile *profile, const struct grants *grants)
{
    for (size_t i = 0; i < grants->devices.count; i++)
        add_rule(profile, "(allow file-write-data (subpath", grants->devices.items[i].path, "))");
    /* macOS has no directory of terminals, and /dev/stderr resolves to /dev/fd/2, a dup(). */
    buffer_append(&profile->rules,
                  " (allow file-write* (literal \"/dev/ptmx\") (regex #\"^/dev/ttys[0-9]+$\"))"
                  " (allow file-write-data (regex #\"^/dev/fd/[0-9]+$\"))"
                  " (deny file-ioctl (ioctl-command TIOCSTI))");
}

static void add_socket_rules(struct seatbelt_profile *profile, const struct sandbox_config *sandbox)
{
    static const char allow_socket[] = "(allow network-outbound (remote unix-socket (subpath";
    const struct grants *grants = sandbox->grants;
    if (sandbox->flags & MRW_NO_NETWORK)
        buffer_append(&profile->rules, " (deny network-outbound (remote ip))"
                                       " (deny network-inbound network-bind (local ip))");
    buffer_append(&profile->rules, " (deny network-outbound (remote unix-socket))");
    for (size_t i = 0; i < grants->allows.count; i++)
        if (grants->allows.items[i].sockets)
            add_rule(profile, allow_socket, grants->allows.items[i].path, ")))");
    for (size_t i = 0; i < grants->sockets.count; i++)
        add_rule(profile, allow_socket, grants->sockets.items[i].path, ")))");
}

/* POSIX semaphores and shared memory are not files on macOS, so `allow default` permits them. */
static void build_profile(struct seatbelt_profile *profile, const struct sandbox_config *sandbox)
{
    buffer_append(&profile->rules, "(version 1) (allow default) (deny file-write*)");
    add_device_rules(profile, sandbox->grants);
    add_socket_rules(profile, sandbox);
    seatbelt_add_grants(profile, sandbox->grants);

    /* launchd's ssh-agent directory may be in /tmp. No other socket may be moved into it. */
    static const char agent_directory[] = "^/private/(tmp|var/run)/com[.]apple[.]launchd[.]";
    buffer_printf(&profile->rules,
                  " (allow network-outbound (regex #\"%s[^/]+/Listeners$\"))"
                  " (deny file-write* (regex #\"%s\"))",
                  agent_directory, agent_directory);
}

static int probe_seatbelt(const struct sandbox_config *, struct error *err)
{
    return access(RUNNER, X_OK) == 0 ? 0 : fail_wrong_platform(err, "seatbelt requires macOS");
}

static int check_support(const struct sandbox_config *sandbox, struct string_list *gaps,
                         struct error *err)
{
    AUTO_SEATBELT_PROFILE struct seatbelt_profile profile = {};
    build_profile(&profile, sandbox);
    seatbelt_add_gaps(sandbox, gaps);
    return check_profile_size(&profile, err);
}

static int build_argv(const struct sandbox_config *sandbox, struct string_list *argv,
                      struct error *err)
{
    AUTO_SEATBELT_PROFILE struct seatbelt_profile profile = {};
    build_profile(&profile, sandbox);
    strlist_add(argv, RUNNER);
    if (seatbelt_add_options(&profile, argv, err) < 0)
        return -1;
    strlist_add(argv, "--");
    return argv->arena.failed ? fail_memory(err) : 0;
}

const struct provider provider_seatbelt = {
    .name = "seatbelt",
    .denial_signatures = (const char *const[]){"operation not permitted", nullptr},
    .failure_signatures = (const char *const[]){"sandbox-exec: ", nullptr},
    .probe = probe_seatbelt,
    .check_support = check_support,
    .build_argv = build_argv,
};
