/* What the window is about: a workspace, its open runs, and what is selected.
 * The session and the panels that listen to it last as long as the program. */
#pragma once

#include "analyzer/gui/run.h"
#include "workspace/workspace.h"

enum ppw_change {
    PPW_CHANGE_WORKSPACE = 1 << 0, /* revisions and entries seen before may be gone */
    PPW_CHANGE_SELECTION = 1 << 1,
    PPW_CHANGE_RUNS = 1 << 2, /* some have finished loading */
};

typedef void ppw_listener(void *data, unsigned changes);

struct ppw_session {
    ppw_workspace *workspace; /* has at least one revision */
    ppw_revision *revision;
    ppw_run_entry *entry;   /* the run on show; NULL only if the revision has none */
    bool revision_selected; /* the revision itself was picked, not one of its runs */

    /* The rest is the session's own. */
    bool edited;
    GHashTable *runs; /* by path */
    GArray *listeners;
    unsigned report_timer;
};

struct ppw_session *ppw_session_new(void);
void ppw_session_listen(struct ppw_session *session, ppw_listener *listener, void *data);

/* Takes the workspace. NULL starts an empty one. */
void ppw_session_replace(struct ppw_session *session, ppw_workspace *workspace);

/* Each takes what is to be selected afterwards. Without an `entry`, that is the revision itself. */
void ppw_session_select(struct ppw_session *session, ppw_revision *revision, ppw_run_entry *entry);
/* Call this right after changing the workspace. A NULL `revision` stands for the first. */
void ppw_session_edited(struct ppw_session *session, ppw_revision *revision, ppw_run_entry *entry);

/* Runs that were only named on the command line are no work to lose. */
void ppw_session_forget_edits(struct ppw_session *session);
bool ppw_session_is_unsaved(const struct ppw_session *session);
bool ppw_session_save(struct ppw_session *session, const char *path, GError **error);

/* Lent until the next change. */
struct ppw_open_run *ppw_session_run(struct ppw_session *session, const ppw_run_entry *entry);
struct ppw_open_run *ppw_session_current_run(struct ppw_session *session); /* or NULL */
/* Reads one entry's file again, or all for NULL. */
void ppw_session_reload(struct ppw_session *session, const ppw_run_entry *entry);

/* A new array of the entries of all revisions. */
GPtrArray *ppw_session_entries(const struct ppw_session *session);
