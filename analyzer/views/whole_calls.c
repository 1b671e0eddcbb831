/* Cuts threads into pieces of time, and afterwards joins the calls that cross the cuts. */
#include "analyzer/views/whole_calls.h"

#include "analyzer/views/runs.h"
#include "analyzer/views/together.h"
#include "format/store/events.h"

#define WANTED_PIECES 64

struct open_call {
    struct ppw_frame frame;
    enum {
        PARTIAL,
        ENTERED,  /* in this piece */
        INHERITED /* an earlier piece knows whether it is whole */
    } origin;
};

struct piece {
    uint32_t location;
    int64_t from_ns, to_ns;
    GArray *entered, *ended; /* of struct ppw_whole_call: those that lack one end */
};

struct walk {
    const struct ppw_view_job *job;
    const struct ppw_call_counter *counter;
    GArray *pieces;
    GMutex lock; /* over the rest */
    GPtrArray *tallies, *spare;
    unsigned done;
};

static void add_piece(const struct walk *walk, uint32_t location, int64_t from_ns, int64_t to_ns)
{
    struct piece piece = { location, from_ns, to_ns,
                           g_array_new(false, false, sizeof(struct ppw_whole_call)),
                           g_array_new(false, false, sizeof(struct ppw_whole_call)) };

    g_array_append_val(walk->pieces, piece);
}

/* Into `count` pieces at most, and only where the next need not replay what came before. */
static bool cut_location(const struct walk *walk, uint32_t location, unsigned count, GError **error)
{
    const struct ppw_query *query = walk->job->query;
    const struct ppw_location *life =
        &ppw_reader_records(ppw_job_reader(walk->job))->locations[location];
    int64_t from_ns = query->from_ns == PPW_ALL ? PPW_TIME_MIN : query->from_ns;
    int64_t to_ns = query->to_ns == PPW_ALL ? PPW_TIME_MAX : query->to_ns;
    int64_t first_ns = MAX(from_ns, life->start_ns), last_ns = MIN(to_ns, life->end_ns);
    int64_t step_ns = last_ns > first_ns ? (last_ns - first_ns) / count : 0;

    for (unsigned left = step_ns ? count : 1; --left;) {
        int64_t wanted_ns = last_ns - left * step_ns, cut_ns;

        if (!ppw_events_quick_start(ppw_job_reader(walk->job), location, wanted_ns, &cut_ns, error))
            return false;
        if (cut_ns > MAX(from_ns, first_ns) && cut_ns <= wanted_ns) {
            add_piece(walk, location, from_ns, cut_ns);
            from_ns = cut_ns;
        }
    }
    add_piece(walk, location, from_ns, to_ns);
    return true;
}

static void clear_piece(void *data)
{
    g_array_unref(((struct piece *)data)->entered);
    g_array_unref(((struct piece *)data)->ended);
}

static struct ppw_whole_call call_of(const struct piece *piece, const struct open_call *open,
                                     int64_t leave_ns)
{
    return (struct ppw_whole_call){ piece->location, open->frame.site, open->frame.enter_ns,
                                    leave_ns };
}

/* The stack has room for a call an event. Returns its new depth. */
static size_t read_batch(const struct walk *walk, const struct piece *piece, void *tally,
                         const struct ppw_event *batch, int count, struct open_call *stack,
                         size_t depth)
{
    for (const struct ppw_event *event = batch; event < batch + count; event++) {
        if (event->kind == PPW_EVENT_ENTER || event->kind == PPW_EVENT_RESUME) {
            stack[depth++] =
                (struct open_call){ { event->site, event->time_ns },
                                    event->kind == PPW_EVENT_ENTER ? ENTERED : PARTIAL };
        } else if (depth && event->kind == PPW_EVENT_SUSPEND) {
            depth--;
        } else if (depth && (event->kind == PPW_EVENT_LEAVE || event->kind == PPW_EVENT_UNWIND)) {
            struct ppw_whole_call call = call_of(piece, &stack[--depth], event->time_ns);

            if (stack[depth].origin == ENTERED)
                walk->counter->count(tally, &call);
            else if (stack[depth].origin == INHERITED)
                g_array_append_val(piece->ended, call);
        }
    }
    return depth;
}

static bool read_piece(const struct walk *walk, const struct piece *piece, void *tally,
                       GError **error)
{
    g_autoptr(ppw_events) events = ppw_events_open(ppw_job_reader(walk->job), piece->location,
                                                   piece->from_ns, piece->to_ns, error);
    g_autoptr(GArray) stack = g_array_new(false, false, sizeof(struct open_call));
    size_t depth = 0;
    const struct ppw_frame *opening = events ? ppw_events_opening_stack(events, &depth) : NULL;
    const struct ppw_event *batch;
    int count = -1;

    for (size_t i = 0; i < depth; i++)
        g_array_append_vals(stack, &(struct open_call){ opening[i], INHERITED }, 1);
    while (events && (count = ppw_events_next(events, &batch, error)) > 0) {
        g_array_set_size(stack, depth + count);
        depth =
            read_batch(walk, piece, tally, batch, count, (struct open_call *)stack->data, depth);
        if (!ppw_job_continues(walk->job, error))
            return false;
    }
    for (size_t i = 0; i < depth; i++) {
        const struct open_call *open = &g_array_index(stack, struct open_call, i);
        struct ppw_whole_call call = call_of(piece, open, 0);

        if (open->origin == ENTERED)
            g_array_append_val(piece->entered, call);
    }
    return count == 0;
}

static bool take_piece(void *data, uint32_t nth, GError **error)
{
    struct walk *walk = data;
    void *tally;

    g_mutex_lock(&walk->lock);
    if (walk->spare->len)
        tally = g_ptr_array_steal_index(walk->spare, walk->spare->len - 1);
    else
        g_ptr_array_add(walk->tallies, tally = walk->counter->new_tally(walk->counter->data));
    g_mutex_unlock(&walk->lock);

    bool done = read_piece(walk, &g_array_index(walk->pieces, struct piece, nth), tally, error);

    g_mutex_lock(&walk->lock);
    g_ptr_array_add(walk->spare, tally);
    ppw_progress_report(&walk->job->progress, (double)++walk->done / walk->pieces->len);
    g_mutex_unlock(&walk->lock);
    return done;
}

/* Ends come innermost first, so whatever was entered later than one is over by then. */
static void join_pieces(const struct walk *walk, void *tally)
{
    g_autoptr(GArray) open = g_array_new(false, false, sizeof(struct ppw_whole_call));

    for (unsigned i = 0; i < walk->pieces->len; i++) {
        const struct piece *piece = &g_array_index(walk->pieces, struct piece, i);

        if (i && piece[-1].location != piece->location)
            g_array_set_size(open, 0);
        for (unsigned n = 0; n < piece->ended->len; n++) {
            const struct ppw_whole_call *call =
                &g_array_index(piece->ended, struct ppw_whole_call, n);

            while (open->len) {
                struct ppw_whole_call last =
                    g_array_index(open, struct ppw_whole_call, open->len - 1);

                if (last.enter_ns < call->enter_ns)
                    break;
                g_array_set_size(open, open->len - 1);
                if (last.enter_ns == call->enter_ns && last.site == call->site) {
                    walk->counter->count(tally, call);
                    break;
                }
            }
        }
        g_array_append_vals(open, piece->entered->data, piece->entered->len);
    }
}

bool ppw_count_whole_calls(const struct ppw_view_job *job, const GArray *locations,
                           const struct ppw_call_counter *counter, GPtrArray *tallies,
                           GError **error)
{
    g_autoptr(GArray) pieces = g_array_new(false, false, sizeof(struct piece));
    g_autoptr(GPtrArray) spare = g_ptr_array_new();
    struct walk walk = { job, counter, pieces, .tallies = tallies, .spare = spare };

    g_array_set_clear_func(pieces, clear_piece);
    for (unsigned i = 0; i < locations->len; i++)
        if (!cut_location(&walk, g_array_index(locations, uint32_t, i),
                          (WANTED_PIECES - 1) / locations->len + 1, error))
            return false;
    g_mutex_init(&walk.lock);

    bool done = ppw_take_steps(job, pieces->len, take_piece, &walk, error);

    g_mutex_clear(&walk.lock);
    if (done && spare->len)
        join_pieces(&walk, spare->pdata[0]);
    return done;
}
