/* First moves whole clocks. No straight line suits a drift that varies, so then a host's clock is
 * put forward at each receive that is still too early, which keeps the order within the host. */
#include "format/pack/message_order.h"

/* Beyond what a receive needs, so that a steady drift does not take a shift for every message.
 * Less than any network's delay, or two hosts would push each other on for ever. */
#define MARGIN_NS 100
/* NTP may slew each of two clocks by 500 parts in a million. A message that is earlier than this
 * explains was paired wrongly, as when recording was paused at one end. */
#define WORST_DRIFT 1e-3
#define WORST_STEP_NS 1000000

/* The least and most by which a host's origin may be moved. */
struct room {
    int64_t least_ns, most_ns, error_ns;
};

struct stop {
    int64_t ns;
    unsigned message, end;
    bool is_send;
};

/* One host's ends of messages in order of time, and how far they have been dealt with. */
struct walk {
    struct ppw_host *host;
    GArray *stops;
    unsigned next;
    bool is_waiting;
};

/* How far the walks have come through a message's sends. */
struct progress {
    unsigned next_send;
    int64_t sent_ns; /* the latest of those before it, with their shifts */
};

struct repair {
    struct ppw_clocks *clocks;
    const struct ppw_messages *messages;
    GHashTable *walks;         /* by host */
    bool *is_passed;           /* by end */
    struct progress *progress; /* by message */
};

static const struct ppw_message *message_at(const struct ppw_messages *messages, unsigned index)
{
    return &g_array_index(messages->list, struct ppw_message, index);
}

static const struct ppw_message_end *end_at(const struct ppw_messages *messages, unsigned index)
{
    return &g_array_index(messages->ends, struct ppw_message_end, index);
}

static int64_t placed_ns(const struct ppw_message_end *end)
{
    return end->host->origin_ns + end->ns;
}

static bool is_bounded(const struct ppw_host *host)
{
    return host->alignment != PPW_ALIGNED_BY_CALENDAR;
}

static void narrow(GHashTable *rooms, struct ppw_host *host, const struct ppw_host *other,
                   int64_t least_ns, int64_t most_ns)
{
    struct room *room = g_hash_table_lookup(rooms, host);

    if (!room) {
        room = g_new(struct room, 1);
        *room = (struct room){ INT64_MIN, INT64_MAX, 0 };
        g_hash_table_insert(rooms, host, room);
    }
    room->least_ns = MAX(room->least_ns, least_ns);
    room->most_ns = MIN(room->most_ns, most_ns);
    room->error_ns = MAX(room->error_ns, other->error_ns);
}

/* Among the ends on hosts that are placed, the latest for a `sign` of 1, else the earliest; or
 * NULL. */
static const struct ppw_message_end *extreme(const struct ppw_message_end *ends, unsigned count,
                                             int sign)
{
    const struct ppw_message_end *found = NULL;

    for (const struct ppw_message_end *end = ends; end < ends + count; end++)
        if (is_bounded(end->host) && (!found || (placed_ns(end) - placed_ns(found)) * sign > 0))
            found = end;
    return found;
}

static void narrow_by(GHashTable *rooms, const struct ppw_messages *messages,
                      const struct ppw_message *message)
{
    const struct ppw_message_end *sends = end_at(messages, message->first),
                                 *receives = sends + message->sends;
    const struct ppw_message_end *last = extreme(sends, message->sends, 1),
                                 *first = extreme(receives, message->receives, -1);

    for (unsigned i = 0; last && i < message->receives; i++)
        if (!is_bounded(receives[i].host))
            narrow(rooms, receives[i].host, last->host, placed_ns(last) - placed_ns(&receives[i]),
                   INT64_MAX);
    for (unsigned i = 0; first && i < message->sends; i++)
        if (!is_bounded(sends[i].host))
            narrow(rooms, sends[i].host, first->host, INT64_MIN,
                   placed_ns(first) - placed_ns(&sends[i]));
}

/* Places the hosts that have talked with placed ones, and returns whether there were any that
 * messages in both directions could bound. */
static bool place_neighbours(const struct ppw_messages *messages)
{
    g_autoptr(GHashTable) rooms = g_hash_table_new_full(NULL, NULL, NULL, g_free);
    GHashTableIter each;
    struct ppw_host *host;
    struct room *room;
    bool any = false;

    for (unsigned i = 0; i < messages->list->len; i++)
        narrow_by(rooms, messages, message_at(messages, i));
    g_hash_table_iter_init(&each, rooms);
    while (g_hash_table_iter_next(&each, (void **)&host, (void **)&room)) {
        if (room->least_ns == INT64_MIN || room->most_ns == INT64_MAX) {
            host->origin_ns += CLAMP(0, room->least_ns, room->most_ns);
            continue;
        }

        int64_t half_ns = (room->most_ns - room->least_ns) / 2;
        host->origin_ns += room->least_ns + half_ns;
        host->error_ns = room->error_ns + ABS(half_ns) +
                         (int64_t)(PPW_ASSUMED_DRIFT * (double)ppw_host_span_ns(host));
        host->alignment = PPW_ALIGNED_BY_MESSAGES;
        any = true;
    }
    return any;
}

static void place_by_messages(const struct ppw_clocks *clocks, const struct ppw_messages *messages)
{
    bool has_reference = false;

    for (unsigned i = 0; i < clocks->hosts->len; i++)
        has_reference |= is_bounded(clocks->hosts->pdata[i]);
    if (!has_reference)
        end_at(messages, 0)->host->alignment = PPW_ALIGNED_REFERENCE;
    while (place_neighbours(messages))
        continue;
}

static bool is_believable(const struct ppw_message_end *send, const struct ppw_message_end *receive)
{
    return !send || !receive ||
           placed_ns(send) - placed_ns(receive) <=
               send->host->error_ns + receive->host->error_ns + WORST_STEP_NS +
                   (int64_t)(WORST_DRIFT * (double)ppw_host_span_ns(receive->host));
}

/* A shift moves all that happens at its time, so receives come first. */
static int by_time(const void *a, const void *b)
{
    const struct stop *left = a, *right = b;

    return left->ns != right->ns ? (left->ns > right->ns) - (left->ns < right->ns)
                                 : left->is_send - right->is_send;
}

static void free_walk(void *walk)
{
    g_array_unref(((struct walk *)walk)->stops);
    g_free(walk);
}

static void plan_stops(struct repair *repair, unsigned index)
{
    const struct ppw_message *message = message_at(repair->messages, index);
    const struct ppw_message_end *ends = end_at(repair->messages, message->first);
    int64_t sent_ns = INT64_MIN, received_ns = INT64_MAX;

    if (!is_believable(extreme(ends, message->sends, 1),
                       extreme(ends + message->sends, message->receives, -1))) {
        repair->clocks->unrepaired++;
        return;
    }
    for (unsigned i = 0; i < message->sends + message->receives; i++) {
        struct walk *walk = g_hash_table_lookup(repair->walks, ends[i].host);
        struct stop stop = { ends[i].ns, index, message->first + i, i < message->sends };

        g_array_append_val(walk->stops, stop);
        if (stop.is_send)
            sent_ns = MAX(sent_ns, placed_ns(&ends[i]));
        else
            received_ns = MIN(received_ns, placed_ns(&ends[i]));
    }
    repair->clocks->repaired += received_ns < sent_ns;
    repair->progress[index].sent_ns = INT64_MIN;
}

static void plan_walks(struct repair *repair)
{
    const GPtrArray *hosts = repair->clocks->hosts;

    for (unsigned i = 0; i < hosts->len; i++) {
        struct walk *walk = g_new(struct walk, 1);

        *walk = (struct walk){ .host = hosts->pdata[i],
                               .stops = g_array_new(false, false, sizeof(struct stop)) };
        g_hash_table_insert(repair->walks, walk->host, walk);
    }
    for (unsigned i = 0; i < repair->messages->list->len; i++)
        plan_stops(repair, i);
    for (unsigned i = 0; i < hosts->len; i++)
        g_array_sort(((struct walk *)g_hash_table_lookup(repair->walks, hosts->pdata[i]))->stops,
                     by_time);
}

static void pass(struct repair *repair, struct walk *walk)
{
    const struct stop *stop = &g_array_index(walk->stops, struct stop, walk->next++);
    int64_t *sent_ns = &repair->progress[stop->message].sent_ns;
    struct ppw_host *host = walk->host;
    int64_t ns = host->origin_ns + stop->ns;

    repair->is_passed[stop->end] = true;
    if (stop->is_send) {
        *sent_ns = MAX(*sent_ns, ns + ppw_host_shift_ns(host));
    } else if (ns + ppw_host_shift_ns(host) < *sent_ns) {
        struct ppw_clock_shift shift = { stop->ns, *sent_ns - ns + MARGIN_NS };

        g_array_append_val(host->shifts, shift);
    }
}

/* The first of a message's sends that no walk has passed, or NULL. */
static const struct ppw_message_end *awaited(struct repair *repair, unsigned index)
{
    const struct ppw_message *message = message_at(repair->messages, index);
    unsigned *next = &repair->progress[index].next_send;

    while (*next < message->sends && repair->is_passed[message->first + *next])
        ++*next;
    return *next < message->sends ? end_at(repair->messages, message->first + *next) : NULL;
}

/* A host that waits for a send, which another has yet to reach. */
struct wait {
    struct walk *walk;
    size_t end;
};

/* Walks one host to its end, and others as far as its receives need. */
static void finish_walk(struct repair *repair, struct walk *walk)
{
    g_autoptr(GArray) waits = g_array_new(false, false, sizeof(struct wait));

    while (waits->len || walk->next < walk->stops->len) {
        const struct wait *wait =
            waits->len ? &g_array_index(waits, struct wait, waits->len - 1) : NULL;

        if (wait && repair->is_passed[wait->end]) {
            walk = wait->walk;
            walk->is_waiting = false;
            g_array_set_size(waits, waits->len - 1);
        }

        const struct stop *stop = &g_array_index(walk->stops, struct stop, walk->next);
        const struct ppw_message_end *send = stop->is_send ? NULL : awaited(repair, stop->message);

        if (!send) {
            pass(repair, walk);
            continue;
        }

        struct walk *sender = g_hash_table_lookup(repair->walks, send->host);
        if (sender->is_waiting ||
            sender == walk) { /* a circle, which only a wrong pairing can make */
            repair->clocks->unrepaired++;
            walk->next++;
            continue;
        }
        walk->is_waiting = true;
        g_array_append_vals(
            waits, &(struct wait){ walk, (size_t)(send - end_at(repair->messages, 0)) }, 1);
        walk = sender;
    }
}

void ppw_message_order_repair(struct ppw_clocks *clocks, const struct ppw_messages *messages)
{
    if (!messages->list->len)
        return;
    place_by_messages(clocks, messages);

    struct repair repair = { clocks, messages, g_hash_table_new_full(NULL, NULL, NULL, free_walk),
                             g_new0(bool, messages->ends->len),
                             g_new0(struct progress, messages->list->len) };

    plan_walks(&repair);
    for (unsigned i = 0; i < clocks->hosts->len; i++)
        finish_walk(&repair, g_hash_table_lookup(repair.walks, clocks->hosts->pdata[i]));
    g_hash_table_unref(repair.walks);
    g_free(repair.is_passed);
    g_free(repair.progress);
}
