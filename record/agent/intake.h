/* Takes what the probes say into a journal, and acts on the triggers that it sets off. */
#pragma once

#include "record/agent/journal.h"
#include "record/agent/probes/probes.h"

struct ppw_intake;

/* The journal and the triggers must outlast it. `folder` is the recording's. */
struct ppw_intake *ppw_intake_new(struct ppw_journal *journal, GArray *triggers,
                                  const char *folder);
/* Adds what it has held back, and frees it. Accepts NULL. */
void ppw_intake_close(struct ppw_intake *intake);

struct ppw_probes_sink ppw_intake_sink(struct ppw_intake *intake);
/* Once the probes are open: whether they have the counter of each threshold. */
bool ppw_intake_check_triggers(const struct ppw_intake *intake, GError **error);
/* After each call into the probes. */
void ppw_intake_end_round(struct ppw_intake *intake);

void ppw_intake_output(struct ppw_intake *intake, const struct ppw_entry_output *output);
