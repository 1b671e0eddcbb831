/* Writes reports in PerfSuite's format. After ppw_ps_report_prepare(), a signal handler may. */
#pragma once

#include "format/perfsuite/xml.h"
#include "record/counters/counting.h"

#include <sys/time.h>
#include <time.h>

struct ppw_ps_times {
    int64_t wall_ns; /* negative if unknown */
    int64_t user_ns, system_ns;
};

static inline int64_t ppw_ps_now_ns(void)
{
    struct timespec now;

    clock_gettime(CLOCK_MONOTONIC, &now);
    return now.tv_sec * 1000000000 + now.tv_nsec;
}

static inline int64_t ppw_ps_timeval_ns(struct timeval time)
{
    return time.tv_sec * 1000000000 + time.tv_usec * 1000;
}

/* Notes the date and the machine, the first time. */
void ppw_ps_report_prepare(void);
/* An <hwpcreport> with the facts of the run and the machine. */
ppw_xml *ppw_ps_report_new(const char *mode, unsigned thread, const struct ppw_ps_times *times);
/* Seconds with a decimal point, whatever the locale. */
ppw_xml *ppw_ps_add_seconds(ppw_xml *parent, const char *name, int64_t ns);
void ppw_ps_add_cpu_time(ppw_xml *parent, const struct ppw_ps_times *times);

ppw_xml *ppw_ps_add_event_data(ppw_xml *report, const char *class, const char *domain,
                               bool is_multiplexed);
ppw_xml *ppw_ps_add_event(ppw_xml *data, const char *name, bool is_derived, int64_t value);
/* `readings` has one for each counter of the plan. */
void ppw_ps_add_counts(ppw_xml *report, const struct ppw_counter_plan *plan, const char *domain,
                       const struct ppw_counter_reading *readings);

/* Writes PREFIX.PID.xml, or PREFIX.THREAD.PID.xml for a thread other than 0, and frees the report.
 * It replaces no file, and says why it fails. */
bool ppw_ps_report_save(ppw_xml *report, const char *prefix, unsigned thread, int pid,
                        bool adds_text);
