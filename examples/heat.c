/* Heat spreading over a plate, with a strip of rows for each rank.
 *
 * The first revision trades edge rows with blocking calls, and asks after every step whether the
 * plate has settled. With -DOVERLAP the rows travel while the strip's middle is computed, and it
 * asks after every twentieth step. */
#include <math.h>
#include <mpi.h>
#include <stdio.h>
#include <stdlib.h>

#define SIDE 1024
#define STEPS 100
#define SETTLED 1e-6
#define STAGE __attribute__((noinline)) static

typedef double row[SIDE + 2];

/* Rows 1 to `rows` are this rank's. The two around them are copies of its neighbours' edges. */
struct strip {
    row *now, *next;
    int first, rows;
    int above, below;
};

STAGE struct strip heat_up(int rank, int ranks)
{
    struct strip strip = { .first = SIDE * rank / ranks,
                           .above = rank > 0 ? rank - 1 : MPI_PROC_NULL,
                           .below = rank < ranks - 1 ? rank + 1 : MPI_PROC_NULL };

    strip.rows = SIDE * (rank + 1) / ranks - strip.first;
    strip.now = calloc(strip.rows + 2, sizeof(row));
    strip.next = calloc(strip.rows + 2, sizeof(row));
    if (!strip.now || !strip.next) {
        MPI_Abort(MPI_COMM_WORLD, EXIT_FAILURE);
        abort();
    }
    for (int y = 1; y <= strip.rows; y++)
        for (int x = 1; x <= SIDE; x++)
            strip.now[y][x] = ((strip.first + y) / 24 + x / 24) % 2 ? 100 : 20;
    return strip;
}

STAGE void relax(const struct strip *strip, int from, int to)
{
    row *now = strip->now;

    for (int y = from; y <= to; y++)
        for (int x = 1; x <= SIDE; x++)
            strip->next[y][x] = (now[y - 1][x] + now[y + 1][x] + now[y][x - 1] + now[y][x + 1]) / 4;
}

#ifdef OVERLAP
#define STEPS_A_CHECK 20

STAGE void advance(const struct strip *strip)
{
    MPI_Request requests[4];
    row *now = strip->now;
    int last = strip->rows;

    MPI_Irecv(now[0], SIDE + 2, MPI_DOUBLE, strip->above, 0, MPI_COMM_WORLD, &requests[0]);
    MPI_Irecv(now[last + 1], SIDE + 2, MPI_DOUBLE, strip->below, 0, MPI_COMM_WORLD, &requests[1]);
    MPI_Isend(now[1], SIDE + 2, MPI_DOUBLE, strip->above, 0, MPI_COMM_WORLD, &requests[2]);
    MPI_Isend(now[last], SIDE + 2, MPI_DOUBLE, strip->below, 0, MPI_COMM_WORLD, &requests[3]);
    relax(strip, 2, last - 1);
    MPI_Waitall(4, requests, MPI_STATUSES_IGNORE);
    relax(strip, 1, 1);
    relax(strip, last, last);
}
#else
#define STEPS_A_CHECK 1

STAGE void advance(const struct strip *strip)
{
    row *now = strip->now;
    int last = strip->rows;

    MPI_Send(now[1], SIDE + 2, MPI_DOUBLE, strip->above, 0, MPI_COMM_WORLD);
    MPI_Recv(now[last + 1], SIDE + 2, MPI_DOUBLE, strip->below, 0, MPI_COMM_WORLD,
             MPI_STATUS_IGNORE);
    MPI_Send(now[last], SIDE + 2, MPI_DOUBLE, strip->below, 0, MPI_COMM_WORLD);
    MPI_Recv(now[0], SIDE + 2, MPI_DOUBLE, strip->above, 0, MPI_COMM_WORLD, MPI_STATUS_IGNORE);
    relax(strip, 1, last);
}
#endif

STAGE double largest_change(const struct strip *strip)
{
    double largest = 0;

    for (int y = 1; y <= strip->rows; y++)
        for (int x = 1; x <= SIDE; x++) {
            double change = fabs(strip->next[y][x] - strip->now[y][x]);

            largest = change > largest ? change : largest;
        }
    MPI_Allreduce(MPI_IN_PLACE, &largest, 1, MPI_DOUBLE, MPI_MAX, MPI_COMM_WORLD);
    return largest;
}

int main(int argc, char **argv)
{
    int rank, ranks, steps = 0;
    double change = INFINITY;

    MPI_Init(&argc, &argv);
    MPI_Comm_rank(MPI_COMM_WORLD, &rank);
    MPI_Comm_size(MPI_COMM_WORLD, &ranks);

    struct strip strip = heat_up(rank, ranks);

    while (steps < STEPS && change > SETTLED) {
        row *old = strip.now;

        advance(&strip);
        if (++steps % STEPS_A_CHECK == 0)
            change = largest_change(&strip);
        strip.now = strip.next;
        strip.next = old;
    }
    if (rank == 0)
        printf("After %d steps, a step changes a point by %.9f degrees at most.\n", steps, change);
    free(strip.now);
    free(strip.next);
    return MPI_Finalize();
}
