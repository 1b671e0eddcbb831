/* Draws which thread holds each element of a block-cyclic array. */
#pragma once

#include "viz/chart.h"

#define PPW_MAX_DIMENSIONS 8

/* The table's attachment. Its rows are the threads that hold elements, in the order of dealing. */
struct ppw_array_layout {
    int64_t dimensions[PPW_MAX_DIMENSIONS], elements; /* their product */
    unsigned dimension_count;
    int64_t block, threads, first_thread;
};

/* The array's first rows and columns, as many as stay large enough to read. */
ppw_chart_function ppw_chart_array_start;
/* All of it. It zooms both ways. */
ppw_chart_function ppw_chart_array_whole;
