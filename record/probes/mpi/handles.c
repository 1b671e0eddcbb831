#include "record/probes/mpi/handles.h"

#include <stdlib.h>

#define FIRST_ENTRIES 64
#define ENTRIES_FOR_EACH 4

bool ppw_mpi_is_locked;

void *ppw_mpi_allocate(size_t count, size_t size)
{
    void *memory = calloc(count ? count : 1, size);

    if (!memory)
        ppw_probe_trouble(PPW_TROUBLE_MPI_MEMORY);
    return memory;
}

static __attribute__((noinline)) bool grow(struct ppw_mpi_handles *table)
{
    size_t size = table->entries ? (size_t)table->mask + 1 : 0;
    struct ppw_mpi_handles larger = { .mask = size ? 2 * table->mask + 1 : FIRST_ENTRIES - 1,
                                      .count = table->count };

    larger.entries = ppw_mpi_allocate((size_t)larger.mask + 1, sizeof *larger.entries);
    if (!larger.entries)
        return false;
    for (size_t i = 0; i < size; i++)
        if (table->entries[i].value)
            *ppw_mpi_handle_place(&larger, table->entries[i].key) = table->entries[i];
    free(table->entries);
    *table = larger;
    return true;
}

struct ppw_mpi_handle *ppw_mpi_handle_add(struct ppw_mpi_handles *table, uintptr_t key)
{
    if (table->count >= table->mask / ENTRIES_FOR_EACH && !grow(table))
        return NULL;

    struct ppw_mpi_handle *entry = ppw_mpi_handle_place(table, key);

    table->count += !entry->value;
    entry->key = key;
    return entry;
}

/* Later entries move back over the hole, so that searches stay as short as if it never was. */
void *ppw_mpi_handle_remove(struct ppw_mpi_handles *table, uintptr_t key)
{
    struct ppw_mpi_handle *entries = table->entries;
    uint32_t hole = table->count ? (uint32_t)(ppw_mpi_handle_place(table, key) - entries) : 0;
    void *value = table->count ? entries[hole].value : NULL;

    if (!value)
        return NULL;
    for (uint32_t at = (hole + 1) & table->mask; entries[at].value; at = (at + 1) & table->mask) {
        uint32_t home = ppw_mpi_handle_home(table, entries[at].key);

        if (((at - home) & table->mask) >= ((at - hole) & table->mask)) {
            entries[hole] = entries[at];
            hole = at;
        }
    }
    entries[hole].value = NULL;
    table->count--;
    return value;
}
