/* PROGRAM UNITS [FILE...]: runs a workload, and prints its checksum and its peak memory in KiB. */
#include "workload.h"

#include <inttypes.h>
#include <stdio.h>
#include <stdlib.h>

/* getrusage() would report the peak of whatever ran before exec, if that was higher. */
static long peak_kib(void)
{
    FILE *status = fopen("/proc/self/status", "r");
    char line[256];
    long peak = -1;

    while (status && fgets(line, sizeof line, status))
        sscanf(line, "VmHWM: %ld", &peak);
    if (status)
        fclose(status);
    return peak;
}

int main(int argc, char **argv)
{
    if (argc < 2)
        return 2;

    uint64_t checksum = workload(atol(argv[1]), argv + 2);
    printf("%" PRIx64 " %ld\n", checksum, peak_kib());
    return 0;
}
