/* The function behind each row of the registry. */
#pragma once

#include "analyzer/views/view.h"

ppw_view_function ppw_fill_compare, ppw_fill_info, ppw_fill_last_calls, ppw_fill_lines,
    ppw_fill_profile, ppw_fill_scaling, ppw_fill_tree;
ppw_view_function ppw_fill_arrays, ppw_fill_locks, ppw_fill_operations, ppw_fill_transfers;
ppw_view_function ppw_fill_allocations, ppw_fill_files, ppw_fill_leaks;
ppw_view_function ppw_fill_diff, ppw_fill_function_scaling, ppw_fill_model, ppw_fill_trend;

extern const struct ppw_chart ppw_compare_charts[], ppw_function_scaling_charts[],
    ppw_scaling_charts[], ppw_trend_charts[], ppw_model_charts[];
ppw_chart_function ppw_chart_model;
ppw_view_function ppw_fill_counters, ppw_fill_dump, ppw_fill_series;
extern const struct ppw_chart ppw_series_charts[];
ppw_view_function ppw_fill_critical_path, ppw_fill_waits;
extern const struct ppw_chart ppw_critical_path_charts[], ppw_waits_charts[];
ppw_view_function ppw_fill_constraints, ppw_fill_findings;
extern const struct ppw_chart ppw_constraint_charts[];
/* Once the table has all its columns: whether the query's `shade` names one. */
ppw_view_function ppw_check_shade;
/* Adds a notice of the calls that a run's unfinished threads stood in. False if there are none. */
bool ppw_note_stops(const struct ppw_view_job *job);

ppw_view_function ppw_fill_distribution, ppw_fill_durations, ppw_fill_flame_diff, ppw_fill_sizes,
    ppw_fill_threads;

extern const struct ppw_chart ppw_distribution_charts[], ppw_durations_charts[], ppw_flame_charts[],
    ppw_flame_diff_charts[], ppw_operations_charts[], ppw_profile_charts[], ppw_sizes_charts[],
    ppw_threads_charts[], ppw_transfers_charts[];

bool ppw_has_durations(const struct ppw_records *records);
bool ppw_has_threads(const struct ppw_records *records);
bool ppw_has_arrays(const struct ppw_records *records);
bool ppw_has_counters(const struct ppw_records *records);
bool ppw_has_series(const struct ppw_records *records);
bool ppw_has_files(const struct ppw_records *records);
bool ppw_has_heaps(const struct ppw_records *records);
bool ppw_has_lines(const struct ppw_records *records);
bool ppw_has_lock_waits(const struct ppw_records *records);
bool ppw_has_operations(const struct ppw_records *records);
bool ppw_has_transfers(const struct ppw_records *records);
