/* Turns buckets' totals into the rows of the profile and tree views. */
#include "analyzer/views/cost_rows.h"
#include "format/store/imported.h"

enum field {
    NAME,
    CALLSITE,
    PATH,
    DEPTH,
    NODE,
    THREAD,
    THREADS,
    TOTAL,
    SELF,
    SHARE,
    MIN_TIME,
    MAX_TIME,
    CALLS,
    SUB_CALLS,
    THROTTLED,
    ESTIMATED,
    SAMPLES,
    CLASS,
    FILE_PATH,
    LINE,
};

static const struct ppw_column fields[PPW_COST_FIELDS] = {
    [NAME] = { "name", "Name", PPW_TYPE_TEXT, false },
    [CALLSITE] = { "callsite", "Call site", PPW_TYPE_TEXT, false },
    [PATH] = { "path", "Path", PPW_TYPE_PATH, true },
    [DEPTH] = { "depth", "Depth", PPW_TYPE_COUNT, true },
    [NODE] = { "node", "Node", PPW_TYPE_COUNT, false },
    [THREAD] = { "thread", "Thread", PPW_TYPE_COUNT, false },
    [THREADS] = { "threads", "Threads", PPW_TYPE_COUNT, false },
    [TOTAL] = { "total_ns", "Total", PPW_TYPE_DURATION, false },
    [SELF] = { "self_ns", "Self", PPW_TYPE_DURATION, false },
    [SHARE] = { "self_share", "Self %", PPW_TYPE_RATIO, false },
    [MIN_TIME] = { "min_ns", "Min", PPW_TYPE_DURATION, false },
    [MAX_TIME] = { "max_ns", "Max", PPW_TYPE_DURATION, false },
    [CALLS] = { "calls", "Calls", PPW_TYPE_COUNT, false },
    [SUB_CALLS] = { "sub_calls", "Sub calls", PPW_TYPE_COUNT, false },
    [THROTTLED] = { "throttled", "Throttled", PPW_TYPE_FLAG, true },
    [ESTIMATED] = { "estimated", "Estimated", PPW_TYPE_FLAG, true },
    [SAMPLES] = { "samples", "Samples", PPW_TYPE_COUNT, true },
    [CLASS] = { "class", "Class", PPW_TYPE_TEXT, true },
    [FILE_PATH] = { "file", "File", PPW_TYPE_TEXT, true },
    [LINE] = { "line", "Line", PPW_TYPE_COUNT, true },
};

const char *const ppw_class_names[PPW_CLASS_COUNT] = {
    "compute", "global_sync", "peer_sync", "outbound", "inbound",
    "lock",    "io",          "memory",    "recorder",
};

static bool has_field(const struct ppw_cost_rows *rows, enum field field)
{
    switch (field) {
    case PATH:
    case DEPTH:
        return rows->shape->kind != PPW_BUCKETS_FLAT;
    case NODE:
    case THREAD:
        return rows->job->query->by == PPW_BY_THREAD;
    case THREADS:
        return rows->aggregate != PPW_AGGREGATE_SUM;
    case SHARE:
        return rows->aggregate == PPW_AGGREGATE_SUM;
    default:
        return true;
    }
}

void ppw_cost_rows_begin(struct ppw_cost_rows *rows, const struct ppw_view_job *job,
                         ppw_buckets *shape)
{
    *rows = (struct ppw_cost_rows){
        .job = job,
        .shape = shape,
        .aggregate = job->query->by == PPW_BY_THREAD ? PPW_AGGREGATE_SUM : job->query->aggregate,
        .is_sampled = ppw_reader_fact(ppw_job_reader(job), PPW_FACT_SAMPLED),
        .stand_in = ppw_stand_in_for_time(ppw_job_reader(job)),
        .row_of_bucket = g_array_new(false, true, sizeof(uint32_t)),
    };
    for (enum field field = 0; field < PPW_COST_FIELDS; field++) {
        struct ppw_column column = fields[field];

        if (rows->aggregate == PPW_AGGREGATE_MEAN &&
            (field == CALLS || field == SUB_CALLS || field == SAMPLES))
            column.type = PPW_TYPE_NUMBER;
        if (rows->is_sampled && field >= MIN_TIME && field <= SAMPLES)
            column.hidden = field != SAMPLES;
        column.hidden |= rows->stand_in != PPW_NO_ID && (field == TOTAL || field == SELF);
        rows->columns[field] =
            has_field(rows, field) ? ppw_table_column_count(job->table) : PPW_NO_COLUMN;
        ppw_table_add_columns(job->table, &column, has_field(rows, field));
    }
    rows->first_counter = ppw_table_column_count(job->table);
    for (uint32_t id = 0; id < shape->records->counter_count; id++) {
        const struct ppw_counter *counter = &shape->records->counters[id];
        uint32_t self = ppw_counter_column(job->table, counter, false, rows->aggregate);
        uint32_t total = ppw_counter_column(job->table, counter, true, rows->aggregate);

        ppw_table_make_minor(job->table, shape->kind == PPW_BUCKETS_TOP_DOWN ? self : total);
    }
    if (job->query->by != PPW_BY_CALLSITE)
        ppw_table_make_minor(job->table, rows->columns[CALLSITE]);
    ppw_table_make_minor(job->table, rows->columns[MIN_TIME]);
    ppw_table_make_minor(job->table, rows->columns[MAX_TIME]);
    ppw_table_make_minor(job->table, rows->columns[SUB_CALLS]);
    ppw_table_rank_by(job->table,
                      rows->columns[shape->kind == PPW_BUCKETS_TOP_DOWN ? TOTAL : SELF]);
    if (shape->kind == PPW_BUCKETS_CALLERS)
        ppw_table_search_at_top(job->table);
}

void ppw_cost_rows_rank_by_counter(const struct ppw_cost_rows *rows, uint32_t counter)
{
    ppw_table_rank_by(rows->job->table, rows->first_counter + 2 * counter +
                                            (rows->shape->kind == PPW_BUCKETS_TOP_DOWN));
}

void ppw_cost_rows_end(struct ppw_cost_rows *rows)
{
    g_array_unref(rows->row_of_bucket);
}

static void set(const struct ppw_cost_rows *rows, uint32_t row, enum field field,
                struct ppw_cell cell)
{
    if (rows->columns[field] != PPW_NO_COLUMN)
        ppw_table_set(rows->job->table, row, rows->columns[field], cell);
}

static struct ppw_cell amount(const struct ppw_cost_rows *rows, const struct ppw_totals *totals,
                              enum ppw_amount which, unsigned marks)
{
    int64_t value = totals->amounts[which];
    bool is_mean = rows->aggregate == PPW_AGGREGATE_MEAN;

    if (which == PPW_TOTAL || which == PPW_SELF)
        return ppw_marked(
            ppw_duration(is_mean ? (value + totals->threads / 2) / totals->threads : value), marks);
    return ppw_marked(is_mean ? ppw_number((double)value / totals->threads) : ppw_count(value),
                      marks);
}

static void set_numbers(const struct ppw_cost_rows *rows, uint32_t row,
                        const struct ppw_totals *totals)
{
    /* Where no sample made up for a throttled function's untimed calls, its time is a floor too. */
    unsigned floor = totals->throttled ? PPW_MARK_LOWER_BOUND : 0;
    unsigned self_marks = totals->self_estimated ? PPW_MARK_ESTIMATED : floor;
    unsigned extreme_marks = totals->extremes_estimated ? PPW_MARK_ESTIMATED : 0;
    unsigned total_marks = totals->total_estimated ? PPW_MARK_ESTIMATED : floor;

    set(rows, row, THREADS, ppw_count(totals->threads));
    if (rows->stand_in == PPW_NO_ID) {
        set(rows, row, TOTAL, amount(rows, totals, PPW_TOTAL, total_marks));
        set(rows, row, SELF, amount(rows, totals, PPW_SELF, self_marks));
    }
    set(rows, row, THROTTLED, ppw_flag(totals->throttled));
    set(rows, row, ESTIMATED, ppw_flag(totals->self_estimated || totals->total_estimated));
    set(rows, row, SAMPLES, amount(rows, totals, PPW_SAMPLES, 0));
    if (!totals->timed)
        return;
    set(rows, row, CALLS, amount(rows, totals, PPW_CALLS, floor));
    set(rows, row, SUB_CALLS,
        amount(rows, totals, PPW_SUB_CALLS,
               totals->callee_throttled ? PPW_MARK_LOWER_BOUND : floor));
    if (totals->min_ns != PPW_UNKNOWN)
        set(rows, row, MIN_TIME, ppw_marked(ppw_duration(totals->min_ns), extreme_marks));
    if (totals->max_ns != PPW_UNKNOWN)
        set(rows, row, MAX_TIME,
            ppw_marked(ppw_duration(totals->max_ns), extreme_marks ? extreme_marks : floor));
}

static void set_counters(const struct ppw_cost_rows *rows, uint32_t row, const ppw_sheet *sheet,
                         uint32_t bucket)
{
    for (uint32_t id = 0; id < sheet->counter_count; id++)
        for (int which = PPW_TOTAL; which <= PPW_SELF; which++)
            ppw_table_set(rows->job->table, row,
                          rows->first_counter + 2 * id + (which == PPW_TOTAL),
                          ppw_counted_cell(ppw_sheet_counted(sheet, bucket, id) + which,
                                           &sheet->counters[id], rows->aggregate));
}

static void set_identity(const struct ppw_cost_rows *rows, uint32_t row,
                         const struct ppw_bucket *bucket)
{
    const ppw_reader *reader = ppw_job_reader(rows->job);
    const struct ppw_records *records = rows->shape->records;
    const struct ppw_region *region = &records->regions[bucket->region];
    struct ppw_table *table = rows->job->table;
    struct ppw_source definition = ppw_source_at(reader, region->file, region->line);
    struct ppw_source place = definition;
    bool is_call = bucket->by_site || rows->shape->kind == PPW_BUCKETS_CALLERS;

    if (bucket->site != PPW_NO_ID && records->sites[bucket->site].file != PPW_NO_ID)
        place = ppw_site_source(reader, &records->sites[bucket->site]);
    set(rows, row, NAME, ppw_text(region->name));
    set(rows, row, CLASS, ppw_text(ppw_class_names[region->class]));
    set(rows, row, DEPTH, ppw_count(ppw_table_row(table, row)->depth));
    ppw_set_place(table, row, rows->columns[CALLSITE], place);
    ppw_set_file_and_line(table, row, rows->columns[FILE_PATH], definition);
    ppw_table_set_source(table, row, is_call || !definition.origin ? place : definition);
}

/* Leaves out a lone call site, which would repeat its function, and a root that took no time or
 * only has the gaps between samples or calls. */
static bool is_shown(const struct ppw_cost_rows *rows, const struct ppw_bucket *bucket,
                     const struct ppw_totals *totals)
{
    const ppw_buckets *shape = rows->shape;

    if (shape->records->regions[bucket->region].kind == PPW_REGION_THREAD &&
        bucket->parent == PPW_NO_ID)
        return totals->amounts[PPW_SELF] > 0 &&
               !ppw_is_gap(&shape->records->regions[bucket->region], rows->is_sampled);
    return !bucket->detail || ppw_shape_bucket(shape, bucket->parent)->site == PPW_NO_ID;
}

/* Time, or what stands in for it. */
static double own_amount(const struct ppw_cost_rows *rows, const ppw_sheet *sheet, uint32_t bucket)
{
    return (double)(rows->stand_in == PPW_NO_ID
                        ? ppw_sheet_totals(sheet, bucket)->amounts[PPW_SELF]
                        : ppw_sheet_counted(sheet, bucket, rows->stand_in)[PPW_SELF].value);
}

static double amount_of_sheet(const struct ppw_cost_rows *rows, const ppw_sheet *sheet)
{
    const ppw_buckets *shape = rows->shape;
    double all = 0;

    for (guint i = 0; i < sheet->reached->len; i++) {
        const struct ppw_bucket *bucket =
            ppw_shape_bucket(shape, g_array_index(sheet->reached, uint32_t, i));

        if (bucket->parent == PPW_NO_ID
                ? is_shown(rows, bucket, ppw_sheet_totals(sheet, bucket->id))
                : shape->kind == PPW_BUCKETS_TOP_DOWN && !bucket->detail)
            all += own_amount(rows, sheet, bucket->id);
    }
    return all;
}

void ppw_cost_rows_add(struct ppw_cost_rows *rows, const ppw_sheet *sheet,
                       const struct ppw_location *location)
{
    struct ppw_table *table = rows->job->table;
    double all = amount_of_sheet(rows, sheet);

    /* Holds each row plus one, so that a new slot reads as PPW_NO_ROW. */
    g_array_set_size(rows->row_of_bucket, rows->shape->buckets->len);
    for (guint i = 0; i < sheet->reached->len; i++) {
        const struct ppw_bucket *bucket =
            ppw_shape_bucket(rows->shape, g_array_index(sheet->reached, uint32_t, i));
        const struct ppw_totals *totals = ppw_sheet_totals(sheet, bucket->id);
        uint32_t parent = bucket->parent == PPW_NO_ID
                              ? PPW_NO_ROW
                              : g_array_index(rows->row_of_bucket, uint32_t, bucket->parent) - 1;

        if (!is_shown(rows, bucket, totals))
            continue;

        uint32_t row = bucket->detail ? ppw_table_add_detail_row(table, parent)
                                      : ppw_table_add_row(table, parent);

        g_array_index(rows->row_of_bucket, uint32_t, bucket->id) = row + 1;
        set_identity(rows, row, bucket);
        set_numbers(rows, row, totals);
        set(rows, row, SHARE, ppw_ratio(own_amount(rows, sheet, bucket->id) / all));
        set_counters(rows, row, sheet, bucket->id);
        if (location) {
            set(rows, row, NODE, ppw_count(location->node));
            set(rows, row, THREAD, ppw_count(location->thread));
        }
    }
}
