/* The parts of a timeline's picture. */
#pragma once

#include "analyzer/views/timeline/picture.h"

struct ppw_drawing {
    ppw_scene *scene;
    const struct ppw_picture *picture;
    const struct ppw_timeline *timeline;
    struct ppw_layout layout;
};

#define PPW_AT(x, y) ((struct ppw_point){ x, y })

static inline ppw_ink ppw_drawing_ink(const struct ppw_drawing *drawing, uint32_t site)
{
    const struct ppw_timeline *timeline = drawing->timeline;
    const bool *matches = drawing->picture->matches;
    ppw_ink ink = (drawing->picture->layers & PPW_LAYER_CLASSES ? timeline->class_inks
                                                                : timeline->name_inks)[site];

    return matches && !matches[timeline->records->sites[site].region] ? ppw_ink_faded(ink) : ink;
}

/* The column of a mosaic that holds a time, or -1. */
int64_t ppw_mosaic_column(const struct ppw_mosaic *mosaic, double time_ns);
/* The last of a picture's mosaics that holds a time, or NULL. */
const struct ppw_mosaic *ppw_picture_mosaic_at(const struct ppw_picture *picture, double time_ns);
/* A tooltip of any bytes, whose lines end at line feeds. */
void ppw_drawing_add_tooltip(const struct ppw_drawing *drawing, struct ppw_point from,
                             struct ppw_point to, const char *format, ...) G_GNUC_PRINTF(4, 5);

void ppw_draw_calls(const struct ppw_drawing *drawing);
void ppw_draw_overview(const struct ppw_drawing *drawing);
/* Marks, losses, waits, the critical path and messages. */
void ppw_draw_overlays(const struct ppw_drawing *drawing);
