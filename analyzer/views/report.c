/* Runs the registry's views over an input, and writes each as a section of one page. */
#include "analyzer/views/report.h"

#include "analyzer/views/metrics/metrics.h"
#include "analyzer/views/report_sources.h"
#include "analyzer/views/wall.h"
#include "viz/cell_text.h"
#include "viz/write_html.h"
#include "viz/write_svg.h"

/* Each table is written as soon as it is made, so that only one is held at a time. */
struct report {
    const struct ppw_input *input;
    const struct ppw_export *export;
    const struct ppw_report_work *work;
    uint32_t views_begun;
    const struct ppw_input_run *run; /* that views of one run show */
    struct ppw_input_revision lone;  /* holds only that run */
    FILE *sections, *contents;
    const char *group; /* the last heading in the contents */
    GHashTable *told;  /* notices */
    GPtrArray *left_out;
    ppw_report_sources *sources;
    struct ppw_query query;
};

static bool has_one_run(const struct ppw_input *input)
{
    return input->revision_count == 1 && input->revisions->run_count == 1;
}

/* What the view is given. It has no revisions if the input does not suit the view. */
static struct ppw_input input_for(const struct report *report, const struct ppw_view *view)
{
    const struct ppw_input *input = report->input;
    bool applies = ppw_view_applies(view, report->run->reader);

    if (view->input == PPW_INPUT_ONE_RUN)
        return (struct ppw_input){ &report->lone, applies };
    if (view->input == PPW_INPUT_TWO_SIDES && input->revision_count >= 2)
        return (struct ppw_input){ input->revisions + input->revision_count - 2, 2 };
    return view->input == PPW_INPUT_REVISIONS && !has_one_run(input) ? *input
                                                                     : (struct ppw_input){ 0 };
}

static void begin_section(struct report *report, const char *group, const char *id,
                          const char *title)
{
    if (g_strcmp0(group, report->group))
        ppw_html_element(report->contents, "b", group);
    report->group = group;
    fprintf(report->contents, "<a href=\"#%s\">", id);
    ppw_write_markup_text(report->contents, title);
    fputs("</a>\n", report->contents);
    fprintf(report->sections, "<section id=\"%s\">\n", id);
    ppw_html_element(report->sections, "h2", title);
}

static char *describe(const struct report *report, const struct ppw_view *view,
                      const struct ppw_input *input)
{
    if (view->input == PPW_INPUT_TWO_SIDES)
        return g_strdup_printf("%s: from %s to %s", view->help, input->revisions[0].name,
                               input->revisions[1].name);
    if (view->input == PPW_INPUT_ONE_RUN && !has_one_run(report->input))
        return g_strdup_printf("%s, in %s", view->help, report->run->name);
    return g_strdup(view->help);
}

static bool is_picture(const struct ppw_view *view)
{
    return view->charts && view->charts->place == PPW_CHART_MAIN;
}

static void write_table(struct report *report, const struct ppw_view *view,
                        const struct ppw_input *input, const struct ppw_table *table)
{
    FILE *out = report->sections;
    struct ppw_order *order = ppw_order_new(table, PPW_NO_COLUMN, true, NULL);
    struct ppw_export export = *report->export;
    g_autofree char *description = describe(report, view, input);
    bool folded = is_picture(view); /* its numbers wait behind a click */

    export.table.order = order;
    export.charts = view->charts;
    begin_section(report, view->leads ? "Summary" : ppw_group_titles[view->group], view->name,
                  view->title);
    ppw_html_element(out, "p class=\"aside\"", description);
    ppw_html_notices(out, table, report->told);
    if (ppw_table_row_count(table))
        ppw_html_charts(out, table, &export);
    fputs(folded ? "<details><summary>Table</summary>\n" : "", out);
    ppw_html_table(out, table, &export.table,
                   &(struct ppw_html_links){ ppw_report_sources_anchor, report->sources });
    fputs(folded ? "</details></section>\n" : "</section>\n", out);
    ppw_order_free(order);
}

static void write_text(struct report *report, const struct ppw_view *view,
                       const struct ppw_input *input, const struct ppw_table *table)
{
    struct ppw_order *order = ppw_order_new(table, PPW_NO_COLUMN, true, NULL);
    struct ppw_write_options options = report->export->table;
    g_autofree char *description = describe(report, view, input);
    g_autoptr(GString) heading = g_string_new(NULL);

    options.order = order;
    options.told = report->told;
    options.top = view->shows & PPW_SHOWS_FACTS ? 0 : options.top;
    ppw_format_text(heading, description);
    fprintf(report->sections, "%s== %s: %s\n\n", ftell(report->sections) ? "\n" : "", view->name,
            heading->str);
    ppw_write_text(report->sections, table, &options);
    ppw_order_free(order);
}

static void leave_out(const struct report *report, const struct ppw_view *view, const char *reason)
{
    if (reason)
        g_ptr_array_add(report->left_out, g_strdup_printf("%s: %s", view->title, reason));
}

/* A view that the runs cannot feed is only named. A damaged file ends the report. */
static bool add_view(struct report *report, const struct ppw_view *view, GError **error)
{
    double nth = report->views_begun++;
    struct ppw_progress progress =
        ppw_progress_part(report->work->progress, nth / ppw_view_count, (nth + 1) / ppw_view_count);
    struct ppw_input input = input_for(report, view);
    g_autoptr(GError) failure = NULL;

    ppw_progress_report(&progress, 0);
    if (report->work->as_text && is_picture(view))
        return true;
    if (!input.revision_count) {
        leave_out(report, view, view->needs);
        return true;
    }
    if (view->replays && !ppw_may_replay(&report->query, ppw_run_records(report->run))) {
        g_autofree char *reason = g_strdup_printf(
            "The trace is long. Use ppwprof %s, or ppwprof report --max-events=0.", view->name);

        leave_out(report, view, reason);
        return true;
    }
    struct ppw_table *table =
        ppw_view_run(view, &input, &report->query, report->work->cancellable, &progress, &failure);

    if (failure && failure->domain != PPW_VIEW_ERROR) {
        g_propagate_error(error, g_steal_pointer(&failure));
        return false;
    }
    if (failure)
        leave_out(report, view, failure->message);
    else if (report->work->as_text)
        write_text(report, view, &input, table);
    else
        write_table(report, view, &input, table);
    ppw_table_free(table);
    return true;
}

/* Leading views first. Then, as a workspace is about its revisions, the views of those. */
static int rank_of(const struct ppw_view *view)
{
    return view->leads ? -2 : view->group == PPW_GROUP_REVISIONS ? -1 : (int)view->group;
}

static bool add_views(struct report *report, GError **error)
{
    for (int rank = -2; rank < PPW_GROUP_COUNT; rank++)
        for (const struct ppw_view *view = ppw_views; view < ppw_views + ppw_view_count; view++)
            if (rank_of(view) == rank && !view->lists && !add_view(report, view, error))
                return false;
    return true;
}

static bool add_appendix(struct report *report, GError **error)
{
    if (ppw_report_has_sources(report->sources)) {
        begin_section(report, "Appendix", "appendix-sources", "Sources");
        ppw_html_element(report->sections, "p class=\"aside\"",
                         "The files as they were compiled, with the sampled time of each line");
        if (!ppw_report_sources_write(report->sources, report->input, report->sections, error))
            return false;
        fputs("</section>\n", report->sections);
    }
    if (report->left_out->len) {
        begin_section(report, "Appendix", "appendix-left-out", "Not Shown");
        for (unsigned i = 0; i < report->left_out->len; i++)
            ppw_html_element(report->sections, "p class=\"aside\"", report->left_out->pdata[i]);
        fputs("</section>\n", report->sections);
    }
    return true;
}

static void write_fact(FILE *out, const char *title, struct ppw_cell cell)
{
    g_autoptr(GString) text = g_string_new("");

    if (cell.type == PPW_TYPE_NULL)
        return;
    ppw_format_cell(text, &cell);
    fputs("<div>", out);
    ppw_html_element(out, "dt", title);
    ppw_html_element(out, "dd", text->str);
    fputs("</div>\n", out);
}

static void write_summary(const struct report *report)
{
    const struct ppw_records *records = ppw_run_records(report->run);
    const char *program = ppw_reader_fact(report->run->reader, "program");
    FILE *out = report->sections;

    fputs("<section><dl class=\"facts\">\n", out);
    write_fact(out, "Program", ppw_text(program ? ppw_path_tail(program, 1) : NULL));
    if (!has_one_run(report->input)) {
        write_fact(out, "Revision", ppw_text(report->lone.name));
        write_fact(out, "Largest run", ppw_text(report->run->name));
    }
    write_fact(out, "Run time", ppw_wall_cell(records->summary.wall_ns));
    write_fact(out, "Nodes", ppw_count(records->summary.nodes));
    write_fact(out, "Events", ppw_count(records->summary.events));
    write_fact(out, "Trace", ppw_flag(records->summary.has_trace));
    write_fact(out, "Complete", ppw_flag(records->summary.complete));
    fputs("</dl>\n", out);
    for (uint32_t i = 0; i < records->notice_count; i++)
        if (g_hash_table_add(report->told, g_strdup(records->notices[i].text)))
            ppw_html_element(out, "p class=\"notice\"", records->notices[i].text);
    fputs("</section>\n", out);
}

static bool write_page(FILE *out, struct report *report, GError **error)
{
    char *sections = NULL, *contents = NULL;
    size_t sections_size, contents_size;

    report->sections = open_memstream(&sections, &sections_size);
    report->contents = open_memstream(&contents, &contents_size);
    write_summary(report);

    bool done = add_views(report, error) && add_appendix(report, error);

    fclose(report->sections);
    fclose(report->contents);
    if (done) {
        ppw_html_begin(out, report->export);
        fprintf(out, "<nav aria-label=\"Contents\">\n%s</nav>\n<main>\n", contents);
        fwrite(sections, 1, sections_size, out);
        fputs("</main>\n", out);
        ppw_html_end(out);
    }
    free(sections);
    free(contents);
    return done;
}

static bool write_plainly(FILE *out, struct report *report, GError **error)
{
    g_autoptr(GString) text = g_string_new(NULL);

    report->sections = out;
    if (!add_views(report, error))
        return false;
    for (unsigned i = 0; i < report->left_out->len; i++) {
        g_string_assign(text, i ? "" : "\n== Not shown\n\n");
        ppw_format_text(text, report->left_out->pdata[i]);
        fprintf(out, "%s\n", text->str);
    }
    return true;
}

bool ppw_write_report(FILE *out, const struct ppw_input *input, const struct ppw_query *query,
                      const struct ppw_export *export, const struct ppw_report_work *work,
                      GError **error)
{
    g_autoptr(GHashTable) told = g_hash_table_new_full(g_str_hash, g_str_equal, g_free, NULL);
    g_autoptr(GPtrArray) left_out = g_ptr_array_new_with_free_func(g_free);
    g_autoptr(ppw_report_sources) sources = ppw_report_sources_new();
    struct report report = { input,
                             export,
                             work,
                             .told = told,
                             .left_out = left_out,
                             .sources = sources,
                             .query = PPW_QUERY_INIT };

    if (!ppw_metrics_make_optional(query, &report.query.optional_metrics, error) ||
        !ppw_choose_run(input, export->title, &report.lone, error))
        return false;
    report.query.max_events = work->max_events;
    report.run = report.lone.runs;
    return work->as_text ? write_plainly(out, &report, error) : write_page(out, &report, error);
}
