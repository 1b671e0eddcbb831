/* A picture as a list of shapes, laid out once and then handed to any painter.
 * Coordinates are pixels from the top left. Colours are roles, which a theme fills in. */
#pragma once

#include <glib.h>
#include <stdbool.h>
#include <stdint.h>

#define PPW_SCENE_FONT "Sans"
#define PPW_SCENE_FONT_PX 12
#define PPW_SERIES_INKS 7

enum ppw_ink {
    PPW_INK_TEXT,
    PPW_INK_FAINT, /* ticks, and whatever serves as a reference */
    PPW_INK_GRID,
    PPW_INK_SERIES, /* the first of PPW_SERIES_INKS */
};

enum ppw_theme {
    PPW_THEME_LIGHT,
    PPW_THEME_DARK,
};

/* As 0xRRGGBB. */
uint32_t ppw_ink_colour(enum ppw_ink ink, enum ppw_theme theme);

enum ppw_shape_kind {
    PPW_SHAPE_AREA,   /* a filled polygon */
    PPW_SHAPE_LINE,   /* through its points */
    PPW_SHAPE_TEXT,   /* one line, vertically centred on its one point */
    PPW_SHAPE_TARGET, /* unseen: two corners of a box that has a tooltip */
};

struct ppw_point {
    double x, y;
};

struct ppw_shape {
    enum ppw_shape_kind kind;
    enum ppw_ink ink;
    const struct ppw_point *points;
    unsigned point_count;
    const char *text; /* of a text or target: plain UTF-8, never markup */
    double width;     /* of a line's stroke */
    double align;     /* of a text: 0 starts at the point, 0.5 centres on it, 1 ends there */
    bool dashed, bold;
};

typedef struct ppw_scene ppw_scene;

ppw_scene *ppw_scene_new(void);
void ppw_scene_free(ppw_scene *scene);
G_DEFINE_AUTOPTR_CLEANUP_FUNC(ppw_scene, ppw_scene_free)

/* Copies the points and the text. Later shapes cover earlier ones. */
void ppw_scene_add(ppw_scene *scene, struct ppw_shape shape);
void ppw_scene_add_box(ppw_scene *scene, struct ppw_point from, struct ppw_point to,
                       enum ppw_ink ink);
void ppw_scene_add_rule(ppw_scene *scene, struct ppw_point from, struct ppw_point to,
                        enum ppw_ink ink);
void ppw_scene_add_text(ppw_scene *scene, struct ppw_point at, double align, enum ppw_ink ink,
                        const char *text);
void ppw_scene_add_target(ppw_scene *scene, struct ppw_point from, struct ppw_point to,
                          const char *tooltip);

unsigned ppw_scene_shape_count(const ppw_scene *scene);
const struct ppw_shape *ppw_scene_shape(const ppw_scene *scene, unsigned index);

/* The tooltips of the targets that cover a point, or of all for NULL, one a line. NULL for none. */
char *ppw_scene_tooltips(const ppw_scene *scene, const struct ppw_point *at);
