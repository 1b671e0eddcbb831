/* Tells from a file's first page whether it is a whole .ppw file that this release can read. */
#pragma once

#include "format/store/error.h"

#include <stdint.h>

/* Returns the file's size, or -1. */
int64_t ppw_identify(int fd, const char *path, GError **error);
