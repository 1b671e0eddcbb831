/* Each field carries a binding, which copies its content to the variable. */
#include "analyzer/gui/form.h"

#include "analyzer/gui/choosers.h"
#include "analyzer/gui/widgets.h"

#include <math.h>

const struct ppw_amount ppw_period_amount = { "ms", 1e6, 1, 3600000, NULL };

struct ppw_form {
    GtkGrid *grid;
    int rows;
    GtkSizeGroup *labels;
    GPtrArray *bindings;
    void (*changed)(void *data);
    void *data;
};

struct binding {
    struct ppw_form *form;
    GtkWidget *field;
    const char *label;
    void *value;
    unsigned choice;
    const struct ppw_amount *amount;
    char *problem;
};

static void free_binding(void *data)
{
    struct binding *binding = data;

    g_clear_weak_pointer(&binding->field);
    g_free(binding->problem);
    g_free(data);
}

static void free_form(void *data)
{
    struct ppw_form *form = data;

    g_ptr_array_unref(form->bindings);
    g_object_unref(form->labels);
    g_free(form);
}

struct ppw_form *ppw_form_new(GtkWidget *owner, void (*changed)(void *data), void *data)
{
    struct ppw_form *form = g_new(struct ppw_form, 1);

    *form = (struct ppw_form){ .labels = gtk_size_group_new(GTK_SIZE_GROUP_HORIZONTAL),
                               g_ptr_array_new_with_free_func(free_binding),
                               changed,
                               data };
    g_object_set_data_full(G_OBJECT(owner), "form", form, free_form);
    return form;
}

GtkWidget *ppw_form_section(struct ppw_form *form, GtkWidget *box, const char *heading)
{
    form->grid = g_object_new(GTK_TYPE_GRID, "row-spacing", 6, "column-spacing", 12, NULL);
    form->rows = 0;
    gtk_container_add(GTK_CONTAINER(box), GTK_WIDGET(form->grid));
    if (heading)
        ppw_form_row(form, NULL, ppw_label_new(heading, "ppw-heading"));
    return GTK_WIDGET(form->grid);
}

const char *ppw_form_problem(const struct ppw_form *form)
{
    for (unsigned i = 0; i < form->bindings->len; i++) {
        const struct binding *binding = form->bindings->pdata[i];

        if (binding->problem && binding->field && gtk_widget_is_visible(binding->field))
            return binding->problem;
    }
    return NULL;
}

GtkWidget *ppw_form_row(struct ppw_form *form, const char *label, GtkWidget *field)
{
    if (label) {
        GtkWidget *title = ppw_label_new(label, NULL);

        gtk_size_group_add_widget(form->labels, title);
        gtk_grid_attach(form->grid, title, 0, form->rows, 1, 1);
    }
    gtk_widget_set_hexpand(field, TRUE);
    gtk_grid_attach(form->grid, field, label ? 1 : 0, form->rows++, label ? 1 : 2, 1);
    return field;
}

void ppw_form_remark(struct ppw_form *form, const char *text)
{
    ppw_form_row(form, NULL, ppw_label_wrapped(ppw_label_new(text, GTK_STYLE_CLASS_DIM_LABEL)));
}

static struct binding *bind(struct ppw_form *form, GtkWidget *field, const char *label, void *value,
                            const char *signal, void (*copy)(struct binding *binding))
{
    struct binding *binding = g_new(struct binding, 1);

    *binding = (struct binding){ form, ppw_named(field, label), label, .value = value };
    g_object_add_weak_pointer(G_OBJECT(field), (void **)&binding->field);
    g_ptr_array_add(form->bindings, binding);
    g_signal_connect_swapped(field, signal, G_CALLBACK(copy), binding);
    g_signal_connect_swapped(field, signal, G_CALLBACK(form->changed), form->data);
    return binding;
}

static GtkWidget *new_entry(const char *text, const char *example)
{
    g_autofree char *valid = g_utf8_make_valid(text ? text : "", -1);

    return g_object_new(GTK_TYPE_ENTRY, "text", valid, "placeholder-text", example,
                        "activates-default", TRUE, "width-chars", 12, NULL);
}

static void copy_text(struct binding *binding)
{
    char **value = binding->value;

    g_free(*value);
    *value = g_strdup(gtk_entry_get_text(GTK_ENTRY(binding->field)));
}

GtkWidget *ppw_form_text(struct ppw_form *form, const char *label, char **value,
                         const char *example)
{
    return ppw_form_row(
        form, label,
        bind(form, new_entry(*value, example), label, value, "changed", copy_text)->field);
}

static void browse(const struct binding *binding)
{
    g_autofree char *path =
        ppw_dialog_choose_path(GTK_WINDOW(gtk_widget_get_toplevel(binding->field)), binding->label,
                               binding->choice, NULL, NULL);
    g_autofree char *shown = path ? g_filename_display_name(path) : NULL;

    if (!path)
        return;
    gtk_entry_set_text(GTK_ENTRY(binding->field), shown);
    g_free(*(char **)binding->value);
    *(char **)binding->value = g_steal_pointer(&path); /* which may be no UTF-8 */
}

GtkWidget *ppw_form_path(struct ppw_form *form, const char *label, char **value,
                         const char *example, GtkFileChooserAction action)
{
    struct binding *binding =
        bind(form, new_entry(*value, example), label, value, "changed", copy_text);
    GtkWidget *box = ppw_styled(gtk_box_new(GTK_ORIENTATION_HORIZONTAL, 0), "linked");
    GtkWidget *button = ppw_icon_button(GTK_TYPE_BUTTON, "document-open-symbolic", "Browse");

    binding->choice = action;
    g_object_set(button, "relief", GTK_RELIEF_NORMAL, "valign", GTK_ALIGN_FILL, NULL);
    g_signal_connect_swapped(button, "clicked", G_CALLBACK(browse), binding);
    gtk_box_pack_start(GTK_BOX(box), binding->field, TRUE, TRUE, 0);
    gtk_container_add(GTK_CONTAINER(box), button);
    ppw_form_row(form, label, box);
    return binding->field;
}

static void copy_check(struct binding *binding)
{
    *(bool *)binding->value = gtk_toggle_button_get_active(GTK_TOGGLE_BUTTON(binding->field));
}

GtkWidget *ppw_form_check(struct ppw_form *form, const char *label, bool *value)
{
    GtkWidget *check = g_object_new(GTK_TYPE_CHECK_BUTTON, "label", label, "active", *value,
                                    "halign", GTK_ALIGN_START, NULL);

    return ppw_form_row(form, NULL, bind(form, check, label, value, "toggled", copy_check)->field);
}

static void copy_choice(struct binding *binding)
{
    *(unsigned *)binding->value = gtk_combo_box_get_active(GTK_COMBO_BOX(binding->field));
}

GtkWidget *ppw_form_choice(struct ppw_form *form, const char *label, unsigned *value,
                           const char *const *titles)
{
    GtkComboBoxText *combo = ppw_combo_new(label, NULL, 40);

    for (; *titles; titles++)
        gtk_combo_box_text_append_text(combo, *titles);
    gtk_combo_box_set_active(GTK_COMBO_BOX(combo), (int)*value);
    return ppw_form_row(form, label,
                        bind(form, GTK_WIDGET(combo), label, value, "changed", copy_choice)->field);
}

static void copy_switch(struct binding *binding)
{
    if (gtk_toggle_button_get_active(GTK_TOGGLE_BUTTON(binding->field)))
        *(unsigned *)binding->value = binding->choice;
}

GtkWidget *ppw_form_switch(struct ppw_form *form, const char *label, unsigned *value,
                           const char *const *titles)
{
    GtkWidget *box = ppw_switch_new(titles, *value);
    g_autoptr(GList) buttons = gtk_container_get_children(GTK_CONTAINER(box));
    unsigned nth = 0;

    for (const GList *link = buttons; link; link = link->next, nth++)
        bind(form, link->data, titles[nth], value, "toggled", copy_switch)->choice = nth;
    return ppw_form_row(form, label, box);
}

static void copy_amount(struct binding *binding)
{
    const struct ppw_amount *amount = binding->amount;
    g_autofree char *text = g_strstrip(g_strdup(gtk_entry_get_text(GTK_ENTRY(binding->field))));
    char *end;
    double number = g_strtod(text, &end);
    bool is_whole = amount->scale == 1;
    bool is_right = *text ? !*end && number >= amount->least && number <= amount->most &&
                                (!is_whole || number == floor(number))
                          : amount->if_empty != NULL;

    g_clear_pointer(&binding->problem, g_free);
    if (is_right)
        *(int64_t *)binding->value = llround(number * amount->scale);
    else
        binding->problem =
            g_strdup_printf("%s takes a %snumber from %.10g to %.10g.", binding->label,
                            is_whole ? "whole " : "", amount->least, amount->most);
    ppw_set_style(binding->field, GTK_STYLE_CLASS_ERROR, !is_right);
}

GtkWidget *ppw_form_amount(struct ppw_form *form, const char *label, int64_t *value,
                           const struct ppw_amount *amount)
{
    g_autofree char *text = g_strdup_printf("%.12g", (double)*value / amount->scale);
    struct binding *binding = bind(form, new_entry(*value ? text : "", amount->if_empty), label,
                                   value, "changed", copy_amount);
    GtkWidget *box = gtk_box_new(GTK_ORIENTATION_HORIZONTAL, 8);

    binding->amount = amount;
    gtk_container_add(GTK_CONTAINER(box), binding->field);
    if (amount->unit)
        gtk_container_add(GTK_CONTAINER(box),
                          ppw_label_new(amount->unit, GTK_STYLE_CLASS_DIM_LABEL));
    ppw_form_row(form, label, box);
    return binding->field;
}
