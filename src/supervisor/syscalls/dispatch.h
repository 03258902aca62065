/* Handles the system calls that FILTER_RENAME forwards. */
#pragma once

#include "supervisor/instance/instance.h"

/* Handles one notification of the readable `listener`. */
void dispatch_notification(struct instance *instance, int listener);
/* Completes the call that a previous supervisor was handling, which would otherwise wait forever.
 */
void resume_interrupted_call(struct instance *instance);
