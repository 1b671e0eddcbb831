/* The charts of the views across sizes and revisions. */
#include "analyzer/views/catalog.h"

#define BY_REVISION .lay_out = ppw_chart_lines, .x = "nodes", .series = "revision"

const struct ppw_chart ppw_scaling_charts[] = {
    { "time", "Run time", BY_REVISION, .values = { "wall_ns" }, .low = "min_wall_ns",
      .high = "max_wall_ns" },
    { "speedup", "Speedup", BY_REVISION, .variant = "Speedup", .values = { "speedup" },
      .reference = "ideal_speedup" },
    { "efficiency", "Efficiency", BY_REVISION, .variant = "Efficiency",
      .values = { "efficiency" } },
    { "computation", "Computation scaling", BY_REVISION, .variant = "Computation",
      .values = { "computation_scaling" } },
    { "balance", "Load balance", BY_REVISION, .variant = "Load balance",
      .values = { "load_balance" } },
    { "communication", "Communication efficiency", BY_REVISION, .variant = "Communication",
      .values = { "communication_efficiency" } },
    { "serialisation", "Serialisation efficiency", BY_REVISION, .variant = "Serialisation",
      .values = { "serialisation_efficiency" } },
    { "transfer", "Transfer efficiency", BY_REVISION, .variant = "Transfer",
      .values = { "transfer_efficiency" } },
    { 0 },
};

const struct ppw_chart ppw_function_scaling_charts[] = {
    { "time", "Time of each function", ppw_chart_lines, .x = "nodes", .series = "series",
      .values = { "time_ns" }, .most = 6 },
    { "lost", "Time lost against ideal scaling", ppw_chart_lines, .x = "nodes", .series = "series",
      .values = { "lost_ns" }, .most = 6, .weight = "time_ns" },
    { 0 },
};

const struct ppw_chart ppw_model_charts[] = {
    { "law", "Law and 95% interval {of}", .lay_out = ppw_chart_model },
    { 0 },
};

const struct ppw_chart ppw_compare_charts[] = {
    { "times", "Self time", ppw_chart_bars, .variant = "Times", .place = PPW_CHART_BESIDE,
      .x = "name", .qualifier = "nodes", .values = { "base_ns", "new_ns" } },
    { "change", "Change in self time", ppw_chart_bars, .variant = "Change",
      .place = PPW_CHART_BESIDE, .x = "name", .qualifier = "nodes", .values = { "change_ns" },
      .colours = PPW_COLOUR_SIGN },
    { 0 },
};

const struct ppw_chart ppw_trend_charts[] = {
    { "trend", "Trend {of}", ppw_chart_lines, .x = "revision", .series = "series",
      .values = { "time_ns" }, .low = "min_ns", .high = "max_ns" },
    { 0 },
};
