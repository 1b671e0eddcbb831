/* The source files at the end of a report: those that its rows link to. */
#pragma once

#include "analyzer/views/runs.h"

#include <stdio.h>

typedef struct ppw_report_sources ppw_report_sources;

ppw_report_sources *ppw_report_sources_new(void);
void ppw_report_sources_free(ppw_report_sources *sources);
G_DEFINE_AUTOPTR_CLEANUP_FUNC(ppw_report_sources, ppw_report_sources_free)

/* For struct ppw_html_links. It also notes that the line is to be shown. */
char *ppw_report_sources_anchor(void *sources, struct ppw_source source);
bool ppw_report_has_sources(const ppw_report_sources *sources);
/* Short files whole, and long ones around the lines that were noted. */
bool ppw_report_sources_write(const ppw_report_sources *sources, const struct ppw_input *input,
                              FILE *out, GError **error);
