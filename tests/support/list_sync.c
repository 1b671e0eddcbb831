/* list-sync F.ppw LIMIT [FROM TO]...: what the engine finds, as lines of JSON. First come the whole
 * run's lengths and its path in LIMIT segments; then each window, without and with an index. */
#include "analyzer/sync/path.h"

#include <inttypes.h>
#include <stdio.h>
#include <stdlib.h>

#define N "%" PRId64

static void print_dependency(void *data, const struct ppw_dependency *each)
{
    (void)data;
    printf("[\"%s\",%u," N "," N ",%u," N "," N "]\n", ppw_dependency_names[each->kind].id,
           each->waiter.location, each->start_ns, each->waiter.time_ns, each->cause.location,
           each->cause.time_ns, each->wait_ns);
}

static void print_call(void *data, const struct ppw_sync_call *call)
{
    (void)data;
    printf("[\"call\",%u," N "," N "," N "]\n", call->location, call->start_ns, call->end_ns,
           call->wait_ns);
}

static bool print_path(const struct ppw_sync_scope *scope, uint32_t limit, GError **error)
{
    g_autoptr(GArray) path = ppw_path_segments(scope, PPW_NO_ID, limit, NULL, error);

    for (unsigned i = 0; path && i < path->len; i++) {
        const struct ppw_path_segment *segment = &g_array_index(path, struct ppw_path_segment, i);

        printf("[\"segment\",%u," N "," N ",%d]\n", segment->location, segment->from_ns,
               segment->to_ns, segment->merged);
    }
    return path;
}

static bool print_window(const struct ppw_sync_scope *scope, GError **error)
{
    puts("[\"part\"]");
    return ppw_sync_sweep(
               scope,
               &(struct ppw_sync_visitor){ .dependency = print_dependency, .call = print_call },
               NULL, error) &&
           print_path(scope, UINT32_MAX, error);
}

static bool print_all(ppw_reader *reader, char **numbers, GError **error)
{
    struct ppw_sync_scope scope = PPW_SYNC_SCOPE(reader);
    g_autoptr(ppw_sync_index) index = ppw_sync_index_new(&scope, error);
    struct ppw_ideal_run run;

    if (!index || !ppw_sync_ideal_run(&scope, &run, NULL, error))
        return false;
    printf("[\"part\"]\n[\"lengths\"," N "," N "]\n", run.actual_ns, run.ideal_ns);

    bool is_done = print_path(&scope, strtoul(*numbers++, NULL, 10), error);

    for (; is_done && *numbers; numbers += 2) {
        scope.from_ns = strtoll(numbers[0], NULL, 10);
        scope.to_ns = strtoll(numbers[1], NULL, 10);
        scope.index = NULL;
        is_done = print_window(&scope, error);
        scope.index = index;
        is_done = is_done && print_window(&scope, error);
    }
    return is_done;
}

int main(int argc, char **argv)
{
    if (argc < 3 || argc % 2 == 0)
        return 2;

    g_autoptr(GError) error = NULL;
    g_autoptr(ppw_reader) reader = ppw_reader_open(argv[1], &error);

    if (reader && print_all(reader, argv + 2, &error))
        return 0;
    fprintf(stderr, "list-sync: %s\n", error->message);
    return 1;
}
