/* What the thread and process probes share: operations that start or join a child. */
#pragma once

#include "record/runtime/lane.h"

void ppw_child_operation_begin(const struct ppw_label *label, const uintptr_t *slot);
/* Each of these two comes between the other two, if the operation succeeded. */
void ppw_child_started(enum ppw_subject subject, uint32_t id, const uintptr_t *slot);
void ppw_child_joined(enum ppw_subject subject, uint32_t id, const uintptr_t *slot);
void ppw_child_operation_end(const uintptr_t *slot);
