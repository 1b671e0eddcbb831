/* The controls and the style follow each other. */
#include "analyzer/gui/monitor/style_picker.h"

#include "analyzer/gui/widgets.h"

#include <math.h>

#define CUSTOM "custom"
#define COLOURS 3

static const struct {
    const char *title;
    size_t offset;
    ppw_ink themed;
} colours[COLOURS] = {
    { "Background", offsetof(struct ppw_graph_style, background), PPW_INK_PAPER },
    { "Grid", offsetof(struct ppw_graph_style, grid), PPW_INK_GRID },
    { "Line", offsetof(struct ppw_graph_style, line), PPW_INK_SERIES },
};

struct picker {
    struct ppw_graph_style *style;
    GtkWidget *preset, *colours[COLOURS], *width, *dashed, *filled;
    bool is_showing;
    void (*changed)(void *data);
    void *data;
};

static uint32_t *colour_of(const struct picker *picker, size_t nth)
{
    return G_STRUCT_MEMBER_P(picker->style, colours[nth].offset);
}

static void show_style(struct picker *picker)
{
    const struct ppw_style_preset *preset = ppw_style_preset_of(picker->style);

    picker->is_showing = true;
    gtk_combo_box_set_active_id(GTK_COMBO_BOX(picker->preset), preset ? preset->name : CUSTOM);
    for (size_t i = 0; i < COLOURS; i++) {
        GdkRGBA rgba =
            ppw_ink_rgba(ppw_style_ink(picker->style, colours[i].themed), picker->colours[i], 1);

        gtk_color_chooser_set_rgba(GTK_COLOR_CHOOSER(picker->colours[i]), &rgba);
    }
    gtk_spin_button_set_value(GTK_SPIN_BUTTON(picker->width), picker->style->width);
    gtk_toggle_button_set_active(GTK_TOGGLE_BUTTON(picker->dashed), picker->style->dashed);
    gtk_toggle_button_set_active(GTK_TOGGLE_BUTTON(picker->filled), picker->style->filled);
    picker->is_showing = false;
}

static void on_preset(struct picker *picker)
{
    const char *name = gtk_combo_box_get_active_id(GTK_COMBO_BOX(picker->preset));

    if (picker->is_showing || !ppw_style_parse(name, picker->style, NULL))
        return;
    show_style(picker);
    picker->changed(picker->data);
}

static void on_part(struct picker *picker, GtkWidget *part)
{
    struct ppw_graph_style *style = picker->style;
    GdkRGBA rgba;

    if (picker->is_showing)
        return;
    for (size_t i = 0; i < COLOURS; i++)
        if (part == picker->colours[i]) {
            gtk_color_chooser_get_rgba(GTK_COLOR_CHOOSER(part), &rgba);
            *colour_of(picker, i) = lround(255 * rgba.red) << 16 | lround(255 * rgba.green) << 8 |
                                    lround(255 * rgba.blue);
        }
    style->width = gtk_spin_button_get_value_as_int(GTK_SPIN_BUTTON(picker->width));
    style->dashed = gtk_toggle_button_get_active(GTK_TOGGLE_BUTTON(picker->dashed));
    style->filled = gtk_toggle_button_get_active(GTK_TOGGLE_BUTTON(picker->filled));
    show_style(picker);
    picker->changed(picker->data);
}

static GtkWidget *add_part(struct picker *picker, GtkWidget *row, const char *label,
                           GtkWidget *part, const char *signal)
{
    GtkWidget *pair = gtk_box_new(GTK_ORIENTATION_HORIZONTAL, 6);

    if (label)
        gtk_container_add(GTK_CONTAINER(pair), ppw_label_new(label, NULL));
    gtk_container_add(GTK_CONTAINER(pair), label ? ppw_named(part, label) : part);
    gtk_container_add(GTK_CONTAINER(row), pair);
    g_signal_connect_swapped(part, signal, G_CALLBACK(on_part), picker);
    return part;
}

GtkWidget *ppw_style_picker_new(struct ppw_graph_style *style, void (*changed)(void *data),
                                void *data)
{
    struct picker *picker = g_new(struct picker, 1);
    GtkComboBoxText *preset = ppw_combo_new("Style", NULL, 20);
    GtkWidget *box = gtk_box_new(GTK_ORIENTATION_VERTICAL, 6);
    GtkWidget *inks = gtk_box_new(GTK_ORIENTATION_HORIZONTAL, 16);
    GtkWidget *strokes = gtk_box_new(GTK_ORIENTATION_HORIZONTAL, 16);

    *picker = (struct picker){ style, GTK_WIDGET(preset), .changed = changed, .data = data };
    for (const struct ppw_style_preset *each = ppw_style_presets; each->name; each++)
        gtk_combo_box_text_append(preset, each->name, each->title);
    gtk_combo_box_text_append(preset, CUSTOM, "Custom");
    g_signal_connect_swapped(preset, "changed", G_CALLBACK(on_preset), picker);
    for (size_t i = 0; i < COLOURS; i++)
        picker->colours[i] =
            add_part(picker, inks, colours[i].title, gtk_color_button_new(), "color-set");
    picker->width = add_part(
        picker, strokes, "Width",
        gtk_spin_button_new_with_range(PPW_STYLE_THINNEST, PPW_STYLE_THICKEST, 1), "value-changed");
    picker->dashed =
        add_part(picker, strokes, NULL, gtk_check_button_new_with_label("Dashed"), "toggled");
    picker->filled =
        add_part(picker, strokes, NULL, gtk_check_button_new_with_label("Filled"), "toggled");
    gtk_container_add(GTK_CONTAINER(box), picker->preset);
    gtk_container_add(GTK_CONTAINER(box), inks);
    gtk_container_add(GTK_CONTAINER(box), strokes);
    /* Only in a window does it know the theme's colours. */
    g_signal_connect_swapped(box, "map", G_CALLBACK(show_style), picker);
    g_object_set_data_full(G_OBJECT(box), "picker", picker, g_free);
    return box;
}
