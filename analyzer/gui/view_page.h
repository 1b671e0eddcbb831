/* Any view of the registry as a page: selectors, search, notices, charts and table.
 * It follows the session, but computes only while it is on screen. */
#pragma once

#include "analyzer/gui/session.h"
#include "analyzer/gui/source_panel.h"
#include "analyzer/views/view.h"

/* `source`, unless NULL, follows the page's selected row. */
GtkWidget *ppw_view_page_new(const struct ppw_view *view, struct ppw_session *session,
                             struct ppw_source_panel *source);
void ppw_view_page_focus_search(GtkWidget *page);
