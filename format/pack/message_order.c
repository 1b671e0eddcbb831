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

#define NOT_SENT INT64_MIN

/* The least and most by which a host's origin may be moved. */
struct room {
    int64_t least_ns, most_ns, error_ns;
};

struct stop {
    int64_t ns;
    unsigned message;
    bool is_send;
};

/* One host's ends of messages in order of time, and how far they have been dealt with. */
struct walk {
    struct ppw_host *host;
    GArray *stops;
    unsigned next;
    bool is_waiting;
};

static int64_t delay_ns(const struct ppw_message *message)
{
    return message->to->origin_ns + message->received_ns -
           (message->from->origin_ns + message->sent_ns);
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

/* Places the hosts that have talked with placed ones, and returns whether there were any that
 * messages in both directions could bound. */
static bool place_neighbours(const GArray *messages)
{
    g_autoptr(GHashTable) rooms = g_hash_table_new_full(NULL, NULL, NULL, g_free);
    GHashTableIter each;
    struct ppw_host *host;
    struct room *room;
    bool any = false;

    for (unsigned i = 0; i < messages->len; i++) {
        const struct ppw_message *message = &g_array_index(messages, struct ppw_message, i);

        if (is_bounded(message->from) && !is_bounded(message->to))
            narrow(rooms, message->to, message->from, -delay_ns(message), INT64_MAX);
        if (!is_bounded(message->from) && is_bounded(message->to))
            narrow(rooms, message->from, message->to, INT64_MIN, delay_ns(message));
    }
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

static void place_by_messages(const struct ppw_clocks *clocks, const GArray *messages)
{
    bool has_reference = false;

    for (unsigned i = 0; i < clocks->hosts->len; i++)
        has_reference |= is_bounded(clocks->hosts->pdata[i]);
    if (!has_reference)
        g_array_index(messages, struct ppw_message, 0).from->alignment = PPW_ALIGNED_REFERENCE;
    while (place_neighbours(messages))
        continue;
}

static bool is_believable(const struct ppw_message *message)
{
    const struct ppw_host *from = message->from, *to = message->to;

    return !is_bounded(from) || !is_bounded(to) ||
           -delay_ns(message) <= from->error_ns + to->error_ns + WORST_STEP_NS +
                                     (int64_t)(WORST_DRIFT * (double)ppw_host_span_ns(to));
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

static GHashTable *plan_walks(struct ppw_clocks *clocks, const GArray *messages)
{
    GHashTable *walks = g_hash_table_new_full(NULL, NULL, NULL, free_walk);

    for (unsigned i = 0; i < clocks->hosts->len; i++) {
        struct walk *walk = g_new(struct walk, 1);

        *walk = (struct walk){ .host = clocks->hosts->pdata[i],
                               .stops = g_array_new(false, false, sizeof(struct stop)) };
        g_hash_table_insert(walks, walk->host, walk);
    }
    for (unsigned i = 0; i < messages->len; i++) {
        const struct ppw_message *message = &g_array_index(messages, struct ppw_message, i);
        struct walk *from = g_hash_table_lookup(walks, message->from);
        struct walk *to = g_hash_table_lookup(walks, message->to);

        if (!is_believable(message)) {
            clocks->unrepaired++;
            continue;
        }
        clocks->repaired += delay_ns(message) < 0;
        g_array_append_vals(from->stops, &(struct stop){ message->sent_ns, i, true }, 1);
        g_array_append_vals(to->stops, &(struct stop){ message->received_ns, i, false }, 1);
    }
    for (unsigned i = 0; i < clocks->hosts->len; i++)
        g_array_sort(((struct walk *)g_hash_table_lookup(walks, clocks->hosts->pdata[i]))->stops,
                     by_time);
    return walks;
}

static void pass(struct walk *walk, int64_t *sent_ns)
{
    const struct stop *stop = &g_array_index(walk->stops, struct stop, walk->next++);
    struct ppw_host *host = walk->host;
    int64_t ns = host->origin_ns + stop->ns;

    if (stop->is_send) {
        sent_ns[stop->message] = ns + ppw_host_shift_ns(host);
    } else if (ns + ppw_host_shift_ns(host) < sent_ns[stop->message]) {
        struct ppw_clock_shift shift = { stop->ns, sent_ns[stop->message] - ns + MARGIN_NS };

        g_array_append_val(host->shifts, shift);
    }
}

/* A host that waits for a message, which another has yet to reach. */
struct wait {
    struct walk *walk;
    unsigned message;
};

/* Walks one host to its end, and others as far as its receives need. */
static void finish_walk(struct ppw_clocks *clocks, GHashTable *walks, struct walk *walk,
                        const GArray *messages, int64_t *sent_ns)
{
    g_autoptr(GArray) waits = g_array_new(false, false, sizeof(struct wait));

    while (waits->len || walk->next < walk->stops->len) {
        const struct wait *wait =
            waits->len ? &g_array_index(waits, struct wait, waits->len - 1) : NULL;

        if (wait && sent_ns[wait->message] != NOT_SENT) {
            walk = wait->walk;
            walk->is_waiting = false;
            g_array_set_size(waits, waits->len - 1);
        }

        const struct stop *stop = &g_array_index(walk->stops, struct stop, walk->next);
        if (stop->is_send || sent_ns[stop->message] != NOT_SENT) {
            pass(walk, sent_ns);
            continue;
        }

        struct walk *sender = g_hash_table_lookup(
            walks, g_array_index(messages, struct ppw_message, stop->message).from);
        if (sender->is_waiting) { /* a circle, which only a wrong pairing can make */
            clocks->unrepaired++;
            walk->next++;
            continue;
        }
        walk->is_waiting = true;
        g_array_append_vals(waits, &(struct wait){ walk, stop->message }, 1);
        walk = sender;
    }
}

void ppw_message_order_repair(struct ppw_clocks *clocks, const GArray *messages)
{
    if (!messages->len)
        return;
    place_by_messages(clocks, messages);

    g_autoptr(GHashTable) walks = plan_walks(clocks, messages);
    int64_t *sent_ns = g_new(int64_t, messages->len);

    for (unsigned i = 0; i < messages->len; i++)
        sent_ns[i] = NOT_SENT;
    for (unsigned i = 0; i < clocks->hosts->len; i++)
        finish_walk(clocks, walks, g_hash_table_lookup(walks, clocks->hosts->pdata[i]), messages,
                    sent_ns);
    g_free(sent_ns);
}
