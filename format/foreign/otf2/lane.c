/* Turns one location's records into events, and keeps its stack in balance. */
#include "format/foreign/otf2/ahead.h"
#include "format/foreign/otf2/reading.h"

#define NEVER INT64_MAX

int64_t ppw_otf2_ns(const struct ppw_otf2_reading *run, uint64_t ticks)
{
    unsigned __int128 scaled = (unsigned __int128)(ticks - run->origin_ticks) * run->ns_a_tick;

    if (G_UNLIKELY(ticks < run->origin_ticks))
        return -1;
    return (int64_t)MIN(((scaled >> (run->shift - 1)) + 1) >> 1, PPW_MAX_TIME_NS);
}

void ppw_otf2_skip(struct ppw_otf2_reading *run, const char *what)
{
    ppw_otf2_keep_number(run->skips, (uintptr_t)what,
                         ppw_otf2_find_number(run->skips, (uintptr_t)what) + 1);
}

static inline void add(struct ppw_otf2_lane *lane, const struct ppw_event *event)
{
    lane->event_ns = event->time_ns;
    if (G_LIKELY(!lane->run->error))
        ppw_track_add(lane->track, event, &lane->run->error);
}

void ppw_otf2_emit(struct ppw_otf2_lane *lane, enum ppw_event_kind kind, const uint64_t *args,
                   size_t count, const char *text)
{
    add(lane, &(struct ppw_event){ lane->now_ns, PPW_NO_ID, count, kind, false, args, text });
}

inline void ppw_otf2_push(struct ppw_otf2_lane *lane, struct ppw_otf2_callee *callee, uint32_t site,
                          enum ppw_event_kind how)
{
    if (G_UNLIKELY(lane->depth == lane->room)) {
        lane->room = 2 * lane->room + 16;
        lane->stack = g_renew(struct ppw_otf2_frame, lane->stack, lane->room);
    }
    lane->stack[lane->depth++] = (struct ppw_otf2_frame){ callee, site, false, lane->now_ns };
    callee->open++;
    if (how == PPW_EVENT_ENTER)
        add(lane, &(struct ppw_event){ lane->now_ns, site, .kind = PPW_EVENT_ENTER });
    else
        PPW_OTF2_EMIT(lane, PPW_EVENT_RESUME, site);
}

inline void ppw_otf2_pop(struct ppw_otf2_lane *lane, enum ppw_event_kind how)
{
    lane->stack[--lane->depth].callee->open--;
    add(lane, &(struct ppw_event){ lane->now_ns, .kind = how });
}

void ppw_otf2_fill(struct ppw_otf2_lane *lane, const char *name, enum ppw_region_class class,
                   int64_t from_ns)
{
    int64_t to_ns = lane->now_ns;

    if (MAX(from_ns, lane->event_ns) >= to_ns)
        return;

    struct ppw_otf2_callee *callee =
        ppw_otf2_named_callee(lane->run, name, class, PPW_REGION_OPERATION);

    lane->now_ns = MAX(from_ns, lane->event_ns);
    ppw_otf2_push(lane, callee, ppw_otf2_site(lane->run, callee, 0), PPW_EVENT_RESUME);
    lane->now_ns = to_ns;
    ppw_otf2_pop(lane, PPW_EVENT_LEAVE);
}

static inline void enter(struct ppw_otf2_lane *lane, ppw_otf2_record *record,
                         struct ppw_otf2_callee *callee, uint32_t site)
{
    ppw_otf2_push(lane, callee, site, record->variant ? PPW_EVENT_RESUME : PPW_EVENT_ENTER);
    if (G_UNLIKELY(callee->deed))
        ppw_otf2_after_enter(lane, record);
}

/* A region that is left takes those inside it along, as after a longjmp. */
static inline void leave(struct ppw_otf2_lane *lane, ppw_otf2_record *record,
                         const struct ppw_otf2_callee *callee)
{
    if (G_UNLIKELY(!lane->depth || !callee->open)) {
        ppw_otf2_skip(lane->run, "exits from regions that were not open");
        return;
    }
    if (G_UNLIKELY(record->variant >= PPW_OTF2_STILL_OPEN))
        return;
    while (G_UNLIKELY(lane->stack[lane->depth - 1].callee != callee)) {
        lane->run->unwound += !lane->stack[lane->depth - 1].is_filler;
        ppw_otf2_pop(lane, PPW_EVENT_UNWIND);
    }
    if (G_UNLIKELY(callee->deed || lane->depth <= lane->idle_depth))
        ppw_otf2_before_leave(lane);
    ppw_otf2_pop(lane, record->variant);
}

static void take_context(struct ppw_otf2_lane *lane, ppw_otf2_record *record)
{
    const struct ppw_otf2_context *context =
        ppw_otf2_definition(lane->run->archive, PPW_OTF2_CONTEXTS, record->ref);
    uint32_t site;

    if (!context) {
        ppw_otf2_skip(lane->run, "records with an undefined calling context");
    } else if (record->kind == PPW_OTF2_CONTEXT_ENTER) {
        struct ppw_otf2_callee *callee = ppw_otf2_approach(lane, record->ref, &site);

        enter(lane, record, callee, site);
    } else {
        leave(lane, record, ppw_otf2_callee(lane->run, context->region));
        while (lane->depth && lane->stack[lane->depth - 1].is_filler)
            ppw_otf2_pop(lane, PPW_EVENT_SUSPEND);
    }
}

/* The record of a flush precedes that of the event which caused it, and has the same time. */
static void end_flush(struct ppw_otf2_lane *lane)
{
    int64_t now_ns = lane->now_ns;

    lane->now_ns = lane->flush_end_ns;
    ppw_otf2_fill(lane, "(writing the trace)", PPW_CLASS_RECORDER, lane->flush_ns);
    lane->now_ns = now_ns;
    lane->flush_end_ns = NEVER;
}

static void take_other(struct ppw_otf2_lane *lane, ppw_otf2_record *record)
{
    switch (record->kind) {
    case PPW_OTF2_CONTEXT_ENTER:
    case PPW_OTF2_CONTEXT_LEAVE:
        take_context(lane, record);
        break;
    case PPW_OTF2_SAMPLE:
        ppw_otf2_take_sample(lane, record);
        break;
    case PPW_OTF2_PARAMETER:
        ppw_otf2_take_parameter(lane, record);
        break;
    case PPW_OTF2_SWITCH:
        if (record->op == OTF2_MEASUREMENT_ON)
            ppw_otf2_fill(lane, "(paused)", PPW_CLASS_RECORDER, lane->off_ns);
        lane->off_ns = record->op == OTF2_MEASUREMENT_ON ? NEVER : MIN(lane->off_ns, lane->now_ns);
        break;
    case PPW_OTF2_FLUSH:
        lane->flush_ns = lane->now_ns;
        lane->flush_end_ns = ppw_otf2_ns(lane->run, record->id);
        break;
    case PPW_OTF2_PROGRAM_BEGIN:
    case PPW_OTF2_PROGRAM_END:
        lane->crew->is_running = record->kind == PPW_OTF2_PROGRAM_BEGIN;
        break;
    case PPW_OTF2_SKIPPED:
        ppw_otf2_skip(lane->run, record->text);
        break;
    case PPW_OTF2_MESSAGE ... PPW_OTF2_RMA_UNLOCK:
        ppw_otf2_take_message(lane, record);
        break;
    case PPW_OTF2_FORK ... PPW_OTF2_TASK_COMPLETE:
        ppw_otf2_take_thread(lane, record);
        break;
    case PPW_OTF2_IO_HANDLE ... PPW_OTF2_IO_END:
        ppw_otf2_take_io(lane, record);
        break;
    case PPW_OTF2_METRIC:
        ppw_otf2_take_metric(lane, record);
        break;
    default:
        break;
    }
}

static inline void take(struct ppw_otf2_lane *lane, ppw_otf2_record *record)
{
    struct ppw_otf2_reading *run = lane->run;
    int64_t time_ns = ppw_otf2_ns(run, record->ticks);

    if (G_LIKELY(time_ns >= lane->now_ns))
        lane->now_ns = time_ns;
    else
        run->backwards++;
    if (G_UNLIKELY(lane->now_ns >= lane->flush_end_ns))
        end_flush(lane);
    if (record->kind == PPW_OTF2_ENTER) {
        struct ppw_otf2_callee *callee = ppw_otf2_callee(run, record->ref);

        enter(lane, record, callee, ppw_otf2_site(run, callee, record->place));
    } else if (record->kind == PPW_OTF2_LEAVE) {
        bool is_innermost = record->ref == OTF2_UNDEFINED_REGION && lane->depth;

        leave(lane, record,
              is_innermost ? lane->stack[lane->depth - 1].callee
                           : ppw_otf2_callee(run, record->ref));
    } else {
        take_other(lane, record);
    }
}

static uint32_t root_site(struct ppw_otf2_reading *run, const struct ppw_otf2_location *location)
{
    const char *name = location->type == OTF2_LOCATION_TYPE_METRIC ? "(metrics only)"
                       : location->type == OTF2_LOCATION_TYPE_ACCELERATOR_STREAM
                           ? "(accelerator idle)"
                           : "(outside functions)";
    int64_t own = ppw_otf2_property(run->archive, PPW_OTF2_OF_LOCATION, location->id, "root", -1);

    if (own >= 0)
        name = ppw_otf2_string(run->archive, (OTF2_StringRef)own);
    return ppw_otf2_site(run,
                         ppw_otf2_named_callee(run, name, PPW_CLASS_COMPUTE, PPW_REGION_THREAD), 0);
}

static void end_lane(struct ppw_otf2_lane *lane, bool may_work)
{
    const ppw_otf2_archive *archive = lane->run->archive;
    int64_t end_ns =
        ppw_otf2_property(archive, PPW_OTF2_OF_LOCATION, lane->location->id, "end_ns", 0);
    bool has_worked = ppw_otf2_end_threads(lane) || archive->is_own;

    ppw_otf2_end_messages(lane);
    ppw_otf2_end_files(lane);
    lane->run->never_left += archive->is_own ? 0 : (int64_t)lane->depth;
    while (lane->depth)
        lane->stack[--lane->depth].callee->open--;
    g_free(lane->stack);
    lane->crew->working += may_work && has_worked;
    ppw_track_set_working(lane->track, may_work && has_worked);
    ppw_track_end(lane->track, MIN(MAX(end_ns, lane->now_ns), PPW_BUILDER_MAX_NS));
}

void ppw_otf2_read_location(struct ppw_otf2_reading *run, struct ppw_otf2_crew *crew,
                            uint32_t thread)
{
    const struct ppw_otf2_location *location = crew->locations->pdata[thread];
    struct ppw_location described = ppw_otf2_describe_location(run, crew, thread);
    g_autoptr(ppw_otf2_stream) stream =
        ppw_otf2_stream_open(run->archive, location->id, PPW_OTF2_ALL_KINDS);
    const struct ppw_otf2_stream_report *report = ppw_otf2_stream_report(stream);
    struct ppw_otf2_lane lane = {
        .run = run,
        .crew = crew,
        .location = location,
        .track = ppw_builder_begin_track(run->builder, &described, root_site(run, location)),
        .id = run->locations_read++,
        .now_ns = described.start_ns,
        .event_ns = described.start_ns,
        .sample_ns = described.start_ns,
        .off_ns = NEVER,
        .flush_end_ns = NEVER,
    };
    ppw_otf2_ahead *ahead = ppw_otf2_ahead_new(stream);

    for (const struct ppw_otf2_batch *batch;
         !run->error && (batch = ppw_otf2_ahead_next(ahead))->count;) {
        for (ppw_otf2_record *record = batch->records, *end = record + batch->count; record < end;
             record++)
            take(&lane, record);
        run->records_read += (double)batch->count;
        ppw_import_tell_follower(MIN(run->records_read / MAX(run->records_declared, 1), 1));
    }
    ppw_otf2_ahead_free(ahead);
    if (report->problem) {
        ppw_otf2_note_damage(run, location, report->problem);
        PPW_OTF2_EMIT(&lane, PPW_EVENT_LOSS, PPW_LOSS_DISK);
        crew->is_complete = false;
    }
    end_lane(&lane, described.working);
}
