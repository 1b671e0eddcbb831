/* What a writer is given comes back from a reader, and a file appears whole or not at all. */
#include "format/store/cost_order.h"
#include "format/store/id_map.h"
#include "format/wire/chunk.h"
#include "tests/unit/store_fixture.h"

#include <glib/gstdio.h>
#include <signal.h>
#include <sys/resource.h>

static void test_round_trip(void)
{
    g_autofree char *text = NULL;

    fixture_write_sample();
    text = fixture_describe_file(RUN_PATH, NULL);
    g_assert_cmpstr(text, ==,
                    "summary 44 8 0 1 1\n"
                    "fact program caf\xe9'); --\n"
                    "notice lost Some were lost.\n"
                    "module /bin/a none\n"
                    "file /a.c 1\nfile /b.h 0\n"
                    "region <thread> 0 4 -1 0 -1 0 0\n"
                    "region save 6 0 0 3 0 ffffffffffffffff 1\n"
                    "site 0 -1 0\nsite 1 0 9\n"
                    "path -1 0\npath 0 1\n"
                    "process host ./a -n 2 77 -1 5 0 44 1\n"
                    "location 0 0 0 worker 0 40 -1 4 0 0\n"
                    "location 0 1 1 worker 0 44 -1 4 0 0\n"
                    "group all\ngroup odd 1 3\n"
                    "counter cycles count\n"
                    "line 1 0 4 2 500\n"
                    "cost 0 42 84 84 40 44 2 0 0\ncost 1 42 42 42 10 11 4 0 0\n"
                    "source int a;\r\n"
                    "cost 0 20 40 40 40 40 1 0 0\ncost 1 20 20 20 10 10 2 0 0\n"
                    "event 10 31 1\nevent 20 0 1\nevent 30 31 1\nevent 40 0 1\n"
                    "cost 0 22 44 44 44 44 1 0 0\ncost 1 22 22 22 11 11 2 0 0\n"
                    "event 11 31 1\nevent 22 0 1\nevent 33 31 1\nevent 44 0 1\n");
}

static void test_snapshots(void)
{
    static const char *const texts[] = { "a\0b", "a\0c", "a\0b", "" };
    ppw_writer *writer = fixture_writer();
    g_autoptr(ppw_reader) reader = NULL;
    const struct ppw_file *files;

    for (int i = 0; i < 4; i++)
        ppw_writer_set_snapshot(writer, ppw_writer_add_file(writer, "x"), texts[i], i < 3 ? 3 : 0);
    reader = fixture_commit(writer);
    files = ppw_reader_records(reader)->files;
    g_assert_cmpuint(files[0].snapshot, ==, files[2].snapshot);
    for (int i = 0; i < 4; i++) {
        g_autoptr(GBytes) text = ppw_reader_load_snapshot(reader, i, NULL);
        int size = i < 3 ? 3 : 0;

        g_assert_cmpmem(g_bytes_get_data(text, NULL), g_bytes_get_size(text) + 1, texts[i],
                        size + 1);
    }
}

static void test_events_name_the_runs_groups(void)
{
    static struct ppw_deflater deflater;
    static uint8_t sealed[PPW_CHUNK_BOUND(64)];
    static const uint8_t ops[] = { PPW_EVENT_TRANSFER, PPW_EVENT_COLLECTIVE, PPW_EVENT_FORK },
                         times[] = { 0, 0, 0 }, args[] = { 8, 1, 1, 1, 1, 4, 2, 2, 4, 1, 1 };
    const struct ppw_chunk_raw raw = {
        .events = 3,
        .columns = { { ops, sizeof ops }, { times, sizeof times }, { args, sizeof args } }
    };
    const struct ppw_process process = {
        .parent = PPW_NO_ID, .ns_per_tick = 1, .groups = (uint32_t[]){ 0, 2, 1 }, .group_count = 3
    };
    ppw_writer *writer = fixture_writer();
    g_autofree char *text = NULL;

    ppw_writer_add_group(writer, &(struct ppw_group){ .name = "one" });
    ppw_writer_add_group(writer, &(struct ppw_group){ .name = "two" });
    ppw_writer_add_process(writer, &process);
    ppw_writer_add_location(writer, &(struct ppw_location){ 0 });
    ppw_writer_add_chunk(writer, 0, sealed, ppw_chunk_seal(&raw, &deflater, sealed));
    ppw_reader_close(fixture_commit(writer));
    text = fixture_describe_file(RUN_PATH, NULL);
    g_assert_true(
        g_str_has_suffix(text, "event 0 6 -1 1 1 1 2\nevent 0 7 -1 2 1\nevent 0 8 -1 1 1\n"));
}

static bool write_empty_run(const char *path, bool replace, GError **error)
{
    g_autoptr(ppw_writer) writer = ppw_writer_new(path, replace, error);

    if (!writer)
        return false;
    ppw_writer_set_summary(writer, &(struct ppw_summary){ .nodes = 7 });
    return ppw_writer_commit(writer, error);
}

static void put_earlier_file(void)
{
    g_assert_true(g_file_set_contents(RUN_PATH, "earlier", -1, NULL));
}

static void assert_earlier_file_kept(void)
{
    g_autofree char *text = NULL;

    g_file_get_contents(RUN_PATH, &text, NULL, NULL);
    g_assert_cmpstr(text, ==, "earlier");
}

static void test_odd_names_and_umask(void)
{
    g_autofree char *longest = g_strnfill(255, 'n');
    const char *names[] = { "a?mode=ro#b%41.ppw", "file:x", ":memory:", "\xff \n", longest };
    mode_t mask = umask(027);

    for (size_t i = 0; i < G_N_ELEMENTS(names); i++) {
        g_autoptr(ppw_reader) reader = NULL;
        GStatBuf status;

        g_assert_true(write_empty_run(names[i], false, NULL));
        g_assert_cmpint(g_stat(names[i], &status), ==, 0);
        g_assert_cmpuint(status.st_mode & 0777, ==, 0640);
        g_assert_nonnull(reader = ppw_reader_open(names[i], NULL));
        g_assert_cmpuint(ppw_reader_records(reader)->summary.nodes, ==, 7);
        g_unlink(names[i]);
    }
    umask(mask);
}

static void test_no_replace(void)
{
    g_autoptr(GError) late = NULL, early = NULL;
    g_autoptr(ppw_writer) writer = NULL;

    g_unlink(RUN_PATH);
    writer = ppw_writer_new(RUN_PATH, false, NULL);
    ppw_writer_set_summary(writer, &(struct ppw_summary){ 0 });
    put_earlier_file();
    g_assert_false(ppw_writer_commit(writer, &late));
    g_assert_error(late, G_FILE_ERROR, G_FILE_ERROR_EXIST);
    g_assert_false(write_empty_run(RUN_PATH, false, &early));
    g_assert_error(early, G_FILE_ERROR, G_FILE_ERROR_EXIST);
    assert_earlier_file_kept();
}

static void test_replace_spares_links_and_pipes(void)
{
    g_autoptr(ppw_reader) reader = NULL;
    g_autoptr(GError) error = NULL;

    put_earlier_file();
    g_assert_cmpint(symlink(RUN_PATH, "link"), ==, 0);
    g_assert_true(write_empty_run("link", true, NULL));
    g_assert_true(g_file_test("link", G_FILE_TEST_IS_SYMLINK));
    g_assert_nonnull(reader = ppw_reader_open(RUN_PATH, NULL));
    g_assert_cmpint(mkfifo("pipe", 0600), ==, 0);
    g_assert_false(write_empty_run("pipe", true, &error));
    g_assert_error(error, G_FILE_ERROR, G_FILE_ERROR_INVAL);
    g_unlink("link");
    g_unlink("pipe");
}

static void test_abandoned(void)
{
    put_earlier_file();
    ppw_writer_free(fixture_writer());
    assert_earlier_file_kept();
}

/* The size limit fails each page's write in turn, as a disk that fills would. */
static void test_every_failed_write(void)
{
    struct rlimit usual, tight;
    int failures = 0;

    getrlimit(RLIMIT_FSIZE, &usual);
    signal(SIGXFSZ, SIG_IGN);
    put_earlier_file();
    for (tight = usual, tight.rlim_cur = 100;; tight.rlim_cur += 4096, failures++) {
        g_autoptr(GError) error = NULL;
        bool written;

        setrlimit(RLIMIT_FSIZE, &tight);
        written = write_empty_run(RUN_PATH, true, &error);
        setrlimit(RLIMIT_FSIZE, &usual);
        if (written)
            break;
        g_assert_cmpstr(error->message, ==, "run.ppw cannot be written: File too large");
        assert_earlier_file_kept();
    }
    g_assert_cmpint(failures, >, 10);
}

static const char *make_mistake(ppw_writer *writer, int mistake)
{
    struct ppw_cost costs[] = { { .path = 0 }, { .path = 0 } };

    ppw_writer_add_process(writer, &(struct ppw_process){ .parent = PPW_NO_ID });
    ppw_writer_add_location(writer, &(struct ppw_location){ 0 });
    switch (mistake) {
    case 0:
        ppw_writer_add_site(writer, &(struct ppw_site){ FIXTURE_SITES, PPW_NO_ID, 0 });
        return "sites.region names a row that regions lacks";
    case 1:
        costs[0].self_ns = -5;
        ppw_writer_add_costs(writer, 0, costs, 1);
        return "costs.self_ns is out of range";
    case 2:
        ppw_writer_add_costs(writer, 0, costs, 2);
        return "repeat a path";
    case 3:
        costs[0].path = ppw_writer_add_path(writer, &(struct ppw_path){ 0, 1 });
        ppw_writer_add_costs(writer, 0, costs, 1);
        return "lack an ancestor";
    case 4:
        ppw_writer_add_chunk(writer, 0, (const uint8_t *)"short", 5);
        return "malformed";
    case 5:
        ppw_writer_add_costs(writer, 1, costs, 1);
        return "locations has no id 1";
    default:
        return NULL;
    }
}

static void test_invalid_records(void)
{
    put_earlier_file();
    for (int mistake = 0;; mistake++) {
        g_autoptr(ppw_writer) writer = fixture_writer();
        const char *cause = make_mistake(writer, mistake);
        g_autoptr(GError) error = NULL;

        if (!cause)
            break;
        ppw_writer_add_fact(writer, &(struct ppw_fact){ "still", "harmless" });
        g_assert_false(ppw_writer_commit(writer, &error));
        g_assert_error(error, PPW_STORE_ERROR, PPW_STORE_ERROR_INVALID);
        g_assert_nonnull(strstr(error->message, cause));
        assert_earlier_file_kept();
    }
}

static void test_id_map_numbers_each_pair_once(void)
{
    g_autoptr(GHashTable) known = g_hash_table_new(NULL, NULL);
    g_autoptr(GRand) random = g_rand_new_with_seed(1);
    g_auto(ppw_id_map) map = { 0 };

    for (int i = 0; i < 30000; i++) {
        /* A few parents have most of the children. */
        uint32_t first = (uint32_t)g_rand_int_range(random, -1, i % 2 ? 2 : 3000);
        uint32_t second = (uint32_t)g_rand_int_range(random, 0, i % 2 ? 3000 : 3);
        void *key = GUINT_TO_POINTER(first << 16 | second), *id;
        uint32_t next = g_hash_table_size(known);

        if (!g_hash_table_lookup_extended(known, key, NULL, &id))
            g_hash_table_insert(known, key, id = GUINT_TO_POINTER(next));
        g_assert_cmpuint(ppw_id_map_add(&map, first, second, next), ==, GPOINTER_TO_UINT(id));
    }
}

static void test_costs_are_found_among_any_paths(void)
{
    for (unsigned present = 1; present < 1 << 8; present++) {
        g_autoptr(GArray) costs = g_array_new(false, false, sizeof(struct ppw_cost));

        for (uint32_t path = 8; path-- > 0;)
            if (present >> path & 1)
                g_array_append_vals(costs, &(struct ppw_cost){ .path = path }, 1);
        ppw_costs_sort(costs);
        for (uint32_t path = 0; path < 9; path++) {
            const struct ppw_cost *found = ppw_costs_find(costs, costs->len - 1, path);

            g_assert_cmpuint(found ? found->path : PPW_NO_ID, ==,
                             present >> path & 1 ? path : PPW_NO_ID);
        }
    }
}

int main(int argc, char **argv)
{
    g_test_init(&argc, &argv, NULL);
    g_test_add_func("/store/round-trip", test_round_trip);
    g_test_add_func("/store/snapshots", test_snapshots);
    g_test_add_func("/store/odd-names-and-umask", test_odd_names_and_umask);
    g_test_add_func("/store/no-replace", test_no_replace);
    g_test_add_func("/store/replace-spares-links-and-pipes", test_replace_spares_links_and_pipes);
    g_test_add_func("/store/abandoned", test_abandoned);
    g_test_add_func("/store/every-failed-write", test_every_failed_write);
    g_test_add_func("/store/invalid-records", test_invalid_records);
    g_test_add_func("/store/events-name-the-runs-groups", test_events_name_the_runs_groups);
    g_test_add_func("/store/id-map", test_id_map_numbers_each_pair_once);
    g_test_add_func("/store/cost-order", test_costs_are_found_among_any_paths);
    return fixture_run_tests();
}
