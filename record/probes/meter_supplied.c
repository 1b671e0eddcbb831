/* Counters whose values the program supplies. They are recorded in any run. */
#include "record/probes/meters.h"
#include "record/probes/operation.h"
#include "record/runtime/stack.h"
#include "record/runtime/tree.h"

#include <string.h>

#define MOST_SUPPLIED 64
#define MOST_SITES 32

struct request {
    const char *name;
    size_t length;
    bool is_level;
    uint32_t id;
};

static const struct ppw_label place_label =
    PPW_LABEL("(counter)", PPW_REGION_MARK, PPW_CLASS_COMPUTE);

static bool is_asked_for(const struct ppw_spool_meter *meter, const struct request *request)
{
    const char *name = ppw_definition(PPW_SPOOL_STRINGS, meter->name);

    return meter->is_level == request->is_level && !strncmp(name, request->name, request->length) &&
           !name[request->length];
}

static void define(struct ppw_lane *lane, void *argument)
{
    struct request *request = argument;
    struct ppw_spool_meter record = { .unit = PPW_SPOOL_NONE,
                                      .backend = PPW_SPOOL_NONE,
                                      .domain = PPW_SPOOL_NONE,
                                      .problem = PPW_SPOOL_NONE,
                                      .scope = PPW_SCOPE_PROGRAM,
                                      .is_level = request->is_level };
    unsigned supplied = 0;

    (void)lane;
    ppw_mutex_lock(&ppw_process.lock);
    for (uint32_t id = 0; id < ppw_process.head->tables[PPW_SPOOL_METERS].count; id++) {
        const struct ppw_spool_meter *known = ppw_definition(PPW_SPOOL_METERS, id);

        supplied += known->scope == PPW_SCOPE_PROGRAM;
        if (known->scope == PPW_SCOPE_PROGRAM && is_asked_for(known, request))
            request->id = id;
    }
    if (request->id == PPW_SPOOL_NONE && supplied < MOST_SUPPLIED &&
        (record.name = ppw_define_string(request->name, request->length)) != PPW_SPOOL_NONE)
        request->id = ppw_define(PPW_SPOOL_METERS, &record);
    ppw_mutex_unlock(&ppw_process.lock);
}

/* Fills in the note's counter and running total, which the thread keeps by the name's hash. */
static bool find_counter(struct ppw_lane *lane, struct request *request,
                         struct ppw_meter_note *note)
{
    uint64_t hash = ppw_text_hash(request->name, request->length);
    struct ppw_amounts *known =
        ppw_meter_amounts(lane, PPW_COUNTER_METER_NAME, 0, hash, request->is_level);

    if (known && !known->most) {
        ppw_aside(lane, define, request);
        known->most = (int64_t)request->id + 1;
    }
    if (!known || known->most - 1 == PPW_SPOOL_NONE)
        return false;
    note->id = (uint32_t)(known->most - 1);
    note->total = (uint64_t)known->sums[0] + note->amount;
    known->sums[0] = (int64_t)note->total;
    return true;
}

/* The caller may be throttled, so the amount goes where a mark would hang. */
static void find_place(struct ppw_lane *lane, const uintptr_t *slot, struct ppw_meter_note *note,
                       uint64_t sites[MOST_SITES])
{
    struct ppw_call call = ppw_operation_call(lane, (uintptr_t)&place_label, &place_label, slot);
    uint32_t id = ppw_tree_node(lane, &call, lane->thread.last_ticks);

    note->node = ppw_lane_top(lane)->node;
    if (!id)
        return;
    lane->nodes[id].kind = PPW_NODE_PLACE;
    if (lane->nodes[id].parent == lane->nodes[id].key_scope)
        return;
    note->node = lane->nodes[id].parent;
    for (uint32_t above = note->node;
         lane->nodes[above].kind == PPW_NODE_UNTIMED && above != lane->nodes[id].key_scope &&
         note->site_count < MOST_SITES;
         above = lane->nodes[above].parent)
        sites[MOST_SITES - ++note->site_count] = lane->nodes[above].site;
    note->sites = sites + MOST_SITES - note->site_count;
}

void ppw_user_counter(const char *name, size_t length, int64_t amount, int is_level,
                      const uintptr_t *slot)
{
    struct ppw_lane *lane = ppw_operation_open(slot);
    struct request request = { name,
                               length < PPW_COUNTER_NAME_BYTES ? length : PPW_COUNTER_NAME_BYTES,
                               is_level, PPW_SPOOL_NONE };
    struct ppw_meter_note note = { .amount = (uint64_t)amount, .is_level = is_level };
    uint64_t sites[MOST_SITES];

    if (!lane)
        return;
    if (amount >= 0 && length && find_counter(lane, &request, &note)) {
        find_place(lane, slot, &note, sites);
        ppw_meter_note(lane, &note,
                       lane->ops || ppw_process.settings.interval_ns ? ppw_ticks() : 0);
    } else {
        ppw_trouble(PPW_TROUBLE_SUPPLIED);
    }
    ppw_lane_close(lane);
    ppw_operation_end(slot);
}
