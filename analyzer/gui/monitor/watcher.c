/* Keeps the watchers, and sees that closing and quitting lose nothing and leave nothing paused. */
#include "analyzer/gui/monitor/watcher.h"

#include "analyzer/gui/commands.h"
#include "analyzer/gui/dialogs.h"
#include "analyzer/gui/monitor/live_window.h"
#include "analyzer/gui/widgets.h"
#include "viz/cell_text.h"

#define KEPT_OUTPUT_BYTES 65536
#define KEPT_NOTICES 200
#define LONGEST_CHARACTER 4

static struct {
    GList *watchers;
    struct ppw_main_window *window;
    void (*when_settled)(struct ppw_main_window *window); /* while quitting */
} all;

static void free_if_unused(struct ppw_watcher *watcher)
{
    if (!watcher->is_settled || watcher->windows->len)
        return;
    all.watchers = g_list_remove(all.watchers, watcher);
    for (uint32_t i = 0; i < ppw_monitor_run_count(watcher->monitor); i++) {
        g_string_free(watcher->transcripts[i].output, TRUE);
        g_string_free(watcher->transcripts[i].unread, TRUE);
        g_ptr_array_unref(watcher->transcripts[i].notices);
    }
    ppw_monitor_stop_listening(watcher->monitor, watcher);
    ppw_monitor_unref(watcher->monitor);
    ppw_filing_free(watcher->filing);
    g_ptr_array_unref(watcher->windows);
    g_clear_error(&watcher->lost);
    g_free(watcher->transcripts);
    g_free(watcher->machine);
    g_free(watcher->folder);
    g_free(watcher);
    ppw_commands_update(all.window);
}

static unsigned count_unsettled(void)
{
    unsigned count = 0;

    for (const GList *link = all.watchers; link; link = link->next)
        count += !((const struct ppw_watcher *)link->data)->is_settled;
    return count;
}

static void on_settled(void *data)
{
    struct ppw_watcher *watcher = data;
    void (*then)(struct ppw_main_window *) = all.when_settled;

    watcher->is_settled = true;
    free_if_unused(watcher);
    if (then && !count_unsettled()) {
        all.when_settled = NULL;
        then(all.window);
    }
}

/* Where the last character starts, if its end is yet to come; else the length. */
static size_t whole_length(const GString *bytes)
{
    for (size_t back = 1; back < LONGEST_CHARACTER && back <= bytes->len; back++)
        if ((guchar)bytes->str[bytes->len - back] >= 0xc2 &&
            g_utf8_get_char_validated(bytes->str + bytes->len - back, (gssize)back) == (gunichar)-2)
            return bytes->len - back;
    return bytes->len;
}

static void on_output(void *data, struct ppw_live_run *run, G_GNUC_UNUSED int descriptor,
                      GBytes *bytes)
{
    struct ppw_transcript *transcript = &((struct ppw_watcher *)data)->transcripts[run->index];
    GString *output = transcript->output, *unread = transcript->unread;

    g_string_append_len(unread, g_bytes_get_data(bytes, NULL), (gssize)g_bytes_get_size(bytes));

    gssize whole = (gssize)whole_length(unread);
    g_autofree char *text = g_utf8_make_valid(unread->str, whole);

    g_string_erase(unread, 0, whole);
    ppw_format_text_keeping(output, text, "\n\t\r");
    if (output->len > 2 * (size_t)KEPT_OUTPUT_BYTES) {
        gssize excess = g_utf8_find_next_char(output->str + output->len - KEPT_OUTPUT_BYTES, NULL) -
                        output->str;

        g_string_erase(output, 0, excess);
        transcript->dropped += excess;
    }
}

static void on_notice(void *data, struct ppw_live_run *run, const char *text)
{
    GPtrArray *notices = ((struct ppw_watcher *)data)->transcripts[run ? run->index : 0].notices;

    if (notices->len < KEPT_NOTICES)
        g_ptr_array_add(notices, ppw_shown(text));
}

/* With no window left to say it in, the main window does. */
static void on_changed(void *data, struct ppw_live_run *run)
{
    const struct ppw_watcher *watcher = data;
    g_autofree char *told =
        run->state == PPW_RUN_DONE ? g_strconcat("Saved ", run->file, NULL) : NULL;

    if (told && !watcher->windows->len)
        ppw_toast(all.window->stack, told);
    if (run->state == PPW_RUN_FAILED && !watcher->windows->len) {
        all.when_settled = NULL;
        ppw_live_window_open(data, run->index);
    }
}

static void on_link(void *data, const GError *lost)
{
    struct ppw_watcher *watcher = data;

    g_clear_error(&watcher->lost);
    watcher->lost = lost ? g_error_copy(lost) : NULL;
    watcher->is_reconnecting = false;
    if (lost && !watcher->windows->len)
        ppw_live_window_open(watcher, PPW_FOLLOW_BATCH);
}

void ppw_watcher_start(struct ppw_main_window *window, ppw_monitor *monitor, const char *folder)
{
    static const struct ppw_monitor_listener listener = {
        .changed = on_changed, .output = on_output, .notice = on_notice, .link = on_link
    };
    struct ppw_watcher *watcher = g_new(struct ppw_watcher, 1);
    uint32_t count = ppw_monitor_run_count(monitor);

    *watcher = (struct ppw_watcher){
        monitor,
        ppw_filing_new(window, monitor, folder, on_settled, watcher),
        ppw_address_name(&ppw_monitor_settings_of(monitor)->machine),
        g_strdup(folder),
        g_new(struct ppw_transcript, count),
        .windows = g_ptr_array_new(),
    };
    for (uint32_t i = 0; i < count; i++)
        watcher->transcripts[i] = (struct ppw_transcript){ g_string_new(""), 0, g_string_new(""),
                                                           g_ptr_array_new_with_free_func(g_free) };
    all.window = window;
    all.watchers = g_list_append(all.watchers, watcher);
    ppw_monitor_listen(monitor, &listener, watcher);
    ppw_live_window_open(watcher, PPW_FOLLOW_BATCH);
    ppw_commands_update(window);
}

static void drop_window(struct ppw_watcher *watcher, GtkWindow *window)
{
    if (g_ptr_array_remove(watcher->windows, window))
        free_if_unused(watcher);
}

void ppw_watcher_add_window(struct ppw_watcher *watcher, GtkWindow *window)
{
    g_ptr_array_add(watcher->windows, window);
    g_signal_connect_data(window, "destroy", G_CALLBACK(drop_window), watcher, NULL,
                          G_CONNECT_SWAPPED | G_CONNECT_AFTER);
}

void ppw_watcher_stop(struct ppw_watcher *watcher)
{
    watcher->is_stopping = true;
    ppw_monitor_stop(watcher->monitor);
}

void ppw_watcher_reconnect(struct ppw_watcher *watcher)
{
    watcher->is_reconnecting = true;
    ppw_monitor_reconnect(watcher->monitor);
}

/* Whether stopping would end a program. */
static bool has_own_program(const struct ppw_watcher *watcher)
{
    const struct ppw_live_run *run = ppw_monitor_current(watcher->monitor);

    return run && !run->attached && !watcher->is_stopping && !watcher->lost &&
           ppw_monitor_settings_of(watcher->monitor)->target != PPW_WATCH_MACHINE &&
           (run->state != PPW_RUN_SAVING ||
            run->index + 1 < ppw_monitor_run_count(watcher->monitor));
}

/* Without a connection, nothing can be stopped. The agent keeps the data for a later visit. */
static void end(struct ppw_watcher *watcher, bool leaves_program)
{
    if (!ppw_monitor_current(watcher->monitor))
        return;
    if (watcher->lost || (leaves_program && has_own_program(watcher)))
        ppw_monitor_detach(watcher->monitor);
    else
        ppw_watcher_stop(watcher);
}

bool ppw_watcher_may_close(struct ppw_watcher *watcher, GtkWindow *window)
{
    if (watcher->windows->len > 1)
        return true;

    int answer = !has_own_program(watcher)
                     ? GTK_RESPONSE_ACCEPT
                     : ppw_dialog_ask(window, "End the program?",
                                      "Either way the run is saved. If it keeps running, Tools ▸ "
                                      "Show Live Graphs brings this window back.",
                                      "_Keep Running", "_End and Save");
    const struct ppw_live_run *run = ppw_monitor_current(watcher->monitor);

    if (answer == GTK_RESPONSE_ACCEPT)
        end(watcher, false);
    else if (answer == GTK_RESPONSE_REJECT && run && run->state == PPW_RUN_PAUSED)
        ppw_monitor_resume(watcher->monitor);
    return answer == GTK_RESPONSE_ACCEPT || answer == GTK_RESPONSE_REJECT;
}

bool ppw_watchers_follow(const char *machine, uint64_t recording)
{
    for (const GList *link = all.watchers; link; link = link->next) {
        const struct ppw_watcher *watcher = link->data;
        const struct ppw_live_run *run = ppw_monitor_current(watcher->monitor);

        if (run && run->recording == recording && g_str_equal(watcher->machine, machine))
            return true;
    }
    return false;
}

bool ppw_watchers_exist(G_GNUC_UNUSED const struct ppw_main_window *window)
{
    return all.watchers != NULL;
}

void ppw_watchers_present(G_GNUC_UNUSED struct ppw_main_window *window)
{
    for (const GList *link = all.watchers; link; link = link->next) {
        struct ppw_watcher *watcher = link->data;

        for (unsigned i = 0; i < watcher->windows->len; i++)
            gtk_window_present(watcher->windows->pdata[i]);
        if (!watcher->windows->len)
            ppw_live_window_open(watcher, PPW_FOLLOW_BATCH);
    }
}

void ppw_watchers_end(struct ppw_main_window *window, void (*then)(struct ppw_main_window *window))
{
    bool has_programs = false;

    for (const GList *link = all.watchers; link; link = link->next)
        has_programs |= has_own_program(link->data);

    int answer = !has_programs
                     ? GTK_RESPONSE_ACCEPT
                     : ppw_dialog_ask(window->widget, "End the monitored programs?",
                                      "Their runs are saved first. If they keep running, their "
                                      "agent goes on recording, and Tools ▸ Monitor can rejoin "
                                      "them. A batch then ends after its present command.",
                                      "_Keep Running", "_End and Save");

    if (answer != GTK_RESPONSE_ACCEPT && answer != GTK_RESPONSE_REJECT)
        return;
    if (!count_unsettled()) {
        then(window);
        return;
    }
    all.when_settled = then;
    ppw_toast(window->stack, "Saving the monitored runs…");
    for (const GList *link = all.watchers; link; link = link->next)
        end(link->data, answer == GTK_RESPONSE_REJECT);
}
