/* A notebook of notebooks. Pages are made when first chosen, which keeps the start quick. */
#include "analyzer/gui/view_tabs.h"

#include "analyzer/gui/widgets.h"

#define MAX_HISTORY 50

struct slot {
    struct ppw_tab tab;
    GtkWidget *holder, *label;
};

struct group {
    GtkNotebook *notebook; /* NULL for a group without views */
    GtkWidget *label;
    bool visited;
};

struct ppw_view_tabs {
    struct ppw_session *session;
    const struct ppw_page_host *host;
    GtkWidget *widget;
    GtkNotebook *notebook;
    struct group groups[PPW_GROUP_COUNT];
    struct slot *slots, *current; /* in the order of the tabs */
    GQueue history;               /* of slots, the latest first */
    bool switching;
};

const struct ppw_view *ppw_view_that_shows(enum ppw_shows what)
{
    for (uint32_t i = 0; i < ppw_view_count; i++)
        if (ppw_views[i].shows & what)
            return &ppw_views[i];
    return NULL;
}

GtkWidget *ppw_view_tabs_widget(const struct ppw_view_tabs *tabs)
{
    return tabs->widget;
}

const struct ppw_tab *ppw_view_tabs_current(const struct ppw_view_tabs *tabs)
{
    return &tabs->current->tab;
}

static bool is_idle(const struct ppw_view_tabs *tabs, const struct slot *slot)
{
    const struct ppw_open_run *run = ppw_session_current_run(tabs->session);
    const struct ppw_view *view = slot->tab.view;

    return run && run->reader && !ppw_view_applies(view, run->reader);
}

static void fill(struct ppw_view_tabs *tabs, struct slot *slot)
{
    struct ppw_tab *tab = &slot->tab;

    tab->custom = ppw_custom_page_find(tab->view);
    tab->page = tab->custom ? NULL : ppw_view_page_new(tab->view, tabs->session, tabs->host);
    tab->widget = tab->custom ? tab->custom->create(tab->view, tabs->session)
                              : ppw_view_page_widget(tab->page);
    gtk_widget_show(tab->widget);
    gtk_box_pack_start(GTK_BOX(slot->holder), tab->widget, TRUE, TRUE, 0);
}

static void turn_to(GtkNotebook *notebook, GtkWidget *page)
{
    gtk_notebook_set_current_page(notebook, gtk_notebook_page_num(notebook, page));
}

static void show(struct ppw_view_tabs *tabs, struct slot *slot, bool remembered)
{
    struct group *group = &tabs->groups[slot->tab.view->group];

    if (remembered && tabs->current && tabs->current != slot)
        g_queue_push_head(&tabs->history, tabs->current);
    if (tabs->history.length > MAX_HISTORY)
        g_queue_pop_tail(&tabs->history);
    tabs->current = slot;
    group->visited = tabs->switching = true;
    if (!slot->tab.widget)
        fill(tabs, slot);
    turn_to(group->notebook, slot->holder);
    turn_to(tabs->notebook, GTK_WIDGET(group->notebook));
    tabs->switching = false;
    tabs->host->changed(tabs->host->data);
}

static struct slot *slot_of(const struct ppw_view_tabs *tabs, const struct ppw_view *view)
{
    for (uint32_t i = 0; i < ppw_view_count; i++)
        if (tabs->slots[i].tab.view == view)
            return &tabs->slots[i];
    return tabs->slots;
}

const struct ppw_tab *ppw_view_tabs_show(struct ppw_view_tabs *tabs, const struct ppw_view *view)
{
    show(tabs, slot_of(tabs, view), true);
    return &tabs->current->tab;
}

/* A group opens on its first view that has something to show. */
void ppw_view_tabs_show_group(struct ppw_view_tabs *tabs, enum ppw_view_group group)
{
    GtkNotebook *notebook = tabs->groups[group].notebook;
    struct slot *chosen = NULL;

    if (!notebook)
        return;
    GtkWidget *last = gtk_notebook_get_nth_page(notebook, gtk_notebook_get_current_page(notebook));

    for (struct slot *slot = tabs->slots + ppw_view_count; slot-- > tabs->slots;)
        if (slot->tab.view->group == group &&
            (tabs->groups[group].visited
                 ? slot->holder == last
                 : !chosen || is_idle(tabs, chosen) || !is_idle(tabs, slot)))
            chosen = slot;
    show(tabs, chosen ? chosen : tabs->current, true);
}

void ppw_view_tabs_step(struct ppw_view_tabs *tabs, int step)
{
    uint32_t place = tabs->current - tabs->slots;

    do
        place = (place + ppw_view_count + step) % ppw_view_count;
    while (&tabs->slots[place] != tabs->current && is_idle(tabs, &tabs->slots[place]));
    show(tabs, &tabs->slots[place], true);
}

void ppw_view_tabs_go_back(struct ppw_view_tabs *tabs)
{
    if (tabs->history.length)
        show(tabs, g_queue_pop_head(&tabs->history), false);
}

static void on_tab(struct ppw_view_tabs *tabs, GtkWidget *page)
{
    for (uint32_t i = 0; !tabs->switching && i < ppw_view_count; i++)
        if (page == tabs->slots[i].holder)
            show(tabs, &tabs->slots[i], true);
    for (int group = 0; !tabs->switching && group < PPW_GROUP_COUNT; group++)
        if (page == GTK_WIDGET(tabs->groups[group].notebook))
            ppw_view_tabs_show_group(tabs, group);
}

/* They stay within reach, and say what would fill them. */
static void dim_idle_tabs(const struct ppw_view_tabs *tabs)
{
    bool busy[PPW_GROUP_COUNT] = { 0 };

    for (const struct slot *slot = tabs->slots; slot < tabs->slots + ppw_view_count; slot++) {
        bool idle = is_idle(tabs, slot);

        ppw_set_style(slot->label, "ppw-idle", idle);
        busy[slot->tab.view->group] |= !idle;
    }
    for (int group = 0; group < PPW_GROUP_COUNT; group++)
        if (tabs->groups[group].notebook)
            ppw_set_style(tabs->groups[group].label, "ppw-idle", !busy[group]);
}

/* Or NULL. */
static const struct ppw_view *kept_view(const struct ppw_session *session)
{
    g_autofree char *name = ppw_session_layout(session, PPW_LAYOUT_WINDOW, "view");

    return name ? ppw_view_find(name) : NULL;
}

static void on_session(void *data, unsigned changes)
{
    struct ppw_view_tabs *tabs = data;
    const struct ppw_open_run *run = ppw_session_current_run(tabs->session);

    if (changes & PPW_CHANGE_SAVING)
        ppw_session_set_layout(tabs->session, PPW_LAYOUT_WINDOW, "view",
                               tabs->current->tab.view->name);
    if (changes & PPW_CHANGE_LAYOUT && kept_view(tabs->session))
        ppw_view_tabs_show(tabs, kept_view(tabs->session));
    if (!run || !run->loading)
        dim_idle_tabs(tabs);
}

static GtkNotebook *new_notebook(struct ppw_view_tabs *tabs, const char *name, const char *style)
{
    GtkWidget *notebook = g_object_new(GTK_TYPE_NOTEBOOK, "scrollable", TRUE, "show-border", FALSE,
                                       "visible", TRUE, NULL);

    g_signal_connect_data(notebook, "switch-page", G_CALLBACK(on_tab), tabs, NULL,
                          G_CONNECT_SWAPPED | G_CONNECT_AFTER);
    return GTK_NOTEBOOK(ppw_styled(ppw_named(notebook, name), style));
}

static void add_slot(struct ppw_view_tabs *tabs, struct slot *slot, const struct ppw_view *view)
{
    struct group *group = &tabs->groups[view->group];

    if (!group->notebook) {
        group->notebook = new_notebook(tabs, "Views", "ppw-views");
        group->label = gtk_label_new(ppw_group_titles[view->group]);
        gtk_notebook_append_page(tabs->notebook, GTK_WIDGET(group->notebook), group->label);
    }
    slot->tab.view = view;
    slot->holder = g_object_new(GTK_TYPE_BOX, "visible", TRUE, NULL);
    slot->label =
        g_object_new(GTK_TYPE_LABEL, "label", view->title, "tooltip-text", view->help, NULL);
    gtk_notebook_append_page(group->notebook, slot->holder, slot->label);
}

/* Screen readers do not see a notebook's action widgets, so it lies over an empty one. */
static GtkWidget *with_corner(GtkNotebook *notebook, GtkWidget *corner)
{
    GtkWidget *overlay = g_object_new(GTK_TYPE_OVERLAY, "child", notebook, NULL);
    GtkWidget *room = g_object_new(GTK_TYPE_BOX, "visible", TRUE, NULL);
    g_autoptr(GtkSizeGroup) same = gtk_size_group_new(GTK_SIZE_GROUP_BOTH);

    gtk_size_group_add_widget(same, corner);
    gtk_size_group_add_widget(same, room);
    gtk_notebook_set_action_widget(notebook, room, GTK_PACK_END);
    g_object_set(corner, "halign", GTK_ALIGN_END, "valign", GTK_ALIGN_START, NULL);
    gtk_overlay_add_overlay(GTK_OVERLAY(overlay), corner);
    return overlay;
}

struct ppw_view_tabs *ppw_view_tabs_new(struct ppw_session *session,
                                        const struct ppw_page_host *host, GtkWidget *corner)
{
    struct ppw_view_tabs *tabs = g_new0(struct ppw_view_tabs, 1);
    struct slot *slot = tabs->slots = g_new0(struct slot, ppw_view_count);

    tabs->session = session;
    tabs->host = host;
    tabs->switching = true;
    tabs->notebook = new_notebook(tabs, "Groups of views", "ppw-groups");
    tabs->widget = with_corner(tabs->notebook, corner);
    for (enum ppw_view_group group = 0; group < PPW_GROUP_COUNT; group++)
        for (uint32_t i = 0; i < ppw_view_count; i++)
            if (ppw_views[i].group == group)
                add_slot(tabs, slot++, &ppw_views[i]);
    tabs->current = slot_of(tabs, kept_view(session) ? kept_view(session)
                                                     : ppw_view_that_shows(PPW_SHOWS_FUNCTIONS));
    tabs->groups[tabs->current->tab.view->group].visited = true;
    fill(tabs, tabs->current);
    turn_to(tabs->groups[tabs->current->tab.view->group].notebook, tabs->current->holder);
    turn_to(tabs->notebook, GTK_WIDGET(tabs->groups[tabs->current->tab.view->group].notebook));
    tabs->switching = false;
    ppw_session_listen(session, on_session, tabs);
    return tabs;
}
