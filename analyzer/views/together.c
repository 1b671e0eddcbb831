/* Threads that take the next step until none is left. */
#include "analyzer/views/together.h"

#include "analyzer/views/runs.h"

struct steps {
    const struct ppw_view_job *job;
    ppw_step_function *take;
    void *data;
    int count, next;
};

/* Returns the error that stopped it, or NULL. */
static void *take_some(void *shared)
{
    struct steps *steps = shared;
    GError *error = NULL;

    for (int step; (step = g_atomic_int_add(&steps->next, 1)) < steps->count;)
        if (!ppw_job_continues(steps->job, &error) || !steps->take(steps->data, step, &error))
            g_atomic_int_set(&steps->next, steps->count);
    return error;
}

bool ppw_take_steps(const struct ppw_view_job *job, uint32_t count, ppw_step_function *take,
                    void *data, GError **error)
{
    struct steps steps = { job, take, data, (int)count, 0 };
    g_autoptr(GPtrArray) helpers = g_ptr_array_new();
    GThread *helper;

    while (helpers->len + 1 < MIN(count, g_get_num_processors()) &&
           (helper = g_thread_try_new("steps", take_some, &steps, NULL)))
        g_ptr_array_add(helpers, helper);

    GError *failure = take_some(&steps);

    for (guint i = 0; i < helpers->len; i++) {
        g_autoptr(GError) other = g_thread_join(helpers->pdata[i]);

        if (!failure)
            failure = g_steal_pointer(&other);
    }
    if (failure)
        g_propagate_error(error, failure);
    return !failure;
}
