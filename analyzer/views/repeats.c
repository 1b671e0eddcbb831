/* Groups a revision's runs by size, and says where runs do not belong together. */
#include "analyzer/views/repeats.h"

#include "format/wire/compare.h"

#include <math.h>

/* Among which runs a fact should be the same. Each scope includes those before it. */
enum scope {
    SAME_SIZE,
    SAME_REVISION,
    ALL_RUNS
};

static const struct condition {
    const char *fact, *noun, *notice;
    enum scope scope;
} conditions[] = {
    { "program", "program", "programs_differ", SAME_REVISION },
    { "git_revision", "git revision", "builds_differ", SAME_REVISION },
    { "build_date", "build date", "builds_differ", SAME_REVISION },
    { "command", "command", "commands_differ", SAME_SIZE },
    { "compiler", "compiler", "flags_differ", ALL_RUNS },
    { "compiler_flags", "compiler flags", "flags_differ", ALL_RUNS },
    { "cpu", "CPU", "machines_differ", ALL_RUNS },
    { "host", "host", "machines_differ", ALL_RUNS },
    { "has_trace", "recording mode", "recordings_differ", ALL_RUNS },
    { "heap", "recording of the heap", "recordings_differ", ALL_RUNS },
    { PPW_FACT_FILE_IO, "recording of file I/O", "recordings_differ", ALL_RUNS },
};

static const char *condition_of(const struct ppw_input_run *run, const char *fact)
{
    if (g_str_equal(fact, "has_trace"))
        return ppw_run_records(run)->summary.has_trace ? "trace" : "profile";
    if (g_str_equal(fact, "heap"))
        return ppw_run_records(run)->heap_count ? "on" : "off";
    if (g_str_equal(fact, PPW_FACT_FILE_IO))
        return ppw_reader_fact(run->reader, fact) ? "on" : "off";
    return ppw_reader_fact(run->reader, fact);
}

static void tell_difference(struct ppw_table *table, const struct condition *condition,
                            const struct ppw_input_run *a, const char *first,
                            const struct ppw_input_run *b, const char *second)
{
    ppw_table_add_notice(table, condition->notice,
                         "The runs differ in their %s: %s has \"%s\" and %s has \"%s\".",
                         condition->noun, a->name, first, b->name, second);
}

/* Returns whether they differ. What one run does not know is no difference. */
static bool notice_difference(struct ppw_table *table, const struct condition *condition,
                              const struct ppw_input_run *a, const struct ppw_input_run *b)
{
    const char *first = condition_of(a, condition->fact);
    const char *second = condition_of(b, condition->fact);

    if (!first || !second || g_str_equal(first, second))
        return false;
    tell_difference(table, condition, a, first, b, second);
    return true;
}

/* The words of the command after the program, whose own name may well differ. NULL if unknown. */
static char *arguments_of(const struct ppw_input_run *run)
{
    const char *command = ppw_reader_fact(run->reader, "command");
    const char *program = ppw_reader_fact(run->reader, "program");
    g_auto(GStrv) words = NULL;

    if (!command || !program || !g_shell_parse_argv(command, NULL, &words, NULL))
        return NULL;
    for (char **word = words; *word; word++)
        if (g_str_equal(ppw_path_tail(*word, 1), ppw_path_tail(program, 1)))
            return g_strjoinv(" ", word + 1);
    return NULL;
}

void ppw_notice_different_conditions(struct ppw_table *table, const struct ppw_input_run *base,
                                     const struct ppw_input_run *changed, unsigned *told)
{
    g_autofree char *before = arguments_of(base), *after = arguments_of(changed);
    unsigned arguments_told = 1u << G_N_ELEMENTS(conditions);

    if (before && after && !g_str_equal(before, after) && !(*told & arguments_told)) {
        tell_difference(table,
                        &(struct condition){ .noun = "arguments", .notice = "commands_differ" },
                        base, before, changed, after);
        *told |= arguments_told;
    }
    for (size_t i = 0; i < G_N_ELEMENTS(conditions); i++)
        if (conditions[i].scope == ALL_RUNS && !(*told & 1u << i) &&
            notice_difference(table, &conditions[i], base, changed))
            *told |= 1u << i;
}

static uint32_t nodes_of(const struct ppw_input_run *run)
{
    return ppw_run_records(run)->summary.nodes;
}

/* One example of each kind of difference is enough. `runs` are in order of size. */
static void notice_mixed_runs(struct ppw_table *table, const GPtrArray *runs,
                              const struct condition *condition)
{
    const struct ppw_input_run *previous = NULL;

    for (guint i = 0; i < runs->len; i++) {
        const struct ppw_input_run *run = runs->pdata[i];

        if (previous && (condition->scope != SAME_SIZE || nodes_of(previous) == nodes_of(run)) &&
            notice_difference(table, condition, previous, run))
            return;
        if (condition_of(run, condition->fact))
            previous = run;
    }
}

/* Whether the run's wall time is that of the whole job: it is complete and did not fail. */
static bool has_finished(const struct ppw_input_run *run)
{
    const char *status = ppw_reader_fact(run->reader, "exit_status");

    if (ppw_reader_fact(run->reader, PPW_FACT_SLICE_FROM) ||
        ppw_reader_fact(run->reader, PPW_FACT_SLICE_NODES))
        return false;
    return ppw_run_records(run)->summary.complete && (!status || g_str_equal(status, "0"));
}

static int compare_sizes(const void *left, const void *right)
{
    uint32_t a = nodes_of(*(const struct ppw_input_run *const *)left);
    uint32_t b = nodes_of(*(const struct ppw_input_run *const *)right);

    return PPW_COMPARE(a, b);
}

static void clear_repeats(void *repeats)
{
    g_ptr_array_unref(((struct ppw_repeats *)repeats)->runs);
}

GArray *ppw_repeats_of(const struct ppw_input_revision *revision, struct ppw_table *table)
{
    g_autoptr(GPtrArray) runs = g_ptr_array_new();
    GArray *sizes = g_array_new(false, false, sizeof(struct ppw_repeats));
    struct ppw_repeats repeats = { 0 };

    for (uint32_t i = 0; i < revision->run_count; i++)
        if (revision->runs[i].reader)
            g_ptr_array_add(runs, (void *)&revision->runs[i]);
    g_ptr_array_sort(runs, compare_sizes);
    for (size_t i = 0; i < G_N_ELEMENTS(conditions); i++)
        notice_mixed_runs(table, runs, &conditions[i]);

    g_array_set_clear_func(sizes, clear_repeats);
    for (guint i = 0; i < runs->len; i++) {
        const struct ppw_input_run *run = runs->pdata[i];

        if (i == 0 || repeats.nodes != nodes_of(run)) {
            repeats = (struct ppw_repeats){ nodes_of(run), g_ptr_array_new() };
            g_array_append_val(sizes, repeats);
        }
        g_ptr_array_add(repeats.runs, runs->pdata[i]);
        if (!has_finished(run))
            ppw_table_add_notice(
                table, "unfinished_run",
                "%s failed, is incomplete or is a slice, so its times may be too short.",
                run->name);
    }
    return sizes;
}

double ppw_growth_in_size(const GArray *sizes, guint size)
{
    return (double)MAX(ppw_repeats_at(sizes, size)->nodes, 1) /
           MAX(ppw_repeats_at(sizes, 0)->nodes, 1);
}

void ppw_gather_runs(GPtrArray *runs, const GArray *sizes)
{
    for (guint size = 0; size < sizes->len; size++)
        g_ptr_array_extend(runs, ppw_repeats_at(sizes, size)->runs, NULL, NULL);
}

static int compare_run_times(const void *left, const void *right)
{
    int64_t a = ppw_run_records(*(const struct ppw_input_run *const *)left)->summary.wall_ns;
    int64_t b = ppw_run_records(*(const struct ppw_input_run *const *)right)->summary.wall_ns;

    return PPW_COMPARE(a, b);
}

GArray *ppw_middle_runs(const GArray *sizes)
{
    GArray *middles = g_array_new(false, false, sizeof(struct ppw_repeats));

    g_array_set_clear_func(middles, clear_repeats);
    for (guint size = 0; size < sizes->len; size++) {
        struct ppw_repeats middle = *ppw_repeats_at(sizes, size);
        guint outer = (middle.runs->len - 1) / 2;

        middle.runs = g_ptr_array_copy(middle.runs, NULL, NULL);
        g_ptr_array_sort(middle.runs, compare_run_times);
        g_ptr_array_remove_range(middle.runs, middle.runs->len - outer, outer);
        g_ptr_array_remove_range(middle.runs, 0, outer);
        g_array_append_val(middles, middle);
    }
    return middles;
}

struct ppw_spread ppw_wall_spread(const struct ppw_repeats *repeats)
{
    struct ppw_spread wall = { 0 };

    for (guint i = 0; i < repeats->runs->len; i++)
        ppw_spread_add(&wall, (double)ppw_run_records(repeats->runs->pdata[i])->summary.wall_ns, 0);
    return wall;
}

/* The facts describe the host of ppwrun. */
static bool ran_on_that_host(const struct ppw_input_run *run)
{
    const struct ppw_records *records = ppw_run_records(run);

    for (uint32_t id = 0; id < records->process_count; id++)
        if (g_strcmp0(records->processes[id].host, ppw_reader_fact(run->reader, "host")) != 0)
            return false;
    return true;
}

void ppw_notice_crowding(struct ppw_table *table, const GArray *sizes)
{
    for (guint size = 0; size < sizes->len; size++) {
        const struct ppw_input_run *run = ppw_repeats_at(sizes, size)->runs->pdata[0];
        const char *fact = ppw_reader_fact(run->reader, "processors");
        guint64 processors = fact ? g_ascii_strtoull(fact, NULL, 10) : 0;

        if (processors && nodes_of(run) > processors && ran_on_that_host(run)) {
            ppw_table_add_notice(table, "oversubscribed",
                                 "From %u nodes up, the runs share %s processors. Waiting for a "
                                 "processor counts as time in the function that waits.",
                                 nodes_of(run), fact);
            return;
        }
    }
}

bool ppw_repeats_finished(const struct ppw_repeats *repeats)
{
    for (guint i = 0; i < repeats->runs->len; i++)
        if (!has_finished(repeats->runs->pdata[i]))
            return false;
    return true;
}

void ppw_notice_roll(struct ppw_table *table, const struct ppw_roll *roll, const char *id,
                     const char *text)
{
    if (roll->count == 1)
        ppw_table_add_notice(table, id, "%s has %s", roll->last, text);
    else if (roll->count > 1)
        ppw_table_add_notice(table, id, "%s and %u more %s have %s", roll->last, roll->count - 1,
                             roll->count > 2 ? "revisions" : "revision", text);
}

struct ppw_cell ppw_rounded(double ns)
{
    return fabs(ns) < (double)INT64_MAX ? ppw_duration(llround(ns)) : ppw_text(NULL);
}

unsigned ppw_time_marks(bool estimated, bool throttled)
{
    return estimated ? PPW_MARK_ESTIMATED : throttled ? PPW_MARK_LOWER_BOUND : 0;
}
