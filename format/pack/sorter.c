/* Each memoryful is sorted and put in a scratch file as a run. Reading merges all runs at once. */
#include "format/pack/sorter.h"

#include "format/store/scratch.h"

#define LEAST_READ_BYTES 2048

struct run {
    struct ppw_scratch scratch;
    size_t size, read;
    char *window, *at, *end;
};

struct ppw_sorter {
    size_t record_bytes, memory_bytes;
    GCompareFunc order;
    GError **failure;
    GArray *latest; /* the records that are in no run */
    bool is_unsorted;
    GArray *runs;

    char *windows;
    size_t window_bytes;
    struct run **heap; /* of those with records left, the one with the first on top */
    size_t heap_count;
    size_t lent; /* records of this reading */
};

ppw_sorter *ppw_sorter_new(size_t record_bytes, GCompareFunc order, size_t memory_bytes,
                           GError **failure)
{
    ppw_sorter sorter = { .record_bytes = record_bytes,
                          .memory_bytes = memory_bytes,
                          .order = order,
                          .failure = failure,
                          .latest = g_array_new(false, false, record_bytes),
                          .runs = g_array_new(false, false, sizeof(struct run)) };

    return g_memdup2(&sorter, sizeof sorter);
}

void ppw_sorter_free(ppw_sorter *sorter)
{
    if (!sorter)
        return;
    for (unsigned i = 0; i < sorter->runs->len; i++)
        ppw_scratch_clear(&g_array_index(sorter->runs, struct run, i).scratch);
    g_array_unref(sorter->runs);
    g_array_unref(sorter->latest);
    g_free(sorter->windows);
    g_free(sorter->heap);
    g_free(sorter);
}

static const void *latest_at(const ppw_sorter *sorter, size_t index)
{
    return sorter->latest->data + index * sorter->record_bytes;
}

static void sort_latest(ppw_sorter *sorter)
{
    if (sorter->is_unsorted)
        g_array_sort(sorter->latest, sorter->order);
    sorter->is_unsorted = false;
}

static void end_run(ppw_sorter *sorter)
{
    struct run run = { .size = sorter->latest->len * sorter->record_bytes };

    sort_latest(sorter);
    ppw_scratch_put(&run.scratch, sorter->latest->data, run.size);
    g_array_append_val(sorter->runs, run);
    g_array_set_size(sorter->latest, 0);
}

void ppw_sorter_add(ppw_sorter *sorter, const void *record)
{
    GArray *latest = sorter->latest;

    if (latest->len && (latest->len + 1) * sorter->record_bytes > sorter->memory_bytes)
        end_run(sorter);
    if (sorter->order && latest->len && !sorter->is_unsorted)
        sorter->is_unsorted = sorter->order(latest_at(sorter, latest->len - 1), record) > 0;
    g_array_append_vals(latest, record, 1);
}

static bool is_before(const ppw_sorter *sorter, const struct run *a, const struct run *b)
{
    int order = sorter->order ? sorter->order(a->at, b->at) : 0;

    return order ? order < 0 : a < b;
}

static void sink(ppw_sorter *sorter, size_t at)
{
    struct run **heap = sorter->heap, *sinking = heap[at];

    for (size_t child; (child = 2 * at + 1) < sorter->heap_count; at = child) {
        child += child + 1 < sorter->heap_count && is_before(sorter, heap[child + 1], heap[child]);
        if (is_before(sorter, sinking, heap[child]))
            break;
        heap[at] = heap[child];
    }
    heap[at] = sinking;
}

/* Returns whether the run had more. */
static bool refill(ppw_sorter *sorter, struct run *run)
{
    size_t size = MIN(run->size - run->read, sorter->window_bytes);

    if (!size || *sorter->failure ||
        !ppw_scratch_get(&run->scratch, run->read, run->window, size, sorter->failure))
        return false;
    run->read += size;
    run->at = run->window;
    run->end = run->window + size;
    return true;
}

/* The windows take the place of the latest records. */
static void make_windows(ppw_sorter *sorter)
{
    end_run(sorter);
    g_array_unref(sorter->latest);
    sorter->latest = g_array_new(false, false, sorter->record_bytes);

    size_t share = MAX(sorter->memory_bytes / sorter->runs->len, LEAST_READ_BYTES);

    sorter->window_bytes = MAX(share / sorter->record_bytes, 1) * sorter->record_bytes;
    sorter->windows = g_malloc_n(sorter->runs->len, sorter->window_bytes);
    sorter->heap = g_new(struct run *, sorter->runs->len);
}

void ppw_sorter_rewind(ppw_sorter *sorter)
{
    sort_latest(sorter);
    if (sorter->runs->len && !sorter->windows)
        make_windows(sorter);
    sorter->lent = sorter->heap_count = 0;
    for (unsigned i = 0; i < sorter->runs->len; i++) {
        struct run *run = &g_array_index(sorter->runs, struct run, i);

        run->window = sorter->windows + i * sorter->window_bytes;
        run->read = 0;
        if (refill(sorter, run))
            sorter->heap[sorter->heap_count++] = run;
    }
    for (size_t i = sorter->heap_count / 2; i--;)
        sink(sorter, i);
}

const void *ppw_sorter_next(ppw_sorter *sorter)
{
    if (!sorter->runs->len)
        return sorter->lent < sorter->latest->len ? latest_at(sorter, sorter->lent++) : NULL;
    if (sorter->heap_count && sorter->lent++) {
        struct run *run = sorter->heap[0];

        run->at += sorter->record_bytes;
        if (run->at == run->end && !refill(sorter, run))
            sorter->heap[0] = sorter->heap[--sorter->heap_count];
        sink(sorter, 0);
    }
    return sorter->heap_count ? sorter->heap[0]->at : NULL;
}
