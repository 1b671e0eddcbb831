/* The panel that lists the revisions and their runs. */
#pragma once

#include "analyzer/gui/session.h"

#include <gtk/gtk.h>

GtkWidget *ppw_revision_panel_new(struct ppw_session *session);
