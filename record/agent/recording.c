/* Holds a recording's state, has its file made, and takes over what an earlier server left. */
#include "record/agent/recording.h"

#include "record/agent/helper.h"

#include <errno.h>
#include <sys/stat.h>

#define KILLED "the agent was killed"

struct ppw_recording *ppw_recording_new(const struct ppw_home *home, uint32_t id)
{
    struct ppw_recording *recording = g_new0(struct ppw_recording, 1);

    recording->id = id;
    recording->folder = ppw_home_recording_path(home, id);
    recording->state = ppw_message_copy(&(ppw_message){ .type = PPW_ENTRY_STATE });
    return recording;
}

void ppw_recording_free(struct ppw_recording *recording, bool removes)
{
    ppw_helper_cancel(recording->packer);
    ppw_probes_close(recording->probes);
    ppw_intake_close(recording->intake);
    ppw_program_close(recording->program, NULL);
    ppw_journal_free(recording->journal);
    if (removes)
        ppw_remove_recording_folder(recording->folder);
    g_clear_pointer(&recording->triggers, g_array_unref);
    g_strfreev(recording->environment);
    ppw_message_free(recording->begin);
    ppw_message_free(recording->state);
    g_free(recording->folder);
    g_free(recording);
}

static void replace(ppw_message **kept, const ppw_message *message)
{
    ppw_message *copy = ppw_message_copy(message);

    ppw_message_free(*kept);
    *kept = copy;
}

void ppw_recording_set_state(struct ppw_recording *recording, struct ppw_entry_state state)
{
    replace(&recording->state, &(ppw_message){ PPW_ENTRY_STATE, .state = state });
    ppw_journal_add(recording->journal, recording->state);
    ppw_journal_flush(recording->journal);
}

char *ppw_recording_file(const struct ppw_recording *recording)
{
    return g_build_filename(recording->folder, PPW_RECORDING_FILE, NULL);
}

static bool find_file(struct ppw_recording *recording, GError **error)
{
    g_autofree char *path = ppw_recording_file(recording);
    struct stat status;

    if (stat(path, &status) != 0)
        return ppw_agent_fail(error, errno, "cannot find %s", path);
    recording->state->state.state = PPW_RECORDING_DONE;
    recording->state->state.file_bytes = status.st_size;
    return true;
}

static void fail(struct ppw_recording *recording, const GError *error)
{
    ppw_message failed = *recording->state;

    failed.state.state = PPW_RECORDING_FAILED;
    failed.state.text = error->message;
    replace(&recording->state, &failed);
}

static void on_packed(G_GNUC_UNUSED char **texts, const GError *error, void *data)
{
    struct ppw_recording *recording = data;
    g_autoptr(GError) missing = NULL;

    recording->packer = NULL;
    if (error || !find_file(recording, &missing))
        fail(recording, error ? error : missing);
    recording->changed(recording->data);
}

void ppw_recording_pack(struct ppw_recording *recording)
{
    g_autofree char *folder = g_strconcat("--pack=", recording->folder, NULL);
    g_autofree char *output =
        g_strconcat("--output=", recording->folder, "/" PPW_RECORDING_FILE, NULL);
    const char *const command[] = { PPW_PPWRUN, folder, output, NULL };
    g_autoptr(GError) error = NULL;

    if (recording->state->state.state == PPW_RECORDING_FAILED)
        recording->state->state.text = "";
    recording->state->state.state = PPW_RECORDING_PACKING;
    if (ppw_journal_settle(recording->journal, &error))
        recording->packer =
            ppw_helper_start(command, recording->environment, on_packed, recording, &error);
    if (error)
        fail(recording, error);
}

static void recall(const ppw_message *entry, void *data)
{
    struct ppw_recording *recording = data;

    replace(entry->type == PPW_ENTRY_BEGIN ? &recording->begin : &recording->state, entry);
}

/* The clock may have been reset since, so the end is worked out from the journal's own date. */
static void close_killed(struct ppw_recording *recording)
{
    const struct ppw_entry_begin *begin = &recording->begin->begin;
    const int64_t lasted_ns = ppw_journal_written_ns(recording->journal) - begin->realtime_ns;
    const int64_t end_ns = begin->monotonic_ns + MAX(lasted_ns, 0);

    recording->rescue_offset = ppw_journal_end(recording->journal);
    ppw_journal_add(recording->journal,
                    &(ppw_message){ PPW_ENTRY_NOTICE,
                                    .notice = { end_ns, "agent_killed",
                                                "The agent was killed, so the recording ends "
                                                "early, with only what was on disk by then." } });
    ppw_recording_set_state(recording, (struct ppw_entry_state){ .time_ns = end_ns,
                                                                 .state = PPW_RECORDING_PACKING,
                                                                 .ending = PPW_ENDING_STOPPED,
                                                                 .text = KILLED });
}

struct ppw_recording *ppw_recording_recover(const struct ppw_home *home, uint32_t id)
{
    struct ppw_recording *recording = ppw_recording_new(home, id);

    recording->journal = ppw_journal_reopen(recording->folder, recall, recording, NULL);
    if (!recording->begin) {
        ppw_recording_free(recording, false);
        return NULL;
    }
    if (ppw_recording_is_running(recording))
        close_killed(recording);
    if (!find_file(recording, NULL))
        ppw_recording_pack(recording);
    return recording;
}
