/* First moves whole clocks. No straight line suits a drift that varies, so then a host's clock is
 * put forward at each receive that is still too early, which keeps the order within the host. */
#include "format/pack/message_order.h"

#include "format/pack/message_walk.h"

/* NTP may slew each of two clocks by 500 parts in a million. A message that is earlier than this
 * explains was paired wrongly, as when recording was paused at one end. */
#define WORST_DRIFT 1e-3
#define WORST_STEP_NS 1000000

/* The least and most by which a host's origin may be moved. */
struct room {
    int64_t least_ns, most_ns, error_ns;
};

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

static void narrow_by(GHashTable *rooms, const struct ppw_message *message)
{
    const struct ppw_message_end *sends = message->ends, *receives = sends + message->sends;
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
static bool place_neighbours(ppw_messages *messages)
{
    g_autoptr(GHashTable) rooms = g_hash_table_new_full(NULL, NULL, NULL, g_free);
    GHashTableIter each;
    struct ppw_host *host;
    struct room *room;
    bool any = false;

    ppw_messages_rewind(messages);
    for (const struct ppw_message *message; (message = ppw_messages_next(messages));)
        narrow_by(rooms, message);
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

static unsigned count_bounded(const struct ppw_clocks *clocks)
{
    unsigned count = 0;

    for (unsigned i = 0; i < clocks->hosts->len; i++)
        count += is_bounded(clocks->hosts->pdata[i]);
    return count;
}

static bool is_believable(const struct ppw_message_end *send, const struct ppw_message_end *receive)
{
    return !send || !receive ||
           placed_ns(send) - placed_ns(receive) <=
               send->host->error_ns + receive->host->error_ns + WORST_STEP_NS +
                   (int64_t)(WORST_DRIFT * (double)ppw_host_span_ns(receive->host));
}

static bool is_early(const struct ppw_message *message)
{
    int64_t sent_ns = INT64_MIN, received_ns = INT64_MAX;

    for (unsigned i = 0; i < message->sends + message->receives; i++)
        if (i < message->sends)
            sent_ns = MAX(sent_ns, placed_ns(&message->ends[i]));
        else
            received_ns = MIN(received_ns, placed_ns(&message->ends[i]));
    return received_ns < sent_ns;
}

/* The next message that a clock can explain, or NULL. It counts the others. */
static const struct ppw_message *next_believable(ppw_messages *messages, uint64_t *others)
{
    const struct ppw_message *message;

    while ((message = ppw_messages_next(messages)) &&
           !is_believable(extreme(message->ends, message->sends, 1),
                          extreme(message->ends + message->sends, message->receives, -1)))
        ++*others;
    return message;
}

void ppw_message_order_repair(struct ppw_clocks *clocks, ppw_messages *messages)
{
    const struct ppw_message *message;

    ppw_messages_rewind(messages);
    if (!(message = ppw_messages_next(messages)))
        return;
    if (!count_bounded(clocks))
        message->ends->host->alignment = PPW_ALIGNED_REFERENCE;
    while (count_bounded(clocks) < clocks->hosts->len && place_neighbours(messages))
        continue;

    ppw_message_walk *walk = ppw_message_walk_new(clocks);

    ppw_messages_rewind(messages);
    while ((message = next_believable(messages, &clocks->unrepaired))) {
        clocks->repaired += is_early(message);
        ppw_message_walk_add(walk, message);
    }
    ppw_message_walk_finish(walk);
}
