/* What the parts of psprocess share. */
#pragma once

#include "analyzer/views/metrics/standard.h"
#include "format/foreign/perfsuite_reports.h"
#include "format/store/reader.h"

#include <stdio.h>

struct metric {
    const char *name, *description;
    const struct ppw_standard_metric *standard; /* or NULL, and then it has a formula */
    const char *formula;
};

struct choices {
    GArray *metrics; /* struct metric */
    gboolean is_brief;
    double least_percent;
};

/* metrics.c */
GArray *standard_metrics(void);
/* Of a <psmetrics> file. */
GArray *load_metrics(const char *path, GError **error);
/* NAN if an event is missing, or on a division by zero. */
double metric_value(const struct metric *metric, const struct ppw_ps_report *report);
/* NULL unless it has a value. */
const struct ppw_ps_event *counted_event(const struct ppw_ps_report *report, const char *name);

/* text.c */
void print_reports(FILE *file, const ppw_ps_reports *all, const struct choices *choices);

/* documents.c: one report with its samples named and, given metrics, their values. */
ppw_xml *add_document(ppw_xml *parent, const struct ppw_ps_report *report, const GArray *metrics);

/* A run's counts; or its profile, if that is wanted or it counted nothing. For ppw_xml_free(). */
ppw_xml *reports_of_run(ppw_reader *reader, bool wants_profile, GError **error);
