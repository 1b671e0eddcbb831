/* Loads and saves a .pbw file. */
#include "workspace/model.h"
#include "workspace/parse.h"
#include "workspace/paths.h"

#include <errno.h>
#include <fcntl.h>
#include <libxml/chvalid.h>
#include <limits.h>
#include <signal.h>
#include <stdio.h>
#include <sys/file.h>
#include <sys/stat.h>
#include <unistd.h>

#define ESCAPED_SUFFIX "-escaped"
#define LAYOUT_ELEMENT "layout"
#define LAYOUT_PART "of"
#define METRIC_ELEMENT "metric"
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

static bool fits_xml(const char *text)
{
    if (!g_utf8_validate(text, -1, NULL))
        return false;
    for (; *text; text = g_utf8_next_char(text))
        if (!xmlIsChar(g_utf8_get_char(text)))
            return false;
    return true;
}

static void set_bytes(xmlNode *element, const char *key, const char *bytes)
{
    g_autofree char *escaped_key = g_strconcat(key, ESCAPED_SUFFIX, NULL);
    g_autofree char *escaped = fits_xml(bytes) ? NULL : g_uri_escape_string(bytes, "/ ", FALSE);

    xmlUnsetProp(element, BAD_CAST(escaped ? key : escaped_key));
    xmlSetProp(element, BAD_CAST(escaped ? escaped_key : key), BAD_CAST(escaped ? escaped : bytes));
}

static char *get_bytes(xmlNode *element, const char *key, GError **error)
{
    g_autofree char *escaped_key = g_strconcat(key, ESCAPED_SUFFIX, NULL);
    xmlChar *plain = xmlGetNoNsProp(element, BAD_CAST key);
    xmlChar *escaped = xmlGetNoNsProp(element, BAD_CAST escaped_key);
    char *bytes = plain ? g_strdup((char *)plain) : g_uri_unescape_string((char *)escaped, NULL);

    xmlFree(plain);
    xmlFree(escaped);
    if (bytes && *bytes)
        return bytes;
    g_free(bytes);
    g_set_error(error, PPW_WORKSPACE_ERROR, PPW_WORKSPACE_ERROR_DAMAGED,
                "damaged workspace: line %ld: <%s> has no %s", xmlGetLineNo(element),
                (const char *)element->name, key);
    return NULL;
}

static bool check_version(xmlNode *root, GError **error)
{
    g_autofree char *text = get_bytes(root, "version", error);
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

/* The first element of this name among `node` and the siblings after it. */
static xmlNode *find_element(xmlNode *node, const char *name)
{
    while (node && !(node->type == XML_ELEMENT_NODE && !(node->ns && node->ns->prefix) &&
                     xmlStrEqual(node->name, BAD_CAST name)))
        node = node->next;
    return node;
}

static xmlNode *find_layout(const ppw_workspace *workspace, const char *part)
{
    xmlNode *element = xmlDocGetRootElement(workspace->document)->children;

    for (; (element = find_element(element, LAYOUT_ELEMENT)); element = element->next) {
        g_autofree char *name = get_bytes(element, LAYOUT_PART, NULL);

        if (g_strcmp0(name, part) == 0)
            break;
    }
    return element;
}

char *ppw_workspace_layout(const ppw_workspace *workspace, const char *part, const char *key)
{
    xmlNode *element = find_layout(workspace, part);

    return element ? get_bytes(element, key, NULL) : NULL;
}

void ppw_workspace_set_layout(ppw_workspace *workspace, const char *part, const char *key,
                              const char *value)
{
    xmlNode *element = find_layout(workspace, part);
    g_autofree char *escaped_key = g_strconcat(key, ESCAPED_SUFFIX, NULL);

    if (value && *value) {
        if (!element) {
            element = xmlNewChild(xmlDocGetRootElement(workspace->document), NULL,
                                  BAD_CAST LAYOUT_ELEMENT, NULL);
            set_bytes(element, LAYOUT_PART, part);
        }
        set_bytes(element, key, value);
    } else if (element) {
        xmlUnsetProp(element, BAD_CAST key);
        xmlUnsetProp(element, BAD_CAST escaped_key);
    }
}

static xmlNode *next_metric(const ppw_workspace *workspace, xmlNode *after)
{
    return find_element(after ? after->next : xmlDocGetRootElement(workspace->document)->children,
                        METRIC_ELEMENT);
}

/* NOLINTBEGIN(clang-analyzer-unix.Malloc): it does not see that g_auto variables are freed. */
static char **read_metrics(const ppw_workspace *workspace, GError **error)
{
    g_auto(GStrv) metrics = g_new0(char *, PPW_WORKSPACE_MAX_METRICS + 1);
    unsigned count = 0;

    for (xmlNode *element = NULL; (element = next_metric(workspace, element));) {
        g_autofree char *name = get_bytes(element, "name", error);
        g_autofree char *formula = name ? get_bytes(element, "formula", error) : NULL;

        if (!formula)
            return NULL;
        if (count == PPW_WORKSPACE_MAX_METRICS) {
            g_set_error(error, PPW_WORKSPACE_ERROR, PPW_WORKSPACE_ERROR_TOO_LARGE,
                        "line %ld: more than the limit of %d metrics", xmlGetLineNo(element),
                        PPW_WORKSPACE_MAX_METRICS);
            return NULL;
        }
        metrics[count++] = g_strconcat(name, "=", formula, NULL);
    }
    return g_steal_pointer(&metrics);
}
/* NOLINTEND(clang-analyzer-unix.Malloc) */

char **ppw_workspace_metrics(const ppw_workspace *workspace)
{
    return read_metrics(workspace, NULL);
}

/* Takes the metric's element out of the list, so that what else it holds stays with it. */
static xmlNode *take_metric(GPtrArray *elements, const char *name)
{
    for (unsigned i = 0; i < elements->len; i++) {
        g_autofree char *known = get_bytes(elements->pdata[i], "name", NULL);

        if (g_strcmp0(known, name) == 0)
            return g_ptr_array_steal_index(elements, i);
    }
    return NULL;
}

/* NOLINTBEGIN(clang-analyzer-unix.Malloc): it does not see that g_auto variables are freed. */
void ppw_workspace_set_metrics(ppw_workspace *workspace, const char *const *metrics)
{
    xmlNode *root = xmlDocGetRootElement(workspace->document), *element;
    g_auto(GStrv) before = ppw_workspace_metrics(workspace);
    g_autoptr(GPtrArray) old = g_ptr_array_new_with_free_func((GDestroyNotify)xmlFreeNode);

    if (g_strv_equal((const char *const *)before, metrics))
        return;
    while ((element = next_metric(workspace, NULL))) {
        xmlUnlinkNode(element);
        g_ptr_array_add(old, element);
    }
    for (; *metrics; metrics++) {
        g_auto(GStrv) parts = g_strsplit(*metrics, "=", 2);

        element = take_metric(old, parts[0]);
        element = element ? xmlAddChild(root, element)
                          : xmlNewChild(root, NULL, BAD_CAST METRIC_ELEMENT, NULL);
        set_bytes(element, "name", parts[0]);
        set_bytes(element, "formula", parts[1]);
    }
    workspace->dirty = true;
}
/* NOLINTEND(clang-analyzer-unix.Malloc) */

static bool adopt_runs(ppw_revision *revision, const char *folder, GError **error)
{
    xmlNode *element, *next = revision->element->children;

    while ((element = find_element(next, PPW_RUN_ELEMENT))) {
        g_autofree char *stored = get_bytes(element, "path", error);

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
    xmlNode *stray = find_element(root->children, PPW_RUN_ELEMENT);

    if (stray) {
        g_set_error(error, PPW_WORKSPACE_ERROR, PPW_WORKSPACE_ERROR_DAMAGED,
                    "damaged workspace: line %ld: <run> outside a <revision>", xmlGetLineNo(stray));
        return false;
    }
    for (xmlNode *element = root->children; (element = find_element(element, PPW_REVISION_ELEMENT));
         element = element->next) {
        g_autofree char *name = get_bytes(element, "name", error);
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
    g_auto(GStrv) metrics = read_metrics(workspace, error);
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

        set_bytes(revision->element, "name", revision->name);
        for (unsigned j = 0; j < revision->runs->len; j++) {
            ppw_run_entry *run = revision->runs->pdata[j];
            g_autofree char *relative = ppw_path_relative(folder, run->path);

            set_bytes(run->element, "path", relative);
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
