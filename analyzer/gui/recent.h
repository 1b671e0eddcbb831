/* The runs and workspaces that were last opened, as the desktop remembers them. */
#pragma once

#include <gtk/gtk.h>

void ppw_recent_add(const char *path);
/* Has an "app.open-path" item for each that still exists, the latest first. It keeps up with
 * changes, and is empty until the program first has nothing else to do. */
GMenuModel *ppw_recent_menu(void);
