/* What any view asks of its job and of one run. */
#pragma once

#include "analyzer/views/view.h"
#include "format/store/reader.h"

/* Sets a PPW_VIEW_ERROR and returns false. */
bool ppw_view_fail(GError **error, enum ppw_view_error code, const char *format, ...)
    G_GNUC_PRINTF(3, 4);

/* False, with the error set, once the job is cancelled. */
bool ppw_job_continues(const struct ppw_view_job *job, GError **error);
/* The run of a PPW_INPUT_ONE_RUN view. */
ppw_reader *ppw_job_reader(const struct ppw_view_job *job);
/* Its records, with the streams if the view shows them. */
const struct ppw_records *ppw_job_records(const struct ppw_view_job *job);
/* The ids of that run's locations which the query selects, as a new array of uint32_t. */
GArray *ppw_job_select_locations(const struct ppw_view_job *job, GError **error);

/* What a view of one run shows of many: the largest run of the last revision that has a readable
 * one, as a revision of its own. `name` is the input's, for the error. */
bool ppw_choose_run(const struct ppw_input *input, const char *name,
                    struct ppw_input_revision *chosen, GError **error);

/* Adds the table's columns, and hides the one with the id "revision" if there is only one. */
void ppw_add_columns_across(const struct ppw_view_job *job, const struct ppw_column *columns,
                            uint32_t count);

const struct ppw_records *ppw_run_records(const struct ppw_input_run *run);

static inline uint32_t ppw_path_region_id(const struct ppw_records *records, uint32_t path)
{
    return records->sites[records->paths[path].site].region;
}

static inline const struct ppw_region *ppw_path_region(const struct ppw_records *records,
                                                       uint32_t path)
{
    return &records->regions[ppw_path_region_id(records, path)];
}

/* Whether it communicates, synchronises or locks. */
static inline bool ppw_is_runtime_call(const struct ppw_region *region)
{
    return region->class != PPW_CLASS_COMPUTE && region->class < PPW_CLASS_IO;
}

static inline bool ppw_is_stream(const struct ppw_records *records, uint32_t location)
{
    return location >= records->first_stream.location;
}

/* A location's node or thread, which is null for a stream that is no thread's. */
static inline struct ppw_cell ppw_place_cell(uint32_t number)
{
    return number == PPW_NO_ID ? ppw_text(NULL) : ppw_count(number);
}

/* "thread 2", "node 1, thread 2", or a stream's name, for the caller to free. */
char *ppw_location_label(const struct ppw_records *records, uint32_t location);

/* No source where the file is PPW_NO_ID. */
struct ppw_source ppw_source_at(const ppw_reader *reader, uint32_t file, uint32_t line);
/* The calling line, else the defining line. */
struct ppw_source ppw_site_source(const ppw_reader *reader, const struct ppw_site *site);
/* Sets a cell to "name.c:12", if there is a source. */
void ppw_set_place(struct ppw_table *table, uint32_t row, uint32_t column,
                   struct ppw_source source);
/* For a sentence: "MPI_Recv (ring.c:12)". */
void ppw_append_call(GString *text, const ppw_reader *reader, uint32_t site);
/* Sets two neighbouring cells to the whole path and the line, if there is a source. */
void ppw_set_file_and_line(struct ppw_table *table, uint32_t row, uint32_t file_column,
                           struct ppw_source source);

/* The end of a path: its last `count` components, or all of it. */
const char *ppw_path_tail(const char *path, unsigned count);
/* Whether `name` is such an end. */
bool ppw_path_ends_with(const char *path, const char *name);

/* False if the run has more events than the query allows to be read from end to end. */
bool ppw_may_replay(const struct ppw_query *query, const struct ppw_records *records);
