/* The arrays view: UPC's shared arrays and OpenSHMEM's symmetric allocations, and where they lie.
 */
#include "analyzer/views/catalog.h"
#include "analyzer/views/runs.h"

enum {
    NAME,
    CALLSITE,
    KIND,
    TYPE,
    ELEMENT_BYTES,
    BLOCKS,
    BLOCK_BYTES,
    BLOCK_ELEMENTS,
    THREADS,
    BYTES,
    ALLOCATIONS,
    /* Two more follow, of one list or the other. */
    LEAST,
    MOST,
    NODE = LEAST,
    NODE_BYTES,
};

static const struct ppw_column columns[] = {
    [NAME] = { "name", "Name", PPW_TYPE_TEXT, false },
    [CALLSITE] = { "callsite", "Call site", PPW_TYPE_TEXT, false },
    [KIND] = { "kind", "Kind", PPW_TYPE_TEXT, false },
    [TYPE] = { "type", "Type", PPW_TYPE_TEXT, false },
    [ELEMENT_BYTES] = { "element_bytes", "Element", PPW_TYPE_COUNT, false },
    [BLOCKS] = { "blocks", "Blocks", PPW_TYPE_COUNT, false },
    [BLOCK_BYTES] = { "block_bytes", "Block bytes", PPW_TYPE_COUNT, false },
    [BLOCK_ELEMENTS] = { "block_elements", "Block size", PPW_TYPE_COUNT, false },
    [THREADS] = { "threads", "Threads", PPW_TYPE_COUNT, false },
    [BYTES] = { "bytes", "Bytes", PPW_TYPE_COUNT, false },
    [ALLOCATIONS] = { "allocations", "Times", PPW_TYPE_COUNT, false },
};
static const struct ppw_column extremes[] = {
    { "min_thread_bytes", "Least on one", PPW_TYPE_COUNT, false },
    { "max_thread_bytes", "Most on one", PPW_TYPE_COUNT, false },
};
static const struct ppw_column shares[] = {
    { "node", "Node", PPW_TYPE_COUNT, false },
    { "thread_bytes", "Bytes on it", PPW_TYPE_COUNT, false },
};

static const char *const kind_names[PPW_ARRAY_KIND_COUNT] = {
    [PPW_ARRAY_STATIC] = "static",       [PPW_ARRAY_COLLECTIVE] = "collective",
    [PPW_ARRAY_SYMMETRIC] = "symmetric", [PPW_ARRAY_GLOBAL] = "global",
    [PPW_ARRAY_LOCAL] = "local",
};

static struct ppw_cell bytes_of(const struct ppw_array *array, int64_t blocks)
{
    int64_t bytes;

    return __builtin_mul_overflow(blocks, array->block_bytes, &bytes)
               ? ppw_marked(ppw_count(INT64_MAX), PPW_MARK_LOWER_BOUND)
               : ppw_count(bytes);
}

/* On the node that is dealt a block `turn` places after the first node. */
static struct ppw_cell share_of(const struct ppw_array *array, uint32_t turn)
{
    return bytes_of(array, array->blocks / array->nodes + (turn < array->blocks % array->nodes));
}

static uint32_t add_row(struct ppw_table *table, const ppw_reader *reader,
                        const struct ppw_array *array)
{
    const struct ppw_records *records = ppw_reader_records(reader);
    const struct ppw_site *site = &records->sites[array->site];
    struct ppw_source source = ppw_site_source(reader, site);
    uint32_t row = ppw_table_add_row(table, PPW_NO_ROW);

    ppw_table_set(table, row, NAME,
                  ppw_text(array->name ? array->name : records->regions[site->region].name));
    ppw_set_place(table, row, CALLSITE, source);
    ppw_table_set_source(table, row, source);
    ppw_table_set(table, row, KIND, ppw_text(kind_names[array->kind]));
    ppw_table_set(table, row, TYPE, ppw_text(array->type));
    if (array->element_bytes > 0) {
        ppw_table_set(table, row, ELEMENT_BYTES, ppw_count(array->element_bytes));
        ppw_table_set(table, row, BLOCK_ELEMENTS,
                      ppw_count(array->block_bytes / array->element_bytes));
    }
    ppw_table_set(table, row, BLOCKS, ppw_count(array->blocks));
    ppw_table_set(table, row, BLOCK_BYTES, ppw_count(array->block_bytes));
    ppw_table_set(table, row, THREADS, ppw_count(array->nodes));
    ppw_table_set(table, row, BYTES, bytes_of(array, array->blocks));
    ppw_table_set(table, row, ALLOCATIONS, ppw_count(array->allocations));
    return row;
}

static void add_shares(struct ppw_table *table, const ppw_reader *reader,
                       const struct ppw_array *array)
{
    for (uint32_t turn = 0; turn < MIN(array->nodes, array->blocks); turn++) {
        uint32_t row = add_row(table, reader, array);

        ppw_table_set(table, row, NODE, ppw_count((array->first_node + turn) % array->nodes));
        ppw_table_set(table, row, NODE_BYTES, share_of(array, turn));
    }
}

bool ppw_has_arrays(const struct ppw_records *records)
{
    return records->array_count > 0;
}

bool ppw_fill_arrays(const struct ppw_view_job *job, GError **error)
{
    const ppw_reader *reader = ppw_job_reader(job);
    const struct ppw_records *records = ppw_reader_records(reader);
    struct ppw_table *table = job->table;
    bool by_thread = job->query->by == PPW_BY_THREAD;

    ppw_table_add_columns(table, columns, G_N_ELEMENTS(columns));
    ppw_table_add_columns(table, by_thread ? shares : extremes, G_N_ELEMENTS(shares));
    ppw_table_rank_by(table, BYTES);
    ppw_table_make_minor(table, KIND);
    ppw_table_make_minor(table, TYPE);
    ppw_table_make_minor(table, ELEMENT_BYTES);
    ppw_table_make_minor(table, BLOCK_ELEMENTS);
    ppw_table_make_minor(table, THREADS);
    for (uint32_t i = 0; i < records->array_count && ppw_job_continues(job, NULL); i++) {
        const struct ppw_array *array = &records->arrays[i];

        if (by_thread) {
            add_shares(table, reader, array);
            continue;
        }

        uint32_t row = add_row(table, reader, array);

        ppw_table_set(table, row, LEAST, share_of(array, array->nodes - 1));
        ppw_table_set(table, row, MOST, share_of(array, 0));
    }
    return ppw_job_continues(job, error);
}
