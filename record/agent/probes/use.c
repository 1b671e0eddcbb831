/* Calls a probe, and serves it what needs no sink. */
#include "record/agent/probes/use.h"

#include <errno.h>
#include <sys/epoll.h>

static const char *option(struct ppw_probe_host *host, const char *name, uint32_t nth)
{
    return ppw_request_option(((struct ppw_use *)host)->request, name, nth);
}

/* By edge, since a perf event whose thread has ended stays readable. */
static int watch(struct ppw_probe_host *host, int descriptor)
{
    struct epoll_event wish = { .events = EPOLLIN | EPOLLET };
    int poller = ((struct ppw_use *)host)->outlet->poller;

    return epoll_ctl(poller, EPOLL_CTL_ADD, descriptor, &wish) ? errno : 0;
}

static G_GNUC_PRINTF(2, 3) void notice(struct ppw_probe_host *host, const char *format, ...)
{
    const struct ppw_use *use = (struct ppw_use *)host;
    va_list arguments;

    va_start(arguments, format);

    g_autofree char *text = g_strdup_vprintf(format, arguments);

    va_end(arguments);
    ppw_outlet_notice(use->outlet, "probe_notice", "Probe %s: %s", use->probe->name, text);
}

static G_GNUC_PRINTF(2, 3) int fail(struct ppw_probe_host *host, const char *format, ...)
{
    struct ppw_use *use = (struct ppw_use *)host;
    va_list arguments;

    va_start(arguments, format);

    g_autofree char *text = g_strdup_vprintf(format, arguments);

    va_end(arguments);
    if (!use->failure)
        use->failure = g_utf8_make_valid(text, -1);
    return -1;
}

struct ppw_use *ppw_use_new(const struct ppw_probe *probe, struct ppw_request *request,
                            const struct ppw_probes_target *target)
{
    struct ppw_use *use = g_new0(struct ppw_use, 1);

    use->host = (struct ppw_probe_host){ .size = sizeof use->host,
                                         .pid = target->pid,
                                         .is_before_exec = target->is_before_exec,
                                         .is_system_wide = target->is_system_wide || !target->pid,
                                         .slowdown = 1,
                                         .option = option,
                                         .watch = watch,
                                         .notice = notice,
                                         .fail = fail };
    use->probe = probe;
    use->request = request;
    return use;
}

static bool went_well(struct ppw_use *use, int status)
{
    if (status)
        fail(&use->host, "it failed, and did not say why");
    return !use->failure;
}

bool ppw_use_check(struct ppw_use *use)
{
    return went_well(use, use->probe->check ? use->probe->check(&use->host) : 0);
}

bool ppw_use_open(struct ppw_use *use, struct ppw_outlet *outlet, uint64_t now_ns)
{
    use->outlet = outlet;
    use->host.now_ns = now_ns;
    ppw_use_connect(use);
    return went_well(use, use->probe->open ? use->probe->open(&use->host) : 0);
}

bool ppw_use_read(struct ppw_use *use, enum ppw_probe_moment moment, uint64_t now_ns)
{
    use->host.now_ns = now_ns;
    use->is_discarding |= moment == PPW_PROBE_BASELINE;

    int status = use->probe->read(&use->host, moment);

    if (moment == PPW_PROBE_BASELINE)
        ppw_use_restart_intervals(use);
    use->is_discarding = moment == PPW_PROBE_PAUSE;
    return went_well(use, status);
}

bool ppw_use_drain(struct ppw_use *use, uint64_t now_ns)
{
    use->host.now_ns = now_ns;
    return went_well(use, use->probe->drain ? use->probe->drain(&use->host) : 0);
}

void ppw_use_free(struct ppw_use *use)
{
    if (!use)
        return;
    if (use->outlet && use->probe->close)
        use->probe->close(&use->host);
    if (use->outlet)
        ppw_use_disconnect(use);
    ppw_request_free(use->request);
    g_free(use->failure);
    g_free(use);
}
