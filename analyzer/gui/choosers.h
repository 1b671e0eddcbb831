/* The dialogs that ask for files. Each waits for its answer. */
#pragma once

#include "viz/export.h"

#include <gtk/gtk.h>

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
