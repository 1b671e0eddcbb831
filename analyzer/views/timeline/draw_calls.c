/* The lanes' calls and the overview: runs of equal cells become boxes, or when those are too many
 * for a frame or a file, one image. */
#include "analyzer/views/timeline/drawing.h"
#include "viz/cell_text.h"

#include <math.h>

#define MAX_BOXES 2500
#define MAX_LABELS 400
#define MAX_TOOLTIPS 5000
#define CALL_PX 3   /* narrower calls fold into one box */
#define LABEL_PX 24 /* and narrower boxes get no name */
#define LABEL_PADDING 3
#define NARROW_LETTER_PX 6.5
#define SHORTENED_NAME 48 /* columns, below which a name loses its end and not its middle */
#define LEAST_LETTERS 3
#define TALL_ROW_PX 6
#define LOOKS (PPW_PIXEL_SAMPLED | PPW_PIXEL_SPARSE)

/* Across in device pixels from the canvas's left, down in the scene's from its top. */
struct box {
    int left, right, top, bottom;
    ppw_ink ink;
};

struct run {
    struct box box;
    uint32_t lane;
    ppw_pixel pixel;
    bool is_folded;
};

struct canvas {
    const struct ppw_drawing *drawing;
    struct ppw_point origin;
    double density;
    int width, height;
    GArray *boxes, *named; /* struct box, until there is an image; struct run */
    ppw_ink *image;
};

static struct canvas open_canvas(const struct ppw_drawing *drawing, double top, double bottom)
{
    double density = drawing->picture->sight.density;

    return (struct canvas){
        .drawing = drawing,
        .origin = { drawing->layout.left, top },
        .density = density,
        .width = (int)((drawing->layout.right - drawing->layout.left) * density),
        .height = (int)MAX(1, ceil(bottom - top)),
        .boxes = g_array_new(false, false, sizeof(struct box)),
        .named = g_array_new(false, false, sizeof(struct run)),
    };
}

static struct ppw_point place(const struct canvas *canvas, int x, int y)
{
    return PPW_AT(canvas->origin.x + x / canvas->density, canvas->origin.y + y);
}

static inline void paint(struct canvas *canvas, const struct box *box)
{
    for (int y = box->top; y < box->bottom; y++) {
        ppw_ink *line = canvas->image + (size_t)y * canvas->width;

        for (int x = box->left; x < box->right; x++)
            line[x] = box->ink;
    }
}

static void start_image(struct canvas *canvas)
{
    canvas->image = g_new(ppw_ink, (size_t)canvas->width * canvas->height);
    paint(canvas, &(struct box){ 0, canvas->width, 0, canvas->height, PPW_INK_PAPER });
    for (unsigned i = 0; i < canvas->boxes->len; i++)
        paint(canvas, &g_array_index(canvas->boxes, struct box, i));
    g_array_set_size(canvas->boxes, 0);
}

static inline void fill(struct canvas *canvas, struct box box)
{
    box.top = MAX(box.top, 0);
    box.bottom = MIN(box.bottom, canvas->height);
    if (canvas->image)
        paint(canvas, &box);
    else if (box.top < box.bottom && g_array_append_val(canvas->boxes, box)->len > MAX_BOXES)
        start_image(canvas);
}

static void add_call_tooltip(const struct canvas *canvas, const struct run *run)
{
    const struct ppw_drawing *drawing = canvas->drawing;
    const struct ppw_layout *layout = &drawing->layout;
    struct ppw_point from = place(canvas, run->box.left, run->box.top);
    struct ppw_point to = place(canvas, run->box.right, run->box.bottom);
    double from_ns = ppw_layout_time(layout, from.x), to_ns = ppw_layout_time(layout, to.x);
    g_autofree char *start = ppw_moment_text(from_ns, layout->ns_per_px, to_ns);
    g_autofree char *end = ppw_moment_text(to_ns, layout->ns_per_px, to_ns);
    g_autofree char *lane = ppw_timeline_location_name(
        drawing->timeline, ppw_timeline_location_at(drawing->timeline, run->lane, (int64_t)from_ns),
        false);

    ppw_drawing_add_tooltip(
        drawing, from, to, "%s\n%s, about %s to %s%s",
        ppw_timeline_region(drawing->timeline, ppw_pixel_site(run->pixel))->name, lane, start, end,
        run->pixel & PPW_PIXEL_SAMPLED ? "\nSeen by samples"
        : run->is_folded               ? "\nMany short calls, mostly of this"
                                       : "");
}

/* In a box this short, the start of a name says more than both its ends, and MPI's prefix nothing.
 */
static void add_label(const struct canvas *canvas, const struct run *run)
{
    const struct ppw_drawing *drawing = canvas->drawing;
    const char *name = ppw_timeline_region(drawing->timeline, ppw_pixel_site(run->pixel))->name;
    struct ppw_point from = place(canvas, run->box.left, run->box.top);
    struct ppw_point to = place(canvas, run->box.right, run->box.bottom);
    double room = to.x - from.x - 2 * LABEL_PADDING;
    g_autoptr(GString) label = g_string_new(run->pixel & PPW_PIXEL_SAMPLED ? "~" : "");
    size_t mark = label->len;

    ppw_format_name(label, name, MAX((unsigned)(room / NARROW_LETTER_PX), SHORTENED_NAME));
    if (ppw_scene_text_width(label->str) > room && g_str_has_prefix(name, "MPI_"))
        g_string_erase(label, (gssize)mark, strlen("MPI_"));
    if (ppw_scene_text_width(label->str) > room) {
        double width = ppw_scene_text_width("…");
        const char *end = label->str;

        for (char letter[8]; *end; end = g_utf8_next_char(end))
            if ((width += ppw_scene_text_width(g_utf8_strncpy(letter, end, 1))) > room)
                break;
        if ((size_t)(end - label->str) < mark + LEAST_LETTERS)
            return;
        g_string_append(g_string_truncate(label, end - label->str), "…");
    }
    ppw_scene_add_text(drawing->scene, PPW_AT(from.x + LABEL_PADDING, (from.y + to.y) / 2), 0,
                       ppw_ink_on(run->box.ink), label->str);
}

static void close_canvas(struct canvas *canvas)
{
    const struct ppw_drawing *drawing = canvas->drawing;
    bool has_tooltips = drawing->picture->layers & PPW_LAYER_CALL_TOOLTIPS;
    unsigned labels = 0;

    if (canvas->image)
        ppw_scene_add_image(drawing->scene, canvas->origin,
                            place(canvas, canvas->width, canvas->height), canvas->image,
                            canvas->width, canvas->height);
    for (unsigned i = 0; i < canvas->boxes->len; i++) {
        const struct box *box = &g_array_index(canvas->boxes, struct box, i);

        ppw_scene_add_box(drawing->scene, place(canvas, box->left, box->top),
                          place(canvas, box->right, box->bottom), box->ink);
    }
    for (unsigned i = 0; i < canvas->named->len; i++) {
        const struct run *run = &g_array_index(canvas->named, struct run, i);

        if (has_tooltips && i < MAX_TOOLTIPS)
            add_call_tooltip(canvas, run);
        if (run->box.right - run->box.left < LABEL_PX * canvas->density ||
            run->pixel & PPW_PIXEL_SPARSE || run->box.bottom - run->box.top < PPW_SCENE_FONT_PX ||
            labels++ >= MAX_LABELS)
            continue;
        add_label(canvas, run);
    }
    g_free(canvas->image);
    g_array_unref(canvas->boxes);
    g_array_unref(canvas->named);
}

/* A box is low where calls fill little of its time, and is slit where it stands for many. */
static void add_run(struct canvas *canvas, struct run run)
{
    struct box box = run.box;
    int height = box.bottom - box.top;
    double least_px =
        canvas->drawing->picture->layers & PPW_LAYER_CALL_TOOLTIPS ? CALL_PX : LABEL_PX;

    run.box.ink = box.ink = ppw_drawing_ink(canvas->drawing, ppw_pixel_site(run.pixel));
    if (height < TALL_ROW_PX) {
        fill(canvas, box);
        return;
    }
    if (run.pixel & PPW_PIXEL_SPARSE) {
        box.bottom = box.top + height / 3;
    } else if (run.is_folded && height >= 2 * TALL_ROW_PX) {
        fill(canvas, (struct box){ box.left, box.right, box.bottom - 1, box.bottom, box.ink });
        box.bottom -= 2;
    }
    fill(canvas, box);
    if (box.right - box.left >= least_px * canvas->density)
        g_array_append_val(canvas->named, run);
}

static inline bool look_alike(const struct ppw_timeline *timeline, ppw_pixel a, ppw_pixel b)
{
    return a == b || (a && b && (a & LOOKS) == (b & LOOKS) &&
                      ppw_pixel_region(timeline, a) == ppw_pixel_region(timeline, b));
}

/* Where the call at `x` ends, or gives way to another. */
static int call_end(const struct canvas *canvas, const ppw_pixel *line, int x)
{
    int end = x + 1;

    while (end < canvas->width && !(line[end] & (PPW_PIXEL_BEGINS | PPW_PIXEL_MANY)) &&
           look_alike(canvas->drawing->timeline, line[x], line[end]))
        end++;
    return end;
}

static void draw_row(struct canvas *canvas, const ppw_pixel *line, uint32_t lane, int top,
                     int bottom)
{
    const struct ppw_timeline *timeline = canvas->drawing->timeline;
    int least = (int)(CALL_PX * canvas->density);

    for (int x = 0, end; x < canvas->width; x = end) {
        struct run run = { { x, 0, top, bottom, 0 }, lane, line[x], line[x] & PPW_PIXEL_MANY };

        end = call_end(canvas, line, x);
        if (!line[x])
            continue;
        if (end - x < least) {
            for (int next; end < canvas->width && look_alike(timeline, line[x], line[end]) &&
                           (next = call_end(canvas, line, end)) - end < least;
                 end = next)
                run.is_folded = true;
        } else {
            run.is_folded = false;
        }
        run.box.right = end - (!run.is_folded && end - x >= least && end < canvas->width &&
                               line[end] & PPW_PIXEL_BEGINS && bottom - top >= TALL_ROW_PX);
        add_run(canvas, run);
    }
}

/* With hundreds of lanes a frame has no time to look for runs. */
static void draw_thin_row(struct canvas *canvas, const ppw_pixel *line, int top, int bottom)
{
    top = MAX(top, 0);
    bottom = MIN(bottom, canvas->height);
    if (top >= bottom)
        return;

    ppw_ink *inks = canvas->image + (size_t)top * canvas->width;

    for (int x = 0; x < canvas->width; x++)
        if (line[x])
            inks[x] = ppw_drawing_ink(canvas->drawing, ppw_pixel_site(line[x]));
    for (int y = 1; y < bottom - top; y++)
        memcpy(inks + (size_t)y * canvas->width, inks, canvas->width * sizeof *inks);
}

/* Which of a mosaic's columns each of the canvas's has, from `first` to `end`. */
struct mapping {
    const struct ppw_mosaic *mosaic;
    int *columns, first, end;
};

static struct mapping map_columns(const struct canvas *canvas, const struct ppw_mosaic *mosaic,
                                  double from_ns, double ns_per_px)
{
    struct mapping mapping = { mosaic, g_new(int, canvas->width), canvas->width, 0 };

    for (int x = 0; mosaic && x < canvas->width; x++) {
        mapping.columns[x] =
            (int)ppw_mosaic_column(mosaic, from_ns + (x + 0.5) * ns_per_px / canvas->density);
        if (mapping.columns[x] >= 0) {
            mapping.first = MIN(mapping.first, x);
            mapping.end = x + 1;
        }
    }
    return mapping;
}

static void resample(const struct canvas *canvas, const struct mapping *mappings, int count,
                     uint32_t lane, uint32_t row, ppw_pixel *line)
{
    int first = count;

    /* What lies under a mosaic that covers all is not needed. */
    while (first-- > 0)
        if (mappings[first].first == 0 && mappings[first].end == canvas->width &&
            ppw_mosaic_row(mappings[first].mosaic, lane, 0))
            break;
    memset(line, 0, canvas->width * sizeof *line);
    for (const struct mapping *map = mappings + MAX(first, 0); map < mappings + count; map++) {
        if (map->first >= map->end || !ppw_mosaic_row(map->mosaic, lane, 0))
            continue;

        const ppw_pixel *cells = ppw_mosaic_row(map->mosaic, lane, row);

        for (int x = map->first, before = -1; x < map->end; before = map->columns[x++])
            line[x] = !cells ? 0
                             : cells[map->columns[x]] &
                                   ~(map->columns[x] == before ? PPW_PIXEL_BEGINS : 0);
    }
}

/* NOLINTBEGIN(clang-analyzer-unix.Malloc): it does not see that g_auto variables are freed. */
void ppw_draw_calls(const struct ppw_drawing *drawing)
{
    const struct ppw_layout *layout = &drawing->layout;
    uint32_t end = layout->plan.first_lane + layout->plan.lane_count;
    struct canvas canvas =
        open_canvas(drawing, layout->top, MIN(layout->bottom, ppw_layout_y(layout, end)));
    g_autofree ppw_pixel *line = g_new(ppw_pixel, canvas.width);
    struct mapping mappings[PPW_PICTURE_MOSAICS];
    bool is_thin = layout->row_px < TALL_ROW_PX;
    int gap = layout->row_px >= 2 * TALL_ROW_PX;

    for (int i = 0; i < PPW_PICTURE_MOSAICS; i++)
        mappings[i] =
            map_columns(&canvas, drawing->picture->mosaics[i], layout->from_ns, layout->ns_per_px);
    if (is_thin)
        start_image(&canvas);
    for (uint32_t lane = layout->plan.first_lane; lane < end; lane += layout->band)
        for (uint32_t row = 0; row < layout->rows; row++) {
            double y = ppw_layout_y(layout, lane) - layout->top + row * layout->row_px;
            int top = (int)lround(y), bottom = (int)lround(y + layout->row_px * layout->band);

            if (bottom <= 0 || top >= canvas.height)
                continue;
            resample(&canvas, mappings, PPW_PICTURE_MOSAICS, lane, row, line);
            if (is_thin)
                draw_thin_row(&canvas, line, top, bottom);
            else
                draw_row(&canvas, line, lane, top, bottom - gap);
        }
    for (int i = 0; i < PPW_PICTURE_MOSAICS; i++)
        g_free(mappings[i].columns);
    close_canvas(&canvas);
}

void ppw_draw_overview(const struct ppw_drawing *drawing)
{
    const struct ppw_layout *layout = &drawing->layout;
    struct ppw_stretch span = drawing->timeline->span;
    struct canvas canvas = open_canvas(drawing, layout->overview_top, layout->overview_bottom);
    g_autofree ppw_pixel *line = g_new(ppw_pixel, canvas.width);
    struct mapping mapping =
        map_columns(&canvas, drawing->picture->overview, (double)span.from_ns,
                    (double)(span.to_ns - span.from_ns) / (layout->right - layout->left));

    start_image(&canvas);
    for (int level = 0; level < PPW_OVERVIEW_LEVELS; level++) {
        resample(&canvas, &mapping, 1, level, 0, line);
        draw_thin_row(&canvas, line, level, level + 1);
    }
    g_free(mapping.columns);
    close_canvas(&canvas);
}
/* NOLINTEND(clang-analyzer-unix.Malloc) */
