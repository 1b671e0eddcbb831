/* shapes NAME COUNT: programs whose records are lopsided, each in a way of its own. */
#include <ppw.h>
#include <pthread.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>

#define KEPT __attribute__((noinline))
#define THREADS_AT_ONCE 8
#define DESCENTS 10

static _Thread_local volatile long sink;
static pthread_mutex_t ledger = PTHREAD_MUTEX_INITIALIZER;

KEPT static void work(long turns)
{
    while (turns--)
        sink += turns;
}

static void parse_term(long depth);

/* NOLINTBEGIN(misc-no-recursion) */
KEPT static void parse_sum(long depth)
{
    if (depth)
        parse_term(depth - 1);
    work(depth % 50);
}

KEPT static void parse_call(long depth)
{
    work(20);
    parse_sum(depth);
    sink++;
}

KEPT static void parse_term(long depth)
{
    (depth % 3 ? parse_sum : parse_call)(depth);
    sink++;
}
/* NOLINTEND(misc-no-recursion) */

KEPT static void *serve(void *request)
{
    for (int i = 0; i < 10; i++)
        work(100 + *(long *)request % 300);
    pthread_mutex_lock(&ledger);
    work(2000);
    pthread_mutex_unlock(&ledger);
    return NULL;
}

static void start_threads(long count)
{
    for (long first = 0; first < count; first += THREADS_AT_ONCE) {
        pthread_t threads[THREADS_AT_ONCE];

        for (int i = 0; i < THREADS_AT_ONCE; i++)
            if (pthread_create(&threads[i], NULL, serve, &first))
                abort();
        for (int i = 0; i < THREADS_AT_ONCE; i++)
            pthread_join(threads[i], NULL);
    }
}

/* Every phase and mark has a name of its own. */
static void name_phases(long count)
{
    for (long step = 0; step < count; step++) {
        char phase[64], mark[64];

        snprintf(phase, sizeof phase, "step %ld, \"level\" %ld", step, step % 7);
        snprintf(mark, sizeof mark, "résidu < %ld", count - step);
        ppw_phase_begin(phase);
        for (int i = 0; i < 5; i++)
            work(100 + step % 400);
        ppw_counter_add("cells", step);
        ppw_mark(mark);
        ppw_phase_end(phase);
    }
}

int main(int argc, char **argv)
{
    if (argc != 3)
        return 2;

    long count = atol(argv[2]);

    if (!strcmp(argv[1], "threads"))
        start_threads(count);
    else if (!strcmp(argv[1], "phases"))
        name_phases(count);
    else
        for (int i = 0; i < DESCENTS; i++)
            parse_sum(count);
    return 0;
}
