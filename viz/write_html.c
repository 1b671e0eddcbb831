/* Pages: their frame, notices, charts and tables. All that a run supplies goes in as text. */
#include "viz/write_html.h"

#include "viz/cell_text.h"
#include "viz/chart_parts.h"
#include "viz/write_svg.h"

#include <math.h>
#include <string.h>

#define NAME_COLUMNS 64
#define DEEPEST_INDENT 24

static const char style[] =
#include "viz/page.css.inc"
    ;
static const char script[] =
#include "viz/page.js.inc"
    ;

void ppw_html_element(FILE *out, const char *opening, const char *text)
{
    fprintf(out, "<%s>", opening);
    ppw_write_markup_text(out, text);
    fprintf(out, "</%.*s>\n", (int)strcspn(opening, " "), opening);
}

/* The page's policy lets no script run but its own, and nothing load. */
static char *hash_script(void)
{
    g_autoptr(GChecksum) checksum = g_checksum_new(G_CHECKSUM_SHA256);
    uint8_t digest[32];
    gsize size = sizeof digest;

    g_checksum_update(checksum, (const uint8_t *)script, -1);
    g_checksum_get_digest(checksum, digest, &size);
    return g_base64_encode(digest, size);
}

void ppw_html_begin(FILE *out, const struct ppw_export *export)
{
    g_autofree char *hash = hash_script();

    fprintf(out,
            "<!DOCTYPE html>\n<html lang=\"en\" class=\"%s\">\n<head>\n<meta charset=\"utf-8\">\n"
            "<meta name=\"viewport\" content=\"width=device-width, initial-scale=1\">\n"
            "<meta http-equiv=\"Content-Security-Policy\" content=\"default-src 'none'; "
            "img-src data:; style-src 'unsafe-inline'; script-src 'sha256-%s'\">\n",
            export->themed ? ppw_theme_names[export->theme] : "auto", hash);
    ppw_html_element(out, "title", export->title);
    fprintf(out, "<style>%s</style>\n<script>%s</script>\n</head>\n<body>\n<header>\n", style,
            script);
    ppw_html_element(out, "h1", export->title);
    if (export->subtitle)
        ppw_html_element(out, "p", export->subtitle);
    fputs("</header>\n", out);
}

void ppw_html_end(FILE *out)
{
    fputs("</body>\n</html>\n", out);
}

void ppw_html_notices(FILE *out, const struct ppw_table *table, GHashTable *told)
{
    for (uint32_t i = 0; i < ppw_table_notice_count(table); i++) {
        const char *text = ppw_table_notice(table, i)->text;

        if (!told || g_hash_table_add(told, g_strdup(text)))
            ppw_html_element(out, "p class=\"notice\"", text);
    }
}

static void write_chart(FILE *out, const struct ppw_table *table, const struct ppw_export *export,
                        const struct ppw_chart *chart)
{
    g_autoptr(ppw_scene) scene = ppw_export_lay_out(table, export, chart);
    g_autofree char *title = ppw_chart_title(chart, table);

    fputs("<figure data-variant=\"", out);
    ppw_write_markup_text(out, chart->variant ? chart->variant : "");
    fputs("\">\n", out);
    ppw_write_svg_in_page(out, scene, title);
    fputs("</figure>\n", out);
}

void ppw_html_charts(FILE *out, const struct ppw_table *table, const struct ppw_export *export)
{
    for (const struct ppw_chart *chart = export->charts; chart && chart->name; chart++) {
        if (!export->chart && chart->variant && (chart == export->charts || !chart[-1].variant))
            fputs("<div class=\"variants\">\n", out);
        if (!export->chart || export->chart == chart)
            write_chart(out, table, export, chart);
        if (!export->chart && chart->variant && !chart[1].variant)
            fputs("</div>\n", out);
    }
}

struct sheet {
    FILE *out;
    const struct ppw_table *table;
    const struct ppw_html_links *links;
    uint32_t name_column, rank_column;
    double largest; /* in the rank column */
};

static void write_text_cell(const struct sheet *sheet, uint32_t row, uint32_t column, bool linked)
{
    FILE *out = sheet->out;
    const struct ppw_row *about = ppw_table_row(sheet->table, row);
    g_autofree char *full = ppw_chart_cell_text(sheet->table, row, column);
    g_autoptr(GString) shown = g_string_new("");
    g_autofree char *anchor = linked && sheet->links && about->source.origin
                                  ? sheet->links->anchor(sheet->links->data, about->source)
                                  : NULL;
    bool is_name = g_str_has_suffix(ppw_table_column(sheet->table, column)->id, "name");
    bool prose =
        ppw_table_is_prose(sheet->table, column) || (!is_name && strlen(full) > NAME_COLUMNS);

    ppw_format_name(shown, full, prose ? UINT32_MAX : NAME_COLUMNS);
    fputs(prose ? "<td class=\"prose\"" : "<td", out);
    if (column == 0 && about->depth)
        fprintf(out, " style=\"--depth:%u\"", MIN(about->depth, DEEPEST_INDENT));
    if (!g_str_equal(shown->str, full)) {
        fputs(" title=\"", out);
        ppw_write_markup_text(out, full);
        fputc('"', out);
    }
    fputc('>', out);
    if (column == sheet->name_column)
        fprintf(out, "<i style=\"background:#%06x\"></i>",
                ppw_ink_colour(ppw_chart_name_ink(sheet->table, row, column), PPW_THEME_LIGHT));
    if (anchor)
        fprintf(out, "<a href=\"#%s\">", anchor);
    ppw_write_markup_text(out, shown->str);
    fputs(anchor ? "</a></td>" : "</td>", out);
}

static void write_value_cell(const struct sheet *sheet, uint32_t row, uint32_t column)
{
    FILE *out = sheet->out;
    const struct ppw_cell *cell = ppw_table_cell(sheet->table, row, column);
    enum ppw_type type = ppw_table_column(sheet->table, column)->type;
    g_autoptr(GString) text = g_string_new("");

    fputs(type == PPW_TYPE_TEXT || type == PPW_TYPE_NULL ? "<td" : "<td class=\"number\"", out);
    if (cell->type != PPW_TYPE_NULL) {
        ppw_format_raw_number(text, cell);
        fprintf(out, " data-value=\"%s\"", text->str);
    }
    if (column == sheet->rank_column && fabs(ppw_cell_number(cell)) > 0)
        fprintf(out, " style=\"--bar:%.0f%%\"", 100 * fabs(ppw_cell_number(cell)) / sheet->largest);
    fputc('>', out);
    ppw_format_table_cell(g_string_truncate(text, 0), sheet->table, row, column);
    ppw_write_markup_text(out, text->str);
    fputs("</td>", out);
}

static void write_row(const struct sheet *sheet, uint32_t row)
{
    bool linked = false; /* the first short text leads to the source */

    fprintf(sheet->out, "<tr data-depth=\"%u\">", ppw_table_row(sheet->table, row)->depth);
    for (uint32_t column = 0; column < ppw_table_column_count(sheet->table); column++) {
        if (ppw_table_column(sheet->table, column)->hidden)
            continue;
        if (ppw_table_cell(sheet->table, row, column)->type == PPW_TYPE_TEXT) {
            bool links = !linked && !ppw_table_is_prose(sheet->table, column);

            write_text_cell(sheet, row, column, links);
            linked |= links;
        } else {
            write_value_cell(sheet, row, column);
        }
    }
    fputs("</tr>\n", sheet->out);
}

void ppw_html_table(FILE *out, const struct ppw_table *table,
                    const struct ppw_write_options *options, const struct ppw_html_links *links)
{
    g_autoptr(GArray) rows = ppw_order_list(options->order);
    struct sheet sheet = { out, table, links, ppw_table_find_column(table, "name"),
                           .rank_column = ppw_table_rank_column(table) };
    unsigned all = rows->len;

    if (!all) {
        ppw_html_element(out, "p class=\"aside\"", "There are no rows to show.");
        return;
    }
    if (options->top && all > options->top)
        ppw_keep_top_rows(table, rows, options->top);
    for (unsigned i = 0; i < rows->len; i++)
        sheet.largest = fmax(
            sheet.largest,
            fabs(ppw_chart_number(table, g_array_index(rows, uint32_t, i), sheet.rank_column)));
    fputs("<div class=\"sheet\" tabindex=\"0\"><table>\n<thead><tr>", out);
    for (uint32_t column = 0; column < ppw_table_column_count(table); column++) {
        const struct ppw_column *about = ppw_table_column(table, column);
        bool is_text = about->type == PPW_TYPE_TEXT || about->type == PPW_TYPE_NULL;

        if (!about->hidden)
            ppw_html_element(out, is_text ? "th" : "th class=\"number\"", about->title);
    }
    fputs("</tr></thead>\n<tbody>\n", out);
    for (unsigned i = 0; i < rows->len && !ferror(out); i++)
        write_row(&sheet, g_array_index(rows, uint32_t, i));
    fputs("</tbody></table></div>\n", out);
    if (rows->len < all)
        fprintf(out, "<p class=\"aside\">Showing the top %u of %u rows; --top=0 shows all.</p>\n",
                rows->len, all);
}

void ppw_write_html(FILE *out, const struct ppw_table *table, const struct ppw_export *export)
{
    struct ppw_export titled = *export;

    titled.title = export->title ? export->title : ppw_table_name(table);
    ppw_html_begin(out, &titled);
    fputs("<main><section>\n", out);
    ppw_html_notices(out, table, NULL);
    ppw_html_charts(out, table, export);
    ppw_html_table(out, table, &export->table, NULL);
    fputs("</section></main>\n", out);
    ppw_html_end(out);
}
