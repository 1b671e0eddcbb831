/* Decodes a text file in pieces. */
#include "format/foreign/text.h"

#include "format/foreign/importer.h"

#include <errno.h>
#include <sys/stat.h>

#define ZLIB_BUFFER_BYTES (32 << 10)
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

void ppw_import_follow(bool (*report)(void *data, double share), void *data)
{
    follower = (struct follower){ report, data };
}

void ppw_import_tell_follower(double share)
{
    if (follower.report)
        follower.report(follower.data, share);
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
    gzbuffer(text->file, ZLIB_BUFFER_BYTES);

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
