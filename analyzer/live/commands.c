/* Commands as people type them, alone or in a file. No shell ever sees them. */
#include "analyzer/live/settings.h"
#include "format/foreign/lines.h"

#define PLAIN G_CSET_a_2_z G_CSET_A_2_Z G_CSET_DIGITS "_-+=.,:/@%"
#define NAME G_CSET_a_2_z G_CSET_A_2_Z G_CSET_DIGITS "_"

char *ppw_join_words(const char *const *words)
{
    GString *command = g_string_new("");

    for (const char *const *word = words; *word; word++) {
        bool is_plain =
            **word && !(*word)[strspn(*word, PLAIN)] && (word != words || !strchr(*word, '='));
        g_autofree char *quoted = is_plain ? NULL : g_shell_quote(*word);

        g_string_append_printf(command, "%s%s", word == words ? "" : " ", quoted ? quoted : *word);
    }
    return g_string_free(command, false);
}

/* Passed on as it is, such a sign would run something else than was meant. */
static char find_shell_sign(const char *command)
{
    char quote = 0;

    for (const char *at = command; *at; at++) {
        bool starts_word = !quote && (at == command || g_ascii_isspace(at[-1]));

        if (*at == '\\' && quote != '\'' && at[1])
            at++;
        else if (*at == quote || (!quote && strchr("'\"", *at)))
            quote = quote ? 0 : *at;
        else if (*at == '#' && starts_word)
            break;
        else if ((quote != '\'' && strchr("$`", *at)) || (!quote && strchr("|&;<>*", *at)) ||
                 (*at == '~' && starts_word))
            return *at;
    }
    return 0;
}

char **ppw_split_command(const char *command, GError **error)
{
    const char *start = command + strspn(command, " \t");
    size_t name = strspn(start, NAME);
    char sign = find_shell_sign(command);
    g_autoptr(GError) cause = NULL;
    char **words = NULL;

    if (sign)
        ppw_live_fail(error, PPW_LIVE_ERROR_SETTINGS,
                      "no shell runs the command, so '%c' would do nothing. Quote it, or write "
                      "sh -c '...'",
                      sign);
    else if (name && start[name] == '=')
        ppw_live_fail(error, PPW_LIVE_ERROR_SETTINGS,
                      "no shell runs the command, so write env before '%.*s='", (int)name, start);
    else if (!g_shell_parse_argv(command, NULL, &words, &cause))
        ppw_live_fail(error, PPW_LIVE_ERROR_SETTINGS, "%s",
                      cause->code == G_SHELL_ERROR_EMPTY_STRING
                          ? "there is no command"
                          : "the command ends inside quotes, or with a backslash");
    return words;
}

static bool read_commands(ppw_lines *lines, GPtrArray *commands, GError **error)
{
    struct ppw_line line;

    while (ppw_lines_next(lines, &line)) {
        const char *command = g_strstrip(line.text);
        g_autoptr(GError) cause = NULL;

        if (!*command || *command == '#')
            continue;
        g_strfreev(ppw_split_command(command, &cause));
        if (cause)
            return ppw_lines_fail(lines, error, "%s", cause->message);
        if (commands->len == PPW_MAX_BATCH_COMMANDS)
            return ppw_lines_fail(lines, error, "a file may have %d commands at most",
                                  PPW_MAX_BATCH_COMMANDS);
        g_ptr_array_add(commands, g_strdup(command));
    }
    return ppw_lines_finish(lines, error);
}

GPtrArray *ppw_read_batch(const char *path, GError **error)
{
    g_autoptr(ppw_lines) lines = ppw_lines_open(path, error);
    g_autoptr(GPtrArray) commands = g_ptr_array_new_with_free_func(g_free);

    if (!lines || !read_commands(lines, commands, error))
        return NULL;
    if (commands->len)
        return g_steal_pointer(&commands);
    ppw_live_fail(error, PPW_LIVE_ERROR_SETTINGS, "%s has no command", path);
    return NULL;
}
