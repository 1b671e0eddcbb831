/* What a live graph shows: a thread or CPU, an experiment and a metric, of those that have come. */
#pragma once

#include "analyzer/live/readings.h"
#include "analyzer/live/settings.h"

#include <gtk/gtk.h>

struct ppw_selectors;

/* Adds them to a bar, and lasts as long. They start as `like` stands, unless that is NULL. */
struct ppw_selectors *ppw_selectors_new(GtkWidget *bar, const ppw_monitor_settings *settings,
                                        const struct ppw_selectors *like,
                                        void (*changed)(void *data), void *data);
/* Offers what the readings have now. They may be another run's, or NULL. */
void ppw_selectors_follow(struct ppw_selectors *selectors, ppw_readings *readings);

int64_t ppw_selectors_stream(const struct ppw_selectors *selectors);
/* Its id, or NULL while there is none. */
const char *ppw_selectors_quantity(const struct ppw_selectors *selectors);
/* For a title: "page-faults, thread 4711, experiment 2". Empty while there is no quantity. */
char *ppw_selectors_describe(const struct ppw_selectors *selectors);
