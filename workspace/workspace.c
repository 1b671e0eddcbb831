/* Edits a workspace in memory. */
#include "workspace/model.h"
#include "workspace/paths.h"

GQuark ppw_workspace_error_quark(void)
{
    return g_quark_from_static_string("ppw_workspace_error");
}

static void drop_element(xmlNode *element)
{
    xmlUnlinkNode(element);
    xmlFreeNode(element);
}

static void run_free(void *data)
{
    ppw_run_entry *run = data;

    g_free(run->path);
    g_free(run->identity);
    g_free(run);
}

static void revision_free(void *data)
{
    ppw_revision *revision = data;

    g_hash_table_unref(revision->by_identity);
    g_ptr_array_unref(revision->runs);
    g_free(revision->name);
    g_free(revision);
}

ppw_workspace *ppw_workspace_adopt(xmlDoc *document)
{
    ppw_workspace *workspace = g_new0(ppw_workspace, 1);

    workspace->document = document;
    workspace->revisions = g_ptr_array_new_with_free_func(revision_free);
    workspace->by_name = g_hash_table_new(g_str_hash, g_str_equal);
    return workspace;
}

ppw_workspace *ppw_workspace_new(void)
{
    xmlDoc *document = xmlNewDoc(BAD_CAST "1.0");
    xmlNode *root = xmlNewDocNode(document, NULL, BAD_CAST PPW_ROOT_ELEMENT, NULL);

    xmlSetProp(root, BAD_CAST "version", BAD_CAST G_STRINGIFY(PPW_WORKSPACE_VERSION));
    xmlDocSetRootElement(document, root);
    return ppw_workspace_adopt(document);
}

void ppw_workspace_free(ppw_workspace *workspace)
{
    if (!workspace)
        return;
    g_hash_table_unref(workspace->by_name);
    g_ptr_array_unref(workspace->revisions);
    xmlFreeDoc(workspace->document);
    g_free(workspace->path);
    g_free(workspace->checksum);
    g_free(workspace);
}

const char *ppw_workspace_path(const ppw_workspace *workspace)
{
    return workspace->path;
}

bool ppw_workspace_is_dirty(const ppw_workspace *workspace)
{
    return workspace->dirty;
}

unsigned ppw_workspace_revision_count(const ppw_workspace *workspace)
{
    return workspace->revisions->len;
}

ppw_revision *ppw_workspace_revision(const ppw_workspace *workspace, unsigned index)
{
    g_assert(index < workspace->revisions->len);
    return workspace->revisions->pdata[index];
}

ppw_revision *ppw_workspace_find(const ppw_workspace *workspace, const char *name)
{
    return g_hash_table_lookup(workspace->by_name, name);
}

static bool check_name(const ppw_workspace *workspace, const char *name, GError **error)
{
    if (!*name)
        g_set_error(error, PPW_WORKSPACE_ERROR, PPW_WORKSPACE_ERROR_NAME,
                    "a revision needs a name");
    else if (ppw_workspace_find(workspace, name))
        g_set_error(error, PPW_WORKSPACE_ERROR, PPW_WORKSPACE_ERROR_NAME,
                    "there is already a revision named '%s'", name);
    else
        return true;
    return false;
}

static void name_revision(ppw_revision *revision, const char *name)
{
    revision->name = g_strdup(name);
    g_hash_table_insert(revision->workspace->by_name, revision->name, revision);
    revision->workspace->dirty = true;
}

ppw_revision *ppw_revision_adopt(ppw_workspace *workspace, xmlNode *element, const char *name,
                                 GError **error)
{
    if (!check_name(workspace, name, error)) {
        drop_element(element);
        return NULL;
    }
    ppw_revision *revision = g_new0(ppw_revision, 1);

    revision->workspace = workspace;
    revision->element = element;
    revision->runs = g_ptr_array_new_with_free_func(run_free);
    revision->by_identity = g_hash_table_new(g_str_hash, g_str_equal);
    name_revision(revision, name);
    g_ptr_array_add(workspace->revisions, revision);
    return revision;
}

ppw_revision *ppw_workspace_add(ppw_workspace *workspace, const char *name, GError **error)
{
    xmlNode *root = xmlDocGetRootElement(workspace->document);

    return ppw_revision_adopt(
        workspace, xmlNewChild(root, NULL, BAD_CAST PPW_REVISION_ELEMENT, NULL), name, error);
}

const char *ppw_revision_name(const ppw_revision *revision)
{
    return revision->name;
}

bool ppw_revision_rename(ppw_revision *revision, const char *name, GError **error)
{
    if (g_str_equal(revision->name, name))
        return true;
    if (!check_name(revision->workspace, name, error))
        return false;
    g_hash_table_remove(revision->workspace->by_name, revision->name);
    g_free(revision->name);
    name_revision(revision, name);
    return true;
}

void ppw_revision_remove(ppw_revision *revision)
{
    ppw_workspace *workspace = revision->workspace;

    drop_element(revision->element);
    g_hash_table_remove(workspace->by_name, revision->name);
    g_ptr_array_remove(workspace->revisions, revision);
    workspace->dirty = true;
}

unsigned ppw_revision_run_count(const ppw_revision *revision)
{
    return revision->runs->len;
}

ppw_run_entry *ppw_revision_run(const ppw_revision *revision, unsigned index)
{
    g_assert(index < revision->runs->len);
    return revision->runs->pdata[index];
}

ppw_run_entry *ppw_revision_find(const ppw_revision *revision, const char *path)
{
    g_autofree char *identity = ppw_path_resolve(path);

    return g_hash_table_lookup(revision->by_identity, identity);
}

static void place_run(ppw_run_entry *run, const char *path)
{
    char *absolute = ppw_path_absolute(path);

    g_free(run->path);
    g_free(run->identity);
    run->path = absolute;
    run->identity = ppw_path_resolve(absolute);
}

static void list_run(ppw_revision *revision, ppw_run_entry *run)
{
    run->revision = revision;
    g_ptr_array_add(revision->runs, run);
    g_hash_table_insert(revision->by_identity, run->identity, run);
    revision->workspace->dirty = true;
}

static void unlist_run(ppw_run_entry *run)
{
    ppw_revision *revision = run->revision;
    unsigned index = 0;

    g_ptr_array_find(revision->runs, run, &index);
    g_ptr_array_steal_index(revision->runs, index);
    g_hash_table_remove(revision->by_identity, run->identity);
    drop_element(run->element);
    revision->workspace->dirty = true;
}

ppw_run_entry *ppw_run_entry_adopt(ppw_revision *revision, xmlNode *element, const char *path)
{
    ppw_run_entry *run = g_new0(ppw_run_entry, 1);

    place_run(run, path);
    ppw_run_entry *twin = g_hash_table_lookup(revision->by_identity, run->identity);
    if (twin) {
        drop_element(element);
        run_free(run);
        return twin;
    }
    run->element = element;
    list_run(revision, run);
    return run;
}

ppw_run_entry *ppw_revision_add(ppw_revision *revision, const char *path)
{
    return ppw_run_entry_adopt(
        revision, xmlNewChild(revision->element, NULL, BAD_CAST PPW_RUN_ELEMENT, NULL), path);
}

const char *ppw_run_entry_path(const ppw_run_entry *run)
{
    return run->path;
}

ppw_revision *ppw_run_entry_revision(const ppw_run_entry *run)
{
    return run->revision;
}

void ppw_run_entry_remove(ppw_run_entry *run)
{
    unlist_run(run);
    run_free(run);
}

ppw_run_entry *ppw_run_entry_move(ppw_run_entry *run, ppw_revision *to)
{
    if (run->revision == to)
        return run;
    ppw_run_entry *twin = g_hash_table_lookup(to->by_identity, run->identity);
    if (twin) {
        ppw_run_entry_remove(run);
        return twin;
    }
    /* A copy brings along the namespaces that its old revision declared. */
    xmlNode *copy = xmlDocCopyNode(run->element, run->element->doc, 1);

    unlist_run(run);
    run->element = xmlAddChild(to->element, copy);
    list_run(to, run);
    return run;
}

ppw_run_entry *ppw_run_entry_relocate(ppw_run_entry *run, const char *path)
{
    ppw_revision *revision = run->revision;
    ppw_run_entry *twin = ppw_revision_find(revision, path);

    if (twin && twin != run) {
        ppw_run_entry_remove(run);
        return twin;
    }
    g_autofree char *before = g_strdup(run->path);

    g_hash_table_remove(revision->by_identity, run->identity);
    place_run(run, path);
    g_hash_table_insert(revision->by_identity, run->identity, run);
    revision->workspace->dirty |= !g_str_equal(before, run->path);
    return run;
}
