/* A GtkSourceView that cannot be edited. */
#include "analyzer/gui/source_view.h"

#include "analyzer/gui/cost_gutter.h"
#include "analyzer/gui/widgets.h"

#define CHANGE_OPACITY 0.2
#define POINTED_TAG "pointed"

static const char *const change_tags[PPW_SIDES] = { "removed", "added" };

struct ppw_source_view {
    GtkWidget *widget, *bar, *place, *detail, *stack, *scrolled, *message;
    GtkTextView *text;
    GtkTextBuffer *buffer;
    struct ppw_cost_gutter *gutter;
    bool pinned; /* the user has not moved away from the line */
    unsigned pin_idle;
    void (*touched)(void *data, struct ppw_source_view *view);
    void *data;
};

GtkWidget *ppw_source_view_widget(const struct ppw_source_view *view)
{
    return view->widget;
}

GtkWidget *ppw_source_view_bar(const struct ppw_source_view *view)
{
    return view->bar;
}

GtkAdjustment *ppw_source_view_scroll(const struct ppw_source_view *view)
{
    return gtk_scrolled_window_get_vadjustment(GTK_SCROLLED_WINDOW(view->scrolled));
}

void ppw_source_view_set_heading(const struct ppw_source_view *view, const char *place,
                                 const char *detail)
{
    ppw_label_set(view->place, place);
    ppw_label_set(view->detail, detail);
}

void ppw_source_view_show_message(const struct ppw_source_view *view, const char *heading,
                                  const char *text)
{
    ppw_message_set(view->message, heading, text);
    gtk_stack_set_visible_child(GTK_STACK(view->stack), view->message);
}

static void scroll_to_line(const struct ppw_source_view *view)
{
    gtk_text_view_scroll_to_mark(view->text, gtk_text_buffer_get_insert(view->buffer), 0, TRUE, 1,
                                 0.25);
}

static gboolean keep_line_in_sight(void *data)
{
    struct ppw_source_view *view = data;
    GdkRectangle visible, line;

    view->pin_idle = 0;
    gtk_text_view_get_visible_rect(view->text, &visible);
    gtk_text_view_get_cursor_locations(view->text, NULL, &line, NULL);
    if (view->pinned && (line.y < visible.y || line.y + line.height > visible.y + visible.height))
        scroll_to_line(view);
    return G_SOURCE_REMOVE;
}

/* GTK measures lines bit by bit after new text arrives, and a scroll made meanwhile may miss. */
static void on_scroll_range(struct ppw_source_view *view)
{
    if (!view->pin_idle)
        view->pin_idle = g_idle_add_full(G_PRIORITY_HIGH_IDLE, keep_line_in_sight, view, NULL);
}

static gboolean unpin_on_input(struct ppw_source_view *view, const GdkEvent *event)
{
    if (event->type == GDK_SCROLL || event->type == GDK_BUTTON_PRESS ||
        event->type == GDK_KEY_PRESS || event->type == GDK_TOUCH_BEGIN) {
        view->pinned = false;
        view->touched(view->data, view);
    }
    return GDK_EVENT_PROPAGATE;
}

/* Lines count from 0 here. */
static void tag_lines(const struct ppw_source_view *view, GtkTextTag *tag, uint32_t first,
                      uint32_t count)
{
    GtkTextIter start, end;

    gtk_text_buffer_get_iter_at_line(view->buffer, &start, (int)first);
    end = start;
    gtk_text_iter_forward_lines(&end, (int)count);
    gtk_text_buffer_apply_tag(view->buffer, tag, &start, &end);
}

static GtkTextTag *tag_named(const struct ppw_source_view *view, const char *name)
{
    GtkTextTag *tag = gtk_text_tag_table_lookup(gtk_text_buffer_get_tag_table(view->buffer), name);

    return tag ? tag : gtk_text_buffer_create_tag(view->buffer, name, NULL);
}

void ppw_source_view_point_at(struct ppw_source_view *view, uint32_t line, bool follow)
{
    g_autofree char *times = ppw_cost_gutter_describe(view->gutter, line);
    GtkTextIter start, end;

    gtk_text_buffer_get_bounds(view->buffer, &start, &end);
    gtk_text_buffer_remove_tag_by_name(view->buffer, POINTED_TAG, &start, &end);
    if (line && line <= (uint32_t)gtk_text_buffer_get_line_count(view->buffer)) {
        tag_lines(view, tag_named(view, POINTED_TAG), line - 1, 1);
        gtk_text_buffer_get_iter_at_line(view->buffer, &start, (int)line - 1);
    }
    gtk_text_buffer_place_cursor(view->buffer, &start);
    atk_object_set_description(gtk_widget_get_accessible(GTK_WIDGET(view->text)),
                               times ? times : "");
    gtk_stack_set_visible_child(GTK_STACK(view->stack), view->scrolled);
    view->pinned = follow;
    if (follow)
        scroll_to_line(view);
}

uint32_t ppw_source_view_cursor_line(const struct ppw_source_view *view)
{
    GtkTextIter cursor;

    gtk_text_buffer_get_iter_at_mark(view->buffer, &cursor,
                                     gtk_text_buffer_get_insert(view->buffer));
    return gtk_text_iter_get_line(&cursor) + 1;
}

void ppw_source_view_mark_changes(const struct ppw_source_view *view, const GArray *hunks, int side)
{
    g_autoptr(PangoLayout) line = gtk_widget_create_pango_layout(GTK_WIDGET(view->text), "x");
    int height;

    pango_layout_get_pixel_size(line, NULL, &height);
    for (guint i = 0; i < hunks->len; i++) {
        const struct ppw_hunk *hunk = &g_array_index(hunks, struct ppw_hunk, i);
        uint32_t own = hunk->count[side], other = hunk->count[!side];
        uint32_t end = hunk->before[side] + own;

        tag_lines(view, tag_named(view, change_tags[side]), hunk->before[side], own);
        if (other <= own)
            continue;
        const char *where = end ? "pixels-below-lines" : "pixels-above-lines";
        g_autofree char *name = g_strdup_printf("%s %u", where, other - own);
        GtkTextTag *gap = tag_named(view, name);

        g_object_set(gap, where, (int)MIN((int64_t)(other - own) * height, G_MAXINT / 2), NULL);
        tag_lines(view, gap, end ? end - 1 : 0, 1);
    }
}

void ppw_source_view_show_text(struct ppw_source_view *view, const char *path, const char *text,
                               GArray *times)
{
    g_autofree char *name = ppw_shown(path);

    gtk_text_buffer_set_text(view->buffer, text, -1);
    gtk_source_buffer_set_language(GTK_SOURCE_BUFFER(view->buffer),
                                   gtk_source_language_manager_guess_language(
                                       gtk_source_language_manager_get_default(), name, NULL));
    ppw_cost_gutter_set(view->gutter, times);
}

static void follow_theme(const struct ppw_source_view *view)
{
    bool dark = ppw_widget_theme(view->widget) == PPW_THEME_DARK;

    gtk_source_buffer_set_style_scheme(
        GTK_SOURCE_BUFFER(view->buffer),
        gtk_source_style_scheme_manager_get_scheme(gtk_source_style_scheme_manager_get_default(),
                                                   dark ? "oblivion" : "tango"));
    for (int side = 0; side < PPW_SIDES; side++) {
        GdkRGBA tint = ppw_ink_rgba(ppw_ink_ramp(PPW_RAMP_DIVERGING, side == PPW_BASE),
                                    view->widget, CHANGE_OPACITY);

        g_object_set(tag_named(view, change_tags[side]), "paragraph-background-rgba", &tint, NULL);
    }
    g_object_set(tag_named(view, POINTED_TAG), "paragraph-background", dark ? "#54492a" : "#fff1b8",
                 NULL);
}

static GtkWidget *new_text(struct ppw_source_view *view, const char *name)
{
    view->buffer = g_object_new(GTK_SOURCE_TYPE_BUFFER, "max-undo-levels", 0,
                                "highlight-matching-brackets", FALSE, NULL);
    view->text = g_object_new(GTK_SOURCE_TYPE_VIEW, "buffer", view->buffer, "editable", FALSE,
                              "monospace", TRUE, "show-line-numbers", TRUE, "left-margin", 6,
                              "tab-width", 4, "accepts-tab", FALSE, "indent-on-tab", FALSE, NULL);
    view->gutter = ppw_cost_gutter_new(GTK_SOURCE_VIEW(view->text));
    gtk_drag_dest_unset(GTK_WIDGET(view->text)); /* a dropped file goes to the window */
    view->scrolled = ppw_scrolled(ppw_named(GTK_WIDGET(view->text), name), GTK_POLICY_AUTOMATIC);
    g_signal_connect_swapped(ppw_source_view_scroll(view), "changed", G_CALLBACK(on_scroll_range),
                             view);
    g_signal_connect_swapped(
        gtk_scrolled_window_get_vscrollbar(GTK_SCROLLED_WINDOW(view->scrolled)), "event",
        G_CALLBACK(unpin_on_input), view);
    g_signal_connect_swapped(view->text, "event", G_CALLBACK(unpin_on_input), view);
    return view->scrolled;
}

struct ppw_source_view *
ppw_source_view_new(const char *name, void (*touched)(void *data, struct ppw_source_view *view),
                    void *data)
{
    struct ppw_source_view *view = g_new0(struct ppw_source_view, 1);

    view->touched = touched;
    view->data = data;
    view->message = ppw_message_new();
    view->stack = g_object_new(GTK_TYPE_STACK, "child", view->message, NULL);
    gtk_container_add(GTK_CONTAINER(view->stack), new_text(view, name));
    view->place = ppw_label_shortened(ppw_label_new("", "ppw-heading"), PANGO_ELLIPSIZE_START);
    view->detail = ppw_label_shortened(ppw_label_new("", "dim-label"), PANGO_ELLIPSIZE_START);
    view->bar = ppw_styled(gtk_box_new(GTK_ORIENTATION_HORIZONTAL, 10), "ppw-heading-bar");
    gtk_container_add(GTK_CONTAINER(view->bar), view->place);
    gtk_container_add(GTK_CONTAINER(view->bar), view->detail);
    view->widget = g_object_new(GTK_TYPE_BOX, "orientation", GTK_ORIENTATION_VERTICAL, "child",
                                view->bar, NULL);
    gtk_box_pack_start(GTK_BOX(view->widget), view->stack, TRUE, TRUE, 0);
    gtk_widget_show_all(view->widget);
    g_signal_connect_data(view->widget, "style-updated", G_CALLBACK(follow_theme), view, NULL,
                          G_CONNECT_SWAPPED | G_CONNECT_AFTER);
    follow_theme(view);
    return view;
}
