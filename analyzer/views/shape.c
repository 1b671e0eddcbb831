/* Maps call paths to the rows of a flat profile, a top-down tree or a tree of callers. */
#include "analyzer/views/shape.h"

/* A tree of callers has up to a row for each level of each path, which is quadratic in depth. */
#define MOST_CALLER_ROWS 1000000

/* NOLINTBEGIN(clang-analyzer-unix.Malloc): it does not see that g_auto variables are freed. */
static uint32_t caller_levels_that_fit(const struct ppw_records *records)
{
    g_autofree uint32_t *depths = g_new0(uint32_t, records->path_count + 1);
    g_autofree uint32_t *paths_at_depth = g_new0(uint32_t, records->path_count + 1);
    uint64_t rows = 0, deeper = records->path_count;

    for (uint32_t path = 0; path < records->path_count; path++) {
        uint32_t parent = records->paths[path].parent;

        depths[path] = parent == PPW_NO_ID ? 0 : depths[parent] + 1;
        paths_at_depth[depths[path]]++;
    }
    for (uint32_t levels = 0; (deeper -= paths_at_depth[levels]) > 0; levels++)
        if ((rows += deeper) > MOST_CALLER_ROWS && levels >= 2)
            return levels;
    return UINT32_MAX;
}
/* NOLINTEND(clang-analyzer-unix.Malloc) */

ppw_buckets *ppw_buckets_new(enum ppw_buckets_kind kind, const struct ppw_records *records,
                             const struct ppw_query *query)
{
    ppw_buckets *shape = g_new(ppw_buckets, 1);

    *shape = (ppw_buckets){
        .kind = kind,
        .records = records,
        .query = query,
        .most_levels = kind == PPW_BUCKETS_CALLERS ? caller_levels_that_fit(records) : UINT32_MAX,
        .buckets = g_array_new(false, false, sizeof(struct ppw_bucket)),
        .targets = g_array_new(false, false, sizeof(struct ppw_target)),
    };
    return shape;
}

void ppw_buckets_free(ppw_buckets *shape)
{
    ppw_id_map_clear(&shape->ids);
    ppw_id_map_clear(&shape->calls);
    g_array_unref(shape->buckets);
    g_array_unref(shape->targets);
    g_free(shape);
}

static uint32_t find_bucket(ppw_buckets *shape, uint32_t parent, uint32_t region, uint32_t site,
                            bool detail)
{
    bool by_site = detail || shape->query->by == PPW_BY_CALLSITE;
    /* Where there are details, only they go by site. */
    uint32_t subject = by_site ? shape->records->region_count +
                                     ppw_id_map_add(&shape->calls, region, site, shape->calls.count)
                               : region;
    uint32_t id = ppw_id_map_add(&shape->ids, parent, subject, shape->buckets->len);

    if (id == shape->buckets->len)
        g_array_append_vals(shape->buckets,
                            &(struct ppw_bucket){ id, parent, region, site, by_site, detail }, 1);

    struct ppw_bucket *bucket = &g_array_index(shape->buckets, struct ppw_bucket, id);

    if (bucket->site != site)
        bucket->site = PPW_NO_ID;
    return id;
}

static bool has_caller(const struct ppw_path *paths, uint32_t path)
{
    return paths[path].parent != PPW_NO_ID && paths[paths[path].parent].parent != PPW_NO_ID;
}

/* A caller's bucket has the site where it makes the call, which lies in its own source. */
static uint32_t find_callers(ppw_buckets *shape, const struct ppw_path *paths, uint32_t path)
{
    const struct ppw_site *sites = shape->records->sites;
    uint32_t bucket =
        find_bucket(shape, PPW_NO_ID, sites[paths[path].site].region, PPW_NO_ID, false);

    for (uint32_t levels = 1; has_caller(paths, path) && levels < shape->most_levels; levels++) {
        uint32_t call = paths[path].site;

        path = paths[path].parent;
        bucket = find_bucket(shape, bucket, sites[paths[path].site].region, call, false);
    }
    return bucket;
}

static struct ppw_target find_target(ppw_buckets *shape, const struct ppw_path *paths,
                                     uint32_t path)
{
    uint32_t site = paths[path].site, region = shape->records->sites[site].region;
    uint32_t parent = PPW_NO_ID;

    if (shape->kind == PPW_BUCKETS_CALLERS)
        return (struct ppw_target){ find_callers(shape, paths, path), PPW_NO_ID };
    if (shape->kind == PPW_BUCKETS_TOP_DOWN && has_caller(paths, path))
        parent = g_array_index(shape->targets, struct ppw_target, paths[path].parent).bucket;

    struct ppw_target target = { find_bucket(shape, parent, region, site, false), PPW_NO_ID };

    if (shape->query->details && shape->query->by != PPW_BY_CALLSITE)
        target.detail = find_bucket(shape, target.bucket, region, site, true);
    return target;
}

void ppw_buckets_extend(ppw_buckets *shape, const struct ppw_path *paths, uint32_t count)
{
    if (shape->kind == PPW_BUCKETS_TOP_DOWN)
        ppw_id_map_reserve(&shape->ids, count);
    for (uint32_t path = shape->targets->len; path < count; path++) {
        struct ppw_target target = find_target(shape, paths, path);

        g_array_append_val(shape->targets, target);
    }
}
