#include "format/pack/arrays.h"

struct entry {
    struct ppw_array record;
    uint32_t node; /* the latest to report it, */
    int64_t node_allocations;
};

struct ppw_arrays {
    struct ppw_catalog *catalog;
    GPtrArray *entries;
    GHashTable *by_description;
    GStringChunk *texts;
};

struct ppw_arrays *ppw_arrays_new(struct ppw_catalog *catalog)
{
    struct ppw_arrays *arrays = g_new(struct ppw_arrays, 1);

    *arrays = (struct ppw_arrays){ catalog, g_ptr_array_new_with_free_func(g_free),
                                   g_hash_table_new_full(g_str_hash, g_str_equal, g_free, NULL),
                                   g_string_chunk_new(1024) };
    return arrays;
}

/* Equal texts get one address. */
static const char *text_of(struct ppw_arrays *arrays, const struct ppw_spool *spool, uint32_t id)
{
    const char *text = ppw_spool_string(spool, id);

    return *text ? g_string_chunk_insert_const(arrays->texts, text) : NULL;
}

static void add(struct ppw_arrays *arrays, const struct ppw_array *array, uint32_t node)
{
    char *description = g_strdup_printf(
        "%p %p %u %u %u %" G_GINT64_FORMAT " %" G_GINT64_FORMAT " %" G_GINT64_FORMAT,
        (void *)array->name, (void *)array->type, array->kind, array->site, array->first_node,
        array->element_bytes, array->blocks, array->block_bytes);
    struct entry *entry = g_hash_table_lookup(arrays->by_description, description);

    if (!entry) {
        entry = g_new0(struct entry, 1);
        entry->record = *array;
        g_ptr_array_add(arrays->entries, entry);
    }
    g_hash_table_insert(arrays->by_description, description, entry);
    /* Every node reports an allocation that they make together. */
    if (entry->node != node && array->kind <= PPW_ARRAY_SYMMETRIC)
        entry->node_allocations = 0;
    entry->node = node;
    entry->node_allocations += array->allocations;
    entry->record.allocations = MAX(entry->record.allocations, entry->node_allocations);
}

void ppw_arrays_add_thread(struct ppw_arrays *arrays, const struct ppw_spool *spool, uint32_t node,
                           const GArray *counters)
{
    for (unsigned i = 0; i < counters->len; i++) {
        const struct ppw_spool_counter *counter =
            &g_array_index(counters, struct ppw_spool_counter, i);
        struct ppw_array array = {
            .site = PPW_CATALOG_PATH(arrays->catalog, counter->node)->record.site,
            .element_bytes = PPW_UNKNOWN,
            .nodes = spool->head.world_size,
            .allocations = counter->amounts.sums[0],
        };

        if (counter->kind == PPW_COUNTER_ARRAY) {
            array.kind = counter->subkey & ((1 << PPW_SPOOL_ARRAY_KIND_BITS) - 1);
            array.blocks = (int64_t)(counter->subkey >> PPW_SPOOL_ARRAY_KIND_BITS);
            array.block_bytes = (int64_t)counter->key;
            array.first_node = array.kind == PPW_ARRAY_LOCAL ? node : 0;
        } else if (counter->kind == PPW_COUNTER_STATIC_ARRAY) {
            array.name = text_of(arrays, spool, (uint32_t)(counter->key >> 32));
            array.type = text_of(arrays, spool, (uint32_t)counter->key);
            array.element_bytes =
                (int64_t)counter->subkey > 0 ? (int64_t)counter->subkey : PPW_UNKNOWN;
            array.blocks = counter->amounts.sums[1];
            array.block_bytes = counter->amounts.sums[2];
        }
        if (array.allocations > 0 && array.blocks > 0 && array.block_bytes > 0 &&
            array.kind < PPW_ARRAY_KIND_COUNT && array.first_node < array.nodes &&
            array.nodes <= PPW_MAX_ARRAY_NODES)
            add(arrays, &array, node);
    }
}

void ppw_arrays_finish(struct ppw_arrays *arrays)
{
    for (unsigned i = 0; i < arrays->entries->len; i++)
        ppw_writer_add_array(arrays->catalog->writer,
                             &((struct entry *)arrays->entries->pdata[i])->record);
    g_ptr_array_unref(arrays->entries);
    g_hash_table_unref(arrays->by_description);
    g_string_chunk_free(arrays->texts);
    g_free(arrays);
}
