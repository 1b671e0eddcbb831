/* One errand for each location. */
#include "analyzer/views/window_helpers.h"

#include "analyzer/views/shares.h"

#define AHEAD_A_HELPER 16

static void *begin_replays(struct ppw_parcel *terms, GError **error)
{
    ppw_reader *reader = ppw_shared_run_take(terms, error);

    if (!reader)
        return NULL;

    struct ppw_replayer *window = g_new(struct ppw_replayer, 1);
    int64_t from_ns = PPW_PARCEL_TAKE(terms, int64_t);

    ppw_replayer_init(window, reader, from_ns, PPW_PARCEL_TAKE(terms, int64_t));
    return window;
}

static void end_replays(void *state)
{
    struct ppw_replayer *window = state;

    ppw_shared_run_release(window->reader);
    ppw_replayer_clear(window);
    g_free(window);
}

static bool serve_replay(void *window, struct ppw_parcel *request, GString *answer, GError **error)
{
    struct ppw_replayed result;
    bool is_done = ppw_replay_window(window, ppw_parcel_take_number(request), &result, error);

    if (is_done && result.costs) {
        PPW_PARCEL_PUT(answer, result.flaws);
        ppw_parcel_put_array(answer, result.paths);
        ppw_parcel_put_array(answer, result.costs);
        ppw_parcel_put_array(answer, result.counts.sums);
        ppw_parcel_put_array(answer, result.counts.paths);
        ppw_parcel_put_array(answer, result.counts.intervals);
    }
    ppw_replayed_clear(&result);
    return is_done;
}

const struct ppw_trade ppw_window_trade = { "window", begin_replays, serve_replay, end_replays };

struct ppw_window_helpers {
    ppw_contract *contract;
    GArray *expected;
    unsigned asked;      /* of those */
    GHashTable *errands; /* by location */
};

ppw_window_helpers *ppw_window_helpers_new(const struct ppw_replayer *window, GArray *expected,
                                           GError **error)
{
    GString *terms = ppw_shared_run_terms(window->reader);
    ppw_window_helpers *helpers = g_new(ppw_window_helpers, 1);

    PPW_PARCEL_PUT(terms, window->from_ns);
    PPW_PARCEL_PUT(terms, window->to_ns);
    *helpers =
        (ppw_window_helpers){ ppw_contract_open(&ppw_window_trade, terms, error), expected, 0,
                              g_hash_table_new_full(NULL, NULL, NULL,
                                                    (GDestroyNotify)ppw_errand_free) };
    if (!helpers->contract)
        g_clear_pointer(&helpers, ppw_window_helpers_free);
    return helpers;
}

void ppw_window_helpers_free(ppw_window_helpers *helpers)
{
    g_hash_table_unref(helpers->errands);
    ppw_contract_close(helpers->contract);
    g_array_unref(helpers->expected);
    g_free(helpers);
}

static GArray *take_array(struct ppw_parcel *answer, unsigned record_size)
{
    return ppw_parcel_take_array(answer, g_array_new(false, false, record_size));
}

bool ppw_window_helpers_replay(ppw_window_helpers *helpers, uint32_t id,
                               struct ppw_replayed *result, GError **error)
{
    g_autoptr(ppw_errand) errand = NULL;

    for (; helpers->asked < helpers->expected->len &&
           g_hash_table_size(helpers->errands) < AHEAD_A_HELPER * ppw_crew_helpers();
         helpers->asked++) {
        uint32_t next = g_array_index(helpers->expected, uint32_t, helpers->asked);

        g_hash_table_insert(helpers->errands, GUINT_TO_POINTER(next),
                            ppw_contract_ask(helpers->contract, ppw_helper_of(helpers->asked),
                                             ppw_request_new(next)));
    }
    if (!g_hash_table_steal_extended(helpers->errands, GUINT_TO_POINTER(id), NULL,
                                     (void **)&errand))
        errand = ppw_contract_ask(helpers->contract, ppw_helper_of(id), ppw_request_new(id));

    struct ppw_parcel *answer = ppw_errand_await(errand, error);

    *result = (struct ppw_replayed){ 0 };
    if (!answer || !answer->left)
        return answer != NULL;
    result->flaws = PPW_PARCEL_TAKE(answer, struct ppw_window_flaws);
    result->paths = take_array(answer, sizeof(struct ppw_path));
    result->costs = take_array(answer, sizeof(struct ppw_cost));
    result->counts.sums = take_array(answer, sizeof(struct ppw_counter_sum));
    result->counts.paths = take_array(answer, sizeof(struct ppw_path_count));
    result->counts.intervals = take_array(answer, sizeof(struct ppw_interval_count));
    return true;
}
