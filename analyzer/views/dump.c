/* The dump view: the events of a trace, with the fields that the query selects. */
#include "analyzer/views/dump.h"

#include "analyzer/views/catalog.h"
#include "analyzer/views/runs.h"
#include "analyzer/views/traced.h"

#define TABLE_ROWS 20000
#define USUAL_FIELDS \
    "time_ns,node,thread,stream,event,depth,name,duration_ns,kind,peer,bytes,id,value,text"

#define PART_PREFIX "text."

/* False if the table has that column already. */
static bool add_field(struct ppw_dump *dump, struct ppw_table *table, enum ppw_event_field field,
                      const struct ppw_column *column)
{
    if (ppw_table_find_column(table, column->id) != PPW_NO_COLUMN)
        return false;
    ppw_table_add_columns(table, column, 1);
    dump->fields[dump->field_count++] = field;
    return true;
}

static bool select_part(struct ppw_dump *dump, struct ppw_table *table, const char *name,
                        GError **error)
{
    unsigned column = dump->field_count;

    if (dump->part_count == PPW_DUMP_MAX_PARTS)
        return ppw_view_fail(error, PPW_VIEW_ERROR_USAGE,
                             "--fields takes %d of the form " PART_PREFIX "NAME at most",
                             PPW_DUMP_MAX_PARTS);
    if (add_field(dump, table, PPW_FIELD_TEXT,
                  &(struct ppw_column){ name, name, PPW_TYPE_TEXT, false })) {
        dump->parts[dump->part_count].column = column;
        dump->parts[dump->part_count++].key =
            ppw_table_column(table, column)->id + strlen(PART_PREFIX);
    }
    return true;
}

/* Copies a word, plain or in double quotes, and returns what follows it. */
static const char *take_word(const char *at, char word[PPW_EVENT_MAX_TEXT + 1], const char *ends)
{
    bool is_quoted = *at == '"';
    size_t size = 0;

    for (at += is_quoted; *at && !strchr(is_quoted ? "\"" : ends, *at); at++) {
        at += is_quoted && *at == '\\' && at[1];
        if (size < PPW_EVENT_MAX_TEXT)
            word[size++] = *at;
    }
    word[size] = '\0';
    return at + (is_quoted && *at);
}

static const char *find_part(struct ppw_dump_part *part, const char *text)
{
    for (const char *at = text; *(at += strspn(at, " "));) {
        at = take_word(at, part->value, " =");

        bool is_wanted = g_str_equal(part->value, part->key);

        if (*at != '=')
            continue;
        at = take_word(at + 1, part->value, " ");
        if (is_wanted)
            return part->value;
    }
    return NULL;
}

static bool select_field(struct ppw_dump *dump, struct ppw_table *table, const char *name,
                         GError **error)
{
    bool is_all = !g_ascii_strcasecmp(name, "all"), is_found = false;
    g_autoptr(GString) names = g_string_new(NULL);

    if (g_str_has_prefix(name, PART_PREFIX) && name[strlen(PART_PREFIX)] &&
        g_utf8_validate(name, -1, NULL))
        return select_part(dump, table, name, error);
    for (enum ppw_event_field field = 0; field < PPW_EVENT_FIELDS; field++) {
        const char *id = ppw_event_fields[field].id;
        g_autofree char *in_ns = g_strconcat(name, "_ns", NULL);

        g_string_append_printf(names, "%s, ", id);
        if (!is_all && g_ascii_strcasecmp(name, id) && g_ascii_strcasecmp(in_ns, id))
            continue;
        is_found = true;
        add_field(dump, table, field, &ppw_event_fields[field]);
    }
    return is_found ||
           ppw_view_fail(error, PPW_VIEW_ERROR_USAGE,
                         "--fields takes some of %s" PART_PREFIX "NAME or all, not '%s'",
                         names->str, name);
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
        if (!select_field(dump, job->table, g_strstrip(*name), error))
            return false;

    g_autoptr(GArray) locations =
        ppw_job_scope(job, &scope, error) ? ppw_job_select_locations(job, error) : NULL;

    if (!locations)
        return false;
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
    if (row)
        ppw_event_row_cells(row, dump->fields, dump->field_count, dump->cells);
    for (unsigned i = 0; row && i < dump->part_count; i++) {
        struct ppw_cell *cell = &dump->cells[dump->parts[i].column];

        if (cell->type == PPW_TYPE_TEXT)
            *cell = ppw_text(find_part(&dump->parts[i], cell->text));
    }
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
