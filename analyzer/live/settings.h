/* All that a user chooses for a monitored run, and the file that keeps it. The window and
 * `ppwprof monitor` share both. */
#pragma once

#include "analyzer/live/machine.h"
#include "analyzer/views/metrics/metrics.h"

#define PPW_MAX_EXPERIMENTS 16
#define PPW_MAX_LIST_ITEMS 256 /* counters, metrics, probes or triggers in one list */
#define PPW_MAX_BATCH_COMMANDS 10000

/* Counters that count together. Several experiments take turns. */
struct ppw_experiment {
    GPtrArray *counters; /* names; a formula's pmcN is the Nth */
    GArray *metrics;     /* from ppw_metric_list_new() */
};

enum ppw_watch {
    PPW_WATCH_COMMAND,
    PPW_WATCH_PID,
    PPW_WATCH_BATCH,   /* a file of commands, in turn */
    PPW_WATCH_MACHINE, /* no program: system-wide until it is stopped */
};

enum ppw_keeping {
    PPW_KEEP_ON_DISK,
    PPW_KEEP_IN_RING, /* the newest `buffer_bytes`, in the agent's memory */
    PPW_KEEP_NOWHERE, /* readings only go down the connection */
};

/* It owns its strings and arrays. A string may be NULL or "" for none; an array is never NULL, and
 * frees what is taken out of it. */
typedef struct ppw_monitor_settings {
    struct ppw_address machine;

    GPtrArray *experiments; /* struct ppw_experiment; see ppw_settings_add_experiment() */
    GPtrArray *counters;    /* names of those that count all the time, beside the experiments */
    GPtrArray *virtual_counters; /* names; a formula's virtN is the Nth */
    GArray *metrics;             /* that belong to no experiment */
    char *domain;                /* "user", "kernel" or "all" */
    GPtrArray *probes;           /* each a name or a request, as docs/agent.md has them */

    enum ppw_watch target;
    char *command; /* quoted as for a shell, but nothing is expanded */
    int64_t pid;
    char *batch;     /* the file's path, on this machine */
    char *directory; /* to run in; by default this one, or on another machine the home */
    char *cpus;      /* to bind to: "0-3,6" or "0x4f" */
    bool system_wide;

    int64_t period_ns;
    int64_t every;        /* read after this many events of the first counter; or 0 */
    int64_t duration_ns;  /* stop after this long; or 0 */
    int64_t buffer_bytes; /* or 0 for the agent's choice */
    enum ppw_keeping keeping;
    double cpu_budget;           /* the agent's share of one core; or 0 for its choice */
    int64_t memory_budget;       /* in bytes, likewise */
    bool trace;                  /* keep every call, for a timeline */
    GPtrArray *recorder_options; /* ppwrun's, for a program under the recorder */
    GPtrArray *triggers;         /* as docs/agent.md spells them */

    bool log_counters, log_metrics;
    char *log_folder; /* by default the current one */
    char *style;      /* of graphs: a preset's name, or a custom one spelt out */
} ppw_monitor_settings;

/* The defaults, with no experiment. */
ppw_monitor_settings *ppw_settings_new(void);
ppw_monitor_settings *ppw_settings_copy(const ppw_monitor_settings *settings);
void ppw_settings_free(ppw_monitor_settings *settings);
G_DEFINE_AUTOPTR_CLEANUP_FUNC(ppw_monitor_settings, ppw_settings_free)

struct ppw_experiment *ppw_settings_add_experiment(ppw_monitor_settings *settings);

/* Checks every formula against the chosen counters, and sets `error` and `column` of each metric.
 * It is quick enough for each keystroke. False if one is wrong. */
bool ppw_settings_check_metrics(ppw_monitor_settings *settings);
/* The same, with a message about the first that is wrong. */
bool ppw_settings_check_formulas(const ppw_monitor_settings *settings, GError **error);
/* Whether a run can start with them; the message names the first thing that is wrong. */
bool ppw_settings_check(const ppw_monitor_settings *settings, GError **error);

ppw_monitor_settings *ppw_settings_load(const char *path, GError **error);
bool ppw_settings_save(const ppw_monitor_settings *settings, const char *path, GError **error);

/* The commands of a batch's file, each checked. */
GPtrArray *ppw_read_batch(const char *path, GError **error);
/* A command's words. It fails over signs that only a shell would act on, such as > and $. */
char **ppw_split_command(const char *command, GError **error);
/* Words as a command that splits into them again, for g_free(). */
char *ppw_join_words(const char *const *words);
