/* What the fuzz targets share. PPW_FUZZ names the target, and the current folder is scratch. */
#pragma once

#include "format/store/reader.h"

/* The unread part of an input. Past its end everything reads as 0. */
struct fuzz_input {
    const uint8_t *at;
    size_t left;
};

uint8_t fuzz_byte(struct fuzz_input *input);
/* Small as a rule, and often at the edge of a range. */
int64_t fuzz_number(struct fuzz_input *input);
/* A length, then so many bytes. */
struct fuzz_input fuzz_piece(struct fuzz_input *input);

/* Returns `name`. */
const char *fuzz_write(const char *name, const void *bytes, size_t size);
/* The paths in a folder of PPW_FUZZ_BASES, in order. */
GPtrArray *fuzz_list_bases(const char *folder);

/* Runs the view, export or slice that `choice` picks, with the options that it picks. */
void fuzz_use_run(ppw_reader *reader, uint32_t choice);
uint32_t fuzz_choice(struct fuzz_input *input);

typedef void fuzz_target(struct fuzz_input input);

fuzz_target fuzz_chunks, fuzz_events, fuzz_spools, fuzz_store;
