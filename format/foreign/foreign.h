/* Opens any file as a run: PPW's own, or another tool's, which is recognised by its content. */
#pragma once

#include "format/store/reader.h"

/* What some formats do not say themselves. Each may be NULL or 0. */
struct ppw_import_options {
    const char *event;      /* which of the sampled events to keep */
    const char *binary;     /* names the addresses */
    int64_t period_ns;      /* between the rows of a log */
    const char *other_half; /* of the one run that is opened, if it is two files */
};

/* Like ppw_reader_open(). A foreign file is imported into a temporary one, which has no name once
 * this returns. */
ppw_reader *ppw_open_run(const char *path, GError **error);
ppw_reader *ppw_open_run_with(const char *path, const struct ppw_import_options *options,
                              GError **error);
/* Raises the limit on descriptors: an open run holds one, and a workspace may list thousands. */
void ppw_allow_many_runs(void);

/* This thread's imports of text and OTF2 from now on report what share of the file is read. One of
 * text fails once `report` says false. NULL ends that. */
void ppw_import_follow(bool (*report)(void *data, double share), void *data);
/* For an importer that reads no text. */
void ppw_import_tell_follower(double share);

/* One of PPW's own, if perhaps of a later release. */
bool ppw_is_run(const char *path);
bool ppw_is_foreign(const char *path);
const struct ppw_importer *ppw_importer_of(const char *path); /* or NULL */
/* Whether both are of a format in which a run is two files. */
bool ppw_may_be_halves(const char *one, const char *other);

/* Makes one run of files of one format. `paths` ends with NULL. It replaces `output` only once the
 * new file is whole. */
bool ppw_import(const char *const *paths, const struct ppw_import_options *options,
                const char *output, GError **error);
