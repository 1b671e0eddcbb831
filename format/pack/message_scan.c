/* Decodes each thread's chunks, and then goes through what it noted in the order of time. */
#include "format/pack/message_scan.h"

#include "format/pack/chunks.h"
#include "format/pack/sorter.h"
#include "format/store/counts.h"
#include "format/wire/chunk_read.h"
#include "format/wire/compare.h"

#include <libdeflate.h>
#include <string.h>

/* Notes that are no sightings. */
enum {
    POST = PPW_SIGHTED_COLLECTIVE + 1,
    POST_ENDED, /* with no message from another host */
};

struct note {
    struct ppw_sighting sighting;
    uint64_t request;
};

struct post {
    uint64_t request;
    int64_t ns;
};

struct ppw_message_scan {
    GHashTable *hosts; /* by 1 + rank */
    GError **failure;
    struct libdeflate_decompressor *decompressor;
    struct ppw_deflater deflater;

    const struct ppw_member *member;
    ppw_sorter *notes; /* or NULL */
    GHashTable *posts; /* that are under way */

    /* Of the present thread. */
    uint32_t *sites; /* of its open frames. A GArray would treble the time of an event */
    unsigned depth, capacity;
    struct note call;
    unsigned call_depth; /* of that call's frame; 0 if there is none */
};

static int64_t host_ns(const struct ppw_member *member, uint64_t ticks)
{
    return ppw_member_ns(member, ticks) - member->process.origin_ns;
}

/* The same in each process of an event's group, and in no other. */
static uint64_t group_identity(const struct ppw_spool *spool, uint64_t group)
{
    const struct ppw_spool_group *groups = spool->tables[PPW_SPOOL_GROUPS];

    /* MPI's identities are made from the members too. */
    return group && group <= spool->head.tables[PPW_SPOOL_GROUPS].count
               ? groups[group - 1].identity + 1
               : 0;
}

static void take_transfer(ppw_message_scan *scan, const uint64_t *args, uint64_t ticks)
{
    const struct ppw_member *member = scan->member;
    uint64_t kind = args[PPW_TRANSFER_ARG_KIND], peer = args[PPW_TRANSFER_ARG_PEER];
    uint64_t request = args[PPW_TRANSFER_ARG_REQUEST];
    uint32_t rank = (uint32_t)member->process.rank;
    bool is_send = kind == PPW_TRANSFER_SEND, is_receive = kind == PPW_TRANSFER_RECEIVE;
    void *host = g_hash_table_lookup(scan->hosts, GSIZE_TO_POINTER(peer + 1));
    uint8_t noted;

    if ((is_send || is_receive) && host && host != member->host)
        noted = is_send ? PPW_SIGHTED_SEND : PPW_SIGHTED_RECEIVE;
    else if (request && (kind == PPW_TRANSFER_POST || is_receive || kind == PPW_TRANSFER_CANCEL))
        noted = kind == PPW_TRANSFER_POST ? POST : POST_ENDED;
    else
        return;

    int64_t ns = host_ns(member, ticks);
    struct ppw_sighting sighting = {
        .channel = { is_send ? rank : (uint32_t)peer, is_send ? (uint32_t)peer : rank,
                     group_identity(member->spool, args[PPW_TRANSFER_ARG_GROUP]),
                     args[PPW_TRANSFER_ARG_TAG] },
        .turn_ns = ns,
        .ns = ns,
        .kind = noted,
    };
    ppw_sorter_add(scan->notes, &(struct note){ sighting, is_send ? 0 : request });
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

/* A collective call lasts until the frame of its event closes. */
static void take_collective(ppw_message_scan *scan, const uint64_t *args, uint64_t ticks)
{
    const struct ppw_member *member = scan->member;
    uint64_t kind = args[PPW_COLLECTIVE_ARG_KIND], group = args[PPW_COLLECTIVE_ARG_GROUP];
    bool is_root = args[PPW_COLLECTIVE_ARG_ROOT] == (uint64_t)member->process.rank + 1;
    bool is_barrier = kind == PPW_COLLECTIVE_BARRIER;

    if (args[PPW_COLLECTIVE_ARG_REQUEST] || kind > PPW_COLLECTIVE_ALL_TO_ALL || !scan->depth)
        return;
    scan->call_depth = 0;
    if (!orders_all(member->spool, scan->sites[scan->depth - 1]) ||
        is_two_sided(member->spool, group))
        return;
    scan->call_depth = scan->depth;
    scan->call.sighting = (struct ppw_sighting){
        .channel = { .from = (uint32_t)member->process.rank,
                     .group = group_identity(member->spool, group) },
        .turn_ns = host_ns(member, ticks),
        .kind = PPW_SIGHTED_COLLECTIVE,
        .gives = is_barrier ||
                 (args[PPW_COLLECTIVE_ARG_SENT] && (kind != PPW_COLLECTIVE_ONE_TO_ALL || is_root)),
        .gets = is_barrier || (args[PPW_COLLECTIVE_ARG_RECEIVED] &&
                               (kind != PPW_COLLECTIVE_ALL_TO_ONE || is_root)),
    };
}

static void follow_frames(ppw_message_scan *scan, uint64_t op, uint64_t ticks)
{
    if (scan->depth == scan->capacity) {
        scan->capacity = 2 * scan->capacity + 64;
        scan->sites = g_renew(uint32_t, scan->sites, scan->capacity);
    }
    if (op >= PPW_EVENT_ENTER || op == PPW_EVENT_RESUME)
        scan->sites[scan->depth++] = op == PPW_EVENT_RESUME ? PPW_SPOOL_NONE : op - PPW_EVENT_ENTER;
    if (op > PPW_EVENT_SUSPEND || !scan->depth)
        return;
    if (scan->depth-- == scan->call_depth) {
        scan->call.sighting.ns = op == PPW_EVENT_LEAVE ? host_ns(scan->member, ticks) : INT64_MAX;
        scan->call_depth = 0;
        ppw_sorter_add(scan->notes, &scan->call);
    }
}

static void read_chunk(void *argument, const uint8_t *bytes, size_t size)
{
    ppw_message_scan *scan = argument;
    struct ppw_column_cursor columns[PPW_CHUNK_COLUMNS];
    struct ppw_chunk_head head;

    if (ppw_chunk_read_head(bytes, size, &head) != PPW_CHUNK_OK)
        return;

    g_autofree uint8_t *room = g_malloc(ppw_chunk_raw_size(&head));
    uint64_t ticks = head.start_ticks, op, step, args[PPW_EVENT_MAX_ARGS];
    char text[PPW_EVENT_MAX_TEXT + 1];
    unsigned count;
    bool has_text;

    if (!ppw_chunk_inflate(bytes, &head, scan->decompressor, room, columns))
        return;
    while (ppw_varint_take(&columns[PPW_CHUNK_OPS], &op) &&
           ppw_varint_take(&columns[PPW_CHUNK_TIMES], &step)) {
        ticks += step;
        follow_frames(scan, op, ticks);
        if (op <= PPW_EVENT_SUSPEND || op >= PPW_EVENT_ENTER)
            continue;
        memset(args, 0, PPW_TRANSFER_ARGS * sizeof *args);
        if (!ppw_chunk_take_args(&columns[PPW_CHUNK_ARGS], args, &count, text, &has_text))
            return;
        if (op == PPW_EVENT_TRANSFER)
            take_transfer(scan, args, ticks);
        else if (op == PPW_EVENT_COLLECTIVE)
            take_collective(scan, args, ticks);
    }
}

ppw_message_scan *ppw_message_scan_new(const GArray *hosts, GError **failure)
{
    ppw_message_scan *scan = g_new0(ppw_message_scan, 1);

    scan->hosts = g_hash_table_new(NULL, NULL);
    scan->failure = failure;
    scan->decompressor = libdeflate_alloc_decompressor();
    scan->posts = g_hash_table_new_full(g_int64_hash, g_int64_equal, g_free, NULL);
    for (unsigned i = 0; i < hosts->len; i++) {
        const struct ppw_rank_host *each = &g_array_index(hosts, struct ppw_rank_host, i);

        g_hash_table_insert(scan->hosts, GSIZE_TO_POINTER((gsize)each->rank + 1), each->host);
    }
    return scan;
}

void ppw_message_scan_free(ppw_message_scan *scan)
{
    g_hash_table_unref(scan->hosts);
    libdeflate_free_decompressor(scan->decompressor);
    ppw_sorter_free(scan->notes);
    g_hash_table_unref(scan->posts);
    g_free(scan->sites);
    g_free(scan);
}

static int by_time(const void *a, const void *b)
{
    const struct note *left = a, *right = b;

    return PPW_COMPARE(left->sighting.turn_ns, right->sighting.turn_ns);
}

void ppw_message_scan_read(ppw_message_scan *scan, const struct ppw_member *member)
{
    ppw_sorter_free(scan->notes);
    scan->notes = ppw_sorter_new(sizeof(struct note), by_time, PPW_SORTER_BYTES, scan->failure);
    g_hash_table_remove_all(scan->posts);
    scan->member = member;
    for (unsigned t = 0; scan->decompressor && t < member->spool->threads->len; t++) {
        scan->call_depth = scan->depth = 0;
        ppw_chunks_visit(member, ppw_spool_thread(member->spool, t), &scan->deflater,
                         &(struct ppw_chunk_visitor){ read_chunk, scan });
    }
    scan->member = NULL;
    ppw_sorter_rewind(scan->notes);
}

/* A receive takes its turn when it is posted, perhaps by another thread. */
bool ppw_message_scan_next(ppw_message_scan *scan, struct ppw_sighting *sighting)
{
    for (const struct note *note; (note = ppw_sorter_next(scan->notes));) {
        g_autofree struct post *post = NULL;

        *sighting = note->sighting;
        if (sighting->kind == POST)
            g_hash_table_add(scan->posts, g_memdup2(&(struct post){ note->request, sighting->ns },
                                                    sizeof(struct post)));
        else if (note->request &&
                 g_hash_table_steal_extended(scan->posts, &note->request, (void **)&post, NULL))
            sighting->turn_ns = post->ns;
        if (sighting->kind < POST)
            return true;
    }
    return false;
}
