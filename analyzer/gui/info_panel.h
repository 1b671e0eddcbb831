/* The panel with the main facts of the selected run. */
#pragma once

#include "analyzer/gui/session.h"

#include <gtk/gtk.h>

GtkWidget *ppw_info_panel_new(struct ppw_session *session);
