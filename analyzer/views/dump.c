/* The dump view: the events of a trace, with the fields that the query selects. */
#include "analyzer/views/dump.h"

#include "analyzer/views/catalog.h"
#include "analyzer/views/runs.h"
#include "analyzer/views/traced.h"

#define TABLE_ROWS 20000
#define USUAL_FIELDS \
    "time_ns,node,thread,stream,event,depth,name,duration_ns,kind,peer,bytes,id,value,text"

static bool select_field(struct ppw_dump *dump, const char *name, GError **error)
{
    bool is_all = !g_ascii_strcasecmp(name, "all"), is_found = false;
    g_autoptr(GString) names = g_string_new(NULL);

    for (enum ppw_event_field field = 0; field < PPW_EVENT_FIELDS; field++) {
        const char *id = ppw_event_fields[field].id;
        g_autofree char *in_ns = g_strconcat(name, "_ns", NULL);
        unsigned place = 0;

        g_string_append_printf(names, "%s, ", id);
        if (!is_all && g_ascii_strcasecmp(name, id) && g_ascii_strcasecmp(in_ns, id))
            continue;
        is_found = true;
        while (place < dump->field_count && dump->fields[place] != field)
            place++;
        if (place == dump->field_count)
            dump->fields[dump->field_count++] = field;
    }
    return is_found || ppw_view_fail(error, PPW_VIEW_ERROR_USAGE,
                                     "--fields takes some of %sor all, not '%s'", names->str, name);
}

bool ppw_dump_begin(struct ppw_dump *dump, const struct ppw_view_job *job, GError **error)
{
    const struct ppw_query *query = job->query;
    const char *wanted = query->fields ? query->fields : USUAL_FIELDS;
    g_auto(GStrv) names = g_strsplit(*wanted ? wanted : " ", ",", -1);
    struct ppw_sync_scope scope;

    *dump = (struct ppw_dump){ .cancellable = job->cancellable,
                               .kinds = query->events ? query->events : UINT_MAX };
    for (char **name = names; *name; name++)
        if (!select_field(dump, g_strstrip(*name), error))
            return false;

    g_autoptr(GArray) locations =
        ppw_job_scope(job, &scope, error) ? ppw_job_select_locations(job, error) : NULL;

    if (!locations)
        return false;
    for (unsigned i = 0; i < dump->field_count; i++)
        ppw_table_add_columns(job->table, &ppw_event_fields[dump->fields[i]], 1);
    dump->rows = ppw_event_rows_open(scope.reader, (const uint32_t *)locations->data,
                                     locations->len, scope.from_ns, scope.to_ns);
    return true;
}

const struct ppw_event_row *ppw_dump_next(struct ppw_dump *dump, GError **error)
{
    const struct ppw_event_row *row;

    for (uint16_t skipped = 0; (row = ppw_event_rows_next(dump->rows, error)) &&
                               !(dump->kinds >> ppw_event_name_place(row->event) & 1);)
        if (!++skipped && g_cancellable_set_error_if_cancelled(dump->cancellable, error))
            return NULL;
    for (unsigned i = 0; row && i < dump->field_count; i++)
        dump->cells[i] = ppw_event_row_cell(row, dump->fields[i]);
    return row;
}

static void add_row(const struct ppw_view_job *job, const struct ppw_dump *dump,
                    const struct ppw_event_row *event)
{
    ppw_reader *reader = ppw_job_reader(job);
    uint32_t row = ppw_table_add_row(job->table, PPW_NO_ROW), site = ppw_event_row_site(event);
    struct ppw_cell entry = ppw_event_row_cell(event, PPW_FIELD_ENTRY);
    int64_t time_ns = event->event->time_ns;

    for (unsigned i = 0; i < dump->field_count; i++)
        ppw_table_set(job->table, row, i, dump->cells[i]);
    ppw_table_set_moment(job->table, row,
                         (struct ppw_moment){ reader, event->location,
                                              entry.type ? entry.integer : time_ns, time_ns });
    if (site != PPW_NO_ID)
        ppw_table_set_source(job->table, row,
                             ppw_site_source(reader, &event->records->sites[site]));
}

bool ppw_fill_dump(const struct ppw_view_job *job, GError **error)
{
    g_autoptr(GError) failure = NULL;
    const struct ppw_event_row *row;
    struct ppw_dump dump;

    if (!ppw_dump_begin(&dump, job, error))
        return false;
    while ((row = ppw_dump_next(&dump, &failure)) && ppw_table_row_count(job->table) < TABLE_ROWS)
        add_row(job, &dump, row);
    if (row)
        ppw_table_add_notice(
            job->table, "dump_cut",
            "These are the first %d events, up to %.9f s. Choose a later range, or "
            "print them all with ppwprof dump.",
            TABLE_ROWS, (double)row->event->time_ns / 1e9);
    ppw_event_rows_close(dump.rows);
    if (!failure)
        return true;
    g_propagate_error(error, g_steal_pointer(&failure));
    return false;
}
