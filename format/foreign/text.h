/* Reads a text file as people save it: gzipped or not, UTF-8 or UTF-16 with a byte order mark,
 * with any line ends. What comes out has no mark, is never UTF-16, and ends its lines with \n.
 * Other bytes pass unchanged, so it need not be valid UTF-8. */
#pragma once

#include <glib.h>
#include <stdbool.h>
#include <stdint.h>

/* In pieces. */
typedef struct ppw_text ppw_text;

ppw_text *ppw_text_open(const char *path, GError **error);
/* Gives a number of bytes, 0 at the end, or -1. `size` is at least 4. Any piece may be short. */
long ppw_text_read(ppw_text *text, char *buffer, unsigned size, GError **error);
void ppw_text_close(ppw_text *text);
G_DEFINE_AUTOPTR_CLEANUP_FUNC(ppw_text, ppw_text_close)

/* Fills `head` as far as the file goes or can be read, and gives the number of bytes. */
size_t ppw_text_head(const char *path, char *head, size_t size);

/* In lines:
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
