/* One use of a view: the runs and query that go in, and the table that comes out.
 * It keeps its runs open, whatever happens to the workspace. Counted by reference. */
#pragma once

#include "analyzer/gui/session.h"
#include "analyzer/views/view.h"

struct ppw_result {
    const struct ppw_view *view;
    struct ppw_query query;
    char **options; /* the query as ppwprof takes it, or NULL */
    int progress;   /* in thousandths, or -1 if the view does not say; atomic */
    GPtrArray *revision_names;
    GArray *run_counts; /* of each revision */
    GPtrArray *runs;    /* of all revisions, in order */
    /* Computing sets one of these. */
    struct ppw_table *table;
    GError *error;
};

struct ppw_result *ppw_result_new(const struct ppw_view *view, const struct ppw_query *query);
/* From words such as "--by=thread". Those that are no part of a query are only kept. It has its
 * error already if the rest are wrong. */
struct ppw_result *ppw_result_new_from(const struct ppw_view *view, const GPtrArray *options);
struct ppw_result *ppw_result_ref(struct ppw_result *result);
void ppw_result_unref(struct ppw_result *result);

/* Adds a revision to the input: one of its runs, or all for NULL. */
void ppw_result_add(struct ppw_result *result, struct ppw_session *session,
                    const ppw_revision *revision, const ppw_run_entry *only);
/* Adds each revision that has runs. */
void ppw_result_add_all(struct ppw_result *result, struct ppw_session *session);
/* Adds all of another's input. */
void ppw_result_add_same(struct ppw_result *result, const struct ppw_result *other);
bool ppw_result_is_loading(const struct ppw_result *result);
/* How far its runs have loaded, in thousandths, or -1 if that is not known. */
int ppw_result_loaded(const struct ppw_result *result);
bool ppw_result_has_snapshot(const struct ppw_result *result);
/* Whether both have the same input and options. Either may be NULL. */
bool ppw_result_same_input(const struct ppw_result *a, const struct ppw_result *b);
/* The same, but a run may be another snapshot of the same recording. */
bool ppw_result_same_subject(const struct ppw_result *a, const struct ppw_result *b);
/* The run that a row's source lies in. */
struct ppw_open_run *ppw_result_source_run(const struct ppw_result *result,
                                           struct ppw_source source);

/* Its input as views take it, in one block for g_free(). No run may be loading. */
struct ppw_input *ppw_result_input(const struct ppw_result *result);
/* Runs the view on this thread, and leaves the result as it is. */
struct ppw_table *ppw_result_run(struct ppw_result *result, GCancellable *cancellable,
                                 GError **error);
/* Runs the view as a job (see job.h) and then calls `done`. No run may be loading. */
void ppw_result_compute(struct ppw_result *result, GCancellable **latest, void (*done)(void *data),
                        void *data);

/* What sets the result's `progress`, from any thread. */
struct ppw_progress ppw_result_progress(struct ppw_result *result);
