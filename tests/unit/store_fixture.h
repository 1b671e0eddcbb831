/* What the store's tests share. Each test program runs in a folder of its own. */
#pragma once

#include "format/store/builder.h"

#define RUN_PATH "run.ppw"
#define FIXTURE_SITES 300

/* Runs the tests that were added, inside a new temporary folder. */
int fixture_run_tests(void);

/* A writer of RUN_PATH with a summary. Site 0 is a thread's root, at path 0, and each further
 * site up to FIXTURE_SITES has a region of its own. */
ppw_writer *fixture_writer(void);
/* Commits and frees the writer, and opens what it wrote. */
ppw_reader *fixture_commit(ppw_writer *writer);

/* Writes RUN_PATH with a record in every table, and chunks for two locations. */
void fixture_write_sample(void);

void fixture_describe_event(GString *text, const struct ppw_event *event);
/* All that a reader gives of `path`, as text. NULL if it refuses any part. */
char *fixture_describe_file(const char *path, GError **error);
