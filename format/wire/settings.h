/* The environment variables through which ppwrun tells the recorder what to do.
 * Switches are on when they hold "1"; numbers are plain decimal integers. */
#pragma once

/* The absolute path of the folder that receives one spool a process. Unset, nothing records. */
#define PPW_ENV_SPOOL "PPW_SPOOL"
/* Set with no PPW_SPOOL, makes an instrumented executable restart itself under ppwrun. */
#define PPW_ENV_OUTPUT "PPW_OUTPUT"

#define PPW_ENV_TRACE "PPW_TRACEMODE"
#define PPW_ENV_TRACE_BUFFER "PPW_TRACEBUFFERSIZE" /* bytes a thread */
#define PPW_ENV_TRACE_BUDGET "PPW_TRACE_BUDGET"    /* bytes for the spool folder's processes */
#define PPW_ENV_TRACE_RING "PPW_TRACE_RING_MS"     /* keep only the last so many milliseconds */
#define PPW_ENV_TRACE_OFF "PPW_TRACE_OFF"          /* until a trigger or the agent starts it */
#define PPW_ENV_TRIGGERS "PPW_TRACE_TRIGGERS"      /* see triggers.h */

/* For ppwrun itself, which preloads a library for each. */
#define PPW_ENV_HEAP "PPW_HEAP"
#define PPW_ENV_IO "PPW_IO"

#define PPW_ENV_NO_THROTTLING "PPW_DISABLE_THROTTLING"
#define PPW_ENV_THROTTLE_COUNT "PPW_THROTTLING_COUNT"
#define PPW_ENV_THROTTLE_NS "PPW_THROTTLING_NS"
#define PPW_ENV_SAMPLE_HZ "PPW_SAMPLE_HZ"       /* 0 turns sampling off */
#define PPW_ENV_SAMPLE_CLOCK "PPW_SAMPLE_CLOCK" /* "timer" passes over perf_event */
#define PPW_ENV_SELECTION "PPW_SELECTIVE_FILE"
#define PPW_ENV_START_PAUSED "PPW_START_PAUSED"
#define PPW_ENV_SYSTEM_CLOCK "PPW_SYSTEM_CLOCK" /* passes over the processor's counter */

/* Names separated by commas; then, each after a separator, the sets that take turns. The recorder
 * reads the plan that ppwrun makes of them. */
#define PPW_ENV_COUNTERS "PPW_COUNTERS"
#define PPW_COUNTER_SET_SEPARATOR ";"
#define PPW_ENV_COUNTER_DOMAIN "PPW_COUNTER_DOMAIN"
#define PPW_ENV_INTERVAL "PPW_INTERVAL_MS"
#define PPW_COUNTER_PLAN_FILE "counters"

/* The first perf event on an idle machine waits some milliseconds for the kernel. ppwrun takes
 * that wait early in a run, and recorders open none before the second of these times. */
#define PPW_PERF_WARM_UP_MS 20
#define PPW_PERF_READY_MS 50

#define PPW_SPOOL_SUFFIX ".spool"
