/* Gives a report's counts to the analyzer's formulas, and turns PerfSuite's MathML into those. */
#include "analyzer/cli/psprocess/psprocess.h"
#include "format/foreign/importer.h"

#include <math.h>

GArray *standard_metrics(void)
{
    GArray *metrics = g_array_new(false, false, sizeof(struct metric));

    for (uint32_t i = 0; i < ppw_standard_metric_count; i++) {
        const struct ppw_standard_metric *standard = &ppw_standard_metrics[i];
        struct metric metric = { standard->name, standard->description, standard, NULL };

        g_array_append_val(metrics, metric);
    }
    return metrics;
}

const struct ppw_ps_event *counted_event(const struct ppw_ps_report *report, const char *name)
{
    for (unsigned i = 0; i < report->events->len; i++) {
        const struct ppw_ps_event *event = &g_array_index(report->events, struct ppw_ps_event, i);

        if (!event->problem && !g_ascii_strcasecmp(event->name, name))
            return event;
    }
    return NULL;
}

static double look_up(void *data, const char *name)
{
    static const char *const lines[PPW_PS_CACHE_LEVELS] = { "L1CACHELINE", "L2CACHELINE",
                                                            "L3CACHELINE" };
    const struct ppw_ps_report *report = data;
    const struct ppw_ps_event *event = counted_event(report, name);

    for (int level = 0; level < PPW_PS_CACHE_LEVELS; level++)
        if (!g_ascii_strcasecmp(name, lines[level]))
            return report->line_bytes[level];
    return event                                   ? (double)event->value
           : !g_ascii_strcasecmp(name, "MHZ")      ? report->mhz
           : !g_ascii_strcasecmp(name, "WALLSECS") ? report->wall_seconds
                                                   : NAN;
}

double metric_value(const struct metric *metric, const struct ppw_ps_report *report)
{
    const struct ppw_standard_metric own = { .formula = metric->formula };
    const struct ppw_standard_metric *definition = metric->standard ? metric->standard : &own;

    return ppw_standard_metric_value(definition, look_up, (void *)report) *
           (definition->kind == PPW_METRIC_PERCENT ? 100 : 1);
}

static bool is_named(const ppw_xml *element, const char *name)
{
    const char *colon = element ? strchr(element->name, ':') : NULL;

    return element && g_str_equal(colon ? colon + 1 : element->name, name);
}

static bool append_expression(GString *formula, const ppw_xml *element)
{
    static const char *const operators[][3] = { { "plus", "(", "+" },
                                                { "minus", "(", "-" },
                                                { "times", "(", "*" },
                                                { "divide", "(", "/" },
                                                { "abs", "abs(", "," } };
    g_autofree char *word = g_strstrip(g_strdup(element->text));
    size_t which = 0;

    if (is_named(element, "ci") || is_named(element, "cn")) {
        g_autofree char *upper = g_ascii_strup(word, -1);

        g_string_append_printf(formula, is_named(element, "ci") ? "\"%s\"" : "(%s)", upper);
        return !strpbrk(word, "\"()");
    }
    while (which < G_N_ELEMENTS(operators) && !is_named(element->first, operators[which][0]))
        which++;
    if (!is_named(element, "apply") || which == G_N_ELEMENTS(operators) || !element->first->next)
        return false;
    g_string_append(formula, operators[which][1]);
    if (is_named(element->first, "minus") && element->first->next == element->last)
        g_string_append_c(formula, '-');
    for (const ppw_xml *operand = element->first->next; operand; operand = operand->next) {
        if (!append_expression(formula, operand))
            return false;
        g_string_append(formula, operand->next ? operators[which][2] : ")");
    }
    return true;
}

static const ppw_xml *find_expression(const ppw_xml *element)
{
    const ppw_xml *found = NULL;

    if (is_named(element, "apply") || is_named(element, "ci") || is_named(element, "cn"))
        return element;
    for (const ppw_xml *child = element->first; child && !found; child = child->next)
        found = find_expression(child);
    return found;
}

static const char *label(const ppw_xml *metric, const char *name)
{
    const char *text = ppw_xml_get(metric, name);

    PPW_XML_EACH(child, metric, name)
    {
        if (!text || !ppw_xml_get(child, "lang") ||
            g_str_equal(ppw_xml_get(child, "lang"), "en_US"))
            text = child->text;
    }
    if (!text)
        return NULL;

    g_autofree char *bare = g_strstrip(g_strdup(text));

    return g_intern_string(bare);
}

static bool add_metric(GArray *metrics, const ppw_xml *element, GError **error)
{
    const ppw_xml *expression = find_expression(element);
    g_autoptr(GString) text = g_string_new(NULL);
    struct metric metric = { label(element, "name"), label(element, "description"), NULL, NULL };

    if (!metric.name || !expression || !append_expression(text, expression)) {
        g_set_error(error, PPW_FORMULA_ERROR, PPW_FORMULA_ERROR_WRONG,
                    "a metric needs a name, and an expression of apply, plus, minus, times, "
                    "divide, abs, ci and cn");
        return false;
    }

    g_autoptr(ppw_formula) formula = ppw_formula_new(text->str, NULL, NULL, error);

    if (!formula) {
        g_prefix_error(error, "in %s, ", text->str);
        return false;
    }
    metric.description = metric.description ? metric.description : metric.name;
    metric.formula = g_intern_string(text->str);
    g_array_append_val(metrics, metric);
    return true;
}

GArray *load_metrics(const char *path, GError **error)
{
    g_autoptr(GArray) metrics = g_array_new(false, false, sizeof(struct metric));
    ppw_xml *root = ppw_foreign_read_xml(path, error);
    bool is_good = is_named(root, "psmetrics");

    if (root && !is_good)
        g_set_error(error, PPW_FORMULA_ERROR, PPW_FORMULA_ERROR_WRONG,
                    "%s: its root is <%s>, not <psmetrics>", path, root->name);
    PPW_XML_EACH(element, root, "metric")
    {
        if (is_good && !(is_good = add_metric(metrics, element, error)))
            g_prefix_error(error, "%s: line %u: ", path, element->line);
    }
    ppw_xml_free(root);
    return is_good ? g_steal_pointer(&metrics) : NULL;
}
