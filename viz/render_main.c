/* ppw-render png|pdf: turns the SVG on standard input into that format on standard output.
 * It is a program of its own since loading librsvg takes longer than most views do. */
#include <cairo-pdf.h>
#include <gio/gunixinputstream.h>
#include <librsvg/rsvg.h>
#include <math.h>
#include <stdbool.h>
#include <stdio.h>

#define POINTS_PER_PIXEL 0.75

static cairo_status_t write_bytes(void *out, const unsigned char *data, unsigned size)
{
    return fwrite(data, 1, size, out) == size ? CAIRO_STATUS_SUCCESS : CAIRO_STATUS_WRITE_ERROR;
}

static int fail(const char *message)
{
    fputs(message, stderr);
    return 1;
}

int main(int argc, char **argv)
{
    g_autoptr(GError) error = NULL;
    g_autoptr(GInputStream) in = g_unix_input_stream_new(0, FALSE);
    RsvgRectangle page = { 0 };

    if (argc != 2)
        return fail("usage: ppw-render png|pdf <IN.svg >OUT\n");
    bool pdf = g_str_equal(argv[1], "pdf");
    RsvgHandle *svg =
        rsvg_handle_new_from_stream_sync(in, NULL, RSVG_HANDLE_FLAG_UNLIMITED, NULL, &error);

    if (!svg)
        return fail(error->message);
    rsvg_handle_get_intrinsic_size_in_pixels(svg, &page.width, &page.height);
    page.width *= pdf ? POINTS_PER_PIXEL : 1;
    page.height *= pdf ? POINTS_PER_PIXEL : 1;

    cairo_surface_t *surface =
        pdf ? cairo_pdf_surface_create_for_stream(write_bytes, stdout, page.width, page.height)
            : cairo_image_surface_create(CAIRO_FORMAT_RGB24, (int)ceil(page.width),
                                         (int)ceil(page.height));
    cairo_t *cr = cairo_create(surface);
    cairo_status_t status = cairo_status(cr);

    if (!status && !rsvg_handle_render_document(svg, cr, &page, &error))
        return fail(error->message);
    cairo_destroy(cr);
    g_object_unref(svg);
    if (!status && !pdf)
        status = cairo_surface_write_to_png_stream(surface, write_bytes, stdout);
    cairo_surface_finish(surface);
    status = status ? status : cairo_surface_status(surface);
    cairo_surface_destroy(surface);
    return status ? fail(cairo_status_to_string(status)) : fflush(stdout) != 0;
}
