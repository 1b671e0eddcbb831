/* The charts of the views whose tables come first. */
#include "analyzer/views/catalog.h"

#define CLASSES                                                                              \
    .colours = PPW_COLOUR_CLASS,                                                             \
    .values = { "compute_ns", "global_sync_ns", "peer_sync_ns", "outbound_ns", "inbound_ns", \
                "lock_ns",    "io_ns",          "memory_ns",    "recorder_ns" }
#define FUNCTIONS .place = PPW_CHART_BESIDE, .x = "name", .follows_rank = true
#define PAIRS                                                                                \
    .place = PPW_CHART_BESIDE, .zoom = PPW_ZOOM_X | PPW_ZOOM_Y, .width = 720, .height = 640, \
    .x = "to", .series = "from"
#define SIZES                                                                          \
    .x = "size_range", .series = "operation", .low = "min_bytes", .high = "max_bytes", \
    .stacked = true

const struct ppw_chart ppw_profile_charts[] = {
    { "bars", "Self time", ppw_chart_bars, "Bars", FUNCTIONS, .qualifier = "node",
      .values = { "self_ns" } },
    { "pie", "Shares of self time", ppw_chart_pie, "Pie", FUNCTIONS, .values = { "self_ns" } },
    { 0 },
};

const struct ppw_chart ppw_flame_charts[] = {
    { "flame", "{measure} of each call path", ppw_chart_flame, NULL, PPW_CHART_MAIN, PPW_ZOOM_X,
      .x = "name", .values = { "total_ns", "self_ns", "calls" } },
    { 0 },
};

const struct ppw_chart ppw_operations_charts[] = {
    { "times", "Time of each node", ppw_chart_columns, "Times", .zoom = PPW_ZOOM_X, .x = "node",
      CLASSES, .stacked = true },
    { "shares", "Shares of each node's time", ppw_chart_columns, "Percentages", .zoom = PPW_ZOOM_X,
      .x = "node", CLASSES, .stacked = true, .shares = true },
    { "pie", "Operation types", ppw_chart_pie, "All nodes", CLASSES },
    { 0 },
};

const struct ppw_chart ppw_transfers_charts[] = {
    { "bytes", "Bytes {filters}", ppw_chart_heat, "Bytes", PAIRS, .values = { "bytes" } },
    { "operations", "Operations {filters}", ppw_chart_heat, "Operations", PAIRS,
      .values = { "operations" } },
    { "mean-size", "Mean size {filters}", ppw_chart_heat, "Mean size", PAIRS,
      .values = { "bytes", "operations" } },
    { 0 },
};

const struct ppw_chart ppw_sizes_charts[] = {
    { "operations", "Operations by their size {filters}", ppw_chart_histogram, "Operations", SIZES,
      .values = { "operations" } },
    { "bytes", "Bytes by the size of their operation {filters}", ppw_chart_histogram, "Bytes",
      SIZES, .values = { "bytes" } },
    { 0 },
};
