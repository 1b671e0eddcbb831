/* What --heap and --io recorded. The member has its sites by now. */
#pragma once

#include "format/pack/catalog.h"
#include "format/pack/roster.h"

void ppw_resources_write_heap(struct ppw_catalog *catalog, const struct ppw_member *member,
                              uint32_t process);
/* `counters` are the location's struct ppw_spool_counter. */
void ppw_resources_write_files(ppw_writer *writer, const struct ppw_member *member,
                               uint32_t location, const GArray *counters);
/* Says which of the two the members recorded. */
void ppw_resources_write_facts(ppw_writer *writer, const GPtrArray *members);
