/* The texts that probes parse: users' requests, and the kernel's descriptions of tracepoints. */
#include "format/request/request.h"
#include "record/agent/probes/tracepoint_format.h"

#include <string.h>

#define SEED 8
#define ROUNDS 5000

static const char format[] = "name: sample\nID: 77\nformat:\n"
                             "\tfield:unsigned short common_type;\toffset:0;\tsize:2;\tsigned:0;\n"
                             "\tfield:short level;\toffset:2;\tsize:2;\tsigned:1;\n"
                             "\tfield:char comm[4];\toffset:4;\tsize:4;\tsigned:0;\n"
                             "\tfield:const void * at;\toffset:8;\tsize:8;\tsigned:0;\n"
                             "\tfield:__data_loc char[] path;\toffset:16;\tsize:4;\tsigned:0;\n"
                             "\tfield:__rel_loc char[] tail;\toffset:20;\tsize:4;\tsigned:0;\n"
                             "\tfield:__u8 address[4];\toffset:24;\tsize:4;\tsigned:0;\n"
                             "\nprint fmt: \"level=%d\", REC->level\n";

static const struct {
    uint16_t type;
    int16_t level;
    char comm[4];
    uint64_t at;
    uint32_t path, tail;
    uint8_t address[4];
    char texts[12];
} record = { 77,           -3,          { 'f', 'u', 'l', 'l' }, 0xbeef,
             5 << 16 | 28, 2 << 16 | 9, { 10, 0, 0, 255 },      "/bin\0z" };

static void test_fields_are_decoded_by_their_description(void)
{
    g_autofree char *text = g_strdup(format);
    struct ppw_tracepoint *tracepoint = ppw_tracepoint_parse("a:sample", text);
    static struct ppw_tracepoint_values values;
    const struct ppw_probe_field *fields = values.fields;

    g_assert_cmpuint(tracepoint->id, ==, 77);
    g_assert_cmpuint(
        ppw_tracepoint_decode(tracepoint, (const uint8_t *)&record, sizeof record, &values), ==, 6);
    g_assert_cmpstr(fields[0].name, ==, "level");
    g_assert_cmpint((int64_t)fields[0].number, ==, -3);
    g_assert_cmpstr(fields[1].text, ==, "full");
    g_assert_true(fields[2].type == PPW_PROBE_ADDRESS && fields[2].number == 0xbeef);
    g_assert_cmpstr(fields[3].text, ==, "/bin");
    g_assert_cmpstr(fields[4].text, ==, "z");
    g_assert_cmpstr(fields[5].name, ==, "address");
    g_assert_cmpstr(fields[5].text, ==, "0a0000ff");
    g_assert_cmpuint(ppw_tracepoint_decode(tracepoint, (const uint8_t *)&record, 28, &values), ==,
                     4);
    ppw_tracepoint_free(tracepoint);
}

static void test_a_spoilt_description_stays_within_its_record(void)
{
    g_autoptr(GRand) random = g_rand_new_with_seed(SEED);
    g_autofree uint8_t *bytes = g_memdup2(&record, sizeof record);
    static struct ppw_tracepoint_values values;

    for (int round = 0; round < ROUNDS; round++) {
        g_autofree char *text = g_strdup(format);

        for (int i = 0; i < 4; i++)
            text[g_rand_int_range(random, 20, sizeof format - 1)] =
                "0189[];: -\n"[g_rand_int_range(random, 0, 11)];
        bytes[g_rand_int_range(random, 0, sizeof record)] = (uint8_t)g_rand_int(random);

        struct ppw_tracepoint *tracepoint = ppw_tracepoint_parse("a:sample", text);
        uint32_t count = ppw_tracepoint_decode(tracepoint, bytes, sizeof record, &values);

        for (uint32_t i = 0; i < count; i++)
            if (values.fields[i].type == PPW_PROBE_TEXT)
                g_assert_cmpuint(strlen(values.fields[i].text), <=, 2 * sizeof record);
        ppw_tracepoint_free(tracepoint);
    }
}

static void test_a_request_reads_back_as_it_was_written(void)
{
    static const char *const pieces[] = { " ",  " ", "a",  "B", "=", " x=", "/",           "'",
                                          "\"", "#", "\\", "é", ",", "\t",  " period=25ms" };
    g_autoptr(GRand) random = g_rand_new_with_seed(SEED);
    unsigned accepted = 0;

    for (int round = 0; round < ROUNDS; round++) {
        g_autoptr(GString) text = g_string_new(NULL);

        for (int i = g_rand_int_range(random, 1, 9); i; i--)
            g_string_append(text, pieces[g_rand_int_range(random, 0, G_N_ELEMENTS(pieces))]);

        g_autoptr(ppw_request) first = ppw_request_parse(text->str, NULL);
        g_autofree char *written = first ? ppw_request_text(first) : NULL;
        g_autoptr(ppw_request) second = first ? ppw_request_parse(written, NULL) : NULL;

        if (!first)
            continue;
        accepted++;
        g_assert_nonnull(second);
        g_assert_cmpstr(second->name, ==, first->name);
        g_assert_cmpuint(second->period_ns, ==, first->period_ns);
        g_assert_cmpuint(second->options->len, ==, first->options->len);
        for (unsigned i = 0; i < first->options->len; i++)
            g_assert_cmpstr(second->options->pdata[i], ==, first->options->pdata[i]);
    }
    g_assert_cmpuint(accepted, >, ROUNDS / 10);
}

int main(int argc, char **argv)
{
    g_test_init(&argc, &argv, NULL);
    g_test_add_func("/tracepoint/fields", test_fields_are_decoded_by_their_description);
    g_test_add_func("/tracepoint/spoilt", test_a_spoilt_description_stays_within_its_record);
    g_test_add_func("/request/round-trip", test_a_request_reads_back_as_it_was_written);
    return g_test_run();
}
