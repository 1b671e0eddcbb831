/* The run's modules, files, regions, sites and paths: each process's definitions, named and
 * merged. */
#pragma once

#include "format/pack/spool_reader.h"
#include "format/store/id_map.h"
#include "format/store/writer.h"
#include "format/symbols/symbols.h"

struct ppw_catalog_module {
    char *path, *build_id;
    bool is_instrumented, is_recorder;
    bool has_been_opened, has_named_its_files;
    ppw_symbols *symbols; /* NULL if the file has gone or changed */
};

struct ppw_catalog_path {
    struct ppw_path record;
    uint32_t region;
    uint32_t scope; /* itself, or the ancestor that it recurses into */
};

struct ppw_catalog {
    ppw_writer *writer;
    GArray *notices;
    GArray *modules, *regions, *sites, *paths; /* by id: the structs above, and ppw_site */
    GHashTable *module_ids, *file_ids, *region_ids, *site_ids;
    ppw_id_map path_ids;         /* by parent and site */
    GHashTable *system_files;    /* the ids of the system's headers */
    GHashTable *paths_by_ending; /* see named_files.c */
};

struct ppw_catalog *ppw_catalog_new(ppw_writer *writer, GArray *notices);
/* Writes the regions and mends the sites, which are not final until every process has been added.
 */
void ppw_catalog_finish(struct ppw_catalog *catalog);
void ppw_catalog_free(struct ppw_catalog *catalog);

/* The run's site for each of the spool's, for the caller to free. */
uint32_t *ppw_catalog_add_sites(struct ppw_catalog *catalog, const struct ppw_spool *spool);
/* A call of `site` from `parent`, with recursion folded. PPW_NO_ID as `parent` gives a root. */
uint32_t ppw_catalog_path(struct ppw_catalog *catalog, uint32_t parent, uint32_t site);
uint32_t ppw_catalog_file(struct ppw_catalog *catalog, const char *path);
/* The run's module for one of the spool's, or PPW_NO_ID. */
uint32_t ppw_catalog_module(struct ppw_catalog *catalog, const struct ppw_spool *spool,
                            uint32_t id);
/* NULL, with a notice, if the module's file is not the one that ran. */
ppw_symbols *ppw_catalog_symbols(struct ppw_catalog *catalog, uint32_t id);

#define PPW_CATALOG_MODULE(catalog, id) \
    (&g_array_index((catalog)->modules, struct ppw_catalog_module, id))
#define PPW_CATALOG_REGION(catalog, id) (&g_array_index((catalog)->regions, struct ppw_region, id))
#define PPW_CATALOG_SITE(catalog, id) (&g_array_index((catalog)->sites, struct ppw_site, id))
#define PPW_CATALOG_PATH(catalog, id) \
    (&g_array_index((catalog)->paths, struct ppw_catalog_path, id))
