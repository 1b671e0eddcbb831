/* Writes the run on show as a file: in another tool's format, or a slice of it as a run. */
#pragma once

#include "analyzer/gui/main_window.h"

bool ppw_run_export_is_possible(const struct ppw_main_window *window);
/* `index` is a place in ppw_exporters. */
void ppw_run_export(struct ppw_main_window *window, GVariant *index);
/* Of the selected range, or without one of the whole run. */
void ppw_run_export_slice(struct ppw_main_window *window);
