/* Linux only. */
#pragma once

/* clone(), under the name that ThreadSanitizer does not intercept as a fork(). */
int __clone(int (*function)(void *), void *stack, int flags, void *argument, ...);
