/* Recognises functions and call paths across runs, although lines move and checkouts differ. */
#pragma once

#include "analyzer/views/runs.h"

/* A function, or a chain of them. A parent precedes its children. */
struct ppw_entry {
    const char *name;
    uint32_t parent; /* PPW_NO_ID at the top, where a thread's root stands beside what it calls */
    enum ppw_region_class class;
    struct ppw_source source; /* the definition in the last run that has it */
};

typedef struct ppw_lineup {
    GArray *entries;
    GHashTable *places;
    bool by_path;
} ppw_lineup;

/* `runs` are of const struct ppw_input_run, and outlive the result. */
ppw_lineup *ppw_lineup_new(const GPtrArray *runs, bool by_path);
void ppw_lineup_free(ppw_lineup *lineup);
G_DEFINE_AUTOPTR_CLEANUP_FUNC(ppw_lineup, ppw_lineup_free)

/* The entry of each path of one of the runs. */
const uint32_t *ppw_lineup_places(const ppw_lineup *lineup, const struct ppw_input_run *run);
/* Adds an entry that no path leads to. */
uint32_t ppw_lineup_add(ppw_lineup *lineup, const char *name, enum ppw_region_class class);
/* The names from the top down to the entry, joined by ';'. */
char *ppw_lineup_path(const ppw_lineup *lineup, uint32_t entry);

static inline const struct ppw_entry *ppw_lineup_entry(const ppw_lineup *lineup, uint32_t entry)
{
    return &g_array_index(lineup->entries, struct ppw_entry, entry);
}
