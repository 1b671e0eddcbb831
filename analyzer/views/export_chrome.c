/* Exports Chrome trace JSON, with a flow for each message that the analysis of waits matches. */
#include "analyzer/sync/sync.h"
#include "analyzer/views/exporters.h"
#include "format/foreign/chrome_export.h"
#include "format/foreign/importer.h"

/* At the very end of its call, the arrow would point at the caller. */
static void add_flow(void *out, const struct ppw_dependency *dependency)
{
    if (dependency->kind == PPW_DEPENDS_MESSAGE)
        ppw_chrome_out_flow(out, dependency->cause.location, dependency->cause.time_ns,
                            dependency->waiter.location,
                            MAX(dependency->waiter.time_ns - 1, dependency->start_ns));
}

static bool write_chrome(const struct ppw_exporting *exporting, GError **error)
{
    ppw_chrome_out *out = ppw_chrome_out_begin(exporting, error);
    struct ppw_sync_scope scope = PPW_SYNC_SCOPE(exporting->reader);
    struct ppw_sync_report report = { 0 };

    if (!out)
        return false;
    scope.cancellable = exporting->cancellable;

    const struct ppw_records *program = ppw_reader_records(exporting->reader);
    bool done =
        !program->has_transfers || !program->summary.has_trace ||
        ppw_sync_sweep(&scope, &(struct ppw_sync_visitor){ add_flow, .data = out }, &report, error);

    ppw_chrome_out_end(out);
    if (report.unmatched_sends || report.unmatched_receives)
        ppw_skip(exporting->skipped, report.unmatched_sends + report.unmatched_receives,
                 "flows of messages with one end");
    return done;
}

const struct ppw_exporter ppw_chrome_exporter = {
    .name = "chrome",
    .title = "Chrome trace JSON",
    .suffix = ".json",
    .importer = &ppw_chrome_importer,
    .needs_trace = true,
    .has_streams = true,
    .write = write_chrome,
};
