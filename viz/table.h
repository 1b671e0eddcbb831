/* The typed table: what every view returns, and what every writer, chart and widget shows.
 * A finished table never changes, so any number of threads may read it. */
#pragma once

#include <glib.h>
#include <math.h>
#include <stdbool.h>
#include <stdint.h>

#define PPW_NO_ROW UINT32_MAX
#define PPW_NO_COLUMN UINT32_MAX

enum ppw_type {
    PPW_TYPE_NULL, /* of a cell: unknown. Of a column: its cells differ in type */
    PPW_TYPE_TEXT,
    PPW_TYPE_COUNT,
    PPW_TYPE_DURATION, /* nanoseconds; a change may be negative */
    PPW_TYPE_RATIO,    /* 1 is 100% */
    PPW_TYPE_NUMBER,
    PPW_TYPE_FLAG,
    /* Of a column only: column 0 of the row's ancestors and its own, joined by ';'. It is not
     * stored, which keeps a deep tree small; its cells are null, and the formatters build it. */
    PPW_TYPE_PATH,
};

enum ppw_mark {
    PPW_MARK_ESTIMATED = 1 << 0,   /* shown as ~ */
    PPW_MARK_LOWER_BOUND = 1 << 1, /* shown as >= */
};

/* Packed, since a table may have tens of millions. */
struct __attribute__((packed)) ppw_cell {
    union {
        const char *text; /* any bytes */
        int64_t integer;  /* count, duration, flag */
        double real;      /* ratio, number */
    };
    enum ppw_type type : 8;
    unsigned marks : 8;
};

struct ppw_column {
    const char *id; /* in CSV and JSON */
    const char *title;
    enum ppw_type type;
    bool hidden; /* meant for scripts: text leaves it out, and so does a window at first */
};

/* The line that a row stands for. Whoever fills the table says what `origin` and `file` mean. */
struct ppw_source {
    const void *origin; /* NULL if the row has no source */
    uint32_t file, line;
};

/* The stretch of a trace that a row stands for. `origin` is as in struct ppw_source. */
struct ppw_moment {
    const void *origin;
    int64_t location; /* its place among the run's locations, or -1 for all */
    int64_t from_ns, to_ns;
};

struct ppw_row {
    uint32_t parent; /* an earlier row, or PPW_NO_ROW */
    uint32_t depth;  /* 0 without a parent */
    bool detail; /* it splits up its parent's numbers, so writers leave it out; has no children */
    struct ppw_source source;
};

struct ppw_notice {
    const char *id, *text;
};

struct ppw_table;

/* Reading. What these return belongs to the table. */
const char *ppw_table_name(const struct ppw_table *table);
uint32_t ppw_table_column_count(const struct ppw_table *table);
/* Those that came before the rows. The rest are derived from them. */
uint32_t ppw_table_early_column_count(const struct ppw_table *table);
const struct ppw_column *ppw_table_column(const struct ppw_table *table, uint32_t column);
uint32_t ppw_table_find_column(const struct ppw_table *table, const char *id); /* or NO_COLUMN */
uint32_t ppw_table_row_count(const struct ppw_table *table);
const struct ppw_row *ppw_table_row(const struct ppw_table *table, uint32_t row);
const struct ppw_cell *ppw_table_cell(const struct ppw_table *table, uint32_t row, uint32_t column);
const struct ppw_moment *ppw_table_moment(const struct ppw_table *table,
                                          uint32_t row); /* or NULL */
/* The function that a row is about: its text in the column with the id "name", or NULL. */
const char *ppw_table_function(const struct ppw_table *table, uint32_t row);
uint32_t ppw_table_notice_count(const struct ppw_table *table);
const struct ppw_notice *ppw_table_notice(const struct ppw_table *table, uint32_t notice);
/* The column whose largest values come first by default, or PPW_NO_COLUMN for the rows' order. */
uint32_t ppw_table_rank_column(const struct ppw_table *table);
/* The column that charts draw in place of their own, or PPW_NO_COLUMN. */
uint32_t ppw_table_drawn_column(const struct ppw_table *table);
/* The column whose values put the rows in order when `column` is asked to: usually itself. */
uint32_t ppw_table_sort_column(const struct ppw_table *table, uint32_t column);
/* Whether a search picks top-level rows, each with all that lies below it. */
bool ppw_table_is_searched_at_top(const struct ppw_table *table);
/* Whether a narrow terminal can do without the column. */
bool ppw_table_is_minor(const struct ppw_table *table, uint32_t column);
/* Whether the column holds sentences, which wrap where names would be shortened. */
bool ppw_table_is_prose(const struct ppw_table *table, uint32_t column);
/* Whether it holds lines of source, which want a font of fixed width. */
bool ppw_table_is_code(const struct ppw_table *table, uint32_t column);
/* Of a row that sets two revisions against each other: its line in the base. Or NULL. */
const struct ppw_source *ppw_table_base_source(const struct ppw_table *table, uint32_t row);
/* The cell, or for a PPW_TYPE_PATH column the path as text. That is built in `*buffer`, which is
 * created if it is NULL and which the caller frees. */
struct ppw_cell ppw_table_value(const struct ppw_table *table, uint32_t row, uint32_t column,
                                GString **buffer);

/* What holds for the whole table and only charts need, such as the run's size. NULL if unset. */
const struct ppw_cell *ppw_table_fact(const struct ppw_table *table, const char *key);
/* What a view left for its own chart's layout, or NULL. */
const void *ppw_table_attachment(const struct ppw_table *table);

/* A cell as a number to chart; NAN for null and text. */
double ppw_cell_number(const struct ppw_cell *cell);

/* Filling. The table copies every string. */
struct ppw_table *ppw_table_new(const char *name);
void ppw_table_free(struct ppw_table *table);

/* Columns come before the first row. */
void ppw_table_add_columns(struct ppw_table *table, const struct ppw_column *columns,
                           uint32_t count);
/* Or after the last, with null cells. */
void ppw_table_add_late_column(struct ppw_table *table, const struct ppw_column *column);
/* For a column whose type only its cells could tell. */
void ppw_table_settle_type(struct ppw_table *table, uint32_t column, enum ppw_type type);
/* A new row's cells are null. */
uint32_t ppw_table_add_row(struct ppw_table *table, uint32_t parent);
uint32_t ppw_table_add_detail_row(struct ppw_table *table, uint32_t parent);
void ppw_table_set(struct ppw_table *table, uint32_t row, uint32_t column, struct ppw_cell cell);
void ppw_table_set_source(struct ppw_table *table, uint32_t row, struct ppw_source source);
void ppw_table_set_moment(struct ppw_table *table, uint32_t row, struct ppw_moment moment);
void ppw_table_set_base_source(struct ppw_table *table, uint32_t row, struct ppw_source source);
void ppw_table_set_fact(struct ppw_table *table, const char *key, struct ppw_cell cell);
/* Once. The table then owns `data`. */
void ppw_table_attach(struct ppw_table *table, void *data, GDestroyNotify destroy);
void ppw_table_rank_by(struct ppw_table *table, uint32_t column);
/* It shows the column too, and a ranked table is then ranked by it. */
void ppw_table_draw_by(struct ppw_table *table, uint32_t column);
/* For text that stands for a number, which another column holds. */
void ppw_table_sort_like(struct ppw_table *table, uint32_t column, uint32_t numbers);
void ppw_table_search_at_top(struct ppw_table *table);
void ppw_table_make_minor(struct ppw_table *table, uint32_t column); /* among the first 64 */
void ppw_table_make_prose(struct ppw_table *table, uint32_t column); /* likewise */
void ppw_table_make_code(struct ppw_table *table, uint32_t column);  /* likewise */
/* A notice that the table already has is dropped. */
void ppw_table_add_notice(struct ppw_table *table, const char *id, const char *format, ...)
    G_GNUC_PRINTF(3, 4);

/* Moves the notices from `first` on ahead of the others. */
void ppw_table_lead_with_notices(struct ppw_table *table, uint32_t first);

/* Cells to set. NULL text and a ratio or number that is not finite give a null cell. */
static inline struct ppw_cell ppw_text(const char *text)
{
    return (struct ppw_cell){ .type = text ? PPW_TYPE_TEXT : PPW_TYPE_NULL, .text = text };
}

static inline struct ppw_cell ppw_count(int64_t count)
{
    return (struct ppw_cell){ .type = PPW_TYPE_COUNT, .integer = count };
}

static inline struct ppw_cell ppw_duration(int64_t ns)
{
    return (struct ppw_cell){ .type = PPW_TYPE_DURATION, .integer = ns };
}

static inline struct ppw_cell ppw_ratio(double ratio)
{
    return (struct ppw_cell){ .type = isfinite(ratio) ? PPW_TYPE_RATIO : PPW_TYPE_NULL,
                              .real = ratio };
}

static inline struct ppw_cell ppw_number(double number)
{
    return (struct ppw_cell){ .type = isfinite(number) ? PPW_TYPE_NUMBER : PPW_TYPE_NULL,
                              .real = number };
}

static inline struct ppw_cell ppw_flag(bool flag)
{
    return (struct ppw_cell){ .type = PPW_TYPE_FLAG, .integer = flag };
}

static inline struct ppw_cell ppw_marked(struct ppw_cell cell, unsigned marks)
{
    cell.marks |= marks;
    return cell;
}
