/* Messages over MPI. A rank that waits goes to sleep, where MPI's own calls would spin. */
#include "format/crew/link.h"

#include <mpi.h>
#include <stdbool.h>
#include <stdint.h>
#include <stdio.h>
#include <stdlib.h>
#include <time.h>

#define UNUSED_TAG 1
#define SPIN_NS 10000
#define NAP_SHARE 4 /* of the wait so far, by which a nap can prolong it */
#define LONGEST_NAP_NS 4000000
/* A long message may move only while both its ends are inside MPI. */
#define LONGEST_NAP_IN_TRANSFER_NS 200000

struct sending {
    struct sending *next;
    MPI_Request request;
    void *bytes;
};

static struct sending *oldest, **end = &oldest;

static int64_t now_ns(void)
{
    struct timespec now;

    clock_gettime(CLOCK_MONOTONIC, &now);
    return now.tv_sec * INT64_C(1000000000) + now.tv_nsec;
}

/* `since_ns` is 0 at the start of a wait. */
static void nap(int64_t *since_ns, bool is_in_transfer)
{
    int64_t now = now_ns(), longest = is_in_transfer ? LONGEST_NAP_IN_TRANSFER_NS : LONGEST_NAP_NS;

    *since_ns = *since_ns ? *since_ns : now;

    int64_t length = (now - *since_ns) / NAP_SHARE;

    if (now - *since_ns >= SPIN_NS)
        nanosleep(&(struct timespec){ 0, length < longest ? length : longest }, NULL);
}

static void *allocate(size_t size)
{
    void *bytes = malloc(size + 1);

    if (!bytes) {
        perror("ppwmpi");
        abort();
    }
    return bytes;
}

static bool is_done(MPI_Request *request)
{
    int flag;

    MPI_Test(request, &flag, MPI_STATUS_IGNORE);
    return flag;
}

static void release_sent(void)
{
    while (oldest && is_done(&oldest->request)) {
        struct sending *sent = oldest;

        if (!(oldest = sent->next))
            end = &oldest;
        free(sent->bytes);
        free(sent);
    }
}

static void start(int *rank, int *size)
{
    int provided;

    /* On a crowded host Open MPI would give up the processor in every call that finds nothing. */
    setenv("OMPI_MCA_mpi_yield_when_idle", "0", true);
    MPI_Init_thread(NULL, NULL, MPI_THREAD_SERIALIZED, &provided);
    MPI_Comm_rank(MPI_COMM_WORLD, rank);
    MPI_Comm_size(MPI_COMM_WORLD, size);
}

/* NOLINTBEGIN(clang-analyzer-optin.mpi.MPI-Checker): it knows MPI_Wait, but not MPI_Test. */
static void send_message(int to, void *bytes, size_t size)
{
    struct sending *sending = *end = allocate(sizeof *sending);

    *sending = (struct sending){ .bytes = bytes };
    end = &sending->next;
    MPI_Isend(bytes, (int)(size / PPW_LINK_UNIT), MPI_UINT64_T, to, 0, MPI_COMM_WORLD,
              &sending->request);
    release_sent();
}

static void *receive_message(int from, size_t *size)
{
    MPI_Status status;
    MPI_Request request;
    int has_come = 0, units;

    /* Open MPI sends its receipts only in a call that finds nothing. A rank that always has a
     * message waiting would otherwise leave the senders holding all that they have sent. */
    MPI_Iprobe(from, UNUSED_TAG, MPI_COMM_WORLD, &has_come, &status);
    for (int64_t since_ns = 0; !has_come;) {
        MPI_Iprobe(from, 0, MPI_COMM_WORLD, &has_come, &status);
        release_sent();
        if (!has_come)
            nap(&since_ns, oldest != NULL);
    }
    MPI_Get_count(&status, MPI_UINT64_T, &units);
    *size = (size_t)units * PPW_LINK_UNIT;

    void *bytes = allocate(*size);

    MPI_Irecv(bytes, units, MPI_UINT64_T, from, 0, MPI_COMM_WORLD, &request);
    for (int64_t since_ns = 0; !is_done(&request);)
        nap(&since_ns, true);
    return bytes;
}
/* NOLINTEND(clang-analyzer-optin.mpi.MPI-Checker) */

static void finish(void)
{
    for (int64_t since_ns = 0; oldest; release_sent())
        nap(&since_ns, true);
    MPI_Finalize();
}

const struct ppw_link ppw_link = { start, send_message, receive_message, finish };
