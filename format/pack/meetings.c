/* A group's members make its collective calls in the same order. No rank leaves a barrier before
 * all have entered, nor gets data before whoever gives it has entered. */
#include "format/pack/meetings.h"

#include "format/pack/clocks.h"

#include <string.h>

struct ppw_meetings {
    GArray *parts;
};

/* A rank's part in one collective. */
struct part {
    uint64_t group, turn;
    int32_t rank;
    struct ppw_host *host;
    int64_t entered_ns, left_ns;
    bool gives, gets;
};

ppw_meetings *ppw_meetings_new(void)
{
    ppw_meetings *meetings = g_new(ppw_meetings, 1);

    meetings->parts = g_array_new(false, false, sizeof(struct part));
    return meetings;
}

GArray *ppw_meetings_parts(ppw_meetings *meetings)
{
    return meetings->parts;
}

void ppw_meetings_free(ppw_meetings *meetings)
{
    g_array_unref(meetings->parts);
    g_free(meetings);
}

/* Calls in which every rank that gets anything depends on every rank that gives. That is not so
 * where counts differ by rank, and making a communicator or a file need not wait at all. */
static bool orders_all(const struct ppw_spool *spool, uint32_t site)
{
    static const char *const names[] = { "MPI_Barrier",
                                         "MPI_Allreduce",
                                         "MPI_Allgather",
                                         "MPI_Alltoall",
                                         "MPI_Reduce_scatter_block",
                                         "MPI_Bcast",
                                         "MPI_Scatter",
                                         "MPI_Reduce",
                                         "MPI_Gather",
                                         "shmem_barrier_all",
                                         "shmem_sync_all",
                                         NULL };
    const struct ppw_spool_site *sites = spool->tables[PPW_SPOOL_SITES];
    const struct ppw_spool_region *regions = spool->tables[PPW_SPOOL_REGIONS];

    return site < spool->head.tables[PPW_SPOOL_SITES].count &&
           sites[site].region < spool->head.tables[PPW_SPOOL_REGIONS].count &&
           g_strv_contains(names, ppw_spool_string(spool, regions[sites[site].region].name));
}

/* Between two groups, a rank waits only for the other one. */
static bool is_two_sided(const struct ppw_spool *spool, uint64_t group)
{
    const struct ppw_spool_group *groups = spool->tables[PPW_SPOOL_GROUPS];

    return group &&
           (group > spool->head.tables[PPW_SPOOL_GROUPS].count ||
            g_str_equal(ppw_spool_string(spool, groups[group - 1].name), "inter-communicator"));
}

void ppw_meetings_add(ppw_meetings *meetings, const struct ppw_collective_call *call)
{
    const struct ppw_member *member = call->member;
    bool is_root = call->root == (uint64_t)member->process.rank + 1;
    bool is_barrier = call->kind == PPW_COLLECTIVE_BARRIER;

    if (!orders_all(member->spool, call->site) || is_two_sided(member->spool, call->group))
        return;

    struct part part = {
        .group = ppw_messages_group_identity(member->spool, call->group),
        .rank = member->process.rank,
        .host = member->host,
        .entered_ns = call->entered_ns,
        .left_ns = call->left_ns,
        .gives = is_barrier || (call->sent && (call->kind != PPW_COLLECTIVE_ONE_TO_ALL || is_root)),
        .gets =
            is_barrier || (call->received && (call->kind != PPW_COLLECTIVE_ALL_TO_ONE || is_root)),
    };
    g_array_append_val(meetings->parts, part);
}

#define COMPARE(a, b) (((a) > (b)) - ((a) < (b)))

static int by_rank(const void *a, const void *b)
{
    const struct part *left = a, *right = b;

    return left->group != right->group ? COMPARE(left->group, right->group)
           : left->rank != right->rank ? COMPARE(left->rank, right->rank)
                                       : COMPARE(left->entered_ns, right->entered_ns);
}

static int by_turn(const void *a, const void *b)
{
    const struct part *left = a, *right = b;

    return left->group != right->group ? COMPARE(left->group, right->group)
           : left->turn != right->turn ? COMPARE(left->turn, right->turn)
                                       : strcmp(left->host->name, right->host->name);
}

/* Of each host, only the last rank to enter and the first to leave say anything. The parts are in
 * order of host. */
static void add_meeting(struct ppw_messages *messages, const struct part *parts, unsigned count,
                        GArray *sends, GArray *receives)
{
    g_array_set_size(sends, 0);
    g_array_set_size(receives, 0);
    for (unsigned i = 0; i < count;) {
        struct ppw_message_end send = { parts[i].host, INT64_MIN },
                               receive = { parts[i].host, INT64_MAX };

        for (; i < count && parts[i].host == send.host; i++) {
            send.ns = parts[i].gives ? MAX(send.ns, parts[i].entered_ns) : send.ns;
            receive.ns = parts[i].gets ? MIN(receive.ns, parts[i].left_ns) : receive.ns;
        }
        if (receive.ns <= send.ns) /* on one clock: these are not the same call */
            return;
        g_array_append_vals(sends, &send, send.ns != INT64_MIN);
        g_array_append_vals(receives, &receive, receive.ns != INT64_MAX);
    }
    if (sends->len && receives->len && parts[0].host != parts[count - 1].host)
        ppw_messages_add(messages, (struct ppw_message_end *)sends->data, sends->len,
                         (struct ppw_message_end *)receives->data, receives->len);
}

void ppw_meetings_finish(ppw_meetings *meetings, struct ppw_messages *messages)
{
    GArray *all = meetings->parts;
    g_autoptr(GArray) sends = g_array_new(false, false, sizeof(struct ppw_message_end));
    g_autoptr(GArray) receives = g_array_new(false, false, sizeof(struct ppw_message_end));
    struct part *parts = (struct part *)all->data;

    g_array_sort(all, by_rank);
    for (unsigned i = 1; i < all->len; i++)
        if (parts[i].group == parts[i - 1].group && parts[i].rank == parts[i - 1].rank)
            parts[i].turn = parts[i - 1].turn + 1;
    g_array_sort(all, by_turn);
    for (unsigned first = 0, end = 0; first < all->len; first = end) {
        while (end < all->len && parts[end].group == parts[first].group &&
               parts[end].turn == parts[first].turn)
            end++;
        add_meeting(messages, parts + first, end - first, sends, receives);
    }
}
