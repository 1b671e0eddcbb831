/* Jobs over GTask. */
#include "analyzer/gui/job.h"

struct job {
    const struct ppw_job_kind *kind;
    void *data;
};

static void work(GTask *task, G_GNUC_UNUSED void *source, void *data, GCancellable *cancellable)
{
    struct job *job = data;

    if (!g_cancellable_is_cancelled(cancellable))
        job->kind->work(job->data, cancellable);
    g_task_return_boolean(task, TRUE);
}

static void finish(G_GNUC_UNUSED GObject *source, GAsyncResult *result, void *data)
{
    struct job *job = data;

    if (g_task_propagate_boolean(G_TASK(result), NULL))
        job->kind->done(job->data);
    if (job->kind->free)
        job->kind->free(job->data);
    g_free(job);
}

void ppw_job_cancel(GCancellable **latest)
{
    g_cancellable_cancel(*latest);
    g_clear_object(latest);
}

void ppw_job_start(GCancellable **latest, const struct ppw_job_kind *kind, void *data)
{
    struct job *job = g_new(struct job, 1);

    *job = (struct job){ kind, data };
    if (latest) {
        ppw_job_cancel(latest);
        *latest = g_cancellable_new();
    }
    g_autoptr(GTask) task = g_task_new(NULL, latest ? *latest : NULL, finish, job);

    g_task_set_task_data(task, job, NULL);
    g_task_run_in_thread(task, work);
}

struct call {
    GCancellable *cancellable;
    void (*done)(void *data, GAsyncResult *result);
    void *data;
};

void *ppw_call_new(GCancellable **latest, void (*done)(void *data, GAsyncResult *result),
                   void *data)
{
    struct call *call = g_new(struct call, 1);

    ppw_job_cancel(latest);
    *latest = g_cancellable_new();
    *call = (struct call){ g_object_ref(*latest), done, data };
    return call;
}

void ppw_call_return(G_GNUC_UNUSED GObject *source, GAsyncResult *result, void *data)
{
    struct call *call = data;

    if (!g_cancellable_is_cancelled(call->cancellable))
        call->done(call->data, result);
    g_object_unref(call->cancellable);
    g_free(call);
}
