#include "format/pack/named_files.h"

#include "format/symbols/snapshot.h"

#include <string.h>

/* The catalog's table maps each end of a snapshot's path to that path, or to NULL if several paths
 * end so. */
static void add_endings(GHashTable *paths, const char *path)
{
    for (const char *ending = path; ending; ending = strchr(ending + 1, '/')) {
        char *key = g_strconcat(*ending == '/' ? "" : "/", ending, NULL), *known;
        bool is_shared = g_hash_table_lookup_extended(paths, key, NULL, (void **)&known) &&
                         g_strcmp0(known, path) != 0;

        g_hash_table_insert(paths, key, is_shared ? NULL : g_strdup(path));
    }
}

static void read_new_modules(struct ppw_catalog *catalog)
{
    for (unsigned id = 0; id < catalog->modules->len; id++) {
        struct ppw_catalog_module *module = PPW_CATALOG_MODULE(catalog, id);

        if (!module->is_instrumented || module->has_named_its_files)
            continue;
        module->has_named_its_files = true;

        g_autoptr(ppw_snapshot) snapshot = ppw_snapshot_open(module->path, NULL);
        size_t count = 0;
        const struct ppw_snapshot_file *const *files =
            snapshot ? ppw_snapshot_files(snapshot, &count) : NULL;

        for (size_t i = 0; i < count; i++)
            if (*files[i]->path)
                add_endings(catalog->paths_by_ending, files[i]->path);
    }
}

uint32_t ppw_named_file(struct ppw_catalog *catalog, const char *name)
{
    g_autofree char *ending = g_canonicalize_filename(name, "/"); /* which drops a leading ../ */

    read_new_modules(catalog);

    const char *path = g_hash_table_lookup(catalog->paths_by_ending, ending);

    return ppw_catalog_file(catalog, path ? path : name);
}
