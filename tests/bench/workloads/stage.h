/* A stage for programs that play many ranks under the real recorder: PROGRAM RANKS NUMBER...
 *
 * The ranks run one after another, each on a clock that starts at the same moment and moves only
 * when the program says so. Their calls of MPI are recorded and move no data. */
#pragma once

#include <stdint.h>

extern int64_t stage_ns; /* since the start */
extern uint32_t stage_rank, stage_ranks;

/* The program's part. The sum of all ranks' results is printed. */
int64_t run_rank(const long *numbers);

struct message {
    uint32_t peer, tag;
    uint64_t bytes;
};

/* A call that takes `until_ns` returns then. */
void mpi_init(void);
void mpi_finalize(void);
/* Returns the group of the `count` ranks in a row that this one is among. */
uint32_t mpi_comm_split(uint32_t count, int64_t until_ns);
void mpi_bcast(uint32_t group, uint32_t root, uint64_t bytes, int64_t until_ns);
void mpi_allreduce(uint32_t group, int64_t until_ns);
void mpi_irecv(const struct message *message);
void mpi_isend(const struct message *message);
/* Ends the receive and the send that have each message's tag. */
void mpi_waitall(const struct message *received, unsigned count, int64_t until_ns);
