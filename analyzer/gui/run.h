/* A run's file as the window holds it: loading, open, or unreadable. Counted by reference. */
#pragma once

#include "format/store/reader.h"

#include <gio/gio.h>

struct ppw_open_run {
    char *path;
    char *name; /* without the folder */
    bool loading;
    int progress;          /* of importing a text, in thousandths; atomic */
    GCancellable *closing; /* cancelled once nobody waits for it, so that an import gives up */
    bool is_snapshot;      /* its program still runs, and its file is yet to come */
    unsigned lineage;      /* shared by the snapshots of one recording and its file */
    /* Once loading is over, one of these is set and nothing changes any more. */
    ppw_reader *reader;
    GError *error;
};

/* Returns at once, and calls `loaded` later on the main thread. */
struct ppw_open_run *ppw_open_run_new(const char *path, void (*loaded)(void *data), void *data);
/* The same for a run that is open already. It takes the reader. */
struct ppw_open_run *ppw_open_run_adopt(const char *path, ppw_reader *reader);
struct ppw_open_run *ppw_open_run_ref(struct ppw_open_run *run);
void ppw_open_run_unref(void *run);

/* Whether both are one run, perhaps at different times. Either may be NULL. */
bool ppw_open_run_is_same(const struct ppw_open_run *a, const struct ppw_open_run *b);
bool ppw_open_run_is_missing(const struct ppw_open_run *run);
