/* When a run ends, in fact and in replays. */
#include "analyzer/sync/sweep.h"

/* A runtime's helpers live as long as their process, whatever it does. */
static bool can_end_run(const struct ppw_location *location)
{
    return location->working || location->thread == 0;
}

uint32_t ppw_sweep_last_worker(const struct ppw_sweep *sweep)
{
    const struct ppw_records *records = sweep->matcher.records;
    const struct ppw_party *parties = sweep->matcher.state.parties;
    uint32_t last = PPW_NO_ID;

    for (uint32_t i = 0; i < records->location_count; i++)
        if (can_end_run(&records->locations[i]) &&
            (last == PPW_NO_ID || parties[i].busy_ns > parties[last].busy_ns))
            last = i;
    return last;
}

int64_t ppw_sweep_end_ns(const struct ppw_sweep *sweep, uint32_t replay)
{
    const struct ppw_matcher *matcher = &sweep->matcher;
    int64_t end_ns = 0;

    for (uint32_t i = 0; i < matcher->records->location_count; i++) {
        const struct ppw_party *party = &matcher->state.parties[i];
        int64_t own_ns = party->busy_ns;

        if (replay != PPW_NO_ID)
            own_ns = party->done_ns -
                     (int64_t)matcher->gains[(size_t)i * matcher->replay_count + replay];
        if (can_end_run(&matcher->records->locations[i]))
            end_ns = MAX(end_ns, own_ns);
    }
    return end_ns;
}

bool ppw_sync_ideal_run(const struct ppw_sync_scope *scope, struct ppw_ideal_run *run,
                        struct ppw_sync_report *report, GError **error)
{
    static const struct ppw_replay_plan no_network = { PPW_NO_ID, PPW_NO_ID };
    struct ppw_sync_scope whole = ppw_scope_of_whole_run(scope);
    g_auto(ppw_sweep)
        sweep = { .scope = &whole, .matcher = { .replays = &no_network, .replay_count = 1 } };

    if (!ppw_sweep_run(&sweep, report, error))
        return false;
    *run =
        (struct ppw_ideal_run){ ppw_sweep_end_ns(&sweep, PPW_NO_ID), ppw_sweep_end_ns(&sweep, 0) };
    return true;
}
