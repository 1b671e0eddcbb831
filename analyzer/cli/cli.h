/* What the parts of ppwprof share: the parsed command line, exit statuses and commands. */
#pragma once

#include "analyzer/views/runs.h"
#include "analyzer/views/slice/slice.h"
#include "format/foreign/foreign.h"
#include "format/store/output.h"
#include "viz/export.h"

enum status {
    STATUS_DONE,
    STATUS_FAILURE,
    STATUS_USAGE,
    STATUS_REGRESSION,
    STATUS_INCONCLUSIVE,
};

/* Options beyond the query's enum ppw_option. */
#define OPTION_CHART (UINT64_C(1) << 32) /* which one, and how large */
#define OPTION_PAGE (UINT64_C(1) << 33)  /* a report's format, theme, rows and limit */
#define OPTION_OUTPUT (UINT64_C(1) << 34)
#define OPTION_TABLE (UINT64_C(1) << 35) /* how a table is written */
#define OPTION_WORKSPACE (UINT64_C(1) << 36)
#define OPTION_IMPORT (UINT64_C(1) << 37) /* how other tools' files are read */
#define OPTION_EXPORT (UINT64_C(1) << 38)
#define OPTION_SLICE (UINT64_C(1) << 44)
/* What every view takes beside its own. */
#define OPTIONS_OF_VIEWS                                                                      \
    (PPW_OPTION_METRICS | PPW_OPTION_DRAW | OPTION_OUTPUT | OPTION_TABLE | OPTION_WORKSPACE | \
     OPTION_CHART | OPTION_IMPORT)

struct arguments {
    char **words; /* what is no option; the view or command is taken off the front */
    int word_count;
    struct ppw_query query;
    struct ppw_import_options import;
    struct ppw_slicing slicing;
    struct ppw_export export;                                    /* its format, theme and size */
    const char *output, *workspace, *sort, *search, *chart, *as; /* or NULL */
    int64_t top, width;                                          /* or PPW_ALL for the default */
    int64_t max_events;
    bool reverse, help, version;
    bool names_format; /* through --format or the ending of --output */
};

/* A command is what is no view. It sets `error`, or reports for itself and returns a status. */
typedef enum status command_function(const struct arguments *arguments, GError **error);

struct command {
    const char *name, *operands, *help;
    uint64_t options;
    command_function *run;
};

extern const struct command commands[]; /* ends with a NULL name */
command_function run_check, run_export, run_import, run_report, run_slice, run_source, run_sql,
    run_workspace;

/* It has options of its own, so it takes the words from "monitor" on. */
enum status run_monitor(int argc, char **argv, GError **error);

/* workspace_command.c */
/* Creates the workspace and the revision if need be. */
bool add_to_workspace(const char *path, const char *revision, const char *run, GError **error);

/* dump.c */
enum status stream_dump(const struct ppw_view *view, const struct arguments *arguments,
                        GError **error);

/* command_line.c: all of ppwprof. It reports its own errors. */
enum status run_command_line(int argc, char **argv);

/* options.c */
/* Completion reads `choices`, which may be NULL, from the help. */
void print_option(const char *name, const char *value, const char *help,
                  const char *const *choices);
bool parse_arguments(int argc, char **argv, struct arguments *arguments, GError **error);
/* Fails if an option was given that is not among `allowed`. */
bool check_options(const char *name, uint64_t allowed, GError **error);
/* Of one view, or with NULL of everything. */
void print_help(const struct ppw_view *view);

/* output.c */
/* Sets the error that makes ppwprof exit with STATUS_USAGE, and returns false. */
#define fail_usage(error, ...) ppw_view_fail(error, PPW_VIEW_ERROR_USAGE, __VA_ARGS__)
#define fail_data(error, ...) ppw_view_fail(error, PPW_VIEW_ERROR_DATA, __VA_ARGS__)
void report_error(const GError *error);
/* Fails if the format or the chart is none that the view has. A command's `view` is NULL. */
bool check_format(const struct arguments *arguments, const struct ppw_view *view, GError **error);
/* Needs ppw_output_close() even when it fails. */
bool open_output(struct ppw_output *output, const char *path, GError **error);
/* These write to --output or standard output. */
bool write_table(const struct arguments *arguments, const struct ppw_table *table,
                 const struct ppw_view *view, GError **error);
bool write_bytes(const struct arguments *arguments, GBytes *bytes, GError **error);
