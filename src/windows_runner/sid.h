/* Capability SIDs, which are derived from paths and belong to no account. An ACE for one applies
 * only to a token that has it as a restricting SID. */
#pragma once

#include "wide_string.h"

union sid {
    SID sid;
    BYTE storage[SECURITY_MAX_SID_SIZE];
};

/* S-1-4-a-b-c-d-2 identifies a set of canonical paths, regardless of order and letter case. */
[[nodiscard]] int sid_from_root_set(union sid *sid, const wchar_t *const paths[], size_t count);
bool sid_is_root_set(const SID *sid);
/* S-1-4-a-b-1 identifies a private temp directory. */
[[nodiscard]] int sid_from_temp(union sid *sid, const wchar_t *path);
/* S-1-4-a-b is the host's SID for the primary. The runner validates it and never grants it. */
[[nodiscard]] int sid_from_primary(union sid *sid, const wchar_t *path);

/* Returns the "S-1-..." form. Free it with LocalFree(). */
[[nodiscard]] wchar_t *sid_to_string(PSID sid);
