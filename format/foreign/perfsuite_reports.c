/* Reads PerfSuite's five kinds of report into one shape. */
#include "format/foreign/perfsuite_reports.h"

#include "format/foreign/importer.h"
#include "format/symbols/symbols.h"
#include "format/wire/compare.h"

#include <math.h>

#define MAX_SECONDS 1e8
#define MAX_SAMPLES (INT64_C(1) << 40)

const char *const ppw_ps_roots[] = { "hwpcreport",        "multihwpcreport",
                                     "hwpcprofilereport", "multihwpcprofilereport",
                                     "resourcereport",    NULL };

/* After a failure the reading goes on with zeros, and the first error stands. */
struct reading {
    ppw_ps_reports *all;
    const char *path;
    GError *error;
    struct ppw_ps_report *report;
};

G_GNUC_PRINTF(3, 4)
static void fail(struct reading *reading, const ppw_xml *element, const char *format, ...)
{
    va_list arguments;

    va_start(arguments, format);

    g_autofree char *cause = g_strdup_vprintf(format, arguments);

    va_end(arguments);
    if (!reading->error)
        ppw_store_fail(&reading->error, PPW_STORE_ERROR_DAMAGED, reading->path, "line %u: %s",
                       element->line, cause);
}

static int64_t whole(struct reading *reading, const ppw_xml *element, const char *text,
                     int64_t most)
{
    g_autofree char *bare = g_strstrip(g_strdup(text ? text : "0"));
    gint64 number = 0;

    if (!g_ascii_string_to_signed(bare, 10, 0, most, &number, NULL))
        fail(reading, element, "<%s> has '%.40s', not a whole number from 0 to %" G_GINT64_FORMAT,
             element->name, bare, most);
    return number;
}

static int64_t whole_at(struct reading *reading, const ppw_xml *parent, const char *path)
{
    const ppw_xml *element = ppw_xml_find(parent, path);

    return element ? whole(reading, element, element->text, INT64_MAX) : 0;
}

static uint64_t address(struct reading *reading, const ppw_xml *element, const char *attribute)
{
    const char *text = ppw_xml_get(element, attribute);
    char *end = "";
    uint64_t value = text ? g_ascii_strtoull(text, &end, 16) : 0;

    if (*end)
        fail(reading, element, "the %s '%.40s' is not hexadecimal", attribute, text);
    return value;
}

/* NAN unless the element at that path holds a number that is not negative. */
static double number_at(const ppw_xml *element, const char *path)
{
    const char *text = ppw_xml_text(element, path);
    char *end = NULL;
    double number = text ? g_ascii_strtod(text, &end) : NAN;

    return end != text && !end[strspn(end, " \t\r\n")] && number >= 0 && isfinite(number) ? number
                                                                                          : NAN;
}

static double checked_number(struct reading *reading, const ppw_xml *parent, const char *path)
{
    const ppw_xml *element = ppw_xml_find(parent, path);
    double number = number_at(parent, path);

    if (element && isnan(number))
        fail(reading, element, "<%s> has '%.40s', not a number", element->name, element->text);
    return number;
}

static const char *attribute_or(const ppw_xml *element, const char *name, const char *otherwise)
{
    const char *value = ppw_xml_get(element, name);

    return value && *value ? value : otherwise;
}

static bool has_value(const ppw_xml *element, const char *attribute, const char *value)
{
    return !g_ascii_strcasecmp(attribute_or(element, attribute, ""), value);
}

/* `known` holds names, each between spaces. */
static void skip_others(struct reading *reading, const ppw_xml *parent, const char *known)
{
    for (const ppw_xml *child = parent ? parent->first : NULL; child; child = child->next) {
        g_autofree char *word = g_strconcat(" ", child->name, " ", NULL);

        if (!strstr(known, word))
            ppw_skip(reading->all->skipped, 1, "<%.40s> elements", child->name);
    }
}

static void read_machine(struct reading *reading)
{
    struct ppw_ps_report *report = reading->report;

    report->machine = ppw_xml_find(report->execution, "machineinfo");
    if (!report->machine)
        report->machine = ppw_xml_find(report->element, "machineinfo");
    report->mhz = checked_number(reading, report->machine, "cpuinfo/clockspeed");
    if (report->mhz == 0)
        report->mhz = NAN;
    for (int level = 0; level < PPW_PS_CACHE_LEVELS; level++) {
        report->line_bytes[level] = NAN;
        PPW_XML_EACH(cache, report->machine, "cpuinfo/cacheinfo/cache")
        {
            if (has_value(cache, "level", (char[]){ '1' + level, 0 }) &&
                (has_value(cache, "type", "data") || has_value(cache, "type", "unified")))
                report->line_bytes[level] = number_at(cache, "linesize");
        }
    }
}

static void read_execution(struct reading *reading)
{
    struct ppw_ps_report *report = reading->report;
    const ppw_xml *facts = report->execution ? report->execution : report->element;
    const ppw_xml *wall = ppw_xml_find(facts, "wallclock");
    const ppw_xml *times = ppw_xml_find(facts, "cputime");

    if (!times)
        times = ppw_xml_find(report->element, "cputime");
    report->host = ppw_xml_text(facts, "hostname");
    report->command = ppw_xml_text(facts, "command");
    report->annotation = ppw_xml_text(facts, "annotation");
    if (!report->annotation)
        report->annotation = ppw_xml_text(report->element, "annotation");
    report->pid = whole_at(reading, facts, "pid");
    report->thread = whole_at(reading, facts, "thread");
    report->cpu_seconds =
        checked_number(reading, times, "usertime") + checked_number(reading, times, "systemtime");
    report->wall_seconds = checked_number(reading, facts, "wallclock");
    if (wall && !has_value(wall, "units", "seconds")) {
        if (ppw_xml_get(wall, "units") && !has_value(wall, "units", "ticks"))
            fail(reading, wall, "the units of <wallclock> are neither ticks nor seconds");
        report->wall_seconds /= report->mhz * 1e6;
    }
    if (report->wall_seconds > MAX_SECONDS || report->cpu_seconds > MAX_SECONDS)
        fail(reading, facts, "a time is longer than %.0f seconds", MAX_SECONDS);
}

static void read_source(struct ppw_ps_report *report, const ppw_xml *data, const ppw_xml *event)
{
    report->class = ppw_xml_get(data, "class");
    report->version = ppw_xml_get(data, "version");
    report->domain = ppw_xml_get(event, "domain");
}

static void read_event(struct reading *reading, const ppw_xml *element, GHashTable *names)
{
    struct ppw_ps_event event = { .name = attribute_or(element, "name", ""),
                                  .unit = attribute_or(element, "unit", "count") };

    if (!*event.name || !g_hash_table_add(names, (void *)event.name))
        fail(reading, element, "an event has no name, or that of another");
    if (g_str_equal(element->name, "unavailable")) {
        event.problem = element->text;
    } else {
        event.value = whole(reading, element, element->text, INT64_MAX);
        event.enabled_ns = whole(reading, element, ppw_xml_get(element, "enabled_ns"), INT64_MAX);
        event.running_ns =
            whole(reading, element, ppw_xml_get(element, "running_ns"), event.enabled_ns);
        event.is_estimated = ppw_xml_get(element, "estimated")
                                 ? has_value(element, "estimated", "yes")
                                 : reading->report->is_multiplexed;
    }
    g_array_append_val(reading->report->events, event);
}

static void read_counts(struct reading *reading, const ppw_xml *data)
{
    g_autoptr(GHashTable) names = g_hash_table_new(g_str_hash, g_str_equal);

    read_source(reading->report, data, data);
    reading->report->is_multiplexed = has_value(data, "multiplexed", "yes");
    skip_others(reading, data, " hwpcevent unavailable ");
    for (const ppw_xml *child = data ? data->first : NULL; child; child = child->next)
        if (g_str_equal(child->name, "hwpcevent") || g_str_equal(child->name, "unavailable"))
            read_event(reading, child, names);
}

static void add_hit(struct reading *reading, const ppw_xml *element, struct ppw_ps_hit hit)
{
    struct ppw_ps_report *report = reading->report;

    hit.samples = whole(reading, element, element->text, MAX_SAMPLES - report->samples);
    report->samples += hit.samples;
    if (hit.samples)
        g_array_append_val(report->hits, hit);
}

static void read_named_file(struct reading *reading, const ppw_xml *file)
{
    struct ppw_ps_hit hit = { .module = attribute_or(file->parent, "name", PPW_PS_UNKNOWN),
                              .file = attribute_or(file, "name", PPW_PS_UNKNOWN) };

    skip_others(reading, file, " function ");
    PPW_XML_EACH(function, file, "function")
    {
        hit.function = attribute_or(function, "name", PPW_PS_UNKNOWN);
        skip_others(reading, function, " line ");
        PPW_XML_EACH(line, function, "line")
        {
            hit.line = (uint32_t)whole(reading, line, ppw_xml_get(line, "lineno"), INT32_MAX);
            add_hit(reading, line, hit);
        }
    }
}

static void read_named_profile(struct reading *reading, const ppw_xml *profile)
{
    const ppw_xml *event = ppw_xml_find(profile, "hwpcevent");

    read_source(reading->report, event, event);
    reading->report->event = attribute_or(event, "name", PPW_PS_UNKNOWN);
    reading->report->period = whole_at(reading, profile, "period");
    skip_others(reading, profile, " hwpcevent period totalsamples module ");
    PPW_XML_EACH(module, profile, "module")
    {
        skip_others(reading, module, " file ");
        PPW_XML_EACH(file, module, "file")
        {
            read_named_file(reading, file);
        }
    }
}

/* NULL if the file is not here, or is another build. */
static ppw_symbols *symbols_of(ppw_ps_reports *all, const char *path, const char *build_id)
{
    g_autofree char *name = g_path_get_basename(path);
    g_autofree char *given = all->executable ? g_path_get_basename(all->executable) : NULL;
    const char *file = given && g_str_equal(given, name) ? all->executable : path;
    g_autofree char *key = g_strconcat(file, "\n", build_id, NULL);

    if (!g_hash_table_contains(all->symbols, key))
        g_hash_table_insert(all->symbols, g_strdup(key),
                            g_file_test(file, G_FILE_TEST_IS_REGULAR)
                                ? ppw_symbols_open(file, build_id, NULL)
                                : NULL);
    return g_hash_table_lookup(all->symbols, key);
}

static void read_raw_module(struct reading *reading, const ppw_xml *module)
{
    const char *path = attribute_or(module, "file", PPW_PS_UNKNOWN);
    ppw_symbols *symbols = symbols_of(reading->all, path, ppw_xml_get(module, "buildid"));
    const ppw_xml *samples = ppw_xml_find(module, "samples");
    uint64_t offset = address(reading, module, "offset");

    skip_others(reading, module, samples ? " samples " : " sample ");
    skip_others(reading, samples, " sample ");
    if (!symbols && strchr(path, '/'))
        ppw_skip(reading->all->skipped, 1, "the names in %s, which is missing or was rebuilt",
                 path);
    PPW_XML_EACH(sample, samples ? samples : module, "sample")
    {
        uint64_t pc = address(reading, sample, "pc"), own = pc >= offset ? pc - offset : pc;
        const struct ppw_function *function = symbols ? ppw_symbols_function(symbols, own) : NULL;
        struct ppw_source_line place =
            symbols ? ppw_symbols_own_line(symbols, own) : (struct ppw_source_line){ 0 };

        add_hit(reading, sample,
                (struct ppw_ps_hit){ path, place.file ? place.file : PPW_PS_UNKNOWN,
                                     function ? function->name : PPW_PS_UNKNOWN, place.line, 0 });
    }
}

static void read_raw_profile(struct reading *reading, const ppw_xml *data)
{
    const ppw_xml *event = ppw_xml_find(data, "profileinfo/profileevent");

    read_source(reading->report, data, event);
    reading->report->event = attribute_or(event, "name", PPW_PS_UNKNOWN);
    reading->report->period = whole_at(reading, data, "profileinfo/threshold");
    skip_others(reading, data, " profileinfo module ");
    PPW_XML_EACH(module, data, "module")
    {
        read_raw_module(reading, module);
    }
}

static int compare_hits(const void *a, const void *b)
{
    const struct ppw_ps_hit *left = a, *right = b;
    int order = strcmp(left->module, right->module);

    order = order ? order : strcmp(left->file, right->file);
    order = order ? order : strcmp(left->function, right->function);
    return order ? order : PPW_COMPARE(left->line, right->line);
}

void ppw_ps_hits_merge(GArray *hits)
{
    struct ppw_ps_hit *all = (struct ppw_ps_hit *)hits->data;
    unsigned kept = 0;

    g_array_sort(hits, compare_hits);
    for (unsigned i = 0; i < hits->len; i++)
        if (kept && !compare_hits(&all[kept - 1], &all[i]))
            all[kept - 1].samples += all[i].samples;
        else
            all[kept++] = all[i];
    g_array_set_size(hits, kept);
}

static void read_profile(struct reading *reading, const ppw_xml *data, bool is_raw)
{
    int64_t claimed = whole_at(reading, data, is_raw ? "profileinfo/totalsamples" : "totalsamples");

    reading->report->kind = PPW_PS_PROFILE;
    (is_raw ? read_raw_profile : read_named_profile)(reading, data);
    ppw_ps_hits_merge(reading->report->hits);
    if (claimed > reading->report->samples)
        ppw_skip(reading->all->skipped, claimed - reading->report->samples,
                 "samples without an address");
}

static void read_report(struct reading *reading, const ppw_xml *element)
{
    struct ppw_ps_report report = {
        .path = reading->path,
        .element = element,
        .execution = ppw_xml_find(element, "executioninfo"),
        .events = g_array_new(false, false, sizeof(struct ppw_ps_event)),
        .hits = g_array_new(false, false, sizeof(struct ppw_ps_hit)),
    };
    const ppw_xml *raw = ppw_xml_find(element, "hwpcprofiledata");
    const ppw_xml *named = ppw_xml_find(element, "hwpcprofile");

    reading->report = &report;
    read_machine(reading);
    read_execution(reading);
    if (g_str_equal(element->name, "resourcereport")) {
        report.kind = PPW_PS_RESOURCES;
    } else if (raw || named) {
        read_profile(reading, raw ? raw : named, raw);
        skip_others(reading, element,
                    " date hostname domainname username annotation executioninfo machineinfo "
                    "hwpcprofiledata hwpcprofile ");
    } else {
        read_counts(reading, ppw_xml_find(element, "hwpceventdata"));
        skip_others(
            reading, element,
            " annotation executioninfo machineinfo wallclock cputime hwpceventdata statistics ");
    }
    g_array_append_val(reading->all->reports, report);
    reading->report = NULL;
}

static void read_element(struct reading *reading, const ppw_xml *element)
{
    if (!g_strv_contains(ppw_ps_roots, element->name))
        ppw_skip(reading->all->skipped, 1, "<%.40s> elements", element->name);
    else if (!g_str_has_prefix(element->name, "multi"))
        read_report(reading, element);
    else
        for (const ppw_xml *child = element->first; child; child = child->next)
            read_element(reading, child);
}

bool ppw_ps_reports_load(ppw_ps_reports *all, const char *path, GError **error)
{
    ppw_xml *root = ppw_foreign_read_xml(path, error);

    return root && ppw_ps_reports_adopt(all, root, path, error);
}

bool ppw_ps_reports_adopt(ppw_ps_reports *all, ppw_xml *root, const char *path, GError **error)
{
    struct reading reading = { .all = all, .path = path };
    unsigned before = all->reports->len;

    g_ptr_array_add(all->trees, root);
    read_element(&reading, root);
    if (reading.error)
        g_propagate_error(error, reading.error);
    else if (all->reports->len == before)
        g_set_error(error, PPW_STORE_ERROR, PPW_STORE_ERROR_FOREIGN,
                    "%s holds no PerfSuite report in its <%.40s>", path, root->name);
    return !reading.error && all->reports->len > before;
}

static void clear_report(void *data)
{
    struct ppw_ps_report *report = data;

    g_array_unref(report->events);
    g_array_unref(report->hits);
}

ppw_ps_reports *ppw_ps_reports_new(GTree *skipped)
{
    ppw_ps_reports *all = g_new(ppw_ps_reports, 1);

    *all = (ppw_ps_reports){
        .reports = g_array_new(false, false, sizeof(struct ppw_ps_report)),
        .skipped = skipped,
        .trees = g_ptr_array_new_with_free_func((GDestroyNotify)ppw_xml_free),
        .symbols = g_hash_table_new_full(g_str_hash, g_str_equal, g_free,
                                         (GDestroyNotify)ppw_symbols_close),
    };
    g_array_set_clear_func(all->reports, clear_report);
    return all;
}

void ppw_ps_reports_free(ppw_ps_reports *all)
{
    g_array_unref(all->reports);
    g_ptr_array_unref(all->trees);
    g_hash_table_unref(all->symbols);
    g_free(all);
}
