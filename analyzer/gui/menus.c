/* A menu is written as the names of its commands, with "|" between its sections. */
#include "analyzer/gui/menus.h"

#include "analyzer/gui/commands.h"
#include "analyzer/gui/recent.h"
#include "analyzer/gui/widgets.h"
#include "analyzer/views/exporters.h"

#define EXPORTS "copy-csv copy-command export"
#define ROW_LINKS "show-moment show-function show-row-view hot-path copy-name"
#define REVISIONS "new-revision rename-revision close-revision"

static const struct {
    const char *title, *items;
} bar_menus[] = {
    { "_File", "open open-folder recent locate-run close-run | " REVISIONS
               " | new-workspace load-workspace save save-as | " EXPORTS
               " report | export-run slice | quit" },
    { "_View", "search reload cancel whole-run | next-view previous-view back experiment-info"
               " | source next-change previous-change | dark" },
    { "_Row", ROW_LINKS },
    { "_Tools", "monitor live-graphs | metrics choose-counters" },
    { "_Help", "shortcuts about" },
};

/* The parent keeps the new menu alive. */
static GMenu *append_menu(GMenu *parent, const char *submenu_label)
{
    GMenu *menu = g_menu_new();

    if (submenu_label)
        g_menu_append_submenu(parent, submenu_label, G_MENU_MODEL(menu));
    else
        g_menu_append_section(parent, NULL, G_MENU_MODEL(menu));
    g_object_unref(menu);
    return menu;
}

static void append_exporters(GMenu *menu)
{
    for (unsigned i = 0; ppw_exporters[i]; i++) {
        g_autofree char *title = g_strconcat(ppw_exporters[i]->title, "…", NULL);
        g_autofree char *action = g_strdup_printf("app.export-run(uint32 %u)", i);

        *title = g_ascii_toupper(*title);
        g_menu_append(menu, title, action);
    }
}

/* Returns the last section. */
static GMenu *append_items(GMenu *menu, const char *items)
{
    g_auto(GStrv) names = g_strsplit(items, " ", -1);
    GMenu *section = append_menu(menu, NULL);

    for (char **name = names; *name; name++) {
        g_autofree char *action = g_strconcat("app.", *name, NULL);

        if (g_str_equal(*name, "|"))
            section = append_menu(menu, NULL);
        if (g_str_equal(*name, "recent"))
            g_menu_append_submenu(section, "Open Recen_t", ppw_recent_menu());
        if (g_str_equal(*name, "export-run"))
            append_exporters(append_menu(section, "E_xport Run As"));
        for (const struct ppw_command *command = ppw_commands; command->name; command++)
            if (g_str_equal(command->name, *name))
                g_menu_append(section, command->label, action);
    }
    return section;
}

static GMenuModel *new_menu(const char *items)
{
    GMenu *menu = g_menu_new();

    append_items(menu, items);
    return G_MENU_MODEL(menu);
}

GMenuModel *ppw_menus_for_row(void)
{
    return new_menu(ROW_LINKS " | " EXPORTS);
}

GMenuModel *ppw_menus_for_export(void)
{
    return new_menu(EXPORTS " report");
}

static void append_destinations(GMenu *menu, const struct ppw_session *session)
{
    for (unsigned i = 0; i < ppw_workspace_revision_count(session->workspace); i++) {
        const ppw_revision *revision = ppw_workspace_revision(session->workspace, i);
        g_autofree char *label = ppw_menu_label(ppw_revision_name(revision));
        g_autofree char *action = g_strdup_printf("app.move-run(uint32 %u)", i);

        if (revision != session->revision)
            g_menu_append(menu, label, action);
    }
}

GMenuModel *ppw_menus_for_revisions(const struct ppw_session *session)
{
    GMenu *menu = G_MENU(new_menu("open"));

    if (!session->revision_selected) {
        GMenu *run = append_items(menu, "experiment-info locate-run close-run");

        if (ppw_workspace_revision_count(session->workspace) > 1)
            append_destinations(append_menu(run, "_Move To"), session);
    }
    append_items(menu, REVISIONS);
    return G_MENU_MODEL(menu);
}

void ppw_menus_install(GtkApplication *application)
{
    g_autoptr(GMenu) bar = g_menu_new();

    for (size_t i = 0; i < G_N_ELEMENTS(bar_menus); i++)
        append_items(append_menu(bar, bar_menus[i].title), bar_menus[i].items);
    gtk_application_set_menubar(application, G_MENU_MODEL(bar));
}
