/* The function-scaling view: how each function or call path scales, and the time that it loses. */
#include "analyzer/views/catalog.h"
#include "analyzer/views/counter_cells.h"
#include "analyzer/views/counters_across.h"
#include "analyzer/views/study.h"

#include <math.h>

#define NOTABLE_TIME 0.01 /* of the run */

enum {
    NAME,
    REVISION,
    NODES,
    TIME,
    SPREAD,
    EFFICIENCY,
    LOST,
    LOST_SHARE,
    CAUSE,
    CALLS,
    PLACE,
    MEAN,
    MOST,
    IDEAL,
    EXCESS,
    RANK,
    SERIES,
    THROTTLED,
    ESTIMATED,
    FILE_PATH,
    LINE,
    PATH, /* this and the next only by path */
    DEPTH,
};

static const struct ppw_column columns[] = {
    [NAME] = { "name", "Name", PPW_TYPE_TEXT, false },
    [REVISION] = { "revision", "Revision", PPW_TYPE_TEXT, false },
    [NODES] = { "nodes", "Nodes", PPW_TYPE_COUNT, false },
    [TIME] = { "time_ns", "Time", PPW_TYPE_DURATION, false },
    [SPREAD] = { "spread", "Spread", PPW_TYPE_RATIO, false },
    [EFFICIENCY] = { "efficiency", "Efficiency", PPW_TYPE_RATIO, false },
    [LOST] = { "lost_ns", "Lost", PPW_TYPE_DURATION, false },
    [LOST_SHARE] = { "lost_share", "Of the run", PPW_TYPE_RATIO, false },
    [CAUSE] = { "cause", "Cause", PPW_TYPE_TEXT, false },
    [CALLS] = { "calls", "Calls", PPW_TYPE_COUNT, false },
    [PLACE] = { "place", "Defined at", PPW_TYPE_TEXT, false },
    [MEAN] = { "mean_ns", "Mean node", PPW_TYPE_DURATION, true },
    [MOST] = { "max_ns", "Busiest node", PPW_TYPE_DURATION, true },
    [IDEAL] = { "ideal_ns", "Ideal", PPW_TYPE_DURATION, true },
    [EXCESS] = { "excess_ns", "Mean node's loss", PPW_TYPE_DURATION, true },
    [RANK] = { "final_lost_ns", "Lost at the largest size", PPW_TYPE_DURATION, true },
    [SERIES] = { "series", "Series", PPW_TYPE_TEXT, true },
    [THROTTLED] = { "throttled", "Throttled", PPW_TYPE_FLAG, true },
    [ESTIMATED] = { "estimated", "Estimated", PPW_TYPE_FLAG, true },
    [FILE_PATH] = { "file", "File", PPW_TYPE_TEXT, true },
    [LINE] = { "line", "Line", PPW_TYPE_COUNT, true },
    [PATH] = { "path", "Path", PPW_TYPE_PATH, true },
    [DEPTH] = { "depth", "Depth", PPW_TYPE_COUNT, true },
};

struct listing {
    const struct ppw_view_job *job;
    const char *revision;
    const ppw_study *study;
    uint32_t first_size, last_size;
    const GPtrArray *counters;
    bool lacks_time;        /* a run's samples tell none */
    uint32_t *rows_by_size; /* each entry's row at each size, or PPW_NO_ROW */
};

static void name_row(const struct listing *listing, uint32_t row, const struct ppw_entry *entry)
{
    struct ppw_table *table = listing->job->table;
    bool has_revisions = listing->job->input->revision_count > 1,
         has_parent = entry->parent != PPW_NO_ID;
    g_autofree char *series =
        g_strconcat(has_revisions ? listing->revision : "", has_revisions ? ": " : "",
                    has_parent ? ppw_lineup_entry(listing->study->lineup, entry->parent)->name : "",
                    has_parent ? ";" : "", entry->name, NULL);

    ppw_table_set(table, row, NAME, ppw_text(entry->name));
    ppw_table_set(table, row, REVISION, ppw_text(listing->revision));
    ppw_table_set(table, row, SERIES, ppw_text(series));
    ppw_set_place(table, row, PLACE, entry->source);
    ppw_set_file_and_line(table, row, FILE_PATH, entry->source);
    ppw_table_set_source(table, row, entry->source);
    if (listing->job->query->paths)
        ppw_table_set(table, row, DEPTH, ppw_count(ppw_table_row(table, row)->depth));
}

static void fill_row(const struct listing *listing, uint32_t entry, uint32_t size, uint32_t row)
{
    const ppw_study *study = listing->study;
    const struct ppw_usual *usual = ppw_study_at(study, size, entry);
    const struct ppw_spent *spent = &usual->median, *base = &ppw_study_at(study, 0, entry)->median;
    const struct ppw_repeats *repeats = ppw_repeats_at(study->sizes, size);
    bool weak = listing->job->query->weak;
    struct ppw_loss_of_time loss = ppw_study_loss(study, size, entry, weak);
    unsigned marks = ppw_time_marks(spent->estimated, spent->throttled);
    unsigned loss_marks = marks || base->estimated || base->throttled ? PPW_MARK_ESTIMATED : 0;
    struct ppw_table *table = listing->job->table;

    if (listing->rows_by_size[(size_t)size * study->lineup->entries->len + entry] == PPW_NO_ROW)
        listing->rows_by_size[(size_t)size * study->lineup->entries->len + entry] = row;
    name_row(listing, row, ppw_lineup_entry(study->lineup, entry));
    ppw_table_set(table, row, NODES, ppw_count(repeats->nodes));
    if (listing->lacks_time)
        return;
    ppw_table_set(table, row, TIME, ppw_marked(ppw_rounded(loss.time_ns), marks));
    if (repeats->runs->len > 1)
        ppw_table_set(table, row, SPREAD,
                      ppw_ratio((usual->greatest_ns - usual->least_ns) / loss.time_ns));
    ppw_table_set(table, row, EFFICIENCY, ppw_ratio(loss.ideal_ns / loss.time_ns));
    ppw_table_set(table, row, LOST, ppw_marked(ppw_rounded(loss.lost_ns), size ? loss_marks : 0));
    ppw_table_set(table, row, LOST_SHARE,
                  ppw_ratio(loss.lost_ns / ppw_study_at(study, size, study->run)->median.most_ns));
    ppw_table_set(table, row, CAUSE, ppw_text(loss.cause));
    if (spent->calls > 0)
        ppw_table_set(table, row, CALLS,
                      ppw_marked(ppw_count(llround(spent->calls)),
                                 spent->throttled ? PPW_MARK_LOWER_BOUND : 0));
    ppw_table_set(table, row, MEAN, ppw_rounded(spent->mean_ns));
    ppw_table_set(table, row, MOST, ppw_rounded(spent->most_ns));
    ppw_table_set(table, row, IDEAL, ppw_rounded(loss.ideal_ns));
    ppw_table_set(table, row, EXCESS, ppw_rounded(loss.excess_ns));
    ppw_table_set(table, row, RANK,
                  ppw_rounded(ppw_study_loss(study, listing->last_size, entry, weak).lost_ns));
    ppw_table_set(table, row, THROTTLED, ppw_flag(spent->throttled));
    ppw_table_set(table, row, ESTIMATED, ppw_flag(spent->estimated));
}

/* Returns the last row. Where one size is shown, a row that matters has all as details, for the
 * charts. */
static uint32_t add_entry(const struct listing *listing, uint32_t entry, uint32_t parent)
{
    const ppw_study *study = listing->study;
    struct ppw_table *table = listing->job->table;
    uint32_t row = PPW_NO_ROW, last = listing->last_size;
    bool detailed = listing->first_size > 0 &&
                    ppw_study_at(study, last, entry)->median.most_ns >
                        NOTABLE_TIME * ppw_study_at(study, last, study->run)->median.most_ns;

    for (uint32_t size = listing->first_size; size <= last; size++)
        fill_row(listing, entry, size, row = ppw_table_add_row(table, parent));
    for (uint32_t size = 0; detailed && size <= last; size++)
        fill_row(listing, entry, size, ppw_table_add_detail_row(table, row));
    return row;
}

/* Call paths make a tree for one size. Functions have a row for each size, unless one is chosen. */
static bool choose_sizes(struct listing *listing, const GArray *sizes)
{
    const struct ppw_query *query = listing->job->query;

    listing->last_size = sizes->len - 1;
    while (query->size != PPW_ALL &&
           ppw_repeats_at(sizes, listing->last_size)->nodes != query->size)
        if (listing->last_size-- == 0)
            return false;
    listing->first_size = query->paths || query->size != PPW_ALL ? listing->last_size : 0;
    return true;
}

/* NOLINTBEGIN(clang-analyzer-unix.Malloc): it does not see that g_auto variables are freed. */
static void add_rows(struct listing *listing)
{
    const ppw_study *study = listing->study;
    size_t entries = study->lineup->entries->len;
    g_autofree uint32_t *rows_by_size = g_new(uint32_t, entries * study->sizes->len);
    g_autofree uint32_t *rows = g_new(uint32_t, study->run);
    g_autofree bool *shown = g_new0(bool, study->run);

    for (size_t i = 0; i < entries * study->sizes->len; i++)
        rows_by_size[i] = PPW_NO_ROW;
    listing->rows_by_size = rows_by_size;
    for (uint32_t entry = study->run; entry-- > 0;) {
        uint32_t parent = ppw_lineup_entry(study->lineup, entry)->parent;

        shown[entry] |= ppw_study_reached(study, entry);
        if (parent != PPW_NO_ID)
            shown[parent] |= shown[entry];
    }
    for (uint32_t entry = 0; entry < study->run; entry++) {
        uint32_t parent = ppw_lineup_entry(study->lineup, entry)->parent;

        if (shown[entry])
            rows[entry] =
                add_entry(listing, entry, parent == PPW_NO_ID ? PPW_NO_ROW : rows[parent]);
    }
    for (uint32_t size = 0; size <= listing->last_size; size++)
        ppw_set_counters_of_entries(listing->job->table, rows_by_size + size * entries,
                                    listing->job->query->paths ? G_N_ELEMENTS(columns) : PATH,
                                    listing->counters, study->lineup,
                                    ppw_repeats_at(study->sizes, size)->runs);
    listing->rows_by_size = NULL;
}
/* NOLINTEND(clang-analyzer-unix.Malloc) */

struct lacking {
    struct ppw_roll chosen_size, second_size;
};

static bool add_revision(const struct ppw_view_job *job, const struct ppw_input_revision *revision,
                         const GPtrArray *counters, struct lacking *lacking, GError **error)
{
    g_autoptr(GArray) sizes = ppw_repeats_of(revision, job->table);
    struct listing listing = { .job = job,
                               .revision = revision->name,
                               .counters = counters,
                               .lacks_time = ppw_stand_in_of_input(job->input) };

    if (sizes->len == 0)
        return true;
    if (!choose_sizes(&listing, sizes)) {
        ppw_roll_add(&lacking->chosen_size, revision->name);
        return true;
    }
    if (sizes->len == 1)
        ppw_roll_add(&lacking->second_size, revision->name);
    ppw_notice_crowding(job->table, sizes);

    g_autoptr(ppw_study) study = ppw_study_new(job, sizes, job->query->paths, error);

    listing.study = study;
    if (study)
        add_rows(&listing);
    return study != NULL;
}

bool ppw_fill_function_scaling(const struct ppw_view_job *job, GError **error)
{
    struct lacking lacking = { 0 };
    g_autoptr(GPtrArray) counters = ppw_counters_of_input(job->input, false);

    ppw_add_columns_across(job, columns, job->query->paths ? G_N_ELEMENTS(columns) : PATH);
    ppw_add_counter_columns(job->table, counters);
    ppw_table_make_minor(job->table, SPREAD);
    ppw_table_make_minor(job->table, CALLS);
    ppw_table_make_minor(job->table, PLACE);
    ppw_table_rank_by(job->table, RANK);
    for (uint32_t i = 0; i < job->input->revision_count; i++) {
        ppw_progress_report(&job->progress, (double)i / job->input->revision_count);
        if (!add_revision(job, &job->input->revisions[i], counters, &lacking, error))
            return false;
    }
    ppw_notice_roll(job->table, &lacking.chosen_size, "size_missing", "no run of that size.");
    ppw_notice_roll(job->table, &lacking.second_size, "one_size",
                    "runs of one size only, which show nothing of scaling.");
    return true;
}
