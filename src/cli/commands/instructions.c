#include "context/instructions/instructions.h"
#include "cli/operands.h"
#include "cli/output.h"
#include "context/codec/context_json.h"
#include "context/instructions/ledger_file.h"
#include "lib/context.h"

static const struct option_spec option_ledger = {
    "ledger", "FILE", .help = "the file that records previous output (required)",
    .kind = VALUE_FILE};
static const struct option_spec option_touched = {
    "touched", "PATH",
    .help = "a path that the model accessed, absolute or relative to the primary",
    .kind = VALUE_FILE, .repeatable = true};
static const struct option_spec option_budget = {
    "budget", "BYTES", .help = "truncate the new files to this total size (default 65536)"};
static const struct option_spec option_room = {
    "room", "BYTES", .help = "the maximum output size; later calls print the remainder"};

static int run_instructions(struct invocation *invocation, struct error *err)
{
    AUTO_STRING_LIST struct string_list touched = {};
    AUTO_LEDGER_FILE struct locked_ledger ledger = LEDGER_FILE_CLOSED;
    mrw_instruction_options options = {};
    const char *ledger_argument = option_get_value(invocation, &option_ledger);
    char path[PATH_MAX];

    if (!ledger_argument || !*ledger_argument) {
        fail(err, MRW_E_USAGE, "instructions requires --ledger FILE");
        return hint(err, "specify a new file for each conversation; mrw creates it");
    }
    for (int i = 0; i < invocation->option_count; i++)
        if (invocation->options[i].spec == &option_touched)
            strlist_add(&touched, invocation->options[i].value);
    if (touched.arena.failed)
        return fail_memory(err);
    if (expand_path_operand(path, ledger_argument, err) < 0 ||
        option_get_number(invocation, &option_budget, 1, &options.budget, err) < 0 ||
        option_get_number(invocation, &option_room, DELIVERY_SIZE_MIN, &options.room, err) < 0 ||
        !invocation_get_workspace(invocation, err) || ledger_file_open(&ledger, path, err) < 0)
        return -1;

    options.ledger = ledger.content.data;
    options.touched = (const char *const *)touched.items;
    AUTO_RESULT mrw_delivery *delivery =
        workspace_get_instructions(invocation->workspace, &options, err);
    if (!delivery && err->code == MRW_E_INVALID_FILE) {
        fail(err, MRW_E_INVALID_FILE, "cannot load the ledger %s: %s", path, err->message);
        return hint(err, "specify a new ledger file; all instructions are then printed again");
    }
    if (!delivery || (invocation->json && print_json(delivery_to_json(delivery), err) < 0))
        return -1;
    if (!invocation->json)
        fputs(delivery->text, stdout);
    /* The ledger is saved last, so that after a failure the text is repeated instead of lost. */
    return flush_stdout(err) < 0 ? -1 : ledger_file_save(&ledger, delivery->ledger, err);
}

const struct command command_instructions = {
    .name = "instructions",
    .operands = {.usage = "--ledger FILE"},
    .summary = "print the roots' new and changed instruction files",
    .description =
        "Prints the AGENTS.md and CLAUDE.md files, and their .local.md variants, that are not yet "
        "in the ledger: those in the top-level directory of each additional root, and those in the "
        "ancestors of each --touched path.\n\n"
        "A file is printed again only when its content changes. The output also reports deleted "
        "files and revoked roots. Send the text to the model as a user message, never as a system "
        "prompt.",
    .example = "mrw instructions --ledger /tmp/chat.ledger --touched ../lib/src/parse.c",
    .options = OPTIONS(&option_ledger, &option_touched, &option_budget, &option_room, &option_json),
    .run = run_instructions,
};
