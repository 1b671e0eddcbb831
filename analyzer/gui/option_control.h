/* The control that an option's description calls for. Its value is text, as on the command line. */
#pragma once

#include "analyzer/views/options.h"

#include <gtk/gtk.h>

struct ppw_option_control;

struct ppw_option_control *ppw_option_control_new(const struct ppw_query_option *option,
                                                  void (*changed)(void *data), void *data);
GtkWidget *ppw_option_control_widget(const struct ppw_option_control *control);
/* Whether the widget says by itself what it is for. */
bool ppw_option_control_has_title(const struct ppw_option_control *control);

/* NULL stands for an option that is left out. Setting does not count as a change. */
char *ppw_option_control_get(const struct ppw_option_control *control);
void ppw_option_control_set(struct ppw_option_control *control, const char *value);
/* Shows the value that the view chose for itself, until the user types another. May be NULL. */
void ppw_option_control_suggest(const struct ppw_option_control *control, const char *value);

/* Adds the words that give the option this value. */
void ppw_option_add_words(const struct ppw_query_option *option, const char *value,
                          GPtrArray *words);
