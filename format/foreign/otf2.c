/* Finds OTF2 archives, and runs ppw-otf2, which alone links libotf2. */
#include "config.h"

#include "format/foreign/importer.h"
#include "format/foreign/otf2.h"
#include "format/store/temporaries.h"

#include <fcntl.h>
#include <sys/mman.h>
#include <unistd.h>

#define CHUNK_MARK 3 /* every file of an archive starts with it, and then has the byte order */
#define MAGIC "OTF2"
#define GAUGE_MS 100

const char ppw_otf2_helper_path[] = PPW_PKGLIBDIR "/ppw-otf2";

bool ppw_otf2_starts_as(const char *path, bool is_anchor)
{
    int fd = open(path, O_RDONLY | O_CLOEXEC | O_NONBLOCK);
    char head[2 + sizeof MAGIC];
    bool is_read = fd >= 0 && pread(fd, head, sizeof head, 0) == sizeof head;

    if (fd >= 0)
        close(fd);
    return is_read && head[0] == CHUNK_MARK &&
           (!is_anchor || !memcmp(head + 2, MAGIC, sizeof MAGIC));
}

/* The file itself, or those in a folder. */
static GPtrArray *anchors_at(const char *path)
{
    GPtrArray *anchors = g_ptr_array_new_with_free_func(g_free);
    g_autoptr(GDir) folder = g_dir_open(path, 0, NULL);

    if (g_file_test(path, G_FILE_TEST_IS_REGULAR) && ppw_otf2_starts_as(path, true))
        g_ptr_array_add(anchors, g_strdup(path));
    for (const char *name; folder && (name = g_dir_read_name(folder));) {
        g_autofree char *inner = g_build_filename(path, name, NULL);

        if (g_str_has_suffix(name, PPW_OTF2_SUFFIX) && ppw_otf2_starts_as(inner, true))
            g_ptr_array_add(anchors, g_steal_pointer(&inner));
    }
    return anchors;
}

static bool recognise(const char *path, const char *head, size_t size)
{
    g_autoptr(GPtrArray) anchors = anchors_at(path);

    return anchors->len || (size > 2 + sizeof MAGIC && head[0] == CHUNK_MARK &&
                            !memcmp(head + 2, MAGIC, sizeof MAGIC));
}

static gboolean read_gauge(void *gauge)
{
    off_t thousandths = lseek(*(int *)gauge, 0, SEEK_CUR);

    if (thousandths > 0)
        ppw_import_tell_follower((double)thousandths / 1000);
    return G_SOURCE_CONTINUE;
}

static void keep_result(G_GNUC_UNUSED GObject *helper, GAsyncResult *result, void *kept)
{
    *(GAsyncResult **)kept = g_object_ref(result);
}

/* As g_subprocess_communicate(), with a look at the gauge now and then unless that is -1. */
static bool await_helper(GSubprocess *helper, int gauge, GCancellable *cancellable,
                         GBytes **printed, GBytes **complained, GError **error)
{
    g_autoptr(GMainContext) context = g_main_context_new();
    g_autoptr(GSource) timer = g_timeout_source_new(GAUGE_MS);
    g_autoptr(GAsyncResult) result = NULL;

    g_source_set_callback(timer, read_gauge, &gauge, NULL);
    g_source_attach(timer, context);
    g_main_context_push_thread_default(context);
    g_subprocess_communicate_async(helper, NULL, cancellable, keep_result, &result);
    while (!result)
        g_main_context_iteration(context, true);
    g_main_context_pop_thread_default(context);
    g_source_destroy(timer);
    read_gauge(&gauge);
    return g_subprocess_communicate_finish(helper, result, printed, complained, error);
}

bool ppw_otf2_run_helper(const char *const *words, const char *subject, int input, char **output,
                         GCancellable *cancellable, GError **error)
{
    if (!HAVE_OTF2) {
        g_set_error(error, G_IO_ERROR, G_IO_ERROR_NOT_SUPPORTED,
                    "%s needs libotf2 3.0 or later, and this PPW was built without it", subject);
        return false;
    }

    g_autoptr(GSubprocessLauncher) launcher =
        g_subprocess_launcher_new(G_SUBPROCESS_FLAGS_STDOUT_PIPE | G_SUBPROCESS_FLAGS_STDERR_PIPE);
    g_autoptr(GBytes) printed = NULL;
    g_autoptr(GBytes) complained = NULL;

    /* The launcher closes it. */
    int given = input >= 0 ? fcntl(input, F_DUPFD_CLOEXEC, 0) : memfd_create("gauge", MFD_CLOEXEC);

    g_subprocess_launcher_take_stdin_fd(launcher, given);

    sigset_t before = ppw_hold_endings();
    g_autoptr(GSubprocess) helper = g_subprocess_launcher_spawnv(launcher, words, error);
    const char *pid = helper ? g_subprocess_get_identifier(helper) : NULL;

    ppw_temporaries_set_writer(pid ? (pid_t)g_ascii_strtoll(pid, NULL, 10) : 0);
    pthread_sigmask(SIG_SETMASK, &before, NULL);
    if (!helper)
        return false;

    bool has_ended =
        await_helper(helper, input < 0 ? given : -1, cancellable, &printed, &complained, error);

    ppw_temporaries_set_writer(0);
    if (!has_ended) {
        g_subprocess_force_exit(helper);
        g_subprocess_wait(helper, NULL, NULL);
        return false;
    }

    bool is_done = g_subprocess_get_successful(helper);
    size_t size;
    const char *text = g_bytes_get_data(is_done ? printed : complained, &size);

    *output = g_strndup(size ? text : "", size);
    if (g_subprocess_get_if_signaled(helper))
        g_set_error(error, PPW_STORE_ERROR, PPW_STORE_ERROR_DAMAGED,
                    "%s cannot be converted: libotf2 ended with the signal \"%s\", as it does on "
                    "some damaged archives",
                    subject, g_strsignal(g_subprocess_get_term_sig(helper)));
    else if (!is_done)
        g_set_error_literal(error, PPW_STORE_ERROR, PPW_STORE_ERROR_DAMAGED, g_strchomp(*output));
    return is_done;
}

bool ppw_otf2_refuse(GError **error, const char *format, ...)
{
    va_list arguments;

    va_start(arguments, format);
    g_propagate_error(
        error, g_error_new_valist(PPW_STORE_ERROR, PPW_STORE_ERROR_INVALID, format, arguments));
    va_end(arguments);
    return false;
}

bool ppw_otf2_convert(const char *const *paths, const char *output, GError **error)
{
    g_autoptr(GPtrArray) anchors = anchors_at(*paths);

    if (paths[1])
        return ppw_otf2_refuse(error, "an OTF2 archive is a whole run; import %s and %s each alone",
                               paths[0], paths[1]);
    if (anchors->len > 1)
        return ppw_otf2_refuse(
            error, "%s holds %u OTF2 archives; name the " PPW_OTF2_SUFFIX " file of one", *paths,
            anchors->len);
    if (!anchors->len)
        return ppw_otf2_refuse(error, "%s is a compressed OTF2 anchor; unpack the whole archive",
                               *paths);

    /* The other files lie beside the anchor itself, not beside a link to it. */
    const char *given = anchors->pdata[0];
    g_autofree char *target = realpath(given, NULL);
    bool is_link = g_file_test(given, G_FILE_TEST_IS_SYMLINK);
    const char *anchor =
        is_link && target && g_str_has_suffix(target, PPW_OTF2_SUFFIX) ? target : given;

    if (!g_str_has_suffix(anchor, PPW_OTF2_SUFFIX))
        return ppw_otf2_refuse(
            error, "%s is an OTF2 anchor, which must be NAME" PPW_OTF2_SUFFIX " beside NAME.def",
            anchor);

    g_autofree char *id = g_uuid_string_random();
    g_autofree char *staging = g_strconcat(".ppw-", id, NULL);
    g_autofree char *resolved = realpath(output, NULL);
    g_autofree char *folder = g_path_get_dirname(resolved ? resolved : output);
    g_autofree char *leftover = g_build_filename(folder, staging, NULL);
    g_autofree char *printed = NULL;

    ppw_temporary_add(leftover);

    bool is_done = ppw_otf2_run_helper(
        (const char *[]){ ppw_otf2_helper_path, "import", anchor, output, staging, NULL }, anchor,
        -1, &printed, g_cancellable_get_current(), error);

    ppw_temporary_remove(leftover);
    return is_done;
}

const struct ppw_importer ppw_otf2_importer = { .name = "OTF2", .recognise = recognise };
