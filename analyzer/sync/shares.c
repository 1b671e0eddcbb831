/* The critical path by function. One sweep finds the path. A second adds up the work on it, and
 * replays the run without each of the functions that are likely to lead. */
#include "analyzer/sync/piles.h"
#include "analyzer/sync/sweep.h"
#include "analyzer/sync/walk.h"
#include "format/wire/compare.h"

#define REPLAYS_OF_LONG_RUN 16
#define LONG_RUN_EVENTS (1 << 22)

struct tally {
    struct ppw_path_share share;
    int64_t longest_ns;
    double likely_ns;
};

struct study {
    const struct ppw_sync_scope *scope;
    const struct ppw_records *records;
    ppw_piles *segments;
    struct lane {
        struct ppw_piled segment; /* the first that has not been passed */
        int64_t path_ns;
    } * lanes;
    int64_t *busy_ns; /* by region, on the path or not */
    struct ppw_map3 places;
    PPW_LIST(struct tally) tallies;
};

static inline struct tally *tally_of(struct study *study, uint32_t location, uint32_t region)
{
    struct ppw_entry *place =
        ppw_map3_get(&study->places, (struct ppw_key3){ ppw_pair(location, region), .kind = 1 });

    if (G_UNLIKELY(!place->value)) {
        *PPW_APPEND(study->tallies) = (struct tally){ .share = { location, region } };
        place->value = study->tallies.count;
    }
    return &study->tallies.items[place->value - 1];
}

/* Only a call's own time is ever cut, and that is all of one region. */
static inline int64_t part_of(const struct ppw_work *work, int64_t inside_ns, int64_t length_ns)
{
    return inside_ns >= length_ns
               ? work->ns
               : (int64_t)((double)work->ns * (double)inside_ns / (double)length_ns);
}

static void add_segment(void *data, struct ppw_path_segment segment)
{
    struct study *study = data;

    study->lanes[segment.location].path_ns += segment.to_ns - segment.from_ns;
    ppw_piles_push(study->segments, segment.location,
                   (struct ppw_piled){ segment.from_ns, segment.to_ns });
}

static void next_segment(struct study *study, uint32_t location)
{
    const struct ppw_piled *top = ppw_piles_top(study->segments, location);

    study->lanes[location].segment = top ? *top : (struct ppw_piled){ PPW_TIME_MAX, PPW_TIME_MAX };
    if (top)
        ppw_piles_pop(study->segments, location);
}

static void add_on_path(void *data, uint32_t location, int64_t from_ns, int64_t to_ns,
                        const struct ppw_work *works, uint32_t count)
{
    struct study *study = data;
    const struct ppw_piled *segment = &study->lanes[location].segment;
    int64_t seen_ns = MIN(to_ns, study->scope->to_ns) - MAX(from_ns, study->scope->from_ns);

    for (uint32_t i = 0; seen_ns > 0 && i < count; i++)
        study->busy_ns[works[i].region] += part_of(&works[i], seen_ns, to_ns - from_ns);
    for (; segment->first < to_ns; next_segment(study, location)) {
        int64_t start_ns = MAX(from_ns, segment->first);
        int64_t inside_ns = MIN(to_ns, segment->second) - start_ns;

        for (uint32_t i = 0; inside_ns > 0 && i < count; i++) {
            struct tally *tally = tally_of(study, location, works[i].region);
            int64_t ns = part_of(&works[i], inside_ns, to_ns - from_ns);

            tally->share.path_ns += ns;
            tally->share.estimated |= works[i].estimated;
            if (ns > tally->longest_ns) {
                tally->longest_ns = ns;
                tally->share.longest =
                    (struct ppw_path_segment){ location, start_ns, start_ns + inside_ns, false };
            }
        }
        if (segment->second > to_ns)
            break;
    }
}

static int by_likely_time(const void *a, const void *b)
{
    const struct tally *left = a, *right = b;

    return PPW_COMPARE(right->likely_ns, left->likely_ns);
}

/* The region whose work a path of the profile is, much as ppw_sampled_region() has it. */
static uint32_t owner_of(const struct ppw_records *records, const struct ppw_cost *cost)
{
    for (uint32_t path = cost->path; !cost->calls && path != PPW_NO_ID;
         path = records->paths[path].parent) {
        uint32_t region = records->sites[records->paths[path].site].region;

        if (records->regions[region].file != PPW_NO_ID)
            return region;
    }
    return records->sites[records->paths[cost->path].site].region;
}

/* A function is likely to be on the path as much as its location is, and a call of a runtime less,
 * since its waits are not. */
static bool guess_shares(struct study *study, uint32_t id, GError **error)
{
    const struct ppw_location *location = &study->records->locations[id];
    g_autoptr(GArray) costs =
        ppw_reader_load_cost_parts(study->scope->reader, id, PPW_COST_SELF | PPW_COST_CALLS, error);
    double share =
        (double)study->lanes[id].path_ns / (double)MAX(location->end_ns - location->start_ns, 1);

    for (unsigned i = 0; costs && i < costs->len; i++) {
        const struct ppw_cost *cost = &g_array_index(costs, struct ppw_cost, i);
        uint32_t region = owner_of(study->records, cost);
        bool may_wait = study->records->regions[region].class != PPW_CLASS_COMPUTE;
        double likely_ns = (double)cost->self_ns * share / (may_wait ? 4 : 1);

        tally_of(study, id, region)->likely_ns += likely_ns;
        tally_of(study, PPW_NO_ID, region)->likely_ns += likely_ns;
    }
    return costs;
}

/* Half the replays at most are for functions on all locations. */
static uint32_t plan_replays(struct study *study, struct ppw_replay_plan *plans, uint32_t most)
{
    uint32_t count = 0, sums = 0;

    if (!study->tallies.count)
        return 0;

    g_autofree struct tally *sorted =
        g_memdup2(study->tallies.items, study->tallies.count * sizeof *sorted);

    qsort(sorted, study->tallies.count, sizeof *sorted, by_likely_time);
    for (size_t i = 0; i < study->tallies.count && sorted[i].likely_ns > 0; i++) {
        bool is_sum = sorted[i].share.location == PPW_NO_ID;

        if ((is_sum ? sums : count - sums) < most / 2) {
            plans[count++] =
                (struct ppw_replay_plan){ sorted[i].share.location, sorted[i].share.region };
            sums += is_sum;
        }
    }
    return count;
}

static int by_path_time(const void *a, const void *b)
{
    const struct ppw_path_share *left = a, *right = b;

    return PPW_COMPARE(right->path_ns, left->path_ns);
}

static void add_up(struct study *study)
{
    for (size_t i = 0; i < study->tallies.count; i++) {
        const struct tally part = study->tallies.items[i];
        struct tally *sum = tally_of(study, PPW_NO_ID, part.share.region);

        if (part.share.location == PPW_NO_ID)
            continue;
        sum->share.path_ns += part.share.path_ns;
        sum->share.estimated |= part.share.estimated;
        if (part.longest_ns > sum->longest_ns) {
            sum->longest_ns = part.longest_ns;
            sum->share.longest = part.share.longest;
        }
    }
}

static GArray *list_shares(struct study *study)
{
    GArray *shares = g_array_new(false, false, sizeof(struct ppw_path_share));
    int64_t workers = 0;

    for (uint32_t i = 0; i < study->records->location_count; i++)
        workers += study->records->locations[i].working;
    for (size_t i = 0; i < study->tallies.count; i++) {
        struct ppw_path_share share = study->tallies.items[i].share;
        const struct tally *sum = tally_of(study, PPW_NO_ID, share.region);

        if (!share.replayed)
            share.gain_ns = sum->share.replayed ? sum->share.gain_ns : share.path_ns;
        share.gain_ns = CLAMP(share.gain_ns, 0, share.path_ns);
        share.mean_ns = study->busy_ns[share.region] / MAX(workers, 1);
        if (share.path_ns > 0)
            g_array_append_val(shares, share);
    }
    g_array_sort(shares, by_path_time);
    return shares;
}

static GArray *study_path(struct study *study, struct ppw_sync_report *report, GError **error)
{
    struct ppw_sync_scope first = *study->scope, second = first;
    struct ppw_replay_plan plans[PPW_MAX_REPLAYS];
    struct ppw_sync_report own;
    bool is_whole = first.from_ns <= 0 && first.to_ns == PPW_TIME_MAX;

    first.index = second.index = NULL;
    first.progress = ppw_progress_part(first.progress, 0, 0.4);
    second.progress = ppw_progress_part(second.progress, 0.4, 1);
    if (!ppw_path_walk(&first, PPW_NO_ID, add_segment, study, &own, error))
        return NULL;
    if (report)
        *report = own;
    for (uint32_t i = 0; i < study->records->location_count; i++) {
        next_segment(study, i);
        if (study->lanes[i].path_ns && !guess_shares(study, i, error))
            return NULL;
    }

    uint32_t count = plan_replays(
        study, plans, own.events > LONG_RUN_EVENTS ? REPLAYS_OF_LONG_RUN : PPW_MAX_REPLAYS);
    g_auto(ppw_sweep) sweep = {
        .scope = &second,
        .matcher = { .hooks = { .busy = add_on_path, .data = study },
                     .replays = plans,
                     .replay_count = is_whole && !own.broken_nodes ? count : 0,
                     .may_reorder = true },
    };

    if (!ppw_sweep_run(&sweep, NULL, error) || !ppw_piles_check(study->segments, error))
        return NULL;
    for (uint32_t i = 0; i < sweep.matcher.replay_count; i++) {
        struct ppw_path_share *share = &tally_of(study, plans[i].location, plans[i].region)->share;

        share->gain_ns = ppw_sweep_end_ns(&sweep, PPW_NO_ID) - ppw_sweep_end_ns(&sweep, i);
        share->replayed = true;
    }
    add_up(study);
    return list_shares(study);
}

GArray *ppw_path_shares(const struct ppw_sync_scope *scope, struct ppw_sync_report *report,
                        GError **error)
{
    const struct ppw_records *records = ppw_reader_records(scope->reader);
    g_autoptr(ppw_piles) segments = ppw_piles_new(records->location_count, PPW_PILES_BYTES);
    g_autofree struct lane *lanes = g_new0(struct lane, records->location_count);
    g_autofree int64_t *busy_ns = g_new0(int64_t, MAX(records->region_count, 1));
    struct study study = { scope, records, segments, .lanes = lanes, .busy_ns = busy_ns };

    ppw_map3_init(&study.places);

    GArray *shares = study_path(&study, report, error);

    ppw_map3_clear(&study.places);
    g_free(study.tallies.items);
    return shares;
}
