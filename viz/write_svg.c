/* The painter for files and pages. */
#include "viz/write_svg.h"

#include "viz/cell_text.h"
#include "viz/png.h"

#include <math.h>

/* From the middle of a line of text to its baseline. librsvg has no dominant-baseline. */
#define BASELINE 4.2

struct writer {
    FILE *out;
    enum ppw_theme theme;
    GHashTable *inks; /* those used, in a page; NULL in a document */
    bool clipped;
};

void ppw_write_markup_text(FILE *out, const char *text)
{
    g_autoptr(GString) shown = g_string_new("");

    ppw_format_text_keeping(shown, text, "\n\t");
    /* XML forbids these two. */
    g_string_replace(shown, "\xef\xbf\xbe", "\\ufffe", 0);
    g_string_replace(shown, "\xef\xbf\xbf", "\\uffff", 0);

    g_autofree char *escaped = g_markup_escape_text(shown->str, (gssize)shown->len);

    fputs(escaped, out);
}

static void write_number(FILE *out, const char *before, double value)
{
    char digits[G_ASCII_DTOSTR_BUF_SIZE];

    fputs(before, out);
    fputs(g_ascii_formatd(digits, sizeof digits, "%.9g", round(value * 100) / 100), out);
}

static void write_attribute(FILE *out, const char *name, double value)
{
    fprintf(out, " %s=", name);
    write_number(out, "\"", value);
    fputc('"', out);
}

static void write_ink(const struct writer *writer, const char *property,
                      const struct ppw_shape *shape)
{
    if (writer->inks) {
        g_hash_table_add(writer->inks, GUINT_TO_POINTER(shape->ink));
        fprintf(writer->out, " class=\"i%x\" %s=\"currentColor\"", shape->ink, property);
    } else {
        fprintf(writer->out, " %s=\"#%06x\"", property, ppw_ink_colour(shape->ink, writer->theme));
    }
    if (shape->opacity > 0)
        write_attribute(writer->out, "opacity", shape->opacity);
}

/* On whole pixels, as in a window. */
static void open_box(FILE *out, const char *element, const struct ppw_point *corners)
{
    double left = round(corners[0].x), top = round(corners[0].y);

    fprintf(out, "<%s", element);
    write_attribute(out, "x", left);
    write_attribute(out, "y", top);
    write_attribute(out, "width", fmax(1, round(corners[1].x) - left));
    write_attribute(out, "height", fmax(1, round(corners[1].y) - top));
}

static void open_path(FILE *out, const char *element, const struct ppw_shape *shape)
{
    fprintf(out, "<%s points=\"", element);
    for (unsigned i = 0; i < shape->point_count; i++) {
        write_number(out, i ? " " : "", shape->points[i].x);
        write_number(out, ",", shape->points[i].y);
    }
    fputc('"', out);
}

static void write_text(const struct writer *writer, const struct ppw_shape *shape)
{
    FILE *out = writer->out;
    struct ppw_point at = shape->points[0];

    fputs("<text", out);
    write_attribute(out, "x", at.x);
    write_attribute(out, "y", round(at.y + BASELINE));
    if (shape->align > 0.25)
        fprintf(out, " text-anchor=\"%s\"", shape->align > 0.75 ? "end" : "middle");
    if (shape->bold)
        fputs(" font-weight=\"bold\"", out);
    if (shape->angle != 0) {
        write_number(out, " transform=\"rotate(", shape->angle);
        write_number(out, " ", at.x);
        write_number(out, " ", at.y);
        fputs(")\"", out);
    }
    write_ink(writer, "fill", shape);
    fputc('>', out);
    ppw_write_markup_text(out, shape->text);
    fputs("</text>\n", out);
}

static void write_target(FILE *out, const struct ppw_shape *shape)
{
    bool is_box = shape->point_count == 2;

    if (is_box)
        open_box(out, "rect", shape->points);
    else
        open_path(out, "polygon", shape);
    fputs(" class=\"target\" fill-opacity=\"0\"><title>", out);
    ppw_write_markup_text(out, shape->text);
    fprintf(out, "</title></%s>\n", is_box ? "rect" : "polygon");
}

static void write_image(FILE *out, const struct ppw_shape *shape, enum ppw_theme theme,
                        const char *class)
{
    g_autoptr(GBytes) png = ppw_png_of_image(shape, theme);
    g_autofree char *text = g_base64_encode(g_bytes_get_data(png, NULL), g_bytes_get_size(png));

    open_box(out, "image", shape->points);
    fprintf(out,
            " class=\"%s\" preserveAspectRatio=\"none\" style=\"image-rendering:pixelated\""
            " href=\"data:image/png;base64,%s\"/>\n",
            class, text);
}

/* An inner <svg> clips without an id, which would have to be unique in a page of many charts. */
static void write_clip(struct writer *writer, const struct ppw_point *corners)
{
    FILE *out = writer->out;

    if (writer->clipped)
        fputs("</g></svg>\n", out);
    writer->clipped = corners != NULL;
    if (!corners)
        return;
    open_box(out, "svg", corners);
    write_number(out, "><g transform=\"translate(", -round(corners[0].x));
    write_number(out, " ", -round(corners[0].y));
    fputs(")\">\n", out);
}

static void write_shape(struct writer *writer, const struct ppw_shape *shape)
{
    FILE *out = writer->out;

    switch (shape->kind) {
    case PPW_SHAPE_BOX:
        open_box(out, "rect", shape->points);
        write_ink(writer, "fill", shape);
        fputs("/>\n", out);
        break;
    case PPW_SHAPE_AREA:
        open_path(out, "polygon", shape);
        write_ink(writer, "fill", shape);
        fputs("/>\n", out);
        break;
    case PPW_SHAPE_LINE:
        open_path(out, "polyline", shape);
        write_ink(writer, "stroke", shape);
        write_attribute(out, "stroke-width", shape->width);
        fprintf(out, " fill=\"none\"%s/>\n", shape->dashed ? " stroke-dasharray=\"5 4\"" : "");
        break;
    case PPW_SHAPE_TEXT:
        write_text(writer, shape);
        break;
    case PPW_SHAPE_TARGET:
        write_target(out, shape);
        break;
    case PPW_SHAPE_CLIP:
        write_clip(writer, shape->points);
        break;
    case PPW_SHAPE_IMAGE:
        write_image(out, shape, writer->theme, writer->inks ? "in-light" : "image");
        if (writer->inks)
            write_image(out, shape, PPW_THEME_DARK, "in-dark");
        break;
    }
}

static void write_scene(struct writer *writer, const ppw_scene *scene, const char *title)
{
    FILE *out = writer->out;
    int width = (int)ceil(ppw_scene_size(scene).x), height = (int)ceil(ppw_scene_size(scene).y);

    fprintf(out,
            "<svg xmlns=\"http://www.w3.org/2000/svg\" width=\"%d\" height=\"%d\""
            " viewBox=\"0 0 %d %d\" font-family=\"%s\" font-size=\"%d\" stroke-linejoin=\"round\""
            " text-rendering=\"geometricPrecision\" role=\"img\" aria-label=\"",
            width, height, width, height, PPW_SCENE_FONT, PPW_SCENE_FONT_PX);
    ppw_write_markup_text(out, title);
    fputs("\">\n<style>text,polyline{pointer-events:none}.target:hover{fill:#888;fill-opacity:.2}"
          "</style>\n",
          out);
    if (!writer->inks)
        fprintf(out, "<rect width=\"%d\" height=\"%d\" fill=\"#%06x\"/>\n", width, height,
                ppw_ink_colour(PPW_INK_PAPER, writer->theme));
    for (unsigned i = 0; i < ppw_scene_shape_count(scene) && !ferror(out); i++)
        write_shape(writer, ppw_scene_shape(scene, i));
    write_clip(writer, NULL);
}

void ppw_write_svg(FILE *out, const ppw_scene *scene, const char *title, enum ppw_theme theme)
{
    fputs("<?xml version=\"1.0\" encoding=\"UTF-8\"?>\n", out);
    write_scene(&(struct writer){ out, .theme = theme }, scene, title);
    fputs("</svg>\n", out);
}

void ppw_write_svg_in_page(FILE *out, const ppw_scene *scene, const char *title)
{
    g_autoptr(GHashTable) inks = g_hash_table_new(NULL, NULL);
    GHashTableIter iterator;
    void *key;

    write_scene(&(struct writer){ out, PPW_THEME_LIGHT, .inks = inks }, scene, title);
    fputs("<style>", out);
    for (g_hash_table_iter_init(&iterator, inks); g_hash_table_iter_next(&iterator, &key, NULL);) {
        ppw_ink ink = GPOINTER_TO_UINT(key);

        fprintf(out, ".i%x{color:#%06x}.dark .i%x{color:#%06x}", ink,
                ppw_ink_colour(ink, PPW_THEME_LIGHT), ink, ppw_ink_colour(ink, PPW_THEME_DARK));
    }
    fputs("</style></svg>\n", out);
}
