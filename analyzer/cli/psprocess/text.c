/* psprocess's text: one report in full, or the spread over several. */
#include "format/perfsuite/text.h"
#include "analyzer/cli/psprocess/psprocess.h"
#include "analyzer/views/statistics.h"
#include "format/wire/compare.h"

#include <math.h>

G_GNUC_PRINTF(3, 4)
static void print_value(FILE *file, const char *label, const char *format, ...)
{
    va_list arguments;

    va_start(arguments, format);

    g_autofree char *value = g_strdup_vprintf(format, arguments);

    va_end(arguments);
    ppw_ps_print_line(file, label, value);
}

/* Three decimals, or three digits of what is smaller. */
static void print_number(FILE *file, const char *label, double value)
{
    if (!isnan(value))
        print_value(file, label, value != 0 && fabs(value) < 0.1 ? "%.3g" : "%.3f", value);
}

static void print_execution(FILE *file, const struct ppw_ps_report *report)
{
    ppw_ps_print_heading(file, "Execution Information");
    ppw_ps_print_line(file, "Report", report->path);
    ppw_ps_print_line(file, "Date", ppw_xml_text(report->execution, "date"));
    ppw_ps_print_line(file, "Host", report->host);
    print_value(file, "Process ID", "%" G_GINT64_FORMAT, report->pid);
    print_value(file, "Thread", "%" G_GINT64_FORMAT, report->thread);
    ppw_ps_print_line(file, "User", ppw_xml_text(report->execution, "username"));
    ppw_ps_print_line(file, "Command", report->command);
    ppw_ps_print_line(file, "Annotation", report->annotation);
}

static void print_events(FILE *file, const struct ppw_ps_report *report)
{
    if (report->events->len)
        ppw_ps_print_heading(file, "Event Counts");
    for (unsigned i = 0; i < report->events->len; i++) {
        const struct ppw_ps_event *event = &g_array_index(report->events, struct ppw_ps_event, i);
        g_autofree char *label =
            g_strdup_printf(g_str_equal(event->unit, "count") ? "%s%.0s%s" : "%s (%s)%s",
                            event->name, event->unit, event->is_estimated ? " (estimated)" : "");

        if (event->problem)
            print_value(file, label, "unavailable: %s", event->problem);
        else
            print_value(file, label, "%" G_GINT64_FORMAT, event->value);
    }
}

static void print_counts(FILE *file, const struct ppw_ps_report *report, const GArray *metrics)
{
    print_events(file, report);
    ppw_ps_print_heading(file, "Statistics");
    ppw_ps_print_line(file, "Counting domain", report->domain);
    ppw_ps_print_line(file, "Multiplexed", report->is_multiplexed ? "yes" : "no");
    for (unsigned i = 0; i < metrics->len; i++) {
        const struct metric *metric = &g_array_index(metrics, struct metric, i);

        print_number(file, metric->description, metric_value(metric, report));
    }
    print_number(file, "CPU time (seconds)", report->cpu_seconds);
    print_number(file, "Wall clock time (seconds)", report->wall_seconds);
}

/* The reports that one section of the text is about. */
struct group {
    const struct ppw_ps_report *reports;
    unsigned count;
};

/* Leaves out the values that are NAN. Ratios have no sum. */
static void print_spread(FILE *file, const char *label, double *values, unsigned count,
                         bool has_sum)
{
    struct ppw_spread spread = { 0 };
    double sum = 0;

    for (unsigned i = 0; i < count; i++)
        if (!isnan(values[i])) {
            sum += values[spread.count] = values[i];
            ppw_spread_add(&spread, values[i], 0);
        }
    if (!spread.count)
        return;
    ppw_ps_print_plain(file, label);
    if (spread.count < count)
        fprintf(file, " (in %u of %u reports)", spread.count, count);
    fprintf(file, "\n  %14.8g %14.8g %14.8g %14.8g %14.8g", spread.least_ns, spread.greatest_ns,
            ppw_median(values, spread.count), spread.mean_ns, ppw_spread_deviation(&spread));
    fprintf(file, has_sum ? " %14.15g\n" : "\n", sum);
}

static void print_event_spread(FILE *file, struct group group, const char *name, double *values)
{
    bool is_estimated = false, is_known = false;

    for (unsigned i = 0; i < group.count; i++) {
        const struct ppw_ps_event *event = counted_event(&group.reports[i], name);

        values[i] = event ? (double)event->value : NAN;
        is_known |= event != NULL;
        is_estimated |= event && event->is_estimated;
    }

    g_autofree char *label = g_strconcat(name, is_estimated ? " (estimated)" : "", NULL);

    if (is_known)
        print_spread(file, label, values, group.count, true);
    else
        ppw_ps_print_line(file, name, "unavailable");
}

static void print_aggregate(FILE *file, struct group group, const GArray *metrics)
{
    g_autofree double *values = g_new(double, group.count);
    g_autoptr(GHashTable) seen = g_hash_table_new(g_str_hash, g_str_equal);

    ppw_ps_print_heading(file, "Aggregate Statistics");
    fprintf(file, "  %14s %14s %14s %14s %14s %14s\n", "Min", "Max", "Median", "Mean", "StdDev",
            "Sum");
    for (unsigned i = 0; i < group.count; i++)
        for (unsigned j = 0; j < group.reports[i].events->len; j++) {
            const char *name = g_array_index(group.reports[i].events, struct ppw_ps_event, j).name;

            if (g_hash_table_add(seen, (void *)name))
                print_event_spread(file, group, name, values);
        }
    for (unsigned j = 0; j < metrics->len; j++) {
        const struct metric *metric = &g_array_index(metrics, struct metric, j);

        for (unsigned i = 0; i < group.count; i++)
            values[i] = metric_value(metric, &group.reports[i]);
        print_spread(file, metric->description, values, group.count, false);
    }
    for (int is_wall = 0; is_wall < 2; is_wall++) {
        for (unsigned i = 0; i < group.count; i++)
            values[i] = is_wall ? group.reports[i].wall_seconds : group.reports[i].cpu_seconds;
        print_spread(file, is_wall ? "Wall clock time (seconds)" : "CPU time (seconds)", values,
                     group.count, true);
    }
}

enum summary {
    BY_MODULE,
    BY_FILE,
    BY_FUNCTION,
    BY_LINE,
    SUMMARIES
};

static int compare_samples(const void *a, const void *b)
{
    const struct ppw_ps_hit *left = a, *right = b;

    return PPW_COMPARE(right->samples, left->samples);
}

/* Functions of one name in different modules stay apart. */
static GArray *summarise(struct group group, enum summary by)
{
    GArray *rows = g_array_new(false, false, sizeof(struct ppw_ps_hit));

    for (unsigned i = 0; i < group.count; i++)
        for (unsigned j = 0; j < group.reports[i].hits->len; j++) {
            struct ppw_ps_hit hit = g_array_index(group.reports[i].hits, struct ppw_ps_hit, j);

            hit.module = by == BY_FILE ? "" : hit.module;
            hit.file = by == BY_FILE || by == BY_LINE ? hit.file : "";
            hit.function = by >= BY_FUNCTION ? hit.function : "";
            hit.line = by == BY_LINE ? hit.line : 0;
            g_array_append_val(rows, hit);
        }
    ppw_ps_hits_merge(rows);
    g_array_sort(rows, compare_samples);
    return rows;
}

static void print_place(FILE *file, const struct ppw_ps_hit *row, enum summary by)
{
    g_autofree char *module = g_path_get_basename(row->module);
    g_autoptr(GString) place = g_string_new(by == BY_MODULE ? row->module
                                            : by == BY_FILE ? row->file
                                                            : row->function);

    if (by == BY_LINE)
        g_string_append_printf(place, ":%s:%u", row->file, row->line);
    if (g_str_equal(row->function, PPW_PS_UNKNOWN))
        g_string_append_printf(place, " [%s]", module);
    ppw_ps_print_plain(file, place->str);
    fputc('\n', file);
}

static void print_profile(FILE *file, struct group group, double least_percent)
{
    static const char *const titles[] = { "Module", "File", "Function", "Function:File:Line" };
    int64_t all = 0;

    for (unsigned i = 0; i < group.count; i++)
        all += group.reports[i].samples;
    ppw_ps_print_heading(file, "Profile Information");
    ppw_ps_print_line(file, "Class", group.reports->class);
    ppw_ps_print_line(file, "Event", group.reports->event);
    print_value(file, "Period", "%" G_GINT64_FORMAT, group.reports->period);
    print_value(file, "Samples", "%" G_GINT64_FORMAT, all);
    ppw_ps_print_line(file, "Domain", group.reports->domain);
    if (group.count == 1)
        print_number(file, "Wall clock time (seconds)", group.reports->wall_seconds);
    for (enum summary by = 0; by < SUMMARIES; by++) {
        g_autoptr(GArray) rows = summarise(group, by);
        g_autofree char *title = g_strconcat(titles[by], " Summary", NULL);
        double so_far = 0;

        ppw_ps_print_heading(file, title);
        fprintf(file, "%10s %9s %9s  %s\n", "Samples", "Self %", "Total %", titles[by]);
        for (unsigned i = 0; i < rows->len; i++) {
            const struct ppw_ps_hit *row = &g_array_index(rows, struct ppw_ps_hit, i);
            double percent = 100 * (double)row->samples / (double)all;

            if (percent < least_percent)
                break;
            fprintf(file, "%10" G_GINT64_FORMAT " %8.2f%% %8.2f%%  ", row->samples, percent,
                    so_far += percent);
            print_place(file, row, by);
        }
    }
}

static void print_resources(FILE *file, const ppw_xml *parent, const char *prefix)
{
    for (const ppw_xml *child = parent->first; child; child = child->next) {
        g_autoptr(GString) label = g_string_new(prefix);

        g_string_append_printf(label, "%s%s", *prefix ? " " : "", child->name);
        for (const struct ppw_xml_attribute *at = child->attributes; at; at = at->next)
            g_string_append_printf(label, " (%s: %s)", at->name, at->value);
        if (!child->first)
            ppw_ps_print_line(file, label->str, child->text);
        else if (!g_str_equal(child->name, "machineinfo"))
            print_resources(file, child, label->str);
    }
}

static void print_group(FILE *file, struct group group, const struct choices *choices)
{
    const struct ppw_ps_report *first = group.reports;

    fprintf(file, "PerfSuite %s Report\n",
            first->kind == PPW_PS_RESOURCES ? "Resource Usage" : "Hardware Performance Summary");
    if (group.count > 1)
        print_value(file, "Reports", "%u", group.count);
    else if (first->kind != PPW_PS_RESOURCES)
        print_execution(file, first);
    if (!choices->is_brief)
        ppw_ps_print_machine(file, first->machine);
    if (first->kind == PPW_PS_PROFILE) {
        print_profile(file, group, choices->least_percent);
    } else if (first->kind == PPW_PS_RESOURCES) {
        ppw_ps_print_heading(file, "Resources");
        print_resources(file, first->element, "");
    } else if (group.count > 1) {
        print_aggregate(file, group, choices->metrics);
    } else {
        print_counts(file, first, choices->metrics);
    }
}

/* 0 for reports whose numbers may be put together. */
static int compare_kinds(const void *a, const void *b)
{
    const struct ppw_ps_report *left = a, *right = b;
    int order = (int)left->kind - (int)right->kind;

    order = order ? order : g_strcmp0(left->event, right->event);
    order = order ? order : g_strcmp0(left->domain, right->domain);
    return order ? order : PPW_COMPARE(left->period, right->period);
}

void print_reports(FILE *file, const ppw_ps_reports *all, const struct choices *choices)
{
    g_array_sort(all->reports, compare_kinds);
    for (unsigned i = 0; i < all->reports->len;) {
        struct group group = { PPW_PS_REPORT(all, i), 1 };

        while (i + group.count < all->reports->len && group.reports->kind != PPW_PS_RESOURCES &&
               !compare_kinds(group.reports, group.reports + group.count))
            group.count++;
        if (i)
            fputc('\n', file);
        print_group(file, group, choices);
        i += group.count;
    }
}
