/* A mosaic as a table. */
#include "analyzer/views/runs.h"
#include "analyzer/views/timeline/views.h"

#define FOLDED_ROWS 20000

enum {
    NODE,
    THREAD,
    START,
    DURATION,
    END,
    DEPTH,
    KIND,
    NAME,
    CALLSITE,
    CUT,
    TEXT,
    STREAM, /* only in a run that has streams */
};

static const struct ppw_column columns[] = {
    [NODE] = { "node", "Node", PPW_TYPE_COUNT, false },
    [THREAD] = { "thread", "Thread", PPW_TYPE_COUNT, false },
    [START] = { "start_ns", "Start", PPW_TYPE_DURATION, false },
    [DURATION] = { "duration_ns", "Duration", PPW_TYPE_DURATION, false },
    [END] = { "end_ns", "End", PPW_TYPE_DURATION, true },
    [DEPTH] = { "depth", "Depth", PPW_TYPE_COUNT, false },
    [KIND] = { "kind", "Kind", PPW_TYPE_TEXT, false },
    [NAME] = { "name", "Name", PPW_TYPE_TEXT, false },
    [CALLSITE] = { "callsite", "Call site", PPW_TYPE_TEXT, false },
    [CUT] = { "cut", "Cut by the window", PPW_TYPE_FLAG, true },
    [TEXT] = { "text", "Text", PPW_TYPE_TEXT, false },
    [STREAM] = { "stream", "Stream", PPW_TYPE_TEXT, false },
};

static const char *const kind_names[] = {
    [PPW_ITEM_CALL] = "call", [PPW_ITEM_SAMPLED] = "sampled", [PPW_ITEM_MARK] = "mark",
    [PPW_ITEM_LOST] = "lost", [PPW_ITEM_FOLDED] = "folded",
};

/* Folds one row of a mosaic: runs of one function stay if they are `least` columns long. */
struct folding {
    const struct ppw_timeline *timeline;
    const struct ppw_mosaic *mosaic;
    uint32_t least;
    GArray *items;
    uint32_t *votes; /* by region; zero between uses */
};

static uint32_t run_end(const struct folding *folding, const ppw_pixel *cells, uint32_t first)
{
    const struct ppw_timeline *timeline = folding->timeline;
    uint32_t end = first + 1;

    while (end < folding->mosaic->plan.columns &&
           (cells[end] == cells[first] ||
            (cells[first] && cells[end] &&
             ppw_pixel_region(timeline, cells[end]) == ppw_pixel_region(timeline, cells[first]))))
        end++;
    return end;
}

static ppw_pixel commonest(const struct folding *folding, const ppw_pixel *cells, uint32_t count)
{
    ppw_pixel best = 0;
    uint32_t most = 0;

    for (uint32_t i = 0; i < count; i++)
        if (cells[i] && ++folding->votes[ppw_pixel_region(folding->timeline, cells[i])] > most) {
            most++;
            best = cells[i];
        }
    for (uint32_t i = 0; i < count; i++)
        if (cells[i])
            folding->votes[ppw_pixel_region(folding->timeline, cells[i])] = 0;
    return best;
}

static void fold_row(const struct folding *folding, uint32_t lane, uint32_t row)
{
    const struct ppw_mosaic_plan *plan = &folding->mosaic->plan;
    const ppw_pixel *cells = ppw_mosaic_row(folding->mosaic, lane, row);

    for (uint32_t first = 0, end; first < plan->columns; first = end) {
        bool is_short = (end = run_end(folding, cells, first)) - first < folding->least;

        for (uint32_t next; is_short && end < plan->columns &&
                            (next = run_end(folding, cells, end)) - end < folding->least;)
            end = next;

        ppw_pixel pixel = is_short ? commonest(folding, cells + first, end - first) : cells[first];
        struct ppw_item item = {
            .kind = PPW_ITEM_FOLDED,
            .site = ppw_pixel_site(pixel),
            .depth = row + 1 < plan->rows ? row + 1 : 0,
            .time = { plan->from_ns + first * plan->column_ns,
                      MIN(plan->from_ns + end * plan->column_ns, ppw_plan_window(plan).to_ns) },
        };

        item.location = ppw_timeline_location_at(folding->timeline, lane,
                                                 item.time.from_ns + plan->column_ns - 1);
        if (pixel)
            g_array_append_val(folding->items, item);
    }
}

/* NOLINTBEGIN(clang-analyzer-unix.Malloc): it does not see that g_auto variables are freed. */
static void add_folded(const struct ppw_timeline *timeline, const struct ppw_mosaic *mosaic,
                       GArray *items, struct ppw_table *table)
{
    const struct ppw_mosaic_plan *plan = &mosaic->plan;
    g_autofree uint32_t *votes = g_new0(uint32_t, timeline->records->region_count);
    struct folding folding = { timeline, mosaic, 0, items, votes };
    bool is_whole;

    do {
        folding.least = MAX(2 * folding.least, 1);
        g_array_set_size(items, 0);
        is_whole = true;
        for (uint32_t lane = 0; is_whole && lane < plan->lane_count; lane++) {
            for (uint32_t row = 0; row < plan->rows; row++)
                fold_row(&folding, plan->first_lane + lane, row);
            is_whole = items->len <= FOLDED_ROWS || folding.least >= plan->columns;
        }
    } while (!is_whole);

    g_autofree char *least = ppw_duration_text(plan->column_ns * folding.least);

    ppw_table_add_notice(table, "timeline_folded",
                         "The table names what took most of each stretch of %s or more. A narrower "
                         "window lists single calls.",
                         least);
}
/* NOLINTEND(clang-analyzer-unix.Malloc) */

static int compare_items(const void *a, const void *b, void *timeline)
{
    const uint32_t *lane_of = ((const struct ppw_timeline *)timeline)->lane_of;
    const struct ppw_item *left = a, *right = b;

    if (lane_of[left->location] != lane_of[right->location])
        return lane_of[left->location] < lane_of[right->location] ? -1 : 1;
    if (left->time.from_ns != right->time.from_ns)
        return left->time.from_ns < right->time.from_ns ? -1 : 1;
    /* Depth 0, which is none, comes last. */
    return (left->depth - 1 > right->depth - 1) - (left->depth - 1 < right->depth - 1);
}

static void add_row(const struct ppw_timeline *timeline, const struct ppw_item *item,
                    struct ppw_table *table)
{
    const struct ppw_location *location = &timeline->records->locations[item->location];
    uint32_t row = ppw_table_add_row(table, PPW_NO_ROW);
    struct ppw_cell duration = ppw_duration(item->time.to_ns - item->time.from_ns);
    g_autofree char *more =
        item->count > 1 ? g_strdup_printf("%s%s(and %u more marks)", item->text ? item->text : "",
                                          item->text ? " " : "", item->count - 1)
                        : NULL;

    ppw_table_set(table, row, NODE, ppw_place_cell(location->node));
    ppw_table_set(table, row, THREAD, ppw_place_cell(location->thread));
    if (ppw_is_stream(timeline->records, item->location))
        ppw_table_set(table, row, STREAM, ppw_text(location->name));
    ppw_table_set(table, row, START, ppw_duration(item->time.from_ns));
    ppw_table_set(table, row, DURATION, duration);
    ppw_table_set(table, row, END, ppw_duration(item->time.to_ns));
    ppw_table_set(table, row, KIND, ppw_text(kind_names[item->kind]));
    ppw_table_set(table, row, CUT, ppw_flag(item->is_cut));
    ppw_table_set(table, row, TEXT, ppw_text(more ? more : item->text));
    ppw_table_set_moment(table, row,
                         (struct ppw_moment){ timeline->reader, item->location, item->time.from_ns,
                                              item->time.to_ns });
    if (item->depth)
        ppw_table_set(table, row, DEPTH, ppw_count(item->depth));
    if (item->site == PPW_NO_ID)
        return;

    struct ppw_source source =
        ppw_site_source(timeline->reader, &timeline->records->sites[item->site]);

    ppw_table_set(table, row, NAME, ppw_text(ppw_timeline_region(timeline, item->site)->name));
    ppw_table_set_source(table, row, source);
    if (item->kind != PPW_ITEM_FOLDED)
        ppw_set_place(table, row, CALLSITE, source);
}

void ppw_timeline_tabulate(const struct ppw_timeline *timeline, const struct ppw_mosaic *mosaic,
                           struct ppw_table *table)
{
    g_autoptr(GArray) items = g_array_new(false, false, sizeof(struct ppw_item));

    ppw_table_add_columns(table, columns, STREAM + timeline->records->has_streams);
    ppw_table_make_minor(table, CALLSITE);
    ppw_table_make_minor(table, TEXT);
    if (mosaic->calls)
        g_array_append_vals(items, mosaic->calls->data, mosaic->calls->len);
    else
        add_folded(timeline, mosaic, items, table);
    g_array_append_vals(items, mosaic->landmarks->data, mosaic->landmarks->len);
    g_array_sort_with_data(items, compare_items, (void *)timeline);
    for (unsigned i = 0; i < items->len; i++)
        add_row(timeline, &g_array_index(items, struct ppw_item, i), table);
}
