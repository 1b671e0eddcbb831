/* The assistant's first page: the machine, and how it is reached. */
#pragma once

#include "analyzer/gui/monitor/draft.h"

void ppw_machine_page_fill(GtkWidget *widget, struct ppw_draft *draft);
