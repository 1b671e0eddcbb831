/* Paints the bar or dot, and leaves the text to GTK, so that screen readers still get it. */
#include "analyzer/gui/bar_cell.h"

#include "analyzer/gui/widgets.h"

#define BAR_OPACITY 0.38
#define DOT_SIZE 8

struct _PpwBarCell {
    GtkCellRendererText parent;
    ppw_ink ink;
    double share;
    bool dot;
};

G_DEFINE_TYPE(PpwBarCell, ppw_bar_cell, GTK_TYPE_CELL_RENDERER_TEXT)

void ppw_bar_cell_set(GtkCellRenderer *cell, ppw_ink ink, double share, bool dot)
{
    PpwBarCell *bar = PPW_BAR_CELL(cell);

    bar->ink = ink;
    bar->share = share;
    bar->dot = dot;
}

static void render(GtkCellRenderer *cell, cairo_t *cr, GtkWidget *widget,
                   const GdkRectangle *background, const GdkRectangle *area,
                   GtkCellRendererState flags)
{
    const PpwBarCell *bar = PPW_BAR_CELL(cell);
    GdkRectangle text = *area;

    if (bar->share > 0 || bar->dot) {
        GdkRGBA colour = ppw_ink_rgba(bar->ink, widget, bar->dot ? 1 : BAR_OPACITY);

        /* No ink stands out on the selection's colour, and its text is light. */
        if (flags & GTK_CELL_RENDERER_SELECTED)
            colour.red = colour.green = colour.blue = bar->dot;
        gdk_cairo_set_source_rgba(cr, &colour);
        if (bar->dot)
            cairo_arc(cr, area->x + PPW_DOT_WIDTH - DOT_SIZE / 2.0 - 1,
                      area->y + area->height / 2.0, DOT_SIZE / 2.0, 0, 2 * G_PI);
        else
            cairo_rectangle(cr, area->x + 1, area->y + 2, (area->width - 2) * bar->share,
                            MIN(area->height - 4, 20));
        cairo_fill(cr);
    }
    if (bar->dot) {
        text.x += PPW_DOT_WIDTH;
        text.width = MAX(1, text.width - PPW_DOT_WIDTH);
    }
    GTK_CELL_RENDERER_CLASS(ppw_bar_cell_parent_class)
        ->render(cell, cr, widget, background, &text, flags);
}

static void ppw_bar_cell_class_init(PpwBarCellClass *class)
{
    GTK_CELL_RENDERER_CLASS(class)->render = render;
}

static void ppw_bar_cell_init(G_GNUC_UNUSED PpwBarCell *cell)
{
}
