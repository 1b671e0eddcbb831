/* Binds a process to CPUs. */
#pragma once

#include "record/agent/origin.h"

struct ppw_binding;

/* Binds each of its threads. */
struct ppw_binding *ppw_bind(int pid, const char *cpus, GError **error);
/* With `undoes`, its threads get back the CPUs that they had. Accepts NULL. */
void ppw_binding_free(struct ppw_binding *binding, bool undoes);
