/* Lines up the functions of two sides' runs at one size, and judges each one's self time. */
#include "analyzer/views/changes.h"

#include "analyzer/views/identity.h"

/* With fewer, the other side's samples may well have missed the function by chance. */
#define SAMPLES_THAT_SHOW_PRESENCE 8

struct lineup {
    ppw_identities *identities;
    GHashTable *indices; /* from identity to index into `changes`, plus one */
    GArray *changes;
};

/* What one run spent in one function. */
struct share {
    double self_ns, samples;
};

static uint32_t index_of(struct lineup *lineup, const struct ppw_input_run *run, uint32_t id)
{
    const struct ppw_region *region = &ppw_run_records(run)->regions[id];
    char *identity = ppw_identity_of(lineup->identities, ppw_run_records(run), region);
    uint32_t number = GPOINTER_TO_UINT(g_hash_table_lookup(lineup->indices, identity));

    if (number == 0)
        number = g_array_set_size(lineup->changes, lineup->changes->len + 1)->len;
    g_hash_table_insert(lineup->indices, identity, GUINT_TO_POINTER(number));

    struct ppw_change *change = &g_array_index(lineup->changes, struct ppw_change, number - 1);

    change->name = region->name;
    change->source = ppw_source_at(run->reader, region->file, region->line);
    return number;
}

static void catch_up(struct ppw_spread *spread, unsigned runs)
{
    while (spread->count < runs)
        ppw_spread_add(spread, 0, 0);
}

/* NOLINTBEGIN(clang-analyzer-unix.Malloc): it does not see that g_auto variables are freed. */
static void add_run(struct lineup *lineup, int side, const struct ppw_input_run *run,
                    unsigned runs_before)
{
    const struct ppw_records *records = ppw_run_records(run);
    g_autofree uint32_t *numbers = g_new0(uint32_t, records->region_count + 1);
    g_autofree struct share *shares =
        g_new0(struct share, lineup->changes->len + records->region_count + 1);

    for (uint32_t i = 0; i < records->total_cost_count; i++) {
        const struct ppw_cost *cost = &records->total_costs[i];
        uint32_t region = ppw_path_region_id(records, cost->path);
        bool is_root = records->paths[cost->path].parent == PPW_NO_ID;

        if (is_root && cost->self_ns == 0)
            continue;
        if (!numbers[region])
            numbers[region] = index_of(lineup, run, region);

        struct share *share = &shares[numbers[region] - 1];
        struct ppw_presence *presence =
            &g_array_index(lineup->changes, struct ppw_change, numbers[region] - 1).sides[side];

        share->self_ns += (double)cost->self_ns;
        share->samples += cost->estimated ? (double)cost->samples : 0;
        presence->present = true;
        presence->calls += is_root ? 0 : (double)cost->calls;
        presence->samples += (double)cost->samples;
        presence->throttled |= records->regions[region].throttled;
        presence->estimated |= cost->estimated || cost->ended_unseen;
    }
    for (guint i = 0; i < lineup->changes->len; i++) {
        struct ppw_spread *self =
            &g_array_index(lineup->changes, struct ppw_change, i).sides[side].self;

        catch_up(self, runs_before);
        ppw_spread_add(self, shares[i].self_ns, shares[i].samples);
    }
}
/* NOLINTEND(clang-analyzer-unix.Malloc) */

static enum ppw_verdict judge(const struct ppw_presence sides[PPW_SIDES])
{
    const struct ppw_presence *only = &sides[sides[PPW_NEW].present ? PPW_NEW : PPW_BASE];

    if (sides[PPW_BASE].present && sides[PPW_NEW].present)
        return ppw_judge_change(&sides[PPW_BASE].self, &sides[PPW_NEW].self);
    if (only->calls == 0 && only->samples < SAMPLES_THAT_SHOW_PRESENCE)
        return PPW_VERDICT_UNCLEAR;
    return sides[PPW_NEW].present ? PPW_VERDICT_NEW : PPW_VERDICT_GONE;
}

GArray *ppw_changes_between(const struct ppw_view_job *job,
                            const struct ppw_repeats *const sides[PPW_SIDES], GError **error)
{
    g_autoptr(GPtrArray) runs = g_ptr_array_new();

    for (int side = 0; side < PPW_SIDES; side++)
        g_ptr_array_extend(runs, sides[side]->runs, NULL, NULL);

    g_autoptr(ppw_identities) identities = ppw_identities_new(runs);
    g_autoptr(GHashTable) indices = g_hash_table_new_full(g_str_hash, g_str_equal, g_free, NULL);
    g_autoptr(GArray) changes = g_array_new(false, true, sizeof(struct ppw_change));
    struct lineup lineup = { identities, indices, changes };

    for (int side = 0; side < PPW_SIDES; side++)
        for (guint i = 0; i < sides[side]->runs->len; i++) {
            if (!ppw_job_continues(job, error))
                return NULL;
            add_run(&lineup, side, sides[side]->runs->pdata[i], i);
        }
    for (guint i = 0; i < changes->len; i++) {
        struct ppw_change *change = &g_array_index(changes, struct ppw_change, i);

        change->verdict = judge(change->sides);
    }
    return g_steal_pointer(&changes);
}
