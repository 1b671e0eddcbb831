/* A dialog that picks counters from those of this machine, and reads and writes event lists. */
#pragma once

#include <gtk/gtk.h>

/* It comes back with the choice that it had the last time. */
void ppw_counter_picker_run(GtkWindow *parent);
