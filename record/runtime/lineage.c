#include "record/runtime/lineage.h"

#include "record/runtime/tree.h"

/* The second key in a lane's map is a node's kind, or this for the way back from a node. */
#define FROM_NODE UINT64_MAX
/* A longer path keeps its inner end. */
#define MAX_LENGTH 512

static struct ppw_map
    interned; /* under the process's lock; it names no spool, so a fork keeps it */

struct request {
    const struct ppw_lineage *lineage;
    uint32_t node;
};

static const struct ppw_lineage *intern(const struct ppw_lineage *wanted)
{
    uint64_t call = wanted->identity * PPW_HASH_FIRST + wanted->caller;
    struct ppw_lineage *kept = (void *)ppw_map_get(&interned, (uintptr_t)wanted->parent, call);

    if (!kept && (kept = ppw_memory_keep(sizeof *kept))) {
        *kept = *wanted;
        ppw_map_set(&interned, (uintptr_t)wanted->parent, call, (uintptr_t)kept);
    }
    return kept;
}

static void describe(struct ppw_lane *lane, void *argument)
{
    struct request *request = argument;
    uint32_t path[MAX_LENGTH], length = 0;

    for (uint32_t id = request->node; id && length < MAX_LENGTH; id = lane->nodes[id].parent)
        path[length++] = id;
    ppw_mutex_lock(&ppw_process.lock);
    while (length) {
        const struct ppw_spool_node *node = &lane->nodes[path[--length]];
        const struct ppw_callee *callee = lane->tallies[node->tally].callee;

        request->lineage =
            intern(&(struct ppw_lineage){ request->lineage, callee->identity, node->caller,
                                          callee->label.name ? &callee->label : NULL });
    }
    ppw_mutex_unlock(&ppw_process.lock);
    if (request->lineage)
        ppw_map_set(&lane->lineages, request->node, FROM_NODE, (uintptr_t)request->lineage);
}

const struct ppw_lineage *ppw_lineage_of(struct ppw_lane *lane, uint32_t node)
{
    struct request request = { (void *)ppw_map_get(&lane->lineages, node, FROM_NODE), node };

    if (!request.lineage)
        ppw_aside(lane, describe, &request);
    return request.lineage;
}

static void inherit(struct ppw_lane *lane, void *argument)
{
    struct request *request = argument;
    const struct ppw_lineage *path[MAX_LENGTH];
    uint32_t length = 0;

    for (const struct ppw_lineage *step = request->lineage; step; step = step->parent)
        path[length++] = step;
    while (length) {
        const struct ppw_lineage *step = path[--length];
        enum ppw_node_kind kind = length ? PPW_NODE_INHERITED : PPW_NODE_TIMED;
        uint32_t id = (uint32_t)ppw_map_get(&lane->lineages, (uintptr_t)step, kind);

        if (!id && (id = ppw_tree_inherit(lane, request->node, step, kind)))
            ppw_map_set(&lane->lineages, (uintptr_t)step, kind, id);
        request->node = id;
    }
}

uint32_t ppw_lineage_node(struct ppw_lane *lane, const struct ppw_lineage *lineage)
{
    struct request request = { lineage, (uint32_t)ppw_map_get(&lane->lineages, (uintptr_t)lineage,
                                                              PPW_NODE_TIMED) };

    if (!request.node && !lane->is_tree_frozen)
        ppw_aside(lane, inherit, &request);
    return request.node;
}
