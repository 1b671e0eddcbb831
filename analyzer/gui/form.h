/* Rows of labelled fields that write to their variables as they are typed. */
#pragma once

#include <gtk/gtk.h>
#include <stdbool.h>
#include <stdint.h>

struct ppw_form;

/* It lasts as long as `owner`. `changed` follows each edit. */
struct ppw_form *ppw_form_new(GtkWidget *owner, void (*changed)(void *data), void *data);
/* Later rows go into a new grid at the end of `box`, under the heading unless that is NULL. */
GtkWidget *ppw_form_section(struct ppw_form *form, GtkWidget *box, const char *heading);
/* About the first field on show that holds no number of its kind, or NULL. */
const char *ppw_form_problem(const struct ppw_form *form);

/* Any widget as a row. A NULL label gives it the whole width. */
GtkWidget *ppw_form_row(struct ppw_form *form, const char *label, GtkWidget *field);
void ppw_form_remark(struct ppw_form *form, const char *text);

/* Each returns its field. `example` is the grey text of an empty one. */
GtkWidget *ppw_form_text(struct ppw_form *form, const char *label, char **value,
                         const char *example);
GtkWidget *ppw_form_path(struct ppw_form *form, const char *label, char **value,
                         const char *example, GtkFileChooserAction action);
GtkWidget *ppw_form_check(struct ppw_form *form, const char *label, bool *value);
/* `titles` ends with NULL. */
GtkWidget *ppw_form_choice(struct ppw_form *form, const char *label, unsigned *value,
                           const char *const *titles);
/* The same as a row of linked buttons. */
GtkWidget *ppw_form_switch(struct ppw_form *form, const char *label, unsigned *value,
                           const char *const *titles);

struct ppw_amount {
    const char *unit; /* or NULL */
    double scale;     /* what one unit is in the variable. At 1, it takes whole numbers */
    double least, most;
    const char *if_empty; /* what 0 stands for; NULL if a number is required */
};

extern const struct ppw_amount ppw_period_amount;

GtkWidget *ppw_form_amount(struct ppw_form *form, const char *label, int64_t *value,
                           const struct ppw_amount *amount);
