/* Has ppw-otf2 write an archive aside, and puts it in the place of the old one. */
#include "format/foreign/exporter.h"
#include "format/foreign/importer.h"
#include "format/foreign/otf2.h"
#include "format/store/temporaries.h"

#include <errno.h>
#include <fcntl.h>
#include <ftw.h>
#include <sys/stat.h>
#include <unistd.h>

#define USUAL_NAME "traces"

/* An archive's three parts, the anchor last. */
static const char *const parts[] = { "", ".def", PPW_OTF2_SUFFIX };

static bool holds_only_locations(const char *path)
{
    g_autoptr(GDir) folder = g_dir_open(path, 0, NULL);

    for (const char *name; folder && (name = g_dir_read_name(folder));) {
        g_autofree char *inner = g_build_filename(path, name, NULL);

        if (!g_regex_match_simple("^[0-9]+\\.(evt|def|snap)$", name, G_REGEX_RAW, 0) ||
            !ppw_otf2_starts_as(inner, false))
            return false;
    }
    return folder != NULL;
}

static bool may_replace(const char *stem, GError **error)
{
    g_autofree char *anchor = g_strconcat(stem, PPW_OTF2_SUFFIX, NULL);

    for (size_t i = 0; i < G_N_ELEMENTS(parts); i++) {
        g_autofree char *path = g_strconcat(stem, parts[i], NULL);
        struct stat status;

        if (lstat(path, &status) == 0 &&
            !(ppw_otf2_starts_as(anchor, true) &&
              (i ? S_ISREG(status.st_mode) && ppw_otf2_starts_as(path, false)
                 : S_ISDIR(status.st_mode) && holds_only_locations(path))))
            return ppw_otf2_refuse(error,
                                   "the export would overwrite %s, which is not %s an OTF2 archive",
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
    const char *words[] = {
        ppw_otf2_helper_path, "export", ppw_reader_path(exporting->reader), staging, "new", NULL
    };
    g_autofree char *printed = NULL;

    if (!ppw_otf2_run_helper(words, exporting->path, ppw_reader_descriptor(exporting->reader),
                             &printed, exporting->cancellable, error))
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
    bool is_anchor =
        g_str_has_suffix(path, PPW_OTF2_SUFFIX) && !g_file_test(path, G_FILE_TEST_IS_DIR);
    g_autofree char *folder = is_anchor ? g_path_get_dirname(path) : g_strdup(path);
    g_autofree char *stem = is_anchor ? g_strndup(path, strlen(path) - strlen(PPW_OTF2_SUFFIX))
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
