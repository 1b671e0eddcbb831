/* One mosaic is in the making at a time, and one set of ties. A quick mosaic is always finished, or
 * a long drag would never see one; finer ones are abandoned as soon as the view moves. */
#include "analyzer/gui/timeline_loader.h"

#include "analyzer/gui/job.h"
#include "analyzer/views/timeline/views.h"

#define QUICK_WORK_NS INT64_C(80000000)
#define WORK_FACTOR 8 /* from one pass to the next */
#define LEAST_GRAINS 32
#define OVERVIEW_COLUMNS 1024
#define SWEPT_EVENTS 30000000

/* What jobs use. It lasts until the last of them has ended. */
struct shared {
    struct ppw_open_run *run;
    struct ppw_timeline *timeline;
    ppw_sync_index *index;
    GArray *path;
};

struct ppw_loader {
    struct shared *shared;
    void (*changed)(void *data);
    void *data;
    GError *error, *ties_error;

    struct ppw_layout wanted;
    struct ppw_stretch window;
    unsigned layers;
    bool is_wanted;

    struct ppw_mosaic *whole, *shares, *earlier, *latest;
    int64_t whole_work_ns, latest_work_ns; /* that their last passes were allowed */
    uint32_t deepest;
    struct ppw_ties *ties;
    bool are_ties_swept;

    GCancellable *mosaic_job, *index_job, *ties_job, *search_job;
    bool is_refining;
    struct ppw_stretch sweeping;
};

struct job {
    ppw_loader *loader; /* for the main thread only, and only if the job was not cancelled */
    struct shared *shared;
    GError *error;

    struct ppw_timeline *timeline;
    struct ppw_mosaic_plan plan;
    int64_t work_ns;
    uint32_t band; /* 0 for the overview */
    struct ppw_mosaic *mosaic, *shares;

    struct ppw_stretch window;
    bool sweeps;
    ppw_sync_index *index;
    GArray *path;
    struct ppw_ties *ties;

    bool *matches, backwards;
    struct ppw_call_place call;
    void (*found)(void *data, const struct ppw_call_place *call);
};

static void clear_shared(void *data)
{
    struct shared *shared = data;

    g_clear_pointer(&shared->path, g_array_unref);
    g_clear_pointer(&shared->index, ppw_sync_index_free);
    ppw_timeline_close(shared->timeline);
    ppw_open_run_unref(shared->run);
}

static void free_job(void *data)
{
    struct job *job = data;

    g_clear_error(&job->error);
    ppw_timeline_close(job->timeline);
    ppw_mosaic_free(job->mosaic);
    ppw_mosaic_free(job->shares);
    g_clear_pointer(&job->index, ppw_sync_index_free);
    g_clear_pointer(&job->path, g_array_unref);
    ppw_ties_free(job->ties);
    g_free(job->matches);
    g_rc_box_release_full(job->shared, clear_shared);
    g_free(job);
}

static void start(ppw_loader *loader, GCancellable **slot, const struct ppw_job_kind *kind,
                  struct job job)
{
    job.loader = loader;
    job.shared = g_rc_box_acquire(loader->shared);
    ppw_job_start(slot, kind, g_memdup2(&job, sizeof job));
}

static void go_on(ppw_loader *loader);

static void finish(struct job *job, GCancellable **slot, GError **error)
{
    g_clear_object(slot);
    if (job->error && !*error)
        *error = g_steal_pointer(&job->error);
    go_on(job->loader);
    job->loader->changed(job->loader->data);
}

static void open_timeline(void *data, G_GNUC_UNUSED GCancellable *cancellable)
{
    struct job *job = data;

    job->timeline = ppw_timeline_open(job->shared->run->reader, NULL, &job->error);
}

static void take_timeline(void *data)
{
    struct job *job = data;

    job->shared->timeline = g_steal_pointer(&job->timeline);
    finish(job, &job->loader->mosaic_job, &job->loader->error);
}

static void make_mosaic(void *data, GCancellable *cancellable)
{
    struct job *job = data;
    const struct ppw_timeline *timeline = job->shared->timeline;
    struct ppw_mosaic_plan plan = job->plan;

    plan.grain_ns = ppw_mosaic_afford(timeline, &plan, job->work_ns,
                                      job->band ? plan.column_ns * plan.columns / LEAST_GRAINS
                                                : PPW_MAX_TIME_NS);

    struct ppw_mosaic *mosaic = ppw_mosaic_new(timeline, &plan, cancellable, &job->error);

    if (mosaic && job->band == 0)
        job->shares = ppw_mosaic_shares(timeline, mosaic, PPW_OVERVIEW_LEVELS);
    job->mosaic = mosaic && job->band > 1 ? ppw_mosaic_band(timeline, mosaic, job->band) : mosaic;
    if (job->mosaic != mosaic)
        ppw_mosaic_free(mosaic);
}

static void replace_mosaic(struct ppw_mosaic **kept, struct ppw_mosaic **made)
{
    ppw_mosaic_free(*kept);
    *kept = g_steal_pointer(made);
}

static void take_mosaic(void *data)
{
    struct job *job = data;
    ppw_loader *loader = job->loader;

    loader->deepest = MAX(loader->deepest, job->mosaic ? MAX(job->mosaic->deepest, 1) : 0);
    if (job->band == 0) {
        replace_mosaic(&loader->whole, &job->mosaic);
        replace_mosaic(&loader->shares, &job->shares);
        loader->whole_work_ns = job->work_ns;
    } else {
        if (!loader->is_refining)
            replace_mosaic(&loader->earlier, &loader->latest);
        replace_mosaic(&loader->latest, &job->mosaic);
        loader->latest_work_ns = job->work_ns;
    }
    finish(job, &loader->mosaic_job, &loader->error);
}

static bool has_wanted_mosaic(const ppw_loader *loader)
{
    const struct ppw_mosaic_plan *wanted = &loader->wanted.plan;
    const struct ppw_mosaic_plan *made = loader->latest ? &loader->latest->plan : NULL;

    return made && made->column_ns == wanted->column_ns && made->rows == wanted->rows &&
           loader->latest->band == loader->wanted.band && made->first_lane == wanted->first_lane &&
           made->lane_count == wanted->lane_count && made->from_ns <= loader->window.from_ns &&
           ppw_plan_window(made).to_ns >= loader->window.to_ns;
}

/* A little more on either side lets a short pan do without a new mosaic. */
static struct ppw_mosaic_plan with_margins(const ppw_loader *loader)
{
    struct ppw_stretch span = loader->shared->timeline->span;
    struct ppw_mosaic_plan plan = loader->wanted.plan;
    int64_t before = CLAMP((plan.from_ns - span.from_ns) / plan.column_ns + 1, 0, plan.columns / 4);
    int64_t after =
        CLAMP((span.to_ns - loader->window.to_ns) / plan.column_ns + 1, 0, plan.columns / 4);

    plan.from_ns -= before * plan.column_ns;
    plan.columns += before + after + 1;
    return plan;
}

static void start_mosaic(ppw_loader *loader)
{
    static const struct ppw_job_kind kind = { make_mosaic, take_mosaic, free_job };
    const struct ppw_timeline *timeline = loader->shared->timeline;
    int64_t column_ns = (timeline->span.to_ns - timeline->span.from_ns - 1) / OVERVIEW_COLUMNS + 1;
    struct job overview = {
        .plan = { timeline->span.from_ns, column_ns, OVERVIEW_COLUMNS, 0, timeline->lane_count,
                  .rows = 1 },
        .work_ns = loader->whole ? loader->whole_work_ns * WORK_FACTOR : QUICK_WORK_NS,
    };
    bool is_rough = loader->latest && loader->latest->plan.grain_ns > 0;

    loader->is_refining = has_wanted_mosaic(loader) && loader->whole;
    if (!has_wanted_mosaic(loader))
        start(loader, &loader->mosaic_job, &kind,
              (struct job){ .plan = with_margins(loader),
                            .work_ns = QUICK_WORK_NS,
                            .band = loader->wanted.band });
    else if (!loader->whole ||
             (loader->whole->plan.grain_ns > column_ns &&
              loader->latest->plan.grain_ns < column_ns &&
              (!is_rough || loader->latest->plan.grain_ns <= loader->latest->plan.column_ns)))
        start(loader, &loader->mosaic_job, &kind, overview);
    else if (is_rough)
        start(loader, &loader->mosaic_job, &kind,
              (struct job){ .plan = loader->latest->plan,
                            .band = loader->latest->band,
                            .work_ns = loader->latest_work_ns * WORK_FACTOR });
}

static struct ppw_sync_scope scope_of(const struct job *job, GCancellable *cancellable)
{
    struct ppw_sync_scope scope = PPW_SYNC_SCOPE(job->shared->run->reader);

    scope.cancellable = cancellable;
    return scope;
}

static void make_index(void *data, GCancellable *cancellable)
{
    struct job *job = data;
    struct ppw_sync_scope scope = scope_of(job, cancellable);

    if ((scope.index = job->index = ppw_sync_index_new(&scope, &job->error)))
        job->path = ppw_ties_path(&scope, &job->error);
}

static void take_index(void *data)
{
    struct job *job = data;

    job->shared->index = g_steal_pointer(&job->index);
    job->shared->path = g_steal_pointer(&job->path);
    finish(job, &job->loader->index_job, &job->loader->ties_error);
}

static void make_ties(void *data, GCancellable *cancellable)
{
    struct job *job = data;
    const struct ppw_timeline *timeline = job->shared->timeline;
    struct ppw_sync_scope scope = scope_of(job, cancellable);

    scope.index = job->shared->index;
    scope.from_ns = job->window.from_ns;
    scope.to_ns = job->window.to_ns;
    job->sweeps = ppw_timeline_effort(timeline, 0, timeline->lane_count, job->window, 0).events <=
                  SWEPT_EVENTS;
    job->ties = ppw_ties_new(timeline, &scope, job->shared->path, job->sweeps, &job->error);
}

static void take_ties(void *data)
{
    struct job *job = data;

    ppw_ties_free(job->loader->ties);
    job->loader->ties = g_steal_pointer(&job->ties);
    job->loader->are_ties_swept = job->sweeps;
    finish(job, &job->loader->ties_job, &job->loader->ties_error);
}

static bool are_equal(struct ppw_stretch a, struct ppw_stretch b)
{
    return a.from_ns == b.from_ns && a.to_ns == b.to_ns;
}

static bool wants_ties(const ppw_loader *loader)
{
    return loader->layers & PPW_TIE_LAYERS && ppw_timeline_has_ties(loader->shared->timeline);
}

static void start_ties(ppw_loader *loader)
{
    static const struct ppw_job_kind index = { make_index, take_index, free_job };
    static const struct ppw_job_kind ties = { make_ties, take_ties, free_job };

    if (!loader->shared->path) {
        start(loader, &loader->index_job, &index, (struct job){ 0 });
    } else if (!loader->ties || !are_equal(loader->ties->window, loader->window)) {
        loader->sweeping = loader->window;
        start(loader, &loader->ties_job, &ties, (struct job){ .window = loader->window });
    }
}

static void go_on(ppw_loader *loader)
{
    if (!loader->is_wanted || loader->error)
        return;
    if (loader->is_refining && !has_wanted_mosaic(loader))
        ppw_job_cancel(&loader->mosaic_job);
    if (!loader->mosaic_job)
        start_mosaic(loader);
    if (!wants_ties(loader) || !are_equal(loader->sweeping, loader->window))
        ppw_job_cancel(&loader->ties_job);
    if (!wants_ties(loader))
        ppw_job_cancel(&loader->index_job);
    else if (has_wanted_mosaic(loader) && !loader->ties_error && !loader->index_job &&
             !loader->ties_job)
        start_ties(loader);
}

ppw_loader *ppw_loader_new(struct ppw_open_run *run, void (*changed)(void *data), void *data)
{
    static const struct ppw_job_kind kind = { open_timeline, take_timeline, free_job };
    ppw_loader *loader = g_new(ppw_loader, 1);

    *loader = (ppw_loader){ g_rc_box_new0(struct shared), changed, .data = data };
    loader->shared->run = ppw_open_run_ref(run);
    start(loader, &loader->mosaic_job, &kind, (struct job){ 0 });
    return loader;
}

void ppw_loader_redirect(ppw_loader *loader, void (*changed)(void *data))
{
    loader->changed = changed;
}

void ppw_loader_rest(ppw_loader *loader)
{
    loader->is_wanted = false;
    if (loader->shared->timeline)
        ppw_job_cancel(&loader->mosaic_job);
    ppw_job_cancel(&loader->index_job);
    ppw_job_cancel(&loader->ties_job);
    ppw_job_cancel(&loader->search_job);
}

void ppw_loader_free(ppw_loader *loader)
{
    if (!loader)
        return;
    ppw_loader_rest(loader);
    ppw_job_cancel(&loader->mosaic_job);
    ppw_mosaic_free(loader->whole);
    ppw_mosaic_free(loader->shares);
    ppw_mosaic_free(loader->earlier);
    ppw_mosaic_free(loader->latest);
    ppw_ties_free(loader->ties);
    g_clear_error(&loader->error);
    g_clear_error(&loader->ties_error);
    g_rc_box_release_full(loader->shared, clear_shared);
    g_free(loader);
}

/* NULL while it opens, and after an error. */
static const struct ppw_timeline *loaded_timeline(const ppw_loader *loader)
{
    return loader->error ? NULL : loader->shared->timeline;
}

const GError *ppw_loader_error(const ppw_loader *loader)
{
    return loader->error;
}

void ppw_loader_want(ppw_loader *loader, const struct ppw_picture *picture)
{
    loader->wanted = ppw_timeline_layout(picture->timeline, &picture->sight);
    loader->window = (struct ppw_stretch){ loader->wanted.plan.from_ns,
                                           (int64_t)(picture->sight.to_ns + 0.999) };
    loader->layers = picture->layers;
    loader->is_wanted = true;
    go_on(loader);
}

void ppw_loader_lend(const ppw_loader *loader, struct ppw_picture *picture)
{
    picture->timeline = loaded_timeline(loader);
    picture->mosaics[0] = loader->whole;
    picture->mosaics[1] = loader->earlier;
    picture->mosaics[2] = loader->latest;
    picture->overview = loader->shares;
    picture->ties = loader->ties;
    picture->sight.deepest = loader->deepest;
}

char *ppw_loader_caveats(const ppw_loader *loader)
{
    g_autofree char *rough = loader->latest ? ppw_mosaic_caveat(loader->latest) : NULL;
    g_autofree char *few = loader->ties ? ppw_ties_caveat(loader->ties, loader->layers) : NULL;

    if (loader->search_job)
        return g_strdup("Searching…");
    if (!loader->is_wanted || !has_wanted_mosaic(loader))
        return g_strdup("Reading…");
    if (rough)
        return g_strconcat("Refining… ", rough, NULL);
    if (!wants_ties(loader))
        return g_strdup("");
    if (loader->ties_error)
        return g_strdup(loader->ties_error->message);
    if (loader->index_job || loader->ties_job)
        return g_strdup("Matching messages and waits…");
    if (!loader->are_ties_swept)
        return g_strdup("Zoom in for messages and waits.");
    return g_strdup(few ? few : "");
}

static void search(void *data, GCancellable *cancellable)
{
    struct job *job = data;
    struct ppw_call_place from = job->call;

    if (!ppw_timeline_find(job->shared->timeline, job->matches, &from, job->backwards, &job->call,
                           cancellable, &job->error))
        job->call = PPW_NO_CALL;
}

static void take_found(void *data)
{
    struct job *job = data;

    finish(job, &job->loader->search_job, &job->loader->error);
    if (!job->loader->error)
        job->found(job->loader->data, &job->call);
}

void ppw_loader_find(ppw_loader *loader, const char *text, bool is_whole_name,
                     const struct ppw_call_place *from, bool backwards,
                     void (*found)(void *data, const struct ppw_call_place *call))
{
    static const struct ppw_job_kind kind = { search, take_found, free_job };
    const struct ppw_timeline *timeline = loader->shared->timeline;
    bool *matches = ppw_timeline_match(timeline, text);

    for (uint32_t i = 0; is_whole_name && i < timeline->records->region_count; i++)
        matches[i] = g_str_equal(timeline->records->regions[i].name, text);
    start(
        loader, &loader->search_job, &kind,
        (struct job){ .matches = matches, .backwards = backwards, .call = *from, .found = found });
}
