#include "format/pack/stream_places.h"

#include "format/store/counts.h"
#include "format/wire/compare.h"

/* A thread works if it counted this share of what the busiest did. */
#define WORKING_SHARE 0.05

struct placing {
    const ppw_journal *journal;
    ppw_writer *writer;
    int64_t shift_ns;
    GHashTable *processes; /* struct process, by pid; 0 for the machine */
    GHashTable *recorded;  /* struct ppw_location, by tid */
    uint32_t next_node, first_process;
    bool has_one_process;
};

struct process {
    uint32_t id, node, next_thread;
};

static struct process *process_of(struct placing *placing, uint32_t pid)
{
    struct process *process = g_hash_table_lookup(placing->processes, GUINT_TO_POINTER(pid));

    if (!process) {
        process = g_new(struct process, 1);
        *process = (struct process){ PPW_NO_ID, PPW_NO_ID, 0 };
        g_hash_table_insert(placing->processes, GUINT_TO_POINTER(pid), process);
    }
    return process;
}

/* A thread that the recorder knows too has the same numbers in both. */
static void learn_members(struct placing *placing, const GPtrArray *members)
{
    for (unsigned i = 0; i < members->len; i++) {
        const struct ppw_member *member = members->pdata[i];
        struct process *process = process_of(placing, (uint32_t)member->process.pid);

        process->node = member->node;
        placing->has_one_process = member->node == PPW_NO_ID;
        for (unsigned t = 0; t < member->spool->threads->len; t++) {
            const struct ppw_spool_thread *thread = ppw_spool_thread(member->spool, t);
            struct ppw_location known = { .node = ppw_member_thread_node(member, thread),
                                          .thread = thread->number };

            g_hash_table_insert(placing->recorded, GINT_TO_POINTER(thread->tid),
                                g_memdup2(&known, sizeof known));
            process->next_thread = MAX(process->next_thread, thread->number + 1);
            placing->next_node = MAX(placing->next_node, known.node + 1);
        }
    }
}

static bool is_a_thread(const struct ppw_entry_stream *stream)
{
    return stream->kind == PPW_STREAM_THREAD && stream->number;
}

static bool has_one_process(const ppw_journal *journal)
{
    uint32_t pid = 0;

    for (uint32_t id = 0; id < journal->streams->len; id++) {
        const struct ppw_entry_stream *stream = &ppw_journal_stream(journal, id)->entry;

        if (is_a_thread(stream) && pid && stream->pid != pid)
            return false;
        pid = is_a_thread(stream) ? stream->pid : pid;
    }
    return true;
}

static uint32_t write_process(struct placing *placing, uint32_t pid, const char *command)
{
    const struct ppw_entry_begin *begin = &placing->journal->begin->begin;
    struct process *process = process_of(placing, pid);
    const struct ppw_process record = {
        .host = begin->host,
        .command = command,
        .pid = pid,
        .parent = PPW_NO_ID,
        .rank = PPW_UNKNOWN,
        .start_ns = begin->monotonic_ns + placing->shift_ns,
        .end_ns = placing->journal->end_ns + placing->shift_ns,
        .complete = placing->journal->has_ended,
        .origin_ticks = (uint64_t)begin->monotonic_ns,
        .origin_ns = begin->monotonic_ns + placing->shift_ns,
        .ns_per_tick = 1,
    };

    if (process->id == PPW_NO_ID)
        process->id = ppw_writer_add_process(placing->writer, &record);
    placing->first_process = MIN(placing->first_process, process->id);
    return process->id;
}

static void number_thread(struct placing *placing, const struct ppw_entry_stream *stream,
                          struct ppw_location *location)
{
    const struct ppw_location *known =
        g_hash_table_lookup(placing->recorded, GUINT_TO_POINTER(stream->number));
    struct process *process = process_of(placing, stream->pid);

    location->thread = known ? known->thread : process->next_thread++;
    if (!known && !placing->has_one_process && process->node == PPW_NO_ID)
        process->node = placing->next_node++;
    location->node = known                      ? known->node
                     : placing->has_one_process ? placing->next_node++
                                                : process->node;
}

static char *name_of(const struct placing *placing, const struct ppw_entry_stream *stream,
                     const struct ppw_location *location)
{
    if (stream->kind == PPW_STREAM_HOST)
        return g_strdup("host");
    if (stream->kind == PPW_STREAM_CPU)
        return g_strdup_printf("CPU %u", stream->number);
    if (stream->kind == PPW_STREAM_PROCESS)
        return g_strdup_printf("process %u", stream->pid);
    if (!is_a_thread(stream))
        return g_strdup("other threads");

    /* A process that the recorder has left out, such as a launcher, has threads from 0 too. */
    bool is_named_by_node =
        !placing->has_one_process ||
        (g_hash_table_size(placing->recorded) &&
         !g_hash_table_contains(placing->recorded, GUINT_TO_POINTER(stream->pid)));
    g_autofree char *node =
        is_named_by_node ? g_strdup_printf("node %u, ", location->node) : g_strdup("");

    return g_strdup_printf("%sthread %u (%s%stid %u)", node, location->thread, stream->name,
                           *stream->name ? ", " : "", stream->number);
}

uint32_t ppw_stream_places_write(const ppw_journal *journal, ppw_writer *writer,
                                 const GPtrArray *members, int64_t shift_ns, GArray *locations,
                                 uint32_t *first_process)
{
    g_autoptr(GHashTable) processes = g_hash_table_new_full(NULL, NULL, NULL, g_free);
    g_autoptr(GHashTable) recorded = g_hash_table_new_full(NULL, NULL, NULL, g_free);
    struct placing placing = { journal, writer, shift_ns, processes, recorded, 0, PPW_NO_ID, true };
    const struct ppw_entry_stream agent = { .kind = PPW_STREAM_HOST,
                                            .start_ns = journal->begin->begin.monotonic_ns,
                                            .end_ns = journal->end_ns };
    uint32_t first = PPW_NO_ID;

    if (members)
        learn_members(&placing, members);
    else
        placing.has_one_process = has_one_process(journal);
    for (uint32_t id = 0; id <= journal->streams->len; id++) {
        const struct ppw_entry_stream *stream =
            id < journal->streams->len ? &ppw_journal_stream(journal, id)->entry : &agent;
        bool has_process = is_a_thread(stream) || stream->kind == PPW_STREAM_PROCESS;
        struct ppw_location location = {
            .process = write_process(&placing, has_process ? stream->pid : 0,
                                     has_process ? stream->name : ""),
            .thread = PPW_NO_ID,
            .node = PPW_NO_ID,
            .start_ns = stream->start_ns + shift_ns,
            .end_ns = stream->end_ns + shift_ns,
            .cpu_ns = PPW_UNKNOWN,
        };

        if (is_a_thread(stream))
            number_thread(&placing, stream, &location);
        location.name = stream == &agent ? g_strdup("agent") : name_of(&placing, stream, &location);
        g_array_append_val(locations, location);

        uint32_t added = ppw_writer_add_location(writer, &location);

        first = MIN(first, added);
    }
    *first_process = placing.first_process;
    return first;
}

/* Processor time if it was counted, else whatever threads counted first. */
static uint32_t choose_measure(const ppw_journal *journal)
{
    uint32_t chosen = PPW_NO_ID;

    for (uint32_t id = journal->counters->len; id--;) {
        const struct ppw_entry_counter *counter = ppw_journal_counter(journal, id);

        if (counter->scope != PPW_SCOPE_THREAD || counter->is_level || *counter->problem)
            continue;
        chosen = id;
        if (g_str_equal(counter->name, "task-clock"))
            break;
    }
    return chosen;
}

static int64_t work_of(const struct ppw_journal_stream *stream, uint32_t counter)
{
    const struct ppw_journal_tally *all = (const struct ppw_journal_tally *)stream->tallies->data;
    unsigned at = ppw_journal_find_tally(stream, counter);

    return is_a_thread(&stream->entry) && at < stream->tallies->len && all[at].counter == counter
               ? all[at].rise
               : 0;
}

static int by_value(const void *a, const void *b)
{
    return PPW_COMPARE(*(const int64_t *)a, *(const int64_t *)b);
}

uint32_t ppw_stream_places_size(const ppw_journal *journal)
{
    /* Twice a time, and one more for a start. */
    g_autoptr(GArray) edges = g_array_new(false, false, sizeof(int64_t));
    uint32_t measure = choose_measure(journal);
    int64_t busiest = 0, now = 0, most = 1;

    for (uint32_t id = 0; id < journal->streams->len; id++)
        busiest = MAX(busiest, work_of(ppw_journal_stream(journal, id), measure));
    for (uint32_t id = 0; id < journal->streams->len; id++) {
        const struct ppw_journal_stream *stream = ppw_journal_stream(journal, id);
        int64_t pair[] = { 2 * stream->entry.start_ns + 1, 2 * stream->entry.end_ns };

        if ((double)work_of(stream, measure) > (double)busiest * WORKING_SHARE)
            g_array_append_vals(edges, pair, G_N_ELEMENTS(pair));
    }
    g_array_sort(edges, by_value);
    for (unsigned i = 0; i < edges->len; i++) {
        now += g_array_index(edges, int64_t, i) % 2 ? 1 : -1;
        most = MAX(most, now);
    }
    return (uint32_t)most;
}
