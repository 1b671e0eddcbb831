/* A new file that appears under its name whole or not at all. */
#pragma once

#include "format/store/error.h"

struct ppw_staging {
    int fd;
    bool replace;
    char *path;      /* as the user gave it */
    char *target;    /* with a symbolic link followed */
    char *temporary; /* NULL once there is nothing to remove */
};

/* Needs ppw_staging_close() even when it fails. `name` is the temporary one, which is taken from
 * any file that has it; NULL picks a new one. */
bool ppw_staging_open(struct ppw_staging *staging, const char *path, const char *name, bool replace,
                      GError **error);
bool ppw_staging_write(struct ppw_staging *staging, const void *bytes, size_t size, GError **error);
bool ppw_staging_publish(struct ppw_staging *staging, GError **error);
void ppw_staging_close(struct ppw_staging *staging);
