/* A run's time, which some imported files do not give. Their runs store 0 for it. */
#pragma once

#include "viz/table.h"

#include <math.h>

/* NAN for that 0. */
static inline double ppw_known_wall(double wall_ns)
{
    return wall_ns > 0 ? wall_ns : NAN;
}

/* Null for that 0. */
static inline struct ppw_cell ppw_wall_cell(int64_t wall_ns)
{
    return wall_ns ? ppw_duration(wall_ns) : ppw_text(NULL);
}
