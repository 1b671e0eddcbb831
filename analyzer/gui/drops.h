/* Drag and drop: runs between revisions, and files from other programs. */
#pragma once

#include "analyzer/gui/session.h"

#include <gtk/gtk.h>

/* For a tree whose top-level rows are the revisions. */
void ppw_drops_on_revisions(GtkTreeView *tree, struct ppw_session *session);
/* Files dropped anywhere else go into the selected revision. */
void ppw_drops_on_window(GtkWidget *window, struct ppw_session *session);
