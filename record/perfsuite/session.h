/* The process's measuring, thread by thread: what both libpshwpc and psrun drive.
 * The calls return the statuses of perfsuite.h, and act for the calling thread. */
#pragma once

#include "record/perfsuite/include/perfsuite.h"
#include "record/perfsuite/report.h"
#include "record/perfsuite/setup.h"

struct ppw_ps_habits {
    bool is_guest;      /* the program knows nothing of us, and psrun has given the warnings */
    bool follows_forks; /* a forked child goes on, from zero */
    /* If set, a thread that ends writes its report by this. */
    const char *prefix;
};

int ppw_ps_init(struct ppw_ps_habits habits);
int ppw_ps_shutdown(void);
/* NULL unless it is initialised. */
const struct ppw_ps_setup *ppw_ps_current_setup(void);

int ppw_ps_start(void);
int ppw_ps_suspend(void);
int ppw_ps_read(long long *values);
int ppw_ps_reset(void);
/* After a failure the thread is suspended, and may try again. */
int ppw_ps_stop(const char *prefix);
/* A report of the counts so far. */
int ppw_ps_write(const char *prefix);
/* For a process that is ending: writes the report of each thread that has not stopped. */
void ppw_ps_stop_all(void);

/* PS_HWPC_FILE, or else the one given, or else the program's name. */
const char *ppw_ps_prefix(const char *given);
unsigned ppw_ps_thread_number(void);
/* The calling thread's CPU times, and the wall time since the initialisation. */
struct ppw_ps_times ppw_ps_times_so_far(void);
