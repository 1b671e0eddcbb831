/* Reads a PMCTrack log's mappings, process times, and the opening that its GUI and we write. */
#include "format/foreign/pmctrack_heading.h"

#include "format/store/builder.h"

#include <math.h>

ppw_pmc_heading ppw_pmc_heading_new(void)
{
    return (ppw_pmc_heading){
        .mappings = g_hash_table_new_full(g_str_hash, g_str_equal, g_free, g_free),
        .units = g_hash_table_new_full(g_str_hash, g_str_equal, g_free, g_free),
        .metrics = g_array_new(false, false, sizeof(struct ppw_pmclog_metric)),
        .threads = g_hash_table_new_full(g_int64_hash, g_int64_equal, NULL, g_free),
        .thread_order = g_array_new(false, false, sizeof(int64_t)),
        .real_ns = PPW_UNKNOWN,
        .user_ns = PPW_UNKNOWN,
        .system_ns = PPW_UNKNOWN,
        .strings = g_string_chunk_new(1024),
    };
}

void ppw_pmc_heading_clear(ppw_pmc_heading *heading)
{
    g_hash_table_unref(heading->mappings);
    g_hash_table_unref(heading->units);
    g_array_unref(heading->metrics);
    g_hash_table_unref(heading->threads);
    g_array_unref(heading->thread_order);
    g_string_chunk_free(heading->strings);
    g_free(heading->caption);
}

static const char *keep(ppw_pmc_heading *heading, const char *text)
{
    return g_string_chunk_insert_const(heading->strings, text);
}

/* The pattern's groups from place 1 on, or NULL. It is compiled once, into `*regex`. */
static char **match(GRegex **regex, const char *pattern, const char *line)
{
    g_autoptr(GMatchInfo) found = NULL;

    if (g_once_init_enter(regex))
        g_once_init_leave(regex, g_regex_new(pattern, G_REGEX_RAW | G_REGEX_CASELESS, 0, NULL));
    return g_regex_match(*regex, line, 0, &found) ? g_match_info_fetch_all(found) : NULL;
}

static int64_t whole(const char *digits)
{
    return g_ascii_strtoll(digits, NULL, 10);
}

/* Of S, M:S or H:M:S. */
static int64_t clock_ns(const char *text)
{
    double seconds = 0;
    char *end;

    do {
        seconds = seconds * 60 + g_ascii_strtod(text, &end);
        text = end + 1;
    } while (*end == ':');
    return !*end && seconds >= 0 && seconds * 1e9 < (double)PPW_BUILDER_MAX_NS
               ? llround(seconds * 1e9)
               : PPW_UNKNOWN;
}

static bool take_column_text(GHashTable *table, const char *line)
{
    static GRegex *regex;
    g_auto(GStrv) parts =
        match(&regex, "^((?:pmc|virt)\\d{1,3}(?:\\(\\d{1,3}\\))?)\\s*+=\\s*+(.+)", line);

    if (parts)
        g_hash_table_insert(table, g_ascii_strdown(parts[1], -1), g_strdup(parts[2]));
    return parts;
}

static bool take_process_time(ppw_pmc_heading *heading, const char *line)
{
    static GRegex *regex;
    g_auto(GStrv) parts = match(&regex, "^(real|user|sys)\\s++(\\d[\\d:.,]*+)$", line);
    char first = g_ascii_tolower(*line);

    if (parts)
        *(first == 'r'   ? &heading->real_ns
          : first == 'u' ? &heading->user_ns
                         : &heading->system_ns) = clock_ns(g_strdelimit(parts[2], ",", '.'));
    return parts;
}

static bool take_own(ppw_pmc_heading *heading, const char *line)
{
    static GRegex *regex;
    g_auto(GStrv) parts = match(&regex,
                                "^(\\d{1,18})=node (\\d{1,9}), thread (\\d{1,9}), "
                                "from (\\d{1,15}) to (\\d{1,15}) ns: ?(.*)",
                                line);

    if (parts && heading->thread_order->len < PPW_PMC_MAX_THREADS) {
        struct ppw_pmclog_thread *thread = g_new(struct ppw_pmclog_thread, 1);

        *thread =
            (struct ppw_pmclog_thread){ whole(parts[1]), whole(parts[2]), whole(parts[3]),
                                        whole(parts[4]), whole(parts[5]), keep(heading, parts[6]) };
        g_hash_table_replace(heading->threads, &thread->who, thread);
        g_array_append_val(heading->thread_order, thread->who);
        return true;
    }
    if (g_str_equal(line, "times=estimated"))
        return heading->are_times_estimated = true;
    if (g_str_has_prefix(line, "period_ns="))
        return heading->is_period_exact = g_ascii_string_to_signed(
                   strchr(line, '=') + 1, 10, 1, PPW_BUILDER_MAX_NS, &heading->period_ns, NULL);
    return take_column_text(heading->units, line);
}

/* The command is PMCTrack's own, unless we wrote the log. Event-based rows have no period. */
static void take_command(ppw_pmc_heading *heading, const char *line)
{
    static GRegex *regex;
    g_auto(GStrv) parts = match(&regex, "(?-i)\\s-T\\s*+([\\d.,]++)", line);

    heading->command = keep(heading, line);
    if (parts && !heading->is_own && !strstr(line, ",ebs") && !strstr(line, ":ebs"))
        heading->period_ns = MAX(clock_ns(g_strdelimit(parts[1], ",", '.')), 0);
}

/* The GUI translates its phrases, so they are known by their shape. */
static bool take_opening(ppw_pmc_heading *heading, const char *line)
{
    static GRegex *first_regex, *machine_regex;
    bool awaits_machine = heading->date && !heading->machine;
    g_auto(GStrv) parts =
        awaits_machine
            ? match(&machine_regex, "^[^']*+'([^']*+)' ?:$", line)
            : match(&first_regex, "^\\S++ \\S++ (PMCTrack-GUI|PPW)(?:$| \\S++ )(.*)", line);

    if (parts && awaits_machine) {
        heading->machine = keep(heading, parts[1]);
        heading->section = PPW_PMC_AT_COMMAND;
    } else if (parts) {
        heading->date = keep(heading, parts[2]);
        heading->is_own = g_str_equal(parts[1], "PPW");
    }
    return parts;
}

/* NAME = FORMULA [Experiment K] */
static bool take_definition(ppw_pmc_heading *heading, char *line)
{
    char *bracket = strrchr(line, '['), *number = strrchr(line, ' ');
    char *equals = bracket ? g_strrstr_len(line, bracket - line, " = ") : NULL;
    int64_t experiment = equals && number > bracket ? whole(number) : 0;

    if (!g_str_has_suffix(line, "]") || experiment < 1 || experiment > PPW_PMC_MAX_EXPERIMENTS ||
        heading->metrics->len == PPW_PMC_MAX_COLUMNS)
        return false;
    *equals = *bracket = '\0';

    struct ppw_pmclog_metric metric = { keep(heading, line),
                                        keep(heading, g_strstrip(equals + strlen(" = "))),
                                        experiment - 1 };

    g_array_append_val(heading->metrics, metric);
    return true;
}

static bool take_section(ppw_pmc_heading *heading, const char *line)
{
    static const char *const titles[] = {
        [PPW_PMC_IN_TEXT] = "[Event counts]",
        [PPW_PMC_IN_MAPPINGS] = "[Event-to-counter mappings]",
        [PPW_PMC_IN_TIMES] = "[Process times]",
        [PPW_PMC_IN_OWN] = PPW_PMCLOG_OWN_SECTION,
    };

    for (unsigned section = 0; section < G_N_ELEMENTS(titles); section++) {
        if (g_ascii_strcasecmp(line, titles[section]) != 0)
            continue;
        if ((heading->section = section) == PPW_PMC_IN_MAPPINGS)
            g_hash_table_remove_all(heading->mappings);
        return true;
    }
    return false;
}

void ppw_pmc_heading_take(ppw_pmc_heading *heading, char *line)
{
    enum ppw_pmc_section section = heading->section;

    if (section == PPW_PMC_AT_COMMAND && (*line || heading->is_own)) {
        heading->section = PPW_PMC_IN_TEXT;
        take_command(heading, line);
        return;
    }
    if (!*line || take_section(heading, line) || g_str_has_prefix(line, "PID found:") ||
        (section == PPW_PMC_IN_MAPPINGS && take_column_text(heading->mappings, line)) ||
        (section == PPW_PMC_IN_TIMES && take_process_time(heading, line)) ||
        (section == PPW_PMC_IN_OWN && take_own(heading, line)) || take_definition(heading, line) ||
        (!heading->machine && take_opening(heading, line)))
        return;
    heading->other_lines++;
    g_free(heading->caption);
    heading->caption =
        line[1] && g_str_has_suffix(line, ":") ? g_strndup(line, strlen(line) - 1) : NULL;
}

/* Of "instr(0),llc_misses(1)": where the event at `text` ends, and its experiment. Or NULL. */
static const char *event_end(const char *text, unsigned *experiment)
{
    for (const char *at = text; (at = strchr(at, '(')); at++) {
        size_t digits = strspn(at + 1, G_CSET_DIGITS);

        if (digits && digits < 3 && at[digits + 1] == ')' && strchr(",", at[digits + 2])) {
            *experiment = whole(at + 1);
            return at;
        }
    }
    return NULL;
}

static const char *next_event(const char *end)
{
    return end + strcspn(end, ",") + (strchr(end, ',') != NULL);
}

static unsigned count_experiments(const ppw_pmc_heading *heading)
{
    unsigned count = 1, experiment;
    GHashTableIter each;
    void *mapping;

    g_hash_table_iter_init(&each, heading->mappings);
    while (g_hash_table_iter_next(&each, NULL, &mapping))
        for (const char *end = mapping; (end = event_end(end, &experiment)); end++)
            count = MAX(count, experiment + 1);
    return count;
}

char *ppw_pmc_heading_event(const ppw_pmc_heading *heading, const char *column, unsigned experiment,
                            bool *is_constant)
{
    const char *mapping = g_hash_table_lookup(heading->mappings, column), *end;
    unsigned number, alike = 0;
    char *event = NULL;

    *is_constant = false;
    if (!mapping || !event_end(mapping, &number))
        return g_strdup(mapping);
    for (const char *at = mapping; !event && (end = event_end(at, &number)); at = next_event(end))
        if (number == experiment)
            event = g_strndup(at, end - at);
    for (const char *at = mapping; event && (end = event_end(at, &number)); at = next_event(end))
        alike += g_str_has_prefix(at, event) && at + strlen(event) == end;
    *is_constant = alike == count_experiments(heading);
    return event;
}
