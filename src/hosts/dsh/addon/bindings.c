/* Each binding calls one function of the public API. None uses Node-API, so each can run on a
 * worker thread. */
#include "bindings.h"

#include <mrw/mrw.h>

#include "base/cleanup.h"

static cJSON *create_nullable_string(const char *string)
{
    return string ? cJSON_CreateString(string) : cJSON_CreateNull();
}

static cJSON *create_string_array(char *const strings[])
{
    int count = 0;
    while (strings[count])
        count++;
    return cJSON_CreateStringArray((const char *const *)strings, count);
}

/* Adds `item` to an object, or to an array if `key` is null. On failure, frees both and sets
 * *container to nullptr. Either may already be null. */
static void add_item(cJSON **container, const char *key, cJSON *item)
{
    if (key ? cJSON_AddItemToObjectCS(*container, key, item)
            : cJSON_AddItemToArray(*container, item))
        return;
    cJSON_Delete(item);
    cJSON_Delete(TAKE(*container));
}

static cJSON *run_has_records(struct binding_call *call)
{
    int found = mrw_has_records(call->workspace, &call->error);
    return found < 0 ? nullptr : cJSON_CreateBool(found);
}

/* Returns the fields of each record that affect grants, and each cap, from the client's cache.
 * Argument: "frozen" for only the records whose change can miss a native shell. A protected path is
 * one, because the shell's current directory may be inside it. */
static cJSON *run_grants(struct binding_call *call)
{
    mrw_listing *listing = mrw_list(call->workspace, &call->error);
    cJSON *grants = listing ? cJSON_CreateArray() : nullptr;
    bool only_frozen = call->arguments[0];
    const mrw_record *record;
    for (mrw_kind kind = MRW_KIND_ROOT; kind <= MRW_KIND_ALLOWANCE; kind++) {
        for (size_t i = 0; grants && (record = mrw_listing_record(listing, kind, i)); i++) {
            if (only_frozen && !record->frozen && kind != MRW_KIND_PROTECTED)
                continue;
            cJSON *fields = cJSON_CreateIntArray((int[]){kind, record->access, record->state}, 3);
            add_item(&fields, nullptr, create_nullable_string(record->recorded_path));
            add_item(&grants, nullptr, fields);
        }
    }
    const char *cap;
    for (size_t i = 0; grants && !only_frozen && (cap = mrw_listing_cap(listing, i)); i++)
        add_item(&grants, nullptr, cJSON_CreateString(cap));
    mrw_listing_free(listing);
    return grants;
}

/* Arguments: mode, tool, path. */
static cJSON *run_check(struct binding_call *call)
{
    int status = mrw_check(call->workspace, &call->caller, call->arguments[2], &call->error);
    return status < 0 ? nullptr : cJSON_CreateTrue();
}

/* Arguments: mode, tool, path, expected version; then "create-only" and the content for a write, or
 * "replace-all", the old text and the new text for an edit. */
static cJSON *run_write_or_edit(struct binding_call *call)
{
    char **argv = call->arguments;
    mrw_file_version version;
    mrw_write_result details;
    mrw_write_options options = {.if_version = argv[3], .new_version = &version};
    int status;
    if (argv[6]) {
        options.flags = argv[4] ? MRW_REPLACE_ALL : 0;
        status = mrw_edit_with_result(call->workspace, &call->caller, argv[2], argv[5], argv[6],
                                      &options, &details, &call->error);
    } else {
        options.flags = MRW_PARENTS | (argv[4] ? MRW_CREATE_ONLY : 0);
        status = mrw_write_with_result(call->workspace, &call->caller, argv[2], argv[5],
                                       call->data_size, &options, &details, &call->error);
    }
    if (status < 0)
        return nullptr;
    cJSON *result = cJSON_CreateObject();
    add_item(&result, "version", cJSON_CreateString(version.text));
    add_item(&result, "detachedLinkCount", cJSON_CreateNumber(details.detached_link_count));
    return result;
}

/* Arguments: mode, tool, argv... */
static cJSON *run_confine(struct binding_call *call)
{
    mrw_command *command =
        mrw_confine(call->workspace, &call->caller, nullptr, call->arguments + 2, &call->error);
    if (!command)
        return nullptr;
    cJSON *result = cJSON_CreateObject();
    add_item(&result, "argv", create_string_array(command->argv));
    add_item(&result, "provider", cJSON_CreateString(command->provider));
    add_item(&result, "full", cJSON_CreateBool(command->full));
    add_item(&result, "denialSignatures", create_string_array(command->denial_signatures));
    add_item(&result, "failureSignatures", create_string_array(command->failure_signatures));
    add_item(&result, "failureStatus", cJSON_CreateNumber(command->failure_status));
    add_item(&result, "notice", create_nullable_string(command->notice));
    mrw_command_free(command);
    return result;
}

/* Arguments: mode, tool. */
static cJSON *run_topology(struct binding_call *call)
{
    AUTO_FREE char *text = mrw_topology(call->workspace, &call->caller, &call->error);
    return text ? cJSON_CreateString(text) : nullptr;
}

/* Arguments: ledger, accessed paths... */
static cJSON *run_instructions(struct binding_call *call)
{
    mrw_instruction_options options = {
        .ledger = call->arguments[0],
        .touched = (const char *const *)call->arguments + 1,
    };
    mrw_delivery *delivery = mrw_instructions(call->workspace, &options, &call->error);
    if (!delivery)
        return nullptr;
    cJSON *result = cJSON_CreateObject();
    add_item(&result, "text", cJSON_CreateString(delivery->text));
    add_item(&result, "ledger", cJSON_CreateString(delivery->ledger));
    mrw_delivery_free(delivery);
    return result;
}

/* Arguments: path. */
static cJSON *run_route(struct binding_call *call)
{
    mrw_owner *owner = mrw_route(call->workspace, call->arguments[0], &call->error);
    if (!owner)
        return nullptr;
    cJSON *result = cJSON_CreateObject();
    add_item(&result, "id", create_nullable_string(owner->id));
    add_item(&result, "root", cJSON_CreateString(owner->root));
    add_item(&result, "path", cJSON_CreateString(owner->path));
    mrw_owner_free(owner);
    return result;
}

/* Arguments: method, parameters as JSON. */
static cJSON *run_request(struct binding_call *call)
{
    AUTO_FREE char *json =
        mrw_request(call->workspace, call->arguments[0], call->arguments[1], &call->error);
    return json ? cJSON_CreateRaw(json) : nullptr;
}

const struct binding bindings[] = {
    {"hasRecords", run_has_records, "", false},
    {"grants", run_grants, "?", false},
    {"check", run_check, "mts", false},
    {"confine", run_confine, "mts*", false},
    {"topology", run_topology, "mt", false},
    {"write", run_write_or_edit, "mts?cd", true},
    {"edit", run_write_or_edit, "mts?rss", true},
    {"instructions", run_instructions, "s*", true},
    {"route", run_route, "s", true},
    {"request", run_request, "ss", true},
    {},
};
