/* Formats and prints UTF-16 error messages. */
#include "error.h"

#include <stdarg.h>
#include <stdio.h>

#include "base/cleanup.h"

wchar_t last_error[];

void error_set(DWORD system_error, const wchar_t *format, ...)
{
    constexpr size_t max_length = COUNT_OF(last_error) - 1; /* the final NUL is never overwritten */
    va_list arguments;
    va_start(arguments, format);
    _vsnwprintf(last_error, max_length, format, arguments);
    va_end(arguments);
    if (!system_error)
        return;

    wchar_t text[512] = L"";
    DWORD flags =
        FORMAT_MESSAGE_FROM_SYSTEM | FORMAT_MESSAGE_IGNORE_INSERTS | FORMAT_MESSAGE_MAX_WIDTH_MASK;
    DWORD length = FormatMessageW(flags, nullptr, system_error, 0, text, COUNT_OF(text), nullptr);
    while (length > 0 && wcschr(L". \r\n", text[length - 1]))
        text[--length] = L'\0';
    size_t offset = wcslen(last_error);
    _snwprintf(last_error + offset, max_length - offset, L": %ls (error %lu)", text, system_error);
}

void error_print(const wchar_t *prefix)
{
    wchar_t line[COUNT_OF(last_error) * 4 + 64];
    int length = _snwprintf(line, 60, L"%.50ls: ", prefix);
    for (const wchar_t *unit = last_error; *unit; unit++) {
        if (*unit < 0x20 || (*unit >= 0x7f && *unit < 0xa0))
            length += _snwprintf(line + length, 5, L"\\x%02x", *unit);
        else
            line[length++] = *unit;
    }
    line[length++] = L'\n';

    /* A console accepts UTF-16 regardless of its code page. Files and pipes receive UTF-8. */
    HANDLE output = GetStdHandle(STD_ERROR_HANDLE);
    DWORD written;
    if (WriteConsoleW(output, line, length, &written, nullptr))
        return;
    char bytes[COUNT_OF(line) * 3];
    int size = WideCharToMultiByte(CP_UTF8, 0, line, length, bytes, sizeof bytes, nullptr, nullptr);
    WriteFile(output, bytes, size, &written, nullptr);
}
