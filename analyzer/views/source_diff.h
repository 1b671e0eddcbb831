/* How a source text differs between two runs, and which text of one run answers to the other's. */
#pragma once

#include "analyzer/views/runs.h"

enum {
    PPW_BASE,
    PPW_NEW,
    PPW_SIDES
};

/* Lines of the base that give way to lines of the new side. Either count may be 0. */
struct ppw_hunk {
    uint32_t before[PPW_SIDES]; /* how many lines precede it, so its first is before + 1 */
    uint32_t count[PPW_SIDES];
};

/* A new array of struct ppw_hunk, in order; the lines between them are equal. A change of line
 * ends or of the space before them is none. Any thread may call this. */
GArray *ppw_diff_texts(GBytes *base, GBytes *changed, GError **error);

/* The file of `other` whose path has the longest end in common with `path`, or PPW_NO_ID if none
 * has its name or two are as good. */
uint32_t ppw_counterpart_file(const char *path, const struct ppw_records *other);
