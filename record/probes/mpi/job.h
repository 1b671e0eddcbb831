/* What the ranks of a job on several hosts do together, on a communicator of their own. */
#pragma once

#include <mpi.h>
#include <stdbool.h>
#include <stdint.h>

struct ppw_mpi_job {
    MPI_Comm communicator;
    int rank, size;
    const char *folder; /* this host's spools */
    /* For each rank, the lowest one with the same folder, which speaks for that host. */
    int *speakers;
    char *senders; /* room for a flag for each rank */
};

/* Whether every rank is recorded. All that are get the same answer, and no message is sent. */
bool ppw_mpi_roll_call(int rank, int size);

/* Collective. Sends the spools of hosts that cannot reach the meeting folder to one that can. */
void ppw_mpi_gather_spools(const struct ppw_mpi_job *job);

/* These sleep rather than spin, to leave the processors to the ranks that are busy. */
void ppw_mpi_await(MPI_Request *request);
void ppw_mpi_job_barrier(const struct ppw_mpi_job *of);

/* Opens a file in a folder, close-on-exec and for its owner alone. */
int ppw_mpi_open_in(const char *folder, const char *name, int flags);
