/* One use of a probe, and the host that it talks to. */
#pragma once

#include "format/request/request.h"
#include "record/agent/probes/probes.h"

#define PPW_PROBES_MAX_COUNTERS 128
#define PPW_PROBES_MAX_STREAMS 16000

/* What the uses of one recording share. */
struct ppw_outlet {
    struct ppw_probes_sink sink;
    int poller;          /* an epoll descriptor */
    GPtrArray *counters; /* by id */
    GHashTable *streams; /* those that are open */
    uint32_t stream_count;
    GString *text; /* of the event at hand */
};

void ppw_outlet_open(struct ppw_outlet *outlet, const struct ppw_probes_sink *sink, int poller);
void ppw_outlet_close(struct ppw_outlet *outlet, uint64_t now_ns);
void ppw_outlet_notice(const struct ppw_outlet *outlet, const char *id, const char *format, ...)
    G_GNUC_PRINTF(3, 4);

struct ppw_use {
    struct ppw_probe_host host; /* first, so that one leads to the other */
    const struct ppw_probe *probe;
    struct ppw_request *request;
    struct ppw_outlet *outlet; /* NULL until it is opened */
    char *failure;             /* or NULL */
    bool is_discarding; /* readings only move the origins of totals, and events are dropped */
    uint64_t due_ns;
    uint32_t counter_count;
    int32_t counter_ids[PPW_PROBE_MAX_COUNTERS]; /* -1 for one that another probe gives */
    GPtrArray *tracks;                           /* by the probe's numbers for streams */
};

/* It takes the request. */
struct ppw_use *ppw_use_new(const struct ppw_probe *probe, struct ppw_request *request,
                            const struct ppw_probes_target *target);
/* These are false, with `failure` set, if the probe fails or breaks a rule. */
bool ppw_use_check(struct ppw_use *use);
bool ppw_use_open(struct ppw_use *use, struct ppw_outlet *outlet, uint64_t now_ns);
bool ppw_use_read(struct ppw_use *use, enum ppw_probe_moment moment, uint64_t now_ns);
bool ppw_use_drain(struct ppw_use *use, uint64_t now_ns);
void ppw_use_free(struct ppw_use *use);

/* Between use.c and outlet.c: the host's functions that lead to the sink. */
void ppw_use_connect(struct ppw_use *use);
void ppw_use_restart_intervals(struct ppw_use *use);
void ppw_use_disconnect(struct ppw_use *use);
