/* An external merge sort, which does little more than copy items that are nearly in order. */
#include "format/foreign/spill.h"

#include "format/store/error.h"

#include <errno.h>
#include <glib/gstdio.h>
#include <unistd.h>

#define HELD_ITEMS (1 << 18)
#define READ_ITEMS 512
#define INSERTED_ITEMS 12

struct run {
    struct ppw_item *buffer, *next, *end;
    int64_t offset, unread; /* in the file, in items */
};

struct ppw_stream {
    ppw_spill *spill;
    struct ppw_item *items;
    size_t held, room;
    int64_t count;
    GArray *runs;      /* struct run, oldest first; NULL until there is one */
    struct run **heap; /* those with items left; NULL until reading starts */
    size_t heap_size;
};

struct ppw_spill {
    GPtrArray *streams;
    size_t held;
    int file;
    int64_t written; /* items */
    GError *failure;
};

static inline bool precedes(const struct ppw_item *a, const struct ppw_item *b)
{
    if (a->time_ns != b->time_ns)
        return a->time_ns < b->time_ns;

    int64_t a_end = a->kind == PPW_ITEM_SPAN ? a->value : a->time_ns;
    int64_t b_end = b->kind == PPW_ITEM_SPAN ? b->value : b->time_ns;

    if (a_end != b_end)
        return a_end > b_end;
    return (a->kind == PPW_ITEM_SPAN ? a->place : UINT32_MAX) <
           (b->kind == PPW_ITEM_SPAN ? b->place : UINT32_MAX);
}

/* Stable. `spare` has room for half of the items, rounded up. */
static void sort(struct ppw_item *items, size_t count, struct ppw_item *spare)
{
    if (count <= INSERTED_ITEMS) {
        for (size_t i = 1; i < count; i++) {
            struct ppw_item moved = items[i];
            size_t to = i;

            for (; to && precedes(&moved, &items[to - 1]); to--)
                items[to] = items[to - 1];
            items[to] = moved;
        }
        return;
    }

    size_t left = count / 2, right = count - left;

    sort(items, left, spare);
    sort(items + left, right, spare);
    while (right && !precedes(&items[left + right - 1], &items[left - 1]))
        right--;
    memcpy(spare, items + left, right * sizeof *items);
    while (right) {
        struct ppw_item *to = &items[left + right - 1];

        *to =
            left && precedes(&spare[right - 1], &items[left - 1]) ? items[--left] : spare[--right];
    }
}

/* Sorts the items that the stream holds, which become the buffer of its newest run. */
static struct run *add_run(ppw_stream *stream)
{
    struct ppw_item *spare = g_new(struct ppw_item, stream->held / 2 + 1);
    struct run run = { stream->items, stream->items, stream->items + stream->held, 0, 0 };

    sort(stream->items, stream->held, spare);
    g_free(spare);
    if (!stream->runs)
        stream->runs = g_array_new(false, false, sizeof run);
    g_array_append_val(stream->runs, run);
    stream->spill->held -= stream->held;
    stream->items = NULL;
    stream->held = stream->room = 0;
    return &g_array_index(stream->runs, struct run, stream->runs->len - 1);
}

static void transfer(ppw_spill *spill, bool is_write, void *items, size_t count, int64_t offset)
{
    size_t size = count * sizeof(struct ppw_item);
    off_t start = (off_t)(offset * (int64_t)sizeof(struct ppw_item));

    for (size_t done = 0; done < size && !spill->failure;) {
        char *bytes = (char *)items + done;
        ssize_t moved = is_write ? pwrite(spill->file, bytes, size - done, start + (off_t)done)
                                 : pread(spill->file, bytes, size - done, start + (off_t)done);

        if (moved > 0)
            done += moved;
        else if (moved == 0 || errno != EINTR)
            ppw_store_fail_errno(&spill->failure, g_get_tmp_dir(), "used to sort events",
                                 moved ? errno : EIO);
    }
}

static void write_out(ppw_spill *spill)
{
    g_autofree char *name = NULL;

    if (spill->file < 0 && !spill->failure &&
        (spill->file = g_file_open_tmp("ppw-sort-XXXXXX", &name, &spill->failure)) >= 0)
        g_unlink(name);
    for (unsigned i = 0; i < spill->streams->len; i++) {
        ppw_stream *stream = spill->streams->pdata[i];
        size_t count = stream->held;

        if (!count)
            continue;

        struct run *run = add_run(stream);

        transfer(spill, true, run->buffer, count, spill->written);
        g_free(run->buffer);
        *run = (struct run){ .offset = spill->written, .unread = (int64_t)count };
        spill->written += (int64_t)count;
    }
}

static void free_stream(void *data)
{
    ppw_stream *stream = data;

    for (unsigned i = 0; stream->runs && i < stream->runs->len; i++)
        g_free(g_array_index(stream->runs, struct run, i).buffer);
    g_clear_pointer(&stream->runs, g_array_unref);
    g_free(stream->items);
    g_free(stream->heap);
    g_free(stream);
}

ppw_spill *ppw_spill_new(void)
{
    ppw_spill *spill = g_new(ppw_spill, 1);

    *spill = (ppw_spill){ .streams = g_ptr_array_new_with_free_func(free_stream), .file = -1 };
    return spill;
}

bool ppw_spill_check(const ppw_spill *spill, GError **error)
{
    if (spill->failure)
        g_propagate_error(error, g_error_copy(spill->failure));
    return !spill->failure;
}

void ppw_spill_free(ppw_spill *spill)
{
    if (spill->file >= 0)
        close(spill->file);
    g_ptr_array_unref(spill->streams);
    g_clear_error(&spill->failure);
    g_free(spill);
}

ppw_stream *ppw_stream_new(ppw_spill *spill)
{
    ppw_stream *stream = g_new0(ppw_stream, 1);

    stream->spill = spill;
    g_ptr_array_add(spill->streams, stream);
    return stream;
}

void ppw_stream_add(ppw_stream *stream, const struct ppw_item *item)
{
    if (stream->held == stream->room) {
        g_assert(!stream->heap);
        stream->room = MAX(2 * stream->room, 4);
        stream->items = g_renew(struct ppw_item, stream->items, stream->room);
    }
    stream->items[stream->held++] = *item;
    stream->count++;
    /* Among very many streams, each run should still have a few items. */
    if (++stream->spill->held >= HELD_ITEMS + 4 * (size_t)stream->spill->streams->len)
        write_out(stream->spill);
}

int64_t ppw_stream_count(const ppw_stream *stream)
{
    return stream->count;
}

/* False if the run has no more. */
static bool refill(ppw_spill *spill, struct run *run)
{
    int64_t count = MIN(run->unread, READ_ITEMS);

    if (count && !run->buffer)
        run->buffer = g_new(struct ppw_item, count);
    transfer(spill, false, run->buffer, count, run->offset);
    if (!count || spill->failure) {
        g_clear_pointer(&run->buffer, g_free);
        return false;
    }
    run->offset += count;
    run->unread -= count;
    run->next = run->buffer;
    run->end = run->buffer + count;
    return true;
}

static inline bool leads(const struct run *a, const struct run *b)
{
    return a < b ? !precedes(b->next, a->next) : precedes(a->next, b->next);
}

static void sift_down(ppw_stream *stream, size_t at)
{
    struct run **heap = stream->heap;

    for (size_t child; (child = 2 * at + 1) < stream->heap_size; at = child) {
        struct run *run = heap[at];

        child += child + 1 < stream->heap_size && leads(heap[child + 1], heap[child]);
        if (leads(run, heap[child]))
            return;
        heap[at] = heap[child];
        heap[child] = run;
    }
}

static void start_reading(ppw_stream *stream)
{
    if (stream->held)
        add_run(stream);

    unsigned count = stream->runs ? stream->runs->len : 0;

    stream->heap = g_new(struct run *, count + 1);
    stream->heap_size = 0;
    for (unsigned i = 0; i < count; i++) {
        struct run *run = &g_array_index(stream->runs, struct run, i);

        if (run->buffer || refill(stream->spill, run))
            stream->heap[stream->heap_size++] = run;
    }
    for (size_t i = stream->heap_size / 2; i-- > 0;)
        sift_down(stream, i);
}

const struct ppw_item *ppw_stream_peek(ppw_stream *stream)
{
    if (!stream->heap)
        start_reading(stream);
    return stream->heap_size ? stream->heap[0]->next : NULL;
}

bool ppw_stream_take(ppw_stream *stream, struct ppw_item *item)
{
    if (!ppw_stream_peek(stream))
        return false;

    struct run *run = stream->heap[0];

    *item = *run->next++;
    if (run->next == run->end && !refill(stream->spill, run))
        stream->heap[0] = stream->heap[--stream->heap_size];
    sift_down(stream, 0);
    return true;
}
