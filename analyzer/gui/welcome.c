/* How to record a first run, and the files that were open last. */
#include "analyzer/gui/welcome.h"

#include "analyzer/gui/recent.h"
#include "analyzer/gui/widgets.h"

static void list_recent(GtkWidget *list)
{
    GMenuModel *recent = ppw_recent_menu();

    ppw_destroy_children(list);
    for (int i = 0; gtk_widget_get_mapped(list) && i < g_menu_model_get_n_items(recent); i++) {
        g_autoptr(GVariant) path =
            g_menu_model_get_item_attribute_value(recent, i, G_MENU_ATTRIBUTE_TARGET, NULL);
        g_autofree char *hint = ppw_shown(g_variant_get_bytestring(path)), *label = NULL;

        if (i == 0)
            gtk_container_add(GTK_CONTAINER(list),
                              g_object_new(GTK_TYPE_LABEL, "label", "Recent files", "margin", 6,
                                           "sensitive", FALSE, NULL));
        g_menu_model_get_item_attribute(recent, i, G_MENU_ATTRIBUTE_LABEL, "s", &label);
        GtkWidget *button = g_object_new(
            GTK_TYPE_BUTTON, "label", label, "use-underline", TRUE, "relief", GTK_RELIEF_NONE,
            "tooltip-text", hint, "action-target", path, "action-name", "app.open-path", NULL);

        ppw_label_shortened(gtk_bin_get_child(GTK_BIN(button)), PANGO_ELLIPSIZE_MIDDLE);
        gtk_container_add(GTK_CONTAINER(list), button);
    }
    gtk_widget_show_all(list);
}

GtkWidget *ppw_welcome_new(void)
{
    GtkWidget *welcome = ppw_message_new();
    GtkWidget *commands = gtk_label_new("ppwcc -O2 -o solver solver.c\n"
                                        "ppwrun --trace --output=solver.ppw ./solver\n"
                                        "ppw solver.ppw");
    GtkWidget *buttons = g_object_new(GTK_TYPE_BOX, "spacing", 6, "halign", GTK_ALIGN_CENTER, NULL);
    GtkWidget *recent = gtk_box_new(GTK_ORIENTATION_VERTICAL, 0);

    ppw_message_set(
        welcome, "Record a first run",
        "Build your program with ppwcc, run it with ppwrun, and open the file it writes.");
    g_object_set(commands, "selectable", TRUE, "can-focus", FALSE, "halign", GTK_ALIGN_CENTER,
                 NULL);
    gtk_container_add(
        GTK_CONTAINER(buttons),
        ppw_styled(ppw_action_button("Open Runs…", "app.open"), GTK_STYLE_CLASS_SUGGESTED_ACTION));
    gtk_container_add(GTK_CONTAINER(buttons),
                      ppw_action_button("Load Workspace…", "app.load-workspace"));
    gtk_container_add(GTK_CONTAINER(buttons), ppw_action_button("Monitor Live…", "app.monitor"));
    gtk_container_add(GTK_CONTAINER(welcome), ppw_styled(commands, "ppw-commands"));
    gtk_container_add(GTK_CONTAINER(welcome), buttons);
    gtk_container_add(GTK_CONTAINER(welcome), recent);
    g_signal_connect_swapped(ppw_recent_menu(), "items-changed", G_CALLBACK(list_recent), recent);
    g_signal_connect_after(recent, "map", G_CALLBACK(list_recent), NULL);
    return ppw_scrolled(welcome, GTK_POLICY_NEVER);
}
