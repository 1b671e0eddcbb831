/* What no machine without hardware counters can show, and any bytes through XML and back. */
#include "record/perfsuite/report.h"

#include <glib.h>

static long read_text(void *data, void *buffer, size_t size, struct ppw_xml_problem *problem)
{
    const char **text = data;

    (void)problem;
    size = MIN(size, strlen(*text));
    memcpy(buffer, *text, size);
    *text += size;
    return (long)size;
}

static void multiplexing_is_scaled_and_noted(void)
{
    static const struct ppw_counter_plan plan = {
        .count = 3, .counters = { { "a", "count" }, { "b", "count" }, { "c", "count" } }
    };
    const struct ppw_counter_reading readings[] = { { .value = 7, 4000, 4000 },
                                                    { .value = 10, 4000, 1000 },
                                                    { .value = 0, 4000, 0 } };
    ppw_xml *report = ppw_xml_new("hwpcreport");

    ppw_ps_add_counts(report, &plan, "user", readings);

    const ppw_xml *data = report->first;

    g_assert_cmpstr(ppw_xml_get(data, "multiplexed"), ==, "yes");
    g_assert_cmpstr(data->first->text, ==, "7");
    g_assert_cmpstr(ppw_xml_get(data->first, "estimated"), ==, "no");
    g_assert_cmpstr(data->first->next->text, ==, "40");
    g_assert_cmpstr(ppw_xml_get(data->first->next, "estimated"), ==, "yes");
    g_assert_cmpstr(data->last->name, ==, "unavailable");
    ppw_xml_free(report);
}

static void any_bytes_stay_text(void)
{
    static const char bytes[] =
        "a<>&\"']\t\r\n \x01\x80\xa0\xbe\xbf\xc0\xc3\xe0\xed\xef\xf0\xf4\xf8";
    g_autoptr(GRand) chance = g_rand_new_with_seed(7);
    struct ppw_xml_problem problem;

    for (int round = 0; round < 3000; round++) {
        char text[6] = "";

        for (int i = 0; i < 5; i++)
            text[i] = bytes[g_rand_int_range(chance, 0, sizeof bytes - 1)];

        ppw_xml *written = ppw_xml_set(ppw_xml_new("a"), "b", text);

        ppw_xml_set_text(written, text);

        const char *document = ppw_xml_format(written, 0);
        ppw_xml *read = ppw_xml_parse(read_text, &document, &problem);

        g_assert_nonnull(read);
        g_assert_cmpstr(ppw_xml_get(read, "b"), ==, read->text);
        if (g_str_is_ascii(text) && !strchr(text, 1))
            g_assert_cmpstr(read->text, ==, text);
        ppw_xml_free(written);
        ppw_xml_free(read);
    }
}

int main(int argc, char **argv)
{
    g_test_init(&argc, &argv, NULL);
    g_test_add_func("/hwpc/multiplexing", multiplexing_is_scaled_and_noted);
    g_test_add_func("/hwpc/any-bytes", any_bytes_stay_text);
    return g_test_run();
}
