/* Turns the state of a view's selectors into its options and input. */
#include "analyzer/gui/controls.h"

#include "analyzer/gui/option_control.h"
#include "analyzer/gui/sides_picker.h"
#include "analyzer/gui/thread_picker.h"
#include "analyzer/gui/widgets.h"
#include "viz/cell_text.h"

#include <inttypes.h>

#define NS_PER_S INT64_C(1000000000)

struct ppw_controls {
    const struct ppw_view *view;
    struct ppw_session *session;
    struct ppw_thread_picker *threads;
    struct ppw_sides_picker *sides;
    struct ppw_option_control **options; /* as ppw_query_options, with NULL for those not offered */
    GtkWidget *minor_label;
    void (*changed)(void *data);
    void *data;
};

static void on_option(void *data)
{
    const struct ppw_controls *controls = data;

    for (uint32_t i = 0; i < ppw_query_option_count; i++) {
        if (!controls->options[i])
            continue;
        g_autofree char *value = ppw_option_control_get(controls->options[i]);

        ppw_session_set_layout(controls->session, controls->view->name, ppw_query_options[i].name,
                               value);
    }
    controls->changed(controls->data);
}

static void add_options(struct ppw_controls *controls, GtkWidget *box)
{
    const struct ppw_view *view = controls->view;
    bool draws_columns = view->charts && !(view->options & PPW_OPTION_SHADE);
    unsigned offered = view->options | (draws_columns ? PPW_OPTION_DRAW : 0);
    GtkWidget *minor = NULL;

    for (uint32_t i = 0; i < ppw_query_option_count; i++) {
        const struct ppw_query_option *option = &ppw_query_options[i];

        if (!option->title || !(option->group & offered))
            continue;
        controls->options[i] = ppw_option_control_new(option, on_option, controls);
        GtkWidget *widget = ppw_option_control_widget(controls->options[i]);

        if (option->minor) {
            minor = minor ? minor
                          : g_object_new(GTK_TYPE_GRID, "row-spacing", 6, "column-spacing", 10,
                                         "margin", 10, NULL);
            gtk_grid_attach_next_to(GTK_GRID(minor), widget, NULL, GTK_POS_BOTTOM, 1, 1);
            if (option->kind != PPW_VALUE_FLAG)
                gtk_grid_attach_next_to(GTK_GRID(minor), ppw_label_new(option->title, NULL), widget,
                                        GTK_POS_LEFT, 1, 1);
            continue;
        }
        if (!ppw_option_control_has_title(controls->options[i]))
            gtk_container_add(GTK_CONTAINER(box), ppw_label_new(option->title, "dim-label"));
        gtk_container_add(GTK_CONTAINER(box), widget);
    }
    if (minor) {
        controls->minor_label = ppw_label_new("Options", NULL);
        gtk_container_add(GTK_CONTAINER(box),
                          ppw_drop_button(controls->minor_label, "Options", minor));
    }
}

struct ppw_controls *ppw_controls_new(GtkWidget *box, const struct ppw_view *view,
                                      struct ppw_session *session, void (*changed)(void *data),
                                      void *data)
{
    struct ppw_controls *controls = g_new(struct ppw_controls, 1);

    *controls = (struct ppw_controls){ view, session, .changed = changed, .data = data };
    controls->options = g_new0(struct ppw_option_control *, ppw_query_option_count);
    if (view->input == PPW_INPUT_TWO_SIDES)
        controls->sides = ppw_sides_picker_new(box, session, changed, data);
    if (view->options & PPW_OPTION_LOCATION && view->input == PPW_INPUT_ONE_RUN) {
        controls->threads = ppw_thread_picker_new(changed, data);
        gtk_container_add(GTK_CONTAINER(box), ppw_thread_picker_widget(controls->threads));
    }
    add_options(controls, box);
    return controls;
}

void ppw_controls_suggest(const struct ppw_controls *controls, const struct ppw_table *table)
{
    for (uint32_t i = 0; i < ppw_query_option_count; i++) {
        const struct ppw_cell *fact = ppw_table_fact(table, ppw_query_options[i].name);
        g_autoptr(GString) text = g_string_new("");

        if (fact)
            ppw_format_cell(text, fact);
        if (controls->options[i])
            ppw_option_control_suggest(controls->options[i], fact ? text->str : NULL);
    }
}

static void add_seconds(GPtrArray *words, const char *name, int64_t ns)
{
    if (ns != PPW_ALL)
        g_ptr_array_add(words, g_strdup_printf("--%s=%" PRId64 ".%09" PRId64, name, ns / NS_PER_S,
                                               ns % NS_PER_S));
}

static void add_option_words(const struct ppw_controls *controls, bool one_thread, GPtrArray *words)
{
    g_autofree char *by = ppw_session_layout(controls->session, controls->view->name, "by");
    bool combines = !one_thread && g_strcmp0(by, ppw_grouping_names[PPW_BY_THREAD]) != 0;
    unsigned minor_count = 0;

    for (uint32_t i = 0; i < ppw_query_option_count; i++) {
        const struct ppw_query_option *option = &ppw_query_options[i];
        struct ppw_option_control *control = controls->options[i];

        if (!control)
            continue;
        g_autofree char *kept =
            ppw_session_layout(controls->session, controls->view->name, option->name);
        g_autofree char *before = ppw_option_control_get(control);
        bool applies = combines || option->group != PPW_OPTION_AGGREGATE;

        if (g_strcmp0(kept, before) != 0)
            ppw_option_control_set(control, kept);
        g_autofree char *value = ppw_option_control_get(control);

        gtk_widget_set_sensitive(ppw_option_control_widget(control), applies);
        ppw_option_add_words(option, applies ? value : NULL, words);
        minor_count += option->minor && value;
    }
    /* A filter must not work unseen. */
    g_autofree char *title = g_strdup_printf("Options (%u)", minor_count);

    if (controls->minor_label)
        ppw_label_set(controls->minor_label, minor_count ? title : "Options");
}

static GPtrArray *read_words(const struct ppw_controls *controls)
{
    GPtrArray *words = g_ptr_array_new_with_free_func(g_free);
    struct ppw_query picked = PPW_QUERY_INIT;

    if (controls->threads)
        ppw_thread_picker_apply(controls->threads, ppw_session_current_run(controls->session),
                                &picked);
    if (picked.thread != PPW_ALL) {
        g_ptr_array_add(words, g_strdup_printf("--node=%" PRId64, picked.node));
        g_ptr_array_add(words, g_strdup_printf("--thread=%" PRId64, picked.thread));
    }
    add_option_words(controls, picked.thread != PPW_ALL, words);
    ppw_session_add_metric_words(controls->session, words);
    if (ppw_view_takes_range(controls->view)) {
        add_seconds(words, "from", controls->session->from_ns);
        add_seconds(words, "to", controls->session->to_ns);
    }
    return words;
}

/* Returns what is needed, or NULL if the input is complete. */
static const char *add_input(const struct ppw_controls *controls, struct ppw_result *result)
{
    struct ppw_session *session = controls->session;

    switch (controls->view->input) {
    case PPW_INPUT_ONE_RUN:
        if (!session->entry)
            return "This revision has no runs yet. Open some, or drag them onto it.";
        ppw_result_add(result, session, session->revision, session->entry);
        return NULL;
    case PPW_INPUT_REVISIONS:
        ppw_result_add_all(result, session);
        return result->runs->len ? NULL : "Open runs of one program at different sizes.";
    case PPW_INPUT_TWO_SIDES:
        if (!ppw_sides_picker_apply(controls->sides, result))
            return "Choose two different revisions that hold runs. File ▸ New Revision makes "
                   "one, and runs can be dragged into it.";
    }
    return NULL;
}

struct ppw_result *ppw_controls_request(struct ppw_controls *controls, const char **needed)
{
    g_autoptr(GPtrArray) words = read_words(controls);
    struct ppw_result *result = ppw_result_new_from(controls->view, words);

    result->query.details = true;
    *needed = add_input(controls, result);
    if (*needed)
        g_clear_pointer(&result, ppw_result_unref);
    return result;
}
