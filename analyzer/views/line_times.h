/* The time of each line of one source file, over all threads of a run. */
#pragma once

#include "format/store/reader.h"

struct ppw_line_time {
    uint32_t line;
    int64_t self_ns;  /* that samples found on the line itself */
    int64_t calls_ns; /* of the calls that it makes, with recursion counted once */
    bool calls_estimated;
};

/* A new array of struct ppw_line_time for the lines that have any, in order. */
GArray *ppw_line_times(const struct ppw_records *records, uint32_t file);
/* Or NULL. */
const struct ppw_line_time *ppw_line_time_find(const GArray *times, uint32_t line);

/* The known line from which functions of this name took the most time on one path, or NULL. */
const struct ppw_site *ppw_costliest_call(const struct ppw_records *records, const char *name);
