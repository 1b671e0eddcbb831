/* Finds how much of a file's path it takes to tell functions of one name apart. */
#include "analyzer/views/identity.h"

#include <string.h>

struct ppw_identities {
    GHashTable *components; /* by name, where the name alone is not enough */
};

static const char *home_of(const struct ppw_records *records, const struct ppw_region *region)
{
    if (region->file != PPW_NO_ID)
        return records->files[region->file].path;
    return region->module != PPW_NO_ID ? records->modules[region->module].path : "";
}

struct named {
    const char *name, *home;
};

/* Walks back over the end that two paths share, and counts the slashes in it. */
static int compare_backwards(const char *a, const char *b, unsigned *slashes)
{
    size_t i = strlen(a), j = strlen(b);

    for (*slashes = 0; i > 0 && j > 0 && a[i - 1] == b[j - 1]; i--, j--)
        *slashes += a[i - 1] == '/';
    return (i ? (guchar)a[i - 1] : 0) - (j ? (guchar)b[j - 1] : 0);
}

static int compare_named(const void *left, const void *right)
{
    const struct named *a = left, *b = right;
    int order = strcmp(a->name, b->name);
    unsigned slashes;

    return order ? order : compare_backwards(a->home, b->home, &slashes);
}

/* Sorted from their ends, the paths that are hardest to tell apart are neighbours. */
static void add_run(GHashTable *components, const struct ppw_records *records)
{
    g_autoptr(GArray) all = g_array_new(false, false, sizeof(struct named));

    for (uint32_t i = 0; i < records->region_count; i++) {
        struct named named = { records->regions[i].name, home_of(records, &records->regions[i]) };

        g_array_append_val(all, named);
    }
    g_array_sort(all, compare_named);
    for (guint i = 1; i < all->len; i++) {
        const struct named *named = &g_array_index(all, struct named, i);
        unsigned slashes;

        if (g_str_equal(named->name, named[-1].name) &&
            compare_backwards(named->home, named[-1].home, &slashes) != 0 &&
            slashes + 1 > GPOINTER_TO_UINT(g_hash_table_lookup(components, named->name)))
            g_hash_table_insert(components, (char *)named->name, GUINT_TO_POINTER(slashes + 1));
    }
}

ppw_identities *ppw_identities_new(const GPtrArray *runs)
{
    ppw_identities *identities = g_new(ppw_identities, 1);

    identities->components = g_hash_table_new(g_str_hash, g_str_equal);
    for (guint i = 0; i < runs->len; i++)
        add_run(identities->components, ppw_run_records(runs->pdata[i]));
    return identities;
}

void ppw_identities_free(ppw_identities *identities)
{
    g_hash_table_unref(identities->components);
    g_free(identities);
}

char *ppw_identity_of(const ppw_identities *identities, const struct ppw_records *records,
                      const struct ppw_region *region)
{
    unsigned count = GPOINTER_TO_UINT(g_hash_table_lookup(identities->components, region->name));

    return g_strconcat(region->name, "\n",
                       count ? ppw_path_tail(home_of(records, region), count) : "", NULL);
}
