/* A workspace: named revisions, each with the paths of its runs, kept in a .pbw file.
 * It never opens a run, so a missing one stays like any other. See docs/formats.md. */
#pragma once

#include <glib.h>
#include <stdbool.h>

#define PPW_WORKSPACE_VERSION 1
#define PPW_WORKSPACE_MAX_BYTES (16 << 20)
#define PPW_WORKSPACE_MAX_DEPTH 64
#define PPW_WORKSPACE_MAX_METRICS 32
#define PPW_DEFAULT_REVISION "Default Revision"

#define PPW_WORKSPACE_ERROR (ppw_workspace_error_quark())
GQuark ppw_workspace_error_quark(void);

/* A failure of the file system is a G_FILE_ERROR. A message about a file starts with its path. */
enum ppw_workspace_error {
    PPW_WORKSPACE_ERROR_TRUNCATED,
    PPW_WORKSPACE_ERROR_DAMAGED,
    PPW_WORKSPACE_ERROR_FOREIGN,
    PPW_WORKSPACE_ERROR_TOO_NEW,
    PPW_WORKSPACE_ERROR_TOO_LARGE,
    PPW_WORKSPACE_ERROR_NAME, /* a revision's name is empty or taken */
};

typedef struct ppw_workspace ppw_workspace;
/* These belong to their workspace, and keep their address until they are removed. */
typedef struct ppw_revision ppw_revision;
typedef struct ppw_run_entry ppw_run_entry;

/* Has no revision and no file. */
ppw_workspace *ppw_workspace_new(void);
ppw_workspace *ppw_workspace_load(const char *path, GError **error);
void ppw_workspace_free(ppw_workspace *workspace);
G_DEFINE_AUTOPTR_CLEANUP_FUNC(ppw_workspace, ppw_workspace_free)

/* Whether the file's content makes it a workspace, whole or not. */
bool ppw_workspace_recognise(const char *path);

/* Replaces the file in one step, unless it holds something other than a workspace.
 * `path` becomes the workspace's own. */
bool ppw_workspace_save(ppw_workspace *workspace, const char *path, GError **error);

/* Hold this from load to save, so that jobs which extend one workspace at once lose nothing.
 * Returns a descriptor to close(), or -1 where the file system has no locks. */
int ppw_workspace_lock(const char *path);

const char *ppw_workspace_path(const ppw_workspace *workspace); /* absolute, or NULL */
bool ppw_workspace_is_dirty(const ppw_workspace *workspace);
/* Whether another program has rewritten the file since it was loaded or saved. */
bool ppw_workspace_changed_on_disk(const ppw_workspace *workspace);

/* The layout: what a window wants to find again, as a value for each key of each of its parts.
 * A key is a name that XML allows. Setting a value, or removing it with NULL or "", does not make
 * the workspace dirty. */
char *ppw_workspace_layout(const ppw_workspace *workspace, const char *part, const char *key);
void ppw_workspace_set_layout(ppw_workspace *workspace, const char *part, const char *key,
                              const char *value);

/* Metrics, in order, each as "NAME=FORMULA". The workspace does not judge a formula. */
char **ppw_workspace_metrics(const ppw_workspace *workspace);
void ppw_workspace_set_metrics(ppw_workspace *workspace, const char *const *metrics);

/* Revisions. A name is any bytes but NUL, not empty, and unique in its workspace. */
unsigned ppw_workspace_revision_count(const ppw_workspace *workspace);
ppw_revision *ppw_workspace_revision(const ppw_workspace *workspace, unsigned index);
ppw_revision *ppw_workspace_find(const ppw_workspace *workspace, const char *name); /* or NULL */
ppw_revision *ppw_workspace_add(ppw_workspace *workspace, const char *name, GError **error);
const char *ppw_revision_name(const ppw_revision *revision);
bool ppw_revision_rename(ppw_revision *revision, const char *name, GError **error);
void ppw_revision_remove(ppw_revision *revision);

/* Runs. A `path` is absolute or relative to the current folder, and need not exist.
 * A revision holds a path once: adding it again returns the entry that is there. */
unsigned ppw_revision_run_count(const ppw_revision *revision);
ppw_run_entry *ppw_revision_run(const ppw_revision *revision, unsigned index);
ppw_run_entry *ppw_revision_find(const ppw_revision *revision, const char *path); /* or NULL */
ppw_run_entry *ppw_revision_add(ppw_revision *revision, const char *path);
const char *ppw_run_entry_path(const ppw_run_entry *run); /* absolute */
ppw_revision *ppw_run_entry_revision(const ppw_run_entry *run);
void ppw_run_entry_remove(ppw_run_entry *run);
/* Where the revision already holds the path, these remove `run` and return the other entry. */
ppw_run_entry *ppw_run_entry_move(ppw_run_entry *run, ppw_revision *to);
ppw_run_entry *ppw_run_entry_relocate(ppw_run_entry *run, const char *path);
