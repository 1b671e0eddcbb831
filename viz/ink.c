/* The palettes. */
#include "viz/ink.h"

#include <glib.h>
#include <math.h>
#include <stdlib.h>

/* An ink is a palette, a place in it, and flags. */
#define PLACE_BITS 16
#define PALETTE(ink) ((ink) >> PLACE_BITS & 255)
#define PLACE(ink) ((ink) & ((1U << PLACE_BITS) - 1))
#define FADED (1U << 24)
#define ON (1U << 25)
#define FIXED (1U << 26) /* a colour stands where the palette and the place would */
#define RAMP_STEPS 254
#define LEAST_DISTANCE 85 /* summed over red, green and blue */

enum palette {
    ROLES,
    NAMES,
    CLASSES,
    FIRST_RAMP
};

/* The series are Okabe and Ito's colours. Each theme starts with those that stand out most. */
static const uint32_t roles[][PPW_INK_SERIES + PPW_SERIES_INKS] = {
    [PPW_THEME_LIGHT] = { 0x24292b, 0x687074, 0xe2e4e5, 0xffffff, 0xf3f4f5, 0xb9bec1, 0x1c71d8,
                          0xc4262e, 0x0072b2, 0xd55e00, 0x009e73, 0xcc79a7, 0xe69f00, 0x56b4e9,
                          0x000000 },
    [PPW_THEME_DARK] = { 0xeeeeec, 0xa4a9ab, 0x464a4c, 0x2d2d2d, 0x37393a, 0x6c7275, 0x78aeed,
                         0xff6b63, 0x56b4e9, 0xe69f00, 0x009e73, 0xcc79a7, 0xf0e442, 0xd55e00,
                         0xffffff },
};

/* Paul Tol's "light" and "muted" hues. Each comes in NAME_SHADES, as lightness is what every
 * reader tells apart. */
static const uint32_t name_hues[] = { 0x77aadd, 0xee8866, 0xeedd88, 0xffaabb, 0x99ddff, 0x44bb99,
                                      0xbbcc33, 0xcc6677, 0xaa66bb, 0xe69f00, 0x6677cc };
#define NAME_SHADES 3
#define MAIN_PLACE (G_N_ELEMENTS(name_hues) * NAME_SHADES)
#define MAIN_COLOUR 0xc9b99b

static const uint32_t classes[] = { 0x77aadd, 0xd55e00, 0xe69f00, 0x009e73, 0xeedd66,
                                    0xaa4499, 0x5555bb, 0x88ddcc, 0x999999 };

#define RAMP_STOPS 5
static const uint32_t ramps[][2][RAMP_STOPS] = {
    [PPW_RAMP_HEAT] = { { 0x3b4c9f, 0x74add1, 0xf7eeb0, 0xf4894f, 0xb2182b },
                        { 0x4a5cb8, 0x74add1, 0xf7eeb0, 0xf4894f, 0xd0303a } },
    [PPW_RAMP_SEQUENTIAL] = { { 0x440154, 0x3b528b, 0x21918c, 0x5ec962, 0xfde725 },
                              { 0x542a78, 0x3b5f9b, 0x21918c, 0x5ec962, 0xfde725 } },
    [PPW_RAMP_DIVERGING] = { { 0x2166ac, 0x82b8d8, 0xe4e4e2, 0xf09a76, 0xb2182b },
                             { 0x5aaaf0, 0x46769f, 0x55595b, 0xa8594c, 0xff6b55 } },
};

ppw_ink ppw_ink_series(unsigned nth)
{
    return PPW_INK_SERIES + nth % PPW_SERIES_INKS;
}

ppw_ink ppw_ink_name(const char *name)
{
    /* It lies over all other calls, so it shares its colour with none. */
    if (g_str_equal(name, "main"))
        return NAMES << PLACE_BITS | MAIN_PLACE;

    /* Multiplied, so that names which differ in their last letter lie far apart. */
    uint32_t hash = g_str_hash(name) * 2654435761U >> 8;

    return NAMES << PLACE_BITS | hash % (G_N_ELEMENTS(name_hues) * NAME_SHADES);
}

ppw_ink ppw_ink_class(unsigned nth)
{
    return CLASSES << PLACE_BITS | nth % G_N_ELEMENTS(classes);
}

ppw_ink ppw_ink_ramp(enum ppw_ramp ramp, double share)
{
    return (FIRST_RAMP + ramp) << PLACE_BITS | lround(fmin(1, fmax(0, share)) * RAMP_STEPS);
}

ppw_ink ppw_ink_fixed(uint32_t rgb)
{
    return FIXED | rgb;
}

ppw_ink ppw_ink_on(ppw_ink fill)
{
    return fill | ON;
}

ppw_ink ppw_ink_faded(ppw_ink ink)
{
    return ink | FADED;
}

static uint32_t mix(uint32_t from, uint32_t to, double share)
{
    uint32_t mixed = 0;

    for (int shift = 0; shift < 24; shift += 8)
        mixed |= (uint32_t)((from >> shift & 255) * (1 - share) + (to >> shift & 255) * share + 0.5)
                 << shift;
    return mixed;
}

static uint32_t name_colour(unsigned place)
{
    uint32_t hue = name_hues[place / NAME_SHADES];

    return place % NAME_SHADES == 0   ? hue
           : place % NAME_SHADES == 1 ? mix(hue, 0xffffff, 0.35)
                                      : mix(hue, 0x000000, 0.2);
}

static uint32_t fill_colour(ppw_ink ink, enum ppw_theme theme)
{
    if (ink & FIXED)
        return ink & 0xffffff;
    switch (PALETTE(ink)) {
    case ROLES:
        return roles[theme][PLACE(ink)];
    case NAMES:
        return PLACE(ink) == MAIN_PLACE ? MAIN_COLOUR : name_colour(PLACE(ink));
    case CLASSES:
        return classes[PLACE(ink)];
    default: {
        const uint32_t *stops = ramps[PALETTE(ink) - FIRST_RAMP][theme];
        double at = (double)PLACE(ink) / RAMP_STEPS * (RAMP_STOPS - 1);
        int stop = MIN((int)at, RAMP_STOPS - 2);

        return mix(stops[stop], stops[stop + 1], at - stop);
    }
    }
}

/* Past this luminance, black contrasts more than white. */
static bool is_light(uint32_t rgb)
{
    return 0.2126 * pow((rgb >> 16) / 255.0, 2.2) + 0.7152 * pow((rgb >> 8 & 255) / 255.0, 2.2) +
               0.0722 * pow((rgb & 255) / 255.0, 2.2) >
           0.19;
}

enum ppw_theme ppw_theme_on(uint32_t rgb)
{
    return is_light(rgb) ? PPW_THEME_LIGHT : PPW_THEME_DARK;
}

uint32_t ppw_ink_colour(ppw_ink ink, enum ppw_theme theme)
{
    uint32_t rgb = fill_colour(ink, theme);

    if (ink & FADED)
        rgb = mix(rgb, roles[theme][PPW_INK_PAPER], 0.72);
    if (ink & ON)
        return is_light(rgb) ? 0x101214 : 0xffffff;
    return rgb;
}

bool ppw_inks_look_alike(ppw_ink a, ppw_ink b)
{
    uint32_t one = fill_colour(a, PPW_THEME_LIGHT), other = fill_colour(b, PPW_THEME_LIGHT);
    int distance = 0;

    for (int shift = 0; shift < 24; shift += 8)
        distance += abs((int)(one >> shift & 255) - (int)(other >> shift & 255));
    return distance < LEAST_DISTANCE;
}
