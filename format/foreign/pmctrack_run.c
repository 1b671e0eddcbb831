/* A log is a process, a pid or CPU is a thread, a row is an interval, and a caption is a phase. */
#include "format/foreign/pmctrack_run.h"

#include "format/foreign/pmctrack_sums.h"
#include "format/store/imported.h"

#include <inttypes.h>

#define MOST_CAPTIONS 1000
#define DEFAULT_PERIOD_NS INT64_C(1000000000)

struct thread {
    int64_t who;
    uint32_t id;
    struct ppw_location location; /* which lasts as long as its rows of known length */
    const struct ppw_pmclog_thread *given;
    int64_t clock_ns, end_ns; /* the second is the first, but differs for each row */
    uint64_t held_experiments;
    ppw_pmc_sums *sums;
};

struct ppw_pmc_run {
    struct ppw_import *import;
    GStringChunk *strings;
    GArray *counters;
    GHashTable *counter_ids, *paths;
    struct ppw_summary summary;
    int64_t period_used_ns;
    bool has_assumed_times, has_estimated_times, has_late_threads, has_totals;
    /* The log. */
    const ppw_pmc_heading *heading;
    uint32_t process;
    GPtrArray *threads;
    GHashTable *threads_by_who;
    /* The table. */
    int64_t table, latest_ns;
    uint32_t path;
    bool per_cpu;
    /* Its first rows, until a thread has two of one experiment: before that they may be totals. */
    GArray *held;
    bool is_holding;
    unsigned totals_of; /* the number of experiments, if they are */
};

#define COUNTER(run, id) (&g_array_index((run)->counters, struct ppw_counter, id))
#define HELD(run, i) (&g_array_index((run)->held, struct ppw_pmc_row, i))

static void free_thread(void *data)
{
    struct thread *thread = data;

    ppw_pmc_sums_free(thread->sums);
    g_free(thread);
}

static void clear_row(void *row)
{
    g_free(((struct ppw_pmc_row *)row)->values);
}

ppw_pmc_run *ppw_pmc_run_new(struct ppw_import *import)
{
    ppw_pmc_run *run = g_new(ppw_pmc_run, 1);

    *run = (ppw_pmc_run){
        .import = import,
        .strings = g_string_chunk_new(1024),
        .counters = g_array_new(false, false, sizeof(struct ppw_counter)),
        .counter_ids = g_hash_table_new_full(g_str_hash, g_str_equal, g_free, NULL),
        .paths = g_hash_table_new_full(g_str_hash, g_str_equal, g_free, NULL),
        .summary = { .complete = true },
        .threads = g_ptr_array_new_with_free_func(free_thread),
        .threads_by_who = g_hash_table_new(g_int64_hash, g_int64_equal),
        .held = g_array_new(false, false, sizeof(struct ppw_pmc_row)),
    };
    g_array_set_clear_func(run->held, clear_row);
    ppw_import_add_flat_path(import->writer, PPW_NO_ID, &PPW_IMPORT_ROOT_REGION);
    return run;
}

void ppw_pmc_run_free(ppw_pmc_run *run)
{
    g_string_chunk_free(run->strings);
    g_array_unref(run->counters);
    g_hash_table_unref(run->counter_ids);
    g_hash_table_unref(run->paths);
    g_ptr_array_unref(run->threads);
    g_hash_table_unref(run->threads_by_who);
    g_array_unref(run->held);
    g_free(run);
}

static const char *keep(ppw_pmc_run *run, const char *text)
{
    return text ? g_string_chunk_insert_const(run->strings, text) : NULL;
}

uint32_t ppw_pmc_run_counter(ppw_pmc_run *run, const struct ppw_counter *counter)
{
    g_autofree char *key =
        g_strdup_printf("%u %s %s", counter->turn, counter->alias ? counter->alias : "",
                        counter->name ? counter->name : "");
    uint32_t id = GPOINTER_TO_UINT(g_hash_table_lookup(run->counter_ids, key)) - 1;
    struct ppw_counter kept = *counter;

    if (id != PPW_NO_ID || run->counters->len == PPW_PMC_MAX_COUNTERS)
        return id;
    kept.name = keep(run, counter->name ? counter->name : counter->alias);
    kept.unit = keep(run, counter->unit);
    kept.backend = keep(run, counter->backend);
    kept.alias = keep(run, counter->alias);
    g_array_append_val(run->counters, kept);
    g_hash_table_insert(run->counter_ids, g_steal_pointer(&key),
                        GUINT_TO_POINTER(run->counters->len));
    return ppw_writer_add_counter(run->import->writer, &kept);
}

static int64_t period_of(const ppw_pmc_run *run)
{
    return run->import->options->period_ns ? run->import->options->period_ns
                                           : run->heading->period_ns;
}

static struct thread *thread_of(ppw_pmc_run *run, int64_t who)
{
    struct thread *thread = g_hash_table_lookup(run->threads_by_who, &who);

    if (thread || run->threads->len == PPW_PMC_MAX_THREADS)
        return thread;

    g_autofree char *name = g_strdup_printf("%s %" PRId64, run->per_cpu ? "cpu" : "pid", who);
    const struct ppw_pmclog_thread *given = g_hash_table_lookup(run->heading->threads, &who);
    uint32_t number = given                              ? given->thread
                      : run->per_cpu && who < UINT16_MAX ? who
                                                         : run->threads->len;

    thread = g_new(struct thread, 1);
    *thread = (struct thread){
        .who = who,
        .location = { run->process, number,
                      run->import->paths[1] ? run->process
                      : given               ? given->node
                                            : number,
                      keep(run, given ? given->name : name), .cpu_ns = PPW_UNKNOWN,
                      .working = true },
        .given = given,
        .end_ns = PPW_UNKNOWN,
        .sums = ppw_pmc_sums_new(run->counters),
    };
    thread->id = ppw_writer_add_location(run->import->writer, &thread->location);
    g_ptr_array_add(run->threads, thread);
    g_hash_table_insert(run->threads_by_who, &thread->who, thread);
    return thread;
}

/* How far a row moves its thread's clock. */
static int64_t step_of(ppw_pmc_run *run, const struct ppw_pmc_row *row, bool *is_known)
{
    int64_t period_ns = period_of(run), step_ns = period_ns ? period_ns : DEFAULT_PERIOD_NS;

    *is_known = row->elapsed_ns != PPW_UNKNOWN;
    run->has_estimated_times |= run->heading->are_times_estimated;
    if (*is_known)
        return row->elapsed_ns;
    *is_known = period_ns && row->is_tick;
    run->has_assumed_times |= !period_ns;
    if (!*is_known || !run->heading->is_period_exact)
        run->has_estimated_times = true;
    if (period_ns && run->has_estimated_times)
        run->period_used_ns = period_ns;
    return run->totals_of ? MIN(row->number, PPW_MAX_TIME_NS / step_ns) * step_ns : step_ns;
}

/* Rows come in order of time, so a thread that turns up late began about one row earlier. */
static void start_thread(ppw_pmc_run *run, struct thread *thread, int64_t step_ns)
{
    bool is_late = !thread->given && !run->is_holding && !run->per_cpu && run->latest_ns > step_ns;
    int64_t start_ns = thread->given ? thread->given->start_ns
                       : is_late     ? run->latest_ns - step_ns
                                     : 0;

    run->has_late_threads |= is_late;
    thread->location.start_ns = thread->location.end_ns = thread->end_ns = start_ns;
    thread->clock_ns = start_ns;
}

/* Moves the thread's clock on. Our own logs round to microseconds, or keep to a period's beat. */
static void advance(ppw_pmc_run *run, struct thread *thread, const struct ppw_pmc_row *row,
                    int64_t step_ns)
{
    const struct ppw_pmclog_thread *given = thread->given;

    if (given && row->elapsed_ns != PPW_UNKNOWN)
        thread->clock_ns = (thread->clock_ns + 500) / 1000 * 1000;
    else if (given && run->heading->is_period_exact && step_ns)
        thread->clock_ns -= thread->clock_ns % step_ns;
    thread->clock_ns = ppw_pmc_later(thread->clock_ns, step_ns);
    if (given && thread->end_ns < given->end_ns && thread->clock_ns + 500 >= given->end_ns)
        thread->clock_ns = given->end_ns;
    thread->end_ns = MAX(thread->clock_ns, thread->end_ns + 1);
    run->latest_ns = MAX(run->latest_ns, thread->end_ns);
}

static void place(ppw_pmc_run *run, const struct ppw_pmc_row *row)
{
    struct thread *thread = thread_of(run, row->who);
    bool is_known;
    int64_t step_ns = step_of(run, row, &is_known);

    if (thread->end_ns == PPW_UNKNOWN)
        start_thread(run, thread, step_ns);

    struct ppw_interval_count interval = { .start_ns = thread->end_ns };

    advance(run, thread, row, step_ns);
    interval.end_ns = thread->end_ns;
    if (!is_known || !step_ns)
        interval.start_ns = interval.end_ns;
    thread->location.end_ns += interval.end_ns - interval.start_ns;
    ppw_pmc_sums_add(thread->sums, row,
                     &(struct ppw_pmc_span){ run->table, run->path, run->totals_of, step_ns,
                                             interval.end_ns - interval.start_ns });
    for (const struct ppw_pmc_value *at = row->values; at < row->values + row->count; at++) {
        interval.counter = at->counter;
        interval.value = at->value;
        ppw_writer_add_interval_count(run->import->writer, thread->id, &interval);
    }
}

static void release_held(ppw_pmc_run *run)
{
    for (unsigned i = 0; i < run->held->len; i++) {
        thread_of(run, HELD(run, i)->who)->held_experiments = 0;
        place(run, HELD(run, i));
    }
    g_array_set_size(run->held, 0);
    run->is_holding = false;
}

/* With -A, nsample is no running number but says how many samples a row sums up. */
static void end_table(ppw_pmc_run *run)
{
    unsigned count = run->held->len, experiments = 0;
    bool are_totals = count == 1 && HELD(run, 0)->number > 1 && !HELD(run, 0)->is_self;

    for (unsigned i = 0; i < count; i++) {
        are_totals |= i && HELD(run, i)->number - 1 != HELD(run, i - 1)->number;
        experiments = MAX(experiments, HELD(run, i)->experiment + 1);
    }
    run->totals_of = are_totals ? experiments : 0;
    run->has_totals |= are_totals;
    release_held(run);
    run->totals_of = 0;
}

bool ppw_pmc_run_add(ppw_pmc_run *run, const struct ppw_pmc_row *row)
{
    struct thread *thread = thread_of(run, row->who);

    if (!thread)
        return false;
    if (run->is_holding && thread->held_experiments >> row->experiment & 1)
        release_held(run);
    if (!run->is_holding) {
        place(run, row);
        return true;
    }

    struct ppw_pmc_row copy = *row;

    copy.values = g_memdup2(row->values, row->count * sizeof *row->values);
    g_array_append_val(run->held, copy);
    thread->held_experiments |= UINT64_C(1) << row->experiment;
    return true;
}

void ppw_pmc_run_begin_table(ppw_pmc_run *run, bool per_cpu)
{
    const char *caption = run->heading->caption;

    end_table(run);
    run->table++;
    run->latest_ns = 0;
    run->per_cpu = per_cpu;
    run->is_holding = true;
    for (unsigned i = run->threads->len; i < run->heading->thread_order->len; i++)
        thread_of(run, g_array_index(run->heading->thread_order, int64_t, i));
    run->path =
        caption ? GPOINTER_TO_UINT(g_hash_table_lookup(run->paths, caption)) : PPW_PMC_ROOT_PATH;
    if (!caption || run->path != PPW_PMC_ROOT_PATH ||
        g_hash_table_size(run->paths) == MOST_CAPTIONS)
        return;
    run->path = ppw_import_add_flat_path(
        run->import->writer, PPW_PMC_ROOT_PATH,
        &(struct ppw_region){
            .name = caption, .kind = PPW_REGION_PHASE, .file = PPW_NO_ID, .module = PPW_NO_ID });
    g_hash_table_insert(run->paths, g_strdup(caption), GUINT_TO_POINTER(run->path));
}

static struct ppw_process process_of(const ppw_pmc_heading *heading)
{
    return (struct ppw_process){ heading->machine ? heading->machine : "",
                                 heading->command ? heading->command : "",
                                 .parent = PPW_NO_ID,
                                 .rank = PPW_UNKNOWN,
                                 .complete = true,
                                 .ns_per_tick = 1 };
}

void ppw_pmc_run_begin_log(ppw_pmc_run *run, const ppw_pmc_heading *heading)
{
    struct ppw_process process = process_of(heading);

    run->heading = heading;
    run->process = ppw_writer_add_process(run->import->writer, &process);
}

static void add_time_fact(ppw_writer *writer, const char *key, int64_t ns)
{
    g_autofree char *text = ns == PPW_UNKNOWN ? NULL : g_strdup_printf("%" PRId64, ns);

    ppw_import_add_fact(writer, key, text);
}

void ppw_pmc_run_end_log(ppw_pmc_run *run)
{
    const ppw_pmc_heading *heading = run->heading;
    ppw_writer *writer = run->import->writer;
    struct ppw_process process = process_of(heading);
    int64_t known_ns = 0;

    end_table(run);
    for (unsigned i = 0; i < run->threads->len; i++) {
        const struct thread *thread = run->threads->pdata[i];

        process.pid = i || run->per_cpu ? process.pid : thread->who;
        process.end_ns = MAX(process.end_ns, thread->location.end_ns);
        if (thread->location.end_ns > thread->location.start_ns)
            known_ns = MAX(known_ns, thread->location.end_ns);
        ppw_writer_update_location(writer, thread->id, &thread->location);
        ppw_pmc_sums_write(thread->sums, writer, thread->id);
    }
    ppw_writer_update_process(writer, run->process, &process);
    run->summary.nodes += run->threads->len;
    known_ns = heading->real_ns == PPW_UNKNOWN ? known_ns : heading->real_ns;
    run->summary.wall_ns = MAX(run->summary.wall_ns, known_ns);
    if (run->process == 0) {
        ppw_import_add_fact(writer, "command", heading->command);
        ppw_import_add_fact(writer, "date", heading->date);
        ppw_import_add_fact(writer, "host", heading->machine);
    }
    add_time_fact(writer, "user_ns", heading->user_ns);
    add_time_fact(writer, "system_ns", heading->system_ns);
    g_hash_table_remove_all(run->threads_by_who);
    g_ptr_array_set_size(run->threads, 0);
}

/* Only now is it known whether there were several experiments. */
static void name_counters(ppw_pmc_run *run)
{
    g_autoptr(GHashTable) names = g_hash_table_new(g_str_hash, g_str_equal);
    bool take_turns = false;

    for (uint32_t id = 0; id < run->counters->len; id++)
        take_turns |= COUNTER(run, id)->turn > 1;
    for (uint32_t id = 0; id < run->counters->len; id++) {
        struct ppw_counter *counter = COUNTER(run, id);
        g_autofree char *name = NULL;

        counter->turn = take_turns ? counter->turn : 0;
        if (counter->turn && counter->name == counter->alias)
            name = g_strdup_printf("set%u.%s", counter->turn, counter->alias);
        else if (counter->turn && g_hash_table_contains(names, counter->name))
            name = g_strdup_printf("%s_set%u", counter->name, counter->turn);
        counter->name = name ? keep(run, name) : counter->name;
        g_hash_table_add(names, (char *)counter->name);
        ppw_writer_update_counter(run->import->writer, id, counter);
    }
}

void ppw_pmc_run_finish(ppw_pmc_run *run)
{
    ppw_writer *writer = run->import->writer;
    char seconds[G_ASCII_DTOSTR_BUF_SIZE];
    g_autofree char *by_period = g_strdup_printf(
        "The log has no times. Each tick is taken to last %s s, as %s says; the length of any "
        "other "
        "row is unknown.",
        g_ascii_formatd(seconds, sizeof seconds, "%.9g", (double)run->period_used_ns / 1e9),
        run->import->options->period_ns ? "--period" : "its heading");

    name_counters(run);
    ppw_import_add_fact(writer, PPW_FACT_WAITS_UNKNOWN, "yes");
    ppw_writer_set_summary(writer, &run->summary);
    ppw_import_add_fact(writer, PPW_FACT_LOGGED_TIMES,
                        run->has_estimated_times ? "estimated" : "measured");
    ppw_import_add_notice(writer, run->period_used_ns, "times_from_period", by_period);
    ppw_import_add_notice(
        writer, run->has_assumed_times, "times_assumed",
        "The log has neither times nor its period. Its rows are placed 1 s apart, which is "
        "PMCTrack's default, but their lengths and rates are unknown and other views show no time "
        "for them. For rows of ticks, give --period=SECONDS.");
    ppw_import_add_notice(writer, run->has_late_threads, "thread_starts_assumed",
                          "The log does not say when threads began. One that turns up late is "
                          "placed by the rows before its first.");
    ppw_import_add_notice(writer, run->has_totals, "rows_are_totals",
                          "The rows are taken as totals (pmctrack -A), since nsample does not "
                          "count them up: each stands for that many samples.");
}
