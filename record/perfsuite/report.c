/* Puts together the parts of a report, and gives it a file of its own. */
#include "record/perfsuite/report.h"

#include "record/perfsuite/machine.h"
#include "record/perfsuite/setup.h"
#include "record/runtime/system.h"

#include <errno.h>
#include <fcntl.h>
#include <inttypes.h>
#include <limits.h>
#include <pthread.h>
#include <stdio.h>
#include <string.h>
#include <sys/syscall.h>
#include <sys/utsname.h>
#include <time.h>
#include <unistd.h>

#define NS_A_SECOND 1000000000

static ppw_xml *machine;
static char date[32];

static void note_surroundings(void)
{
    time_t now = time(NULL);

    machine = ppw_ps_describe_machine();
    if (ctime_r(&now, date))
        date[strcspn(date, "\n")] = '\0';
}

void ppw_ps_report_prepare(void)
{
    static pthread_once_t once = PTHREAD_ONCE_INIT;

    pthread_once(&once, note_surroundings);
}

ppw_xml *ppw_ps_add_seconds(ppw_xml *parent, const char *name, int64_t ns)
{
    return ppw_xml_add_text(parent, name, "%" PRId64 ".%09" PRId64, ns / NS_A_SECOND,
                            ns % NS_A_SECOND);
}

void ppw_ps_add_cpu_time(ppw_xml *parent, const struct ppw_ps_times *times)
{
    ppw_xml *cpu = ppw_xml_set(ppw_xml_add(parent, "cputime"), "units", "seconds");

    ppw_ps_add_seconds(cpu, "usertime", times->user_ns);
    ppw_ps_add_seconds(cpu, "systemtime", times->system_ns);
}

/* Asking the password database would load libraries, which a static program cannot. */
static void add_user(ppw_xml *execution)
{
    const char *name = ppw_ps_variable("USER");

    if (name || (name = ppw_ps_variable("LOGNAME")))
        ppw_xml_add_text(execution, "username", "%s", name);
    else
        ppw_xml_add_text(execution, "username", "%u", getuid());
}

ppw_xml *ppw_ps_report_new(const char *mode, unsigned thread, const struct ppw_ps_times *times)
{
    ppw_xml *report = ppw_xml_new("hwpcreport");
    ppw_xml *execution = ppw_xml_add(report, "executioninfo");
    const char *annotation = ppw_ps_variable(PS_ENV_ANNOTATION);
    struct utsname system = { 0 };

    uname(&system);
    ppw_xml_set(report, "version", "1.0");
    ppw_xml_set(report, "generator", ppw_ps_speaker);
    ppw_xml_set(report, "mode", mode);
    ppw_xml_add_text(execution, "date", "%s", date);
    ppw_xml_add_text(execution, "hostname", "%s", system.nodename);
    ppw_xml_add_text(execution, "domainname", "%s", system.domainname);
    ppw_xml_add_text(execution, "pid", "%d", getpid());
    ppw_xml_add_text(execution, "thread", "%u", thread);
    add_user(execution);
    ppw_xml_add_text(execution, "command", "%s", program_invocation_short_name);
    if (annotation)
        ppw_xml_add_text(execution, "annotation", "%s", annotation);
    if (times->wall_ns >= 0)
        ppw_xml_set(ppw_ps_add_seconds(execution, "wallclock", times->wall_ns), "units", "seconds");
    ppw_ps_add_cpu_time(execution, times);
    ppw_xml_add_copy(report, machine);
    return report;
}

static const char *yes_or_no(bool answer)
{
    return answer ? "yes" : "no";
}

static void set_number(ppw_xml *element, const char *name, uint64_t number)
{
    char text[24];

    snprintf(text, sizeof text, "%" PRIu64, number);
    ppw_xml_set(element, name, text);
}

ppw_xml *ppw_ps_add_event_data(ppw_xml *report, const char *class, const char *domain,
                               bool is_multiplexed)
{
    ppw_xml *data = ppw_xml_set(ppw_xml_add(report, "hwpceventdata"), "class", class);

    ppw_xml_set(data, "domain", domain);
    return ppw_xml_set(data, "multiplexed", yes_or_no(is_multiplexed));
}

static ppw_xml *name_event(ppw_xml *event, const char *name)
{
    return ppw_xml_set(ppw_xml_set(event, "name", name), "type", ppw_event_type(name));
}

ppw_xml *ppw_ps_add_event(ppw_xml *data, const char *name, bool is_derived, int64_t value)
{
    return ppw_xml_set(name_event(ppw_xml_add_text(data, "hwpcevent", "%" PRId64, value), name),
                       "derived", yes_or_no(is_derived));
}

static const char *why_unknown(const struct ppw_counter_spec *spec, int error)
{
    return *spec->problem   ? spec->problem
           : !error         ? "it never had its turn in a register"
           : error == ESRCH ? "only its own thread can read it, and that was still running"
                            : strerror(error);
}

void ppw_ps_add_counts(ppw_xml *report, const struct ppw_counter_plan *plan, const char *domain,
                       const struct ppw_counter_reading *readings)
{
    bool is_multiplexed = false;

    for (uint32_t i = 0; i < plan->count; i++)
        is_multiplexed |= ppw_reading_is_partial(&readings[i]);

    ppw_xml *data =
        ppw_ps_add_event_data(report, plan->count ? "PAPI" : "null", domain, is_multiplexed);

    for (uint32_t i = 0; i < plan->count; i++) {
        const struct ppw_counter_spec *spec = &plan->counters[i];
        const struct ppw_counter_reading *reading = &readings[i];
        bool is_partial = ppw_reading_is_partial(reading);

        if (!ppw_reading_is_known(reading)) {
            name_event(
                ppw_xml_add_text(data, "unavailable", "%s", why_unknown(spec, reading->error)),
                spec->name);
            continue;
        }

        ppw_xml *event = ppw_ps_add_event(data, spec->name, spec->is_derived,
                                          (int64_t)ppw_reading_scaled(reading));

        if (strcmp(spec->unit, "count") != 0)
            ppw_xml_set(event, "unit", spec->unit);
        if (is_multiplexed || reading->has_gap)
            ppw_xml_set(event, "estimated", yes_or_no(is_partial || reading->has_gap));
        if (is_partial) {
            set_number(event, "enabled_ns", reading->enabled_ns);
            set_number(event, "running_ns", reading->running_ns);
        }
    }
}

/* Hosts and containers that share a folder may have equal process ids. Fails with -errno. */
static long create(char path[PATH_MAX], const char *prefix, unsigned thread, int pid)
{
    char middle[16] = "", repeat[16] = "";

    if (thread)
        snprintf(middle, sizeof middle, "%u.", thread);
    for (unsigned attempt = 2;; attempt++) {
        if (snprintf(path, PATH_MAX, "%s.%s%d%s.xml", prefix, middle, pid, repeat) >= PATH_MAX)
            return -ENAMETOOLONG;

        long file =
            PPW_SYSCALL(SYS_openat, AT_FDCWD, path, O_WRONLY | O_CREAT | O_EXCL | O_CLOEXEC, 0666);

        if (file != -EEXIST)
            return file;
        snprintf(repeat, sizeof repeat, "-%u", attempt);
    }
}

/* Closes the file. Fails with -errno. */
static long fill(long file, const char *text)
{
    long result = 0;

    for (size_t left = strlen(text); left && result >= 0; text += result, left -= (size_t)result)
        result = PPW_SYSCALL(SYS_write, file, text, left);

    long closing = PPW_SYSCALL(SYS_close, file);

    return result < 0 ? result : closing;
}

static bool add_text(const char *path)
{
    char output[PATH_MAX + 8];

    snprintf(output, sizeof output, "%.*s.txt", (int)(strlen(path) - strlen(".xml")), path);
    if (ppw_ps_run_helper(
            (const char *[]){ (PPW_BINDIR "/psprocess"), "-o", output, "--", path, NULL },
            STDERR_FILENO))
        return true;
    ppw_ps_say("cannot make text of %s", path);
    return false;
}

bool ppw_ps_report_save(ppw_xml *report, const char *prefix, unsigned thread, int pid,
                        bool adds_text)
{
    const char *text = ppw_xml_format(report, PPW_XML_INDENT);
    char path[PATH_MAX] = "the report";
    long result = text ? create(path, prefix, thread, pid) : -ENOMEM;

    if (result >= 0 && (result = fill(result, text)) < 0)
        unlink(path);
    ppw_xml_free(report);
    if (result < 0)
        ppw_ps_say("cannot write %s: %s", path, strerror((int)-result));
    return result >= 0 && (!adds_text || add_text(path));
}
