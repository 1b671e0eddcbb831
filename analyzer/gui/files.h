/* Brings files into the session and saves it, asking first wherever work could be lost. */
#pragma once

#include "analyzer/gui/session.h"

#include <gtk/gtk.h>

enum ppw_opening {
    PPW_OPEN_ANY, /* runs, folders of runs, and a workspace, told apart by content */
    PPW_OPEN_WORKSPACE,
};

/* Returns at once. Runs go into the revision that is selected now, or into the first of a
 * workspace that comes with them. */
void ppw_files_open(GtkWindow *window, struct ppw_session *session, char **paths,
                    enum ppw_opening opening);

/* The same for the command line. It needs no window, so the runs load while GTK starts. */
bool ppw_files_open_arguments(struct ppw_session *session, char **paths, GError **error);

/* Asks where the selected run is now. Missing runs from its old folder follow it if they can. */
void ppw_files_locate(GtkWindow *window, struct ppw_session *session);

/* Each returns false if the user gave up or saving failed. */
bool ppw_files_save(GtkWindow *window, struct ppw_session *session);
bool ppw_files_save_as(GtkWindow *window, struct ppw_session *session);
bool ppw_files_may_discard(GtkWindow *window, struct ppw_session *session);

/* A path to start a file dialog beside, or NULL. */
const char *ppw_files_nearby(const struct ppw_session *session);
