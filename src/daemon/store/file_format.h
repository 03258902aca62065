/* Parses and serializes the store's file format, without file I/O. */
#pragma once

#include "config/config.h"
#include "json/json.h"

/* Far above 256 records of each kind with typical paths. It limits both reads and writes. */
constexpr int STORE_FILE_BYTES_MAX = 1 << 20;

/* Validates everything except the records, which can be invalid individually. The error is
 * storage-unavailable, omits the file name, and has a hint only if the file must not be edited. */
[[nodiscard]] cJSON *store_file_parse(const char *bytes, size_t length, struct error *err);
/* Returns a validated config with the records and caps of `json`, which is a result of
 * store_file_parse() or nullptr. Returns nullptr if allocation fails. */
[[nodiscard]] struct config *store_file_decode(const cJSON *json, const char *primary,
                                               const struct user_dirs *user_dirs);
/* Appends the file for `config` to `out`, or nothing if it would have no data. Preserves invalid
 * records, and the unknown keys of each record and of `previous`, which may be nullptr. */
int store_file_serialize(const struct config *config, const cJSON *previous,
                         struct string_buffer *out, struct error *err);
