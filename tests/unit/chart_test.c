/* Charts as scenes: where their shapes lie, and what their labels say. */
#include "viz/cell_text.h"
#include "viz/chart_layout.h"
#include "viz/paint_cairo.h"

#include <math.h>

#define WIDTH 480
#define HEIGHT 320

static const struct ppw_chart times = { "time",       "Run time",       ppw_chart_lines,
                                        .x = "nodes", .series = "name", .values = { "wall_ns" } };
static const struct ppw_chart speedups = { "speedup",           "Speedup",
                                           ppw_chart_lines,     .x = "nodes",
                                           .series = "name",    .values = { "speedup" },
                                           .reference = "ideal" };
static const struct ppw_chart bars = { "bars",
                                       "Times",
                                       ppw_chart_bars,
                                       .x = "name",
                                       .qualifier = "nodes",
                                       .values = { "wall_ns", "other_ns" } };

static ppw_scene *lay_out(const struct ppw_table *table, const struct ppw_chart *chart,
                          double width, double height)
{
    struct ppw_order *order = ppw_order_new(table, PPW_NO_COLUMN, false, NULL);
    ppw_scene *scene = ppw_chart_lay_out(chart, &PPW_CHART_FRAME(table, order, width, height));

    ppw_order_free(order);
    return scene;
}

static struct ppw_table *new_table(void)
{
    static const struct ppw_column columns[] = {
        { "name", "Name", PPW_TYPE_TEXT, false },
        { "nodes", "Nodes", PPW_TYPE_COUNT, false },
        { "wall_ns", "Time", PPW_TYPE_DURATION, false },
        { "other_ns", "Other", PPW_TYPE_DURATION, false },
        { "speedup", "Speedup", PPW_TYPE_NUMBER, false },
        { "ideal", "Ideal", PPW_TYPE_NUMBER, false },
    };
    struct ppw_table *table = ppw_table_new("test");

    ppw_table_add_columns(table, columns, G_N_ELEMENTS(columns));
    return table;
}

static void add_row(struct ppw_table *table, const char *name, int nodes, int64_t ns,
                    double speedup)
{
    struct ppw_cell cells[] = { ppw_text(name),       ppw_count(nodes),    ppw_duration(ns),
                                ppw_duration(ns / 4), ppw_number(speedup), ppw_number(nodes) };
    uint32_t row = ppw_table_add_row(table, PPW_NO_ROW);

    for (uint32_t column = 0; column < G_N_ELEMENTS(cells); column++)
        ppw_table_set(table, row, column, cells[column]);
}

static const struct ppw_shape *find(const ppw_scene *scene, enum ppw_shape_kind kind, ppw_ink ink,
                                    const char *text)
{
    for (unsigned i = ppw_scene_shape_count(scene); i--;) {
        const struct ppw_shape *shape = ppw_scene_shape(scene, i);

        if (shape->kind == kind && shape->ink == ink && !g_strcmp0(shape->text, text))
            return shape;
    }
    g_error("no such shape: %s", text ? text : "without text");
}

static struct ppw_point tick(const ppw_scene *scene, const char *label)
{
    return find(scene, PPW_SHAPE_TEXT, PPW_INK_FAINT, label)->points[0];
}

static void test_points_lie_at_their_ticks(void)
{
    struct ppw_table *table = new_table();

    add_row(table, "A", 4, 200000000, 4);
    add_row(table, "A", 1, 800000000, 1);
    g_autoptr(ppw_scene) scene = lay_out(table, &times, WIDTH, HEIGHT);
    const struct ppw_point *points = find(scene, PPW_SHAPE_LINE, PPW_INK_SERIES, NULL)->points;
    g_autofree char *tooltip = ppw_scene_tooltips(scene, &points[1]);

    g_assert_cmpfloat_with_epsilon(points[0].x, tick(scene, "1").x, 0.01);
    g_assert_cmpfloat_with_epsilon(points[0].y, tick(scene, "800 ms").y, 0.01);
    g_assert_cmpfloat_with_epsilon(points[1].x, tick(scene, "4").x, 0.01);
    g_assert_cmpfloat_with_epsilon(points[1].y, tick(scene, "200 ms").y, 0.01);
    g_assert_cmpstr(tooltip, ==, "A: Nodes 4, Time 200 ms");
    g_assert_null(ppw_scene_tooltips(scene, &(struct ppw_point){ 0, 0 }));
    ppw_table_free(table);
}

static void test_wide_range_keeps_the_ideal_straight(void)
{
    struct ppw_table *table = new_table();

    for (int nodes = 1; nodes <= 1024; nodes *= 32)
        add_row(table, "A", nodes, 1, nodes);
    g_autoptr(ppw_scene) scene = lay_out(table, &speedups, WIDTH, HEIGHT);
    const struct ppw_point *points = find(scene, PPW_SHAPE_LINE, PPW_INK_SERIES, NULL)->points;

    g_assert_cmpfloat_with_epsilon(points[1].x, (points[0].x + points[2].x) / 2, 0.01);
    g_assert_cmpfloat_with_epsilon(points[1].y, (points[0].y + points[2].y) / 2, 0.01);
    ppw_table_free(table);
}

static void test_bars_end_at_their_values(void)
{
    struct ppw_table *table = new_table();

    add_row(table, "f", 1, 4000, 1);
    struct ppw_order *order = ppw_order_new(table, PPW_NO_COLUMN, false, NULL);
    g_autoptr(ppw_scene) scene = lay_out(table, &bars, WIDTH, HEIGHT);

    g_assert_cmpfloat_with_epsilon(find(scene, PPW_SHAPE_BOX, PPW_INK_SERIES, NULL)->points[1].x,
                                   tick(scene, "4 µs").x, 0.01);
    g_assert_cmpfloat_with_epsilon(
        find(scene, PPW_SHAPE_BOX, PPW_INK_SERIES + 1, NULL)->points[1].x, tick(scene, "1 µs").x,
        0.01);
    ppw_order_free(order);
    ppw_table_free(table);
}

static void assert_inside_and_paint(ppw_scene *scene)
{
    double width = ppw_scene_size(scene).x, height = ppw_scene_size(scene).y;
    cairo_surface_t *surface = cairo_image_surface_create(CAIRO_FORMAT_RGB24, 64, 64);
    cairo_t *cr = cairo_create(surface);

    for (unsigned i = 0; i < ppw_scene_shape_count(scene); i++) {
        const struct ppw_shape *shape = ppw_scene_shape(scene, i);
        double extent = shape->kind == PPW_SHAPE_TEXT
                            ? ppw_scene_text_width(shape->text) * cos(shape->angle * G_PI / 180)
                            : 0;

        g_assert_true(!shape->text || g_utf8_validate(shape->text, -1, NULL));
        for (const struct ppw_point *at = shape->points; at < shape->points + shape->point_count;
             at++) {
            g_assert_cmpfloat(at->x - shape->align * extent, >=, 0);
            g_assert_cmpfloat(at->x + (1 - shape->align) * extent, <=, width);
            g_assert_true(at->y >= 0 && at->y <= height);
        }
    }
    ppw_scene_paint(scene, cr, PPW_THEME_DARK);
    g_assert_cmpint(cairo_status(cr), ==, CAIRO_STATUS_SUCCESS);
    cairo_destroy(cr);
    cairo_surface_destroy(surface);
    ppw_scene_free(scene);
}

static const struct ppw_chart all_kinds[] = {
    { "lines", "Lines", ppw_chart_lines, .x = "nodes", .series = "name", .values = { "speedup" },
      .reference = "ideal" },
    { "named", "Named", ppw_chart_lines, .x = "name", .values = { "wall_ns" }, .low = "other_ns",
      .high = "wall_ns" },
    { "bars", "Bars", ppw_chart_bars, .x = "name", .qualifier = "nodes",
      .values = { "wall_ns", "other_ns" } },
    { "lone", "Lone bars", ppw_chart_bars, .x = "name", .follows_rank = true },
    { "stack", "Stack", ppw_chart_columns, .zoom = PPW_ZOOM_X, .x = "nodes", .series = "name",
      .values = { "wall_ns" }, .colours = PPW_COLOUR_NAME, .stacked = true, .most = 3 },
    { "groups", "Groups", ppw_chart_columns, .zoom = PPW_ZOOM_X, .x = "name",
      .values = { "wall_ns", "other_ns" } },
    { "bins", "Bins", ppw_chart_histogram, .x = "nodes", .low = "other_ns", .high = "wall_ns",
      .values = { "speedup" } },
    { "pie", "Pie", ppw_chart_pie, .x = "name", .values = { "wall_ns" } },
    { "heat", "Heat", ppw_chart_heat, .zoom = PPW_ZOOM_X | PPW_ZOOM_Y, .x = "nodes",
      .series = "ideal", .values = { "wall_ns" } },
    { "flame", "Flame", ppw_chart_flame, .zoom = PPW_ZOOM_X, .x = "name", .values = { "wall_ns" },
      .reference = "other_ns" },
    { "start", "Start", ppw_chart_array_start, .zoom = 0 },
    { "whole", "Whole", ppw_chart_array_whole, .zoom = PPW_ZOOM_X | PPW_ZOOM_Y },
    { 0 },
};

static struct ppw_table *random_table(GRand *random, int round)
{
    struct ppw_table *table = new_table();
    struct ppw_array_layout *array = g_new0(struct ppw_array_layout, 1);

    for (int left = round % 15; left; left--) {
        g_autofree char *name = g_strnfill(g_rand_int_range(random, 0, 90), "Wi<\xff"[left % 4]);
        int64_t ns = (int64_t)pow(10, g_rand_double_range(random, -1, round % 16));

        add_row(table, name, 1 << g_rand_int_range(random, 0, 1 + round % 17), ns,
                left % 5 ? g_rand_double_range(random, 0, 9) : NAN);
    }
    for (array->elements = 1; array->dimension_count <= round % 3U; array->dimension_count++)
        array->elements *= array->dimensions[array->dimension_count] =
            (int64_t)pow(10, g_rand_double_range(random, 0, 5));
    array->block = (int64_t)pow((double)array->elements, g_rand_double(random));
    array->threads = 1 << round % 13;
    ppw_table_attach(table, array, g_free);
    ppw_table_rank_by(table, ppw_table_find_column(table, "wall_ns"));
    return table;
}

static void test_random_charts_stay_inside(void)
{
    g_autoptr(GRand) random = g_rand_new_with_seed(6);

    for (int round = 0; round < 60; round++) {
        struct ppw_table *table = random_table(random, round);
        struct ppw_order *order = ppw_order_new(table, PPW_NO_COLUMN, false, NULL);
        double width = g_rand_int_range(random, 260, 900),
               height = g_rand_int_range(random, 170, 600);
        double span = round % 2 ? 1 : pow(10, g_rand_double_range(random, -4, 0));
        double start = g_rand_double(random) * (1 - span);

        for (const struct ppw_chart *chart = all_kinds; chart->name; chart++) {
            struct ppw_chart_frame frame = PPW_CHART_FRAME(table, order, width, height);

            g_test_message("round %d, %s", round, chart->name);
            if (chart->zoom) {
                frame.from = (struct ppw_point){ start, start };
                frame.to = (struct ppw_point){ start + span, start + span };
            }
            assert_inside_and_paint(ppw_chart_lay_out(chart, &frame));
        }
        ppw_order_free(order);
        ppw_table_free(table);
    }
}

static void test_zooming_splits_a_heat_map_into_pairs(void)
{
    struct ppw_table *table = new_table();

    add_row(table, "", 2048, 100, 1);
    add_row(table, "", 2049, 300, 1);
    ppw_table_set_fact(table, "nodes", ppw_count(4096));
    struct ppw_order *order = ppw_order_new(table, PPW_NO_COLUMN, false, NULL);
    struct ppw_chart_frame frame = PPW_CHART_FRAME(table, order, 600, 500);
    g_autoptr(ppw_scene) whole = ppw_chart_lay_out(ppw_chart_find(all_kinds, "heat"), &frame);
    g_autofree char *summed = ppw_scene_tooltips(whole, NULL);
    struct ppw_point plot[2];

    g_assert_cmpstr(summed, ==, "Ideal 2048–2111, Nodes 2048–2111: 400 ns");
    frame.from = (struct ppw_point){ 0.5, 0.5 };
    frame.to = (struct ppw_point){ 2050 / 4096.0, 2050 / 4096.0 };
    g_autoptr(ppw_scene) part = ppw_chart_lay_out(ppw_chart_find(all_kinds, "heat"), &frame);

    ppw_scene_plot(part, plot);
    g_assert_cmpuint(ppw_scene_target_at(part, plot[0])->link, ==, 0);
    g_assert_cmpuint(
        ppw_scene_target_at(part, (struct ppw_point){ plot[1].x - 1, plot[1].y - 1 })->link, ==, 1);
    ppw_order_free(order);
    ppw_table_free(table);
}

static void test_names_keep_what_says_most(void)
{
    static const char name[] = "lib::v2::lexer<std::pair<int, char> >::scan(int const&) const";
    static const struct {
        unsigned width;
        const char *name, *shown;
    } cases[] = { { 40, name, "lib::v2::lexer<...>::scan(...) const" },
                  { 27, name, "lexer<...>::scan(...) const" },
                  { 12, name, "lexer::scan" },
                  { 5, name, "scan" },
                  { 16, "v2: lib::lexer::scan", "v2: lexer::scan" },
                  { 9, "(recording)", "(recor..." } };

    for (size_t i = 0; i < G_N_ELEMENTS(cases); i++) {
        g_autoptr(GString) shown = g_string_new("");

        ppw_format_name(shown, cases[i].name, cases[i].width);
        g_assert_cmpstr(shown->str, ==, cases[i].shown);
    }
}

int main(int argc, char **argv)
{
    g_test_init(&argc, &argv, NULL);
    g_test_add_func("/chart/ticks", test_points_lie_at_their_ticks);
    g_test_add_func("/chart/wide-range", test_wide_range_keeps_the_ideal_straight);
    g_test_add_func("/chart/bars", test_bars_end_at_their_values);
    g_test_add_func("/chart/random", test_random_charts_stay_inside);
    g_test_add_func("/chart/heat-zoom", test_zooming_splits_a_heat_map_into_pairs);
    g_test_add_func("/chart/names", test_names_keep_what_says_most);
    return g_test_run();
}
