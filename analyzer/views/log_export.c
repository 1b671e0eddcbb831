/* Exports the series view as PMCTrack's counter log or metric log. */
#include "analyzer/views/exporters.h"
#include "analyzer/views/metrics/metrics.h"
#include "analyzer/views/metrics/numbering.h"
#include "analyzer/views/series.h"
#include "format/foreign/importer.h"
#include "format/foreign/pmclog.h"
#include "format/store/counts.h"
#include "format/wire/compare.h"

#include <math.h>

struct entry {
    uint32_t row, thread, experiment;
    int64_t start_ns, end_ns;
};

typedef struct export
{
    const struct ppw_exporting *exporting;
    const struct ppw_records *records;
    bool is_logged; /* its counters have numbers and experiments already */
    struct ppw_table *table;
    struct ppw_pmclog_layout layout;
    GArray *entries, *threads;
    GArray *counters, *metrics;
    GArray *columns; /* the table's, for each of those that the log has */
}
log_export;

#define ENTRY(export, i) (&g_array_index((export)->entries, struct entry, i))
#define THREAD(export, i) (&g_array_index((export)->threads, struct ppw_pmclog_thread, i))

static void clear_export(log_export *export)
{
    ppw_table_free(export->table);
    g_array_unref(export->entries);
    g_array_unref(export->threads);
    g_array_unref(export->counters);
    g_array_unref(export->metrics);
    g_array_unref(export->columns);
}
G_DEFINE_AUTO_CLEANUP_CLEAR_FUNC(log_export, clear_export)

static const struct ppw_cell *cell(const log_export *export, uint32_t row, uint32_t column)
{
    return ppw_table_cell(export->table, row, column);
}

/* From 1, or 0 if every row has it. The recorder has an estimate of each set in each interval. */
static uint32_t turn_of(const log_export *export, uint32_t id)
{
    return export->is_logged || id >= export->records->first_stream.counter
               ? export->records->counters[id].turn
               : 0;
}

static unsigned experiment_of(const log_export *export, uint32_t row)
{
    for (uint32_t id = 0; id < export->records->counter_count; id++)
        if (turn_of(export, id) &&
            cell(export, row, PPW_SERIES_FIRST_COUNTER + id)->type != PPW_TYPE_NULL)
            return MIN(export->records->counters[id].turn, UINT8_MAX) - 1;
    return 0;
}

static bool is_row_of(const log_export *export, uint32_t row, uint32_t id)
{
    const struct ppw_location *location = &export->records->locations[id];

    if (export->records->has_streams) {
        g_autofree char *label = ppw_location_label(export->records, id);

        return g_str_equal(label, cell(export, row, PPW_SERIES_LABEL)->text);
    }
    return location->node == cell(export, row, PPW_SERIES_NODE)->integer &&
           location->thread == cell(export, row, PPW_SERIES_THREAD)->integer;
}

/* The first from `from` on, and round again; or PPW_NO_ID. */
static uint32_t location_of(const log_export *export, uint32_t row, uint32_t from)
{
    uint32_t count = export->records->location_count;

    for (uint32_t i = 0; i < count; i++)
        if (is_row_of(export, row, (from + i) % count))
            return (from + i) % count;
    return PPW_NO_ID;
}

enum subject {
    SUBJECT_OTHER,
    SUBJECT_CPU,
    SUBJECT_THREAD,
};

static enum subject subject_of(const log_export *export, uint32_t row)
{
    const char *label = cell(export, row, PPW_SERIES_LABEL)->text;

    if (!export->records->has_streams)
        return SUBJECT_THREAD;
    return g_str_has_prefix(label, "CPU ") ? SUBJECT_CPU
           : g_str_equal(label, "host")    ? SUBJECT_OTHER
                                           : SUBJECT_THREAD;
}

/* A log has a column of either threads or CPUs. */
static enum subject choose_subject(const log_export *export)
{
    enum subject chosen = SUBJECT_CPU;

    for (uint32_t row = 0; row < ppw_table_row_count(export->table); row++)
        chosen = MAX(chosen, subject_of(export, row));
    return chosen;
}

/* A stream's name ends in its number, as "CPU 2" and "thread 0 (solver, tid 4711)" do. */
static int64_t number_of_stream(const struct ppw_location *location)
{
    const char *last = location->name ? strrchr(location->name, ' ') : NULL;

    return last ? g_ascii_strtoll(last, NULL, 10) : 0;
}

/* A run keeps no thread ids, so other threads than the main one take the next free numbers. */
static int64_t choose_who(log_export *export, const struct ppw_location *location, GHashTable *used)
{
    const char *name = export->is_logged && location->name ? location->name : "";
    bool is_cpu = g_str_has_prefix(name, "cpu ");
    int64_t who =
        ppw_is_stream(export->records, location - export->records->locations)
            ? number_of_stream(location)
        : is_cpu || g_str_has_prefix(name, "pid ")
            ? g_ascii_strtoll(strchr(name, ' '), NULL, 10)
            : MIN(export->records->processes[location->process].pid, INT32_MAX) + location->thread;

    export->layout.per_cpu |= is_cpu;
    who = CLAMP(who, 0, UINT32_MAX);
    while (!g_hash_table_add(used, GSIZE_TO_POINTER(who)))
        who++;
    return who;
}

/* The table has one location's rows after another's, each in order of time. */
static void list_rows(log_export *export)
{
    g_autoptr(GHashTable) used = g_hash_table_new(NULL, NULL);
    struct ppw_pmclog_thread *thread = NULL;
    enum subject subject = choose_subject(export);
    uint32_t id = PPW_NO_ID;
    int64_t others = 0;

    for (uint32_t row = 0; row < ppw_table_row_count(export->table); row++) {
        const struct ppw_cell *length = cell(export, row, PPW_SERIES_LENGTH);
        struct entry entry = { row, .experiment = experiment_of(export, row),
                               .end_ns = cell(export, row, PPW_SERIES_TIME)->integer };
        bool is_known = length->type != PPW_TYPE_NULL;

        entry.start_ns = entry.end_ns - (is_known ? length->integer : 0);
        if (subject_of(export, row) != subject) {
            others++;
            continue;
        }
        /* A stream's probes may end their intervals together. */
        if (id == PPW_NO_ID || !is_row_of(export, row, id) ||
            (entry.end_ns <= thread->end_ns && !ppw_is_stream(export->records, id))) {
            if ((id = location_of(export, row, id + 1)) == PPW_NO_ID) {
                others++;
                continue;
            }

            const struct ppw_location *location = &export->records->locations[id];
            bool is_thread = location->node != PPW_NO_ID;
            struct ppw_pmclog_thread added = {
                choose_who(export, location, used),
                is_thread ? location->node : export->threads->len, is_thread ? location->thread : 0,
                MAX(is_known ? entry.start_ns : location->start_ns, 0),
                .name = cell(export, row, PPW_SERIES_LABEL)->text
            };

            g_array_append_val(export->threads, added);
            thread = THREAD(export, export->threads->len - 1);
        }
        thread->end_ns = entry.end_ns;
        entry.thread = export->threads->len - 1;
        export->layout.times_unknown &= !is_known;
        export->layout.experiment_count =
            MAX(export->layout.experiment_count, entry.experiment + 1);
        g_array_append_val(export->entries, entry);
    }
    export->layout.per_cpu |= subject == SUBJECT_CPU;
    if (others)
        ppw_skip(export->exporting->skipped, others, "rows of the host%s",
                 subject == SUBJECT_CPU ? "" : " and of CPUs");
}

/* The longest interval, if every row ends on the next beat of that or with its thread. Else 0. */
static int64_t find_period(const log_export *export)
{
    int64_t period_ns = 0;

    for (uint32_t i = 0; i < export->entries->len; i++)
        period_ns = MAX(period_ns, ENTRY(export, i)->end_ns - ENTRY(export, i)->start_ns);
    for (uint32_t i = 0; period_ns && i < export->entries->len; i++) {
        const struct entry *entry = ENTRY(export, i);
        const struct ppw_pmclog_thread *thread = THREAD(export, entry->thread);
        int64_t from_ns =
            i && entry[-1].thread == entry->thread ? entry[-1].end_ns : thread->start_ns;

        if (entry->end_ns != MIN((from_ns / period_ns + 1) * period_ns, thread->end_ns))
            return 0;
    }
    return period_ns;
}

static void add_counter(log_export *export, uint32_t id, const struct ppw_numbered *wish)
{
    const struct ppw_counter *counter = &export->records->counters[id];
    uint32_t column = PPW_SERIES_FIRST_COUNTER + id;

    ppw_pmclog_place(export->counters, (struct ppw_pmclog_counter){
                                           counter->name, wish->is_virtual, wish->number,
                                           wish->set ? wish->set - 1 : PPW_PMCLOG_EVERY_EXPERIMENT,
                                           counter->unit, counter->is_level });
    g_array_append_val(export->columns, column);
}

static bool is_in_a_row(const log_export *export, uint32_t id)
{
    for (uint32_t i = 0; i < export->entries->len; i++)
        if (cell(export, ENTRY(export, i)->row, PPW_SERIES_FIRST_COUNTER + id)->type !=
            PPW_TYPE_NULL)
            return true;
    return false;
}

/* A monitor's counters keep the numbers that its formulas gave them, the experiments' first. */
static void list_numbered(log_export *export, bool *is_listed)
{
    const struct ppw_records *records = export->records;
    g_autoptr(GArray) numbering = ppw_numbering_of_run(export->exporting->reader);

    for (int takes_turns = 1; takes_turns >= 0; takes_turns--)
        for (unsigned i = 0; i < numbering->len; i++) {
            const struct ppw_numbered *wish = &g_array_index(numbering, struct ppw_numbered, i);
            uint32_t id = records->first_stream.counter;

            while (id < records->counter_count &&
                   !g_str_equal(records->counters[id].name, wish->name))
                id++;
            if (id == records->counter_count || (wish->set > 0) != takes_turns)
                continue;
            add_counter(export, id, wish);
            export->layout.experiment_count = MAX(export->layout.experiment_count, wish->set);
            is_listed[id] = true;
        }
}

/* NOLINTBEGIN(clang-analyzer-unix.Malloc): it does not see that g_auto variables are freed. */
static void list_counters(log_export *export)
{
    g_autofree bool *is_listed = g_new0(bool, export->records->counter_count + 1);

    list_numbered(export, is_listed);
    for (uint32_t id = 0; id < export->records->counter_count; id++) {
        const struct ppw_counter *counter = &export->records->counters[id];
        const char *digits = counter->alias ? strpbrk(counter->alias, G_CSET_DIGITS) : NULL;
        bool is_agents = id >= export->records->first_stream.counter;

        if (ppw_is_logged_metric(counter))
            ppw_skip(export->exporting->skipped, 1, "metrics, which a metric log holds");
        else if (!is_listed[id] && (!export->records->has_streams || is_in_a_row(export, id)))
            add_counter(export, id,
                        &(struct ppw_numbered){
                            .is_virtual = is_agents && digits ? *counter->alias == 'v'
                                                              : counter->scope != PPW_SCOPE_THREAD,
                            .number = digits ? g_ascii_strtoull(digits, NULL, 10) % 1000 : 0,
                            .set = turn_of(export, id) });
    }
}
/* NOLINTEND(clang-analyzer-unix.Malloc) */

static void add_metric(log_export *export, uint32_t column, const char *formula)
{
    struct ppw_pmclog_metric metric = { ppw_table_column(export->table, column)->id, formula,
                                        PPW_PMCLOG_EVERY_EXPERIMENT };
    bool is_known = false;

    for (uint32_t i = 0; i < export->entries->len; i++) {
        if (cell(export, ENTRY(export, i)->row, column)->type == PPW_TYPE_NULL)
            continue;
        metric.experiment = !is_known || metric.experiment == ENTRY(export, i)->experiment
                                ? ENTRY(export, i)->experiment
                                : PPW_PMCLOG_EVERY_EXPERIMENT;
        is_known = true;
    }
    g_array_append_val(export->metrics, metric);
    g_array_append_val(export->columns, column);
}

/* Those that the user names, or else the standard ones. */
static void list_metrics(log_export *export)
{
    const struct ppw_table *table = export->table;

    for (uint32_t id = 0; id < export->records->counter_count; id++) {
        const struct ppw_counter *counter = &export->records->counters[id];

        if (ppw_is_logged_metric(counter))
            add_metric(export, PPW_SERIES_FIRST_COUNTER + id,
                       counter->backend ? counter->backend : "?");
    }
    for (int pass = 0; pass < 2 && !(pass && export->metrics->len); pass++)
        for (uint32_t column = ppw_table_early_column_count(table);
             column < ppw_table_column_count(table); column++) {
            const char *formula = ppw_metric_formula(table, column, pass > 0);

            if (formula)
                add_metric(export, column, formula);
        }
}

static int by_time(const void *a, const void *b)
{
    return PPW_COMPARE(((const struct entry *)a)->end_ns, ((const struct entry *)b)->end_ns);
}

/* NOLINTBEGIN(clang-analyzer-unix.Malloc): it does not see that g_auto variables are freed. */
static void write_rows(log_export *export, enum ppw_pmclog_kind kind)
{
    g_autoptr(ppw_pmclog) log = ppw_pmclog_new(export->exporting->file, kind, &export->layout);
    g_autofree int64_t *counts = g_new(int64_t, export->columns->len);
    g_autofree double *metrics = g_new(double, export->columns->len);

    g_array_sort(export->entries, by_time);
    for (uint32_t i = 0; i < export->entries->len; i++) {
        const struct entry *entry = ENTRY(export, i);
        bool is_tick = entry->start_ns < entry->end_ns || export->layout.times_unknown;

        for (unsigned nth = 0; nth < export->columns->len; nth++) {
            const struct ppw_cell *value =
                cell(export, entry->row, g_array_index(export->columns, uint32_t, nth));

            counts[nth] = value->type == PPW_TYPE_NULL ? PPW_UNKNOWN : value->integer;
            metrics[nth] = ppw_cell_number(value);
        }
        ppw_pmclog_add(log,
                       &(struct ppw_pmclog_row){ THREAD(export, entry->thread)->who,
                                                 entry->experiment, is_tick ? "tick" : "self",
                                                 entry->start_ns, entry->end_ns, counts, metrics });
    }
}

static void finish_layout(log_export *export)
{
    const ppw_reader *reader = export->exporting->reader;
    const char *command = ppw_reader_fact(reader, "command");
    const char *date = ppw_reader_fact(reader, "date");
    g_autoptr(GTimeZone) zone = g_time_zone_new_local();
    g_autoptr(GDateTime) start = date ? g_date_time_new_from_iso8601(date, zone) : NULL;
    struct ppw_pmclog_layout *layout = &export->layout;

    layout->machine = export->records->processes->host;
    layout->command =
        export->records->has_streams && command ? command : export->records->processes->command;
    layout->started = start ? g_date_time_to_unix(start) : PPW_UNKNOWN;
    layout->counters = (const struct ppw_pmclog_counter *)export->counters->data;
    layout->counter_count = export->counters->len;
    layout->metrics = (const struct ppw_pmclog_metric *)export->metrics->data;
    layout->metric_count = export->metrics->len;
    layout->period_ns = find_period(export);
    layout->times_estimated =
        !g_strcmp0(ppw_reader_fact(reader, PPW_FACT_LOGGED_TIMES), "estimated");
    layout->threads = THREAD(export, 0);
    layout->thread_count = export->threads->len;
}

static bool write_log(const struct ppw_exporting *exporting, enum ppw_pmclog_kind kind,
                      GError **error)
{
    const char *path = ppw_reader_path(exporting->reader);
    const struct ppw_input_revision revision = {
        path, &(struct ppw_input_run){ path, exporting->reader, NULL }, 1
    };
    g_auto(log_export) export = {
        exporting,
        ppw_reader_records_with_streams(exporting->reader),
        ppw_reader_fact(exporting->reader, PPW_FACT_LOGGED_TIMES),
        ppw_view_run(ppw_view_find("series"), &(struct ppw_input){ &revision, 1 }, exporting->query,
                     exporting->cancellable, NULL, error),
        { .experiment_count = 1, .times_unknown = true },
        g_array_new(false, false, sizeof(struct entry)),
        g_array_new(false, false, sizeof(struct ppw_pmclog_thread)),
        g_array_new(false, false, sizeof(struct ppw_pmclog_counter)),
        g_array_new(false, false, sizeof(struct ppw_pmclog_metric)),
        g_array_new(false, false, sizeof(uint32_t)),
    };

    if (!export.table)
        return false;
    if (!ppw_table_row_count(export.table))
        return ppw_view_fail(error, PPW_VIEW_ERROR_DATA, "%s has no periodic readings %s", path,
                             export.records->has_intervals
                                 ? "there"
                                 : "to log; record with ppwrun --counters=A,B --interval=SECONDS");
    list_rows(&export);
    if (!export.entries->len)
        return ppw_view_fail(error, PPW_VIEW_ERROR_DATA,
                             "%s has only the host's readings, and a log has those of threads or "
                             "CPUs; try series --format=csv",
                             path);
    (kind == PPW_PMCLOG_COUNTERS ? list_counters : list_metrics)(&export);
    if (!export.columns->len)
        return ppw_view_fail(error, PPW_VIEW_ERROR_USAGE, "%s has %s", path,
                             kind == PPW_PMCLOG_COUNTERS
                                 ? "metrics, but no counters"
                                 : "no standard metric; name some with --metric NAME=FORMULA");
    finish_layout(&export);
    write_rows(&export, kind);
    return true;
}
/* NOLINTEND(clang-analyzer-unix.Malloc) */

static bool write_counters(const struct ppw_exporting *exporting, GError **error)
{
    return write_log(exporting, PPW_PMCLOG_COUNTERS, error);
}

static bool write_metrics(const struct ppw_exporting *exporting, GError **error)
{
    return write_log(exporting, PPW_PMCLOG_METRICS, error);
}

const struct ppw_exporter ppw_counter_log_exporter = {
    "counter-log",
    "PMCTrack counter log",
    "_counters.log",
    &ppw_pmctrack_importer,
    .write = write_counters,
    .has_streams = true,
    .options = PPW_OPTION_LOCATION | PPW_OPTION_WINDOW,
};

const struct ppw_exporter ppw_metric_log_exporter = {
    "metric-log",
    "PMCTrack metric log",
    "_metrics.log",
    &ppw_pmctrack_importer,
    .write = write_metrics,
    .has_streams = true,
    .options = PPW_OPTION_LOCATION | PPW_OPTION_WINDOW | PPW_OPTION_METRICS,
};
