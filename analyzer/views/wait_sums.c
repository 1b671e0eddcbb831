/* With a thousand nodes, noise alone makes each the cause of every other's waits. So past a limit,
 * the smaller sums give up their cause's location. */
#include "analyzer/views/wait_sums.h"

#include "analyzer/sync/map.h"
#include "analyzer/views/view.h"
#include "format/wire/compare.h"

#define MOST_SUMS 50000
#define BATCH 32
#define PICKS 128

struct summing {
    const struct ppw_sync_scope *scope;
    bool *is_selected;
    unsigned keys;
    struct ppw_map3 places;
    struct ppw_wait_sums *result;
    unsigned limit;
    struct ppw_wait_sum batch[BATCH]; /* single waits, still to be added */
    unsigned batched;
};

static inline struct ppw_key3 place_key(struct ppw_wait_key key)
{
    return (struct ppw_key3){ ppw_pair(key.location, key.site), ppw_pair(key.cause, key.region), 0,
                              1 + key.pattern };
}

static inline struct ppw_wait_sum *sum_of(struct summing *summing, struct ppw_wait_key key)
{
    struct ppw_entry *place = ppw_map3_get(&summing->places, place_key(key));
    GArray *sums = summing->result->sums;

    if (G_UNLIKELY(!place->value))
        place->value = g_array_append_vals(sums, &(struct ppw_wait_sum){ .key = key }, 1)->len;
    return &g_array_index(sums, struct ppw_wait_sum, place->value - 1);
}

static inline void add_to(struct ppw_wait_sum *sum, const struct ppw_wait_sum *part)
{
    if (!sum->waits || part->worst.ns > sum->worst.ns)
        sum->worst = part->worst;
    sum->wait_ns += part->wait_ns;
    sum->waits += part->waits;
}

static int by_time(const void *a, const void *b)
{
    const struct ppw_wait_sum *left = a, *right = b;

    return PPW_COMPARE(right->wait_ns, left->wait_ns);
}

/* Nearly all of the time, this keeps a quarter of the limit. */
static int64_t least_kept_ns(const GArray *sums)
{
    struct ppw_wait_sum picks[PICKS];

    for (unsigned i = 0; i < PICKS; i++)
        picks[i] = g_array_index(sums, struct ppw_wait_sum, (size_t)i * sums->len / PICKS);
    qsort(picks, PICKS, sizeof *picks, by_time);
    return picks[(size_t)PICKS * (MOST_SUMS / 4) / sums->len].wait_ns;
}

static void fold(struct summing *summing)
{
    g_autoptr(GArray) old = summing->result->sums;
    int64_t least_ns = least_kept_ns(old);

    summing->result->sums = g_array_sized_new(false, false, sizeof(struct ppw_wait_sum), old->len);
    memset(summing->places.entries, 0, (summing->places.mask + 1) * sizeof(struct ppw_entry));
    summing->places.count = 0;
    for (unsigned i = 0; i < old->len; i++) {
        struct ppw_wait_sum *part = &g_array_index(old, struct ppw_wait_sum, i);

        if (part->wait_ns <= least_ns && part->key.pattern < PPW_DEPENDENCY_KINDS &&
            part->key.cause != PPW_NO_ID) {
            part->key.cause = PPW_NO_ID;
            summing->result->folded_ns += part->wait_ns;
        }
        add_to(sum_of(summing, part->key), part);
    }
    summing->limit = MAX(MOST_SUMS, 2 * summing->result->sums->len);
}

/* In rounds, so that the cache misses of a large table overlap. */
static void add_batch(struct summing *summing)
{
    const struct ppw_map3 *map = &summing->places;
    size_t places[BATCH];

    for (unsigned i = 0; i < summing->batched; i++)
        __builtin_prefetch(
            &map->entries[ppw_key3_hash(place_key(summing->batch[i].key)) & map->mask]);
    for (unsigned i = 0; i < summing->batched; i++) {
        struct ppw_wait_sum *sum = sum_of(summing, summing->batch[i].key);

        places[i] = sum - (struct ppw_wait_sum *)summing->result->sums->data;
        __builtin_prefetch(&sum->wait_ns, true);
        __builtin_prefetch(&sum->worst.ns, true);
    }
    for (unsigned i = 0; i < summing->batched; i++)
        add_to(&g_array_index(summing->result->sums, struct ppw_wait_sum, places[i]),
               &summing->batch[i]);
    summing->batched = 0;
    if (summing->result->sums->len > summing->limit)
        fold(summing);
}

static void add_wait(void *data, const struct ppw_dependency *dependency)
{
    struct summing *summing = data;
    uint32_t location = dependency->waiter.location;
    int64_t from_ns = MAX(dependency->start_ns, summing->scope->from_ns);
    int64_t to_ns = MIN(dependency->start_ns + dependency->wait_ns, summing->scope->to_ns);
    bool by_pair = summing->keys & PPW_KEY_PAIR, by_line = summing->keys & PPW_KEY_LINE;

    if (to_ns <= from_ns || !summing->is_selected[location])
        return;
    for (uint32_t i = 0; i < dependency->blame_count; i++) {
        struct ppw_blame blame = dependency->blames[i];

        if (to_ns - from_ns < dependency->wait_ns)
            blame.ns = (int64_t)((double)blame.ns * (double)(to_ns - from_ns) /
                                 (double)dependency->wait_ns);
        summing->batch[summing->batched++] = (struct ppw_wait_sum){
            { by_pair ? location : PPW_NO_ID, by_line ? dependency->waiter.site : PPW_NO_ID,
              by_pair ? blame.location : PPW_NO_ID, by_line ? blame.region : PPW_NO_ID,
              dependency->kind },
            blame.ns,
            1,
            { blame.ns, from_ns, to_ns, location, dependency->cause.location,
              dependency->cause.site, 0 },
        };
        if (summing->batched == BATCH)
            add_batch(summing);
    }
}

static void add_unmatched(void *data, const struct ppw_unmatched *end)
{
    struct summing *summing = data;
    bool by_pair = summing->keys & PPW_KEY_PAIR;

    if (!summing->is_selected[end->at.location])
        return;

    struct ppw_wait_sum *sum =
        sum_of(summing,
               (struct ppw_wait_key){ by_pair ? end->at.location : PPW_NO_ID,
                                      summing->keys & PPW_KEY_LINE ? end->at.site : PPW_NO_ID,
                                      by_pair ? end->peer : PPW_NO_ID, PPW_NO_ID,
                                      end->is_send ? PPW_UNMATCHED_SEND : PPW_UNMATCHED_RECEIVE });

    if (!sum->waits++ || end->at.time_ns < sum->worst.from_ns)
        sum->worst =
            (struct ppw_worst_wait){ 0,         end->at.time_ns, end->at.time_ns, end->at.location,
                                     end->peer, PPW_NO_ID,       end->tag };
}

bool ppw_sum_waits(const struct ppw_sync_scope *scope, const GArray *locations, unsigned keys,
                   struct ppw_wait_sums *result, GError **error)
{
    g_autofree bool *is_selected = g_new0(bool, ppw_reader_records(scope->reader)->location_count);
    struct summing summing = { scope, is_selected, keys, .result = result, .limit = MOST_SUMS };
    struct ppw_sync_visitor visitor = {
        .dependency = add_wait, .unmatched = add_unmatched, .data = &summing, .blame = true
    };

    for (unsigned i = 0; i < locations->len; i++)
        is_selected[g_array_index(locations, uint32_t, i)] = true;
    *result =
        (struct ppw_wait_sums){ .sums = g_array_new(false, false, sizeof(struct ppw_wait_sum)) };
    ppw_map3_init(&summing.places);

    bool is_done = ppw_sync_sweep(scope, &visitor, &result->report, error);

    add_batch(&summing);
    ppw_map3_clear(&summing.places);
    if (is_done)
        g_array_sort(result->sums, by_time);
    else
        g_clear_pointer(&result->sums, g_array_unref);
    return is_done;
}
