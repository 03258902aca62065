/* A spec describes an instance, and launches with equal specs share one. It is a sequence of
 * NUL-terminated items, each a tag and a value. The instance's grants are the intersection of its
 * layers: one for the outermost run, and one for each nested run. Linux only. */
#pragma once

#include "base/string_buffer.h"
#include "sandbox/instance/messages.h"
#include "sandbox/sandbox.h"

enum spec_tag : char {
    SPEC_ENVIRONMENT = 'e', /* distinguishes instances, and ends a layer */
    SPEC_MASKED_SOCKET = 's',
    SPEC_COPIED_FILE = 'c',

    /* Starts a layer that follows the records of a primary. */
    SPEC_WORKSPACE = 'w',
    SPEC_MODE = 'm',
    SPEC_TOOL = 't', /* absent for any tool */
    SPEC_EXTRA_ALLOWANCE = 'a',
    SPEC_EXTRA_PROTECTED = 'd',
    SPEC_EXTRA_PROTECTED_FILE = 'f',
    SPEC_SETTINGS_NAME = 'n', /* relative to each root */

    /* Starts a layer of fixed grants, for a nested run with a daemon of its own. */
    SPEC_FIXED = 'x',
    SPEC_FIXED_ALLOW = 'A',
    SPEC_FIXED_DENY = 'D',
    SPEC_FIXED_PIN = 'P',
};

/* Appends the spec of a launch. For a nested run it lacks the outer layers. */
int spec_encode(const struct sandbox_config *sandbox, enum nesting_kind nesting,
                struct string_buffer *spec, struct error *err);
