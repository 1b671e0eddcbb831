/* Decides which host writes the file, and when. Nothing here calls MPI. */
#include "record/launch/conclude.h"

#include "format/pack/spool_reader.h"
#include "record/launch/meeting.h"
#include "record/launch/output.h"
#include "record/launch/report.h"

/* For processes that outlive the program: enough to finish exiting, too short to annoy. */
#define STRAGGLER_PATIENCE_MS 1000
/* For hosts that have started, once the job is known to be over. */
#define DELIVERY_PATIENCE_MS 5000
#define POLL_US 20000

static int64_t deadline_in(int milliseconds)
{
    return g_get_monotonic_time() + milliseconds * G_TIME_SPAN_MILLISECOND;
}

static GPtrArray *open_delivered(const ppw_attendance *attendance)
{
    GPtrArray *folders = ppw_spool_folders_new();

    for (guint i = 0; i < attendance->delivered->len; i++) {
        ppw_spool_folder *folder = ppw_spool_folder_open(attendance->delivered->pdata[i], NULL);

        if (folder)
            g_ptr_array_add(folders, folder);
    }
    return folders;
}

static ppw_attendance *await_deliveries(const char *meeting, int patience_ms)
{
    for (int64_t deadline = deadline_in(patience_ms);; g_usleep(POLL_US)) {
        ppw_attendance *attendance = ppw_meeting_attendance(meeting);

        if (!attendance || !attendance->outstanding->len || g_get_monotonic_time() >= deadline)
            return attendance;
        ppw_attendance_free(attendance);
    }
}

static bool has_met_ranks(const ppw_spool_folder *folder)
{
    g_auto(GStrv) names = ppw_pack_list_spools(folder->path, NULL);
    bool has_met = false;

    for (char **name = names; name && *name && !has_met; name++) {
        g_autofree char *path = g_build_filename(folder->path, *name, NULL);
        struct ppw_spool *spool = ppw_spool_open(path, false);

        has_met = spool && spool->head.has_met_ranks;
        g_clear_pointer(&spool, ppw_spool_free);
    }
    return has_met;
}

/* A rank's Nth launcher belongs to the job's Nth run. One that is late must find this folder, or it
 * would join the next run, or replace this one's file with its own. */
static bool awaits_ranks(const ppw_spool_folder *folder)
{
    const ppw_manifest *manifest = folder->manifest;
    bool knows_how_many = !manifest->is_part || manifest->launchers < manifest->ranks;

    return knows_how_many && ppw_spool_folder_survey(folder).joined < manifest->launchers &&
           !has_met_ranks(folder);
}

static void keep_for_late_ranks(const ppw_spool_folder *folder)
{
    g_autofree char *path = ppw_shell_word(folder->path);

    ppw_spool_folder_note(folder, PPW_FILE_SETTLED, "");
    ppw_say("%s: ranks that start later will be added to the run. If none does, remove %s",
            folder->manifest->host, path);
}

/* A run on one host, or one whose ppwrun stands in front of mpirun and so ends last. */
static bool save_at_home(ppw_spool_folder *folder, const char *meeting, bool awaits, bool quiet)
{
    g_autofree char *earlier = ppw_spool_folder_read(folder, PPW_FILE_WRITTEN);
    const struct ppw_saving saving = { earlier ? earlier : folder->manifest->output, .quiet = quiet,
                                       .awaits_ranks = awaits };
    g_autoptr(ppw_attendance) attendance =
        meeting ? await_deliveries(meeting, DELIVERY_PATIENCE_MS) : NULL;
    g_autoptr(GPtrArray) parts = attendance ? open_delivered(attendance) : ppw_spool_folders_new();
    g_autoptr(GPtrArray) all = g_ptr_array_new();

    g_ptr_array_add(all, folder);
    g_ptr_array_extend(all, parts, NULL, NULL);
    if (!ppw_output_save(all, &saving))
        return false;
    if (awaits)
        keep_for_late_ranks(folder);
    return true;
}

static bool has_every_host(const GPtrArray *parts, uint32_t ranks)
{
    uint32_t covered = 0;

    for (guint i = 0; i < parts->len; i++) {
        const ppw_spool_folder *part = parts->pdata[i];

        covered += part->manifest->launchers < ranks ? part->manifest->launchers
                                                     : ppw_spool_folder_survey(part).joined;
    }
    return covered >= ranks;
}

static uint32_t ranks_in(const GPtrArray *parts)
{
    uint32_t ranks = 0;

    for (guint i = 0; i < parts->len; i++)
        ranks += ppw_spool_folder_survey(parts->pdata[i]).joined;
    return ranks;
}

/* The last host to deliver writes the file. If one never does, another writes what there is. */
static bool save_if_last(const ppw_manifest *manifest, const char *meeting, bool was_killed,
                         bool quiet)
{
    int64_t deadline = deadline_in(was_killed ? 0 : PPW_LATE_RANK_PATIENCE_MS);
    unsigned packed = 0;
    bool saved = true;

    for (;; g_usleep(POLL_US)) {
        g_autoptr(ppw_attendance) attendance =
            await_deliveries(meeting, was_killed && !packed ? DELIVERY_PATIENCE_MS : 0);

        if (!attendance || attendance->delivered->len <= packed ||
            (attendance->outstanding->len && !was_killed))
            return saved;

        g_autoptr(GPtrArray) parts = open_delivered(attendance);
        if (!has_every_host(parts, manifest->ranks) && g_get_monotonic_time() < deadline)
            continue;
        /* Whoever has the turn looks again afterwards, and finds our part. */
        if (!ppw_meeting_take_turn(meeting))
            return saved;
        packed = attendance->delivered->len;
        if (parts->len == packed && ppw_meeting_is_first_with(meeting, ranks_in(parts)))
            saved =
                ppw_output_save(parts, &(struct ppw_saving){ manifest->output, .quiet = quiet });
        ppw_meeting_end_turn(meeting);
    }
}

static void keep_here(ppw_spool_folder *folder, const char *cause)
{
    g_autofree char *path = ppw_shell_word(folder->path);

    ppw_spool_folder_note(folder, PPW_FILE_SETTLED, "");
    ppw_say("%s: %s. Its part of the run is kept in %s; give that folder and the other hosts' to "
            "ppwrun --recover",
            folder->manifest->host, cause, path);
}

/* One host speaks for all: that of the ppwrun in front, or else of rank 0. */
static void leave_for_later(const ppw_spool_folder *folder, bool quiet)
{
    const ppw_manifest *manifest = folder->manifest;
    g_autofree char *beside = g_path_get_dirname(manifest->output);
    g_autofree char *parent = g_path_get_dirname(folder->path);
    g_autofree char *places = ppw_shell_line(
        (char *[]){ manifest->output, g_str_equal(parent, beside) ? NULL : parent, NULL });

    ppw_spool_folder_note(folder, PPW_FILE_SETTLED, "");
    if (!quiet && !manifest->has_front && ppw_spool_folder_survey(folder).lowest_rank == 0)
        ppw_say(
            "the spools are left on their hosts; with a rank on each, run: mpirun ppwmpi pack %s",
            places);
}

bool ppw_conclude(ppw_spool_folder *folder, bool was_killed, bool quiet)
{
    g_autofree char *meeting = ppw_spool_folder_read(folder, PPW_FILE_MEETING);
    g_autoptr(GError) error = NULL;

    if (ppw_spool_folder_is_live(folder, STRAGGLER_PATIENCE_MS))
        ppw_spool_folder_extend_life(folder);
    if (ppw_spool_folder_has(folder, PPW_FILE_LATER)) {
        leave_for_later(folder, quiet);
        return true;
    }

    bool awaits = !was_killed && awaits_ranks(folder);
    if (!folder->manifest->is_part)
        return save_at_home(folder, meeting, awaits, quiet);
    if (meeting && ppw_spool_folder_has(folder, PPW_FILE_SENT)) {
        ppw_meeting_withdraw(folder, meeting);
        ppw_spool_folder_remove(folder);
    } else if (!meeting || ppw_spool_folder_has(folder, PPW_FILE_CUT_OFF)) {
        keep_here(folder, "the output's folder is out of reach");
    } else if (!ppw_meeting_deliver(folder, meeting, awaits, &error)) {
        keep_here(folder, error->message);
        ppw_meeting_withdraw(folder, meeting);
    } else {
        if (awaits)
            keep_for_late_ranks(folder);
        return folder->manifest->has_front ||
               save_if_last(folder->manifest, meeting, was_killed, quiet);
    }
    return true;
}
