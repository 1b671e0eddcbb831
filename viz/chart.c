/* What happens around every chart's layout. */
#include "viz/chart.h"

#include "viz/cell_text.h"

#include <string.h>

ppw_scene *ppw_chart_lay_out(const struct ppw_chart *chart, const struct ppw_chart_frame *frame)
{
    ppw_scene *scene = ppw_scene_new();

    ppw_scene_set_size(scene, (struct ppw_point){ frame->width, frame->height });
    chart->lay_out(scene, chart, frame);
    return scene;
}

char *ppw_chart_title(const struct ppw_chart *chart, const struct ppw_table *table)
{
    GString *title = g_string_new("");

    for (const char *at = chart->title; *at; at++) {
        if (*at != '{') {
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
