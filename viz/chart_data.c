/* Collects a chart's values, keeps its largest series, and gives them colours. */
#include "viz/chart_data.h"

#include <math.h>
#include <string.h>

#define DROPPED UINT32_MAX
#define RAMP_ENTRIES 8

struct collector {
    ppw_chart_data *data;
    uint32_t series_column, weight_column, value_columns[PPW_CHART_VALUES];
    unsigned value_count;
    GHashTable *places, *series; /* a text to its index, plus one */
};

static bool cells_differ(const struct ppw_cell *a, const struct ppw_cell *b)
{
    return a->type == PPW_TYPE_TEXT && b->type == PPW_TYPE_TEXT
               ? !g_str_equal(a->text, b->text)
               : islessgreater(ppw_cell_number(a), ppw_cell_number(b));
}

uint32_t ppw_chart_find_qualifier(const struct ppw_chart *chart, const struct ppw_table *table)
{
    uint32_t column = ppw_chart_column(table, chart->qualifier);

    for (uint32_t row = 1; column != PPW_NO_COLUMN && row < ppw_table_row_count(table); row++)
        if (cells_differ(ppw_table_cell(table, row, column), ppw_table_cell(table, 0, column)))
            return column;
    return PPW_NO_COLUMN;
}

char *ppw_chart_qualify(const struct ppw_table *table, uint32_t row, uint32_t qualifier)
{
    if (qualifier == PPW_NO_COLUMN || ppw_table_cell(table, row, qualifier)->type == PPW_TYPE_NULL)
        return g_strdup("");
    g_autofree char *text = ppw_chart_cell_text(table, row, qualifier);

    if (ppw_table_cell(table, row, qualifier)->type == PPW_TYPE_TEXT)
        return g_strdup_printf(" (%s)", text);
    return g_strdup_printf(" (%s %s)", ppw_table_column(table, qualifier)->title, text);
}

static char *label_of(const ppw_chart_data *data, uint32_t row)
{
    if (data->x_column == PPW_NO_COLUMN)
        return g_strdup("");
    g_autofree char *text = ppw_chart_cell_text(data->table, row, data->x_column);
    g_autofree char *qualifier = ppw_chart_qualify(data->table, row, data->qualifier_column);

    return g_strconcat(text, qualifier, NULL);
}

char *ppw_place_label(const ppw_chart_data *data, unsigned place)
{
    return label_of(data, ppw_place_row(data, place));
}

static bool is_null(const struct ppw_table *table, uint32_t row, uint32_t column)
{
    return column != PPW_NO_COLUMN && ppw_table_cell(table, row, column)->type == PPW_TYPE_NULL;
}

static bool has_values(const struct collector *collector, uint32_t row)
{
    const struct ppw_table *table = collector->data->table;
    bool any = false;

    for (unsigned i = 0; i < collector->value_count; i++)
        any |= !isnan(ppw_chart_number(table, row, collector->value_columns[i]));
    return any && !is_null(table, row, collector->data->x_column);
}

static bool is_charted(const struct collector *collector, const struct ppw_order *order,
                       uint32_t row, bool sums)
{
    const struct ppw_table *table = collector->data->table;
    const struct ppw_row *about = ppw_table_row(table, row);
    uint32_t child = ppw_order_child(order, row, 0); /* detail rows come first */

    if (!has_values(collector, row))
        return false;
    if (sums)
        return about->parent == PPW_NO_ROW || !has_values(collector, about->parent);
    return child == PPW_NO_ROW || !ppw_table_row(table, child)->detail ||
           !has_values(collector, child);
}

static void add_series(ppw_chart_data *data, const char *name, ppw_ink ink)
{
    struct ppw_series series = { .look = { g_string_chunk_insert(data->names, name), ink } };

    g_array_append_val(data->series, series);
}

/* A detail row may leave its series to its parent. */
static uint32_t series_of(const struct collector *collector, uint32_t row)
{
    ppw_chart_data *data = collector->data;
    const struct ppw_row *about = ppw_table_row(data->table, row);
    uint32_t column = collector->series_column;
    uint32_t named = about->detail && is_null(data->table, row, column) ? about->parent : row;
    g_autofree char *name = ppw_chart_cell_text(data->table, named, column);
    uint32_t found = GPOINTER_TO_UINT(g_hash_table_lookup(collector->series, name));

    if (found)
        return found - 1;
    add_series(data, name, ppw_chart_name_ink(data->table, named, column));
    g_hash_table_insert(collector->series, g_steal_pointer(&name),
                        GUINT_TO_POINTER(data->series->len));
    return data->series->len - 1;
}

static uint32_t place_of(const struct collector *collector, uint32_t row)
{
    ppw_chart_data *data = collector->data;
    double number = ppw_chart_number(data->table, row, data->x_column);
    g_autofree char *label = label_of(data, row);
    /* Numbers that are shown alike still lie apart. */
    g_autofree char *key = g_strdup_printf("%a %s", number, label);
    uint32_t found = GPOINTER_TO_UINT(g_hash_table_lookup(collector->places, key));

    if (found)
        return found - 1;
    g_array_append_val(data->places, row);
    g_hash_table_insert(collector->places, g_steal_pointer(&key),
                        GUINT_TO_POINTER(data->places->len));
    return data->places->len - 1;
}

static void add_row(const struct collector *collector, uint32_t row)
{
    ppw_chart_data *data = collector->data;
    uint32_t place = place_of(collector, row);
    double weight = ppw_chart_number(data->table, row, collector->weight_column);

    for (unsigned i = 0; i < collector->value_count; i++) {
        uint32_t column = collector->value_columns[i];
        struct ppw_datum datum = { place, i, row,
                                   .value = ppw_chart_number(data->table, row, column) };

        if (isnan(datum.value))
            continue;
        if (collector->series_column != PPW_NO_COLUMN)
            datum.series = series_of(collector, row);
        datum.marks = ppw_table_cell(data->table, row, column)->marks;
        ppw_series_at(data, datum.series)->total += isnan(weight) ? fabs(datum.value) : weight;
        g_array_append_val(data->data, datum);
    }
}

/* Series are met in the table's order, so that sorting and searching leave their colours be. */
static void name_series(const struct collector *collector)
{
    ppw_chart_data *data = collector->data;
    bool by_column = collector->series_column != PPW_NO_COLUMN;

    for (uint32_t row = 0; by_column && row < ppw_table_row_count(data->table); row++)
        if (!is_null(data->table, row, collector->series_column))
            series_of(collector, row);
    for (unsigned i = 0; !by_column && i < collector->value_count; i++) {
        uint32_t column = collector->value_columns[i];

        add_series(data, column == PPW_NO_COLUMN ? "" : ppw_chart_value_name(data->table, column),
                   ppw_ink_class(i));
    }
}

static void colour_series(ppw_chart_data *data)
{
    enum ppw_chart_colours colours = data->chart->colours;
    unsigned count = data->series->len;
    bool own = colours == PPW_COLOUR_CLASS || (colours == PPW_COLOUR_NAME && data->chart->series);

    for (unsigned i = 0; i < count && !own; i++)
        ppw_series_at(data, i)->look.ink =
            colours == PPW_COLOUR_RAMP && count > PPW_SERIES_INKS
                ? ppw_ink_ramp(PPW_RAMP_SEQUENTIAL, i / (count - 1.0))
                : ppw_ink_series(i);
}

static int by_total(const void *left, const void *right, void *data)
{
    double a = ppw_series_at(data, *(const uint32_t *)left)->total,
           b = ppw_series_at(data, *(const uint32_t *)right)->total;

    return (a < b) - (a > b);
}

static int by_place(const void *left, const void *right)
{
    const struct ppw_datum *a = left, *b = right;

    return a->place != b->place ? (a->place > b->place) - (a->place < b->place)
                                : (a->series > b->series) - (a->series < b->series);
}

/* Whether the largest series come first. */
static bool is_ranked(const ppw_chart_data *data)
{
    return data->chart->series && (data->chart->most || data->chart->colours == PPW_COLOUR_NAME);
}

/* NOLINTBEGIN(clang-analyzer-unix.Malloc): it does not see that g_auto variables are freed. */
/* The series that have values. */
static GArray *rank_series(ppw_chart_data *data, bool sums)
{
    GArray *ranked = g_array_new(FALSE, FALSE, sizeof(uint32_t));
    g_autofree bool *used = g_new0(bool, data->series->len + 1);

    for (unsigned i = 0; i < data->data->len; i++)
        used[ppw_datum_at(data, i)->series] |= !sums || ppw_datum_at(data, i)->value != 0;
    for (uint32_t i = 0; i < data->series->len; i++)
        if (used[i])
            g_array_append_val(ranked, i);
    if (is_ranked(data))
        g_array_sort_with_data(ranked, by_total, data);
    return ranked;
}

/* Returns what each series became. */
static uint32_t *keep_largest_series(ppw_chart_data *data, bool sums)
{
    g_autoptr(GArray) ranked = rank_series(data, sums);
    g_autoptr(GArray) all = data->series;
    unsigned most = data->chart->most && data->chart->series ? data->chart->most : UINT32_MAX - 1;
    unsigned kept = ranked->len > most + sums ? most : ranked->len;
    uint32_t *became = memset(g_new(uint32_t, all->len + 1), 0xff, all->len * sizeof *became);
    g_autofree char *rest = g_strdup_printf("%u others", ranked->len - kept);

    data->series = g_array_new(FALSE, FALSE, sizeof(struct ppw_series));
    for (unsigned i = 0; i < ranked->len; i++) {
        uint32_t old = g_array_index(ranked, uint32_t, i);
        struct ppw_series series = g_array_index(all, struct ppw_series, old);

        became[old] = i < kept ? i : sums && data->chart->stacked ? kept : DROPPED;
        if (i >= kept)
            continue;
        for (unsigned j = 0; data->chart->colours == PPW_COLOUR_NAME && j < i; j++)
            if (ppw_inks_look_alike(ppw_series_at(data, j)->look.ink, series.look.ink))
                series.look.stripes =
                    MAX(series.look.stripes, ppw_series_at(data, j)->look.stripes + 1);
        if (is_ranked(data) && data->chart->colours == PPW_COLOUR_SERIES)
            series.look.ink = ppw_ink_series(i);
        series.look.marker = sums ? PPW_MARKER_SWATCH : (int)(is_ranked(data) ? i : old);
        g_array_append_val(data->series, series);
    }
    if (kept < ranked->len && sums && data->chart->stacked) {
        add_series(data, rest, PPW_INK_OTHER);
        ppw_series_at(data, kept)->look.marker = PPW_MARKER_SWATCH;
    }
    return became;
}

static void merge_data(ppw_chart_data *data, const uint32_t *became, bool sums)
{
    unsigned count = 0;

    for (unsigned i = 0; i < data->data->len; i++)
        ppw_datum_at(data, i)->series = became[ppw_datum_at(data, i)->series];
    g_array_sort(data->data, by_place);
    for (unsigned i = 0; i < data->data->len; i++) {
        struct ppw_datum datum = *ppw_datum_at(data, i);
        struct ppw_datum *last = count ? ppw_datum_at(data, count - 1) : NULL;

        if (datum.series == DROPPED)
            continue;
        if (!sums || !last || by_place(last, &datum)) {
            *ppw_datum_at(data, count++) = datum;
            continue;
        }
        last->value += datum.value;
        last->marks |= datum.marks;
        last->row = PPW_NO_ROW;
    }
    g_array_set_size(data->data, count);
}

static int by_x(const void *left, const void *right, void *chart_data)
{
    const ppw_chart_data *data = chart_data;
    double a = ppw_chart_number(data->table, *(const uint32_t *)left, data->x_column),
           b = ppw_chart_number(data->table, *(const uint32_t *)right, data->x_column);

    return (a > b) - (a < b);
}

static void add_rows(const struct collector *collector, const struct ppw_order *order, bool sums)
{
    ppw_chart_data *data = collector->data;
    uint32_t count = ppw_table_row_count(data->table);
    g_autoptr(GArray) rows = g_array_new(FALSE, FALSE, sizeof(uint32_t));

    for (uint32_t row = sums ? ppw_order_next(order, PPW_NO_ROW) : 0; row < count;
         row = sums ? ppw_order_next(order, row) : row + 1)
        if (ppw_order_position(order, row) != PPW_NO_ROW && is_charted(collector, order, row, sums))
            g_array_append_val(rows, row);
    /* Where a place sums several rows, their order says nothing of the places'. */
    if (data->chart->series)
        g_array_sort_with_data(rows, by_x, data);
    for (unsigned i = 0; i < rows->len; i++)
        add_row(collector, g_array_index(rows, uint32_t, i));
}

ppw_chart_data *ppw_chart_data_new(const struct ppw_chart *chart,
                                   const struct ppw_chart_frame *frame, bool sums)
{
    const struct ppw_table *table = frame->table;
    ppw_chart_data *data = g_new(ppw_chart_data, 1);
    g_autoptr(GHashTable) places = g_hash_table_new_full(g_str_hash, g_str_equal, g_free, NULL);
    g_autoptr(GHashTable) series = g_hash_table_new_full(g_str_hash, g_str_equal, g_free, NULL);
    struct collector collector = { data, ppw_chart_column(table, chart->series),
                                   ppw_chart_column(table, chart->weight), .places = places,
                                   .series = series };

    for (unsigned i = 0; i < (chart->series ? 1 : PPW_CHART_VALUES) && chart->values[i]; i++)
        collector.value_columns[collector.value_count++] =
            ppw_chart_column(table, chart->values[i]);
    *data = (ppw_chart_data){
        .table = table,
        .chart = chart,
        .unit = ppw_table_column(table, collector.value_columns[0]),
        .x_column = ppw_chart_column(table, chart->x),
        .qualifier_column = ppw_chart_find_qualifier(chart, table),
        .data = g_array_new(FALSE, FALSE, sizeof(struct ppw_datum)),
        .places = g_array_new(FALSE, FALSE, sizeof(uint32_t)),
        .series = g_array_new(FALSE, FALSE, sizeof(struct ppw_series)),
        .names = g_string_chunk_new(1024),
    };
    name_series(&collector);
    add_rows(&collector, frame->order, sums);
    colour_series(data);

    g_autofree uint32_t *became = keep_largest_series(data, sums);

    merge_data(data, became, sums);
    return data;
}

void ppw_chart_data_free(ppw_chart_data *data)
{
    g_array_unref(data->data);
    g_array_unref(data->places);
    g_array_unref(data->series);
    g_string_chunk_free(data->names);
    g_free(data);
}

double ppw_chart_data_add_legend(ppw_scene *scene, const ppw_chart_data *data, double top,
                                 const char *dashed)
{
    g_autofree struct ppw_legend_entry *entries =
        g_new(struct ppw_legend_entry, data->series->len + 1);
    unsigned count = 0;
    unsigned all = data->chart->series || data->chart->values[1] ? data->series->len : 0;
    /* A few steps of a ramp explain the rest. */
    unsigned shown = data->chart->colours == PPW_COLOUR_RAMP ? MIN(all, RAMP_ENTRIES) : all;

    for (; count < shown; count++)
        entries[count] =
            ppw_series_at(data, shown < all ? count * (all - 1) / (shown - 1) : count)->look;
    if (dashed)
        entries[count++] = (struct ppw_legend_entry){ dashed, PPW_INK_FAINT, PPW_MARKER_DASH, 0 };
    return ppw_chart_add_legend(scene, top, entries, count);
}
/* NOLINTEND(clang-analyzer-unix.Malloc) */
