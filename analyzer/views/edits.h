/* Passages of source snapshots, such as a function's body, and the edits between two of them. */
#pragma once

#include "analyzer/views/source_diff.h"

/* Keeps the texts that it has read. For one thread. */
typedef struct ppw_library ppw_library;

ppw_library *ppw_library_new(GCancellable *cancellable);
void ppw_library_free(ppw_library *library);
G_DEFINE_AUTOPTR_CLEANUP_FUNC(ppw_library, ppw_library_free)

/* Whole lines of a text that the library keeps. */
struct ppw_passage {
    const struct ppw_listing *listing;
    uint32_t before, count;
};

/* Line `nth` of the passage, from 0, without its line end. */
char *ppw_passage_line(const struct ppw_passage *passage, uint32_t nth);

typedef struct ppw_edit {
    struct ppw_passage sides[PPW_SIDES];
    GArray *hunks; /* counted from the passages' starts; NULL if a side has no text */
} ppw_edit;

void ppw_edit_clear(struct ppw_edit *edit);
G_DEFINE_AUTO_CLEANUP_CLEAR_FUNC(ppw_edit, ppw_edit_clear)

/* Between the definitions that start at two sources, or with `whole`, between their files. */
bool ppw_find_edit(ppw_library *library, struct ppw_source base, struct ppw_source changed,
                   bool whole, struct ppw_edit *edit, GError **error);
/* A whole file against nothing on the other side. */
bool ppw_find_lone_file(ppw_library *library, struct ppw_source file, int side,
                        struct ppw_edit *edit, GError **error);
/* A new string: "3 added, 1 removed" or "same". NULL without hunks. */
char *ppw_sum_up_edit(const struct ppw_edit *edit);
