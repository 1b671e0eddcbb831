/* The assistant's second page: counters in experiments, virtual counters, probes and metrics. */
#pragma once

#include "analyzer/gui/monitor/draft.h"

void ppw_counters_page_fill(GtkWidget *widget, struct ppw_draft *draft);
