/* Adds costs up by bucket, and combines the sums of several threads. */
#include "analyzer/views/totals.h"

#include "format/wire/compare.h"

ppw_sheet *ppw_sheet_new(void)
{
    ppw_sheet *sheet = g_new0(ppw_sheet, 1);

    sheet->counted = g_array_new(false, true, sizeof(struct ppw_counted));
    sheet->totals = g_array_new(false, true, sizeof(struct ppw_totals));
    sheet->reached = g_array_new(false, false, sizeof(uint32_t));
    return sheet;
}

void ppw_sheet_free(ppw_sheet *sheet)
{
    g_array_unref(sheet->totals);
    g_array_unref(sheet->counted);
    g_array_unref(sheet->reached);
    g_free(sheet);
}

static void merge(ppw_sheet *sheet, uint32_t bucket, const struct ppw_totals *from,
                  enum ppw_aggregate aggregate)
{
    struct ppw_totals *into = ppw_sheet_totals(sheet, bucket);

    if (into->threads == 0) {
        *into = *from;
        g_array_append_val(sheet->reached, bucket);
        return;
    }
    for (int i = 0; i < PPW_AMOUNT_COUNT; i++) {
        int64_t a = into->amounts[i], b = from->amounts[i];

        into->amounts[i] = aggregate == PPW_AGGREGATE_MIN   ? MIN(a, b)
                           : aggregate == PPW_AGGREGATE_MAX ? MAX(a, b)
                                                            : a + b;
    }
    if (into->min_ns == PPW_UNKNOWN || (from->min_ns != PPW_UNKNOWN && from->min_ns < into->min_ns))
        into->min_ns = from->min_ns;
    into->max_ns = MAX(into->max_ns, from->max_ns);
    into->threads += from->threads;
    into->timed |= from->timed;
    into->throttled |= from->throttled;
    into->callee_throttled |= from->callee_throttled;
    into->unread |= from->unread;
    into->callee_unread |= from->callee_unread;
    into->self_estimated |= from->self_estimated;
    into->total_estimated |= from->total_estimated;
    into->extremes_estimated |= from->extremes_estimated;
}

static void add_to_path(ppw_sheet *sheet, const ppw_buckets *shape, uint32_t path,
                        const struct ppw_totals *share)
{
    struct ppw_target target = g_array_index(shape->targets, struct ppw_target, path);
    uint32_t bucket = target.bucket;

    do {
        merge(sheet, bucket, share, PPW_AGGREGATE_SUM);
        bucket = ppw_shape_bucket(shape, bucket)->parent;
    } while (shape->kind == PPW_BUCKETS_CALLERS && bucket != PPW_NO_ID);
    if (target.detail != PPW_NO_ID)
        merge(sheet, target.detail, share, PPW_AGGREGATE_SUM);
}

static void add_cost(ppw_sheet *sheet, const ppw_buckets *shape, const struct ppw_path *path,
                     const struct ppw_cost *cost)
{
    const struct ppw_region *region =
        &shape->records->regions[shape->records->sites[path->site].region];
    bool is_root = path->parent == PPW_NO_ID;
    int64_t total_ns = shape->kind == PPW_BUCKETS_TOP_DOWN ? cost->total_ns : cost->outer_ns;
    /* No call and yet exact self time is a frame resumed, as after a fork: the clock timed it. */
    bool sampled = cost->calls == 0 && (cost->estimated || cost->self_ns == 0);
    struct ppw_totals own = {
        .amounts = { [PPW_TOTAL] = is_root ? cost->self_ns : total_ns,
                     [PPW_SELF] = cost->self_ns,
                     [PPW_CALLS] = cost->calls,
                     [PPW_SAMPLES] = cost->samples },
        .min_ns = is_root ? PPW_UNKNOWN : cost->min_ns,
        .max_ns = is_root ? PPW_UNKNOWN : cost->max_ns,
        .threads = 1,
        .timed = !is_root && cost->calls > 0,
        .throttled = region->throttled,
        .unread = cost->unread,
        .self_estimated = cost->estimated || cost->ended_unseen,
        .extremes_estimated = cost->ended_unseen,
        .total_estimated =
            is_root ? cost->estimated
                    : sampled || cost->ended_unseen ||
                          ((region->throttled || cost->untimed_calls) && cost->estimated),
    };
    struct ppw_totals callers = { .amounts = { [PPW_SUB_CALLS] = cost->calls },
                                  .min_ns = PPW_UNKNOWN,
                                  .max_ns = PPW_UNKNOWN,
                                  .threads = 1,
                                  .callee_throttled = region->throttled,
                                  .callee_unread = cost->unread };

    add_to_path(sheet, shape, cost->path, &own);
    if (!is_root && region->class != PPW_CLASS_RECORDER && region->kind != PPW_REGION_MARK)
        add_to_path(sheet, shape, path->parent, &callers);
}

static int compare_ids(const void *left, const void *right)
{
    uint32_t a = *(const uint32_t *)left, b = *(const uint32_t *)right;

    return PPW_COMPARE(a, b);
}

/* Where a good part of the buckets was reached, it is quicker to look at each than to sort. */
static void sort_reached(ppw_sheet *sheet)
{
    uint32_t *reached = (uint32_t *)sheet->reached->data;

    if (sheet->reached->len < sheet->totals->len / 8) {
        g_array_sort(sheet->reached, compare_ids);
        return;
    }
    for (uint32_t bucket = 0; bucket < sheet->totals->len; bucket++)
        if (ppw_sheet_totals(sheet, bucket)->threads)
            *reached++ = bucket;
}

void ppw_sheet_fill(ppw_sheet *sheet, ppw_buckets *shape, const struct ppw_costs *costs)
{
    for (guint i = 0; i < sheet->reached->len; i++)
        ppw_sheet_totals(sheet, g_array_index(sheet->reached, uint32_t, i))->threads = 0;
    g_array_set_size(sheet->reached, 0);
    ppw_buckets_extend(shape, costs->paths, costs->path_count);
    g_array_set_size(sheet->totals, shape->buckets->len);

    for (uint32_t i = 0; i < costs->count; i++)
        add_cost(sheet, shape, &costs->paths[costs->costs[i].path], &costs->costs[i]);
    sort_reached(sheet);
    for (guint i = 0; i < sheet->reached->len; i++) {
        struct ppw_totals *totals =
            ppw_sheet_totals(sheet, g_array_index(sheet->reached, uint32_t, i));

        totals->threads = 1;
        /* A recursive call site has no outermost time, yet took at least its self time. */
        totals->amounts[PPW_TOTAL] = MAX(totals->amounts[PPW_TOTAL], totals->amounts[PPW_SELF]);
    }
}

void ppw_sheet_combine(ppw_sheet *into, const ppw_sheet *from, enum ppw_aggregate aggregate)
{
    g_array_set_size(into->totals, from->totals->len);
    for (guint i = 0; i < from->reached->len; i++) {
        uint32_t bucket = g_array_index(from->reached, uint32_t, i);

        merge(into, bucket, ppw_sheet_totals(from, bucket), aggregate);
    }
}
