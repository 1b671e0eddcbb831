/* Times one of a program's constructs in batches, and prints the least nanoseconds that it took. */
#pragma once

#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <time.h>

#define BATCHES 20

struct construct {
    const char *name;
    void (*repeat)(long count);
};

static inline double now_ns(void)
{
    struct timespec now;

    clock_gettime(CLOCK_MONOTONIC, &now);
    return (double)now.tv_sec * 1e9 + (double)now.tv_nsec;
}

/* The arguments are a name and a batch's count; the list ends with no name. Returns an exit status.
 */
static inline int time_named(const struct construct *construct, int argc, char **argv)
{
    while (argc == 3 && construct->name && strcmp(construct->name, argv[1]) != 0)
        construct++;
    if (argc != 3 || !construct->name)
        return 2;

    long count = atol(argv[2]);
    double least = 1e18;

    for (int batch = 0; batch < BATCHES; batch++) {
        double start = now_ns();

        construct->repeat(count);

        double each = (now_ns() - start) / (double)count;

        least = each < least ? each : least;
    }
    return printf("%f\n", least) < 0;
}
