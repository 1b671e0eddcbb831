#include "format/pack/provenance.h"

#include "format/pack/notices.h"
#include "format/symbols/snapshot.h"

#include <string.h>

/* A large program has a set of flags for each directory. */
#define MAX_VALUES_OF_A_FACT 32

struct provenance {
    struct ppw_catalog *catalog;
    GPtrArray *compilers, *flags, *revisions;
    GHashTable *stored; /* the digest stored for each path */
    int64_t build_time;
};

static void collect(GPtrArray *values, const char *value)
{
    if (value && values->len < MAX_VALUES_OF_A_FACT &&
        !g_ptr_array_find_with_equal_func(values, value, g_str_equal, NULL))
        g_ptr_array_add(values, g_strdup(value));
}

static int by_text(const void *a, const void *b)
{
    return strcmp(*(char *const *)a, *(char *const *)b);
}

/* Sorted, so that two builds compare equal whichever unit was compiled last. */
static void write_joined(ppw_writer *writer, const char *key, GPtrArray *values)
{
    if (!values->len)
        return;
    g_ptr_array_sort(values, by_text);
    g_ptr_array_add(values, NULL);

    char *joined = g_strjoinv("; ", (char **)values->pdata);

    ppw_writer_add_fact(writer, &(struct ppw_fact){ key, joined });
    g_free(joined);
}

static void store_file(struct provenance *provenance, const ppw_snapshot *snapshot,
                       const struct ppw_snapshot_file *file)
{
    struct ppw_catalog *catalog = provenance->catalog;
    const char *stored = g_hash_table_lookup(provenance->stored, file->path);
    struct ppw_packed_snapshot packed = { .sha256 = file->digest };

    if (file->conflicting || (stored && strcmp(stored, file->digest) != 0))
        ppw_notices_add(catalog->notices, "source_changed",
                        "Parts of the program were built from different versions of %s, so some "
                        "lines may not fit the one that is kept.",
                        file->path);
    if (stored)
        return;

    g_autoptr(GBytes) zlib = ppw_snapshot_packed(snapshot, file, &packed.size);

    if (!zlib)
        return;
    packed.zlib = g_bytes_get_data(zlib, NULL);
    packed.zlib_size = (uint32_t)g_bytes_get_size(zlib);
    g_hash_table_insert(provenance->stored, g_strdup(file->path), g_strdup(file->digest));
    ppw_writer_set_packed_snapshot(catalog->writer, ppw_catalog_file(catalog, file->path), &packed);
}

static void read_module(struct provenance *provenance, const char *path, bool is_program)
{
    g_autoptr(GError) error = NULL;
    g_autoptr(ppw_snapshot) snapshot = ppw_snapshot_open(path, &error);
    size_t count;

    if (!snapshot) {
        ppw_notices_add(provenance->catalog->notices, "no_sources", "Sources are missing: %s.",
                        error->message);
        return;
    }

    const struct ppw_snapshot_unit *units = ppw_snapshot_units(snapshot, &count);

    for (size_t i = 0; i < count; i++) {
        collect(provenance->compilers, units[i].compiler);
        collect(provenance->flags, units[i].flags);
        collect(provenance->revisions, units[i].revision);
        provenance->build_time = MAX(provenance->build_time, units[i].build_time);
    }

    const struct ppw_snapshot_file *const *files = ppw_snapshot_files(snapshot, &count);

    for (size_t i = 0; i < count; i++)
        store_file(provenance, snapshot, files[i]);
    for (const char *const *ident = is_program ? ppw_snapshot_idents(snapshot) : NULL;
         ident && *ident; ident++)
        ppw_writer_add_fact(provenance->catalog->writer, &(struct ppw_fact){ "ident", *ident });
}

void ppw_provenance_write(struct ppw_catalog *catalog, const char *executable)
{
    g_autoptr(GPtrArray) compilers = g_ptr_array_new_with_free_func(g_free);
    g_autoptr(GPtrArray) flags = g_ptr_array_new_with_free_func(g_free);
    g_autoptr(GPtrArray) revisions = g_ptr_array_new_with_free_func(g_free);
    g_autoptr(GHashTable) stored = g_hash_table_new_full(g_str_hash, g_str_equal, g_free, g_free);
    struct provenance provenance = { catalog, compilers, flags, revisions, stored, -1 };

    for (unsigned id = 0; id < catalog->modules->len; id++) {
        const struct ppw_catalog_module *module = PPW_CATALOG_MODULE(catalog, id);
        bool is_program = strcmp(module->path, executable) == 0;

        /* Having symbols proves that the file is still the one that ran. */
        if ((module->is_instrumented || is_program) && ppw_catalog_symbols(catalog, id))
            read_module(&provenance, module->path, is_program);
    }

    g_autoptr(GDateTime) built =
        provenance.build_time < 0 ? NULL : g_date_time_new_from_unix_local(provenance.build_time);

    if (built) {
        char *date = g_date_time_format(built, "%FT%T%:z");

        ppw_writer_add_fact(catalog->writer, &(struct ppw_fact){ "build_date", date });
        g_free(date);
    }
    write_joined(catalog->writer, "compiler", compilers);
    write_joined(catalog->writer, "compiler_flags", flags);
    write_joined(catalog->writer, "git_revision", revisions);
}
