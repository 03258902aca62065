/* The policies that a spec names, and the intersection of their grants. */
#pragma once

#include "client/client.h"
#include "policy/grants.h"

struct layer {
    const char *items; /* this layer's part of the spec */
    size_t size;
    const char *primary; /* nullptr for fixed grants */
    mrw_caller caller;
    struct client *client;
    struct config *config;
    struct policy *policy;
    struct grants grants;
};

struct layers {
    struct arena arena;
    struct layer *items;
    size_t count;
    struct grants grants; /* the intersection, without a policy; valid after layers_compute() */
};

/* Borrows `spec`, which a nested run may have written. */
int layers_decode(struct layers *layers, const char *spec, size_t size, const char *state_dir,
                  struct error *err);
/* Fetches the records that have changed, and sets `*changed` if there are any. Fails with `missing`
 * if no daemon is running, and keeps the previous policy after any failure. */
int layers_fetch(struct layers *layers, bool *changed, struct error *err);
/* Whether no layer's records have changed since they were fetched. */
bool layers_are_current(const struct layers *layers);
/* Whether every layer has been fetched at least once. */
bool layers_have_policies(const struct layers *layers);
/* Reads the record states, and sets `layers->grants`. */
int layers_compute(struct layers *layers, struct error *err);
/* Whether "/" is writable, which depends only on the spec. */
bool layers_allow_all(const struct layers *layers);
