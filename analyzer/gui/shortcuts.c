/* Reads the shortcuts off the menus, so that the list cannot fall behind them. */
#include "analyzer/gui/shortcuts.h"

#define MOST_LINES 14

static const struct {
    const char *keys, *title;
} other_keys[] = {
    { "<Alt>1...6", "Go to a group of views" },
    { "Right Left", "Unfold or fold a row" },
    { "Return", "Follow the row's link" },
    { "<Shift>F10", "The menu of a row or run" },
    { "plus minus", "Zoom a chart" },
    { "0", "Show all of a chart" },
    { "F6", "Next panel" },
    { "F8", "Resize a panel" },
}, timeline_keys[] = {
    { "plus minus", "Zoom" },
    { "Left Right", "Pan" },
    { "greater less", "Taller or lower lanes" },
    { "Home", "Show all" },
    { "Up Down", "Choose a call" },
    { "n <Shift>n", "Next or previous call" },
    { "z", "Zoom to the call or range" },
    { "s", "Select it for the tables" },
    { "Return", "Show its row" },
    { "Escape", "Drop the call, then the range" },
};

static GtkWidget *add_group(GtkWidget *section, const char *title)
{
    GtkWidget *group =
        g_object_new(GTK_TYPE_SHORTCUTS_GROUP, "title", title, "visible", TRUE, NULL);

    gtk_container_add(GTK_CONTAINER(section), group);
    return group;
}

static void add_key(GtkWidget *group, const char *keys, const char *title)
{
    gtk_container_add(GTK_CONTAINER(group),
                      g_object_new(GTK_TYPE_SHORTCUTS_SHORTCUT, "accelerator", keys, "title", title,
                                   "visible", TRUE, NULL));
}

static char *plain_label(GMenuModel *menu, int item)
{
    g_autofree char *label = NULL;

    g_menu_model_get_item_attribute(menu, item, G_MENU_ATTRIBUTE_LABEL, "s", &label);
    GString *plain = g_string_new(label);

    g_string_replace(plain, "_", "", 0);
    g_string_replace(plain, "…", "", 0);
    return g_string_free(plain, FALSE);
}

static void add_items(GtkWidget *group, GtkApplication *application, GMenuModel *menu)
{
    for (int i = 0; i < g_menu_model_get_n_items(menu); i++) {
        g_autoptr(GMenuModel) section = g_menu_model_get_item_link(menu, i, G_MENU_LINK_SECTION);
        g_autofree char *action = NULL, *title = plain_label(menu, i);

        if (section)
            add_items(group, application, section);
        if (!g_menu_model_get_item_attribute(menu, i, G_MENU_ATTRIBUTE_ACTION, "s", &action))
            continue;
        g_auto(GStrv) keys = gtk_application_get_accels_for_action(application, action);

        if (*keys)
            add_key(group, *keys, title);
    }
}

static GtkWidget *new_window(GtkWindow *parent)
{
    GtkApplication *application = gtk_window_get_application(parent);
    GMenuModel *bar = gtk_application_get_menubar(application);
    GtkWidget *window = g_object_new(GTK_TYPE_SHORTCUTS_WINDOW, "transient-for", parent, "modal",
                                     TRUE, "title", "Keyboard Shortcuts", NULL);
    GtkWidget *section = g_object_new(GTK_TYPE_SHORTCUTS_SECTION, "section-name", "shortcuts",
                                      "max-height", MOST_LINES, "visible", TRUE, NULL);

    for (int i = 0; i < g_menu_model_get_n_items(bar); i++) {
        g_autoptr(GMenuModel) menu = g_menu_model_get_item_link(bar, i, G_MENU_LINK_SUBMENU);
        g_autofree char *title = plain_label(bar, i);

        add_items(add_group(section, title), application, menu);
    }
    GtkWidget *others = add_group(section, "Tables and charts");

    for (size_t i = 0; i < G_N_ELEMENTS(other_keys); i++)
        add_key(others, other_keys[i].keys, other_keys[i].title);
    others = add_group(section, "Timeline");
    for (size_t i = 0; i < G_N_ELEMENTS(timeline_keys); i++)
        add_key(others, timeline_keys[i].keys, timeline_keys[i].title);
    gtk_container_add(GTK_CONTAINER(window), section);
    g_signal_connect(window, "delete-event", G_CALLBACK(gtk_widget_hide_on_delete), NULL);
    return window;
}

void ppw_shortcuts_show(GtkWindow *parent)
{
    static GtkWidget *window;

    window = window ? window : new_window(parent);
    gtk_window_present(GTK_WINDOW(window));
}
