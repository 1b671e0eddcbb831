/* Takes the view on screen out of the window: to the clipboard, a file or a command line.
 * Each gives what ppwprof gives with the same options. */
#pragma once

#include "analyzer/gui/main_window.h"

bool ppw_export_is_possible(const struct ppw_main_window *window);

void ppw_export_copy_csv(struct ppw_main_window *window);
void ppw_export_copy_command(struct ppw_main_window *window);
/* Asks for a name and a format. */
void ppw_export_to_file(struct ppw_main_window *window);
/* All views of all runs, as one page. */
void ppw_export_report(struct ppw_main_window *window);
