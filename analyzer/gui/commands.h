/* What the menus and shortcuts do, as actions of the application. */
#pragma once

#include "analyzer/gui/main_window.h"

/* Adds the actions and their shortcuts, and sets the menu bar. */
void ppw_commands_install(GtkApplication *application, struct ppw_main_window *window);
/* The menu for a right-click on what is selected. */
GMenuModel *ppw_commands_context_menu(const struct ppw_session *session);
