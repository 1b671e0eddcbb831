/* libpshwpc: counts events for each thread, and writes PerfSuite's reports.
 * Every call returns PS_SUCCESS, which is 0, or another status of perfsuite.h. */
#ifndef PSHWPC_H
#define PSHWPC_H

#include "perfsuite.h"

#ifdef __cplusplus
extern "C" {
#endif

/* Once for the process, first and last. */
int ps_hwpc_init(void);
int ps_hwpc_shutdown(void);

/* For the calling thread. Counts add up over each stretch from a start to a suspend. */
int ps_hwpc_start(void);
int ps_hwpc_suspend(void);
/* The totals so far, in the configuration's order; -1 for an event that is unavailable. */
int ps_hwpc_read(long long *values);
/* Ends the thread's counting for good, and writes its report. */
int ps_hwpc_stop(const char *prefix);

int ps_hwpc_numevents(int *count);
/* The names belong to the library. */
int ps_hwpc_eventnames(char ***names);
/* Initialises, starts, and writes a report when the program exits. */
int ps_hwpc_psrun(void);

/* These write counts that the program took with PAPI itself, and need no ps_hwpc_init(). */
int ps_hwpc_PAPI_write(const char *prefix, int event_set, const long long *values);
int ps_hwpc_PAPI_hl_write(const char *prefix, int count, const int *events,
                          const long long *values);

#ifdef __cplusplus
}
#endif

#endif
