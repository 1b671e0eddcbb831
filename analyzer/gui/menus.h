/* Where the commands stand in the menus. */
#pragma once

#include "analyzer/gui/session.h"

#include <gtk/gtk.h>

/* Sets the menu bar. */
void ppw_menus_install(GtkApplication *application);
/* New menus: for the selected revision or run, for a table's row, and for taking a view out. */
GMenuModel *ppw_menus_for_revisions(const struct ppw_session *session);
GMenuModel *ppw_menus_for_row(void);
GMenuModel *ppw_menus_for_export(void);
