/* Derives the same SIDs as JavaScript hosts do: SHA-256 of UTF-8, with JavaScript's lowercase
 * mapping, string order and JSON encoding. */
#include "sid.h"

#include <bcrypt.h>
#include <sddl.h>

/* The last subauthority of a SID, which SID_KIND_PRIMARY omits. */
enum sid_kind : DWORD {
    SID_KIND_PRIMARY,
    SID_KIND_TEMP,
    SID_KIND_ROOT_SET,
};

constexpr int ROOT_SET_WORD_COUNT = 4;

static SID_IDENTIFIER_AUTHORITY authority = {SECURITY_NON_UNIQUE_AUTHORITY};

/* Hashes `domain` including its NUL, unless `domain` is null, followed by `text`. */
static int derive_sid(union sid *sid, const char *domain, const wchar_t *text, enum sid_kind kind)
{
    size_t offset = domain ? strlen(domain) + 1 : 0, capacity = wcslen(text) * 3 + 1;
    AUTO_FREE char *bytes = allocate_array(offset + capacity, 1);
    if (!bytes)
        return -1;
    memcpy(bytes, domain ?: "", offset);
    int size = WideCharToMultiByte(CP_UTF8, WC_ERR_INVALID_CHARS, text, -1, bytes + offset,
                                   (int)capacity, nullptr, nullptr);
    if (size == 0)
        return fail_win32(L"cannot encode %ls as UTF-8", text);

    DWORD digest[8]; /* the formula reads little-endian words, the byte order of Windows */
    BCRYPT_ALG_HANDLE sha256;
    NTSTATUS status = BCryptOpenAlgorithmProvider(&sha256, BCRYPT_SHA256_ALGORITHM, nullptr, 0);
    if (BCRYPT_SUCCESS(status)) {
        status = BCryptHash(sha256, nullptr, 0, (UCHAR *)bytes, offset + size - 1, (UCHAR *)digest,
                            sizeof digest);
        BCryptCloseAlgorithmProvider(sha256, 0);
    }
    if (!BCRYPT_SUCCESS(status))
        return fail(L"SHA-256 failed with status 0x%lx", status);

    int word_count = kind == SID_KIND_ROOT_SET ? ROOT_SET_WORD_COUNT : 2;
    InitializeSid(sid, &authority, word_count + (kind != SID_KIND_PRIMARY));
    for (int i = 0; i < word_count; i++)
        *GetSidSubAuthority(sid, i) = digest[i] % ((1u << 30) - 1) + 1;
    if (kind != SID_KIND_PRIMARY)
        *GetSidSubAuthority(sid, word_count) = kind;
    return 0;
}

static int compare_strings(const void *a, const void *b)
{
    return wcscmp(*(wchar_t *const *)a, *(wchar_t *const *)b);
}

/* Sorts `paths` and encodes the unique ones as a JSON array. The backslash is the only character of
 * a validated path that JSON escapes. */
static wchar_t *encode_json_set(wchar_t *paths[], size_t count)
{
    size_t capacity = 3;
    for (size_t i = 0; i < count; i++)
        capacity += wcslen(paths[i]) * 2 + 3;
    wchar_t *json = allocate_array(capacity, sizeof *json), *end = json;
    if (!json)
        return nullptr;
    qsort(paths, count, sizeof *paths, compare_strings);
    *end++ = L'[';
    for (size_t i = 0; i < count; i++) {
        if (i > 0 && wcscmp(paths[i], paths[i - 1]) == 0)
            continue;
        if (i > 0)
            *end++ = L',';
        *end++ = L'"';
        for (const wchar_t *unit = paths[i]; *unit; unit++) {
            if (*unit == L'\\')
                *end++ = L'\\';
            *end++ = *unit;
        }
        *end++ = L'"';
    }
    *end = L']';
    return json;
}

int sid_from_root_set(union sid *sid, const wchar_t *const paths[], size_t count)
{
    AUTO_FREE wchar_t **lowercase = allocate_array(count + 1, sizeof *lowercase);
    if (!lowercase)
        return -1;
    size_t converted = 0;
    while (converted < count && (lowercase[converted] = wide_to_lowercase(paths[converted])))
        converted++;
    AUTO_FREE wchar_t *json = converted == count ? encode_json_set(lowercase, count) : nullptr;
    while (converted > 0)
        free(lowercase[--converted]);
    return json ? derive_sid(sid, "dsh-multi-root-workspace", json, SID_KIND_ROOT_SET) : -1;
}

bool sid_is_root_set(const SID *sid)
{
    return memcmp(&sid->IdentifierAuthority, &authority, sizeof authority) == 0 &&
           sid->SubAuthorityCount == ROOT_SET_WORD_COUNT + 1 &&
           *GetSidSubAuthority((PSID)sid, ROOT_SET_WORD_COUNT) == SID_KIND_ROOT_SET;
}

int sid_from_temp(union sid *sid, const wchar_t *path)
{
    return derive_sid(sid, "temp", path, SID_KIND_TEMP);
}

int sid_from_primary(union sid *sid, const wchar_t *path)
{
    return derive_sid(sid, nullptr, path, SID_KIND_PRIMARY);
}

wchar_t *sid_to_string(PSID sid)
{
    wchar_t *text;
    return ConvertSidToStringSidW(sid, &text) ? text : fail_win32_null(L"cannot format a SID");
}
