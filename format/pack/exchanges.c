#include "format/pack/exchanges.h"

#include "format/store/awaited.h"
#include "format/store/transfers.h"

#define MAX_GROUP_NODES (1u << 24)

struct ppw_exchanges {
    ppw_writer *writer;
    GHashTable *group_ids; /* by identity and spans */
    GArray *transfers;

    /* Of the present member. */
    struct ppw_member *member;
    GArray *groups;
    GArray *waits;         /* whose holders are still thread numbers */
    GHashTable *locations; /* a thread's number to 1 + its location */
};

struct ppw_exchanges *ppw_exchanges_new(ppw_writer *writer)
{
    struct ppw_exchanges *exchanges = g_new(struct ppw_exchanges, 1);

    *exchanges = (struct ppw_exchanges){
        .writer = writer,
        .group_ids =
            g_hash_table_new_full(g_bytes_hash, g_bytes_equal, (GDestroyNotify)g_bytes_unref, NULL),
        .transfers = g_array_new(false, false, sizeof(struct ppw_transfer_sum)),
        .groups = g_array_new(false, true, sizeof(uint32_t)),
        .waits = g_array_new(false, false, sizeof(struct ppw_lock_wait)),
        .locations = g_hash_table_new(NULL, NULL),
    };
    return exchanges;
}

void ppw_exchanges_free(struct ppw_exchanges *exchanges)
{
    g_hash_table_unref(exchanges->group_ids);
    g_array_unref(exchanges->transfers);
    g_array_unref(exchanges->groups);
    g_array_unref(exchanges->waits);
    g_hash_table_unref(exchanges->locations);
    g_free(exchanges);
}

/* 0 if the group is too large to be true. */
static uint32_t write_group(ppw_writer *writer, const char *name,
                            const struct ppw_spool_span *spans, uint32_t count)
{
    g_autoptr(GArray) nodes = g_array_new(false, false, sizeof(uint32_t));

    for (uint32_t i = 0; i < count; i++) {
        if (spans[i].count > MAX_GROUP_NODES - nodes->len)
            return 0;
        for (uint32_t n = 0, node = spans[i].first; n < spans[i].count; n++, node += spans[i].step)
            g_array_append_val(nodes, node);
    }
    return ppw_writer_add_group(writer,
                                &(struct ppw_group){ name, (uint32_t *)nodes->data, nodes->len });
}

/* Equal lists of nodes have equal spans, so only a group's first member spells it out. */
static uint32_t merge_group(struct ppw_exchanges *exchanges, const struct ppw_spool *spool,
                            const struct ppw_spool_group *group)
{
    if ((uint64_t)group->first_span + group->spans > spool->head.tables[PPW_SPOOL_SPANS].count)
        return 0;

    const struct ppw_spool_span *spans =
        (struct ppw_spool_span *)spool->tables[PPW_SPOOL_SPANS] + group->first_span;
    GByteArray *bytes = g_byte_array_new();

    g_byte_array_append(bytes, (const uint8_t *)&group->identity, sizeof group->identity);
    g_byte_array_append(bytes, (const uint8_t *)spans, group->spans * sizeof *spans);

    g_autoptr(GBytes) key = g_byte_array_free_to_bytes(bytes);
    uint32_t id = GPOINTER_TO_UINT(g_hash_table_lookup(exchanges->group_ids, key));

    if (!id) {
        id = write_group(exchanges->writer, ppw_spool_string(spool, group->name), spans,
                         group->spans);
        g_hash_table_insert(exchanges->group_ids, g_bytes_ref(key), GUINT_TO_POINTER(id));
    }
    return id;
}

void ppw_exchanges_begin(struct ppw_exchanges *exchanges, struct ppw_member *member)
{
    struct ppw_spool *spool = member->spool;
    const struct ppw_spool_group *groups = spool->tables[PPW_SPOOL_GROUPS];

    exchanges->member = member;
    g_array_set_size(exchanges->groups, 1); /* group 0 is everyone's */
    for (size_t i = 0; i < spool->head.tables[PPW_SPOOL_GROUPS].count; i++) {
        uint32_t id = merge_group(exchanges, spool, &groups[i]);

        spool->is_damaged |= !id;
        g_array_append_val(exchanges->groups, id);
    }
    member->process.groups = (uint32_t *)exchanges->groups->data;
    member->process.group_count = exchanges->groups->len;
}

static void add_transfers(struct ppw_exchanges *exchanges, uint32_t initiator,
                          const struct ppw_spool_counter *counter)
{
    struct ppw_transfer_sum sum = {
        .initiator = initiator,
        .peer = (uint32_t)counter->key,
        .path = counter->node,
        .kind = (uint32_t)(counter->subkey >> 8),
        .size_range = counter->subkey & 0xff,
        .operations = counter->amounts.sums[0],
        .bytes = counter->amounts.sums[1],
    };

    /* A process that was killed amid an addition may have counted an operation without its bytes.
     */
    if (!ppw_transfer_sum_is_sound(&sum))
        sum.operations--;
    if (ppw_transfer_sum_is_sound(&sum))
        g_array_append_val(exchanges->transfers, sum);
    else
        exchanges->member->spool->is_damaged |= sum.operations > 0;
}

static void add_lock_waits(struct ppw_exchanges *exchanges, uint32_t location,
                           const struct ppw_spool_counter *counter)
{
    const struct ppw_member *member = exchanges->member;
    uint32_t site = (uint32_t)counter->key;
    struct ppw_lock_wait wait = {
        .location = location,
        .path = counter->node,
        .holder = (uint32_t)(counter->key >> 32) - 1,
        .holder_site = counter->key && site < member->process.site_count
                           ? member->process.sites[site]
                           : PPW_NO_ID,
        .waits = counter->amounts.sums[0],
        .wait_ns = ppw_member_duration_ns(member, counter->amounts.sums[1]),
        .max_ns = ppw_member_duration_ns(member, counter->amounts.most),
    };

    if (wait.waits > 0 && wait.wait_ns >= 0 && wait.max_ns >= 0)
        g_array_append_val(exchanges->waits, wait);
}

void ppw_exchanges_add_thread(struct ppw_exchanges *exchanges,
                              const struct ppw_spool_thread *thread, uint32_t id, uint32_t node,
                              const GArray *counters)
{
    int32_t rank = exchanges->member->process.rank;

    g_hash_table_insert(exchanges->locations, GUINT_TO_POINTER(thread->number),
                        GUINT_TO_POINTER(id + 1));
    g_array_set_size(exchanges->transfers, 0);
    for (unsigned i = 0; i < counters->len; i++) {
        const struct ppw_spool_counter *counter =
            &g_array_index(counters, struct ppw_spool_counter, i);

        if (counter->kind == PPW_COUNTER_TRANSFER)
            add_transfers(exchanges, thread->node || rank < 0 ? node : (uint32_t)rank, counter);
        else if (counter->kind == PPW_COUNTER_LOCK_WAIT)
            add_lock_waits(exchanges, id, counter);
    }
    ppw_writer_add_transfers(exchanges->writer, id, exchanges->transfers);
}

G_STATIC_ASSERT(PPW_AWAIT_ANY == PPW_NO_ID);

void ppw_exchanges_add_waiting(struct ppw_exchanges *exchanges, uint32_t id,
                               const struct ppw_spool_waiting *waiting)
{
    for (uint32_t i = 0; i < MIN(waiting->count, PPW_SPOOL_AWAITED); i++) {
        const struct ppw_spool_awaited *noted = &waiting->first[i];
        enum ppw_await kind = noted->kind < PPW_AWAIT_KINDS ? noted->kind : PPW_AWAIT_OTHER;
        bool has_peer = kind == PPW_AWAIT_SENDER || kind == PPW_AWAIT_RECEIVER;
        const char *name = ppw_spool_string(exchanges->member->spool, noted->communicator - 1);
        struct ppw_awaited awaited = {
            .location = id,
            .kind = kind,
            .peer = has_peer ? noted->peer : PPW_NO_ID,
            .tag = has_peer ? noted->tag : PPW_NO_ID,
            .communicator = kind != PPW_AWAIT_OTHER && *name ? name : NULL,
            .among = waiting->count,
            .needs_all = waiting->needs_all,
        };

        ppw_writer_add_awaited(exchanges->writer, &awaited);
    }
}

void ppw_exchanges_end(struct ppw_exchanges *exchanges)
{
    for (unsigned i = 0; i < exchanges->waits->len; i++) {
        struct ppw_lock_wait *wait = &g_array_index(exchanges->waits, struct ppw_lock_wait, i);
        void *holder = g_hash_table_lookup(exchanges->locations, GUINT_TO_POINTER(wait->holder));

        wait->holder = GPOINTER_TO_UINT(holder) - 1;
        ppw_writer_add_lock_wait(exchanges->writer, wait);
    }
    g_array_set_size(exchanges->waits, 0);
    g_hash_table_remove_all(exchanges->locations);
    exchanges->member->process.groups = NULL;
}
