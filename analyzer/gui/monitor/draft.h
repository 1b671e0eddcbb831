/* What the assistant's pages edit. A page is built from it each time that it is turned to. */
#pragma once

#include "analyzer/gui/form.h"
#include "analyzer/live/monitor.h"

struct ppw_draft {
    ppw_monitor_settings *settings;
    char *password; /* never saved */
    char *folder;   /* for the runs */
    /* From the second page on. */
    ppw_connection *connection;
    const struct ppw_description *description;

    struct ppw_form *form;       /* the page's own, which tells the assistant of each edit */
    GtkWidget *focus;            /* the field to start in, or NULL */
    void (*changed)(void *data); /* for edits that are made without it */
    void *data;
};
