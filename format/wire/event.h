/* The event model: what can happen at a location, whatever the programming model.
 * Every number here is part of the file format. */
#pragma once

#include <stdbool.h>
#include <stdint.h>

enum ppw_region_class {
    PPW_CLASS_COMPUTE,
    PPW_CLASS_GLOBAL_SYNC,
    PPW_CLASS_PEER_SYNC,
    PPW_CLASS_OUTBOUND,
    PPW_CLASS_INBOUND,
    PPW_CLASS_LOCK,
    PPW_CLASS_IO,
    PPW_CLASS_MEMORY,
    PPW_CLASS_RECORDER,
    PPW_CLASS_COUNT
};

enum ppw_region_kind {
    PPW_REGION_FUNCTION,
    PPW_REGION_OPERATION, /* a call into a parallel runtime, or work of the recorder */
    PPW_REGION_PHASE,
    PPW_REGION_MARK,
    PPW_REGION_THREAD, /* the root of a thread's tree: time outside every other region */
    PPW_REGION_KIND_COUNT
};

/* A comment lists the kind's arguments. Missing ones read as 0; a reader ignores extra ones.
 * A site is a region as called from one place. A peer is a node; a group is an id among the run's
 * groups, 0 being all nodes. */
enum ppw_event_kind {
    PPW_EVENT_LEAVE,      /* the innermost region returned */
    PPW_EVENT_UNWIND,     /* it ended without returning: longjmp, exception, exit */
    PPW_EVENT_SUSPEND,    /* it left the stack unfinished: fiber switch, pause, throttling */
    PPW_EVENT_RESUME,     /* site: back on the stack, which is no new call */
    PPW_EVENT_MARK,       /* site; may carry text */
    PPW_EVENT_SAMPLE,     /* period_ns, frames of the stack that had ended, sites outermost first */
    PPW_EVENT_TRANSFER,   /* enum ppw_transfer, peer, bytes, group, tag, request */
    PPW_EVENT_COLLECTIVE, /* enum ppw_collective, group, root + 1, sent, received, request */
    PPW_EVENT_FORK,       /* enum ppw_subject, id, size of the team (0 if not yet known) */
    PPW_EVENT_JOIN,       /* enum ppw_subject, id; for a team, its size */
    PPW_EVENT_BEGIN,      /* enum ppw_subject, id: what was forked starts at this location */
    PPW_EVENT_END,        /* enum ppw_subject, id: and ends here */
    PPW_EVENT_ACQUIRE,    /* enum ppw_lock, object */
    PPW_EVENT_RELEASE,    /* enum ppw_lock, object */
    PPW_EVENT_COUNTER,    /* enum ppw_reading_arg */
    PPW_EVENT_ALLOCATE,   /* address, bytes, block size, element size; may carry a name */
    PPW_EVENT_FREE,       /* address */
    PPW_EVENT_IO,         /* file, bytes read, bytes written; the first use carries the path */
    PPW_EVENT_LOSS,       /* enum ppw_loss, events (0 if unknown) */
    /* counter, weight, unread frames, frames that had ended, sites outermost first */
    PPW_EVENT_COUNTER_SAMPLE,
    PPW_EVENT_INHERIT, /* sites, outermost first: another thread's calls above the next entry */
    /* 21 is PPW_CHUNK_RISE */
    PPW_EVENT_ENTER = 31, /* site */
};

/* As the second argument of a RESUME: the call began before the trace, and counts here. */
#define PPW_RESUME_CUT 1

enum ppw_reading_arg {
    PPW_READING_COUNTER,
    PPW_READING_VALUE,      /* a level, or the location's running total, unscaled */
    PPW_READING_ENABLED_NS, /* these two are 0 unless it is multiplexed */
    PPW_READING_RUNNING_NS,
    PPW_READING_RISE, /* of a total, since the location's previous reading */
    /* It belongs to the innermost frame but for so many, and then to the sites below that. */
    PPW_READING_FRAMES_OUT,
    PPW_READING_SITES,
};

#define PPW_COUNTER_SAMPLE_SITES 4

/* What a counter's value belongs to. All but the first are virtual counters. */
enum ppw_counter_scope {
    PPW_SCOPE_THREAD,
    PPW_SCOPE_PROCESS,
    PPW_SCOPE_HOST,
    PPW_SCOPE_PROGRAM, /* the program supplies it, on any of its threads */
    PPW_SCOPE_COUNT
};

enum ppw_transfer {
    PPW_TRANSFER_SEND,
    PPW_TRANSFER_RECEIVE,
    PPW_TRANSFER_PUT,
    PPW_TRANSFER_GET,
    PPW_TRANSFER_ATOMIC,
    PPW_TRANSFER_POST,     /* a non-blocking receive starts; its RECEIVE has the same request */
    PPW_TRANSFER_COMPLETE, /* a request other than a receive ends */
    PPW_TRANSFER_CANCEL,
    PPW_TRANSFER_AWAIT, /* a wait for a value that a peer writes has ended */
    /* Word that moves no data, with an enum ppw_word as its tag: */
    PPW_TRANSFER_NOTIFY, /* given to the peer as the call starts */
    PPW_TRANSFER_EXPECT, /* the call may have waited for the peer's next, which a later one heeds */
    PPW_TRANSFER_HEED,   /* the call could not end without the peer's next */
};

enum ppw_word {
    PPW_WORD_NEIGHBOUR, /* it has come to a neighbourhood collective */
    PPW_WORD_EXPOSED,   /* its window is open to the peer */
    PPW_WORD_ACCESSED,  /* it has done with the peer's window */
};

enum ppw_transfer_arg {
    PPW_TRANSFER_ARG_KIND,
    PPW_TRANSFER_ARG_PEER,
    PPW_TRANSFER_ARG_BYTES,
    PPW_TRANSFER_ARG_GROUP,
    PPW_TRANSFER_ARG_TAG,
    PPW_TRANSFER_ARG_REQUEST,
    PPW_TRANSFER_ARGS
};

enum ppw_collective_arg {
    PPW_COLLECTIVE_ARG_KIND,
    PPW_COLLECTIVE_ARG_GROUP,
    PPW_COLLECTIVE_ARG_ROOT,
    PPW_COLLECTIVE_ARG_SENT,
    PPW_COLLECTIVE_ARG_RECEIVED,
    PPW_COLLECTIVE_ARG_REQUEST,
};

/* The kinds that move data at the initiator's wish, and so count each transfer once. */
static inline bool ppw_transfer_is_counted(uint64_t kind)
{
    return kind <= PPW_TRANSFER_ATOMIC && kind != PPW_TRANSFER_RECEIVE;
}

/* Range 0 is no bytes; range N is from 2^(N-1) bytes to just under 2^N. */
#define PPW_SIZE_RANGES 64 /* for sizes up to INT64_MAX */

static inline uint32_t ppw_size_range(uint64_t bytes)
{
    return bytes ? 64 - (uint32_t)__builtin_clzll(bytes) : 0;
}

enum ppw_collective {
    PPW_COLLECTIVE_BARRIER,
    PPW_COLLECTIVE_ONE_TO_ALL,
    PPW_COLLECTIVE_ALL_TO_ONE,
    PPW_COLLECTIVE_ALL_TO_ALL,
    PPW_COLLECTIVE_SCAN,
    PPW_COLLECTIVE_NEIGHBOURS, /* PPW_WORD_NEIGHBOUR tells who waits for whom */
    /* Among threads of one process, whatever the group: */
    PPW_COLLECTIVE_THREAD_BARRIER, /* the request is the barrier's address */
    PPW_COLLECTIVE_TEAM_BARRIER,   /* of the innermost team that has begun and not ended here */
};

/* What forks and joins. A thread's id is its number in its process; a process's is its pid,
 * or 0 if that is unknown. */
enum ppw_subject {
    PPW_SUBJECT_THREAD,
    PPW_SUBJECT_PROCESS,
    PPW_SUBJECT_TEAM,
    PPW_SUBJECT_TASK,
};

enum ppw_lock {
    PPW_LOCK_EXCLUSIVE,
    PPW_LOCK_SHARED,
    PPW_LOCK_CONDITION, /* released by a signal, acquired by the waiter that wakes */
    PPW_LOCK_GLOBAL,    /* its object means the same in every process */
};

enum ppw_file_access {
    PPW_ACCESS_READ,
    PPW_ACCESS_WRITE,
    PPW_ACCESS_OPEN,
    PPW_ACCESS_OTHER, /* closing and syncing */
    PPW_ACCESS_COUNT
};

/* How an array in a global address space came to be. */
enum ppw_array_kind {
    PPW_ARRAY_STATIC,
    PPW_ARRAY_COLLECTIVE, /* all nodes asked for it together */
    PPW_ARRAY_SYMMETRIC,  /* the same, with one block on each node */
    PPW_ARRAY_GLOBAL,     /* one node asked for it */
    PPW_ARRAY_LOCAL,      /* and holds all of it */
    PPW_ARRAY_KIND_COUNT
};

enum ppw_loss {
    PPW_LOSS_DISK,    /* the spool could not be written */
    PPW_LOSS_BUDGET,  /* the trace reached its size limit */
    PPW_LOSS_RING,    /* older than the ring keeps */
    PPW_LOSS_REENTRY, /* a signal handler made more calls amid a hook than the recorder queues */
};

/* The region that a trace has open, and nothing else, for as long as tracing is stopped. */
#define PPW_UNTRACED_REGION "(not traced)"

#define PPW_EVENT_MAX_ARGS 256
#define PPW_EVENT_MAX_TEXT 1024
