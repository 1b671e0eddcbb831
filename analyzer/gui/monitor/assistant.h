/* The three steps that set up a monitored run: machine, counters, program. */
#pragma once

#include "analyzer/gui/main_window.h"

/* It starts from the settings that were used last. With a file of settings, it goes through its
 * steps by itself, as far as the first that needs the user. */
void ppw_assistant_open(struct ppw_main_window *window, const char *settings_path);
