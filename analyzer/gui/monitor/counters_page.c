/* What the machine offers on the left, and on the right a tab for each experiment. */
#include "analyzer/gui/monitor/counters_page.h"

#include "analyzer/gui/counter_tree.h"
#include "analyzer/gui/metric_lines.h"
#include "analyzer/gui/monitor/panels.h"
#include "analyzer/gui/monitor/probe_list.h"
#include "analyzer/gui/widgets.h"

struct page {
    struct ppw_draft *draft;
    struct ppw_draft probing; /* the same, with edits going through this page */
    struct ppw_counter_tree *events, *virtuals;
    GtkNotebook *notebook;
    GtkWidget *add, *remove;
    GPtrArray *tabs; /* the experiments', and then that of what they share */
    bool is_building;
};

struct tab {
    struct page *page;
    GPtrArray *counters;
    GArray *metrics;
    const GArray *strict; /* during a check: the same, judged as if no probe were chosen */
    GtkWidget *chosen;
    struct ppw_metric_lines *lines;
};

static struct tab *current_tab(const struct page *page)
{
    return page->tabs->pdata[MAX(gtk_notebook_get_current_page(page->notebook), 0)];
}

/* The names of a probe's values are known only once it runs. */
static char *approve(void *data, const struct ppw_metric *metric)
{
    const struct tab *tab = data;
    const struct ppw_metric *strict = &g_array_index(
        tab->strict, struct ppw_metric, metric - (const struct ppw_metric *)tab->metrics->data);

    return metric->error   ? NULL
           : strict->error ? g_strconcat("Only if a probe gives it: ", strict->error->message, NULL)
                           : g_strdup("Well formed");
}

static void check(const struct page *page)
{
    g_autoptr(ppw_monitor_settings) bare = ppw_settings_copy(page->draft->settings);

    g_ptr_array_set_size(bare->probes, 0);
    ppw_settings_check_metrics(bare);
    ppw_settings_check_metrics(page->draft->settings);
    for (unsigned i = 0; i < page->tabs->len; i++) {
        struct tab *tab = page->tabs->pdata[i];

        tab->strict = i < bare->experiments->len
                          ? ((struct ppw_experiment *)bare->experiments->pdata[i])->metrics
                          : bare->metrics;
        ppw_metric_lines_judge(tab->lines, tab->metrics, approve);
    }
    page->draft->changed(page->draft->data);
}

static void on_probes(void *page)
{
    check(page);
}

static void on_metrics(void *data)
{
    const struct tab *tab = data;

    ppw_metric_lines_read(tab->lines, tab->metrics);
    check(tab->page);
}

static void add_chosen(GtkWidget *list, const struct ppw_counter_tree *tree, const GPtrArray *names,
                       const char *prefix)
{
    for (unsigned i = 0; i < names->len; i++) {
        g_autofree char *alias = prefix ? g_strdup_printf("%s%u", prefix, i) : NULL;

        gtk_container_add(GTK_CONTAINER(list),
                          ppw_counter_tree_chosen_row(tree, alias, names->pdata[i]));
    }
}

static void show_chosen(void *data)
{
    const struct page *page = data;
    const ppw_monitor_settings *settings = page->draft->settings;
    const struct tab *tab = current_tab(page);
    bool is_shared = tab->counters == settings->counters;

    ppw_destroy_children(tab->chosen);
    add_chosen(tab->chosen, page->events, tab->counters, is_shared ? NULL : "pmc");
    add_chosen(tab->chosen, page->virtuals, settings->virtual_counters, "virt");
    if (!tab->counters->len)
        gtk_container_add(GTK_CONTAINER(tab->chosen),
                          ppw_label_wrapped(ppw_label_new(
                              is_shared ? "Events chosen here count all the time, while the "
                                          "experiments take turns."
                                        : "Click an event to count it in this experiment.",
                              GTK_STYLE_CLASS_DIM_LABEL)));
    gtk_widget_show_all(tab->chosen);
    gtk_widget_set_sensitive(page->add, settings->experiments->len < PPW_MAX_EXPERIMENTS);
    gtk_widget_set_sensitive(page->remove, !is_shared && settings->experiments->len > 1);
    ppw_counter_tree_show_choice(page->events);
    ppw_counter_tree_show_choice(page->virtuals);
}

static void toggle(struct page *page, GPtrArray *names, const char *name)
{
    unsigned place;

    if (g_ptr_array_find_with_equal_func(names, name, g_str_equal, &place))
        g_ptr_array_remove_index(names, place);
    else
        g_ptr_array_add(names, g_strdup(name));
    show_chosen(page);
    check(page);
}

static bool has_event(void *page, const char *name)
{
    return g_ptr_array_find_with_equal_func(current_tab(page)->counters, name, g_str_equal, NULL);
}

static void toggle_event(void *page, const char *name)
{
    toggle(page, current_tab(page)->counters, name);
}

static bool has_virtual(void *data, const char *name)
{
    const struct page *page = data;

    return g_ptr_array_find_with_equal_func(page->draft->settings->virtual_counters, name,
                                            g_str_equal, NULL);
}

static void toggle_virtual(void *data, const char *name)
{
    struct page *page = data;

    toggle(page, page->draft->settings->virtual_counters, name);
}

static void add_tab(struct page *page, const char *title, GPtrArray *counters, GArray *metrics)
{
    struct tab *tab = g_new(struct tab, 1);
    GtkWidget *box = g_object_new(GTK_TYPE_BOX, "orientation", GTK_ORIENTATION_VERTICAL, "spacing",
                                  6, "margin", 10, NULL);
    GtkWidget *heading = ppw_label_new("Metrics", "ppw-heading");

    *tab = (struct tab){ page,
                         counters,
                         metrics,
                         NULL,
                         gtk_box_new(GTK_ORIENTATION_VERTICAL, 0),
                         ppw_metric_lines_new("such as pmc1 / pmc0", on_metrics, tab) };
    for (unsigned i = 0; i < metrics->len; i++)
        ppw_metric_lines_add(tab->lines, g_array_index(metrics, struct ppw_metric, i).name,
                             g_array_index(metrics, struct ppw_metric, i).formula);
    gtk_widget_set_margin_top(heading, 10);
    gtk_container_add(GTK_CONTAINER(box), ppw_label_new("Counters", "ppw-heading"));
    gtk_container_add(GTK_CONTAINER(box), tab->chosen);
    gtk_container_add(GTK_CONTAINER(box), heading);
    gtk_container_add(GTK_CONTAINER(box), ppw_metric_lines_list(tab->lines));
    gtk_container_add(GTK_CONTAINER(box), ppw_metric_lines_adder(tab->lines));
    g_ptr_array_add(page->tabs, tab);
    gtk_notebook_append_page(page->notebook, ppw_scrolled(box, GTK_POLICY_NEVER),
                             gtk_label_new(title));
}

static void build_tabs(struct page *page, unsigned shown)
{
    ppw_monitor_settings *settings = page->draft->settings;

    page->is_building = true;
    gtk_notebook_set_show_tabs(page->notebook, FALSE); /* see ppw_notebook_new() */
    while (gtk_notebook_get_n_pages(page->notebook))
        gtk_notebook_remove_page(page->notebook, -1);
    g_ptr_array_set_size(page->tabs, 0);
    for (unsigned i = 0; i < settings->experiments->len; i++) {
        const struct ppw_experiment *experiment = settings->experiments->pdata[i];
        g_autofree char *title = g_strdup_printf("Experiment %u", i + 1);

        add_tab(page, title, experiment->counters, experiment->metrics);
    }
    add_tab(page, "Always", settings->counters, settings->metrics);
    gtk_notebook_set_show_tabs(page->notebook, TRUE);
    gtk_widget_show_all(GTK_WIDGET(page->notebook));
    gtk_notebook_set_current_page(page->notebook, (int)shown);
    page->is_building = false;
    show_chosen(page);
    check(page);
}

static void on_tab(struct page *page)
{
    if (!page->is_building && gtk_widget_get_mapped(GTK_WIDGET(page->notebook)))
        show_chosen(page);
}

static void add_experiment(struct page *page)
{
    ppw_settings_add_experiment(page->draft->settings);
    build_tabs(page, page->draft->settings->experiments->len - 1);
}

static void remove_experiment(struct page *page)
{
    unsigned place = gtk_notebook_get_current_page(page->notebook);

    g_ptr_array_remove_index(page->draft->settings->experiments, place);
    build_tabs(page, place ? place - 1 : 0);
}

static void choose_domain(GtkComboBox *combo, const struct page *page)
{
    ppw_monitor_settings *settings = page->draft->settings;

    g_free(settings->domain);
    settings->domain = g_strdup(gtk_combo_box_get_active_id(combo));
    ppw_counter_tree_list(page->events, page->draft->connection, settings->domain);
}

static GtkWidget *new_choice(struct page *page)
{
    const char *domain = page->draft->settings->domain;
    GtkWidget *box = gtk_box_new(GTK_ORIENTATION_VERTICAL, 6);
    GtkWidget *tools = gtk_box_new(GTK_ORIENTATION_HORIZONTAL, 6), *where = ppw_domain_combo_new();

    page->notebook = GTK_NOTEBOOK(ppw_notebook_new());
    page->remove = gtk_button_new_with_label("Remove Experiment");
    page->add = gtk_button_new_with_mnemonic("Add _Experiment");
    gtk_widget_set_tooltip_text(page->add, "Experiments take turns on the machine's counters");
    gtk_combo_box_set_active_id(GTK_COMBO_BOX(where), domain && *domain ? domain : "user");
    g_signal_connect(where, "changed", G_CALLBACK(choose_domain), page);
    g_signal_connect_swapped(page->add, "clicked", G_CALLBACK(add_experiment), page);
    g_signal_connect_swapped(page->remove, "clicked", G_CALLBACK(remove_experiment), page);
    g_signal_connect_data(page->notebook, "switch-page", G_CALLBACK(on_tab), page, NULL,
                          G_CONNECT_SWAPPED | G_CONNECT_AFTER);
    gtk_container_add(GTK_CONTAINER(tools), page->add);
    gtk_container_add(GTK_CONTAINER(tools), page->remove);
    gtk_box_pack_end(GTK_BOX(tools), where, FALSE, FALSE, 0);
    gtk_box_pack_start(GTK_BOX(box), ppw_named(GTK_WIDGET(page->notebook), "Experiments"), TRUE,
                       TRUE, 0);
    gtk_container_add(GTK_CONTAINER(box), tools);
    return box;
}

static void add_offer(GtkWidget *notebook, const char *title, GtkWidget *list)
{
    g_object_set(list, "margin", 10, NULL);
    gtk_notebook_append_page(GTK_NOTEBOOK(notebook), list, gtk_label_new(title));
}

static GtkWidget *new_summary(const struct ppw_description *machine)
{
    g_autoptr(GString) text = g_string_new("");
    const char *facts[] = { machine->host, machine->cpu, machine->architecture, machine->system };

    for (size_t i = 0; i < G_N_ELEMENTS(facts); i++)
        if (facts[i] && *facts[i])
            g_string_append_printf(text, "%s · ", facts[i]);
    g_string_append_printf(text, "%u CPU%s · ", machine->cpu_count,
                           machine->cpu_count == 1 ? "" : "s");
    if (machine->hardware_counters)
        g_string_append_printf(text, "%u hardware counters", machine->hardware_counters);
    else
        g_string_append(text, "no hardware counters");
    return ppw_label_shortened(ppw_label_new(text->str, GTK_STYLE_CLASS_DIM_LABEL),
                               PANGO_ELLIPSIZE_MIDDLE);
}

static void free_page(void *data)
{
    g_ptr_array_unref(((struct page *)data)->tabs);
    g_free(data);
}

void ppw_counters_page_fill(GtkWidget *widget, struct ppw_draft *draft)
{
    struct page *page = g_new(struct page, 1);
    GtkWidget *sides = g_object_new(GTK_TYPE_BOX, "spacing", 14, "homogeneous", TRUE, NULL);
    GtkWidget *offers = ppw_named(ppw_notebook_new(), "Offers");

    *page = (struct page){
        draft,
        { draft->settings, .description = draft->description, .changed = on_probes, .data = page },
        ppw_counter_tree_new((struct ppw_counter_tree_owner){ has_event, toggle_event, show_chosen,
                                                              page, PPW_EVENTS }),
        ppw_counter_tree_new((struct ppw_counter_tree_owner){
            has_virtual, toggle_virtual, show_chosen, page, PPW_VIRTUAL_COUNTERS }),
        .tabs = g_ptr_array_new_with_free_func(g_free),
    };
    add_offer(offers, "Events", ppw_counter_tree_widget(page->events));
    add_offer(offers, "Virtual Counters", ppw_counter_tree_widget(page->virtuals));
    add_offer(offers, "Probes", ppw_probe_list_new(&page->probing));
    gtk_container_add(GTK_CONTAINER(sides), offers);
    gtk_container_add(GTK_CONTAINER(sides), new_choice(page));
    gtk_container_add(GTK_CONTAINER(widget), new_summary(draft->description));
    gtk_box_pack_start(GTK_BOX(widget), sides, TRUE, TRUE, 0);
    g_object_set_data_full(G_OBJECT(widget), "page", page, free_page);
    gtk_widget_show_all(widget);
    build_tabs(page, 0);
    ppw_counter_tree_list(page->events, draft->connection, draft->settings->domain);
    ppw_counter_tree_list(page->virtuals, draft->connection, draft->settings->domain);
}
