/* Spools that the helpers of a crew read for the packer. Each has a stand-in here, which lacks its
 * sites and passes its reads on. A helper's failure looks like damage until it is checked for. */
#pragma once

#include "format/crew/crew.h"
#include "format/pack/chunks.h"

struct ppw_sighting;

extern const struct ppw_trade ppw_spools_trade;

typedef struct ppw_far_spools ppw_far_spools;

/* Asks for the spools of every folder that has readers. It must outlive the stand-ins' use. */
ppw_far_spools *ppw_far_spools_new(const struct ppw_pack_options *options, GError **error);
void ppw_far_spools_free(ppw_far_spools *far);
G_DEFINE_AUTOPTR_CLEANUP_FUNC(ppw_far_spools, ppw_far_spools_free)
/* Gives the first failure of any helper. `far` may be NULL. */
bool ppw_far_spools_check(const ppw_far_spools *far, GError **error);

/* The next of those spools, as ppw_spool_open() gives it. */
struct ppw_spool *ppw_far_spools_take(ppw_far_spools *far, const char *path);

/* The rest are for stand-ins. */
bool ppw_far_spool_read(struct ppw_spool *spool, struct ppw_extent extent, void *bytes);

/* Lends `take` the sightings of the members whose numbers, as uint32_t, are `chosen`. Each one's
 * come in their order, but among those of others. */
void ppw_far_spools_scan(struct ppw_member *const *members, const GArray *chosen, GArray *hosts,
                         void (*take)(void *data, const struct ppw_sighting *sighting), void *data);

/* So that helpers can work ahead, the packer announces its turns and then takes them in that order:
 * a member's sites, with `thread` NULL, and each of its threads. */
void ppw_far_spool_announce(const struct ppw_member *member, const struct ppw_spool_thread *thread);
void ppw_far_spool_take_turn(struct ppw_spool *spool);
/* ppw_chunks_visit() for the thread whose turn it is. */
uint32_t ppw_far_spool_visit_chunks(struct ppw_spool *spool,
                                    const struct ppw_chunk_visitor *visitor);
