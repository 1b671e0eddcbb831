/* A run's size: the most working threads that each rank had at once, summed over the ranks. */
#include "format/pack/roster.h"
#include "format/wire/compare.h"

/* A thread that ran none of the program's hooked code is a runtime's helper, unless it used a
 * large share of the busiest thread's CPU time, or a small share that is no mere start-up. */
#define LARGE_CPU_SHARE 0.3
#define SMALL_CPU_SHARE 0.02
#define START_UP_CPU_NS 30000000
/* A thread with children works itself if, beside them, it had these shares of a worker's CPU time
 * and of its lifetime. */
#define BESIDE_CPU_SHARE 0.1
#define BESIDE_TIME_SHARE 0.25
#define MAX_TEAM 65536

struct edge {
    int64_t ns;
    int step;
};

/* Of one rank's threads. */
struct norms {
    int64_t busiest_cpu_ns;
    double worker_cpu_ns, worker_life_ns; /* means over those that have no children */
};

static int64_t life_ns(const struct ppw_member *member, const struct ppw_spool_thread *thread)
{
    return ppw_member_duration_ns(
        member, (int64_t)(ppw_member_thread_end(member, thread) - thread->start_ticks));
}

static bool takes_part(const struct ppw_member *member, const struct ppw_spool_thread *thread,
                       const struct norms *norms)
{
    if (thread->is_helper || (member->was_replaced && member->spool->head.is_fork))
        return false;

    double share = thread->cpu_ns > START_UP_CPU_NS ? SMALL_CPU_SHARE : LARGE_CPU_SHARE;

    return thread->is_instrumented ||
           (double)thread->cpu_ns > (double)norms->busiest_cpu_ns * share;
}

static bool works_beside_children(const struct ppw_member *member,
                                  const struct ppw_spool_thread *thread, const struct norms *norms)
{
    uint64_t ticks = thread->beside_ticks;
    int64_t cpu_ns = thread->beside_cpu_ns;

    if (thread->beside_since_ticks) {
        ticks += MAX(ppw_member_thread_end(member, thread), thread->beside_since_ticks) -
                 thread->beside_since_ticks;
        cpu_ns += thread->cpu_ns - thread->beside_since_cpu_ns;
    }
    return (double)cpu_ns >= norms->worker_cpu_ns * BESIDE_CPU_SHARE &&
           (double)ppw_member_duration_ns(member, (int64_t)ticks) >=
               norms->worker_life_ns * BESIDE_TIME_SHARE;
}

static struct norms find_norms(struct ppw_member *const *members, unsigned count)
{
    struct norms norms = { 0 };
    unsigned workers = 0;

    for (unsigned i = 0; i < count; i++)
        for (unsigned t = 0; t < members[i]->spool->threads->len; t++)
            if (!ppw_spool_thread(members[i]->spool, t)->is_helper)
                norms.busiest_cpu_ns =
                    MAX(norms.busiest_cpu_ns, ppw_spool_thread(members[i]->spool, t)->cpu_ns);
    for (unsigned i = 0; i < count; i++)
        for (unsigned t = 0; t < members[i]->spool->threads->len; t++) {
            const struct ppw_spool_thread *thread = ppw_spool_thread(members[i]->spool, t);

            if (thread->children_started || !takes_part(members[i], thread, &norms))
                continue;
            workers++;
            norms.worker_cpu_ns += ((double)thread->cpu_ns - norms.worker_cpu_ns) / workers;
            norms.worker_life_ns +=
                ((double)life_ns(members[i], thread) - norms.worker_life_ns) / workers;
        }
    return norms;
}

/* A worker counts from its creation to its joining, so that a quick one overlaps its siblings. */
static void add_edges(GArray *edges, struct ppw_member *member, const struct norms *norms)
{
    const struct ppw_spool *spool = member->spool;
    const struct ppw_spool_join *joins = spool->tables[PPW_SPOOL_JOINS];
    g_autoptr(GHashTable) joined = g_hash_table_new(NULL, NULL);

    for (size_t i = 0; i < spool->head.tables[PPW_SPOOL_JOINS].count; i++)
        if (joins[i].subject == PPW_SUBJECT_THREAD)
            g_hash_table_insert(joined, GUINT_TO_POINTER(joins[i].id), (void *)&joins[i]);
    for (unsigned t = 0; t < spool->threads->len; t++) {
        const struct ppw_spool_thread *thread = ppw_spool_thread(spool, t);
        const struct ppw_spool_join *join =
            g_hash_table_lookup(joined, GUINT_TO_POINTER(thread->number));
        int64_t end_ns =
            ppw_member_ns(member, join ? join->ticks : ppw_member_thread_end(member, thread));
        struct edge pair[] = { { ppw_member_ns(member, thread->created_ticks), 1 },
                               { t ? end_ns : MAX(end_ns, member->joined_ns), -1 } };

        member->working[t] =
            thread->node ||
            (!member->thread_nodes && takes_part(member, thread, norms) &&
             (!thread->children_started || works_beside_children(member, thread, norms)));
        /* A team's opener stands for its workers, whose threads may come and go. */
        if (!thread->is_helper && (thread->team_size || thread->has_worked)) {
            member->working[t] = true;
            pair[0].step = thread->has_worked ? 0 : (int)MIN(thread->team_size, MAX_TEAM);
            pair[1].step = -pair[0].step;
        }
        if (member->working[t])
            g_array_append_vals(edges, pair, G_N_ELEMENTS(pair));
    }
}

static int by_time(const void *a, const void *b)
{
    const struct edge *left = a, *right = b;

    return left->ns != right->ns ? PPW_COMPARE(left->ns, right->ns) : left->step - right->step;
}

static uint32_t size_of_rank(struct ppw_member *const *members, unsigned count)
{
    g_autoptr(GArray) edges = g_array_new(false, false, sizeof(struct edge));
    struct norms norms = find_norms(members, count);
    int now = 0, most = 1;

    for (unsigned i = 0; i < count; i++)
        add_edges(edges, members[i], &norms);
    if (!edges->len && !members[0]->thread_nodes && members[0]->spool->threads->len)
        members[0]->working[0] = true;
    g_array_sort(edges, by_time);
    for (unsigned i = 0; i < edges->len; i++) {
        now += g_array_index(edges, struct edge, i).step;
        most = MAX(most, now);
    }
    return (uint32_t)most;
}

uint32_t ppw_roster_size(const GPtrArray *members)
{
    struct ppw_member *const *all = (struct ppw_member *const *)members->pdata;
    bool has_ranks = all[members->len - 1]->process.rank >= 0;
    uint32_t size = 0, counted = 0;

    for (unsigned first = 0, end = 1; first < members->len; first = end++) {
        while (end < members->len && all[end]->process.rank == all[first]->process.rank)
            end++;
        if (!has_ranks || all[first]->process.rank >= 0) {
            size += size_of_rank(all + first, end - first);
            counted++;
        }
    }
    if (all[0]->thread_nodes)
        return all[0]->thread_nodes;

    uint64_t missing = ppw_roster_missing_ranks(members);
    return (uint32_t)MIN(size + missing * ((size + counted / 2) / MAX(counted, 1)), INT32_MAX);
}
