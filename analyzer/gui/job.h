/* Does slow work on another thread, so that the window never waits. */
#pragma once

#include <gio/gio.h>

struct ppw_job_kind {
    void (*work)(void *data, GCancellable *cancellable); /* on a worker; touches only `data` */
    void (*done)(void *data);                            /* back on the main thread */
    GDestroyNotify free;                                 /* there too, in any case; or NULL */
};

/* `latest`, unless NULL, is where the caller keeps its one job that still matters. Starting another
 * there cancels the one before, whose `done` is then never called. */
void ppw_job_start(GCancellable **latest, const struct ppw_job_kind *kind, void *data);
void ppw_job_cancel(GCancellable **latest);

/* The same rule for a call in GIO's style. Give it `*latest`, ppw_call_return and what this
 * returns, in a statement of its own. */
void *ppw_call_new(GCancellable **latest, void (*done)(void *data, GAsyncResult *result),
                   void *data);
void ppw_call_return(GObject *source, GAsyncResult *result, void *data);
