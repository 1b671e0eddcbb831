/* Messages with the same ends, group and tag are received in the order in which they were sent. */
#include "format/pack/messages.h"

#include "format/pack/far_spools.h"
#include "format/pack/meetings.h"
#include "format/wire/chunk_read.h"

#include <libdeflate.h>
#include <string.h>

struct channel {
    uint64_t from, to, group, tag;
};

/* One end of a message, or the posting of a receive. */
struct end {
    struct channel channel;
    struct ppw_host *host;
    int64_t posted_ns, ns;
    uint64_t kind, request;
};

struct reading {
    const struct ppw_member *member;
    GHashTable *hosts; /* by 1 + rank */
    struct libdeflate_decompressor *decompressor;
    GArray *ends; /* of the member */
    ppw_meetings *meetings;
    /* Of the present thread. */
    uint32_t *sites; /* of its open frames. A GArray would treble the time of an event */
    unsigned depth, capacity;
    struct ppw_collective_call call;
    unsigned call_depth; /* of that call's frame; 0 if there is none */
};

struct ppw_message_scan {
    struct reading reading;
    GArray *sends, *receives;
    struct ppw_deflater deflater;
};

struct ppw_messages ppw_messages_new(void)
{
    return (struct ppw_messages){ g_array_new(false, false, sizeof(struct ppw_message)),
                                  g_array_new(false, false, sizeof(struct ppw_message_end)) };
}

void ppw_messages_clear(struct ppw_messages *messages)
{
    g_array_unref(messages->list);
    g_array_unref(messages->ends);
}

void ppw_messages_add(struct ppw_messages *messages, const struct ppw_message_end *sends,
                      unsigned send_count, const struct ppw_message_end *receives,
                      unsigned receive_count)
{
    struct ppw_message message = { messages->ends->len, send_count, receive_count };

    g_array_append_val(messages->list, message);
    g_array_append_vals(messages->ends, sends, send_count);
    g_array_append_vals(messages->ends, receives, receive_count);
}

static int64_t host_ns(const struct ppw_member *member, uint64_t ticks)
{
    return ppw_member_ns(member, ticks) - member->process.origin_ns;
}

uint64_t ppw_messages_group_identity(const struct ppw_spool *spool, uint64_t group)
{
    const struct ppw_spool_group *groups = spool->tables[PPW_SPOOL_GROUPS];

    /* MPI's identities are made from the members too. */
    return group && group <= spool->head.tables[PPW_SPOOL_GROUPS].count
               ? groups[group - 1].identity + 1
               : 0;
}

static void take_transfer(struct reading *reading, const uint64_t *args, uint64_t ticks)
{
    const struct ppw_member *member = reading->member;
    uint64_t kind = args[PPW_TRANSFER_ARG_KIND], rank = (uint64_t)member->process.rank;
    bool is_send = kind == PPW_TRANSFER_SEND;
    void *peer =
        g_hash_table_lookup(reading->hosts, GSIZE_TO_POINTER(args[PPW_TRANSFER_ARG_PEER] + 1));

    if (kind != PPW_TRANSFER_POST &&
        (!(is_send || kind == PPW_TRANSFER_RECEIVE) || !peer || peer == member->host))
        return;

    int64_t ns = host_ns(member, ticks);
    struct end end = {
        .channel = { is_send ? rank : args[PPW_TRANSFER_ARG_PEER],
                     is_send ? args[PPW_TRANSFER_ARG_PEER] : rank,
                     ppw_messages_group_identity(member->spool, args[PPW_TRANSFER_ARG_GROUP]),
                     args[PPW_TRANSFER_ARG_TAG] },
        .host = member->host,
        .posted_ns = ns,
        .ns = ns,
        .kind = kind,
        .request = args[PPW_TRANSFER_ARG_REQUEST],
    };
    g_array_append_val(reading->ends, end);
}

/* A collective call lasts until the frame of its event closes. */
static void take_collective(struct reading *reading, const uint64_t *args, uint64_t ticks)
{
    if (args[PPW_COLLECTIVE_ARG_REQUEST] ||
        args[PPW_COLLECTIVE_ARG_KIND] > PPW_COLLECTIVE_ALL_TO_ALL || !reading->depth)
        return;
    reading->call_depth = reading->depth;
    reading->call = (struct ppw_collective_call){
        .member = reading->member,
        .site = reading->sites[reading->depth - 1],
        .kind = args[PPW_COLLECTIVE_ARG_KIND],
        .group = args[PPW_COLLECTIVE_ARG_GROUP],
        .root = args[PPW_COLLECTIVE_ARG_ROOT],
        .sent = args[PPW_COLLECTIVE_ARG_SENT],
        .received = args[PPW_COLLECTIVE_ARG_RECEIVED],
        .entered_ns = host_ns(reading->member, ticks),
    };
}

static void follow_frames(struct reading *reading, uint64_t op, uint64_t ticks)
{
    if (reading->depth == reading->capacity) {
        reading->capacity = 2 * reading->capacity + 64;
        reading->sites = g_renew(uint32_t, reading->sites, reading->capacity);
    }
    if (op >= PPW_EVENT_ENTER || op == PPW_EVENT_RESUME)
        reading->sites[reading->depth++] =
            op == PPW_EVENT_RESUME ? PPW_SPOOL_NONE : op - PPW_EVENT_ENTER;
    if (op > PPW_EVENT_SUSPEND || !reading->depth)
        return;
    if (reading->depth-- == reading->call_depth) {
        reading->call.left_ns = op == PPW_EVENT_LEAVE ? host_ns(reading->member, ticks) : INT64_MAX;
        reading->call_depth = 0;
        ppw_meetings_add(reading->meetings, &reading->call);
    }
}

static void read_chunk(void *argument, const uint8_t *bytes, size_t size)
{
    struct reading *reading = argument;
    struct ppw_column_cursor columns[PPW_CHUNK_COLUMNS];
    struct ppw_chunk_head head;

    if (ppw_chunk_read_head(bytes, size, &head) != PPW_CHUNK_OK)
        return;

    g_autofree uint8_t *room = g_malloc(ppw_chunk_raw_size(&head));
    uint64_t ticks = head.start_ticks, op, step, args[PPW_EVENT_MAX_ARGS];
    char text[PPW_EVENT_MAX_TEXT + 1];
    unsigned count;
    bool has_text;

    if (!ppw_chunk_inflate(bytes, &head, reading->decompressor, room, columns))
        return;
    while (ppw_varint_take(&columns[PPW_CHUNK_OPS], &op) &&
           ppw_varint_take(&columns[PPW_CHUNK_TIMES], &step)) {
        ticks += step;
        follow_frames(reading, op, ticks);
        if (op <= PPW_EVENT_SUSPEND || op >= PPW_EVENT_ENTER)
            continue;
        memset(args, 0, PPW_TRANSFER_ARGS * sizeof *args);
        if (!ppw_chunk_take_args(&columns[PPW_CHUNK_ARGS], args, &count, text, &has_text))
            return;
        if (op == PPW_EVENT_TRANSFER)
            take_transfer(reading, args, ticks);
        else if (op == PPW_EVENT_COLLECTIVE)
            take_collective(reading, args, ticks);
    }
}

static int by_posting(const void *a, const void *b)
{
    const struct end *left = a, *right = b;

    return (left->posted_ns > right->posted_ns) - (left->posted_ns < right->posted_ns);
}

static int by_channel(const void *a, const void *b)
{
    const struct end *left = a, *right = b;
    int order = memcmp(&left->channel, &right->channel, sizeof left->channel);

    return order ? order : by_posting(a, b);
}

/* A receive takes its turn when it is posted, perhaps by another thread. */
static void sort_out(GArray *ends, GArray *sends, GArray *receives)
{
    g_autoptr(GHashTable) posted = g_hash_table_new(g_int64_hash, g_int64_equal);

    g_array_sort(ends, by_posting);
    for (unsigned i = 0; i < ends->len; i++) {
        struct end *end = &g_array_index(ends, struct end, i), *post;

        if (end->kind == PPW_TRANSFER_POST) {
            g_hash_table_replace(posted, &end->request, end);
            continue;
        }
        if (end->kind == PPW_TRANSFER_RECEIVE && end->request &&
            g_hash_table_steal_extended(posted, &end->request, NULL, (void **)&post))
            end->posted_ns = post->ns;
        g_array_append_vals(end->kind == PPW_TRANSFER_SEND ? sends : receives, end, 1);
    }
}

static struct ppw_messages pair_up(GArray *sends, GArray *receives)
{
    struct ppw_messages messages = ppw_messages_new();

    g_array_sort(sends, by_channel);
    g_array_sort(receives, by_channel);
    for (unsigned s = 0, r = 0; s < sends->len && r < receives->len;) {
        const struct end *send = &g_array_index(sends, struct end, s);
        const struct end *receive = &g_array_index(receives, struct end, r);
        int order = memcmp(&send->channel, &receive->channel, sizeof send->channel);

        if (!order && send->host != receive->host)
            ppw_messages_add(&messages, &(struct ppw_message_end){ send->host, send->ns }, 1,
                             &(struct ppw_message_end){ receive->host, receive->ns }, 1);
        s += order <= 0;
        r += order >= 0;
    }
    return messages;
}

/* Counting pairs the wrong ends when a ring has dropped the first ones. */
static bool has_whole_start(const struct ppw_member *member)
{
    const struct ppw_spool_head *head = &member->spool->head;

    return head->has_trace && head->rank >= 0 && !head->troubles[PPW_TROUBLE_RING];
}

ppw_message_scan *ppw_message_scan_new(const GArray *hosts)
{
    ppw_message_scan *scan = g_new0(ppw_message_scan, 1);

    scan->reading = (struct reading){ .hosts = g_hash_table_new(NULL, NULL),
                                      .decompressor = libdeflate_alloc_decompressor(),
                                      .ends = g_array_new(false, false, sizeof(struct end)),
                                      .meetings = ppw_meetings_new() };
    scan->sends = g_array_new(false, false, sizeof(struct end));
    scan->receives = g_array_new(false, false, sizeof(struct end));
    for (unsigned i = 0; i < hosts->len; i++) {
        const struct ppw_rank_host *each = &g_array_index(hosts, struct ppw_rank_host, i);

        g_hash_table_insert(scan->reading.hosts, GSIZE_TO_POINTER((gsize)each->rank + 1),
                            each->host);
    }
    return scan;
}

void ppw_message_scan_free(ppw_message_scan *scan)
{
    g_hash_table_unref(scan->reading.hosts);
    libdeflate_free_decompressor(scan->reading.decompressor);
    g_array_unref(scan->reading.ends);
    g_free(scan->reading.sites);
    ppw_meetings_free(scan->reading.meetings);
    g_array_unref(scan->sends);
    g_array_unref(scan->receives);
    g_free(scan);
}

void ppw_message_scan_read(ppw_message_scan *scan, const struct ppw_member *member)
{
    struct reading *reading = &scan->reading;

    reading->member = member;
    g_array_set_size(reading->ends, 0);
    for (unsigned t = 0; reading->decompressor && t < member->spool->threads->len; t++) {
        reading->call_depth = reading->depth = 0;
        ppw_chunks_visit(member, ppw_spool_thread(member->spool, t), &scan->deflater,
                         &(struct ppw_chunk_visitor){ read_chunk, reading });
    }
    sort_out(reading->ends, scan->sends, scan->receives);
}

void ppw_message_scan_send(ppw_message_scan *scan, GString *message)
{
    GArray *found[] = { scan->sends, scan->receives, ppw_meetings_parts(scan->reading.meetings) };

    for (size_t i = 0; i < G_N_ELEMENTS(found); i++) {
        ppw_parcel_put_array(message, found[i]);
        g_array_set_size(found[i], 0);
    }
}

void ppw_message_scan_receive(ppw_message_scan *scan, struct ppw_parcel *message)
{
    ppw_parcel_take_array(message, scan->sends);
    ppw_parcel_take_array(message, scan->receives);
    ppw_parcel_take_array(message, ppw_meetings_parts(scan->reading.meetings));
}

/* A run may have a second host only for its launcher. */
static bool are_several(const GArray *hosts)
{
    const struct ppw_rank_host *all = (const struct ppw_rank_host *)hosts->data;

    for (unsigned i = 1; i < hosts->len; i++)
        if (all[i].host != all->host)
            return true;
    return false;
}

struct ppw_messages ppw_messages_between_hosts(const GPtrArray *members)
{
    struct ppw_member *const *all = (struct ppw_member *const *)members->pdata;
    g_autoptr(GArray) hosts = g_array_new(false, false, sizeof(struct ppw_rank_host));

    for (unsigned i = 0; i < members->len; i++)
        if (has_whole_start(all[i]))
            g_array_append_vals(hosts,
                                &(struct ppw_rank_host){ all[i]->process.rank, all[i]->host }, 1);
    if (!are_several(hosts))
        return ppw_messages_new();

    ppw_errand **errands = g_new0(ppw_errand *, members->len);

    for (unsigned i = 0; i < members->len; i++)
        if (has_whole_start(all[i]) && all[i]->spool->far.all)
            errands[i] = ppw_far_spool_ask_scan(all[i], hosts);

    ppw_message_scan *scan = ppw_message_scan_new(hosts);

    for (unsigned i = 0; i < members->len; i++)
        if (errands[i]) {
            ppw_far_spool_take_scan(all[i]->spool, errands[i], scan);
            ppw_errand_free(errands[i]);
        } else if (has_whole_start(all[i])) {
            ppw_spool_attach(all[i]->spool);
            ppw_message_scan_read(scan, all[i]);
            ppw_spool_detach(all[i]->spool);
        }
    g_free(errands);

    struct ppw_messages messages = pair_up(scan->sends, scan->receives);

    ppw_meetings_finish(scan->reading.meetings, &messages);
    ppw_message_scan_free(scan);
    return messages;
}
