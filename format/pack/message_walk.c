/* The ends of all hosts are read in order of time, and further ahead only where a receive comes
 * before its send. So memory holds just the messages that are in flight. */
#include "format/pack/message_walk.h"

#include "format/pack/sorter.h"
#include "format/store/counts.h"
#include "format/wire/compare.h"

/* Beyond what a receive needs, so that a steady drift does not take a shift for every message.
 * Less than any network's delay, or two hosts would push each other on for ever. */
#define MARGIN_NS 100

/* One host's way through its stops. */
struct track {
    struct ppw_host *host;
    GQueue ahead;    /* the visits that have been read */
    uint64_t passed; /* how many came before those */
    bool is_waiting;
};

/* An end of a message. */
struct stop {
    int64_t placed_ns;
    struct track *track;
    uint64_t message;
    uint32_t sends, receives : 31, is_send : 1;
};

struct place {
    struct track *track;
    uint64_t nth;
};

/* A message of which some end has been read, and some end is not passed. */
struct flight {
    uint64_t message;
    int64_t sent_ns; /* the latest of the sends that are passed, with their shifts */
    unsigned sends, sends_read, next_send, ends_left;
    struct place places[]; /* of the sends */
};

struct visit {
    GList on_track, in_time;
    struct stop stop;
    struct flight *flight;
};

/* A host that waits for a send, which another has yet to reach. */
struct wait {
    struct track *track;
    struct place send;
};

struct ppw_message_walk {
    struct ppw_clocks *clocks;
    GHashTable *tracks; /* by host */
    ppw_sorter *stops;
    uint64_t messages;
    GHashTable *flights; /* by message */
    GQueue visits;       /* of all tracks, in order of time */
    GArray *waits;       /* each for the track of the next */
};

/* A shift moves all that happens at its time, so receives come first. */
static int by_time(const void *a, const void *b)
{
    const struct stop *left = a, *right = b;

    return left->placed_ns != right->placed_ns ? PPW_COMPARE(left->placed_ns, right->placed_ns)
                                               : (int)left->is_send - (int)right->is_send;
}

ppw_message_walk *ppw_message_walk_new(struct ppw_clocks *clocks)
{
    ppw_message_walk walk = {
        .clocks = clocks,
        .tracks = g_hash_table_new_full(NULL, NULL, NULL, g_free),
        .stops = ppw_sorter_new(sizeof(struct stop), by_time, PPW_SORTER_BYTES, &clocks->failure),
        .flights = g_hash_table_new_full(g_int64_hash, g_int64_equal, g_free, NULL),
        .waits = g_array_new(false, false, sizeof(struct wait)),
    };

    for (unsigned i = 0; i < clocks->hosts->len; i++) {
        struct track *track = g_new0(struct track, 1);

        track->host = clocks->hosts->pdata[i];
        g_hash_table_insert(walk.tracks, track->host, track);
    }
    return g_memdup2(&walk, sizeof walk);
}

void ppw_message_walk_add(ppw_message_walk *walk, const struct ppw_message *message)
{
    for (unsigned i = 0; i < message->sends + message->receives; i++) {
        const struct ppw_message_end *end = &message->ends[i];
        struct stop stop = { end->host->origin_ns + end->ns,
                             g_hash_table_lookup(walk->tracks, end->host),
                             walk->messages,
                             message->sends,
                             message->receives,
                             i < message->sends };

        ppw_sorter_add(walk->stops, &stop);
    }
    walk->messages++;
}

static struct flight *flight_of(ppw_message_walk *walk, const struct stop *stop)
{
    struct flight *flight = g_hash_table_lookup(walk->flights, &stop->message);

    if (flight)
        return flight;
    flight = g_malloc(sizeof *flight + stop->sends * sizeof *flight->places);
    *flight = (struct flight){ .message = stop->message,
                               .sent_ns = INT64_MIN,
                               .sends = stop->sends,
                               .ends_left = stop->sends + stop->receives };
    g_hash_table_add(walk->flights, flight);
    return flight;
}

static bool read_stop(ppw_message_walk *walk)
{
    const struct stop *stop = ppw_sorter_next(walk->stops);

    if (!stop)
        return false;

    struct track *track = stop->track;
    struct flight *flight = flight_of(walk, stop);
    struct visit *visit = g_new(struct visit, 1);

    *visit = (struct visit){ { .data = visit }, { .data = visit }, *stop, flight };
    if (stop->is_send)
        flight->places[flight->sends_read++] =
            (struct place){ track, track->passed + track->ahead.length };
    g_queue_push_tail_link(&track->ahead, &visit->on_track);
    g_queue_push_tail_link(&walk->visits, &visit->in_time);
    return true;
}

static bool is_passed(struct place place)
{
    return place.nth < place.track->passed;
}

/* The first of a message's sends that is not passed, or NULL. */
static const struct place *awaited(ppw_message_walk *walk, struct flight *flight)
{
    while (flight->sends_read < flight->sends && read_stop(walk))
        continue;
    while (flight->next_send < flight->sends_read && is_passed(flight->places[flight->next_send]))
        flight->next_send++;
    return flight->next_send < flight->sends_read ? &flight->places[flight->next_send] : NULL;
}

static void keep_order(const struct stop *stop, struct flight *flight)
{
    struct ppw_host *host = stop->track->host;
    int64_t ns = stop->placed_ns + ppw_host_shift_ns(host);

    if (stop->is_send) {
        flight->sent_ns = MAX(flight->sent_ns, ns);
    } else if (ns < flight->sent_ns) {
        struct ppw_clock_shift shift = { stop->placed_ns - host->origin_ns,
                                         flight->sent_ns - stop->placed_ns + MARGIN_NS };

        g_array_append_val(host->shifts, shift);
    }
}

static void pass(ppw_message_walk *walk, struct track *track)
{
    struct visit *visit = g_queue_pop_head_link(&track->ahead)->data;

    track->passed++;
    g_queue_unlink(&walk->visits, &visit->in_time);
    if (!--visit->flight->ends_left)
        g_hash_table_remove(walk->flights, visit->flight);
    g_free(visit);
}

/* Passes a track's next stop, or else waits for the sender. Returns the track to go on with. */
static struct track *step(ppw_message_walk *walk, struct track *track)
{
    const struct visit *visit = g_queue_peek_head(&track->ahead);
    const struct place *send = visit->stop.is_send ? NULL : awaited(walk, visit->flight);

    if (send && send->track != track && !send->track->is_waiting) {
        track->is_waiting = true;
        g_array_append_vals(walk->waits, &(struct wait){ track, *send }, 1);
        return send->track;
    }
    if (send) /* a circle, which only a wrong pairing can make */
        walk->clocks->unrepaired++;
    else
        keep_order(&visit->stop, visit->flight);
    pass(walk, track);
    return track;
}

/* Takes a track one stop on, and others as far as that needs. */
static void advance(ppw_message_walk *walk, struct track *track)
{
    GArray *waits = walk->waits;

    for (track = step(walk, track); waits->len; track = step(walk, track)) {
        const struct wait *wait = &g_array_index(waits, struct wait, waits->len - 1);

        if (is_passed(wait->send)) {
            track = wait->track;
            track->is_waiting = false;
            g_array_set_size(waits, waits->len - 1);
        }
    }
}

void ppw_message_walk_finish(ppw_message_walk *walk)
{
    ppw_sorter_rewind(walk->stops);
    while (walk->visits.length || read_stop(walk))
        advance(walk, ((const struct visit *)g_queue_peek_head(&walk->visits))->stop.track);
    g_hash_table_unref(walk->tracks);
    ppw_sorter_free(walk->stops);
    g_hash_table_unref(walk->flights);
    g_array_unref(walk->waits);
    g_free(walk);
}
