/* Decodes a text file in pieces, and splits the pieces into lines where they lie. */
#include "format/foreign/text.h"

#include "format/foreign/importer.h"

#include <errno.h>
#include <inttypes.h>
#include <sys/stat.h>

#define PIECE_BYTES (128 << 10) /* stays in the cache between the passes over it */
#define WIDE_BYTES 16384
#define UTF8_MARK "\xef\xbb\xbf"

struct follower {
    bool (*report)(void *data, double share);
    void *data;
};

static _Thread_local struct follower follower;

struct ppw_text {
    struct follower follower;
    int64_t file_bytes; /* 0 if nobody follows it */
    char *path;
    gzFile file;
    GIConv from_utf16; /* or NULL */
    bool after_return; /* the last piece ended with \r */
    size_t held;       /* bytes of `raw` that are read but not yet given */
    char raw[WIDE_BYTES];
};

void ppw_text_follow(bool (*report)(void *data, double share), void *data)
{
    follower = (struct follower){ report, data };
}

/* NOLINTBEGIN(clang-analyzer-unix.Malloc): it does not see that g_auto variables are freed. */
ppw_text *ppw_text_open(const char *path, GError **error)
{
    g_autoptr(ppw_text) text = g_new0(ppw_text, 1);
    struct stat about;

    text->follower = follower;
    text->file_bytes = follower.report && stat(path, &about) == 0 ? about.st_size : 0;
    text->path = g_strdup(path);
    if (!(text->file = ppw_foreign_open(path, error)))
        return NULL;
    gzbuffer(text->file, PIECE_BYTES / 4);

    long got = ppw_foreign_read(text->file, text->path, text->raw, strlen(UTF8_MARK), error);

    if (got < 0)
        return NULL;
    text->held = g_str_has_prefix(text->raw, UTF8_MARK) ? 0 : got;
    if (g_str_has_prefix(text->raw, "\xff\xfe") || g_str_has_prefix(text->raw, "\xfe\xff")) {
        GIConv converter = g_iconv_open("UTF-8", "UTF-16");

        if ((intptr_t)converter == -1) {
            ppw_store_fail_errno(error, path, "decode", errno);
            return NULL;
        }
        text->from_utf16 = converter;
    }
    return g_steal_pointer(&text);
}
/* NOLINTEND(clang-analyzer-unix.Malloc) */

void ppw_text_close(ppw_text *text)
{
    if (!text)
        return;
    g_clear_pointer(&text->file, gzclose);
    g_clear_pointer(&text->from_utf16, g_iconv_close);
    g_free(text->path);
    g_free(text);
}

static long read_narrow(ppw_text *text, char *buffer, unsigned size, GError **error)
{
    size_t held = text->held;

    if (!held)
        return ppw_foreign_read(text->file, text->path, buffer, size, error);
    memcpy(buffer, text->raw, held);
    text->held = 0;
    return (long)held;
}

static long read_wide(ppw_text *text, char *buffer, unsigned size, GError **error)
{
    long got = ppw_foreign_read(text->file, text->path, text->raw + text->held,
                                WIDE_BYTES - text->held, error);
    char *from = text->raw, *to = buffer;
    size_t room = size;

    if (got < 0)
        return -1;
    text->held += got;
    g_iconv(text->from_utf16, &from, &text->held, &to, &room);
    memmove(text->raw, from, text->held);
    if (to > buffer || !text->held)
        return to - buffer;
    g_set_error(error, PPW_STORE_ERROR, PPW_STORE_ERROR_DAMAGED,
                "%s starts as UTF-16 but does not go on so", text->path);
    return -1;
}

/* Turns \r\n and \r into \n, and gives the new size. */
static long unify_line_ends(ppw_text *text, char *buffer, long size)
{
    char *from = buffer + (text->after_return && *buffer == '\n'), *to = buffer;
    char *end = buffer + size;

    text->after_return = end[-1] == '\r';
    while (from < end) {
        char *found = memchr(from, '\r', end - from);
        size_t run = (found ? found : end) - from;

        if (to != from)
            memmove(to, from, run);
        to += run;
        if (!found)
            break;
        from = found + 1 + (found + 1 < end && found[1] == '\n');
        *to++ = '\n';
    }
    return to - buffer;
}

long ppw_text_read(ppw_text *text, char *buffer, unsigned size, GError **error)
{
    if (text->file_bytes &&
        !text->follower.report(text->follower.data,
                               (double)gzoffset(text->file) / (double)text->file_bytes)) {
        ppw_store_fail_errno(error, text->path, "read", ECANCELED);
        return -1;
    }

    for (;;) {
        long got = (text->from_utf16 ? read_wide : read_narrow)(text, buffer, size, error);

        if (got <= 0 || (got = unify_line_ends(text, buffer, got)) > 0)
            return got;
    }
}

size_t ppw_text_head(const char *path, char *head, size_t size)
{
    g_autoptr(ppw_text) text = ppw_text_open(path, NULL);
    size_t filled = 0;
    long got;

    while (text && size - filled >= 4 &&
           (got = ppw_text_read(text, head + filled, size - filled, NULL)) > 0)
        filled += got;
    return filled;
}

struct ppw_lines {
    char *next, *end; /* what is read but not yet given */
    char *buffer;     /* only the pages that the longest line needs are ever touched */
    int64_t number;
    bool is_drained, met_nul;
    ppw_text *text;
    GError *failure;
};

ppw_lines *ppw_lines_open(const char *path, GError **error)
{
    ppw_text *text = ppw_text_open(path, error);
    ppw_lines *lines = text ? g_new0(ppw_lines, 1) : NULL;

    if (lines) {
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
                lines->text->path, lines->number, cause);
    return false;
}
