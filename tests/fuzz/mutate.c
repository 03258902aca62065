/* Structure-aware mutator. Most byte mutations make JSON invalid, so for JSON input half of the
 * mutations replace one value and preserve the syntax. */
#include <cJSON.h>

#include "fuzz/fuzz.h"

size_t LLVMFuzzerMutate(uint8_t *data, size_t size, size_t max_size);
size_t LLVMFuzzerCustomMutator(uint8_t *data, size_t size, size_t max_size, unsigned seed);

/* Returns a random descendant of `root`, which must have children, and sets `parent`. */
static cJSON *pick_random_value(cJSON *root, cJSON **parent, unsigned *seed)
{
    cJSON *item = root;
    do {
        *parent = item;
        item = cJSON_GetArrayItem(item, rand_r(seed) % cJSON_GetArraySize(item));
    } while (item->child && rand_r(seed) % 4);
    return item;
}

static cJSON *create_mutated_string(const cJSON *item)
{
    char text[8192];
    snprintf(text, sizeof text, "%s", cJSON_IsString(item) ? item->valuestring : "/");
    text[LLVMFuzzerMutate((uint8_t *)text, strlen(text), sizeof text - 1)] = '\0';
    return cJSON_CreateString(text);
}

static void mutate_json_value(cJSON *root, unsigned *seed)
{
    static const char *const edge_cases[] = {"null",  "true", "0",  "-1",  "2.5",
                                             "1e300", "[]",   "{}", "\"\""};
    cJSON *parent, *source_parent, *item = pick_random_value(root, &parent, seed), *replacement;

    switch (rand_r(seed) % 8) {
    case 0:
        cJSON_Delete(cJSON_DetachItemViaPointer(parent, item));
        return;
    case 1:
        cJSON_AddItemToArray(parent, cJSON_Duplicate(item, true));
        return;
    case 2:
        replacement = cJSON_Parse(edge_cases[rand_r(seed) % COUNT_OF(edge_cases)]);
        break;
    case 3:
        replacement = cJSON_Duplicate(pick_random_value(root, &source_parent, seed), true);
        break;
    default:
        replacement = create_mutated_string(item);
    }
    cJSON_free(replacement->string);
    replacement->string = TAKE(item->string);
    cJSON_ReplaceItemViaPointer(parent, item, replacement);
}

__attribute__((visibility("default"))) size_t LLVMFuzzerCustomMutator(uint8_t *data, size_t size,
                                                                      size_t max_size,
                                                                      unsigned seed)
{
    cJSON *root = rand_r(&seed) % 2 ? cJSON_ParseWithLength((const char *)data, size) : nullptr;
    if (root && root->child)
        mutate_json_value(root, &seed);
    AUTO_FREE char *text = cJSON_PrintUnformatted(root);
    cJSON_Delete(root);
    if (!text || strlen(text) > max_size)
        return LLVMFuzzerMutate(data, size, max_size);
    size = strlen(text);
    memcpy(data, text, size);
    return size;
}
