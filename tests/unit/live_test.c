/* Properties of the live model and of settings, over seeded inputs. */
#include "analyzer/live/fields.h"
#include "analyzer/live/model.h"
#include "analyzer/live/plan.h"
#include "analyzer/views/series.h"

#include <glib/gstdio.h>

#define STREAMS 3
#define PERIOD_NS 1000

enum {
    EVENTS = PPW_SERIES_FIRST_COUNTER,
    LEVEL,
    STEADY
};

static ppw_readings *new_readings(unsigned streams)
{
    static const char *const names[] = { "events", "level", "steady" };
    GArray *metrics = ppw_metric_list_new();

    ppw_metric_list_add(metrics, "rate", "steady / interval_ns", true);

    ppw_readings *readings = ppw_readings_new(metrics);

    for (uint32_t id = 0; id < G_N_ELEMENTS(names); id++)
        g_assert_true(ppw_readings_define_counter(
            readings,
            &(struct ppw_entry_counter){ id, names[id], "count", "", "", .is_level = id == 1 },
            NULL));
    for (uint32_t id = 0; id < streams; id++)
        g_assert_true(ppw_readings_define_stream(
            readings, &(struct ppw_entry_stream){ id, PPW_STREAM_CPU, .number = id, .name = "" },
            NULL));
    return readings;
}

static void add(ppw_readings *readings, uint32_t stream, int64_t nth, int64_t events, int64_t level)
{
    const struct ppw_entry_value values[] = { { 0, .rise = events },
                                              { 1, .value = level },
                                              { 2, .rise = 7 * PERIOD_NS } };

    g_assert_true(ppw_readings_add(
        readings,
        &(struct ppw_entry_reading){ stream, nth * PERIOD_NS, (nth + 1) * PERIOD_NS,
                                     .values = values, .value_count = 3 },
        NULL));
}

static double cell(const struct ppw_table *table, uint32_t row, uint32_t column)
{
    return ppw_cell_number(ppw_table_cell(table, row, column));
}

/* Each row must be exactly the readings of its stretch of time. */
static void check_history(ppw_readings *readings, enum ppw_history history, const GArray *added)
{
    struct ppw_table *table = ppw_readings_table(readings, 1, history, NULL, NULL);
    uint32_t count = ppw_table_row_count(table), rate = ppw_table_find_column(table, "rate");
    unsigned next = history == PPW_HISTORY_RECENT ? added->len - count : 0;

    if (history == PPW_HISTORY_RECENT)
        g_assert_cmpuint(count, ==, MIN(added->len, PPW_RECENT_READINGS));
    else
        g_assert_true(count <= PPW_MOST_HISTORY_ROWS &&
                      count >= MIN(added->len, PPW_MOST_HISTORY_ROWS / 2));
    for (uint32_t row = 0; row < count; row++) {
        double sum = 0, highest = 0, taken = 0;

        for (; next * PERIOD_NS < cell(table, row, PPW_SERIES_TIME); next++, taken++) {
            sum += g_array_index(added, int, next);
            highest = MAX(highest, g_array_index(added, int, next));
        }

        bool has_means = history == PPW_HISTORY_WHOLE_MEANS;

        g_assert_cmpfloat(cell(table, row, EVENTS), ==, has_means ? sum / taken : sum);
        g_assert_cmpfloat(cell(table, row, LEVEL), ==, has_means ? sum / taken : highest);
        g_assert_cmpfloat(cell(table, row, rate), ==, 7);
    }
    g_assert_cmpuint(next, ==, added->len);
    ppw_table_free(table);
}

static void test_thinning_keeps_sums(void)
{
    g_autoptr(GRand) random = g_rand_new_with_seed(8);
    g_autoptr(ppw_readings) readings = new_readings(STREAMS);
    g_autoptr(GArray) added = g_array_new(false, false, sizeof(int));

    for (unsigned goal = 1; goal < 100000; goal += g_rand_int_range(random, 1, (int)goal + 2)) {
        while (added->len < goal) {
            int amount = g_rand_int_range(random, 0, 1000000);

            for (uint32_t stream = 0; stream < STREAMS; stream++)
                add(readings, stream, added->len, stream == 1 ? amount : 1, amount);
            g_array_append_val(added, amount);
        }
        for (int history = 0; history <= PPW_HISTORY_WHOLE_MEANS; history++)
            check_history(readings, history, added);
    }
}

static void test_many_streams_share_the_history(void)
{
    const unsigned streams = 500, each = 400;
    g_autoptr(ppw_readings) readings = new_readings(streams);
    double sum = 0;

    for (unsigned nth = 0; nth < streams * each; nth++)
        add(readings, nth % streams, nth / streams, 3, 0);

    struct ppw_table *table = ppw_readings_table(readings, PPW_ALL, PPW_HISTORY_WHOLE, NULL, NULL);

    for (uint32_t row = 0; row < ppw_table_row_count(table); row++)
        sum += cell(table, row, EVENTS);
    g_assert_cmpuint(ppw_table_row_count(table), <=, PPW_ALL_HISTORY_ROWS);
    g_assert_cmpfloat(sum, ==, 3.0 * streams * each);
    ppw_table_free(table);
}

static char *hostile_text(GRand *random)
{
    static const char bytes[] = "ab=:#' \"\\\n\r\t$`*~;|,/-\xc3\xa9\xff";
    GString *text = g_string_new("");

    for (int left = g_rand_int_range(random, 0, 9); left > 0; left--)
        g_string_append_c(text, bytes[g_rand_int_range(random, 0, sizeof bytes - 1)]);
    return g_string_free(text, false);
}

static void test_words_survive_a_settings_file(void)
{
    g_autoptr(GRand) random = g_rand_new_with_seed(8);

    for (int round = 0; round < 2000; round++) {
        char *words[] = { hostile_text(random), hostile_text(random), hostile_text(random), NULL };
        g_autoptr(ppw_monitor_settings) settings = ppw_settings_new();

        settings->command = ppw_join_words((const char *const *)words);
        settings->directory = g_strconcat(words[1], "x", words[2], NULL);
        settings->period_ns = g_rand_int_range(random, 1, G_MAXINT32) * INT64_C(1001);
        if (round % 50 == 0) {
            g_assert_true(ppw_settings_save(settings, "saved", NULL));

            g_autoptr(ppw_monitor_settings) loaded = ppw_settings_load("saved", NULL);

            g_assert_cmpstr(loaded->command, ==, settings->command);
            g_assert_cmpstr(loaded->directory, ==, settings->directory);
            g_assert_cmpint(loaded->period_ns, ==, settings->period_ns);
            g_unlink("saved");
        }

        g_auto(GStrv) split = ppw_split_command(settings->command, NULL);

        g_assert_cmpstrv(split, words);
        for (char **word = words; *word; word++)
            g_free(*word);
    }
}

static void test_metrics_are_checked_by_experiment(void)
{
    g_autoptr(ppw_monitor_settings) settings = ppw_settings_new();
    struct ppw_settings_edit edit = { settings, NULL };
    static const char *const given[][2] = { { "experiment", "a, cpu/x=1,y=2/" },
                                            { "metric", "m=pmc1" },
                                            { "experiment", "c" },
                                            { "metric", "m=1 + pmc1" } };

    for (size_t i = 0; i < G_N_ELEMENTS(given); i++)
        g_assert_true(
            ppw_settings_set(&edit, ppw_setting_field_find(given[i][0]), given[i][1], NULL));
    g_assert_false(ppw_settings_check_metrics(settings));

    const struct ppw_experiment *first = settings->experiments->pdata[0];

    g_assert_cmpstr(first->counters->pdata[1], ==, "cpu/x=1,y=2/");
    g_assert_no_error(g_array_index(first->metrics, struct ppw_metric, 0).error);
    g_assert_cmpuint(g_array_index(edit.experiment->metrics, struct ppw_metric, 0).column, ==, 5);
    g_ptr_array_add(edit.experiment->counters, g_strdup("a"));
    g_assert_true(ppw_settings_check_metrics(settings));
}

int main(int argc, char **argv)
{
    g_test_init(&argc, &argv, NULL);
    g_test_add_func("/live/thinning-keeps-sums", test_thinning_keeps_sums);
    g_test_add_func("/live/many-streams", test_many_streams_share_the_history);
    g_test_add_func("/live/words-and-settings", test_words_survive_a_settings_file);
    g_test_add_func("/live/metrics-by-experiment", test_metrics_are_checked_by_experiment);
    return g_test_run();
}
