/* Conjugate gradients for Poisson's equation on a square: long loops in few functions. */
#include "workload.h"

#include <string.h>

#define KERNEL __attribute__((noinline))

enum {
    SIDE = 192,
    CELLS = SIDE * SIDE,
    STEPS = 50
};

static double solution[CELLS], residual[CELLS], direction[CELLS], product[CELLS];

static KERNEL void apply_laplacian(double *restrict out, const double *restrict in)
{
    for (int row = 1; row < SIDE - 1; row++)
        for (int i = row * SIDE + 1; i < (row + 1) * SIDE - 1; i++)
            out[i] = 4 * in[i] - in[i - 1] - in[i + 1] - in[i - SIDE] - in[i + SIDE];
}

static KERNEL double dot(const double *a, const double *b)
{
    double sum = 0;

    for (int i = 0; i < CELLS; i++)
        sum += a[i] * b[i];
    return sum;
}

static KERNEL void blend(double *restrict out, double kept, double added, const double *restrict in)
{
    for (int i = 0; i < CELLS; i++)
        out[i] = kept * out[i] + added * in[i];
}

static KERNEL double solve(int source)
{
    memset(solution, 0, sizeof solution);
    memset(residual, 0, sizeof residual);
    residual[source] = 1;
    memcpy(direction, residual, sizeof direction);

    double error = 1;
    for (int step = 0; step < STEPS; step++) {
        apply_laplacian(product, direction);

        double length = error / dot(direction, product), before = error;
        blend(solution, 1, length, direction);
        blend(residual, 1, -length, product);
        error = dot(residual, residual);
        blend(direction, error / before, 1, residual);
    }
    return solution[source];
}

uint64_t workload(long units, __attribute__((unused)) char **files)
{
    double sum = 0;

    for (long i = 0; i < units; i++)
        sum += solve(CELLS / 2 + 1 + (int)(i % (SIDE - 2)));
    return (uint64_t)(sum * 1e12);
}
