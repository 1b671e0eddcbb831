/* The panel with the main facts of the selected run. */
#pragma once

#include "analyzer/gui/session.h"

#include <gtk/gtk.h>

/* The view that this panel and the Experiment Info window show, in place of a tab. */
#define PPW_INFO_VIEW "info"

GtkWidget *ppw_info_panel_new(struct ppw_session *session);
