/* How ppwrun speaks: single lines on standard error, and exit statuses of its own. */
#pragma once

#include <glib.h>
#include <stdbool.h>

enum {
    PPW_EXIT_USAGE = 2,
    PPW_EXIT_FAILED = 125, /* as env and timeout have it */
    PPW_EXIT_CANNOT_RUN = 126,
    PPW_EXIT_NOT_FOUND = 127,
};

/* One write, so that ranks do not interleave. Control characters are shown escaped. */
void ppw_say(const char *format, ...) G_GNUC_PRINTF(1, 2);

/* Set `error` and return false. The second appends the meaning of errno. */
bool ppw_refuse(GError **error, const char *format, ...) G_GNUC_PRINTF(2, 3);
bool ppw_refuse_errno(GError **error, const char *format, ...) G_GNUC_PRINTF(2, 3);

/* `word` as a shell reads it back: on one line, in UTF-8, quoted only if need be. */
char *ppw_shell_word(const char *word);
char *ppw_shell_line(char *const *words);
