/* Settings are made, copied, saved and loaded by the table of their fields. */
#include "analyzer/live/fields.h"
#include "format/foreign/lines.h"
#include "format/store/staging.h"

#define HEADING "# Settings for monitoring with PPW"
#define SECOND_NS INT64_C(1000000000)

static bool is_list(const struct ppw_setting_field *field)
{
    return field->kind == PPW_FIELD_TEXTS || field->kind == PPW_FIELD_NAMES;
}

static void free_experiment(void *data)
{
    struct ppw_experiment *experiment = data;

    g_ptr_array_unref(experiment->counters);
    g_array_unref(experiment->metrics);
    g_free(experiment);
}

struct ppw_experiment *ppw_settings_add_experiment(ppw_monitor_settings *settings)
{
    struct ppw_experiment *experiment = g_new(struct ppw_experiment, 1);

    *experiment =
        (struct ppw_experiment){ g_ptr_array_new_with_free_func(g_free), ppw_metric_list_new() };
    g_ptr_array_add(settings->experiments, experiment);
    return experiment;
}

static void give_empty_lists(ppw_monitor_settings *settings)
{
    settings->experiments = g_ptr_array_new_with_free_func(free_experiment);
    settings->metrics = ppw_metric_list_new();
    for (const struct ppw_setting_field *field = ppw_setting_fields; field->name; field++)
        if (is_list(field))
            *(GPtrArray **)ppw_field_in(settings, field) = g_ptr_array_new_with_free_func(g_free);
}

ppw_monitor_settings *ppw_settings_new(void)
{
    ppw_monitor_settings *settings = g_new0(ppw_monitor_settings, 1);

    settings->period_ns = SECOND_NS;
    give_empty_lists(settings);
    return settings;
}

static void copy_texts(GPtrArray *to, const GPtrArray *from)
{
    for (unsigned i = 0; i < from->len; i++)
        g_ptr_array_add(to, g_strdup(from->pdata[i]));
}

ppw_monitor_settings *ppw_settings_copy(const ppw_monitor_settings *settings)
{
    ppw_monitor_settings *copy = g_memdup2(settings, sizeof *settings);

    give_empty_lists(copy);
    for (const struct ppw_setting_field *field = ppw_setting_fields; field->name; field++) {
        void *member = ppw_field_in(copy, field);

        if (field->kind == PPW_FIELD_TEXT)
            *(char **)member = g_strdup(*(char **)member);
        else if (is_list(field))
            copy_texts(*(GPtrArray **)member, *(GPtrArray **)ppw_field_in(settings, field));
    }
    ppw_metric_list_extend(copy->metrics, settings->metrics);
    for (unsigned i = 0; i < settings->experiments->len; i++) {
        const struct ppw_experiment *from = settings->experiments->pdata[i];
        struct ppw_experiment *to = ppw_settings_add_experiment(copy);

        copy_texts(to->counters, from->counters);
        ppw_metric_list_extend(to->metrics, from->metrics);
    }
    return copy;
}

void ppw_settings_free(ppw_monitor_settings *settings)
{
    if (!settings)
        return;
    for (const struct ppw_setting_field *field = ppw_setting_fields; field->name; field++) {
        if (field->kind == PPW_FIELD_TEXT)
            g_free(*(char **)ppw_field_in(settings, field));
        else if (is_list(field))
            g_ptr_array_unref(*(GPtrArray **)ppw_field_in(settings, field));
    }
    g_ptr_array_unref(settings->experiments);
    g_array_unref(settings->metrics);
    g_free(settings);
}

/* NAME = VALUE stands as it is. NAME := VALUE has C's escapes, for what a line cannot hold. */
static void write_value(GString *file, const char *name, const char *value)
{
    bool is_plain = !strpbrk(value, "\r\n") && !g_ascii_isspace(*value) &&
                    !(*value && g_ascii_isspace(value[strlen(value) - 1]));

    g_string_append_printf(file, "%s %s ", name, is_plain ? "=" : ":=");
    for (const char *at = value; *at; at++)
        if (is_plain || (*at != '\\' && !g_ascii_isspace(*at)))
            g_string_append_c(file, *at);
        else
            g_string_append_printf(file, "\\%03o", *at);
    g_string_append_c(file, '\n');
}

static void write_real(GString *file, const char *name, double value)
{
    char text[G_ASCII_DTOSTR_BUF_SIZE];

    if (value > 0)
        write_value(file, name, g_ascii_formatd(text, sizeof text, "%.15g", value));
}

static void write_whole(GString *file, const char *name, int64_t value)
{
    if (value > 0)
        g_string_append_printf(file, "%s = %" G_GINT64_FORMAT "\n", name, value);
}

static void write_names(GString *file, const char *name, const GPtrArray *names)
{
    g_autoptr(GString) list = g_string_new("");

    for (unsigned i = 0; i < names->len; i++)
        g_string_append_printf(list, "%s%s", i ? "," : "", (const char *)names->pdata[i]);
    write_value(file, name, list->str);
}

static void write_metrics(GString *file, const GArray *metrics)
{
    for (unsigned i = 0; i < metrics->len; i++) {
        const struct ppw_metric *metric = &g_array_index(metrics, struct ppw_metric, i);
        g_autofree char *definition = g_strconcat(metric->name, "=", metric->formula, NULL);

        write_value(file, "metric", definition);
    }
}

static void write_field(GString *file, const struct ppw_setting_field *field, const void *member)
{
    const GPtrArray *list =
        is_list(field) || field->kind == PPW_FIELD_EXPERIMENT ? *(GPtrArray *const *)member : NULL;

    switch (field->kind) {
    case PPW_FIELD_TEXT:
        if (*(char *const *)member && **(char *const *)member)
            write_value(file, field->name, *(char *const *)member);
        break;
    case PPW_FIELD_FLAG:
        if (*(const bool *)member)
            write_value(file, field->name, "yes");
        break;
    case PPW_FIELD_CHOICE:
        write_value(file, field->name, field->names[*(const int *)member]);
        break;
    case PPW_FIELD_WHOLE:
    case PPW_FIELD_BYTES:
        write_whole(file, field->name, *(const int64_t *)member);
        break;
    case PPW_FIELD_PORT:
        write_whole(file, field->name, *(const uint32_t *)member);
        break;
    case PPW_FIELD_SECONDS:
        write_real(file, field->name, (double)*(const int64_t *)member / SECOND_NS);
        break;
    case PPW_FIELD_PERCENT:
        write_real(file, field->name, *(const double *)member * 100);
        break;
    case PPW_FIELD_TEXTS:
        for (unsigned i = 0; i < list->len; i++)
            write_value(file, field->name, list->pdata[i]);
        break;
    case PPW_FIELD_NAMES:
        if (list->len)
            write_names(file, field->name, list);
        break;
    case PPW_FIELD_METRIC:
        write_metrics(file, *(GArray *const *)member);
        break;
    case PPW_FIELD_EXPERIMENT:
        for (unsigned i = 0; i < list->len; i++) {
            write_names(file, field->name, ((struct ppw_experiment *)list->pdata[i])->counters);
            write_metrics(file, ((struct ppw_experiment *)list->pdata[i])->metrics);
        }
        break;
    default:
        break;
    }
}

/* NOLINTBEGIN(clang-analyzer-unix.Malloc): it does not see that g_auto variables are freed. */
static bool holds_something_else(const char *path)
{
    if (!g_file_test(path, G_FILE_TEST_IS_REGULAR))
        return false;

    g_autoptr(ppw_monitor_settings) loaded = ppw_settings_load(path, NULL);
    g_autoptr(ppw_lines) lines = loaded ? NULL : ppw_lines_open(path, NULL);
    struct ppw_line first;

    return !loaded && !(lines && ppw_lines_next(lines, &first) && g_str_equal(first.text, HEADING));
}
/* NOLINTEND(clang-analyzer-unix.Malloc) */

bool ppw_settings_save(const ppw_monitor_settings *settings, const char *path, GError **error)
{
    g_autoptr(GString) file = g_string_new(HEADING "\n");
    struct ppw_staging staging;

    if (holds_something_else(path))
        return ppw_live_fail(error, PPW_LIVE_ERROR_SETTINGS,
                             "%s holds something other than settings, so it is left as it is",
                             path);
    for (const struct ppw_setting_field *field = ppw_setting_fields; field->name; field++)
        write_field(file, field, ppw_field_in(settings, field));

    bool done = ppw_staging_open(&staging, path, NULL, true, error) &&
                ppw_staging_write(&staging, file->str, file->len, error) &&
                ppw_staging_publish(&staging, error);

    ppw_staging_close(&staging);
    return done;
}

static bool read_line(struct ppw_settings_edit *edit, char *line, GError **error)
{
    char *sign = strchr(line, '=');

    if (!sign || sign == line)
        return ppw_live_fail(error, PPW_LIVE_ERROR_SETTINGS, "a setting is NAME = VALUE");

    bool is_escaped = sign[-1] == ':';
    const char *text = g_strchug(sign + 1);

    if (is_escaped && g_str_has_suffix(text, "\\"))
        return ppw_live_fail(error, PPW_LIVE_ERROR_SETTINGS, "the value ends with a backslash");

    g_autofree char *value = is_escaped ? g_strcompress(text) : g_strdup(text);

    *(is_escaped ? sign - 1 : sign) = '\0';

    const struct ppw_setting_field *field = ppw_setting_field_find(g_strchomp(line));

    if (!field)
        return ppw_live_fail(error, PPW_LIVE_ERROR_SETTINGS, "there is no setting '%.80s'", line);
    return ppw_settings_set(edit, field, value, error);
}

/* NOLINTBEGIN(clang-analyzer-unix.Malloc): it does not see that g_auto variables are freed. */
ppw_monitor_settings *ppw_settings_load(const char *path, GError **error)
{
    g_autoptr(ppw_lines) lines = ppw_lines_open(path, error);
    g_autoptr(ppw_monitor_settings) settings = ppw_settings_new();
    struct ppw_settings_edit edit = { settings, NULL };
    struct ppw_line line;

    while (lines && ppw_lines_next(lines, &line)) {
        char *text = g_strstrip(line.text);
        g_autoptr(GError) cause = NULL;

        if (*text && *text != '#' && !read_line(&edit, text, &cause)) {
            ppw_lines_fail(lines, error, "%s", cause->message);
            return NULL;
        }
    }
    return lines && ppw_lines_finish(lines, error) ? g_steal_pointer(&settings) : NULL;
}
/* NOLINTEND(clang-analyzer-unix.Malloc) */
