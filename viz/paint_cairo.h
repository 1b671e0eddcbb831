/* Paints a scene with cairo, and measures text as it will be painted. */
#pragma once

#include "viz/scene.h"

#include <cairo.h>

/* Leaves the background as it is. */
void ppw_scene_paint(const ppw_scene *scene, cairo_t *cr, enum ppw_theme theme);

double ppw_scene_text_width(const char *text);
