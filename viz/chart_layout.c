/* An array as a grid: its last dimension runs across and the others down. One dimension wraps. */
#include "viz/chart_layout.h"

#include "viz/chart_parts.h"

#include <inttypes.h>
#include <math.h>

#define READABLE_CELL 20.0
#define LARGEST_CELL 48.0
#define SMALLEST_BOX 8.0 /* smaller cells become an image, without tooltips */
#define MIXED (-1)
#define ROWS_SAMPLED 64
#define LEGEND_THREADS 16

struct plot {
    ppw_scene *scene;
    const struct ppw_chart_frame *frame;
    const struct ppw_array_layout *array;
    int64_t columns, rows;     /* of the whole grid */
    struct ppw_point from, to; /* the plot */
    struct ppw_point first;    /* the column and row at `from` */
    struct ppw_point pitch;    /* pixels an element */
};

/* A thread's place in the order of dealing, which is its row of the table. */
static int64_t turn_of(const struct ppw_array_layout *array, int64_t index)
{
    return index / array->block % array->threads;
}

static int64_t thread_of(const struct ppw_array_layout *array, int64_t turn)
{
    return (array->first_thread + turn) % array->threads;
}

static ppw_ink ink_of(const struct ppw_array_layout *array, int64_t thread)
{
    return ppw_ink_ramp(PPW_RAMP_SEQUENTIAL,
                        array->threads > 1 ? (double)thread / (double)(array->threads - 1) : 0.5);
}

static ppw_ink ink_of_turn(const struct plot *plot, int64_t turn)
{
    return turn == MIXED ? PPW_INK_OTHER : ink_of(plot->array, thread_of(plot->array, turn));
}

/* Appends the subscripts of an element, but for the last `left_out`. */
static void append_subscripts(GString *text, const struct ppw_array_layout *array, int64_t index,
                              unsigned left_out)
{
    int64_t stride = array->elements;

    for (unsigned i = 0; i + left_out < array->dimension_count; i++) {
        stride /= array->dimensions[i];
        g_string_append_printf(text, "[%" PRId64 "]", index / stride % array->dimensions[i]);
    }
}

static char *row_label(const struct plot *plot, int64_t row)
{
    GString *text = g_string_new("");

    append_subscripts(text, plot->array, row * plot->columns, plot->array->dimension_count > 1);
    return g_string_free(text, FALSE);
}

/* Lines of whole rounds or whole blocks make the pattern plain. */
static int64_t wrap(const struct ppw_array_layout *array, double wanted)
{
    int64_t most = (int64_t)CLAMP(wanted, 1, 0x1p61);
    int64_t unit = array->block <= most / array->threads ? array->block * array->threads
                   : array->block <= most                ? array->block
                                                         : 1;

    return array->elements <= most ? array->elements : most / unit * unit;
}

/* The one turn that holds a block of the grid, or MIXED. */
static int64_t turn_of_area(const struct plot *plot, int64_t column, int64_t row, int64_t columns,
                            int64_t rows)
{
    const struct ppw_array_layout *array = plot->array;
    int64_t first = row * plot->columns + column, turn = turn_of(array, first);
    int64_t last = MIN(array->elements - 1, first + (rows - 1) * plot->columns + columns - 1);

    /* The edge between two blocks that each fill the area may as well lie a pixel off. */
    if (array->threads == 1 || last - first < array->block)
        return turn;
    if (plot->columns % array->block == 0 && plot->columns / array->block % array->threads == 0)
        rows = 1; /* all rows are alike */
    if (rows > ROWS_SAMPLED)
        return MIXED;
    for (int64_t start = first; start <= last && rows--; start += plot->columns)
        if (turn_of(array, start) != turn ||
            start / array->block != MIN(last, start + columns - 1) / array->block)
            return MIXED;
    return turn;
}

/* NOLINTBEGIN(clang-analyzer-unix.Malloc): it does not see that g_auto variables are freed. */
/* Returns whether any pixel holds elements of several threads. */
static bool add_image(const struct plot *plot)
{
    unsigned width = (unsigned)(plot->to.x - plot->from.x),
             height = (unsigned)(plot->to.y - plot->from.y);
    g_autofree ppw_ink *cells = g_new(ppw_ink, (size_t)width * height + 1);
    int64_t columns = (int64_t)fmax(1, 1 / plot->pitch.x),
            rows = (int64_t)fmax(1, 1 / plot->pitch.y);
    bool mixed = false;

    for (unsigned y = 0; y < height; y++)
        for (unsigned x = 0; x < width; x++) {
            int64_t column = MIN(plot->columns - 1, (int64_t)(plot->first.x + x / plot->pitch.x));
            int64_t row = MIN(plot->rows - 1, (int64_t)(plot->first.y + y / plot->pitch.y));
            ppw_ink *cell = &cells[(size_t)y * width + x];

            *cell = row * plot->columns + column >= plot->array->elements
                        ? PPW_INK_NONE
                        : ink_of_turn(plot, turn_of_area(plot, column, row,
                                                         MIN(columns, plot->columns - column),
                                                         MIN(rows, plot->rows - row)));
            mixed |= *cell == PPW_INK_OTHER;
        }
    ppw_scene_add_image(plot->scene, plot->from, plot->to, cells, width, height);
    return mixed;
}
/* NOLINTEND(clang-analyzer-unix.Malloc) */

static struct ppw_point corner_of(const struct plot *plot, double column, double row)
{
    return (struct ppw_point){ plot->from.x + (column - plot->first.x) * plot->pitch.x,
                               plot->from.y + (row - plot->first.y) * plot->pitch.y };
}

static void add_element(const struct plot *plot, int64_t column, int64_t row)
{
    int64_t index = row * plot->columns + column, turn = turn_of(plot->array, index);
    struct ppw_point from = corner_of(plot, (double)column, (double)row);
    struct ppw_point to = corner_of(plot, (double)column + 1, (double)row + 1);
    ppw_ink ink = ink_of_turn(plot, turn);
    bool ends_block = plot->array->block > 1 && (index + 1) % plot->array->block == 0;
    double gap = ends_block ? 3 : 1;
    g_autofree char *label = g_strdup_printf("%" PRId64, thread_of(plot->array, turn));
    g_autoptr(GString) tooltip = g_string_new("");

    from = (struct ppw_point){ fmax(from.x, plot->from.x), fmax(from.y, plot->from.y) };
    to = (struct ppw_point){ fmin(to.x, plot->to.x), fmin(to.y, plot->to.y) };
    if (to.x - from.x <= gap || to.y - from.y < 2 || index >= plot->array->elements)
        return;
    append_subscripts(tooltip, plot->array, index, 0);
    g_string_append_printf(tooltip, ": thread %s, block %" PRId64 ", phase %" PRId64, label,
                           index / plot->array->block, index % plot->array->block);
    ppw_scene_add_box(plot->scene, from, (struct ppw_point){ to.x - gap, to.y - 1 }, ink);
    if (ppw_scene_text_width(label) + 3 < to.x - from.x && to.y - from.y > 14)
        ppw_scene_add_text(plot->scene,
                           (struct ppw_point){ (from.x + to.x - 1) / 2, (from.y + to.y - 1) / 2 },
                           0.5, ppw_ink_on(ink), label);
    ppw_scene_add_link(plot->scene, from, to, tooltip->str, (uint32_t)turn);
}

static int64_t round_stride(double least)
{
    double power = pow(10, floor(log10(fmax(1, least)))), digit = fmax(1, least) / power;

    return (int64_t)fmin(0x1p61, power * (digit > 5 ? 10 : digit > 2 ? 5 : digit > 1 ? 2 : 1));
}

static void add_labels(const struct plot *plot)
{
    const char *plus = plot->array->dimension_count > 1 ? "" : "+";
    double last = plot->first.x + (plot->to.x - plot->from.x) / plot->pitch.x, taken_px = -INFINITY;
    int64_t stride = round_stride(
        (18 + 8 * (double)strlen(plus) + 8 * floor(1 + log10(fmax(1, last - 1)))) / plot->pitch.x);

    for (int64_t column = (int64_t)plot->first.x / stride * stride; column < plot->columns;
         column += stride) {
        struct ppw_point at = { corner_of(plot, (double)column + 0.5, 0).x, plot->from.y - 10 };
        g_autofree char *label = g_strdup_printf(*plus ? "+%" PRId64 : "[%" PRId64 "]", column);

        if (at.x > plot->to.x)
            break;
        if (at.x >= plot->from.x)
            ppw_axis_add_label(plot->scene, at, label, &taken_px);
    }
    stride = round_stride(PPW_CHART_LINE_HEIGHT / plot->pitch.y);
    for (int64_t row = (int64_t)plot->first.y / stride * stride; row < plot->rows; row += stride) {
        struct ppw_point at = { plot->from.x - 6, corner_of(plot, 0, (double)row + 0.5).y };
        g_autofree char *label = row_label(plot, row);
        g_autofree char *fitted = ppw_scene_fit(label, at.x - 2);

        if (at.y > plot->to.y)
            break;
        if (at.y >= plot->from.y)
            ppw_scene_add_text(plot->scene, at, 1, PPW_INK_FAINT, fitted);
    }
}

static double add_key(const struct plot *plot, double top)
{
    const struct ppw_array_layout *array = plot->array;
    g_autofree char *last = g_strdup_printf("%" PRId64, array->threads - 1);
    double left = PPW_CHART_MARGIN + ppw_scene_text_width("Thread 0") + 6, y = top + 8;
    double right = fmin(left + 192, plot->frame->width - ppw_scene_text_width(last) - 18);
    double step = (right - left) / (double)array->threads;

    ppw_scene_add_text(plot->scene, (struct ppw_point){ PPW_CHART_MARGIN, y }, 0, PPW_INK_FAINT,
                       "Thread 0");
    if (array->threads > LEGEND_THREADS)
        ppw_chart_add_ramp(plot->scene, (struct ppw_point){ left, y - 5 },
                           (struct ppw_point){ right, y + 5 }, PPW_RAMP_SEQUENTIAL);
    for (int i = 0; array->threads <= LEGEND_THREADS && i < array->threads; i++)
        ppw_scene_add_box(plot->scene, (struct ppw_point){ left + i * step, y - 5 },
                          (struct ppw_point){ left + (i + 1) * step - 1, y + 5 }, ink_of(array, i));
    ppw_scene_add_text(plot->scene, (struct ppw_point){ right + 6, y }, 0, PPW_INK_FAINT, last);
    return top + PPW_CHART_LINE_HEIGHT;
}

/* `cell` is the size that one dimension wraps for, or 0 to wrap it to the shape of the room. */
static void choose_grid(struct plot *plot, double cell)
{
    const struct ppw_array_layout *array = plot->array;
    double width = plot->to.x - plot->from.x, height = plot->to.y - plot->from.y;
    double shaped = fmax(sqrt((double)array->elements * width / height), 16);

    plot->columns = array->dimension_count > 1
                        ? array->dimensions[array->dimension_count - 1]
                        : wrap(array, cell ? fmin(shaped, width / cell) : shaped);
    plot->rows = (array->elements - 1) / plot->columns + 1;
}

/* Sets the room, and the grid within it. */
static void begin(struct plot *plot, const struct ppw_chart *chart, double cell)
{
    const struct ppw_array_layout *array = plot->array;
    const struct ppw_chart_frame *frame = plot->frame;
    double top = add_key(plot, ppw_chart_add_title(plot->scene, chart, frame->table)) + 24;
    g_autoptr(GString) longest = g_string_new("");

    append_subscripts(longest, array, array->elements - 1, array->dimension_count > 1);
    plot->from = (struct ppw_point){
        ceil(PPW_CHART_MARGIN + 6 + fmin(frame->width / 3, ppw_scene_text_width(longest->str))), top
    };
    plot->to = (struct ppw_point){ floor(frame->width - PPW_CHART_MARGIN),
                                   fmax(top + READABLE_CELL, floor(frame->height - 28)) };
    choose_grid(plot, cell);
}

/* Shows a part of the grid that begins at `first`. Cells are square until they get too small. */
static void finish(struct plot *plot, double columns, double rows, const char *note)
{
    struct ppw_point most = { (plot->to.x - plot->from.x) / columns,
                              (plot->to.y - plot->from.y) / rows };
    double zoom = 1 / fmin(plot->frame->to.x - plot->frame->from.x, 1);
    double side = fmax(READABLE_CELL, fmin(LARGEST_CELL * zoom, fmin(most.x, most.y)));

    plot->pitch = (struct ppw_point){ fmin(most.x, side), fmin(most.y, side) };
    plot->to = (struct ppw_point){ plot->from.x + round(columns * plot->pitch.x),
                                   plot->from.y + round(rows * plot->pitch.y) };
    if (fmin(plot->pitch.x, plot->pitch.y) < SMALLEST_BOX) {
        if (add_image(plot))
            note = "Grey: several threads within a pixel.";
    } else {
        for (int64_t row = (int64_t)plot->first.y;
             row < plot->rows && (double)row < plot->first.y + rows; row++)
            for (int64_t column = (int64_t)plot->first.x;
                 column < plot->columns && (double)column < plot->first.x + columns; column++)
                add_element(plot, column, row);
    }
    add_labels(plot);
    ppw_scene_set_plot(plot->scene, plot->from, plot->to);
    ppw_scene_set_size(
        plot->scene,
        (struct ppw_point){ plot->frame->width,
                            6 + ppw_chart_add_note(plot->scene, plot->to.y + 6, note) });
}

void ppw_chart_array_start(ppw_scene *scene, const struct ppw_chart *chart,
                           const struct ppw_chart_frame *frame)
{
    struct plot plot = { scene, frame, .array = ppw_table_attachment(frame->table) };

    if (!plot.array) {
        ppw_chart_add_message(scene, "Nothing to draw");
        return;
    }
    g_autofree char *last = g_strdup_printf("%" PRId64, plot.array->threads - 1);
    double cell = fmax(READABLE_CELL, ppw_scene_text_width(last) + 5);

    begin(&plot, chart, cell);

    double columns = CLAMP(floor((plot.to.x - plot.from.x) / cell), 1, (double)plot.columns);
    double rows = CLAMP(floor((plot.to.y - plot.from.y) / cell), 1, (double)plot.rows);
    g_autofree char *note = g_strdup_printf("The first %.0f of %" PRId64 " elements.",
                                            columns * rows, plot.array->elements);
    g_autofree char *corner =
        g_strdup_printf("The first %.0f × %.0f of %" PRId64 " × %" PRId64 " elements.", rows,
                        columns, plot.rows, plot.columns);

    if (rows < (double)plot.rows && plot.array->threads > 1 &&
        plot.array->block < plot.array->elements &&
        rows * (double)plot.columns <= (double)plot.array->block) {
        choose_grid(&plot, 0);
        finish(&plot, (double)plot.columns, (double)plot.rows,
               "The whole array: its first elements are all on one thread.");
        return;
    }
    finish(&plot, columns, rows,
           columns * rows >= (double)plot.array->elements ? ""
           : plot.array->dimension_count > 1              ? corner
                                                          : note);
}

void ppw_chart_array_whole(ppw_scene *scene, const struct ppw_chart *chart,
                           const struct ppw_chart_frame *frame)
{
    struct plot plot = { scene, frame, .array = ppw_table_attachment(frame->table) };

    if (!plot.array) {
        ppw_chart_add_message(scene, "Nothing to draw");
        return;
    }
    begin(&plot, chart, 0);
    plot.first = (struct ppw_point){ frame->from.x * (double)plot.columns,
                                     frame->from.y * (double)plot.rows };
    finish(&plot, (frame->to.x - frame->from.x) * (double)plot.columns,
           (frame->to.y - frame->from.y) * (double)plot.rows, "");
}
