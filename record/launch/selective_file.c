#include "record/launch/selective_file.h"

#include "record/launch/report.h"

#include <fnmatch.h>
#include <glib/gstdio.h>
#include <string.h>

#define MAX_FILE_BYTES (4 << 20)
#define BYTE_ORDER_MARK "\xef\xbb\xbf"

struct rule {
    enum ppw_verdict verdict;
    char *file, *function;
};

static const char *const list_names[] = {
    [PPW_VERDICT_EXCLUDE] = "EXCLUDE", [PPW_VERDICT_INCLUDE] = "INCLUDE"
};

static void free_rule(void *argument)
{
    struct rule *rule = argument;

    g_free(rule->file);
    g_free(rule->function);
    g_free(rule);
}

/* The list that the line starts or ends, as `suffix` has it. */
static enum ppw_verdict list_of(const char *line, const char *suffix)
{
    for (enum ppw_verdict list = PPW_VERDICT_EXCLUDE; list <= PPW_VERDICT_INCLUDE; list++) {
        size_t length = strlen(list_names[list]);

        if (!g_ascii_strncasecmp(line, list_names[list], length) &&
            !g_ascii_strcasecmp(line + length, suffix))
            return list;
    }
    return PPW_VERDICT_NONE;
}

/* FILE:FUNCTION, or FUNCTION alone. A C++ name has its colons in pairs. */
static struct rule *new_rule(enum ppw_verdict verdict, char *line)
{
    struct rule *rule = g_new(struct rule, 1);
    char *colon = strchr(line, ':');
    bool has_file = colon && colon[1] != ':' && !g_strstr_len(line, colon - line, "[abi");

    *rule = (struct rule){ verdict,
                           has_file ? g_strstrip(g_strndup(line, colon - line)) : g_strdup("*"),
                           g_strstrip(g_strdup(has_file ? colon + 1 : line)) };
    return rule;
}

static bool take_line(GPtrArray *rules, enum ppw_verdict *open, char *line, GError **error)
{
    enum ppw_verdict started = list_of(line, "_START"), ended = list_of(line, "_END");

    if (*open && (started || (ended && ended != *open)))
        return ppw_refuse(error, "%s_END is missing before %s", list_names[*open], line);
    if (!*open && !started)
        return ppw_refuse(
            error, "'%s' is outside EXCLUDE_START..EXCLUDE_END and INCLUDE_START..INCLUDE_END",
            line);
    if (g_str_has_suffix(line, ":"))
        return ppw_refuse(error, "'%s' names no function; write %s* for all of them", line, line);
    if (started || ended)
        *open = started;
    else
        g_ptr_array_add(rules, new_rule(*open, line));
    return true;
}

/* A comment starts a line or follows a space; a lambda's name has a # too. */
static char *without_comment(char *line)
{
    for (char *at = line; (at = strchr(at, '#')); at++)
        if (at == line || g_ascii_isspace(at[-1])) {
            *at = '\0';
            break;
        }
    return g_strstrip(line);
}

static char *read_text(const char *path, GError **error)
{
    GStatBuf status;
    char *text = NULL;
    size_t size;

    if (g_stat(path, &status) != 0)
        ppw_refuse_errno(error, "cannot read %s", path);
    else if (!S_ISREG(status.st_mode) || status.st_size > MAX_FILE_BYTES)
        ppw_refuse(error, "%s is not a regular file of at most 4 MB", path);
    else if (g_file_get_contents(path, &text, &size, error) && strlen(text) < size) {
        ppw_refuse(error, "%s is not UTF-8 text", path);
        g_clear_pointer(&text, g_free);
    }
    return text;
}

GPtrArray *ppw_selective_file_read(const char *path, GError **error)
{
    g_autoptr(GPtrArray) rules = g_ptr_array_new_with_free_func(free_rule);
    g_autofree char *text = read_text(path, error);
    enum ppw_verdict open = PPW_VERDICT_NONE;

    if (!text)
        return NULL;

    g_auto(GStrv) lines = g_regex_split_simple(
        "\r\n|\r|\n", text + (g_str_has_prefix(text, BYTE_ORDER_MARK) ? 3 : 0), G_REGEX_RAW, 0);

    for (unsigned i = 0; lines[i]; i++)
        if (*without_comment(lines[i]) && !take_line(rules, &open, lines[i], error)) {
            g_prefix_error(error, "%s, line %u: ", path, i + 1);
            return NULL;
        }
    if (open) {
        ppw_refuse(error, "%s: %s_END is missing", path, list_names[open]);
        return NULL;
    }
    return g_steal_pointer(&rules);
}

static bool matches(const char *pattern, const char *text)
{
    return strcmp(pattern, text) == 0 || fnmatch(pattern, text, 0) == 0;
}

/* A pattern may leave out leading folders. */
static bool matches_file(const char *pattern, const char *file)
{
    const char *base = strrchr(file, '/');

    if (!strchr(pattern, '/'))
        return matches(pattern, base ? base + 1 : file);
    for (; !matches(pattern, file); file++)
        if (!(file = strchr(file, '/')))
            return false;
    return true;
}

/* Cuts off the last bracketed part, and what follows it. */
static void cut_brackets(char *name, char open, char close)
{
    char *at = strrchr(name, close);

    for (int depth = 0; at && at > name; at--) {
        depth += (*at == close) - (*at == open);
        if (!depth) {
            *at = '\0';
            return;
        }
    }
}

/* A C++ function may be named without its parameters, and then without its template's. */
static bool matches_function(const char *pattern, const char *function)
{
    char *name = g_strdup(function);
    bool is_match = matches(pattern, name);

    cut_brackets(name, '(', ')');
    is_match = is_match || matches(pattern, name);
    if (g_str_has_suffix(name, ">"))
        cut_brackets(name, '<', '>');
    is_match = is_match || matches(pattern, name);
    g_free(name);
    return is_match;
}

GPtrArray *ppw_selective_rule(const char *text, size_t length)
{
    GPtrArray *rules = g_ptr_array_new_with_free_func(free_rule);
    g_autofree char *line = g_strndup(text, length);

    g_ptr_array_add(rules, new_rule(PPW_VERDICT_INCLUDE, line));
    return rules;
}

enum ppw_verdict ppw_selective_file_judge(const GPtrArray *rules, const char *file,
                                          const char *function)
{
    enum ppw_verdict verdict = PPW_VERDICT_NONE;

    for (unsigned i = 0; i < rules->len; i++) {
        const struct rule *rule = rules->pdata[i];

        if (rule->verdict > verdict && matches_function(rule->function, function) &&
            matches_file(rule->file, file ? file : ""))
            verdict = rule->verdict;
    }
    return verdict;
}
