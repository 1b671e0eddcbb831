/* A button that picks one of a run's threads, or all. Unlike a combo box, it copes with thousands.
 */
#pragma once

#include "analyzer/gui/run.h"
#include "analyzer/views/view.h"

#include <gtk/gtk.h>

struct ppw_thread_picker;

struct ppw_thread_picker *ppw_thread_picker_new(void (*changed)(void *data), void *data);
GtkWidget *ppw_thread_picker_widget(const struct ppw_thread_picker *picker);

/* Offers this run's threads, and sets the query's node and thread. The choice carries over from
 * the run before if this one has that thread too. `run` may be NULL. */
void ppw_thread_picker_apply(struct ppw_thread_picker *picker, struct ppw_open_run *run,
                             struct ppw_query *query);
