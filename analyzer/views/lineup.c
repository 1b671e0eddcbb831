/* Numbers the functions of many runs alike: by name, and where that is not enough, by as little of
 * the end of the file's path as keeps them apart in each run. */
#include "analyzer/views/lineup.h"

#include "format/store/id_map.h"
#include "format/symbols/names.h"
#include "format/wire/compare.h"

#include <stdlib.h>
#include <string.h>

/* What the runs have under one name. A construct's name holds its line, as in
 * "omp for in solve (a.c:16)"; here the line is left out. */
struct name {
    uint32_t function;    /* where the name alone is enough, once it has a number */
    unsigned components;  /* of the path, that tell its functions apart */
    uint32_t run, uses;   /* the last run that has it, counting from 1, and how often */
    uint32_t constructs;  /* how many a run has, if they are constructs */
    bool constructs_vary; /* between runs, so that their order identifies none */
};

/* A region of one run. */
struct use {
    uint32_t name;
    uint32_t line, ordinal; /* a construct's line, or 0; and how many namesakes come before it */
    const char *home;
};

struct namer {
    GArray *names;
    GHashTable *by_name, *by_home; /* to an index into `names`, and to a function; each plus one */
    GStringChunk *strings;
    uint32_t function_count;
};

static struct name *name_at(const struct namer *namer, uint32_t index)
{
    return &g_array_index(namer->names, struct name, index);
}

static const char *home_of(const struct ppw_records *records, const struct ppw_region *region)
{
    if (region->file != PPW_NO_ID)
        return records->files[region->file].path;
    return region->module != PPW_NO_ID ? records->modules[region->module].path : "";
}

/* Clang's bodies are named by their place, also within the name of a construct inside one. */
static const char *without_lines(struct namer *namer, const char *name, uint32_t *line)
{
    const char *colon = strrchr(name, ':');
    const char *body = strstr(name, PPW_ANONYMOUS_OPENMP_REGION " at ");
    char *end = NULL;

    *line = colon && g_ascii_isdigit(colon[1]) ? (uint32_t)strtoul(colon + 1, &end, 10) : 0;
    if (!*line || !g_str_equal(end, body == name ? "" : ")")) {
        *line = 0;
        return name;
    }
    if (body && body < colon)
        colon = strchr(body, ':');
    return g_string_chunk_insert_len(namer->strings, name, colon + 1 - name);
}

static uint32_t index_name(struct namer *namer, const char *name, uint32_t *line)
{
    name = without_lines(namer, name, line);

    uint32_t number = GPOINTER_TO_UINT(g_hash_table_lookup(namer->by_name, name));

    if (number == 0) {
        number = g_array_set_size(namer->names, namer->names->len + 1)->len;
        name_at(namer, number - 1)->function = PPW_NO_ID;
        g_hash_table_insert(namer->by_name, (char *)name, GUINT_TO_POINTER(number));
    }
    return number - 1;
}

/* Walks back over the end that two paths share, and counts the slashes in it. */
static int compare_backwards(const char *a, const char *b, unsigned *slashes)
{
    size_t i = strlen(a), j = strlen(b);

    for (*slashes = 0; i > 0 && j > 0 && a[i - 1] == b[j - 1]; i--, j--)
        *slashes += a[i - 1] == '/';
    return (i ? (guchar)a[i - 1] : 0) - (j ? (guchar)b[j - 1] : 0);
}

static int compare_uses(const void *left, const void *right)
{
    const struct use *a = *(struct use *const *)left, *b = *(struct use *const *)right;
    unsigned slashes;

    if (a->name != b->name)
        return a->name < b->name ? -1 : 1;

    int order = compare_backwards(a->home, b->home, &slashes);

    return order ? order : PPW_COMPARE(a->line, b->line);
}

/* Sorted from their ends, the paths that are hardest to tell apart are neighbours. */
static void tell_apart(struct namer *namer, GPtrArray *namesakes)
{
    g_ptr_array_sort(namesakes, compare_uses);
    for (guint i = 1; i < namesakes->len; i++) {
        struct use *use = namesakes->pdata[i], *before = namesakes->pdata[i - 1];
        struct name *name = name_at(namer, use->name);
        unsigned slashes;

        if (use->name != before->name)
            continue;
        if (compare_backwards(use->home, before->home, &slashes) != 0)
            name->components = MAX(name->components, slashes + 1);
        else
            use->ordinal = before->ordinal + (use->line != before->line);
    }
}

/* A new array with a use for each region. */
static struct use *read_names(struct namer *namer, const struct ppw_records *records, uint32_t run)
{
    struct use *uses = g_new0(struct use, records->region_count + 1);
    g_autoptr(GPtrArray) namesakes = g_ptr_array_new();

    for (uint32_t id = 0; id < records->region_count; id++) {
        uses[id].name = index_name(namer, records->regions[id].name, &uses[id].line);
        uses[id].home = home_of(records, &records->regions[id]);

        struct name *name = name_at(namer, uses[id].name);

        name->uses = name->run == run ? name->uses + 1 : 1;
        name->run = run;
    }
    for (uint32_t id = 0; id < records->region_count; id++) {
        struct name *name = name_at(namer, uses[id].name);

        if (name->uses > 1)
            g_ptr_array_add(namesakes, &uses[id]);
        if (uses[id].line) {
            name->constructs_vary |= name->constructs && name->constructs != name->uses;
            name->constructs = name->uses;
        }
    }
    tell_apart(namer, namesakes);
    return uses;
}

static uint32_t function_of(struct namer *namer, const struct use *use)
{
    struct name *name = name_at(namer, use->name);

    if (!name->components && !name->constructs) {
        if (name->function == PPW_NO_ID)
            name->function = namer->function_count++;
        return name->function;
    }

    char *key =
        g_strdup_printf("%u %u %s", use->name, name->constructs_vary ? use->line : use->ordinal,
                        name->components ? ppw_path_tail(use->home, name->components) : "");
    uint32_t number = GPOINTER_TO_UINT(g_hash_table_lookup(namer->by_home, key));

    if (number == 0)
        number = ++namer->function_count;
    g_hash_table_insert(namer->by_home, key, GUINT_TO_POINTER(number));
    return number - 1;
}

/* `entries` leads from a parent and a function to the entry. */
static uint32_t *place_paths(ppw_lineup *lineup, ppw_id_map *entries, struct namer *namer,
                             const ppw_reader *reader, const struct use *uses)
{
    const struct ppw_records *records = ppw_reader_records(reader);
    uint32_t *places = g_new(uint32_t, records->path_count + 1);

    ppw_id_map_reserve(entries, lineup->by_path ? records->path_count : 0);
    for (uint32_t path = 0; path < records->path_count; path++) {
        uint32_t id = ppw_path_region_id(records, path), above = records->paths[path].parent;
        bool nested =
            lineup->by_path && above != PPW_NO_ID && records->paths[above].parent != PPW_NO_ID;
        uint32_t parent = nested ? places[above] : PPW_NO_ID;
        const struct ppw_region *region = &records->regions[id];

        places[path] =
            ppw_id_map_add(entries, parent, function_of(namer, &uses[id]), lineup->entries->len);
        if (places[path] == lineup->entries->len)
            g_array_set_size(lineup->entries, places[path] + 1);
        g_array_index(lineup->entries, struct ppw_entry, places[path]) =
            (struct ppw_entry){ region->name, parent, region->class,
                                ppw_source_at(reader, region->file, region->line) };
    }
    return places;
}

/* NOLINTBEGIN(clang-analyzer-unix.Malloc): it does not see that g_auto variables are freed. */
ppw_lineup *ppw_lineup_new(const GPtrArray *runs, bool by_path)
{
    g_autoptr(GArray) names = g_array_new(false, true, sizeof(struct name));
    g_autoptr(GHashTable) by_name = g_hash_table_new(g_str_hash, g_str_equal);
    g_autoptr(GHashTable) by_home = g_hash_table_new_full(g_str_hash, g_str_equal, g_free, NULL);
    g_auto(ppw_id_map) entries = { 0 };
    g_autoptr(GStringChunk) strings = g_string_chunk_new(1024);
    g_autoptr(GPtrArray) uses = g_ptr_array_new_with_free_func(g_free);
    struct namer namer = { names, by_name, by_home, strings, 0 };
    ppw_lineup *lineup = g_new(ppw_lineup, 1);

    lineup->by_path = by_path;
    lineup->entries = g_array_new(false, false, sizeof(struct ppw_entry));
    lineup->places = g_hash_table_new_full(NULL, NULL, NULL, g_free);
    for (guint i = 0; i < runs->len; i++)
        g_ptr_array_add(uses, read_names(&namer, ppw_run_records(runs->pdata[i]), i + 1));
    for (guint i = 0; i < runs->len; i++) {
        const struct ppw_input_run *run = runs->pdata[i];

        g_hash_table_insert(lineup->places, runs->pdata[i],
                            place_paths(lineup, &entries, &namer, run->reader, uses->pdata[i]));
    }
    return lineup;
}
/* NOLINTEND(clang-analyzer-unix.Malloc) */

void ppw_lineup_free(ppw_lineup *lineup)
{
    g_array_unref(lineup->entries);
    g_hash_table_unref(lineup->places);
    g_free(lineup);
}

const uint32_t *ppw_lineup_places(const ppw_lineup *lineup, const struct ppw_input_run *run)
{
    return g_hash_table_lookup(lineup->places, run);
}

uint32_t ppw_lineup_add(ppw_lineup *lineup, const char *name, enum ppw_region_class class)
{
    struct ppw_entry entry = { .name = name, .parent = PPW_NO_ID, .class = class };

    return g_array_append_val(lineup->entries, entry)->len - 1;
}

char *ppw_lineup_path(const ppw_lineup *lineup, uint32_t entry)
{
    g_autoptr(GPtrArray) names = g_ptr_array_new();
    GString *path = g_string_new(NULL);

    for (; entry != PPW_NO_ID; entry = ppw_lineup_entry(lineup, entry)->parent)
        g_ptr_array_add(names, (char *)ppw_lineup_entry(lineup, entry)->name);
    for (guint i = names->len; i-- > 0;)
        g_string_append_printf(path, "%s%s", (char *)names->pdata[i], i ? ";" : "");
    return g_string_free(path, false);
}
