/* Messages with the same ends, group and tag are received in the order in which they were sent. */
#include "format/pack/messages.h"

#include "format/pack/chunks.h"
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
};

static uint64_t group_identity(const struct ppw_spool *spool, uint64_t group)
{
    const struct ppw_spool_group *groups = spool->tables[PPW_SPOOL_GROUPS];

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

    int64_t ns = ppw_member_ns(member, ticks) - member->process.origin_ns;
    struct end end = {
        .channel = { is_send ? rank : args[PPW_TRANSFER_ARG_PEER],
                     is_send ? args[PPW_TRANSFER_ARG_PEER] : rank,
                     group_identity(member->spool, args[PPW_TRANSFER_ARG_GROUP]),
                     args[PPW_TRANSFER_ARG_TAG] },
        .host = member->host,
        .posted_ns = ns,
        .ns = ns,
        .kind = kind,
        .request = args[PPW_TRANSFER_ARG_REQUEST],
    };
    g_array_append_val(reading->ends, end);
}

static void read_chunk(void *argument, const uint8_t *bytes, size_t size)
{
    struct reading *reading = argument;
    struct ppw_column_cursor columns[PPW_CHUNK_COLUMNS];
    struct ppw_chunk_head head;

    if (ppw_chunk_read_head(bytes, size, &head) != PPW_CHUNK_OK || !head.raw_bytes[PPW_CHUNK_ARGS])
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
        if (op <= PPW_EVENT_SUSPEND || op >= PPW_EVENT_ENTER)
            continue;
        memset(args, 0, PPW_TRANSFER_ARGS * sizeof *args);
        if (!ppw_chunk_take_args(&columns[PPW_CHUNK_ARGS], args, &count, text, &has_text))
            return;
        if (op == PPW_EVENT_TRANSFER)
            take_transfer(reading, args, ticks);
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

static GArray *pair_up(GArray *sends, GArray *receives)
{
    GArray *messages = g_array_new(false, false, sizeof(struct ppw_message));

    g_array_sort(sends, by_channel);
    g_array_sort(receives, by_channel);
    for (unsigned s = 0, r = 0; s < sends->len && r < receives->len;) {
        const struct end *send = &g_array_index(sends, struct end, s);
        const struct end *receive = &g_array_index(receives, struct end, r);
        int order = memcmp(&send->channel, &receive->channel, sizeof send->channel);
        struct ppw_message message = { send->host, receive->host, send->ns, receive->ns };

        if (!order && message.from != message.to)
            g_array_append_val(messages, message);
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

GArray *ppw_messages_between_hosts(const GPtrArray *members)
{
    g_autoptr(GHashTable) hosts = g_hash_table_new(NULL, NULL);
    g_autoptr(GArray) ends = g_array_new(false, false, sizeof(struct end));
    g_autoptr(GArray) sends = g_array_new(false, false, sizeof(struct end));
    g_autoptr(GArray) receives = g_array_new(false, false, sizeof(struct end));
    struct ppw_deflater *deflater = g_new0(struct ppw_deflater, 1);
    struct reading reading = { NULL, hosts, libdeflate_alloc_decompressor(), ends };

    for (unsigned i = 0; i < members->len; i++) {
        const struct ppw_member *member = members->pdata[i];

        if (has_whole_start(member))
            g_hash_table_insert(hosts, GSIZE_TO_POINTER((gsize)member->process.rank + 1),
                                member->host);
    }
    for (unsigned i = 0; i < members->len && reading.decompressor; i++) {
        const struct ppw_member *member = reading.member = members->pdata[i];

        if (!has_whole_start(member))
            continue;
        g_array_set_size(ends, 0);
        ppw_spool_attach(member->spool);
        for (unsigned t = 0; t < member->spool->threads->len; t++)
            ppw_chunks_visit(member, ppw_spool_thread(member->spool, t), deflater,
                             &(struct ppw_chunk_visitor){ read_chunk, &reading });
        ppw_spool_detach(member->spool);
        sort_out(ends, sends, receives);
    }
    libdeflate_free_decompressor(reading.decompressor);
    g_free(deflater);
    return pair_up(sends, receives);
}
