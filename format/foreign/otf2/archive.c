/* Reads the anchor and the global definitions. */
#include "format/foreign/otf2/archive.h"

#include "format/wire/compare.h"

#include <errno.h>
#include <fcntl.h>
#include <inttypes.h>
#include <math.h>
#include <sys/stat.h>
#include <unistd.h>

#define AT_LAST_EVENT 10 /* in a chunk's head, after its mark, byte order and first event */
#define LITTLE_ENDIAN_MARK 0x42

#pragma GCC diagnostic ignored "-Wunused-parameter"

uint32_t ppw_otf2_reference(const ppw_otf2_archive *archive, enum ppw_otf2_table table, uint64_t id)
{
    const uint32_t *found = ppw_otf2_definition(archive, table, id);

    return found ? *found : OTF2_UNDEFINED_UINT32;
}

const char *ppw_otf2_string(const ppw_otf2_archive *archive, OTF2_StringRef id)
{
    const char *found = ppw_otf2_definition(archive, PPW_OTF2_STRINGS, id);

    return found ? found : "";
}

static char *property_key(enum ppw_otf2_owner owner, uint64_t id, const char *prefix,
                          const char *name)
{
    return g_strdup_printf("%d %" PRIu64 " %s%s", owner, id, prefix, name);
}

int64_t ppw_otf2_property(const ppw_otf2_archive *archive, enum ppw_otf2_owner owner, uint64_t id,
                          const char *name, int64_t otherwise)
{
    g_autofree char *key = property_key(owner, id, PPW_OTF2_PREFIX, name);
    const int64_t *value = g_hash_table_lookup(archive->properties, key);

    return value ? *value : otherwise;
}

/* Of two definitions with one id, the later holds. */
static OTF2_CallbackCode keep(ppw_otf2_archive *archive, enum ppw_otf2_table table, uint64_t id,
                              void *value)
{
    ppw_otf2_keep(archive->tables[table], id, value);
    return OTF2_CALLBACK_SUCCESS;
}

#define KEEP(table, type, ...) \
    keep(data, PPW_OTF2_##table, self, g_memdup2(&(type){ __VA_ARGS__ }, sizeof(type)))

static OTF2_CallbackCode on_Unknown(void *data)
{
    ((ppw_otf2_archive *)data)->unknown_definitions++;
    return OTF2_CALLBACK_SUCCESS;
}

static OTF2_CallbackCode on_ClockProperties(void *data, uint64_t resolution, uint64_t offset,
                                            uint64_t length, uint64_t date_ns)
{
    ppw_otf2_archive *archive = data;

    archive->ticks_a_second = resolution;
    archive->offset_ticks = offset;
    archive->length_ticks = length;
    archive->date_ns = date_ns == OTF2_UNDEFINED_TIMESTAMP ? 0 : date_ns;
    return OTF2_CALLBACK_SUCCESS;
}

static OTF2_CallbackCode on_String(void *data, OTF2_StringRef self, const char *text)
{
    return keep(data, PPW_OTF2_STRINGS, self, g_strdup(text));
}

static OTF2_CallbackCode on_Attribute(void *data, OTF2_AttributeRef self, OTF2_StringRef name,
                                      OTF2_StringRef description, OTF2_Type type)
{
    /* EZTrace has no records for locks, but notes the arguments of their calls. */
    static const char *const objects[] = { "mutex", "lock", "rwlock", "barrier", NULL };
    const ppw_otf2_archive *archive = data;
    const char *text = ppw_otf2_string(archive, name);

    if (archive->is_own && self < PPW_OTF2_ATTRIBUTES)
        return KEEP(MEANINGS, uint32_t, self);
    if (type == OTF2_TYPE_SOURCE_CODE_LOCATION)
        return KEEP(MEANINGS, uint32_t, PPW_OTF2_PLACE);
    if (type == OTF2_TYPE_UINT64 && g_str_equal(text, "ProcessId"))
        return KEEP(MEANINGS, uint32_t, PPW_OTF2_PID);
    if (type == OTF2_TYPE_UINT64 && g_strv_contains(objects, text))
        return KEEP(MEANINGS, uint32_t, PPW_OTF2_KEY);
    return OTF2_CALLBACK_SUCCESS;
}

static OTF2_CallbackCode on_SystemTreeNode(void *data, OTF2_SystemTreeNodeRef self,
                                           OTF2_StringRef name, OTF2_StringRef class,
                                           OTF2_SystemTreeNodeRef parent)
{
    return KEEP(HOSTS, struct ppw_otf2_host, name);
}

static OTF2_CallbackCode on_LocationGroup(void *data, OTF2_LocationGroupRef self,
                                          OTF2_StringRef name, OTF2_LocationGroupType type,
                                          OTF2_SystemTreeNodeRef host,
                                          OTF2_LocationGroupRef creator)
{
    return KEEP(PROCESSES, struct ppw_otf2_process, name, host, .creator = creator);
}

static OTF2_CallbackCode on_Location(void *data, OTF2_LocationRef self, OTF2_StringRef name,
                                     OTF2_LocationType type, uint64_t events,
                                     OTF2_LocationGroupRef process)
{
    return KEEP(LOCATIONS, struct ppw_otf2_location, self, name, type, process,
                .declared_events = events);
}

static OTF2_CallbackCode on_Region(void *data, OTF2_RegionRef self, OTF2_StringRef name,
                                   OTF2_StringRef canonical_name, OTF2_StringRef description,
                                   OTF2_RegionRole role, OTF2_Paradigm paradigm,
                                   OTF2_RegionFlag flags, OTF2_StringRef file, uint32_t line,
                                   uint32_t last_line)
{
    return KEEP(REGIONS, struct ppw_otf2_region, name, description, file, role, paradigm, flags,
                .line = line);
}

/* EZTrace gives a group of ranks the id of a group of locations, so the two are kept apart. */
static OTF2_CallbackCode on_Group(void *data, OTF2_GroupRef self, OTF2_StringRef name,
                                  OTF2_GroupType type, OTF2_Paradigm paradigm, OTF2_GroupFlag flags,
                                  uint32_t count, const uint64_t *members)
{
    if (type < OTF2_GROUP_TYPE_COMM_LOCATIONS || type > OTF2_GROUP_TYPE_COMM_SELF)
        return OTF2_CALLBACK_SUCCESS;

    struct ppw_otf2_group *group = g_malloc(sizeof *group + count * sizeof *members);

    *group = (struct ppw_otf2_group){ type, paradigm, flags, count };
    if (count)
        memcpy(group->members, members, count * sizeof *members);
    return type == OTF2_GROUP_TYPE_COMM_LOCATIONS ? keep(data, PPW_OTF2_WORLDS, paradigm, group)
                                                  : keep(data, PPW_OTF2_GROUPS, self, group);
}

static OTF2_CallbackCode on_InterComm(void *data, OTF2_CommRef self, OTF2_StringRef name,
                                      OTF2_GroupRef group, OTF2_GroupRef other_group,
                                      OTF2_CommRef common, OTF2_CommFlag flags)
{
    const struct ppw_otf2_comm *earlier = ppw_otf2_definition(data, PPW_OTF2_COMMS, self);

    /* It also gives a team of threads the id of a communicator. */
    if (earlier && ppw_otf2_definition(data, PPW_OTF2_GROUPS, earlier->group))
        return OTF2_CALLBACK_SUCCESS;
    return KEEP(COMMS, struct ppw_otf2_comm, name, group, other_group);
}

static OTF2_CallbackCode on_Comm(void *data, OTF2_CommRef self, OTF2_StringRef name,
                                 OTF2_GroupRef group, OTF2_CommRef parent, OTF2_CommFlag flags)
{
    return on_InterComm(data, self, name, group, OTF2_UNDEFINED_GROUP, parent, flags);
}

static OTF2_CallbackCode on_RmaWin(void *data, OTF2_RmaWinRef self, OTF2_StringRef name,
                                   OTF2_CommRef comm, OTF2_RmaWinFlag flags)
{
    return KEEP(WINDOWS, uint32_t, comm);
}

static OTF2_CallbackCode on_MetricMember(void *data, OTF2_MetricMemberRef self, OTF2_StringRef name,
                                         OTF2_StringRef description, OTF2_MetricType type,
                                         OTF2_MetricMode mode, OTF2_Type value_type, OTF2_Base base,
                                         int64_t exponent, OTF2_StringRef unit)
{
    return KEEP(MEMBERS, struct ppw_otf2_member, name, description, unit, type, mode, value_type,
                base, .exponent = exponent);
}

static OTF2_CallbackCode on_MetricClass(void *data, OTF2_MetricRef self, uint8_t count,
                                        const OTF2_MetricMemberRef *members,
                                        OTF2_MetricOccurrence occurrence, OTF2_RecorderKind kind)
{
    struct ppw_otf2_metric *metric = g_malloc(sizeof *metric + count * sizeof *members);

    *metric = (struct ppw_otf2_metric){ self, OTF2_SCOPE_LOCATION,
                                        occurrence == OTF2_METRIC_ASYNCHRONOUS, count };
    if (count)
        memcpy(metric->members, members, count * sizeof *members);
    return keep(data, PPW_OTF2_METRICS, self, metric);
}

static OTF2_CallbackCode on_MetricInstance(void *data, OTF2_MetricRef self, OTF2_MetricRef class,
                                           OTF2_LocationRef recorder, OTF2_MetricScope scope,
                                           uint64_t scope_id)
{
    return KEEP(METRICS, struct ppw_otf2_metric, class, .scope = scope);
}

static OTF2_CallbackCode on_Parameter(void *data, OTF2_ParameterRef self, OTF2_StringRef name,
                                      OTF2_ParameterType type)
{
    return KEEP(PARAMETERS, uint32_t, name);
}

static OTF2_CallbackCode on_SourceCodeLocation(void *data, OTF2_SourceCodeLocationRef self,
                                               OTF2_StringRef file, uint32_t line)
{
    return KEEP(PLACES, struct ppw_otf2_place, file, line);
}

static OTF2_CallbackCode on_CallingContext(void *data, OTF2_CallingContextRef self,
                                           OTF2_RegionRef region, OTF2_SourceCodeLocationRef place,
                                           OTF2_CallingContextRef parent)
{
    if (self == OTF2_UNDEFINED_CALLING_CONTEXT)
        return OTF2_CALLBACK_SUCCESS;
    return KEEP(CONTEXTS, struct ppw_otf2_context, region, place, .parent = parent);
}

static OTF2_CallbackCode on_InterruptGenerator(void *data, OTF2_InterruptGeneratorRef self,
                                               OTF2_StringRef name,
                                               OTF2_InterruptGeneratorMode mode, OTF2_Base base,
                                               int64_t exponent, uint64_t period)
{
    double ns = (double)period * pow(base == OTF2_BASE_BINARY ? 2 : 10, (double)exponent) * 1e9;

    if (mode != OTF2_INTERRUPT_GENERATOR_MODE_TIME || !(ns >= 1 && ns < 1e15))
        return OTF2_CALLBACK_SUCCESS;
    return KEEP(PERIODS, int64_t, llround(ns));
}

static OTF2_CallbackCode on_IoRegularFile(void *data, OTF2_IoFileRef self, OTF2_StringRef name,
                                          OTF2_SystemTreeNodeRef scope)
{
    return KEEP(FILES, uint32_t, name);
}

static OTF2_CallbackCode on_IoHandle(void *data, OTF2_IoHandleRef self, OTF2_StringRef name,
                                     OTF2_IoFileRef file, OTF2_IoParadigmRef paradigm,
                                     OTF2_IoHandleFlag flags, OTF2_CommRef comm,
                                     OTF2_IoHandleRef parent)
{
    return KEEP(HANDLES, struct ppw_otf2_handle, name, file);
}

static OTF2_CallbackCode keep_property(ppw_otf2_archive *archive, enum ppw_otf2_owner owner,
                                       uint64_t id, OTF2_StringRef name, OTF2_Type type,
                                       OTF2_AttributeValue value)
{
    int64_t number = type == OTF2_TYPE_STRING ? value.stringRef : value.int64;

    if (archive->is_own)
        g_hash_table_insert(archive->properties,
                            property_key(owner, id, "", ppw_otf2_string(archive, name)),
                            g_memdup2(&number, sizeof number));
    if (archive->is_own && owner == PPW_OTF2_OF_RUN && type == OTF2_TYPE_STRING)
        g_array_append_vals(archive->texts, &(struct ppw_otf2_property){ name, value.stringRef },
                            1);
    return OTF2_CALLBACK_SUCCESS;
}

#define PROPERTY(definition, owner, id_type)                                              \
    static OTF2_CallbackCode on_##definition(void *data, id_type id, OTF2_StringRef name, \
                                             OTF2_Type type, OTF2_AttributeValue value)   \
    {                                                                                     \
        return keep_property(data, owner, id, name, type, value);                         \
    }
PROPERTY(SystemTreeNodeProperty, PPW_OTF2_OF_RUN, OTF2_SystemTreeNodeRef)
PROPERTY(LocationGroupProperty, PPW_OTF2_OF_PROCESS, OTF2_LocationGroupRef)
PROPERTY(LocationProperty, PPW_OTF2_OF_LOCATION, OTF2_LocationRef)

/* clang-format off */
#define DEFINITIONS(X) \
    X(Unknown) X(ClockProperties) X(String) X(Attribute) X(SystemTreeNode) X(LocationGroup) \
    X(Location) X(Region) X(Group) X(Comm) X(InterComm) X(RmaWin) X(MetricMember) X(MetricClass) \
    X(MetricInstance) X(Parameter) X(SourceCodeLocation) X(CallingContext) X(InterruptGenerator) \
    X(IoRegularFile) X(IoHandle) X(SystemTreeNodeProperty) X(LocationGroupProperty) \
    X(LocationProperty)
/* clang-format on */

static bool read_definitions(ppw_otf2_archive *archive, OTF2_Reader *reader, uint64_t *count)
{
    OTF2_GlobalDefReader *definitions = OTF2_Reader_GetGlobalDefReader(reader);

    if (!definitions)
        return false;

    OTF2_GlobalDefReaderCallbacks *callbacks = OTF2_GlobalDefReaderCallbacks_New();

#define REGISTER(name) OTF2_GlobalDefReaderCallbacks_Set##name##Callback(callbacks, on_##name);
    DEFINITIONS(REGISTER)
    OTF2_GlobalDefReaderCallbacks_SetIoDirectoryCallback(callbacks, on_IoRegularFile);
    OTF2_Reader_RegisterGlobalDefCallbacks(reader, definitions, callbacks, archive);
    OTF2_GlobalDefReaderCallbacks_Delete(callbacks);
    return OTF2_Reader_ReadGlobalDefinitions(reader, definitions, *count, count) == OTF2_SUCCESS;
}

static uint64_t last_event_of(int fd, uint64_t chunk_offset)
{
    uint8_t head[AT_LAST_EVENT + sizeof(uint64_t)] = { 0 };
    uint64_t last;

    if (pread(fd, head, sizeof head, (off_t)chunk_offset) != sizeof head)
        return 0;
    memcpy(&last, head + AT_LAST_EVENT, sizeof last);
    return head[1] == LITTLE_ENDIAN_MARK ? GUINT64_FROM_LE(last) : GUINT64_FROM_BE(last);
}

enum ppw_otf2_file_state ppw_otf2_inspect(const char *path, uint64_t chunk_bytes, uint64_t *amount)
{
    int fd = open(path, O_RDONLY | O_CLOEXEC | O_NONBLOCK);
    struct stat status;
    char tail[3];

    *amount = 0;
    if (fd < 0)
        return PPW_OTF2_MISSING;

    uint64_t size = fstat(fd, &status) == 0 && S_ISREG(status.st_mode) ? status.st_size : 0;
    /* Writers differ in whether a byte follows the two that end the file. */
    bool is_whole = size > AT_LAST_EVENT && pread(fd, tail, 3, (off_t)size - 3) == 3 &&
                    memmem(tail, 3, "\2\1", 2);
    uint64_t chunks = chunk_bytes ? (size - is_whole) / chunk_bytes + is_whole : 0;

    *amount = chunks        ? MIN(last_event_of(fd, (chunks - 1) * chunk_bytes), size)
              : chunk_bytes ? 0
                            : size;
    close(fd);
    return is_whole ? PPW_OTF2_WHOLE : PPW_OTF2_CUT_SHORT;
}

OTF2_Reader *ppw_otf2_reader_open(const char *anchor)
{
    OTF2_Reader *reader = OTF2_Reader_Open(anchor);

    if (reader)
        OTF2_Reader_SetSerialCollectiveCallbacks(reader);
    return reader;
}

static bool read_all(ppw_otf2_archive *archive, OTF2_Reader *reader, GError **error)
{
    g_autofree char *stem = g_strndup(archive->anchor, strlen(archive->anchor) - strlen(".otf2"));
    g_autofree char *path = g_strconcat(stem, ".def", NULL);
    OTF2_FileSubstrate substrate = OTF2_SUBSTRATE_POSIX;
    uint64_t definition_chunk_bytes, count, promised = 0;
    char *creator = NULL;

    OTF2_Reader_GetFileSubstrate(reader, &substrate);
    OTF2_Reader_GetChunkSize(reader, &archive->chunk_bytes, &definition_chunk_bytes);
    OTF2_Reader_GetNumberOfGlobalDefinitions(reader, &promised);
    OTF2_Reader_GetCreator(reader, &creator);
    archive->creator = g_strdup(creator ? creator : "");
    archive->is_own = g_str_has_prefix(archive->creator, PPW_OTF2_CREATOR);
    free(creator);
    if (substrate == OTF2_SUBSTRATE_POSIX)
        archive->folder = g_steal_pointer(&stem);

    enum ppw_otf2_file_state state = ppw_otf2_inspect(path, 0, &count);

    if (state == PPW_OTF2_MISSING)
        return ppw_store_fail_errno(error, path, "read", errno);
    if (state == PPW_OTF2_CUT_SHORT)
        return ppw_store_fail(error, PPW_STORE_ERROR_TRUNCATED, path,
                              "the archive's definitions have no end");
    if (!read_definitions(archive, reader, &count))
        return ppw_otf2_fail(error, path, "read");
    if (count < promised)
        return ppw_store_fail(error, PPW_STORE_ERROR_DAMAGED, path,
                              "it has %" PRIu64 " of %" PRIu64 " definitions", count, promised);
    return archive->ticks_a_second || ppw_store_fail(error, PPW_STORE_ERROR_DAMAGED, path,
                                                     "it does not give the clock's rate");
}

static int by_id(const void *a, const void *b)
{
    const struct ppw_otf2_location *const *left = a, *const *right = b;

    return PPW_COMPARE((*left)->id, (*right)->id);
}

static void list_location(void *id, void *location, void *locations)
{
    g_ptr_array_add(locations, location);
}

ppw_otf2_archive *ppw_otf2_archive_open(const char *anchor, GError **error)
{
    g_autoptr(ppw_otf2_archive) archive = g_new0(ppw_otf2_archive, 1);

    archive->anchor = g_strdup(anchor);
    for (int i = 0; i < PPW_OTF2_TABLES; i++)
        archive->tables[i] = ppw_otf2_table_new(g_free);
    archive->locations = g_ptr_array_new();
    archive->texts = g_array_new(false, false, sizeof(struct ppw_otf2_property));
    archive->properties = g_hash_table_new_full(g_str_hash, g_str_equal, g_free, g_free);
    ppw_otf2_catch_errors();

    OTF2_Reader *reader = ppw_otf2_reader_open(anchor);
    bool is_read = reader ? read_all(archive, reader, error) : ppw_otf2_fail(error, anchor, "read");

    if (reader)
        OTF2_Reader_Close(reader);
    g_hash_table_foreach(archive->tables[PPW_OTF2_LOCATIONS], list_location, archive->locations);
    g_ptr_array_sort(archive->locations, by_id);
    return is_read ? g_steal_pointer(&archive) : NULL;
}

void ppw_otf2_archive_free(ppw_otf2_archive *archive)
{
    for (int i = 0; i < PPW_OTF2_TABLES; i++)
        g_hash_table_unref(archive->tables[i]);
    g_ptr_array_unref(archive->locations);
    g_array_unref(archive->texts);
    g_hash_table_unref(archive->properties);
    g_free(archive->anchor);
    g_free(archive->folder);
    g_free(archive->creator);
    g_free(archive);
}
