/* The questions that the window asks. Each waits for its answer. */
#pragma once

#include "workspace/workspace.h"

#include <gtk/gtk.h>

/* While one is open, the workspace must stay as its caller saw it. */
bool ppw_dialog_is_open(void);
/* gtk_dialog_run(), counted as such. */
int ppw_dialog_run(GtkWidget *dialog);

void ppw_dialog_error(GtkWindow *parent, const char *heading, const GError *error);

/* Returns GTK_RESPONSE_ACCEPT, GTK_RESPONSE_REJECT, or another response for Cancel.
 * `reject` may be NULL. */
int ppw_dialog_ask(GtkWindow *parent, const char *question, const char *detail, const char *reject,
                   const char *accept);

/* Does not wait, and appears only if the work lasts. It shows `progress`, in thousandths, until the
 * caller destroys it. */
GtkWidget *ppw_dialog_show_work(GtkWindow *parent, const char *heading, const int *progress,
                                GCancellable *cancellable);

/* A name that no other revision has, or NULL. `revision` is the one to rename, or NULL. */
char *ppw_dialog_revision_name(GtkWindow *parent, const ppw_workspace *workspace,
                               const ppw_revision *revision);
