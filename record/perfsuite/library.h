/* Within libpshwpc. */
#pragma once

#include "record/perfsuite/include/pshwpc.h"

#include <stdbool.h>

/* Whether PS_HWPC turned the library off, as it stood at the first call. */
bool ppw_ps_library_is_off(void);

/* TAU declares these for itself, as `void` or `int`, so the installed header must not. */
int ps_hwpc_reset(void);
int ps_hwpc_xml_write(const char *prefix);
