/* constructs NAME COUNT: repeats one construct, and prints the least nanoseconds that it took. */
#include <fcntl.h>
#include <pthread.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <time.h>
#include <unistd.h>

#define BATCHES 20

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

static double now_ns(void)
{
    struct timespec now;

    clock_gettime(CLOCK_MONOTONIC, &now);
    return (double)now.tv_sec * 1e9 + (double)now.tv_nsec;
}

int main(int argc, char **argv)
{
    static const struct {
        const char *name;
        void (*repeat)(long count);
    } constructs[] = { { "mutex", mutex },       { "region", region },     { "task", task },
                       { "critical", critical }, { "malloc", allocation }, { "write", writing } };

    for (size_t i = 0; argc == 3 && i < sizeof constructs / sizeof *constructs; i++) {
        long count = atol(argv[2]);
        double least = 1e18;

        if (strcmp(argv[1], constructs[i].name) != 0)
            continue;
        for (int batch = 0; batch < BATCHES; batch++) {
            double start = now_ns();

            constructs[i].repeat(count);

            double each = (now_ns() - start) / (double)count;

            least = each < least ? each : least;
        }
        return printf("%f\n", least) < 0;
    }
    return 2;
}
