/* The system's adb: its command line, and why it failed. */
#pragma once

#include "analyzer/live/machine.h"

/* Adds the words before the device's command, once it has seen that the server is there. */
bool ppw_adb_prepare(const struct ppw_address *machine, GStrvBuilder *words,
                     GSubprocessLauncher *launcher, GCancellable *cancellable, GError **error);
/* Sets nothing if the complaints name no cause that it knows. */
void ppw_adb_explain(const char *complaints, GError **error);
