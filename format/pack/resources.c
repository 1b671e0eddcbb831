#include "format/pack/resources.h"

#include "format/pack/notices.h"

#include <string.h>

/* A place in the code, named. */
struct code {
    const struct ppw_catalog_module *module; /* or NULL; until the next module is added */
    ppw_symbols *symbols;                    /* or NULL */
    const struct ppw_function *function;     /* or NULL */
};

static struct code code_at(struct ppw_catalog *catalog, const struct ppw_spool *spool,
                           struct ppw_spool_address at)
{
    uint32_t module = ppw_catalog_module(catalog, spool, at.module);
    struct code code = { .symbols = ppw_catalog_symbols(catalog, module) };

    code.module = module == PPW_NO_ID ? NULL : PPW_CATALOG_MODULE(catalog, module);
    code.function = code.symbols ? ppw_symbols_function(code.symbols, at.address) : NULL;
    return code;
}

/* Without its template arguments and parameters, which run to hundreds of characters. */
static char *shorten(const char *name)
{
    GString *text = g_string_new(NULL);
    int depth = 0;

    if (strstr(name, "operator")) /* whose own name may hold brackets */
        return g_string_free(g_string_append(text, name), false);
    for (const char *at = name; *at && (depth || *at != '(' || at == name); at++) {
        depth += *at == '<';
        if (!depth)
            g_string_append_c(text, *at);
        depth -= depth && *at == '>';
    }
    return g_string_free(text, false);
}

/* What the program called: a library's function, or failing a name the library. */
static char *name_allocator(struct ppw_catalog *catalog, const struct ppw_spool *spool,
                            const struct ppw_spool_heap_site *site)
{
    struct code entry = code_at(catalog, spool, site->entry);

    if (entry.function)
        return shorten(entry.function->name);
    if (entry.module && !entry.module->is_recorder)
        return g_path_get_basename(entry.module->path);
    return g_strdup(ppw_spool_string(spool, site->allocator));
}

static char *name_caller(struct code caller, uint64_t address)
{
    g_autofree char *file = caller.module ? g_path_get_basename(caller.module->path) : NULL;

    if (caller.function)
        return g_strdup(caller.function->name);
    return file ? g_strdup_printf("%s+0x%" G_GINT64_MODIFIER "x", file, address)
                : g_strdup("(unknown code)");
}

static void write_site(struct ppw_catalog *catalog, const struct ppw_spool *spool, uint32_t heap,
                       const struct ppw_spool_heap_site *site)
{
    g_autofree char *allocator = name_allocator(catalog, spool, site);
    struct code caller = code_at(catalog, spool, site->caller);
    g_autofree char *function = name_caller(caller, site->caller.address);
    struct ppw_source_line line = caller.symbols
                                      ? ppw_symbols_own_line(caller.symbols, site->caller.address)
                                      : (struct ppw_source_line){ 0 };
    /* A process may have been killed between two of its updates. */
    const struct ppw_heap_site record = {
        .heap = heap,
        .function = function,
        .allocator = allocator,
        .file = ppw_catalog_file(catalog, line.file),
        .line = line.line,
        .allocations = MAX(site->allocations, 0),
        .bytes = MAX(site->bytes, 0),
        .peak_bytes = MAX(site->peak_bytes, 0),
        .bytes_at_peak = MAX(ppw_heap_site_at_peak(site, &spool->head.heap), 0),
        .live_blocks = MAX(site->live_blocks - site->kept_blocks, 0),
        .live_bytes = MAX(site->live_bytes - site->kept_bytes, 0),
    };

    ppw_writer_add_heap_site(catalog->writer, &record);
}

static enum ppw_heap_end end_of(const struct ppw_member *member)
{
    const struct ppw_spool_head *head = &member->spool->head;

    if (head->heap.state == PPW_HEAP_OWN_ALLOCATOR)
        return PPW_HEAP_END_UNSEEN;
    if (head->heap.state == PPW_HEAP_EXITED)
        return PPW_HEAP_END_EXIT;
    /* daemon() ends the parent with no exit of its own. */
    return member->was_replaced || head->exec_ticks || head->end_ticks ? PPW_HEAP_END_REPLACED
                                                                       : PPW_HEAP_END_KILLED;
}

void ppw_resources_write_heap(struct ppw_catalog *catalog, const struct ppw_member *member,
                              uint32_t process)
{
    const struct ppw_spool *spool = member->spool;
    const struct ppw_spool_heap *all = &spool->head.heap;
    const struct ppw_spool_heap_site *sites = spool->tables[PPW_SPOOL_HEAP_SITES];

    if (all->state == PPW_HEAP_UNRECORDED)
        return;

    uint32_t heap = ppw_writer_add_heap(
        catalog->writer, &(struct ppw_heap){ process, end_of(member), MAX(all->peak_bytes, 0) });

    for (size_t i = 0; i < spool->head.tables[PPW_SPOOL_HEAP_SITES].count; i++)
        write_site(catalog, spool, heap, &sites[i]);
    if (all->lost_blocks)
        ppw_notices_add(catalog->notices, "lost_allocations",
                        "Process %d had no memory or disk space to record %" G_GUINT64_FORMAT
                        " of its allocations, so the heap's numbers are too low.",
                        spool->head.pid, all->lost_blocks);
}

void ppw_resources_write_files(ppw_writer *writer, const struct ppw_member *member,
                               uint32_t location, const GArray *counters)
{
    for (unsigned i = 0; i < counters->len; i++) {
        const struct ppw_spool_counter *counter =
            &g_array_index(counters, struct ppw_spool_counter, i);
        uint64_t site = counter->subkey >> 8;

        if (counter->kind != PPW_COUNTER_FILE)
            continue;

        const struct ppw_file_use use = {
            .location = location,
            .site = site < member->process.site_count ? member->process.sites[site] : PPW_NO_ID,
            .name = ppw_spool_string(member->spool, (uint32_t)counter->key),
            .access = (counter->subkey & 0xff) % PPW_ACCESS_COUNT,
            .operations = MAX(counter->amounts.sums[0], 0),
            .bytes = MAX(counter->amounts.sums[1], 0),
            .time_ns = MAX(ppw_member_duration_ns(member, counter->amounts.sums[2]), 0),
        };

        ppw_writer_add_file_use(writer, &use);
    }
}

void ppw_resources_write_facts(ppw_writer *writer, const GPtrArray *members)
{
    uint64_t files = PPW_FILES_UNRECORDED;
    int64_t peak_bytes = -1;
    char peak[24];

    for (unsigned i = 0; i < members->len; i++) {
        const struct ppw_spool_head *head = &((struct ppw_member *)members->pdata[i])->spool->head;

        files = MAX(files, head->files);
        if (head->heap.state == PPW_HEAP_RUNNING || head->heap.state == PPW_HEAP_EXITED)
            peak_bytes = MAX(peak_bytes, head->heap.peak_bytes);
    }
    g_snprintf(peak, sizeof peak, "%" G_GINT64_FORMAT, peak_bytes);
    if (peak_bytes >= 0)
        ppw_writer_add_fact(writer, &(struct ppw_fact){ "heap_peak_bytes", peak });
    if (files != PPW_FILES_UNRECORDED)
        ppw_writer_add_fact(writer, &(struct ppw_fact){ PPW_FACT_FILE_IO, "recorded" });
    if (files == PPW_FILES_WITHOUT_STDIO)
        ppw_writer_add_notice(
            writer, &(struct ppw_run_notice){ "no_stdio", "What stdio read and wrote is missing: "
                                                          "this C library cannot be watched." });
}
