#include "format/pack/roster.h"

#include "format/pack/clocks.h"
#include "format/store/ticks.h"
#include "format/wire/compare.h"

#include <math.h>
#include <string.h>

/* A process beside the program counts if it used this much CPU time, and this share of its. */
#define NOTABLE_CPU_NS 50000000
#define NOTABLE_CPU_SHARE 0.1

int64_t ppw_member_ns(const struct ppw_member *member, uint64_t ticks)
{
    if (fabs(ppw_ticks_offset_ns(&member->process, ticks)) > (double)PPW_SPOOL_LONGEST_NS) {
        member->spool->is_damaged |= ticks != 0; /* which stands for no time */
        ticks = member->process.origin_ticks;
    }
    return ppw_ticks_to_ns(&member->process, ticks);
}

int64_t ppw_member_duration_ns(const struct ppw_member *member, int64_t ticks)
{
    return llround((double)ticks * member->process.ns_per_tick);
}

uint64_t ppw_member_thread_end(const struct ppw_member *member,
                               const struct ppw_spool_thread *thread)
{
    if (thread->end_ticks)
        return thread->last_ticks;
    return thread->seen_ticks ? MIN(thread->seen_ticks, member->end_ticks) : member->end_ticks;
}

/* Where threads are the nodes of a runtime, the other threads come after those. */
uint32_t ppw_member_thread_node(const struct ppw_member *member,
                                const struct ppw_spool_thread *thread)
{
    uint32_t node = member->node == PPW_NO_ID ? thread->number : member->node;

    if (thread->node)
        return thread->node - 1;
    return member->thread_nodes + node;
}

static void free_member(void *argument)
{
    struct ppw_member *member = argument;

    ppw_spool_free(member->spool);
    g_free(member->working);
    g_free(member);
}

static uint64_t start_ticks(const struct ppw_spool *spool)
{
    uint64_t start = spool->threads->len        ? UINT64_MAX
                     : spool->head.ticks_are_ns ? (uint64_t)spool->head.start.ns
                                                : spool->head.start.ticks;

    for (unsigned i = 0; i < spool->threads->len; i++)
        start = MIN(start, ppw_spool_thread(spool, i)->start_ticks);
    return start;
}

static int by_start(const void *a, const void *b)
{
    const struct ppw_member *left = *(void *const *)a, *right = *(void *const *)b;

    return PPW_COMPARE(left->process.start_ns, right->process.start_ns);
}

static int by_rank(const void *a, const void *b)
{
    const struct ppw_member *left = *(void *const *)a, *right = *(void *const *)b;

    return PPW_COMPARE(left->process.rank, right->process.rank);
}

static char *pid_key(const struct ppw_member *member, int64_t pid)
{
    return g_strdup_printf("%" G_GINT64_FORMAT " %s", pid, member->process.host);
}

static struct ppw_member *find_pid(GHashTable *by_pid, const struct ppw_member *near, int64_t pid)
{
    g_autofree char *key = pid_key(near, pid);

    return g_hash_table_lookup(by_pid, key);
}

static void note_joins(GHashTable *by_pid, const struct ppw_member *parent)
{
    const struct ppw_spool_join *joins = parent->spool->tables[PPW_SPOOL_JOINS];

    for (size_t i = 0; i < parent->spool->head.tables[PPW_SPOOL_JOINS].count; i++) {
        struct ppw_member *child =
            joins[i].subject == PPW_SUBJECT_PROCESS ? find_pid(by_pid, parent, joins[i].id) : NULL;

        if (child && joins[i].ticks > start_ticks(child->spool)) {
            child->joined_ns = ppw_member_ns(parent, joins[i].ticks);
            child->end_ticks = child->end_ticks ? child->end_ticks : joins[i].ticks;
        }
    }
}

/* Finds each member's parent, which for the image after an exec is the one before, and its end.
 * The members are in order of start. */
static void relate(GPtrArray *members, GHashTable *parents)
{
    g_autoptr(GHashTable) by_pid = g_hash_table_new_full(g_str_hash, g_str_equal, g_free, NULL);

    for (unsigned i = 0; i < members->len; i++) {
        struct ppw_member *member = members->pdata[i];
        const struct ppw_spool_head *head = &member->spool->head;
        struct ppw_member *before = find_pid(by_pid, member, head->pid);

        if (before && !before->spool->head.end_ticks && !head->is_fork) {
            before->was_replaced = before->process.complete = true;
            before->end_ticks = start_ticks(member->spool);
        } else {
            before = find_pid(by_pid, member, head->parent_pid);
        }
        g_hash_table_insert(parents, member, before);
        g_hash_table_insert(by_pid, pid_key(member, head->pid), member);
    }
    for (unsigned i = 0; i < members->len; i++)
        note_joins(by_pid, members->pdata[i]);
    for (unsigned i = 0; i < members->len; i++) {
        struct ppw_member *member = members->pdata[i];
        const struct ppw_spool *spool = member->spool;

        for (unsigned t = 0; !member->process.complete && !member->aborted_in &&
                             member->joined_ns == PPW_UNKNOWN && t < spool->threads->len;
             t++)
            member->end_ticks = MAX(member->end_ticks, ppw_spool_thread(spool, t)->seen_ticks);
        if (!member->end_ticks)
            member->end_ticks = spool->head.ticks_are_ns ? (uint64_t)member->host->last_alive.ns
                                                         : member->host->last_alive.ticks;
        member->end_ticks = MAX(member->end_ticks, start_ticks(spool));
        for (unsigned t = 0; t < spool->threads->len; t++)
            member->end_ticks = MAX(member->end_ticks, ppw_spool_thread(spool, t)->last_ticks);
    }
}

static bool is_instrumented(const struct ppw_member *member)
{
    return member->spool->head.is_instrumented;
}

static bool has_rank(const struct ppw_member *member)
{
    return member->process.rank >= 0;
}

/* In a job of several programs, ppwcc may have built only some. */
static void add_other_ranks(GHashTable *program, const GPtrArray *members)
{
    g_autoptr(GHashTable) covered = g_hash_table_new(NULL, NULL);

    for (unsigned i = 0; i < members->len; i++) {
        const struct ppw_member *member = members->pdata[i];

        if (g_hash_table_contains(program, member))
            g_hash_table_add(covered, GINT_TO_POINTER(member->process.rank));
    }
    for (unsigned i = 0; i < members->len; i++) {
        struct ppw_member *member = members->pdata[i];

        if (has_rank(member) &&
            !g_hash_table_contains(covered, GINT_TO_POINTER(member->process.rank)))
            g_hash_table_add(program, member);
    }
}

static bool descends_from(GHashTable *program, GHashTable *parents, const struct ppw_member *member)
{
    while ((member = g_hash_table_lookup(parents, member)))
        if (g_hash_table_contains(program, member))
            return true;
    return false;
}

/* The recorder is preloaded into shells and launchers too. The program is what ppwcc built, else
 * what has a rank, else everything. Its launchers go, and so do its slight helpers, unless
 * they are its children and --io has counted their bytes. */
static GPtrArray *choose(GPtrArray *members, GHashTable *parents)
{
    bool (*const tests[])(const struct ppw_member *) = { is_instrumented, has_rank };
    g_autoptr(GHashTable) program = g_hash_table_new(NULL, NULL);
    g_autoptr(GHashTable) launchers = g_hash_table_new(NULL, NULL);
    g_autoptr(GHashTable) hosts = g_hash_table_new(NULL, NULL);
    GPtrArray *chosen = g_ptr_array_new_with_free_func(free_member);
    int64_t program_cpu_ns = 0;

    for (size_t test = 0; test < G_N_ELEMENTS(tests) && !g_hash_table_size(program); test++)
        for (unsigned i = 0; i < members->len; i++) {
            struct ppw_member *member = members->pdata[i], *above = member;

            if (!tests[test](member))
                continue;
            g_hash_table_add(program, member);
            g_hash_table_add(hosts, member->host); /* mpirun may have another to itself */
            program_cpu_ns += member->cpu_ns;
            while ((above = g_hash_table_lookup(parents, above)) &&
                   g_hash_table_add(launchers, above))
                continue;
        }
    add_other_ranks(program, members);
    for (unsigned i = 0; i < members->len; i++) {
        struct ppw_member *member = members->pdata[i];
        bool is_notable = g_hash_table_contains(hosts, member->host) &&
                          member->cpu_ns >= NOTABLE_CPU_NS &&
                          (double)member->cpu_ns >= (double)program_cpu_ns * NOTABLE_CPU_SHARE;

        if (!g_hash_table_size(program) || g_hash_table_contains(program, member) ||
            (member->spool->head.has_moved_bytes && descends_from(program, parents, member)) ||
            (is_notable && !g_hash_table_contains(launchers, member)))
            g_ptr_array_add(chosen, member);
        else
            free_member(member);
    }
    return chosen;
}

uint32_t ppw_roster_job_size(const GPtrArray *members)
{
    uint32_t ranks = 0;

    for (unsigned i = 0; i < members->len; i++) {
        const struct ppw_member *member = members->pdata[i];

        if (has_rank(member) && !member->spool->has_thread_nodes)
            ranks = MAX(ranks, MIN(member->spool->head.world_size, INT32_MAX));
    }
    return ranks;
}

uint32_t ppw_roster_missing_ranks(const GPtrArray *members)
{
    uint32_t ranks = ppw_roster_job_size(members), missing = ranks;
    int32_t previous = PPW_UNKNOWN;

    for (unsigned i = 0; i < members->len; i++) {
        int32_t rank = ((const struct ppw_member *)members->pdata[i])->process.rank;

        missing -= rank != previous && (uint32_t)rank < ranks;
        previous = rank;
    }
    return missing;
}

static void number_nodes(GPtrArray *members)
{
    const struct ppw_member *first = members->pdata[0], *last = members->pdata[members->len - 1];
    uint32_t ranks = ppw_roster_job_size(members);
    bool has_ranks =
        ranks > 1 || (last->process.rank > 0 && first->process.rank != last->process.rank);
    g_autoptr(GHashTable) nodes = g_hash_table_new_full(g_str_hash, g_str_equal, g_free, NULL);
    uint32_t next = has_ranks ? MAX((uint32_t)last->process.rank + 1, ranks) : 0;

    for (unsigned i = 0; i < members->len; i++) {
        struct ppw_member *member = members->pdata[i];
        const struct ppw_member *same = find_pid(nodes, member, member->process.pid);

        member->node = has_ranks && has_rank(member) ? (uint32_t)member->process.rank
                       : same                        ? same->node
                                                     : next++;
        g_hash_table_insert(nodes, pid_key(member, member->process.pid), member);
    }
    for (unsigned i = 0; i < members->len && next == 1; i++)
        ((struct ppw_member *)members->pdata[i])->node = PPW_NO_ID;
}

/* A process that only starts and watches a runtime's threads is none of their nodes either. */
static void share_thread_nodes(GPtrArray *members)
{
    uint32_t nodes = 0;

    for (unsigned i = 0; i < members->len; i++) {
        const struct ppw_spool *spool = ((struct ppw_member *)members->pdata[i])->spool;

        nodes = MAX(nodes, spool->has_thread_nodes ? spool->head.world_size : 0);
    }
    for (unsigned i = 0; i < members->len; i++)
        ((struct ppw_member *)members->pdata[i])->thread_nodes = nodes;
}

/* Counts time from the first member's start, and names parents by their place. */
static void finish(GPtrArray *members, GHashTable *parents)
{
    g_autoptr(GHashTable) places = g_hash_table_new(NULL, NULL);
    int64_t zero_ns = ((struct ppw_member *)members->pdata[0])->process.start_ns;

    g_ptr_array_sort(members, by_rank);
    for (unsigned i = 0; i < members->len; i++)
        g_hash_table_insert(places, members->pdata[i], GUINT_TO_POINTER(i + 1));
    for (unsigned i = 0; i < members->len; i++) {
        struct ppw_member *member = members->pdata[i];
        void *parent = g_hash_table_lookup(parents, member);

        while (parent && !g_hash_table_contains(places, parent)) /* such as a shell */
            parent = g_hash_table_lookup(parents, parent);
        member->process.parent = GPOINTER_TO_UINT(g_hash_table_lookup(places, parent)) - 1;
        member->process.origin_ns -= zero_ns;
        member->process.start_ns -= zero_ns;
        member->process.end_ns = ppw_member_ns(member, member->end_ticks);
        member->joined_ns -= member->joined_ns == PPW_UNKNOWN ? 0 : zero_ns;
    }
    number_nodes(members);
    share_thread_nodes(members);
}

/* MPI_Abort and MPI's fatal errors end a process by the same exit as a clean end. A spool that is
 * gathered in MPI_Finalize is made to look as if it had ended there. */
static const char *aborting_call(const struct ppw_spool *spool)
{
    const struct ppw_spool_region *regions = spool->tables[PPW_SPOOL_REGIONS];
    uint64_t region = spool->head.ended_in - 1;

    if (!spool->head.end_ticks || region >= spool->head.tables[PPW_SPOOL_REGIONS].count)
        return NULL;

    const char *name = ppw_spool_string(spool, regions[region].name);

    return g_str_has_prefix(name, "MPI_") && !g_str_equal(name, "MPI_Finalize") ? name : NULL;
}

static struct ppw_member *new_member(struct ppw_spool *spool)
{
    struct ppw_member *member = g_new0(struct ppw_member, 1);

    member->spool = spool;
    member->end_ticks = spool->head.end_ticks ? spool->head.end_ticks : spool->head.exec_ticks;
    member->was_replaced = spool->head.exec_ticks != 0;
    member->aborted_in = aborting_call(spool);
    member->joined_ns = PPW_UNKNOWN;
    member->working = g_new0(bool, spool->threads->len);
    member->process = (struct ppw_process){
        .host = ppw_spool_string(spool, spool->head.host),
        .command = ppw_spool_string(spool, spool->head.command),
        .pid = spool->head.pid,
        .rank = MAX(spool->head.rank, PPW_UNKNOWN),
        .complete = member->end_ticks && !member->aborted_in,
    };
    for (unsigned i = 0; i < spool->threads->len; i++)
        member->cpu_ns += ppw_spool_thread(spool, i)->cpu_ns;
    return member;
}

GPtrArray *ppw_roster_new(GPtrArray *spools, const struct ppw_pack_options *options,
                          struct ppw_clocks **clocks)
{
    g_autoptr(GPtrArray) all = g_ptr_array_new();
    g_autoptr(GHashTable) parents = g_hash_table_new(NULL, NULL);

    for (unsigned i = 0; i < spools->len; i++)
        g_ptr_array_add(all, new_member(spools->pdata[i]));
    *clocks = ppw_clocks_new(all, options);
    for (unsigned i = 0; i < all->len; i++) {
        struct ppw_member *member = all->pdata[i];

        member->process.start_ns = ppw_member_ns(member, start_ticks(member->spool));
    }
    g_ptr_array_sort(all, by_start);
    relate(all, parents);

    GPtrArray *members = choose(all, parents);

    finish(members, parents);
    return members;
}

uint64_t ppw_member_thread_rest(const struct ppw_member *member,
                                const struct ppw_spool_thread *thread)
{
    if (!thread->released_ticks || !thread->idle_node || !thread->depth ||
        thread->released_ticks > ppw_member_thread_end(member, thread))
        return 0;
    return MAX(thread->released_ticks, thread->last_ticks);
}
