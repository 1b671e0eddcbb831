/* Hands gathered samples to the builder as a trace, or to tallies as a profile. */
#include "format/foreign/stacks_private.h"
#include "format/store/tally.h"
#include "format/wire/compare.h"

#define MOST_TRACED_DEPTH (PPW_EVENT_MAX_ARGS - PPW_READING_SITES)

/* Fills in the sites, outermost first, and gives their number. */
static uint32_t list_sites(const ppw_stacks *stacks, uint32_t id, uint64_t *sites)
{
    const struct stack *stack = stack_at(stacks, id);
    uint32_t depth = stack->depth;

    for (; stack->depth; stack = stack_at(stacks, stack->caller))
        sites[stack->depth - 1] = stack->function;
    return depth;
}

/* A sample stands for the period before it. Jitter can bring it sooner after the last than that,
 * and it is then put off, or the profile would lose the difference. */
static bool trace_thread(ppw_stacks *stacks, const struct thread *thread,
                         struct ppw_location *location, GError **error)
{
    int64_t weight_ns = stacks->measure->weight_ns, total = 0, due_ns = 0;
    int64_t shift_ns = stacks->most_weight * weight_ns -
                       g_array_index(stacks->files, struct bounds, thread->file).first_ns;
    uint64_t args[PPW_EVENT_MAX_ARGS], *sites = args + PPW_READING_SITES;
    ppw_track *track = NULL;

    for (struct ppw_item item; ppw_stream_take(thread->timed, &item);) {
        uint32_t depth = list_sites(stacks, item.what, sites);
        int64_t period_ns = item.value * weight_ns;

        if (!track) {
            location->start_ns = due_ns = item.time_ns + shift_ns - period_ns;
            track = ppw_builder_begin_track(stacks->builder, location, 0);
        }
        due_ns += period_ns;

        struct ppw_event event = { MAX(item.time_ns + shift_ns, due_ns), PPW_NO_ID, depth + 2,
                                   PPW_EVENT_SAMPLE, .args = sites - 2 };

        sites[-2] = period_ns;
        sites[-1] = 0;
        if (!ppw_track_add(track, &event, error))
            return false;
        if (weight_ns)
            continue;
        memset(args, 0, PPW_READING_SITES * sizeof *args);
        args[PPW_READING_VALUE] = total += item.value;
        args[PPW_READING_RISE] = item.value;
        event = (struct ppw_event){ event.time_ns, PPW_NO_ID, depth + PPW_READING_SITES,
                                    PPW_EVENT_COUNTER, .args = args };
        if (!ppw_track_add(track, &event, error))
            return false;
    }
    if (track)
        ppw_track_end(track, 0);
    return true;
}

static __int128 scaled(const struct ppw_stack_measure *measure, int which, int64_t amount)
{
    int64_t factor = which != PPW_STACK_SAMPLES && measure->weight_ns ? measure->weight_ns : 1;

    return ((__int128)amount * factor + measure->divisors[which] / 2) / measure->divisors[which];
}

/* A tally folds recursion and adds up the tree. It is told that the amount is time. The costs come
 * in one order, whichever the amount. */
static GArray *tally_amount(const ppw_stacks *stacks, const struct ppw_tally_run *run,
                            const struct thread *thread, int which)
{
    uint64_t *sites = g_new(uint64_t, stacks->most_depth + 1);
    ppw_tally *tally = ppw_tally_new(run, 0, 0);
    int64_t now = 0;

    for (uint32_t id = 0; id < ppw_words_count(thread->sums); id++) {
        uint32_t depth = list_sites(stacks, ppw_words_tag(thread->sums, id), sites);
        const int64_t *sums = ppw_words_data(thread->sums, id);

        for (uint32_t i = 0; i < depth; i++)
            ppw_tally_push_cut(tally, sites[i]);
        ppw_tally_advance(tally, now += (int64_t)scaled(stacks->measure, which, sums[which]));
        for (uint32_t i = 0; i < depth; i++)
            ppw_tally_pop(tally, false);
    }

    GArray *costs = ppw_tally_finish(tally);

    ppw_tally_free(tally);
    g_free(sites);
    return costs;
}

static void add_counts(struct ppw_location_counts *counts, const GArray *amounts)
{
    struct ppw_counter_sum sum = { .counter = counts->sums->len };

    for (unsigned i = 0; i < amounts->len; i++) {
        const struct ppw_cost *amount = &g_array_index(amounts, struct ppw_cost, i);
        struct ppw_path_count count = { amount->path, sum.counter, amount->self_ns,
                                        amount->total_ns, .outermost = amount->outer_ns };

        sum.value += amount->self_ns;
        g_array_append_val(counts->paths, count);
    }
    g_array_append_val(counts->sums, sum);
}

/* Gives the time that the samples stand for. */
static int64_t profile_thread(ppw_stacks *stacks, const struct ppw_tally_run *run,
                              struct thread *thread, struct ppw_location *location)
{
    for (struct ppw_item item; ppw_stream_take(thread->timed, &item);)
        add_to_sums(thread, item.what, (int64_t[PPW_STACK_AMOUNTS]){ 1, item.value });

    ppw_writer *writer = stacks->import->writer;
    uint32_t paths_written = run->paths->len;
    bool is_time = stacks->measure->weight_ns;
    g_autoptr(GArray) samples = tally_amount(stacks, run, thread, PPW_STACK_SAMPLES);
    g_autoptr(GArray) costs = tally_amount(stacks, run, thread, PPW_STACK_WEIGHT);
    g_auto(ppw_location_counts) counts = {
        g_array_new(false, false, sizeof(struct ppw_counter_sum)),
        g_array_new(false, false, sizeof(struct ppw_path_count)),
        g_array_new(false, false, sizeof(struct ppw_interval_count)),
    };

    if (!is_time)
        add_counts(&counts, costs);
    if (stacks->measure->has_earlier) {
        g_autoptr(GArray) earlier = tally_amount(stacks, run, thread, PPW_STACK_EARLIER);

        add_counts(&counts, earlier);
    }
    for (unsigned i = 0; i < costs->len; i++) {
        struct ppw_cost *cost = &g_array_index(costs, struct ppw_cost, i);

        if (!is_time)
            cost->self_ns = cost->total_ns = cost->outer_ns = 0;
        cost->min_ns = cost->max_ns = PPW_UNKNOWN;
        cost->calls = 0;
        cost->samples = g_array_index(samples, struct ppw_cost, i).self_ns;
        cost->estimated = is_time;
        location->end_ns += cost->self_ns;
    }
    while (paths_written < run->paths->len)
        ppw_writer_add_path(writer, &g_array_index(run->paths, struct ppw_path, paths_written++));

    uint32_t id = ppw_writer_add_location(writer, location);

    ppw_writer_add_costs(writer, id, (struct ppw_cost *)costs->data, costs->len);
    g_array_sort(counts.paths, ppw_path_count_compare);
    ppw_writer_add_counts(writer, id, &counts);
    return location->end_ns;
}

static void write_definitions(ppw_stacks *stacks, struct ppw_tally_run *run)
{
    const struct ppw_stack_measure *measure = stacks->measure;
    g_autofree char *earlier = g_strconcat(measure->name, "_before", NULL);
    struct ppw_counter counter = { measure->name,
                                   .unit = measure->weight_ns ? "ns" : measure->unit };

    for (uint32_t id = 0; id < ppw_words_count(stacks->modules); id++)
        ppw_writer_add_module(stacks->import->writer,
                              &(struct ppw_module){ ppw_words_text(stacks->modules, id), NULL });
    for (uint32_t id = 0; id < ppw_words_count(stacks->functions); id++) {
        ppw_builder_add_region(
            stacks->builder,
            &(struct ppw_region){ .name = ppw_words_text(stacks->functions, id),
                                  .kind = id ? PPW_REGION_FUNCTION : PPW_REGION_THREAD,
                                  .file = PPW_NO_ID,
                                  .module = *(uint32_t *)ppw_words_data(stacks->functions, id) });
        ppw_builder_add_site(stacks->builder, &(struct ppw_site){ id, PPW_NO_ID, 0 });
        g_array_append_val(run->site_regions, id);
    }
    if (!measure->weight_ns)
        ppw_builder_add_counter(stacks->builder, &counter);
    counter.name = earlier;
    if (measure->has_earlier)
        ppw_builder_add_counter(stacks->builder, &counter);
}

static int compare_threads(const void *a, const void *b)
{
    const struct thread *left = *(struct thread *const *)a, *right = *(struct thread *const *)b;

    return left->process != right->process ? PPW_COMPARE(left->process, right->process)
                                           : PPW_COMPARE(left->key, right->key);
}

/* Of those from `first` on, the ones in its process or in all. */
static const struct thread *busiest(const GPtrArray *threads, unsigned first, bool of_all)
{
    const struct thread *best = threads->pdata[first];

    for (unsigned i = first; i < threads->len; i++) {
        const struct thread *thread = threads->pdata[i];

        if (!of_all && thread->process != best->process)
            break;
        best = thread->samples > best->samples ? thread : best;
    }
    return best;
}

static bool write_threads(ppw_stacks *stacks, const struct ppw_tally_run *run, bool is_traced,
                          GError **error)
{
    ppw_writer *writer = stacks->import->writer;
    g_autoptr(GPtrArray) threads = g_ptr_array_new();
    struct ppw_process process = { "", .parent = PPW_NO_ID, .rank = PPW_UNKNOWN, .complete = true,
                                   .ns_per_tick = 1 };
    uint32_t number = 0;

    for (uint32_t id = 0; id < ppw_words_count(stacks->threads); id++)
        g_ptr_array_add(threads, thread_at(stacks, id));
    g_ptr_array_sort(threads, compare_threads);
    if (stacks->measure->has_commands)
        ppw_import_add_fact(writer, "program", busiest(threads, 0, true)->name);
    for (unsigned i = 0; i < threads->len; i++, number++) {
        struct thread *thread = threads->pdata[i];

        if (!i || ((struct thread *)threads->pdata[i - 1])->process != thread->process) {
            memcpy(&process.pid, ppw_words_text(stacks->processes, thread->process),
                   sizeof process.pid);
            process.pid = MAX(process.pid, 0);
            process.command = busiest(threads, i, false)->name;
            process.end_ns = number = 0;
            if (is_traced)
                ppw_builder_add_process(stacks->builder, &process);
            else
                ppw_writer_add_process(writer, &process);
        }

        struct ppw_location location = {
            .process = thread->process,
            .thread = number,
            .node = ppw_words_count(stacks->processes) > 1 ? thread->process : number,
            .name = thread->name,
            .cpu_ns = PPW_UNKNOWN,
            .working = true,
        };

        if (is_traced && !trace_thread(stacks, thread, &location, error))
            return false;
        if (is_traced)
            continue;

        int64_t end_ns = profile_thread(stacks, run, thread, &location);

        process.end_ns = MAX(process.end_ns, end_ns);
        ppw_writer_update_process(writer, thread->process, &process);
    }
    return true;
}

/* 0 if no sample has a time. */
static int64_t longest_file_ns(const ppw_stacks *stacks)
{
    int64_t longest_ns = 0;

    for (unsigned i = 0; i < stacks->files->len; i++) {
        const struct bounds *bounds = &g_array_index(stacks->files, struct bounds, i);

        longest_ns = MAX(longest_ns, bounds->last_ns - bounds->first_ns);
    }
    return stacks->has_timed ? longest_ns + stacks->most_weight * stacks->measure->weight_ns : 0;
}

static void write_notices(const ppw_stacks *stacks, bool is_traced)
{
    const struct ppw_stack_measure *measure = stacks->measure;
    ppw_writer *writer = stacks->import->writer;
    g_autofree char *timeless =
        g_strdup_printf("The samples tell no time, so functions are ranked by %s.", measure->name);

    ppw_import_add_fact(writer, PPW_FACT_SAMPLED, measure->weight_ns ? "time" : measure->name);
    ppw_import_add_notice(
        writer, measure->weight_ns, "times_from_samples",
        "Functions' times are samples times their period. The file has no calls.");
    ppw_import_add_notice(writer, !measure->weight_ns, "samples_without_time", timeless);
    ppw_import_add_notice(writer, !stacks->has_timed, "no_wall_time",
                          "The file gives no wall time.");
    if (stacks->has_timed && !is_traced)
        ppw_skip(stacks->import->skipped, stacks->totals[PPW_STACK_SAMPLES], "timestamps, %s",
                 stacks->has_untimed ? "as not all samples have one"
                                     : "as a stack is too deep for a trace");
}

bool ppw_stacks_write(ppw_stacks *stacks, const struct ppw_stack_measure *measure, GError **error)
{
    bool is_traced = !stacks->has_untimed && stacks->most_depth <= MOST_TRACED_DEPTH;
    struct ppw_tally_run run;

    for (int i = 0; i < PPW_STACK_AMOUNTS; i++)
        if (scaled(measure, i, stacks->totals[i]) >= PPW_MAX_TIME_NS / 2)
            return ppw_store_fail(error, PPW_STORE_ERROR_DAMAGED, *stacks->import->paths,
                                  "its weights add up to more than 2^60");
    stacks->measure = measure;
    stacks->builder =
        ppw_builder_new(stacks->import->writer, is_traced ? PPW_BUILDER_CHUNK_EVENTS : 0);
    ppw_tally_run_init(&run);
    write_definitions(stacks, &run);

    bool done = write_threads(stacks, &run, is_traced, error);
    struct ppw_summary summary = ppw_builder_finish(stacks->builder);

    ppw_tally_run_clear(&run);
    if (!done)
        g_prefix_error(error, "%s: ", *stacks->import->paths);
    summary.wall_ns = is_traced ? MIN(summary.wall_ns, longest_file_ns(stacks))
                                : MIN(longest_file_ns(stacks), PPW_MAX_TIME_NS - 1);
    summary.nodes = ppw_words_count(stacks->threads);
    ppw_writer_set_summary(stacks->import->writer, &summary);
    write_notices(stacks, is_traced);
    return done && ppw_spill_check(stacks->spill, error);
}
