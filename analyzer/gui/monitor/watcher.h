/* A monitor as the analyzer holds it: with its windows, and what its programs have written.
 * It lasts while it has a window or a run that is not yet in the workspace. */
#pragma once

#include "analyzer/gui/monitor/filing.h"

/* The end of what one run has said. */
struct ppw_transcript {
    GString *output; /* valid UTF-8 */
    int64_t dropped; /* bytes of it that came before */
    GString *unread; /* the start of a character that is not whole yet */
    GPtrArray *notices;
};

struct ppw_watcher {
    ppw_monitor *monitor;
    struct ppw_filing *filing;
    char *machine, *folder;
    struct ppw_transcript *transcripts; /* by run */
    GError *lost;                       /* why there is no connection, or NULL */
    bool is_reconnecting, is_stopping, is_settled;
    GPtrArray *windows; /* of GtkWindow */
};

/* Takes the monitor, and opens its first window. Runs are saved in `folder`. */
void ppw_watcher_start(struct ppw_main_window *window, ppw_monitor *monitor, const char *folder);
/* It lets go of the window when that is destroyed. */
void ppw_watcher_add_window(struct ppw_watcher *watcher, GtkWindow *window);
/* For a window that the user closes. If it is the last, this ends the recording or leaves the
 * program running, and may ask. False if the window is to stay. */
bool ppw_watcher_may_close(struct ppw_watcher *watcher, GtkWindow *window);
void ppw_watcher_stop(struct ppw_watcher *watcher);
void ppw_watcher_reconnect(struct ppw_watcher *watcher);

bool ppw_watchers_follow(const char *machine, uint64_t recording);
bool ppw_watchers_exist(const struct ppw_main_window *window);
/* Raises every live window, and opens one for a watcher that has none. */
void ppw_watchers_present(struct ppw_main_window *window);
/* Before quitting: asks what becomes of the runs, and calls `then` once all are saved or left to
 * their agents. It does not call if the user cancels. */
void ppw_watchers_end(struct ppw_main_window *window, void (*then)(struct ppw_main_window *window));
