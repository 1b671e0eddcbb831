/* Finds the source that a runtime means by a file name. It gives the name as the compiler was given
 * it, often relative to a folder that nobody recorded. */
#pragma once

#include "format/pack/catalog.h"

/* The one file in the snapshots of the catalog's modules whose path ends so; else the name itself.
 */
uint32_t ppw_named_file(struct ppw_catalog *catalog, const char *name);
