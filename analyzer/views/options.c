/* The list of a query's options, and the rules for combining them. */
#include "analyzer/views/options.h"

#include "analyzer/views/event_rows.h"
#include "analyzer/views/metrics/metrics.h"
#include "analyzer/views/runs.h"
#include "analyzer/views/timeline/picture.h"

#define FIELD(field) \
    .offset = offsetof(struct ppw_query, field), .size = sizeof((struct ppw_query){ 0 }.field)
#define WORDS(...) ((const char *const[]){ __VA_ARGS__, NULL })

const struct ppw_query_option ppw_query_options[] = {
    { "aggregate", "HOW", "Combine threads by sum (default), mean, min or max",
      PPW_OPTION_AGGREGATE, PPW_VALUE_CHOICE, FIELD(aggregate), .names = ppw_aggregate_names,
      .title = "Aggregation", .titles = WORDS("Sum", "Mean", "Min", "Max") },
    { "by", "GROUP", "A row for each function (default), callsite or thread", PPW_OPTION_BY,
      PPW_VALUE_CHOICE, FIELD(by), .names = ppw_grouping_names, .title = "Grouping",
      .titles = WORDS("By function", "By call site", "By thread") },
    /* The window has its thread picker for these two, and its shared range for the next two. */
    { "node", "N", "Only node N: a rank or process, else a thread", PPW_OPTION_LOCATION,
      PPW_VALUE_WHOLE, FIELD(node) },
    { "thread", "N", "Only thread N of each process; 0 is the main thread", PPW_OPTION_LOCATION,
      PPW_VALUE_WHOLE, FIELD(thread) },
    { "from", "SECONDS", "Only the part of a trace after this time", PPW_OPTION_WINDOW,
      PPW_VALUE_SECONDS, FIELD(from_ns) },
    { "to", "SECONDS", "Only the part of a trace before this time", PPW_OPTION_WINDOW,
      PPW_VALUE_SECONDS, FIELD(to_ns) },
    { "exact", NULL, "timeline: read every event; transfers: a row for every pair",
      PPW_OPTION_EXACT, PPW_VALUE_FLAG, FIELD(exact) },
    { "show", "LAYER,...", "timeline: messages, waits, path, classes, or just calls",
      PPW_OPTION_TIMELINE, PPW_VALUE_CHOICES, FIELD(layers), .names = ppw_layer_names },
    { "highlight", "TEXT", "timeline: fade the calls without this in their names",
      PPW_OPTION_TIMELINE, PPW_VALUE_TEXT, FIELD(highlight) },
    { "fields", "FIELD,...", "dump: these fields, such as name,entry,exit,file; or all",
      PPW_OPTION_DUMP, PPW_VALUE_TEXT, FIELD(fields), .title = "Fields",
      .unset = "name,entry,exit,file" },
    { "events", "KIND,...", "dump: only these, such as enter, leave, mark or counter",
      PPW_OPTION_DUMP, PPW_VALUE_CHOICES, FIELD(events), .names = ppw_event_names,
      .title = "Events" },
    { "callers", NULL, "tree: show each function with its callers below it", PPW_OPTION_CALLERS,
      PPW_VALUE_FLAG, FIELD(callers), .title = "By callers" },
    { "counter", "NAME", "Rank rows by this counter; series: chart it", PPW_OPTION_COUNTER,
      PPW_VALUE_TEXT, FIELD(counter), .title = "Counter", .minor = true },
    { "shade", "COLUMN", "constraints: colour the units by this column", PPW_OPTION_SHADE,
      PPW_VALUE_TEXT, FIELD(shade), .title = "Shade by" },
    /* The window has an editor for these two. */
    { "metric", "NAME=FORMULA", "Add a column, such as ipc=instructions/cycles; may be repeated",
      PPW_OPTION_METRICS, PPW_VALUE_TEXTS, FIELD(metrics) },
    { "optional-metric", "N=F", "The same, but only if the view has the formula's names",
      PPW_OPTION_METRICS, PPW_VALUE_TEXTS, FIELD(optional_metrics) },
    { "draw", "COLUMN", "Rank rows and draw charts by this metric or other column", PPW_OPTION_DRAW,
      PPW_VALUE_TEXT, FIELD(draw), .title = "Draw by", .unset = "a metric or column",
      .minor = true },
    { "group", "KEY,...", "Rows by pair or line; in transfers also operation, size",
      PPW_OPTION_KEYS, PPW_VALUE_CHOICES, FIELD(keys), .names = ppw_key_names, .title = "Rows by" },
    { "operation", "KIND", "transfers: only send, put, get or atomic", PPW_OPTION_TRANSFERS,
      PPW_VALUE_CHOICE, FIELD(operation), .names = ppw_operation_names, .title = "Operation",
      .titles = WORDS("Sends", "Puts", "Gets", "Atomics"), .unset = "All operations" },
    { "min-size", "BYTES", "transfers: only from this size up, such as 64K", PPW_OPTION_TRANSFERS,
      PPW_VALUE_BYTES, FIELD(min_bytes), .title = "Least size", .unset = "such as 64K",
      .minor = true },
    { "max-size", "BYTES", "transfers: only up to this size", PPW_OPTION_TRANSFERS, PPW_VALUE_BYTES,
      FIELD(max_bytes), .title = "Largest size", .unset = "such as 1M", .minor = true },
    { "line", "FILE[:LINE]", "transfers: only calls from there", PPW_OPTION_TRANSFERS,
      PPW_VALUE_LINE, FIELD(file), .title = "Calls from", .unset = "file.c:12", .minor = true },
    { "weak", NULL, "scaling: the problem grows with the nodes, so ideally time stays the same",
      PPW_OPTION_WEAK, PPW_VALUE_FLAG, FIELD(weak), .title = "Weak scaling" },
    { "paths", NULL, "compare, function-scaling: a tree of call paths", PPW_OPTION_PATHS,
      PPW_VALUE_FLAG, FIELD(paths), .title = "By call path" },
    { "nodes", "N", "Across runs: only those of this size; slice: these, as 0-3,8", PPW_OPTION_SIZE,
      PPW_VALUE_WHOLE, FIELD(size), .least = 1, .title = "Nodes", .unset = "all" },
    { "predict", "NODES", "model: the size to predict for (default: 4 times the largest)",
      PPW_OPTION_PREDICT, PPW_VALUE_WHOLE, FIELD(predict), .least = 1, .title = "Predict for",
      .unset = "nodes" },
    { "function", "NAME", "Only this function: its name, or a part that only it has",
      PPW_OPTION_FUNCTION, PPW_VALUE_TEXT, FIELD(function), .title = "Function",
      .unset = "All functions" },
    { "array", "NAME", "distribution: the array of this name or FILE:LINE", PPW_OPTION_LAYOUT,
      PPW_VALUE_TEXT, FIELD(function), .title = "Array", .unset = "The largest" },
    { "block-size", "SIZE", "distribution: try this block size, such as 4, 64/THREADS or *",
      PPW_OPTION_LAYOUT, PPW_VALUE_TEXT, FIELD(block_size), .title = "Block size",
      .unset = "Block size" },
    { "dimensions", "SIZES", "distribution: try this shape, such as [10][4*THREADS]",
      PPW_OPTION_LAYOUT, PPW_VALUE_TEXT, FIELD(dimensions), .title = "Dimensions",
      .unset = "[10][4*THREADS]" },
    { "threads", "N", "distribution: try this many threads", PPW_OPTION_LAYOUT, PPW_VALUE_TEXT,
      FIELD(threads), .title = "Threads", .unset = "Threads" },
    { "fail-above", "PERCENT", "compare: exit with 3 if run time grew by more", PPW_OPTION_GATE,
      PPW_VALUE_PERCENT, FIELD(fail_above) },
};
const uint32_t ppw_query_option_count = G_N_ELEMENTS(ppw_query_options);

const struct ppw_query_option *ppw_query_option_find(const char *name)
{
    for (uint32_t i = 0; i < ppw_query_option_count; i++)
        if (g_str_equal(ppw_query_options[i].name, name))
            return &ppw_query_options[i];
    return NULL;
}

bool ppw_query_check(const struct ppw_query *query, GError **error)
{
    if (query->max_bytes != PPW_ALL && query->min_bytes > query->max_bytes)
        return ppw_view_fail(error, PPW_VIEW_ERROR_USAGE, "--min-size is larger than --max-size");
    if (query->by == PPW_BY_THREAD && query->aggregate != PPW_AGGREGATE_SUM)
        return ppw_view_fail(error, PPW_VIEW_ERROR_USAGE,
                             "--by=thread keeps threads apart, so --aggregate has none to combine");
    return ppw_metrics_verify(&query->metrics, error);
}
