/* What this machine can count, as the recorder's helper tells it. */
#pragma once

#include <gio/gio.h>

struct ppw_machine_counter {
    char *name, *description;
    char *problem; /* why it cannot be counted, or NULL */
};

/* An array of those, with each event's sub-events side by side. It waits for the helper.
 * `domain` is "user", "kernel" or "all". */
GArray *ppw_machine_counters_list(const char *domain, GCancellable *cancellable, GError **error);
