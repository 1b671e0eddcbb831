/* What the parts of `ppwprof monitor` share. */
#pragma once

#include "analyzer/cli/cli.h"
#include "analyzer/live/monitor.h"

enum task {
    TASK_RUN,
    TASK_HELP,
    TASK_SAVE_SETTINGS,
    TASK_JOIN,
    TASK_PAUSE,
    TASK_RESUME,
    TASK_RETUNE,
    TASK_STOP,
    TASK_FORGET,
    TASK_LIST,
    TASK_DESCRIBE,
    TASK_LIST_COUNTERS,
    TASK_LIST_PROBES,
    TASK_LIST_PROCESSES,
};

typedef struct job {
    enum task task;
    ppw_monitor_settings *settings;
    int64_t recording; /* that the task is about */
    enum ppw_file_format format;
    const char *output, *workspace, *revision, *search, *host_key, *settings_file; /* or NULL */
    int64_t password_fd;                                                           /* or -1 */
    int64_t profile_ns; /* how often to show the profile; or 0 */
    int64_t top;        /* or PPW_ALL for the default */
    int64_t retries;
    bool detaches, is_quiet, has_period;
} job;

/* options.c. It needs clearing even after a failure. */
bool parse_job(int argc, char **argv, job *parsed, GError **error);
void clear_job(job *parsed);
G_DEFINE_AUTO_CLEANUP_CLEAR_FUNC(job, clear_job)
void print_monitor_help(void);

/* command.c */
/* For a call that takes a callback: pass this with a NULL GAsyncResult's address, then await it. */
void keep_result(GObject *object, GAsyncResult *result, void *place);
GAsyncResult *await_result(GAsyncResult **place);
/* A line on standard error, in which the arguments' control characters do nothing. */
void say(const char *format, ...) G_GNUC_PRINTF(1, 2);
/* To standard output, in the job's format. `view` may be NULL. */
bool show_table(const job *job, const struct ppw_table *table, const struct ppw_view *view,
                GError **error);

/* login.c. It asks on the terminal, if there is one, for what the job lacks. */
ppw_connection *log_in(const job *job, GError **error);

/* lists.c */
bool show_list(const job *job, ppw_connection *connection, GError **error);

/* follow.c */
enum status follow(const job *job, ppw_connection *connection, GError **error);

/* keyboard.c */
typedef void key_function(void *data, char key);
/* Does nothing unless this process is in the foreground of a terminal that it writes to. */
bool keyboard_begin(key_function *function, void *data);
void keyboard_end(void);
