#include "record/runtime/tree.h"

#include "record/runtime/locate.h"
#include "record/runtime/route.h"
#include "record/runtime/stack.h"
#include "record/runtime/throttle.h"

#include <string.h>

#define FIRST_NODES 128
#define FIRST_TALLIES 128
/* Beyond this, a thread's new paths are told apart by their last call only. */
#define MAX_PATHS (1u << 20)
/* Calls that come by more routes than this, as through recursion or alloca, share the last node. */
#define MAX_ROUTES 64

static const struct ppw_label root_label =
    PPW_LABEL("(outside functions)", PPW_REGION_THREAD, PPW_CLASS_COMPUTE);
static const struct ppw_label overflow_label =
    PPW_LABEL("(other call paths)", PPW_REGION_OPERATION, PPW_CLASS_COMPUTE);

struct ppw_tally *ppw_tally_find(const struct ppw_lane *lane, uintptr_t identity)
{
    uintptr_t number = ppw_map_get(&lane->tally_ids, identity, 0);

    return number ? &lane->tallies[number - 1] : NULL;
}

static struct ppw_tally *tally_for(struct ppw_lane *lane, uintptr_t identity,
                                   const struct ppw_label *label)
{
    struct ppw_tally *tally = ppw_tally_find(lane, identity);
    uint32_t capacity = lane->tally_capacity ? lane->tally_capacity * 2 : FIRST_TALLIES;

    if (tally)
        return tally;
    if (!lane->tallies || lane->tally_count == lane->tally_capacity) {
        if (!ppw_memory_grow(&lane->tallies, lane->tally_capacity * sizeof *tally,
                             capacity * sizeof *tally))
            return NULL;
        lane->tally_capacity = capacity;
    }
    tally = &lane->tallies[lane->tally_count];
    ppw_mutex_lock(&ppw_process.lock);
    *tally = (struct ppw_tally){ .callee = ppw_define_callee(identity, label) };
    if (tally->callee)
        ppw_throttle_arm(tally);
    ppw_mutex_unlock(&ppw_process.lock);
    if (!tally->callee || !ppw_map_set(&lane->tally_ids, identity, 0, lane->tally_count + 1))
        return NULL;
    lane->tally_count++;
    return tally;
}

static uint32_t first_slot(const struct ppw_spool_node *node)
{
    return ppw_hash(node->key + node->key_scope, node->caller);
}

static void index_node(struct ppw_lane *lane, uint32_t id)
{
    uint32_t at = first_slot(&lane->nodes[id]);

    while (lane->index[at & lane->index_mask])
        at++;
    lane->index[at & lane->index_mask] = id;
}

/* The index stays at most a quarter full, since a second probe is a mispredicted branch. */
static bool make_room(struct ppw_lane *lane)
{
    size_t count = lane->thread.nodes.count, room = count < FIRST_NODES ? FIRST_NODES : count * 2;

    if ((count + 1) * sizeof *lane->nodes > lane->node_space.size) {
        if (!ppw_spool_grow(&lane->node_space, room * sizeof *lane->nodes,
                            &lane->thread.nodes.offset))
            return false;
        lane->nodes = lane->node_space.memory;
    }
    if (count * 4 < lane->index_mask)
        return true;

    size_t slots = lane->index ? ((size_t)lane->index_mask + 1) * 2 : FIRST_NODES * 8;
    uint32_t *index = ppw_memory_map(slots * sizeof *index);

    if (!index)
        return false;
    ppw_memory_unmap(lane->index, slots / 2 * sizeof *index);
    lane->index = index;
    lane->index_mask = (uint32_t)slots - 1;
    for (uint32_t id = 1; id < count; id++)
        if (lane->nodes[id].key)
            index_node(lane, id);
    return true;
}

static uint32_t freeze(struct ppw_lane *lane)
{
    if (!lane->is_tree_frozen)
        ppw_trouble(PPW_TROUBLE_DISK_PROFILE);
    lane->is_tree_frozen = true;
    return 0;
}

static uint32_t append(struct ppw_lane *lane, struct ppw_spool_node node)
{
    uint32_t id = (uint32_t)lane->thread.nodes.count;

    if (lane->is_tree_frozen || !make_room(lane))
        return freeze(lane);
    node.min = UINT64_MAX;
    node.scope = node.scope ? node.scope : id;
    lane->nodes[id] = node;
    __atomic_store_n(&lane->thread.nodes.count, id + 1, __ATOMIC_RELEASE);
    if (id)
        index_node(lane, id);
    return id;
}

/* Appends a node that has its keys, kind and parent, for a call of `tally`'s region. */
static uint32_t append_call(struct ppw_lane *lane, struct ppw_spool_node node,
                            const struct ppw_tally *tally)
{
    uint8_t op[PPW_VARINT_MAX_BYTES] = { 0 };

    if (!tally || lane->is_tree_frozen)
        return freeze(lane);
    ppw_mutex_lock(&ppw_process.lock);
    node.site = ppw_define_site(tally->callee, node.caller ? node.caller - 1 : 0);
    ppw_mutex_unlock(&ppw_process.lock);
    if (node.site == PPW_SPOOL_NONE)
        return freeze(lane);
    node.op = (uint32_t)(ppw_varint_put(op, PPW_EVENT_ENTER + node.site) - op) << 24;
    node.op |= op[0] | op[1] << 8 | op[2] << 16;
    node.tally = (uint32_t)(tally - lane->tallies);
    if (lane->overflow_node && node.parent == lane->overflow_node)
        node.scope = lane->overflow_node;
    for (uint32_t above = node.parent; above && !node.scope; above = lane->nodes[above].parent) {
        if (lane->nodes[above].tally == node.tally && !tally->callee->is_plumbing)
            node.scope = lane->nodes[above].scope;
#ifdef PPW_STATIC
        /* No module marks the plumbing between constructs. The packer folds what is the program's.
         */
        if (!tally->callee->label.name &&
            lane->tallies[lane->nodes[above].tally].callee->label.runs_program)
            break;
#endif
    }
    return append(lane, node);
}

static uint32_t append_label(struct ppw_lane *lane, const struct ppw_label *label)
{
    struct ppw_spool_node node = { .key = (uintptr_t)label, .kind = PPW_NODE_TIMED };

    return append_call(lane, node, tally_for(lane, node.key, label));
}

bool ppw_tree_begin(struct ppw_lane *lane)
{
    if (lane->index)
        memset(lane->index, 0, ((size_t)lane->index_mask + 1) * sizeof *lane->index);
    ppw_map_clear(&lane->tally_ids);
    ppw_map_clear(&lane->lineages);
    lane->tally_count = lane->route_steps = lane->overflow_node = 0;
    lane->is_tree_frozen = false;
    lane->thread.nodes.count = 0;
    append_label(lane, &root_label);
    return !lane->is_tree_frozen;
}

/* Where a new path below `scope` goes. */
static uint32_t bounded(struct ppw_lane *lane, uint32_t scope)
{
    if (lane->thread.nodes.count >= MAX_PATHS && !lane->overflow_node) {
        ppw_trouble(PPW_TROUBLE_TREE_LIMIT);
        lane->overflow_node = append_label(lane, &overflow_label);
    }
    return lane->overflow_node ? lane->overflow_node : scope;
}

uint32_t ppw_tree_untimed(struct ppw_lane *lane, uint32_t parent, struct ppw_chain_link link)
{
    struct ppw_spool_node node = { .key = link.function,
                                   .caller = link.caller,
                                   .kind = PPW_NODE_UNTIMED,
                                   .parent = lane->nodes[parent].scope };
    uint32_t id = ppw_tree_find(lane, PPW_KEY_SCOPE(node.kind, node.parent), node.key, node.caller);

    if (id)
        return id;
    node.parent = bounded(lane, node.parent);
    node.key_scope = PPW_KEY_SCOPE(node.kind, node.parent);
    id = ppw_tree_find(lane, node.key_scope, node.key, node.caller);
    if (!id)
        id = append_call(lane, node, tally_for(lane, link.function, NULL));
    return id ? id : parent;
}

uint32_t ppw_tree_inherit(struct ppw_lane *lane, uint32_t parent, const struct ppw_lineage *call,
                          enum ppw_node_kind kind)
{
    /* Under a scope that no search asks for. */
    struct ppw_spool_node node = { .key = call->identity,
                                   .caller = call->caller,
                                   .key_scope = PPW_KEY_SCOPE(PPW_NODE_LINE, 1 + parent),
                                   .kind = kind,
                                   .parent = lane->nodes[parent].scope };

    return append_call(lane, node, tally_for(lane, call->identity, call->label));
}

uint32_t ppw_tree_hits(struct ppw_lane *lane, uint32_t landed, uint32_t charged)
{
    struct ppw_spool_node node = { .key = 1,
                                   .caller = charged,
                                   .charged = charged,
                                   .key_scope = PPW_KEY_SCOPE(PPW_NODE_HITS, landed),
                                   .kind = PPW_NODE_HITS,
                                   .parent = landed };
    uint32_t id = ppw_tree_find(lane, node.key_scope, node.key, node.caller);

    return id ? id : append(lane, node);
}

uint32_t ppw_tree_line(struct ppw_lane *lane, uintptr_t address)
{
    struct ppw_spool_node node = { .key = address,
                                   .caller = address + 1,
                                   .kind = PPW_NODE_LINE,
                                   .key_scope = PPW_KEY_SCOPE(PPW_NODE_LINE, 0) };
    uint32_t id = ppw_tree_find(lane, node.key_scope, node.key, node.caller);

    if (id)
        return id;
    return append_call(lane, node,
                       tally_for(lane, ppw_unwind_function(&lane->scratch->rules, address), NULL));
}

void ppw_tree_forget(struct ppw_lane *lane, uintptr_t begin, uintptr_t end)
{
    for (uint32_t id = 1; id < lane->thread.nodes.count; id++) {
        struct ppw_spool_node *node = &lane->nodes[id];

        if (node->kind != PPW_NODE_HITS &&
            (node->key - begin < end - begin || node->caller - begin < end - begin))
            node->key = 0;
    }
    ppw_map_forget(&lane->tally_ids, begin, end);
    ppw_map_clear(&lane->lineages);
}

/* Also counts the nodes that differ only in their route. */
static uint32_t find_timed(const struct ppw_lane *lane, const struct ppw_call *call,
                           unsigned *routes)
{
    uint32_t scope = lane->nodes[ppw_lane_top(lane)->node].scope, id;

    *routes = 0;
    for (uint32_t at = ppw_hash(call->key + scope, call->caller);
         (id = lane->index[at & lane->index_mask]); at++) {
        const struct ppw_spool_node *node = &lane->nodes[id];

        if (!ppw_node_is(node, scope, call->key, call->caller))
            continue;
        if (!node->route || ppw_route_holds(lane, node->route, call->stack))
            return id;
        ++*routes;
    }
    return lane->overflow_node ? ppw_tree_find(lane, lane->overflow_node, call->key, call->caller)
                               : 0;
}

uint32_t ppw_tree_find_call(const struct ppw_lane *lane, const struct ppw_call *call)
{
    unsigned routes;

    return find_timed(lane, call, &routes);
}

struct request {
    const struct ppw_call *call;
    uint64_t now;
    uint32_t id;
    unsigned routes;
};

static void create_timed(struct ppw_lane *lane, void *argument)
{
    struct request *request = argument;
    const struct ppw_call *call = request->call;
    uintptr_t identity =
        call->label ? call->key : ppw_unwind_function(&lane->scratch->rules, call->key);
    struct ppw_tally *tally = tally_for(lane, identity, call->label);

    lane->thread.is_instrumented |= !call->label;
    if (tally && ppw_callee_is_throttled(tally->callee)) {
        ppw_throttle_silence_entry(lane, call);
        return;
    }

    struct ppw_location place = ppw_locate_call(lane, call);

    if (place.depth < lane->thread.depth && !call->is_resumed) {
        ppw_stack_cut(lane, place.depth, request->now);
        if ((request->id = find_timed(lane, call, &request->routes)))
            return;
        place = ppw_locate_call(lane, call); /* cutting may have used the chain's room */
    }

    const struct ppw_spool_frame *top = ppw_lane_top(lane);
    struct ppw_spool_node node = { .key = call->key,
                                   .caller = call->caller,
                                   .kind = PPW_NODE_TIMED };

    node.parent = node.key_scope = bounded(lane, lane->nodes[top->node].scope);
    if (place.count && !lane->overflow_node) {
        node.route = request->routes < MAX_ROUTES ? ppw_route_keep(lane, call, place.count) : 0;
        while (place.count)
            node.parent = ppw_tree_untimed(lane, node.parent, lane->scratch->chain[--place.count]);
        node.parent = lane->nodes[node.parent].scope;
    }
    if ((tally = ppw_tally_find(lane, identity)))
        tally->is_timed = true;
    request->id = append_call(lane, node, tally);
}

/* Growing the spool may wait for the disk, which is no fault of the function being called. */
static void create_and_charge(struct ppw_lane *lane, void *argument)
{
    const struct ppw_call *call = ((struct request *)argument)->call;
    uint64_t start = ppw_ticks();

    create_timed(lane, argument);
    if (!call->label && !call->is_resumed && !lane->is_replaying)
        ppw_stack_charge_if_long(lane, start);
}

uint32_t ppw_tree_node(struct ppw_lane *lane, const struct ppw_call *call, uint64_t now)
{
    struct request request = { .call = call, .now = now };

    request.id = find_timed(lane, call, &request.routes);
    if (!request.id && !lane->is_tree_frozen)
        ppw_aside(lane, create_and_charge, &request);
    return request.id;
}
