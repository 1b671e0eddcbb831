/* Each helper runs an ordinary feed, and sends its blocks in slices. The leader holds a slice or
 * two of each location, which is far less than a decoder and its blocks. */
#include "analyzer/sync/far_feed.h"

#include "analyzer/sync/feed.h"
#include "analyzer/sync/shared_run.h"

#define STEPS_IN_HAND (1 << 19) /* what the leader aims at, over all locations */
#define LEAST_SLICE 64          /* fewer steps would cost less than their message */
#define MOST_SLICE 512          /* more would pass what MPI sends over TCP without asking first */
#define MOST_AHEAD 6

struct terms {
    int64_t cuts[2];
    size_t slice_steps;
    bool wants_work;
};

struct request {
    int64_t from_ns;
    uint32_t location;
};

/* Its steps, acts and works follow. */
struct slice {
    size_t steps, acts, works;
    int64_t events;
    bool is_last;
};

/* A helper's place in a location's block. */
struct place {
    const struct ppw_block *block;
    size_t steps, acts, works;
    bool has_ended;
    GError *error; /* that is yet to be told */
};

struct slicer {
    struct ppw_decoding decoding;
    ppw_feed *feed;
    struct place *places;
    size_t slice_steps;
};

static void *begin_slicing(struct ppw_parcel *parcel, GError **error)
{
    ppw_reader *reader = ppw_shared_run_take(parcel, error);

    if (!reader)
        return NULL;

    struct terms terms = PPW_PARCEL_TAKE(parcel, struct terms);
    struct slicer *slicer = aligned_alloc(_Alignof(struct slicer), sizeof *slicer);

    ppw_decoding_init(&slicer->decoding, reader, NULL);
    memcpy(slicer->decoding.cuts, terms.cuts, sizeof terms.cuts);
    slicer->decoding.wants_work = terms.wants_work;
    slicer->feed = ppw_feed_new_here(&slicer->decoding, 0);
    slicer->places = g_new0(struct place, slicer->decoding.records->location_count);
    slicer->slice_steps = terms.slice_steps;
    return slicer;
}

static void end_slicing(void *state)
{
    struct slicer *slicer = state;

    for (uint32_t i = 0; i < slicer->decoding.records->location_count; i++)
        g_clear_error(&slicer->places[i].error);
    ppw_feed_free(slicer->feed);
    ppw_shared_run_release(slicer->decoding.reader);
    ppw_decoding_clear(&slicer->decoding);
    g_free(slicer->places);
    free(slicer);
}

/* Returns its steps. */
static size_t cut_slice(struct place *place, size_t most_steps, GString *answer)
{
    const struct ppw_block *block = place->block;
    const struct ppw_step *steps = block->steps.items + place->steps;
    size_t left = block->ready - place->steps, slices = (left - 1) / most_steps + 1;
    struct slice slice = { (left - 1) / slices + 1, .events = place->steps ? 0 : block->events,
                           .is_last = block->is_last && slices == 1 };

    for (size_t i = 0; i < slice.steps; i++) {
        slice.acts += steps[i].acts;
        slice.works += steps[i].works;
    }
    PPW_PARCEL_PUT(answer, slice);
    ppw_parcel_put(answer, steps, slice.steps * sizeof *steps);
    ppw_parcel_put(answer, block->acts.items + place->acts, slice.acts * sizeof(struct ppw_act));
    ppw_parcel_put(answer, block->works.items + place->works,
                   slice.works * sizeof(struct ppw_work));
    *place = slices == 1 ? (struct place){ .has_ended = slice.is_last }
                         : (struct place){ block,
                                           place->steps + slice.steps,
                                           place->acts + slice.acts,
                                           place->works + slice.works,
                                           false,
                                           NULL };
    return slice.steps;
}

/* The leader asks ahead, so it may ask past a location's end or its error. It reads neither.
 * Where blocks are small, an answer has several. */
static bool serve_slice(void *state, struct ppw_parcel *parcel, GString *answer, GError **error)
{
    struct slicer *slicer = state;
    struct request request = PPW_PARCEL_TAKE(parcel, struct request);
    struct place *place = &slicer->places[request.location];
    size_t steps = 0;

    while (!place->has_ended &&
           (!steps || steps + slicer->decoding.block_steps <= slicer->slice_steps)) {
        if (!place->block) {
            ppw_feed_start(slicer->feed, request.location, request.from_ns);
            place->block = ppw_feed_next(slicer->feed, request.location, &place->error);
        }
        if (place->block)
            steps += cut_slice(place, slicer->slice_steps, answer);
        else
            place->has_ended = true;
        if (place->has_ended)
            ppw_feed_finish(slicer->feed, request.location);
    }
    if (steps || !place->error)
        return true;
    g_propagate_error(error, g_steal_pointer(&place->error));
    return false;
}

const struct ppw_trade ppw_feed_trade = { "feed", begin_slicing, serve_slice, end_slicing };

struct source {
    struct ppw_block block;    /* it points into the answer of `lent` */
    struct ppw_parcel *answer; /* what is left of that, or NULL */
    ppw_errand *lent, *asked[MOST_AHEAD];
    int64_t from_ns;
    uint8_t oldest;
    bool has_started;
};

struct ppw_far_feed {
    ppw_contract *contract;
    struct source *sources;
    uint32_t count;
    unsigned ahead;
};

ppw_far_feed *ppw_far_feed_new(const struct ppw_decoding *decoding, GError **error)
{
    uint32_t count = decoding->records->location_count;
    size_t share = STEPS_IN_HAND / MAX(count, 1);
    struct terms terms = { { decoding->cuts[0], decoding->cuts[1] },
                           CLAMP(share / 2, LEAST_SLICE, MOST_SLICE),
                           decoding->wants_work };
    GString *message = ppw_shared_run_terms(decoding->reader);

    PPW_PARCEL_PUT(message, terms);

    ppw_far_feed feed = { ppw_contract_open(&ppw_feed_trade, message, error), .count = count,
                          .ahead = CLAMP(share / terms.slice_steps / 2, 1, MOST_AHEAD) };

    if (!feed.contract)
        return NULL;
    feed.sources = g_new0(struct source, count);
    return g_memdup2(&feed, sizeof feed);
}

void ppw_far_feed_free(ppw_far_feed *feed)
{
    for (uint32_t i = 0; i < feed->count; i++)
        ppw_far_feed_finish(feed, i);
    ppw_contract_close(feed->contract);
    g_free(feed->sources);
    g_free(feed);
}

static ppw_errand *ask(const ppw_far_feed *feed, uint32_t location)
{
    GString *message = g_string_new(NULL);
    struct request request = { feed->sources[location].from_ns, location };

    PPW_PARCEL_PUT(message, request);
    return ppw_contract_ask(feed->contract, ppw_helper_of(location), message);
}

void ppw_far_feed_start(ppw_far_feed *feed, uint32_t location, int64_t from_ns)
{
    struct source *source = &feed->sources[location];

    if (source->has_started)
        return;
    source->has_started = true;
    source->from_ns = from_ns;
    for (unsigned i = 0; i < feed->ahead; i++)
        source->asked[i] = ask(feed, location);
}

const struct ppw_block *ppw_far_feed_next(ppw_far_feed *feed, uint32_t location, GError **error)
{
    struct source *source = &feed->sources[location];
    struct ppw_block *block = &source->block;
    bool is_fresh = !source->answer || !source->answer->left;

    if (is_fresh) {
        ppw_errand_free(source->lent);
        source->lent = g_steal_pointer(&source->asked[source->oldest]);
        if (!(source->answer = ppw_errand_await(source->lent, error)))
            return NULL;
    }

    struct ppw_parcel *answer = source->answer;
    struct slice slice = PPW_PARCEL_TAKE(answer, struct slice);

    if (is_fresh && !slice.is_last) {
        source->asked[source->oldest] = ask(feed, location);
        source->oldest = (source->oldest + 1) % feed->ahead;
    }
    *block = (struct ppw_block){ .ready = slice.steps,
                                 .events = slice.events,
                                 .is_last = slice.is_last };
    block->steps.items = ppw_parcel_take(answer, slice.steps * sizeof(struct ppw_step));
    block->acts.items = ppw_parcel_take(answer, slice.acts * sizeof(struct ppw_act));
    block->works.items = ppw_parcel_take(answer, slice.works * sizeof(struct ppw_work));
    return block;
}

void ppw_far_feed_finish(ppw_far_feed *feed, uint32_t location)
{
    struct source *source = &feed->sources[location];

    source->answer = NULL;
    g_clear_pointer(&source->lent, ppw_errand_free);
    for (unsigned i = 0; i < feed->ahead; i++)
        g_clear_pointer(&source->asked[i], ppw_errand_free);
}
