/* A tree whose rows mirror the workspace: revision i is row i, and its run j is row i:j. */
#include "analyzer/gui/revision_panel.h"

#include "analyzer/gui/drops.h"
#include "analyzer/gui/menus.h"
#include "analyzer/gui/widgets.h"

enum {
    NAME,
    WEIGHT,
    ICON,
    STATUS,
    TOOLTIP,
    REVISION,
    ENTRY,
    COLUMN_COUNT
};

struct panel {
    struct ppw_session *session;
    GtkTreeView *tree;
    GtkTreeStore *store;
    bool updating;
};

static char *count_of(unsigned count, const char *thing)
{
    return g_strdup_printf("%u %s%s", count, thing, count == 1 ? "" : "s");
}

static void describe_run(const struct panel *panel, GtkTreeIter *iter, const ppw_run_entry *entry)
{
    const struct ppw_open_run *run = ppw_session_run(panel->session, entry);
    g_autofree char *name = ppw_shown(run->name);
    g_autofree char *hint = ppw_shown(run->error ? run->error->message : run->path);
    g_autofree char *markup = g_markup_escape_text(hint, -1); /* as a tooltip column must be */
    g_autofree char *status = run->is_snapshot ? g_strdup("recording")
                              : run->reader
                                  ? count_of(ppw_reader_records(run->reader)->summary.nodes, "node")
                                  : g_strdup(run->loading                   ? "loading…"
                                             : ppw_open_run_is_missing(run) ? "missing"
                                                                            : "unreadable");

    gtk_tree_store_set(panel->store, iter, NAME, name, WEIGHT, PANGO_WEIGHT_NORMAL, ICON,
                       run->error         ? "dialog-warning-symbolic"
                       : run->is_snapshot ? "media-record-symbolic"
                                          : NULL,
                       STATUS, status, TOOLTIP, markup, -1);
}

static gboolean update_row(GtkTreeModel *model, GtkTreePath *path, GtkTreeIter *iter, void *data)
{
    const struct panel *panel = data;
    const struct ppw_session *session = panel->session;
    const ppw_revision *revision;
    const ppw_run_entry *entry;

    gtk_tree_model_get(model, iter, REVISION, &revision, ENTRY, &entry, -1);
    if (entry)
        describe_run(panel, iter, entry);
    if (revision == session->revision &&
        entry == (session->revision_selected ? NULL : session->entry) &&
        !gtk_tree_selection_path_is_selected(gtk_tree_view_get_selection(panel->tree), path)) {
        gtk_tree_view_expand_to_path(panel->tree, path);
        gtk_tree_view_set_cursor(panel->tree, path, NULL, FALSE);
    }
    return FALSE;
}

/* The addresses are only compared: the revisions may be gone. */
static GPtrArray *folded_revisions(const struct panel *panel)
{
    GtkTreeModel *model = GTK_TREE_MODEL(panel->store);
    GPtrArray *folded = g_ptr_array_new();
    GtkTreeIter iter;

    for (bool more = gtk_tree_model_get_iter_first(model, &iter); more;
         more = gtk_tree_model_iter_next(model, &iter)) {
        g_autoptr(GtkTreePath) path = gtk_tree_model_get_path(model, &iter);
        void *revision;

        gtk_tree_model_get(model, &iter, REVISION, &revision, -1);
        if (gtk_tree_model_iter_has_child(model, &iter) &&
            !gtk_tree_view_row_expanded(panel->tree, path))
            g_ptr_array_add(folded, revision);
    }
    return folded;
}

static void rebuild(const struct panel *panel)
{
    const ppw_workspace *workspace = panel->session->workspace;
    g_autoptr(GPtrArray) folded = folded_revisions(panel);

    gtk_tree_store_clear(panel->store);
    for (unsigned i = 0; i < ppw_workspace_revision_count(workspace); i++) {
        const ppw_revision *revision = ppw_workspace_revision(workspace, i);
        g_autofree char *name = ppw_shown(ppw_revision_name(revision));
        g_autofree char *markup = g_markup_escape_text(name, -1);
        g_autofree char *status = count_of(ppw_revision_run_count(revision), "run");
        g_autoptr(GtkTreePath) path = gtk_tree_path_new_from_indices((int)i, -1);
        GtkTreeIter parent;

        gtk_tree_store_insert_with_values(panel->store, &parent, NULL, -1, NAME, name, WEIGHT,
                                          PANGO_WEIGHT_BOLD, STATUS, status, TOOLTIP, markup,
                                          REVISION, revision, -1);
        for (unsigned j = 0; j < ppw_revision_run_count(revision); j++)
            gtk_tree_store_insert_with_values(panel->store, NULL, &parent, -1, REVISION, revision,
                                              ENTRY, ppw_revision_run(revision, j), -1);
        if (!g_ptr_array_find(folded, revision, NULL))
            gtk_tree_view_expand_row(panel->tree, path, FALSE);
    }
}

static void on_session(void *data, unsigned changes)
{
    struct panel *panel = data;

    if (panel->updating || changes == PPW_CHANGE_RANGE)
        return;
    panel->updating = true;
    if (changes & PPW_CHANGE_WORKSPACE)
        rebuild(panel);
    gtk_tree_model_foreach(GTK_TREE_MODEL(panel->store), update_row, panel);
    panel->updating = false;
}

static void on_selection(struct panel *panel, GtkTreeSelection *selection)
{
    ppw_revision *revision;
    ppw_run_entry *entry;
    GtkTreeModel *model;
    GtkTreeIter iter;

    if (panel->updating || !gtk_tree_selection_get_selected(selection, &model, &iter))
        return;
    gtk_tree_model_get(model, &iter, REVISION, &revision, ENTRY, &entry, -1);
    panel->updating = true;
    ppw_session_select(panel->session, revision, entry);
    panel->updating = false;
}

static gboolean show_menu(const struct panel *panel, const GdkEvent *event)
{
    g_autoptr(GMenuModel) model = ppw_menus_for_revisions(panel->session);

    ppw_menu_pop_up(model, GTK_WIDGET(panel->tree), event);
    return GDK_EVENT_STOP;
}

static gboolean on_menu_key(const struct panel *panel)
{
    return show_menu(panel, NULL);
}

static gboolean on_button(struct panel *panel, const GdkEvent *event)
{
    g_autoptr(GtkTreePath) path = NULL;

    if (!gdk_event_triggers_context_menu(event))
        return GDK_EVENT_PROPAGATE;
    if (gtk_tree_view_get_path_at_pos(panel->tree, (int)event->button.x, (int)event->button.y,
                                      &path, NULL, NULL, NULL))
        gtk_tree_view_set_cursor(panel->tree, path, NULL, FALSE);
    return show_menu(panel, event);
}

static void add_columns(GtkTreeView *tree)
{
    GtkCellRenderer *name = gtk_cell_renderer_text_new(), *status = gtk_cell_renderer_text_new();
    g_autoptr(PangoAttrList) faint = pango_attr_list_new();

    pango_attr_list_insert(faint, pango_attr_foreground_alpha_new(0xa800));
    g_object_set(name, "ellipsize", PANGO_ELLIPSIZE_MIDDLE, "ypad", 3, NULL);
    g_object_set(status, "attributes", faint, "scale", 0.9, "xalign", 1.0, "xpad", 6, NULL);
    gtk_tree_view_insert_column_with_attributes(tree, -1, "Name", name, "text", NAME, "weight",
                                                WEIGHT, NULL);
    gtk_tree_view_insert_column_with_attributes(tree, -1, "Warning", gtk_cell_renderer_pixbuf_new(),
                                                "icon-name", ICON, NULL);
    gtk_tree_view_insert_column_with_attributes(tree, -1, "Status", status, "text", STATUS, NULL);
    gtk_tree_view_column_set_expand(gtk_tree_view_get_column(tree, 0), TRUE);
}

GtkWidget *ppw_revision_panel_new(struct ppw_session *session)
{
    struct panel *panel = g_new0(struct panel, 1);
    GtkWidget *box = gtk_box_new(GTK_ORIENTATION_VERTICAL, 0);
    GtkWidget *bar = ppw_heading_bar_new("Revisions");

    panel->session = session;
    panel->store = gtk_tree_store_new(COLUMN_COUNT, G_TYPE_STRING, G_TYPE_INT, G_TYPE_STRING,
                                      G_TYPE_STRING, G_TYPE_STRING, G_TYPE_POINTER, G_TYPE_POINTER);
    panel->tree = g_object_new(GTK_TYPE_TREE_VIEW, "model", panel->store, "headers-visible", FALSE,
                               "tooltip-column", TOOLTIP, "enable-search", FALSE, NULL);
    add_columns(panel->tree);
    GtkTreeSelection *selection = gtk_tree_view_get_selection(panel->tree);

    gtk_tree_selection_set_mode(selection, GTK_SELECTION_BROWSE);
    g_signal_connect_swapped(selection, "changed", G_CALLBACK(on_selection), panel);
    g_signal_connect_swapped(panel->tree, "button-press-event", G_CALLBACK(on_button), panel);
    g_signal_connect_swapped(panel->tree, "popup-menu", G_CALLBACK(on_menu_key), panel);
    ppw_drops_on_revisions(panel->tree, session);

    ppw_heading_bar_add(bar, "document-open-symbolic", "Open Runs", "app.open");
    ppw_heading_bar_add(bar, "list-add-symbolic", "New Revision", "app.new-revision");
    ppw_heading_bar_add(bar, "document-save-symbolic", "Save Workspace", "app.save");
    gtk_container_add(GTK_CONTAINER(box), bar);
    gtk_box_pack_start(
        GTK_BOX(box),
        ppw_scrolled(ppw_named(GTK_WIDGET(panel->tree), "Revisions"), GTK_POLICY_NEVER), TRUE, TRUE,
        0);
    ppw_session_listen(session, on_session, panel);
    on_session(panel, PPW_CHANGE_WORKSPACE);
    return box;
}
