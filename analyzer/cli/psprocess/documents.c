/* psprocess's XML: profiles with names in place of addresses, and counts with their metrics. */
#include "analyzer/cli/psprocess/psprocess.h"
#include "format/perfsuite/event_list.h"

#include <math.h>

static void add_statistics(ppw_xml *document, const struct ppw_ps_report *report,
                           const GArray *metrics)
{
    ppw_xml *statistics = ppw_xml_add(document, "statistics");

    for (unsigned i = 0; i < metrics->len; i++) {
        const struct metric *metric = &g_array_index(metrics, struct metric, i);
        double value = metric_value(metric, report);
        ppw_xml *element =
            isnan(value) ? NULL : ppw_xml_add_text(statistics, "metric", "%.10g", value);

        ppw_xml_set(ppw_xml_set(element, "name", metric->name), "description", metric->description);
    }
}

static ppw_xml *add_counts(ppw_xml *parent, const struct ppw_ps_report *report,
                           const GArray *metrics)
{
    ppw_xml *document = ppw_xml_add(parent, report->element->name);

    for (const struct ppw_xml_attribute *at = report->element->attributes; at; at = at->next)
        ppw_xml_set(document, at->name, at->value);
    for (const ppw_xml *child = report->element->first; child; child = child->next)
        if (!metrics || !g_str_equal(child->name, "statistics"))
            ppw_xml_add_copy(document, child);
    if (metrics && report->kind == PPW_PS_COUNTS)
        add_statistics(document, report, metrics);
    return document;
}

/* The last child if it has that name, or else a new one. */
static ppw_xml *branch(ppw_xml *parent, const char *tag, const char *name)
{
    return parent && !g_strcmp0(ppw_xml_get(parent->last, "name"), name) &&
                   g_str_equal(parent->last->name, tag)
               ? parent->last
               : ppw_xml_set(ppw_xml_add(parent, tag), "name", name);
}

static void add_profile(ppw_xml *profile, const struct ppw_ps_report *report)
{
    ppw_xml *event = ppw_xml_add(profile, "hwpcevent");

    ppw_xml_set(event, "class", report->class);
    ppw_xml_set(event, "version", report->version);
    ppw_xml_set(event, "type", ppw_event_type(report->event));
    ppw_xml_set(event, "name", report->event);
    ppw_xml_set(event, "domain", report->domain);
    ppw_xml_add_text(profile, "period", "%" G_GINT64_FORMAT, report->period);
    ppw_xml_add_text(profile, "totalsamples", "%" G_GINT64_FORMAT, report->samples);
    for (unsigned i = 0; i < report->hits->len; i++) {
        const struct ppw_ps_hit *hit = &g_array_index(report->hits, struct ppw_ps_hit, i);
        ppw_xml *file = branch(branch(profile, "module", hit->module), "file", hit->file);
        g_autofree char *line = g_strdup_printf("%u", hit->line);

        ppw_xml_set(ppw_xml_add_text(branch(file, "function", hit->function), "line",
                                     "%" G_GINT64_FORMAT, hit->samples),
                    "lineno", line);
    }
}

ppw_xml *add_document(ppw_xml *parent, const struct ppw_ps_report *report, const GArray *metrics)
{
    if (report->kind != PPW_PS_PROFILE || ppw_xml_find(report->element, "hwpcprofile"))
        return add_counts(parent, report, metrics);

    ppw_xml *document = ppw_xml_add(parent, "hwpcprofilereport");
    g_autoptr(GDateTime) now = g_date_time_new_now_local();
    g_autofree char *date = g_date_time_format(now, "%c");

    ppw_xml_set(ppw_xml_set(document, "version", "0.1"), "generator", "psprocess");
    ppw_xml_add_text(document, "date", "%s", date);
    ppw_xml_add_text(document, "hostname", "%s", g_get_host_name());
    ppw_xml_add_text(document, "domainname", "(none)");
    ppw_xml_add_text(document, "username", "%s", g_get_user_name());

    ppw_xml *execution = ppw_xml_add_copy(document, report->execution);

    if (!ppw_xml_find(execution, "machineinfo"))
        ppw_xml_add_copy(execution ? execution : document, report->machine);
    add_profile(ppw_xml_set(ppw_xml_add(document, "hwpcprofile"), "mapper", "libdw"), report);
    return document;
}
