/* The counters of a sheet: a self and a total amount for each bucket and counter. */
#include "analyzer/views/totals.h"
#include "format/store/counts.h"

static bool is_of_many_threads(const struct ppw_counter *counter)
{
    return counter->scope == PPW_SCOPE_PROCESS || counter->scope == PPW_SCOPE_HOST;
}

/* A sum that counted at a location is zero wherever it was not charged. That is sure only for calls
 * that were timed, and had no untimed calls under them. */
static void start_bucket(ppw_sheet *sheet, uint32_t bucket, const struct ppw_counter *counters,
                         const struct ppw_counted *wholes)
{
    const struct ppw_totals *totals = ppw_sheet_totals(sheet, bucket);
    bool is_sampled =
        totals->throttled || totals->unread || (!totals->timed && totals->self_estimated);

    for (uint32_t id = 0; id < sheet->counter_count; id++) {
        struct ppw_counted *pair = ppw_sheet_counted(sheet, bucket, id);
        struct ppw_counted none = { 0, wholes[id].threads && !counters[id].is_level,
                                    wholes[id].marks };
        bool may_be_sampled = counters[id].scope != PPW_SCOPE_PROGRAM;

        if (is_of_many_threads(&counters[id]) || (is_sampled && may_be_sampled))
            none.marks |= PPW_MARK_ESTIMATED;
        pair[PPW_TOTAL] = pair[PPW_SELF] = none;
        if ((totals->callee_throttled || totals->callee_unread) && may_be_sampled)
            pair[PPW_SELF].marks |= PPW_MARK_ESTIMATED;
    }
}

static void add(struct ppw_counted *into, const struct ppw_counter *counter, int64_t value,
                bool is_estimated)
{
    if (value == PPW_UNKNOWN)
        return;
    into->value = ppw_counts_join(counter->is_level, into->value, value);
    into->threads = 1;
    into->marks |= is_estimated ? PPW_MARK_ESTIMATED : 0;
}

static void add_to_bucket(ppw_sheet *sheet, const ppw_buckets *buckets, uint32_t bucket,
                          const struct ppw_path_count *count, bool is_root)
{
    const struct ppw_counter *counter = &buckets->records->counters[count->counter];
    struct ppw_counted *pair = ppw_sheet_counted(sheet, bucket, count->counter);
    int64_t total = buckets->kind == PPW_BUCKETS_TOP_DOWN ? count->total : count->outermost;

    add(&pair[PPW_SELF], counter, count->self, count->self_estimated);
    add(&pair[PPW_TOTAL], counter, is_root ? count->self : total,
        is_root ? count->self_estimated : count->total_estimated);
}

void ppw_sheet_count(ppw_sheet *sheet, const ppw_buckets *buckets, const struct ppw_costs *costs,
                     const ppw_counted_paths *counted)
{
    const uint32_t *reached = (const uint32_t *)sheet->reached->data;

    sheet->counter_count = buckets->records->counter_count;
    sheet->counters = buckets->records->counters;
    g_array_set_size(sheet->counted, 2 * sheet->totals->len * sheet->counter_count);
    for (guint i = 0; i < sheet->reached->len; i++)
        start_bucket(sheet, reached[i], sheet->counters, counted->wholes);
    for (const struct ppw_path_count *count = counted->counts;
         count != counted->counts + counted->count; count++) {
        struct ppw_target target = g_array_index(buckets->targets, struct ppw_target, count->path);
        bool is_root = costs->paths[count->path].parent == PPW_NO_ID;
        uint32_t bucket = target.bucket;

        if (!counted->wholes[count->counter].threads)
            continue;
        do {
            add_to_bucket(sheet, buckets, bucket, count, is_root);
            bucket = ppw_shape_bucket(buckets, bucket)->parent;
        } while (buckets->kind == PPW_BUCKETS_CALLERS && bucket != PPW_NO_ID);
        if (target.detail != PPW_NO_ID)
            add_to_bucket(sheet, buckets, target.detail, count, is_root);
    }
    /* A recursive call site has no outermost count, yet has at least its own. */
    for (guint i = 0; i < sheet->reached->len; i++)
        for (uint32_t id = 0; id < sheet->counter_count; id++) {
            struct ppw_counted *pair = ppw_sheet_counted(sheet, reached[i], id);

            pair[PPW_TOTAL].value = MAX(pair[PPW_TOTAL].value, pair[PPW_SELF].value);
        }
}

void ppw_sheet_combine_counters(ppw_sheet *into, const ppw_sheet *from,
                                enum ppw_aggregate aggregate)
{
    into->counter_count = from->counter_count;
    into->counters = from->counters;
    g_array_set_size(into->counted, from->counted->len);
    for (guint i = 0; i < from->reached->len; i++)
        for (uint32_t id = 0; id < from->counter_count; id++)
            for (int which = PPW_TOTAL; which <= PPW_SELF; which++) {
                uint32_t bucket = g_array_index(from->reached, uint32_t, i);

                ppw_counted_combine(ppw_sheet_counted(into, bucket, id) + which,
                                    ppw_sheet_counted(from, bucket, id) + which,
                                    &from->counters[id], aggregate);
            }
}
