/* Monitoring: one run, or those of a batch in turn, from the start to the saved file.
 * All of it happens on the connection's main context, and no call waits. */
#pragma once

#include "analyzer/live/connection.h"
#include "analyzer/live/readings.h"
#include "analyzer/live/settings.h"

typedef struct ppw_monitor ppw_monitor;

/* One command or process. The monitor owns it and keeps it current, also after it has ended. */
struct ppw_live_run {
    uint32_t index; /* in its monitor */
    char *command;  /* for a title */
    enum ppw_run_state state;
    uint64_t recording; /* the agent's number for it, once it has started */
    int64_t pid;
    bool attached;       /* it was running before, so it is never ended from here */
    bool has_functions;  /* it is under the recorder, so snapshots have a profile */
    int64_t period_ns;   /* as it stands, after retuning or the budget */
    double agent_cpu;    /* the agent's own use: a share of one core, */
    int64_t agent_bytes; /* and its resident memory */
    ppw_readings *readings;
    int exit_status; /* as a shell gives it; -1 while it runs, or if that is not known */
    char *file;      /* the saved .ppw, once it is PPW_RUN_DONE */
    GError *error;   /* why it is PPW_RUN_FAILED */
};

/* Any may be NULL. A listener may call the monitor, and may stop listening. */
struct ppw_monitor_listener {
    /* Anything in the struct but the readings. */
    void (*changed)(void *data, struct ppw_live_run *run);
    /* Some have arrived. `rows` has just those, as a table like ppw_readings_table()'s. It is only
     * made for a listener of this kind; one that redraws a graph wants the next. */
    void (*rows)(void *data, struct ppw_live_run *run, const struct ppw_table *rows);
    void (*readings)(void *data, struct ppw_live_run *run);
    /* What the program wrote to descriptor 1 or 2. Any bytes. */
    void (*output)(void *data, struct ppw_live_run *run, int descriptor, GBytes *bytes);
    /* A sentence for the user: lost data, a lowered rate, a refused request, a log that failed. */
    void (*notice)(void *data, struct ppw_live_run *run, const char *text);
    /* The connection was lost, or with NULL is back. The runs go on meanwhile. */
    void (*link)(void *data, const GError *lost);
    /* Once: every run is done, failed, left or skipped. */
    void (*finished)(void *data);
};

/* Where runs are saved. */
struct ppw_destination {
    /* Replaced once the new file is whole; a batch's runs get -1, -2 and so on before ".ppw". */
    const char *file;
    /* Without `file`: the folder for PROGRAM.ppw, which is numbered rather than overwritten. NULL
     * for the current one. */
    const char *folder;
};

/* These copy the settings, and start once the main context runs, so listen first. Any number of
 * monitors may come from one connection. They fail at once only over wrong settings. */
ppw_monitor *ppw_monitor_start(ppw_connection *connection, const ppw_monitor_settings *settings,
                               const struct ppw_destination *destination, GError **error);
/* Follows a recording that the agent has, from its start. The settings give metrics and logs. */
ppw_monitor *ppw_monitor_join(ppw_connection *connection, uint64_t recording,
                              const ppw_monitor_settings *settings,
                              const struct ppw_destination *destination, GError **error);

/* Without its last reference, what still runs is left to the agent, and not paused. */
ppw_monitor *ppw_monitor_ref(ppw_monitor *monitor);
void ppw_monitor_unref(ppw_monitor *monitor);
G_DEFINE_AUTOPTR_CLEANUP_FUNC(ppw_monitor, ppw_monitor_unref)

/* The listener must outlast its listening. `data` tells listeners apart. */
void ppw_monitor_listen(ppw_monitor *monitor, const struct ppw_monitor_listener *listener,
                        void *data);
void ppw_monitor_stop_listening(ppw_monitor *monitor, void *data);

const ppw_monitor_settings *ppw_monitor_settings_of(const ppw_monitor *monitor);
/* A batch has all its runs from the start. */
uint32_t ppw_monitor_run_count(const ppw_monitor *monitor);
struct ppw_live_run *ppw_monitor_run(const ppw_monitor *monitor, uint32_t index);
/* The one whose turn it is, or NULL once it has finished. */
struct ppw_live_run *ppw_monitor_current(const ppw_monitor *monitor);

/* These act on the current run. The outcome is a change or a notice. */
void ppw_monitor_pause(ppw_monitor *monitor);
void ppw_monitor_resume(ppw_monitor *monitor);
/* A `period_ns` of 0 stays as it is. `probes`, unless NULL, are added or given new options; "-NAME"
 * takes one away. */
void ppw_monitor_retune(ppw_monitor *monitor, int64_t period_ns, const char *const *probes);
/* Ends the recording and saves it; the batch's next command follows. A program that was started
 * here is ended too. One that was attached to runs on. Neither stays paused. */
void ppw_monitor_skip(ppw_monitor *monitor);
/* The same, and the rest of the batch is skipped. Wait for `finished`. */
void ppw_monitor_stop(ppw_monitor *monitor);
/* Leaves the recording to the agent, running, for a later ppw_monitor_join(). */
void ppw_monitor_detach(ppw_monitor *monitor);
/* After `link` told of a loss. It goes on where it was, and `link` tells how the attempt ended. */
void ppw_monitor_reconnect(ppw_monitor *monitor);

/* The current run as it stands, with its profile and trace so far: a new reader, whose file has
 * no name any more. */
void ppw_monitor_snapshot(ppw_monitor *monitor, GCancellable *cancellable,
                          GAsyncReadyCallback callback, void *data);
struct ppw_reader *ppw_monitor_snapshot_finish(GAsyncResult *result, GError **error);
