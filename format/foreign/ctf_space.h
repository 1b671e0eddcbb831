/* Which binary lay where in a traced process, and when. */
#pragma once

#include "format/foreign/ctf_records.h"
#include "format/foreign/places.h"

typedef struct ppw_ctf_space ppw_ctf_space;

/* `program`, unless NULL, stands in for a binary that is gone, and for one that is not told of. */
ppw_ctf_space *ppw_ctf_space_new(ppw_places *places, const char *program);
void ppw_ctf_space_free(ppw_ctf_space *space);

/* Both take the records of loads, build ids and unloads: as they are foreseen, and when they are
 * due. */
void ppw_ctf_space_foresee(ppw_ctf_space *space, const struct ppw_ctf_record *record);
void ppw_ctf_space_pass(ppw_ctf_space *space, const struct ppw_ctf_record *record);

uint32_t ppw_ctf_space_site(ppw_ctf_space *space, const struct ppw_ctf_record *entry);
