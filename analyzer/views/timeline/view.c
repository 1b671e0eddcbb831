/* The timeline view: one mosaic gives both the table and the picture. */
#include "analyzer/views/runs.h"
#include "analyzer/views/timeline/views.h"
#include "analyzer/views/traced.h"
#include "viz/chart_parts.h"

#include <math.h>

#define WIDTH 1200
#define HEIGHT 640
#define HEADING_PX 30
#define CAVEAT_PX 40
#define LISTED_CALLS 100000
/* Without --exact. These do not depend on the machine, so neither does the result. */
#define WORK_NS 400000000
#define LEAST_GRAINS 64 /* in the window, whatever that takes */
#define SWEPT_EVENTS 2000000

struct attachment {
    struct ppw_timeline *timeline;
    struct ppw_mosaic *mosaic;
    struct ppw_stretch window;
    bool is_exact;
    unsigned layers;
    bool *matches;
};

static void free_attachment(void *data)
{
    struct attachment *attachment = data;

    ppw_mosaic_free(attachment->mosaic);
    ppw_timeline_close(attachment->timeline);
    g_free(attachment->matches);
    g_free(attachment);
}

static struct ppw_sight sight_of(const struct attachment *attachment, double width, double height)
{
    return (struct ppw_sight){ .width = width,
                               .height = height - CAVEAT_PX,
                               .top = HEADING_PX,
                               .density = 1,
                               .from_ns = (double)attachment->window.from_ns,
                               .to_ns = (double)attachment->window.to_ns };
}

static struct ppw_mosaic *make_mosaic(const struct attachment *attachment,
                                      struct ppw_mosaic_plan plan, GCancellable *cancellable,
                                      GError **error)
{
    plan.overhang_ns = ppw_plan_window(&plan).to_ns - attachment->window.to_ns;
    if (!attachment->is_exact)
        plan.grain_ns = ppw_mosaic_afford(attachment->timeline, &plan, WORK_NS,
                                          plan.column_ns * plan.columns / LEAST_GRAINS);
    return ppw_mosaic_new(attachment->timeline, &plan, cancellable, error);
}

char *ppw_mosaic_caveat(const struct ppw_mosaic *mosaic)
{
    g_autofree char *shortest = ppw_duration_text(2 * mosaic->plan.grain_ns);

    if (mosaic->plan.grain_ns == 0)
        return NULL;
    return g_strdup_printf("Only a selection of the calls shorter than %s is shown.", shortest);
}

char *ppw_ties_caveat(const struct ppw_ties *ties, unsigned layers)
{
    if (!(layers & PPW_LAYER_MESSAGES) || ties->message_count == ppw_picture_arrows(ties))
        return NULL;
    return g_strdup_printf("Of %" G_GINT64_FORMAT " messages, the %u most waited for are drawn.",
                           ties->message_count, ppw_picture_arrows(ties));
}

/* NULL, without an error, for a run that has none or is too long. */
static struct ppw_ties *make_ties(const struct attachment *attachment, GString *caveats,
                                  GError **error)
{
    const struct ppw_timeline *timeline = attachment->timeline;
    struct ppw_sync_scope scope = PPW_SYNC_SCOPE(timeline->reader);

    if (!(attachment->layers & PPW_TIE_LAYERS) || !ppw_timeline_has_ties(timeline))
        return NULL;
    if (!attachment->is_exact && ppw_detail_event_count(timeline->detail) > SWEPT_EVENTS) {
        g_string_append(caveats, "Messages, waits and the critical path of a trace this long need "
                                 "--exact. ");
        return NULL;
    }
    scope.from_ns = attachment->window.from_ns;
    scope.to_ns = attachment->window.to_ns;

    bool has_path = attachment->layers & PPW_LAYER_PATH;
    g_autoptr(GArray) path = has_path ? ppw_ties_path(&scope, error) : NULL;

    return path || !has_path ? ppw_ties_new(timeline, &scope, path, true, error) : NULL;
}

static void add_caveat(GString *caveats, char *sentence)
{
    if (sentence)
        g_string_append_printf(caveats, "%s ", sentence);
    g_free(sentence);
}

static void lay_out(ppw_scene *scene, const struct ppw_chart *chart,
                    const struct ppw_chart_frame *frame)
{
    const struct attachment *attachment = ppw_table_attachment(frame->table);
    const struct ppw_timeline *timeline = attachment->timeline;
    struct ppw_picture picture = {
        .timeline = timeline,
        .sight = sight_of(attachment, frame->width, frame->height),
        .layers = attachment->layers | PPW_LAYER_TOOLTIPS | PPW_LAYER_CALL_TOOLTIPS,
        .matches = attachment->matches,
        .chosen = PPW_NO_CALL,
    };
    struct ppw_layout layout = ppw_timeline_layout(timeline, &picture.sight);
    const struct ppw_mosaic *mosaic = attachment->mosaic;
    struct ppw_mosaic *resized = NULL, *banded = NULL;
    struct ppw_ties *ties = NULL;
    g_autoptr(GString) caveats = g_string_new(NULL);
    g_autoptr(GError) error = NULL;

    if (layout.plan.column_ns != mosaic->plan.column_ns || layout.plan.rows != mosaic->plan.rows)
        mosaic = resized = make_mosaic(attachment, layout.plan, NULL, &error);
    if (mosaic && layout.band > 1)
        mosaic = banded = ppw_mosaic_band(timeline, mosaic, layout.band);
    if (mosaic)
        picture.ties = ties = make_ties(attachment, caveats, &error);
    ppw_chart_add_title(scene, chart, frame->table);
    if (mosaic && !error) {
        /* The table's notice speaks for the mosaic that it was made from. */
        add_caveat(caveats, resized ? ppw_mosaic_caveat(resized) : NULL);
        add_caveat(caveats, ties ? ppw_ties_caveat(ties, picture.layers) : NULL);
        picture.mosaics[0] = mosaic;
        picture.sight.deepest = MAX(mosaic->deepest, 1);
        ppw_picture_draw(scene, &picture);
        layout = ppw_timeline_layout(timeline, &picture.sight);

        double bottom = layout.legend_y + PPW_CHART_MARGIN;

        if (caveats->len)
            bottom = ppw_chart_add_note(scene, bottom, g_strchomp(caveats->str));
        ppw_scene_set_size(scene, (struct ppw_point){ frame->width, ceil(bottom) + 4 });
    } else if (error) {
        ppw_chart_add_message(scene, error->message);
    }
    ppw_ties_free(ties);
    ppw_mosaic_free(resized);
    ppw_mosaic_free(banded);
}

const struct ppw_chart ppw_timeline_charts[] = {
    { "timeline", "Timeline", lay_out, .place = PPW_CHART_MAIN, .width = WIDTH, .height = HEIGHT },
    { 0 },
};

bool ppw_fill_timeline(const struct ppw_view_job *job, GError **error)
{
    struct ppw_sync_scope scope;
    g_autoptr(GArray) locations =
        ppw_job_scope(job, &scope, error) ? ppw_job_select_locations(job, error) : NULL;
    struct ppw_timeline *timeline =
        locations ? ppw_timeline_open(scope.reader, locations, error) : NULL;

    if (!timeline)
        return false;

    struct attachment *attachment = g_new(struct attachment, 1);
    int64_t from_ns = MAX(scope.from_ns, timeline->span.from_ns);

    *attachment = (struct attachment){
        .timeline = timeline,
        .window = { from_ns, MAX(MIN(scope.to_ns, timeline->span.to_ns), from_ns + 1) },
        .is_exact = job->query->exact,
        .layers = job->query->layers ? job->query->layers : PPW_USUAL_LAYERS,
        .matches =
            job->query->highlight ? ppw_timeline_match(timeline, job->query->highlight) : NULL,
    };
    ppw_table_attach(job->table, attachment, free_attachment);

    struct ppw_sight sight = sight_of(attachment, WIDTH, HEIGHT);
    struct ppw_mosaic_plan plan = ppw_timeline_layout(timeline, &sight).plan;

    plan.call_limit = LISTED_CALLS;
    if (!(attachment->mosaic = make_mosaic(attachment, plan, job->cancellable, error)))
        return false;

    g_autofree char *caveat = ppw_mosaic_caveat(attachment->mosaic);

    if (caveat)
        ppw_table_add_notice(job->table, "timeline_sampled",
                             "%s Use --exact or a narrower window to read every event.", caveat);
    ppw_timeline_tabulate(timeline, attachment->mosaic, job->table);
    return true;
}
