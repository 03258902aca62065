#include "base/string_list.h"

#include <string.h>

/* `string` is already allocated in the list's arena. */
static void append_owned_string(struct string_list *list, char *string)
{
    char **items =
        string ? arena_grow(&list->arena, list->items, list->count + 1, sizeof(*items)) : nullptr;
    if (!items)
        return;
    items[list->count++] = string;
    items[list->count] = nullptr;
    list->items = items;
}

void strlist_add(struct string_list *list, const char *string)
{
    append_owned_string(list, arena_copy(&list->arena, string));
}

void strlist_add_all(struct string_list *list, char *const strings[])
{
    for (; strings && *strings; strings++)
        strlist_add(list, *strings);
}

void strlist_printf(struct string_list *list, const char *format, ...)
{
    va_list arguments;

    va_start(arguments, format);
    append_owned_string(list, arena_vformat(&list->arena, format, arguments));
    va_end(arguments);
}

bool strlist_contains(const struct string_list *list, const char *string)
{
    return find_name_index((const char *const *)list->items, list->count, string) >= 0;
}

void strlist_clear(struct string_list *list)
{
    arena_clear(&list->arena);
    *list = (struct string_list){};
}

int compare_strings(const void *a, const void *b)
{
    return strcmp(*(const char *const *)a, *(const char *const *)b);
}

int find_name_index(const char *const names[], size_t count, const char *name)
{
    for (size_t i = 0; name && i < count; i++)
        if (names[i] && strcmp(names[i], name) == 0)
            return (int)i;
    return -1;
}
