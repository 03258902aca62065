/* Validates the options of an instructions call, and divides its budget among the new files. */
#include "context/instructions/instructions.h"

#include <string.h>
#include <sys/param.h>

#include "base/owned_result.h"
#include "context/instructions/format.h"

static uint64_t get_file_demand(const struct ledger_file *file)
{
    return file->state == DELIVERY_NEW && file->size <= INSTRUCTION_FILE_MAX ? file->size : 0;
}

/* Returns the total bytes allocated if each file, and with `per_root` each root, has `limit`. */
static uint64_t sum_demand(const struct ledger_root roots[], size_t count, bool per_root,
                           uint64_t limit)
{
    uint64_t total = 0;
    for (size_t r = 0; r < count; r++) {
        uint64_t root_total = 0;
        for (size_t d = 0; d < roots[r].directory_count; d++)
            for (size_t i = 0; i < INSTRUCTION_NAME_COUNT; i++)
                root_total += MIN(get_file_demand(&roots[r].directories[d].files[i]), limit);
        total += per_root ? MIN(root_total, limit) : root_total;
    }
    return total;
}

/* Returns the highest limit for which sum_demand() does not exceed `budget`. */
static uint64_t find_fair_limit(const struct ledger_root roots[], size_t count, bool per_root,
                                uint64_t budget)
{
    uint64_t low = sum_demand(roots, count, per_root, budget) <= budget ? budget : 0, high = budget;
    while (low < high) {
        uint64_t middle = high - (high - low) / 2;
        if (sum_demand(roots, count, per_root, middle) <= budget)
            low = middle;
        else
            high = middle - 1;
    }
    return low;
}

/* Max-min fair allocation, first among the roots and then among the new files of each root. */
static void allocate_budget(struct ledger *ledger, uint64_t budget)
{
    uint64_t root_limit = find_fair_limit(ledger->roots, ledger->root_count, true, budget);
    for (size_t r = 0; r < ledger->root_count; r++) {
        uint64_t file_limit = find_fair_limit(&ledger->roots[r], 1, false, root_limit);
        for (size_t d = 0; d < ledger->roots[r].directory_count; d++) {
            for (size_t i = 0; i < INSTRUCTION_NAME_COUNT; i++) {
                struct ledger_file *file = &ledger->roots[r].directories[d].files[i];
                if (file->state != DELIVERY_NEW)
                    continue;
                file->allocated_bytes = MIN(get_file_demand(file), file_limit);
                file->state = DELIVERY_PENDING;
            }
        }
    }
}

int instructions_update(const struct config *config, const mrw_instruction_options *options,
                        digest_function *digest, mrw_delivery **delivery, struct error *err)
{
    if (options->budget > BUDGET_MAX)
        return fail(err, MRW_E_TOO_LARGE, "\"budget\" must be at most %d bytes", BUDGET_MAX);
    if (options->room > 0 && options->room < DELIVERY_SIZE_MIN)
        return fail(err, MRW_E_USAGE, "\"room\" must be at least %d bytes", DELIVERY_SIZE_MIN);
    for (size_t i = 0; options->touched && options->touched[i]; i++)
        if (i == TOUCHED_MAX)
            return fail(err, MRW_E_TOO_LARGE, "\"touched\" has more than %d paths", TOUCHED_MAX);

    AUTO_LEDGER struct ledger ledger = {};
    size_t length = options->ledger ? strlen(options->ledger) : 0;
    if (ledger_parse(&ledger, options->ledger, length, err) < 0)
        return -1;
    int result = discover_instructions(config, options->touched, digest, &ledger, err);
    if (result != 0)
        return result;
    allocate_budget(&ledger, options->budget ? options->budget : BUDGET_DEFAULT);

    size_t max_bytes =
        options->room > 0 && options->room < DELIVERY_SIZE_MAX ? options->room : DELIVERY_SIZE_MAX;
    AUTO_BUFFER struct string_buffer text = {}, ledger_text = {};
    int more = format_instructions(&ledger, max_bytes, &text, err);
    if (more < 0 || ledger_format(&ledger, &ledger_text, err) < 0)
        return -1;
    *delivery = delivery_new(text.data ? text.data : "", ledger_text.data, more, err);
    return *delivery ? 0 : -1;
}

mrw_delivery *delivery_new(const char *text, const char *ledger, bool more, struct error *err)
{
    mrw_delivery *delivery = result_new(sizeof(*delivery), err);
    if (!delivery)
        return nullptr;
    delivery->text = arena_copy(result_get_arena(delivery), text);
    delivery->ledger = arena_copy(result_get_arena(delivery), ledger);
    delivery->more = more;
    return result_finish(delivery, err);
}
