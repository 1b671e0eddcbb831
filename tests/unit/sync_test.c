/* What the views cannot show of the engine: its containers, its progress and cancelling it. */
#include "analyzer/sync/map.h"
#include "analyzer/sync/path.h"
#include "analyzer/sync/piles.h"
#include "format/store/builder.h"

#include <glib/gstdio.h>

#define KEYS 200
#define PILED 10000

static void test_map_is_like_an_array(void)
{
    g_autoptr(GRand) random = g_rand_new_with_seed(1);
    uint32_t values[KEYS] = { 0 };
    struct ppw_map3 map;

    ppw_map3_init(&map);
    for (uint32_t turn = 1; turn < 100000; turn++) {
        uint32_t at = g_rand_int_range(random, 0, KEYS);
        struct ppw_key3 key = { at % 5, at / 5 % 5, at / 25 % 4, 1 + at / 100 };

        if (g_rand_boolean(random)) {
            g_assert_cmpuint(ppw_map3_get(&map, key)->value, ==, values[at]);
            ppw_map3_find(&map, key)->value = values[at] = turn;
        } else {
            g_assert_cmpuint(ppw_map3_take(&map, key), ==, values[at]);
            values[at] = 0;
        }
    }
    ppw_map3_clear(&map);
}

static void test_piles_come_back_from_their_file(void)
{
    g_autoptr(ppw_piles) piles = ppw_piles_new(2, 40000);

    for (int i = 0; i < PILED; i++)
        ppw_piles_push(piles, i % 2, (struct ppw_piled){ i, -i });
    for (int i = PILED; i-- > 0; ppw_piles_pop(piles, i % 2)) {
        g_assert_cmpint(ppw_piles_top(piles, i % 2)->first, ==, i);
        g_assert_cmpint(ppw_piles_top(piles, i % 2)->second, ==, -i);
    }
    g_assert_null(ppw_piles_top(piles, 0));
    g_assert_true(ppw_piles_check(piles, NULL));
}

static ppw_reader *open_long_run(void)
{
    g_autoptr(ppw_writer) writer = ppw_writer_new("long.ppw", true, NULL);
    g_autoptr(ppw_builder) builder = ppw_builder_new(writer, 1000);
    struct ppw_region region = { "call", PPW_CLASS_PEER_SYNC, .file = PPW_NO_ID,
                                 .module = PPW_NO_ID };

    for (uint32_t i = 0; i < 2; i++, region.kind = PPW_REGION_THREAD)
        ppw_builder_add_site(
            builder, &(struct ppw_site){ ppw_builder_add_region(builder, &region), PPW_NO_ID, 0 });
    ppw_builder_add_process(builder, &(struct ppw_process){ "host", "long", 1, PPW_NO_ID,
                                                            PPW_UNKNOWN, .complete = true });
    for (uint32_t i = 0; i < 2; i++) {
        ppw_track *track = ppw_builder_begin_track(
            builder, &(struct ppw_location){ 0, i, i, "thread", .working = true }, 1);

        for (int64_t ns = 0; ns < 100000; ns++)
            ppw_track_add(
                track,
                &(struct ppw_event){ ns, .kind = ns % 2 ? PPW_EVENT_LEAVE : PPW_EVENT_ENTER },
                NULL);
    }

    struct ppw_summary summary = ppw_builder_finish(builder);

    ppw_writer_set_summary(writer, &summary);
    g_assert_true(ppw_writer_commit(writer, NULL));

    ppw_reader *reader = ppw_reader_open("long.ppw", NULL);

    g_unlink("long.ppw");
    return reader;
}

struct watcher {
    double fraction, enough;
    GCancellable *cancellable;
};

static void watch(void *data, double fraction)
{
    struct watcher *watcher = data;

    g_assert_cmpfloat(fraction, >=, watcher->fraction);
    g_assert_cmpfloat(fraction, <=, 1);
    watcher->fraction = fraction;
    if (fraction > watcher->enough)
        g_cancellable_cancel(watcher->cancellable);
}

static void test_progress_rises_until_cancelled(void)
{
    g_autoptr(ppw_reader) reader = open_long_run();

    for (int tenths = 2; tenths <= 10; tenths += 4) {
        g_autoptr(GCancellable) cancellable = g_cancellable_new();
        g_autoptr(GError) error = NULL;
        struct watcher watcher = { 0, tenths / 10.0, cancellable };
        struct ppw_sync_scope scope = PPW_SYNC_SCOPE(reader);

        scope.cancellable = cancellable;
        scope.progress = (struct ppw_progress){ .report = watch, .data = &watcher };

        g_autoptr(GArray) shares = ppw_path_shares(&scope, NULL, &error);

        g_assert_cmpfloat_with_epsilon(watcher.fraction, watcher.enough, 0.1);
        g_assert_cmpint(shares != NULL, ==, tenths == 10);
        g_assert_true(shares || g_error_matches(error, G_IO_ERROR, G_IO_ERROR_CANCELLED));
    }
}

int main(int argc, char **argv)
{
    g_test_init(&argc, &argv, NULL);
    g_test_add_func("/sync/map", test_map_is_like_an_array);
    g_test_add_func("/sync/piles", test_piles_come_back_from_their_file);
    g_test_add_func("/sync/progress", test_progress_rises_until_cancelled);
    return g_test_run();
}
