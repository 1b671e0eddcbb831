/* Splits the pieces of a text into lines where they lie. */
#include "format/foreign/lines.h"

#include "format/foreign/importer.h"
#include "format/foreign/text.h"

#include <inttypes.h>

#define BYTE_ORDER_MARK "\xef\xbb\xbf" /* of a later file, where several were joined */
#define PIECE_BYTES (128 << 10)        /* stays in the cache between the passes over it */

struct ppw_lines {
    char *next, *end; /* what is read but not yet given */
    char *buffer;     /* only the pages that the longest line needs are ever touched */
    int64_t number;
    bool is_drained, met_nul;
    char *path;
    ppw_text *text;
    GError *failure;
};

ppw_lines *ppw_lines_open(const char *path, GError **error)
{
    ppw_text *text = ppw_text_open(path, error);
    ppw_lines *lines = text ? g_new0(ppw_lines, 1) : NULL;

    if (lines) {
        lines->path = g_strdup(path);
        lines->text = text;
        lines->next = lines->end = lines->buffer = g_malloc(PPW_LINE_MAX_BYTES + PIECE_BYTES + 1);
    }
    return lines;
}

void ppw_lines_close(ppw_lines *lines)
{
    if (!lines)
        return;
    ppw_text_close(lines->text);
    g_clear_error(&lines->failure);
    g_free(lines->buffer);
    g_free(lines->path);
    g_free(lines);
}

/* Reads on until the line at `next` ends, and gives that place; NULL if it never does. */
static char *read_to_line_end(ppw_lines *lines)
{
    size_t kept = lines->end - lines->next;
    char *found = NULL;

    lines->next = memmove(lines->buffer, lines->next, kept);
    lines->end = lines->next + kept;
    while (!found && !lines->is_drained && lines->end - lines->next <= PPW_LINE_MAX_BYTES) {
        char *piece = lines->end;
        long got = ppw_text_read(lines->text, piece, PIECE_BYTES, &lines->failure);
        size_t sound = got > 0 ? strnlen(piece, got) : 0;

        lines->met_nul = (long)sound < got;
        lines->is_drained = got <= 0 || lines->met_nul;
        lines->end += sound;
        found = memchr(piece, '\n', sound);
    }
    if (lines->failure)
        return NULL;

    bool is_long = (found ? found : lines->end) - lines->next > PPW_LINE_MAX_BYTES;

    if (!is_long && (found || !lines->met_nul))
        return found;
    lines->number++;
    lines->is_drained = true;
    lines->end = lines->next;
    if (is_long)
        ppw_lines_fail(lines, &lines->failure, "it is longer than the limit of %d MiB",
                       PPW_LINE_MAX_BYTES >> 20);
    else
        ppw_lines_fail(lines, &lines->failure, "it holds a NUL byte, which no text does");
    return NULL;
}

bool ppw_lines_next(ppw_lines *lines, struct ppw_line *line)
{
    char *stop = memchr(lines->next, '\n', lines->end - lines->next);

    line->is_unended = !stop && !(stop = read_to_line_end(lines));
    if (line->is_unended) {
        if (lines->failure || lines->next == lines->end)
            return false;
        stop = lines->end++;
    }
    *stop = '\0';
    if (G_UNLIKELY(*lines->next == *BYTE_ORDER_MARK) &&
        g_str_has_prefix(lines->next, BYTE_ORDER_MARK))
        lines->next += strlen(BYTE_ORDER_MARK);
    line->text = lines->next;
    line->size = stop - lines->next;
    lines->next = stop + 1;
    lines->number++;
    return true;
}

bool ppw_lines_finish(ppw_lines *lines, GError **error)
{
    if (lines->failure)
        g_propagate_error(error, g_error_copy(lines->failure));
    return !lines->failure;
}

int64_t ppw_lines_number(const ppw_lines *lines)
{
    return lines->number;
}

bool ppw_lines_fail(const ppw_lines *lines, GError **error, const char *format, ...)
{
    va_list arguments;

    va_start(arguments, format);

    g_autofree char *cause = g_strdup_vprintf(format, arguments);

    va_end(arguments);
    g_set_error(error, PPW_STORE_ERROR, PPW_STORE_ERROR_DAMAGED, "%s, line %" PRId64 ": %s",
                lines->path, lines->number, cause);
    return false;
}
