/* Targets for a trace: any bytes as its columns, and any events that the format allows. */
#include "tests/fuzz/fuzz.h"

#include "format/store/builder.h"
#include "format/wire/chunk_read.h"
#include "format/wire/outline.h"
#include "format/wire/spool.h"

#include <libdeflate.h>

#define LOCATIONS 4
#define SITES (2 * PPW_CLASS_COUNT)
#define ROOT_SITE SITES
#define CHUNK_EVENTS 24
#define MOST_ARGS 8
#define CHUNK_TICKS 100000

/* Two ranks of two threads. */
static ppw_builder *define(ppw_writer *writer)
{
    ppw_builder *builder = ppw_builder_new(writer, CHUNK_EVENTS);

    for (uint32_t id = 0; id <= ROOT_SITE; id++) {
        enum ppw_region_class class = id < PPW_CLASS_COUNT ? id : PPW_CLASS_COMPUTE;
        char name[] = { (char)('a' + id), '\0' };

        ppw_builder_add_region(builder,
                               &(struct ppw_region){ .name = name,
                                                     .class = class,
                                                     .kind = id == ROOT_SITE ? PPW_REGION_THREAD
                                                             : class         ? PPW_REGION_OPERATION
                                                                     : id % PPW_REGION_THREAD,
                                                     .file = PPW_NO_ID,
                                                     .module = PPW_NO_ID });
        ppw_builder_add_site(builder, &(struct ppw_site){ id, PPW_NO_ID, 0 });
    }
    ppw_builder_add_counter(builder, &(struct ppw_counter){ .name = "sum", .unit = "" });
    ppw_builder_add_counter(builder,
                            &(struct ppw_counter){ .name = "level", .unit = "", .is_level = true });
    ppw_writer_add_group(writer, &(struct ppw_group){ "swapped", (uint32_t[]){ 1, 0 }, 2 });
    for (int rank = 0; rank < 2; rank++)
        ppw_builder_add_process(builder,
                                &(struct ppw_process){ "host", "command", .parent = PPW_NO_ID,
                                                       .rank = rank, .complete = true });
    return builder;
}

static ppw_track *begin_track(ppw_builder *builder, uint32_t id)
{
    return ppw_builder_begin_track(
        builder, &(struct ppw_location){ id / 2, id % 2, id / 2, "", .working = true }, ROOT_SITE);
}

static void use(ppw_writer *writer, ppw_builder *builder, uint32_t choice)
{
    struct ppw_summary summary = ppw_builder_finish(builder);

    ppw_writer_set_summary(writer, &summary);

    g_autoptr(ppw_reader) reader =
        ppw_writer_commit(writer, NULL) ? ppw_reader_open("run.ppw", NULL) : NULL;

    if (reader)
        fuzz_use_run(reader, choice);
}

/* The builder trusts its caller with sites. */
static void keep_sites_in_range(uint8_t kind, uint64_t *args)
{
    unsigned first = kind == PPW_EVENT_SAMPLE           ? 2
                     : kind == PPW_EVENT_COUNTER        ? PPW_READING_SITES
                     : kind == PPW_EVENT_COUNTER_SAMPLE ? PPW_COUNTER_SAMPLE_SITES
                     : kind == PPW_EVENT_INHERIT || kind <= PPW_EVENT_MARK ? 0
                                                                           : MOST_ARGS;

    for (unsigned i = first; i < MOST_ARGS; i++)
        args[i] %= SITES;
}

void fuzz_events(struct fuzz_input input)
{
    uint32_t choice = fuzz_choice(&input);
    g_autoptr(ppw_writer) writer = ppw_writer_new("run.ppw", true, NULL);
    g_autoptr(ppw_builder) builder = define(writer);
    ppw_track *tracks[LOCATIONS];
    int64_t now_ns = 0;

    for (uint32_t id = 0; id < LOCATIONS; id++)
        tracks[id] = begin_track(builder, id);
    while (input.left) {
        uint8_t head = fuzz_byte(&input), kind = head / LOCATIONS;
        uint64_t args[MOST_ARGS] = { 0 };
        struct ppw_event event = { .kind = kind > PPW_EVENT_INHERIT ? PPW_EVENT_ENTER : kind,
                                   .site = kind % SITES,
                                   .args = args };

        event.time_ns = now_ns += fuzz_number(&input) & (PPW_BUILDER_MAX_NS - 1) >> 12;
        if (event.kind > PPW_EVENT_SUSPEND && event.kind != PPW_EVENT_ENTER)
            event.arg_count = fuzz_byte(&input) % (MOST_ARGS + 1);
        for (unsigned i = 0; i < event.arg_count; i++)
            args[i] = fuzz_number(&input);
        keep_sites_in_range(event.kind, args);
        ppw_track_add(tracks[head % LOCATIONS], &event, NULL);
    }
    use(writer, builder, choice);
}

/* Sound checksums around columns that may hold anything, and perhaps a head that lies. */
static void add_chunk(ppw_writer *writer, uint32_t location, uint64_t start,
                      struct fuzz_input *input)
{
    static struct ppw_deflater deflater;
    struct ppw_chunk_raw raw = { start, start + CHUNK_TICKS, .depth = fuzz_number(input) };
    uint8_t sealed[PPW_CHUNK_BOUND(PPW_CHUNK_COLUMNS * UINT8_MAX)];

    for (int i = 0; i < PPW_CHUNK_COLUMNS; i++) {
        struct fuzz_input column = fuzz_piece(input);

        raw.columns[i].bytes = column.at;
        raw.columns[i].size = column.left;
    }
    raw.events =
        ppw_spool_count_ops(raw.columns[PPW_CHUNK_OPS].bytes, raw.columns[PPW_CHUNK_OPS].size);

    size_t size = ppw_chunk_seal(&raw, &deflater, sealed), place = fuzz_byte(input) % size;

    sealed[place] ^= fuzz_byte(input);

    uint32_t checksum = GUINT32_TO_LE(libdeflate_crc32(0, sealed + 8, size - 8));

    memcpy(sealed + 4, &checksum, sizeof checksum);
    ppw_writer_add_chunk(writer, location, sealed, size);
}

void fuzz_chunks(struct fuzz_input input)
{
    uint32_t choice = fuzz_choice(&input);
    g_autoptr(ppw_writer) writer = ppw_writer_new("run.ppw", true, NULL);
    g_autoptr(ppw_builder) builder = define(writer);
    ppw_track *tracks[LOCATIONS];
    uint64_t start = 0;

    for (uint32_t id = 0; id < LOCATIONS; id++)
        tracks[id] = begin_track(builder, id);
    for (; input.left; start += CHUNK_TICKS)
        add_chunk(writer, fuzz_byte(&input) % LOCATIONS, start, &input);
    for (uint32_t id = 0; id < LOCATIONS; id++)
        ppw_track_end(tracks[id], (int64_t)start);
    use(writer, builder, choice);
}
