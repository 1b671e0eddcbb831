/* Finds the end of each begin in a Chrome trace, and hands a thread's items to its lanes. */
#include "format/foreign/chrome_trace.h"

#define MOST_SEARCHED 256 /* open calls, for the one that an end names */
#define MOST_EQUAL 64
/* uftrace ends this after a pre-emption, and never begins it there. */
#define PREEMPTION "linux:schedule"

static struct ppw_item *item_at(const GArray *items, unsigned index)
{
    return &g_array_index(items, struct ppw_item, index);
}

static bool is_named_alike(const struct ppw_chrome_trace *trace, const struct ppw_item *begin,
                           const struct ppw_item *end)
{
    return end->what == begin->what || end->what == PPW_NO_ID ||
           !strcmp(ppw_words_text(trace->labels, ppw_chrome_label(trace, begin->what)->plain),
                   ppw_words_text(trace->labels, end->what));
}

/* How many open calls there are down to the innermost of that name; 0 if there is none. */
static unsigned count_to_name(const struct ppw_chrome_trace *trace, const GArray *open,
                              const struct ppw_item *end)
{
    for (unsigned count = 1; count <= MIN(open->len, MOST_SEARCHED); count++)
        if (is_named_alike(trace, item_at(open, open->len - count), end))
            return count;
    return 0;
}

static void add_async_span(struct ppw_chrome_trace *trace, GArray *open, unsigned index,
                           int64_t end_ns)
{
    const struct ppw_item *begin = item_at(open, index);

    ppw_stream_add(ppw_chrome_thread(trace, begin->place)->async,
                   &(struct ppw_item){ begin->time_ns, end_ns, begin->what, (uint32_t)begin->value,
                                       index, PPW_CHROME_SPAN });
    g_array_remove_index(open, index);
}

void ppw_chrome_pair_async(struct ppw_chrome_trace *trace, struct ppw_chrome_file *file)
{
    g_autoptr(GHashTable) by_id =
        g_hash_table_new_full(g_int64_hash, g_int64_equal, g_free, (GDestroyNotify)g_array_unref);
    GHashTableIter rest;
    GArray *open;

    for (struct ppw_item item; ppw_stream_take(file->async, &item);) {
        open = g_hash_table_lookup(by_id, &item.value);
        if (item.kind == PPW_CHROME_BEGIN) {
            if (!open)
                g_hash_table_insert(by_id, g_memdup2(&item.value, sizeof item.value),
                                    open = g_array_new(false, false, sizeof item));
            g_array_append_val(open, item);
            continue;
        }

        unsigned count = open ? count_to_name(trace, open, &item) : 0;

        if (!count) {
            trace->losses[PPW_CHROME_SURPLUS_ENDS]++;
            continue;
        }
        add_async_span(trace, open, open->len - count, item.time_ns);
        if (!open->len)
            g_hash_table_remove(by_id, &item.value);
    }
    for (g_hash_table_iter_init(&rest, by_id); g_hash_table_iter_next(&rest, NULL, (void **)&open);)
        while (open->len)
            add_async_span(trace, open, open->len - 1, PPW_CHROME_UNFINISHED);
}

struct pairing {
    struct ppw_chrome_trace *trace;
    struct ppw_chrome_thread *thread;
    ppw_lanes *lanes; /* NULL if the pairs must first be sorted among the thread's spans */
    GArray *open;     /* struct ppw_item */
    int64_t surplus;  /* of ends over begins, that is yet to be explained */
};

static void begin_call(struct pairing *pairing, const struct ppw_item *begin)
{
    g_array_append_vals(pairing->open, begin, 1);
    if (pairing->lanes)
        ppw_lanes_add(pairing->lanes, begin);
}

static void end_call(struct pairing *pairing, const struct ppw_item *end)
{
    unsigned depth = pairing->open->len - 1;
    const struct ppw_item *begin = item_at(pairing->open, depth);

    if (pairing->lanes)
        ppw_lanes_add(pairing->lanes, end);
    else
        ppw_stream_add(pairing->thread->spans,
                       &(struct ppw_item){ begin->time_ns, end->time_ns, begin->what, 0, depth,
                                           PPW_CHROME_SPAN });
    g_array_set_size(pairing->open, depth);
}

/* By the format's rule an end closes the innermost call, whatever its name. But where a thread has
 * more or fewer ends than begins, the names tell which are surplus or missing. */
static void take_end(struct pairing *pairing, const struct ppw_item *end)
{
    struct ppw_chrome_trace *trace = pairing->trace;
    unsigned count = count_to_name(trace, pairing->open, end);

    if (count != 1) {
        const struct ppw_item *next = ppw_stream_peek(pairing->thread->edges);
        struct ppw_item begin;

        if (!count && next && next->kind == PPW_CHROME_BEGIN && next->time_ns == end->time_ns &&
            pairing->surplus <= 0 && end->what != PPW_NO_ID && is_named_alike(trace, next, end)) {
            /* A call of no length, whose two events were sorted the wrong way round. */
            ppw_stream_take(pairing->thread->edges, &begin);
            begin_call(pairing, &begin);
        } else if (!pairing->open->len ||
                   (!count &&
                    (pairing->surplus > 0 ||
                     g_str_equal(ppw_words_text(trace->labels, end->what), PREEMPTION)))) {
            pairing->surplus--;
            trace->losses[PPW_CHROME_SURPLUS_ENDS]++;
            return;
        } else if (pairing->thread->begins != pairing->thread->ends) {
            for (; count > 1; count--) {
                pairing->surplus++;
                trace->unfinished++;
                end_call(pairing, end);
            }
        }
    }
    end_call(pairing, end);
}

static void pair_edges(struct ppw_chrome_trace *trace, struct ppw_chrome_thread *thread,
                       ppw_lanes *lanes)
{
    g_autoptr(GArray) open = g_array_new(false, false, sizeof(struct ppw_item));
    struct pairing pairing = { trace, thread, lanes, open, thread->ends - thread->begins };

    for (struct ppw_item item; ppw_stream_take(thread->edges, &item);)
        if (trace->drops_zeros && !item.time_ns)
            trace->losses[PPW_CHROME_TIMELESS]++;
        else if (item.kind == PPW_CHROME_BEGIN)
            begin_call(&pairing, &item);
        else if (item.kind == PPW_CHROME_END)
            take_end(&pairing, &item);
        else if (lanes)
            ppw_lanes_add(lanes, &item);
        else
            ppw_stream_add(thread->spans, &item);
    while (!lanes && open->len)
        end_call(&pairing, &(struct ppw_item){ .time_ns = PPW_CHROME_UNFINISHED });
}

static bool is_twin(const struct ppw_item *item, const struct ppw_item *next)
{
    return next && item->kind == PPW_CHROME_SPAN && next->kind == PPW_CHROME_SPAN &&
           item->place == PPW_CHROME_ALONE && item->time_ns == next->time_ns &&
           item->value == next->value;
}

/* Of spans with the same start and end, the caller came last if the tool writes each as it ends. */
static void add_all(ppw_lanes *lanes, ppw_stream *stream, bool is_children_first)
{
    struct ppw_item equal[MOST_EQUAL];

    for (unsigned count = 0; ppw_stream_take(stream, &equal[count]);) {
        count++;
        if (is_children_first && count < MOST_EQUAL &&
            is_twin(&equal[count - 1], ppw_stream_peek(stream)))
            continue;
        while (count)
            ppw_lanes_add(lanes, &equal[--count]);
    }
}

/* A sample stands for the time since the one before. */
static void add_samples(struct ppw_chrome_trace *trace, ppw_lanes *lanes, ppw_stream *stream)
{
    int64_t last_ns = ppw_stream_peek(stream) ? ppw_stream_peek(stream)->time_ns : 0;

    for (struct ppw_item item; ppw_stream_take(stream, &item); last_ns = item.time_ns) {
        item.value = item.time_ns - last_ns;
        item.group = 0;
        trace->sampled++;
        ppw_lanes_add(lanes, &item);
    }
}

bool ppw_chrome_write_thread(struct ppw_chrome_trace *trace, struct ppw_chrome_thread *thread,
                             const struct ppw_location *location, uint32_t *next_number,
                             GError **error)
{
    const struct ppw_chrome_file *file =
        &trace->files[ppw_chrome_process(trace, thread->process)->file];
    bool has_spans = ppw_stream_count(thread->spans);
    bool is_taken = has_spans || ppw_stream_count(thread->edges) || thread->is_described;
    ppw_lanes *lanes = ppw_lanes_new(trace, thread, location, next_number, NULL);

    pair_edges(trace, thread, has_spans ? NULL : lanes);
    add_all(lanes, thread->spans, file->children_first > file->parents_first);
    /* Samples go apart from spans, whose times they would change. */
    if (is_taken && ppw_stream_count(thread->samples)) {
        if (!ppw_lanes_finish(lanes, error))
            return false;
        lanes = ppw_lanes_new(trace, thread, location, next_number, "samples");
    }
    add_samples(trace, lanes, thread->samples);
    if (!ppw_lanes_finish(lanes, error))
        return false;
    lanes = ppw_lanes_new(trace, thread, location, next_number, "async");
    add_all(lanes, thread->async, false);
    return ppw_lanes_finish(lanes, error);
}
