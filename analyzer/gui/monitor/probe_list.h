/* The probes of a machine, each with a check box and its options. */
#pragma once

#include "analyzer/gui/monitor/draft.h"

#define PPW_FUNCTIONS_PROBE "functions"

/* The place of the request that names a probe, or -1. */
int ppw_probes_place(const GPtrArray *requests, const char *name);
/* Puts in the probe's request, or takes it out for NULL `options`. */
void ppw_probes_choose(GPtrArray *requests, const char *name, const char *options);

GtkWidget *ppw_probe_list_new(struct ppw_draft *draft);
