/* The libmrwfence functions that the bundle uses, with string arguments and JSON results. */
#pragma once

#include <cjson/cJSON.h>
#include <mrw/workspace.h>

struct binding_call {
    mrw_workspace *workspace;
    mrw_caller caller; /* from the "m" and "t" arguments */
    char **arguments;  /* null-terminated; an element is also null if JavaScript passed null */
    size_t argument_count;
    size_t data_size; /* of the "d" argument */
    mrw_error *error;
};

struct binding {
    const char *name;
    /* Returns nullptr on failure. call->error is then null only if an allocation failed. */
    cJSON *(*run)(struct binding_call *call);
    /* One character per argument: "s" string, "d" string that may contain NUL, "?" string or null,
     * "m" mode name, "t" tool name or null, "c" "create-only" or null, "r" "replace-all" or null.
     * A final "*" accepts any number of strings. */
    const char *signature;
    bool is_async; /* runs on Node's thread pool and returns a promise */
};

/* Terminated by an entry with a null name. */
extern const struct binding bindings[];
