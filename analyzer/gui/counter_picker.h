/* A widget that picks counters from those of this machine, and reads and writes event lists. */
#pragma once

#include "format/perfsuite/event_list.h"

#include <gtk/gtk.h>

struct ppw_counter_picker;

/* It lasts as long as its widget. `changed`, unless NULL, is told of each change of the choice. */
struct ppw_counter_picker *ppw_counter_picker_new(void (*changed)(void *data), void *data);
GtkWidget *ppw_counter_picker_widget(const struct ppw_counter_picker *picker);

const struct ppw_event_list *ppw_counter_picker_choice(const struct ppw_counter_picker *picker);
void ppw_counter_picker_choose(struct ppw_counter_picker *picker,
                               const struct ppw_event_list *list);
/* The choice as ppwrun's options, unquoted; none for an empty one. */
char **ppw_counter_picker_options(const struct ppw_counter_picker *picker);

/* The picker alone in a dialog, which comes back with the choice that it had. */
void ppw_counter_picker_run(GtkWindow *parent);
