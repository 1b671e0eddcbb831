/* Each stream has a reader of its own, so that closing it frees the location's mappings too. */
#include "format/foreign/otf2/stream.h"

#include "format/wire/event.h"

#include <errno.h>
#include <inttypes.h>

#define BATCH_EVENTS 256

#pragma GCC diagnostic ignored "-Wunused-parameter"

struct ppw_otf2_stream {
    const ppw_otf2_archive *archive;
    OTF2_Reader *reader;
    OTF2_EvtReader *events;
    uint64_t most_events;
    bool has_meanings;
    struct ppw_otf2_stream_report report;
    char *problem;
    GStringChunk *commands;
    struct ppw_otf2_batch batch; /* the caller's, while it is filled */
    size_t stepped;
};

static void take_attributes(const ppw_otf2_stream *stream, struct ppw_otf2_record *record,
                            const OTF2_AttributeList *list, uint32_t count)
{
    for (uint32_t i = 0; i < count; i++) {
        OTF2_AttributeValue value = { 0 };
        OTF2_AttributeRef id;
        OTF2_Type type;

        OTF2_AttributeList_GetAttributeByIndex(list, i, &id, &type, &value);
        switch (ppw_otf2_reference(stream->archive, PPW_OTF2_MEANINGS, id)) {
        case PPW_OTF2_PLACE:
            record->place = value.sourceCodeLocationRef + 1;
            break;
        case PPW_OTF2_CONTEXT:
            record->context = value.callingContextRef + 1;
            break;
        case PPW_OTF2_VARIANT:
            record->variant = (uint32_t)value.uint64;
            break;
        case PPW_OTF2_KEY:
        case PPW_OTF2_PID:
            record->key = value.uint64;
            break;
        default:
            break;
        }
    }
}

static inline struct ppw_otf2_record *new_record(ppw_otf2_stream *stream)
{
    if (G_UNLIKELY(stream->batch.count == stream->batch.room)) {
        stream->batch.room = 2 * stream->batch.room + BATCH_EVENTS;
        stream->batch.records =
            g_renew(struct ppw_otf2_record, stream->batch.records, stream->batch.room);
    }
    return &stream->batch.records[stream->batch.count++];
}

static inline OTF2_CallbackCode finish(ppw_otf2_stream *stream, const OTF2_AttributeList *list)
{
    uint32_t count = stream->has_meanings ? OTF2_AttributeList_GetNumberOfElements(list) : 0;

    if (count)
        take_attributes(stream, &stream->batch.records[stream->batch.count - 1], list, count);
    return OTF2_CALLBACK_SUCCESS;
}

#define COMMON                                                                      \
    OTF2_LocationRef location, OTF2_TimeStamp ticks, uint64_t position, void *data, \
        OTF2_AttributeList *attributes
#define ADD(name, ...)   \
    (*new_record(data) = \
         (struct ppw_otf2_record){ .ticks = ticks, .kind = PPW_OTF2_##name, __VA_ARGS__ })

static OTF2_CallbackCode on_Metric(COMMON, OTF2_MetricRef metric, uint8_t count,
                                   const OTF2_Type *types, const OTF2_MetricValue *values)
{
    for (uint8_t i = 0; i < count; i++)
        ADD(METRIC, .op = types[i], .ref = metric, .peer = i, .id = values[i].unsigned_int);
    return count ? finish(data, attributes) : OTF2_CALLBACK_SUCCESS;
}

static OTF2_CallbackCode on_ProgramBegin(COMMON, OTF2_StringRef program, uint32_t count,
                                         const OTF2_StringRef *arguments)
{
    ppw_otf2_stream *stream = data;
    g_autoptr(GString) command = g_string_new(ppw_otf2_string(stream->archive, program));

    for (uint32_t i = 0; i < count && command->len < PPW_EVENT_MAX_TEXT; i++)
        g_string_append_printf(command, " %s", ppw_otf2_string(stream->archive, arguments[i]));
    ADD(PROGRAM_BEGIN, .ref = program,
        .text = g_string_chunk_insert_const(stream->commands, command->str));
    return finish(data, attributes);
}

/* Nearly unique: a team has far fewer threads, and an archive fewer teams, than their types hold.
 */
static uint64_t task_id(OTF2_CommRef team, uint32_t creator, uint32_t generation)
{
    return generation ? ppw_otf2_pair(team << 12 ^ team >> 20 ^ creator, generation) : 0;
}

typedef uint8_t u8;
typedef uint32_t u32;
typedef uint64_t u64;

/* A row has the record, its further parameters, and the kind and fields that it gives. */
/* clang-format off */
#define MESSAGE(transfer) \
    MESSAGE, .op = PPW_TRANSFER_##transfer, .peer = peer, .ref = comm, .tag = tag, .bytes = bytes
#define REQUEST(transfer) REQUEST, .op = PPW_TRANSFER_##transfer, .id = request + 1
#define GATHERING .op = op, .ref = ref, .peer = root, .bytes = sent, .received = received
#define RMA(transfer) RMA, .op = PPW_TRANSFER_##transfer, .ref = window, .peer = peer
#define RMA_LOCK RMA_LOCK, .op = type, .ref = window, .peer = peer, .id = lock
#define THREAD(event) THREAD, .op = PPW_EVENT_##event, .ref = contingent, .id = number
#define LOCK(event, model) LOCK, .op = PPW_EVENT_##event, .id = ppw_otf2_pair(model, lock)
#define TASK .id = task_id(team, creator, generation)
#define SKIP(what) SKIPPED, .text = (what)
#define RECORDS(X) \
    X(Enter, (, u32 region), ENTER, .ref = region) \
    X(Leave, (, u32 region), LEAVE, .ref = region) \
    X(CallingContextEnter, (, u32 context, u32 distance), CONTEXT_ENTER, .ref = context) \
    X(CallingContextLeave, (, u32 context), CONTEXT_LEAVE, .ref = context) \
    X(CallingContextSample, (, u32 context, u32 distance, u32 generator), \
      SAMPLE, .ref = context, .peer = generator, .id = distance) \
    X(ParameterString, (, u32 ref, u32 value), PARAMETER, .op = OTF2_TYPE_STRING, .ref = ref, .id = value) \
    X(ParameterInt, (, u32 ref, int64_t value), PARAMETER, .op = OTF2_TYPE_INT64, .ref = ref, .id = value) \
    X(ParameterUnsignedInt, (, u32 ref, u64 value), PARAMETER, .op = OTF2_TYPE_UINT64, .ref = ref, .id = value) \
    X(MeasurementOnOff, (, u8 mode), SWITCH, .op = mode) \
    X(BufferFlush, (, u64 end), FLUSH, .id = end) \
    X(ProgramEnd, (, int64_t status), PROGRAM_END, ) \
    X(MpiSend, (, u32 peer, u32 comm, u32 tag, u64 bytes), MESSAGE(SEND)) \
    X(MpiRecv, (, u32 peer, u32 comm, u32 tag, u64 bytes), MESSAGE(RECEIVE)) \
    X(MpiIsend, (, u32 peer, u32 comm, u32 tag, u64 bytes, u64 request), MESSAGE(SEND), .id = request + 1) \
    X(MpiIrecv, (, u32 peer, u32 comm, u32 tag, u64 bytes, u64 request), MESSAGE(RECEIVE), .id = request + 1) \
    X(MpiIsendComplete, (, u64 request), REQUEST(COMPLETE)) \
    X(MpiIrecvRequest, (, u64 request), REQUEST(POST)) \
    X(MpiRequestCancelled, (, u64 request), REQUEST(CANCEL)) \
    X(MpiCollectiveBegin, (), BRACKET, ) \
    X(MpiCollectiveEnd, (, u8 op, u32 ref, u32 root, u64 sent, u64 received), COLLECTIVE, GATHERING) \
    X(NonBlockingCollectiveRequest, (, u64 request), COLLECTIVE_START, .id = request + 1) \
    X(NonBlockingCollectiveComplete, (, u8 op, u32 ref, u32 root, u64 sent, u64 received, u64 request), \
      COLLECTIVE, GATHERING, .id = request + 1) \
    X(RmaCollectiveBegin, (), BRACKET, ) \
    X(RmaCollectiveEnd, (, u8 op, u32 level, u32 ref, u32 root, u64 sent, u64 received), \
      RMA_COLLECTIVE, GATHERING, .tag = level) \
    X(RmaPut, (, u32 window, u32 peer, u64 bytes, u64 id), RMA(PUT), .bytes = bytes) \
    X(RmaGet, (, u32 window, u32 peer, u64 bytes, u64 id), RMA(GET), .bytes = bytes) \
    X(RmaAtomic, (, u32 window, u32 peer, u8 type, u64 sent, u64 received, u64 id), \
      RMA(ATOMIC), .bytes = MAX(sent, received)) \
    X(RmaWaitChange, (, u32 window), RMA, .op = PPW_TRANSFER_AWAIT, .ref = window) \
    X(RmaOpCompleteBlocking, (, u32 window, u64 id), BRACKET, ) \
    X(RmaOpCompleteNonBlocking, (, u32 window, u64 id), BRACKET, ) \
    X(RmaOpCompleteRemote, (, u32 window, u64 id), BRACKET, ) \
    X(RmaGroupSync, (, u32 level, u32 window, u32 group), RMA_EPOCH, .ref = window, .peer = group, .tag = level) \
    X(RmaSync, (, u32 window, u32 peer, u8 type), RMA_SYNC, .ref = window, .peer = peer) \
    X(RmaRequestLock, (, u32 window, u32 peer, u64 lock, u8 type), RMA_LOCK) \
    X(RmaAcquireLock, (, u32 window, u32 peer, u64 lock, u8 type), RMA_LOCK) \
    X(RmaReleaseLock, (, u32 window, u32 peer, u64 lock), RMA_UNLOCK, .ref = window, .peer = peer, .id = lock) \
    X(ThreadFork, (, u8 model, u32 threads), FORK, ) \
    X(ThreadJoin, (, u8 model), JOIN, ) \
    X(ThreadTeamBegin, (, u32 team), TEAM_BEGIN, .ref = team) \
    X(ThreadTeamEnd, (, u32 team), TEAM_END, .ref = team) \
    X(ThreadCreate, (, u32 contingent, u64 number), THREAD(FORK)) \
    X(ThreadBegin, (, u32 contingent, u64 number), THREAD(BEGIN)) \
    X(ThreadWait, (, u32 contingent, u64 number), THREAD(JOIN)) \
    X(ThreadEnd, (, u32 contingent, u64 number), THREAD(END)) \
    X(ThreadAcquireLock, (, u8 model, u32 lock, u32 order), LOCK(ACQUIRE, model)) \
    X(ThreadReleaseLock, (, u8 model, u32 lock, u32 order), LOCK(RELEASE, model)) \
    X(OmpAcquireLock, (, u32 lock, u32 order), LOCK(ACQUIRE, OTF2_PARADIGM_OPENMP)) \
    X(OmpReleaseLock, (, u32 lock, u32 order), LOCK(RELEASE, OTF2_PARADIGM_OPENMP)) \
    X(ThreadTaskCreate, (, u32 team, u32 creator, u32 generation), TASK_CREATE, TASK) \
    X(ThreadTaskSwitch, (, u32 team, u32 creator, u32 generation), TASK_SWITCH, TASK) \
    X(ThreadTaskComplete, (, u32 team, u32 creator, u32 generation), TASK_COMPLETE, TASK) \
    X(IoCreateHandle, (, u32 handle, u8 mode, u32 creation, u32 status), IO_HANDLE, .op = PPW_ACCESS_OPEN, .ref = handle) \
    X(IoDestroyHandle, (, u32 handle), IO_HANDLE, .op = PPW_ACCESS_OTHER, .ref = handle) \
    X(IoOperationBegin, (, u32 handle, u8 mode, u32 flags, u64 bytes, u64 id), \
      IO_BEGIN, .op = mode, .ref = handle, .tag = flags, .id = id) \
    X(IoOperationIssued, (, u32 handle, u64 id), BRACKET, ) \
    X(IoOperationComplete, (, u32 handle, u64 bytes, u64 id), IO_END, .ref = handle, .bytes = bytes, .id = id) \
    X(IoOperationCancelled, (, u32 handle, u64 id), IO_END, .ref = handle, .id = id) \
    X(Unknown, (), SKIP("records of a later OTF2")) \
    X(MpiRequestTest, (, u64 request), SKIP("tests of unfinished requests")) \
    X(RmaOpTest, (, u32 window, u64 id), SKIP("tests of unfinished requests")) \
    X(IoOperationTest, (, u32 handle, u64 id), SKIP("tests of unfinished requests")) \
    X(CommCreate, (, u32 comm), SKIP("lifetimes of communicators and windows")) \
    X(CommDestroy, (, u32 comm), SKIP("lifetimes of communicators and windows")) \
    X(RmaWinCreate, (, u32 window), SKIP("lifetimes of communicators and windows")) \
    X(RmaWinDestroy, (, u32 window), SKIP("lifetimes of communicators and windows")) \
    X(RmaTryLock, (, u32 window, u32 peer, u64 lock, u8 type), SKIP("failed tries of window locks")) \
    X(OmpFork, (, u32 threads), SKIP("OpenMP records of OTF2 1.1")) \
    X(OmpJoin, (), SKIP("OpenMP records of OTF2 1.1")) \
    X(OmpTaskCreate, (, u64 task), SKIP("OpenMP records of OTF2 1.1")) \
    X(OmpTaskSwitch, (, u64 task), SKIP("OpenMP records of OTF2 1.1")) \
    X(OmpTaskComplete, (, u64 task), SKIP("OpenMP records of OTF2 1.1")) \
    X(IoDuplicateHandle, (, u32 old, u32 handle, u32 status), SKIP("seeks and other file control")) \
    X(IoSeek, (, u32 handle, int64_t offset, u8 whence, u64 result), SKIP("seeks and other file control")) \
    X(IoChangeStatusFlags, (, u32 handle, u32 status), SKIP("seeks and other file control")) \
    X(IoDeleteFile, (, u8 paradigm, u32 file), SKIP("seeks and other file control")) \
    X(IoAcquireLock, (, u32 handle, u8 type), SKIP("file locks")) \
    X(IoReleaseLock, (, u32 handle, u8 type), SKIP("file locks")) \
    X(IoTryLock, (, u32 handle, u8 type), SKIP("file locks"))
/* clang-format on */

#define OPEN_UP(...) __VA_ARGS__
#define CALLBACK(name, parameters, ...)                           \
    static OTF2_CallbackCode on_##name(COMMON OPEN_UP parameters) \
    {                                                             \
        ADD(__VA_ARGS__);                                         \
        return finish(data, attributes);                          \
    }
RECORDS(CALLBACK)

static void listen_for(ppw_otf2_stream *stream, uint64_t kinds)
{
    OTF2_EvtReaderCallbacks *callbacks = OTF2_EvtReaderCallbacks_New();

#define REGISTER_KIND(name, kind, ...)                     \
    OTF2_EvtReaderCallbacks_Set##name##Callback(callbacks, \
                                                kinds >> PPW_OTF2_##kind & 1 ? on_##name : NULL);
#define REGISTER(name, parameters, ...) REGISTER_KIND(name, __VA_ARGS__)
    RECORDS(REGISTER)
    REGISTER_KIND(Metric, METRIC, )
    REGISTER_KIND(ProgramBegin, PROGRAM_BEGIN, )
    OTF2_Reader_RegisterEvtCallbacks(stream->reader, stream->events, callbacks, stream);
    OTF2_EvtReaderCallbacks_Delete(callbacks);
}

static bool stop(ppw_otf2_stream *stream, const char *problem)
{
    if (!stream->problem)
        stream->report.problem = stream->problem = g_strdup(problem ? problem : "it is damaged");
    stream->most_events = stream->report.events;
    return false;
}

static enum ppw_otf2_file_state inspect(const ppw_otf2_stream *stream, OTF2_LocationRef location,
                                        const char *suffix, uint64_t chunk_bytes, uint64_t *amount)
{
    const char *folder = stream->archive->folder;
    g_autofree char *path =
        folder ? g_strdup_printf("%s/%" PRIu64 ".%s", folder, location, suffix) : NULL;

    *amount = UINT64_MAX;
    return path ? ppw_otf2_inspect(path, chunk_bytes, amount) : PPW_OTF2_WHOLE;
}

/* They are optional, and libotf2 keeps what they say: mappings and clock offsets. */
static bool read_definitions(ppw_otf2_stream *stream, OTF2_LocationRef location)
{
    uint64_t count;
    enum ppw_otf2_file_state state = inspect(stream, location, "def", 0, &count);

    stream->report.lacks_definitions = state == PPW_OTF2_MISSING;
    if (state == PPW_OTF2_MISSING)
        return errno == ENOENT || stop(stream, g_strerror(errno));
    if (state == PPW_OTF2_CUT_SHORT)
        return stop(stream, "its definitions are truncated");
    OTF2_Reader_OpenDefFiles(stream->reader);

    OTF2_DefReader *definitions = OTF2_Reader_GetDefReader(stream->reader, location);

    if (!definitions || OTF2_Reader_ReadLocalDefinitions(stream->reader, definitions, count,
                                                         &count) != OTF2_SUCCESS)
        return stop(stream, ppw_otf2_take_complaint());
    stream->report.has_definitions = count > 0;
    OTF2_Reader_CloseDefReader(stream->reader, definitions);
    OTF2_Reader_CloseDefFiles(stream->reader);
    return true;
}

static bool open_events(ppw_otf2_stream *stream, OTF2_LocationRef location)
{
    uint64_t safe_events;
    enum ppw_otf2_file_state state =
        inspect(stream, location, "evt", stream->archive->chunk_bytes, &safe_events);

    if (state != PPW_OTF2_WHOLE)
        stop(stream, state == PPW_OTF2_CUT_SHORT ? "its file is truncated"
                     : errno == ENOENT           ? "its file is missing"
                                                 : g_strerror(errno));
    if (!safe_events)
        return false;
    if (!(stream->reader = ppw_otf2_reader_open(stream->archive->anchor)))
        return stop(stream, ppw_otf2_take_complaint());
    OTF2_Reader_SelectLocation(stream->reader, location);
    if (!read_definitions(stream, location))
        return false;
    OTF2_Reader_OpenEvtFiles(stream->reader);
    if (!(stream->events = OTF2_Reader_GetEvtReader(stream->reader, location)))
        return stop(stream, ppw_otf2_take_complaint());
    stream->most_events = safe_events;
    stream->report.stored_events = stream->archive->folder ? safe_events : 0;
    return true;
}

ppw_otf2_stream *ppw_otf2_stream_open(const ppw_otf2_archive *archive, OTF2_LocationRef location,
                                      uint64_t kinds)
{
    ppw_otf2_stream *stream = g_new0(ppw_otf2_stream, 1);

    stream->archive = archive;
    stream->has_meanings = g_hash_table_size(archive->tables[PPW_OTF2_MEANINGS]) > 0;
    stream->commands = g_string_chunk_new(PPW_EVENT_MAX_TEXT);
    ppw_otf2_take_complaint();
    if (open_events(stream, location))
        listen_for(stream, kinds);
    return stream;
}

void ppw_otf2_stream_close(ppw_otf2_stream *stream)
{
    if (stream->reader)
        OTF2_Reader_Close(stream->reader);
    g_string_chunk_free(stream->commands);
    g_free(stream->batch.records);
    g_free(stream->problem);
    g_free(stream);
}

static bool read_events(ppw_otf2_stream *stream, size_t count)
{
    stream->batch.count = stream->stepped = 0;
    while (stream->batch.count < count && stream->report.events < stream->most_events) {
        uint64_t wanted = MIN(stream->most_events - stream->report.events, BATCH_EVENTS), got = 0;
        OTF2_ErrorCode code = OTF2_EvtReader_ReadEvents(stream->events, wanted, &got);

        stream->report.events += got;
        if (code != OTF2_SUCCESS)
            stop(stream, ppw_otf2_take_complaint());
        else if (got < wanted && stream->archive->folder)
            stop(stream, "it has fewer events than its file says");
        else if (got < wanted)
            stream->most_events = 0;
    }
    return stream->batch.count > 0;
}

bool ppw_otf2_stream_fill(ppw_otf2_stream *stream, struct ppw_otf2_batch *batch, size_t count)
{
    struct ppw_otf2_batch own = stream->batch;

    stream->batch = *batch;
    read_events(stream, count);
    *batch = stream->batch;
    stream->batch = own;
    return batch->count > 0;
}

const struct ppw_otf2_record *ppw_otf2_stream_step(ppw_otf2_stream *stream)
{
    if (stream->stepped == stream->batch.count && !read_events(stream, 1))
        return NULL;
    return &stream->batch.records[stream->stepped++];
}

const struct ppw_otf2_stream_report *ppw_otf2_stream_report(const ppw_otf2_stream *stream)
{
    return &stream->report;
}
