/* Formatting and case conversion of UTF-16 strings. */
#include "wide_string.h"

#include <stdarg.h>
#include <stdio.h>

wchar_t *wide_format(const wchar_t *format, ...)
{
    va_list arguments;
    va_start(arguments, format);
    int length = _vscwprintf(format, arguments);
    va_end(arguments);

    wchar_t *string = allocate_array(length < 0 ? SIZE_MAX : length + 1u, sizeof *string);
    va_start(arguments, format);
    if (string)
        _vsnwprintf(string, length, format, arguments);
    va_end(arguments);
    return string;
}

static bool has_character_type(wchar_t unit, DWORD table, WORD mask)
{
    WORD type;
    return GetStringTypeW(table, &unit, 1, &type) && (type & mask);
}

/* Returns true if the first character after `index` in direction `step` that is not case-ignorable
 * is a cased letter. */
static bool is_adjacent_to_cased_letter(const wchar_t *text, ptrdiff_t index, int step)
{
    for (index += step; index >= 0 && text[index]; index += step)
        if (!wcschr(L"'.:^`\u00b7\u2019", text[index]) &&
            !has_character_type(text[index], CT_CTYPE3, C3_NONSPACING))
            return has_character_type(text[index], CT_CTYPE1, C1_UPPER | C1_LOWER);
    return false;
}

/* LCMapStringEx() maps each character separately, so this adds Unicode's special casing rules for
 * U+0130 (dotted I) and U+03A3 (final sigma). */
wchar_t *wide_to_lowercase(const wchar_t *text)
{
    int size = (int)wcslen(text) + 1;
    AUTO_FREE wchar_t *mapped = allocate_array(size, sizeof *mapped);
    AUTO_FREE wchar_t *result = allocate_array(size, 2 * sizeof *result);
    if (!mapped || !result)
        return nullptr;
    if (!LCMapStringEx(LOCALE_NAME_INVARIANT, LCMAP_LOWERCASE | LCMAP_LINGUISTIC_CASING, text, size,
                       mapped, size, nullptr, nullptr, 0))
        return fail_win32_null(L"cannot convert %ls to lowercase", text);
    wchar_t *end = result;
    for (int i = 0; text[i]; i++) {
        if (text[i] == L'\u0130') {
            *end++ = L'i';
            *end++ = L'\u0307';
        } else if (text[i] == L'\u03a3') {
            bool is_final = is_adjacent_to_cased_letter(text, i, -1) &&
                            !is_adjacent_to_cased_letter(text, i, 1);
            *end++ = is_final ? L'\u03c2' : L'\u03c3';
        } else {
            *end++ = mapped[i];
        }
    }
    return TAKE(result);
}
