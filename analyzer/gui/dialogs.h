/* The questions that the window asks. Each waits for its answer. */
#pragma once

#include "viz/export.h"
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

enum ppw_file_choice {
    PPW_CHOOSE_RUNS,
    PPW_CHOOSE_ONE_RUN,
    PPW_CHOOSE_WORKSPACE,
    PPW_CHOOSE_NEW_WORKSPACE,
};

/* Paths, or NULL. It starts in the folder of `near`, or the current one for NULL. */
char **ppw_dialog_choose(GtkWindow *parent, enum ppw_file_choice choice, const char *title,
                         const char *near);
/* A path that may be written, or NULL. `format` is the one to offer, and then the one chosen: by
 * the name's suffix, or else by the selector, whose suffix the path is then given. */
char *ppw_dialog_choose_export(GtkWindow *parent, const char *title, const char *near,
                               const char *offered_name, enum ppw_file_format last_offered,
                               enum ppw_file_format *format);
/* The same for the report, which is always HTML. */
char *ppw_dialog_choose_page(GtkWindow *parent, const char *near);
/* A path, or NULL. `examples` is a folder to offer, or NULL. */
char *ppw_dialog_choose_event_list(GtkWindow *parent, bool saving, const char *examples);
/* Any file or folder, or NULL. `offered` is a path to start from, or NULL. `extra`, unless NULL,
 * goes below the list. It does not ask about replacing. */
char *ppw_dialog_choose_path(GtkWindow *parent, const char *title, GtkFileChooserAction action,
                             const char *offered, GtkWidget *extra);
/* Asks only if the file exists. */
bool ppw_dialog_may_replace(GtkWindow *parent, const char *path, const char *why);
