/* Small widgets that all panels use. Whatever text they are given is any bytes, and never markup.
 */
#pragma once

#include "viz/scene.h"

#include <gtk/gtk.h>

/* As valid UTF-8 on one line. */
char *ppw_shown(const char *text);

/* Left-aligned, with a style class or NULL. */
GtkWidget *ppw_label_new(const char *text, const char *style);
void ppw_label_set(GtkWidget *label, const char *text);
/* These keep a long text from widening the window. */
GtkWidget *ppw_label_wrapped(GtkWidget *label);
GtkWidget *ppw_label_shortened(GtkWidget *label, PangoEllipsizeMode where);

GtkWidget *ppw_styled(GtkWidget *widget, const char *style);
/* For screen readers. */
GtkWidget *ppw_named(GtkWidget *widget, const char *name);
GtkWidget *ppw_scrolled(GtkWidget *child, GtkPolicyType horizontal);
GtkWidget *ppw_action_button(const char *label, const char *action);
void ppw_destroy_children(GtkWidget *container);
enum ppw_theme ppw_widget_theme(GtkWidget *widget);

/* A heading and an explanation in the middle of a panel that has nothing else to show.
 * It is a vertical box, which takes further widgets below them. */
GtkWidget *ppw_message_new(void);
void ppw_message_set(GtkWidget *message, const char *heading, const char *text);

/* A panel's heading, with icon buttons at its right. */
GtkWidget *ppw_heading_bar_new(const char *heading);
void ppw_heading_bar_add(GtkWidget *bar, const char *icon, const char *name, const char *action);
