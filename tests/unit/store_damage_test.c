/* A file that is cut, flipped, foreign or rewritten gives the right answer or a refusal. */
#include "format/store/pages.h"
#include "tests/unit/store_fixture.h"

#include <fcntl.h>
#include <glib/gstdio.h>

static void assert_refused(const char *path, int code, const char *cause)
{
    g_autoptr(GError) error = NULL;
    g_autoptr(ppw_reader) reader = ppw_reader_open(path, &error);

    if (reader)
        g_assert_cmpint(ppw_reader_verify(reader, &error), ==, -1);
    g_assert_error(error, PPW_STORE_ERROR, code);
    g_assert_true(g_str_has_prefix(error->message, path));
    if (!strstr(error->message, cause))
        g_error("'%s' does not say '%s'", error->message, cause);
}

static int open_sample(void)
{
    fixture_write_sample();
    return open(RUN_PATH, O_RDWR);
}

static void test_cut_at_every_length(void)
{
    int fd = open_sample();

    for (off_t size = lseek(fd, 0, SEEK_END); size-- > 0;) {
        g_assert_cmpint(ftruncate(fd, size), ==, 0);
        assert_refused(RUN_PATH, PPW_STORE_ERROR_TRUNCATED, "is truncated");
    }
    close(fd);
}

static void flip(int fd, off_t offset, int bit)
{
    uint8_t byte;

    g_assert_cmpint(pread(fd, &byte, 1, offset), ==, 1);
    byte ^= 1 << bit;
    g_assert_cmpint(pwrite(fd, &byte, 1, offset), ==, 1);
}

/* Every byte of the header, and of each page's end, where its rows lie; a sample of the rest. */
static void test_bit_flips(void)
{
    g_autoptr(GRand) random = g_rand_new_with_seed(1);
    int fd = open_sample();
    off_t size = lseek(fd, 0, SEEK_END);

    for (off_t offset = 0; offset < size; offset++) {
        int bit = g_rand_int_range(random, 0, 8);
        g_autoptr(GError) error = NULL;

        if (offset >= 100 && offset % PPW_PAGE_BYTES < PPW_PAGE_BYTES - 32 &&
            g_rand_int_range(random, 0, 100))
            continue;
        flip(fd, offset, bit);
        g_assert_null(fixture_describe_file(RUN_PATH, &error));
        if (offset >= 100)
            g_assert_error(error, PPW_STORE_ERROR, PPW_STORE_ERROR_DAMAGED);
        flip(fd, offset, bit);
    }
    close(fd);
}

/* Edits a new sample as a crafted file would be: with checksums that match. */
static void rewrite_sample(const char *sql)
{
    int fd = open_sample();
    sqlite3 *db = ppw_pages_create(fd, RUN_PATH, NULL);

    if (sqlite3_exec(db, sql, NULL, NULL, NULL) != SQLITE_OK)
        g_error("%s: %s", sql, sqlite3_errmsg(db));
    g_assert_cmpint(sqlite3_exec(db, "COMMIT", NULL, NULL, NULL), ==, SQLITE_OK);
    sqlite3_close(db);
    close(fd);
}

/* Threads share a large table. The gaps lie at the edges of their shares, and within them. */
static void test_large_table_with_a_gap(void)
{
    static const char *const cases[][2] = {
        { "DELETE FROM paths WHERE id = 19999", "paths lacks row 19999" },
        { "DELETE FROM paths WHERE id = 20000", "paths lacks row 20000" },
        { "DELETE FROM paths WHERE id IN (7000, 33000)", "paths lacks row 7000" },
        { "INSERT INTO paths VALUES (-1, 0, 1)", "paths lacks row 0" },
        { "INSERT INTO paths VALUES (4000000000, 0, 1)", "paths lacks row 40000" },
        { "UPDATE paths SET site = -1 WHERE id = 39999", "paths.site" },
    };

    for (size_t i = 0; i < G_N_ELEMENTS(cases); i++) {
        g_autofree char *sql = g_strconcat(
            "WITH RECURSIVE n(id) AS (SELECT count(*) FROM paths UNION ALL SELECT id + 1 FROM n"
            " WHERE id < 39999) INSERT INTO paths SELECT id, 0, 1 FROM n;",
            cases[i][0], NULL);

        rewrite_sample(sql);
        assert_refused(RUN_PATH, PPW_STORE_ERROR_DAMAGED, cases[i][1]);
    }
}

static void test_rewritten(void)
{
    static const char *const cases[][2] = {
        { "DROP TABLE facts; CREATE VIEW facts AS WITH RECURSIVE n(id) AS"
          " (SELECT 0 UNION ALL SELECT id + 1 FROM n) SELECT id, 'k' key, 'v' value FROM n",
          "facts is missing or redefined" },
        { "CREATE TRIGGER Paths AFTER INSERT ON facts BEGIN SELECT 1; END", "paths is missing" },
        { "ALTER TABLE sites ADD COLUMN more", "sites is missing or redefined" },
        { "DROP INDEX chunks_by_time", "chunks_by_time is missing" },
        { "DELETE FROM summary", "one summary" },
        { "DELETE FROM regions WHERE id = 0", "regions lacks row 0" },
        { "UPDATE regions SET class = 9", "regions.class" },
        { "UPDATE regions SET name = NULL", "regions.name" },
        { "UPDATE regions SET name = 'a' || char(0) || 'b'", "regions.name" },
        { "UPDATE sites SET region = 2", "sites.region" },
        { "UPDATE sites SET file = -1", "sites.file" },
        { "UPDATE paths SET parent = 1", "does not follow its parent" },
        { "UPDATE paths SET parent = NULL", "not a thread" },
        { "UPDATE locations SET start_ns = 99", "ends before it starts" },
        { "UPDATE processes SET ns_per_tick = 1e999", "ns_per_tick" },
        { "UPDATE processes SET ns_per_tick = 1e18", "chunk 0" },
        { "UPDATE node_groups SET nodes = x'00'", "node_groups.nodes" },
        { "UPDATE total_costs SET path = 0", "repeat a path" },
        { "UPDATE costs SET self_ns = 'many'", "costs.self_ns" },
        { "UPDATE costs SET path = 7 WHERE path = 1", "costs.path" },
        { "DELETE FROM costs WHERE path = 0", "lack an ancestor" },
        { "INSERT INTO transfers VALUES (0, 0, 1, 1, 0, 4, 2, 15)", "do not add up" },
        { "INSERT INTO transfers VALUES (0, 0, 1, 1, 0, 4, 2, 31)", "do not add up" },
        { "INSERT INTO transfers VALUES (0, 0, 1, 1, 1, 4, 2, 16)", "do not add up" },
        { "INSERT INTO transfers VALUES (0, 0, 1, 7, 0, 4, 2, 16)", "transfers.path" },
        { "INSERT INTO transfers VALUES (0, 0, 1, 1, 0, 64, 2, 16)", "transfers.size_range" },
        { "INSERT INTO lock_waits VALUES (0, 0, 1, 2, NULL, 1, 5, 5)", "lock_waits.holder" },
        { "UPDATE regions SET visibility = 3", "regions.visibility" },
        { "UPDATE site_maps SET node_groups = x'02000000'", "unknown group" },
        { "UPDATE snapshots SET size = 4000000000", "snapshots.size" },
        { "UPDATE snapshots SET size = 7", "does not inflate" },
        { "DELETE FROM snapshots", "snapshots lacks row 0" },
        { "UPDATE site_maps SET sites = x'09000000'", "unknown site" },
        { "UPDATE site_maps SET sites = x'00000000'", "chunk 0" },
        { "UPDATE chunks SET start_ns = start_ns + 1", "chunk 0" },
        { "UPDATE chunks SET bytes = substr(bytes, 1, 70)", "chunk 0" },
        { "UPDATE chunks SET id = 9 WHERE id = 0", "is invalid" },
        { "UPDATE chunks SET location = 2 WHERE location = 1", "unknown location" },
    };

    for (size_t i = 0; i < G_N_ELEMENTS(cases); i++) {
        rewrite_sample(cases[i][0]);
        assert_refused(RUN_PATH, PPW_STORE_ERROR_DAMAGED, cases[i][1]);
    }
}

static void test_unknown_table(void)
{
    g_autofree char *before = NULL, *after = NULL;
    int fd;

    fixture_write_sample();
    before = fixture_describe_file(RUN_PATH, NULL);
    rewrite_sample("CREATE TABLE later AS SELECT zeroblob(9000) AS bytes");
    after = fixture_describe_file(RUN_PATH, NULL);
    g_assert_nonnull(after);
    g_assert_cmpstr(before, ==, after);

    fd = open(RUN_PATH, O_RDWR);
    flip(fd, lseek(fd, 0, SEEK_END) - 100, 0);
    close(fd);
    assert_refused(RUN_PATH, PPW_STORE_ERROR_DAMAGED, "does not match its checksum");
}

static void test_too_new(void)
{
    int fd = open_sample();

    /* Nothing else about a later version can be assumed, its checksums and length included. */
    flip(fd, 63, 1);
    g_assert_cmpint(ftruncate(fd, 200), ==, 0);
    close(fd);
    assert_refused(RUN_PATH, PPW_STORE_ERROR_TOO_NEW, "format version 3");
}

static void test_foreign_and_missing(void)
{
    sqlite3 *db;

    g_unlink(RUN_PATH);
    assert_refused(RUN_PATH, PPW_STORE_ERROR_MISSING, "is missing");
    sqlite3_open(RUN_PATH, &db);
    sqlite3_exec(db, "PRAGMA user_version = 9; CREATE TABLE facts (a)", NULL, NULL, NULL);
    sqlite3_close(db);
    assert_refused(RUN_PATH, PPW_STORE_ERROR_FOREIGN, "another application's");
    g_file_set_contents(RUN_PATH, "hi\n", -1, NULL);
    assert_refused(RUN_PATH, PPW_STORE_ERROR_FOREIGN, "not an SQLite database");
    assert_refused(".", PPW_STORE_ERROR_FOREIGN, "a folder");
    g_assert_cmpint(mkfifo("pipe", 0600), ==, 0);
    assert_refused("pipe", PPW_STORE_ERROR_FOREIGN, "a pipe");
    g_unlink("pipe");
}

int main(int argc, char **argv)
{
    g_test_init(&argc, &argv, NULL);
    g_test_add_func("/damage/cut-at-every-length", test_cut_at_every_length);
    g_test_add_func("/damage/bit-flips", test_bit_flips);
    g_test_add_func("/damage/rewritten", test_rewritten);
    g_test_add_func("/damage/large-table-with-a-gap", test_large_table_with_a_gap);
    g_test_add_func("/damage/unknown-table", test_unknown_table);
    g_test_add_func("/damage/too-new", test_too_new);
    g_test_add_func("/damage/foreign-and-missing", test_foreign_and_missing);
    return fixture_run_tests();
}
