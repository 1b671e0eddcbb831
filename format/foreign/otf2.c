/* OTF2 as the other programs see it: finds archives, has ppw-otf2 read or write one, and puts a new
 * one in its place. */
#include "config.h"

#include "format/foreign/exporter.h"
#include "format/foreign/importer.h"
#include "format/store/temporaries.h"

#include <errno.h>
#include <fcntl.h>
#include <ftw.h>
#include <sys/stat.h>
#include <unistd.h>

#define SUFFIX ".otf2"
#define USUAL_NAME "traces"
#define CHUNK_MARK 3 /* every file of an archive starts with it, and then has the byte order */
#define MAGIC "OTF2"

static const char helper_path[] = PPW_PKGLIBDIR "/ppw-otf2";

static bool starts_as(const char *path, bool is_anchor)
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

    if (g_file_test(path, G_FILE_TEST_IS_REGULAR) && starts_as(path, true))
        g_ptr_array_add(anchors, g_strdup(path));
    for (const char *name; folder && (name = g_dir_read_name(folder));) {
        g_autofree char *inner = g_build_filename(path, name, NULL);

        if (g_str_has_suffix(name, SUFFIX) && starts_as(inner, true))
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

/* It reads `input` if that is a descriptor, and `output` gets what it prints. */
static bool run_helper(const char *const *words, const char *subject, int input, char **output,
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

    if (input >= 0)
        g_subprocess_launcher_take_stdin_fd(launcher, fcntl(input, F_DUPFD_CLOEXEC, 0));

    sigset_t before = ppw_hold_endings();
    g_autoptr(GSubprocess) helper = g_subprocess_launcher_spawnv(launcher, words, error);
    const char *pid = helper ? g_subprocess_get_identifier(helper) : NULL;

    ppw_temporaries_set_writer(pid ? (pid_t)g_ascii_strtoll(pid, NULL, 10) : 0);
    pthread_sigmask(SIG_SETMASK, &before, NULL);
    if (!helper)
        return false;

    bool has_ended =
        g_subprocess_communicate(helper, NULL, cancellable, &printed, &complained, error);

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

static G_GNUC_PRINTF(2, 3) bool refuse(GError **error, const char *format, ...)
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
        return refuse(error, "an OTF2 archive is a whole run; import %s and %s each alone",
                      paths[0], paths[1]);
    if (anchors->len > 1)
        return refuse(error, "%s holds %u OTF2 archives; name the " SUFFIX " file of one", *paths,
                      anchors->len);
    if (!anchors->len)
        return refuse(error, "%s is a compressed OTF2 anchor; unpack the whole archive", *paths);

    /* The other files lie beside the anchor itself, not beside a link to it. */
    const char *given = anchors->pdata[0];
    g_autofree char *target = realpath(given, NULL);
    bool is_link = g_file_test(given, G_FILE_TEST_IS_SYMLINK);
    const char *anchor = is_link && target && g_str_has_suffix(target, SUFFIX) ? target : given;

    if (!g_str_has_suffix(anchor, SUFFIX))
        return refuse(error, "%s is an OTF2 anchor, which must be NAME" SUFFIX " beside NAME.def",
                      anchor);

    g_autofree char *id = g_uuid_string_random();
    g_autofree char *staging = g_strconcat(".ppw-", id, NULL);
    g_autofree char *resolved = realpath(output, NULL);
    g_autofree char *folder = g_path_get_dirname(resolved ? resolved : output);
    g_autofree char *leftover = g_build_filename(folder, staging, NULL);
    g_autofree char *printed = NULL;

    ppw_temporary_add(leftover);

    bool is_done =
        run_helper((const char *[]){ helper_path, "import", anchor, output, staging, NULL }, anchor,
                   -1, &printed, g_cancellable_get_current(), error);

    ppw_temporary_remove(leftover);
    return is_done;
}

const struct ppw_importer ppw_otf2_importer = { .name = "OTF2", .recognise = recognise };

/* An archive's three parts, the anchor last. */
static const char *const parts[] = { "", ".def", SUFFIX };

static bool holds_only_locations(const char *path)
{
    g_autoptr(GDir) folder = g_dir_open(path, 0, NULL);

    for (const char *name; folder && (name = g_dir_read_name(folder));) {
        g_autofree char *inner = g_build_filename(path, name, NULL);

        if (!g_regex_match_simple("^[0-9]+\\.(evt|def|snap)$", name, G_REGEX_RAW, 0) ||
            !starts_as(inner, false))
            return false;
    }
    return folder != NULL;
}

static bool may_replace(const char *stem, GError **error)
{
    g_autofree char *anchor = g_strconcat(stem, SUFFIX, NULL);

    for (size_t i = 0; i < G_N_ELEMENTS(parts); i++) {
        g_autofree char *path = g_strconcat(stem, parts[i], NULL);
        struct stat status;

        if (lstat(path, &status) == 0 &&
            !(starts_as(anchor, true) &&
              (i ? S_ISREG(status.st_mode) && starts_as(path, false)
                 : S_ISDIR(status.st_mode) && holds_only_locations(path))))
            return refuse(error, "the export would overwrite %s, which is not %s an OTF2 archive",
                          path, S_ISDIR(status.st_mode) ? "only a part of" : "a part of");
    }
    return true;
}

/* Gives an errno, or 0. */
static int sync_entry(const char *path, G_GNUC_UNUSED const struct stat *status, int type,
                      G_GNUC_UNUSED struct FTW *walk)
{
    if (type != FTW_F)
        return 0;

    int fd = open(path, O_RDONLY | O_CLOEXEC);
    int cause = fd >= 0 && fdatasync(fd) == 0 ? 0 : errno;

    if (fd >= 0)
        close(fd);
    return cause;
}

static bool move_part(const char *from_stem, const char *to_stem, size_t part)
{
    g_autofree char *from = g_strconcat(from_stem, parts[part], NULL);
    g_autofree char *to = g_strconcat(to_stem, parts[part], NULL);

    return rename(from, to) == 0 || errno == ENOENT;
}

/* The old anchor goes first and the new one comes last, so that no mixture ever opens. */
static bool swap(const char *staging, const char *stem, bool *holds_old, GError **error)
{
    g_autofree char *new = g_build_filename(staging, "new", NULL);
    g_autofree char *old = g_build_filename(staging, "old", NULL);
    size_t staying = G_N_ELEMENTS(parts), placed = 0;

    while (staying && move_part(stem, old, staying - 1))
        staying--;
    while (!staying && placed < G_N_ELEMENTS(parts) && move_part(new, stem, placed))
        placed++;
    if (placed == G_N_ELEMENTS(parts))
        return true;
    ppw_store_fail_errno(error, stem, "written", errno);
    while (placed && move_part(stem, new, placed - 1))
        placed--;
    while (!placed && staying < G_N_ELEMENTS(parts) && move_part(old, stem, staying))
        staying++;
    if ((*holds_old = staying < G_N_ELEMENTS(parts)))
        g_prefix_error(error, "what was moved of the old archive is kept as %s*; ", old);
    return false;
}

static bool publish(const char *staging, const char *stem, bool *holds_old, GError **error)
{
    int cause = g_file_test(stem, G_FILE_TEST_EXISTS) ? nftw(staging, sync_entry, 4, FTW_PHYS) : 0;

    if (cause)
        return ppw_store_fail_errno(error, stem, "written", cause < 0 ? errno : cause);

    /* Meanwhile the old archive lies in the folder that Ctrl-C would remove. */
    sigset_t before = ppw_hold_endings();

    ppw_temporary_forget(staging);

    bool is_done = swap(staging, stem, holds_old, error);

    if (!*holds_old)
        ppw_temporary_add(staging);
    pthread_sigmask(SIG_SETMASK, &before, NULL);
    return is_done;
}

static bool write_staged(const struct ppw_exporting *exporting, const char *staging, GError **error)
{
    const char *words[] = { helper_path, "export", ppw_reader_path(exporting->reader),
                            staging,     "new",    NULL };
    g_autofree char *printed = NULL;

    if (!run_helper(words, exporting->path, ppw_reader_descriptor(exporting->reader), &printed,
                    exporting->cancellable, error))
        return false;

    g_auto(GStrv) lines = g_strsplit(printed, "\n", 0);

    for (char **line = lines; *line && **line; line++) {
        char *kind;
        int64_t count = g_ascii_strtoll(*line, &kind, 10);

        ppw_skip(exporting->skipped, count, "%s", g_strchug(kind));
    }
    return true;
}

/* The path is a folder for "traces.otf2", or else the anchor itself. */
static bool write_archive(const struct ppw_exporting *exporting, GError **error)
{
    const char *path = exporting->path;
    bool is_anchor = g_str_has_suffix(path, SUFFIX) && !g_file_test(path, G_FILE_TEST_IS_DIR);
    g_autofree char *folder = is_anchor ? g_path_get_dirname(path) : g_strdup(path);
    g_autofree char *stem = is_anchor ? g_strndup(path, strlen(path) - strlen(SUFFIX))
                                      : g_build_filename(path, USUAL_NAME, NULL);
    g_autofree char *staging = g_build_filename(folder, ".ppw-XXXXXX", NULL);

    if (!may_replace(stem, error))
        return false;

    bool is_new = !is_anchor && mkdir(folder, 0777) == 0;

    ppw_temporary_add(staging);
    if (!*path || !g_mkdtemp(staging)) {
        ppw_temporary_forget(staging);
        return ppw_store_fail_errno(error, path, "written", errno);
    }

    bool holds_old = false;
    bool is_done = write_staged(exporting, staging, error) && may_replace(stem, error) &&
                   publish(staging, stem, &holds_old, error);

    if (!holds_old)
        ppw_temporary_remove(staging);
    if (is_new && !is_done)
        rmdir(folder);
    return is_done;
}

const struct ppw_exporter ppw_otf2_exporter = {
    .name = "otf2",
    .title = "OTF2",
    .suffix = "-otf2",
    .importer = &ppw_otf2_importer,
    .needs_trace = true,
    .is_folder = true,
    .write = write_archive,
};
