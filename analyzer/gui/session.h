/* What the window is about: a workspace, its open runs, and what is selected.
 * The session and the panels that listen to it last as long as the program. */
#pragma once

#include "analyzer/gui/run.h"
#include "analyzer/views/view.h"
#include "workspace/workspace.h"

enum ppw_change {
    PPW_CHANGE_WORKSPACE = 1 << 0, /* revisions and entries seen before may be gone */
    PPW_CHANGE_SELECTION = 1 << 1,
    PPW_CHANGE_RUNS = 1 << 2, /* some have finished loading */
    PPW_CHANGE_RANGE = 1 << 3,
    PPW_CHANGE_LAYOUT = 1 << 4, /* another workspace has brought its own */
    PPW_CHANGE_SAVING = 1 << 5, /* the last chance to put something into the layout */
    PPW_CHANGE_METRICS = 1 << 6,
};

#define PPW_LAYOUT_WINDOW "window"

typedef void ppw_listener(void *data, unsigned changes);

/* What the window does when a link is followed. */
struct ppw_links {
    void (*show_moment)(void *data, const struct ppw_moment *moment);
    void (*show_function)(void *data, const char *name);
    void (*show_source)(void *data, struct ppw_open_run *run, uint32_t file, uint32_t line);
    void *data;
};

struct ppw_session {
    ppw_workspace *workspace; /* has at least one revision */
    ppw_revision *revision;
    ppw_run_entry *entry;   /* the run on show; NULL only if the revision has none */
    bool revision_selected; /* the revision itself was picked, not one of its runs */
    /* The part of the current run's trace that the tables cover, or PPW_ALL for both. */
    int64_t from_ns, to_ns;
    struct ppw_links links;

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

/* Choosing another run sets it back to PPW_ALL. */
void ppw_session_set_range(struct ppw_session *session, int64_t from_ns, int64_t to_ns);
bool ppw_session_has_range(const struct ppw_session *session);

/* Selects the run that has this reader. Returns false if none has. */
bool ppw_session_select_reader(struct ppw_session *session, const void *reader);

/* The first two turn to the view that shows such things. A moment selects its run too. */
void ppw_session_show_moment(struct ppw_session *session, const struct ppw_moment *moment);
void ppw_session_show_function(struct ppw_session *session, const char *name);
/* In the source panel. `run` is NULL for something without a source, `line` 0 where unknown. */
void ppw_session_show_source(struct ppw_session *session, struct ppw_open_run *run, uint32_t file,
                             uint32_t line);

/* The workspace's metrics (see ppw_workspace_metrics()), and the same as options for a view. */
void ppw_session_set_metrics(struct ppw_session *session, const char *const *metrics);
void ppw_session_add_metric_words(const struct ppw_session *session, GPtrArray *words);

/* The workspace's layout (see ppw_workspace_layout()). A view's part is its name. */
char *ppw_session_layout(const struct ppw_session *session, const char *part, const char *key);
void ppw_session_set_layout(struct ppw_session *session, const char *part, const char *key,
                            const char *value);

/* Runs that were only named on the command line are no work to lose. */
void ppw_session_forget_edits(struct ppw_session *session);
bool ppw_session_is_unsaved(const struct ppw_session *session);
bool ppw_session_save(struct ppw_session *session, const char *path, GError **error);

/* Lent until the next change. */
struct ppw_open_run *ppw_session_run(struct ppw_session *session, const ppw_run_entry *entry);
struct ppw_open_run *ppw_session_current_run(struct ppw_session *session); /* or NULL */
/* Reads one entry's file again, or all for NULL. */
void ppw_session_reload(struct ppw_session *session, const ppw_run_entry *entry);

/* Takes a later state of the snapshot that goes by `earlier_path`, which views then show without
 * losing the user's place. It is let go at the next edit unless an entry has its path by then. */
void ppw_session_advance(struct ppw_session *session, const char *earlier_path,
                         struct ppw_open_run *run);

/* A new array of the entries of all revisions. */
GPtrArray *ppw_session_entries(const struct ppw_session *session);
