/* Decides which metrics a table gets, under what ids, and computes their cells. */
#include "analyzer/views/metrics/plan.h"

#include "analyzer/views/counter_cells.h"
#include "analyzer/views/metrics/standard.h"

/* The other standard metrics are hidden columns. */
#define STANDARD_METRICS_SHOWN 3

static const struct ppw_term *input_of(const ppw_plan *plan, const ppw_formula *formula,
                                       unsigned nth)
{
    return &g_array_index(plan->names.terms, struct ppw_term,
                          g_array_index(ppw_formula_inputs(formula), int, nth));
}

static struct ppw_planned_column *column_at(const ppw_plan *plan, unsigned nth)
{
    return &g_array_index(plan->columns, struct ppw_planned_column, nth);
}

/* What a formula's inputs have between them. */
struct makeup {
    bool is_counted, is_of_set;
    bool lacks_total;
    bool has_event;   /* a counter that is no clock */
    bool is_doubtful; /* an event did not count, or they differ in their domain */
};

static struct makeup makeup_of(const ppw_plan *plan, const ppw_formula *formula)
{
    struct makeup makeup = { 0 };
    const char *domain = NULL;

    for (unsigned i = 0; i < ppw_formula_inputs(formula)->len; i++) {
        const struct ppw_term *term = input_of(plan, formula, i);
        const struct ppw_counter *counter = term->counter;

        makeup.is_counted |= term->is_counted;
        makeup.is_of_set |= term->is_of_set;
        makeup.lacks_total |= term->columns[PPW_EXTENT_SELF] != PPW_NO_COLUMN &&
                              term->columns[PPW_EXTENT_TOTAL] == PPW_NO_COLUMN;
        if (!counter || g_str_equal(counter->unit, "ns"))
            continue;
        const struct ppw_records *records = ppw_reader_records_with_streams(plan->names.reader);

        makeup.is_doubtful |= !ppw_has_counted(records, counter - records->counters) ||
                              (makeup.has_event && g_strcmp0(domain, counter->domain));
        makeup.has_event = true;
        domain = counter->domain;
    }
    return makeup;
}

/* As a tree is: its rows stand for functions with their callees. */
static bool is_about_totals(const struct ppw_table *table)
{
    uint32_t rank = ppw_table_rank_column(table);

    return rank != PPW_NO_COLUMN && g_str_has_prefix(ppw_table_column(table, rank)->id, "total_");
}

/* Takes the column's strings and formula. Adds its total too, if it has one. */
static void add_column(ppw_plan *plan, struct ppw_planned_column column)
{
    struct makeup makeup = makeup_of(plan, column.formula);
    uint32_t place = ppw_table_early_column_count(plan->names.table) + plan->columns->len;
    g_autofree char *total_id = g_strconcat("total_", column.id, NULL);
    bool has_total =
        makeup.is_counted && !makeup.lacks_total && !ppw_names_is_taken(&plan->names, total_id);

    g_array_append_val(plan->columns, column);
    ppw_names_add_metric(&plan->names, column.id,
                         (struct ppw_term){ { place, has_total ? place + 1 : PPW_NO_COLUMN },
                                            .scale = 1,
                                            .is_counted = makeup.is_counted });
    if (!has_total)
        return;
    column.id = g_steal_pointer(&total_id);
    column.title = g_strconcat("Total ", column.title, NULL);
    column.hidden |= !is_about_totals(plan->names.table);
    column.extent = PPW_EXTENT_TOTAL;
    g_array_append_val(plan->columns, column);
    ppw_names_add_metric(&plan->names, column.id,
                         (struct ppw_term){ { place + 1, PPW_NO_COLUMN }, .scale = 1 });
}

static bool is_listed(const GArray *metrics, const char *name)
{
    for (unsigned i = 0; i < metrics->len; i++)
        if (g_str_equal(g_array_index(metrics, struct ppw_metric, i).name, name))
            return true;
    return false;
}

static void plan_standard(ppw_plan *plan, const struct ppw_standard_metric *metric)
{
    struct ppw_formula_scope scope = ppw_names_scope(&plan->names);
    g_autoptr(ppw_formula) formula = ppw_formula_new(metric->formula, &scope, NULL, NULL);

    if (!formula || !makeup_of(plan, formula).has_event || makeup_of(plan, formula).is_doubtful)
        return;
    add_column(plan, (struct ppw_planned_column){
                         g_strdup(metric->name), g_strdup(metric->title),
                         metric->kind == PPW_METRIC_NUMBER ? PPW_TYPE_NUMBER : PPW_TYPE_RATIO,
                         .hidden = true, .is_standard = true, .rank = metric->rank,
                         .text = g_strdup(metric->formula), .formula = g_steal_pointer(&formula) });
}

static void show_leading_standards(ppw_plan *plan)
{
    unsigned shown = 0;

    for (unsigned rank = 1; rank <= ppw_standard_metric_count; rank++)
        for (unsigned i = 0; i < plan->columns->len && shown < STANDARD_METRICS_SHOWN; i++) {
            if (column_at(plan, i)->rank != rank || column_at(plan, i)->extent)
                continue;
            bool has_total = i + 1 < plan->columns->len && column_at(plan, i + 1)->extent;

            column_at(plan, i + (has_total && is_about_totals(plan->names.table)))->hidden = false;
            shown++;
        }
}

static void add_set(GArray *sets, uint32_t set)
{
    unsigned place = 0;

    while (place < sets->len && g_array_index(sets, uint32_t, place) < set)
        place++;
    if (place == sets->len || g_array_index(sets, uint32_t, place) != set)
        g_array_insert_val(sets, place, set);
}

/* The run's sets in order, or only set 0. */
static GArray *list_sets(const ppw_names *names)
{
    const struct ppw_records *records =
        names->reader ? ppw_reader_records_with_streams(names->reader) : NULL;
    GArray *sets = g_array_new(false, true, sizeof(uint32_t));

    for (uint32_t id = 0; records && id < records->counter_count; id++)
        add_set(sets, records->counters[id].turn);
    for (unsigned i = 0; i < names->numbering->len; i++)
        add_set(sets, g_array_index(names->numbering, struct ppw_numbered, i).set);
    return g_array_set_size(sets, MAX(sets->len, 1));
}

static bool add_listed(ppw_plan *plan, struct ppw_metric *metric, ppw_formula *formula,
                       bool names_set)
{
    unsigned set = plan->names.set;
    char *id =
        metric->applies ? g_strdup_printf("%s_set%u", metric->name, set) : g_strdup(metric->name);

    g_clear_error(&metric->error);
    if (ppw_names_is_taken(&plan->names, id)) {
        g_set_error(&metric->error, PPW_FORMULA_ERROR, PPW_FORMULA_ERROR_WRONG,
                    "%s has a column named %s already", ppw_table_name(plan->names.table), id);
        metric->column = 0;
        ppw_formula_free(formula);
        g_free(id);
        return false;
    }
    add_column(plan, (struct ppw_planned_column){
                         id,
                         names_set ? g_strdup_printf("%s (set %u)", metric->name, set)
                                   : g_strdup(metric->name),
                         PPW_TYPE_NUMBER, .text = g_strdup(metric->formula), .formula = formula });
    return metric->applies = true;
}

/* A formula with pmcN gets a column for each set that has those counters. */
static void plan_listed(ppw_plan *plan, struct ppw_metric *metric, const GArray *sets)
{
    struct ppw_formula_scope scope = ppw_names_scope(&plan->names);

    plan->names.numbered = metric->numbered;
    for (unsigned i = 0; i < sets->len; i++) {
        g_autoptr(GError) error = NULL;
        unsigned column;

        plan->names.set = g_array_index(sets, uint32_t, i);

        ppw_formula *formula = ppw_formula_new(metric->formula, &scope, &column, &error);
        bool is_of_set = formula && makeup_of(plan, formula).is_of_set;

        if (formula &&
            (!add_listed(plan, metric, formula, is_of_set && sets->len > 1) || !is_of_set))
            return;
        /* The attempt that came furthest says most. */
        if (error && !metric->applies && (!metric->error || column > metric->column)) {
            g_clear_error(&metric->error);
            metric->error = g_steal_pointer(&error);
            metric->column = column;
        }
    }
}

ppw_plan ppw_plan_metrics(const struct ppw_table *table, ppw_reader *reader, GArray *metrics)
{
    ppw_plan plan = { ppw_names_of(table, reader),
                      g_array_new(false, false, sizeof(struct ppw_planned_column)) };
    g_autoptr(GArray) sets = list_sets(&plan.names);
    bool has_counters = reader && ppw_reader_records_with_streams(reader)->counter_count;

    for (uint32_t i = 0; has_counters && i < ppw_standard_metric_count; i++)
        if (!is_listed(metrics, ppw_standard_metrics[i].name) &&
            !ppw_names_is_taken(&plan.names, ppw_standard_metrics[i].name))
            plan_standard(&plan, &ppw_standard_metrics[i]);
    show_leading_standards(&plan);
    for (unsigned i = 0; i < metrics->len; i++) {
        struct ppw_metric *metric = &g_array_index(metrics, struct ppw_metric, i);

        if (!metric->applies && (!metric->error || ppw_metric_lacks_name(metric)))
            plan_listed(&plan, metric, sets);
    }
    return plan;
}

void ppw_plan_clear(ppw_plan *plan)
{
    for (unsigned i = 0; i < plan->columns->len; i++) {
        struct ppw_planned_column *column = column_at(plan, i);

        g_free(column->id);
        g_free(column->title);
        if (column->extent == PPW_EXTENT_TOTAL)
            continue;
        g_free(column->text);
        ppw_formula_free(column->formula);
    }
    g_array_unref(plan->columns);
    ppw_names_clear(&plan->names);
}

static struct ppw_cell compute(const ppw_plan *plan, const struct ppw_planned_column *column,
                               uint32_t row, double *values)
{
    const GArray *inputs = ppw_formula_inputs(column->formula);
    unsigned marks = 0;

    for (unsigned i = 0; i < inputs->len; i++) {
        int place = g_array_index(inputs, int, i);
        const struct ppw_term *term = &g_array_index(plan->names.terms, struct ppw_term, place);

        values[place] = term->scale;
        if (term->columns[column->extent] == PPW_NO_COLUMN)
            continue;
        const struct ppw_cell *cell =
            ppw_table_cell(plan->names.table, row, term->columns[column->extent]);

        values[place] *= ppw_cell_number(cell);
        marks |= cell->marks;
    }

    double value = ppw_formula_value(column->formula, values);

    /* What comes of a lower bound may be too high as well. */
    return ppw_marked(column->type == PPW_TYPE_RATIO ? ppw_ratio(value) : ppw_number(value),
                      marks ? PPW_MARK_ESTIMATED : 0);
}

static char *formula_key(uint32_t column, bool is_standard)
{
    return g_strdup_printf("%s of column %u", is_standard ? "standard formula" : "formula", column);
}

const char *ppw_metric_formula(const struct ppw_table *table, uint32_t column, bool is_standard)
{
    g_autofree char *key = formula_key(column, is_standard);
    const struct ppw_cell *formula = ppw_table_fact(table, key);

    return formula ? formula->text : NULL;
}

/* NOLINTBEGIN(clang-analyzer-unix.Malloc): it does not see that g_auto variables are freed. */
void ppw_plan_carry_out(const ppw_plan *plan, struct ppw_table *table)
{
    g_autofree double *values = g_new(double, plan->names.terms->len);
    uint32_t first = ppw_table_column_count(table);

    for (unsigned i = 0; i < plan->columns->len; i++) {
        const struct ppw_planned_column *column = column_at(plan, i);

        ppw_table_add_late_column(
            table, &(struct ppw_column){ column->id, column->title, column->type, column->hidden });

        g_autofree char *key = formula_key(first + i, column->is_standard);

        ppw_table_set_fact(table, key, ppw_text(column->text));
    }
    for (uint32_t row = 0; plan->columns->len && row < ppw_table_row_count(table); row++)
        for (unsigned i = 0; i < plan->columns->len; i++)
            ppw_table_set(table, row, first + i, compute(plan, column_at(plan, i), row, values));
}
/* NOLINTEND(clang-analyzer-unix.Malloc) */
