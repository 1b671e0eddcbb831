/* Prints the nanoseconds of libpshwpc's calls and of the bare system calls, on equal groups of the
 * first N software events: a start and suspend pair, the bare pair, a read, the bare read. */
#include "record/perfsuite/include/pshwpc.h"

#include <linux/perf_event.h>
#include <stdio.h>
#include <stdlib.h>
#include <sys/ioctl.h>
#include <sys/syscall.h>
#include <time.h>
#include <unistd.h>

#define BATCH 200
#define MEASURES 4

static int leader = -1;

static long perform(int measure)
{
    long long values[16];

    switch (measure) {
    case 0:
        return ps_hwpc_start() ? 1 : ps_hwpc_suspend();
    case 1:
        return ioctl(leader, PERF_EVENT_IOC_ENABLE, 0) ? 1
                                                       : ioctl(leader, PERF_EVENT_IOC_DISABLE, 0);
    case 2:
        return ps_hwpc_read(values) || *values < 0;
    default:
        return read(leader, values, sizeof values) < 0;
    }
}

static double cpu_ns(void)
{
    struct timespec now;

    clock_gettime(CLOCK_THREAD_CPUTIME_ID, &now);
    return (double)now.tv_sec * 1e9 + (double)now.tv_nsec;
}

int main(int argc, char **argv)
{
    static const int events[] = { PERF_COUNT_SW_PAGE_FAULTS, PERF_COUNT_SW_PAGE_FAULTS_MIN,
                                  PERF_COUNT_SW_PAGE_FAULTS_MAJ, PERF_COUNT_SW_TASK_CLOCK };
    double spent_ns[MEASURES] = { 0 }, batches = 0;

    if (argc != 3 || ps_hwpc_init())
        return 2;
    for (int i = 0; i < 4 && i < strtol(argv[1], NULL, 10); i++) {
        struct perf_event_attr attributes = {
            .type = PERF_TYPE_SOFTWARE,
            .size = sizeof attributes,
            .config = events[i],
            .read_format =
                PERF_FORMAT_GROUP | PERF_FORMAT_TOTAL_TIME_ENABLED | PERF_FORMAT_TOTAL_TIME_RUNNING,
            .disabled = !i,
            .exclude_kernel = 1,
            .exclude_hv = 1,
        };
        int event = (int)syscall(SYS_perf_event_open, &attributes, 0, -1, leader, 0);

        leader = i ? leader : event;
    }
    if (perform(0) || perform(1))
        return 1;
    for (double end_ns = cpu_ns() + strtod(argv[2], NULL) * 1e9; cpu_ns() < end_ns;) {
        for (int measure = 0; measure < MEASURES; measure++) {
            spent_ns[measure] -= cpu_ns();
            for (int i = 0; i < BATCH; i++)
                if (perform(measure))
                    return 1;
            spent_ns[measure] += cpu_ns();
        }
        batches++;
    }
    for (int measure = 0; measure < MEASURES; measure++)
        printf("%f ", spent_ns[measure] / batches / BATCH);
    return 0;
}
