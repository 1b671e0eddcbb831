/* Clusters points with k-means, on the number of threads given as the argument.
 *
 * As it stands, every thread adds each of its points to sums that all share, under a lock.
 * With -DPRIVATE_SUMS, each thread keeps sums of its own and takes the lock once a round.
 * Both print the same answer. Only one of them gains from more threads. */
#include <pthread.h>
#include <stdint.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>

enum {
    POINTS = 200000,
    DIMENSIONS = 4,
    CLUSTERS = 16,
    ROUNDS = 16,
    MAX_THREADS = 256
};

/* An inlined function has no row of its own in a profile. */
#define STEP __attribute__((noinline))

/* Whole numbers add up to the same sum in any order. */
struct point {
    int32_t at[DIMENSIONS];
};

struct sum {
    int64_t of[DIMENSIONS], points;
};

struct worker {
    pthread_t thread;
    int first, last; /* its share of the points */
};

static struct point points[POINTS], centres[CLUSTERS];
static uint8_t cluster_of[POINTS];
static struct sum sums[CLUSTERS];
static pthread_mutex_t sums_lock = PTHREAD_MUTEX_INITIALIZER;
static pthread_barrier_t all_here;

static STEP void scatter_points(void)
{
    uint64_t state = 1;

    for (int i = 0; i < POINTS; i++)
        for (int d = 0; d < DIMENSIONS; d++) {
            state = state * 6364136223846793005u + 1442695040888963407u;
            points[i].at[d] = (int32_t)(state >> 54) + (i >> d & 1) * 1500;
        }
    memcpy(centres, points, sizeof centres);
}

static STEP void assign_points(int first, int last)
{
    for (int i = first; i < last; i++) {
        int32_t nearest = INT32_MAX;

        for (int c = 0; c < CLUSTERS; c++) {
            int32_t distance = 0;

            for (int d = 0; d < DIMENSIONS; d++) {
                int32_t step = points[i].at[d] - centres[c].at[d];

                distance += step * step;
            }
            if (distance < nearest) {
                nearest = distance;
                cluster_of[i] = c;
            }
        }
    }
}

static void add_point(struct sum *sum, const struct point *point)
{
    for (int d = 0; d < DIMENSIONS; d++)
        sum->of[d] += point->at[d];
    sum->points++;
}

#ifndef PRIVATE_SUMS

static STEP void sum_clusters(int first, int last)
{
    for (int i = first; i < last; i++) {
        pthread_mutex_lock(&sums_lock);
        add_point(&sums[cluster_of[i]], &points[i]);
        pthread_mutex_unlock(&sums_lock);
    }
}

#else

static STEP void sum_clusters(int first, int last)
{
    struct sum own[CLUSTERS] = { 0 };

    for (int i = first; i < last; i++)
        add_point(&own[cluster_of[i]], &points[i]);

    pthread_mutex_lock(&sums_lock);
    for (int c = 0; c < CLUSTERS; c++) {
        for (int d = 0; d < DIMENSIONS; d++)
            sums[c].of[d] += own[c].of[d];
        sums[c].points += own[c].points;
    }
    pthread_mutex_unlock(&sums_lock);
}

#endif

static STEP void move_centres(void)
{
    for (int c = 0; c < CLUSTERS; c++)
        for (int d = 0; d < DIMENSIONS && sums[c].points; d++)
            centres[c].at[d] = (int32_t)(sums[c].of[d] / sums[c].points);
    memset(sums, 0, sizeof sums);
}

static void *run_rounds(void *argument)
{
    const struct worker *worker = argument;

    for (int round = 0; round < ROUNDS; round++) {
        assign_points(worker->first, worker->last);
        sum_clusters(worker->first, worker->last);
        pthread_barrier_wait(&all_here);
        if (worker->first == 0)
            move_centres();
        pthread_barrier_wait(&all_here);
    }
    return NULL;
}

int main(int argc, char **argv)
{
    static struct worker workers[MAX_THREADS];
    int threads = argc == 2 ? atoi(argv[1]) : 0;

    if (threads < 1 || threads > MAX_THREADS) {
        fprintf(stderr, "usage: kmeans THREADS (1 to %d)\n", MAX_THREADS);
        return 2;
    }
    scatter_points();
    pthread_barrier_init(&all_here, NULL, threads);
    for (int t = 0; t < threads; t++) {
        workers[t].first = POINTS * t / threads;
        workers[t].last = POINTS * (t + 1) / threads;
        if (pthread_create(&workers[t].thread, NULL, run_rounds, &workers[t]) != 0) {
            fprintf(stderr, "kmeans: cannot start thread %d\n", t + 1);
            return 1;
        }
    }
    for (int t = 0; t < threads; t++)
        pthread_join(workers[t].thread, NULL);
    for (int c = 0; c < CLUSTERS; c++)
        for (int d = 0; d < DIMENSIONS; d++)
            printf("%5d%c", centres[c].at[d], d + 1 < DIMENSIONS ? ' ' : '\n');
    return 0;
}
