/* replay F.ppw: visits every event on one thread, and prints their number and a checksum. */
#include "format/store/events.h"

#include <inttypes.h>
#include <stdio.h>

int main(int argc, char **argv)
{
    if (argc != 2)
        return 2;

    g_autoptr(GError) error = NULL;
    g_autoptr(ppw_reader) reader = ppw_reader_open(argv[1], &error);
    uint64_t total = 0, checksum = 0;

    for (uint32_t i = 0; !error && i < ppw_reader_records(reader)->location_count; i++) {
        g_autoptr(ppw_events) events =
            ppw_events_open(reader, i, PPW_TIME_MIN, PPW_TIME_MAX, &error);
        const struct ppw_event *batch;

        for (int count; events && (count = ppw_events_next(events, &batch, &error)) > 0;) {
            total += count;
            for (const struct ppw_event *event = batch; event < batch + count; event++)
                checksum += event->time_ns ^ event->site ^ event->kind;
        }
    }
    if (error) {
        fprintf(stderr, "replay: %s\n", error->message);
        return 1;
    }
    printf("%" PRIu64 " %" PRIx64 "\n", total, checksum);
    return 0;
}
