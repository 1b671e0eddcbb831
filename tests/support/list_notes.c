/* list-notes F.ppw: prints a run's groups, and each event that has arguments, a JSON list a line.
 */
#include "format/store/events.h"

#include <inttypes.h>
#include <stdio.h>

static void print_groups(const struct ppw_records *run)
{
    for (uint32_t id = 1; id < run->group_count; id++) {
        printf("[\"group\", %u", id);
        for (uint32_t i = 0; i < run->groups[id].node_count; i++)
            printf(", %u", run->groups[id].nodes[i]);
        puts("]");
    }
}

/* Each comes with the name of the region that was entered last. */
static void print_events(ppw_reader *reader, uint32_t location, GError **error)
{
    const struct ppw_records *run = ppw_reader_records(reader);
    g_autoptr(ppw_events) events =
        ppw_events_open(reader, location, PPW_TIME_MIN, PPW_TIME_MAX, error);
    const struct ppw_event *batch;
    const char *name = "";

    for (int count; events && (count = ppw_events_next(events, &batch, error)) > 0;)
        for (const struct ppw_event *event = batch; event < batch + count; event++) {
            if (event->kind == PPW_EVENT_ENTER)
                name = run->regions[run->sites[event->site].region].name;
            if (event->kind == PPW_EVENT_ENTER || event->kind <= PPW_EVENT_SAMPLE)
                continue;
            printf("[%u, %u, %" PRId64 ", \"%s\"", event->kind, run->locations[location].node,
                   event->time_ns, name);
            for (unsigned i = 0; i < 6; i++)
                printf(", %" PRIu64, ppw_event_arg(event, i));
            puts("]");
        }
}

int main(int argc, char **argv)
{
    g_autoptr(GError) error = NULL;
    g_autoptr(ppw_reader) reader = ppw_reader_open(argc == 2 ? argv[1] : "", &error);

    if (reader)
        print_groups(ppw_reader_records(reader));
    for (uint32_t i = 0; !error && i < ppw_reader_records(reader)->location_count; i++)
        print_events(reader, i, &error);
    if (error)
        fprintf(stderr, "list-notes: %s\n", error->message);
    return error != NULL;
}
