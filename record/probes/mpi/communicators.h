/* What a shim knows of communicators, and of the windows and files that are made on them. */
#pragma once

#include "record/probes/mpi/handles.h"

#define PPW_MPI_NO_NODE UINT32_MAX

/* The processes of a communicator, as world ranks. Equal ones are shared, and never freed. */
struct ppw_mpi_members {
    int rank, size;
    int peer_count; /* `size`, or that of an inter-communicator's remote group */
    bool is_inter, has_strangers;
    uint64_t hash;         /* the same in all of them */
    const uint32_t *peers; /* within `nodes`; NULL for the world itself */
    uint32_t nodes[];      /* both groups, in the same order in all of them */
};

/* A value that stays good after the program has freed the handle. */
struct ppw_mpi_context {
    const struct ppw_mpi_members *members; /* NULL for a handle that is not valid */
    uint32_t group;                        /* for events */
    uint32_t name;                         /* 1 + a string of the spool, or 0 */
};

enum ppw_mpi_way {
    PPW_MPI_INWARDS,
    PPW_MPI_OUTWARDS
};

/* What is kept under a handle. */
struct ppw_mpi_scope {
    struct ppw_mpi_context context;
    uint64_t identity; /* the same in all members, and never used again */
    const char *kind;  /* until it is first used, and so becomes a group of the run */
    uint64_t file;     /* for an open file */
    /* By enum ppw_mpi_way: a topology's neighbours once they are known, or the peers of a window's
     * latest epochs. */
    const struct ppw_mpi_peers *peers[2];
};

void ppw_mpi_communicators_start(int world_size);

extern __attribute__((visibility("hidden"))) struct ppw_mpi_members ppw_mpi_world;
extern __attribute__((visibility("hidden"))) uint32_t ppw_mpi_world_name;

struct ppw_mpi_scope ppw_mpi_communicator_scope(MPI_Comm communicator);

static inline struct ppw_mpi_context ppw_mpi_communicator(MPI_Comm communicator)
{
    return communicator == MPI_COMM_WORLD
               ? (struct ppw_mpi_context){ &ppw_mpi_world, 0, ppw_mpi_world_name }
               : ppw_mpi_communicator_scope(communicator).context;
}

/* Keeps a window or file that all of `parent` have just made. NULL if memory is short. */
struct ppw_mpi_scope *ppw_mpi_scope_add(struct ppw_mpi_handles *table, uintptr_t handle,
                                        const struct ppw_mpi_scope *parent, const char *kind);
/* Zeroed if the handle is unknown. */
struct ppw_mpi_scope ppw_mpi_scope_get(const struct ppw_mpi_handles *table, uintptr_t handle);
void ppw_mpi_scope_set_peers(const struct ppw_mpi_handles *table, uintptr_t handle,
                             enum ppw_mpi_way way, const struct ppw_mpi_peers *peers);
void ppw_mpi_communicator_set_peers(MPI_Comm communicator, enum ppw_mpi_way way,
                                    const struct ppw_mpi_peers *peers);
/* Notes the collective call that is about to free the handle, and forgets it. */
void ppw_mpi_scope_end(const struct ppw_mpi_call *call, struct ppw_mpi_handles *table,
                       uintptr_t handle);

/* PPW_MPI_NO_NODE for MPI_PROC_NULL, a wildcard, a wrong rank or a process of another job. */
static inline uint32_t ppw_mpi_node(struct ppw_mpi_context context, int rank)
{
    const struct ppw_mpi_members *members = context.members;

    if (!members || (unsigned)rank >= (unsigned)members->peer_count)
        return PPW_MPI_NO_NODE;
    return members->peers ? members->peers[rank] : (uint32_t)rank;
}

/* Whom a rank deals with directly. Equal lists are shared, and never freed. */
struct ppw_mpi_peers {
    int count;
    uint32_t nodes[];
};

/* Each gives NULL if memory is short. */
const struct ppw_mpi_peers *ppw_mpi_group_peers(MPI_Group group);
const struct ppw_mpi_peers *ppw_mpi_rank_peers(struct ppw_mpi_context context, const int *ranks,
                                               int count);
/* Notes word to or from each of the peers, which may be NULL. */
void ppw_mpi_note_word(const struct ppw_mpi_call *call, const struct ppw_mpi_peers *peers,
                       uint32_t group, enum ppw_transfer kind, enum ppw_word word);

/* Notes a collective call that moves none of the program's data. */
void ppw_mpi_note_meeting(const struct ppw_mpi_call *call, struct ppw_mpi_context context,
                          enum ppw_collective kind);
