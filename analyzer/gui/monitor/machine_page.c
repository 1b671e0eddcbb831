/* Three ways to reach a machine, of which the chosen one's fields show. */
#include "analyzer/gui/monitor/machine_page.h"

#include "analyzer/gui/widgets.h"

struct page {
    struct ppw_draft *draft;
    GtkWidget *fields;
    int64_t port;
};

static const struct {
    const char *title, *text, *icon;
} ways[] = {
    [PPW_TRANSPORT_LOCAL] = { "This machine", "Where this window runs", "computer-symbolic" },
    [PPW_TRANSPORT_SSH] = { "SSH", "Any that you log in to", "network-server-symbolic" },
    [PPW_TRANSPORT_ADB] = { "ADB", "An Android device", "phone-symbolic" },
};

static void copy_port(struct page *page)
{
    page->draft->settings->machine.port = (uint32_t)page->port;
}

static void add_server(struct page *page, const char *host, const struct ppw_amount *port)
{
    struct ppw_form *form = page->draft->form;

    ppw_form_text(form, "Host", &page->draft->settings->machine.host, host);
    g_signal_connect_swapped(ppw_form_amount(form, "Port", &page->port, port), "changed",
                             G_CALLBACK(copy_port), page);
}

static void add_fields(struct page *page)
{
    static const struct ppw_amount ssh_port = { NULL, 1, 1, 65535, "22" },
                                   adb_port = { NULL, 1, 1, 65535, "5037" };
    struct ppw_address *machine = &page->draft->settings->machine;
    struct ppw_form *form = page->draft->form;

    ppw_destroy_children(page->fields);
    page->port = machine->port;
    ppw_form_section(form, page->fields, NULL);
    if (machine->transport == PPW_TRANSPORT_SSH) {
        add_server(page, "A name, an address, or a Host of your SSH configuration", &ssh_port);
        ppw_form_text(form, "User", &machine->user, "As ssh would choose");
        ppw_form_path(form, "Key", &machine->key, "Your usual keys", GTK_FILE_CHOOSER_ACTION_OPEN);
        g_object_set(ppw_form_text(form, "Password", &page->draft->password,
                                   "Or the key's passphrase. It is never saved"),
                     "visibility", FALSE, "input-purpose", GTK_INPUT_PURPOSE_PASSWORD, NULL);
        ppw_form_path(form, "Configuration", &machine->ssh_config, "~/.ssh/config",
                      GTK_FILE_CHOOSER_ACTION_OPEN);
    } else if (machine->transport == PPW_TRANSPORT_ADB) {
        add_server(page, "That of the ADB server; by default this machine", &adb_port);
        ppw_form_text(form, "Device", &machine->device, "Its serial number, if there are several");
    }
    ppw_form_text(form, "Agent", &machine->agent,
                  machine->transport == PPW_TRANSPORT_LOCAL
                      ? "The ppw-agent that was installed with this program"
                      : "The path of ppw-agent there, if it is not on the PATH");
    gtk_widget_show_all(page->fields);
}

static void choose_way(GtkToggleButton *button, struct page *page)
{
    if (!gtk_toggle_button_get_active(button))
        return;
    page->draft->settings->machine.transport =
        GPOINTER_TO_UINT(g_object_get_data(G_OBJECT(button), "transport"));
    page->draft->settings->machine.port = 0;
    add_fields(page);
    page->draft->changed(page->draft->data);
}

static GtkWidget *new_ways(struct page *page)
{
    GtkWidget *row = g_object_new(GTK_TYPE_BOX, "spacing", 12, "homogeneous", TRUE, NULL);
    GtkWidget *button = NULL;

    for (unsigned i = 0; i < G_N_ELEMENTS(ways); i++) {
        GtkWidget *face = g_object_new(GTK_TYPE_BOX, "orientation", GTK_ORIENTATION_VERTICAL,
                                       "spacing", 6, "margin", 12, NULL);
        GtkWidget *icon = gtk_image_new_from_icon_name(ways[i].icon, GTK_ICON_SIZE_DND);

        gtk_container_add(GTK_CONTAINER(face), icon);
        gtk_container_add(GTK_CONTAINER(face),
                          ppw_styled(gtk_label_new(ways[i].title), "ppw-title"));
        gtk_container_add(GTK_CONTAINER(face),
                          ppw_styled(gtk_label_new(ways[i].text), GTK_STYLE_CLASS_DIM_LABEL));
        button = gtk_radio_button_new_from_widget(GTK_RADIO_BUTTON(button));
        g_object_set(ppw_styled(ppw_named(button, ways[i].title), "ppw-way"), "draw-indicator",
                     FALSE, "child", face, "active", i <= page->draft->settings->machine.transport,
                     NULL);
        g_object_set_data(G_OBJECT(button), "transport", GUINT_TO_POINTER(i));
        gtk_container_add(GTK_CONTAINER(row), button);
    }
    g_autoptr(GList) buttons = gtk_container_get_children(GTK_CONTAINER(row));

    for (const GList *link = buttons; link; link = link->next)
        g_signal_connect(link->data, "toggled", G_CALLBACK(choose_way), page);
    return row;
}

void ppw_machine_page_fill(GtkWidget *widget, struct ppw_draft *draft)
{
    struct page *page = g_new(struct page, 1);
    GtkWidget *column =
        g_object_new(GTK_TYPE_BOX, "orientation", GTK_ORIENTATION_VERTICAL, "spacing", 20,
                     "margin-top", 12, "margin-start", 110, "margin-end", 110, NULL);

    *page = (struct page){ draft, .fields = gtk_box_new(GTK_ORIENTATION_VERTICAL, 0) };
    gtk_container_add(GTK_CONTAINER(column),
                      ppw_label_new("Which machine runs the program?", "ppw-title"));
    gtk_container_add(GTK_CONTAINER(column), new_ways(page));
    gtk_container_add(GTK_CONTAINER(column), page->fields);
    gtk_box_pack_start(GTK_BOX(widget), ppw_scrolled(column, GTK_POLICY_NEVER), TRUE, TRUE, 0);
    g_object_set_data_full(G_OBJECT(widget), "page", page, g_free);
    add_fields(page);
    gtk_widget_show_all(widget);
}
