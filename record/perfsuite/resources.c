/* Waits for a program, and writes a <resourcereport>. */
#include "record/perfsuite/resources.h"

#include "record/perfsuite/report.h"
#include "record/perfsuite/setup.h"
#include "record/runtime/system.h"

#include <errno.h>
#include <limits.h>
#include <signal.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <sys/prctl.h>
#include <sys/resource.h>
#include <sys/utsname.h>
#include <sys/wait.h>
#include <time.h>
#include <unistd.h>

struct watch {
    pid_t child;
    int status;
    struct rusage usage;
    long samples, most_virtual_kb;
    double most_load;
};

static void look(struct watch *watch)
{
    char path[64], text[4096];
    double load = 0;

    snprintf(path, sizeof path, "/proc/%d/status", watch->child);

    const char *peak = ppw_file_read(path, text, sizeof text) ? strstr(text, "VmPeak:") : NULL;

    if (peak)
        watch->most_virtual_kb = strtol(peak + strlen("VmPeak:"), NULL, 10);
    if (getloadavg(&load, 1) == 1 && load > watch->most_load)
        watch->most_load = load;
    watch->samples++;
}

/* What the terminal sends has reached the child too. */
static void follow(struct watch *watch, const sigset_t *signals, long seconds)
{
    siginfo_t info;

    while (wait4(watch->child, &watch->status, WNOHANG, &watch->usage) == 0) {
        int number = sigtimedwait(signals, &info, &(struct timespec){ .tv_sec = seconds });

        if (number < 0)
            look(watch);
        else if (number != SIGCHLD && info.si_code <= 0)
            kill(watch->child, number);
    }
}

static void add_usage(ppw_xml *report, const struct watch *watch, long seconds)
{
    const struct rusage *usage = &watch->usage;
    bool has_exited = WIFEXITED(watch->status);
    char frequency[24];

    snprintf(frequency, sizeof frequency, "%ld", seconds);
    ppw_xml_set(ppw_xml_add_text(report, "exitcode", "%d",
                                 has_exited ? WEXITSTATUS(watch->status) : WTERMSIG(watch->status)),
                "type", has_exited ? "exit" : "signal");
    ppw_xml_set(ppw_xml_add_text(report, "samples", "%ld", watch->samples), "frequency", frequency);
    if (watch->samples)
        ppw_xml_add_text(ppw_xml_add(report, "maxloads"), "maxload", "%.2f", watch->most_load);

    ppw_xml *memory = ppw_xml_add(report, "memoryuse");

    ppw_xml_set(ppw_xml_add_text(memory, "maxrss", "%ld", usage->ru_maxrss), "units", "KB");
    if (watch->most_virtual_kb)
        ppw_xml_set(ppw_xml_add_text(memory, "maxvm", "%ld", watch->most_virtual_kb), "units",
                    "KB");
    ppw_ps_add_cpu_time(report, &(struct ppw_ps_times){ 0, ppw_ps_timeval_ns(usage->ru_utime),
                                                        ppw_ps_timeval_ns(usage->ru_stime) });

    ppw_xml *faults = ppw_xml_add(report, "faults");

    ppw_xml_add_text(faults, "major", "%ld", usage->ru_majflt);
    ppw_xml_add_text(faults, "minor", "%ld", usage->ru_minflt);
}

static _Noreturn void end_like(int status)
{
    sigset_t none;

    if (WIFEXITED(status))
        exit(WEXITSTATUS(status));
    setrlimit(RLIMIT_CORE, &(struct rlimit){ 0 });
    prctl(PR_SET_DUMPABLE, 0); /* a handler of cores behind a pipe ignores the limit */
    signal(WTERMSIG(status), SIG_DFL);
    sigemptyset(&none);
    sigprocmask(SIG_SETMASK, &none, NULL);
    raise(WTERMSIG(status));
    exit(128 + WTERMSIG(status));
}

void ppw_ps_watch_resources(const char *prefix, const char *command, long seconds)
{
    static const int watched[] = { SIGCHLD, SIGHUP, SIGINT, SIGQUIT, SIGTERM, SIGUSR1, SIGUSR2 };
    void (*on_child)(int) = signal(SIGCHLD, SIG_DFL);
    int64_t began_ns = ppw_ps_now_ns();
    time_t date = time(NULL);
    sigset_t signals, before;
    struct utsname system = { 0 };
    char name[PATH_MAX];

    sigemptyset(&signals);
    for (size_t i = 0; i < PPW_LENGTH(watched); i++)
        sigaddset(&signals, watched[i]);
    sigprocmask(SIG_BLOCK, &signals, &before);

    struct watch watch = { .child = fork() };

    if (!watch.child) {
        signal(SIGCHLD, on_child);
        sigprocmask(SIG_SETMASK, &before, NULL);
        return;
    }
    if (watch.child < 0) {
        ppw_ps_say("cannot start %s: %s", command, strerror(errno));
        exit(1);
    }
    follow(&watch, &signals, seconds);

    ppw_xml *report = ppw_xml_set(ppw_xml_new("resourcereport"), "generator", ppw_ps_speaker);

    uname(&system);
    ppw_xml_add_text(report, "pid", "%d", watch.child);
    ppw_xml_add_text(report, "hostname", "%s", system.nodename);
    ppw_xml_add_text(report, "command", "%s", command);
    ppw_xml_add_text(report, "starttime", "%.24s", ctime(&date));
    ppw_xml_set(ppw_ps_add_seconds(report, "wallclock", ppw_ps_now_ns() - began_ns), "units",
                "seconds");
    add_usage(report, &watch, seconds);
    snprintf(name, sizeof name, "%s-resources", prefix);
    ppw_ps_report_save(report, name, 0, watch.child, false);
    end_like(watch.status);
}
