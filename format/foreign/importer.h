/* What a foreign format provides and is given. Each has a row in foreign.c. */
#pragma once

#include "format/foreign/foreign.h"
#include "format/perfsuite/xml.h"
#include "format/store/writer.h"

#include <zlib.h>

#define PPW_HEAD_BYTES 65536

struct ppw_import {
    const char *const *paths; /* at least one; NULL follows the last */
    ppw_writer *writer;       /* events go through a ppw_builder made on it */
    GTree *skipped;           /* for ppw_skip(); it becomes a notice */
    const struct ppw_import_options *options;
};

struct ppw_importer {
    const char *name;
    /* `head` is the file's start as text.h decodes it, and a NUL follows it. A folder's is empty.
     */
    bool (*recognise)(const char *path, const char *head, size_t size);
    /* Writes every record, the summary too. */
    bool (*read)(struct ppw_import *import, GError **error);
};

/* OTF2 has this instead of `read`: another process makes the whole file. */
bool ppw_otf2_convert(const char *const *paths, const char *output, GError **error);

/* Has `read` fill the writer, and commits it. */
bool ppw_importer_run(const struct ppw_importer *importer, const char *const *paths,
                      const struct ppw_import_options *options, ppw_writer *writer, GError **error);

extern const struct ppw_importer ppw_perfsuite_importer;
extern const struct ppw_importer ppw_chrome_importer, ppw_perf_script_importer, ppw_folded_importer;
extern const struct ppw_importer ppw_otf2_importer;
extern const struct ppw_importer ppw_pmctrack_importer, ppw_vms_importer, ppw_ctf_importer;

#define PPW_IMPORT_ROOT_REGION                           \
    ((struct ppw_region){ .name = "(outside functions)", \
                          .kind = PPW_REGION_THREAD,     \
                          .file = PPW_NO_ID,             \
                          .module = PPW_NO_ID })

/* For a run without events. A region, its site and its path then have one id, which this gives. */
uint32_t ppw_import_add_flat_path(ppw_writer *writer, uint32_t parent,
                                  const struct ppw_region *region);
/* Unless the value is NULL or empty. */
void ppw_import_add_fact(ppw_writer *writer, const char *key, const char *value);
void ppw_import_add_notice(ppw_writer *writer, bool applies, const char *id, const char *text);

/* Counts what was left out, by kind: "<gadget> elements". */
GTree *ppw_skipped_new(void);
void ppw_skip(GTree *skipped, int64_t count, const char *format, ...) G_GNUC_PRINTF(3, 4);
/* A sentence, or NULL if nothing was. */
char *ppw_skipped_describe(GTree *skipped);

/* Reads a file, gzipped or not. Close it with gzclose(). */
gzFile ppw_foreign_open(const char *path, GError **error);
/* Gives a number of bytes, 0 at the end, or -1. The error's message starts with the path. */
long ppw_foreign_read(gzFile file, const char *path, void *buffer, unsigned size, GError **error);
/* A whole document, gzipped or not, for ppw_xml_free(). */
ppw_xml *ppw_foreign_read_xml(const char *path, GError **error);
