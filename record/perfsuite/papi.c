/* Reports of counts that the program took with PAPI. The references to PAPI are weak: such a
 * program has it linked already, and no other needs it. */
#include "config.h"

#include "record/perfsuite/library.h"
#include "record/perfsuite/session.h"
#include "record/runtime/system.h"

#include <errno.h>
#include <unistd.h>

#ifdef HAVE_LIBPAPI
#include <papi.h>

#pragma weak PAPI_get_event_info
#pragma weak PAPI_get_multiplex
#pragma weak PAPI_get_opt
#pragma weak PAPI_list_events

#define MAX_EVENTS 256

static int write_counts(const char *prefix, int count, const int *events, const long long *values,
                        const char *domain, bool is_multiplexed)
{
    struct ppw_ps_times times = ppw_ps_times_so_far();
    unsigned thread = ppw_ps_thread_number();
    PAPI_event_info_t info;

    if (!PAPI_get_event_info || count < 1 || !events || !values)
        return PS_INVALID_ARGUMENT;
    ppw_ps_report_prepare();

    ppw_xml *report = ppw_ps_report_new("count", thread, &times);
    ppw_xml *data = ppw_ps_add_event_data(report, "PAPI", domain, is_multiplexed);

    for (int i = 0; i < count; i++) {
        if (values[i] < 0 || PAPI_get_event_info(events[i], &info) != PAPI_OK) {
            ppw_xml_free(report);
            return PS_INVALID_ARGUMENT;
        }
        ppw_ps_add_event(data, info.symbol, info.count > 1, values[i]);
    }
    return ppw_ps_report_save(report, ppw_ps_prefix(prefix), thread, getpid(), false)
               ? PS_SUCCESS
               : PS_WRITE_FAILED;
}

static int write_set(const char *prefix, int set, const long long *values)
{
    PAPI_option_t option = { .domain = { .eventset = set, .domain = PAPI_DOM_USER } };
    int events[MAX_EVENTS], count = MAX_EVENTS;

    if (!PAPI_list_events || PAPI_list_events(set, events, &count) != PAPI_OK || count > MAX_EVENTS)
        return PS_INVALID_ARGUMENT;
    PAPI_get_opt(PAPI_DOMAIN, &option);
    return write_counts(prefix, count, events, values,
                        !(option.domain.domain & PAPI_DOM_KERNEL) ? "user"
                        : option.domain.domain & PAPI_DOM_USER    ? "all"
                                                                  : "kernel",
                        PAPI_get_multiplex(set) > 0);
}
#else
static int lack_papi(void)
{
    ppw_ps_say("PPW was built without PAPI, and cannot name its events");
    return PS_FAILURE;
}

#define write_counts(prefix, count, events, values, ...) \
    ((void)(prefix), (void)(count), (void)(events), (void)(values), lack_papi())
#define write_set(prefix, set, values) write_counts(prefix, set, NULL, values, )
#endif

PPW_EXPORT int ps_hwpc_PAPI_write(const char *prefix, int event_set, const long long *values)
{
    int programs_errno = errno;
    int status = ppw_ps_library_is_off() ? PS_SUCCESS : write_set(prefix, event_set, values);

    errno = programs_errno;
    return status;
}

PPW_EXPORT int ps_hwpc_PAPI_hl_write(const char *prefix, int count, const int *events,
                                     const long long *values)
{
    int programs_errno = errno;
    int status = ppw_ps_library_is_off()
                     ? PS_SUCCESS
                     : write_counts(prefix, count, events, values, "user", false);

    errno = programs_errno;
    return status;
}
