/* What writes a run in another tool's format. Each has a row in analyzer/views/exporters.c. */
#pragma once

#include "format/store/reader.h"

#include <gio/gio.h>
#include <stdio.h>

struct ppw_query;

struct ppw_exporting {
    ppw_reader *reader;
    /* The caller checks it for errors, and keeps it only if all is written. NULL for a folder. */
    FILE *file;
    const char *path;              /* as the user gave it; NULL for standard output */
    GTree *skipped;                /* for ppw_skip(): what the format cannot hold */
    GCancellable *cancellable;     /* or NULL */
    const struct ppw_query *query; /* for exporters that live among the views */
};

struct ppw_exporter {
    const char *name;   /* for --as */
    const char *title;  /* "Chrome trace JSON" */
    const char *suffix; /* for a suggested name: ".json" */
    /* The importer that reads what it writes. Only such a file may be replaced. */
    const struct ppw_importer *importer;
    bool needs_trace;
    bool has_streams; /* it writes an agent's readings, which then serve for a trace */
    bool is_folder;   /* it makes `path` itself, whole or not at all */
    unsigned options; /* of enum ppw_option */
    bool (*write)(const struct ppw_exporting *exporting, GError **error);
};

extern const struct ppw_exporter ppw_otf2_exporter;
