/* Runs helpers. They print into files in memory, so nothing is read until they have ended. */
#include "record/agent/helper.h"

#include <errno.h>
#include <glib-unix.h>
#include <string.h>
#include <sys/mman.h>
#include <sys/wait.h>

struct ppw_helper {
    char *name;
    GPid pid; /* 0 once it has been waited for */
    int ended, output, complaints;
    guint watch;
    ppw_helper_done *done;
    void *data;
};

void ppw_helper_cancel(struct ppw_helper *helper)
{
    if (!helper)
        return;
    if (helper->pid) {
        kill(helper->pid, SIGKILL);
        waitpid(helper->pid, NULL, 0);
    }
    g_clear_handle_id(&helper->watch, g_source_remove);
    ppw_close(&helper->ended);
    ppw_close(&helper->output);
    ppw_close(&helper->complaints);
    g_free(helper->name);
    g_free(helper);
}

static struct ppw_helper *spawn(const char *const *command, char **environment, GError **error)
{
    struct ppw_helper *helper = g_new0(struct ppw_helper, 1);

    helper->name = g_path_get_basename(command[0]);
    helper->ended = -1;
    helper->output = memfd_create("output", MFD_CLOEXEC);
    helper->complaints = memfd_create("complaints", MFD_CLOEXEC);
    if (helper->output < 0 || helper->complaints < 0)
        ppw_agent_fail(error, errno, "cannot run %s", command[0]);
    else if (g_spawn_async_with_fds(NULL, (char **)command, environment, G_SPAWN_DO_NOT_REAP_CHILD,
                                    NULL, NULL, &helper->pid, -1, helper->output,
                                    helper->complaints, error))
        return helper;
    ppw_helper_cancel(helper);
    return NULL;
}

static char **texts_in(int descriptor)
{
    size_t size = MAX(lseek(descriptor, 0, SEEK_END), 0);
    g_autofree char *bytes = g_malloc(size);

    return ppw_split_at_nuls(bytes, MAX(pread(descriptor, bytes, size, 0), 0));
}

/* Waits for it, and frees it. */
static char **collect(struct ppw_helper *helper, GError **error)
{
    int status = 0;

    waitpid(helper->pid, &status, 0);
    helper->pid = 0;

    char **texts = status == 0 ? texts_in(helper->output) : NULL;
    g_auto(GStrv) complaints = texts_in(helper->complaints);
    if (WIFSIGNALED(status))
        ppw_protocol_fail(error, PPW_PROTOCOL_ERROR_FAILED, "%s died: %s", helper->name,
                          g_strsignal(WTERMSIG(status)));
    else if (status && *complaints)
        ppw_protocol_fail(error, PPW_PROTOCOL_ERROR_FAILED, "%s", g_strstrip(*complaints));
    else if (status)
        ppw_protocol_fail(error, PPW_PROTOCOL_ERROR_FAILED, "%s failed with status %d",
                          helper->name, WEXITSTATUS(status));
    ppw_helper_cancel(helper);
    return texts;
}

char **ppw_helper_run(const char *const *command, char **environment, GError **error)
{
    struct ppw_helper *helper = spawn(command, environment, error);

    return helper ? collect(helper, error) : NULL;
}

static gboolean on_ended(G_GNUC_UNUSED int descriptor, G_GNUC_UNUSED GIOCondition condition,
                         void *data)
{
    const struct ppw_helper helper = *(struct ppw_helper *)data;
    g_autoptr(GError) error = NULL;
    g_auto(GStrv) texts = collect(data, &error);

    helper.done(texts, error, helper.data);
    return G_SOURCE_REMOVE;
}

struct ppw_helper *ppw_helper_start(const char *const *command, char **environment,
                                    ppw_helper_done *done, void *data, GError **error)
{
    struct ppw_helper *helper = spawn(command, environment, error);

    if (!helper)
        return NULL;
    helper->ended = ppw_process_descriptor(helper->pid);
    if (helper->ended < 0) {
        ppw_agent_fail(error, errno, "cannot watch %s", helper->name);
        ppw_helper_cancel(helper);
        return NULL;
    }
    helper->done = done;
    helper->data = data;
    helper->watch = g_unix_fd_add(helper->ended, G_IO_IN, on_ended, helper);
    return helper;
}
