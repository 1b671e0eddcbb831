/* A timeline as a scene, for the window and for files. It is drawn from mosaics alone, which may be
 * of another scale or lack parts: whatever is at hand. */
#pragma once

#include "analyzer/views/timeline/calls.h"
#include "analyzer/views/timeline/mosaic.h"
#include "analyzer/views/timeline/ties.h"
#include "viz/scene.h"

#define PPW_PICTURE_MOSAICS 3
#define PPW_OVERVIEW_LEVELS 28
#define PPW_MAX_LANE_PX 1000.0

/* What part is on show, and how large. */
struct ppw_sight {
    double width, height;
    double top;     /* what a heading takes of that */
    double density; /* device pixels to one of the scene's */
    double from_ns, to_ns;
    double lane_px;    /* 0 fits all lanes in */
    double first_lane; /* may be partly scrolled out */
    uint32_t deepest;  /* no lane gets more rows than this, unless it is 0 */
    bool has_overview;
};

struct ppw_layout {
    double left, right;
    double overview_top, overview_bottom;
    double top, bottom; /* of the room for lanes; the axis lies above it */
    double tracks_top, track_px, legend_y;
    double ns_per_px, from_ns;
    double lane_px, row_px, first_lane;
    double lanes_in_view; /* that the room could hold */
    uint32_t rows;
    uint32_t band;               /* lanes drawn as one */
    struct ppw_mosaic_plan plan; /* for just this, at grain 0 */
};

struct ppw_layout ppw_timeline_layout(const struct ppw_timeline *timeline,
                                      const struct ppw_sight *sight);

static inline double ppw_layout_x(const struct ppw_layout *layout, double time_ns)
{
    return layout->left + (time_ns - layout->from_ns) / layout->ns_per_px;
}

static inline double ppw_layout_time(const struct ppw_layout *layout, double x)
{
    return layout->from_ns + (x - layout->left) * layout->ns_per_px;
}

/* The top of a lane. */
static inline double ppw_layout_y(const struct ppw_layout *layout, double lane)
{
    return layout->top + (lane - layout->first_lane) * layout->lane_px;
}

/* The height of a lane's rows, without the space to the next. */
static inline double ppw_layout_depth_px(const struct ppw_layout *layout)
{
    return layout->rows * layout->row_px;
}

enum ppw_layer {
    PPW_LAYER_MESSAGES = 1 << 0,
    PPW_LAYER_WAITS = 1 << 1,
    PPW_LAYER_PATH = 1 << 2,
    PPW_LAYER_CLASSES = 1 << 3,  /* colours by class of operation, not by name */
    PPW_LAYER_CALLS = 1 << 4,    /* always drawn; it is a name for asking for nothing else */
    PPW_LAYER_TOOLTIPS = 1 << 5, /* of all but calls; they take longer than a frame may */
    PPW_LAYER_CALL_TOOLTIPS = 1 << 6,
};

#define PPW_TIE_LAYERS (PPW_LAYER_MESSAGES | PPW_LAYER_WAITS | PPW_LAYER_PATH)
#define PPW_USUAL_LAYERS (PPW_LAYER_MESSAGES | PPW_LAYER_WAITS)

/* Of those up to the calls, in order and ending with NULL. */
extern const char *const ppw_layer_names[];

/* Any pointer but the first may be NULL. */
struct ppw_picture {
    const struct ppw_timeline *timeline;
    struct ppw_sight sight;
    unsigned layers;                                       /* of enum ppw_layer */
    const struct ppw_mosaic *mosaics[PPW_PICTURE_MOSAICS]; /* later ones cover earlier ones */
    const struct ppw_mosaic *overview;                     /* from ppw_mosaic_shares() */
    const struct ppw_ties *ties;
    const bool *matches;      /* by region: the others fade */
    struct ppw_stretch range; /* that is selected, unless it is empty */
    struct ppw_call_place chosen;
};

void ppw_picture_draw(ppw_scene *scene, const struct ppw_picture *picture);

/* What a picture shows at a point. */
struct ppw_spot {
    uint32_t lane, row;
    uint32_t lane_count; /* from `lane` on: the pixel is that of one of them */
    struct ppw_stretch column;
    ppw_pixel pixel;
};

/* False outside the lanes. */
bool ppw_picture_spot(const struct ppw_picture *picture, struct ppw_point at,
                      struct ppw_spot *spot);

/* A moment, with the digits that tell it from one `step_ns` away: "1.2034 s". */
char *ppw_moment_text(double time_ns, double step_ns, double largest_ns);
char *ppw_duration_text(int64_t ns);
/* How many of the ties' messages a picture has as arrows. */
unsigned ppw_picture_arrows(const struct ppw_ties *ties);
