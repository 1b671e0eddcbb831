/* Spreads the independent steps of a view over the processors. */
#pragma once

#include "analyzer/views/view.h"

typedef bool ppw_step_function(void *data, uint32_t step, GError **error);

/* Takes each step from 0 to `count`, in any order, until one fails or the job is cancelled. */
bool ppw_take_steps(const struct ppw_view_job *job, uint32_t count, ppw_step_function *take,
                    void *data, GError **error);
