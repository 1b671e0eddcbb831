/* messages PATTERN ROUNDS: each rank makes MPI calls in a loop, and rank 0 prints their number. */
#include <mpi.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>

static int next, previous;
static double out[64], in[64];

/* Each returns the number of calls that it made. */
static int exchange(long round)
{
    MPI_Request requests[2];

    MPI_Irecv(in, 64, MPI_DOUBLE, previous, 0, MPI_COMM_WORLD, &requests[0]);
    MPI_Isend(out, 1 + (int)(round % 8), MPI_DOUBLE, next, 0, MPI_COMM_WORLD, &requests[1]);
    MPI_Waitall(2, requests, MPI_STATUSES_IGNORE);
    return 3;
}

static int blocking(long round)
{
    MPI_Request request;

    MPI_Irecv(in, 64, MPI_DOUBLE, MPI_ANY_SOURCE, 0, MPI_COMM_WORLD, &request);
    MPI_Send(out, 1 + (int)(round % 8), MPI_DOUBLE, next, 0, MPI_COMM_WORLD);
    MPI_Wait(&request, MPI_STATUS_IGNORE);
    return 3;
}

static int collective(long round)
{
    MPI_Allreduce(out, in, 1 + (int)(round % 8), MPI_DOUBLE, MPI_SUM, MPI_COMM_WORLD);
    return 1;
}

static int poll(long round)
{
    int has_arrived;

    MPI_Iprobe(MPI_ANY_SOURCE, (int)(round % 8), MPI_COMM_WORLD, &has_arrived, MPI_STATUS_IGNORE);
    return 1;
}

int main(int argc, char **argv)
{
    if (argc != 3)
        return 2;

    int (*pattern)(long) = !strcmp(argv[1], "exchange")     ? exchange
                           : !strcmp(argv[1], "blocking")   ? blocking
                           : !strcmp(argv[1], "collective") ? collective
                                                            : poll;
    long rounds = strtol(argv[2], NULL, 10), calls = 0;
    int rank, size;

    MPI_Init(&argc, &argv);
    MPI_Comm_rank(MPI_COMM_WORLD, &rank);
    MPI_Comm_size(MPI_COMM_WORLD, &size);
    next = (rank + 1) % size;
    previous = (rank + size - 1) % size;
    for (long round = 0; round < rounds; round++)
        calls += pattern(round);
    if (rank == 0)
        printf("calls %ld\n", calls);
    return MPI_Finalize();
}
