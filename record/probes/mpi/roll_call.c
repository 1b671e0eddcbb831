/* Finds out whether all ranks are recorded, through MPI's name service. A collective call would
 * hang on a rank that is not, and a message could be taken by one of its wildcard receives.
 *
 * Rank 0 publishes its name. Each rank that sees it publishes its own, and so promises to wait for
 * rank 0's verdict. One that gives up before then is simply absent. */
#include "format/wire/ticks.h"
#include "record/probes/mpi/job.h"

#include <stdio.h>
#include <stdlib.h>
#include <unistd.h>

#define SECOND INT64_C(1000000000)
#define NAME_PATIENCE_NS (2 * SECOND) /* ranks leave MPI_Init at about the same time */
#define ROLL_PATIENCE_NS (60 * SECOND)
#define VERDICT_PATIENCE_NS (3 * ROLL_PATIENCE_NS)
#define LONGEST_NAP_US 50000
#define VERDICT (-1)
#define NAME_BYTES 128

/* Open MPI's jobs can share a name server. */
static void make_name(char name[NAME_BYTES], int rank)
{
    const char *job = getenv("PMIX_NAMESPACE");

    snprintf(name, NAME_BYTES, "ppw.%.80s.%d", job ? job : "job", rank);
}

static bool publish(int rank, const char *value)
{
    char name[NAME_BYTES];

    make_name(name, rank);
    return PMPI_Publish_name(name, MPI_INFO_NULL, value) == MPI_SUCCESS;
}

/* Whether that name appears in time, and with a yes. */
static bool await_yes(int rank, int64_t patience_ns)
{
    int64_t deadline = ppw_clock_ns(CLOCK_MONOTONIC) + patience_ns;
    char name[NAME_BYTES], value[MPI_MAX_PORT_NAME + 1] = "";

    make_name(name, rank);
    for (unsigned nap_us = 200;; nap_us += nap_us < LONGEST_NAP_US ? nap_us / 2 : 0) {
        bool is_late = ppw_clock_ns(CLOCK_MONOTONIC) >= deadline;

        if (PMPI_Lookup_name(name, MPI_INFO_NULL, value) == MPI_SUCCESS && value[0])
            return value[0] == 'y';
        if (is_late)
            return false;
        usleep(nap_us);
    }
}

static bool call_roll(int size)
{
    int64_t deadline = ppw_clock_ns(CLOCK_MONOTONIC) + ROLL_PATIENCE_NS;
    bool is_whole = true;

    if (!publish(0, "yes"))
        return false;
    for (int rank = 1; rank < size && is_whole; rank++)
        is_whole = await_yes(rank, NAME_PATIENCE_NS) && ppw_clock_ns(CLOCK_MONOTONIC) < deadline;
    return publish(VERDICT, is_whole ? "yes" : "no") && is_whole;
}

static bool answer_roll(int rank)
{
    return await_yes(0, NAME_PATIENCE_NS) && publish(rank, "yes") &&
           await_yes(VERDICT, VERDICT_PATIENCE_NS);
}

bool ppw_mpi_roll_call(int rank, int size)
{
    /* Versions of the standard differ on which of these hears of a name that is not there. */
    const MPI_Comm heeded[] = { MPI_COMM_WORLD, MPI_COMM_SELF };
    MPI_Errhandler handlers[2];

    for (int i = 0; i < 2; i++) {
        PMPI_Comm_get_errhandler(heeded[i], &handlers[i]);
        PMPI_Comm_set_errhandler(heeded[i], MPI_ERRORS_RETURN);
    }

    bool is_whole = rank == 0 ? call_roll(size) : answer_roll(rank);

    for (int i = 0; i < 2; i++) {
        PMPI_Comm_set_errhandler(heeded[i], handlers[i]);
        PMPI_Errhandler_free(&handlers[i]);
    }
    return is_whole;
}
