/* Small widgets that all panels use. Whatever text they are given is any bytes, and never markup.
 */
#pragma once

#include "viz/scene.h"

#include <gtk/gtk.h>

/* As valid UTF-8 on one line. */
char *ppw_shown(const char *text);

/* After a space, and quoted if a shell needs that. */
void ppw_append_shell_word(GString *command, const char *word);

/* Left-aligned, with a style class or NULL. */
GtkWidget *ppw_label_new(const char *text, const char *style);
void ppw_label_set(GtkWidget *label, const char *text);
/* These keep a long text from widening the window. */
GtkWidget *ppw_label_wrapped(GtkWidget *label);
GtkWidget *ppw_label_shortened(GtkWidget *label, PangoEllipsizeMode where);

GtkWidget *ppw_styled(GtkWidget *widget, const char *style);
void ppw_set_style(GtkWidget *widget, const char *style, bool is_set);
/* For screen readers. */
GtkWidget *ppw_named(GtkWidget *widget, const char *name);
GtkWidget *ppw_scrolled(GtkWidget *child, GtkPolicyType horizontal);
GtkWidget *ppw_action_button(const char *label, const char *action);
void ppw_destroy_children(GtkWidget *container);
enum ppw_theme ppw_widget_theme(GtkWidget *widget);
GdkRGBA ppw_ink_rgba(ppw_ink ink, GtkWidget *widget, double opacity);
/* A flat button whose name is also its tooltip. `type` is that of any GtkButton. */
GtkWidget *ppw_icon_button(GType type, const char *icon, const char *name);
/* A menu button that shows a label and an arrow, as a combo box does. */
GtkWidget *ppw_drop_button(GtkWidget *label, const char *name, GtkWidget *popover_content);
/* An empty combo box whose long choices do not widen the window. */
GtkComboBoxText *ppw_combo_new(const char *name, const char *hint, int most_letters);
/* A box of linked buttons, of which one is down. `titles` ends with NULL. */
GtkWidget *ppw_switch_new(const char *const *titles, unsigned chosen);
/* A tinted box with an icon and a text, which takes buttons after those. It starts hidden. */
GtkWidget *ppw_banner_new(const char *icon, GtkWidget **label);
/* The answer to "query-tooltip" for a widget that paints the scene, which may be NULL. */
bool ppw_explain_scene(const ppw_scene *scene, int x, int y, bool by_keyboard, GtkTooltip *tooltip);
/* In thousandths. Below 0, the bar only shows that work goes on. */
void ppw_progress_show(GtkWidget *bar, int progress);
/* Lets ppw_toast() speak over the content. */
GtkWidget *ppw_toast_area_new(GtkWidget *content);
/* Shows a few words for a moment in the area that holds the widget. */
void ppw_toast(GtkWidget *widget, const char *text);
/* For a menu, where one underscore alone would mark a mnemonic. */
char *ppw_menu_label(const char *text);
/* Shows a menu of the application's actions for a click, or for the menu key if `event` is NULL. */
void ppw_menu_pop_up(GMenuModel *model, GtkWidget *owner, const GdkEvent *event);

/* A heading and an explanation in the middle of a panel that has nothing else to show.
 * It is a vertical box, which takes further widgets below them. */
GtkWidget *ppw_message_new(void);
void ppw_message_set(GtkWidget *message, const char *heading, const char *text);

/* A panel's heading, with icon buttons at its right. */
GtkWidget *ppw_heading_bar_new(const char *heading);
void ppw_heading_bar_add(GtkWidget *bar, const char *icon, const char *name, const char *action);
