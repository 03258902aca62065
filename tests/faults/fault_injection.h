/* Fault injectors that exhaust memory or file descriptors after a given number of allocations. */
#pragma once

struct fault_injector {
    /* Lets `success_count` allocations of the resource succeed before the first failure. */
    void (*begin)(int success_count);
    /* Stops injecting. Returns true if an allocation failed, or may have failed. */
    bool (*end)(void);
};

extern const struct fault_injector single_allocation_injector, persistent_allocation_injector,
    fd_exhaustion_injector;

int count_open_fds(void);
