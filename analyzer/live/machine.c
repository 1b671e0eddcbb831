/* A machine's address, and the errors of monitoring. */
#include "analyzer/live/machine.h"

GQuark ppw_live_error_quark(void)
{
    return g_quark_from_static_string("ppw_live_error");
}

const char *const ppw_transport_names[] = { "local", "ssh", "adb", NULL };

bool ppw_live_fail(GError **error, enum ppw_live_error code, const char *format, ...)
{
    va_list arguments;

    va_start(arguments, format);
    g_propagate_error(error, g_error_new_valist(PPW_LIVE_ERROR, (int)code, format, arguments));
    va_end(arguments);
    return false;
}

static char *copy_unless_empty(const char *text)
{
    return text && *text ? g_strdup(text) : NULL;
}

void ppw_address_copy(struct ppw_address *to, const struct ppw_address *from)
{
    *to = (struct ppw_address){ .transport = from->transport,
                                .host = copy_unless_empty(from->host),
                                .port = from->port,
                                .user = copy_unless_empty(from->user),
                                .key = copy_unless_empty(from->key),
                                .ssh_config = copy_unless_empty(from->ssh_config),
                                .device = copy_unless_empty(from->device),
                                .agent = copy_unless_empty(from->agent) };
}

void ppw_address_clear(struct ppw_address *machine)
{
    g_free(machine->host);
    g_free(machine->user);
    g_free(machine->key);
    g_free(machine->ssh_config);
    g_free(machine->device);
    g_free(machine->agent);
    *machine = (struct ppw_address){ 0 };
}

/* ssh hands a host and a user to the shell of a ProxyCommand, so they hold no sign of its. */
static bool check_name(const char *what, const char *name, const char *signs, GError **error)
{
    if (name && *name == '-')
        return ppw_live_fail(error, PPW_LIVE_ERROR_SETTINGS, "a %s cannot start with '-': '%s'",
                             what, name);
    for (const char *at = name; at && *at; at++)
        if (!g_ascii_isalnum(*at) && !(*at & 0x80) && !strchr(signs, *at))
            return ppw_live_fail(error, PPW_LIVE_ERROR_SETTINGS, "a %s cannot hold '%c': '%s'",
                                 what, *at, name);
    return true;
}

bool ppw_address_check(const struct ppw_address *machine, GError **error)
{
    bool is_ssh = machine->transport == PPW_TRANSPORT_SSH;

    if (machine->transport == PPW_TRANSPORT_LOCAL)
        return true;
    if (is_ssh && !(machine->host && *machine->host))
        return ppw_live_fail(error, PPW_LIVE_ERROR_SETTINGS, "SSH needs a host");
    if (machine->port > UINT16_MAX)
        return ppw_live_fail(error, PPW_LIVE_ERROR_SETTINGS, "a port is from 1 to 65535, not %u",
                             machine->port);
    return check_name("host", machine->host, "-._:%+", error) &&
           (!is_ssh || check_name("user", machine->user, "-._@+", error));
}

char *ppw_address_name(const struct ppw_address *machine)
{
    if (machine->transport == PPW_TRANSPORT_LOCAL)
        return g_strdup("local");
    if (machine->transport == PPW_TRANSPORT_ADB && machine->device && *machine->device)
        return g_strdup(machine->device);
    return g_strdup(machine->host && *machine->host ? machine->host : "localhost");
}
