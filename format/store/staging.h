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

/* Needs ppw_staging_close() even when it fails. */
bool ppw_staging_open(struct ppw_staging *staging, const char *path, bool replace, GError **error);
bool ppw_staging_publish(struct ppw_staging *staging, GError **error);
void ppw_staging_close(struct ppw_staging *staging);
