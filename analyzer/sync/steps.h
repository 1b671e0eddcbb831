/* Boils one location's events down to steps: its calls of parallel runtimes, each with what it
 * does to other locations and the work that came before it. */
#pragma once

#include "analyzer/sync/work.h"

#include <gio/gio.h>

/* What others may wait for happens as a step starts, and what it waits for as it ends. */
enum ppw_act_kind {
    PPW_ACT_NOTHING,
    PPW_ACT_SEND,
    PPW_ACT_POST,  /* with its message's peer and tag, if its receive came soon enough */
    PPW_ACT_PROBE, /* likewise, with those of the next receive */
    PPW_ACT_RECEIVE,
    PPW_ACT_COMPLETE,
    PPW_ACT_CANCEL,
    PPW_ACT_COLLECTIVE,
    PPW_ACT_WRITE,
    PPW_ACT_AWAIT,
    PPW_ACT_NOTIFY,
    PPW_ACT_EXPECT,
    PPW_ACT_HEED,
    PPW_ACT_ACQUIRE,
    PPW_ACT_RELEASE,
    PPW_ACT_FORK,
    PPW_ACT_JOIN,
    PPW_ACT_BEGIN,
    PPW_ACT_END,
    PPW_ACT_BREAK, /* events are missing */
};

struct ppw_act {
    uint64_t key; /* a tag, a lock, or a subject's id */
    uint64_t request;
    int64_t bytes;
    uint32_t peer; /* or a collective's root; PPW_NO_ID if unknown */
    uint32_t group;
    uint8_t kind;
    uint8_t detail; /* enum ppw_collective, ppw_lock or ppw_subject */
};

enum ppw_step_flag {
    PPW_STEP_TICK = 1 << 0,    /* no call: it only carries work */
    PPW_STEP_SPLIT = 1 << 1,   /* the call goes on after something that runs inside it */
    PPW_STEP_RESUMED = 1 << 2, /* and this is what follows */
    PPW_STEP_UNWOUND = 1 << 3, /* the call never returned */
    PPW_STEP_SIGNALS = 1 << 4, /* some act happens at its start */
    PPW_STEP_PROBE = 1 << 5,
    PPW_STEP_NEEDS = 1 << 6, /* some act happens at its end */
};

struct ppw_step {
    int64_t start_ns, end_ns;
    uint32_t site, depth;
    uint32_t acts, works; /* how many follow those of the step before */
    uint8_t flags;
    uint8_t class; /* of the call; PPW_CLASS_COMPUTE outside one */
};

struct ppw_block {
    PPW_LIST(struct ppw_step) steps;
    PPW_LIST(struct ppw_act) acts;
    ppw_work_list works;
    size_t ready;   /* steps that will not change. The rest move on to the next block */
    int64_t events; /* decoded for it */
    bool is_last;
};

/* What the decoders of one sweep share, in cache lines that nothing writes to. */
struct __attribute__((aligned(128))) ppw_decoding {
    ppw_reader *reader;
    const struct ppw_records *records;
    GCancellable *cancellable;
    struct ppw_site_role {
        uint32_t region;
        uint8_t class;
        bool is_probe;
        bool is_rim; /* it starts or ends a runtime */
    } * roles;
    /* By process. One that starts after its parent's end, as by exec, is that one's heir. */
    struct ppw_descent {
        uint32_t founder; /* the first of the line of heirs that it is in */
        bool has_heir;
    } * descents;
    bool wants_work;
    int64_t cuts[2];    /* no stretch of work crosses these times */
    size_t block_steps; /* what a block aims at */
    size_t most_acts;   /* how far a post's receive is looked for */
};

void ppw_decoding_init(struct ppw_decoding *decoding, ppw_reader *reader,
                       GCancellable *cancellable);
void ppw_decoding_clear(struct ppw_decoding *decoding);

typedef struct ppw_decoder ppw_decoder;

/* Its steps are those that start at `from_ns` or later. */
ppw_decoder *ppw_decoder_new(const struct ppw_decoding *decoding, uint32_t location,
                             int64_t from_ns, GError **error);
void ppw_decoder_free(ppw_decoder *decoder);
/* Adds to a block until some of it is ready. */
bool ppw_decoder_fill(ppw_decoder *decoder, struct ppw_block *block, struct ppw_work_sums *sums,
                      GError **error);

/* blocks.c */
/* Empties `next` and gives it the steps of `block` that are not ready. */
void ppw_block_pass_on(const struct ppw_block *block, struct ppw_block *next);
void ppw_block_clear(struct ppw_block *block);
/* Tells posts and probes which message they are for, and sets `ready` to the steps before the first
 * that is still to learn it. With `gives_up`, those in the first half stay ignorant. */
void ppw_block_look_ahead(struct ppw_block *block, bool gives_up);
