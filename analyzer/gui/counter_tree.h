/* The searchable list of a machine's events and their sub-events, each with a check box. */
#pragma once

#include "analyzer/gui/machine_counters.h"

#include <gtk/gtk.h>
#include <stdbool.h>

struct ppw_counter_tree_owner {
    bool (*is_chosen)(void *data, const char *name);
    void (*toggle)(void *data, const char *name);
    void (*listed)(void *data); /* the machine's counters have come */
    void *data;
};

/* It lasts as long as its widget. */
struct ppw_counter_tree *ppw_counter_tree_new(struct ppw_counter_tree_owner owner);
GtkWidget *ppw_counter_tree_widget(const struct ppw_counter_tree *tree);
/* Asks the machine, in the background. */
void ppw_counter_tree_list(struct ppw_counter_tree *tree, const char *domain);
/* After the choice has changed. */
void ppw_counter_tree_show_choice(const struct ppw_counter_tree *tree);
/* Why a name may not count here. NULL if it does, or the machine has yet to answer. */
const char *ppw_counter_tree_doubt(const struct ppw_counter_tree *tree, const char *name);
