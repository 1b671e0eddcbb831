/* What a window needs of a table and the command line does not reach: orders, detail rows, units.
 */
#include "viz/cell_text.h"
#include "viz/order.h"

#define MANY_ROWS 100000

enum {
    NAME,
    TIME
};

static struct ppw_table *new_table(void)
{
    static const struct ppw_column columns[] = {
        { "name", "Name", PPW_TYPE_TEXT, false },
        { "time_ns", "Time", PPW_TYPE_DURATION, false },
    };
    struct ppw_table *table = ppw_table_new("test");

    ppw_table_add_columns(table, columns, G_N_ELEMENTS(columns));
    return table;
}

static uint32_t fill(struct ppw_table *table, uint32_t row, const char *name, int64_t ns)
{
    ppw_table_set(table, row, NAME, ppw_text(name));
    if (ns >= 0)
        ppw_table_set(table, row, TIME, ppw_duration(ns));
    return row;
}

static void expect_walk(const struct ppw_table *table, bool descending, const char *search,
                        const char *expected)
{
    struct ppw_order *order = ppw_order_new(table, TIME, descending, search);
    g_autoptr(GString) names = g_string_new(NULL);

    for (uint32_t row = PPW_NO_ROW; (row = ppw_order_next(order, row)) != PPW_NO_ROW;)
        ppw_format_table_cell(names, table, row, NAME);
    g_assert_cmpstr(names->str, ==, expected);
    ppw_order_free(order);
}

static void test_siblings_sort_and_a_search_keeps_context(void)
{
    struct ppw_table *table = new_table();
    uint32_t a = fill(table, ppw_table_add_row(table, PPW_NO_ROW), "a", 5);

    fill(table, ppw_table_add_row(table, PPW_NO_ROW), "n", -1);
    fill(table, ppw_table_add_row(table, PPW_NO_ROW), "b", 9);
    fill(table, ppw_table_add_row(table, a), "x", 2);
    fill(table, ppw_table_add_row(table, a), "y", 4);
    fill(table, ppw_table_add_detail_row(table, a), "d", 3);
    expect_walk(table, true, NULL, "badyxn");
    expect_walk(table, false, "", "adxybn");
    expect_walk(table, true, "X", "ax");
    expect_walk(table, true, "a", "ad");
    expect_walk(table, true, "nothing", "");
    ppw_table_free(table);
}

static void test_many_rows_sort_and_filter(void)
{
    struct ppw_table *table = new_table();
    g_autoptr(GRand) random = g_rand_new_with_seed(1);

    for (int i = 0; i < MANY_ROWS; i++) {
        g_autofree char *name = g_strdup_printf("app::detail::solver<%u>", g_rand_int(random));

        fill(table, ppw_table_add_row(table, PPW_NO_ROW), name, g_rand_int(random));
    }
    for (uint32_t column = NAME; column <= TIME; column++) {
        g_test_timer_start();

        struct ppw_order *order = ppw_order_new(table, column, false, "SOLVER");

        g_test_message("column %u: %.0f ms", column, g_test_timer_elapsed() * 1e3);
        g_assert_cmpuint(ppw_order_child_count(order, PPW_NO_ROW), ==, MANY_ROWS);
        for (uint32_t nth = 1; nth < MANY_ROWS; nth++) {
            uint32_t row = ppw_order_child(order, PPW_NO_ROW, nth);
            const struct ppw_cell *cell = ppw_table_cell(table, row, column);
            const struct ppw_cell *before =
                ppw_table_cell(table, ppw_order_child(order, PPW_NO_ROW, nth - 1), column);

            g_assert_cmpuint(ppw_order_position(order, row), ==, nth);
            g_assert_true(column == NAME ? strcmp(before->text, cell->text) <= 0
                                         : before->integer <= cell->integer);
        }
        ppw_order_free(order);
    }
    ppw_table_free(table);
}

static void expect_text(struct ppw_cell cell, const char *expected)
{
    g_autoptr(GString) text = g_string_new(NULL);

    ppw_format_cell(text, &cell);
    g_assert_cmpstr(text->str, ==, expected);
}

static void test_units_turn_at_the_right_place(void)
{
    expect_text(ppw_duration(999), "999 ns");
    expect_text(ppw_duration(999600), "1.00 ms");
    expect_text(ppw_duration(-99960), "-100 us");
    expect_text(ppw_duration(7200000000000), "7200 s");
    expect_text(ppw_count(-123456), "-123,456");
    expect_text(ppw_marked(ppw_count(1000), PPW_MARK_LOWER_BOUND), ">=1,000");
}

static void test_any_name_fits_any_width(void)
{
    static const char *const parts[] = { "<",    ">",    "(", ")", "operator", "ab", "\xe5\x90\x8d",
                                         "\x1b", "\xff", "::" };
    g_autoptr(GRand) random = g_rand_new_with_seed(2);

    for (unsigned trial = 0; trial < 5000; trial++) {
        g_autoptr(GString) name = g_string_new(NULL);
        g_autoptr(GString) shown = g_string_new(NULL);

        for (int left = g_rand_int_range(random, 0, 30); left > 0; left--)
            g_string_append(name, parts[g_rand_int_range(random, 0, G_N_ELEMENTS(parts))]);
        ppw_format_name(shown, name->str, trial % 40);
        g_assert_true(g_utf8_validate(shown->str, -1, NULL));
        g_assert_cmpuint(ppw_text_width(shown->str), <=, trial % 40);
    }
}

static void test_numbers_round_as_printf_does(void)
{
    g_autoptr(GRand) random = g_rand_new_with_seed(1);

    for (int trial = 0; trial < 20000; trial++) {
        /* Many lie on a half, or a hair from one. */
        double value = g_rand_int_range(random, 20, 199999) / (trial % 2 ? 200.0 : 200.3);
        g_autofree char *wanted = g_strdup_printf("%.2f %.1f%%", value, value / 100 * 100);
        g_autoptr(GString) shown = g_string_new(NULL);
        struct ppw_cell number = ppw_number(value), ratio = ppw_ratio(value / 100);

        if (value < 0.1 || value >= 999.995)
            continue;
        ppw_format_cell(shown, &number);
        ppw_format_cell(g_string_append_c(shown, ' '), &ratio);
        g_assert_cmpstr(shown->str, ==, wanted);
    }
}

static void test_counts_have_commas(void)
{
    static const int64_t counts[] = { 0, -7, 999, -1000, 1000005, INT64_MIN };
    g_autoptr(GString) shown = g_string_new(NULL);

    for (size_t i = 0; i < G_N_ELEMENTS(counts); i++)
        ppw_format_cell(g_string_append_c(shown, ' '),
                        &(struct ppw_cell){ .type = PPW_TYPE_COUNT, .integer = counts[i] });
    g_assert_cmpstr(shown->str, ==, " 0 -7 999 -1,000 1,000,005 -9,223,372,036,854,775,808");
}

int main(int argc, char **argv)
{
    g_test_init(&argc, &argv, NULL);
    g_test_add_func("/order/siblings", test_siblings_sort_and_a_search_keeps_context);
    g_test_add_func("/order/many", test_many_rows_sort_and_filter);
    g_test_add_func("/text/units", test_units_turn_at_the_right_place);
    g_test_add_func("/text/rounding", test_numbers_round_as_printf_does);
    g_test_add_func("/text/counts", test_counts_have_commas);
    g_test_add_func("/text/names", test_any_name_fits_any_width);
    return g_test_run();
}
