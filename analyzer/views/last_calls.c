/* The last-calls view: where each thread stood when its record ends. */
#include "analyzer/views/catalog.h"
#include "analyzer/views/runs.h"

enum {
    NODE,
    THREAD,
    END,
    COMPLETE,
    NAME,
    CALLSITE,
    PATH
};

static const struct ppw_column columns[] = {
    [NODE] = { "node", "Node", PPW_TYPE_COUNT, false },
    [THREAD] = { "thread", "Thread", PPW_TYPE_COUNT, false },
    [END] = { "end_ns", "Record ends", PPW_TYPE_DURATION, false },
    [COMPLETE] = { "complete", "Process finished", PPW_TYPE_FLAG, false },
    [NAME] = { "name", "Name", PPW_TYPE_TEXT, true },
    [CALLSITE] = { "callsite", "Call site", PPW_TYPE_TEXT, false },
    [PATH] = { "path", "Path", PPW_TYPE_TEXT, false },
};

/* As in the tree view, the thread's root is named only where it stands alone. */
static char *join_names(const struct ppw_records *records, uint32_t path)
{
    g_autoptr(GPtrArray) names = g_ptr_array_new();
    GString *joined = g_string_new(NULL);

    do {
        g_ptr_array_add(names, (char *)ppw_path_region(records, path)->name);
        path = records->paths[path].parent;
    } while (path != PPW_NO_ID && records->paths[path].parent != PPW_NO_ID);
    for (guint i = names->len; i-- > 0;)
        g_string_append_printf(joined, "%s%s", (char *)names->pdata[i], i ? ";" : "");
    return g_string_free(joined, false);
}

static void set_last_call(struct ppw_table *table, uint32_t row, const ppw_reader *reader,
                          uint32_t path)
{
    const struct ppw_records *records = ppw_reader_records(reader);
    const struct ppw_site *site = &records->sites[records->paths[path].site];
    struct ppw_source source = ppw_site_source(reader, site);
    g_autofree char *names = join_names(records, path);

    ppw_table_set(table, row, NAME, ppw_text(records->regions[site->region].name));
    ppw_table_set(table, row, PATH, ppw_text(names));
    ppw_set_place(table, row, CALLSITE, source);
    ppw_table_set_source(table, row, source);
}

bool ppw_fill_last_calls(const struct ppw_view_job *job, GError **error)
{
    const struct ppw_records *records = ppw_reader_records(ppw_job_reader(job));
    g_autoptr(GArray) ids = ppw_job_select_locations(job, error);
    struct ppw_table *table = job->table;

    if (!ids)
        return false;
    ppw_table_add_columns(table, columns, G_N_ELEMENTS(columns));
    for (guint i = 0; i < ids->len; i++) {
        const struct ppw_location *location = &records->locations[g_array_index(ids, uint32_t, i)];
        uint32_t row = ppw_table_add_row(table, PPW_NO_ROW);

        ppw_table_set(table, row, NODE, ppw_count(location->node));
        ppw_table_set(table, row, THREAD, ppw_count(location->thread));
        if (records->summary.wall_ns)
            ppw_table_set(table, row, END, ppw_duration(location->end_ns));
        ppw_table_set(table, row, COMPLETE,
                      ppw_flag(records->processes[location->process].complete));
        if (location->last_path != PPW_NO_ID)
            set_last_call(table, row, ppw_job_reader(job), location->last_path);
    }
    return true;
}
