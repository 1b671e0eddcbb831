/* constructs NAME COUNT: repeats one construct, and prints the least nanoseconds that it took. */
#include "batches.h"

#include <fcntl.h>
#include <pthread.h>
#include <unistd.h>

static void *volatile sink;

static void mutex(long count)
{
    static pthread_mutex_t lock = PTHREAD_MUTEX_INITIALIZER;

    while (count--) {
        pthread_mutex_lock(&lock);
        pthread_mutex_unlock(&lock);
    }
}

static void region(long count)
{
    while (count--) {
#pragma omp parallel num_threads(1)
        sink = NULL;
    }
}

static void task(long count)
{
#pragma omp parallel num_threads(1)
    while (count--) {
#pragma omp task
        sink = NULL;
    }
}

static void critical(long count)
{
#pragma omp parallel num_threads(1)
    while (count--) {
#pragma omp critical
        sink = NULL;
    }
}

static void allocation(long count)
{
    while (count--) {
        sink = malloc(64);
        free(sink);
    }
}

static void writing(long count)
{
    int file = open("/dev/null", O_WRONLY);

    while (count-- && write(file, "", 1) == 1)
        continue;
    close(file);
}

int main(int argc, char **argv)
{
    static const struct construct constructs[] = {
        { "mutex", mutex },       { "region", region }, { "task", task }, { "critical", critical },
        { "malloc", allocation }, { "write", writing }, { NULL, NULL }
    };

    return time_named(constructs, argc, argv);
}
