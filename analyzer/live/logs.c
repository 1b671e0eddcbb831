/* Lays the live table's columns out as a log's, and passes its rows on. */
#include "analyzer/live/logs.h"

#include "analyzer/live/plan.h"
#include "analyzer/views/series.h"
#include "format/foreign/pmclog.h"

#include <errno.h>
#include <math.h>

#define KINDS (PPW_PMCLOG_METRICS + 1)

struct ppw_logs {
    FILE *files[KINDS];
    ppw_pmclog *writers[KINDS];
    char *paths[KINDS + 1]; /* of those that are open */
    const char *cause;
    struct ppw_pmclog_layout layout;
    GArray *counters, *metrics; /* the layout's */
    GArray *ids;                /* of the counter behind each of the first */
    GArray *numbering;
    GStringChunk *texts;
};

static char *stem_of(const ppw_monitor_settings *settings, const char *program, int64_t started_s)
{
    g_autoptr(GDateTime) started = g_date_time_new_from_unix_local(started_s);
    g_autofree char *date = started ? g_date_time_format(started, "%Y-%m-%d_%H.%M.%S") : NULL;
    g_autofree char *machine = g_strdelimit(ppw_address_name(&settings->machine), "/", '_');
    g_autofree char *name = g_strjoin("_", program, machine, date, NULL);

    return g_build_filename(settings->log_folder ? settings->log_folder : "", name, NULL);
}

static FILE *create(const char *stem, enum ppw_pmclog_kind kind, char **path, GError **error)
{
    for (unsigned nth = 1;; nth++) {
        g_autofree char *number = nth > 1 ? g_strdup_printf("-%u", nth) : g_strdup("");
        g_autofree char *name = g_strconcat(
            stem, number, kind == PPW_PMCLOG_COUNTERS ? "_counters.log" : "_metrics.log", NULL);
        FILE *file = fopen(name, "wxe");

        if (file)
            *path = g_steal_pointer(&name);
        else if (errno != EEXIST)
            ppw_store_fail_errno(error, name, "written", errno);
        else
            continue;
        return file;
    }
}

/* NOLINTBEGIN(clang-analyzer-unix.Malloc): it does not see that g_auto variables are freed. */
ppw_logs *ppw_logs_open(const ppw_monitor_settings *settings, const char *program,
                        const char *command, int64_t started_s, GError **error)
{
    const bool wanted[KINDS] = { settings->log_counters, settings->log_metrics };
    g_autoptr(ppw_logs) logs = g_new0(ppw_logs, 1);
    g_autofree char *stem = stem_of(settings, program, started_s);
    g_autofree char *machine = ppw_address_name(&settings->machine);
    char **path = logs->paths;

    logs->cause = settings->every ? "ebs" : "tick";
    logs->texts = g_string_chunk_new(256);
    logs->counters = g_array_new(false, false, sizeof(struct ppw_pmclog_counter));
    logs->metrics = g_array_new(false, false, sizeof(struct ppw_pmclog_metric));
    logs->ids = g_array_new(false, false, sizeof(uint32_t));
    logs->numbering = ppw_settings_numbering(settings);
    logs->layout = (struct ppw_pmclog_layout){
        .machine = g_string_chunk_insert(logs->texts, machine),
        .command = g_string_chunk_insert(logs->texts, command),
        .started = started_s,
    };
    for (int kind = 0; kind < KINDS; kind++)
        if (wanted[kind] && !(logs->files[kind] = create(stem, kind, path++, error)))
            return NULL;
    return g_steal_pointer(&logs);
}
/* NOLINTEND(clang-analyzer-unix.Malloc) */

const char *const *ppw_logs_paths(const ppw_logs *logs)
{
    return (const char *const *)logs->paths;
}

static unsigned experiment_of(uint32_t set)
{
    return set ? set - 1 : PPW_PMCLOG_EVERY_EXPERIMENT;
}

static void add_counter(ppw_logs *logs, const ppw_readings *readings, uint32_t id,
                        const struct ppw_numbered *wish)
{
    const struct ppw_counter *counter = ppw_readings_counter(readings, id);

    ppw_pmclog_place(logs->counters,
                     (struct ppw_pmclog_counter){
                         g_string_chunk_insert(logs->texts, counter->name), wish->is_virtual,
                         wish->number, experiment_of(wish->set),
                         g_string_chunk_insert(logs->texts, counter->unit), counter->is_level });
    logs->layout.experiment_count = MAX(logs->layout.experiment_count, wish->set);
    g_array_append_val(logs->ids, id);
}

static uint32_t find_counter(const ppw_readings *readings, const char *name)
{
    for (uint32_t id = 0; id < readings->counters->len; id++)
        if (g_str_equal(ppw_readings_counter(readings, id)->name, name))
            return id;
    return PPW_NO_ID;
}

/* The experiments' counters come first, so that they keep the numbers that formulas give them. */
static void lay_out_counters(ppw_logs *logs, const ppw_readings *readings)
{
    g_autoptr(GHashTable) listed = g_hash_table_new(NULL, NULL);

    logs->layout.experiment_count = 1;
    for (int takes_turns = 1; takes_turns >= 0; takes_turns--)
        for (unsigned i = 0; i < logs->numbering->len; i++) {
            const struct ppw_numbered *wish =
                &g_array_index(logs->numbering, struct ppw_numbered, i);
            uint32_t id = find_counter(readings, wish->name);

            if (id == PPW_NO_ID || (wish->set > 0) != takes_turns)
                continue;
            add_counter(logs, readings, id, wish);
            g_hash_table_add(listed, GUINT_TO_POINTER(id));
        }
    for (uint32_t id = 0; id < readings->counters->len; id++) {
        const struct ppw_counter *counter = ppw_readings_counter(readings, id);

        if (!g_hash_table_contains(listed, GUINT_TO_POINTER(id)))
            add_counter(logs, readings, id,
                        &(struct ppw_numbered){ .is_virtual = *counter->alias == 'v',
                                                .set = counter->turn });
    }
}

static void begin(ppw_logs *logs, const ppw_readings *readings, const ppw_live_table *rows)
{
    lay_out_counters(logs, readings);
    for (unsigned i = 0; i < rows->metrics->len; i++) {
        const struct ppw_live_metric *metric =
            &g_array_index(rows->metrics, struct ppw_live_metric, i);
        struct ppw_pmclog_metric logged = {
            g_string_chunk_insert(logs->texts, ppw_table_column(rows->table, metric->column)->id),
            g_string_chunk_insert(logs->texts, metric->formula), experiment_of(metric->set)
        };

        if (!metric->is_standard)
            g_array_append_val(logs->metrics, logged);
    }
    logs->layout.per_cpu = readings->is_system_wide;
    logs->layout.counters = (const struct ppw_pmclog_counter *)logs->counters->data;
    logs->layout.counter_count = logs->counters->len;
    logs->layout.metrics = (const struct ppw_pmclog_metric *)logs->metrics->data;
    logs->layout.metric_count = logs->metrics->len;
    for (int kind = 0; kind < KINDS; kind++)
        if (logs->files[kind])
            logs->writers[kind] = ppw_pmclog_new(logs->files[kind], kind, &logs->layout);
}

/* NOLINTBEGIN(clang-analyzer-unix.Malloc): it does not see that g_auto variables are freed. */
static void add_row(ppw_logs *logs, const ppw_live_table *rows, uint32_t row, int64_t who)
{
    const struct ppw_live_row *leader = rows->rows->pdata[row];
    g_autofree int64_t *counts = g_new(int64_t, logs->counters->len);
    g_autofree double *metrics = g_new(double, logs->metrics->len);

    for (unsigned i = 0; i < logs->ids->len; i++) {
        const struct ppw_cell *cell = ppw_table_cell(
            rows->table, row, PPW_SERIES_FIRST_COUNTER + g_array_index(logs->ids, uint32_t, i));

        counts[i] = cell->type == PPW_TYPE_NULL ? -1 : cell->integer;
    }
    for (unsigned i = 0; i < logs->metrics->len; i++) {
        uint32_t column = ppw_table_find_column(rows->table, logs->layout.metrics[i].name);

        metrics[i] = column == PPW_NO_COLUMN
                         ? NAN
                         : ppw_cell_number(ppw_table_cell(rows->table, row, column));
    }
    for (int kind = 0; kind < KINDS; kind++)
        if (logs->writers[kind])
            ppw_pmclog_add(logs->writers[kind],
                           &(struct ppw_pmclog_row){
                               who, CLAMP(leader->set, 1, logs->layout.experiment_count) - 1,
                               logs->cause, leader->start_ns, leader->end_ns, counts, metrics });
}
/* NOLINTEND(clang-analyzer-unix.Malloc) */

bool ppw_logs_add(ppw_logs *logs, const ppw_readings *readings, const ppw_live_table *rows,
                  GError **error)
{
    char **path = logs->paths;

    if (!logs->layout.experiment_count)
        begin(logs, readings, rows);
    for (uint32_t row = 0; row < rows->rows->len; row++) {
        const struct ppw_live_stream *stream =
            ppw_readings_stream(readings, ((struct ppw_live_row *)rows->rows->pdata[row])->stream);

        /* A log has a column of either threads or CPUs. */
        if (stream->kind != PPW_STREAM_HOST &&
            (stream->kind == PPW_STREAM_CPU) == logs->layout.per_cpu)
            add_row(logs, rows, row, stream->number);
    }
    for (int kind = 0; kind < KINDS; kind++) {
        if (logs->files[kind] && (fflush(logs->files[kind]) != 0 || ferror(logs->files[kind])))
            return ppw_store_fail_errno(error, *path, "written", errno);
        path += logs->files[kind] != NULL;
    }
    return true;
}

void ppw_logs_close(ppw_logs *logs)
{
    if (!logs)
        return;
    for (int kind = 0; kind < KINDS; kind++) {
        g_clear_pointer(&logs->writers[kind], ppw_pmclog_free);
        g_clear_pointer(&logs->files[kind], fclose);
        g_free(logs->paths[kind]);
    }
    g_array_unref(logs->counters);
    g_array_unref(logs->metrics);
    g_array_unref(logs->ids);
    g_array_unref(logs->numbering);
    g_string_chunk_free(logs->texts);
    g_free(logs);
}
