/* The two selectors that say which revisions are set against each other. */
#pragma once

#include "analyzer/gui/result.h"

#include <gtk/gtk.h>

struct ppw_sides_picker;

/* Adds them to `box`. All pickers share one choice, which is kept in the layout. */
struct ppw_sides_picker *ppw_sides_picker_new(GtkWidget *box, struct ppw_session *session,
                                              void (*changed)(void *data), void *data);
/* Brings them in line with the session and adds both revisions to the input. Returns false unless
 * they differ and hold runs. */
bool ppw_sides_picker_apply(struct ppw_sides_picker *picker, struct ppw_result *result);
