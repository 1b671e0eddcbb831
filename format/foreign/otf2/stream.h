/* One location's records, in one shape, with ids mapped and clock offsets applied. */
#pragma once

#include "format/foreign/otf2/archive.h"

/* A comment says what `ref` and `op` are, and which fields have other meanings. */
enum ppw_otf2_kind {
    /* Calls */
    PPW_OTF2_ENTER,         /* region */
    PPW_OTF2_LEAVE,         /* region */
    PPW_OTF2_CONTEXT_ENTER, /* context */
    PPW_OTF2_CONTEXT_LEAVE, /* context */
    PPW_OTF2_SAMPLE,        /* context; `peer` is the generator and `id` the unwind distance */
    PPW_OTF2_PARAMETER,     /* parameter, OTF2_Type; `id` is the value */
    PPW_OTF2_SWITCH,        /* `op` is an OTF2_MeasurementMode */
    PPW_OTF2_FLUSH,         /* `id` is its end */
    PPW_OTF2_PROGRAM_BEGIN, /* `text` is the command, and `ref` the program */
    PPW_OTF2_PROGRAM_END,
    PPW_OTF2_BRACKET, /* says nothing that its other end does not */
    PPW_OTF2_SKIPPED, /* `text` names its kind */
    /* Messages; `id` is the request, plus 1 */
    PPW_OTF2_MESSAGE,          /* communicator, enum ppw_transfer */
    PPW_OTF2_REQUEST,          /* `op` is an enum ppw_transfer */
    PPW_OTF2_COLLECTIVE_START, /* of a non-blocking one */
    PPW_OTF2_COLLECTIVE,       /* communicator, OTF2_CollectiveOp; `peer` is the root */
    PPW_OTF2_RMA_COLLECTIVE,   /* window, OTF2_CollectiveOp; `tag` is the OTF2_RmaSyncLevel */
    PPW_OTF2_RMA,              /* window, enum ppw_transfer */
    PPW_OTF2_RMA_EPOCH,        /* window; `peer` is a group and `tag` the level */
    PPW_OTF2_RMA_SYNC,         /* window */
    PPW_OTF2_RMA_LOCK,         /* window, OTF2_LockType; `id` is the lock */
    PPW_OTF2_RMA_UNLOCK,
    /* Threads */
    PPW_OTF2_FORK,
    PPW_OTF2_JOIN,
    PPW_OTF2_TEAM_BEGIN, /* team */
    PPW_OTF2_TEAM_END,
    PPW_OTF2_THREAD,      /* contingent, enum ppw_event_kind; `id` */
    PPW_OTF2_LOCK,        /* `op` is an enum ppw_event_kind; `id` */
    PPW_OTF2_TASK_CREATE, /* `id` is 0 for an implicit task */
    PPW_OTF2_TASK_SWITCH,
    PPW_OTF2_TASK_COMPLETE,
    /* Files */
    PPW_OTF2_IO_HANDLE, /* handle, enum ppw_file_access */
    PPW_OTF2_IO_BEGIN,  /* handle, OTF2_IoOperationMode; `tag` has the flags; `id` */
    PPW_OTF2_IO_END,    /* handle; `id` */
    /* metric, OTF2_Type; `peer` is the member's place in its class, and `id` the value's bits */
    PPW_OTF2_METRIC,
};

struct ppw_otf2_record {
    uint64_t ticks;
    uint8_t kind, op;
    uint32_t ref, peer, tag;
    uint64_t id, bytes;
    union {
        uint64_t received;
        const char *text;
    };
    /* From attributes, or 0. The two ids are plus 1. */
    uint64_t key;
    uint32_t variant, place, context;
};

#define PPW_OTF2_ALL_KINDS UINT64_MAX
#define PPW_OTF2_KIND(kind) (UINT64_C(1) << PPW_OTF2_##kind)

typedef struct ppw_otf2_stream ppw_otf2_stream;

/* `kinds` has a bit for each kind that is wanted; others may come too. It holds one descriptor. */
ppw_otf2_stream *ppw_otf2_stream_open(const ppw_otf2_archive *archive, OTF2_LocationRef location,
                                      uint64_t kinds);
void ppw_otf2_stream_close(ppw_otf2_stream *stream);
G_DEFINE_AUTOPTR_CLEANUP_FUNC(ppw_otf2_stream, ppw_otf2_stream_close)

/* It starts zeroed. Its owner frees the records. */
struct ppw_otf2_batch {
    struct ppw_otf2_record *records;
    size_t count, room;
};

/* Puts about so many of the next records in place of the batch's. False if there are none: at the
 * end, or where the file is damaged. */
bool ppw_otf2_stream_fill(ppw_otf2_stream *stream, struct ppw_otf2_batch *batch, size_t count);
/* Lends the next record until the next call, or gives NULL. Not to be mixed with the other. */
const struct ppw_otf2_record *ppw_otf2_stream_step(ppw_otf2_stream *stream);

struct ppw_otf2_stream_report {
    uint64_t events;        /* so far, wanted or not */
    uint64_t stored_events; /* as far as the size of its file bears out; 0 if that is unknown */
    const char *problem;    /* why it ends early, or NULL */
    bool has_definitions, lacks_definitions; /* neither, if their file is there but empty */
};

const struct ppw_otf2_stream_report *ppw_otf2_stream_report(const ppw_otf2_stream *stream);
