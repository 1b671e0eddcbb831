/* The `series` view's chart of readings that keep coming. */
#pragma once

#include "analyzer/live/readings.h"
#include "viz/style.h"

#include <gtk/gtk.h>

struct ppw_graph_subject {
    ppw_readings *readings; /* or NULL */
    int64_t stream;
    const char *quantity; /* its id, or NULL */
    enum ppw_history history;
    const char *if_empty; /* what to say while there is nothing to draw */
};

struct ppw_live_graph;

/* It lasts as long as its widget. It asks for its subject before each new picture. */
struct ppw_live_graph *ppw_live_graph_new(const struct ppw_graph_style *style,
                                          struct ppw_graph_subject (*ask)(void *data), void *data);
GtkWidget *ppw_live_graph_widget(const struct ppw_live_graph *graph);
/* After the subject, its readings or the style have changed. Any number of calls are cheap. */
void ppw_live_graph_update(struct ppw_live_graph *graph);
/* Asks for a name, and saves the picture on show as PNG, SVG or PDF. */
void ppw_live_graph_save(const struct ppw_live_graph *graph, const char *near);
