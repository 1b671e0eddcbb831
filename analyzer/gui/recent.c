/* Keeps a menu in step with GTK's list of recent files. */
#include "analyzer/gui/recent.h"

#include "analyzer/gui/widgets.h"
#include "format/wire/compare.h"

#define APPLICATION "ppw"
#define MAX_RECENT 8

static gboolean add(void *path)
{
    g_autofree char *uri = g_filename_to_uri(path, NULL, NULL);
    GtkRecentData data = { .mime_type = "application/octet-stream",
                           .app_name = APPLICATION,
                           .app_exec = APPLICATION " %f" };

    if (uri && g_file_test(path, G_FILE_TEST_EXISTS))
        gtk_recent_manager_add_full(gtk_recent_manager_get_default(), uri, &data);
    return G_SOURCE_REMOVE;
}

void ppw_recent_add(const char *path)
{
    g_idle_add_full(G_PRIORITY_LOW, add, g_canonicalize_filename(path, NULL), g_free);
}

static int latest_first(const void *left, const void *right)
{
    time_t a = gtk_recent_info_get_modified((GtkRecentInfo *)left);
    time_t b = gtk_recent_info_get_modified((GtkRecentInfo *)right);

    return PPW_COMPARE(b, a);
}

static void append(GMenu *menu, const char *path)
{
    g_autofree char *name = g_path_get_basename(path), *folder = g_path_get_dirname(path);
    g_autofree char *within = g_path_get_basename(folder);
    g_autofree char *text = g_strdup_printf("%s  (%s)", name, within);
    g_autofree char *label = ppw_menu_label(text);
    g_autoptr(GMenuItem) item = g_menu_item_new(label, NULL);

    g_menu_item_set_action_and_target(item, "app.open-path", "^ay", path);
    g_menu_append_item(menu, item);
}

static void fill(GMenu *menu)
{
    GList *items =
        g_list_sort(gtk_recent_manager_get_items(gtk_recent_manager_get_default()), latest_first);

    g_menu_remove_all(menu);
    for (const GList *link = items;
         link && g_menu_model_get_n_items(G_MENU_MODEL(menu)) < MAX_RECENT; link = link->next) {
        g_autofree char *path =
            g_filename_from_uri(gtk_recent_info_get_uri(link->data), NULL, NULL);

        if (path && gtk_recent_info_has_application(link->data, APPLICATION) &&
            g_file_test(path, G_FILE_TEST_EXISTS))
            append(menu, path);
    }
    g_list_free_full(items, (GDestroyNotify)gtk_recent_info_unref);
}

static gboolean start(void *menu)
{
    g_signal_connect_swapped(gtk_recent_manager_get_default(), "changed", G_CALLBACK(fill), menu);
    fill(menu);
    return G_SOURCE_REMOVE;
}

GMenuModel *ppw_recent_menu(void)
{
    static GMenu *menu;

    if (!menu) {
        menu = g_menu_new();
        g_idle_add_full(G_PRIORITY_LOW, start, menu, NULL);
    }
    return G_MENU_MODEL(menu);
}
