/* Why a .ppw file cannot be read or written. Every message starts with the file's path. */
#pragma once

#include <glib.h>
#include <stdbool.h>

#define PPW_STORE_ERROR ppw_store_error_quark()
GQuark ppw_store_error_quark(void);

/* Failures of the system, such as a full disk or a denied permission, are in G_FILE_ERROR. */
enum ppw_store_error {
    PPW_STORE_ERROR_MISSING,
    PPW_STORE_ERROR_TRUNCATED,
    PPW_STORE_ERROR_DAMAGED,
    PPW_STORE_ERROR_FOREIGN, /* not SQLite, or another application's database */
    PPW_STORE_ERROR_TOO_NEW,
    PPW_STORE_ERROR_INVALID, /* a writer was given records that break the format's rules */
};

/* Both set `error` and return false. The first words the message by its code. */
bool ppw_store_fail(GError **error, enum ppw_store_error code, const char *path, const char *format,
                    ...) G_GNUC_PRINTF(4, 5);
bool ppw_store_fail_errno(GError **error, const char *path, const char *action, int number);
