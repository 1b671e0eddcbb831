/* A picture as a list of shapes, laid out once and then handed to any painter.
 * Coordinates are pixels from the top left. Laying out needs neither cairo nor fonts, so any
 * thread and any view may do it. */
#pragma once

#include "viz/ink.h"

#include <glib.h>
#include <stdbool.h>

/* Text is measured in the first. The others are no wider. */
#define PPW_SCENE_FONT "DejaVu Sans,Liberation Sans,Arial,sans-serif"
#define PPW_SCENE_FONT_PX 12
#define PPW_NO_LINK UINT32_MAX

enum ppw_shape_kind {
    PPW_SHAPE_AREA,   /* a filled polygon */
    PPW_SHAPE_LINE,   /* through its points */
    PPW_SHAPE_TEXT,   /* one line, vertically centred on its one point */
    PPW_SHAPE_TARGET, /* unseen, with a tooltip: two corners of a box, or a polygon */
    PPW_SHAPE_BOX,    /* two corners. The cheapest shape: painters snap it to their pixels */
    PPW_SHAPE_CLIP,   /* later shapes stay within two corners; with no points, anywhere again */
    PPW_SHAPE_IMAGE,  /* a grid of cells, stretched between two corners */
};

struct ppw_point {
    double x, y;
};

struct ppw_shape {
    enum ppw_shape_kind kind;
    ppw_ink ink;
    const struct ppw_point *points;
    unsigned point_count;
    const char *text; /* of a text or target: plain UTF-8, never markup */
    double width;     /* of a line's stroke */
    double align;     /* of a text: 0 starts at the point, 0.5 centres on it, 1 ends there */
    bool dashed, bold;
    double angle;         /* of a text, in degrees clockwise about its point: -90 reads upwards */
    double opacity;       /* 0 stands for 1 */
    uint32_t link;        /* of a target: the table's row that it stands for, or PPW_NO_LINK */
    const ppw_ink *cells; /* of an image, row after row */
    unsigned columns, rows;
};

typedef struct ppw_scene ppw_scene;

ppw_scene *ppw_scene_new(void);
void ppw_scene_free(ppw_scene *scene);
G_DEFINE_AUTOPTR_CLEANUP_FUNC(ppw_scene, ppw_scene_free)

/* The extent of the picture. A layout that needs more room than it was given sets more: a window
 * then scrolls, and a file grows. */
void ppw_scene_set_size(ppw_scene *scene, struct ppw_point size);
struct ppw_point ppw_scene_size(const ppw_scene *scene);
/* The two corners of the part that zooms, within axes and legends. By default, all of it. */
void ppw_scene_set_plot(ppw_scene *scene, struct ppw_point from, struct ppw_point to);
void ppw_scene_plot(const ppw_scene *scene, struct ppw_point corners[2]);

/* Copies the points and the text. Later shapes cover earlier ones. */
void ppw_scene_add(ppw_scene *scene, struct ppw_shape shape);
/* Costs no allocation of its own. `from` is the top left. */
void ppw_scene_add_box(ppw_scene *scene, struct ppw_point from, struct ppw_point to, ppw_ink ink);
/* Copies the cells. Far cheaper than a box for each. */
void ppw_scene_add_image(ppw_scene *scene, struct ppw_point from, struct ppw_point to,
                         const ppw_ink *cells, unsigned columns, unsigned rows);
void ppw_scene_add_outline(ppw_scene *scene, struct ppw_point from, struct ppw_point to,
                           ppw_ink ink, double width);
void ppw_scene_add_rule(ppw_scene *scene, struct ppw_point from, struct ppw_point to, ppw_ink ink);
/* Its head lies at `to`. */
void ppw_scene_add_arrow(ppw_scene *scene, struct ppw_point from, struct ppw_point to, ppw_ink ink,
                         double width);
void ppw_scene_add_text(ppw_scene *scene, struct ppw_point at, double align, ppw_ink ink,
                        const char *text);
/* A name of any bytes inside a box of colour `fill`, shortened to fit. Adds nothing, quickly,
 * where too little would. */
void ppw_scene_add_label(ppw_scene *scene, struct ppw_point from, struct ppw_point to, ppw_ink fill,
                         const char *name);
void ppw_scene_add_target(ppw_scene *scene, struct ppw_point from, struct ppw_point to,
                          const char *tooltip);
/* A target that leads to a row of the table. */
void ppw_scene_add_link(ppw_scene *scene, struct ppw_point from, struct ppw_point to,
                        const char *tooltip, uint32_t row);
/* Clips do not nest. */
void ppw_scene_clip(ppw_scene *scene, struct ppw_point from, struct ppw_point to);
void ppw_scene_unclip(ppw_scene *scene);

unsigned ppw_scene_shape_count(const ppw_scene *scene);
const struct ppw_shape *ppw_scene_shape(const ppw_scene *scene, unsigned index);

/* The tooltips of the targets that cover a point, or of all for NULL, one a line. NULL for none. */
char *ppw_scene_tooltips(const ppw_scene *scene, const struct ppw_point *at);
/* The topmost target that covers a point, or NULL. */
const struct ppw_shape *ppw_scene_target_at(const ppw_scene *scene, struct ppw_point at);

/* Text of valid UTF-8, in pixels. Bold text is PPW_SCENE_BOLD_WIDER times as wide, at most. */
double ppw_scene_text_width(const char *text);
#define PPW_SCENE_BOLD_WIDER 1.17
/* A name of any bytes as one line of at most `width` pixels, shortened by ppw_format_name(). */
char *ppw_scene_fit(const char *name, double width);
