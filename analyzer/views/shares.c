/* One errand for each helper, with all of its locations. */
#include "analyzer/views/shares.h"

#include "analyzer/sync/far_feed.h"
#include "analyzer/views/runs.h"

const struct ppw_trade *const ppw_view_trades[] = { &ppw_feed_trade, &ppw_durations_trade,
                                                    &ppw_steps_trade, &ppw_window_trade, NULL };

void *ppw_share_begin(struct ppw_parcel *terms, GError **error)
{
    ppw_reader *reader = ppw_shared_run_take(terms, error);

    if (!reader)
        return NULL;

    struct ppw_share *share = g_new(struct ppw_share, 1);

    *share = (struct ppw_share){
        .job = { .input = &share->input, .query = &share->query },
        .locations = g_array_new(false, false, sizeof(uint32_t)),
        .input = { &share->revision, 1 },
        .revision = { "", &share->run, 1 },
        .run = { .name = ppw_reader_path(reader), .reader = reader },
        .query = PPW_QUERY_INIT,
    };
    share->query.from_ns = PPW_PARCEL_TAKE(terms, int64_t);
    share->query.to_ns = PPW_PARCEL_TAKE(terms, int64_t);
    return share;
}

void ppw_share_end(void *state)
{
    struct ppw_share *share = state;

    ppw_shared_run_release(share->run.reader);
    g_array_unref(share->locations);
    g_free(share);
}

void ppw_share_take_locations(struct ppw_share *share, struct ppw_parcel *request)
{
    ppw_parcel_take_array(request, g_array_set_size(share->locations, 0));
}

bool ppw_deal_shares(const struct ppw_view_job *job, const GArray *locations,
                     const struct ppw_trade *trade, const GString *request,
                     void (*take)(void *data, struct ppw_parcel *answer), void *data,
                     GError **error)
{
    GString *terms = ppw_shared_run_terms(ppw_job_reader(job));

    PPW_PARCEL_PUT(terms, job->query->from_ns);
    PPW_PARCEL_PUT(terms, job->query->to_ns);

    g_autoptr(ppw_contract) contract = ppw_contract_open(trade, terms, error);
    g_autoptr(GPtrArray) errands = g_ptr_array_new_with_free_func((GDestroyNotify)ppw_errand_free);
    g_autoptr(GArray) share = g_array_new(false, false, sizeof(uint32_t));

    for (uint32_t first = 0; contract && first < MIN(ppw_crew_helpers(), locations->len); first++) {
        GString *message = g_string_new(NULL);

        g_array_set_size(share, 0);
        for (size_t i = first; i < locations->len; i += ppw_crew_helpers())
            g_array_append_val(share, g_array_index(locations, uint32_t, i));
        ppw_parcel_put_array(message, share);
        ppw_parcel_put(message, request->str, request->len);
        g_ptr_array_add(errands, ppw_contract_ask(contract, 1 + first, message));
    }
    for (unsigned i = 0; i < errands->len; i++) {
        g_autoptr(ppw_errand) errand = g_steal_pointer(&errands->pdata[i]);
        struct ppw_parcel *answer = ppw_errand_await(errand, error);

        if (!answer)
            return false;
        take(data, answer);
    }
    return contract != NULL;
}
