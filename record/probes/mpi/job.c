/* What the ranks of a job do together as MPI starts and ends. On one host, nothing. */
#include "record/probes/mpi/job.h"

#include "format/wire/hosts.h"
#include "record/module/environment.h"
#include "record/probes/mpi/shim.h"
#include "record/probes/probe.h"
#include "record/runtime/system.h"

#include <errno.h>
#include <fcntl.h>
#include <limits.h>
#include <sched.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <sys/utsname.h>
#include <unistd.h>

#define ROUND_TRIPS 24
#define NAP_US 100
#define CLOCK_TAG 1

static struct ppw_mpi_job job;

int ppw_mpi_open_in(const char *folder, const char *name, int flags)
{
    char path[PATH_MAX];
    int length = snprintf(path, sizeof path, "%s/%s", folder, name);

    return length < PATH_MAX ? open(path, flags | O_CLOEXEC | O_NOFOLLOW, 0600) : -1;
}

static void await(MPI_Request *request, bool is_urgent)
{
    int is_done = false;

    while (PMPI_Test(request, &is_done, MPI_STATUS_IGNORE) == MPI_SUCCESS && !is_done)
        if (is_urgent)
            sched_yield(); /* the other end may be waiting for this processor */
        else
            usleep(NAP_US);
}

void ppw_mpi_await(MPI_Request *request)
{
    await(request, false);
}

void ppw_mpi_job_barrier(const struct ppw_mpi_job *of)
{
    MPI_Request request;

    PMPI_Ibarrier(of->communicator, &request);
    await(&request, false);
}

static void receive(void *bytes, int size, int from, bool is_urgent)
{
    MPI_Request request;

    PMPI_Irecv(bytes, size, MPI_BYTE, from, CLOCK_TAG, job.communicator, &request);
    await(&request, is_urgent);
}

static void send_to(int rank, const void *bytes, int size)
{
    PMPI_Send(bytes, size, MPI_BYTE, rank, CLOCK_TAG, job.communicator);
}

/* One reading, where ppw_clock_mark_now() would widen the round trip with several. */
static struct ppw_clock_mark quick_mark(void)
{
    return (struct ppw_clock_mark){ ppw_counter_ticks(), ppw_clock_ns(CLOCK_MONOTONIC) };
}

static void tell_time(int speaker)
{
    struct utsname system = { 0 };

    uname(&system);
    send_to(speaker, system.nodename, sizeof system.nodename);
    for (int i = 0; i < ROUND_TRIPS; i++) {
        receive(NULL, 0, speaker, true);

        struct ppw_clock_mark now = quick_mark();

        send_to(speaker, &now, sizeof now);
    }
}

static void ask_time(void)
{
    struct ppw_clock_exchange trip = { 0 }, best = { .heard.ns = INT64_MAX };

    receive(trip.reference, sizeof trip.reference, 0, false);
    for (int i = 0; i < ROUND_TRIPS; i++) {
        trip.asked = quick_mark();
        send_to(0, NULL, 0);
        receive(&trip.answered, sizeof trip.answered, 0, true);
        trip.heard = quick_mark();
        if (trip.heard.ns - trip.asked.ns < best.heard.ns - best.asked.ns)
            best = trip;
    }

    int file = ppw_mpi_open_in(job.folder, PPW_FILE_CLOCK, O_WRONLY | O_CREAT | O_APPEND);

    if (file < 0)
        return;
    ssize_t written = write(file, &best, sizeof best);

    (void)written; /* without it, the packer states a wider bound */
    close(file);
}

static void compare_clocks(void)
{
    if (job.rank == 0) {
        for (int rank = 1; rank < job.size; rank++)
            if (job.speakers[rank] == rank)
                tell_time(rank);
    } else if (job.speakers[job.rank] == job.rank) {
        ask_time();
    }
    ppw_mpi_job_barrier(&job);
}

static void find_speakers(uint64_t *folders)
{
    struct utsname system = { 0 };
    int speaker = 0;

    uname(&system);

    uint64_t own = ppw_text_hash(job.folder, strlen(job.folder)) +
                   31 * ppw_text_hash(system.nodename, strlen(system.nodename));

    PMPI_Allgather(&own, 1, MPI_UINT64_T, folders, 1, MPI_UINT64_T, job.communicator);
    while (speaker < job.rank && folders[speaker] != own)
        speaker++;
    PMPI_Allgather(&speaker, 1, MPI_INT, job.speakers, 1, MPI_INT, job.communicator);
}

/* MPI_Finalize begins by deleting the attributes of MPI_COMM_SELF, the oldest last. So this runs
 * after the program's own such functions, for whose messages other ranks may still be waiting. */
static int end_together(MPI_Comm self, int key, void *value, void *state)
{
    int program_errno = errno;

    (void)self, (void)key, (void)value, (void)state;
    ppw_mpi_job_barrier(&job);
    compare_clocks();
    ppw_mpi_gather_spools(&job);
    PMPI_Comm_free(&job.communicator);
    free(job.speakers);
    free(job.senders);
    errno = program_errno;
    return MPI_SUCCESS;
}

static long number_in(const char *name)
{
    const char *text = name ? ppw_environment_value(environ, name) : NULL;

    return text ? strtol(text, NULL, 10) : 0;
}

static bool spans_hosts(void)
{
    const struct ppw_starter *starter = ppw_environment_starter(environ);
    long local_size = starter ? number_in(starter->local_size) : 0;
    MPI_Comm parent = MPI_COMM_NULL;

    PMPI_Comm_get_parent(&parent); /* spawned ranks would meet their parents' names */
    return job.size > 1 && parent == MPI_COMM_NULL &&
           (local_size ? local_size < job.size : number_in("SLURM_STEP_NUM_NODES") > 1);
}

static void start_together(void)
{
    uint64_t *folders = calloc((size_t)job.size, sizeof *folders);
    int key;

    job.speakers = calloc((size_t)job.size, sizeof *job.speakers);
    job.senders = calloc((size_t)job.size, 1);
    if (folders && job.speakers && job.senders && ppw_mpi_roll_call(job.rank, job.size)) {
        PMPI_Comm_dup(MPI_COMM_WORLD, &job.communicator);
        find_speakers(folders);
        compare_clocks();
        PMPI_Comm_create_keyval(MPI_COMM_NULL_COPY_FN, end_together, &key, NULL);
        PMPI_Comm_set_attr(MPI_COMM_SELF, key, NULL);
    } else {
        free(job.speakers);
        free(job.senders);
    }
    free(folders);
}

void ppw_mpi_after_init(void)
{
    int program_errno = errno;

    job.folder = ppw_probe_spool_folder();
    PMPI_Comm_rank(MPI_COMM_WORLD, &job.rank);
    PMPI_Comm_size(MPI_COMM_WORLD, &job.size);
    if (job.folder && spans_hosts())
        start_together();
    errno = program_errno;
}
