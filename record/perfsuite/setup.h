/* What to measure, as the environment and the configuration file say. */
#pragma once

#include "format/perfsuite/event_list.h"
#include "record/counters/plan.h"

#define PS_ENV_SWITCH "PS_HWPC"
#define PS_ENV_ANNOTATION "PS_HWPC_ANNOTATION"
#define PS_ENV_CONFIG "PS_HWPC_CONFIG"
#define PS_ENV_DOMAIN "PS_HWPC_DOMAIN"
#define PS_ENV_FILE "PS_HWPC_FILE"
#define PS_ENV_FORMAT "PS_HWPC_FORMAT"
#define PS_ENV_THRESHOLD "PS_HWPC_THRESHOLD"

/* From psrun to what it preloads. */
#define PSRUN_ENV_PID "PPW_PSRUN_PID"         /* the process to measure; 0 for all */
#define PSRUN_ENV_THREADS "PPW_PSRUN_THREADS" /* set to measure new threads too */
#define PSRUN_ENV_SIGNALS "PPW_PSRUN_SIGNALS" /* numbers, each followed by a comma */
#define PSRUN_ENV_FOLDER "PPW_PSRUN_FOLDER"   /* for reports without PS_HWPC_FILE */

struct ppw_ps_setup {
    struct ppw_event_list list;   /* with its domain, and a profile's threshold, filled in */
    struct ppw_counter_plan plan; /* a counter for each event, but none for the timer */
    bool wants_text;
};

/* NULL for a variable that is unset or empty. */
const char *ppw_ps_variable(const char *name);
bool ppw_ps_is_off(void);
bool ppw_ps_is_under_psrun(void);

/* Says why it fails, and if it `warns`, which events cannot be counted. */
bool ppw_ps_setup_load(struct ppw_ps_setup *setup, bool warns);

/* One line on the standard error, in the name of ppw_ps_speaker. */
void ppw_ps_say(const char *format, ...) __attribute__((format(printf, 1, 2)));
extern const char *ppw_ps_speaker;

/* Runs a program of ours to its end, with its output going to a descriptor. The calling process
 * gets no SIGCHLD and no child to wait for. True if it exits with 0. */
bool ppw_ps_run_helper(const char *const *command, int output);
