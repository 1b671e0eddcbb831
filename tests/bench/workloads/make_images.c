/* make_images A.png B.jpg: draws waves, edges and grain, which compress about as a photo does. */
#include <math.h>
#include <stb/stb_image_write.h>
#include <stdint.h>

enum {
    WIDTH = 640,
    HEIGHT = 480,
    CHANNELS = 3,
    JPEG_QUALITY = 90
};

int main(int argc, char **argv)
{
    static uint8_t pixels[HEIGHT][WIDTH][CHANNELS];
    uint32_t grain = 1;

    for (int y = 0; y < HEIGHT; y++)
        for (int x = 0; x < WIDTH; x++)
            for (int c = 0; c < CHANNELS; c++) {
                int tile = (x / 53 + y / 41) % 3;

                grain = grain * 1664525 + 1013904223;
                pixels[y][x][c] = (uint8_t)(90 + 70 * sin(x / (19.0 + c) + cos(y / 31.0) * 3) +
                                            tile * 35 + (grain >> 29));
            }
    return argc != 3 || !stbi_write_png(argv[1], WIDTH, HEIGHT, CHANNELS, pixels, 0) ||
           !stbi_write_jpg(argv[2], WIDTH, HEIGHT, CHANNELS, pixels, JPEG_QUALITY);
}
