#include "format/pack/catalog.h"

#include "format/pack/named_files.h"
#include "format/pack/notices.h"

#include <string.h>

/* The tables hold id + 1, so that a miss reads as PPW_NO_ID. */
static uint32_t id_in(GHashTable *ids, const void *key)
{
    return GPOINTER_TO_UINT(g_hash_table_lookup(ids, key)) - 1;
}

static uint32_t remember(GHashTable *ids, void *key, uint32_t id)
{
    g_hash_table_insert(ids, key, GUINT_TO_POINTER(id + 1));
    return id;
}

static unsigned hash_site(const void *key)
{
    const struct ppw_site *site = key;

    return (site->region * 0x9e3779b1u + site->file) * 0x85ebca6bu + site->line;
}

static gboolean equal_sites(const void *a, const void *b)
{
    return memcmp(a, b, sizeof(struct ppw_site)) == 0;
}

static void clear_module(void *argument)
{
    struct ppw_catalog_module *module = argument;

    g_clear_pointer(&module->symbols, ppw_symbols_close);
    g_free(module->path);
    g_free(module->build_id);
}

static void clear_region(void *region)
{
    g_free((char *)((struct ppw_region *)region)->name);
}

struct ppw_catalog *ppw_catalog_new(ppw_writer *writer, GArray *notices)
{
    struct ppw_catalog *catalog = g_new(struct ppw_catalog, 1);

    *catalog = (struct ppw_catalog){
        .writer = writer,
        .notices = notices,
        .modules = g_array_new(false, false, sizeof(struct ppw_catalog_module)),
        .regions = g_array_new(false, false, sizeof(struct ppw_region)),
        .sites = g_array_new(false, false, sizeof(struct ppw_site)),
        .paths = g_array_new(false, false, sizeof(struct ppw_catalog_path)),
        .module_ids = g_hash_table_new_full(g_str_hash, g_str_equal, g_free, NULL),
        .file_ids = g_hash_table_new_full(g_str_hash, g_str_equal, g_free, NULL),
        .system_files = g_hash_table_new(NULL, NULL),
        .region_ids = g_hash_table_new_full(g_str_hash, g_str_equal, g_free, NULL),
        .site_ids = g_hash_table_new_full(hash_site, equal_sites, g_free, NULL),
        .paths_by_ending = g_hash_table_new_full(g_str_hash, g_str_equal, g_free, g_free),
    };
    g_array_set_clear_func(catalog->modules, clear_module);
    g_array_set_clear_func(catalog->regions, clear_region);
    return catalog;
}

static bool is_own_line(const struct ppw_catalog *catalog, const struct ppw_site *site)
{
    return site->file != PPW_NO_ID &&
           !g_hash_table_contains(catalog->system_files, GUINT_TO_POINTER(site->file));
}

/* The line of the program's own that leads to a path through functions of libraries, or NULL. */
static const struct ppw_site *own_line_above(const struct ppw_catalog *catalog, uint32_t path)
{
    while ((path = PPW_CATALOG_PATH(catalog, path)->record.parent) != PPW_NO_ID) {
        const struct ppw_site *site =
            PPW_CATALOG_SITE(catalog, PPW_CATALOG_PATH(catalog, path)->record.site);
        const struct ppw_region *region = PPW_CATALOG_REGION(catalog, site->region);

        if (region->kind != PPW_REGION_FUNCTION ||
            is_own_line(catalog, &(struct ppw_site){ .file = region->file }))
            return NULL;
        if (is_own_line(catalog, site))
            return site;
    }
    return NULL;
}

/* A runtime's call inside a library, such as std::thread::join()'s, takes the program's line if
 * only one leads to it. */
static void lift_sites(struct ppw_catalog *catalog)
{
    const struct ppw_site **lines = g_new0(const struct ppw_site *, catalog->sites->len + 1);

    for (uint32_t path = 0; path < catalog->paths->len; path++) {
        uint32_t id = PPW_CATALOG_PATH(catalog, path)->record.site;
        const struct ppw_site *site = PPW_CATALOG_SITE(catalog, id), *own;

        if (PPW_CATALOG_REGION(catalog, site->region)->kind != PPW_REGION_OPERATION ||
            is_own_line(catalog, site) || lines[id] == site)
            continue;
        own = own_line_above(catalog, path);
        lines[id] =
            own && (!lines[id] || (lines[id]->file == own->file && lines[id]->line == own->line))
                ? own
                : site;
    }
    for (uint32_t id = 0; id < catalog->sites->len; id++)
        if (lines[id] && lines[id] != PPW_CATALOG_SITE(catalog, id)) {
            PPW_CATALOG_SITE(catalog, id)->file = lines[id]->file;
            PPW_CATALOG_SITE(catalog, id)->line = lines[id]->line;
            ppw_writer_update_site(catalog->writer, id, PPW_CATALOG_SITE(catalog, id));
        }
    g_free(lines);
}

void ppw_catalog_finish(struct ppw_catalog *catalog)
{
    lift_sites(catalog);
    for (unsigned i = 0; i < catalog->regions->len; i++)
        ppw_writer_add_region(catalog->writer, PPW_CATALOG_REGION(catalog, i));
}

void ppw_catalog_free(struct ppw_catalog *catalog)
{
    g_array_unref(catalog->modules);
    g_array_unref(catalog->regions);
    g_array_unref(catalog->sites);
    g_array_unref(catalog->paths);
    g_hash_table_unref(catalog->module_ids);
    g_hash_table_unref(catalog->file_ids);
    g_hash_table_unref(catalog->system_files);
    g_hash_table_unref(catalog->region_ids);
    g_hash_table_unref(catalog->site_ids);
    ppw_id_map_clear(&catalog->path_ids);
    g_hash_table_unref(catalog->paths_by_ending);
    g_free(catalog);
}

uint32_t ppw_catalog_file(struct ppw_catalog *catalog, const char *path)
{
    uint32_t id = path ? id_in(catalog->file_ids, path) : PPW_NO_ID;

    if (path && id == PPW_NO_ID)
        id =
            remember(catalog->file_ids, g_strdup(path), ppw_writer_add_file(catalog->writer, path));
    if (ppw_is_system_header(path))
        g_hash_table_add(catalog->system_files, GUINT_TO_POINTER(id));
    return id;
}

static uint32_t add_module(struct ppw_catalog *catalog, const struct ppw_spool *spool,
                           const struct ppw_spool_module *defined)
{
    const char *path = ppw_spool_string(spool, defined->path);
    const char *build_id = ppw_spool_string(spool, defined->build_id);
    g_autofree char *key = g_strconcat(build_id, " ", path, NULL);
    uint32_t id = id_in(catalog->module_ids, key);

    if (id == PPW_NO_ID) {
        struct ppw_catalog_module module = { .path = g_strdup(path),
                                             .build_id = *build_id ? g_strdup(build_id) : NULL,
                                             .is_recorder = defined->is_recorder };

        id = remember(catalog->module_ids, g_steal_pointer(&key), catalog->modules->len);
        g_array_append_val(catalog->modules, module);
        ppw_writer_add_module(catalog->writer,
                              &(struct ppw_module){ module.path, module.build_id });
    }
    PPW_CATALOG_MODULE(catalog, id)->is_instrumented |= defined->is_instrumented;
    return id;
}

uint32_t ppw_catalog_module(struct ppw_catalog *catalog, const struct ppw_spool *spool, uint32_t id)
{
    const struct ppw_spool_module *modules = spool->tables[PPW_SPOOL_MODULES];

    return id < spool->head.tables[PPW_SPOOL_MODULES].count
               ? add_module(catalog, spool, &modules[id])
               : PPW_NO_ID;
}

ppw_symbols *ppw_catalog_symbols(struct ppw_catalog *catalog, uint32_t id)
{
    struct ppw_catalog_module *module = id == PPW_NO_ID ? NULL : PPW_CATALOG_MODULE(catalog, id);
    g_autoptr(GError) error = NULL;

    if (!module || module->is_recorder)
        return NULL;
    if (!module->has_been_opened &&
        !(module->symbols = ppw_symbols_open(module->path, module->build_id, &error)))
        ppw_notices_add(catalog->notices, "unnamed_module",
                        "Some functions are shown by address: %s.", error->message);
    module->has_been_opened = true;
    return module->symbols;
}

/* libgomp and our wrappers of it, in a static executable. */
static bool is_static_openmp(const char *name)
{
    static const char *const prefixes[] = { "GOMP_", "gomp_", "__wrap_GOMP_", "ppw_gomp_" };

    for (size_t i = 0; i < G_N_ELEMENTS(prefixes); i++)
        if (g_str_has_prefix(name, prefixes[i]))
            return true;
    return false;
}

static enum ppw_visibility visibility_of(const struct ppw_catalog_module *module, const char *name)
{
    /* The stubs in each module, and what a static executable has of the libraries below. */
    static const char *const ours[] = { "__fentry__",
                                        "__return__",
                                        "__return_keeping_flags__",
                                        "__cyg_profile_func_enter",
                                        "__cyg_profile_func_exit",
                                        "ppw_hot_enter",
                                        "ppw_hot_leave",
                                        "ppw_hook_enter",
                                        "ppw_hook_leave",
                                        NULL };
    static const char *const starters[] = { "_start",
                                            "__libc_start_main",
                                            "__libc_start_main_impl",
                                            "__libc_start_call_main",
                                            "start_thread",
                                            NULL };
    g_autofree char *file = g_path_get_basename(module ? module->path : "");

    if ((module && module->is_recorder) || g_strv_contains(ours, name) ||
        ppw_is_openmp_runtime(file) || is_static_openmp(name))
        return PPW_INVISIBLE;
    if (g_str_has_prefix(file, "libc.so") || g_str_has_prefix(file, "libc-2.") ||
        g_str_has_prefix(file, "libpthread") || g_str_has_prefix(file, "ld-") ||
        g_strv_contains(starters, name))
        return PPW_BELOW_MAIN;
    return PPW_VISIBLE;
}

static void name_code(struct ppw_catalog *catalog, struct ppw_region *region)
{
    ppw_symbols *symbols = ppw_catalog_symbols(catalog, region->module);
    const struct ppw_function *function =
        symbols ? ppw_symbols_function(symbols, region->address) : NULL;

    if (function) {
        region->name = g_strdup(function->name);
        region->file = ppw_catalog_file(catalog, function->definition.file);
        region->line = function->definition.line;
    } else if (region->module != PPW_NO_ID) {
        g_autofree char *file =
            g_path_get_basename(PPW_CATALOG_MODULE(catalog, region->module)->path);

        region->name = g_strdup_printf("%s+0x%" G_GINT64_MODIFIER "x", file, region->address);
    } else {
        region->name = g_strdup("(unknown code)");
    }
}

static void name_label_at_code(struct ppw_catalog *catalog, struct ppw_region *region,
                               const char *label)
{
    ppw_symbols *symbols = ppw_catalog_symbols(catalog, region->module);
    struct ppw_source_line line =
        symbols ? ppw_symbols_line(symbols, region->address) : (struct ppw_source_line){ 0 };
    const struct ppw_function *holder =
        symbols ? ppw_symbols_function(symbols, region->address) : NULL;
    uint64_t offset = holder ? region->address - holder->address : 0;

    /* The first instruction of an outlined body may be of a construct inside it. */
    if (holder && !offset && holder->definition.file)
        line = holder->definition;
    name_code(catalog, region);

    g_autofree char *function = (char *)region->name;
    g_autofree char *file = line.file ? g_path_get_basename(line.file) : NULL;

    char *outlining = strstr(function, " [OpenMP region ");

    if (outlining && file) /* the line says which */
        *outlining = '\0';
    if (file)
        region->name = g_strdup_printf("%s in %s (%s:%u)", label, function, file, line.line);
    else if (offset) /* which tells a function's constructs apart */
        region->name =
            g_strdup_printf("%s in %s+0x%" G_GINT64_MODIFIER "x", label, function, offset);
    else
        region->name = g_strdup_printf("%s in %s", label, function);
    region->file = ppw_catalog_file(catalog, line.file);
    region->line = line.line;
}

static uint32_t add_region(struct ppw_catalog *catalog, const struct ppw_spool *spool,
                           const struct ppw_spool_region *defined, uint32_t module)
{
    struct ppw_region region = {
        .class = defined->class % PPW_CLASS_COUNT,
        .kind = defined->kind % PPW_REGION_KIND_COUNT,
        .file = PPW_NO_ID,
        .module = module,
        .address = defined->code.address,
    };

    if (defined->name == PPW_SPOOL_NONE)
        name_code(catalog, &region);
    else if (defined->code.address)
        name_label_at_code(catalog, &region, ppw_spool_string(spool, defined->name));
    else
        region.name = g_strdup(ppw_spool_string(spool, defined->name));

    /* A function of one name and file is one function, in whichever module and clone. */
    char *key = g_strdup_printf("%u %u %u %s", region.kind, region.file,
                                region.file == PPW_NO_ID ? module : 0, region.name);
    uint32_t id = id_in(catalog->region_ids, key);

    if (id == PPW_NO_ID) {
        region.visibility = visibility_of(
            module == PPW_NO_ID ? NULL : PPW_CATALOG_MODULE(catalog, module), region.name);
        id = remember(catalog->region_ids, key, catalog->regions->len);
        g_array_append_val(catalog->regions, region);
    } else {
        g_free(key);
        clear_region(&region);
    }
    PPW_CATALOG_REGION(catalog, id)->throttled |= defined->is_throttled;
    if (defined->is_excluded)
        PPW_CATALOG_REGION(catalog, id)->visibility = PPW_INVISIBLE;
    return id;
}

static uint32_t add_site(struct ppw_catalog *catalog, const struct ppw_spool *spool,
                         const struct ppw_spool_site *defined, uint32_t region, uint32_t module)
{
    uint64_t caller = defined->caller.address;
    ppw_symbols *symbols = ppw_catalog_symbols(catalog, module);
    /* A fortified read is called from a system header, and so are most of the library's templates.
     */
    bool is_systems =
        PPW_CATALOG_REGION(catalog, region)->kind == PPW_REGION_OPERATION ||
        g_hash_table_contains(catalog->system_files,
                              GUINT_TO_POINTER(PPW_CATALOG_REGION(catalog, region)->file));
    struct ppw_source_line line = !symbols     ? (struct ppw_source_line){ 0 }
                                  : is_systems ? ppw_symbols_own_line(symbols, caller)
                                               : ppw_symbols_line(symbols, caller);
    const struct ppw_function *body =
        symbols && PPW_CATALOG_REGION(catalog, region)->kind == PPW_REGION_OPERATION
            ? ppw_symbols_function(symbols, caller)
            : NULL;

    /* No call ends at a function's start. That stands for the construct which it was outlined from.
     */
    if (body && body->address == caller && body->definition.file)
        line = body->definition;

    struct ppw_site site = { region, ppw_catalog_file(catalog, line.file), line.line };

    if (defined->file) {
        site.file = ppw_named_file(catalog, ppw_spool_string(spool, defined->file - 1));
        site.line = (uint32_t)caller;
    }

    uint32_t id = id_in(catalog->site_ids, &site);

    if (id == PPW_NO_ID) {
        id = remember(catalog->site_ids, g_memdup2(&site, sizeof site), catalog->sites->len);
        g_array_append_val(catalog->sites, site);
        ppw_writer_add_site(catalog->writer, &site);
    }
    return id;
}

uint32_t *ppw_catalog_add_sites(struct ppw_catalog *catalog, const struct ppw_spool *spool)
{
    const struct ppw_spool_array *tables = spool->head.tables;
    const struct ppw_spool_module *modules = spool->tables[PPW_SPOOL_MODULES];
    const struct ppw_spool_region *regions = spool->tables[PPW_SPOOL_REGIONS];
    const struct ppw_spool_site *sites = spool->tables[PPW_SPOOL_SITES];
    size_t module_count = tables[PPW_SPOOL_MODULES].count,
           region_count = tables[PPW_SPOOL_REGIONS].count;
    uint32_t *module_ids = g_new(uint32_t, module_count + 1),
             *region_ids = g_new(uint32_t, region_count);
    uint32_t *site_ids = g_new(uint32_t, tables[PPW_SPOOL_SITES].count + 1);

    for (size_t i = 0; i < module_count; i++)
        module_ids[i] = add_module(catalog, spool, &modules[i]);
    module_ids[module_count] = PPW_NO_ID;
    for (size_t i = 0; i < region_count; i++)
        region_ids[i] = add_region(catalog, spool, &regions[i],
                                   module_ids[MIN(regions[i].code.module, module_count)]);
    for (size_t i = 0; i < tables[PPW_SPOOL_SITES].count; i++)
        site_ids[i] = sites[i].region >= region_count
                          ? PPW_NO_ID
                          : add_site(catalog, spool, &sites[i], region_ids[sites[i].region],
                                     module_ids[MIN(sites[i].caller.module, module_count)]);
    g_free(module_ids);
    g_free(region_ids);
    return site_ids;
}

uint32_t ppw_catalog_path(struct ppw_catalog *catalog, uint32_t parent, uint32_t site)
{
    parent = parent == PPW_NO_ID ? parent : PPW_CATALOG_PATH(catalog, parent)->scope;

    uint32_t id = ppw_id_map_add(&catalog->path_ids, parent, site, catalog->paths->len);

    if (id < catalog->paths->len)
        return id;

    struct ppw_catalog_path path = { { parent, site },
                                     PPW_CATALOG_SITE(catalog, site)->region,
                                     catalog->paths->len };

    for (uint32_t above = parent; above != PPW_NO_ID;
         above = PPW_CATALOG_PATH(catalog, above)->record.parent)
        if (PPW_CATALOG_PATH(catalog, above)->region == path.region)
            path.scope = above;
    ppw_writer_add_path(catalog->writer, &path.record);
    g_array_append_val(catalog->paths, path);
    return id;
}
