/* The container: an SQLite database on an open descriptor, with a checksum in every page. */
#pragma once

#include "format/store/error.h"

#include <sqlite3.h>
#include <stdint.h>

#define PPW_APPLICATION_ID 0x50505721 /* "PPW!" */
#define PPW_FORMAT_VERSION 1
#define PPW_PAGE_BYTES 4096
#define PPW_PAGE_CHECKSUM_BYTES 4
#define PPW_MAX_ROW_BYTES (128 << 20)

/* The descriptor stays the caller's. The connection is for one thread at a time. */
sqlite3 *ppw_pages_create(int fd, const char *path, GError **error);
sqlite3 *ppw_pages_open(int fd, const char *path, GError **error);

/* Sets `error` from the connection's last failure and returns false. */
bool ppw_pages_fail(sqlite3 *db, const char *path, GError **error);

/* Checks the pages in the first `size` bytes, also those that no query would touch. */
bool ppw_pages_verify(int fd, const char *path, int64_t size, GError **error);
