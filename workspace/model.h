/* What the workspace's own files share.
 * Each revision and run keeps its XML element, so that whatever a later version has added to it
 * follows it through renames and moves, and is saved again. */
#pragma once

#include "workspace/workspace.h"

#include <libxml/tree.h>

#define PPW_ROOT_ELEMENT "ppw-workspace"
#define PPW_REVISION_ELEMENT "revision"
#define PPW_RUN_ELEMENT "run"

struct ppw_workspace {
    xmlDoc *document;
    GPtrArray *revisions;
    GHashTable *by_name;
    char *path;
    char *checksum; /* of the file as last loaded or saved */
    bool dirty;
};

struct ppw_revision {
    ppw_workspace *workspace;
    xmlNode *element;
    char *name;
    GPtrArray *runs;
    GHashTable *by_identity;
};

struct ppw_run_entry {
    ppw_revision *revision;
    xmlNode *element;
    char *path;
    char *identity; /* the path with its links followed: the same for all names of a file */
};

/* Each takes an element or document that exists already, and otherwise acts like `new` or `add`. */
ppw_workspace *ppw_workspace_adopt(xmlDoc *document);
ppw_revision *ppw_revision_adopt(ppw_workspace *workspace, xmlNode *element, const char *name,
                                 GError **error);
ppw_run_entry *ppw_run_entry_adopt(ppw_revision *revision, xmlNode *element, const char *path);

/* Like ppw_workspace_metrics(), for a document that has not been checked yet. */
char **ppw_workspace_read_metrics(const ppw_workspace *workspace, GError **error);
