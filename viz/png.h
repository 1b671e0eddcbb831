/* A scene's image as pixels, and as the PNG that an SVG embeds. */
#pragma once

#include "viz/scene.h"

/* A new array of its cells as 0xAARRGGBB, which is cairo's format. */
uint32_t *ppw_pixels_of_image(const struct ppw_shape *image, enum ppw_theme theme);
/* Cells are enlarged to the size they are shown at, since librsvg would blur them. */
GBytes *ppw_png_of_image(const struct ppw_shape *image, enum ppw_theme theme);
