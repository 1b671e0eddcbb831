/* The selectors above a view: one for each option and input that the registry lists for it.
 * Their values are kept in the session's layout. */
#pragma once

#include "analyzer/gui/result.h"

#include <gtk/gtk.h>

struct ppw_controls;

/* Adds the selectors to `box`. */
struct ppw_controls *ppw_controls_new(GtkWidget *box, const struct ppw_view *view,
                                      struct ppw_session *session, void (*changed)(void *data),
                                      void *data);

/* Brings the selectors in line with the session, and returns what they ask for, not yet computed.
 * Where the view has nothing to work on, it returns NULL and says what is needed. */
struct ppw_result *ppw_controls_request(struct ppw_controls *controls, const char **needed);
/* An empty entry shows the table's fact that has its option's name. */
void ppw_controls_suggest(const struct ppw_controls *controls, const struct ppw_table *table);

/* Whether the session's range narrows it. */
static inline bool ppw_view_takes_range(const struct ppw_view *view)
{
    return view->options & PPW_OPTION_WINDOW && view->input == PPW_INPUT_ONE_RUN;
}
