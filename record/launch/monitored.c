#include "record/launch/monitored.h"

#include "format/pack/journal.h"
#include "format/wire/monitored.h"
#include "record/launch/account.h"
#include "record/launch/counters.h"
#include "record/launch/environment.h"
#include "record/launch/facts.h"
#include "record/launch/leftovers.h"
#include "record/launch/report.h"

#include <signal.h>
#include <stdio.h>
#include <stdlib.h>
#include <sys/stat.h>

/* Of sealed chunks, over all threads: about three million events. */
#define SNAPSHOT_TRACE_BYTES (2u << 20)
/* The calendar and the monotonic clock part by more than this only over a restart or a sleep. */
#define SAME_BOOT_US (10 * G_USEC_PER_SEC)

static int fail(const GError *error)
{
    ppw_say("%s", error->message);
    return g_error_matches(error, PPW_PACK_ERROR, PPW_PACK_ERROR_EMPTY) ? PPW_EXIT_NOTHING_RECORDED
                                                                        : PPW_EXIT_FAILED;
}

static ppw_spool_folder *make_folder(const ppw_options *options, GError **error)
{
    g_autofree char *path = g_build_filename(options->monitored, PPW_MONITORED_SPOOLS, NULL);
    g_autofree char *file = g_build_filename(path, PPW_FILE_MANIFEST, NULL);
    g_autofree char *above = g_canonicalize_filename(options->monitored, NULL);
    g_autofree char *output = g_strconcat(above, "/", NULL);
    g_auto(GStrv) facts = ppw_facts_gather(options->arguments);
    const ppw_manifest manifest = {
        .output = output,
        .facts = facts,
        .host = (char *)g_get_host_name(),
        .nodes = options->nodes,
        .launchers = 1,
        .ranks = 1,
        .started_us = g_get_real_time(),
        .launched = ppw_clock_mark_now(),
    };

    if (mkdir(path, 0700) != 0) {
        ppw_refuse_errno(error, "cannot make %s", path);
        return NULL;
    }
    return ppw_manifest_save(&manifest, file, error) ? ppw_spool_folder_open(path, error) : NULL;
}

int ppw_monitored_prepare(const ppw_options *options)
{
    g_autoptr(GError) error = NULL;
    g_autoptr(ppw_spool_folder) folder = make_folder(options, &error);

    if (!folder)
        return fail(error);

    g_auto(GStrv) environment = ppw_environment_recording(options, folder);

    ppw_counters_plan(environment, folder->path);
    for (char **setting = environment; *setting; setting++)
        if (fwrite(*setting, strlen(*setting) + 1, 1, stdout) != 1)
            return PPW_EXIT_FAILED;
    return fflush(stdout) == 0 ? EXIT_SUCCESS : PPW_EXIT_FAILED;
}

/* The recording's own spools; or for a snapshot, those of the latest ppwrun that runs there. */
static ppw_spool_folder *find_spools(const ppw_options *options, GError **error)
{
    g_autofree char *own = g_build_filename(options->monitored, PPW_MONITORED_SPOOLS, NULL);

    if (g_file_test(own, G_FILE_TEST_EXISTS))
        return ppw_spool_folder_open(own, error);
    if (!options->snapshot)
        return NULL;

    g_autoptr(GPtrArray) runs = ppw_leftovers_find((char *[]){ options->monitored, NULL });

    for (guint i = 0; i < runs->len; i++) {
        const ppw_spool_folder *leader = ((GPtrArray *)runs->pdata[i])->pdata[0];

        if (ppw_spool_folder_is_live(leader, 0))
            return ppw_spool_folder_open(leader->path, error);
    }
    g_set_error(error, PPW_PACK_ERROR, PPW_PACK_ERROR_EMPTY, "no run is recording in %s",
                options->monitored);
    return NULL;
}

static ppw_journal *find_journal(const ppw_options *options, GError **error)
{
    g_autofree char *own = g_build_filename(options->monitored, PPW_MONITORED_JOURNAL, NULL);

    if (options->snapshot || (!options->journal && !g_file_test(own, G_FILE_TEST_EXISTS)))
        return NULL;
    return ppw_journal_open(options->journal ? options->journal : own, error);
}

/* The processor's counter at a time that only the monotonic clock has told. */
static struct ppw_clock_mark mark_at(const ppw_manifest *manifest, int64_t time_ns)
{
    struct ppw_clock_mark first = manifest->launched, now = ppw_clock_mark_now();
    int64_t span_ns = now.ns - first.ns;

    if (time_ns <= first.ns || time_ns > now.ns || now.ticks < first.ticks ||
        ABS(g_get_real_time() - manifest->started_us - span_ns / 1000) > SAME_BOOT_US)
        return first;
    return (struct ppw_clock_mark){ first.ticks + (uint64_t)((__int128)(now.ticks - first.ticks) *
                                                             (time_ns - first.ns) / span_ns),
                                    time_ns };
}

static void add_ending(ppw_account *account, const struct ppw_entry_state *state)
{
    if (state->ending == PPW_ENDING_EXITED)
        ppw_account_add_fact(account, "exit_status", g_strdup_printf("%u", state->code));
    if (state->ending == PPW_ENDING_SIGNALED) {
        ppw_account_add_fact(account, "exit_status", g_strdup_printf("%u", 128 + state->code));
        ppw_account_add_fact(account, "signal", g_strdup(g_strsignal((int)state->code)));
    }
}

/* The journal may have come from another machine, so nothing here asks this one. */
static void add_description(ppw_account *account, const struct ppw_entry_begin *begin)
{
    static const char *const targets[] = { "command", "running process", "whole system" };
    g_autoptr(GDateTime) start = g_date_time_new_from_unix_local(begin->realtime_ns / 1000000000);

    ppw_account_add_fact(account, "program",
                         *begin->command ? g_path_get_basename(*begin->command)
                                         : g_strdup("system"));
    if (*begin->command)
        ppw_account_add_fact(account, "command", ppw_shell_line((char *const *)begin->command));
    if (start)
        ppw_account_add_fact(account, "date", g_date_time_format(start, "%FT%T%:z"));
    ppw_account_add_fact(account, "host", g_strdup(begin->host));
    ppw_account_add_fact(account, "cpu", g_strdup(begin->cpu));
    ppw_account_add_fact(account, "kernel", g_strdup(begin->kernel));
    ppw_account_add_fact(account, "monitored", g_strdup(targets[begin->target]));
}

static bool save_readings(const ppw_journal *journal, const ppw_options *options, GError **error)
{
    g_autoptr(ppw_writer) writer = ppw_writer_new(options->output, true, error);
    g_autoptr(ppw_account) account = ppw_account_new_empty();
    struct ppw_summary summary;

    if (!writer)
        return false;
    add_description(account, &journal->begin->begin);
    add_ending(account, &journal->ending);
    for (size_t i = 0; i < account->options.fact_count; i++)
        ppw_writer_add_fact(writer, &account->options.facts[i]);
    if (!ppw_journal_write(journal, writer, NULL, &summary, error))
        return false;
    summary.nodes = options->nodes ? options->nodes : summary.nodes;
    ppw_writer_set_summary(writer, &summary);
    return ppw_writer_commit(writer, error);
}

static bool save_spools(ppw_spool_folder *folder, const ppw_journal *journal,
                        const ppw_options *options, GError **error)
{
    g_autoptr(GPtrArray) folders = g_ptr_array_new();

    g_ptr_array_add(folders, folder);

    g_autoptr(ppw_account) account = ppw_account_new(folders, options->nodes);
    struct ppw_pack_options *packing = &account->options;
    struct ppw_clock_mark *last_alive =
        &g_array_index(account->folders, struct ppw_pack_folder, 0).last_alive;

    packing->staging_name = NULL; /* several may be at work */
    packing->notice_count = 0;    /* a launcher that has not finished was not killed */
    packing->journal = journal;
    packing->is_live = options->snapshot || ppw_spool_folder_is_live(folder, 0);
    packing->trace_bytes = options->snapshot ? SNAPSHOT_TRACE_BYTES : 0;
    if (packing->is_live)
        *last_alive = ppw_clock_mark_now();
    else if (journal)
        *last_alive = mark_at(folder->manifest, journal->end_ns);
    if (journal)
        add_ending(account, &journal->ending);

    g_autoptr(ppw_pack) pack = ppw_pack_open(packing, error);

    return pack && ppw_pack_write(pack, options->output, true, error);
}

int ppw_monitored_pack(const ppw_options *options)
{
    g_autoptr(GError) error = NULL;
    g_autoptr(ppw_journal) journal = find_journal(options, &error);

    if (g_error_matches(error, PPW_PACK_ERROR, PPW_PACK_ERROR_EMPTY))
        g_clear_error(&error);

    g_autoptr(ppw_spool_folder) folder = error ? NULL : find_spools(options, &error);

    signal(SIGXFSZ, SIG_IGN);
    if (folder && save_spools(folder, journal, options, &error))
        return EXIT_SUCCESS;
    if (journal && (!error || g_error_matches(error, PPW_PACK_ERROR, PPW_PACK_ERROR_EMPTY))) {
        g_clear_error(&error);
        if (save_readings(journal, options, &error))
            return EXIT_SUCCESS;
    }
    if (!error)
        g_set_error(&error, PPW_PACK_ERROR, PPW_PACK_ERROR_EMPTY, "nothing is recorded in %s",
                    options->monitored);
    return fail(error);
}
