/* Sorts a CTF trace's records into processes and threads, and pairs functions' entries and exits.
 */
#include "format/foreign/ctf_run.h"

#include "format/foreign/ctf_space.h"
#include "format/store/imported.h"

#include <inttypes.h>

#define MOST_THREADS 100000
#define MOST_UNWOUND 4096 /* frames that one exit may close */
#define STATE_DUMP "lttng_ust_statedump:"

struct process {
    uint32_t id; /* PPW_NO_ID until its first thread */
    uint32_t other_threads;
    bool has_main;
    ppw_ctf_space *space;
    GHashTable *threads;
    GHashTable *names; /* of threads, by their ids */
};

struct thread {
    struct process *process;
    uint32_t number;
    ppw_track *track;
    GArray *stack; /* uint64_t: the functions' addresses */
    int64_t last_ns;
};

struct mark_class {
    const char *name;
    uint32_t site; /* PPW_NO_ID until it is needed */
};

struct ppw_ctf_run {
    struct ppw_import *import;
    ppw_builder *builder;
    ppw_places *places;
    GStringChunk *strings;
    GArray *classes;
    GPtrArray *hosts, *threads;
    GHashTable *processes;
    GHashTable *on_cpus; /* the thread seen last, by host and CPU */
    struct ppw_ctf_record last;
    struct thread *last_thread;
    const char *program;
    uint32_t process_count;
    int64_t origin_ns;
    int64_t lost_events, lost_packets, losses;
    int64_t stray_exits, unwound, shortened, contexts;
    bool has_calls_by_cpu;
};

static void free_process(void *data)
{
    struct process *process = data;

    ppw_ctf_space_free(process->space);
    g_hash_table_unref(process->threads);
    g_hash_table_unref(process->names);
    g_free(process);
}

static void free_thread(void *thread)
{
    g_array_unref(((struct thread *)thread)->stack);
    g_free(thread);
}

ppw_ctf_run *ppw_ctf_run_new(struct ppw_import *import)
{
    ppw_ctf_run *run = g_new(ppw_ctf_run, 1);
    ppw_builder *builder = ppw_builder_new(import->writer, PPW_BUILDER_CHUNK_EVENTS);

    *run = (ppw_ctf_run){
        import,
        builder,
        ppw_places_new(import->writer, builder),
        g_string_chunk_new(4096),
        g_array_new(false, false, sizeof(struct mark_class)),
        g_ptr_array_new(),
        g_ptr_array_new_with_free_func(free_thread),
        g_hash_table_new_full(NULL, NULL, NULL, free_process),
        .on_cpus = g_hash_table_new(NULL, NULL),
    };
    return run;
}

void ppw_ctf_run_free(ppw_ctf_run *run)
{
    g_hash_table_unref(run->on_cpus);
    g_hash_table_unref(run->processes);
    g_ptr_array_unref(run->threads);
    g_ptr_array_unref(run->hosts);
    g_array_unref(run->classes);
    g_string_chunk_free(run->strings);
    ppw_places_free(run->places);
    ppw_builder_free(run->builder);
    g_free(run);
}

static void *key_on_host(const struct ppw_ctf_record *record, int32_t number)
{
    return GSIZE_TO_POINTER((uint64_t)record->host << 32 | (uint32_t)number);
}

static struct process *process_of(ppw_ctf_run *run, const struct ppw_ctf_record *record)
{
    struct process *process = g_hash_table_lookup(run->processes, key_on_host(record, record->pid));

    if (!process) {
        process = g_new(struct process, 1);
        *process = (struct process){
            PPW_NO_ID,
            .space = ppw_ctf_space_new(run->places, run->import->options->binary),
            .threads = g_hash_table_new(NULL, NULL),
            .names = g_hash_table_new(NULL, NULL),
        };
        g_hash_table_insert(run->processes, key_on_host(record, record->pid), process);
    }
    return process;
}

static bool tells_of_binary(const struct ppw_ctf_record *record)
{
    return record->kind >= PPW_CTF_LOAD && record->kind <= PPW_CTF_UNLOAD;
}

void ppw_ctf_run_foresee(ppw_ctf_run *run, const struct ppw_ctf_record *record)
{
    if (tells_of_binary(record))
        ppw_ctf_space_foresee(process_of(run, record)->space, record);
}

static struct mark_class *class_of(const ppw_ctf_run *run, const struct ppw_ctf_record *mark)
{
    return &g_array_index(run->classes, struct mark_class, mark->first);
}

/* LTTng names its own thread after the program. */
static void begin_process(ppw_ctf_run *run, struct process *process,
                          const struct ppw_ctf_record *record, const char *thread_name)
{
    size_t size = strlen(thread_name) - (g_str_has_suffix(thread_name, "-ust") ? 4 : 0);
    const char *command = g_string_chunk_insert_len(run->strings, thread_name, (gssize)size);

    run->program = run->program ? run->program : command;
    run->process_count++;
    process->id = ppw_builder_add_process(
        run->builder,
        &(struct ppw_process){ run->hosts->pdata[record->host], command, MAX(record->pid, 0),
                               PPW_NO_ID, PPW_UNKNOWN, .complete = true });
}

static struct thread *begin_thread(ppw_ctf_run *run, struct process *process,
                                   const struct ppw_ctf_record *record, int64_t time_ns)
{
    const char *given = g_hash_table_lookup(process->names, GINT_TO_POINTER(record->tid));
    bool is_cpu = record->tid == PPW_CTF_UNKNOWN;
    bool is_tracers = !is_cpu && record->kind == PPW_CTF_MARK && record->tid != record->pid &&
                      g_str_has_prefix(class_of(run, record)->name, STATE_DUMP);
    bool is_main = !process->has_main && !is_tracers &&
                   (is_cpu || record->pid == PPW_CTF_UNKNOWN || record->tid == record->pid);
    g_autofree char *name =
        is_cpu ? g_strdup_printf("cpu %d", record->cpu)
               : g_strdup_printf("%s %d", given && *given ? given : "thread", record->tid);
    struct thread *thread = g_new(struct thread, 1);

    if (process->id == PPW_NO_ID)
        begin_process(run, process, record, given ? given : "");
    process->has_main |= is_main;
    *thread = (struct thread){ process, is_main ? 0 : ++process->other_threads,
                               .stack = g_array_new(false, false, sizeof(uint64_t)) };
    thread->track = ppw_builder_begin_track(
        run->builder,
        &(struct ppw_location){ process->id, thread->number, process->id, name, time_ns,
                                .cpu_ns = PPW_UNKNOWN, .working = !is_tracers },
        ppw_places_named_site(run->places, PPW_IMPORT_ROOT_REGION.name, PPW_REGION_THREAD,
                              PPW_CLASS_COMPUTE));
    g_ptr_array_add(run->threads, thread);
    return thread;
}

/* NULL if there are too many. */
static struct thread *thread_of(ppw_ctf_run *run, const struct ppw_ctf_record *record,
                                int64_t time_ns)
{
    const struct ppw_ctf_record *last = &run->last;

    if (run->last_thread && record->tid == last->tid && record->cpu == last->cpu &&
        record->pid == last->pid && record->host == last->host)
        return run->last_thread;

    struct process *process = process_of(run, record);
    void *key = GSIZE_TO_POINTER(ppw_ctf_thread_key(record));
    struct thread *thread = g_hash_table_lookup(process->threads, key);

    if (!thread && run->threads->len == MOST_THREADS)
        return NULL;
    if (!thread)
        g_hash_table_insert(process->threads, key,
                            thread = begin_thread(run, process, record, time_ns));
    g_hash_table_insert(run->on_cpus, key_on_host(record, record->cpu), thread);
    run->last = *record;
    return run->last_thread = thread;
}

static bool add(struct thread *thread, struct ppw_event event, GError **error)
{
    event.time_ns = thread->last_ns;
    return ppw_track_add(thread->track, &event, error);
}

/* Calls that it passes over were left by longjmp or an exception, or their exits are lost. */
static bool take_exit(ppw_ctf_run *run, struct thread *thread, uint64_t function, GError **error)
{
    const uint64_t *stack = (const uint64_t *)thread->stack->data;
    unsigned depth = thread->stack->len, above = 0, reach = MIN(depth, MOST_UNWOUND);

    while (function && above < reach && stack[depth - above - 1] != function)
        above++;
    if (above == reach) {
        run->stray_exits++;
        return true;
    }
    run->unwound += above;
    g_array_set_size(thread->stack, depth - above - 1);
    for (; above; above--)
        if (!add(thread, (struct ppw_event){ .kind = PPW_EVENT_UNWIND }, error))
            return false;
    return add(thread, (struct ppw_event){ .kind = PPW_EVENT_LEAVE }, error);
}

static bool add_mark(struct thread *thread, uint32_t site, const char *text, GError **error)
{
    return add(thread,
               (struct ppw_event){ .site = site,
                                   .kind = PPW_EVENT_MARK,
                                   .arg_count = 1,
                                   .args = (uint64_t[]){ site },
                                   .text = text },
               error);
}

static bool take_mark(ppw_ctf_run *run, struct thread *thread, const struct ppw_ctf_record *record,
                      GError **error)
{
    struct mark_class *class = class_of(run, record);

    if (class->site == PPW_NO_ID)
        class->site =
            ppw_places_named_site(run->places, class->name, PPW_REGION_MARK, PPW_CLASS_COMPUTE);
    run->shortened += (record->flags & PPW_CTF_SHORTENED) != 0;
    return add_mark(thread, class->site, record->text_size ? record->text : NULL, error);
}

static bool take_event(ppw_ctf_run *run, const struct ppw_ctf_record *record, GError **error)
{
    int64_t time_ns;

    if (!run->threads->len)
        run->origin_ns = record->time_ns;
    if (__builtin_sub_overflow(record->time_ns, run->origin_ns, &time_ns))
        time_ns = INT64_MAX;
    time_ns = CLAMP(time_ns, 0, PPW_BUILDER_MAX_NS + 1);

    struct thread *thread = thread_of(run, record, time_ns);

    if (!thread) {
        g_set_error(error, PPW_STORE_ERROR, PPW_STORE_ERROR_DAMAGED,
                    "it has more than the limit of %d threads", MOST_THREADS);
        return false;
    }
    thread->last_ns = time_ns;
    if (record->kind == PPW_CTF_MARK)
        return take_mark(run, thread, record, error);
    run->contexts += (record->flags & PPW_CTF_CONTEXTS) != 0;
    run->has_calls_by_cpu |= record->tid == PPW_CTF_UNKNOWN;
    if (record->kind == PPW_CTF_EXIT)
        return take_exit(run, thread, record->first, error);
    g_array_append_vals(thread->stack, &record->first, 1);
    return add(thread,
               (struct ppw_event){ .site = ppw_ctf_space_site(thread->process->space, record),
                                   .kind = PPW_EVENT_ENTER },
               error);
}

/* Buffers belong to CPUs, so whose events they were is unknown. The one there last gets a mark. */
static bool take_loss(ppw_ctf_run *run, const struct ppw_ctf_record *record, GError **error)
{
    struct thread *thread = g_hash_table_lookup(run->on_cpus, key_on_host(record, record->cpu));
    bool of_events = record->kind == PPW_CTF_LOST_EVENTS;
    int64_t *sum = of_events ? &run->lost_events : &run->lost_packets;

    run->losses++;
    *sum = ppw_counts_join(false, *sum, (int64_t)MIN(record->first, INT64_MAX));
    if (!thread)
        return true;

    g_autofree char *text =
        g_strdup_printf("%s=%" PRIu64, of_events ? "events" : "packets", record->first);

    return add_mark(
        thread,
        ppw_places_named_site(run->places, "(discarded)", PPW_REGION_MARK, PPW_CLASS_COMPUTE), text,
        error);
}

bool ppw_ctf_run_take(ppw_ctf_run *run, const struct ppw_ctf_record *record, GError **error)
{
    if (record->kind <= PPW_CTF_MARK)
        return take_event(run, record, error);
    if (record->kind >= PPW_CTF_LOST_EVENTS)
        return take_loss(run, record, error);
    if (tells_of_binary(record)) {
        ppw_ctf_space_pass(process_of(run, record)->space, record);
        return true;
    }

    char *text = g_string_chunk_insert_const(run->strings, record->text);

    if (record->kind == PPW_CTF_CLASS) {
        g_array_append_vals(run->classes, &(struct mark_class){ text, PPW_NO_ID }, 1);
    } else if (record->kind == PPW_CTF_HOST) {
        g_ptr_array_add(run->hosts, text);
    } else if (record->kind == PPW_CTF_THREAD) {
        g_hash_table_insert(process_of(run, record)->names, GINT_TO_POINTER(record->tid), text);
    } else {
        g_autoptr(GDateTime) date = g_date_time_new_from_iso8601(text, NULL);
        g_autofree char *iso = date ? g_date_time_format_iso8601(date) : NULL;

        ppw_import_add_fact(run->import->writer, "date", iso);
    }
    return true;
}

static void explain(const ppw_ctf_run *run, int64_t open_calls)
{
    ppw_writer *writer = run->import->writer;
    g_autofree char *unnamed = ppw_places_describe_unnamed(run->places);
    g_autofree char *how_to_name = g_strconcat(
        unnamed,
        " Names need the events lttng_ust_statedump:* and lttng_ust_lib:*, and the same binaries "
        "where they were; or give --binary=PROGRAM.",
        NULL);
    g_autofree char *lost = g_strdup_printf(
        "LTTng discarded %" PRId64 " events and %" PRId64 " packets, in %" PRId64
        " stretches. Counts are too low, and calls around those may be nested and timed wrongly. "
        "Give the channel more room (--subbuf-size) or let it block (--blocking-timeout).",
        run->lost_events, run->lost_packets, run->losses);
    g_autofree char *unended =
        g_strdup_printf("Calls without an exit: %" PRId64 " end with a caller's exit, and %" PRId64
                        " with their thread's last event.",
                        run->unwound, open_calls);

    ppw_import_add_fact(writer, PPW_FACT_WAITS_UNKNOWN, "yes");
    ppw_import_add_fact(writer, "program", run->program);
    ppw_import_add_fact(writer, "host", run->hosts->pdata[0]);
    ppw_import_add_notice(writer, run->losses, "lost_events", lost);
    ppw_import_add_notice(writer, run->has_calls_by_cpu, "threads_are_cpus",
                          "The events do not name their threads, so each CPU stands for one. Calls "
                          "are nested and timed wrongly where a thread moved or shared its CPU. "
                          "Record with lttng add-context -u -t vpid -t vtid.");
    ppw_import_add_notice(writer, unnamed, "unnamed_addresses", how_to_name);
    ppw_import_add_notice(writer, run->unwound || open_calls, "unended_calls", unended);
    if (run->stray_exits)
        ppw_skip(run->import->skipped, run->stray_exits, "exits without an entry");
    if (run->shortened)
        ppw_skip(run->import->skipped, run->shortened, "the ends of long marks");
    if (run->contexts)
        ppw_skip(run->import->skipped, run->contexts, "further contexts of functions' events");
}

bool ppw_ctf_run_finish(ppw_ctf_run *run, GError **error)
{
    int64_t open_calls = 0;

    if (!run->threads->len) {
        g_set_error_literal(error, PPW_STORE_ERROR, PPW_STORE_ERROR_DAMAGED, "it holds no event");
        return false;
    }
    for (unsigned i = 0; i < run->threads->len; i++) {
        struct thread *thread = run->threads->pdata[i];

        open_calls += thread->stack->len;
        if (run->process_count == 1)
            ppw_track_set_node(thread->track, thread->number);
    }
    explain(run, open_calls);

    struct ppw_summary summary = ppw_builder_finish(run->builder);

    summary.complete &= !run->losses;
    summary.nodes = MAX(summary.nodes, 1);
    ppw_writer_set_summary(run->import->writer, &summary);
    return true;
}
