/* Turns the state of a view's selectors into its query and input. */
#include "analyzer/gui/controls.h"

#include "analyzer/gui/thread_picker.h"
#include "analyzer/gui/widgets.h"

#define SIDES 2
#define KIB INT64_C(1024)

/* A list of choices ends with one that has no title. */
struct choice {
    const char *title;
    int64_t value;
};

static const struct choice transfer_keys[] = {
    { "By pair", PPW_KEY_PAIR },
    { "By source line", PPW_KEY_LINE },
    { "By size range", PPW_KEY_SIZE },
    { "By operation", PPW_KEY_OPERATION },
    { "By pair and line", PPW_KEY_PAIR | PPW_KEY_LINE },
    { "By line and size", PPW_KEY_LINE | PPW_KEY_SIZE },
    { "By everything", PPW_KEY_PAIR | PPW_KEY_LINE | PPW_KEY_SIZE | PPW_KEY_OPERATION },
    { 0 },
};
static const struct choice lock_keys[] = {
    { "By thread and line", PPW_KEY_PAIR | PPW_KEY_LINE },
    { "By source line", PPW_KEY_LINE },
    { "By thread", PPW_KEY_PAIR },
    { 0 },
};
/* The least size of each. Its largest is one less than the next value, where 0 gives PPW_ALL. */
static const struct choice sizes[] = {
    { "All sizes", PPW_ALL },
    { "Under 64 B", 0 },
    { "64 B to <1 KiB", 64 },
    { "1 to <64 KiB", KIB },
    { "64 KiB to <1 MiB", 64 * KIB },
    { "1 MiB and more", 1024 * KIB },
    { 0 },
};

struct ppw_controls {
    const struct ppw_view *view;
    struct ppw_session *session;
    GtkWidget *box;
    struct ppw_thread_picker *threads;
    GtkComboBox *by, *aggregate, *direction, *keys, *operation, *size, *sides[SIDES];
    /* The revisions that the user picked. They are only compared by address: they may be gone. */
    const ppw_revision *picked[SIDES];
    bool sides_stale, filling;
    void (*changed)(void *data);
    void *data;
};

static void on_choice(struct ppw_controls *controls, GtkComboBox *combo)
{
    if (controls->filling)
        return;
    for (int side = 0; side < SIDES && (combo == controls->sides[0] || combo == controls->sides[1]);
         side++)
        controls->picked[side] = ppw_workspace_revision(
            controls->session->workspace, gtk_combo_box_get_active(controls->sides[side]));
    controls->changed(controls->data);
}

static GtkComboBox *add_combo(struct ppw_controls *controls, const char *name, const char *hint,
                              const char *const *choices)
{
    GtkWidget *combo = ppw_named(gtk_combo_box_text_new(), name);

    for (; *choices; choices++)
        gtk_combo_box_text_append_text(GTK_COMBO_BOX_TEXT(combo), *choices);
    gtk_combo_box_set_active(GTK_COMBO_BOX(combo), 0);
    gtk_widget_set_tooltip_text(combo, hint);
    g_signal_connect_swapped(combo, "changed", G_CALLBACK(on_choice), controls);
    gtk_container_add(GTK_CONTAINER(controls->box), combo);
    return GTK_COMBO_BOX(combo);
}

static GtkComboBox *add_choices(struct ppw_controls *controls, const char *name, const char *hint,
                                const struct choice *choices)
{
    g_autoptr(GPtrArray) titles = g_ptr_array_new();

    do
        g_ptr_array_add(titles, (char *)choices->title);
    while (choices++->title);
    return add_combo(controls, name, hint, (const char *const *)titles->pdata);
}

static const struct choice *keys_of(const struct ppw_view *view)
{
    return view->options & PPW_OPTION_TRANSFERS ? transfer_keys : lock_keys;
}

static void add_transfer_filters(struct ppw_controls *controls)
{
    /* After the first, in the order of ppw_operation_names. */
    static const char *const operations[] = { "All operations", "Sends",   "Puts",
                                              "Gets",           "Atomics", NULL };

    controls->operation = add_combo(controls, "Operation", "Which transfers count", operations);
    controls->size = add_choices(controls, "Size", "The sizes of the transfers that count", sizes);
}

static void add_side(struct ppw_controls *controls, int side, const char *name, const char *hint)
{
    gtk_container_add(GTK_CONTAINER(controls->box), ppw_label_new(name, "dim-label"));
    controls->sides[side] = add_combo(controls, name, hint, (const char *const[]){ NULL });

    g_autoptr(GList) cells = gtk_cell_layout_get_cells(GTK_CELL_LAYOUT(controls->sides[side]));
    g_object_set(cells->data, "ellipsize", PANGO_ELLIPSIZE_END, "max-width-chars", 28, NULL);
}

/* Until the user picks, the last two revisions with runs are compared. */
static void fill_sides(struct ppw_controls *controls)
{
    const ppw_workspace *workspace = controls->session->workspace;
    int latest[SIDES] = { -1, -1 }, picked[SIDES] = { -1, -1 };

    controls->filling = true;
    for (int side = 0; side < SIDES; side++)
        gtk_combo_box_text_remove_all(GTK_COMBO_BOX_TEXT(controls->sides[side]));
    for (int i = 0; i < (int)ppw_workspace_revision_count(workspace); i++) {
        const ppw_revision *revision = ppw_workspace_revision(workspace, i);
        g_autofree char *name = ppw_shown(ppw_revision_name(revision));

        if (ppw_revision_run_count(revision)) {
            latest[0] = latest[1];
            latest[1] = i;
        }
        for (int side = 0; side < SIDES; side++) {
            gtk_combo_box_text_append_text(GTK_COMBO_BOX_TEXT(controls->sides[side]), name);
            if (revision == controls->picked[side])
                picked[side] = i;
        }
    }
    for (int side = 0; side < SIDES; side++) {
        bool kept = picked[0] >= 0 && picked[1] >= 0;

        gtk_combo_box_set_active(controls->sides[side], kept ? picked[side] : MAX(0, latest[side]));
        if (!kept)
            controls->picked[side] = NULL;
    }
    controls->filling = controls->sides_stale = false;
}

static void on_session(void *data, unsigned changes)
{
    struct ppw_controls *controls = data;

    controls->sides_stale |= (changes & PPW_CHANGE_WORKSPACE) != 0;
}

struct ppw_controls *ppw_controls_new(GtkWidget *box, const struct ppw_view *view,
                                      struct ppw_session *session, void (*changed)(void *data),
                                      void *data)
{
    /* In the order of their enums. */
    static const char *const groupings[] = { "By function", "By call site", "By thread", NULL };
    static const char *const aggregates[] = { "Sum", "Mean", "Min", "Max", NULL };
    static const char *const directions[] = { "Top-down", "By callers", NULL };
    struct ppw_controls *controls = g_new(struct ppw_controls, 1);

    *controls =
        (struct ppw_controls){ view,        session, box, .sides_stale = true, .changed = changed,
                               .data = data };
    if (view->options & PPW_OPTION_LOCATION) {
        controls->threads = ppw_thread_picker_new(changed, data);
        gtk_container_add(GTK_CONTAINER(box), ppw_thread_picker_widget(controls->threads));
    }
    if (view->options & PPW_OPTION_AGGREGATE)
        controls->aggregate =
            add_combo(controls, "Aggregation", "How the threads' values are combined", aggregates);
    if (view->options & PPW_OPTION_BY)
        controls->by = add_combo(controls, "Grouping", "What a row stands for", groupings);
    if (view->options & PPW_OPTION_CALLERS)
        controls->direction = add_combo(
            controls, "Direction", "Show a function's callees or its callers under it", directions);
    if (view->options & PPW_OPTION_KEYS)
        controls->keys = add_choices(controls, "Grouping", "What a row stands for", keys_of(view));
    if (view->options & PPW_OPTION_TRANSFERS)
        add_transfer_filters(controls);
    if (view->input == PPW_INPUT_TWO_SIDES) {
        add_side(controls, 0, "Base", "The revision before the change");
        add_side(controls, 1, "New", "The revision after the change");
    }
    ppw_session_listen(session, on_session, controls);
    return controls;
}

static int choice(GtkComboBox *combo)
{
    return combo ? gtk_combo_box_get_active(combo) : 0;
}

static struct ppw_query read_query(struct ppw_controls *controls)
{
    struct ppw_query query = PPW_QUERY_INIT;

    if (controls->threads)
        ppw_thread_picker_apply(controls->threads, ppw_session_current_run(controls->session),
                                &query);
    if (controls->aggregate)
        gtk_widget_set_sensitive(GTK_WIDGET(controls->aggregate), query.thread == PPW_ALL);
    query.aggregate = query.thread == PPW_ALL ? choice(controls->aggregate) : PPW_AGGREGATE_SUM;
    query.by = choice(controls->by);
    query.callers = choice(controls->direction);
    query.keys = controls->keys ? keys_of(controls->view)[choice(controls->keys)].value : 0;
    query.operation = choice(controls->operation) - 1;
    query.min_bytes = sizes[choice(controls->size)].value;
    query.max_bytes = sizes[choice(controls->size) + 1].value - 1;
    query.details = true;
    return query;
}

/* Returns what is needed, or NULL if the input is complete. */
static const char *add_input(struct ppw_controls *controls, struct ppw_result *result)
{
    struct ppw_session *session = controls->session;

    switch (controls->view->input) {
    case PPW_INPUT_ONE_RUN:
        if (!session->entry)
            return "This revision has no runs yet. Open some, or drag them onto it.";
        ppw_result_add(result, session, session->revision, session->entry);
        return NULL;
    case PPW_INPUT_REVISIONS:
        for (unsigned i = 0; i < ppw_workspace_revision_count(session->workspace); i++)
            if (ppw_revision_run_count(ppw_workspace_revision(session->workspace, i)))
                ppw_result_add(result, session, ppw_workspace_revision(session->workspace, i),
                               NULL);
        return result->runs->len ? NULL : "Open runs of one program at different sizes.";
    case PPW_INPUT_TWO_SIDES:
        if (controls->sides_stale)
            fill_sides(controls);
        for (int side = 0; side < SIDES; side++) {
            const ppw_revision *revision =
                ppw_workspace_revision(session->workspace, choice(controls->sides[side]));

            if (!ppw_revision_run_count(revision) ||
                choice(controls->sides[0]) == choice(controls->sides[1]))
                return "Choose two different revisions that hold runs. File ▸ New Revision makes "
                       "one, and runs can be dragged into it.";
            ppw_result_add(result, session, revision, NULL);
        }
    }
    return NULL;
}

struct ppw_result *ppw_controls_request(struct ppw_controls *controls, const char **needed)
{
    struct ppw_query query = read_query(controls);
    struct ppw_result *result = ppw_result_new(controls->view, &query);

    *needed = add_input(controls, result);
    if (*needed)
        g_clear_pointer(&result, ppw_result_unref);
    return result;
}
