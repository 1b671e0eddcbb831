/* From a view's job to a sweep, and from what that could not match to notices. */
#include "analyzer/views/traced.h"

#include "analyzer/views/runs.h"
#include "analyzer/views/window.h"
#include "format/store/imported.h"
#include "viz/cell_text.h"

#include <inttypes.h>

bool ppw_has_trace(const struct ppw_records *records)
{
    return records->summary.has_trace;
}

static bool has_fact(const struct ppw_records *records, const char *key)
{
    for (uint32_t i = 0; i < records->fact_count; i++)
        if (g_str_equal(records->facts[i].key, key))
            return true;
    return false;
}

bool ppw_tells_waits(const struct ppw_records *records)
{
    return !has_fact(records, PPW_FACT_SAMPLED) && !has_fact(records, PPW_FACT_WAITS_UNKNOWN);
}

bool ppw_has_tied_trace(const struct ppw_records *records)
{
    return records->summary.has_trace && !has_fact(records, PPW_FACT_SAMPLED) &&
           (records->location_count == 1 || ppw_tells_waits(records));
}

bool ppw_has_parallel_trace(const struct ppw_records *records)
{
    return ppw_has_tied_trace(records) && records->location_count > 1;
}

bool ppw_notice_unknown_waits(struct ppw_table *table, const struct ppw_records *records,
                              const char *consequence)
{
    if (ppw_tells_waits(records))
        return false;
    ppw_table_add_notice(table, "waits_unknown",
                         "The imported file does not tell waiting or communication from work, "
                         "so %s.",
                         consequence);
    return true;
}

bool ppw_nodes_have_threads(const struct ppw_records *records)
{
    for (uint32_t i = 0; records->process_count > 1 && i < records->location_count; i++)
        if (records->locations[i].thread && records->locations[i].working)
            return true;
    return false;
}

bool ppw_job_scope(const struct ppw_view_job *job, struct ppw_sync_scope *scope, GError **error)
{
    const struct ppw_query *query = job->query;

    *scope = (struct ppw_sync_scope)PPW_SYNC_SCOPE(ppw_job_reader(job));
    scope->cancellable = job->cancellable;
    scope->progress = job->progress;
    if (query->from_ns > 0)
        scope->from_ns = query->from_ns;
    if (query->to_ns != PPW_ALL)
        scope->to_ns = query->to_ns;
    if (!ppw_has_trace(ppw_job_records(job)))
        return ppw_view_fail(error, PPW_VIEW_ERROR_DATA,
                             "%s has no trace, which %s needs; record it with ppwrun --trace",
                             job->input->revisions->runs->name, ppw_table_name(job->table));
    return !ppw_query_has_window(query) ||
           ppw_check_window(job, MAX(scope->from_ns, 0), scope->to_ns, error);
}

static const char *duration(GString *text, int64_t ns)
{
    g_string_truncate(text, 0);
    ppw_format_duration(text, ns);
    return text->str;
}

static void add_notices_of_gaps(struct ppw_table *table, const struct ppw_sync_report *report)
{
    g_autoptr(GString) first = g_string_new(NULL);
    g_autoptr(GString) second = g_string_new(NULL);

    if (report->broken_nodes || report->left_out)
        ppw_table_add_notice(table, "sync_left_out",
                             "The trace lacks events from %s on, so some calls cannot be matched: "
                             "%" PRId64 " of them, which took %s. Their waits are left out, and a "
                             "critical path takes them for work.",
                             duration(first, report->first_break_ns), report->left_out,
                             duration(second, report->left_out_ns));
    if (report->unresolved)
        ppw_table_add_notice(table, "unknown_causes",
                             "Calls that never returned, or whose partners are not in the trace: "
                             "%" PRId64 ", which took %s. Their waits are left out. The view "
                             "last-calls shows where each thread stopped.",
                             report->unresolved, duration(first, report->unresolved_ns));
    if (report->has_pauses)
        ppw_table_add_notice(table, "paused",
                             "Recording was paused. If that hid one end of a message or rooted "
                             "collective and not the other, later ones are paired wrongly.");
    if (report->polled_ns)
        ppw_table_add_notice(table, "polling",
                             "Loops that both poll and work, or are too short for samples to tell, "
                             "took %s. That counts as work, though some of it may be waiting.",
                             duration(first, report->polled_ns));
}

void ppw_add_sync_notices(struct ppw_table *table, const struct ppw_sync_report *report)
{
    g_autoptr(GString) skew = g_string_new(NULL);

    add_notices_of_gaps(table, report);
    if (report->unmatched_sends || report->unmatched_receives)
        ppw_table_add_notice(table, "unmatched_messages",
                             "Sends that nothing received: %" PRId64
                             ". Finished receives that nothing sent: "
                             "%" PRId64 ". The view waits lists them.",
                             report->unmatched_sends, report->unmatched_receives);
    if (report->skewed)
        ppw_table_add_notice(
            table, "skewed_messages",
            "Messages that seem to arrive before they were sent: %" PRId64 ", by "
            "up to %s. Clocks disagree, or a send is missing. Their waits are left "
            "out, and others may be wrong by as much.",
            report->skewed, duration(skew, report->worst_skew_ns));
    if (report->out_of_turn)
        ppw_table_add_notice(table, "receives_out_of_turn",
                             "Receives that ended long after later ones with the same source and "
                             "tag, or on another thread: %" PRId64 ". Those between may each be "
                             "paired with the message before their own.",
                             report->out_of_turn);
}
