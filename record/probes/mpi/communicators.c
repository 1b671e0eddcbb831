/* Gives communicators their members and an identity, with no message of our own.
 *
 * All members take part whenever a communicator is made, and calls on one parent are ordered. So
 * "the Nth with these members from this parent" means the same in each of them. */
#include "record/probes/mpi/communicators.h"

#include "record/probes/mpi/requests.h"

#include <stdlib.h>
#include <string.h>

#define COMMUNICATOR "communicator"
#define NO_PARENT 1 /* the world's identity is 0 */

struct ppw_mpi_members ppw_mpi_world;
uint32_t ppw_mpi_world_name;
static struct ppw_mpi_handles communicators, known_members, known_peers, births;

/* The finaliser of SplitMix64. */
static uint64_t mix(uint64_t hash, uint64_t word)
{
    hash = (hash ^ word) + UINT64_C(0x9e3779b97f4a7c15);
    hash = (hash ^ hash >> 30) * UINT64_C(0xbf58476d1ce4e5b9);
    hash = (hash ^ hash >> 27) * UINT64_C(0x94d049bb133111eb);
    return hash ^ hash >> 31;
}

/* Keeps the name that a valid communicator has now. */
static void learn_name(MPI_Comm communicator)
{
    char text[MPI_MAX_OBJECT_NAME] = "";
    int length = 0;

    PMPI_Comm_get_name(communicator, text, &length);

    uint32_t name = length ? ppw_probe_string(text) + 1 : 0;

    ppw_mpi_hold();

    struct ppw_mpi_scope *scope = ppw_mpi_handle_get(&communicators, (uintptr_t)communicator);

    if (communicator == MPI_COMM_WORLD)
        ppw_mpi_world_name = name;
    else if (scope)
        scope->context.name = name;
    ppw_mpi_release();
}

void ppw_mpi_communicators_start(int world_size)
{
    learn_name(MPI_COMM_WORLD);
    ppw_mpi_world.rank = ppw_mpi.rank;
    ppw_mpi_world.size = ppw_mpi_world.peer_count = world_size;
}

static bool translate(MPI_Group group, int count, uint32_t *nodes)
{
    int *ranks = ppw_mpi_allocate((size_t)count, sizeof *ranks);
    MPI_Group world;
    bool is_done = ranks;

    if (ranks) {
        for (int i = 0; i < count; i++)
            ranks[i] = i;
        PMPI_Comm_group(MPI_COMM_WORLD, &world);
        PMPI_Group_translate_ranks(group, count, ranks, world, (int *)nodes);
        PMPI_Group_free(&world);
        for (int i = 0; i < count; i++)
            nodes[i] = (int)nodes[i] == MPI_UNDEFINED ? PPW_MPI_NO_NODE : nodes[i];
    }
    free(ranks);
    return is_done;
}

static bool translate_both(MPI_Comm communicator, struct ppw_mpi_members *members,
                           bool is_own_first)
{
    uint32_t *own = members->nodes + (is_own_first ? 0 : members->peer_count);
    uint32_t *peers = members->nodes + (is_own_first ? members->size : 0);
    MPI_Group group;

    PMPI_Comm_group(communicator, &group);
    members->peers = members->is_inter ? peers : own;

    bool is_done = translate(group, members->size, own);

    PMPI_Group_free(&group);
    if (!is_done || !members->is_inter)
        return is_done;
    PMPI_Comm_remote_group(communicator, &group);
    is_done = translate(group, members->peer_count, peers);
    PMPI_Group_free(&group);
    return is_done;
}

static int node_count(const struct ppw_mpi_members *members)
{
    return members->size + (members->is_inter ? members->peer_count : 0);
}

/* Takes the value, and returns the table's one for its hash; or NULL if memory is short. */
static void *keep_one(struct ppw_mpi_handles *table, uint64_t hash, void *value)
{
    ppw_mpi_hold();

    struct ppw_mpi_handle *entry = ppw_mpi_handle_add(table, hash);

    if (entry && !entry->value)
        entry->value = value;
    else
        free(value);
    value = entry ? entry->value : NULL;
    ppw_mpi_release();
    return value;
}

static const struct ppw_mpi_members *share(struct ppw_mpi_members *members)
{
    members->hash =
        members->is_inter
            ? (uint64_t)(members->peers == members->nodes ? members->peer_count : members->size)
            : 0;
    for (int i = 0; i < node_count(members); i++) {
        members->hash = mix(members->hash, members->nodes[i]);
        if (members->nodes[i] == PPW_MPI_NO_NODE)
            members->has_strangers = true;
    }
    if (members->has_strangers)
        ppw_probe_trouble(PPW_TROUBLE_OTHER_JOB);
    return keep_one(&known_members, members->hash, members);
}

static struct ppw_mpi_peers *new_peers(int count)
{
    struct ppw_mpi_peers *peers =
        ppw_mpi_allocate(1, sizeof *peers + (size_t)count * sizeof *peers->nodes);

    if (peers)
        peers->count = count;
    return peers;
}

static const struct ppw_mpi_peers *share_peers(struct ppw_mpi_peers *peers)
{
    uint64_t hash = 0;

    for (int i = 0; i < peers->count; i++)
        hash = mix(hash, peers->nodes[i]);
    return keep_one(&known_peers, hash, peers);
}

/* A null group is for the program's own call to complain of. */
const struct ppw_mpi_peers *ppw_mpi_group_peers(MPI_Group group)
{
    int count = 0;

    if (group && group != MPI_GROUP_NULL)
        PMPI_Group_size(group, &count);

    struct ppw_mpi_peers *peers = new_peers(count);

    if (peers && (!count || translate(group, count, peers->nodes)))
        return share_peers(peers);
    free(peers);
    return NULL;
}

const struct ppw_mpi_peers *ppw_mpi_rank_peers(struct ppw_mpi_context context, const int *ranks,
                                               int count)
{
    struct ppw_mpi_peers *peers = new_peers(count);

    for (int i = 0; peers && i < count; i++)
        peers->nodes[i] = ppw_mpi_node(context, ranks[i]);
    return peers ? share_peers(peers) : NULL;
}

void ppw_mpi_note_word(const struct ppw_mpi_call *call, const struct ppw_mpi_peers *peers,
                       uint32_t group, enum ppw_transfer kind, enum ppw_word word)
{
    for (int i = 0; peers && i < peers->count; i++)
        if (peers->nodes[i] != PPW_MPI_NO_NODE)
            ppw_probe_transfer(
                &call->operation,
                &(struct ppw_probe_transfer){
                    .kind = kind, .peer = peers->nodes[i], .group = group, .tag = word });
}

static const struct ppw_mpi_members *members_of(MPI_Comm communicator)
{
    struct ppw_mpi_members head = { 0 };
    int is_inter = 0;

    if (!communicator || communicator == MPI_COMM_NULL ||
        PMPI_Comm_test_inter(communicator, &is_inter) != MPI_SUCCESS)
        return NULL;
    PMPI_Comm_rank(communicator, &head.rank);
    PMPI_Comm_size(communicator, &head.size);
    head.peer_count = head.size;
    head.is_inter = is_inter;
    if (is_inter)
        PMPI_Comm_remote_size(communicator, &head.peer_count);

    struct ppw_mpi_members *members =
        ppw_mpi_allocate(1, sizeof head + (size_t)node_count(&head) * sizeof *head.nodes);

    if (!members)
        return NULL;
    *members = head;
    /* Of two groups, the one whose leader has the lower world rank comes first. */
    if (translate_both(communicator, members, true) &&
        (members->nodes[0] <= members->peers[0] || translate_both(communicator, members, false)))
        return share(members);
    free(members);
    return NULL;
}

static struct ppw_mpi_scope *add(struct ppw_mpi_handles *table, uintptr_t handle,
                                 const struct ppw_mpi_members *members, uint64_t origin,
                                 const char *kind)
{
    struct ppw_mpi_scope *scope = members ? ppw_mpi_allocate(1, sizeof *scope) : NULL;

    if (!scope)
        return NULL;
    origin = mix(mix(origin, 0), members->hash);
    ppw_mpi_hold();

    struct ppw_mpi_handle *born = ppw_mpi_handle_add(&births, origin);
    struct ppw_mpi_handle *entry = born ? ppw_mpi_handle_add(table, handle) : NULL;

    if (born)
        born->value = (void *)((uintptr_t)born->value + 1);
    if (entry) {
        *scope = (struct ppw_mpi_scope){ .context.members = members,
                                         .identity = mix(origin, (uintptr_t)born->value),
                                         .kind = kind };
        free(entry->value);
        entry->value = scope;
    } else {
        free(scope);
        scope = NULL;
    }
    ppw_mpi_release();
    return scope;
}

struct ppw_mpi_scope *ppw_mpi_scope_add(struct ppw_mpi_handles *table, uintptr_t handle,
                                        const struct ppw_mpi_scope *parent, const char *kind)
{
    return add(table, handle, parent->context.members, parent->identity, kind);
}

/* Processes of another job are left out. */
static __attribute__((noinline)) uint32_t define_group(const struct ppw_mpi_scope *scope)
{
    const struct ppw_mpi_members *members = scope->context.members;
    uint32_t *nodes = ppw_mpi_allocate((size_t)node_count(members), sizeof *nodes), count = 0;

    if (!nodes)
        return 0;
    for (int i = 0; i < node_count(members); i++) {
        nodes[count] = members->peers ? members->nodes[i] : (uint32_t)i;
        count += nodes[count] != PPW_MPI_NO_NODE;
    }

    uint32_t group = ppw_probe_group(scope->identity, nodes, count,
                                     members->is_inter ? "inter-communicator" : scope->kind);

    free(nodes);
    return group;
}

struct ppw_mpi_scope ppw_mpi_scope_get(const struct ppw_mpi_handles *table, uintptr_t handle)
{
    ppw_mpi_hold();

    struct ppw_mpi_scope *scope = ppw_mpi_handle_get(table, handle);

    if (scope && PPW_UNLIKELY(scope->kind)) {
        scope->context.group = ppw_mpi.is_tracing ? define_group(scope) : 0;
        scope->kind = NULL;
    }

    struct ppw_mpi_scope copy = scope ? *scope : (struct ppw_mpi_scope){ 0 };

    ppw_mpi_release();
    return copy;
}

void ppw_mpi_scope_set_peers(const struct ppw_mpi_handles *table, uintptr_t handle,
                             enum ppw_mpi_way way, const struct ppw_mpi_peers *peers)
{
    ppw_mpi_hold();

    struct ppw_mpi_scope *scope = ppw_mpi_handle_get(table, handle);

    if (scope)
        scope->peers[way] = peers;
    ppw_mpi_release();
}

void ppw_mpi_communicator_set_peers(MPI_Comm communicator, enum ppw_mpi_way way,
                                    const struct ppw_mpi_peers *peers)
{
    ppw_mpi_scope_set_peers(&communicators, (uintptr_t)communicator, way, peers);
}

static void forget(struct ppw_mpi_handles *table, uintptr_t handle)
{
    ppw_mpi_hold();

    void *scope = ppw_mpi_handle_remove(table, handle);

    ppw_mpi_release();
    free(scope);
}

static __attribute__((noinline)) bool adopt(MPI_Comm communicator, uint64_t origin)
{
    return add(&communicators, (uintptr_t)communicator, members_of(communicator), origin,
               COMMUNICATOR);
}

/* One whose making we did not see, such as MPI_COMM_SELF, is adopted at its first use. */
struct ppw_mpi_scope ppw_mpi_communicator_scope(MPI_Comm communicator)
{
    if (communicator == MPI_COMM_WORLD)
        return (struct ppw_mpi_scope){ .context = { &ppw_mpi_world, 0, ppw_mpi_world_name } };

    struct ppw_mpi_scope scope = ppw_mpi_scope_get(&communicators, (uintptr_t)communicator);

    if (PPW_LIKELY(scope.context.members))
        return scope;
    if (adopt(communicator, NO_PARENT))
        learn_name(communicator);
    return ppw_mpi_scope_get(&communicators, (uintptr_t)communicator);
}

void ppw_mpi_note_meeting(const struct ppw_mpi_call *call, struct ppw_mpi_context context,
                          enum ppw_collective kind)
{
    const uint64_t args[] = { kind, context.group };

    if (context.members)
        ppw_probe_event(&call->operation, PPW_EVENT_COLLECTIVE, args, PPW_LENGTH(args), NULL);
}

void ppw_mpi_scope_end(const struct ppw_mpi_call *call, struct ppw_mpi_handles *table,
                       uintptr_t handle)
{
    ppw_mpi_note_meeting(call, ppw_mpi_scope_get(table, handle).context, PPW_COLLECTIVE_ALL_TO_ALL);
    forget(table, handle);
}

static int create(struct ppw_mpi_call *call, uint64_t origin)
{
    int result = ppw_mpi_real_with_helpers(call);

    if (result == MPI_SUCCESS)
        adopt(*PPW_MPI_LAST(MPI_Comm *, call), origin);
    return result;
}

static struct ppw_mpi_scope parent_of(const struct ppw_mpi_call *call)
{
    return ppw_mpi_communicator_scope(PPW_MPI_ARG(MPI_Comm, call, 0));
}

int ppw_mpi_derive(struct ppw_mpi_call *call)
{
    struct ppw_mpi_scope parent = parent_of(call);

    ppw_mpi_note_meeting(call, parent.context, PPW_COLLECTIVE_ALL_TO_ALL);
    return create(call, parent.identity);
}

/* Only the new members call it, and threads that do so at once give different tags. */
int ppw_mpi_derive_group(struct ppw_mpi_call *call)
{
    return create(call, mix(parent_of(call).identity, PPW_MPI_ARG(unsigned, call, 2)));
}

/* The two sides have no parent in common. Calls of MPI_Intercomm_create share a tag. */
int ppw_mpi_connect(struct ppw_mpi_call *call)
{
    bool has_tag = call->function == PPW_MPI_Intercomm_create;

    return create(call, mix(NO_PARENT, has_tag ? PPW_MPI_ARG(unsigned, call, 4) : 0));
}

/* The new handle may not be asked anything until the request is complete. */
int ppw_mpi_duplicate(struct ppw_mpi_call *call)
{
    struct ppw_mpi_scope parent = parent_of(call);
    struct ppw_mpi_work work = { .kind = PPW_MPI_WORK_COLLECTIVE,
                                 .context = parent.context,
                                 .collective.kind = PPW_COLLECTIVE_ALL_TO_ALL };
    int result = ppw_mpi_launch(call, PPW_MPI_IMMEDIATE, &work);

    if (result == MPI_SUCCESS)
        ppw_mpi_scope_add(&communicators,
                          (uintptr_t)*PPW_MPI_ARG(MPI_Comm *, call, call->count - 2), &parent,
                          COMMUNICATOR);
    return result;
}

int ppw_mpi_name_communicator(struct ppw_mpi_call *call)
{
    int result = ppw_mpi_real(call);

    if (result == MPI_SUCCESS)
        learn_name(PPW_MPI_ARG(MPI_Comm, call, 0));
    return result;
}

/* Beforehand, since another thread may be given the handle as soon as it is free. Delete callbacks
 * can still use it, and any that they bring back is replaced when the handle is next made. */
int ppw_mpi_free_communicator(struct ppw_mpi_call *call)
{
    const MPI_Comm *communicator = PPW_MPI_ARG(MPI_Comm *, call, 0);

    if (communicator)
        forget(&communicators, (uintptr_t)*communicator);
    return ppw_mpi_real(call);
}
