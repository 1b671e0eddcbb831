/* Picks the writer for a format, and frames a chart for a file. */
#include "viz/export.h"

#include "viz/chart_parts.h"
#include "viz/write_html.h"
#include "viz/write_svg.h"

#include <gio/gio.h>
#include <math.h>

#define RENDERER PPW_PKGLIBDIR "/ppw-render"
#define USUAL_WIDTH 960
#define USUAL_HEIGHT 440

const char *const ppw_file_format_names[] = { "text", "csv", "json", "html",
                                              "svg",  "png", "pdf",  NULL };
const char *const ppw_theme_names[] = { "light", "dark", NULL };

ppw_scene *ppw_export_lay_out(const struct ppw_table *table, const struct ppw_export *export,
                              const struct ppw_chart *chart)
{
    struct ppw_chart_frame frame =
        PPW_CHART_FRAME(table, export->table.order, chart->width ? chart->width : USUAL_WIDTH,
                        chart->height ? chart->height : USUAL_HEIGHT);

    frame.width = export->size.x ? export->size.x : frame.width;
    frame.height = export->size.y ? export->size.y : frame.height;
    if (export->to.x > export->from.x) {
        frame.from = export->from;
        frame.to = export->to;
    }
    return ppw_chart_lay_out(chart, &frame);
}

/* Returns where they end. */
static double add_notices(ppw_scene *scene, const struct ppw_table *table, double top)
{
    uint32_t count = ppw_table_notice_count(table);

    for (uint32_t i = 0; i < count; i++) {
        g_autofree char *text = g_strconcat("Note: ", ppw_table_notice(table, i)->text, NULL);

        top = ppw_chart_add_note(scene, top + 2, text);
    }
    return count ? top + PPW_CHART_MARGIN / 2 : top;
}

/* A size that the user gave includes the notices, so long as they leave the chart half. */
static ppw_scene *lay_out_picture(const struct ppw_table *table, const struct ppw_export *export,
                                  const struct ppw_chart *chart)
{
    struct ppw_export inner = *export;
    g_autoptr(ppw_scene) trial = ppw_scene_new();

    ppw_scene_set_size(trial, export->size);
    if (export->size.y)
        inner.size.y -= fmin(export->size.y / 2, add_notices(trial, table, 0));

    g_autoptr(ppw_scene) scene = ppw_export_lay_out(table, &inner, chart);
    struct ppw_point size = ppw_scene_size(scene);

    ppw_scene_unclip(scene);
    size.y = fmax(export->size.y, add_notices(scene, table, size.y));
    ppw_scene_set_size(scene, size);
    return export->style ? ppw_style_apply(export->style, scene) : g_steal_pointer(&scene);
}

static bool render(FILE *out, GBytes *svg, const char *format, GError **error)
{
    g_autoptr(GBytes) picture = NULL, complaint = NULL;
    g_autoptr(GSubprocess) renderer =
        g_subprocess_new(G_SUBPROCESS_FLAGS_STDIN_PIPE | G_SUBPROCESS_FLAGS_STDOUT_PIPE |
                             G_SUBPROCESS_FLAGS_STDERR_PIPE,
                         error, RENDERER, format, NULL);

    if (!renderer || !g_subprocess_communicate(renderer, svg, NULL, &picture, &complaint, error)) {
        g_prefix_error(error, "the %s could not be made: ", format);
        return false;
    }
    if (!g_subprocess_get_successful(renderer)) {
        g_set_error(error, G_IO_ERROR, G_IO_ERROR_FAILED, "the %s could not be made: %.*s", format,
                    (int)g_bytes_get_size(complaint),
                    (const char *)g_bytes_get_data(complaint, NULL));
        return false;
    }
    fwrite(g_bytes_get_data(picture, NULL), 1, g_bytes_get_size(picture), out);
    return true;
}

static bool write_picture(FILE *out, const struct ppw_table *table, const struct ppw_export *export,
                          GError **error)
{
    const struct ppw_chart *chart = export->chart    ? export->chart
                                    : export->charts ? export->charts
                                                     : ppw_rank_charts;
    g_autoptr(ppw_scene) scene = lay_out_picture(table, export, chart);
    g_autofree char *title = ppw_chart_title(chart, table);
    char *text = NULL;
    size_t size = 0;
    FILE *svg = export->format == PPW_FORMAT_SVG ? out : open_memstream(&text, &size);

    ppw_write_svg(svg, scene, title, export->theme);
    if (svg == out)
        return true;
    fclose(svg);

    g_autoptr(GBytes) bytes = g_bytes_new_with_free_func(text, size, free, text);

    return render(out, bytes, ppw_file_format_names[export->format], error);
}

bool ppw_export(FILE *out, const struct ppw_table *table, const struct ppw_export *export,
                GError **error)
{
    static ppw_write_function *const writers[] = { ppw_write_text, ppw_write_csv, ppw_write_json };

    if (ppw_is_picture(export->format))
        return write_picture(out, table, export, error);
    if (export->format == PPW_FORMAT_HTML)
        ppw_write_html(out, table, export);
    else
        writers[export->format](out, table, &export->table);
    return true;
}
