/* Holds a scene's shapes and gives its inks their colours. */
#include "viz/scene.h"

#include <math.h>

struct ppw_scene {
    GArray *shapes;
    GPtrArray *copies; /* of the shapes' points and texts */
};

uint32_t ppw_ink_colour(enum ppw_ink ink, enum ppw_theme theme)
{
    /* The series are Okabe and Ito's colours, which colour-blind readers can tell apart. Each theme
     * starts with those that stand out most on its background. */
    static const uint32_t colours[][PPW_INK_SERIES + PPW_SERIES_INKS] = {
        [PPW_THEME_LIGHT] = { 0x24292b, 0x687074, 0xe2e4e5, 0x0072b2, 0xd55e00, 0x009e73, 0xcc79a7,
                              0xe69f00, 0x56b4e9, 0x000000 },
        [PPW_THEME_DARK] = { 0xeeeeec, 0xa4a9ab, 0x464a4c, 0x56b4e9, 0xe69f00, 0x009e73, 0xcc79a7,
                             0xf0e442, 0xd55e00, 0xffffff },
    };

    return colours[theme][ink];
}

ppw_scene *ppw_scene_new(void)
{
    ppw_scene *scene = g_new(ppw_scene, 1);

    scene->shapes = g_array_new(FALSE, FALSE, sizeof(struct ppw_shape));
    scene->copies = g_ptr_array_new_with_free_func(g_free);
    return scene;
}

void ppw_scene_free(ppw_scene *scene)
{
    if (!scene)
        return;
    g_array_unref(scene->shapes);
    g_ptr_array_unref(scene->copies);
    g_free(scene);
}

void ppw_scene_add(ppw_scene *scene, struct ppw_shape shape)
{
    struct ppw_point *points = g_new(struct ppw_point, shape.point_count);
    char *text = g_strdup(shape.text);

    for (unsigned i = 0; i < shape.point_count; i++)
        points[i] = shape.points[i];
    g_ptr_array_add(scene->copies, points);
    g_ptr_array_add(scene->copies, text);
    shape.points = points;
    shape.text = text;
    g_array_append_val(scene->shapes, shape);
}

void ppw_scene_add_box(ppw_scene *scene, struct ppw_point from, struct ppw_point to,
                       enum ppw_ink ink)
{
    struct ppw_point corners[] = { from, { to.x, from.y }, to, { from.x, to.y } };

    ppw_scene_add(scene, (struct ppw_shape){ PPW_SHAPE_AREA, ink, corners, .point_count = 4 });
}

void ppw_scene_add_rule(ppw_scene *scene, struct ppw_point from, struct ppw_point to,
                        enum ppw_ink ink)
{
    /* Through the middle of pixels, or it would blur. */
    struct ppw_point ends[] = { { floor(from.x) + 0.5, floor(from.y) + 0.5 },
                                { floor(to.x) + 0.5, floor(to.y) + 0.5 } };

    ppw_scene_add(scene, (struct ppw_shape){ PPW_SHAPE_LINE, ink, ends, 2, .width = 1 });
}

void ppw_scene_add_text(ppw_scene *scene, struct ppw_point at, double align, enum ppw_ink ink,
                        const char *text)
{
    ppw_scene_add(scene, (struct ppw_shape){ PPW_SHAPE_TEXT, ink, &at, 1, text, .align = align });
}

void ppw_scene_add_target(ppw_scene *scene, struct ppw_point from, struct ppw_point to,
                          const char *tooltip)
{
    struct ppw_point corners[] = { from, to };

    ppw_scene_add(scene, (struct ppw_shape){ PPW_SHAPE_TARGET, .points = corners, .point_count = 2,
                                             .text = tooltip });
}

unsigned ppw_scene_shape_count(const ppw_scene *scene)
{
    return scene->shapes->len;
}

const struct ppw_shape *ppw_scene_shape(const ppw_scene *scene, unsigned index)
{
    return &g_array_index(scene->shapes, struct ppw_shape, index);
}

static bool covers(const struct ppw_point *corners, struct ppw_point at)
{
    return corners[0].x <= at.x && at.x < corners[1].x && corners[0].y <= at.y &&
           at.y < corners[1].y;
}

char *ppw_scene_tooltips(const ppw_scene *scene, const struct ppw_point *at)
{
    GString *lines = g_string_new("");

    for (unsigned i = 0; i < scene->shapes->len; i++) {
        const struct ppw_shape *shape = ppw_scene_shape(scene, i);

        if (shape->kind == PPW_SHAPE_TARGET && (!at || covers(shape->points, *at)))
            g_string_append_printf(lines, "%s%s", lines->len ? "\n" : "", shape->text);
    }
    return g_string_free(lines, lines->len == 0);
}
