/* Holds a scene's shapes, and finds the targets under a point. */
#include "viz/scene.h"

#include <math.h>
#include <string.h>

#define BLOCK_POINTS 2048

struct ppw_scene {
    GArray *shapes;
    GStringChunk *texts;
    GPtrArray *blocks; /* of points and cells, which never move */
    struct ppw_point *spare;
    unsigned spare_count;
    struct ppw_point size, plot[2];
    bool has_plot;
};

ppw_scene *ppw_scene_new(void)
{
    ppw_scene *scene = g_new0(ppw_scene, 1);

    scene->shapes = g_array_new(FALSE, FALSE, sizeof(struct ppw_shape));
    scene->texts = g_string_chunk_new(8192);
    scene->blocks = g_ptr_array_new_with_free_func(g_free);
    return scene;
}

void ppw_scene_free(ppw_scene *scene)
{
    if (!scene)
        return;
    g_array_unref(scene->shapes);
    g_string_chunk_free(scene->texts);
    g_ptr_array_unref(scene->blocks);
    g_free(scene);
}

void ppw_scene_set_size(ppw_scene *scene, struct ppw_point size)
{
    scene->size = size;
}

struct ppw_point ppw_scene_size(const ppw_scene *scene)
{
    return scene->size;
}

void ppw_scene_set_plot(ppw_scene *scene, struct ppw_point from, struct ppw_point to)
{
    scene->plot[0] = from;
    scene->plot[1] = to;
    scene->has_plot = true;
}

void ppw_scene_plot(const ppw_scene *scene, struct ppw_point corners[2])
{
    corners[0] = scene->plot[0];
    corners[1] = scene->has_plot ? scene->plot[1] : scene->size;
}

static const struct ppw_point *copy_points(ppw_scene *scene, const struct ppw_point *points,
                                           unsigned count)
{
    if (count > scene->spare_count) {
        scene->spare_count = MAX(count, BLOCK_POINTS);
        scene->spare = g_new(struct ppw_point, scene->spare_count);
        g_ptr_array_add(scene->blocks, scene->spare);
    }
    struct ppw_point *copy = memcpy(scene->spare, points, count * sizeof *points);

    scene->spare += count;
    scene->spare_count -= count;
    return copy;
}

void ppw_scene_add(ppw_scene *scene, struct ppw_shape shape)
{
    shape.points = shape.point_count ? copy_points(scene, shape.points, shape.point_count) : NULL;
    shape.text = shape.text ? g_string_chunk_insert(scene->texts, shape.text) : NULL;
    g_array_append_val(scene->shapes, shape);
}

void ppw_scene_add_box(ppw_scene *scene, struct ppw_point from, struct ppw_point to, ppw_ink ink)
{
    struct ppw_point corners[] = { from, to };

    ppw_scene_add(scene, (struct ppw_shape){ PPW_SHAPE_BOX, ink, corners, .point_count = 2 });
}

void ppw_scene_add_image(ppw_scene *scene, struct ppw_point from, struct ppw_point to,
                         const ppw_ink *cells, unsigned columns, unsigned rows)
{
    struct ppw_point corners[] = { from, to };

    if (!columns || !rows)
        return;
    ppw_ink *copy = g_memdup2(cells, sizeof *cells * columns * rows);

    g_ptr_array_add(scene->blocks, copy);
    ppw_scene_add(scene, (struct ppw_shape){ PPW_SHAPE_IMAGE, .points = corners, .point_count = 2,
                                             .cells = copy, .columns = columns, .rows = rows });
}

void ppw_scene_add_outline(ppw_scene *scene, struct ppw_point from, struct ppw_point to,
                           ppw_ink ink, double width)
{
    ppw_scene_add_box(scene, from, (struct ppw_point){ to.x, from.y + width }, ink);
    ppw_scene_add_box(scene, (struct ppw_point){ from.x, to.y - width }, to, ink);
    ppw_scene_add_box(scene, from, (struct ppw_point){ from.x + width, to.y }, ink);
    ppw_scene_add_box(scene, (struct ppw_point){ to.x - width, from.y }, to, ink);
}

void ppw_scene_add_rule(ppw_scene *scene, struct ppw_point from, struct ppw_point to, ppw_ink ink)
{
    /* Through the middle of pixels, or it would blur. */
    struct ppw_point ends[] = { { floor(from.x) + 0.5, floor(from.y) + 0.5 },
                                { floor(to.x) + 0.5, floor(to.y) + 0.5 } };

    ppw_scene_add(scene, (struct ppw_shape){ PPW_SHAPE_LINE, ink, ends, 2, .width = 1 });
}

void ppw_scene_add_arrow(ppw_scene *scene, struct ppw_point from, struct ppw_point to, ppw_ink ink,
                         double width)
{
    double length = hypot(to.x - from.x, to.y - from.y), head = fmin(length, 4 + 2 * width);

    if (!(length > 0))
        return;
    double x = (to.x - from.x) / length * head, y = (to.y - from.y) / length * head;
    struct ppw_point neck = { to.x - x, to.y - y }, shaft[] = { from, neck };
    struct ppw_point tip[] = { to,
                               { neck.x - 0.45 * y, neck.y + 0.45 * x },
                               { neck.x + 0.45 * y, neck.y - 0.45 * x } };

    ppw_scene_add(scene, (struct ppw_shape){ PPW_SHAPE_LINE, ink, shaft, 2, .width = width });
    ppw_scene_add(scene, (struct ppw_shape){ PPW_SHAPE_AREA, ink, tip, .point_count = 3 });
}

void ppw_scene_add_text(ppw_scene *scene, struct ppw_point at, double align, ppw_ink ink,
                        const char *text)
{
    ppw_scene_add(scene, (struct ppw_shape){ PPW_SHAPE_TEXT, ink, &at, 1, text, .align = align });
}

void ppw_scene_add_link(ppw_scene *scene, struct ppw_point from, struct ppw_point to,
                        const char *tooltip, uint32_t row)
{
    struct ppw_point corners[] = { from, to };

    ppw_scene_add(scene, (struct ppw_shape){ PPW_SHAPE_TARGET, .points = corners, .point_count = 2,
                                             .text = tooltip, .link = row });
}

void ppw_scene_add_target(ppw_scene *scene, struct ppw_point from, struct ppw_point to,
                          const char *tooltip)
{
    ppw_scene_add_link(scene, from, to, tooltip, PPW_NO_LINK);
}

void ppw_scene_clip(ppw_scene *scene, struct ppw_point from, struct ppw_point to)
{
    struct ppw_point corners[] = { from, to };

    ppw_scene_add(scene, (struct ppw_shape){ PPW_SHAPE_CLIP, .points = corners, .point_count = 2 });
}

void ppw_scene_unclip(ppw_scene *scene)
{
    ppw_scene_add(scene, (struct ppw_shape){ .kind = PPW_SHAPE_CLIP });
}

unsigned ppw_scene_shape_count(const ppw_scene *scene)
{
    return scene->shapes->len;
}

const struct ppw_shape *ppw_scene_shape(const ppw_scene *scene, unsigned index)
{
    return &g_array_index(scene->shapes, struct ppw_shape, index);
}

static bool covers(const struct ppw_shape *shape, struct ppw_point at)
{
    const struct ppw_point *points = shape->points;
    bool inside = false;

    if (shape->point_count == 2)
        return points[0].x <= at.x && at.x < points[1].x && points[0].y <= at.y &&
               at.y < points[1].y;
    for (unsigned i = 0; i < shape->point_count; i++) {
        struct ppw_point a = points[i], b = points[(i + 1) % shape->point_count];

        inside ^=
            (a.y > at.y) != (b.y > at.y) && at.x < a.x + (b.x - a.x) * (at.y - a.y) / (b.y - a.y);
    }
    return inside;
}

/* The next target from `*index` on that shows at a point, or anywhere for NULL. */
static const struct ppw_shape *next_target(const ppw_scene *scene, const struct ppw_point *at,
                                           unsigned *index)
{
    for (bool clipped = false; *index < scene->shapes->len;) {
        const struct ppw_shape *shape = ppw_scene_shape(scene, (*index)++);

        if (shape->kind == PPW_SHAPE_CLIP)
            clipped = at && shape->point_count && !covers(shape, *at);
        if (shape->kind == PPW_SHAPE_TARGET && !clipped && (!at || covers(shape, *at)))
            return shape;
    }
    return NULL;
}

char *ppw_scene_tooltips(const ppw_scene *scene, const struct ppw_point *at)
{
    GString *lines = g_string_new("");
    unsigned index = 0;

    for (const struct ppw_shape *target; (target = next_target(scene, at, &index));)
        g_string_append_printf(lines, "%s%s", lines->len ? "\n" : "", target->text);
    return g_string_free(lines, lines->len == 0);
}

const struct ppw_shape *ppw_scene_target_at(const ppw_scene *scene, struct ppw_point at)
{
    const struct ppw_shape *top = NULL;
    unsigned index = 0;

    for (const struct ppw_shape *target; (target = next_target(scene, &at, &index));)
        top = target;
    return top;
}
