/* Paints a scene with cairo. */
#pragma once

#include "viz/scene.h"

#include <cairo.h>

/* Leaves the background as it is. `cr` may be moved and scaled, but not turned. */
void ppw_scene_paint(const ppw_scene *scene, cairo_t *cr, enum ppw_theme theme);
