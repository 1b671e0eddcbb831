/* Encodes the one kind of PNG that scenes need. A library would slow every start of ppwprof. */
#include "viz/png.h"

#include <libdeflate.h>
#include <math.h>

#define LONGEST_ENLARGED 8192

uint32_t *ppw_pixels_of_image(const struct ppw_shape *image, enum ppw_theme theme)
{
    size_t count = (size_t)image->columns * image->rows;
    uint32_t *pixels = g_new(uint32_t, count);
    struct {
        ppw_ink ink;
        uint32_t pixel;
    } known[256] = { { PPW_INK_NONE, 0 } };

    for (size_t i = 1; i < G_N_ELEMENTS(known); i++)
        known[i] = known[0];
    for (size_t i = 0; i < count; i++) {
        ppw_ink ink = image->cells[i];
        unsigned slot = ink * 2654435761U >> 24;

        if (known[slot].ink != ink) {
            known[slot].ink = ink;
            known[slot].pixel = ink == PPW_INK_NONE ? 0 : 0xff000000 | ppw_ink_colour(ink, theme);
        }
        pixels[i] = known[slot].pixel;
    }
    return pixels;
}

static void append_word(GByteArray *bytes, uint32_t word)
{
    word = GUINT32_TO_BE(word);
    g_byte_array_append(bytes, (uint8_t *)&word, sizeof word);
}

static void append_chunk(GByteArray *png, const char *type, const uint8_t *data, size_t size)
{
    append_word(png, size);
    g_byte_array_append(png, (const uint8_t *)type, 4);
    g_byte_array_append(png, data, size);
    append_word(png, libdeflate_crc32(0, png->data + png->len - size - 4, size + 4));
}

static unsigned enlarged(unsigned cells, double shown)
{
    return MAX(cells, (unsigned)fmin(LONGEST_ENLARGED, fmax(1, round(shown))));
}

GBytes *ppw_png_of_image(const struct ppw_shape *image, enum ppw_theme theme)
{
    unsigned width = enlarged(image->columns, image->points[1].x - image->points[0].x);
    unsigned height = enlarged(image->rows, image->points[1].y - image->points[0].y);
    g_autofree uint32_t *pixels = ppw_pixels_of_image(image, theme);
    g_autoptr(GByteArray) header = g_byte_array_new();
    g_autoptr(GByteArray) lines = g_byte_array_new();
    GByteArray *png = g_byte_array_append(g_byte_array_new(), (uint8_t *)"\x89PNG\r\n\x1a\n", 8);

    for (size_t y = 0; y < height; y++) {
        const uint32_t *line = pixels + y * image->rows / height * image->columns;

        g_byte_array_append(lines, (uint8_t[]){ 0 }, 1); /* no filter */
        for (size_t x = 0; x < width; x++) {
            uint32_t pixel = line[x * image->columns / width];

            append_word(lines, pixel << 8 | pixel >> 24);
        }
    }
    struct libdeflate_compressor *compressor = libdeflate_alloc_compressor(6);
    size_t room = libdeflate_zlib_compress_bound(compressor, lines->len);
    g_autofree uint8_t *packed = g_malloc(room);

    append_word(header, width);
    append_word(header, height);
    g_byte_array_append(header, (uint8_t[]){ 8, 6, 0, 0, 0 }, 5); /* RGBA, 8 bits each */
    append_chunk(png, "IHDR", header->data, header->len);
    append_chunk(png, "IDAT", packed,
                 libdeflate_zlib_compress(compressor, lines->data, lines->len, packed, room));
    append_chunk(png, "IEND", packed, 0);
    libdeflate_free_compressor(compressor);
    return g_byte_array_free_to_bytes(png);
}
