/* The table of settings, and how each takes a value. */
#include "analyzer/live/fields.h"

#include "analyzer/views/options.h"
#include "format/request/request.h"

#define AT(member) offsetof(ppw_monitor_settings, member)
#define fail(error, ...) ppw_live_fail(error, PPW_LIVE_ERROR_SETTINGS, __VA_ARGS__)

static const char *const watch_names[] = { "command", "pid", "batch", "machine", NULL };
static const char *const keeping_names[] = { "disk", "ring", "connection", NULL };
static const char *const domains[] = { "user", "kernel", "all", NULL };

const struct ppw_setting_field ppw_setting_fields[] = {
    { "ssh", 0, "[USER@]HOST", "Monitor that machine, through ssh", PPW_FIELD_SSH,
      .heading = "The machine (default: this one)" },
    { "adb", 0, "HOST", "Monitor the device of the adb server on HOST, such as localhost",
      .kind = PPW_FIELD_ADB },
    { "transport", 0, "KIND", "local, ssh or adb, in place of what the settings say",
      PPW_FIELD_CHOICE, AT(machine.transport), .names = ppw_transport_names },
    { "host", 0, "HOST", NULL, PPW_FIELD_TEXT, .offset = AT(machine.host) },
    { "port", 0, "N", "The port of the SSH or adb server", PPW_FIELD_PORT,
      .offset = AT(machine.port) },
    { "user", 0, "NAME", "The user for SSH", PPW_FIELD_TEXT, .offset = AT(machine.user) },
    { "key", 0, "FILE", "The private key for SSH", PPW_FIELD_TEXT, .offset = AT(machine.key) },
    { "ssh-config", 0, "FILE", "In place of ~/.ssh/config", PPW_FIELD_TEXT,
      .offset = AT(machine.ssh_config) },
    { "device", 0, "SERIAL", "One of the adb server's devices", PPW_FIELD_TEXT,
      .offset = AT(machine.device) },
    { "agent", 0, "PATH", "Where ppw-agent is on that machine", PPW_FIELD_TEXT,
      .offset = AT(machine.agent) },

    { "counters", 0, "A,B", "Count these all the time", PPW_FIELD_NAMES, AT(counters),
      .heading = "What to read" },
    { "virtual", 0, "A,B", "Energy, temperature or memory: a formula's virt0, virt1",
      PPW_FIELD_NAMES, .offset = AT(virtual_counters) },
    { "metric", 'm', "NAME=FORMULA", "A column; after --experiment, one of that experiment",
      PPW_FIELD_METRIC, .offset = AT(metrics) },
    { "experiment", 'c', "A,B", "A formula's pmc0, pmc1. Several experiments take turns",
      PPW_FIELD_EXPERIMENT, .offset = AT(experiments) },
    { "counter-domain", 0, "D", "user (the default), kernel or all", PPW_FIELD_TEXT, AT(domain),
      .names = domains },
    { "probe", 0, "REQUEST", "Such as memory, functions or 'CPU load period=0.5'", PPW_FIELD_TEXTS,
      .offset = AT(probes) },
    { "probes", 0, "FILE", "A file of such requests", PPW_FIELD_PROBE_FILE, .offset = AT(probes) },
    { "trace", 0, NULL, "Keep every call of an instrumented program", PPW_FIELD_FLAG,
      .offset = AT(trace) },
    { "recorder-option", 0, "OPTION", "One of ppwrun's, for an instrumented program",
      PPW_FIELD_TEXTS, .offset = AT(recorder_options) },
    { "trigger", 0, "ACTION:WHEN", "Start or stop tracing, as in start:solve or 'stop:memory>2G'",
      PPW_FIELD_TEXTS, .offset = AT(triggers) },

    { "command", 0, "COMMAND", NULL, PPW_FIELD_TEXT, AT(command),
      .heading = "What to monitor, if not a COMMAND" },
    { "pid", 'p', "PID", "Attach to a running process", PPW_FIELD_WHOLE, .offset = AT(pid) },
    { "batch", 0, "FILE", "Run the file's commands in turn", PPW_FIELD_TEXT, .offset = AT(batch) },
    { "target", 0, "KIND", NULL, PPW_FIELD_CHOICE, AT(target), .names = watch_names },
    { "system-wide", 'S', NULL, "By CPU and not by thread; needs no command", PPW_FIELD_FLAG,
      .offset = AT(system_wide) },
    { "directory", 0, "FOLDER", "Run the program there", PPW_FIELD_TEXT, .offset = AT(directory) },
    { "cpus", 'b', "LIST", "Bind the program: 0,2-3 or 0xd", PPW_FIELD_TEXT, .offset = AT(cpus) },

    { "interval", 'T', "SECONDS", "The period of readings (default 1)", PPW_FIELD_SECONDS,
      AT(period_ns), .heading = "Rates and storage" },
    { "every", 0, "N", "Read after each N events of the first counter", PPW_FIELD_WHOLE,
      .offset = AT(every) },
    { "duration", 'N', "SECONDS", "Stop after this long", PPW_FIELD_SECONDS,
      .offset = AT(duration_ns) },
    { "storage", 0, "WHERE", "The agent keeps readings on disk, in a ring, or (connection) not",
      PPW_FIELD_CHOICE, AT(keeping), .names = keeping_names },
    { "buffer", 'k', "BYTES", "The size of the ring, or of what waits for the connection",
      PPW_FIELD_BYTES, .offset = AT(buffer_bytes) },
    { "cpu-budget", 0, "PERCENT", "The agent slows down to stay within this share of a core",
      PPW_FIELD_PERCENT, .offset = AT(cpu_budget) },
    { "memory-budget", 0, "BYTES", "And within this much memory", PPW_FIELD_BYTES,
      .offset = AT(memory_budget) },

    { "log-counters", 0, NULL, "Write the counters as a PMCTrack log", PPW_FIELD_FLAG,
      AT(log_counters), .heading = "Logs and graphs" },
    { "log-metrics", 0, NULL, "And the metrics", PPW_FIELD_FLAG, .offset = AT(log_metrics) },
    { "log-folder", 0, "FOLDER", "Where (default: the current one)", PPW_FIELD_TEXT,
      .offset = AT(log_folder) },
    { "style", 0, "STYLE", "The style of the window's graphs, for --save-settings", PPW_FIELD_TEXT,
      .offset = AT(style) },
    { 0 },
};

const struct ppw_setting_field *ppw_setting_field_find(const char *name)
{
    for (const struct ppw_setting_field *field = ppw_setting_fields; field->name; field++)
        if (g_ascii_strcasecmp(field->name, name) == 0)
            return field;
    return NULL;
}

static void set_text(char **member, const char *text)
{
    g_free(*member);
    *member = g_strdup(text);
}

static bool has_room(const struct ppw_setting_field *field, unsigned count, unsigned most,
                     GError **error)
{
    return count < most || fail(error, "--%s takes %u at most", field->name, most);
}

static bool add_text(const struct ppw_setting_field *field, GPtrArray *texts, const char *text,
                     GError **error)
{
    if (!has_room(field, texts->len, PPW_MAX_LIST_ITEMS, error))
        return false;
    g_ptr_array_add(texts, g_strdup(text));
    return true;
}

/* A comma between slashes belongs to its name: cpu/event=0x3c,umask=1/. */
static bool add_names(const struct ppw_setting_field *field, GPtrArray *names, const char *text,
                      GError **error)
{
    bool is_inside = false;

    for (const char *at = text, *start = text;; at++) {
        is_inside ^= *at == '/';
        if (*at && (*at != ',' || is_inside))
            continue;

        g_autofree char *name = g_strstrip(g_strndup(start, at - start));

        if (*name && !add_text(field, names, name, error))
            return false;
        if (!*at)
            return true;
        start = at + 1;
    }
}

static bool add_metric(const struct ppw_setting_field *field, GArray *metrics, const char *text,
                       GError **error)
{
    g_auto(GStrv) parts = g_strsplit(text, "=", 2);

    if (g_strv_length(parts) < 2)
        return fail(error, "--metric takes NAME=FORMULA, such as ipc=pmc0/pmc1");
    if (!has_room(field, metrics->len, PPW_MAX_TEXTS, error))
        return false;
    ppw_metric_list_add(metrics, parts[0], parts[1], true);
    return true;
}

static bool add_probe_file(const struct ppw_setting_field *field, GPtrArray *probes,
                           const char *path, GError **error)
{
    g_auto(GStrv) requests = ppw_requests_load(path, error);

    for (char **request = requests; requests && *request; request++)
        if (!add_text(field, probes, *request, error))
            return false;
    return requests != NULL;
}

static bool set_number(const struct ppw_setting_field *field, const char *text, void *member,
                       GError **error)
{
    bool is_port = field->kind == PPW_FIELD_PORT;
    gint64 number;

    if (!g_ascii_string_to_signed(text, 10, 1, is_port ? UINT16_MAX : INT64_MAX, &number, NULL))
        return fail(error, "--%s takes a whole number from 1 %s, not '%s'", field->name,
                    is_port ? "to 65535" : "up", text);
    if (is_port)
        *(uint32_t *)member = number;
    else
        *(int64_t *)member = number;
    return true;
}

static bool set_flag(const struct ppw_setting_field *field, const char *text, bool *flag,
                     GError **error)
{
    static const char *const answers[] = { "no", "yes", "false", "true", NULL };
    int choice = 1;

    if (text && !ppw_parse_choice(field->name, text, answers, &choice, error))
        return false;
    *flag = choice % 2;
    return true;
}

static bool set_as(enum ppw_value_kind kind, const struct ppw_setting_field *field,
                   const char *text, void *member, GError **error)
{
    return ppw_parse_value(&(struct ppw_query_option){ .name = field->name,
                                                       .value = field->value,
                                                       .kind = kind,
                                                       .size = sizeof(int),
                                                       .names = field->names },
                           text, member, error);
}

static void set_server(struct ppw_address *machine, enum ppw_transport transport, const char *text)
{
    const char *at = transport == PPW_TRANSPORT_SSH ? strrchr(text, '@') : NULL;
    g_autofree char *user = at ? g_strndup(text, at - text) : NULL;

    machine->transport = transport;
    set_text(&machine->host, at ? at + 1 : text);
    if (user)
        set_text(&machine->user, user);
}

bool ppw_settings_set(struct ppw_settings_edit *edit, const struct ppw_setting_field *field,
                      const char *text, GError **error)
{
    ppw_monitor_settings *settings = edit->settings;
    void *member = ppw_field_in(settings, field);
    int choice;

    if (member == &settings->command || member == &settings->pid || member == &settings->batch)
        settings->target = member == &settings->command ? PPW_WATCH_COMMAND
                           : member == &settings->pid   ? PPW_WATCH_PID
                                                        : PPW_WATCH_BATCH;
    switch (field->kind) {
    case PPW_FIELD_TEXT:
        if (field->names && !ppw_parse_choice(field->name, text, field->names, &choice, error))
            return false;
        set_text(member, field->names ? field->names[choice] : text);
        return true;
    case PPW_FIELD_FLAG:
        return set_flag(field, text, member, error);
    case PPW_FIELD_CHOICE:
        return set_as(PPW_VALUE_CHOICE, field, text, member, error);
    case PPW_FIELD_WHOLE:
    case PPW_FIELD_PORT:
        return set_number(field, text, member, error);
    case PPW_FIELD_SECONDS:
        return set_as(PPW_VALUE_SECONDS, field, text, member, error);
    case PPW_FIELD_BYTES:
        return set_as(PPW_VALUE_BYTES, field, text, member, error);
    case PPW_FIELD_PERCENT:
        return set_as(PPW_VALUE_PERCENT, field, text, member, error);
    case PPW_FIELD_TEXTS:
        return add_text(field, *(GPtrArray **)member, text, error);
    case PPW_FIELD_NAMES:
        return add_names(field, *(GPtrArray **)member, text, error);
    case PPW_FIELD_METRIC:
        return add_metric(field, edit->experiment ? edit->experiment->metrics : settings->metrics,
                          text, error);
    case PPW_FIELD_EXPERIMENT:
        if (!has_room(field, settings->experiments->len, PPW_MAX_EXPERIMENTS, error))
            return false;
        edit->experiment = ppw_settings_add_experiment(settings);
        return add_names(field, edit->experiment->counters, text, error);
    case PPW_FIELD_SSH:
    case PPW_FIELD_ADB:
        set_server(&settings->machine,
                   field->kind == PPW_FIELD_SSH ? PPW_TRANSPORT_SSH : PPW_TRANSPORT_ADB, text);
        return true;
    case PPW_FIELD_PROBE_FILE:
        return add_probe_file(field, settings->probes, text, error);
    }
    g_assert_not_reached();
}
