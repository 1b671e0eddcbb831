/* Seeded noise for tests of statistics. */
#pragma once

#include <glib.h>
#include <math.h>

/* By Box and Muller's method. */
static inline double draw_normal(GRand *random)
{
    double radius = sqrt(-2 * log(1 - g_rand_double(random)));

    return radius * cos(2 * G_PI * g_rand_double(random));
}
