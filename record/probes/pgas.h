/* What the probes of OpenSHMEM and UPC share. */
#pragma once

#include "record/probes/probe.h"

/* Defines a group of evenly spaced nodes, which is nothing but its members. 0 on failure. */
static inline uint32_t ppw_spaced_group(uint32_t first, uint32_t count, uint32_t step,
                                        const char *name)
{
    const uint64_t identity = UINT64_C(0x50474153); /* "PGAS" */
    uint32_t *nodes = ppw_memory_map(count * sizeof *nodes), group = 0;

    for (uint32_t i = 0; nodes && i < count; i++)
        nodes[i] = first + i * step;
    if (nodes)
        group = ppw_probe_group(identity, nodes, count, name);
    ppw_memory_unmap(nodes, count * sizeof *nodes);
    return group;
}

/* Notes an allocation in the global address space, for the profile and the trace. */
static inline void ppw_array_allocated(const struct ppw_operation *operation,
                                       enum ppw_array_kind kind, uint64_t address, uint64_t blocks,
                                       uint64_t block_bytes)
{
    const uint64_t args[] = { address, blocks * block_bytes, block_bytes };

    ppw_probe_add(operation, PPW_COUNTER_ARRAY, block_bytes, PPW_SPOOL_ARRAY(kind, blocks),
                  &(struct ppw_amounts){ .sums = { 1 } });
    ppw_probe_event(operation, PPW_EVENT_ALLOCATE, args, PPW_LENGTH(args), NULL);
}
