/* A thread's call tree. */
#pragma once

#include "record/runtime/lineage.h"

#define PPW_KEY_SCOPE(kind, scope) ((uint32_t)(kind) << 30 | (scope))

static inline bool ppw_node_is(const struct ppw_spool_node *node, uint32_t key_scope, uintptr_t key,
                               uintptr_t caller)
{
    return node->key == key && node->caller == caller && node->key_scope == key_scope;
}

/* The first such node, or 0. If it has a route, there may be others with other routes. */
static inline uint32_t ppw_tree_find(const struct ppw_lane *lane, uint32_t key_scope, uintptr_t key,
                                     uintptr_t caller)
{
    for (uint32_t at = ppw_hash(key + key_scope, caller);; at++) {
        uint32_t id = lane->index[at & lane->index_mask];

        if (PPW_LIKELY(ppw_node_is(&lane->nodes[id], key_scope, key, caller)) || !id)
            return id;
    }
}

/* The existing node for a call from the innermost frame, by its route; or 0. */
uint32_t ppw_tree_find_call(const struct ppw_lane *lane, const struct ppw_call *call);

/* The timed node for a call from the innermost frame, or 0 if the call is not to be timed. It may
 * find that frames have ended unseen, and close them. */
uint32_t ppw_tree_node(struct ppw_lane *lane, const struct ppw_call *call, uint64_t now);

/* All below runs aside. */

/* Starts an empty tree, with the root's frame open. */
bool ppw_tree_begin(struct ppw_lane *lane);
/* The untimed node for a function that `parent` called, or `parent` if there is no room. */
uint32_t ppw_tree_untimed(struct ppw_lane *lane, uint32_t parent, struct ppw_chain_link link);
/* A new node for a call that another thread made, or 0 if there is no room. */
uint32_t ppw_tree_inherit(struct ppw_lane *lane, uint32_t parent, const struct ppw_lineage *call,
                          enum ppw_node_kind kind);
/* The counters of samples, or 0 if there is no room. */
uint32_t ppw_tree_hits(struct ppw_lane *lane, uint32_t landed, uint32_t charged);
uint32_t ppw_tree_line(struct ppw_lane *lane, uintptr_t address);
void ppw_tree_forget(struct ppw_lane *lane, uintptr_t begin, uintptr_t end);

struct ppw_tally *ppw_tally_find(const struct ppw_lane *lane, uintptr_t identity);
