/* A growable list of strings. A zero-initialized list is empty. A failed allocation sets
 * `arena.failed` permanently, so a sequence of additions needs one check. */
#pragma once

#include "base/arena.h"

struct string_list {
    char **items; /* NULL-terminated, as an argv is; NULL until the first add */
    size_t count;
    struct arena arena; /* owns `items` and the strings */
};

#define AUTO_STRING_LIST CLEANUP(strlist_clear)

/* These copy their arguments. */
void strlist_add(struct string_list *list, const char *string);
void strlist_add_all(struct string_list *list, char *const strings[]);
void strlist_printf(struct string_list *list, const char *format, ...) PRINTF_LIKE(2, 3);
#define STRLIST_ADD(list, ...) \
    strlist_add_all(list, (char *const *)(const char *[]){__VA_ARGS__, nullptr})
bool strlist_contains(const struct string_list *list, const char *string);
void strlist_clear(struct string_list *list);

/* strcmp() for qsort() on an array of strings. */
int compare_strings(const void *a, const void *b);
/* The index of `name` in `names`, or -1. */
int find_name_index(const char *const names[], size_t count, const char *name);
