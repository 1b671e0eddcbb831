/* Progress on a terminal, and Ctrl-C, while a view works. */
#include "analyzer/cli/watch.h"

#include "format/store/temporaries.h"

#include <signal.h>
#include <stdio.h>
#include <unistd.h>

#define QUIET_US (300 * G_TIME_SPAN_MILLISECOND) /* quick views show nothing */
#define CLEAR_LINE "\r\033[K"

struct meter {
    const char *name;
    int64_t start_us;
    int percent;
};

static volatile sig_atomic_t shown;

void watch_end(void)
{
    if (shown && write(STDERR_FILENO, CLEAR_LINE, sizeof CLEAR_LINE - 1) >= 0)
        shown = false;
}

static void interrupt(int number)
{
    watch_end();
    /* NOLINTNEXTLINE(bugprone-signal-handler): it is a handler itself. */
    ppw_temporaries_abandon(number);
}

static void show(void *data, double fraction)
{
    struct meter *meter = data;
    int percent = (int)(100 * fraction);

    if (percent == meter->percent || g_get_monotonic_time() - meter->start_us < QUIET_US)
        return;
    meter->percent = percent;
    shown = true;
    fprintf(stderr, CLEAR_LINE "%s: %d%%", meter->name, percent);
}

struct ppw_progress watch_begin(const char *name)
{
    static struct meter meter;
    bool in_front = tcgetpgrp(STDERR_FILENO) == getpgrp();

    if (!in_front || g_strcmp0(g_getenv("TERM"), "dumb") == 0)
        return (struct ppw_progress){ 0 };
    if (signal(SIGINT, interrupt) == SIG_IGN)
        signal(SIGINT, SIG_IGN);
    meter = (struct meter){ name, g_get_monotonic_time(), -1 };
    return (struct ppw_progress){ .report = show, .data = &meter };
}

struct ppw_table *run_watched(const struct ppw_view *view, const struct ppw_input *input,
                              const struct ppw_query *query, GError **error)
{
    struct ppw_progress progress = watch_begin(view->name);
    struct ppw_table *table = ppw_view_run(view, input, query, NULL, &progress, error);

    watch_end();
    return table;
}
