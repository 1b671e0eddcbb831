/* What the GASP adapter calls, as record/module/link.h describes it. */
#pragma once

#include "record/module/upc_event.h"

void ppw_upc_start(uint32_t my_thread, uint32_t threads, const uintptr_t *slot);
void ppw_upc_control(int on, const uintptr_t *slot);
void ppw_upc_record(const struct ppw_upc_event *event, const uintptr_t *slot);
