/* A list of "name = formula" lines, each with the verdict on it. */
#pragma once

#include "analyzer/views/metrics/metrics.h"

#include <gtk/gtk.h>

struct ppw_metric_lines;

/* It lasts as long as its list. `changed` follows each edit. `example` is an empty formula's. */
struct ppw_metric_lines *ppw_metric_lines_new(const char *example, void (*changed)(void *data),
                                              void *data);
GtkWidget *ppw_metric_lines_list(const struct ppw_metric_lines *lines);
/* The button that adds a line. The caller places it too. */
GtkWidget *ppw_metric_lines_adder(const struct ppw_metric_lines *lines);

void ppw_metric_lines_add(struct ppw_metric_lines *lines, const char *name, const char *formula);
/* Adds an empty line, which takes the focus. */
void ppw_metric_lines_begin(struct ppw_metric_lines *lines);
/* Fills a list of metrics with the lines that are not blank. */
void ppw_metric_lines_read(const struct ppw_metric_lines *lines, GArray *metrics);

/* Words for a metric that may be kept, for g_free(); or NULL to show its error as one. */
typedef char *ppw_metric_approval(void *data, const struct ppw_metric *metric);
/* Shows what checking has found in that list. Returns whether all may be kept. */
bool ppw_metric_lines_judge(const struct ppw_metric_lines *lines, const GArray *metrics,
                            ppw_metric_approval *approve);
