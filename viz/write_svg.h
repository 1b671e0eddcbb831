/* Writes a scene as SVG, with real text and with tooltips. */
#pragma once

#include "viz/scene.h"

#include <stdio.h>

/* A document of its own, with a background. `title` is valid UTF-8. */
void ppw_write_svg(FILE *out, const ppw_scene *scene, const char *title, enum ppw_theme theme);
/* An element of an HTML page, coloured as its ancestor's class "light" or "dark" says. */
void ppw_write_svg_in_page(FILE *out, const ppw_scene *scene, const char *title);

/* Any bytes as the content of an element or quoted attribute. Line breaks and tabs stay. */
void ppw_write_markup_text(FILE *out, const char *text);
