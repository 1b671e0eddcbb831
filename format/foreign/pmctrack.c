/* Finds the tables in a PMCTrack log, among any other text, and reads their rows. */
#include "format/foreign/pmctrack_run.h"
#include "format/foreign/text.h"
#include "format/store/builder.h"

#include <inttypes.h>
#include <math.h>

#define SEARCHED_BYTES (16 << 20) /* a program's own output may come before the first table */
#define NO_METRIC 0x1p61          /* thousandths from here on do not fit */

enum role {
    NUMBER,
    WHO,
    CORE_TYPE,
    EXPERIMENT,
    CAUSE,
    ELAPSED,
    COUNT,
    METRIC
};

struct column {
    enum role role;
    char *name;
    struct ppw_pmclog_metric metric;
    uint32_t counters[PPW_PMC_MAX_EXPERIMENTS]; /* each 1 more than its id, once it is needed */
};

typedef struct log {
    ppw_pmc_run *run;
    GTree *skipped;
    ppw_lines *lines;
    ppw_pmc_heading heading;
    GArray *columns; /* of the table being read */
    bool has_experiments;
    bool is_separator[UCHAR_MAX + 1];
    size_t header_size, row_size;
    GHashTable *turns; /* by who: the experiment that is due */
    int64_t rows, misfits, first_misfit, empty_rows, on_other_cores;
} log_file;

#define COLUMN(log, i) (&g_array_index((log)->columns, struct column, i))

static void clear_column(void *column)
{
    g_free(((struct column *)column)->name);
}

static void clear_log(log_file *log)
{
    ppw_lines_close(log->lines);
    ppw_pmc_heading_clear(&log->heading);
    g_array_unref(log->columns);
    g_hash_table_unref(log->turns);
}
G_DEFINE_AUTO_CLEANUP_CLEAR_FUNC(log_file, clear_log)

/* A log that was copied from a terminal has colours, and one from a web page no-break spaces. */
static void make_plain(struct ppw_line *line)
{
    char *to = line->text + strcspn(line->text, "\033\xc2");

    for (const char *from = to; *from; from++) {
        size_t digits = g_str_has_prefix(from, "\033[") ? strspn(from + 2, "0123456789;") : 0;

        if (g_str_has_prefix(from, "\033[") && from[2 + digits] == 'm') {
            from += 2 + digits;
        } else if (g_str_has_prefix(from, "\xc2\xa0")) {
            *to++ = ' ';
            from++;
        } else {
            *to++ = *from;
        }
    }
    *to = '\0';
    line->size = to - line->text;
}

static bool is_header(const char *line)
{
    line += strspn(line, " \t\"");
    if (g_ascii_strncasecmp(line, "nsample", strlen("nsample")) != 0)
        return false;
    line += strlen("nsample");
    line += strspn(line, " \t,;\"");
    return (!g_ascii_strncasecmp(line, "pid", 3) || !g_ascii_strncasecmp(line, "cpu", 3)) &&
           line[3] && strchr(" \t,;\"", line[3]);
}

/* Gives the number of fields, or one more than the limit. */
static unsigned split(const log_file *log, char *line, char *fields[PPW_PMC_MAX_COLUMNS])
{
    for (unsigned count = 0;; count++) {
        while (log->is_separator[(unsigned char)*line])
            *line++ = '\0';
        if (!*line)
            return count;
        if (count == PPW_PMC_MAX_COLUMNS)
            return count + 1;
        fields[count] = line;
        while (*line && !log->is_separator[(unsigned char)*line])
            line++;
    }
}

static enum role role_of(const char *name)
{
    static const char *const names[] = {
        [NUMBER] = "nsample",   [CORE_TYPE] = "coretype", [WHO] = "pid",
        [EXPERIMENT] = "expid", [CAUSE] = "event",        [ELAPSED] = "etime_us"
    };
    const char *digits = name + strspn(name, "pmcvirt");

    for (enum role role = NUMBER; role < COUNT; role++)
        if (g_str_equal(name, names[role]))
            return role;
    return ((g_str_has_prefix(name, "pmc") && digits == name + 3) ||
            (g_str_has_prefix(name, "virt") && digits == name + 4)) &&
                   g_ascii_string_to_unsigned(digits, 10, 0, 999, NULL, NULL)
               ? COUNT
               : METRIC;
}

/* A column that PMCTrack does not write itself is a metric that a filter has added. */
static void add_column(log_file *log, const char *name)
{
    struct column column = { .name = g_ascii_strdown(name, -1) };

    column.role = log->columns->len == WHO ? WHO : role_of(column.name);
    if (column.role == METRIC)
        column.metric.name = g_string_chunk_insert_const(log->heading.strings, name);
    log->has_experiments |= column.role == EXPERIMENT;
    g_array_append_val(log->columns, column);
}

static bool take_header(log_file *log, const struct ppw_line *line, GError **error)
{
    GArray *metrics = log->heading.metrics;
    char *fields[PPW_PMC_MAX_COLUMNS];
    const char *after = line->text + strspn(line->text, " \t\"") + strlen("nsample");

    /* A spreadsheet's separators count only where the header has them. */
    memset(log->is_separator, false, sizeof log->is_separator);
    log->is_separator[' '] = log->is_separator['\t'] = log->is_separator['"'] = true;
    after += strspn(after, " \t\"");
    log->is_separator[(unsigned char)*after] |= *after == ',' || *after == ';';
    log->header_size = line->size;
    log->row_size = 0;
    log->has_experiments = false;
    g_array_set_size(log->columns, 0);

    unsigned count = split(log, line->text, fields);

    if (count > PPW_PMC_MAX_COLUMNS || metrics->len + 3 > PPW_PMC_MAX_COLUMNS)
        return ppw_lines_fail(log->lines, error, "a table may have %d columns at most",
                              PPW_PMC_MAX_COLUMNS);
    if (count < 2)
        return ppw_lines_fail(log->lines, error, "the header has too few columns");

    /* NOLINTBEGIN(clang-analyzer-core.CallAndMessage): split() has set `count` fields. */
    /* The names of the GUI's metrics may hold spaces, so its header tells nothing. */
    bool has_metrics = metrics->len && (count < 3 || role_of(fields[2]) >= COUNT);

    for (unsigned i = 0; i < (has_metrics ? 2 : count); i++)
        add_column(log, fields[i]);
    for (unsigned i = 0; has_metrics && i < metrics->len; i++)
        g_array_append_vals(log->columns,
                            &(struct column){ METRIC, .metric = g_array_index(
                                                          metrics, struct ppw_pmclog_metric, i) },
                            1);
    if (has_metrics && role_of(fields[count - 1]) == ELAPSED)
        add_column(log, fields[count - 1]);
    g_array_set_size(metrics, 0);
    ppw_pmc_run_begin_table(log->run, g_ascii_tolower(*fields[WHO]) == 'c');
    /* NOLINTEND(clang-analyzer-core.CallAndMessage) */
    log->heading.other_lines -= log->heading.caption != NULL;
    g_clear_pointer(&log->heading.caption, g_free);
    return true;
}

static uint32_t define_count(log_file *log, const char *column, unsigned experiment)
{
    bool is_virtual = *column == 'v', is_constant;
    g_autofree char *event = ppw_pmc_heading_event(&log->heading, column, experiment, &is_constant);
    g_autofree char *own = g_strdup_printf("%s(%u)", column, experiment);
    const char *given = g_hash_table_lookup(
        log->heading.units, g_hash_table_contains(log->heading.units, own) ? own : column);
    const char *unit = given ? strstr(given, " of ") : NULL;
    bool is_occupancy = !g_strcmp0(event, "llc_usage");

    return ppw_pmc_run_counter(
        log->run,
        &(struct ppw_counter){
            .name = event,
            .unit = unit                                          ? unit + strlen(" of ")
                    : event && g_str_has_prefix(event, "energy_") ? "uJ"
                                                                  : "count",
            .backend = "PMCTrack",
            .alias = column,
            .scope = is_virtual ? PPW_SCOPE_HOST : PPW_SCOPE_THREAD,
            .turn = is_virtual || is_constant || !log->has_experiments ? 0 : experiment + 1,
            .is_level = given ? g_str_has_prefix(given, "level") : is_occupancy });
}

static uint32_t define_metric(log_file *log, const struct ppw_pmclog_metric *metric)
{
    return ppw_pmc_run_counter(
        log->run, &(struct ppw_counter){
                      .name = metric->name,
                      .unit = PPW_UNIT_METRIC,
                      .backend = metric->formula,
                      .problem = "a logged metric does not add up; see the series view",
                      .scope = PPW_SCOPE_HOST,
                      .turn = metric->formula ? metric->experiment + 1 : 0,
                  });
}

/* In PPW_UNIT_METRIC. It always has three decimals, so a comma can only stand for the point. */
static bool parse_metric(char *text, int64_t *value)
{
    char *end;
    double thousandths = 1000 * g_ascii_strtod(g_strdelimit(text, ",", '.'), &end);

    *value = fabs(thousandths) < NO_METRIC ? 2 * llround(fabs(thousandths)) + (thousandths < 0)
                                           : PPW_UNKNOWN;
    return !*end;
}

static bool parse_field(const struct column *column, char *text, int64_t *value)
{
    *value = PPW_UNKNOWN;
    if (column->role == CAUSE)
        return g_ascii_isalpha(*text);
    if (column->role >= ELAPSED && (!text || g_str_equal(text, "-")))
        return true;
    if (column->role == METRIC)
        return parse_metric(text, value);
    return ppw_parse_count(text, value) &&
           (column->role != EXPERIMENT || *value < PPW_PMC_MAX_EXPERIMENTS) &&
           (column->role != ELAPSED || *value < PPW_BUILDER_MAX_NS / 1000);
}

static unsigned count_metrics(const log_file *log, unsigned experiment)
{
    unsigned count = 0;

    for (unsigned i = 2; i < log->columns->len; i++)
        count += COLUMN(log, i)->metric.experiment == experiment;
    return count;
}

/* Early releases of the GUI write only the metrics of the row's experiment, without saying which
 * that is. They take turns, so it is the one after the thread's last. Spreads the fields out. */
static bool widen(log_file *log, char **fields, unsigned count)
{
    const struct column *last = COLUMN(log, log->columns->len - 1);
    unsigned experiments = last->metric.formula ? last->metric.experiment + 1 : 0;
    int64_t who;

    if (log->heading.is_own || !experiments || count < 3 || count > log->columns->len ||
        !ppw_parse_count(fields[WHO], &who))
        return false;

    unsigned due = GPOINTER_TO_UINT(g_hash_table_lookup(log->turns, GSIZE_TO_POINTER(who)));

    if (count_metrics(log, due % experiments) != count - 2)
        return false;
    g_hash_table_insert(log->turns, GSIZE_TO_POINTER(who), GUINT_TO_POINTER(due + 1));
    for (unsigned i = log->columns->len - 1; i >= 2; i--)
        fields[i] = COLUMN(log, i)->metric.experiment == due % experiments ? fields[--count] : NULL;
    return true;
}

static bool parse_row(log_file *log, char *text, struct ppw_pmc_row *row, int64_t *values)
{
    char *fields[PPW_PMC_MAX_COLUMNS];
    unsigned count = split(log, text, fields);

    if (count != log->columns->len && !widen(log, fields, count))
        return false;
    for (unsigned i = 0; i < log->columns->len; i++) {
        enum role role = COLUMN(log, i)->role;

        if (!parse_field(COLUMN(log, i), fields[i], &values[i]))
            return false;
        if (role == NUMBER || role == WHO)
            *(role == WHO ? &row->who : &row->number) = values[i];
        else if (role == EXPERIMENT)
            row->experiment = values[i];
        else if (role == ELAPSED && values[i] != PPW_UNKNOWN)
            row->elapsed_ns = values[i] * 1000;
        else if (role == CORE_TYPE)
            log->on_other_cores += values[i] > 0;
        else if (role == CAUSE && !(row->is_tick = !g_ascii_strcasecmp(fields[i], "tick")))
            row->is_self = !g_ascii_strcasecmp(fields[i], "self");
    }
    return true;
}

static bool take_row(log_file *log, const struct ppw_line *line, GError **error)
{
    struct ppw_pmc_value known[PPW_PMC_MAX_COLUMNS];
    int64_t values[PPW_PMC_MAX_COLUMNS];
    struct ppw_pmc_row row = { .elapsed_ns = PPW_UNKNOWN, .is_tick = true, .values = known };
    /* Where rows are as wide as their header, a narrower last one has lost digits. */
    bool is_cut =
        line->is_unended && log->row_size == log->header_size && line->size < log->row_size;

    if (is_cut || !parse_row(log, line->text, &row, values)) {
        log->first_misfit = log->misfits++ ? log->first_misfit : ppw_lines_number(log->lines);
        return true;
    }
    log->row_size = line->size;
    for (unsigned i = 0; i < log->columns->len; i++) {
        struct column *column = COLUMN(log, i);
        uint32_t *counter = &column->counters[row.experiment];

        if (column->role < COUNT || (values[i] == PPW_UNKNOWN && column->role == COUNT))
            continue;
        if (!*counter)
            *counter = 1 + (column->role == COUNT ? define_count(log, column->name, row.experiment)
                                                  : define_metric(log, &column->metric));
        if (!*counter)
            return ppw_lines_fail(log->lines, error, "a run may have %d counters at most",
                                  PPW_PMC_MAX_COUNTERS);
        if (values[i] != PPW_UNKNOWN)
            known[row.count++] = (struct ppw_pmc_value){ *counter - 1, values[i] };
    }
    log->rows++;
    log->empty_rows += !row.count;
    return ppw_pmc_run_add(log->run, &row) ||
           ppw_lines_fail(log->lines, error, "a log may have %d threads at most",
                          PPW_PMC_MAX_THREADS);
}

/* Two numbers first: anything else amid a table is the program's own output. */
static bool looks_like_row(const log_file *log, const char *text)
{
    for (int field = NUMBER; field <= WHO; field++) {
        while (log->is_separator[(unsigned char)*text])
            text++;
        if (!g_ascii_isdigit(*text))
            return false;
        while (g_ascii_isdigit(*text))
            text++;
    }
    return log->columns->len;
}

static bool take_line(log_file *log, struct ppw_line *line, GError **error)
{
    make_plain(line);
    while (line->size && g_ascii_isspace(line->text[line->size - 1]))
        line->text[--line->size] = '\0';
    if (looks_like_row(log, line->text))
        return take_row(log, line, error);
    if (is_header(line->text))
        return take_header(log, line, error);
    ppw_pmc_heading_take(&log->heading, g_strchug(line->text));
    return true;
}

static void count_losses(const log_file *log)
{
    if (log->heading.other_lines)
        ppw_skip(log->skipped, log->heading.other_lines, "lines of other text");
    if (log->misfits)
        ppw_skip(log->skipped, log->misfits,
                 "rows that are cut short or do not fit their header, from line %" PRId64 " on",
                 log->first_misfit);
    if (log->empty_rows)
        ppw_skip(log->skipped, log->empty_rows, "rows without a value");
    if (log->on_other_cores)
        ppw_skip(log->skipped, log->on_other_cores, "rows' core types other than 0");
}

static bool read_log(ppw_pmc_run *run, GTree *skipped, const char *path, GError **error)
{
    g_auto(log_file) log = { run,
                             skipped,
                             ppw_lines_open(path, error),
                             ppw_pmc_heading_new(),
                             g_array_new(false, false, sizeof(struct column)),
                             .turns = g_hash_table_new(NULL, NULL) };
    struct ppw_line line;

    g_array_set_clear_func(log.columns, clear_column);
    if (!log.lines)
        return false;
    ppw_pmc_run_begin_log(run, &log.heading);
    while (ppw_lines_next(log.lines, &line))
        if (!take_line(&log, &line, error))
            return false;
    if (!ppw_lines_finish(log.lines, error))
        return false;
    if (!log.rows && log.misfits)
        g_set_error(error, PPW_STORE_ERROR, PPW_STORE_ERROR_DAMAGED,
                    "%s, line %" PRId64
                    ": neither this row nor any other has a plain number or '-' "
                    "for each column of the header",
                    path, log.first_misfit);
    else if (!log.rows)
        g_set_error(error, PPW_STORE_ERROR, PPW_STORE_ERROR_DAMAGED,
                    "%s is a PMCTrack log without a row", path);
    if (!log.rows)
        return false;
    ppw_pmc_run_end_log(run);
    count_losses(&log);
    return true;
}

static bool read_logs(struct ppw_import *import, GError **error)
{
    g_autoptr(ppw_pmc_run) run = ppw_pmc_run_new(import);

    for (const char *const *path = import->paths; *path; path++)
        if (!read_log(run, import->skipped, *path, error))
            return false;
    ppw_pmc_run_finish(run);
    return true;
}

static bool recognise(const char *path, G_GNUC_UNUSED const char *head, size_t size)
{
    g_autoptr(ppw_lines) lines = size ? ppw_lines_open(path, NULL) : NULL;
    struct ppw_line line;

    for (size_t seen = 0; lines && seen < SEARCHED_BYTES && ppw_lines_next(lines, &line);) {
        seen += line.size + 1;
        make_plain(&line);
        if (is_header(line.text))
            return true;
    }
    return false;
}

const struct ppw_importer ppw_pmctrack_importer = { "PMCTrack log", recognise, read_logs };
