/* libFuzzer's entry points, and the targets that need only a few lines. */
#include "tests/fuzz/fuzz.h"

#include "format/foreign/foreign.h"
#include "format/pack/journal.h"
#include "format/protocol/codec.h"
#include "format/request/request.h"
#include "record/launch/selective_file.h"
#include "workspace/workspace.h"

#include <stdio.h>

#define PIECE_BYTES 37 /* so that frames arrive in parts */

/* What loads must save, and then load as the same. */
static void fuzz_workspaces(struct fuzz_input input)
{
    g_autoptr(ppw_workspace) workspace =
        ppw_workspace_load(fuzz_write("in.pbw", input.at, input.left), NULL);

    if (!workspace || !ppw_workspace_save(workspace, "out.pbw", NULL))
        return;

    g_autoptr(ppw_workspace) again = ppw_workspace_load("out.pbw", NULL);

    g_assert(again &&
             ppw_workspace_revision_count(again) == ppw_workspace_revision_count(workspace));
    for (unsigned i = 0; i < ppw_workspace_revision_count(again); i++) {
        const ppw_revision *before = ppw_workspace_revision(workspace, i);
        const ppw_revision *after = ppw_workspace_revision(again, i);

        g_assert_cmpstr(ppw_revision_name(before), ==, ppw_revision_name(after));
        g_assert(ppw_revision_run_count(before) == ppw_revision_run_count(after));
    }
}

static void fuzz_selective_files(struct fuzz_input input)
{
    g_autoptr(GPtrArray) rules =
        ppw_selective_file_read(fuzz_write("in", input.at, input.left), NULL);

    if (rules)
        ppw_selective_file_judge(rules, "/src/solver.c", "std::vector<int>::push_back(int const&)");
}

static void fuzz_requests(struct fuzz_input input)
{
    g_auto(GStrv) requests = ppw_requests_parse((const char *)input.at, input.left, NULL);

    for (char **text = requests; text && *text; text++)
        ppw_request_free(ppw_request_parse(*text, NULL));
}

/* What decodes must encode. */
static void fuzz_protocol(struct fuzz_input input)
{
    g_autoptr(ppw_inbox) inbox = ppw_inbox_new();
    g_autoptr(GError) error = NULL;

    for (size_t at = 0; at < input.left && !error; at += PIECE_BYTES) {
        ppw_inbox_add(inbox, input.at + at, MIN(PIECE_BYTES, input.left - at));
        for (ppw_message *message; (message = ppw_inbox_take(inbox, &error));) {
            g_autoptr(ppw_message) copy = ppw_message_copy(message);

            g_assert(copy);
            ppw_message_free(message);
        }
    }
}

static void fuzz_journals(struct fuzz_input input)
{
    uint32_t choice = fuzz_choice(&input);
    g_autoptr(GError) error = NULL;
    g_autoptr(ppw_journal) journal =
        ppw_journal_open(fuzz_write("journal", input.at, input.left), &error);
    g_autoptr(ppw_writer) writer = journal ? ppw_writer_new("run.ppw", true, NULL) : NULL;
    struct ppw_summary summary = { 0 };

    if (!writer || !ppw_journal_write(journal, writer, NULL, &summary, &error))
        return;
    ppw_writer_set_summary(writer, &summary);

    g_autoptr(ppw_reader) reader =
        ppw_writer_commit(writer, &error) ? ppw_reader_open("run.ppw", NULL) : NULL;

    if (reader)
        fuzz_use_run(reader, choice);
}

/* A file may be refused, but what it becomes must be sound. */
static void open_foreign(const char *path, struct fuzz_input input)
{
    g_autoptr(GError) error = NULL;
    g_autoptr(GBytes) bytes = g_bytes_new_static(input.at, input.left);
    g_autoptr(ppw_reader) reader = ppw_open_run(path, &error);

    if (!reader)
        return;
    if (ppw_reader_fact(reader, "imported_from") && ppw_reader_verify(reader, &error) < 0)
        g_error("%s", error->message);
    fuzz_use_run(reader, g_bytes_hash(bytes));
}

/* The seeds decide which importer this is. */
static void fuzz_importer(struct fuzz_input input)
{
    open_foreign(fuzz_write("in", input.at, input.left), input);
}

/* A form feed parts the two files. */
static void fuzz_vms(struct fuzz_input input)
{
    const uint8_t *feed = memchr(input.at, '\f', input.left);

    if (!feed)
        return;
    fuzz_write("Counters.1.csv", feed + 1, input.at + input.left - feed - 1);
    open_foreign(fuzz_write("LoopGraph.1", input.at, feed - input.at), input);
}

static const struct {
    const char *name;
    fuzz_target *run;
} targets[] = {
    { "chunks", fuzz_chunks },
    { "events", fuzz_events },
    { "spools", fuzz_spools },
    { "store", fuzz_store },
    { "workspaces", fuzz_workspaces },
    { "selective-files", fuzz_selective_files },
    { "requests", fuzz_requests },
    { "protocol", fuzz_protocol },
    { "perfsuite", fuzz_importer },
    { "chrome", fuzz_importer },
    { "stacks", fuzz_importer },
    { "pmctrack", fuzz_importer },
    { "vms", fuzz_vms },
    { "journals", fuzz_journals },
};

static fuzz_target *chosen;

int LLVMFuzzerInitialize(G_GNUC_UNUSED int *argc, G_GNUC_UNUSED char ***argv)
{
    for (size_t i = 0; i < G_N_ELEMENTS(targets); i++)
        if (g_strcmp0(targets[i].name, g_getenv("PPW_FUZZ")) == 0)
            chosen = targets[i].run;
    if (!chosen)
        g_error("PPW_FUZZ names no target; use ./dev fuzz");
    g_log_set_always_fatal(G_LOG_LEVEL_CRITICAL | G_LOG_LEVEL_WARNING);
    return 0;
}

int LLVMFuzzerTestOneInput(const uint8_t *data, size_t size)
{
    chosen((struct fuzz_input){ data, size });
    return 0;
}
