/* A run's file as the window holds it: loading, open, or unreadable. Counted by reference. */
#pragma once

#include "format/store/reader.h"

struct ppw_open_run {
    char *path;
    char *name; /* without the folder */
    bool loading;
    /* Once loading is over, one of these is set and nothing changes any more. */
    ppw_reader *reader;
    GError *error;
};

/* Returns at once, and calls `loaded` later on the main thread. */
struct ppw_open_run *ppw_open_run_new(const char *path, void (*loaded)(void *data), void *data);
struct ppw_open_run *ppw_open_run_ref(struct ppw_open_run *run);
void ppw_open_run_unref(void *run);

bool ppw_open_run_is_missing(const struct ppw_open_run *run);
