/* The lines that `perf script` prints. Which fields they have depends on the recording and on -F.
 */
#pragma once

#include "format/foreign/words.h"

/* A number that is not there is -1. */
struct ppw_perf_head {
    ppw_span command, event; /* the event has no text if none is named */
    int64_t pid, tid, cpu, time_ns, period;
    ppw_span rest;
};

struct ppw_perf_frame {
    ppw_span symbol; /* without its offset; empty if there is none */
    ppw_span module; /* has no text if there is none */
};

/* The first line of a sample, which has a time or a thread at least. */
bool ppw_perf_read_head(ppw_span line, struct ppw_perf_head *head);
/* An address, then a symbol, a module in parentheses or both. */
bool ppw_perf_read_frame(ppw_span line, struct ppw_perf_frame *frame);
/* Of the rest of a sample's first line, where an address of data and its symbol may come first. */
bool ppw_perf_read_own_frame(ppw_span rest, struct ppw_perf_frame *frame);
