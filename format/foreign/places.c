/* Makes each module, file, region and site once, and looks addresses up in ELF files. */
#include "format/foreign/places.h"

#include "format/symbols/symbols.h"

#include <inttypes.h>

struct ppw_binary {
    char *path, *build_id;
    ppw_symbols *symbols;
    GError *problem;
    uint32_t module; /* PPW_NO_ID until a region needs it */
};

struct ppw_places {
    ppw_writer *writer;
    ppw_builder *builder;
    GHashTable *binaries;
    GHashTable *ids; /* 1 more than each, by a letter for the table and what tells records apart */
    int64_t unnamed;
    const GError *first_problem;
};

static void free_binary(void *data)
{
    ppw_binary *binary = data;

    g_free(binary->path);
    g_free(binary->build_id);
    g_clear_pointer(&binary->symbols, ppw_symbols_close);
    g_clear_error(&binary->problem);
    g_free(binary);
}

ppw_places *ppw_places_new(ppw_writer *writer, ppw_builder *builder)
{
    ppw_places *places = g_new(ppw_places, 1);

    *places = (ppw_places){
        writer,
        builder,
        g_hash_table_new_full(g_str_hash, g_str_equal, g_free, free_binary),
        .ids = g_hash_table_new_full(g_str_hash, g_str_equal, g_free, NULL),
    };
    return places;
}

void ppw_places_free(ppw_places *places)
{
    g_hash_table_unref(places->binaries);
    g_hash_table_unref(places->ids);
    g_free(places);
}

ppw_binary *ppw_places_binary(ppw_places *places, const char *path, const char *build_id)
{
    g_autofree char *key = g_strconcat(path, "\n", build_id, NULL);
    ppw_binary *binary = g_hash_table_lookup(places->binaries, key);

    if (!binary) {
        binary = g_new(ppw_binary, 1);
        *binary = (ppw_binary){ g_strdup(path), g_strdup(build_id), .module = PPW_NO_ID };
        g_hash_table_insert(places->binaries, g_steal_pointer(&key), binary);
    }
    return binary;
}

const GError *ppw_binary_problem(ppw_binary *binary)
{
    if (!binary->symbols && !binary->problem)
        binary->symbols = ppw_symbols_open(binary->path, binary->build_id, &binary->problem);
    return binary->problem;
}

static uint32_t find(const ppw_places *places, const char *key)
{
    return GPOINTER_TO_UINT(g_hash_table_lookup(places->ids, key)) - 1;
}

static uint32_t keep(ppw_places *places, const char *key, uint32_t id)
{
    g_hash_table_insert(places->ids, g_strdup(key), GUINT_TO_POINTER(id + 1));
    return id;
}

static uint32_t file_id(ppw_places *places, const char *path)
{
    g_autofree char *key = path ? g_strconcat("f", path, NULL) : NULL;
    uint32_t id = key ? find(places, key) : PPW_NO_ID;

    return !key || id != PPW_NO_ID ? id
                                   : keep(places, key, ppw_writer_add_file(places->writer, path));
}

static uint32_t module_id(ppw_places *places, ppw_binary *binary)
{
    if (binary && binary->module == PPW_NO_ID)
        binary->module = ppw_writer_add_module(
            places->writer, &(struct ppw_module){ binary->path, binary->build_id });
    return binary ? binary->module : PPW_NO_ID;
}

static uint32_t region_id(ppw_places *places, const struct ppw_region *region)
{
    g_autofree char *key =
        g_strdup_printf("r%d %u %u %s", region->kind, region->module, region->file, region->name);
    uint32_t id = find(places, key);

    return id != PPW_NO_ID ? id
                           : keep(places, key, ppw_builder_add_region(places->builder, region));
}

static uint32_t site_id(ppw_places *places, const struct ppw_site *site)
{
    g_autofree char *key = g_strdup_printf("s%u %u %u", site->region, site->file, site->line);
    uint32_t id = find(places, key);

    return id != PPW_NO_ID ? id : keep(places, key, ppw_builder_add_site(places->builder, site));
}

static ppw_symbols *symbols_of(ppw_binary *binary)
{
    return binary && !ppw_binary_problem(binary) ? binary->symbols : NULL;
}

static uint32_t function_id(ppw_places *places, struct ppw_address at)
{
    const struct ppw_function *function =
        symbols_of(at.binary) ? ppw_symbols_function(at.binary->symbols, at.address) : NULL;
    struct ppw_region region = { .file = PPW_NO_ID,
                                 .module = module_id(places, at.binary),
                                 .address = at.address };

    if (function) {
        region.name = function->name;
        region.file = file_id(places, function->definition.file);
        region.line = function->definition.line;
        region.address = function->address;
        return region_id(places, &region);
    }

    g_autofree char *base = at.binary ? g_path_get_basename(at.binary->path) : NULL;
    g_autofree char *name =
        g_strdup_printf("%s%s0x%" PRIx64, base ? base : "", base ? "+" : "", at.address);
    unsigned known = g_hash_table_size(places->ids);

    region.name = name;

    uint32_t id = region_id(places, &region);

    places->unnamed += g_hash_table_size(places->ids) - known;
    if (at.binary && !places->first_problem)
        places->first_problem = at.binary->problem;
    return id;
}

uint32_t ppw_places_site(ppw_places *places, struct ppw_address function, struct ppw_address line)
{
    struct ppw_source_line source = symbols_of(line.binary)
                                        ? ppw_symbols_line(line.binary->symbols, line.address)
                                        : (struct ppw_source_line){ 0 };
    struct ppw_site site = { function_id(places, function), PPW_NO_ID, source.line };

    site.file = file_id(places, source.file);
    return site_id(places, &site);
}

uint32_t ppw_places_named_site(ppw_places *places, const char *name, enum ppw_region_kind kind,
                               enum ppw_region_class class)
{
    struct ppw_region region = { name, class, kind, .file = PPW_NO_ID, .module = PPW_NO_ID };

    return site_id(places, &(struct ppw_site){ region_id(places, &region), PPW_NO_ID, 0 });
}

char *ppw_places_describe_unnamed(const ppw_places *places)
{
    return places->unnamed
               ? g_strdup_printf("Addresses without a function's name: %" PRId64 ".%s%s%s",
                                 places->unnamed, places->first_problem ? " " : "",
                                 places->first_problem ? places->first_problem->message : "",
                                 places->first_problem ? "." : "")
               : NULL;
}
