/* How to add a source of readings to ppw-agent.
 *
 * A probe is a shared library that defines `ppw_probe`. It links with nothing of PPW's. The agent
 * runs each use of it in a process of its own, and calls it from one thread. Texts and arrays that
 * are passed to the host are copied before the call returns.
 *
 * A struct begins with its size as its maker compiled it, and grows only at its end. Members that
 * are left out mean zero. PPW_PROBE_VERSION changes only when old probes can no longer work. */
#ifndef PPW_PROBE_H
#define PPW_PROBE_H

#include <stddef.h>
#include <stdint.h>

#ifdef __cplusplus
extern "C" {
#endif

#define PPW_PROBE_VERSION 1

#define PPW_PROBE_MAX_COUNTERS 64
#define PPW_PROBE_MAX_FIELDS 32
#define PPW_PROBE_MAX_NAME 127 /* bytes */
#define PPW_PROBE_MAX_TEXT 511

enum ppw_probe_owner {
    PPW_PROBE_HOST,
    PPW_PROBE_CPU,
    PPW_PROBE_PROCESS,
    PPW_PROBE_THREAD,
};

/* What readings and events belong to. */
struct ppw_probe_stream {
    size_t size;
    enum ppw_probe_owner owner;
    int32_t cpu;       /* of a CPU */
    int32_t pid;       /* of a process or thread */
    int32_t tid;       /* of a thread */
    const char *name;  /* or NULL */
    uint64_t start_ns; /* of its first interval, by CLOCK_MONOTONIC; 0 for the host's `now_ns` */
};

enum ppw_probe_kind {
    PPW_PROBE_TOTAL, /* its values are a running total, and a reading shows the rise */
    PPW_PROBE_LEVEL, /* its values stand as they are */
};

struct ppw_probe_counter {
    size_t size;
    const char *name;
    const char *unit; /* "count" if NULL. "ns", "bytes", "uJ", "mC" and "%" are known to views */
    enum ppw_probe_kind kind;
    enum ppw_probe_owner owner; /* of the streams that have it */
    const char *source;         /* where it comes from; the probe's name if NULL */
    uint32_t set;               /* from 1 up, if it counts only while that set has its turn */
    const char *problem;        /* why it will have no values, or NULL */
};

/* The members of arrays never grow. */
struct ppw_probe_value {
    int32_t counter;
    uint64_t value;
    /* For how long in all it was wanted, and for how long it counted. Both 0 if it always counts.
     */
    uint64_t enabled_ns, running_ns;
};

struct ppw_probe_reading {
    size_t size;
    int32_t stream;
    uint32_t count;
    const struct ppw_probe_value *values;
    uint64_t time_ns; /* by CLOCK_MONOTONIC; 0 for the host's `now_ns` */
    uint32_t set;     /* whose turn it was, or 0 */
};

enum ppw_probe_field_type {
    PPW_PROBE_SIGNED,
    PPW_PROBE_UNSIGNED,
    PPW_PROBE_ADDRESS,
    PPW_PROBE_TEXT,
};

struct ppw_probe_field {
    const char *name;
    enum ppw_probe_field_type type;
    uint64_t number;
    const char *text;
};

/* Something that happened once. */
struct ppw_probe_event {
    size_t size;
    int32_t stream;
    const char *name;
    uint32_t count;
    const struct ppw_probe_field *fields;
    uint64_t time_ns; /* as for a reading */
};

/* The agent, as one use of a probe sees it. */
struct ppw_probe_host {
    size_t size;
    void *state; /* the probe's own; NULL at first */

    int32_t pid;            /* the monitored process, or 0 */
    int32_t is_before_exec; /* it waits to execute its program until `open` has returned */
    int32_t is_system_wide; /* the user wants the whole machine, by CPU */
    uint32_t slowdown;      /* 1, or how many times fewer events the agent's budget allows */
    uint64_t now_ns;        /* of the call that the probe is in, by CLOCK_MONOTONIC */

    /* The `nth` value, from 0, that the user gave for an option; or NULL. */
    const char *(*option)(struct ppw_probe_host *host, const char *name, uint32_t nth);
    /* Returns its number, from 0 up in the order of these calls, or -1 past the limit. */
    int32_t (*add_counter)(struct ppw_probe_host *host, const struct ppw_probe_counter *counter);
    /* Returns a number, or -1 if the recording has all the streams that it may have. */
    int32_t (*open_stream)(struct ppw_probe_host *host, const struct ppw_probe_stream *stream);
    void (*rename_stream)(struct ppw_probe_host *host, int32_t stream, const char *name);
    void (*close_stream)(struct ppw_probe_host *host, int32_t stream);
    void (*report)(struct ppw_probe_host *host, const struct ppw_probe_reading *reading);
    void (*emit)(struct ppw_probe_host *host, const struct ppw_probe_event *event);
    /* Has `drain` called whenever the descriptor becomes readable, until it is closed. Returns 0
     * or an errno. */
    int (*watch)(struct ppw_probe_host *host, int descriptor);
    /* Tells the user something about the data, such as a loss. */
    void (*notice)(struct ppw_probe_host *host, const char *format, ...)
        __attribute__((format(printf, 2, 3)));
    /* Says why the call that the probe is in fails, and what would help. Returns -1. */
    int (*fail)(struct ppw_probe_host *host, const char *format, ...)
        __attribute__((format(printf, 2, 3)));
};

enum ppw_probe_moment {
    /* As recording starts or resumes. Nothing is kept: totals count on from these values. In a
     * stream that opens later, they count from 0. */
    PPW_PROBE_BASELINE,
    PPW_PROBE_PERIOD,
    PPW_PROBE_PAUSE,
    PPW_PROBE_END, /* the process may have ended, but has not yet been waited for */
};

/* Its functions return 0, or what `fail` returned. Only `read` is required. When the user
 * changes its options, a second use is opened and then the first is closed. */
struct ppw_probe {
    size_t size;
    uint32_t version; /* PPW_PROBE_VERSION */
    const char *name; /* letters, digits, - and _ */
    const char *description;
    const char *needs;   /* in words, or NULL */
    const char *options; /* the names that it takes, with commas between; `period` goes unsaid */
    /* Requests that it can answer, with commas between. Of the probes that answer one and pass
     * `check`, that of the highest rank is taken. The built-in ones rank from 10 to 50. */
    const char *answers;
    int32_t rank;

    /* Whether it can work here. It may look at the host's fields and options, and only `fail`. */
    int (*check)(struct ppw_probe_host *host);
    int (*open)(struct ppw_probe_host *host);
    /* Reports each of its streams. After a failure, the probe is closed. */
    int (*read)(struct ppw_probe_host *host, enum ppw_probe_moment moment);
    /* Takes all that its watched descriptors hold, without waiting: they may hold nothing. */
    int (*drain)(struct ppw_probe_host *host);
    /* Follows every `open`, even one that failed. */
    void (*close)(struct ppw_probe_host *host);
};

extern const struct ppw_probe ppw_probe __attribute__((visibility("default")));

#ifdef __cplusplus
}
#endif

#endif
