/* A stack of the three states. */
#include "analyzer/gui/page_states.h"

#include "analyzer/gui/widgets.h"

#define WORK_TICK_MS 120
#define REMEDIES 3
#define NOTICES_IN_SIGHT 3 /* the others wait behind a button */
#define LINES_IN_SIGHT 3   /* of each */

struct ppw_page_states {
    GtkWidget *stack, *content, *notices, *notices_frame, *more, *more_label, *other_notices,
        *message, *work, *progress, *cancel;
    GtkWidget *remedies[REMEDIES];
    struct ppw_result *result; /* loading or being computed; or NULL */
    unsigned timer;
};

GtkWidget *ppw_page_states_widget(const struct ppw_page_states *states)
{
    return states->stack;
}

bool ppw_page_states_is_working(const struct ppw_page_states *states)
{
    return states->timer != 0;
}

static void finish_with(struct ppw_page_states *states, GtkWidget *child)
{
    g_clear_handle_id(&states->timer, g_source_remove);
    g_clear_pointer(&states->result, ppw_result_unref);
    /* A bar that has pulsed asks for every frame until it is given a fraction, even unseen. */
    ppw_progress_show(states->progress, 0);
    gtk_stack_set_visible_child(GTK_STACK(states->stack), child);
}

static gboolean fit_height(void *label)
{
    int height;

    if (gtk_widget_get_mapped(label)) {
        pango_layout_get_pixel_size(gtk_label_get_layout(label), NULL, &height);
        gtk_widget_set_size_request(label, -1, height);
    }
    return G_SOURCE_REMOVE;
}

/* GTK gives the notices the height of their unwrapped text, so each asks for what it came to. */
static void fit_height_soon(GtkWidget *label)
{
    g_idle_add_full(G_PRIORITY_HIGH_IDLE, fit_height, g_object_ref(label), g_object_unref);
}

/* Returns its label. */
static GtkWidget *add_notice(GtkWidget *list, const char *text)
{
    GtkWidget *line = gtk_box_new(GTK_ORIENTATION_HORIZONTAL, 8);
    GtkWidget *label = ppw_label_wrapped(ppw_label_new(text, NULL));
    GtkWidget *icon =
        gtk_image_new_from_icon_name("dialog-information-symbolic", GTK_ICON_SIZE_MENU);

    gtk_label_set_max_width_chars(GTK_LABEL(label), -1);
    g_signal_connect(label, "size-allocate", G_CALLBACK(fit_height_soon), NULL);
    gtk_widget_set_valign(icon, GTK_ALIGN_START);
    gtk_container_add(GTK_CONTAINER(line), icon);
    gtk_box_pack_start(GTK_BOX(line), label, TRUE, TRUE, 0);
    gtk_widget_show_all(line);
    gtk_container_add(GTK_CONTAINER(list), line);
    return label;
}

void ppw_page_states_show_content(struct ppw_page_states *states, const struct ppw_table *table,
                                  const char *remark)
{
    uint32_t own = remark != NULL, count = own + ppw_table_notice_count(table);
    g_autofree char *more = g_strdup_printf("%u more", count - NOTICES_IN_SIGHT);

    ppw_destroy_children(states->notices);
    ppw_destroy_children(states->other_notices);
    for (uint32_t i = 0; i < count; i++) {
        const char *text = i < own ? remark : ppw_table_notice(table, i - own)->text;
        GtkWidget *label =
            add_notice(i < NOTICES_IN_SIGHT ? states->notices : states->other_notices, text);
        g_autofree char *whole = ppw_shown(text);

        if (i < NOTICES_IN_SIGHT)
            g_object_set(label, "lines", LINES_IN_SIGHT, "ellipsize", PANGO_ELLIPSIZE_END,
                         "tooltip-text", whole, NULL);
    }
    ppw_label_set(states->more_label, more);
    gtk_widget_set_visible(states->more, count > NOTICES_IN_SIGHT);
    gtk_widget_set_visible(states->notices_frame, count > 0);
    finish_with(states, states->content);
}

void ppw_page_states_show_message(struct ppw_page_states *states, const char *heading,
                                  const char *text, unsigned remedies)
{
    ppw_message_set(states->message, heading, text);
    for (int i = 0; i < REMEDIES; i++)
        gtk_widget_set_visible(states->remedies[i], remedies >> i & 1);
    finish_with(states, states->message);
}

static gboolean show_progress(void *data)
{
    const struct ppw_page_states *states = data;
    const struct ppw_result *result = states->result;
    bool is_loading = ppw_result_is_loading(result);

    ppw_progress_show(states->progress,
                      is_loading ? ppw_result_loaded(result) : g_atomic_int_get(&result->progress));
    gtk_widget_set_sensitive(states->cancel, !is_loading);
    gtk_stack_set_visible_child(GTK_STACK(states->stack), states->work);
    return G_SOURCE_CONTINUE;
}

void ppw_page_states_show_work(struct ppw_page_states *states, struct ppw_result *result,
                               bool at_once)
{
    g_clear_pointer(&states->result, ppw_result_unref);
    states->result = ppw_result_ref(result);
    if (!states->timer)
        states->timer = g_timeout_add(WORK_TICK_MS, show_progress, states);
    if (at_once)
        show_progress(states);
}

static GtkWidget *with_notices(struct ppw_page_states *states, GtkWidget *content)
{
    GtkWidget *box = gtk_box_new(GTK_ORIENTATION_VERTICAL, 0);

    states->notices = ppw_named(gtk_box_new(GTK_ORIENTATION_VERTICAL, 2), "Notices");
    states->other_notices = g_object_new(GTK_TYPE_BOX, "orientation", GTK_ORIENTATION_VERTICAL,
                                         "spacing", 6, "margin", 10, NULL);
    GtkWidget *scrolled = ppw_scrolled(states->other_notices, GTK_POLICY_NEVER);

    g_object_set(scrolled, "width-request", 620, "propagate-natural-height", TRUE,
                 "max-content-height", 400, NULL);
    states->more_label = ppw_label_new("", NULL);
    states->more = ppw_drop_button(states->more_label, "More notices", scrolled);
    g_object_set(states->more, "valign", GTK_ALIGN_END, NULL);
    states->notices_frame = ppw_styled(gtk_box_new(GTK_ORIENTATION_HORIZONTAL, 8), "ppw-notices");
    gtk_box_pack_start(GTK_BOX(states->notices_frame), states->notices, TRUE, TRUE, 0);
    gtk_container_add(GTK_CONTAINER(states->notices_frame), states->more);
    gtk_container_add(GTK_CONTAINER(box), states->notices_frame);
    gtk_box_pack_start(GTK_BOX(box), content, TRUE, TRUE, 0);
    return box;
}

static GtkWidget *new_message(struct ppw_page_states *states)
{
    GtkWidget *message = ppw_message_new();
    GtkWidget *buttons = g_object_new(GTK_TYPE_BOX, "spacing", 6, "halign", GTK_ALIGN_CENTER, NULL);

    states->remedies[0] = ppw_action_button("Locate…", "app.locate-run");
    states->remedies[1] = ppw_action_button("Try Again", "app.reload");
    states->remedies[2] = ppw_action_button("Start Again", "app.resume");
    for (int i = 0; i < REMEDIES; i++)
        gtk_container_add(GTK_CONTAINER(buttons), states->remedies[i]);
    gtk_container_add(GTK_CONTAINER(message), buttons);
    return message;
}

struct ppw_page_states *ppw_page_states_new(GtkWidget *content, void (*cancel)(void *data),
                                            void *data)
{
    struct ppw_page_states *states = g_new0(struct ppw_page_states, 1);

    states->progress = ppw_named(
        g_object_new(GTK_TYPE_PROGRESS_BAR, "width-request", 280, "valign", GTK_ALIGN_CENTER, NULL),
        "Working");
    states->cancel = gtk_button_new_with_label("Cancel");
    g_signal_connect_swapped(states->cancel, "clicked", G_CALLBACK(cancel), data);
    states->work = g_object_new(GTK_TYPE_BOX, "spacing", 12, "halign", GTK_ALIGN_CENTER, "valign",
                                GTK_ALIGN_CENTER, "child", states->progress, NULL);
    gtk_container_add(GTK_CONTAINER(states->work), states->cancel);
    states->content = with_notices(states, content);
    states->message = new_message(states);
    /* It starts blank. */
    states->stack = g_object_new(GTK_TYPE_STACK, "homogeneous", FALSE, "child",
                                 gtk_box_new(GTK_ORIENTATION_VERTICAL, 0), NULL);
    gtk_container_add(GTK_CONTAINER(states->stack), states->work);
    gtk_container_add(GTK_CONTAINER(states->stack), states->content);
    gtk_container_add(GTK_CONTAINER(states->stack), states->message);
    return states;
}
