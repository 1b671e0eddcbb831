/* Offers the workspace's revisions as base and as new. */
#include "analyzer/gui/sides_picker.h"

#include "analyzer/gui/widgets.h"
#include "analyzer/views/source_diff.h"

static const struct {
    const char *key, *title, *hint;
} sides[PPW_SIDES] = {
    { "base", "Base", "The revision before the change" },
    { "new", "New", "The revision after the change" },
};

struct ppw_sides_picker {
    struct ppw_session *session;
    GtkComboBoxText *combos[PPW_SIDES];
    bool stale, filling;
    void (*changed)(void *data);
    void *data;
};

static const ppw_revision *chosen(const struct ppw_sides_picker *picker, int side)
{
    return ppw_workspace_revision(picker->session->workspace,
                                  gtk_combo_box_get_active(GTK_COMBO_BOX(picker->combos[side])));
}

static void on_choice(struct ppw_sides_picker *picker)
{
    if (picker->filling)
        return;
    for (int side = 0; side < PPW_SIDES; side++)
        ppw_session_set_layout(picker->session, PPW_LAYOUT_WINDOW, sides[side].key,
                               ppw_revision_name(chosen(picker, side)));
    picker->changed(picker->data);
}

static void list_revisions(const struct ppw_sides_picker *picker, int side)
{
    const ppw_workspace *workspace = picker->session->workspace;

    gtk_combo_box_text_remove_all(picker->combos[side]);
    for (unsigned i = 0; i < ppw_workspace_revision_count(workspace); i++) {
        g_autofree char *name = ppw_shown(ppw_revision_name(ppw_workspace_revision(workspace, i)));

        gtk_combo_box_text_append_text(picker->combos[side], name);
    }
}

/* Until the user picks, the last two revisions with runs are compared. */
static void choose(struct ppw_sides_picker *picker)
{
    const ppw_workspace *workspace = picker->session->workspace;
    int latest[PPW_SIDES] = { 0, 0 }, kept[PPW_SIDES] = { -1, -1 };

    for (int side = 0; side < PPW_SIDES; side++) {
        g_autofree char *name =
            ppw_session_layout(picker->session, PPW_LAYOUT_WINDOW, sides[side].key);

        for (int i = 0; i < (int)ppw_workspace_revision_count(workspace); i++) {
            const ppw_revision *revision = ppw_workspace_revision(workspace, i);

            if (side == PPW_BASE && ppw_revision_run_count(revision)) {
                latest[PPW_BASE] = latest[PPW_NEW];
                latest[PPW_NEW] = i;
            }
            if (g_strcmp0(name, ppw_revision_name(revision)) == 0)
                kept[side] = i;
        }
    }
    for (int side = 0; side < PPW_SIDES; side++)
        gtk_combo_box_set_active(GTK_COMBO_BOX(picker->combos[side]),
                                 MIN(kept[PPW_BASE], kept[PPW_NEW]) >= 0 ? kept[side]
                                                                         : latest[side]);
}

bool ppw_sides_picker_apply(struct ppw_sides_picker *picker, struct ppw_result *result)
{
    picker->filling = true;
    for (int side = 0; picker->stale && side < PPW_SIDES; side++)
        list_revisions(picker, side);
    choose(picker);
    picker->filling = picker->stale = false;
    for (int side = 0; side < PPW_SIDES; side++) {
        if (!ppw_revision_run_count(chosen(picker, side)))
            return false;
        ppw_result_add(result, picker->session, chosen(picker, side), NULL);
    }
    return chosen(picker, PPW_BASE) != chosen(picker, PPW_NEW);
}

static void on_session(void *data, unsigned changes)
{
    ((struct ppw_sides_picker *)data)->stale |= (changes & PPW_CHANGE_WORKSPACE) != 0;
}

struct ppw_sides_picker *ppw_sides_picker_new(GtkWidget *box, struct ppw_session *session,
                                              void (*changed)(void *data), void *data)
{
    struct ppw_sides_picker *picker = g_new(struct ppw_sides_picker, 1);

    *picker = (struct ppw_sides_picker){ session, .stale = true, .changed = changed, .data = data };
    for (int side = 0; side < PPW_SIDES; side++) {
        picker->combos[side] = ppw_combo_new(sides[side].title, sides[side].hint, 20);
        g_signal_connect_swapped(picker->combos[side], "changed", G_CALLBACK(on_choice), picker);
        gtk_container_add(GTK_CONTAINER(box), ppw_label_new(sides[side].title, "dim-label"));
        gtk_container_add(GTK_CONTAINER(box), GTK_WIDGET(picker->combos[side]));
    }
    ppw_session_listen(session, on_session, picker);
    return picker;
}
