/* The inside of a monitor, which its files share. */
#pragma once

#include "analyzer/live/download.h"
#include "analyzer/live/logs.h"
#include "analyzer/live/monitor.h"

#include <stdio.h>

/* What the current run has beyond its public part. It starts as zero. */
struct ppw_follower {
    struct ppw_live_run *run;
    char *program;  /* for the names of files */
    bool is_asking; /* the agent to start it */
    bool has_started;
    bool is_following; /* over the present connection */
    bool has_ended;    /* its journal has */
    bool has_readings; /* some have been checked against the metrics */
    bool wants_pause;  /* asked for while it was starting */
    bool wants_stop, has_asked_to_stop;
    bool has_paused;    /* from here, so it is resumed before it is left */
    bool is_concluding; /* all is done but for the agent's last reply */
    enum ppw_run_state conclusion;

    int64_t offset;      /* in the journal */
    int64_t latest_ns;   /* of its entries so far */
    int64_t restated_ns; /* entries up to this time were held already when it last restarted */
    GArray *trimmed;
    ppw_logs *logs;

    /* With the readings kept nowhere else: a folder here, and the journal in it. */
    char *folder;
    FILE *journal;

    struct ppw_staging staging; /* open if it has a path */
    struct ppw_download download;
    bool is_packing;
};

struct ppw_listening {
    const struct ppw_monitor_listener *listener; /* NULL once it has stopped */
    void *data;
};

struct ppw_monitor {
    ppw_connection *connection;
    ppw_monitor_settings *settings;
    char *file, *folder; /* the destination */
    GPtrArray *runs;
    GArray *listeners;
    GSource *advancing;
    bool joins;
    bool is_ending; /* no further run starts */
    bool is_leaving;
    struct ppw_follower now;

    GQueue snapshots; /* tasks; the first is under way */
    struct ppw_staging snapshot_staging;
    struct ppw_download snapshot;
};

/* A listener may come or go meanwhile. The caller holds a reference. */
#define PPW_TELL(monitor, what, ...)                                                               \
    for (unsigned i_ = 0; i_ < (monitor)->listeners->len; i_++) {                                  \
        struct ppw_listening one_ = g_array_index((monitor)->listeners, struct ppw_listening, i_); \
                                                                                                   \
        if (one_.listener && one_.listener->what)                                                  \
            one_.listener->what(one_.data, ##__VA_ARGS__);                                         \
    }

/* monitor.c */
void ppw_monitor_notify(ppw_monitor *monitor, const char *format, ...) G_GNUC_PRINTF(2, 3);
void ppw_monitor_set_state(ppw_monitor *monitor, enum ppw_run_state state);
/* Ends the current run, and goes on to the next. `error` is for PPW_RUN_FAILED. */
void ppw_monitor_conclude(ppw_monitor *monitor, enum ppw_run_state state, const GError *error);

/* entries.c */
void ppw_follow_journal(ppw_monitor *monitor, const struct ppw_journal_data *journal);
/* Of a run that is not saved: leaves the readings that are kept nowhere else, and says where. */
void ppw_follow_spare_journal(ppw_monitor *monitor);
void ppw_follow_clear(struct ppw_follower *now);

/* saving.c */
/* Whether the first run could be saved, before there is anything to lose. */
bool ppw_check_destination(const ppw_monitor *monitor, GError **error);
/* Once the journal has ended well; and again after a lost connection. */
void ppw_save_run(ppw_monitor *monitor);
void ppw_saving_clear(struct ppw_follower *now);
