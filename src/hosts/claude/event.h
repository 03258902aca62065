/* Parses the events that Claude Code sends to a hook. */
#pragma once

#include "json/json.h"

constexpr int EVENT_BYTES_MAX = 64 << 20;

enum event_kind {
    EVENT_SESSION_START,
    EVENT_PRE_TOOL_USE,
    EVENT_POST_TOOL_USE,
    EVENT_CONFIG_CHANGE,
    EVENT_WORKTREE_CREATE,
    EVENT_WORKTREE_REMOVE,
    EVENT_KIND_COUNT,
};

extern const char *const EVENT_NAMES[EVENT_KIND_COUNT];

enum tool_kind {
    TOOL_UNKNOWN,    /* may write files or run commands without a hook event */
    TOOL_UNCHECKED,  /* writes no workspace file and runs no command, or belongs to an MCP server */
    TOOL_DEFINITION, /* runs a skill or subagent definition */
    TOOL_WORKTREE,   /* can emit WorktreeCreate or WorktreeRemove */
    TOOL_WRITER,     /* writes `path` */
    TOOL_SHELL,      /* runs `command` */
    TOOL_FOREIGN_SHELL, /* runs commands that mrw cannot rewrite */
};

/* The strings point into `json`. */
struct claude_event {
    cJSON *json;
    enum event_kind kind;
    const char *transcript; /* absolute */
    const char *session;    /* valid as a file name */
    const char *subagent;   /* likewise; "" in the main conversation */
    const char *cwd;        /* the agent's, or "" */
    const char *source;     /* the session's trigger, the settings' origin, or "" */
    const char *tool;       /* "" for an event without one */
    enum tool_kind tool_kind;
    const char *path;    /* the tool's operand, the settings file, or nullptr */
    const char *command; /* or nullptr */
};

#define AUTO_EVENT CLEANUP(claude_event_clear)

/* Fills zero-initialized `event`, and modifies `bytes`. Fails with usage. */
int claude_event_parse(char *bytes, size_t length, struct claude_event *event, struct error *err);
void claude_event_clear(struct claude_event *event);
