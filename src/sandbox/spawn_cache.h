/* State that the mrw_spawn() calls under one policy share, across threads. */
#pragma once

#include <pthread.h>

#include "base/cleanup.h"

struct spawn_cache {
    pthread_mutex_t lock; /* protects the other fields */
    char *config_json;    /* the input of `mrw supervise` */
    int control_fd;       /* the supervisor's control socket, or -1 */
};

/* Returns nullptr if allocation fails. */
[[nodiscard]] static inline struct spawn_cache *spawn_cache_new(void)
{
    struct spawn_cache *cache = malloc(sizeof *cache);
    if (cache)
        *cache = (struct spawn_cache){PTHREAD_MUTEX_INITIALIZER, .control_fd = -1};
    return cache;
}

/* Running commands keep their supervisor. `cache` may be nullptr. */
static inline void spawn_cache_free(struct spawn_cache *cache)
{
    if (!cache)
        return;
    pthread_mutex_destroy(&cache->lock);
    free(cache->config_json);
    close_fd(&cache->control_fd);
    free(cache);
}
