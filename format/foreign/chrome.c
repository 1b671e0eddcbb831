/* Imports Chrome trace JSON: puts the files on one clock, and numbers processes and threads. */
#include "format/foreign/chrome_json.h"
#include "format/foreign/chrome_trace.h"
#include "format/store/imported.h"
#include "format/wire/compare.h"

#include <inttypes.h>

#define MOST_INTERVALS 2000

static const char *const loss_names[PPW_CHROME_LOSSES] = {
    [PPW_CHROME_MALFORMED] = "events without a phase or a sound time",
    [PPW_CHROME_SUMMARIES] = "clang's Total rows",
    [PPW_CHROME_FLOWS] = "flow events",
    [PPW_CHROME_OBJECTS] = "object events",
    [PPW_CHROME_OTHER_EVENTS] = "events of other kinds",
    [PPW_CHROME_ARGUMENTS] = "values in args",
    [PPW_CHROME_VALUES] = "counter values that are negative, no number or of too many counters",
    [PPW_CHROME_SURPLUS_ENDS] = "ends without a begin",
    [PPW_CHROME_CROWDED] = "calls that overlap more than 1,024 others",
    [PPW_CHROME_STACKLESS] = "samples without a stack",
    [PPW_CHROME_OUTER_FRAMES] = "outer frames of samples deeper than 254",
    [PPW_CHROME_TIMELESS] = "events at time 0, far from all others",
};

/* Gives the length of the run, or more than the builder takes. */
static __int128 set_origin(struct ppw_chrome_trace *trace)
{
    __int128 first_ns = (__int128)1 << 100, last_ns = -first_ns;

    for (struct ppw_chrome_file *file = trace->files; file < trace->files + trace->file_count;
         file++) {
        file->end_ns = INT64_MIN;
        for (int zeros = 0; zeros <= !trace->drops_zeros; zeros++) {
            if (file->bounds[zeros].first_ns > file->bounds[zeros].last_ns)
                continue;
            file->end_ns = MAX(file->end_ns, file->bounds[zeros].last_ns);
            first_ns = MIN(first_ns, (__int128)file->base_ns + file->bounds[zeros].first_ns);
            last_ns = MAX(last_ns, (__int128)file->base_ns + file->end_ns);
        }
    }
    for (struct ppw_chrome_file *file = trace->files; file < trace->files + trace->file_count;
         file++)
        file->shift_ns = file->end_ns == INT64_MIN ? 0 : (int64_t)(file->base_ns - first_ns);
    return MAX(last_ns - first_ns, 0);
}

static void add_definitions(struct ppw_chrome_trace *trace, int64_t length_ns)
{
    int64_t interval_ns = 1;
    uint32_t root = ppw_builder_add_region(trace->builder, &PPW_IMPORT_ROOT_REGION);

    ppw_builder_add_site(trace->builder, &(struct ppw_site){ root, PPW_NO_ID, 0 });
    for (uint32_t id = 0; id < ppw_words_count(trace->counters); id++)
        ppw_builder_add_counter(
            trace->builder,
            &(struct ppw_counter){ ppw_words_text(trace->counters, id),
                                   *(bool *)ppw_words_data(trace->counters, id) ? PPW_THOUSANDTHS
                                                                                : "count",
                                   .scope = PPW_SCOPE_PROGRAM, .is_level = true });
    while (length_ns / interval_ns > MOST_INTERVALS)
        interval_ns *= 10;
    if (ppw_words_count(trace->counters))
        ppw_builder_set_interval(trace->builder, interval_ns);
}

static bool has_calls(const struct ppw_chrome_thread *thread)
{
    return thread->begins || ppw_stream_count(thread->spans) || ppw_stream_count(thread->samples);
}

static bool has_events(const struct ppw_chrome_thread *thread)
{
    return has_calls(thread) || thread->is_described || ppw_stream_count(thread->async) ||
           ppw_stream_count(thread->edges) > thread->ends;
}

/* The fallback unless the id is a number. */
static int64_t number_of(const ppw_words *ids, uint32_t id, int64_t fallback)
{
    ppw_span_decimal(PPW_SPAN(ppw_words_text(ids, id)), 0, &fallback);
    return fallback;
}

static bool is_main(const struct ppw_chrome_trace *trace, const struct ppw_chrome_thread *thread)
{
    return g_str_equal(ppw_words_text(trace->threads, thread->id),
                       ppw_words_text(trace->processes, thread->process));
}

static int compare_threads(const void *a, const void *b, void *data)
{
    const struct ppw_chrome_trace *trace = data;
    const struct ppw_chrome_thread *left = *(void *const *)a, *right = *(void *const *)b;
    int order = is_main(trace, right) - is_main(trace, left);

    return order ? order
                 : PPW_COMPARE(number_of(trace->threads, left->id, INT64_MAX),
                               number_of(trace->threads, right->id, INT64_MAX));
}

static int compare_processes(const void *a, const void *b)
{
    const struct ppw_chrome_process *left = *(void *const *)a, *right = *(void *const *)b;
    int order = PPW_COMPARE((uint64_t)left->rank, (uint64_t)right->rank);

    order = order ? order : PPW_COMPARE(left->file, right->file);
    return order ? order : left->is_aside - right->is_aside;
}

/* Whether each file says which rank it is, and no two say the same. */
static bool has_ranks(const struct ppw_chrome_trace *trace)
{
    g_autoptr(GHashTable) seen = g_hash_table_new(g_int64_hash, g_int64_equal);

    for (uint32_t i = 0; i < trace->file_count; i++)
        if (trace->files[i].rank < 0 || !g_hash_table_add(seen, &trace->files[i].rank))
            return false;
    return true;
}

/* Those with events, in order, each with only such threads. */
static GPtrArray *list_processes(struct ppw_chrome_trace *trace, bool is_ranked)
{
    GPtrArray *processes = g_ptr_array_new();

    for (uint32_t id = 0; id < ppw_words_count(trace->processes); id++) {
        struct ppw_chrome_process *process = ppw_chrome_process(trace, id);
        const char *pid = ppw_words_text(trace->processes, id);
        unsigned kept = 0;
        bool is_busy = false;

        for (unsigned i = 0; i < process->threads->len; i++) {
            struct ppw_chrome_thread *thread = process->threads->pdata[i];

            is_busy |= has_calls(thread) || thread->is_described;
            if (has_events(thread))
                process->threads->pdata[kept++] = thread;
        }
        g_ptr_array_set_size(process->threads, (int)kept);
        g_ptr_array_sort_with_data(process->threads, compare_threads, trace);
        process->is_aside = !is_busy || g_str_equal(pid, "Spans") ||
                            (process->labels && g_str_has_prefix(process->labels, "GPU "));
        if (is_ranked)
            process->rank = trace->files[process->file].rank;
        if (kept)
            g_ptr_array_add(processes, process);
    }
    g_ptr_array_sort(processes, compare_processes);
    return processes;
}

/* uftrace writes "[4711] solver". */
static const char *without_id(const char *name)
{
    const char *rest = name && *name == '[' ? name + 1 + strspn(name + 1, "0123456789") : "";

    return g_str_has_prefix(rest, "] ") ? rest + 2 : name;
}

static char *name_process(const struct ppw_chrome_trace *trace,
                          const struct ppw_chrome_process *process)
{
    const char *pid = ppw_words_text(trace->processes, process->id);
    const char *name = process->name ? without_id(process->name)
                       : number_of(trace->processes, process->id, -1) == -1 ? pid
                                                                            : "";

    return process->labels ? g_strdup_printf("%s (%s)", name, process->labels) : g_strdup(name);
}

/* uftrace names a thread as if it were a process. */
static char *name_thread(const struct ppw_chrome_trace *trace,
                         const struct ppw_chrome_thread *thread)
{
    const struct ppw_chrome_process *process = ppw_chrome_process(trace, thread->process);
    const char *tid = ppw_words_text(trace->threads, thread->id), *name = thread->name;
    uint32_t namesake = ppw_words_find(trace->processes, process->file, PPW_SPAN(tid));
    bool is_device = process->is_aside && process->labels;

    if (!name && namesake != PPW_NO_ID && !ppw_chrome_process(trace, namesake)->threads->len &&
        !process->labels)
        name = ppw_chrome_process(trace, namesake)->name;
    return g_strconcat(is_device ? process->labels : "", is_device ? " " : "",
                       name || (*tid && !g_ascii_isdigit(tid[*tid == '-'])) ? "" : "thread ",
                       name   ? without_id(name)
                       : *tid ? tid
                              : "0",
                       NULL);
}

struct numbering {
    bool is_ranked, is_alone;
    uint32_t next_node;
    uint32_t next_thread; /* the processes of one rank number their threads together */
    int64_t working_rank; /* the last that was given its one working thread */
};

static bool write_process(struct ppw_chrome_trace *trace, const struct ppw_chrome_process *process,
                          struct numbering *numbering, GError **error)
{
    g_autofree char *command = name_process(trace, process);
    struct ppw_process record = { "",
                                  command,
                                  MAX(number_of(trace->processes, process->id, 0), 0),
                                  PPW_NO_ID,
                                  (int32_t)process->rank,
                                  .complete = !trace->is_cut };
    struct ppw_location location = {
        ppw_builder_add_process(trace->builder, &record),
        .node = process->rank >= 0 ? (uint32_t)process->rank : numbering->next_node,
        .cpu_ns = PPW_UNKNOWN,
    };

    if (numbering->is_ranked && numbering->next_node == location.node + 1)
        location.thread = numbering->next_thread;
    numbering->next_thread = location.thread + process->threads->len;
    numbering->next_node = location.node + 1;
    for (unsigned i = 0; i < process->threads->len; i++, location.thread++) {
        struct ppw_chrome_thread *thread = process->threads->pdata[i];
        g_autofree char *name = name_thread(trace, thread);

        location.name = name;
        if (numbering->is_alone && process->rank < 0)
            location.node = location.thread;
        location.working = thread->is_described ? thread->is_working
                                                : !process->is_aside && has_calls(thread) &&
                                                      (!numbering->is_ranked ||
                                                       numbering->working_rank != process->rank);
        if (!thread->is_described)
            thread->has_gaps = process->is_aside || !has_calls(thread);
        if (location.working)
            numbering->working_rank = process->rank;
        if (!ppw_chrome_write_thread(trace, thread, &location, &numbering->next_thread, error))
            return false;
    }
    return true;
}

static bool write_processes(struct ppw_chrome_trace *trace, GError **error)
{
    struct numbering numbering = { has_ranks(trace), .working_rank = PPW_UNKNOWN };
    g_autoptr(GPtrArray) processes = list_processes(trace, numbering.is_ranked);
    const struct ppw_chrome_process *first = processes->len ? processes->pdata[0] : NULL;

    numbering.is_alone = processes->len == 1;
    if (first && !trace->has_program)
        ppw_import_add_fact(trace->import->writer, "program", without_id(first->name));
    for (unsigned i = 0; first && i < processes->len; i++)
        if (!write_process(trace, processes->pdata[i], &numbering, error))
            return false;
    if (first)
        return true;

    /* A run has at least one thread. */
    ppw_builder_add_process(
        trace->builder,
        &(struct ppw_process){ "", "", 0, PPW_NO_ID, PPW_UNKNOWN, .complete = !trace->is_cut });
    ppw_builder_begin_track(trace->builder,
                            &(struct ppw_location){ .name = "thread 0", .cpu_ns = PPW_UNKNOWN }, 0);
    return true;
}

static void add_notice(struct ppw_chrome_trace *trace, const char *id, int64_t count,
                       const char *text)
{
    g_autofree char *counted = g_strdup_printf("%s (%" PRId64 ").", text, count);

    ppw_import_add_notice(trace->import->writer, count, id, counted);
}

static void write_notices(struct ppw_chrome_trace *trace)
{
    for (int loss = 0; loss < PPW_CHROME_LOSSES; loss++)
        if (trace->losses[loss])
            ppw_skip(trace->import->skipped, trace->losses[loss], "%s", loss_names[loss]);
    ppw_import_add_notice(trace->import->writer, trace->is_cut, "trace_cut",
                          "The JSON stops before its end. The events that are whole were read.");
    ppw_import_add_notice(
        trace->import->writer, trace->tells_waits, "only_messages",
        "The JSON ties threads only by their messages. Waits at collectives, joins and locks are "
        "not found, and a critical path takes them for work.");
    add_notice(trace, "unfinished_calls", trace->unfinished,
               "Calls without an end last as long as their caller, or the trace");
    add_notice(trace, "overlapping_calls", trace->overlapping,
               "Calls that overlap without nesting are on added threads, so their callers' self "
               "time includes them");
    add_notice(trace, "times_from_samples", trace->sampled,
               "Samples each stand for the time since the one before");
}

static bool write_run(struct ppw_chrome_trace *trace, GError **error)
{
    __int128 length_ns = set_origin(trace);

    if ((trace->drops_zeros = length_ns > PPW_BUILDER_MAX_NS))
        length_ns = set_origin(trace);
    if (length_ns > PPW_BUILDER_MAX_NS) {
        g_set_error(error, PPW_STORE_ERROR, PPW_STORE_ERROR_DAMAGED,
                    "%s%s: the events span more than the limit of 104 days. Times must be "
                    "microseconds on one clock",
                    trace->files->path, trace->file_count > 1 ? " and the other files" : "");
        return false;
    }
    add_definitions(trace, (int64_t)length_ns);
    for (uint32_t i = 0; i < trace->file_count; i++)
        ppw_chrome_pair_async(trace, &trace->files[i]);
    if (!write_processes(trace, error) || !ppw_spill_check(trace->spill, error))
        return false;

    struct ppw_summary summary = ppw_builder_finish(trace->builder);

    ppw_import_add_fact(trace->import->writer, PPW_FACT_NAMED_THREADS, "yes");
    if (!trace->tells_waits)
        ppw_import_add_fact(trace->import->writer, PPW_FACT_WAITS_UNKNOWN, "yes");
    summary.nodes = MAX(summary.nodes, 1);
    ppw_writer_set_summary(trace->import->writer, &summary);
    write_notices(trace);
    return true;
}

/* A shell lists rank10 before rank2. */
static int compare_files(const void *a, const void *b)
{
    const struct ppw_chrome_file *left = a, *right = b;

    return strverscmp(left->path, right->path);
}

static void clear_trace(struct ppw_chrome_trace *trace)
{
    for (uint32_t id = 0; id < ppw_words_count(trace->processes); id++)
        g_ptr_array_unref(ppw_chrome_process(trace, id)->threads);
    ppw_builder_free(trace->builder);
    ppw_spill_free(trace->spill);
    ppw_words_free(trace->labels);
    ppw_words_free(trace->frames);
    ppw_words_free(trace->processes);
    ppw_words_free(trace->threads);
    ppw_words_free(trace->texts);
    ppw_words_free(trace->counters);
    g_free(trace->files);
}

static bool read_trace(struct ppw_import *import, GError **error)
{
    uint32_t count = g_strv_length((char **)import->paths);
    struct ppw_chrome_trace trace = {
        import,
        ppw_spill_new(),
        g_new(struct ppw_chrome_file, count),
        count,
        .labels = ppw_words_new(sizeof(struct ppw_chrome_label)),
        .frames = ppw_words_new(sizeof(struct ppw_chrome_frame)),
        .processes = ppw_words_new(sizeof(struct ppw_chrome_process)),
        .threads = ppw_words_new(sizeof(struct ppw_chrome_thread)),
        .texts = ppw_words_new(0),
        .counters = ppw_words_new(sizeof(bool)),
        .builder = ppw_builder_new(import->writer, PPW_BUILDER_CHUNK_EVENTS),
    };
    bool done = true;

    for (uint32_t i = 0; i < count; i++)
        trace.files[i] = (struct ppw_chrome_file){ import->paths[i], .rank = PPW_UNKNOWN,
                                                   .bounds = { { INT64_MAX, INT64_MIN },
                                                               { INT64_MAX, INT64_MIN } },
                                                   .async = ppw_stream_new(trace.spill) };
    qsort(trace.files, count, sizeof *trace.files, compare_files);
    for (uint32_t i = 0; done && i < count; i++)
        done = ppw_chrome_collect(&trace, i, error);
    done = done && write_run(&trace, error);
    clear_trace(&trace);
    return done;
}

static bool recognise(const char *path, const char *head, G_GNUC_UNUSED size_t size)
{
    head += strspn(head, " \t\n");
    return (*head == '{' || *head == '[') && ppw_chrome_probe(path);
}

const struct ppw_importer ppw_chrome_importer = { "Chrome trace JSON", recognise, read_trace };
