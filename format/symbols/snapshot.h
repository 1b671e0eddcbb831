/* Reads what ppwcc embedded in one ELF file: how each unit was built, and its source files.
 * Everything returned belongs to the ppw_snapshot and lasts until it is closed. */
#pragma once

#include <glib.h>
#include <stdbool.h>
#include <stdint.h>

#define PPW_SNAPSHOT_ERROR ppw_snapshot_error_quark()
GQuark ppw_snapshot_error_quark(void);

enum ppw_snapshot_error {
    PPW_SNAPSHOT_ERROR_DAMAGED,
};

/* Larger files are left out of a snapshot. */
#define PPW_SNAPSHOT_FILE_MAX_BYTES (64u << 20)

typedef struct ppw_snapshot ppw_snapshot;

struct ppw_snapshot_file {
    const char *path;   /* as ppw_symbols_line() names it; any bytes, so maybe not UTF-8 */
    const char *digest; /* SHA-256 of the contents, in hexadecimal */
    /* Units were built from different contents of this path. The latest built is the one given,
     * and the other units' line numbers may not fit it. */
    bool conflicting;
};

/* One source file's compilation. */
struct ppw_snapshot_unit {
    const char *source;
    int64_t build_time;   /* seconds since 1970; SOURCE_DATE_EPOCH where that was set */
    const char *compiler; /* such as "gcc version 12.2.0 (Debian 12.2.0-14)" */
    const char *flags;    /* the user's, without inputs and outputs; may be empty */
    const char *revision; /* the git commit, with "-dirty" if the unit differed from it; or NULL */
};

/* Looks in the separate debug file too. A file that ppwcc did not build has no units or files. */
ppw_snapshot *ppw_snapshot_open(const char *path, GError **error);
void ppw_snapshot_close(ppw_snapshot *snapshot);
G_DEFINE_AUTOPTR_CLEANUP_FUNC(ppw_snapshot, ppw_snapshot_close)

/* The latest built comes first. */
const struct ppw_snapshot_unit *ppw_snapshot_units(const ppw_snapshot *snapshot, size_t *count);

/* Each path once, however many units read it. */
const struct ppw_snapshot_file *const *ppw_snapshot_files(const ppw_snapshot *snapshot,
                                                          size_t *count);

/* A file as the zlib stream that the caller then owns, and its size once inflated; or NULL. */
GBytes *ppw_snapshot_packed(const ppw_snapshot *snapshot, const struct ppw_snapshot_file *file,
                            uint32_t *size);

/* The strings of .comment and the "$Key: value $" strings of the data, each once, as UTF-8,
 * ending in NULL. Only the first call searches. */
const char *const *ppw_snapshot_idents(ppw_snapshot *snapshot);
