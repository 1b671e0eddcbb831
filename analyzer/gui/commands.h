/* What the menus and shortcuts do, as actions of the application. */
#pragma once

#include "analyzer/gui/main_window.h"

struct ppw_command {
    const char *name, *label, *shortcut; /* a NULL name ends the list */
    void (*run)(struct ppw_main_window *window);
    bool (*possible)(const struct ppw_main_window *window); /* NULL for always */
    bool (*is_on)(const struct ppw_main_window *window);    /* of one that switches something */
};

extern const struct ppw_command ppw_commands[];

/* Adds the actions and their shortcuts. */
void ppw_commands_install(GtkApplication *application, struct ppw_main_window *window);
/* Enables those that are possible now. */
void ppw_commands_update(const struct ppw_main_window *window);
