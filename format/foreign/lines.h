/* Reads a text file in lines, with what format/foreign/text.h says of its forms. */
#pragma once

#include <glib.h>
#include <stdbool.h>
#include <stdint.h>

/* Used so:
 *
 *     while (ppw_lines_next(lines, &line))
 *         if (!parse(line.text))
 *             return ppw_lines_fail(lines, error, "a count is expected");
 *     return ppw_lines_finish(lines, error);
 */
typedef struct ppw_lines ppw_lines;

#define PPW_LINE_MAX_BYTES (4 << 20)

struct ppw_line {
    char *text; /* ends with a NUL in place of \n; may be changed; lasts until the next line */
    size_t size;
    bool is_unended; /* the last one, with no \n: the file may have been cut here */
};

ppw_lines *ppw_lines_open(const char *path, GError **error);
/* False at the end, and on a failure: a damaged gzip stream, a NUL byte, too long a line. */
bool ppw_lines_next(ppw_lines *lines, struct ppw_line *line);
/* Reports the failure that stopped ppw_lines_next(), if one did. */
bool ppw_lines_finish(ppw_lines *lines, GError **error);
/* Of the line given last, from 1. */
int64_t ppw_lines_number(const ppw_lines *lines);
/* Sets "PATH, line N: ..." and is false. */
bool ppw_lines_fail(const ppw_lines *lines, GError **error, const char *format, ...)
    G_GNUC_PRINTF(3, 4);
void ppw_lines_close(ppw_lines *lines);
G_DEFINE_AUTOPTR_CLEANUP_FUNC(ppw_lines, ppw_lines_close)

/* Of digits alone, up to INT64_MAX. */
static inline bool ppw_parse_count(const char *text, int64_t *value)
{
    if (!*text)
        return false;
    for (*value = 0; g_ascii_isdigit(*text); text++)
        if (__builtin_mul_overflow(*value, 10, value) ||
            __builtin_add_overflow(*value, *text - '0', value))
            return false;
    return !*text;
}
