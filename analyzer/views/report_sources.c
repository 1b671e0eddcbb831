/* Writes source snapshots as numbered lines, with the time that samples found on each. */
#include "analyzer/views/report_sources.h"

#include "viz/cell_text.h"
#include "viz/write_html.h"
#include "viz/write_svg.h"

#include <string.h>

#define LONGEST_WHOLE 1500 /* lines */
#define LINES_BEFORE 5
#define LINES_AFTER 30
#define LONGEST_LINE 1000 /* bytes */

struct file {
    ppw_reader *reader;
    uint32_t id;
    GArray *lines; /* uint32_t, that rows link to */
};

struct ppw_report_sources {
    GArray *files;
};

static void clear_file(void *file)
{
    g_array_unref(((struct file *)file)->lines);
}

ppw_report_sources *ppw_report_sources_new(void)
{
    ppw_report_sources *sources = g_new(ppw_report_sources, 1);

    sources->files = g_array_new(false, false, sizeof(struct file));
    g_array_set_clear_func(sources->files, clear_file);
    return sources;
}

void ppw_report_sources_free(ppw_report_sources *sources)
{
    g_array_unref(sources->files);
    g_free(sources);
}

bool ppw_report_has_sources(const ppw_report_sources *sources)
{
    return sources->files->len > 0;
}

char *ppw_report_sources_anchor(void *sources, struct ppw_source source)
{
    GArray *files = ((ppw_report_sources *)sources)->files;
    struct file *all = (struct file *)files->data;
    unsigned nth = 0;

    if (!ppw_reader_records(source.origin)->files[source.file].has_snapshot || !source.line)
        return NULL;
    while (nth < files->len && (all[nth].reader != source.origin || all[nth].id != source.file))
        nth++;
    if (nth == files->len)
        g_array_append_vals(files,
                            &(struct file){ (ppw_reader *)source.origin, source.file,
                                            g_array_new(false, false, sizeof(uint32_t)) },
                            1);
    g_array_append_val(g_array_index(files, struct file, nth).lines, source.line);
    return g_strdup_printf("f%u-%u", nth, source.line);
}

struct line {
    const char *text;
    size_t length;
    double time_ns;
    bool shown;
};

static GArray *split_lines(GBytes *snapshot)
{
    GArray *lines = g_array_new(false, false, sizeof(struct line));
    const char *at = g_bytes_get_data(snapshot, NULL), *end = at + g_bytes_get_size(snapshot);

    while (at < end) {
        const char *newline = memchr(at, '\n', end - at);
        struct line line = { at, .length = (newline ? newline : end) - at };

        at += line.length + 1;
        line.length -= line.length && line.text[line.length - 1] == '\r';
        g_array_append_val(lines, line);
    }
    return lines;
}

/* Returns the time of the costliest line. */
static double mark_lines(const struct file *file, GArray *lines)
{
    const struct ppw_records *records = ppw_reader_records(file->reader);
    struct line *all = (struct line *)lines->data;
    double most_ns = 0;

    for (unsigned i = 0; i < file->lines->len; i++) {
        int64_t linked = g_array_index(file->lines, uint32_t, i) - 1;

        for (int64_t nth = MAX(0, linked - LINES_BEFORE);
             nth <= linked + LINES_AFTER && nth < lines->len; nth++)
            all[nth].shown = true;
    }
    for (uint32_t i = 0; i < records->line_cost_count; i++) {
        const struct ppw_line_cost *cost = &records->line_costs[i];

        if (cost->file == file->id && cost->line >= 1 && cost->line <= lines->len) {
            all[cost->line - 1].time_ns += (double)cost->time_ns;
            most_ns = MAX(most_ns, all[cost->line - 1].time_ns);
        }
    }
    return most_ns;
}

static void write_line(FILE *out, unsigned nth_file, unsigned number, const struct line *line,
                       double most_ns)
{
    g_autofree char *text = g_strndup(line->text, MIN(line->length, LONGEST_LINE));
    g_autoptr(GString) time = g_string_new("");

    fprintf(out, "<div id=\"f%u-%u\"", nth_file, number);
    if (line->time_ns > 0) {
        fprintf(out, " style=\"--heat:%.0f%%\"", 6 + 34 * line->time_ns / most_ns);
        ppw_format_duration(g_string_append_c(time, '~'), (int64_t)MIN(line->time_ns, 0x1p62));
    }
    fprintf(out, "><span>%s</span><span>%u</span>", time->str, number);
    ppw_write_markup_text(out, text);
    fputs(line->length > LONGEST_LINE ? "…</div>\n" : "</div>\n", out);
}

static const char *run_name(const struct ppw_input *input, const ppw_reader *reader)
{
    for (uint32_t i = 0; i < input->revision_count; i++)
        for (uint32_t j = 0; j < input->revisions[i].run_count; j++)
            if (input->revisions[i].runs[j].reader == reader)
                return input->revisions[i].runs[j].name;
    return "";
}

bool ppw_report_sources_write(const ppw_report_sources *sources, const struct ppw_input *input,
                              FILE *out, GError **error)
{
    for (unsigned nth = 0; nth < sources->files->len; nth++) {
        const struct file *file = &g_array_index(sources->files, struct file, nth);
        g_autoptr(GBytes) snapshot = ppw_reader_load_snapshot(file->reader, file->id, error);

        if (!snapshot)
            return false;
        g_autoptr(GArray) lines = split_lines(snapshot);
        const struct line *all = (struct line *)lines->data;
        double most_ns = mark_lines(file, lines);
        bool whole = lines->len <= LONGEST_WHOLE;
        g_autofree char *title =
            g_strdup_printf("%s, in %s%s", ppw_reader_records(file->reader)->files[file->id].path,
                            run_name(input, file->reader), whole ? "" : " (excerpts)");

        fputs("<details>", out);
        ppw_html_element(out, "summary", title);
        fputs("<div class=\"source\" tabindex=\"0\">\n", out);
        for (unsigned i = 0; i < lines->len; i++) {
            if (whole || all[i].shown)
                write_line(out, nth, i + 1, &all[i], most_ns);
            else if (i == 0 || all[i - 1].shown)
                fputs("<div><span></span><span>⋮</span></div>\n", out);
        }
        fputs("</div></details>\n", out);
    }
    return true;
}
