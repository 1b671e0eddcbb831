/* MPI-IO. */
#include "record/probes/mpi/requests.h"

static struct ppw_mpi_handles files;

static struct ppw_mpi_scope file_of(const struct ppw_mpi_call *call)
{
    return ppw_mpi_scope_get(&files, (uintptr_t)PPW_MPI_ARG(MPI_File, call, 0));
}

int ppw_mpi_open_file(struct ppw_mpi_call *call)
{
    struct ppw_mpi_scope parent = ppw_mpi_communicator_scope(PPW_MPI_ARG(MPI_Comm, call, 0));
    const char *path = PPW_MPI_ARG(char *, call, 1);

    ppw_mpi_note_meeting(call, parent.context, PPW_COLLECTIVE_ALL_TO_ALL);

    int result = ppw_mpi_real_with_helpers(call);
    struct ppw_mpi_scope *file =
        result == MPI_SUCCESS && ppw_mpi.is_tracing
            ? ppw_mpi_scope_add(&files, (uintptr_t)*PPW_MPI_LAST(MPI_File *, call), &parent, "file")
            : NULL;

    if (file) {
        file->file = ppw_probe_string(path);
        ppw_probe_event(&call->operation, PPW_EVENT_IO, &file->file, 1, path);
    }
    return result;
}

int ppw_mpi_close_file(struct ppw_mpi_call *call)
{
    const MPI_File *file = PPW_MPI_ARG(MPI_File *, call, 0);

    if (file)
        ppw_mpi_scope_end(call, &files, (uintptr_t)*file);
    return ppw_mpi_real(call);
}

void ppw_mpi_note_io(const struct ppw_mpi_call *call, const struct ppw_mpi_work *work,
                     uint64_t bytes)
{
    bool is_read = work->kind == PPW_MPI_WORK_READ;
    const uint64_t args[] = { work->file.id, is_read ? bytes : 0, is_read ? 0 : bytes };

    ppw_probe_event(&call->operation, PPW_EVENT_IO, args, PPW_LENGTH(args), NULL);
}

static int move(struct ppw_mpi_call *call, enum ppw_mpi_work_kind kind, bool is_collective)
{
    struct ppw_mpi_scope file = file_of(call);
    struct ppw_mpi_work work = { .kind = file.context.members ? kind : PPW_MPI_WORK_NONE,
                                 .context = file.context,
                                 .file = { file.file, is_collective } };
    bool setting = ppw_probe_create_helpers(true);
    int result = ppw_mpi_launch(call, ppw_mpi_form(call), &work);

    ppw_probe_create_helpers(setting);
    return result;
}

int ppw_mpi_read(struct ppw_mpi_call *call)
{
    return move(call, PPW_MPI_WORK_READ, false);
}

int ppw_mpi_write(struct ppw_mpi_call *call)
{
    return move(call, PPW_MPI_WORK_WRITE, false);
}

int ppw_mpi_read_all(struct ppw_mpi_call *call)
{
    return move(call, PPW_MPI_WORK_READ, true);
}

int ppw_mpi_write_all(struct ppw_mpi_call *call)
{
    return move(call, PPW_MPI_WORK_WRITE, true);
}

/* The bytes are known at the split collective's end. */
int ppw_mpi_begin_split(struct ppw_mpi_call *call)
{
    ppw_mpi_note_meeting(call, file_of(call).context, PPW_COLLECTIVE_ALL_TO_ALL);
    return ppw_mpi_real_with_helpers(call);
}
