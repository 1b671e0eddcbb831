/* The assistant's third page: what to monitor, how often, and what to keep. */
#pragma once

#include "analyzer/gui/monitor/draft.h"

void ppw_run_page_fill(GtkWidget *widget, struct ppw_draft *draft);
