/* Measures and shortens a scene's text without loading a font, which takes longer than a view. */
#include "viz/scene.h"

#include "viz/cell_text.h"

#include <math.h>
#include <string.h>

#define LABEL_PADDING 3
#define LABEL_MIN_WIDTH 32
#define MIN_COLUMNS 2

/* DejaVu Sans's advances from the space on, in hundredths of the font's size. */
static const uint8_t advances[] = {
    32, 40, 46, 84, 64, 95, 78, 27, 39,  39, 50, 84, 32, 36, 32, 34, 64, 64, 64, 64, 64, 64, 64, 64,
    64, 64, 34, 34, 84, 84, 84, 53, 100, 68, 69, 70, 77, 63, 58, 77, 75, 29, 29, 66, 56, 86, 75, 79,
    60, 79, 69, 63, 61, 73, 68, 99, 69,  61, 69, 39, 34, 39, 84, 50, 50, 61, 63, 55, 63, 62, 35, 63,
    63, 28, 28, 58, 28, 97, 63, 61, 63,  63, 41, 52, 39, 63, 59, 82, 59, 59, 52, 64, 34, 64, 84,
};

static unsigned advance(gunichar character)
{
    if (character - ' ' < G_N_ELEMENTS(advances))
        return advances[character - ' '];
    if (g_unichar_iszerowidth(character))
        return 0;
    return g_unichar_islower(character) ? 68 : g_unichar_iswide(character) ? 125 : 100;
}

double ppw_scene_text_width(const char *text)
{
    size_t sum = 0;

    for (; *text; text = g_utf8_next_char(text))
        sum += advance(*text & 0x80 ? g_utf8_get_char(text) : (gunichar)*text);
    return (double)sum * PPW_SCENE_FONT_PX / 100;
}

char *ppw_scene_fit(const char *name, double width)
{
    GString *text = g_string_new("");

    /* No letter is narrower than a quarter of the font's size. */
    for (unsigned columns = (unsigned)fmax(MIN_COLUMNS, fmin(width * 4 / PPW_SCENE_FONT_PX, 1e6));
         ;) {
        ppw_format_name(g_string_truncate(text, 0), name, columns);
        double found = ppw_scene_text_width(text->str);

        if (found <= width || columns <= MIN_COLUMNS)
            return g_string_free(text, FALSE);
        columns = (unsigned)fmax(MIN_COLUMNS,
                                 fmin(columns - 1, ppw_text_width(text->str) * width / found));
    }
}

void ppw_scene_add_label(ppw_scene *scene, struct ppw_point from, struct ppw_point to, ppw_ink fill,
                         const char *name)
{
    double room = to.x - from.x - 2 * LABEL_PADDING;

    if (room < (strnlen(name, 4) < 4 ? PPW_SCENE_FONT_PX : LABEL_MIN_WIDTH) ||
        to.y - from.y < PPW_SCENE_FONT_PX)
        return;
    g_autofree char *fitted = ppw_scene_fit(name, room);

    if (ppw_scene_text_width(fitted) <= room && fitted[strspn(fitted, ".")])
        ppw_scene_add_text(scene, (struct ppw_point){ from.x + LABEL_PADDING, (from.y + to.y) / 2 },
                           0, ppw_ink_on(fill), fitted);
}
