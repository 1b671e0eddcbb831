/* Formats ppwrun's messages and errors. */
#include "record/launch/report.h"

#include <errno.h>
#include <stdio.h>
#include <string.h>

/* Appends `text` with what a terminal would obey, and each of `special`, as \xNN. */
static void append_escaped(GString *out, const char *text, const char *special)
{
    while (*text) {
        gunichar character = g_utf8_get_char_validated(text, -1);

        if (!g_unichar_validate(character) || g_unichar_iscntrl(character) ||
            strchr(special, *text)) {
            g_string_append_printf(out, "\\x%02x", (unsigned char)*text++);
        } else {
            g_string_append_unichar(out, character);
            text = g_utf8_next_char(text);
        }
    }
}

void ppw_say(const char *format, ...)
{
    g_autoptr(GString) line = g_string_new("ppwrun: ");
    va_list arguments;

    va_start(arguments, format);
    g_autofree char *text = g_strdup_vprintf(format, arguments);
    va_end(arguments);
    append_escaped(line, text, "");
    fputs(g_string_append_c(line, '\n')->str, stderr);
}

bool ppw_refuse(GError **error, const char *format, ...)
{
    va_list arguments;

    va_start(arguments, format);
    g_propagate_error(error,
                      g_error_new_valist(G_FILE_ERROR, G_FILE_ERROR_FAILED, format, arguments));
    va_end(arguments);
    return false;
}

bool ppw_refuse_errno(GError **error, const char *format, ...)
{
    int cause = errno;
    va_list arguments;

    va_start(arguments, format);
    g_autofree char *text = g_strdup_vprintf(format, arguments);
    va_end(arguments);
    g_set_error(error, G_FILE_ERROR, g_file_error_from_errno(cause), "%s: %s", text,
                g_strerror(cause));
    return false;
}

char *ppw_shell_word(const char *word)
{
    g_autoptr(GString) shown = g_string_new(NULL);

    if (*word && !word[strspn(word, G_CSET_a_2_z G_CSET_A_2_Z G_CSET_DIGITS "%+,-./:=@_")])
        return g_strdup(word);
    append_escaped(shown, word, "");
    if (g_str_equal(shown->str, word))
        return g_shell_quote(word);
    append_escaped(g_string_assign(shown, "$'"), word, "'\\");
    return g_strconcat(shown->str, "'", NULL);
}

char *ppw_shell_line(char *const *words)
{
    GString *line = g_string_new(NULL);

    for (char *const *at = words; *at; at++) {
        g_autofree char *word = ppw_shell_word(*at);

        g_string_append_printf(line, "%s%s", at == words ? "" : " ", word);
    }
    return g_string_free(line, FALSE);
}
