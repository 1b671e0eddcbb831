/* Reads what was typed for an option into its field of a query. */
#include "analyzer/views/options.h"
#include "analyzer/views/runs.h"

#include <math.h>
#include <string.h>

#define LARGEST_REAL 9e9 /* as seconds, its nanoseconds fit 63 bits */
#define fail_usage(error, ...) ppw_view_fail(error, PPW_VIEW_ERROR_USAGE, __VA_ARGS__)

bool ppw_parse_choice(const char *name, const char *text, const char *const *names, int *choice,
                      GError **error)
{
    for (*choice = 0; names[*choice]; ++*choice)
        if (g_ascii_strcasecmp(names[*choice], text) == 0)
            return true;
    g_autofree char *all = g_strjoinv(", ", (char **)names);

    return fail_usage(error, "--%s takes one of %s, not '%s'", name, all, text);
}

bool ppw_parse_whole(const char *name, const char *text, int64_t least, int64_t *number,
                     GError **error)
{
    return g_ascii_string_to_signed(text, 10, least, G_MAXINT32, number, NULL) ||
           fail_usage(error, "--%s takes a whole number from %" G_GINT64_FORMAT " up, not '%s'",
                      name, least, text);
}

static bool set_choice(const struct ppw_query_option *option, const char *text, void *field,
                       GError **error)
{
    int choice;

    if (!ppw_parse_choice(option->name, text, option->names, &choice, error))
        return false;
    if (option->size == sizeof(int64_t))
        *(int64_t *)field = choice;
    else
        *(int *)field = choice;
    return true;
}

static bool set_choices(const struct ppw_query_option *option, const char *text, unsigned *bits,
                        GError **error)
{
    g_auto(GStrv) words = g_strsplit(*text ? text : " ", ",", -1);
    int choice;

    *bits = 0;
    for (char **word = words; *word; word++) {
        if (!ppw_parse_choice(option->name, g_strstrip(*word), option->names, &choice, error))
            return false;
        *bits |= 1u << choice;
    }
    return true;
}

static bool set_real(const struct ppw_query_option *option, const char *text, void *field,
                     GError **error)
{
    bool seconds = option->kind == PPW_VALUE_SECONDS, percent = option->kind == PPW_VALUE_PERCENT;
    char *end;
    double number = g_ascii_strtod(text, &end);
    bool ends = !*end || (seconds && g_str_equal(end, "s")) || (percent && g_str_equal(end, "%"));

    if (end == text || !ends || !(number >= 0 && number <= LARGEST_REAL))
        return fail_usage(error, "--%s takes %s, a number from 0 up, not '%s'", option->name,
                          option->value, text);
    if (seconds)
        *(int64_t *)field = llround(number * 1e9);
    else
        *(double *)field = percent ? number / 100 : number;
    return true;
}

bool ppw_parse_seconds(const char *name, const char *text, int64_t *time_ns, GError **error)
{
    struct ppw_query_option option = { name, "SECONDS", .kind = PPW_VALUE_SECONDS };

    return set_real(&option, text, time_ns, error);
}

static bool set_bytes(const struct ppw_query_option *option, const char *text, int64_t *bytes,
                      GError **error)
{
    static const char units[] = "KMGT";
    char *suffix;
    double number = g_ascii_strtod(text, &suffix);
    const char *unit = *suffix ? strchr(units, g_ascii_toupper(*suffix)) : NULL;

    number = ldexp(number, unit ? 10 * (int)(unit - units + 1) : 0);
    if (!g_regex_match_simple("^([0-9]+B?|[0-9]+(\\.[0-9]+)?[KMGT](i?B)?)\\z", text,
                              G_REGEX_CASELESS, 0) ||
        number >= 0x1p63)
        return fail_usage(error, "--%s takes a number of bytes, perhaps with K, M or G, not '%s'",
                          option->name, text);
    *bytes = llround(number);
    return true;
}

static bool add_text(const struct ppw_query_option *option, const char *text,
                     struct ppw_texts *texts, GError **error)
{
    if (texts->count == PPW_MAX_TEXTS)
        return fail_usage(error, "--%s may be given %d times at most", option->name, PPW_MAX_TEXTS);
    texts->items[texts->count++] = g_intern_string(text);
    return true;
}

static bool set_line(struct ppw_query *query, const char *text, GError **error)
{
    g_autofree char *file = g_strdup(text);
    char *colon = strrchr(file, ':');

    if (colon && g_ascii_string_to_signed(colon + 1, 10, 1, G_MAXUINT32, &query->line, NULL))
        *colon = '\0';
    query->file = g_intern_string(file);
    return file[strspn(file, "0123456789")] ||
           fail_usage(error, "--line takes a file's name, then perhaps a colon and a line");
}

bool ppw_query_set(struct ppw_query *query, const struct ppw_query_option *option, const char *text,
                   GError **error)
{
    return option->kind == PPW_VALUE_LINE
               ? set_line(query, text, error)
               : ppw_parse_value(option, text, (char *)query + option->offset, error);
}

bool ppw_parse_value(const struct ppw_query_option *option, const char *text, void *field,
                     GError **error)
{
    switch (option->kind) {
    case PPW_VALUE_FLAG:
        *(bool *)field = true;
        return true;
    case PPW_VALUE_CHOICE:
        return set_choice(option, text, field, error);
    case PPW_VALUE_CHOICES:
        return set_choices(option, text, field, error);
    case PPW_VALUE_WHOLE:
        return ppw_parse_whole(option->name, text, option->least, field, error);
    case PPW_VALUE_REAL:
    case PPW_VALUE_PERCENT:
    case PPW_VALUE_SECONDS:
        return set_real(option, text, field, error);
    case PPW_VALUE_BYTES:
        return set_bytes(option, text, field, error);
    case PPW_VALUE_TEXT:
        *(const char **)field = g_intern_string(text);
        return true;
    case PPW_VALUE_TEXTS:
        return add_text(option, text, field, error);
    case PPW_VALUE_LINE:
        break;
    }
    g_assert_not_reached();
}
