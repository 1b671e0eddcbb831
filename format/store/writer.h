/* Writes a .ppw file as a stream of records, from one thread.
 *
 * Each call copies what it is given, and the add calls return the new record's id. A record may
 * name one that is added later, except where said. After a failure the calls do nothing, and
 * ppw_writer_commit() reports the first one. */
#pragma once

#include "format/store/counts.h"
#include "format/store/error.h"
#include "format/store/records.h"

typedef struct ppw_writer ppw_writer;

/* Works under a temporary name beside `path`. Without `replace`, an existing `path` is
 * G_FILE_ERROR_EXIST, here or at the commit. */
ppw_writer *ppw_writer_new(const char *path, bool replace, GError **error);
/* The same under a temporary name of the caller's, who can then clear up after a kill. */
ppw_writer *ppw_writer_new_staged(const char *path, const char *staging_name, bool replace,
                                  GError **error);
/* Once this succeeds the file is whole, on disk and under its name. Only freeing may follow. */
bool ppw_writer_commit(ppw_writer *writer, GError **error);
/* Without a successful commit, nothing is left behind. */
void ppw_writer_free(ppw_writer *writer);
G_DEFINE_AUTOPTR_CLEANUP_FUNC(ppw_writer, ppw_writer_free)

/* Every file needs one. */
void ppw_writer_set_summary(ppw_writer *writer, const struct ppw_summary *summary);
void ppw_writer_add_fact(ppw_writer *writer, const struct ppw_fact *fact);
void ppw_writer_add_notice(ppw_writer *writer, const struct ppw_run_notice *notice);

void ppw_writer_set_streams(ppw_writer *writer, const struct ppw_stream_ids *first);

uint32_t ppw_writer_add_module(ppw_writer *writer, const struct ppw_module *module);
uint32_t ppw_writer_add_file(ppw_writer *writer, const char *path);
/* Keeps the text of a file added earlier; equal texts are stored once. A text of more than
 * PPW_MAX_SNAPSHOT_BYTES is left out. */
void ppw_writer_set_snapshot(ppw_writer *writer, uint32_t file, const void *text, size_t size);
/* The same for a text that is hashed and compressed already, and that the caller has checked. */
void ppw_writer_set_packed_snapshot(ppw_writer *writer, uint32_t file,
                                    const struct ppw_packed_snapshot *snapshot);

uint32_t ppw_writer_add_region(ppw_writer *writer, const struct ppw_region *region);
uint32_t ppw_writer_add_site(ppw_writer *writer, const struct ppw_site *site);
void ppw_writer_update_site(ppw_writer *writer, uint32_t id, const struct ppw_site *site);
uint32_t ppw_writer_add_path(ppw_writer *writer, const struct ppw_path *path);
uint32_t ppw_writer_add_counter(ppw_writer *writer, const struct ppw_counter *counter);
/* Before its first counts, it may change in any way; after them, not in `is_level`. */
void ppw_writer_update_counter(ppw_writer *writer, uint32_t id, const struct ppw_counter *counter);
/* The writer adds group 0 itself, so the first call returns 1. */
uint32_t ppw_writer_add_group(ppw_writer *writer, const struct ppw_group *group);

uint32_t ppw_writer_add_process(ppw_writer *writer, const struct ppw_process *process);
uint32_t ppw_writer_add_location(ppw_writer *writer, const struct ppw_location *location);
/* For a caller that learns how these end only after adding their chunks. A process keeps its clock
 * and sites, and a location its process. */
void ppw_writer_update_process(ppw_writer *writer, uint32_t id, const struct ppw_process *process);
void ppw_writer_update_location(ppw_writer *writer, uint32_t id,
                                const struct ppw_location *location);

/* All of one location's costs in one call, in any order. The location and the paths come first.
 * The writer keeps the sums over all locations. */
void ppw_writer_add_costs(ppw_writer *writer, uint32_t location, const struct ppw_cost *costs,
                          size_t count);
/* All of one location's transfers in one call: an array of struct ppw_transfer_sum, which this
 * merges in place. The location and the paths come first. */
void ppw_writer_add_transfers(ppw_writer *writer, uint32_t location, GArray *sums);
/* All of one location's counts in one call. The location, paths and counters come first. */
void ppw_writer_add_counts(ppw_writer *writer, uint32_t location,
                           const struct ppw_location_counts *counts);
/* One more interval, besides those. A location has one for each end and counter. */
void ppw_writer_add_interval_count(ppw_writer *writer, uint32_t location,
                                   const struct ppw_interval_count *interval);
void ppw_writer_add_lock_wait(ppw_writer *writer, const struct ppw_lock_wait *wait);
uint32_t ppw_writer_add_heap(ppw_writer *writer, const struct ppw_heap *heap);
void ppw_writer_add_heap_site(ppw_writer *writer, const struct ppw_heap_site *site);
void ppw_writer_add_file_use(ppw_writer *writer, const struct ppw_file_use *use);
void ppw_writer_add_array(ppw_writer *writer, const struct ppw_array *array);
/* Line costs belong to the whole run. */
void ppw_writer_add_line_cost(ppw_writer *writer, const struct ppw_line_cost *cost);
void ppw_writer_add_line_count(ppw_writer *writer, const struct ppw_line_count *count);

/* Copies one sealed chunk, and its outline if that follows within `size`. The caller has checked
 * their checksums. The location and its process come first. A location's chunks come in order of
 * time and do not overlap. */
void ppw_writer_add_chunk(ppw_writer *writer, uint32_t location, const uint8_t *chunk, size_t size);
