/* Picks from each event what the importer needs. Where that lies is worked out once a class. */
#include "format/foreign/ctf_messages.h"

#include "format/foreign/ctf_fields.h"
#include "format/foreign/ctf_records.h"
#include "format/wire/event.h"

#include <stdio.h>

#define ABSENT (-1)

static const struct {
    const char *pattern;
    enum ppw_ctf_kind kind;
    const char *first, *second;
} meanings[] = {
    { "lttng_ust_cyg_profile*:func_entry", PPW_CTF_ENTRY, "addr", "call_site" },
    { "lttng_ust_cyg_profile*:func_exit", PPW_CTF_EXIT, "addr", "" },
    { "lttng_ust_statedump:bin_info", PPW_CTF_LOAD, "baddr", "memsz" },
    { "lttng_ust_*:soinfo", PPW_CTF_LOAD, "baddr", "memsz" },
    { "lttng_ust_dl:dl*open", PPW_CTF_LOAD, "baddr", "memsz" },
    { "lttng_ust_lib:load", PPW_CTF_LOAD, "baddr", "memsz" },
    { "lttng_ust_*:build_id", PPW_CTF_BUILD_ID, "baddr", "" },
    { "lttng_ust_dl:dlclose", PPW_CTF_UNLOAD, "baddr", "" },
    { "lttng_ust_lib:unload", PPW_CTF_UNLOAD, "baddr", "" },
    { "*", PPW_CTF_MARK, "", "" },
};

static const char *const thread_contexts[] = { "vtid", "tid", "vpid", "pid", "procname", NULL };

/* The ints are places among members, or ABSENT. */
struct event_class {
    uint32_t id;
    enum ppw_ctf_kind kind;
    int first, second, tid, pid;
    bool has_more_context;
};

struct stream {
    uint32_t host;
    int32_t pid, cpu;
    const char *program; /* or NULL */
    uint64_t last_thread;
};

static struct {
    GHashTable *classes, *streams; /* by their objects, which are kept so that none is reused */
    GHashTable *hosts, *threads;
    GString *text;
    uint32_t size;
    int64_t block[(PPW_CTF_BLOCK_BYTES + PPW_CTF_MAX_TEXT + 64) / sizeof(int64_t)];
} all;

bool ppw_ctf_flush(void)
{
    if (all.size) {
        fwrite(&all.size, sizeof all.size, 1, stdout);
        fwrite(all.block, 1, all.size, stdout);
    }
    all.size = 0;
    return fflush(stdout) == 0 && !ferror(stdout);
}

static void put(struct ppw_ctf_record record, enum ppw_ctf_kind kind, const char *text)
{
    char *place = (char *)all.block + all.size;

    record.kind = kind;
    record.text_size = text ? strnlen(text, PPW_CTF_MAX_TEXT) : 0;
    memcpy(place, &record, sizeof record);
    if (text)
        *(char *)mempcpy(place + offsetof(struct ppw_ctf_record, text), text, record.text_size) = 0;
    if ((all.size += ppw_ctf_record_size(&record)) >= PPW_CTF_BLOCK_BYTES)
        ppw_ctf_flush();
}

static int find_integer(const bt_field_class *structure, const char *name)
{
    for (uint64_t i = 0; structure && i < bt_field_class_structure_get_member_count(structure);
         i++) {
        const bt_field_class_structure_member *member =
            bt_field_class_structure_borrow_member_by_index_const(structure, i);

        if (g_str_equal(bt_field_class_structure_member_get_name(member), name) &&
            bt_field_class_type_is(
                bt_field_class_get_type(
                    bt_field_class_structure_member_borrow_field_class_const(member)),
                BT_FIELD_CLASS_TYPE_INTEGER))
            return (int)i;
    }
    return ABSENT;
}

static uint64_t integer_in(const bt_field *field)
{
    return bt_field_class_type_is(bt_field_get_class_type(field),
                                  BT_FIELD_CLASS_TYPE_SIGNED_INTEGER)
               ? (uint64_t)bt_field_integer_signed_get_value(field)
               : bt_field_integer_unsigned_get_value(field);
}

static uint64_t integer_at(const bt_field *structure, int place, uint64_t otherwise)
{
    return place == ABSENT ? otherwise
                           : integer_in(bt_field_structure_borrow_member_field_by_index_const(
                                 structure, place));
}

static const bt_field *member_of(const bt_field *structure, const char *name,
                                 bt_field_class_type type)
{
    const bt_field *field =
        structure ? bt_field_structure_borrow_member_field_by_name_const(structure, name) : NULL;

    return field && bt_field_class_type_is(bt_field_get_class_type(field), type) ? field : NULL;
}

static const char *string_of(const bt_field *structure, const char *name, const char *otherwise)
{
    const bt_field *field = member_of(structure, name, BT_FIELD_CLASS_TYPE_STRING);

    return field ? bt_field_string_get_value(field) : otherwise;
}

static const struct event_class *class_of(const bt_event_class *object)
{
    struct event_class *class = g_hash_table_lookup(all.classes, object);

    if (class)
        return class;

    const char *name = bt_event_class_get_name(object);
    const bt_field_class *payload = bt_event_class_borrow_payload_field_class_const(object);
    const bt_field_class *context = bt_stream_class_borrow_event_common_context_field_class_const(
        bt_event_class_borrow_stream_class_const(object));
    size_t i = 0;

    name = name && *name ? name : "(unnamed event)";
    while (!g_pattern_match_simple(meanings[i].pattern, name))
        i++;
    class = g_new(struct event_class, 1);
    *class = (struct event_class){ g_hash_table_size(all.classes),
                                   meanings[i].kind,
                                   find_integer(payload, meanings[i].first),
                                   find_integer(payload, meanings[i].second),
                                   find_integer(context, "vtid"),
                                   .pid = find_integer(context, "vpid") };
    class->tid = class->tid == ABSENT ? find_integer(context, "tid") : class->tid;
    class->pid = class->pid == ABSENT ? find_integer(context, "pid") : class->pid;
    if (class->first == ABSENT && class->kind != PPW_CTF_EXIT)
        class->kind = PPW_CTF_MARK;
    for (i = 0; context && i < bt_field_class_structure_get_member_count(context); i++)
        class->has_more_context |= !g_strv_contains(
            thread_contexts,
            bt_field_class_structure_member_get_name(
                bt_field_class_structure_borrow_member_by_index_const(context, i)));
    bt_event_class_get_ref(object);
    g_hash_table_insert(all.classes, (void *)object, class);
    put((struct ppw_ctf_record){ 0 }, PPW_CTF_CLASS, name);
    return class;
}

static const char *setting_of(const bt_trace *trace, const char *name, const char *otherwise)
{
    const bt_value *value = bt_trace_borrow_environment_entry_value_by_name_const(trace, name);

    return value && bt_value_is_string(value) ? bt_value_string_get(value) : otherwise;
}

/* A trace with buffers of one process says which. */
static struct stream *stream_of(const bt_stream *object)
{
    struct stream *stream = g_hash_table_lookup(all.streams, object);

    if (stream)
        return stream;

    const bt_trace *trace = bt_stream_borrow_trace_const(object);
    const bt_value *pid = bt_trace_borrow_environment_entry_value_by_name_const(trace, "vpid");
    const char *host = setting_of(trace, "hostname", "");

    if (!g_hash_table_size(all.hosts))
        put((struct ppw_ctf_record){ 0 }, PPW_CTF_DATE,
            setting_of(trace, "trace_creation_datetime", ""));
    if (!g_hash_table_contains(all.hosts, host)) {
        g_hash_table_insert(all.hosts, g_strdup(host),
                            GUINT_TO_POINTER(g_hash_table_size(all.hosts)));
        put((struct ppw_ctf_record){ 0 }, PPW_CTF_HOST, host);
    }
    stream = g_new(struct stream, 1);
    *stream = (struct stream){ GPOINTER_TO_UINT(g_hash_table_lookup(all.hosts, host)),
                               pid && bt_value_is_signed_integer(pid)
                                   ? (int32_t)bt_value_integer_signed_get(pid)
                                   : PPW_CTF_UNKNOWN,
                               PPW_CTF_UNKNOWN, .program = setting_of(trace, "procname", "") };
    bt_stream_get_ref(object);
    g_hash_table_insert(all.streams, (void *)object, stream);
    return stream;
}

static struct ppw_ctf_record record_in(const struct stream *stream)
{
    return (struct ppw_ctf_record){
        .pid = stream->pid, .tid = PPW_CTF_UNKNOWN, .cpu = stream->cpu, .host = stream->host
    };
}

static void put_build_id(struct ppw_ctf_record record, const bt_field *payload)
{
    const bt_field *bytes = member_of(payload, "build_id", BT_FIELD_CLASS_TYPE_ARRAY);

    g_string_truncate(all.text, 0);
    for (uint64_t i = 0; bytes && i < MIN(bt_field_array_get_length(bytes), 64); i++) {
        const bt_field *byte = bt_field_array_borrow_element_field_by_index_const(bytes, i);

        if (bt_field_class_type_is(bt_field_get_class_type(byte), BT_FIELD_CLASS_TYPE_INTEGER))
            g_string_append_printf(all.text, "%02x", (uint8_t)integer_in(byte));
    }
    if (all.text->len)
        put(record, PPW_CTF_BUILD_ID, all.text->str);
}

/* What tells of binaries is a mark like any other event, too. */
static void put_mark(struct ppw_ctf_record record, const struct event_class *class,
                     const bt_event *event)
{
    const bt_field *payload = bt_event_borrow_payload_field_const(event);
    const bt_field *is_pic = class->kind == PPW_CTF_LOAD
                                 ? member_of(payload, "is_pic", BT_FIELD_CLASS_TYPE_INTEGER)
                                 : NULL;

    record.flags = is_pic && !integer_in(is_pic) ? PPW_CTF_FIXED : 0;
    if (class->kind == PPW_CTF_LOAD)
        put(record, PPW_CTF_LOAD, string_of(payload, "path", string_of(payload, "sopath", "")));
    else if (class->kind == PPW_CTF_BUILD_ID)
        put_build_id(record, payload);
    else if (class->kind == PPW_CTF_UNLOAD)
        put(record, PPW_CTF_UNLOAD, NULL);
    g_string_truncate(all.text, 0);
    ppw_ctf_append_fields(all.text, payload, NULL, PPW_EVENT_MAX_TEXT);
    ppw_ctf_append_fields(all.text, bt_event_borrow_specific_context_field_const(event), NULL,
                          PPW_EVENT_MAX_TEXT);
    if (class->has_more_context)
        ppw_ctf_append_fields(all.text, bt_event_borrow_common_context_field_const(event),
                              thread_contexts, PPW_EVENT_MAX_TEXT);
    record.first = class->id;
    record.flags = all.text->len >= PPW_EVENT_MAX_TEXT ? PPW_CTF_SHORTENED : 0;
    put(record, PPW_CTF_MARK, g_string_truncate(all.text, PPW_EVENT_MAX_TEXT - 1)->str);
}

static bool take_event(const bt_message *message)
{
    const bt_event *event = bt_message_event_borrow_event_const(message);
    struct stream *stream = stream_of(bt_event_borrow_stream_const(event));
    const struct event_class *class = class_of(bt_event_borrow_class_const(event));
    const bt_field *context = bt_event_borrow_common_context_field_const(event);
    const bt_field *payload = bt_event_borrow_payload_field_const(event);
    struct ppw_ctf_record record = record_in(stream);

    if (!bt_message_event_borrow_stream_class_default_clock_class_const(message) ||
        bt_clock_snapshot_get_ns_from_origin(
            bt_message_event_borrow_default_clock_snapshot_const(message), &record.time_ns)) {
        fputs("its events have no times, or times out of range\n", stderr);
        return false;
    }
    record.pid = (int32_t)integer_at(context, class->pid, record.pid);
    record.tid = (int32_t)integer_at(context, class->tid, record.tid);
    record.first = integer_at(payload, class->first, 0);
    record.second = integer_at(payload, class->second, 0);

    /* Should two hosts' threads ever share it, one of them only lacks its name. */
    uint64_t thread = (uint64_t)(record.pid ^ (int32_t)(record.host << 22)) << 32 |
                      (uint32_t)(record.tid + record.pid);

    if (thread != stream->last_thread && g_hash_table_add(all.threads, GSIZE_TO_POINTER(thread)))
        put(record, PPW_CTF_THREAD, string_of(context, "procname", stream->program));
    stream->last_thread = thread;
    record.flags = class->has_more_context ? PPW_CTF_CONTEXTS : 0;
    if (class->kind <= PPW_CTF_EXIT)
        put(record, class->kind, NULL);
    else
        put_mark(record, class, event);
    return true;
}

static void take_packet(const bt_packet *packet)
{
    const bt_field *cpu = member_of(bt_packet_borrow_context_field_const(packet), "cpu_id",
                                    BT_FIELD_CLASS_TYPE_INTEGER);

    if (cpu)
        stream_of(bt_packet_borrow_stream_const(packet))->cpu = (int32_t)integer_in(cpu);
}

static void take_loss(const bt_message *message, bool of_packets)
{
    struct ppw_ctf_record record =
        record_in(stream_of(of_packets ? bt_message_discarded_packets_borrow_stream_const(message)
                                       : bt_message_discarded_events_borrow_stream_const(message)));

    if ((of_packets ? bt_message_discarded_packets_get_count
                    : bt_message_discarded_events_get_count)(message, &record.first) !=
        BT_PROPERTY_AVAILABILITY_AVAILABLE)
        record.first = 0;
    put(record, of_packets ? PPW_CTF_LOST_PACKETS : PPW_CTF_LOST_EVENTS, NULL);
}

bool ppw_ctf_take_message(const bt_message *message)
{
    bt_message_type type = bt_message_get_type(message);

    if (!all.text) {
        all.classes = g_hash_table_new(NULL, NULL);
        all.streams = g_hash_table_new(NULL, NULL);
        all.hosts = g_hash_table_new(g_str_hash, g_str_equal);
        all.threads = g_hash_table_new(NULL, NULL);
        all.text = g_string_new(NULL);
    }
    if (type == BT_MESSAGE_TYPE_EVENT)
        return take_event(message);
    if (type == BT_MESSAGE_TYPE_PACKET_BEGINNING)
        take_packet(bt_message_packet_beginning_borrow_packet_const(message));
    else if (type == BT_MESSAGE_TYPE_DISCARDED_EVENTS || type == BT_MESSAGE_TYPE_DISCARDED_PACKETS)
        take_loss(message, type == BT_MESSAGE_TYPE_DISCARDED_PACKETS);
    return true;
}
