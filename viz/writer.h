/* Writes a table as text, CSV or JSON. Detail rows are left out. */
#pragma once

#include "viz/order.h"

#include <stdio.h>

struct ppw_write_options {
    const struct ppw_order *order;
    uint32_t top;     /* text stops at this many rows and says so; 0 for all */
    unsigned width;   /* text shortens names to fit these columns; 0 for never */
    GHashTable *told; /* text skips the notices in this set, and adds the others; or NULL */
};

/* The caller finds a failed write with ferror(). */
typedef void ppw_write_function(FILE *out, const struct ppw_table *table,
                                const struct ppw_write_options *options);

ppw_write_function ppw_write_text, ppw_write_csv, ppw_write_json;

/* Their parts, for viz/pieces.h. `rows` are uint32_t, and `lead` goes before the first. */
void ppw_write_csv_head(FILE *out, const struct ppw_table *table);
void ppw_write_csv_rows(FILE *out, const struct ppw_table *table, const GArray *rows);
void ppw_write_json_head(FILE *out, const struct ppw_table *table);
void ppw_write_json_rows(FILE *out, const struct ppw_table *table, const GArray *rows,
                         const char *lead);
void ppw_write_json_end(FILE *out, const struct ppw_table *table);

/* The notices as lines of text. CSV has no place for them, so its caller shows them elsewhere. */
void ppw_write_notices(FILE *out, const struct ppw_table *table);

/* Cuts a longer list from ppw_order_list() down to the `top` rows that matter most. */
void ppw_keep_top_rows(const struct ppw_table *table, GArray *rows, uint32_t top);
