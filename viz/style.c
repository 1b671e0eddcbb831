/* The presets, a style's words, and the recolouring of a finished scene. */
#include "viz/style.h"

#include <string.h>

#define THEMED PPW_STYLE_THEMED
#define FILL_OPACITY 0.16

const struct ppw_style_preset ppw_style_presets[] = {
    { "default", "Default", { THEMED, THEMED, THEMED, 2, false, false } },
    { "filled", "Filled", { THEMED, THEMED, THEMED, 2, false, true } },
    { "aqua", "Aqua", { 0x06283d, 0x17496b, 0x47d5ff, 2, false, true } },
    { "hacker", "Hacker", { 0x000000, 0x0b3d14, 0x33ff66, 2, false, false } },
    { "amber", "Amber", { 0x1b1408, 0x453412, 0xffb000, 2, false, true } },
    { "print", "Print", { 0xffffff, 0xd0d0d0, 0x000000, 1, false, false } },
    { "contrast", "High contrast", { 0x000000, 0x6c6c6c, 0xffff00, 4, false, false } },
    { 0 },
};

const struct ppw_style_preset *ppw_style_preset_of(const struct ppw_graph_style *style)
{
    for (const struct ppw_style_preset *preset = ppw_style_presets; preset->name; preset++) {
        const struct ppw_graph_style *its = &preset->style;

        if (its->background == style->background && its->grid == style->grid &&
            its->line == style->line && its->width == style->width &&
            its->dashed == style->dashed && its->filled == style->filled)
            return preset;
    }
    return NULL;
}

static void append_colour(GString *text, const char *key, uint32_t colour)
{
    if (colour != THEMED)
        g_string_append_printf(text, "%s=#%06x ", key, colour);
}

char *ppw_style_format(const struct ppw_graph_style *style)
{
    const struct ppw_style_preset *preset = ppw_style_preset_of(style);

    if (preset)
        return g_strdup(preset->name);

    GString *text = g_string_new("");

    append_colour(text, "background", style->background);
    append_colour(text, "grid", style->grid);
    append_colour(text, "line", style->line);
    g_string_append_printf(text, "width=%u%s%s", style->width, style->dashed ? " dashed" : "",
                           style->filled ? " filled" : "");
    return g_string_free(text, FALSE);
}

static bool parse_colour(const char *word, const char *start, uint32_t *colour)
{
    guint64 value;

    if (!g_str_has_prefix(word, start) || strlen(word) != strlen(start) + 6 ||
        !g_ascii_string_to_unsigned(word + strlen(start), 16, 0, 0xffffff, &value, NULL))
        return false;
    *colour = (uint32_t)value;
    return true;
}

static bool parse_word(const char *word, struct ppw_graph_style *style)
{
    guint64 width;

    if (g_str_equal(word, "dashed"))
        return style->dashed = true;
    if (g_str_equal(word, "filled"))
        return style->filled = true;
    for (const struct ppw_style_preset *preset = ppw_style_presets; preset->name; preset++)
        if (g_str_equal(word, preset->name)) {
            *style = preset->style;
            return true;
        }
    if (g_str_has_prefix(word, "width=") &&
        g_ascii_string_to_unsigned(word + strlen("width="), 10, PPW_STYLE_THINNEST,
                                   PPW_STYLE_THICKEST, &width, NULL)) {
        style->width = (unsigned)width;
        return true;
    }
    return parse_colour(word, "background=#", &style->background) ||
           parse_colour(word, "grid=#", &style->grid) || parse_colour(word, "line=#", &style->line);
}

bool ppw_style_parse(const char *text, struct ppw_graph_style *style, GError **error)
{
    g_autofree char *lower = g_ascii_strdown(text ? text : "", -1);
    g_auto(GStrv) words = g_strsplit_set(lower, " \t", -1);
    struct ppw_graph_style parsed = ppw_style_presets->style;

    for (char **word = words; *word; word++)
        if (**word && !parse_word(*word, &parsed)) {
            g_set_error(error, G_OPTION_ERROR, G_OPTION_ERROR_BAD_VALUE,
                        "\"%s\" is no part of a graph style", *word);
            return false;
        }
    *style = parsed;
    return true;
}

ppw_ink ppw_style_ink(const struct ppw_graph_style *style, ppw_ink ink)
{
    uint32_t own = ink == PPW_INK_PAPER    ? style->background
                   : ink == PPW_INK_GRID   ? style->grid
                   : ink == PPW_INK_SERIES ? style->line
                                           : THEMED;

    if (own != THEMED)
        return ppw_ink_fixed(own);
    return style->background == THEMED
               ? ink
               : ppw_ink_fixed(ppw_ink_colour(ink, ppw_theme_on(style->background)));
}

static void add_fill(ppw_scene *scene, const struct ppw_shape *line, double bottom)
{
    unsigned count = line->point_count;
    g_autofree struct ppw_point *points = g_new(struct ppw_point, count + 2);

    memcpy(points, line->points, count * sizeof *points);
    points[count] = (struct ppw_point){ points[count - 1].x, bottom };
    points[count + 1] = (struct ppw_point){ points[0].x, bottom };
    ppw_scene_add(scene, (struct ppw_shape){ PPW_SHAPE_AREA, line->ink, points, count + 2,
                                             .opacity = FILL_OPACITY });
}

ppw_scene *ppw_style_apply(const struct ppw_graph_style *style, const ppw_scene *scene)
{
    ppw_scene *styled = ppw_scene_new();
    struct ppw_point plot[2];

    ppw_scene_plot(scene, plot);
    ppw_scene_set_plot(styled, plot[0], plot[1]);
    ppw_scene_set_size(styled, ppw_scene_size(scene));
    if (style->background != THEMED)
        ppw_scene_add_box(styled, (struct ppw_point){ 0, 0 }, ppw_scene_size(scene),
                          ppw_ink_fixed(style->background));
    for (unsigned i = 0; i < ppw_scene_shape_count(scene); i++) {
        struct ppw_shape shape = *ppw_scene_shape(scene, i);
        bool is_series = shape.kind == PPW_SHAPE_LINE && shape.ink >= PPW_INK_SERIES;

        shape.ink = ppw_style_ink(style, shape.ink);
        if (is_series) {
            shape.width = style->width;
            shape.dashed = style->dashed;
        }
        if (is_series && style->filled)
            add_fill(styled, &shape, plot[1].y);
        ppw_scene_add(styled, shape);
    }
    return styled;
}
