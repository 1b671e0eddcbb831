/* Keeps a process's mappings, and the site of each pair of addresses while they stay the same. */
#include "format/foreign/ctf_space.h"

#define MOST_MAPPINGS 8192

struct mapping {
    uint64_t base, size;
    int64_t load_ns, unload_ns;
    char *path, *build_id;
    bool is_fixed;
};

struct call {
    uint64_t function, from;
    uint32_t site;
};

struct ppw_ctf_space {
    ppw_places *places;
    const char *program;
    GArray *mappings; /* in order of loading */
    GHashTable *calls;
};

#define MAPPING(space, i) (&g_array_index((space)->mappings, struct mapping, i))

static void clear_mapping(void *data)
{
    g_free(((struct mapping *)data)->path);
    g_free(((struct mapping *)data)->build_id);
}

static unsigned hash_call(const void *data)
{
    const struct call *call = data;

    return (unsigned)((call->function * 31 + call->from) * 0x9e3779b97f4a7c15 >> 32);
}

static gboolean is_same_call(const void *a, const void *b)
{
    const struct call *left = a, *right = b;

    return left->function == right->function && left->from == right->from;
}

ppw_ctf_space *ppw_ctf_space_new(ppw_places *places, const char *program)
{
    ppw_ctf_space *space = g_new(ppw_ctf_space, 1);

    *space = (ppw_ctf_space){ places, program, g_array_new(false, false, sizeof(struct mapping)),
                              g_hash_table_new_full(hash_call, is_same_call, g_free, NULL) };
    g_array_set_clear_func(space->mappings, clear_mapping);
    return space;
}

void ppw_ctf_space_free(ppw_ctf_space *space)
{
    g_array_unref(space->mappings);
    g_hash_table_unref(space->calls);
    g_free(space);
}

static struct mapping *latest_at(const ppw_ctf_space *space, uint64_t base)
{
    for (unsigned i = space->mappings->len; i-- > 0;)
        if (MAPPING(space, i)->base == base)
            return MAPPING(space, i);
    return NULL;
}

void ppw_ctf_space_foresee(ppw_ctf_space *space, const struct ppw_ctf_record *record)
{
    struct mapping *latest = latest_at(space, record->first);

    if (record->kind == PPW_CTF_UNLOAD && latest) {
        latest->unload_ns = record->time_ns;
    } else if (record->kind == PPW_CTF_BUILD_ID && latest && !latest->build_id) {
        latest->build_id = g_strdup(record->text);
    } else if (record->kind == PPW_CTF_LOAD && latest && g_str_equal(latest->path, record->text)) {
        latest->unload_ns = INT64_MAX;
    } else if (record->kind == PPW_CTF_LOAD && space->mappings->len < MOST_MAPPINGS) {
        struct mapping added = {
            record->first, record->second,         record->time_ns,
            INT64_MAX,     g_strdup(record->text), .is_fixed = record->flags & PPW_CTF_FIXED
        };

        g_array_append_val(space->mappings, added);
    }
}

void ppw_ctf_space_pass(ppw_ctf_space *space, const struct ppw_ctf_record *record)
{
    g_hash_table_remove_all(space->calls);
    for (unsigned i = space->mappings->len; record->kind == PPW_CTF_LOAD && i-- > 0;)
        if (MAPPING(space, i)->base == record->first &&
            MAPPING(space, i)->load_ns < record->time_ns &&
            !g_str_equal(MAPPING(space, i)->path, record->text))
            g_array_remove_index(space->mappings, i);
}

/* The one in place; else the next to come, as for a library's constructors; else the last to go,
 * since a dlclose need not unload. */
static const struct mapping *mapping_at(const ppw_ctf_space *space, uint64_t address,
                                        int64_t time_ns)
{
    const struct mapping *present = NULL, *past = NULL;

    for (unsigned i = 0; i < space->mappings->len; i++) {
        const struct mapping *mapping = MAPPING(space, i);

        if (address - mapping->base >= mapping->size)
            continue;
        if (mapping->load_ns > time_ns)
            return present ? present : mapping;
        *(mapping->unload_ns >= time_ns ? &present : &past) = mapping;
    }
    return present ? present : past;
}

static ppw_binary *binary_of(const ppw_ctf_space *space, const struct mapping *mapping)
{
    ppw_binary *own = ppw_places_binary(space->places, mapping->path, mapping->build_id);

    if (!space->program || !ppw_binary_problem(own))
        return own;

    ppw_binary *given = ppw_places_binary(space->places, space->program, mapping->build_id);
    g_autofree char *own_name = g_path_get_basename(mapping->path);
    g_autofree char *given_name = g_path_get_basename(space->program);

    return (mapping->build_id || g_str_equal(own_name, given_name)) && !ppw_binary_problem(given)
               ? given
               : own;
}

static struct ppw_address locate(const ppw_ctf_space *space, uint64_t address, int64_t time_ns)
{
    const struct mapping *mapping = mapping_at(space, address, time_ns);

    if (mapping)
        return (struct ppw_address){ binary_of(space, mapping),
                                     address - (mapping->is_fixed ? 0 : mapping->base) };
    return (struct ppw_address){
        space->program ? ppw_places_binary(space->places, space->program, NULL) : NULL, address
    };
}

uint32_t ppw_ctf_space_site(ppw_ctf_space *space, const struct ppw_ctf_record *entry)
{
    struct call call = { entry->first, entry->second, 0 };
    const struct call *known = g_hash_table_lookup(space->calls, &call);

    if (known)
        return known->site;
    /* A return address may lie on the line after the call. */
    call.site = ppw_places_site(space->places, locate(space, call.function, entry->time_ns),
                                call.from ? locate(space, call.from - 1, entry->time_ns)
                                          : (struct ppw_address){ 0 });
    g_hash_table_add(space->calls, g_memdup2(&call, sizeof call));
    return call.site;
}
