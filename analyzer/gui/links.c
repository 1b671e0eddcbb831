/* Reads the links off the selected row, and follows them. */
#include "analyzer/gui/links.h"

#include "analyzer/gui/widgets.h"
#include "analyzer/views/line_times.h"
#include "analyzer/views/options.h"

struct selection {
    struct ppw_result *result; /* NULL without a selected row */
    uint32_t row;
};

struct ppw_table_view *ppw_links_table(const struct ppw_main_window *window)
{
    const struct ppw_tab *tab = ppw_main_window_tab(window);

    return tab && tab->page ? ppw_view_page_table(tab->page) : NULL;
}

static struct selection selection_of(const struct ppw_main_window *window)
{
    const struct ppw_table_view *table = ppw_links_table(window);
    uint32_t row = table ? ppw_table_view_selected(table) : PPW_NO_ROW;

    return (struct selection){
        row == PPW_NO_ROW ? NULL : ppw_table_model_result(ppw_table_view_model(table)), row
    };
}

/* Across revisions it says which run's text and times these are. */
static struct ppw_place place_of(const struct ppw_result *result, struct ppw_source source,
                                 GString *remark)
{
    struct ppw_place place = { ppw_result_source_run(result, source), source.file, source.line,
                               NULL };
    unsigned run = 0, revision = 0;

    if (result->view->input != PPW_INPUT_ONE_RUN &&
        g_ptr_array_find(result->runs, place.run, &run)) {
        for (; run >= g_array_index(result->run_counts, unsigned, revision); revision++)
            run -= g_array_index(result->run_counts, unsigned, revision);
        g_string_append_printf(remark, "%s%s (%s)", remark->len ? " in " : "",
                               (char *)result->revision_names->pdata[revision], place.run->name);
    }
    place.remark = remark->len ? remark->str : NULL;
    return place;
}

/* A library's function has no source of its own, but the program's call of it does. */
static struct ppw_source find_call(const struct ppw_result *result, const char *name)
{
    for (unsigned i = result->runs->len; name && i-- > 0;) {
        const ppw_reader *reader = ((const struct ppw_open_run *)result->runs->pdata[i])->reader;
        const struct ppw_site *site =
            reader ? ppw_costliest_call(ppw_reader_records(reader), name) : NULL;

        if (site)
            return (struct ppw_source){ reader, site->file, site->line };
    }
    return (struct ppw_source){ 0 };
}

static bool show_source_of(const struct ppw_main_window *window, struct selection selected)
{
    if (!selected.result) {
        ppw_source_panel_clear(window->source);
        return false;
    }
    const struct ppw_table *table = selected.result->table;
    const struct ppw_source *kept_base = ppw_table_base_source(table, selected.row);
    struct ppw_source base = kept_base ? *kept_base : (struct ppw_source){ 0 };
    struct ppw_source source = ppw_table_row(table, selected.row)->source;
    g_autoptr(GString) base_remark = g_string_new("");
    g_autoptr(GString) remark = g_string_new("");

    if (!source.origin && !base.origin) {
        source = find_call(selected.result, ppw_table_function(table, selected.row));
        g_string_assign(remark, "its costliest call");
    }
    struct ppw_place places[] = { place_of(selected.result, base, base_remark),
                                  place_of(selected.result, source, remark) };

    ppw_source_panel_show(window->source, &places[0], &places[1]);
    return source.origin || base.origin;
}

bool ppw_links_show_source(const struct ppw_main_window *window)
{
    return show_source_of(window, selection_of(window));
}

static const struct ppw_moment *moment_of(const struct ppw_main_window *window)
{
    struct selection selected = selection_of(window);

    return selected.result ? ppw_table_moment(selected.result->table, selected.row) : NULL;
}

static const char *function_of(const struct ppw_main_window *window)
{
    struct selection selected = selection_of(window);

    return selected.result ? ppw_table_function(selected.result->table, selected.row) : NULL;
}

bool ppw_links_has_moment(const struct ppw_main_window *window)
{
    return moment_of(window) && ppw_view_that_shows(PPW_SHOWS_MOMENTS);
}

/* A step is followed in order to see it alone. */
static void select_range(const struct ppw_main_window *window, struct selection selected)
{
    const struct ppw_moment *moment = ppw_table_moment(selected.result->table, selected.row);

    if (moment && selected.result->view->shows & PPW_SHOWS_RANGES &&
        moment->to_ns > moment->from_ns)
        ppw_session_set_range(window->session, moment->from_ns, moment->to_ns);
}

/* The row's line comes along, to stand under its moment. */
void ppw_links_show_moment(struct ppw_main_window *window)
{
    struct selection selected = selection_of(window);

    g_assert(selected.result);
    ppw_result_ref(selected.result);
    ppw_session_show_moment(window->session, moment_of(window));
    select_range(window, selected);
    show_source_of(window, selected);
    ppw_result_unref(selected.result);
}

bool ppw_links_has_name(const struct ppw_main_window *window)
{
    return function_of(window) != NULL;
}

void ppw_links_copy_name(struct ppw_main_window *window)
{
    g_autofree char *name = ppw_shown(function_of(window));

    gtk_clipboard_set_text(gtk_clipboard_get(GDK_SELECTION_CLIPBOARD), name, -1);
}

bool ppw_links_has_function(const struct ppw_main_window *window)
{
    return function_of(window) && !(ppw_main_window_tab(window)->view->shows & PPW_SHOWS_FUNCTIONS);
}

/* A row across revisions is about the run that its source lies in. */
void ppw_links_show_function(struct ppw_main_window *window)
{
    struct selection selected = selection_of(window);
    g_autofree char *name = g_strdup(function_of(window));

    g_assert(selected.result);
    ppw_result_ref(selected.result);
    select_range(window, selected);
    ppw_session_select_reader(window->session,
                              ppw_table_row(selected.result->table, selected.row)->source.origin);
    ppw_session_show_function(window->session, name);
    ppw_result_unref(selected.result);
}

bool ppw_links_has_row_view(const struct ppw_main_window *window)
{
    return function_of(window) && ppw_main_window_tab(window)->view->row_view;
}

/* Allocations share the name of their call, so those go by its line. */
static char *name_for_row_view(const struct ppw_main_window *window, const struct ppw_view *view)
{
    struct selection selected = selection_of(window);

    g_assert(selected.result);
    const struct ppw_table *table = selected.result->table;
    struct ppw_source source = ppw_table_row(table, selected.row)->source;
    uint32_t namesakes = 0;

    for (uint32_t row = 0; view->options & PPW_OPTION_LAYOUT && row < ppw_table_row_count(table);
         row++)
        namesakes += !g_strcmp0(ppw_table_function(table, row), function_of(window)) &&
                     (ppw_table_row(table, row)->source.line != source.line ||
                      ppw_table_row(table, row)->source.file != source.file);
    if (!namesakes || !source.origin)
        return g_strdup(function_of(window));
    return g_strdup_printf("%s:%u", ppw_reader_records(source.origin)->files[source.file].path,
                           source.line);
}

void ppw_links_show_row_view(struct ppw_main_window *window)
{
    const struct ppw_view *view = ppw_view_find(ppw_main_window_tab(window)->view->row_view);
    g_autofree char *name = name_for_row_view(window, view);

    for (uint32_t i = 0; i < ppw_query_option_count; i++)
        if (ppw_query_options[i].offset == offsetof(struct ppw_query, function) &&
            ppw_query_options[i].group & view->options)
            ppw_session_set_layout(window->session, view->name, ppw_query_options[i].name, name);
    ppw_view_tabs_show(window->tabs, view);
}

bool ppw_links_has_hot_path(const struct ppw_main_window *window)
{
    struct selection selected = selection_of(window);
    const struct ppw_table_view *table = ppw_links_table(window);

    return selected.result && ppw_table_view_metric(table) != PPW_NO_COLUMN &&
           ppw_order_child_count(ppw_table_model_order(ppw_table_view_model(table)), selected.row);
}

void ppw_links_show_hot_path(struct ppw_main_window *window)
{
    ppw_table_view_follow_hot_path(ppw_links_table(window));
}

static void turn_to_moment(void *data, const struct ppw_moment *moment)
{
    const struct ppw_main_window *window = data;
    const struct ppw_tab *tab =
        ppw_view_tabs_show(window->tabs, ppw_view_that_shows(PPW_SHOWS_MOMENTS));

    if (tab->custom && tab->custom->show_moment)
        tab->custom->show_moment(tab->widget, moment);
}

static void turn_to_function(void *data, const char *name)
{
    const struct ppw_main_window *window = data;
    const struct ppw_tab *tab =
        ppw_view_tabs_show(window->tabs, ppw_view_that_shows(PPW_SHOWS_FUNCTIONS));

    ppw_view_page_show_function(tab->page, name);
}

static void show_line(void *data, struct ppw_open_run *run, uint32_t file, uint32_t line)
{
    ppw_source_panel_show(((struct ppw_main_window *)data)->source, NULL,
                          &(struct ppw_place){ run, file, line, NULL });
}

void ppw_links_install(struct ppw_main_window *window)
{
    window->session->links =
        (struct ppw_links){ turn_to_moment, turn_to_function, show_line, window };
}
