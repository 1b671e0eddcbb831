/* Every drop is a copy to GTK: after a move, a file manager would delete the user's file. */
#include "analyzer/gui/drops.h"

#include "analyzer/gui/files.h"

enum {
    FILES,
    RUN
};

static const GtkTargetEntry targets[] = {
    [FILES] = { "text/uri-list", 0, FILES },
    [RUN] = { "application/x-ppw-selected-run", GTK_TARGET_SAME_WIDGET, RUN },
};

static void open_dropped(GtkWidget *widget, GtkSelectionData *dropped, struct ppw_session *session)
{
    g_auto(GStrv) uris = gtk_selection_data_get_uris(dropped);
    g_auto(GStrv) paths = g_new0(char *, (uris ? g_strv_length(uris) : 0) + 1);

    for (unsigned i = 0; uris && uris[i]; i++) {
        g_autoptr(GFile) file = g_file_new_for_uri(uris[i]);

        /* What is no local file stays a URI, and is then shown as missing. */
        paths[i] = g_file_peek_path(file) ? g_file_get_path(file) : g_strdup(uris[i]);
    }
    ppw_files_open(GTK_WINDOW(gtk_widget_get_toplevel(widget)), session, paths, PPW_OPEN_ANY);
}

/* The index of the revision under the pointer, or -1. */
static int revision_at(GtkTreeView *tree, int x, int y)
{
    g_autoptr(GtkTreePath) path = NULL;

    return gtk_tree_view_get_dest_row_at_pos(tree, x, y, &path, NULL)
               ? gtk_tree_path_get_indices(path)[0]
               : -1;
}

static gboolean mark_revision(GtkTreeView *tree, G_GNUC_UNUSED GdkDragContext *context, int x,
                              int y)
{
    int index = revision_at(tree, x, y);
    g_autoptr(GtkTreePath) path = index < 0 ? NULL : gtk_tree_path_new_from_indices(index, -1);

    gtk_tree_view_set_drag_dest_row(tree, path, GTK_TREE_VIEW_DROP_INTO_OR_AFTER);
    return TRUE;
}

static void receive(GtkWidget *widget, G_GNUC_UNUSED GdkDragContext *context, int x, int y,
                    GtkSelectionData *dropped, unsigned target, G_GNUC_UNUSED unsigned time,
                    struct ppw_session *session)
{
    int index = GTK_IS_TREE_VIEW(widget) ? revision_at(GTK_TREE_VIEW(widget), x, y) : -1;
    ppw_revision *revision =
        index < 0 ? session->revision : ppw_workspace_revision(session->workspace, index);

    /* The tree's own handler would look for rows to copy. */
    g_signal_stop_emission_by_name(widget, "drag-data-received");
    if (target == FILES) {
        if (revision != session->revision)
            ppw_session_select(session, revision, NULL);
        open_dropped(widget, dropped, session);
    } else if (!session->revision_selected && revision != session->revision) {
        ppw_session_edited(session, revision, ppw_run_entry_move(session->entry, revision));
    }
}

/* Pressing on a row has selected it, so the drag itself need carry nothing. */
static void offer(GtkWidget *tree, G_GNUC_UNUSED GdkDragContext *context, GtkSelectionData *data)
{
    g_signal_stop_emission_by_name(tree, "drag-data-get");
    gtk_selection_data_set(data, gtk_selection_data_get_target(data), 8, (const guchar *)"", 1);
}

static void accept_drops(GtkWidget *widget, int target_count, struct ppw_session *session)
{
    gtk_drag_dest_set(widget, GTK_DEST_DEFAULT_MOTION | GTK_DEST_DEFAULT_DROP, targets,
                      target_count, GDK_ACTION_COPY);
    g_signal_connect(widget, "drag-data-received", G_CALLBACK(receive), session);
}

void ppw_drops_on_revisions(GtkTreeView *tree, struct ppw_session *session)
{
    gtk_tree_view_enable_model_drag_source(tree, GDK_BUTTON1_MASK, &targets[RUN], 1,
                                           GDK_ACTION_COPY);
    accept_drops(GTK_WIDGET(tree), G_N_ELEMENTS(targets), session);
    g_signal_connect(tree, "drag-motion", G_CALLBACK(mark_revision), NULL);
    g_signal_connect(tree, "drag-data-get", G_CALLBACK(offer), NULL);
}

void ppw_drops_on_window(GtkWidget *window, struct ppw_session *session)
{
    accept_drops(window, 1, session);
}
