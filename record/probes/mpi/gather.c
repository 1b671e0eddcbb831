/* Brings spool folders over MPI to a host that can reach the meeting folder. A host that can reach
 * it sends nothing: its launcher delivers there later, when the record is whole. */
#include "format/wire/hosts.h"
#include "format/wire/spool.h"
#include "record/probes/mpi/job.h"
#include "record/probes/probe.h"

#include <dirent.h>
#include <fcntl.h>
#include <limits.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <sys/resource.h>
#include <sys/stat.h>
#include <unistd.h>

#define BLOCK_BYTES (256 << 10)
#define GATHER_TAG 2
#define COPY_ATTEMPTS 3

enum step {
    BEGIN_FOLDER, /* with its name */
    BEGIN_FILE,   /* likewise */
    BLOCK,
    END_FILE,   /* `offset` is its size */
    END_FOLDER, /* `offset` says whether all of it was read */
};

struct packet {
    uint32_t step, size;
    uint64_t offset;
    char bytes[BLOCK_BYTES];
};

/* Untouched on one host, and so free. */
static struct packet packet;

static void send_packet(const struct ppw_mpi_job *job, int collector, enum step step,
                        uint64_t offset, size_t size)
{
    packet.step = step;
    packet.offset = offset;
    packet.size = (uint32_t)size;
    PMPI_Send(&packet, (int)(offsetof(struct packet, bytes) + size), MPI_BYTE, collector,
              GATHER_TAG, job->communicator);
}

static void send_name(const struct ppw_mpi_job *job, int collector, enum step step,
                      const char *name)
{
    memcpy(packet.bytes, name, strlen(name) + 1);
    send_packet(job, collector, step, 0, strlen(name) + 1);
}

static bool send_contents(const struct ppw_mpi_job *job, int collector, const char *name, int file)
{
    off_t offset = 0;
    ssize_t size;

    send_name(job, collector, BEGIN_FILE, name);
    for (; (size = pread(file, packet.bytes, BLOCK_BYTES, offset)) > 0; offset += size)
        if (packet.bytes[0] || memcmp(packet.bytes, packet.bytes + 1, (size_t)size - 1) != 0)
            send_packet(job, collector, BLOCK, (uint64_t)offset, (size_t)size);
    send_packet(job, collector, END_FILE, (uint64_t)offset, 0);
    return size == 0;
}

/* Other threads run on. If they define anything meanwhile, the copy's trees may name what its
 * head does not, so it is made again. */
static bool send_file(const struct ppw_mpi_job *job, int collector, const char *name)
{
    int file = ppw_mpi_open_in(job->folder, name, O_RDONLY);
    bool is_read = file >= 0, is_steady = false;

    for (int attempt = 0; is_read && !is_steady && attempt < COPY_ATTEMPTS; attempt++) {
        struct ppw_spool_head before = { 0 }, after = { 0 };

        is_read = pread(file, &before, sizeof before, 0) >= 0 &&
                  send_contents(job, collector, name, file) &&
                  pread(file, &after, sizeof after, 0) >= 0;
        is_steady = memcmp(before.tables, after.tables, sizeof before.tables) == 0;
    }
    if (file >= 0)
        close(file);
    return is_read;
}

static bool make_empty_file(const char *folder, const char *name)
{
    int file = ppw_mpi_open_in(folder, name, O_WRONLY | O_CREAT);

    return file >= 0 && close(file) == 0;
}

static void remove_file(const char *folder, const char *name)
{
    char path[PATH_MAX];

    if (snprintf(path, sizeof path, "%s/%s", folder, name) < PATH_MAX)
        unlink(path);
}

/* The manifest goes last, and makes the copy count. */
static void send_folder(const struct ppw_mpi_job *job, int collector)
{
    DIR *entries = opendir(job->folder);
    bool is_read = entries != NULL;
    int is_stored = false;
    MPI_Request request;

    remove_file(job->folder, PPW_FILE_SENT); /* by an earlier program under the same ppwrun */
    PMPI_Irecv(NULL, 0, MPI_BYTE, collector, GATHER_TAG, job->communicator, &request);
    ppw_mpi_await(&request);
    send_name(job, collector, BEGIN_FOLDER, strrchr(job->folder, '/') + 2);
    for (const struct dirent *entry; is_read && (entry = readdir(entries));)
        if (entry->d_name[0] != '.' && strcmp(entry->d_name, PPW_FILE_MANIFEST) != 0)
            is_read = send_file(job, collector, entry->d_name);
    is_read = is_read && send_file(job, collector, PPW_FILE_MANIFEST);
    send_packet(job, collector, END_FOLDER, is_read, 0);
    PMPI_Recv(&is_stored, 1, MPI_INT, collector, GATHER_TAG, job->communicator, MPI_STATUS_IGNORE);
    if (is_stored)
        make_empty_file(job->folder, PPW_FILE_SENT);
    if (entries)
        closedir(entries);
}

/* Past the limit, a write would raise SIGXFSZ in the program. */
static bool may_reach(uint64_t size)
{
    struct rlimit limit;

    return getrlimit(RLIMIT_FSIZE, &limit) == 0 && size <= limit.rlim_cur;
}

struct arrival {
    const char *meeting;
    char folder[PATH_MAX];
    int file;
};

static bool store_packet(struct arrival *arrival)
{
    switch ((enum step)packet.step) {
    case BEGIN_FOLDER:
        if (snprintf(arrival->folder, PATH_MAX, "%s/%.*s", arrival->meeting, NAME_MAX,
                     packet.bytes) >= PATH_MAX)
            return false;
        mkdir(arrival->folder, 0700);
        remove_file(arrival->folder, PPW_FILE_MANIFEST);
        return make_empty_file(arrival->folder, PPW_FILE_GATHERED);
    case BEGIN_FILE:
        if (arrival->file >= 0)
            close(arrival->file);
        arrival->file =
            ppw_mpi_open_in(arrival->folder, packet.bytes, O_WRONLY | O_CREAT | O_TRUNC);
        return arrival->file >= 0;
    case BLOCK:
        return may_reach(packet.offset + packet.size) &&
               pwrite(arrival->file, packet.bytes, packet.size, (off_t)packet.offset) ==
                   packet.size;
    case END_FILE:
        return may_reach(packet.offset) && ftruncate(arrival->file, (off_t)packet.offset) == 0 &&
               fdatasync(arrival->file) == 0;
    case END_FOLDER:
        break;
    }
    return packet.offset;
}

/* After a failure it still takes every packet, and the sender keeps its folder. */
static void receive_folder(const struct ppw_mpi_job *job, int speaker, const char *meeting)
{
    struct arrival arrival = { .meeting = meeting, .file = -1 };
    int is_stored = true;

    PMPI_Send(NULL, 0, MPI_BYTE, speaker, GATHER_TAG, job->communicator);
    do {
        PMPI_Recv(&packet, sizeof packet, MPI_BYTE, speaker, GATHER_TAG, job->communicator,
                  MPI_STATUS_IGNORE);
        is_stored = is_stored && store_packet(&arrival);
    } while (packet.step != END_FOLDER);
    if (arrival.file >= 0)
        close(arrival.file);
    if (!is_stored && arrival.folder[0])
        remove_file(arrival.folder, PPW_FILE_MANIFEST);
    PMPI_Send(&is_stored, 1, MPI_INT, speaker, GATHER_TAG, job->communicator);
}

static bool has_file(const char *folder, const char *name)
{
    int file = ppw_mpi_open_in(folder, name, O_RDONLY);

    return file >= 0 && close(file) == 0;
}

/* Leaves `meeting` empty if this host is cut off from it. */
static void find_meeting(const char *folder, char meeting[PATH_MAX])
{
    int file = ppw_mpi_open_in(folder, PPW_FILE_MEETING, O_RDONLY);
    ssize_t length = file >= 0 ? read(file, meeting, PATH_MAX - 1) : 0;

    meeting[length > 0 && !has_file(folder, PPW_FILE_CUT_OFF) ? length : 0] = '\0';
    if (file >= 0)
        close(file);
}

/* The collector leaves a sign in its meeting folder. A host that cannot see it in its own has a
 * different disk there. */
static bool must_send(const struct ppw_mpi_job *job, int collector, const char *meeting)
{
    char sign[64] = "";

    if (job->rank == collector) {
        snprintf(sign, sizeof sign, "collector-%lld", (long long)ppw_clock_ns(CLOCK_REALTIME));
        mkdir(meeting, 0700);
        if (!make_empty_file(meeting, sign))
            sign[0] = '\0';
    }
    PMPI_Bcast(sign, sizeof sign, MPI_CHAR, collector, job->communicator);
    return job->speakers[job->rank] == job->rank && sign[0] &&
           !(meeting[0] && has_file(meeting, sign));
}

static void collect(const struct ppw_mpi_job *job, int collector, const char *meeting,
                    const char *senders)
{
    bool is_leaving = senders[job->speakers[job->rank]];

    if (is_leaving)
        ppw_probe_look_finished(true);
    ppw_mpi_job_barrier(job);
    if (senders[job->rank])
        send_folder(job, collector);
    for (int rank = 0; job->rank == collector && rank < job->size; rank++)
        if (senders[rank])
            receive_folder(job, rank, meeting);
    ppw_mpi_job_barrier(job);
    if (is_leaving)
        ppw_probe_look_finished(false);
}

void ppw_mpi_gather_spools(const struct ppw_mpi_job *job)
{
    char meeting[PATH_MAX] = "";
    int collector;

    if (job->speakers[job->rank] == job->rank && !has_file(job->folder, PPW_FILE_LATER))
        find_meeting(job->folder, meeting);

    int offer = meeting[0] ? job->rank : job->size;

    PMPI_Allreduce(&offer, &collector, 1, MPI_INT, MPI_MIN, job->communicator);
    if (collector >= job->size)
        return;

    char is_sender = (char)must_send(job, collector, meeting);

    PMPI_Allgather(&is_sender, 1, MPI_CHAR, job->senders, 1, MPI_CHAR, job->communicator);
    if (memchr(job->senders, true, (size_t)job->size))
        collect(job, collector, meeting, job->senders);
}
