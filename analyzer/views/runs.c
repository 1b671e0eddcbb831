/* Answers what any view asks of its job and of one run. */
#include "analyzer/views/runs.h"

#include "viz/cell_text.h"

#include <inttypes.h>
#include <string.h>

#define CALL_COLUMNS 60

bool ppw_view_fail(GError **error, enum ppw_view_error code, const char *format, ...)
{
    va_list arguments;

    va_start(arguments, format);
    g_propagate_error(error, g_error_new_valist(PPW_VIEW_ERROR, code, format, arguments));
    va_end(arguments);
    return false;
}

bool ppw_job_continues(const struct ppw_view_job *job, GError **error)
{
    return !g_cancellable_set_error_if_cancelled(job->cancellable, error);
}

bool ppw_may_replay(const struct ppw_query *query, const struct ppw_records *records)
{
    return !query->max_events || records->summary.events <= query->max_events;
}

ppw_reader *ppw_job_reader(const struct ppw_view_job *job)
{
    return job->input->revisions->runs->reader;
}

const struct ppw_records *ppw_job_records(const struct ppw_view_job *job)
{
    return (job->has_streams ? ppw_reader_records_with_streams
                             : ppw_reader_records)(ppw_job_reader(job));
}

char *ppw_location_label(const struct ppw_records *records, uint32_t location)
{
    const struct ppw_location *place = &records->locations[location];

    if (ppw_is_stream(records, location))
        return g_strdup(place->name ? place->name : "stream");
    return records->first_stream.process > 1
               ? g_strdup_printf("node %u, thread %u", place->node, place->thread)
               : g_strdup_printf("thread %u", place->thread);
}

GArray *ppw_job_select_locations(const struct ppw_view_job *job, GError **error)
{
    const struct ppw_records *records = ppw_job_records(job);
    const struct ppw_query *query = job->query;
    g_autoptr(GArray) ids = g_array_new(false, false, sizeof(uint32_t));
    uint32_t last_node = 0, last_thread = 0;

    for (uint32_t id = 0; id < records->location_count; id++) {
        const struct ppw_location *location = &records->locations[id];

        if (location->node != PPW_NO_ID) {
            last_node = MAX(last_node, location->node);
            last_thread = MAX(last_thread, location->thread);
        }
        if ((query->node == PPW_ALL || query->node == location->node) &&
            (query->thread == PPW_ALL || query->thread == location->thread))
            g_array_append_val(ids, id);
    }
    if (ids->len > 0 || (query->node == PPW_ALL && query->thread == PPW_ALL))
        return g_steal_pointer(&ids);
    ppw_view_fail(error, PPW_VIEW_ERROR_USAGE,
                  "%s has no such thread: its nodes go from 0 to %u and its threads from 0 to %u",
                  job->input->revisions->runs->name, last_node, last_thread);
    return NULL;
}

const struct ppw_records *ppw_run_records(const struct ppw_input_run *run)
{
    return ppw_reader_records(run->reader);
}

struct ppw_source ppw_source_at(const ppw_reader *reader, uint32_t file, uint32_t line)
{
    return (struct ppw_source){ file == PPW_NO_ID ? NULL : reader, file, line };
}

struct ppw_source ppw_site_source(const ppw_reader *reader, const struct ppw_site *site)
{
    const struct ppw_region *region = &ppw_reader_records(reader)->regions[site->region];

    if (site->file != PPW_NO_ID)
        return ppw_source_at(reader, site->file, site->line);
    return ppw_source_at(reader, region->file, region->line);
}

static const char *source_path(struct ppw_source source)
{
    return ppw_reader_records(source.origin)->files[source.file].path;
}

void ppw_set_place(struct ppw_table *table, uint32_t row, uint32_t column, struct ppw_source source)
{
    if (!source.origin)
        return;

    const char *name = ppw_path_tail(source_path(source), 1);
    size_t length = strlen(name);
    char digits[16], *first = digits + sizeof digits;

    /* With printf, this took a sixth of the time of a large tree. */
    *--first = '\0';
    for (uint32_t left = source.line; left; left /= 10)
        *--first = (char)('0' + left % 10);
    if (source.line)
        *--first = ':';

    g_autofree char *place = g_malloc(length + sizeof digits);

    g_strlcpy(mempcpy(place, name, length), first, sizeof digits);
    ppw_table_set(table, row, column, ppw_text(place));
}

void ppw_set_file_and_line(struct ppw_table *table, uint32_t row, uint32_t file_column,
                           struct ppw_source source)
{
    if (source.origin)
        ppw_table_set(table, row, file_column, ppw_text(source_path(source)));
    if (source.origin && source.line)
        ppw_table_set(table, row, file_column + 1, ppw_count(source.line));
}

const char *ppw_path_tail(const char *path, unsigned count)
{
    for (const char *at = path + strlen(path); at > path; at--)
        if (at[-1] == '/' && --count == 0)
            return at;
    return path;
}

bool ppw_path_ends_with(const char *path, const char *name)
{
    return g_str_has_suffix(path, name) &&
           (strlen(path) == strlen(name) || path[strlen(path) - strlen(name) - 1] == '/');
}

bool ppw_choose_run(const struct ppw_input *input, const char *name,
                    struct ppw_input_revision *chosen, GError **error)
{
    const char *problem = "it is empty";

    for (uint32_t i = input->revision_count; i-- > 0;) {
        const struct ppw_input_run *best = NULL;

        for (uint32_t j = 0; j < input->revisions[i].run_count; j++) {
            const struct ppw_input_run *run = &input->revisions[i].runs[j];

            if (!run->reader)
                problem = run->problem ? run->problem : "its runs are missing";
            else if (!best ||
                     ppw_run_records(run)->summary.nodes >= ppw_run_records(best)->summary.nodes)
                best = run;
        }
        *chosen = (struct ppw_input_revision){ input->revisions[i].name, best, 1 };
        if (best)
            return true;
    }
    return ppw_view_fail(error, PPW_VIEW_ERROR_DATA, "%s has no run to show: %s", name, problem);
}

void ppw_append_call(GString *text, const ppw_reader *reader, uint32_t site)
{
    const struct ppw_records *records = ppw_reader_records(reader);
    struct ppw_source source = ppw_site_source(reader, &records->sites[site]);

    ppw_format_name(text, records->regions[records->sites[site].region].name, CALL_COLUMNS);
    if (source.origin && source.line)
        g_string_append_printf(text, " (%s:%u)", ppw_path_tail(records->files[source.file].path, 1),
                               source.line);
}

void ppw_add_columns_across(const struct ppw_view_job *job, const struct ppw_column *columns,
                            uint32_t count)
{
    for (uint32_t i = 0; i < count; i++) {
        struct ppw_column column = columns[i];

        column.hidden |= job->input->revision_count == 1 && g_str_equal(column.id, "revision");
        ppw_table_add_columns(job->table, &column, 1);
    }
}
