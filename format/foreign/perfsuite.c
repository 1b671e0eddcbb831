/* Turns PerfSuite's reports into a run: a thread each, with its counts or a flat profile. */
#include "format/foreign/importer.h"
#include "format/foreign/perfsuite_reports.h"
#include "format/perfsuite/event_list.h"
#include "format/wire/compare.h"

#include <math.h>

#define ROOT_PATH 0

struct conversion {
    ppw_writer *writer;
    GHashTable *ids; /* by a letter for the table, then the record's name */
    GArray *counters, *lines;
    bool has_untimed_profile, has_timed_profile, lacks_wall;
};

static bool find_id(struct conversion *conversion, const char *key, uint32_t *id)
{
    void *found = g_hash_table_lookup(conversion->ids, key);

    *id = GPOINTER_TO_UINT(found) - 1;
    return found;
}

static uint32_t keep_id(struct conversion *conversion, const char *key, uint32_t id)
{
    g_hash_table_insert(conversion->ids, g_strdup(key), GUINT_TO_POINTER(id + 1));
    return id;
}

static uint32_t file_id(struct conversion *conversion, const char *path)
{
    g_autofree char *clean = *path == '/' ? g_canonicalize_filename(path, NULL) : g_strdup(path);
    g_autofree char *key = g_strconcat("f", clean, NULL);
    uint32_t id = PPW_NO_ID;

    if (g_str_equal(path, PPW_PS_UNKNOWN) || find_id(conversion, key, &id))
        return id;
    return keep_id(conversion, key, ppw_writer_add_file(conversion->writer, clean));
}

static uint32_t module_id(struct conversion *conversion, const char *path)
{
    g_autofree char *key = g_strconcat("m", path, NULL);
    uint32_t id = PPW_NO_ID;

    if (g_str_equal(path, PPW_PS_UNKNOWN) || find_id(conversion, key, &id))
        return id;
    return keep_id(conversion, key,
                   ppw_writer_add_module(conversion->writer, &(struct ppw_module){ path, NULL }));
}

static uint32_t path_id(struct conversion *conversion, const struct ppw_ps_hit *hit)
{
    g_autofree char *key = g_strjoin("\n", "p", hit->module, hit->function, NULL);
    uint32_t id;

    if (find_id(conversion, key, &id))
        return id;

    g_autofree char *module = g_path_get_basename(hit->module);
    g_autofree char *unnamed = g_strdup_printf("[%s]", module);
    struct ppw_region region = {
        .name = g_str_equal(hit->function, PPW_PS_UNKNOWN) ? unnamed : hit->function,
        .file = file_id(conversion, hit->file),
        .line = hit->line,
        .module = module_id(conversion, hit->module),
    };

    return keep_id(conversion, key,
                   ppw_import_add_flat_path(conversion->writer, ROOT_PATH, &region));
}

static uint32_t counter_id(struct conversion *conversion, const struct ppw_ps_report *report,
                           const struct ppw_ps_event *event)
{
    g_autofree char *key = g_strconcat("c", event->name, NULL);
    struct ppw_counter counter = {
        .name = event->name, .unit = event->unit, .backend = report->class, .domain = report->domain
    };
    uint32_t id;

    if (!find_id(conversion, key, &id)) {
        id = keep_id(conversion, key, conversion->counters->len);
        g_array_append_val(conversion->counters, counter);
    }
    if (event->problem)
        g_array_index(conversion->counters, struct ppw_counter, id).problem = event->problem;
    return id;
}

static bool is_timer(const struct ppw_ps_report *report)
{
    return g_str_equal(report->event, PPW_TIMER_EVENT);
}

static uint32_t sampled_counter(struct conversion *conversion, const struct ppw_ps_report *report)
{
    return report->kind != PPW_PS_PROFILE || is_timer(report) || !report->period
               ? PPW_NO_ID
               : counter_id(conversion, report,
                            &(struct ppw_ps_event){ .name = report->event, .unit = "count" });
}

/* NAN unless the profile's event is a clock. */
static double seconds_a_sample(const struct ppw_ps_report *report)
{
    static const char *const cycles[] = { "PAPI_TOT_CYC", "cycles", "cpu-cycles", NULL };
    double seconds = report->kind != PPW_PS_PROFILE           ? NAN
                     : is_timer(report)                       ? 1e-6
                     : g_strv_contains(cycles, report->event) ? 1e-6 / report->mhz
                                                              : NAN;

    return report->period ? seconds * (double)report->period : NAN;
}

static int64_t wall_ns(const struct ppw_ps_report *report)
{
    return isnan(report->wall_seconds) ? 0 : llround(report->wall_seconds * 1e9);
}

static int64_t events_of(const struct ppw_ps_report *report, int64_t samples)
{
    int64_t events;

    return __builtin_mul_overflow(samples, report->period, &events) ? INT64_MAX : events;
}

static void add_line(struct conversion *conversion, const struct ppw_line_cost *line)
{
    g_autofree char *key = g_strdup_printf("l%u %u %u", line->region, line->file, line->line);
    uint32_t id;

    if (find_id(conversion, key, &id)) {
        g_array_index(conversion->lines, struct ppw_line_cost, id).samples += line->samples;
        g_array_index(conversion->lines, struct ppw_line_cost, id).time_ns += line->time_ns;
    } else {
        keep_id(conversion, key, conversion->lines->len);
        g_array_append_val(conversion->lines, *line);
    }
}

static bool is_borrowed(const struct ppw_ps_hit *hit)
{
    const char *suffix = strrchr(hit->file, '.');

    return !suffix || suffix[1] == 'h';
}

/* A function has lines in each header that was inlined into it. Those of its own file come first.
 */
static int compare_functions(const void *a, const void *b)
{
    const struct ppw_ps_hit *left = a, *right = b;
    int order = strcmp(left->module, right->module);

    order = order ? order : strcmp(left->function, right->function);
    return order ? order : is_borrowed(left) - is_borrowed(right);
}

/* Appends a cost for each function to the root's, which keeps the time that is left. */
static void add_hits(struct conversion *conversion, const struct ppw_ps_report *report,
                     GArray *costs)
{
    double sample_ns =
        fmin(seconds_a_sample(report) * 1e9, (double)wall_ns(report) / (double)report->samples);
    bool is_timed = !isnan(seconds_a_sample(report));

    *(is_timed ? &conversion->has_timed_profile : &conversion->has_untimed_profile) |=
        report->samples > 0;
    g_array_sort(report->hits, compare_functions);
    for (unsigned i = 0; i < report->hits->len; i++) {
        const struct ppw_ps_hit *hit = &g_array_index(report->hits, struct ppw_ps_hit, i);
        struct ppw_cost first = { .path = path_id(conversion, hit),
                                  .min_ns = PPW_UNKNOWN,
                                  .max_ns = PPW_UNKNOWN,
                                  .estimated = true };

        if (g_array_index(costs, struct ppw_cost, costs->len - 1).path != first.path)
            g_array_append_val(costs, first);

        struct ppw_cost *root = (struct ppw_cost *)costs->data, *cost = root + costs->len - 1;
        struct ppw_line_cost line = {
            cost->path, file_id(conversion, hit->file), hit->line, hit->samples,
            is_timed ? MIN(llround((double)hit->samples * sample_ns), root->self_ns) : 0
        };

        cost->samples += hit->samples;
        cost->outer_ns = cost->total_ns = cost->self_ns += line.time_ns;
        root->self_ns -= line.time_ns;
        root->estimated = is_timed;
        if (line.file != PPW_NO_ID && line.line)
            add_line(conversion, &line);
    }
}

static void add_count(struct ppw_location_counts *counts, struct ppw_counter_sum sum, int64_t self)
{
    struct ppw_path_count root = { ROOT_PATH, sum.counter,   self,         sum.value,
                                   sum.value, sum.estimated, sum.estimated };

    g_array_append_val(counts->sums, sum);
    g_array_append_val(counts->paths, root);
}

static void write_counts(struct conversion *conversion, const struct ppw_ps_report *report,
                         uint32_t location, const GArray *costs)
{
    g_auto(ppw_location_counts) counts = {
        g_array_new(false, false, sizeof(struct ppw_counter_sum)),
        g_array_new(false, false, sizeof(struct ppw_path_count)),
        g_array_new(false, false, sizeof(struct ppw_interval_count)),
    };
    uint32_t sampled = sampled_counter(conversion, report);

    for (unsigned i = 0; i < report->events->len; i++) {
        const struct ppw_ps_event *event = &g_array_index(report->events, struct ppw_ps_event, i);

        if (!event->problem)
            add_count(&counts,
                      (struct ppw_counter_sum){ location, counter_id(conversion, report, event),
                                                event->value, event->enabled_ns, event->running_ns,
                                                event->is_estimated, false },
                      event->value);
    }
    if (sampled != PPW_NO_ID)
        add_count(&counts,
                  (struct ppw_counter_sum){ location, sampled, events_of(report, report->samples),
                                            0, 0, true, false },
                  0);
    for (unsigned i = 1; sampled != PPW_NO_ID && i < costs->len; i++) {
        const struct ppw_cost *cost = &g_array_index(costs, struct ppw_cost, i);
        int64_t events = events_of(report, cost->samples);
        struct ppw_path_count count = { cost->path, sampled, events, events, events, true, true };

        g_array_append_val(counts.paths, count);
    }
    g_array_sort(counts.sums, ppw_counter_sum_compare);
    g_array_sort(counts.paths, ppw_path_count_compare);
    ppw_writer_add_counts(conversion->writer, location, &counts);
}

static void write_thread(struct conversion *conversion, const struct ppw_ps_report *report,
                         struct ppw_location location)
{
    int64_t end_ns = wall_ns(report);
    struct ppw_cost root = { .path = ROOT_PATH,
                             .self_ns = end_ns,
                             .total_ns = end_ns,
                             .outer_ns = end_ns,
                             .min_ns = end_ns,
                             .max_ns = end_ns,
                             .calls = 1 };
    g_autoptr(GArray) costs = g_array_new(false, false, sizeof root);
    g_autofree char *name = g_strdup_printf("thread %" G_GINT64_FORMAT, report->thread);

    location.name = name;
    location.end_ns = end_ns;
    /* CPU time also covers the stretches in which counting was suspended. */
    location.cpu_ns = report->cpu_seconds <= report->wall_seconds
                          ? llround(report->cpu_seconds * 1e9)
                          : PPW_UNKNOWN;
    location.working = true;
    conversion->lacks_wall |= isnan(report->wall_seconds);
    g_array_append_val(costs, root);
    add_hits(conversion, report, costs);

    uint32_t id = ppw_writer_add_location(conversion->writer, &location);

    ppw_writer_add_costs(conversion->writer, id, (struct ppw_cost *)costs->data, costs->len);
    write_counts(conversion, report, id, costs);
}

static void add_number(ppw_writer *writer, const char *key, double value)
{
    char text[G_ASCII_DTOSTR_BUF_SIZE];

    if (!isnan(value))
        ppw_import_add_fact(writer, key, g_ascii_formatd(text, sizeof text, "%.10g", value));
}

/* The report's form is ctime's, whatever the locale. */
static char *iso_date(const char *date)
{
    static const char months[] = "JanFebMarAprMayJunJulAugSepOctNovDec";
    g_auto(GStrv) parts =
        g_regex_split_simple("^\\s*\\w{3} (\\w{3}) +(\\d+) (\\d\\d:\\d\\d:\\d\\d) (\\d{4})\\s*$",
                             date ? date : "", 0, 0);
    const char *month = g_strv_length(parts) > 4 ? strstr(months, parts[1]) : NULL;

    return month ? g_strdup_printf("%s-%02d-%s%sT%s", parts[4], (int)(month - months) / 3 + 1,
                                   parts[2][1] ? "" : "0", parts[2], parts[3])
                 : g_strdup(date);
}

static void write_facts(ppw_writer *writer, const struct ppw_ps_report *report)
{
    g_autofree char *program = report->command ? g_path_get_basename(report->command) : NULL;
    g_autofree char *date = iso_date(ppw_xml_text(report->execution, "date"));

    ppw_import_add_fact(writer, "program", program);
    ppw_import_add_fact(writer, "command", report->command);
    ppw_import_add_fact(writer, "date", date);
    ppw_import_add_fact(writer, "host", report->host);
    ppw_import_add_fact(writer, "annotation", report->annotation);
    ppw_import_add_fact(writer, "cpu", ppw_xml_text(report->machine, "cpuinfo/brand"));
    add_number(writer, "cpu_mhz", report->mhz);
    for (int level = 0; level < PPW_PS_CACHE_LEVELS; level++) {
        g_autofree char *key = g_strdup_printf("l%d_line_bytes", level + 1);

        add_number(writer, key, report->line_bytes[level]);
    }
}

/* Each value of a resource report becomes a fact, named by its path. */
static void write_resources(ppw_writer *writer, const ppw_xml *parent, const char *prefix)
{
    for (const ppw_xml *child = parent->first; child; child = child->next) {
        g_autofree char *key = g_strconcat(prefix, ".", child->name, NULL);
        g_autoptr(GString) value = g_string_new(child->text);

        if (g_str_equal(child->name, "executioninfo") || g_str_equal(child->name, "machineinfo"))
            continue;
        for (const struct ppw_xml_attribute *at = child->attributes; at; at = at->next)
            g_string_append_printf(value, " (%s: %s)", at->name, at->value);
        ppw_import_add_fact(writer, key, g_strstrip(value->str));
        write_resources(writer, child, key);
    }
}

static int compare_process(const struct ppw_ps_report *left, const struct ppw_ps_report *right)
{
    int order = g_strcmp0(left->host, right->host);

    return order ? order : PPW_COMPARE(left->pid, right->pid);
}

static int compare_reports(const void *a, const void *b)
{
    const struct ppw_ps_report *left = a, *right = b;
    int order = compare_process(left, right);

    order = order ? order
                  : PPW_COMPARE(left->kind == PPW_PS_RESOURCES, right->kind == PPW_PS_RESOURCES);
    return order ? order : PPW_COMPARE(left->thread, right->thread);
}

static void write_threads(struct conversion *conversion, const ppw_ps_reports *all)
{
    unsigned count = all->reports->len;
    bool is_alone = !compare_process(PPW_PS_REPORT(all, 0), PPW_PS_REPORT(all, count - 1));
    struct ppw_summary summary = { .complete = true };
    struct ppw_location location = { 0 };
    struct ppw_process process = {
        .parent = PPW_NO_ID, .rank = PPW_UNKNOWN, .complete = true, .ns_per_tick = 1
    };

    for (unsigned i = 0; i < count; i++) {
        const struct ppw_ps_report *report = PPW_PS_REPORT(all, i);
        bool begins_process = !i || compare_process(report - 1, report);

        if (report->kind == PPW_PS_RESOURCES) {
            write_resources(conversion->writer, report->element, "resource");
            if (!begins_process)
                continue;
        }
        if (begins_process) {
            process.host = report->host ? report->host : "";
            process.command = report->command ? report->command : "";
            process.pid = report->pid;
            process.end_ns = 0;
            location.process = ppw_writer_add_process(conversion->writer, &process);
            location.thread = 0;
        }
        process.end_ns = MAX(process.end_ns, wall_ns(report));
        ppw_writer_update_process(conversion->writer, location.process, &process);
        location.node = is_alone ? location.thread : location.process;
        write_thread(conversion, report, location);
        location.thread++;
        summary.nodes++;
        summary.wall_ns = MAX(summary.wall_ns, process.end_ns);
    }
    ppw_writer_set_summary(conversion->writer, &summary);
}

static void write_counters(struct conversion *conversion, const ppw_ps_reports *all)
{
    for (unsigned i = 0; i < all->reports->len; i++) {
        const struct ppw_ps_report *report = PPW_PS_REPORT(all, i);

        sampled_counter(conversion, report);
        for (unsigned j = 0; j < report->events->len; j++)
            counter_id(conversion, report, &g_array_index(report->events, struct ppw_ps_event, j));
    }
    for (unsigned id = 0; id < conversion->counters->len; id++)
        ppw_writer_add_counter(conversion->writer,
                               &g_array_index(conversion->counters, struct ppw_counter, id));
}

static bool read_reports(struct ppw_import *import, GError **error)
{
    g_autoptr(ppw_ps_reports) all = ppw_ps_reports_new(import->skipped);
    g_autoptr(GHashTable) ids = g_hash_table_new_full(g_str_hash, g_str_equal, g_free, NULL);
    g_autoptr(GArray) counters = g_array_new(false, false, sizeof(struct ppw_counter));
    g_autoptr(GArray) lines = g_array_new(false, false, sizeof(struct ppw_line_cost));
    struct conversion conversion = { import->writer, ids, counters, .lines = lines };

    for (const char *const *path = import->paths; *path; path++)
        if (!ppw_ps_reports_load(all, *path, error))
            return false;
    g_array_sort(all->reports, compare_reports);
    ppw_import_add_flat_path(import->writer, PPW_NO_ID, &PPW_IMPORT_ROOT_REGION);
    write_facts(import->writer, PPW_PS_REPORT(all, 0));
    write_counters(&conversion, all);
    write_threads(&conversion, all);
    for (unsigned i = 0; i < lines->len; i++)
        ppw_writer_add_line_cost(import->writer, &g_array_index(lines, struct ppw_line_cost, i));
    ppw_import_add_notice(
        import->writer, conversion.has_timed_profile, "times_from_samples",
        "Functions' times are samples times their period. The rest of each thread's time, as when "
        "it slept "
        "or had no processor, is (outside functions). The report has no calls or callers.");
    ppw_import_add_notice(
        import->writer, conversion.has_untimed_profile, "samples_without_time",
        "The samples are of an event that tells no time. Go by the samples or its column.");
    ppw_import_add_notice(import->writer, conversion.lacks_wall, "no_wall_time",
                          "A report gives no wall time in known units, so its times show as 0.");
    return true;
}

static bool recognise(G_GNUC_UNUSED const char *path, const char *head, size_t size)
{
    size_t blanks = strspn(head, " \t\n"); /* so that the parser's message names them */

    return ppw_xml_has_root(head + blanks, size - blanks, ppw_ps_roots);
}

const struct ppw_importer ppw_perfsuite_importer = { "PerfSuite XML", recognise, read_reports };
