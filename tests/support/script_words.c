/* Splits a script of ppw-script into statements, and takes their words apart. */
#include "tests/support/script.h"

#include <stdio.h>

GPtrArray *script_split(char *text)
{
    GPtrArray *statements = g_ptr_array_new();
    char quote = 0, *start = text;

    for (char *at = text; *at; at++) {
        if (*at == '\\' && quote != '\'' && at[1]) {
            at++;
        } else if (quote) {
            quote = *at == quote ? 0 : quote;
        } else if (*at == '\'' || *at == '"') {
            quote = *at;
        } else if (*at == '\n' || *at == ';') {
            *at = '\0';
            g_ptr_array_add(statements, g_strstrip(start));
            start = at + 1;
        }
    }
    g_ptr_array_add(statements, g_strstrip(start));
    return statements;
}

const char *script_statement = "";

void script_fail(const char *format, ...)
{
    va_list arguments;
    char *message;

    va_start(arguments, format);
    message = g_strdup_vprintf(format, arguments);
    va_end(arguments);
    fprintf(stderr, "ppw-script: %s%s%s\n", script_statement, *script_statement ? ": " : "",
            message);
    exit(1);
}

char *script_word(GQueue *words)
{
    if (g_queue_is_empty(words))
        script_fail("a word is missing");
    return g_queue_pop_head(words);
}

const char *script_option(GQueue *words, const char *key, const char *fallback)
{
    for (GList *link = words->head; link; link = link->next) {
        const char *word = link->data;

        if (g_str_has_prefix(word, key) && word[strlen(key)] == '=') {
            g_queue_delete_link(words, link);
            return word + strlen(key) + 1;
        }
    }
    return fallback;
}

int64_t script_number(const char *word)
{
    gint64 number;

    if (!g_ascii_string_to_signed(word, 10, 0, G_MAXINT64, &number, NULL))
        script_fail("'%s' is not a number", word);
    return number;
}

int64_t script_number_option(GQueue *words, const char *key, int64_t fallback)
{
    const char *value = script_option(words, key, NULL);

    return value ? script_number(value) : fallback;
}

int script_choice(const char *word, const char *const *choices)
{
    for (int i = 0; choices[i]; i++)
        if (g_str_equal(choices[i], word))
            return i;
    script_fail("'%s' is unknown", word);
}
