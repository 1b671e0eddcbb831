/* The painter for windows. */
#include "viz/paint_cairo.h"

#include <math.h>
#include <pango/pangocairo.h>

/* Takes the context. */
static PangoLayout *lay_out(PangoContext *context, const char *text, bool bold)
{
    PangoLayout *layout = pango_layout_new(context);
    PangoFontDescription *font = pango_font_description_from_string(PPW_SCENE_FONT);

    pango_font_description_set_absolute_size(font, PPW_SCENE_FONT_PX * PANGO_SCALE);
    pango_font_description_set_weight(font, bold ? PANGO_WEIGHT_BOLD : PANGO_WEIGHT_NORMAL);
    pango_layout_set_font_description(layout, font);
    pango_font_description_free(font);
    pango_layout_set_text(layout, text, -1);
    g_object_unref(context);
    return layout;
}

double ppw_scene_text_width(const char *text)
{
    PangoContext *context = pango_font_map_create_context(pango_cairo_font_map_get_default());
    PangoLayout *layout = lay_out(context, text, false);
    int width;

    pango_layout_get_pixel_size(layout, &width, NULL);
    g_object_unref(layout);
    return width;
}

static void paint_text(cairo_t *cr, const struct ppw_shape *shape)
{
    PangoContext *context = pango_cairo_create_context(cr);
    PangoLayout *layout = lay_out(context, shape->text, shape->bold);
    int width, height;

    pango_layout_get_pixel_size(layout, &width, &height);
    cairo_move_to(cr, round(shape->points[0].x - shape->align * width),
                  round(shape->points[0].y - height / 2.0));
    pango_cairo_show_layout(cr, layout);
    g_object_unref(layout);
}

static void trace(cairo_t *cr, const struct ppw_shape *shape)
{
    cairo_new_path(cr);
    for (unsigned i = 0; i < shape->point_count; i++)
        cairo_line_to(cr, shape->points[i].x, shape->points[i].y);
}

void ppw_scene_paint(const ppw_scene *scene, cairo_t *cr, enum ppw_theme theme)
{
    static const double dashes[] = { 5, 4 };

    cairo_save(cr);
    cairo_set_line_join(cr, CAIRO_LINE_JOIN_ROUND);
    for (unsigned i = 0; i < ppw_scene_shape_count(scene); i++) {
        const struct ppw_shape *shape = ppw_scene_shape(scene, i);
        uint32_t rgb = ppw_ink_colour(shape->ink, theme);

        cairo_set_source_rgb(cr, (rgb >> 16) / 255.0, (rgb >> 8 & 255) / 255.0,
                             (rgb & 255) / 255.0);
        switch (shape->kind) {
        case PPW_SHAPE_AREA:
            trace(cr, shape);
            cairo_fill(cr);
            break;
        case PPW_SHAPE_LINE:
            trace(cr, shape);
            cairo_set_line_width(cr, shape->width);
            cairo_set_dash(cr, dashes, shape->dashed ? G_N_ELEMENTS(dashes) : 0, 0);
            cairo_stroke(cr);
            break;
        case PPW_SHAPE_TEXT:
            paint_text(cr, shape);
            break;
        case PPW_SHAPE_TARGET:
            break;
        }
    }
    cairo_restore(cr);
}
