/* The sanitizers' options, which ./dev sanitize links into every program. */
#include <fcntl.h>
#include <sanitizer/common_interface_defs.h>
#include <stdio.h>
#include <stdlib.h>
#include <unistd.h>

#ifndef REPORTS
#define REPORTS "" /* their folder */
#define OWN ""     /* the options of this program alone */
#endif

/* A program goes on after a report and keeps its exit status, so one run shows every fault. */
#define COMMON                                                                                 \
    "log_path='" REPORTS "report' log_exe_name=1 halt_on_error=0 exitcode=0 abort_on_error=1 " \
    "print_summary=1 print_suppressions=0 disable_coredump=0 allocator_may_return_null=1 "

const char *__asan_default_options(void)
{
    return COMMON "detect_stack_use_after_return=1 detect_leaks=0 " OWN;
}

const char *__ubsan_default_options(void)
{
    return COMMON "report_error_type=1";
}

const char *__tsan_default_options(void)
{
    return COMMON "atexit_sleep_ms=0 die_after_fork=0";
}

/* Fontconfig's caches last as long as the process. GLib never frees a test's folders. */
const char *__lsan_default_suppressions(void)
{
    return "leak:libfontconfig\nleak:g_set_user_dirs\n";
}

/* Puts each report's last line, with the name of the test, in a file beside the report. */
void __sanitizer_report_error_summary(const char *summary)
{
    const char *test = getenv("PYTEST_CURRENT_TEST");
    char path[4096];

    snprintf(path, sizeof path, "%s.summary", __sanitizer_get_report_path());

    int file = open(path, O_WRONLY | O_CREAT | O_APPEND, 0666);

    dprintf(file, "%s\n    in %s\n", summary, test ? test : "an unknown test");
    close(file);
}
