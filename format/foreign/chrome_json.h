/* Streams a Chrome trace's JSON as events, whose values are still text: tools quote numbers at
 * will, and a double cannot hold an epoch's nanoseconds. */
#pragma once

#include "format/foreign/words.h"

#define PPW_CHROME_MAX_ARGS 64

enum ppw_chrome_field {
    PPW_CHROME_NAME,
    PPW_CHROME_PHASE,
    PPW_CHROME_TIME,
    PPW_CHROME_DURATION,
    PPW_CHROME_PID,
    PPW_CHROME_TID,
    PPW_CHROME_CATEGORY,
    PPW_CHROME_ID,
    PPW_CHROME_LOCAL_ID,
    PPW_CHROME_GLOBAL_ID,
    PPW_CHROME_SCOPE,
    PPW_CHROME_FRAME,
    PPW_CHROME_PARENT,
    PPW_CHROME_FLOW,
    PPW_CHROME_START, /* of a V8 profile */
    PPW_CHROME_FIELDS
};

/* The parts of a V8 profile, as numbers. */
struct ppw_chrome_node {
    int64_t id, parent; /* -1 if there is none */
    char *name;
};

struct ppw_chrome_event {
    ppw_span fields[PPW_CHROME_FIELDS];
    struct {
        ppw_span key, value;
    } args[PPW_CHROME_MAX_ARGS]; /* those that are a string, number or boolean */
    unsigned arg_count, other_args;
    GArray *nodes;            /* struct ppw_chrome_node */
    GArray *hits, *deltas_ns; /* int64_t */
};

/* What these get lasts for the call. A sample of the top-level list has the phase P. */
struct ppw_chrome_visitor {
    void (*event)(void *data, const struct ppw_chrome_event *event);
    void (*frame)(void *data, const struct ppw_chrome_event *frame); /* of stackFrames */
    /* A plain value at the top, or in otherData, metadata or distributedInfo. */
    void (*fact)(void *data, bool is_nested, ppw_span key, ppw_span value);
    void *data;
};

enum ppw_chrome_ending {
    PPW_CHROME_WHOLE,
    PPW_CHROME_UNCLOSED, /* a bare list lacks its ], which the format allows */
    PPW_CHROME_CUT,
};

bool ppw_chrome_parse(const char *path, const struct ppw_chrome_visitor *visitor,
                      enum ppw_chrome_ending *ending, GError **error);
/* Reads only as far as the list of events. */
bool ppw_chrome_probe(const char *path);

/* No text if there is none. */
ppw_span ppw_chrome_arg(const struct ppw_chrome_event *event, const char *key);
