/* The entries of a recording's journal, as docs/protocol.md describes them. A journal is such
 * messages in a row, and defines each id before it uses it. Times are nanoseconds of the
 * target's CLOCK_MONOTONIC. Every number here is part of the protocol. */
#pragma once

#include "format/wire/event.h"

#include <stddef.h>

/* Ids of streams and counters are dense from 0, and below these. */
#define PPW_JOURNAL_MAX_STREAMS (1u << 20)
#define PPW_JOURNAL_MAX_COUNTERS 4096

struct ppw_span_of_bytes {
    const uint8_t *bytes;
    size_t size;
};

enum ppw_watched {
    PPW_WATCHED_COMMAND,
    PPW_WATCHED_PROCESS, /* attached to */
    PPW_WATCHED_SYSTEM,  /* until it is stopped, or for as long as its command runs */
    PPW_WATCHED_COUNT
};

/* The first entry. */
struct ppw_entry_begin {
    enum ppw_watched target;
    const char *const *command; /* empty if system-wide without one */
    uint32_t pid;
    const char *host, *architecture, *cpu, *kernel;
    int64_t realtime_ns, monotonic_ns; /* the target's clocks as it began */
    int64_t interval_ns;
    bool has_recorder; /* the program runs under the recorder, so snapshots have a profile */
    const char *const *metrics, *const *counter_numbers; /* the plan's */
};

enum ppw_stream_kind {
    PPW_STREAM_THREAD,
    PPW_STREAM_PROCESS,
    PPW_STREAM_CPU,
    PPW_STREAM_HOST,
    PPW_STREAM_KIND_COUNT
};

/* What readings and events belong to. It comes again when its name changes or it ends. */
struct ppw_entry_stream {
    uint32_t id;
    enum ppw_stream_kind kind;
    uint32_t pid;
    uint32_t number; /* a CPU's, or a thread's in the kernel; thread 0 is "other threads" */
    const char *name;
    int64_t start_ns, end_ns; /* the second is 0 while it lasts */
};

/* As struct ppw_counter in format/store/records.h. It comes again when its problem changes. */
struct ppw_entry_counter {
    uint32_t id;
    const char *name, *unit, *backend, *problem;
    enum ppw_counter_scope scope;
    uint32_t set; /* 0 counts all the time; sets (experiments) from 1 up take turns */
    bool is_level;
};

/* As a PPW_EVENT_COUNTER has it. Nothing is scaled. */
struct ppw_entry_value {
    uint32_t counter;
    int64_t value;                  /* the level, or the stream's total so far */
    int64_t rise;                   /* of a total, in this interval; 0 for a level */
    int64_t enabled_ns, running_ns; /* so far; both 0 if it always counts */
};

/* Probes that are due together give one stream several readings with the same end.
 * A counter's rises in one stream's readings add up to its total there. */
struct ppw_entry_reading {
    uint32_t stream;
    int64_t start_ns, end_ns;
    uint32_t set; /* the set whose turn it was, or 0 */
    const struct ppw_entry_value *values;
    uint32_t value_count;
    bool is_folded; /* it stands for many that are not kept; a level is their highest */
};

/* A tracepoint, or another probe's event. It may be older than the reading before it. */
struct ppw_entry_event {
    uint32_t stream;
    int64_t time_ns;
    const char *name;
    const char *fields; /* "name=value name=value", a value in double quotes if need be */
};

enum ppw_recording_state {
    PPW_RECORDING_RUNNING,
    PPW_RECORDING_PAUSED,
    PPW_RECORDING_PACKING, /* it has ended, and its file is being made */
    PPW_RECORDING_DONE,    /* the file can be fetched. This and the next end a journal */
    PPW_RECORDING_FAILED,  /* there is no file */
    PPW_RECORDING_STATE_COUNT
};

enum ppw_ending {
    PPW_ENDING_NONE,
    PPW_ENDING_EXITED,   /* `code` is its status */
    PPW_ENDING_SIGNALED, /* `code` is the signal */
    PPW_ENDING_VANISHED, /* an attached program ended, with a status that only its parent knows */
    PPW_ENDING_STOPPED,  /* the recording was stopped, and a program, if any, runs on */
    PPW_ENDING_COUNT
};

struct ppw_entry_state {
    int64_t time_ns; /* from PPW_RECORDING_PACKING on, when the recording ended */
    enum ppw_recording_state state;
    enum ppw_ending ending;
    uint32_t code;
    const char *text;   /* why it failed, or why it was resumed or stopped unasked */
    int64_t file_bytes; /* once it is done */
};

/* Lost, estimated or corrected data, or a trigger that fired. */
struct ppw_entry_notice {
    int64_t time_ns;
    const char *id, *text;
};

struct ppw_entry_rate {
    int64_t time_ns;
    int64_t interval_ns; /* as asked for, by the plan or a retune */
    uint32_t slowdown;   /* the budget makes every period so many times longer; at least 1 */
};

struct ppw_entry_output {
    int64_t time_ns;
    uint32_t descriptor; /* 1 or 2 */
    struct ppw_span_of_bytes data;
};

/* The agent's own use of its machine. */
struct ppw_entry_usage {
    int64_t time_ns;
    int64_t cpu_ns;  /* since the recording began */
    int64_t cpu_ppm; /* lately, in millionths of a core */
    int64_t memory_bytes;
};
