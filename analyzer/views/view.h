/* Views: runs grouped in revisions and a query go in, a table comes out.
 * The command line and the window both offer whatever the registry lists. */
#pragma once

#include "analyzer/sync/progress.h"
#include "viz/chart.h"

#include <gio/gio.h>

struct ppw_reader;
struct ppw_records;

/* The `origin` of a row's ppw_source is one of these readers, and `file` is a file id in it. */
struct ppw_input_run {
    const char *name;          /* for notices and messages, such as the file's path */
    struct ppw_reader *reader; /* NULL for a missing run, which becomes a notice */
    const char *problem;       /* why it is missing, or NULL */
};

struct ppw_input_revision {
    const char *name;
    const struct ppw_input_run *runs;
    uint32_t run_count;
};

struct ppw_input {
    const struct ppw_input_revision *revisions;
    uint32_t revision_count;
};

enum ppw_view_input {
    PPW_INPUT_ONE_RUN,   /* one revision that holds one run */
    PPW_INPUT_REVISIONS, /* any number of revisions */
    PPW_INPUT_TWO_SIDES, /* two revisions: the base, then the new one */
};

enum ppw_grouping {
    PPW_BY_FUNCTION,
    PPW_BY_CALLSITE,
    PPW_BY_THREAD,
};

enum ppw_aggregate {
    PPW_AGGREGATE_SUM,
    PPW_AGGREGATE_MEAN,
    PPW_AGGREGATE_MIN,
    PPW_AGGREGATE_MAX,
};

/* What tells the rows of transfers or waits apart. Any of them combine. */
enum ppw_key {
    PPW_KEY_PAIR = 1 << 0, /* initiator and peer, or waiter and holder */
    PPW_KEY_OPERATION = 1 << 1,
    PPW_KEY_SIZE = 1 << 2,
    PPW_KEY_LINE = 1 << 3,
};

/* The values' names, in order and ending with NULL. */
extern const char *const ppw_grouping_names[],
    *const ppw_aggregate_names[], *const ppw_key_names[], *const ppw_operation_names[];

/* What a column with the id "class" holds, by enum ppw_region_class. */
extern const char *const ppw_class_names[];

#define PPW_ALL (-1)

#define PPW_MAX_TEXTS 32

/* The values of an option that may be repeated. */
struct ppw_texts {
    const char *items[PPW_MAX_TEXTS];
    uint32_t count;
};

/* Start from PPW_QUERY_INIT. A view ignores the options that it does not list.
 * options.c says how each field is spelt. */
struct ppw_query {
    enum ppw_grouping by;
    enum ppw_aggregate aggregate;
    int64_t node, thread;   /* as in struct ppw_location, or PPW_ALL */
    int64_t from_ns, to_ns; /* a window of the trace; PPW_ALL leaves that end open */
    bool callers;           /* the tree upside down */
    bool details;           /* add detail rows: a function's call sites, folded under it */
    double fail_above; /* the slowdown, as a ratio, that the gate allows; negative for no gate */
    bool weak;         /* the problem grows with the number of nodes */
    bool paths;        /* across runs, a tree of call paths in place of functions */
    int64_t size;      /* only the runs of this many nodes, or PPW_ALL */
    int64_t predict;   /* the size to predict for, or PPW_ALL for the view's own choice */
    unsigned keys;     /* of enum ppw_key; 0 for the view's own choice */
    /* The name of the counter to rank or chart by, or NULL. */
    const char *counter;
    /* Each is "NAME=FORMULA". A view fails over the first kind only, if it lacks their names. */
    struct ppw_texts metrics, optional_metrics;
    const char *draw; /* the id of the column that charts draw, or NULL for their own */
    /* Filters of transfers. A number may be PPW_ALL. */
    int64_t operation; /* a place in ppw_operation_names */
    int64_t min_bytes, max_bytes;
    const char *file; /* the end of the calling file's path, or NULL */
    int64_t line;
    const char *shade;    /* the id of the column that colours a picture, or NULL */
    const char *function; /* its full name, or NULL for the view's own choice */
    /* A layout to try on an array, which `function` then names: expressions, or NULL. */
    const char *block_size, *dimensions, *threads;
    bool exact; /* spare no time or memory */
    /* Of a report: a trace of more events is not read from end to end. 0 for no limit. */
    int64_t max_events;
    /* Of a timeline. */
    unsigned layers;       /* of enum ppw_layer; 0 for the usual */
    const char *highlight; /* a part of names, or NULL */
    /* Of a dump. */
    const char *fields; /* their ids, with commas; NULL for the usual */
    unsigned events;    /* a bit for each of ppw_event_names; 0 for all */
};

#define PPW_QUERY_INIT                                                                             \
    {                                                                                              \
        .node = PPW_ALL, .thread = PPW_ALL, .from_ns = PPW_ALL, .to_ns = PPW_ALL, .size = PPW_ALL, \
        .predict = PPW_ALL, .fail_above = -1, .operation = PPW_ALL, .min_bytes = PPW_ALL,          \
        .max_bytes = PPW_ALL, .line = PPW_ALL                                                      \
    }

enum ppw_option {
    PPW_OPTION_BY = 1 << 0,
    PPW_OPTION_AGGREGATE = 1 << 1,
    PPW_OPTION_LOCATION = 1 << 2, /* node and thread */
    PPW_OPTION_WINDOW = 1 << 3,   /* from_ns and to_ns */
    PPW_OPTION_CALLERS = 1 << 4,
    PPW_OPTION_SHADE = 1 << 9,
    PPW_OPTION_GATE = 1 << 5,
    PPW_OPTION_WEAK = 1 << 20,
    PPW_OPTION_PATHS = 1 << 21,
    PPW_OPTION_SIZE = 1 << 22,
    PPW_OPTION_PREDICT = 1 << 23,
    PPW_OPTION_TIMELINE = 1 << 15,
    PPW_OPTION_EXACT = 1 << 10,
    PPW_OPTION_KEYS = 1 << 6,
    PPW_OPTION_METRICS = 1 << 17, /* every view takes these two without listing them */
    PPW_OPTION_DRAW = 1 << 18,
    PPW_OPTION_COUNTER = 1 << 25,
    PPW_OPTION_TRANSFERS = 1 << 7, /* their filters */
    PPW_OPTION_FUNCTION = 1 << 12,
    PPW_OPTION_DUMP = 1 << 27,
    PPW_OPTION_LAYOUT = 1 << 13, /* of an array */
};

/* A gate's outcome is a notice with one of these ids. */
#define PPW_NOTICE_GATE_PASSED "gate_passed"
#define PPW_NOTICE_GATE_FAILED "gate_failed"
#define PPW_NOTICE_GATE_UNCLEAR "gate_unclear"

/* What a view works with. It fills `table`, which is empty but for the runs' notices. */
struct ppw_view_job {
    const struct ppw_input *input;
    const struct ppw_query *query;
    GCancellable *cancellable;
    struct ppw_table *table;
    struct ppw_progress progress; /* for ppw_progress_report(), in a view that may take long */
    bool has_streams;             /* as its view has it */
};

typedef bool ppw_view_function(const struct ppw_view_job *job, GError **error);

/* Views that answer one question stand together. */
enum ppw_view_group {
    PPW_GROUP_TIME,      /* where the time goes */
    PPW_GROUP_TRACE,     /* what happened when */
    PPW_GROUP_PARALLEL,  /* communication and waiting */
    PPW_GROUP_RESOURCES, /* counters, memory and files */
    PPW_GROUP_REVISIONS, /* scaling and change */
    PPW_GROUP_RUN,       /* facts of the run */
    PPW_GROUP_COUNT
};

extern const char *const ppw_group_titles[PPW_GROUP_COUNT];

/* Where links from other views lead. */
enum ppw_shows {
    PPW_SHOWS_FUNCTIONS = 1 << 0, /* a row for each function */
    PPW_SHOWS_MOMENTS = 1 << 1,
    PPW_SHOWS_FACTS = 1 << 2,  /* of a run, as keys and values */
    PPW_SHOWS_RANGES = 1 << 3, /* following a row narrows the other views to its moment */
};

struct ppw_view {
    const char *name;  /* on the command line */
    const char *title; /* on a tab */
    const char *help;  /* one line */
    enum ppw_view_group group;
    unsigned shows; /* of enum ppw_shows */
    /* What would fill it, for when it is empty: "Record with ppwrun --heap." Or NULL. */
    const char *needs;
    enum ppw_view_input input;
    unsigned options;               /* of enum ppw_option */
    const struct ppw_chart *charts; /* or NULL */
    /* The view that a double-click on a row opens, with the row's name as the query's function. */
    const char *row_view;
    bool leads;       /* it sums up the others, so a report starts with it */
    bool replays;     /* it reads a trace from end to end, and has nothing to say without */
    bool ranked;      /* the first rows matter most, so text may stop early */
    bool needs_calls; /* samples alone would mislead it: they do not tell waiting from work */
    bool has_streams; /* it shows an agent's streams beside the program's threads */
    bool lists;       /* single events, which a report leaves out */
    ppw_view_function *fill;
    /* Whether a run has anything for it, which its tab shows. NULL for every run. */
    bool (*applies)(const struct ppw_records *records);
};

extern const struct ppw_view ppw_views[];
extern const uint32_t ppw_view_count;
const struct ppw_view *ppw_view_find(const char *name); /* or NULL */

#define PPW_VIEW_ERROR (ppw_view_error_quark())
GQuark ppw_view_error_quark(void);

enum ppw_view_error {
    PPW_VIEW_ERROR_USAGE, /* the input or query has the wrong shape for the view */
    PPW_VIEW_ERROR_DATA,  /* the runs lack what the view needs */
};

bool ppw_view_applies(const struct ppw_view *view, const struct ppw_reader *reader);

/* Starts a job with a new table, for a caller that has its own way to take the view's rows. */
bool ppw_view_begin(struct ppw_view_job *job, const struct ppw_view *view,
                    const struct ppw_input *input, const struct ppw_query *query, GError **error);

/* Any thread may call this; views keep no state. The readers must stay open while it runs, and
 * for as long as the rows' sources are followed. Cancelling gives G_IO_ERROR_CANCELLED. */
struct ppw_table *ppw_view_run(const struct ppw_view *view, const struct ppw_input *input,
                               const struct ppw_query *query, GCancellable *cancellable,
                               const struct ppw_progress *progress /* or NULL */, GError **error);
