/* How a runtime's probe feeds the event model, from inside libppw.so or from a library beside it.
 * Nothing here changes errno, and all of it may be called when nothing is being recorded.
 *
 *     static const struct ppw_label label =
 *         PPW_LABEL("MPI_Recv", PPW_REGION_OPERATION, PPW_CLASS_INBOUND);
 *     struct ppw_operation operation;
 *
 *     if (ppw_probe_begin(&operation, &label, PPW_RETURN_SLOT) != PPW_RECORDED)
 *         return real(...);
 *     result = real(...);
 *     ppw_probe_returned(&operation);
 *     ppw_probe_transfer(&operation, &(struct ppw_probe_transfer){ PPW_TRANSFER_RECEIVE, ... });
 *     ppw_probe_end(&operation);
 *
 * The clock is read twice: by ppw_probe_begin(), and by ppw_probe_returned() or else
 * ppw_probe_end(). An event takes the operation's latest reading. */
#pragma once

#include "format/wire/spool.h"
#include "record/runtime/label.h"
#include "record/runtime/return_address.h"
#include "record/runtime/system.h"

/* In a wrapper: where its return address lies, for ppw_return_address(). On AArch64 that is inside
 * its frame, so it is gone after a tail call. */
#define PPW_RETURN_SLOT ((const uintptr_t *)__builtin_frame_address(0) + 1)

enum ppw_probe_status {
    PPW_UNRECORDED, /* no recording, a pause, or a call that the recorder itself caused */
    PPW_NESTED,     /* a runtime's own call: directly inside an operation, or by a helper thread */
    PPW_RECORDED,
};

/* One call, on its wrapper's stack. Unless it is PPW_RECORDED, the functions that take it do
 * nothing. Probes may read it. */
struct ppw_operation {
    const struct ppw_label *label;
    const uintptr_t *slot;
    const struct ppw_spool_head *spool; /* that it is recorded in, or NULL */
    uint32_t node;                      /* its call path, in its thread's tree */
    uint32_t site, thread;              /* in its process */
    bool has_returned;
    uint64_t begin_ticks, ticks; /* the first reading of the clock, and the latest */
};

/* Enters `label`'s region. The label is static, unless it has a code address: then its name is,
 * and the label lasts as long as the operation. */
PPW_EXPORT enum ppw_probe_status ppw_probe_begin(struct ppw_operation *operation,
                                                 const struct ppw_label *label,
                                                 const uintptr_t *slot);
/* The same at an earlier time, unless the thread has had an event since. Only inside libppw.so. */
enum ppw_probe_status ppw_probe_begin_at(struct ppw_operation *operation,
                                         const struct ppw_label *label, const uintptr_t *slot,
                                         uint64_t ticks);
/* The real function has returned: later events, and the end, happen now. */
PPW_EXPORT void ppw_probe_returned(struct ppw_operation *operation);
PPW_EXPORT void ppw_probe_end(struct ppw_operation *operation);

/* Starts a call that may not be worth timing, such as a poll or a try at a lock, without reading
 * the clock. Calls inside it are nested. One of the next two must follow. */
PPW_EXPORT enum ppw_probe_status ppw_probe_attempt(struct ppw_operation *operation,
                                                   const struct ppw_label *label,
                                                   const uintptr_t *slot);
/* Ends the attempt as one more call in the profile, with no time and no trace event. The
 * operation still serves ppw_probe_add() and ppw_probe_holder(). */
PPW_EXPORT void ppw_probe_count(struct ppw_operation *operation);
/* Turns the attempt into an operation that begins now, and that ppw_probe_end() ends. With
 * `has_returned` that one reading of the clock serves for its end too. */
PPW_EXPORT void ppw_probe_commit(struct ppw_operation *operation, bool has_returned);

/* An event for the trace, with the arguments that format/wire/event.h lists. `text` is NULL on
 * any path that should be quick. With no operation it reads the clock. */
PPW_EXPORT void ppw_probe_event(const struct ppw_operation *operation, enum ppw_event_kind kind,
                                const uint64_t *args, unsigned count, const char *text);
PPW_EXPORT bool ppw_probe_is_tracing(void);

struct ppw_probe_transfer {
    enum ppw_transfer kind;
    uint32_t peer; /* a node: a world rank, PE or UPC thread */
    uint64_t bytes;
    uint32_t group; /* 0, or from ppw_probe_group() */
    uint64_t tag, request;
};

/* An event; and for a send, put, get or atomic also a count in the profile, by call path, kind,
 * peer and size range. So a message is counted once, by its initiator. */
PPW_EXPORT void ppw_probe_transfer(const struct ppw_operation *operation,
                                   const struct ppw_probe_transfer *transfer);

/* Where to say what the operation is about to wait for, or NULL. It is empty, and the caller sets
 * its count last. */
PPW_EXPORT struct ppw_spool_waiting *ppw_probe_waiting(const struct ppw_operation *operation);

/* Names the thread and site of an operation that took a lock, in one word that is not 0. */
static inline uint64_t ppw_probe_holder(const struct ppw_operation *operation)
{
    return operation->spool ? PPW_SPOOL_HOLDER(operation->thread, operation->site) : 0;
}

/* After ppw_probe_returned(): the whole operation was a wait for a lock. `holder` is 0 if it is
 * unknown or in another process. */
PPW_EXPORT void ppw_probe_lock_wait(const struct ppw_operation *operation, uint64_t holder);

/* Adds to the calling thread's counters for a kind, the operation's call path and two words of
 * key. With no operation the path is the thread's root. They are in the spool at once. */
PPW_EXPORT void ppw_probe_add(const struct ppw_operation *operation, enum ppw_counter_kind kind,
                              uint64_t key, uint64_t subkey, const struct ppw_amounts *amounts);
/* Keeps text in the spool, for use as a key. PPW_SPOOL_NONE on failure. Slow. */
PPW_EXPORT uint32_t ppw_probe_string(const char *text);

/* Defines a communicator or team, and returns the id that this process's events give as their
 * group. All members pass the same nodes in the same order, and an identity that tells the group
 * from others with those nodes. `name` may be NULL. Returns 0, all nodes, on failure. Slow. */
PPW_EXPORT uint32_t ppw_probe_group(uint64_t identity, const uint32_t *nodes, uint32_t count,
                                    const char *name);
/* The process is this rank, whatever its launcher said. */
PPW_EXPORT void ppw_probe_rank(uint32_t rank, uint32_t world_size);
/* The calling thread is a node by itself, as a UPC thread is. */
PPW_EXPORT void ppw_probe_thread_node(uint32_t node, uint32_t world_size);

/* Counts towards one of the run's notices. */
PPW_EXPORT void ppw_probe_trouble(enum ppw_spool_trouble trouble);

/* The folder of this host's spools, or NULL if the process is not being recorded. */
PPW_EXPORT const char *ppw_probe_spool_folder(void);
/* While this is on, a copy of the spool reads as that of a process that has just exited. */
PPW_EXPORT void ppw_probe_look_finished(bool is_on);

/* While this is on, the threads that the caller creates are a runtime's helpers, as are theirs:
 * they never count towards the run's size. Returns the setting to restore. */
PPW_EXPORT bool ppw_probe_create_helpers(bool is_on);

/* The function that a call of `name` from the code at `caller` would reach without the library
 * that holds the address `wrapper`, also in a library loaded with RTLD_LOCAL, which then stays
 * loaded; or NULL. `version` and `caller` may be NULL. Slow, and not for signal handlers or static
 * executables. PPW_REAL() falls back on it. */
PPW_EXPORT void *ppw_probe_real(const char *name, const char *version, const void *wrapper,
                                const void *caller);
