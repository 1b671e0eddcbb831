/* Cells as people read them, the same in a terminal, a window and a chart.
 * Everything appended here is valid UTF-8 on one line, with no control character. */
#pragma once

#include "viz/table.h"

/* Scaled units and marks: "~1.25 ms", ">=10,000", "97.5%". Null gives "-". */
void ppw_format_cell(GString *out, const struct ppw_cell *cell);
/* The same for any column, PPW_TYPE_PATH included. */
void ppw_format_table_cell(GString *out, const struct ppw_table *table, uint32_t row,
                           uint32_t column);
void ppw_format_duration(GString *out, int64_t ns);
/* Any bytes. Control characters become visible escapes. */
void ppw_format_text(GString *out, const char *text);
/* The same, but the control characters in `kept` stay as they are. */
void ppw_format_text_keeping(GString *out, const char *text, const char *kept);
/* As ppw_format_text(), in at most `width` terminal columns. A C++ name gives up its innermost
 * template arguments and parameters first, then its outer scopes, and then its middle. */
void ppw_format_name(GString *out, const char *name, unsigned width);
/* For scripts: a cell that is neither null nor text, with no unit or mark. */
void ppw_format_raw_number(GString *out, const struct ppw_cell *cell);
/* The terminal columns that formatted text takes. */
unsigned ppw_text_width(const char *text);
