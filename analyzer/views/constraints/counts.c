/* What the counters counted during each unit's work, without its wait and overhead. */
#include "format/store/counts.h"
#include "analyzer/views/constraints/graph.h"
#include "analyzer/views/counter_cells.h"

#include <math.h>

/* How far outside the units to look for the readings on either side. */
#define REACH_NS INT64_C(1000000000)
/* A reading that lies so close to a unit's ends, as a share of its work, counts as exact. */
#define SLACK 0.02
#define RISE_ARGUMENT 4

/* By preference. perf's names, PAPI's and libpfm4's. */
static const char *const instruction_names[] = { "instructions", "PAPI_TOT_INS", "INST*RETIRED*",
                                                 "RETIRED_INSTRUCTIONS*", NULL };
static const char *const miss_names[] = {
    "L1-dcache-load-misses*", "PAPI_L1_DCM",      "PAPI_L1_LDM",
    "cache-misses*",          "LLC-load-misses*", "PAPI_L?_?CM",
    "*CACHE*MISS*",           "LLC_MISSES*",      NULL
};

struct tally {
    double value;
    int64_t covered_ns, blurred_ns; /* of its work: between readings, and those shared with more */
    bool was_supplied;
};

struct meter {
    int64_t read_ns; /* or PPW_TIME_MIN before the first reading */
    uint32_t unit;   /* the first that has not ended by then */
};

struct reading_pass {
    const struct ppw_records *records;
    const struct ppw_graph_unit *units;
    uint32_t unit_count;
    struct tally *tallies; /* by unit, then counter */
    struct meter *meters;
};

static uint32_t find_counter(const struct ppw_records *records, const char *const *patterns)
{
    for (; *patterns; patterns++)
        for (uint32_t i = 0; i < records->counter_count; i++) {
            g_autofree char *name =
                g_strndup(records->counters[i].name, strcspn(records->counters[i].name, ":"));

            if (g_pattern_match_simple(*patterns, name))
                return i;
        }
    return PPW_NO_ID;
}

static bool has_miss_ratio(const struct ppw_records *records)
{
    return find_counter(records, instruction_names) != PPW_NO_ID &&
           find_counter(records, miss_names) != PPW_NO_ID;
}

void ppw_graph_add_counter_columns(struct ppw_table *table, const struct ppw_records *records)
{
    static const struct ppw_column ratio = { PPW_MISS_RATIO_COLUMN, "Misses per instruction",
                                             PPW_TYPE_RATIO, false };

    for (uint32_t i = 0; i < records->counter_count; i++)
        ppw_table_make_minor(
            table, ppw_counter_column(table, &records->counters[i], false, PPW_AGGREGATE_SUM));
    if (has_miss_ratio(records))
        ppw_table_add_columns(table, &ratio, 1);
}

static struct tally *tally_of(const struct reading_pass *pass, uint32_t unit, uint32_t counter)
{
    return &pass->tallies[(size_t)unit * pass->records->counter_count + counter];
}

/* What the program supplies belongs to that moment, and not to the time before it. */
static void take_supplied(struct reading_pass *pass, uint32_t counter,
                          const struct ppw_event *event)
{
    struct meter *meter = &pass->meters[counter];

    while (meter->unit < pass->unit_count && pass->units[meter->unit].unit.end_ns < event->time_ns)
        meter->unit++;
    if (meter->unit == pass->unit_count || pass->units[meter->unit].unit.work_ns > event->time_ns)
        return;

    struct tally *tally = tally_of(pass, meter->unit, counter);

    tally->was_supplied = true;
    tally->value = pass->records->counters[counter].is_level
                       ? fmax(tally->value, (double)ppw_event_arg(event, 1))
                       : tally->value + (double)ppw_event_arg(event, RISE_ARGUMENT);
}

/* A rise is spread evenly over the time since the reading before. */
static void take_reading(struct reading_pass *pass, uint32_t counter, const struct ppw_event *event)
{
    struct meter *meter = &pass->meters[counter];
    bool is_level = pass->records->counters[counter].is_level;
    int64_t from_ns = meter->read_ns, to_ns = event->time_ns;

    if (pass->records->counters[counter].scope == PPW_SCOPE_PROGRAM) {
        take_supplied(pass, counter, event);
        return;
    }
    meter->read_ns = to_ns;
    while (meter->unit < pass->unit_count && pass->units[meter->unit].unit.end_ns < from_ns)
        meter->unit++;
    for (uint32_t i = meter->unit; from_ns != PPW_TIME_MIN && i < pass->unit_count; i++) {
        const struct ppw_unit *unit = &pass->units[i].unit;
        struct tally *tally = tally_of(pass, i, counter);
        int64_t inside_ns = MIN(to_ns, unit->end_ns) - MAX(from_ns, unit->work_ns);

        if (unit->work_ns >= to_ns)
            break;
        if (inside_ns <= 0)
            continue;
        tally->covered_ns += inside_ns;
        tally->blurred_ns += MIN(inside_ns, to_ns - from_ns - inside_ns);
        if (is_level)
            tally->value = fmax(tally->value, (double)ppw_event_arg(event, 1));
        else
            tally->value += (double)ppw_event_arg(event, RISE_ARGUMENT) * (double)inside_ns /
                            (double)(to_ns - from_ns);
    }
}

static bool read_counters(const struct ppw_view_job *job, struct reading_pass *pass, GError **error)
{
    uint32_t location = pass->units->unit.location;
    int64_t from_ns = pass->units->unit.work_ns - REACH_NS,
            start_ns = pass->records->locations[location].start_ns;
    g_autoptr(ppw_events) events =
        ppw_events_open(ppw_job_reader(job), location, from_ns,
                        pass->units[pass->unit_count - 1].unit.end_ns + REACH_NS, error);
    const struct ppw_event *batch;
    int count = -1;

    for (uint32_t i = 0; i < pass->records->counter_count; i++)
        pass->meters[i] = (struct meter){ from_ns <= start_ns ? start_ns : PPW_TIME_MIN, 0 };
    while (events && (count = ppw_events_next(events, &batch, error)) > 0 &&
           ppw_job_continues(job, error))
        for (const struct ppw_event *event = batch; event < batch + count; event++)
            if (event->kind == PPW_EVENT_COUNTER &&
                ppw_event_arg(event, 0) < pass->records->counter_count)
                take_reading(pass, event->args[0], event);
    return count == 0;
}

static struct ppw_cell counted_cell(const struct reading_pass *pass, uint32_t nth, uint32_t counter)
{
    const struct ppw_unit *unit = &pass->units[nth].unit;
    const struct tally *tally = tally_of(pass, nth, counter);
    const struct ppw_counter *kind = &pass->records->counters[counter];
    double scale = ppw_counter_scale(pass->records, unit->location, counter);
    double slack_ns = SLACK * (double)(unit->end_ns - unit->work_ns);
    struct ppw_counted counted = { llround(fmin(tally->value * scale, 0x1p62)),
                                   tally->covered_ns > 0, 0 };

    if (kind->scope == PPW_SCOPE_PROGRAM) {
        counted.threads = tally->was_supplied || !kind->is_level;
        return ppw_counted_cell(&counted, kind, PPW_AGGREGATE_SUM);
    }
    if (scale > 1 || (double)tally->blurred_ns > slack_ns)
        counted.marks |= PPW_MARK_ESTIMATED;
    if ((double)(unit->end_ns - unit->work_ns - tally->covered_ns) > slack_ns)
        counted.marks |= PPW_MARK_LOWER_BOUND;
    return ppw_counted_cell(&counted, kind, PPW_AGGREGATE_SUM);
}

static void set_ratios(struct ppw_table *table, const ppw_graph *graph,
                       const struct ppw_records *records, uint32_t first_column)
{
    uint32_t misses = find_counter(records, miss_names),
             instructions = find_counter(records, instruction_names);

    for (uint32_t i = 0; i < graph->units->len; i++) {
        uint32_t row = PPW_GRAPH_UNIT(graph, i)->row;
        const struct ppw_cell *above = ppw_table_cell(table, row, first_column + misses);
        const struct ppw_cell *below = ppw_table_cell(table, row, first_column + instructions);

        ppw_table_set(table, row, first_column + records->counter_count,
                      ppw_marked(ppw_ratio(ppw_cell_number(above) / ppw_cell_number(below)),
                                 above->marks | below->marks ? PPW_MARK_ESTIMATED : 0));
    }
    ppw_table_add_notice(table, "miss_ratio",
                         "Misses per instruction are %s over %s, during work only.",
                         records->counters[misses].name, records->counters[instructions].name);
}

/* NOLINTBEGIN(clang-analyzer-unix.Malloc): it does not see that g_auto variables are freed. */
bool ppw_graph_count(const struct ppw_view_job *job, const ppw_graph *graph, uint32_t first_column,
                     GError **error)
{
    const struct ppw_records *records = ppw_reader_records(ppw_job_reader(job));
    g_autofree struct meter *meters = g_new0(struct meter, records->counter_count);

    for (uint32_t i = 0; records->counter_count && i < graph->lanes->len; i++) {
        const struct ppw_graph_lane *lane = PPW_GRAPH_LANE(graph, i);
        g_autofree struct tally *tallies =
            g_new0(struct tally, (size_t)lane->unit_count * records->counter_count);
        struct reading_pass pass = { records, PPW_GRAPH_UNIT(graph, lane->first_unit),
                                     lane->unit_count, tallies, meters };

        if (!read_counters(job, &pass, error))
            return false;
        for (uint32_t nth = 0; nth < lane->unit_count; nth++)
            for (uint32_t counter = 0; counter < records->counter_count; counter++)
                ppw_table_set(job->table, pass.units[nth].row, first_column + counter,
                              counted_cell(&pass, nth, counter));
    }
    if (has_miss_ratio(records))
        set_ratios(job->table, graph, records, first_column);
    return true;
}
/* NOLINTEND(clang-analyzer-unix.Malloc) */
