/* The list of exporters, and the care for the file that each writes. */
#include "analyzer/views/exporters.h"

#include "analyzer/views/runs.h"
#include "format/foreign/foreign.h"
#include "format/foreign/importer.h"
#include "format/store/output.h"
#include "workspace/workspace.h"

const struct ppw_exporter *const ppw_exporters[] = {
    &ppw_chrome_exporter,      &ppw_folded_exporter,     &ppw_otf2_exporter,
    &ppw_counter_log_exporter, &ppw_metric_log_exporter, NULL,
};

const struct ppw_exporter *ppw_exporter_find(const char *name, GError **error)
{
    g_autoptr(GString) names = g_string_new(NULL);

    for (const struct ppw_exporter *const *exporter = ppw_exporters; *exporter; exporter++) {
        if (name && g_ascii_strcasecmp((*exporter)->name, name) == 0)
            return *exporter;
        g_string_append_printf(names, "%s%s", names->len ? ", " : "", (*exporter)->name);
    }
    if (name)
        ppw_view_fail(error, PPW_VIEW_ERROR_USAGE, "--as takes one of %s, not '%s'", names->str,
                      name);
    else
        ppw_view_fail(error, PPW_VIEW_ERROR_USAGE, "export needs --as, with one of %s", names->str);
    return NULL;
}

static bool check_path(const struct ppw_exporter *exporter, const ppw_reader *reader,
                       const char *path, GError **error)
{
    const struct ppw_importer *owner = path ? ppw_importer_of(path) : NULL;

    if (!path)
        return !exporter->is_folder || ppw_view_fail(error, PPW_VIEW_ERROR_USAGE,
                                                     "%s needs --output=FOLDER", exporter->title);
    if (ppw_is_same_file(path, ppw_reader_path(reader)) || (owner && owner != exporter->importer) ||
        ppw_is_run(path) || ppw_workspace_recognise(path))
        return ppw_view_fail(error, PPW_VIEW_ERROR_USAGE,
                             "the export would overwrite the measurements or workspace in %s",
                             path);
    return true;
}

bool ppw_export_run(const struct ppw_exporter *exporter, ppw_reader *reader,
                    const struct ppw_query *query, const char *path, GCancellable *cancellable,
                    char **losses, GError **error)
{
    g_autoptr(GTree) skipped = ppw_skipped_new();
    struct ppw_exporting exporting = { reader, NULL, path, skipped, cancellable, query };
    const struct ppw_records *all = ppw_reader_records_with_streams(reader);
    struct ppw_output output;
    bool done;

    *losses = NULL;
    if (!check_path(exporter, reader, path, error))
        return false;
    if (exporter->needs_trace && !ppw_reader_records(reader)->summary.has_trace &&
        !(exporter->has_streams && all->has_streams))
        return ppw_view_fail(error, PPW_VIEW_ERROR_DATA,
                             "%s holds no trace to export as %s; record with ppwrun --trace",
                             ppw_reader_path(reader), exporter->title);
    if (all->has_streams && !exporter->has_streams)
        ppw_skip(skipped, all->location_count - all->first_stream.location,
                 "an agent's streams of readings and events");
    if (exporter->is_folder) {
        done = exporter->write(&exporting, error);
    } else {
        done = ppw_output_open(&output, path, error);
        exporting.file = output.file;
        done = ppw_output_close(&output, done && exporter->write(&exporting, error), error);
    }
    if (done)
        *losses = ppw_skipped_describe(skipped);
    return done;
}
