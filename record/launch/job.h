/* This launcher's place among those that mpirun or srun started, learnt with no MPI call. */
#pragma once

#include <glib.h>
#include <stdbool.h>
#include <stdint.h>

struct ppw_job {
    uint32_t rank, size; /* 0 and 1 for a launcher on its own */
    uint32_t local_size; /* ranks on this host; `size` if the starter does not say */
    bool spans_hosts;
    char run[17]; /* the same for a job's launchers with the same output, and no others */
    char id[17];  /* and for those of them on one host */
};

/* `output` is resolved, and `as_given` is what every host was told. Fails for a job whose launchers
 * cannot recognise each other. */
bool ppw_job_find(struct ppw_job *job, const char *output, const char *as_given, GError **error);

/* A new descriptor for the standard error of the mpirun above this process, or -1. */
int ppw_job_open_launchers_stderr(void);
