/* Says how the run's parallel runtimes were recorded, and which of them were not. */
#pragma once

#include "format/pack/catalog.h"

/* The catalog holds all of the members' regions. */
void ppw_runtimes_describe(struct ppw_catalog *catalog, const GPtrArray *members);
