/* The look of a line chart as a user picks it: a preset, or colours and strokes of their own. */
#pragma once

#include "viz/scene.h"

#define PPW_STYLE_THEMED UINT32_MAX
#define PPW_STYLE_THINNEST 1
#define PPW_STYLE_THICKEST 8

struct ppw_graph_style {
    /* 0xRRGGBB, or PPW_STYLE_THEMED. `line` is the first series'. Text and the other series take
     * the colours that suit the background. */
    uint32_t background, grid, line;
    unsigned width; /* of a line, in pixels */
    bool dashed, filled;
};

struct ppw_style_preset {
    const char *name, *title; /* a NULL name ends the list */
    struct ppw_graph_style style;
};

/* The first leaves a chart as it is. */
extern const struct ppw_style_preset ppw_style_presets[];

/* NULL for a style that is none of them. */
const struct ppw_style_preset *ppw_style_preset_of(const struct ppw_graph_style *style);

/* A preset's name, or words such as "background=#002b36 line=#ffb000 width=3 dashed filled". */
char *ppw_style_format(const struct ppw_graph_style *style);
/* NULL or no words give the first preset. */
bool ppw_style_parse(const char *text, struct ppw_graph_style *style, GError **error);

/* What a chart's ink becomes. */
ppw_ink ppw_style_ink(const struct ppw_graph_style *style, ppw_ink ink);
/* A copy of a chart's scene in a style, with a background of its own if the style has one. */
ppw_scene *ppw_style_apply(const struct ppw_graph_style *style, const ppw_scene *scene);
