/* Takes what ppwcc embedded in the program into the store: sources, and how they were built. */
#pragma once

#include "format/pack/catalog.h"

void ppw_provenance_write(struct ppw_catalog *catalog, const char *executable);
