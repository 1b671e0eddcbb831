/* The constraints view: a row for each unit of work, and the run's time against the expected. */
#include "analyzer/views/catalog.h"
#include "analyzer/views/constraints/graph.h"
#include "analyzer/views/runs.h"
#include "analyzer/views/traced.h"
#include "analyzer/views/window.h"
#include "format/wire/compare.h"
#include "viz/cell_text.h"

#include <inttypes.h>
#include <math.h>

#define FLAGGED_GAP 0.05
#define NEGLIGIBLE_DOUBT 0.005
#define ENOUGH_SAMPLES 50

/* The end's fields follow the start's, in the same order. */
enum {
    UNIT,
    NODE,
    THREAD,
    NUMBER,
    START,
    WAIT,
    OVERHEAD,
    WORK,
    NAME,
    FROM,
    TO = FROM + 4,
    CAUSE = TO + 4,
    EDGE,
    AFTER,
    COLUMNS
};
enum {
    CALL,
    PLACE,
    FILE_PATH
};

static const struct ppw_column columns[COLUMNS] = {
    { "unit", "Unit", PPW_TYPE_TEXT, false },
    { "node", "Node", PPW_TYPE_COUNT, true },
    { "thread", "Thread", PPW_TYPE_COUNT, true },
    { "number", "Number", PPW_TYPE_COUNT, true },
    { "start_ns", "Start", PPW_TYPE_DURATION, false },
    { "wait_ns", "Waiting", PPW_TYPE_DURATION, false },
    { "overhead_ns", "Overhead", PPW_TYPE_DURATION, false },
    { "work_ns", "Work", PPW_TYPE_DURATION, false },
    { "name", "Mostly in", PPW_TYPE_TEXT, false },
    { "from_name", "From call", PPW_TYPE_TEXT, false },
    { "from_callsite", "From", PPW_TYPE_TEXT, false },
    { "from_file", "From file", PPW_TYPE_TEXT, true },
    { "from_line", "From line", PPW_TYPE_COUNT, true },
    { "to_name", "To call", PPW_TYPE_TEXT, false },
    { "to_callsite", "To", PPW_TYPE_TEXT, false },
    { "to_file", "To file", PPW_TYPE_TEXT, true },
    { "to_line", "To line", PPW_TYPE_COUNT, true },
    [CAUSE] = { "cause_unit", "Waited for", PPW_TYPE_TEXT, true },
    [EDGE] = { "cause_edge", "Waited by", PPW_TYPE_TEXT, true },
    [AFTER] = { "after", "After", PPW_TYPE_TEXT, false },
};

/* What the profile tells of the locations. */
struct outline {
    struct ppw_on_processor *on_processor;
    uint32_t *routines; /* the outermost function with a source, or PPW_NO_ID */
    bool has_cpu_times;
};

struct usage {
    double ns, samples;
};

/* Calls of a runtime may spin or sleep, so the work had what processor time they left, or all of
 * it. Samples follow processor time, and enough of them tell how it was divided. */
static struct ppw_on_processor judge_work(double cpu_ns, struct usage work, struct usage calls)
{
    if (cpu_ns < 0 || work.ns <= 0)
        return (struct ppw_on_processor){ 1, 1 };

    double samples = work.samples + calls.samples;
    struct ppw_on_processor share = { CLAMP((cpu_ns - calls.ns) / work.ns, 0, 1),
                                      MIN(cpu_ns / work.ns, 1) };

    if (samples >= ENOUGH_SAMPLES)
        share.least = share.most =
            CLAMP(cpu_ns * work.samples / samples / work.ns, share.least, share.most);
    return share;
}

static bool outline_location(ppw_reader *reader, uint32_t id, struct outline *outline,
                             GError **error)
{
    const struct ppw_records *records = ppw_reader_records(reader);
    g_autoptr(GArray) costs = ppw_reader_load_costs(reader, id, error);
    double cpu_ns = (double)records->locations[id].cpu_ns;
    struct usage work = { 0 }, calls = { 0 };
    int64_t longest_ns = -1;

    outline->routines[id] = PPW_NO_ID;
    for (unsigned i = 0; costs && i < costs->len; i++) {
        const struct ppw_cost *cost = &g_array_index(costs, struct ppw_cost, i);
        const struct ppw_region *region = ppw_path_region(records, cost->path);
        struct usage *usage = ppw_is_runtime_call(region) ? &calls : &work;

        usage->ns += (double)cost->self_ns;
        usage->samples += (double)cost->samples;
        if (region->file != PPW_NO_ID && cost->total_ns > longest_ns && cost->calls) {
            longest_ns = cost->total_ns;
            outline->routines[id] = ppw_path_region_id(records, cost->path);
        }
    }
    outline->has_cpu_times |= cpu_ns >= 0;
    outline->on_processor[id] = judge_work(cpu_ns, work, calls);
    return costs;
}

static void append_name(GString *text, struct ppw_unit_name name)
{
    g_string_append_printf(text, "(%d, %d)", name.owner, name.number);
}

static void append_label(GString *text, const ppw_graph *graph, const struct ppw_unit *unit)
{
    if (graph->is_stated)
        append_name(text, unit->name);
    else
        g_string_append_printf(text, "(%s, %" PRId64 ")",
                               (char *)graph->labels->pdata[unit->location], unit->number);
}

static void append_cause(GString *text, const ppw_graph *graph, const struct ppw_graph_edge *edge)
{
    if (graph->is_stated)
        append_name(text, edge->cause.name);
    else if (edge->from == PPW_NO_ID)
        g_string_append_printf(text, "(%s, ?)",
                               (char *)graph->labels->pdata[edge->cause.at.location]);
    else
        append_label(text, graph, &PPW_GRAPH_UNIT(graph, edge->from)->unit);
}

static void set_edges(struct ppw_table *table, const ppw_graph *graph,
                      const struct ppw_graph_unit *unit, GString *text)
{
    g_string_truncate(text, 0);
    for (uint32_t i = 0; i < unit->edge_count; i++) {
        const struct ppw_graph_edge *edge = PPW_GRAPH_EDGE(graph, unit->first_edge + i);
        const char *kind = ppw_edge_name(edge->cause.kind);

        g_string_append_printf(text, "%s%s ", i ? "; " : "", kind);

        size_t label = text->len;

        append_cause(text, graph, edge);
        if (edge->cause.was_awaited) {
            ppw_table_set(table, unit->row, CAUSE, ppw_text(text->str + label));
            ppw_table_set(table, unit->row, EDGE, ppw_text(kind));
        }
    }
    ppw_table_set(table, unit->row, AFTER, ppw_text(unit->edge_count ? text->str : NULL));
}

/* Sets the fields from `first` on. A thread's own start and end are those of its routine. */
static struct ppw_source set_end(const struct ppw_view_job *job, uint32_t row, uint32_t first,
                                 uint32_t site, uint32_t routine)
{
    const ppw_reader *reader = ppw_job_reader(job);
    const struct ppw_records *records = ppw_reader_records(reader);
    const char *name = first == FROM ? "(start)" : "(end)";
    struct ppw_source source = { 0 };

    if (site != PPW_NO_ID) {
        name = records->regions[records->sites[site].region].name;
        source = ppw_site_source(reader, &records->sites[site]);
    } else if (routine != PPW_NO_ID) {
        source =
            ppw_source_at(reader, records->regions[routine].file, records->regions[routine].line);
    }
    ppw_table_set(job->table, row, first + CALL, ppw_text(name));
    ppw_set_place(job->table, row, first + PLACE, source);
    ppw_set_file_and_line(job->table, row, first + FILE_PATH, source);
    return source;
}

static void add_row(const struct ppw_view_job *job, const ppw_graph *graph,
                    struct ppw_graph_unit *kept, uint32_t routine, GString *text)
{
    const ppw_reader *reader = ppw_job_reader(job);
    const struct ppw_records *records = ppw_reader_records(reader);
    const struct ppw_unit *unit = &kept->unit;
    struct ppw_table *table = job->table;
    uint32_t row = kept->row = ppw_table_add_row(table, PPW_NO_ROW);

    append_label(g_string_truncate(text, 0), graph, unit);
    ppw_table_set(table, row, UNIT, ppw_text(text->str));
    ppw_table_set(table, row, NODE, ppw_count(records->locations[unit->location].node));
    ppw_table_set(table, row, THREAD, ppw_count(records->locations[unit->location].thread));
    ppw_table_set(table, row, NUMBER,
                  ppw_count(graph->is_stated ? unit->name.number : unit->number));
    ppw_table_set(table, row, START, ppw_duration(unit->start_ns));
    ppw_table_set(table, row, WAIT, ppw_duration(unit->ready_ns - unit->start_ns));
    ppw_table_set(table, row, OVERHEAD, ppw_duration(unit->work_ns - unit->ready_ns));
    ppw_table_set(table, row, WORK, ppw_duration(unit->end_ns - unit->work_ns));
    if (unit->region < records->region_count)
        ppw_table_set(table, row, NAME, ppw_text(records->regions[unit->region].name));
    set_edges(table, graph, kept, text);
    ppw_table_set_moment(
        table, row, (struct ppw_moment){ reader, unit->location, unit->start_ns, unit->end_ns });
    ppw_table_set_source(table, row, set_end(job, row, FROM, unit->from_site, routine));
    if (set_end(job, row, TO, unit->to_site, routine).origin && job->query->details) {
        row = ppw_table_add_detail_row(table, row); /* a row leads to one line only */
        ppw_table_set(table, row, UNIT, ppw_text("(its end)"));
        ppw_table_set_source(table, row, set_end(job, row, TO, unit->to_site, routine));
    }
}

static int by_start(const void *a, const void *b)
{
    int64_t left = (*(const struct ppw_unit *const *)a)->start_ns;
    int64_t right = (*(const struct ppw_unit *const *)b)->start_ns;

    return PPW_COMPARE(left, right);
}

static void add_rows(const struct ppw_view_job *job, const ppw_graph *graph,
                     const uint32_t *routines)
{
    g_autoptr(GPtrArray) order = g_ptr_array_sized_new(graph->units->len);
    g_autoptr(GString) text = g_string_new(NULL);

    ppw_table_add_columns(job->table, columns, COLUMNS);
    ppw_graph_add_counter_columns(job->table, ppw_reader_records(ppw_job_reader(job)));
    ppw_table_make_minor(job->table, NAME);
    ppw_table_make_minor(job->table, FROM + CALL);
    ppw_table_make_minor(job->table, TO + CALL);
    for (uint32_t i = 0; i < graph->units->len; i++)
        g_ptr_array_add(order, PPW_GRAPH_UNIT(graph, i));
    g_ptr_array_sort(order, by_start);
    for (uint32_t i = 0; i < order->len; i++) {
        struct ppw_graph_unit *unit = order->pdata[i];

        add_row(job, graph, unit, graph->is_stated ? PPW_NO_ID : routines[unit->unit.location],
                text);
    }
}

static void explain_expectation(struct ppw_table *table, const struct ppw_expectation *expectation,
                                bool has_cpu_times)
{
    double gap = fabs((double)(expectation->actual_ns - expectation->expected_ns)) /
                 (double)MAX(expectation->actual_ns, 1);
    double doubt = (double)expectation->doubt_ns / (double)MAX(expectation->actual_ns, 1);
    bool is_undecided = gap <= FLAGGED_GAP && gap + doubt > FLAGGED_GAP;
    bool is_range = is_undecided || doubt > NEGLIGIBLE_DOUBT;
    g_autoptr(GString) text = g_string_new("Expected run time ");
    struct ppw_cell share = ppw_ratio(gap), widest = ppw_ratio(gap + doubt);

    if (expectation->expected_ns != PPW_UNKNOWN && expectation->actual_ns == PPW_UNKNOWN) {
        ppw_format_duration(text, expectation->expected_ns);
        ppw_table_add_notice(table, "no_actual_time",
                             "%s. The run has no timestamps to set against it.", text->str);
        return;
    }
    if (!has_cpu_times || expectation->actual_ns == PPW_UNKNOWN) {
        ppw_table_add_notice(
            table, "no_expected_time", "There is no expected run time, since %s.",
            has_cpu_times
                ? "the trace was read only as far as the window; leave out --from and --to"
                : "the run does not say how long its threads had a processor");
        return;
    }
    if (is_range) {
        ppw_format_duration(text, expectation->expected_ns - expectation->doubt_ns);
        g_string_append(text, " to ");
    }
    ppw_format_duration(text, expectation->expected_ns);
    ppw_format_duration(g_string_append(text, ", actual "), expectation->actual_ns);
    ppw_format_cell(g_string_append(text, ": a difference of "), &share);
    if (is_range)
        ppw_format_cell(g_string_append(text, " to "), &widest);
    if (is_undecided)
        ppw_table_add_notice(table, "expected_time_unsure",
                             "%s. There are too few samples to tell whether threads slept in "
                             "their waits, or spun in those and lacked a processor at work.",
                             text->str);
    else if (gap > FLAGGED_GAP && expectation->actual_ns < expectation->expected_ns)
        ppw_table_add_notice(table, "faster_than_expected",
                             "%s, which is over 5%%. The cores may have run faster than the clock "
                             "of the timestamps.",
                             text->str);
    else if (gap > FLAGGED_GAP)
        ppw_table_add_notice(
            table, "slower_than_expected",
            "%s, which is over 5%%. Threads spent part of their work without a processor: "
            "interrupted by the system, asleep or blocked in I/O.",
            text->str);
    else
        ppw_table_add_notice(table, "as_expected", "%s, which is within 5%%.", text->str);
}

static void explain_window(const struct ppw_view_job *job, const ppw_graph *graph)
{
    char from[G_ASCII_DTOSTR_BUF_SIZE], to[G_ASCII_DTOSTR_BUF_SIZE];

    g_ascii_formatd(from, sizeof from, "%.9f", (double)graph->from_ns / 1e9);
    g_ascii_formatd(to, sizeof to, "%.9f", (double)graph->to_ns / 1e9);
    if (graph->is_cut && ppw_query_has_window(job->query))
        ppw_table_add_notice(
            job->table, "window_cut",
            "The window has too many units, so it ends early, with %u. Go on with --from=%s.",
            graph->units->len, to);
    else if (graph->is_cut)
        ppw_table_add_notice(job->table, "default_window",
                             "These are %u of the run's %" PRId64
                             " units: --from=%s --to=%s. Choose another "
                             "window with those options, or with a range in the timeline.",
                             graph->units->len, graph->run_units, from, to);
}

static const char *default_shade(const struct ppw_table *table)
{
    uint32_t column = ppw_table_find_column(table, PPW_MISS_RATIO_COLUMN);

    for (uint32_t row = 0; column != PPW_NO_COLUMN && row < ppw_table_row_count(table); row++)
        if (ppw_table_cell(table, row, column)->type != PPW_TYPE_NULL)
            return PPW_MISS_RATIO_COLUMN;
    return columns[WORK].id;
}

bool ppw_check_shade(const struct ppw_view_job *job, GError **error)
{
    g_autoptr(GString) ids = g_string_new(NULL);

    for (uint32_t i = 0; job->query->shade && i < ppw_table_column_count(job->table); i++) {
        const struct ppw_column *column = ppw_table_column(job->table, i);

        if (column->type == PPW_TYPE_TEXT)
            continue;
        if (g_str_equal(column->id, job->query->shade))
            return true;
        g_string_append_printf(ids, "%s%s", ids->len ? ", " : "", column->id);
    }
    return !job->query->shade ||
           ppw_view_fail(error, PPW_VIEW_ERROR_USAGE, "--shade takes one of %s, not '%s'", ids->str,
                         job->query->shade);
}

/* NOLINTBEGIN(clang-analyzer-unix.Malloc): it does not see that g_auto variables are freed. */
bool ppw_fill_constraints(const struct ppw_view_job *job, GError **error)
{
    uint32_t count = ppw_reader_records(ppw_job_reader(job))->location_count;
    g_autofree struct ppw_on_processor *on_processor = g_new(struct ppw_on_processor, count);
    g_autofree uint32_t *routines = g_new(uint32_t, count);
    struct outline outline = { on_processor, routines, false };
    struct ppw_expectation expectation = { .on_processor = on_processor };
    uint32_t first_notice = ppw_table_notice_count(job->table);
    struct ppw_sync_report report;
    struct ppw_sync_scope scope;

    if (!ppw_job_scope(job, &scope, error))
        return false;
    for (uint32_t i = 0; i < count; i++)
        if (!outline_location(scope.reader, i, &outline, error) || !ppw_job_continues(job, error))
            return false;

    ppw_graph *graph = ppw_graph_new(job, &scope, &expectation, &report, error);

    if (!graph)
        return false;
    ppw_table_attach(job->table, graph, (GDestroyNotify)ppw_graph_free);
    add_rows(job, graph, routines);
    explain_expectation(job->table, &expectation, outline.has_cpu_times || graph->is_stated);
    explain_window(job, graph);
    ppw_table_lead_with_notices(job->table, first_notice);
    ppw_add_sync_notices(job->table, &report);
    if (!ppw_graph_count(job, graph, COLUMNS, error))
        return false;
    ppw_table_set_fact(job->table, "shade",
                       ppw_text(job->query->shade ? job->query->shade : default_shade(job->table)));
    return true;
}
/* NOLINTEND(clang-analyzer-unix.Malloc) */
