/* Reads a text file as people save it: gzipped or not, UTF-8 or UTF-16 with a byte order mark,
 * with any line ends. What comes out has no mark, is never UTF-16, and ends its lines with \n.
 * Other bytes pass unchanged, so it need not be valid UTF-8. */
#pragma once

#include "format/foreign/lines.h"

/* In pieces. */
typedef struct ppw_text ppw_text;

ppw_text *ppw_text_open(const char *path, GError **error);
/* Gives a number of bytes, 0 at the end, or -1. `size` is at least 4. Any piece may be short. */
long ppw_text_read(ppw_text *text, char *buffer, unsigned size, GError **error);
void ppw_text_close(ppw_text *text);
G_DEFINE_AUTOPTR_CLEANUP_FUNC(ppw_text, ppw_text_close)

/* Fills `head` as far as the file goes or can be read, and gives the number of bytes. */
size_t ppw_text_head(const char *path, char *head, size_t size);
