/* What the window shows until it has a run. */
#pragma once

#include <gtk/gtk.h>

GtkWidget *ppw_welcome_new(void);
