/* Follows yajl through the few places of a trace that matter, and passes over all others. */
#include "format/foreign/chrome_json.h"

#include "format/foreign/text.h"
#include "format/store/error.h"

#include <inttypes.h>
#include <yajl/yajl_parse.h>

#define PIECE_BYTES (128 << 10)
#define MOST_TOKEN_BYTES (256 << 20)
#define MOST_PROBED_BYTES (64 << 20)
#define MOST_DEPTH 1000
#define MOST_NAME_BYTES 65536
#define MOST_VALUE_BYTES 4096
#define ARENA_BYTES (1 << 20)
#define NO_FIELD (-1)

/* Those before OTHER_MAP are lists. */
enum place {
    OTHER_LIST,
    EVENTS,
    SAMPLES,
    NODES,
    HITS,
    DELTAS,
    OTHER_MAP,
    OUTSIDE,
    TOP,
    FACTS,
    FRAMES,
    FRAME,
    EVENT,
    ARGS,
    ID2,
    DATA,
    PROFILE,
    NODE,
    CALL_FRAME,
    PLACES
};

/* A key leads to a field, if its value is plain, or else to a place. */
struct key {
    const char *text;
    size_t size;
    int field;
    enum place place;
};

#define FIELD(text, field)                                     \
    {                                                          \
        text, sizeof(text) - 1, PPW_CHROME_##field, OTHER_LIST \
    }
#define PLACE(text, place)                      \
    {                                           \
        text, sizeof(text) - 1, NO_FIELD, place \
    }
#define KEYS(...) ((const struct key[]){ __VA_ARGS__, { NULL, 0, NO_FIELD, OTHER_LIST } })

static const struct key *const keys[PLACES] = {
    [TOP] =
        KEYS(PLACE("traceEvents", EVENTS), PLACE("samples", SAMPLES), PLACE("stackFrames", FRAMES),
             PLACE("otherData", FACTS), PLACE("metadata", FACTS), PLACE("distributedInfo", FACTS)),
    [EVENT] = KEYS(FIELD("ph", PHASE), FIELD("ts", TIME), FIELD("name", NAME), FIELD("pid", PID),
                   FIELD("tid", TID), FIELD("dur", DURATION), FIELD("cat", CATEGORY),
                   PLACE("args", ARGS), FIELD("id", ID), PLACE("id2", ID2), FIELD("scope", SCOPE),
                   FIELD("sf", FRAME), FIELD("bind_id", FLOW)),
    [FRAME] = KEYS(FIELD("name", NAME), FIELD("parent", PARENT), FIELD("cat", CATEGORY)),
    [ARGS] = KEYS(PLACE("data", DATA)),
    [ID2] = KEYS(FIELD("local", LOCAL_ID), FIELD("global", GLOBAL_ID)),
    [DATA] =
        KEYS(PLACE("cpuProfile", PROFILE), PLACE("timeDeltas", DELTAS), FIELD("startTime", START)),
    [PROFILE] = KEYS(PLACE("nodes", NODES), PLACE("samples", HITS)),
    [NODE] = KEYS(FIELD("id", ID), FIELD("parent", PARENT), PLACE("callFrame", CALL_FRAME)),
    [CALL_FRAME] = KEYS(FIELD("functionName", NAME)),
};

/* What a map in that place is, without a key to say. */
static const enum place members[PLACES] = {
    [OUTSIDE] = TOP, [EVENTS] = EVENT, [SAMPLES] = EVENT, [NODES] = NODE, [FRAMES] = FRAME,
};

static const struct key no_key = { NULL, 0, NO_FIELD, OTHER_LIST };

struct parser {
    const struct ppw_chrome_visitor *visitor; /* NULL while probing */
    yajl_handle handle;
    enum place place, outer[MOST_DEPTH];
    unsigned depth;
    const struct key *key;
    ppw_span key_text; /* where keys are free */
    struct ppw_chrome_event event;
    bool has_progress, has_events, is_muted;
    const char *fault;
    size_t passed; /* bytes of the next piece that belong to a mended word */
    size_t used;
    char arena[ARENA_BYTES];
};

ppw_span ppw_chrome_arg(const struct ppw_chrome_event *event, const char *key)
{
    for (unsigned i = 0; i < event->arg_count; i++)
        if (ppw_span_is(event->args[i].key, key))
            return event->args[i].value;
    return (ppw_span){ 0 };
}

/* yajl lends its texts only for a call. The arena has room for all that one event can keep, unless
 * keys repeat. */
static inline ppw_span keep(struct parser *parser, const void *text, size_t size, size_t most)
{
    char *kept = parser->arena + parser->used;

    size = MIN(MIN(size, most), ARENA_BYTES - parser->used);
    memcpy(kept, text, size);
    parser->used += size;
    return (ppw_span){ kept, size };
}

static void set_node(struct parser *parser, ppw_span value)
{
    GArray *nodes = parser->event.nodes;
    struct ppw_chrome_node *node = &g_array_index(nodes, struct ppw_chrome_node, nodes->len - 1);

    if (parser->key->field == PPW_CHROME_NAME && !node->name)
        node->name = g_strndup(value.text, MIN(value.size, MOST_NAME_BYTES));
    else if (parser->key->field == PPW_CHROME_ID)
        ppw_span_decimal(value, 0, &node->id);
    else if (parser->key->field == PPW_CHROME_PARENT)
        ppw_span_decimal(value, 0, &node->parent);
}

static void append_number(GArray *numbers, ppw_span value, int places)
{
    int64_t number = 0;

    ppw_span_decimal(value, places, &number);
    g_array_append_val(numbers, number);
}

static int on_value(void *data, const char *text, size_t size)
{
    struct parser *parser = data;
    struct ppw_chrome_event *event = &parser->event;
    int field = parser->key->field;

    parser->has_progress = true;
    switch (parser->place) {
    case EVENT:
    case FRAME:
    case ID2:
    case DATA:
        if (field != NO_FIELD)
            event->fields[field] = keep(
                parser, text, size, field == PPW_CHROME_NAME ? MOST_NAME_BYTES : MOST_VALUE_BYTES);
        break;
    case ARGS:
        if (event->arg_count < PPW_CHROME_MAX_ARGS) {
            event->args[event->arg_count].key = parser->key_text;
            event->args[event->arg_count++].value = keep(parser, text, size, MOST_VALUE_BYTES);
            event->other_args--;
        }
        break;
    case NODE:
    case CALL_FRAME:
        set_node(parser, (ppw_span){ text, size });
        break;
    case HITS:
        append_number(event->hits, (ppw_span){ text, size }, 0);
        break;
    case DELTAS:
        append_number(event->deltas_ns, (ppw_span){ text, size }, 3);
        break;
    case TOP:
    case FACTS:
        if (parser->visitor)
            parser->visitor->fact(parser->visitor->data, parser->place == FACTS, parser->key_text,
                                  (ppw_span){ text, MIN(size, MOST_VALUE_BYTES) });
        break;
    default:
        break;
    }
    return true;
}

static int on_string(void *data, const unsigned char *text, size_t size)
{
    return on_value(data, (const char *)text, size);
}

static int on_boolean(void *data, int value)
{
    return on_value(data, value ? "1" : "0", 1);
}

static int on_null(void *data)
{
    return ((struct parser *)data)->has_progress = true;
}

static int on_key(void *data, const unsigned char *text, size_t size)
{
    struct parser *parser = data;
    const struct key *key = keys[parser->place] ? keys[parser->place] : &no_key;
    enum place place = parser->place;

    if (parser->is_muted)
        return true;
    while (key->text &&
           (key->size != size || key->text[0] != (char)text[0] || key->text[1] != (char)text[1] ||
            (size > 2 && memcmp(key->text, text, size) != 0)))
        key++;
    parser->key = key;
    if (place == TOP || place == FACTS || place == FRAMES)
        parser->used = 0;
    if (place == ARGS)
        parser->event.other_args++;
    if (place == TOP || place == FACTS || place == FRAMES ||
        (place == ARGS && parser->event.arg_count < PPW_CHROME_MAX_ARGS))
        parser->key_text = keep(parser, text, size, MOST_VALUE_BYTES);
    return true;
}

static void begin_event(struct parser *parser, enum place outer)
{
    struct ppw_chrome_event *event = &parser->event;

    memset(event->fields, 0, sizeof event->fields);
    event->arg_count = event->other_args = 0;
    if (event->nodes->len || event->hits->len || event->deltas_ns->len) {
        g_array_set_size(event->nodes, 0);
        g_array_set_size(event->hits, 0);
        g_array_set_size(event->deltas_ns, 0);
    }
    if (outer == FRAMES)
        event->fields[PPW_CHROME_ID] = parser->key_text;
    else
        parser->used = 0;
    if (outer == SAMPLES)
        event->fields[PPW_CHROME_PHASE] = PPW_SPAN("P");
}

static int enter(struct parser *parser, bool is_map)
{
    enum place outer = parser->place, place = parser->key->place;

    if (parser->is_muted)
        return true;
    if (parser->depth == MOST_DEPTH) {
        parser->fault = "it nests more than " G_STRINGIFY(MOST_DEPTH) " levels deep";
        return false;
    }
    if (members[outer])
        place = outer == OUTSIDE && !is_map ? EVENTS : members[outer];
    if (is_map != (place >= OTHER_MAP))
        place = is_map ? OTHER_MAP : OTHER_LIST;
    parser->outer[parser->depth++] = outer;
    parser->place = place;
    parser->key = &no_key;
    parser->has_progress = true;
    if (place == EVENT || place == FRAME)
        begin_event(parser, outer);
    else if (place == NODE)
        g_array_append_vals(parser->event.nodes, &(struct ppw_chrome_node){ -1, -1, NULL }, 1);
    return parser->visitor || !(parser->has_events = place == EVENTS && outer == TOP);
}

static int on_map(void *data)
{
    return enter(data, true);
}

static int on_list(void *data)
{
    return enter(data, false);
}

static int on_end(void *data)
{
    struct parser *parser = data;
    enum place left = parser->place;
    const ppw_span *fields = parser->event.fields;

    parser->place = parser->outer[--parser->depth];
    parser->key = &no_key;
    if (!parser->visitor && left == EVENT && parser->place == EVENTS) {
        parser->has_events = fields[PPW_CHROME_PHASE].size == 1 &&
                             (fields[PPW_CHROME_TIME].text || fields[PPW_CHROME_PID].text ||
                              fields[PPW_CHROME_NAME].text) &&
                             g_ascii_isalpha(*fields[PPW_CHROME_PHASE].text);
        return !parser->has_events && !parser->used; /* only {} may come before the first */
    }
    if (parser->visitor && (left == EVENT || left == FRAME))
        (left == EVENT ? parser->visitor->event : parser->visitor->frame)(parser->visitor->data,
                                                                          &parser->event);
    return true;
}

static void start_yajl(struct parser *parser)
{
    static const yajl_callbacks callbacks = { on_null,  on_boolean, NULL,   NULL,
                                              on_value, on_string,  on_map, on_key,
                                              on_end,   on_list,    on_end };

    g_clear_pointer(&parser->handle, yajl_free);
    parser->handle = yajl_alloc(&callbacks, NULL, parser);
    yajl_config(parser->handle, yajl_dont_validate_strings, 1);
}

/* Leads a new parser to where the last one refused to go on. */
static void restart(struct parser *parser, const char *value)
{
    g_autoptr(GString) lead = g_string_new(NULL);

    for (unsigned level = 1; level <= parser->depth; level++) {
        enum place place = level < parser->depth ? parser->outer[level] : parser->place;

        g_string_append(lead, place < OTHER_MAP ? "[" : "{\"\":");
    }
    g_string_append(lead, value);
    start_yajl(parser);
    parser->is_muted = true;
    yajl_parse(parser->handle, (const unsigned char *)lead->str, lead->len);
    parser->is_muted = false;
}

/* Python's json module writes these. After a minus sign, yajl stops a byte sooner. */
static size_t pass_non_number(struct parser *parser, const unsigned char *piece, size_t size,
                              size_t stop)
{
    static const char *const words[] = { "NaN", "Infinity" };

    for (size_t at = stop ? stop - 1 : 0; at <= stop && at < size; at++)
        for (size_t i = 0; i < G_N_ELEMENTS(words); i++)
            if (memcmp(piece + at, words[i], MIN(strlen(words[i]), size - at)) == 0) {
                restart(parser, "null");
                return at + strlen(words[i]);
            }
    return SIZE_MAX;
}

/* Mends what tools write although JSON forbids it. Gives the place to go on from, or SIZE_MAX. */
static size_t mend(struct parser *parser, const unsigned char *piece, size_t size, size_t stop)
{
    if (parser->fault || !parser->depth)
        return SIZE_MAX;
    if (parser->place != EVENTS || !stop || piece[stop - 1] != ']')
        return pass_non_number(parser, piece, size, stop);
    restart(parser, ""); /* past a comma after the last event */
    return stop - 1;
}

static bool feed(struct parser *parser, const char *path, const unsigned char *piece, size_t size,
                 int64_t offset, GError **error)
{
    size_t at = parser->passed;

    while (at < size) {
        yajl_status status = yajl_parse(parser->handle, piece + at, size - at);
        size_t stop = MIN(at + yajl_get_bytes_consumed(parser->handle), size);

        at = status == yajl_status_ok      ? size
             : status == yajl_status_error ? mend(parser, piece, size, stop)
                                           : SIZE_MAX;
        if (at == SIZE_MAX) {
            unsigned char *cause = yajl_get_error(parser->handle, false, NULL, 0);

            ppw_store_fail(error, PPW_STORE_ERROR_DAMAGED, path, "near byte %" PRId64 ", %s",
                           offset + (int64_t)stop,
                           parser->fault ? parser->fault : g_strstrip((char *)cause));
            yajl_free_error(parser->handle, cause);
            return false;
        }
    }
    parser->passed = at - size;
    return true;
}

/* yajl scans an unfinished token anew with each piece, so pieces grow while one lasts. */
static bool feed_all(struct parser *parser, const char *path, GError **error)
{
    g_autoptr(ppw_text) text = ppw_text_open(path, error);
    g_autoptr(GByteArray) piece = g_byte_array_new();
    g_autoptr(GError) failure = NULL;
    int64_t offset = 0, stalled = 0;
    long got = 1;

    while (text && got > 0 && (parser->visitor || offset < MOST_PROBED_BYTES)) {
        size_t wanted = MAX(stalled, PIECE_BYTES), size = 0;

        if (stalled > MOST_TOKEN_BYTES)
            return ppw_store_fail(error, PPW_STORE_ERROR_DAMAGED, path,
                                  "a value is longer than the limit of %d MiB",
                                  MOST_TOKEN_BYTES >> 20);
        g_byte_array_set_size(piece, wanted);
        while (size < wanted / 2 &&
               (got = ppw_text_read(text, (char *)piece->data + size, wanted - size, &failure)) > 0)
            size += got;
        parser->has_progress = false;
        if (!feed(parser, path, piece->data, size, offset, error))
            return false;
        offset += (int64_t)size;
        stalled = parser->has_progress ? 0 : stalled + (int64_t)size;
    }
    if (!failure || (parser->depth && failure->code == PPW_STORE_ERROR_TRUNCATED))
        return text;
    g_propagate_error(error, g_steal_pointer(&failure));
    return false;
}

static void clear_node(void *node)
{
    g_free(((struct ppw_chrome_node *)node)->name);
}

static bool run(struct parser *parser, const char *path, GError **error)
{
    g_autoptr(GArray) nodes = g_array_new(false, false, sizeof(struct ppw_chrome_node));
    g_autoptr(GArray) hits = g_array_new(false, false, sizeof(int64_t));
    g_autoptr(GArray) deltas_ns = g_array_new(false, false, sizeof(int64_t));

    g_array_set_clear_func(nodes, clear_node);
    parser->event =
        (struct ppw_chrome_event){ .nodes = nodes, .hits = hits, .deltas_ns = deltas_ns };
    parser->place = OUTSIDE;
    parser->key = &no_key;
    start_yajl(parser);

    bool done = feed_all(parser, path, error);

    yajl_free(parser->handle);
    return done;
}

bool ppw_chrome_parse(const char *path, const struct ppw_chrome_visitor *visitor,
                      enum ppw_chrome_ending *ending, GError **error)
{
    g_autofree struct parser *parser = g_new0(struct parser, 1);

    parser->visitor = visitor;
    if (!run(parser, path, error))
        return false;
    *ending = !parser->depth                                  ? PPW_CHROME_WHOLE
              : parser->depth == 1 && parser->place == EVENTS ? PPW_CHROME_UNCLOSED
                                                              : PPW_CHROME_CUT;
    return true;
}

bool ppw_chrome_probe(const char *path)
{
    g_autofree struct parser *parser = g_new0(struct parser, 1);

    run(parser, path, NULL);
    return parser->has_events;
}
