/* Tells TSan what GLib guarantees. GLib is not instrumented and locks with bare futexes, so the
 * linker sends our calls through here. Each wrapper claims no more order than GLib promises. */
#include <gio/gio.h>
#include <sanitizer/tsan_interface.h>
#include <unistd.h>

void __tsan_read_range(const void *address, size_t size);
void __tsan_write_range(const void *address, size_t size);

/* `parameters` brings its own parentheses. NOLINTBEGIN(bugprone-macro-parentheses) */
#define WRAP(type, name, parameters) \
    type __real_##name parameters;   \
    type __wrap_##name parameters
/* NOLINTEND(bugprone-macro-parentheses) */

/* GLib's own calls to malloc() and memcpy() are ordered by locks that never pass through here. So
 * is the work of Pango's thread for fonts. */
const char *__tsan_default_suppressions(void)
{
    return "called_from_lib:libglib-2.0.so\n"
           "called_from_lib:libgobject-2.0.so\n"
           "called_from_lib:libgio-2.0.so\n"
           "called_from_lib:libgtk-3.so\n"
           "mutex:libgdk-3.so\n"
           "race:libfontconfig.so\n"
           "mutex:libpango-1.0.so\n"
           "deadlock:mca_btl_tcp.so\n"; /* Open MPI ends in another order than it starts */
}

WRAP(void, g_mutex_lock, (GMutex * mutex))
{
    __tsan_mutex_pre_lock(mutex, 0);
    __real_g_mutex_lock(mutex);
    __tsan_mutex_post_lock(mutex, 0, 0);
}

WRAP(void, g_mutex_unlock, (GMutex * mutex))
{
    __tsan_mutex_pre_unlock(mutex, 0);
    __real_g_mutex_unlock(mutex);
    __tsan_mutex_post_unlock(mutex, 0);
}

WRAP(void, g_mutex_clear, (GMutex * mutex))
{
    __tsan_mutex_destroy(mutex, 0);
    __real_g_mutex_clear(mutex);
}

WRAP(void, g_cond_wait, (GCond * condition, GMutex *mutex))
{
    __tsan_mutex_pre_unlock(mutex, 0);
    __tsan_mutex_post_unlock(mutex, 0);
    __real_g_cond_wait(condition, mutex);
    __tsan_mutex_pre_lock(mutex, 0);
    __tsan_mutex_post_lock(mutex, 0, 0);
}

WRAP(void, g_async_queue_push, (GAsyncQueue * queue, void *item))
{
    __tsan_release(item);
    __real_g_async_queue_push(queue, item);
}

WRAP(void *, g_async_queue_pop, (GAsyncQueue * queue))
{
    void *item = __real_g_async_queue_pop(queue);

    __tsan_acquire(item);
    return item;
}

/* A function of ours that GLib calls later, perhaps on another thread. */
struct call {
    union {
        GThreadFunc once;
        GFunc pooled;
        GSourceFunc idle;
        GAsyncReadyCallback ready;
    };
    void *data;
    GDestroyNotify free;
    void *key; /* on which it is ordered */
};

static struct call *hand_over(struct call call)
{
    struct call *copy = g_memdup2(&call, sizeof call);

    __tsan_release(copy);
    return copy;
}

static struct call *take_over(void *call)
{
    __tsan_acquire(call);
    return call;
}

static void *run_once(void *data)
{
    struct call *call = data;
    void *result = call->once(call->data);

    __tsan_release(call->key);
    return result;
}

WRAP(void *, g_once_impl, (GOnce * once, GThreadFunc function, void *data))
{
    struct call call = { .once = function, data, .key = (void *)&once->status };
    void *result = __real_g_once_impl(once, run_once, &call);

    __tsan_acquire(call.key);
    return result;
}

WRAP(gboolean, g_once_init_enter, (void *location))
{
    gboolean is_first = __real_g_once_init_enter(location);

    __tsan_acquire(location);
    return is_first;
}

WRAP(void, g_once_init_leave, (void *location, gsize value))
{
    __tsan_release(location);
    __real_g_once_init_leave(location, value);
}

static void run_pooled(void *item, void *data)
{
    struct call *call = take_over(data);

    __tsan_acquire(item);
    call->pooled(item, call->data);
    __tsan_release(&call->key);
}

WRAP(GThreadPool *, g_thread_pool_new,
     (GFunc function, void *data, int threads, gboolean is_exclusive, GError **error))
{
    return __real_g_thread_pool_new(run_pooled,
                                    hand_over((struct call){ .pooled = function, data }), threads,
                                    is_exclusive, error);
}

WRAP(gboolean, g_thread_pool_push, (GThreadPool * pool, void *item, GError **error))
{
    __tsan_release(item);
    return __real_g_thread_pool_push(pool, item, error);
}

WRAP(void, g_thread_pool_free, (GThreadPool * pool, gboolean drops, gboolean waits))
{
    struct call *call = pool->user_data;

    __real_g_thread_pool_free(pool, drops, waits);
    if (waits) {
        __tsan_acquire(&call->key);
        g_free(call);
    }
}

static gboolean run_idle(void *data)
{
    struct call *call = take_over(data);

    return call->idle(call->data);
}

static void free_idle(void *data)
{
    g_autofree struct call *call = take_over(data);

    if (call->free)
        call->free(call->data);
}

WRAP(guint, g_idle_add_full, (int priority, GSourceFunc function, void *data, GDestroyNotify free))
{
    if (gettid() == getpid())
        return __real_g_idle_add_full(priority, function, data, free);
    return __real_g_idle_add_full(
        priority, run_idle, hand_over((struct call){ .idle = function, data, free }), free_idle);
}

static void run_ready(GObject *source, GAsyncResult *task, void *data)
{
    g_autofree struct call *call = data;

    __tsan_acquire(task);
    if (call->ready)
        call->ready(source, task, call->data);
}

WRAP(GTask *, g_task_new,
     (void *source, GCancellable *cancellable, GAsyncReadyCallback ready, void *data))
{
    return __real_g_task_new(source, cancellable, run_ready,
                             hand_over((struct call){ .ready = ready, data }));
}

static void run_task(GTask *task, void *source, void *data, GCancellable *cancellable)
{
    __tsan_acquire(task);
    ((GTaskThreadFunc)g_object_get_data(G_OBJECT(task), "work"))(task, source, data, cancellable);
    __tsan_release(task);
}

WRAP(void, g_task_run_in_thread, (GTask * task, GTaskThreadFunc work))
{
    g_object_set_data(G_OBJECT(task), "work", work);
    __tsan_release(task);
    __real_g_task_run_in_thread(task, run_task);
}

/* What GLib does inside a container is unseen too, so each use counts as an access to its head.
 * None of these takes more than three words. */
#define USE(access, name)                                   \
    WRAP(void *, name, (void *container, void *a, void *b)) \
    {                                                       \
        __tsan_##access##_range(container, sizeof(void *)); \
        return __real_##name(container, a, b);              \
    }

USE(read, g_hash_table_contains)
USE(read, g_hash_table_lookup)
USE(write, g_array_append_vals)
USE(write, g_array_set_size)
USE(write, g_byte_array_append)
USE(write, g_hash_table_add)
USE(write, g_hash_table_insert)
USE(write, g_hash_table_remove)
USE(write, g_hash_table_replace)
USE(write, g_ptr_array_add)
USE(write, g_string_chunk_insert)
USE(write, g_string_chunk_insert_const)
