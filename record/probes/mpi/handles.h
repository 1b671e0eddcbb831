/* A hash table from MPI's handles to our records, and the lock for all that a shim keeps. */
#pragma once

#include "record/probes/mpi/handlers.h"

#include <sched.h>

struct ppw_mpi_handle {
    uintptr_t key;
    void *value; /* NULL in an empty entry */
};

/* A zeroed one is empty. Needs the lock. */
struct ppw_mpi_handles {
    struct ppw_mpi_handle *entries;
    uint32_t mask, count;
};

static inline uint32_t ppw_mpi_handle_home(const struct ppw_mpi_handles *table, uintptr_t key)
{
    return (uint32_t)(key * UINT64_C(0x9e3779b97f4a7c15) >> 32) & table->mask;
}

static inline struct ppw_mpi_handle *ppw_mpi_handle_place(const struct ppw_mpi_handles *table,
                                                          uintptr_t key)
{
    uint32_t at = ppw_mpi_handle_home(table, key);

    while (table->entries[at].value && table->entries[at].key != key)
        at = (at + 1) & table->mask;
    return &table->entries[at];
}

static inline void *ppw_mpi_handle_get(const struct ppw_mpi_handles *table, uintptr_t key)
{
    return table->count ? ppw_mpi_handle_place(table, key)->value : NULL;
}

/* The key's entry, in which the caller must leave a value; or NULL if memory is short. */
struct ppw_mpi_handle *ppw_mpi_handle_add(struct ppw_mpi_handles *table, uintptr_t key);
/* Returns the value that the key had. */
void *ppw_mpi_handle_remove(struct ppw_mpi_handles *table, uintptr_t key);

/* Zeroed memory for free(), or NULL and a notice. */
void *ppw_mpi_allocate(size_t count, size_t size);

extern __attribute__((visibility("hidden"))) bool ppw_mpi_is_locked;

/* Never held across a call of MPI. */
static inline void ppw_mpi_hold(void)
{
    while (PPW_UNLIKELY(ppw_mpi.is_threaded) &&
           __atomic_test_and_set(&ppw_mpi_is_locked, __ATOMIC_ACQUIRE))
        sched_yield();
}

static inline void ppw_mpi_release(void)
{
    __atomic_clear(&ppw_mpi_is_locked, __ATOMIC_RELEASE);
}
