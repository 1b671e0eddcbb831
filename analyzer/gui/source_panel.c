/* Loads snapshots, their times and their differences on a worker. It never reads the file on disk,
 * which may have changed since the build. */
#include "analyzer/gui/source_panel.h"

#include "analyzer/gui/job.h"
#include "analyzer/gui/source_view.h"
#include "analyzer/gui/widgets.h"
#include "analyzer/views/line_times.h"
#include "analyzer/views/sources.h"

#include <stdio.h>
#include <stdlib.h>

/* Two lines that lie further apart than this in the diff are shown each by itself. */
#define MOST_LINES_APART 3

/* A place that holds its run and its name. */
struct side {
    struct ppw_open_run *run; /* or NULL */
    uint32_t file, line;
    char *remark;
    uint32_t host; /* the file whose snapshot gave the text */
    bool has_text;
};

struct ppw_source_panel {
    GtkWidget *widget, *changes, *change_count;
    struct ppw_source_view *views[PPW_SIDES]; /* the base's is made when first needed */
    struct side sides[PPW_SIDES];             /* what they hold */
    GArray *hunks;                            /* NULL unless both hold a text */
    int leader;                               /* the side whose scrolling the other follows */
    bool in_step;                             /* the two scroll together */
    unsigned follow_idle;
    bool tells_editor, has_sides;
    char *told;
    GCancellable *job;
};

struct loading {
    struct ppw_source_panel *panel;
    struct side sides[PPW_SIDES];
    char *texts[PPW_SIDES];
    GArray *times[PPW_SIDES], *hunks;
    GError *errors[PPW_SIDES];
};

GtkWidget *ppw_source_panel_widget(const struct ppw_source_panel *panel)
{
    return panel->widget;
}

bool ppw_source_panel_has_sides(const struct ppw_source_panel *panel)
{
    return panel->has_sides;
}

static const char *path_of(const struct ppw_open_run *run, uint32_t file)
{
    return ppw_reader_records(run->reader)->files[file].path;
}

static void clear_side(struct side *side)
{
    g_clear_pointer(&side->run, ppw_open_run_unref);
    g_clear_pointer(&side->remark, g_free);
    side->has_text = false;
}

static void show_heading(struct ppw_source_view *view, const struct side *side)
{
    const char *path = path_of(side->run, side->file);
    g_autofree char *name = g_path_get_basename(path), *folder = g_path_get_dirname(path);
    g_autofree char *place =
        side->line ? g_strdup_printf("%s:%u", name, side->line) : g_strdup(name);
    g_autofree char *within = g_strconcat("within ", path_of(side->run, side->host), NULL);

    ppw_source_view_set_heading(view, place,
                                side->remark               ? side->remark
                                : side->host != side->file ? within
                                : g_str_equal(folder, ".") ? ""
                                                           : folder);
}

/* The line's place among the lines and gaps of its side. */
static int64_t level_of(const struct ppw_source_panel *panel, int side)
{
    int64_t level = panel->sides[side].line;

    for (guint i = 0; i < panel->hunks->len; i++) {
        const struct ppw_hunk *hunk = &g_array_index(panel->hunks, struct ppw_hunk, i);

        if (hunk->before[side] + hunk->count[side] < panel->sides[side].line)
            level += MAX(hunk->count[side], hunk->count[!side]) - hunk->count[side];
    }
    return level;
}

static gboolean follow_leader(void *data)
{
    struct ppw_source_panel *panel = data;

    if (panel->in_step)
        gtk_adjustment_set_value(
            ppw_source_view_scroll(panel->views[!panel->leader]),
            gtk_adjustment_get_value(ppw_source_view_scroll(panel->views[panel->leader])));
    panel->follow_idle = 0;
    return G_SOURCE_REMOVE;
}

/* A text view that is measuring its lines would undo a scroll. */
static void follow_soon(struct ppw_source_panel *panel)
{
    if (!panel->follow_idle)
        panel->follow_idle = g_idle_add_full(G_PRIORITY_HIGH_IDLE, follow_leader, panel, NULL);
}

static void point(struct ppw_source_panel *panel, bool at_change)
{
    panel->leader = PPW_NEW;
    panel->in_step = panel->hunks && (at_change || !panel->sides[PPW_BASE].line ||
                                      llabs(level_of(panel, PPW_BASE) - level_of(panel, PPW_NEW)) <=
                                          MOST_LINES_APART);
    follow_soon(panel);
    for (int side = 0; side < PPW_SIDES; side++) {
        if (panel->sides[side].run)
            show_heading(panel->views[side], &panel->sides[side]);
        if (panel->sides[side].has_text)
            ppw_source_view_point_at(panel->views[side], panel->sides[side].line,
                                     side == PPW_NEW || !panel->in_step);
    }
}

static void on_touched(void *data, struct ppw_source_view *view)
{
    struct ppw_source_panel *panel = data;

    panel->leader = view == panel->views[PPW_NEW] ? PPW_NEW : PPW_BASE;
    /* Or the other side would pull this one back to its line. */
    if (panel->in_step && panel->leader == PPW_BASE)
        ppw_source_view_point_at(panel->views[PPW_NEW], panel->sides[PPW_NEW].line, false);
}

static void add_view(struct ppw_source_panel *panel, int side, const char *name)
{
    struct ppw_source_view *view = panel->views[side] =
        ppw_source_view_new(name, on_touched, panel);

    gtk_box_pack_end(GTK_BOX(panel->widget), ppw_source_view_widget(view), TRUE, TRUE, 0);
    g_signal_connect_swapped(ppw_source_view_scroll(view), "value-changed", G_CALLBACK(follow_soon),
                             panel);
    g_signal_connect_swapped(ppw_source_view_scroll(view), "changed", G_CALLBACK(follow_soon),
                             panel);
}

static void empty(struct ppw_source_panel *panel)
{
    for (int side = 0; side < PPW_SIDES; side++)
        clear_side(&panel->sides[side]);
    g_clear_pointer(&panel->hunks, g_array_unref);
    panel->in_step = false;
    gtk_widget_hide(panel->changes);
    if (panel->views[PPW_BASE])
        gtk_widget_hide(ppw_source_view_widget(panel->views[PPW_BASE]));
}

static void show_message(struct ppw_source_panel *panel, const char *heading, const char *text)
{
    ppw_job_cancel(&panel->job);
    empty(panel);
    panel->has_sides = false;
    ppw_source_view_set_heading(panel->views[PPW_NEW], "Source", "");
    ppw_source_view_show_message(panel->views[PPW_NEW], heading, text);
}

static void load_texts(void *data, GCancellable *cancellable)
{
    struct loading *loading = data;
    GBytes *texts[PPW_SIDES] = { NULL };

    for (int i = 0; i < PPW_SIDES; i++) {
        struct side *side = &loading->sides[i];

        if (!side->run)
            continue;
        g_autoptr(ppw_sources) sources = ppw_sources_new(side->run->reader, cancellable);

        texts[i] = ppw_sources_load(sources, side->file, &side->host, &loading->errors[i]);
        if (!(side->has_text = texts[i] != NULL))
            continue;
        gsize size;
        const char *bytes = g_bytes_get_data(texts[i], &size);

        loading->texts[i] = size ? g_utf8_make_valid(bytes, (gssize)size) : g_strdup("");
        loading->times[i] = ppw_line_times(ppw_reader_records(side->run->reader), side->file);
    }
    if (texts[PPW_BASE] && texts[PPW_NEW])
        loading->hunks = ppw_diff_texts(texts[PPW_BASE], texts[PPW_NEW], NULL);
    for (int i = 0; i < PPW_SIDES; i++)
        g_bytes_unref(texts[i]);
}

static void show_side(struct ppw_source_panel *panel, struct loading *loading, int i)
{
    const struct side *side = &panel->sides[i];

    if (!panel->views[i])
        add_view(panel, i, "Base source");
    gtk_widget_show(ppw_source_view_widget(panel->views[i]));
    if (side->has_text)
        ppw_source_view_show_text(panel->views[i], path_of(side->run, side->file),
                                  loading->texts[i], g_steal_pointer(&loading->times[i]));
    else if (loading->errors[i])
        ppw_source_view_show_message(panel->views[i], "The snapshot cannot be read",
                                     loading->errors[i]->message);
    else
        ppw_source_view_show_message(
            panel->views[i], "No snapshot of this file",
            "A run holds the sources that ppwcc compiled, without system headers.");
    if (loading->hunks)
        ppw_source_view_mark_changes(panel->views[i], loading->hunks, i);
}

static void show_texts(void *data)
{
    struct loading *loading = data;
    struct ppw_source_panel *panel = loading->panel;

    empty(panel);
    for (int i = 0; i < PPW_SIDES; i++) {
        panel->sides[i] = loading->sides[i];
        loading->sides[i] = (struct side){ 0 };
        if (panel->sides[i].run)
            show_side(panel, loading, i);
    }
    if ((panel->hunks = g_steal_pointer(&loading->hunks))) {
        g_autofree char *count =
            g_strdup_printf("%u change%s", panel->hunks->len, panel->hunks->len == 1 ? "" : "s");

        ppw_label_set(panel->change_count, panel->hunks->len ? count : "No edits");
        gtk_widget_show(panel->changes);
    }
    point(panel, false);
}

static void free_loading(void *data)
{
    struct loading *loading = data;

    for (int i = 0; i < PPW_SIDES; i++) {
        clear_side(&loading->sides[i]);
        g_free(loading->texts[i]);
        g_clear_pointer(&loading->times[i], g_array_unref);
        g_clear_error(&loading->errors[i]);
    }
    g_clear_pointer(&loading->hunks, g_array_unref);
    g_free(loading);
}

static void tell_editor(struct ppw_source_panel *panel, const struct ppw_place *place)
{
    g_autofree char *path = ppw_shown(path_of(place->run, place->file));
    char *message = g_strdup_printf("source %s %u\n", path, MAX(place->line, 1));

    if (g_strcmp0(message, panel->told) != 0) {
        fputs(message, stdout);
        fflush(stdout);
    }
    g_free(panel->told);
    panel->told = message;
}

static const struct ppw_place *if_known(const struct ppw_place *place)
{
    return place && place->run && place->file != PPW_NO_ID ? place : NULL;
}

static bool holds(const struct side *side, const struct ppw_place *place)
{
    return place ? side->run == place->run && side->file == place->file &&
                       g_strcmp0(side->remark, place->remark) == 0
                 : !side->run;
}

/* Loading each snapshot's text would take the reader back to the line every second. */
static bool holds_earlier(const struct side *side, const struct ppw_place *place)
{
    return place->run->is_snapshot && side->run != place->run &&
           ppw_open_run_is_same(side->run, place->run) && side->line == place->line &&
           g_str_equal(path_of(side->run, side->file), path_of(place->run, place->file));
}

void ppw_source_panel_show(struct ppw_source_panel *panel, const struct ppw_place *base,
                           const struct ppw_place *place)
{
    static const struct ppw_job_kind kind = { load_texts, show_texts, free_loading };
    const struct ppw_place *places[PPW_SIDES] = { if_known(base), if_known(place) };

    if (!places[PPW_NEW])
        places[PPW_NEW] = g_steal_pointer(&places[PPW_BASE]);
    if (!places[PPW_NEW]) {
        show_message(panel, "No source for this row",
                     "It stands for no line, or its code has no debug information.");
        return;
    }
    if (panel->tells_editor)
        tell_editor(panel, places[PPW_NEW]);
    panel->has_sides = places[PPW_BASE] != NULL;
    ppw_job_cancel(&panel->job);
    if (!panel->has_sides && !panel->sides[PPW_BASE].run &&
        holds_earlier(&panel->sides[PPW_NEW], places[PPW_NEW]))
        return;
    if (holds(&panel->sides[PPW_BASE], places[PPW_BASE]) &&
        holds(&panel->sides[PPW_NEW], places[PPW_NEW])) {
        for (int i = 0; i < PPW_SIDES; i++)
            panel->sides[i].line = places[i] ? places[i]->line : 0;
        point(panel, false);
        return;
    }
    struct loading *loading = g_new0(struct loading, 1);

    loading->panel = panel;
    for (int i = 0; i < PPW_SIDES; i++)
        if (places[i])
            loading->sides[i] =
                (struct side){ ppw_open_run_ref(places[i]->run), places[i]->file, places[i]->line,
                               g_strdup(places[i]->remark), .host = places[i]->file };
    ppw_job_start(&panel->job, &kind, loading);
}

void ppw_source_panel_clear(struct ppw_source_panel *panel)
{
    show_message(panel, "", "Select something to see its source.");
}

void ppw_source_panel_step(struct ppw_source_panel *panel, int step)
{
    uint32_t line = ppw_source_view_cursor_line(panel->views[PPW_NEW]);
    guint count = panel->hunks ? panel->hunks->len : 0, next = 0;

    if (!count)
        return;
    const struct ppw_hunk *hunks = (const struct ppw_hunk *)panel->hunks->data;

    while (next < count && hunks[next].before[PPW_NEW] + 1 < line + (step > 0))
        next++;
    for (int side = 0; side < PPW_SIDES; side++)
        panel->sides[side].line = hunks[(next + count - (step < 0)) % count].before[side] + 1;
    point(panel, true);
}

struct ppw_source_panel *ppw_source_panel_new(bool tells_editor)
{
    struct ppw_source_panel *panel = g_new0(struct ppw_source_panel, 1);

    panel->tells_editor = tells_editor;
    panel->widget = ppw_styled(
        g_object_new(GTK_TYPE_BOX, "homogeneous", TRUE, "spacing", 1, "visible", TRUE, NULL),
        "ppw-sides");
    add_view(panel, PPW_NEW, "Source");
    panel->change_count = ppw_label_new("", "dim-label");
    panel->changes = g_object_new(GTK_TYPE_BOX, "spacing", 2, "child", panel->change_count, NULL);
    ppw_heading_bar_add(panel->changes, "go-up-symbolic", "Previous Change", "app.previous-change");
    ppw_heading_bar_add(panel->changes, "go-down-symbolic", "Next Change", "app.next-change");
    gtk_widget_show_all(panel->changes);
    gtk_widget_set_no_show_all(panel->changes, TRUE);
    gtk_box_pack_end(GTK_BOX(ppw_source_view_bar(panel->views[PPW_NEW])), panel->changes, FALSE,
                     FALSE, 0);
    ppw_source_panel_clear(panel);
    return panel;
}
