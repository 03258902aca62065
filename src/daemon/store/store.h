/* Reads and lists the store, which has one file per workspace. These functions are thread-safe,
 * also during a concurrent store_save(). Those that access files may block. */
#pragma once

#include <stdint.h>

#include "config/config.h"
#include "json/json.h"

constexpr int STORE_FILE_NAME_SIZE = 64 + sizeof(".json");

/* The content of a workspace's file. Zero-initialize it. */
struct store_entry {
    struct config *config;
    cJSON *json;        /* nullptr if there is no file */
    uint64_t stat_hash; /* hash_file_status() of the file, or 0 if there is none */
};

#define AUTO_STORE_ENTRY CLEANUP(store_entry_clear)
void store_entry_clear(struct store_entry *entry);

/* Call it once, after state_dir_acquire() and before starting threads. */
int store_init(struct error *err);
/* The directories that all workspaces share. `cache_dir` is nullptr. */
const struct user_dirs *store_get_user_dirs(void);

/* Writes the SHA-256 of `primary` in hexadecimal and ".json" to `out`, and returns `out`. */
char *store_format_file_name(const char *primary, char out[STORE_FILE_NAME_SIZE]);
/* The first 64 bits of that digest, which identify the workspace in job queues and listeners. A
 * collision causes only a delay or a redundant notification. */
uint64_t store_compute_key(const char *primary);
/* Returns false if `name` is not the name of a workspace's file. */
bool store_parse_file_name(const char *name, uint64_t *key);
/* The current `stat_hash` of the workspace's file. */
uint64_t store_read_stat_hash(const char *primary);

/* Makes concurrent reads retry. A writer calls it after it replaces a file, and before it
 * overwrites a former workspace file. */
void store_invalidate_reads(void);

/* A workspace without a file has an empty `config`. */
int store_load(const char *primary, struct store_entry *entry, struct error *err);
typedef void config_collector(const struct config *source, struct config *destination);
/* Returns a new config, to which `collect` has appended from each workspace with a valid file. It
 * retries until no file is replaced during the scan, so the caller must block new edits. */
[[nodiscard]] struct config *store_collect_all(config_collector *collect, struct error *err);
/* Returns the result of the `workspaces` method. */
[[nodiscard]] cJSON *store_list_workspaces(struct error *err);
