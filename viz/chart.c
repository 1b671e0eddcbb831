/* What happens around every chart's layout. */
#include "viz/chart.h"

#include "viz/cell_text.h"
#include "viz/chart_parts.h"

#include <string.h>

const struct ppw_chart ppw_rank_charts[] = {
    { "bars", "The largest rows", ppw_chart_bars, .qualifier = "callsite", .follows_rank = true },
    { 0 },
};

static struct ppw_chart follow_rank(struct ppw_chart chart, const struct ppw_table *table)
{
    uint32_t rank = ppw_table_rank_column(table);

    if (rank != PPW_NO_COLUMN && g_strcmp0(chart.values[0], ppw_table_column(table, rank)->id)) {
        chart.values[0] = ppw_table_column(table, rank)->id;
        chart.title = ppw_table_column(table, rank)->title;
    }
    for (uint32_t i = 0; i < ppw_table_column_count(table) && !chart.x; i++)
        if (ppw_table_column(table, i)->type == PPW_TYPE_TEXT)
            chart.x = ppw_table_column(table, i)->id;
    for (uint32_t row = 0; row < ppw_table_row_count(table); row++)
        if (ppw_table_row(table, row)->depth && !ppw_table_row(table, row)->detail)
            chart.lay_out = ppw_chart_flame;
    if (!g_strcmp0(chart.x, "name"))
        chart.colours = PPW_COLOUR_NAME;
    if (!g_strcmp0(chart.x, chart.qualifier))
        chart.qualifier = NULL;
    return chart;
}

/* Whether no two rows fall on one place of the chart, which would add them up. */
static bool keeps_rows_apart(const struct ppw_chart *chart, const struct ppw_table *table)
{
    g_autoptr(GHashTable) places = g_hash_table_new_full(g_str_hash, g_str_equal, g_free, NULL);
    const char *ids[] = { chart->x, chart->series };

    for (uint32_t row = 0; row < ppw_table_row_count(table); row++) {
        GString *place = g_string_new("");

        for (size_t i = 0; i < G_N_ELEMENTS(ids); i++) {
            uint32_t column = ids[i] ? ppw_table_find_column(table, ids[i]) : PPW_NO_COLUMN;

            if (column != PPW_NO_COLUMN)
                ppw_format_table_cell(g_string_append_c(place, '\n'), table, row, column);
        }
        if (!g_hash_table_add(places, g_string_free(place, FALSE)))
            return false;
    }
    return true;
}

/* The chosen column may hold ratios, so a chart that would add up rows turns into bars. */
static struct ppw_chart draw_chosen(const struct ppw_chart *chart, const struct ppw_table *table)
{
    const struct ppw_column *column = ppw_table_column(table, ppw_table_drawn_column(table));
    ppw_chart_function *kind = chart->lay_out;
    bool is_upright = kind == ppw_chart_columns || kind == ppw_chart_histogram;
    struct ppw_chart drawn = { .name = chart->name,
                               .title = column->title,
                               .lay_out = ppw_chart_bars,
                               .x = chart->x,
                               .values = { column->id },
                               .qualifier = chart->series ? chart->series : chart->qualifier };

    if (kind == ppw_chart_lines ||
        (chart->x && (kind == ppw_chart_heat || (is_upright && !chart->series)) &&
         keeps_rows_apart(chart, table))) {
        drawn.lay_out = kind == ppw_chart_histogram ? ppw_chart_columns : kind;
        drawn.series = chart->series;
        drawn.qualifier = chart->qualifier;
        drawn.most = chart->most;
        drawn.weight = chart->weight;
    } else if (!is_upright && kind != ppw_chart_heat && kind != ppw_chart_bars &&
               kind != ppw_chart_pie && kind != ppw_chart_flame) {
        return *chart; /* a view's own layout */
    }
    for (uint32_t i = 0; i < ppw_table_column_count(table) && !drawn.x; i++)
        if (ppw_table_column(table, i)->type == PPW_TYPE_TEXT)
            drawn.x = ppw_table_column(table, i)->id;
    drawn.x = drawn.x ? drawn.x : ppw_table_column(table, 0)->id;
    if (g_str_equal(drawn.x, "name") || (drawn.series && chart->colours == PPW_COLOUR_NAME))
        drawn.colours = PPW_COLOUR_NAME;
    return drawn;
}

/* A query may leave out a column that a chart draws. */
static const char *missing_column(const struct ppw_chart *chart, const struct ppw_table *table)
{
    const char *ids[] = { chart->x, chart->series, chart->values[0] };

    for (size_t i = 0; i < G_N_ELEMENTS(ids); i++)
        if (ids[i] && ppw_table_find_column(table, ids[i]) == PPW_NO_COLUMN)
            return ids[i];
    return NULL;
}

ppw_scene *ppw_chart_lay_out(const struct ppw_chart *chart, const struct ppw_chart_frame *frame)
{
    ppw_scene *scene = ppw_scene_new();
    bool is_chosen = ppw_table_drawn_column(frame->table) != PPW_NO_COLUMN;
    struct ppw_chart drawn = is_chosen             ? draw_chosen(chart, frame->table)
                             : chart->follows_rank ? follow_rank(*chart, frame->table)
                                                   : *chart;
    const char *missing = missing_column(&drawn, frame->table);

    ppw_scene_set_size(scene, (struct ppw_point){ frame->width, frame->height });
    if (missing) {
        g_autofree char *text = g_strdup_printf(
            "This chart draws the column \"%s\", which the chosen options leave out.", missing);

        ppw_chart_add_title(scene, chart, frame->table);
        ppw_chart_add_message(scene, text);
    } else if (drawn.follows_rank && (!drawn.x || !drawn.values[0])) {
        ppw_chart_add_message(scene, "Nothing to draw");
    } else {
        (is_chosen ? drawn.lay_out : chart->lay_out)(scene, &drawn, frame);
    }
    return scene;
}

char *ppw_chart_title(const struct ppw_chart *chart, const struct ppw_table *table)
{
    GString *title = g_string_new("");

    for (const char *at = chart->title; *at; at++) {
        if (*at != '{' || !strchr(at, '}')) {
            g_string_append_c(title, *at);
            continue;
        }
        g_autofree char *key = g_strndup(at + 1, strcspn(at + 1, "}"));
        const struct ppw_cell *fact = table ? ppw_table_fact(table, key) : NULL;

        if (fact)
            ppw_format_cell(title, fact);
        at += strlen(key) + 1;
    }
    return g_strstrip(g_string_free(title, FALSE));
}

const struct ppw_chart *ppw_chart_find(const struct ppw_chart *charts, const char *name)
{
    for (; charts && charts->name; charts++)
        if (g_str_equal(charts->name, name))
            return charts;
    return NULL;
}

char *ppw_chart_names(const struct ppw_chart *charts)
{
    GString *names = g_string_new("");

    for (; charts && charts->name; charts++)
        g_string_append_printf(names, "%s%s", names->len ? ", " : "", charts->name);
    return g_string_free(names, FALSE);
}
