/* Built without hooks. It takes the place of the clock, of mpirun and of MPI's shim. */
#include "tests/bench/workloads/stage_lane.h"

#include "record/probes/probe.h"

#include <fcntl.h>
#include <glob.h>
#include <inttypes.h>
#include <stdio.h>
#include <stdlib.h>
#include <sys/mman.h>
#include <sys/syscall.h>
#include <sys/wait.h>
#include <unistd.h>

#define RANKS_A_HOST 128
#define MOST_NUMBERS 4
#define HIGHEST_DESCRIPTOR 1024
#define CALL_NS 200
#define INIT_NS 100000

#define BEGIN(name, class)                                                              \
    static const struct ppw_label label = PPW_LABEL(name, PPW_REGION_OPERATION, class); \
    struct ppw_operation operation;                                                     \
    ppw_probe_begin(&operation, &label, PPW_RETURN_SLOT)

int64_t stage_ns, stage_origin_ns;
struct ppw_lane *stage_lane;
uint32_t stage_rank, stage_ranks;

/* The recorder reads this under PPW_SYSTEM_CLOCK=1, amid hooks and before any constructor. */
int stage_clock(clockid_t clock, struct timespec *now) __asm__("clock_gettime");

int stage_clock(clockid_t clock, struct timespec *now)
{
    static struct timespec origins[CLOCK_MONOTONIC + 1];
    int64_t ns = stage_ns;

    *now = (struct timespec){ 0 };
    if (clock == CLOCK_REALTIME || clock == CLOCK_MONOTONIC) {
        if (!origins[clock].tv_sec)
            syscall(SYS_clock_gettime, clock, &origins[clock]);
        *now = origins[clock];
    }
    now->tv_nsec += ns; /* it only sums the two fields */
    return 0;
}

static void returns(struct ppw_operation *operation, int64_t until_ns)
{
    stage_ns = until_ns > stage_ns + CALL_NS ? until_ns : stage_ns + CALL_NS;
    ppw_probe_returned(operation);
}

static void collective(struct ppw_operation *operation, enum ppw_collective kind, uint32_t group,
                       uint32_t root_plus_one, uint64_t bytes, int64_t until_ns)
{
    const uint64_t args[] = { kind, group, root_plus_one, bytes, bytes };

    ppw_probe_event(operation, PPW_EVENT_COLLECTIVE, args, PPW_LENGTH(args), NULL);
    returns(operation, until_ns);
    ppw_probe_end(operation);
}

/* The recorder's one descriptor is the process's highest. */
static int spool_descriptor(void)
{
    int descriptor = HIGHEST_DESCRIPTOR;

    while (descriptor > 0 && fcntl(descriptor, F_GETFD) < 0)
        descriptor--;
    return descriptor;
}

void mpi_init(void)
{
    char host[32];
    BEGIN("MPI_Init", PPW_CLASS_GLOBAL_SYNC);

    snprintf(host, sizeof host, "host%04u", stage_rank / RANKS_A_HOST);
    ((struct ppw_spool_head *)operation.spool)->host = ppw_probe_string(host);
    stage_lane = mmap(NULL, sizeof *stage_lane, PROT_READ | PROT_WRITE, MAP_SHARED,
                      spool_descriptor(), (off_t)operation.spool->lanes);
    stage_origin_ns = (int64_t)operation.ticks - stage_ns;
    ppw_probe_rank(stage_rank, stage_ranks);
    returns(&operation, INIT_NS);
    ppw_probe_end(&operation);
}

void mpi_finalize(void)
{
    BEGIN("MPI_Finalize", PPW_CLASS_GLOBAL_SYNC);
    returns(&operation, 0);
    ppw_probe_end(&operation);
}

uint32_t mpi_comm_split(uint32_t count, int64_t until_ns)
{
    uint32_t *nodes = calloc(count, sizeof *nodes), first = stage_rank / count * count, members = 0;
    BEGIN("MPI_Comm_split", PPW_CLASS_GLOBAL_SYNC);

    for (; members < count && first + members < stage_ranks; members++)
        nodes[members] = first + members;

    uint32_t group = ppw_probe_group(1, nodes, members, "row");

    free(nodes);
    collective(&operation, PPW_COLLECTIVE_ALL_TO_ALL, 0, 0, 0, until_ns);
    return group;
}

void mpi_bcast(uint32_t group, uint32_t root, uint64_t bytes, int64_t until_ns)
{
    BEGIN("MPI_Bcast", PPW_CLASS_GLOBAL_SYNC);
    collective(&operation, PPW_COLLECTIVE_ONE_TO_ALL, group, root + 1, bytes, until_ns);
}

void mpi_allreduce(uint32_t group, int64_t until_ns)
{
    BEGIN("MPI_Allreduce", PPW_CLASS_GLOBAL_SYNC);
    collective(&operation, PPW_COLLECTIVE_ALL_TO_ALL, group, 0, sizeof(double), until_ns);
}

static void note(const struct ppw_operation *operation, enum ppw_transfer kind,
                 const struct message *message)
{
    bool is_send = kind == PPW_TRANSFER_SEND || kind == PPW_TRANSFER_COMPLETE;
    struct ppw_probe_transfer transfer = { .kind = kind,
                                           .request = 1 + 2 * message->tag + is_send };

    if (kind == PPW_TRANSFER_SEND || kind == PPW_TRANSFER_RECEIVE) {
        transfer.peer = message->peer;
        transfer.bytes = message->bytes;
        transfer.tag = message->tag;
    }
    ppw_probe_transfer(operation, &transfer);
}

void mpi_irecv(const struct message *message)
{
    BEGIN("MPI_Irecv", PPW_CLASS_INBOUND);
    note(&operation, PPW_TRANSFER_POST, message);
    returns(&operation, 0);
    ppw_probe_end(&operation);
}

void mpi_isend(const struct message *message)
{
    BEGIN("MPI_Isend", PPW_CLASS_OUTBOUND);
    note(&operation, PPW_TRANSFER_SEND, message);
    returns(&operation, 0);
    ppw_probe_end(&operation);
}

void mpi_waitall(const struct message *received, unsigned count, int64_t until_ns)
{
    BEGIN("MPI_Waitall", PPW_CLASS_PEER_SYNC);
    returns(&operation, until_ns);
    for (unsigned i = 0; i < count; i++) {
        note(&operation, PPW_TRANSFER_RECEIVE, &received[i]);
        note(&operation, PPW_TRANSFER_COMPLETE, &received[i]);
    }
    ppw_probe_end(&operation);
}

/* The process that starts the ranks is no part of the run. */
static bool remove_own_spool(void)
{
    char pattern[4096];
    glob_t found;

    snprintf(pattern, sizeof pattern, "%s/%d-*", ppw_probe_spool_folder(), getpid());
    return glob(pattern, 0, NULL, &found) == 0 && unlink(found.gl_pathv[0]) == 0;
}

int main(int argc, char **argv)
{
    int64_t *sum =
        mmap(NULL, sizeof *sum, PROT_READ | PROT_WRITE, MAP_SHARED | MAP_ANONYMOUS, -1, 0);
    long numbers[MOST_NUMBERS] = { 0 };

    if (argc < 2 || argc > 2 + MOST_NUMBERS || !ppw_probe_spool_folder() || !remove_own_spool())
        return EXIT_FAILURE;
    stage_ranks = (uint32_t)strtoul(argv[1], NULL, 10);
    for (int i = 2; i < argc; i++)
        numbers[i - 2] = strtol(argv[i], NULL, 10);
    for (int status; stage_rank < stage_ranks; stage_rank++) {
        stage_ns = stage_rank; /* a spool's name has the time, since a pid may come again */
        if (fork() == 0) {
            *sum += run_rank(numbers);
            return EXIT_SUCCESS;
        }
        if (wait(&status) < 0 || status)
            return EXIT_FAILURE;
    }
    printf("%" PRId64 "\n", *sum);
    return EXIT_SUCCESS;
}
