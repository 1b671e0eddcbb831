/* Colours as roles, which a theme fills in. All palettes suit colour-blind readers. */
#pragma once

#include <stdbool.h>
#include <stdint.h>

enum ppw_theme {
    PPW_THEME_LIGHT,
    PPW_THEME_DARK,
};

/* One of the constants below, or what a ppw_ink_*() function gives. */
typedef uint32_t ppw_ink;

#define PPW_SERIES_INKS 7
#define PPW_INK_NONE UINT32_MAX /* only in an image: a cell that stays clear */

enum {
    PPW_INK_TEXT,
    PPW_INK_FAINT, /* ticks, and whatever serves as a reference */
    PPW_INK_GRID,
    PPW_INK_PAPER,  /* the background */
    PPW_INK_BAND,   /* just off the background: every other row, a cell without data */
    PPW_INK_OTHER,  /* a neutral fill: the rest, or many things folded into one */
    PPW_INK_ACCENT, /* what is selected or found */
    PPW_INK_ALERT,  /* waiting, loss, a slowdown */
    PPW_INK_SERIES, /* the first of PPW_SERIES_INKS */
};

enum ppw_ramp {
    PPW_RAMP_HEAT,       /* blue through a pale middle to red */
    PPW_RAMP_SEQUENTIAL, /* dark purple through green to yellow */
    PPW_RAMP_DIVERGING,  /* blue below 0.5, neutral at it, red above */
};

ppw_ink ppw_ink_series(unsigned nth);
/* A function's colour, the same in every chart and run. Give the full name. */
ppw_ink ppw_ink_name(const char *name);
/* By class of operation, in the order of enum ppw_region_class. */
ppw_ink ppw_ink_class(unsigned nth);
/* `share` runs from 0 to 1. */
ppw_ink ppw_ink_ramp(enum ppw_ramp ramp, double share);
/* The same 0xRRGGBB in every theme. */
ppw_ink ppw_ink_fixed(uint32_t rgb);
/* Text that can be read on a fill. */
ppw_ink ppw_ink_on(ppw_ink fill);
/* The same, most of the way to the background: for what a search or selection leaves out. */
ppw_ink ppw_ink_faded(ppw_ink ink);

/* Whether two fills are hard to tell apart. */
bool ppw_inks_look_alike(ppw_ink a, ppw_ink b);

/* The theme whose colours stand out on a background. */
enum ppw_theme ppw_theme_on(uint32_t rgb);

/* As 0xRRGGBB. */
uint32_t ppw_ink_colour(ppw_ink ink, enum ppw_theme theme);
