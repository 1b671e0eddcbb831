/* The files view: bytes, operations and time by file, and under each file by call site. */
#include "analyzer/views/catalog.h"
#include "analyzer/views/runs.h"
#include "format/wire/compare.h"

#include <string.h>

enum {
    NAME,
    TIME,
    BYTES_READ,
    BYTES_WRITTEN,
    READS,
    WRITES,
    OPENS,
    OPERATIONS,
    READ_TIME,
    WRITE_TIME,
    CALLSITE
};

static const struct ppw_column columns[] = {
    [NAME] = { "name", "File", PPW_TYPE_TEXT, false },
    [TIME] = { "time_ns", "Time", PPW_TYPE_DURATION, false },
    [BYTES_READ] = { "bytes_read", "Bytes read", PPW_TYPE_COUNT, false },
    [BYTES_WRITTEN] = { "bytes_written", "Bytes written", PPW_TYPE_COUNT, false },
    [READS] = { "reads", "Reads", PPW_TYPE_COUNT, false },
    [WRITES] = { "writes", "Writes", PPW_TYPE_COUNT, false },
    [OPENS] = { "opens", "Opens", PPW_TYPE_COUNT, false },
    [OPERATIONS] = { "operations", "Operations", PPW_TYPE_COUNT, true },
    [READ_TIME] = { "read_ns", "Reading", PPW_TYPE_DURATION, true },
    [WRITE_TIME] = { "write_ns", "Writing", PPW_TYPE_DURATION, true },
    [CALLSITE] = { "callsite", "Slowest at", PPW_TYPE_TEXT, false },
};

/* Unsigned, so that a damaged file's sums wrap round. */
struct sum {
    uint64_t by_column[CALLSITE];
    uint32_t site;
};

static void add_use(struct sum *sum, const struct ppw_file_use *use)
{
    bool is_read = use->access == PPW_ACCESS_READ;

    sum->by_column[TIME] += use->time_ns;
    sum->by_column[OPERATIONS] += use->operations;
    if (use->access == PPW_ACCESS_OPEN)
        sum->by_column[OPENS] += use->operations;
    if (is_read || use->access == PPW_ACCESS_WRITE) {
        sum->by_column[is_read ? BYTES_READ : BYTES_WRITTEN] += use->bytes;
        sum->by_column[is_read ? READS : WRITES] += use->operations;
        sum->by_column[is_read ? READ_TIME : WRITE_TIME] += use->time_ns;
    }
}

static void fill_row(const struct ppw_view_job *job, uint32_t row, const char *name,
                     const struct sum *sum)
{
    const ppw_reader *reader = ppw_job_reader(job);

    ppw_table_set(job->table, row, NAME, ppw_text(name));
    for (uint32_t column = TIME; column < CALLSITE; column++)
        ppw_table_set(job->table, row, column,
                      (struct ppw_cell){ .type = columns[column].type,
                                         .integer = (int64_t)sum->by_column[column] });
    if (sum->site == PPW_NO_ID)
        return;

    struct ppw_source source =
        ppw_site_source(reader, &ppw_reader_records(reader)->sites[sum->site]);

    ppw_set_place(job->table, row, CALLSITE, source);
    ppw_table_set_source(job->table, row, source);
}

/* Returns how many of the uses are that of the first one's file. */
static unsigned add_file(const struct ppw_view_job *job, const struct ppw_file_use *const *uses,
                         unsigned count)
{
    const struct ppw_records *records = ppw_reader_records(ppw_job_reader(job));
    uint32_t row = ppw_table_add_row(job->table, PPW_NO_ROW);
    struct sum file = { .site = PPW_NO_ID };
    uint64_t slowest_ns = 0;
    unsigned at = 0;

    while (at < count && g_str_equal(uses[at]->name, uses[0]->name)) {
        struct sum site = { .site = uses[at]->site };

        for (; at < count && uses[at]->site == site.site &&
               g_str_equal(uses[at]->name, uses[0]->name);
             at++) {
            add_use(&site, uses[at]);
            add_use(&file, uses[at]);
        }
        if (site.site == PPW_NO_ID)
            continue;
        if (records->sites[site.site].file != PPW_NO_ID && site.by_column[TIME] >= slowest_ns) {
            slowest_ns = site.by_column[TIME];
            file.site = site.site;
        }
        if (job->query->details)
            fill_row(job, ppw_table_add_detail_row(job->table, row),
                     records->regions[records->sites[site.site].region].name, &site);
    }
    fill_row(job, row, uses[0]->name, &file);
    return at;
}

static int compare_uses(const void *left, const void *right)
{
    const struct ppw_file_use *a = *(void *const *)left, *b = *(void *const *)right;
    int order = strcmp(a->name, b->name);

    return order ? order : PPW_COMPARE(a->site, b->site);
}

bool ppw_fill_files(const struct ppw_view_job *job, GError **error)
{
    const struct ppw_records *records = ppw_reader_records(ppw_job_reader(job));
    g_autoptr(GArray) locations = ppw_job_select_locations(job, error);
    g_autoptr(GPtrArray) uses = g_ptr_array_new();

    if (!locations)
        return false;
    ppw_table_add_columns(job->table, columns, G_N_ELEMENTS(columns));
    ppw_table_rank_by(job->table, TIME);
    ppw_table_search_at_top(job->table);
    ppw_table_make_minor(job->table, OPENS);
    ppw_table_make_minor(job->table, CALLSITE);
    if (!ppw_reader_fact(ppw_job_reader(job), PPW_FACT_FILE_IO))
        ppw_table_add_notice(job->table, "no_io",
                             "File I/O was not recorded. Run a dynamically linked program with "
                             "ppwrun --io.");

    bool *is_selected = g_new0(bool, records->location_count);

    for (unsigned i = 0; i < locations->len; i++)
        is_selected[g_array_index(locations, uint32_t, i)] = true;
    for (uint32_t i = 0; i < records->file_use_count; i++)
        if (is_selected[records->file_uses[i].location])
            g_ptr_array_add(uses, (void *)&records->file_uses[i]);
    g_free(is_selected);
    g_ptr_array_sort(uses, compare_uses);
    for (unsigned at = 0; at < uses->len;)
        at += add_file(job, (void *)(uses->pdata + at), uses->len - at);
    return true;
}

bool ppw_has_files(const struct ppw_records *records)
{
    return records->file_use_count > 0;
}
