/* The command `check`: reads each run whole, and says whether it is intact. */
#include "analyzer/cli/cli.h"
#include "format/store/events.h"
#include "workspace/workspace.h"

enum {
    FILE_PATH,
    INTACT,
    COMPLETE,
    EVENTS
};

static const struct ppw_column check_columns[] = {
    [FILE_PATH] = { "file", "File", PPW_TYPE_TEXT, false },
    [INTACT] = { "intact", "Intact", PPW_TYPE_FLAG, false },
    [COMPLETE] = { "complete", "Complete run", PPW_TYPE_FLAG, false },
    [EVENTS] = { "events", "Events stored", PPW_TYPE_COUNT, false },
};

static bool check_file(struct ppw_table *table, const char *path)
{
    g_autoptr(GError) error = NULL;
    g_autoptr(ppw_reader) reader = ppw_reader_open(path, &error);
    int64_t events = reader ? ppw_reader_verify(reader, &error) : -1;
    uint32_t row = ppw_table_add_row(table, PPW_NO_ROW);

    ppw_table_set(table, row, FILE_PATH, ppw_text(path));
    ppw_table_set(table, row, INTACT, ppw_flag(events >= 0));
    if (events < 0) {
        if (ppw_workspace_recognise(path))
            g_prefix_error(&error, "check reads runs, not workspaces: ");
        report_error(error);
        return false;
    }
    ppw_table_set(table, row, COMPLETE, ppw_flag(ppw_reader_records(reader)->summary.complete));
    ppw_table_set(table, row, EVENTS, ppw_count(events));
    return true;
}

enum status run_check(const struct arguments *arguments, GError **error)
{
    if (arguments->word_count == 0) {
        fail_usage(error, "check needs a run (.ppw) to read");
        return STATUS_USAGE;
    }

    struct ppw_table *table = ppw_table_new("check");
    bool intact = true;

    ppw_table_add_columns(table, check_columns, G_N_ELEMENTS(check_columns));
    for (char **path = arguments->words; *path; path++)
        intact &= check_file(table, *path);
    intact &= write_table(arguments, table, NULL, error);
    ppw_table_free(table);
    return intact ? STATUS_DONE : STATUS_FAILURE;
}
