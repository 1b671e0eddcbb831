/* Which row each call path's cost goes to. The profile and the trees differ only in this. */
#pragma once

#include "analyzer/views/runs.h"
#include "format/store/id_map.h"

/* A row to be. A parent precedes its children. */
struct ppw_bucket {
    uint32_t id, parent; /* the parent is PPW_NO_ID at the top */
    uint32_t region;
    uint32_t site; /* that all its calls share, or PPW_NO_ID */
    bool by_site;  /* other sites of the region have their own buckets */
    bool detail;
};

struct ppw_target {
    uint32_t bucket, detail; /* the detail may be PPW_NO_ID */
};

enum ppw_buckets_kind {
    PPW_BUCKETS_FLAT,
    PPW_BUCKETS_TOP_DOWN,
    PPW_BUCKETS_CALLERS, /* a path's cost also goes to every ancestor of its bucket */
};

typedef struct ppw_buckets {
    enum ppw_buckets_kind kind;
    const struct ppw_records *records;
    const struct ppw_query *query;
    uint32_t most_levels; /* of PPW_BUCKETS_CALLERS; UINT32_MAX if none are cut off */
    GArray *buckets;
    ppw_id_map ids, calls; /* of buckets, and of the regions that are told apart by site */
    GArray *targets;       /* struct ppw_target, by path */
} ppw_buckets;

ppw_buckets *ppw_buckets_new(enum ppw_buckets_kind kind, const struct ppw_records *records,
                             const struct ppw_query *query);
void ppw_buckets_free(ppw_buckets *shape);
G_DEFINE_AUTOPTR_CLEANUP_FUNC(ppw_buckets, ppw_buckets_free)

/* Finds targets for the paths that earlier calls have not seen. */
void ppw_buckets_extend(ppw_buckets *shape, const struct ppw_path *paths, uint32_t count);

/* Until the next extension. */
static inline const struct ppw_bucket *ppw_shape_bucket(const ppw_buckets *shape, uint32_t id)
{
    return &g_array_index(shape->buckets, struct ppw_bucket, id);
}
