/* This launcher's place among those that mpirun or srun started, learnt with no MPI call. */
#pragma once

#include <glib.h>
#include <stdbool.h>
#include <stdint.h>

struct ppw_job {
    uint32_t rank, size; /* 0 and 1 for a launcher on its own */
    char id[17];         /* the same for a job's launchers with the same output, and no others */
};

/* Fails for a job that spans hosts, or whose launchers cannot recognise each other. */
bool ppw_job_find(struct ppw_job *job, const char *output, GError **error);
