/* The probes of one recording, as the agent drives them. One thread uses it all.
 *
 * Requests are text, as format/request/request.h has it. Times are by CLOCK_MONOTONIC. */
#pragma once

#include "record/agent/probes/include/ppw_probe.h"

#include <glib.h>
#include <stdbool.h>

struct ppw_probes_target {
    int32_t pid; /* or 0, which is system-wide */
    /* A child that waits to exec until ppw_probes_open() has returned. Counting starts there. */
    bool is_before_exec;
    bool is_system_wide; /* counters and tracepoints go by CPU, and not by thread */
};

/* What the recorder inside the program must do. The probes that ask for it take no readings. */
enum ppw_recorder_job {
    PPW_RECORD_FUNCTIONS = 1,
    PPW_RECORD_USER_EVENTS = 2,
};

struct ppw_probe_listing {
    const char *name, *description, *needs, *options, *answers; /* never NULL */
    const char *problem;                                        /* "" if it is available */
    const char *library;                                        /* "" if it is built in */
};

/* The built-in probes, then the libraries in the probe folders. */
void ppw_probes_list(void (*visit)(const struct ppw_probe_listing *probe, void *data), void *data);

struct ppw_probes_value {
    uint32_t counter;
    uint64_t value;                  /* the level, or the stream's total so far, unscaled */
    uint64_t rise;                   /* of a total, in this interval; 0 for a level */
    uint64_t enabled_ns, running_ns; /* so far; both 0 if it always counts */
};

/* Probes that are due together give one stream several readings with the same end. */
struct ppw_probes_reading {
    uint32_t stream;
    uint32_t set; /* whose turn it was, or 0. It has that set's counters and those of set 0 */
    uint64_t start_ns, end_ns;
    uint32_t count; /* 1 to PPW_PROBE_MAX_COUNTERS */
    const struct ppw_probes_value *values;
};

/* All is lent for the call, which may not call back. Ids count up from 0 and are defined before
 * their use. Texts are valid UTF-8, and NULL only in a counter's `problem`. In one stream, readings
 * end in order and events come in order, but an event may be older than the reading before it. */
struct ppw_probes_sink {
    void *data;
    void (*counter)(void *data, uint32_t id, const struct ppw_probe_counter *counter);
    /* Comes again, with the same id, when its name changes. A thread with tid 0 holds what the
     * target's threads counted that no thread's stream has. */
    void (*stream)(void *data, uint32_t id, const struct ppw_probe_stream *stream);
    void (*stream_end)(void *data, uint32_t id, uint64_t time_ns); /* or NULL */
    void (*reading)(void *data, const struct ppw_probes_reading *reading);
    /* `fields` is "name=value name=value", with a value in double quotes if need be. */
    void (*event)(void *data, uint32_t stream, uint64_t time_ns, const char *name,
                  const char *fields);
    /* `id` is such as "probe_chosen", "probe_failed", "probe_retuned" or "probe_notice". */
    void (*notice)(void *data, const char *id, const char *text);
};

struct ppw_probes;

/* Picks a probe for each request and checks its options, before there is a process: of
 * `target->pid`, only whether it is 0 matters. With no request, it takes `counters`. The error
 * names the request, the cause and what would help. */
struct ppw_probes *ppw_probes_resolve(const char *const *requests,
                                      const struct ppw_probes_target *target, GError **error);
/* A set of enum ppw_recorder_job. */
unsigned ppw_probes_recorder_jobs(const struct ppw_probes *probes);

/* Starts them. `period_ns` is for those whose request names none. The sink is copied. A counter
 * that cannot be had is defined with its problem; a probe that can give nothing is an error. */
bool ppw_probes_open(struct ppw_probes *probes, const struct ppw_probes_target *target,
                     uint64_t period_ns, const struct ppw_probes_sink *sink, GError **error);

/* One descriptor stands for all deadlines and buffers. Call dispatch whenever it is readable. */
int ppw_probes_descriptor(const struct ppw_probes *probes);
void ppw_probes_dispatch(struct ppw_probes *probes);

/* Pausing takes a reading. What happens until it resumes is in no reading and no total. */
void ppw_probes_pause(struct ppw_probes *probes, bool is_paused);

/* A request for a running probe changes the options that it names, and `period=off` ends that
 * probe. One for another probe starts it. After an error all is as it was. */
bool ppw_probes_retune(struct ppw_probes *probes, const char *request, GError **error);
/* Changes the period of every probe. */
void ppw_probes_set_period(struct ppw_probes *probes, uint64_t period_ns);
/* For the budget: all periods become `factor` times what was asked for, and one tracepoint event in
 * `factor` is kept. Totals stay exact. 1 undoes it. */
void ppw_probes_slow_down(struct ppw_probes *probes, uint32_t factor);

/* The processor time and resident memory of the processes that run third parties' probes. */
void ppw_probes_helper_cost(const struct ppw_probes *probes, uint64_t *cpu_ns, uint64_t *bytes);

/* Takes the last readings, ends the streams and frees it. It accepts NULL, and probes that were
 * never opened. Call it before reaping the target (waitid with WNOWAIT), whose files in /proc have
 * the last of its disk use. It waits for its own helper processes, by their ids. */
void ppw_probes_close(struct ppw_probes *probes);
