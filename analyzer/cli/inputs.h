/* Opens the runs that a command line names, in the shape that a view takes. */
#pragma once

#include "analyzer/cli/cli.h"
#include "workspace/workspace.h"

typedef struct inputs {
    struct ppw_input input;
    const char *chosen;     /* the run that was picked among several for a view of one, or NULL */
    struct ppw_query query; /* the arguments', with the workspaces' metrics */
    struct ppw_import_options import;
    GArray *revisions;
    GPtrArray *run_arrays, *readers;
    GStringChunk *strings;
} inputs;

inputs *inputs_open(const struct ppw_view *view, const struct arguments *arguments, GError **error);
void inputs_close(inputs *opened);
G_DEFINE_AUTOPTR_CLEANUP_FUNC(inputs, inputs_close)

/* The error lists the revisions that there are. */
ppw_revision *find_revision(const ppw_workspace *workspace, const char *name, GError **error);

/* Says which run of a workspace a view of one run shows. */
void note_chosen_run(const inputs *opened, struct ppw_table *table);
