/* A recording, from its start until it is forgotten. */
#pragma once

#include "record/agent/budget.h"
#include "record/agent/home.h"
#include "record/agent/intake.h"
#include "record/agent/program.h"

#define PPW_RECORDING_FILE "run.ppw"

struct ppw_recording {
    uint32_t id;
    char *folder;
    enum ppw_storage storage;
    ppw_message *begin;
    /* A journal stops short of its last entry, "done" or "failed", as packing can be tried again.
     */
    ppw_message *state;
    struct ppw_journal *journal;
    int64_t rescue_offset; /* where the entries begin that this server added to a killed one's */
    bool is_forgotten;     /* and so deleted once nobody follows it */
    const void *paused_by; /* the client whose leaving ends the pause, or NULL */

    /* Called from the main loop when there is news. */
    void (*changed)(void *data);
    void *data;

    char **environment; /* the program's, without the recorder's settings */
    struct ppw_helper *packer;

    /* While it runs: */
    struct ppw_program *program; /* or NULL */
    struct ppw_probes *probes;
    struct ppw_intake *intake;
    GArray *triggers;
    int64_t interval_ns, duration_ns;
    struct ppw_budget budget;
    struct ppw_entry_usage usage; /* the latest */
    int64_t own_cpu_at_start_ns, helper_cpu_ns;
    const char *stop_reason; /* once it has been told to stop */
    guint probes_watch, program_watch, output_watches[2], review_timer, deadline_timer;
};

/* start.c. The server has entered `origin`. */
struct ppw_recording *ppw_recording_start(const struct ppw_home *home,
                                          const struct ppw_agent_plan *plan,
                                          const struct ppw_origin *origin, GError **error);
bool ppw_check_rates(int64_t interval_ns, int64_t cpu_ppm, int64_t memory_bytes, GError **error);

/* running.c: from the moment that its program has been released, to the end of its readings. */
void ppw_recording_run(struct ppw_recording *recording);
bool ppw_recording_pause(struct ppw_recording *recording, const void *client, GError **error);
/* `reason` is NULL when a client asks. */
bool ppw_recording_resume(struct ppw_recording *recording, const char *reason, GError **error);
bool ppw_recording_retune(struct ppw_recording *recording, const struct ppw_retune *retune,
                          GError **error);
/* It does nothing to one that has ended. `reason` is a constant, or "". */
void ppw_recording_stop(struct ppw_recording *recording, const char *reason);

/* recording.c */
struct ppw_recording *ppw_recording_new(const struct ppw_home *home, uint32_t id);
/* One that an earlier server left, which is packed if it has no file. NULL if there is nothing. */
struct ppw_recording *ppw_recording_recover(const struct ppw_home *home, uint32_t id);
/* Of one that does not run. With `removes`, its folder goes too. */
void ppw_recording_free(struct ppw_recording *recording, bool removes);

void ppw_recording_set_state(struct ppw_recording *recording, struct ppw_entry_state state);
void ppw_recording_pack(struct ppw_recording *recording);
/* For g_free(). */
char *ppw_recording_file(const struct ppw_recording *recording);

static inline bool ppw_recording_is_running(const struct ppw_recording *recording)
{
    return recording->state->state.state < PPW_RECORDING_PACKING;
}

static inline bool ppw_recording_is_over(const struct ppw_recording *recording)
{
    return recording->state->state.state > PPW_RECORDING_PACKING;
}
