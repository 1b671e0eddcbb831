/* The allocations and leaks views: the heap by the line that allocated it. */
#include "analyzer/views/catalog.h"
#include "analyzer/views/runs.h"
#include "format/wire/compare.h"

#include <inttypes.h>
#include <string.h>

/* Both views begin with these. */
enum {
    NAME,
    CALLSITE,
    FILE_PATH,
    LINE,
    NUMBERS
};

static const struct ppw_column place_columns[] = {
    [NAME] = { "name", "Function", PPW_TYPE_TEXT, false },
    [CALLSITE] = { "callsite", "Call site", PPW_TYPE_TEXT, false },
    [FILE_PATH] = { "file", "File", PPW_TYPE_TEXT, true },
    [LINE] = { "line", "Line number", PPW_TYPE_COUNT, true },
};

enum {
    ALLOCATIONS = NUMBERS,
    BYTES,
    PEAK,
    AT_PEAK,
    PEAK_SHARE,
    PEAK_IS_LOW,
    ALLOCATOR
};

static const struct ppw_column allocation_columns[] = {
    { "allocations", "Allocations", PPW_TYPE_COUNT, false },
    { "bytes", "Bytes", PPW_TYPE_COUNT, false },
    { "peak_bytes", "Own peak", PPW_TYPE_COUNT, false },
    { "bytes_at_peak", "At the peak", PPW_TYPE_COUNT, false },
    { "peak_share", "Share of peak", PPW_TYPE_RATIO, false },
    { "peak_is_lower_bound", "Own peak is a lower bound", PPW_TYPE_FLAG, true },
    { "allocator", "Through", PPW_TYPE_TEXT, false },
};

enum {
    LIVE_BYTES = NUMBERS,
    LIVE_BLOCKS,
    OF_ALLOCATIONS,
    STATUS,
    LEAK_ALLOCATOR
};

static const struct ppw_column leak_columns[] = {
    { "bytes", "Bytes", PPW_TYPE_COUNT, false },
    { "blocks", "Blocks", PPW_TYPE_COUNT, false },
    { "allocations", "Allocations", PPW_TYPE_COUNT, false },
    { "status", "Status", PPW_TYPE_TEXT, false },
    { "allocator", "Through", PPW_TYPE_TEXT, false },
};

/* The run's heaps as the query selects them. */
struct selection {
    const struct ppw_records *records;
    uint32_t highest; /* the heap with the highest peak, or PPW_NO_ID */
    unsigned count, ends[PPW_HEAP_END_COUNT];
    GPtrArray *sites; /* with those of a line together, and within them those of a heap */
};

static void selection_clear(struct selection *selection)
{
    g_clear_pointer(&selection->sites, g_ptr_array_unref);
}

static int compare_lines(const struct ppw_heap_site *a, const struct ppw_heap_site *b)
{
    if (a->file != b->file)
        return a->file < b->file ? -1 : 1;
    return a->line != b->line ? (a->line < b->line ? -1 : 1) : strcmp(a->function, b->function);
}

static int compare_sites(const void *left, const void *right)
{
    const struct ppw_heap_site *a = *(void *const *)left, *b = *(void *const *)right;
    int order = compare_lines(a, b);

    return order ? order : PPW_COMPARE(a->heap, b->heap);
}

static void explain(const struct ppw_view_job *job, const struct selection *selection)
{
    if (!selection->records->heap_count)
        ppw_table_add_notice(job->table, "no_heap",
                             "The heap was not recorded. Run a dynamically linked program with "
                             "ppwrun --heap.");
    if (selection->ends[PPW_HEAP_END_UNSEEN])
        ppw_table_add_notice(job->table, "own_allocator",
                             "The executable defines its own malloc, so its allocations could not "
                             "be seen. Link the allocator as a shared library, or preload it.");
    if (selection->count && job->query->thread != PPW_ALL)
        ppw_table_add_notice(job->table, "shared_heap",
                             "Threads share their heap: this is that of the whole process.");
}

static bool select_heaps(const struct ppw_view_job *job, struct selection *selection,
                         GError **error)
{
    const struct ppw_records *records = ppw_reader_records(ppw_job_reader(job));
    g_autoptr(GArray) locations = ppw_job_select_locations(job, error);

    if (!locations)
        return false;

    bool *has_process = g_new0(bool, records->process_count);
    bool *has_heap = g_new0(bool, records->heap_count);

    *selection =
        (struct selection){ .records = records, .highest = PPW_NO_ID, .sites = g_ptr_array_new() };
    for (unsigned i = 0; i < locations->len; i++)
        has_process[records->locations[g_array_index(locations, uint32_t, i)].process] = true;
    for (uint32_t id = 0; id < records->heap_count; id++) {
        const struct ppw_heap *heap = &records->heaps[id];

        if (!has_process[heap->process])
            continue;
        has_heap[id] = true;
        selection->count++;
        selection->ends[heap->ending]++;
        if (heap->ending != PPW_HEAP_END_UNSEEN &&
            (selection->highest == PPW_NO_ID ||
             heap->peak_bytes > records->heaps[selection->highest].peak_bytes))
            selection->highest = id;
    }
    for (uint32_t i = 0; i < records->heap_site_count; i++)
        if (has_heap[records->heap_sites[i].heap])
            g_ptr_array_add(selection->sites, (void *)&records->heap_sites[i]);
    g_free(has_process);
    g_free(has_heap);
    g_ptr_array_sort(selection->sites, compare_sites);
    ppw_table_add_columns(job->table, place_columns, G_N_ELEMENTS(place_columns));
    explain(job, selection);
    return true;
}

/* The sites of one line. */
struct line {
    const struct ppw_heap_site *const *begin, *const *end;
};

/* Start from a zeroed line. */
static bool next_line(const struct selection *selection, struct line *line)
{
    const struct ppw_heap_site *const *all = (void *)selection->sites->pdata;
    size_t count = selection->sites->len, first = line->end ? (size_t)(line->end - all) : 0;
    size_t end = first;

    while (end < count && compare_lines(all[first], all[end]) == 0)
        end++;
    if (end > first)
        *line = (struct line){ all + first, all + end };
    return end > first;
}

static void add_to(int64_t *sum, int64_t more)
{
    if (__builtin_add_overflow(*sum, more, sum))
        *sum = INT64_MAX;
}

static uint32_t add_line(const struct ppw_view_job *job, struct line line,
                         uint32_t allocator_column)
{
    const struct ppw_heap_site *first = *line.begin;
    struct ppw_source source = ppw_source_at(ppw_job_reader(job), first->file, first->line);
    g_autoptr(GPtrArray) names = g_ptr_array_new();
    uint32_t row = ppw_table_add_row(job->table, PPW_NO_ROW);

    for (__auto_type site = line.begin; site < line.end; site++)
        if (!g_ptr_array_find_with_equal_func(names, (*site)->allocator, g_str_equal, NULL))
            g_ptr_array_add(names, (char *)(*site)->allocator);
    g_ptr_array_add(names, NULL);

    g_autofree char *allocators = g_strjoinv(", ", (char **)names->pdata);

    ppw_table_set(job->table, row, NAME, ppw_text(first->function));
    ppw_set_place(job->table, row, CALLSITE, source);
    ppw_set_file_and_line(job->table, row, FILE_PATH, source);
    ppw_table_set(job->table, row, allocator_column, ppw_text(allocators));
    ppw_table_set_source(job->table, row, source);
    return row;
}

/* A line may have become several calls, whose peaks need not have coincided. Known moments, at the
 * process's peak and at its end, bound the line's peak from below, and the sum from above. */
static struct ppw_cell peak_of(const struct selection *selection, struct line line)
{
    int64_t least = 0, most = 0;

    for (__auto_type site = line.begin; site < line.end;) {
        uint32_t heap = (*site)->heap;
        int64_t peaks = 0, at_peak = 0, at_end = 0;

        for (; site < line.end && (*site)->heap == heap; site++) {
            add_to(&peaks, (*site)->peak_bytes);
            add_to(&at_peak, (*site)->bytes_at_peak);
            add_to(&at_end, (*site)->live_bytes);
            least = MAX(least, (*site)->peak_bytes);
        }
        peaks = MIN(peaks, selection->records->heaps[heap].peak_bytes);
        least = MAX(least, at_peak);
        least = MAX(least, at_end);
        most = MAX(most, peaks);
    }
    return ppw_marked(ppw_count(least), least < most ? PPW_MARK_LOWER_BOUND : 0);
}

static void add_allocations(const struct ppw_view_job *job, const struct selection *selection,
                            struct line line)
{
    struct ppw_table *table = job->table;
    struct ppw_cell peak = peak_of(selection, line);
    uint32_t row = add_line(job, line, ALLOCATOR);
    int64_t allocations = 0, bytes = 0, at_peak = 0;

    for (__auto_type site = line.begin; site < line.end; site++) {
        add_to(&allocations, (*site)->allocations);
        add_to(&bytes, (*site)->bytes);
        add_to(&at_peak, (*site)->heap == selection->highest ? (*site)->bytes_at_peak : 0);
    }
    ppw_table_set(table, row, ALLOCATIONS, ppw_count(allocations));
    ppw_table_set(table, row, BYTES, ppw_count(bytes));
    ppw_table_set(table, row, PEAK, peak);
    ppw_table_set(table, row, AT_PEAK, ppw_count(at_peak));
    ppw_table_set(table, row, PEAK_IS_LOW, ppw_flag(peak.marks != 0));
    ppw_table_set(table, row, PEAK_SHARE,
                  ppw_ratio((double)at_peak /
                            (double)selection->records->heaps[selection->highest].peak_bytes));
}

static void state_peak(struct ppw_table *table, const struct selection *selection)
{
    const struct ppw_heap *heap = &selection->records->heaps[selection->highest];
    const struct ppw_process *process = &selection->records->processes[heap->process];
    g_autofree char *size =
        g_format_size_full(heap->peak_bytes, G_FORMAT_SIZE_IEC_UNITS | G_FORMAT_SIZE_LONG_FORMAT);

    if (selection->count == 1)
        ppw_table_add_notice(table, "heap_peak", "The heap's peak was %s.", size);
    else
        ppw_table_add_notice(table, "heap_peak",
                             "The highest peak of the %u heaps was %s, in %s %" PRId64
                             ". The bytes at the peak are that heap's.",
                             selection->count, size, process->rank < 0 ? "process" : "rank",
                             process->rank < 0 ? process->pid : process->rank);
}

bool ppw_fill_allocations(const struct ppw_view_job *job, GError **error)
{
    __attribute__((cleanup(selection_clear))) struct selection selection = { 0 };

    if (!select_heaps(job, &selection, error))
        return false;
    ppw_table_add_columns(job->table, allocation_columns, G_N_ELEMENTS(allocation_columns));
    ppw_table_rank_by(job->table, AT_PEAK);
    ppw_table_make_minor(job->table, PEAK_SHARE);
    ppw_table_make_minor(job->table, ALLOCATOR);
    if (selection.highest == PPW_NO_ID)
        return true;
    state_peak(job->table, &selection);
    for (struct line line = { 0 }; next_line(&selection, &line);)
        add_allocations(job, &selection, line);
    return true;
}

static void add_leak(const struct ppw_view_job *job, const struct selection *selection,
                     struct line line, enum ppw_heap_end ending)
{
    int64_t allocations = 0, bytes = 0, blocks = 0;

    for (__auto_type site = line.begin; site < line.end; site++) {
        if (selection->records->heaps[(*site)->heap].ending != ending)
            continue;
        add_to(&allocations, (*site)->allocations);
        add_to(&bytes, (*site)->live_bytes);
        add_to(&blocks, (*site)->live_blocks);
    }
    if (!blocks)
        return;

    uint32_t row = add_line(job, line, LEAK_ALLOCATOR);

    ppw_table_set(job->table, row, LIVE_BYTES, ppw_count(bytes));
    ppw_table_set(job->table, row, LIVE_BLOCKS, ppw_count(blocks));
    ppw_table_set(job->table, row, OF_ALLOCATIONS, ppw_count(allocations));
    ppw_table_set(job->table, row, STATUS,
                  ppw_text(ending == PPW_HEAP_END_EXIT ? "leaked" : "live"));
}

bool ppw_fill_leaks(const struct ppw_view_job *job, GError **error)
{
    __attribute__((cleanup(selection_clear))) struct selection selection = { 0 };

    if (!select_heaps(job, &selection, error))
        return false;
    ppw_table_add_columns(job->table, leak_columns, G_N_ELEMENTS(leak_columns));
    ppw_table_rank_by(job->table, LIVE_BYTES);
    ppw_table_make_minor(job->table, LEAK_ALLOCATOR);
    for (struct line line = { 0 }; next_line(&selection, &line);) {
        add_leak(job, &selection, line, PPW_HEAP_END_EXIT);
        add_leak(job, &selection, line, PPW_HEAP_END_KILLED);
    }
    if (selection.ends[PPW_HEAP_END_KILLED])
        ppw_table_add_notice(job->table, "live_not_leaked",
                             "A process was killed or crashed. Its blocks are marked live and are "
                             "not leaks: it might yet have freed them.");
    else if (selection.ends[PPW_HEAP_END_EXIT] && !ppw_table_row_count(job->table))
        ppw_table_add_notice(job->table, "no_leaks", "No leaks were found.");
    else if (selection.ends[PPW_HEAP_END_REPLACED] && !selection.ends[PPW_HEAP_END_EXIT])
        ppw_table_add_notice(job->table, "heap_replaced",
                             "The process ended by exec, so what it held is no leak.");
    return true;
}

bool ppw_has_heaps(const struct ppw_records *records)
{
    return records->heap_count > 0;
}
