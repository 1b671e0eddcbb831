/* Writes self-contained HTML: one table's page, or the parts of a longer one. */
#pragma once

#include "viz/export.h"

void ppw_write_html(FILE *out, const struct ppw_table *table, const struct ppw_export *export);

/* From the doctype to the page's heading, and then what closes the page. */
void ppw_html_begin(FILE *out, const struct ppw_export *export);
void ppw_html_end(FILE *out);

/* An element that holds text of any bytes. `opening` is its name, perhaps with attributes. */
void ppw_html_element(FILE *out, const char *opening, const char *text);
/* With `told`, a set of strings that it owns, leaves out those in it and adds the others. */
void ppw_html_notices(FILE *out, const struct ppw_table *table, GHashTable *told);
void ppw_html_charts(FILE *out, const struct ppw_table *table, const struct ppw_export *export);

struct ppw_html_links {
    /* The id of the element that shows a line, as a new string, or NULL. */
    char *(*anchor)(void *data, struct ppw_source source);
    void *data;
};

/* `links` may be NULL. */
void ppw_html_table(FILE *out, const struct ppw_table *table,
                    const struct ppw_write_options *options, const struct ppw_html_links *links);
