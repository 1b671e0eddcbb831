/* The searchable list of a machine's events and their sub-events, each with a check box. */
#pragma once

#include "analyzer/live/connection.h"

#include <gtk/gtk.h>
#include <stdbool.h>

enum ppw_counter_kind {
    PPW_EVENTS = 1 << 0,
    PPW_VIRTUAL_COUNTERS = 1 << 1,
};

struct ppw_counter_tree_owner {
    bool (*is_chosen)(void *data, const char *name);
    void (*toggle)(void *data, const char *name);
    void (*listed)(void *data); /* the machine's counters have come */
    void *data;
    unsigned kinds; /* that are listed, of enum ppw_counter_kind */
};

/* It lasts as long as its widget. */
struct ppw_counter_tree *ppw_counter_tree_new(struct ppw_counter_tree_owner owner);
GtkWidget *ppw_counter_tree_widget(const struct ppw_counter_tree *tree);
/* Asks the machine, in the background. A tree stays with its first connection. */
void ppw_counter_tree_list(struct ppw_counter_tree *tree, ppw_connection *connection,
                           const char *domain);
/* Shows why there is no list. */
void ppw_counter_tree_fail(struct ppw_counter_tree *tree, const GError *error);
/* A chosen counter with a button that takes it away, and the doubt about it. `alias` may be NULL.
 */
GtkWidget *ppw_counter_tree_chosen_row(const struct ppw_counter_tree *tree, const char *alias,
                                       const char *name);
/* Offers "user", "kernel" and "all" as ids. */
GtkWidget *ppw_domain_combo_new(void);
/* After the choice has changed. */
void ppw_counter_tree_show_choice(const struct ppw_counter_tree *tree);
