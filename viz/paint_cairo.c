/* The painter for windows. */
#include "viz/paint_cairo.h"

#include "viz/png.h"

#include <math.h>
#include <pango/pangocairo.h>

struct painter {
    cairo_t *cr;
    enum ppw_theme theme;
    PangoLayout *layout;
    PangoFontDescription *font;
    struct ppw_point origin, scale; /* from the scene to the surface's pixels */
};

static void start_text(struct painter *painter)
{
    PangoContext *context = pango_cairo_create_context(painter->cr);
    cairo_font_options_t *options = cairo_font_options_create();

    /* Rounded advances would differ from those that the layout reckoned with. */
    cairo_font_options_set_hint_metrics(options, CAIRO_HINT_METRICS_OFF);
    pango_cairo_context_set_font_options(context, options);
    pango_context_set_round_glyph_positions(context, FALSE);
    painter->layout = pango_layout_new(context);
    painter->font = pango_font_description_new();
    pango_font_description_set_family_static(painter->font, PPW_SCENE_FONT);
    pango_font_description_set_absolute_size(painter->font, PPW_SCENE_FONT_PX * PANGO_SCALE);
    cairo_font_options_destroy(options);
    g_object_unref(context);
}

static void paint_text(const struct painter *painter, const struct ppw_shape *shape)
{
    cairo_t *cr = painter->cr;
    int width, height;

    pango_font_description_set_weight(painter->font,
                                      shape->bold ? PANGO_WEIGHT_BOLD : PANGO_WEIGHT_NORMAL);
    pango_layout_set_font_description(painter->layout, painter->font);
    pango_layout_set_text(painter->layout, shape->text, -1);
    pango_layout_get_pixel_size(painter->layout, &width, &height);
    cairo_save(cr);
    cairo_translate(cr, round(shape->points[0].x), round(shape->points[0].y));
    cairo_rotate(cr, shape->angle * G_PI / 180);
    cairo_move_to(cr, round(-shape->align * width), round(-height / 2.0));
    pango_cairo_show_layout(cr, painter->layout);
    cairo_restore(cr);
    cairo_new_path(cr);
}

/* On whole pixels, a box is filled without blending, and shows no seam beside the next. */
static void trace_box(const struct painter *painter, const struct ppw_point *corners)
{
    struct ppw_point origin = painter->origin, scale = painter->scale;
    double left = round(origin.x + corners[0].x * scale.x),
           top = round(origin.y + corners[0].y * scale.y);
    double width = fmax(1, round(origin.x + corners[1].x * scale.x) - left),
           height = fmax(1, round(origin.y + corners[1].y * scale.y) - top);

    cairo_rectangle(painter->cr, (left - origin.x) / scale.x, (top - origin.y) / scale.y,
                    width / scale.x, height / scale.y);
}

static void trace(cairo_t *cr, const struct ppw_shape *shape)
{
    for (unsigned i = 0; i < shape->point_count; i++)
        cairo_line_to(cr, shape->points[i].x, shape->points[i].y);
}

static void paint_image(const struct painter *painter, const struct ppw_shape *shape)
{
    cairo_t *cr = painter->cr;
    const struct ppw_point *corners = shape->points;
    uint32_t *pixels = ppw_pixels_of_image(shape, painter->theme);
    static const cairo_user_data_key_t owned;

    if (!(corners[1].x > corners[0].x && corners[1].y > corners[0].y)) {
        g_free(pixels);
        return;
    }
    cairo_surface_t *image = cairo_image_surface_create_for_data(
        (unsigned char *)pixels, CAIRO_FORMAT_ARGB32, (int)shape->columns, (int)shape->rows,
        4 * (int)shape->columns);

    cairo_surface_set_user_data(image, &owned, pixels, g_free);
    cairo_save(cr);
    trace_box(painter, corners);
    cairo_translate(cr, corners[0].x, corners[0].y);
    cairo_scale(cr, (corners[1].x - corners[0].x) / shape->columns,
                (corners[1].y - corners[0].y) / shape->rows);
    cairo_set_source_surface(cr, image, 0, 0);
    cairo_pattern_set_filter(cairo_get_source(cr), CAIRO_FILTER_NEAREST);
    cairo_fill(cr);
    cairo_restore(cr);
    cairo_surface_destroy(image);
}

static void paint(const struct painter *painter, const struct ppw_shape *shape)
{
    static const double dashes[] = { 5, 4 };
    cairo_t *cr = painter->cr;
    uint32_t rgb = ppw_ink_colour(shape->ink, painter->theme);

    cairo_set_source_rgba(cr, (rgb >> 16) / 255.0, (rgb >> 8 & 255) / 255.0, (rgb & 255) / 255.0,
                          shape->opacity > 0 ? shape->opacity : 1);
    if (shape->kind == PPW_SHAPE_TEXT) {
        paint_text(painter, shape);
    } else if (shape->kind == PPW_SHAPE_LINE) {
        trace(cr, shape);
        cairo_set_line_width(cr, shape->width);
        cairo_set_dash(cr, dashes, shape->dashed ? G_N_ELEMENTS(dashes) : 0, 0);
        cairo_stroke(cr);
    } else {
        if (shape->kind == PPW_SHAPE_BOX)
            trace_box(painter, shape->points);
        else
            trace(cr, shape);
        cairo_fill(cr);
    }
}

void ppw_scene_paint(const ppw_scene *scene, cairo_t *cr, enum ppw_theme theme)
{
    struct painter painter = { cr, theme, .scale = { 1, 1 } };
    struct ppw_point density;

    cairo_user_to_device(cr, &painter.origin.x, &painter.origin.y);
    cairo_user_to_device_distance(cr, &painter.scale.x, &painter.scale.y);
    cairo_surface_get_device_scale(cairo_get_target(cr), &density.x, &density.y);
    painter.origin =
        (struct ppw_point){ painter.origin.x * density.x, painter.origin.y * density.y };
    painter.scale = (struct ppw_point){ painter.scale.x * density.x, painter.scale.y * density.y };
    start_text(&painter);
    cairo_save(cr);
    cairo_new_path(cr);
    cairo_set_line_join(cr, CAIRO_LINE_JOIN_ROUND);
    cairo_save(cr); /* the state without a clip */
    for (unsigned i = 0; i < ppw_scene_shape_count(scene); i++) {
        const struct ppw_shape *shape = ppw_scene_shape(scene, i);

        if (shape->kind == PPW_SHAPE_CLIP) {
            cairo_restore(cr);
            cairo_save(cr);
            if (shape->point_count) {
                trace_box(&painter, shape->points);
                cairo_clip(cr);
            }
        } else if (shape->kind == PPW_SHAPE_IMAGE) {
            paint_image(&painter, shape);
        } else if (shape->kind != PPW_SHAPE_TARGET) {
            paint(&painter, shape);
        }
    }
    cairo_restore(cr);
    cairo_restore(cr);
    pango_font_description_free(painter.font);
    g_object_unref(painter.layout);
}
