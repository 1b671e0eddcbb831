/* Reads @file arguments by GCC's rules, which differ from a shell's: there are no comments, and a
 * backslash escapes inside either kind of quotes. */
#include "record/compile/response_file.h"

#include "record/compile/process.h"

/* GCC's own limit. A file that names itself stops here, and the compiler reports it. */
enum {
    MAX_FILES = 2000
};

/* Returns NULL at the end of the text. */
static char *take_word(const char **text)
{
    const char *at = *text;
    char quote = 0;

    while (g_ascii_isspace(*at))
        at++;
    if (!*at)
        return NULL;

    GString *word = g_string_new(NULL);
    for (; *at && (quote || !g_ascii_isspace(*at)); at++) {
        if (*at == '\\' && at[1])
            g_string_append_c(word, *++at);
        else if (*at == quote)
            quote = 0;
        else if (!quote && (*at == '\'' || *at == '"'))
            quote = *at;
        else
            g_string_append_c(word, *at);
    }
    *text = at;
    return g_string_free(word, FALSE);
}

static void expand(const char *argument, GPtrArray *words, unsigned *files_left)
{
    g_autofree char *contents = NULL;

    /* Reading a pipe would leave nothing for the compiler. */
    if (argument[0] != '@' || *files_left == 0 ||
        !g_file_test(argument + 1, G_FILE_TEST_IS_REGULAR) ||
        !g_file_get_contents(argument + 1, &contents, NULL, NULL)) {
        words_add(words, argument, NULL);
        return;
    }
    --*files_left;

    const char *text = contents + (g_str_has_prefix(contents, "\xef\xbb\xbf") ? 3 : 0);
    for (char *word; (word = take_word(&text)); g_free(word))
        expand(word, words, files_left);
}

GPtrArray *response_file_expand(const char *argument)
{
    GPtrArray *words = words_new(NULL);
    unsigned files_left = MAX_FILES;

    expand(argument, words, &files_left);
    return words;
}
