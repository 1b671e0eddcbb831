/* Decodes each image file once a unit, with stb_image. */
#include "workload.h"

#include <stb/stb_image.h>
#include <stdlib.h>

uint64_t workload(long units, char **files)
{
    uint64_t checksum = 0;

    for (long i = 0; i < units; i++)
        for (char **file = files; *file; file++) {
            int width, height, channels;
            stbi_uc *pixels = stbi_load(*file, &width, &height, &channels, 3);

            if (!pixels) {
                fprintf(stderr, "%s: %s\n", *file, stbi_failure_reason());
                exit(1);
            }
            checksum = checksum * 31 + pixels[i * 7919 % (3L * width * height)];
            stbi_image_free(pixels);
        }
    return checksum;
}
