/* A track's two histories: the last readings as they came, and all of them thinned evenly. */
#include "analyzer/live/model.h"

#include "format/store/counts.h"

static size_t size_of_row(uint32_t cell_count)
{
    return sizeof(struct ppw_live_row) + cell_count * sizeof(struct ppw_live_cell);
}

static struct ppw_live_row *copy_row(const struct ppw_live_row *row)
{
    return g_memdup2(row, size_of_row(row->cell_count));
}

static uint32_t add_up(uint32_t a, uint32_t b)
{
    return MIN((uint64_t)a + b, UINT32_MAX);
}

/* The row may move. */
static struct ppw_live_row *merge(struct ppw_live_row *row, const struct ppw_live_row *later)
{
    row->end_ns = MAX(row->end_ns, later->end_ns);
    row->covered_ns = ppw_counts_join(false, row->covered_ns, later->covered_ns);
    row->readings = add_up(row->readings, later->readings);
    for (uint32_t i = 0; i < later->cell_count; i++) {
        const struct ppw_live_cell *from = &later->cells[i];
        uint32_t place = i < row->cell_count && row->cells[i].counter == from->counter ? i : 0;

        while (place < row->cell_count && row->cells[place].counter != from->counter)
            place++;
        if (place == row->cell_count) {
            row = g_realloc(row, size_of_row(++row->cell_count));
            row->cells[place] = *from;
            continue;
        }

        struct ppw_live_cell *into = &row->cells[place];

        into->sum.value = ppw_counts_join(false, into->sum.value, from->sum.value);
        into->sum.threads = add_up(into->sum.threads, from->sum.threads);
        into->sum.marks |= from->sum.marks;
        into->highest = MAX(into->highest, from->highest);
    }
    return row;
}

struct ppw_history_track *ppw_history_new(uint32_t set, uint32_t first_counter)
{
    struct ppw_history_track *track = g_new(struct ppw_history_track, 1);

    *track = (struct ppw_history_track){ set, first_counter, G_QUEUE_INIT,
                                         g_ptr_array_new_with_free_func(g_free), 1 };
    return track;
}

void ppw_history_free(void *data)
{
    struct ppw_history_track *track = data;

    g_queue_clear_full(&track->recent, g_free);
    g_ptr_array_unref(track->whole);
    g_free(track);
}

static void halve(struct ppw_history_track *track)
{
    void **rows = track->whole->pdata;
    unsigned count = track->whole->len;

    for (unsigned i = 0; i < count; i += 2) {
        struct ppw_live_row *first = g_steal_pointer(&rows[i]);
        struct ppw_live_row *second = i + 1 < count ? g_steal_pointer(&rows[i + 1]) : NULL;

        rows[i / 2] = second ? merge(first, second) : first;
        g_free(second);
    }
    g_ptr_array_set_size(track->whole, (int)(count + 1) / 2);
    track->stride = MIN(track->stride * 2, UINT32_MAX);
}

void ppw_history_add(struct ppw_history_track *track, const struct ppw_live_row *row,
                     unsigned most_rows)
{
    GPtrArray *whole = track->whole;
    struct ppw_live_row *last = whole->len ? whole->pdata[whole->len - 1] : NULL;

    /* One that the agent folded would dwarf its neighbours. */
    if (row->readings == 1)
        g_queue_push_tail(&track->recent, copy_row(row));
    if (track->recent.length > PPW_RECENT_READINGS)
        g_free(g_queue_pop_head(&track->recent));
    if (last && last->readings < track->stride) {
        whole->pdata[whole->len - 1] = merge(last, row);
        return;
    }
    while (whole->len >= most_rows)
        halve(track);
    g_ptr_array_add(whole, copy_row(row));
}
