/* The dialog that edits the workspace's metrics. */
#pragma once

#include "analyzer/gui/main_window.h"

void ppw_metric_editor_run(struct ppw_main_window *window);
