/* Loads and saves a .pbw file. */
#include "workspace/element.h"
#include "workspace/model.h"
#include "workspace/parse.h"
#include "workspace/paths.h"

#include <errno.h>
#include <fcntl.h>
#include <limits.h>
#include <signal.h>
#include <stdio.h>
#include <sys/file.h>
#include <sys/stat.h>
#include <unistd.h>

#define RECOGNISE_BYTES (64 << 10)

static bool fail_errno(int number, GError **error)
{
    g_set_error_literal(error, G_FILE_ERROR, g_file_error_from_errno(number), g_strerror(number));
    return false;
}

static bool check_size(size_t size, GError **error)
{
    if (size > PPW_WORKSPACE_MAX_BYTES)
        g_set_error(error, PPW_WORKSPACE_ERROR, PPW_WORKSPACE_ERROR_TOO_LARGE,
                    "larger than a workspace's limit of %d MiB", PPW_WORKSPACE_MAX_BYTES >> 20);
    return size <= PPW_WORKSPACE_MAX_BYTES;
}

/* At most the first `limit` bytes of a regular file. */
static char *read_start(const char *path, size_t limit, size_t *size, GError **error)
{
    struct stat status;

    if (stat(path, &status) == 0 && !S_ISREG(status.st_mode)) {
        g_set_error(error, PPW_WORKSPACE_ERROR, PPW_WORKSPACE_ERROR_FOREIGN,
                    "not a regular file, so not a PPW workspace");
        return NULL;
    }
    FILE *file = fopen(path, "rbe");
    if (!file) {
        fail_errno(errno, error);
        return NULL;
    }
    char *text = g_malloc(limit);

    *size = fread(text, 1, limit, file);
    if (ferror(file)) {
        fail_errno(errno, error);
        g_clear_pointer(&text, g_free);
    }
    fclose(file);
    return text;
}

static char *checksum(const void *text, size_t size)
{
    return g_compute_checksum_for_data(G_CHECKSUM_SHA256, text, size);
}

static bool check_version(xmlNode *root, GError **error)
{
    g_autofree char *text = ppw_element_get(root, "version", error);
    guint64 version;

    if (!text)
        return false;
    if (!g_ascii_string_to_unsigned(g_strstrip(text), 10, 1, G_MAXUINT64, &version, NULL))
        g_set_error(error, PPW_WORKSPACE_ERROR, PPW_WORKSPACE_ERROR_DAMAGED,
                    "damaged workspace: its version, '%s', is not a whole number from 1 up", text);
    else if (version > PPW_WORKSPACE_VERSION)
        g_set_error(error, PPW_WORKSPACE_ERROR, PPW_WORKSPACE_ERROR_TOO_NEW,
                    "too new: the workspace has version %s, and this PPW reads up to %d", text,
                    PPW_WORKSPACE_VERSION);
    else
        return true;
    return false;
}

static bool adopt_runs(ppw_revision *revision, const char *folder, GError **error)
{
    xmlNode *element, *next = revision->element->children;

    while ((element = ppw_element_find(next, PPW_RUN_ELEMENT))) {
        g_autofree char *stored = ppw_element_get(element, "path", error);

        if (!stored)
            return false;
        if (strlen(stored) >= PATH_MAX) {
            g_set_error(error, PPW_WORKSPACE_ERROR, PPW_WORKSPACE_ERROR_TOO_LARGE,
                        "line %ld: a path is longer than the limit of %d bytes",
                        xmlGetLineNo(element), PATH_MAX - 1);
            return false;
        }
        g_autofree char *path =
            g_build_filename(g_path_is_absolute(stored) ? "/" : folder, stored, NULL);

        next = element->next;
        ppw_run_entry_adopt(revision, element, path);
    }
    return true;
}

static bool adopt_revisions(ppw_workspace *workspace, xmlNode *root, GError **error)
{
    g_autofree char *folder = g_path_get_dirname(workspace->path);
    xmlNode *stray = ppw_element_find(root->children, PPW_RUN_ELEMENT);

    if (stray) {
        g_set_error(error, PPW_WORKSPACE_ERROR, PPW_WORKSPACE_ERROR_DAMAGED,
                    "damaged workspace: line %ld: <run> outside a <revision>", xmlGetLineNo(stray));
        return false;
    }
    for (xmlNode *element = root->children;
         (element = ppw_element_find(element, PPW_REVISION_ELEMENT)); element = element->next) {
        g_autofree char *name = ppw_element_get(element, "name", error);
        long line = xmlGetLineNo(element);

        if (!name)
            return false;
        ppw_revision *revision = ppw_revision_adopt(workspace, element, name, NULL);
        if (!revision)
            g_set_error(error, PPW_WORKSPACE_ERROR, PPW_WORKSPACE_ERROR_DAMAGED,
                        "damaged workspace: line %ld: a second revision named '%s'", line, name);
        if (!revision || !adopt_runs(revision, folder, error))
            return false;
    }
    return true;
}

/* NOLINTBEGIN(clang-analyzer-unix.Malloc): it does not see that g_auto variables are freed. */
static ppw_workspace *load(const char *path, GError **error)
{
    size_t size;
    bool ours;
    g_autofree char *text = read_start(path, PPW_WORKSPACE_MAX_BYTES + 1, &size, error);

    if (!text || !check_size(size, error))
        return NULL;
    xmlDoc *document = ppw_workspace_parse(text, size, &ours, error);
    if (!document)
        return NULL;
    g_autoptr(ppw_workspace) workspace = ppw_workspace_adopt(document);
    xmlNode *root = xmlDocGetRootElement(document);

    workspace->path = ppw_path_resolve(path);
    workspace->checksum = checksum(text, size);
    if (!check_version(root, error) || !adopt_revisions(workspace, root, error))
        return NULL;
    g_auto(GStrv) metrics = ppw_workspace_read_metrics(workspace, error);
    if (!metrics)
        return NULL;
    workspace->dirty = false;
    return g_steal_pointer(&workspace);
}
/* NOLINTEND(clang-analyzer-unix.Malloc) */

ppw_workspace *ppw_workspace_load(const char *path, GError **error)
{
    ppw_workspace *workspace = load(path, error);

    if (!workspace)
        g_prefix_error(error, "%s: ", path);
    return workspace;
}

bool ppw_workspace_recognise(const char *path)
{
    size_t size;
    bool ours;
    g_autofree char *text = read_start(path, RECOGNISE_BYTES, &size, NULL);
    g_autoptr(GError) error = NULL;

    if (!text)
        return false;
    xmlFreeDoc(ppw_workspace_parse(text, size, &ours, &error));
    /* Of a file that breaks before its root, only the name is left to go by. */
    return ours || (g_str_has_suffix(path, ".pbw") &&
                    !g_error_matches(error, PPW_WORKSPACE_ERROR, PPW_WORKSPACE_ERROR_FOREIGN));
}

bool ppw_workspace_changed_on_disk(const ppw_workspace *workspace)
{
    size_t size;
    g_autofree char *text =
        workspace->path ? read_start(workspace->path, PPW_WORKSPACE_MAX_BYTES, &size, NULL) : NULL;
    g_autofree char *now = text ? checksum(text, size) : NULL;

    return now && !g_str_equal(now, workspace->checksum);
}

static void update_elements(ppw_workspace *workspace, const char *path)
{
    g_autofree char *folder = g_path_get_dirname(path);

    for (unsigned i = 0; i < workspace->revisions->len; i++) {
        ppw_revision *revision = workspace->revisions->pdata[i];

        ppw_element_set(revision->element, "name", revision->name);
        for (unsigned j = 0; j < revision->runs->len; j++) {
            ppw_run_entry *run = revision->runs->pdata[j];
            g_autofree char *relative = ppw_path_relative(folder, run->path);

            ppw_element_set(run->element, "path", relative);
        }
    }
}

/* Ctrl-C waits, since only GLib knows the temporary file's name. */
static bool write_whole(const char *path, const char *text, size_t size, int mode, GError **error)
{
    sigset_t all, before;

    sigfillset(&all);
    pthread_sigmask(SIG_BLOCK, &all, &before);
    bool done = g_file_set_contents_full(
        path, text, size, G_FILE_SET_CONTENTS_CONSISTENT | G_FILE_SET_CONTENTS_DURABLE, mode,
        error);
    pthread_sigmask(SIG_SETMASK, &before, NULL);
    return done;
}

static bool replace_file(const char *path, const char *text, size_t size, GError **error)
{
    struct stat old;
    bool exists = stat(path, &old) == 0;

    /* A rename would replace a write-protected file too. */
    if (exists && access(path, W_OK) != 0)
        return fail_errno(errno, error);
    if (exists && (old.st_size > 0 || !S_ISREG(old.st_mode)) && !ppw_workspace_recognise(path)) {
        g_set_error(error, PPW_WORKSPACE_ERROR, PPW_WORKSPACE_ERROR_FOREIGN,
                    "not a PPW workspace, so it was not replaced");
        return false;
    }
    int mode = exists ? (int)(old.st_mode & 0777) : 0666;
    if (!write_whole(path, text, size, mode, error))
        return false;
    if (exists)
        chmod(path, mode); /* the umask may have taken bits away */
    return true;
}

/* A file past the limits could be written, but never loaded again. */
static bool check_loadable(const char *text, size_t size, GError **error)
{
    bool ours;
    xmlDoc *document =
        check_size(size, error) ? ppw_workspace_parse(text, size, &ours, error) : NULL;
    bool loadable = document != NULL;

    xmlFreeDoc(document);
    return loadable;
}

bool ppw_workspace_save(ppw_workspace *workspace, const char *path, GError **error)
{
    g_autofree char *target = ppw_path_resolve(path);
    xmlChar *text;
    int size;

    update_elements(workspace, target);
    xmlDocDumpFormatMemoryEnc(workspace->document, &text, &size, "UTF-8", 1);
    bool saved = check_loadable((char *)text, size, error) &&
                 replace_file(target, (char *)text, size, error);
    if (saved) {
        g_free(workspace->path);
        g_free(workspace->checksum);
        workspace->path = g_steal_pointer(&target);
        workspace->checksum = checksum(text, size);
        workspace->dirty = false;
    } else {
        g_prefix_error(error, "%s: ", path);
    }
    xmlFree(text);
    return saved;
}

int ppw_workspace_lock(const char *path)
{
    /* Saving replaces the file, and a lock on it would go with the old one. */
    g_autofree char *target = ppw_path_resolve(path);
    g_autofree char *folder = g_path_get_dirname(target);
    int descriptor = open(folder, O_RDONLY | O_DIRECTORY | O_CLOEXEC);

    if (descriptor < 0 || flock(descriptor, LOCK_EX) == 0)
        return descriptor;
    close(descriptor);
    return -1;
}
