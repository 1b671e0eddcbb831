/* Loads what opening leaves in the file: one location's rows, and a source text. */
#include "format/store/reader_private.h"

#include "format/store/transfers.h"

#include <libdeflate.h>

static GArray *load_for_location(ppw_reader *reader, enum ppw_store_table table, uint32_t location,
                                 GError **error)
{
    g_autoptr(GArray) rows =
        ppw_queries_rows(ppw_reader_queries(reader), table, location, PPW_ALL_FIELDS, NULL, error);

    g_assert(location < ppw_reader_records_with_streams(reader)->location_count);
    return rows && ppw_reader_check_ids(reader, table, rows, error) ? g_steal_pointer(&rows) : NULL;
}

GArray *ppw_reader_load_counts(ppw_reader *reader, uint32_t location, GError **error)
{
    return load_for_location(reader, PPW_STORE_COUNTS, location, error);
}

GArray *ppw_reader_load_interval_counts(ppw_reader *reader, uint32_t location, GError **error)
{
    return load_for_location(reader, PPW_STORE_INTERVAL_COUNTS, location, error);
}

GArray *ppw_reader_load_costs(ppw_reader *reader, uint32_t location, GError **error)
{
    g_autoptr(GArray) costs = load_for_location(reader, PPW_STORE_COSTS, location, error);

    return costs && ppw_reader_check_tree(reader, costs, error) ? g_steal_pointer(&costs) : NULL;
}

GArray *ppw_reader_load_cost_parts(ppw_reader *reader, uint32_t location, unsigned parts,
                                   GError **error)
{
    g_autoptr(GArray) costs = ppw_queries_rows(ppw_reader_queries(reader), PPW_STORE_COSTS,
                                               location, parts | 1, NULL, error);

    return costs && ppw_reader_check_ids(reader, PPW_STORE_COSTS, costs, error)
               ? g_steal_pointer(&costs)
               : NULL;
}

GArray *ppw_reader_load_transfers(ppw_reader *reader, uint32_t location, GError **error)
{
    g_autoptr(GArray) sums = load_for_location(reader, PPW_STORE_TRANSFERS, location, error);

    if (!sums)
        return NULL;
    for (unsigned i = 0; i < sums->len; i++)
        if (!ppw_transfer_sum_is_sound(&g_array_index(sums, struct ppw_transfer_sum, i))) {
            ppw_reader_fail(reader, error, "the transfers of location %u do not add up", location);
            return NULL;
        }
    return g_steal_pointer(&sums);
}

GBytes *ppw_reader_load_snapshot(ppw_reader *reader, uint32_t file, GError **error)
{
    g_autoptr(GPtrArray) owned = g_ptr_array_new_with_free_func(g_free);
    const struct ppw_records *records = ppw_reader_records(reader);
    struct libdeflate_decompressor *decompressor;
    struct ppw_packed_snapshot row = { 0 };
    enum libdeflate_result result;
    char *text;

    g_assert(file < records->file_count && records->files[file].has_snapshot);
    if (!ppw_reader_load_row(reader, PPW_STORE_SNAPSHOTS, records->files[file].snapshot, &row,
                             owned, error))
        return NULL;
    if (!(decompressor = libdeflate_alloc_decompressor()))
        g_error("out of memory");
    text = g_malloc0(row.size + 1);
    result =
        libdeflate_zlib_decompress(decompressor, row.zlib, row.zlib_size, text, row.size, NULL);
    libdeflate_free_decompressor(decompressor);
    if (result == LIBDEFLATE_SUCCESS)
        return g_bytes_new_take(text, row.size);
    g_free(text);
    ppw_reader_fail(reader, error, "the snapshot of file %u does not inflate to its size", file);
    return NULL;
}
