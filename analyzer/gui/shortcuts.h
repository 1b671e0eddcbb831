/* The window that lists the keys. */
#pragma once

#include <gtk/gtk.h>

/* Lists the items of the menu bar that have a shortcut, and the keys of tables and charts. */
void ppw_shortcuts_show(GtkWindow *parent);
