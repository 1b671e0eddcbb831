/* Calling contexts, samples and parameters. */
#include "format/foreign/otf2/reading.h"

#include <inttypes.h>

#define SAMPLE_SITES (PPW_EVENT_MAX_ARGS - 2)
#define MOST_DEPTH (1 << 20) /* a record of a few bytes may open SAMPLE_SITES calls */

static struct ppw_otf2_context *context_at(const struct ppw_otf2_reading *run, uint32_t id)
{
    return ppw_otf2_definition(run->archive, PPW_OTF2_CONTEXTS, id);
}

size_t ppw_otf2_context_sites(struct ppw_otf2_reading *run, OTF2_CallingContextRef id,
                              const struct ppw_otf2_callee *until, size_t most, uint64_t *sites,
                              struct ppw_otf2_callee **callees)
{
    size_t first = most;

    for (const struct ppw_otf2_context *context = context_at(run, id); context && first;) {
        const struct ppw_otf2_context *caller = context_at(run, context->parent);
        struct ppw_otf2_callee *callee = ppw_otf2_callee(run, context->region);

        if (callee == until)
            break;
        sites[--first] = ppw_otf2_site(run, callee, caller ? caller->place + 1 : 0);
        if (callees)
            callees[first] = callee;
        context = caller;
    }
    memmove(sites, sites + first, (most - first) * sizeof *sites);
    if (callees)
        memmove((void *)callees, (void *)(callees + first), (most - first) * sizeof(void *));
    return most - first;
}

static const struct ppw_otf2_callee *innermost(const struct ppw_otf2_lane *lane)
{
    return lane->depth ? lane->stack[lane->depth - 1].callee : NULL;
}

struct ppw_otf2_callee *ppw_otf2_approach(struct ppw_otf2_lane *lane, OTF2_CallingContextRef id,
                                          uint32_t *site)
{
    const struct ppw_otf2_context *context = context_at(lane->run, id);
    const struct ppw_otf2_context *caller = context_at(lane->run, context->parent);
    struct ppw_otf2_callee *callees[SAMPLE_SITES];
    uint64_t sites[SAMPLE_SITES];
    size_t count = ppw_otf2_context_sites(lane->run, context->parent, innermost(lane), SAMPLE_SITES,
                                          sites, callees);
    struct ppw_otf2_callee *callee = ppw_otf2_callee(lane->run, context->region);

    if (lane->depth > MOST_DEPTH && !lane->run->error)
        g_set_error_literal(&lane->run->error, PPW_STORE_ERROR, PPW_STORE_ERROR_DAMAGED,
                            "calling contexts nest more than a million deep");
    for (size_t i = 0; i < count && !lane->run->error; i++) {
        ppw_otf2_push(lane, callees[i], sites[i], PPW_EVENT_RESUME);
        lane->stack[lane->depth - 1].is_filler = true;
    }
    *site = ppw_otf2_site(lane->run, callee, caller ? caller->place + 1 : 0);
    return callee;
}

/* Where a count of events raised the interrupt, a sample stands for the time since the last. */
static int64_t period_of(const struct ppw_otf2_lane *lane, ppw_otf2_record *record)
{
    const int64_t *period = ppw_otf2_definition(lane->run->archive, PPW_OTF2_PERIODS, record->peer);

    if (lane->run->archive->is_own)
        return (int64_t)MIN(record->key, INT64_MAX);
    return period ? *period : lane->now_ns - lane->sample_ns;
}

void ppw_otf2_take_sample(struct ppw_otf2_lane *lane, ppw_otf2_record *record)
{
    struct ppw_otf2_context *context = context_at(lane->run, record->ref);
    bool is_own = lane->run->archive->is_own;
    uint64_t args[PPW_EVENT_MAX_ARGS];

    if (!context) {
        ppw_otf2_skip(lane->run, "records with an undefined calling context");
        return;
    }
    args[0] = period_of(lane, record);
    args[1] = record->variant;

    size_t most = is_own ? MIN(record->id - 1, SAMPLE_SITES) : SAMPLE_SITES;
    size_t count = ppw_otf2_context_sites(lane->run, record->ref, is_own ? NULL : innermost(lane),
                                          most, args + 2, NULL);

    ppw_otf2_emit(lane, PPW_EVENT_SAMPLE, args, 2 + count, NULL);
    lane->sample_ns = lane->now_ns;
    context->samples++;
    context->sampled_ns = ppw_counts_join(false, context->sampled_ns, (int64_t)args[0]);
}

static int by_line(const void *a, const void *b)
{
    return memcmp(a, b, offsetof(struct ppw_line_cost, line) + sizeof(uint32_t));
}

void ppw_otf2_write_lines(struct ppw_otf2_reading *run)
{
    g_autoptr(GArray) lines = g_array_new(false, false, sizeof(struct ppw_line_cost));
    const struct ppw_otf2_context *context;
    GHashTableIter each;

    g_hash_table_iter_init(&each, run->archive->tables[PPW_OTF2_CONTEXTS]);
    while (g_hash_table_iter_next(&each, NULL, (void **)&context)) {
        struct ppw_line_cost cost = { .samples = context->samples, .time_ns = context->sampled_ns };

        if (!cost.samples)
            continue;
        cost.region = ppw_otf2_callee(run, context->region)->region;
        cost.file = ppw_otf2_file_at(run, context->place + 1, &cost.line);
        if (cost.line)
            g_array_append_val(lines, cost);
    }
    g_array_sort(lines, by_line);
    for (unsigned i = 0; i < lines->len; i++) {
        struct ppw_line_cost *cost = &g_array_index(lines, struct ppw_line_cost, i);

        if (i + 1 < lines->len && by_line(cost, cost + 1) == 0) {
            cost[1].samples += cost->samples;
            cost[1].time_ns = ppw_counts_join(false, cost[1].time_ns, cost->time_ns);
        } else {
            ppw_writer_add_line_cost(run->import->writer, cost);
        }
    }
}

static void take_note(struct ppw_otf2_lane *lane, ppw_otf2_record *record)
{
    uint64_t sites[PPW_EVENT_MAX_ARGS];

    if (record->ref == PPW_OTF2_THREAD_BARRIER)
        PPW_OTF2_EMIT(lane, PPW_EVENT_COLLECTIVE, PPW_COLLECTIVE_THREAD_BARRIER, 0, 0, 0, 0,
                      record->id);
    else if (record->ref == PPW_OTF2_TEAM_BARRIER)
        PPW_OTF2_EMIT(lane, PPW_EVENT_COLLECTIVE, PPW_COLLECTIVE_TEAM_BARRIER);
    else if (record->ref == PPW_OTF2_PROCESS_FORK)
        PPW_OTF2_EMIT(lane, PPW_EVENT_FORK, PPW_SUBJECT_PROCESS, record->id);
    else if (record->ref == PPW_OTF2_PROCESS_JOIN)
        PPW_OTF2_EMIT(lane, PPW_EVENT_JOIN, PPW_SUBJECT_PROCESS, record->id);
    else if (record->ref == PPW_OTF2_LOSS)
        PPW_OTF2_EMIT(lane, PPW_EVENT_LOSS, record->id, record->key);
    else if (record->ref == PPW_OTF2_COUNTER_SAMPLE)
        ppw_otf2_take_counter_sample(lane, record);
    else
        ppw_otf2_emit(lane, PPW_EVENT_INHERIT, sites,
                      ppw_otf2_context_sites(lane->run, record->context - 1, NULL,
                                             MIN(record->id, PPW_EVENT_MAX_ARGS), sites, NULL),
                      NULL);
}

/* It becomes a mark, with its value as the text. */
void ppw_otf2_take_parameter(struct ppw_otf2_lane *lane, ppw_otf2_record *record)
{
    struct ppw_otf2_reading *run = lane->run;
    uint32_t name = ppw_otf2_reference(run->archive, PPW_OTF2_PARAMETERS, record->ref);
    char number[24];
    const char *text = number;

    if (run->archive->is_own && record->ref < PPW_OTF2_NOTES) {
        take_note(lane, record);
        return;
    }
    if (record->op == OTF2_TYPE_STRING)
        text = ppw_otf2_string(run->archive, (OTF2_StringRef)record->id);
    else if (record->op == OTF2_TYPE_INT64)
        g_snprintf(number, sizeof number, "%" PRId64, (int64_t)record->id);
    else
        g_snprintf(number, sizeof number, "%" PRIu64, record->id);

    struct ppw_otf2_callee *mark = ppw_otf2_named_callee(run, ppw_otf2_string(run->archive, name),
                                                         PPW_CLASS_COMPUTE, PPW_REGION_MARK);

    ppw_otf2_emit(lane, PPW_EVENT_MARK, &(uint64_t){ ppw_otf2_site(run, mark, record->place) }, 1,
                  *text ? text : NULL);
}
