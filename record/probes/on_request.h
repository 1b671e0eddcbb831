/* What libppw-heap.so and libppw-io.so, which hold only wrappers, ask of the recorder.
 * `slot` is where the wrapper's return address lies. Nothing here changes errno. */
#pragma once

#include "record/probes/probe.h"

/* What is known of a live block. */
struct ppw_block {
    uintptr_t address; /* 0 for none */
    uint64_t bytes : 42;
    uint64_t site : 20;
    uint64_t owner : 2; /* enum ppw_owner */
};

enum ppw_owner {
    PPW_OWNER_PROGRAM,
    PPW_OWNER_UNKNOWN, /* a library made it, for the program or for itself */
    PPW_OWNER_LIBRARY,
};

/* The heap functions take a lock with signals unblocked: a thread must not re-enter them. */

/* May be called again, and must be in a forked child. */
PPW_EXPORT void ppw_probe_heap_start(bool has_own_allocator);
PPW_EXPORT void ppw_probe_heap_add(const void *memory, size_t bytes, const char *allocator,
                                   const uintptr_t *slot);
/* Due before the memory is freed, since another thread may then be given its address. */
PPW_EXPORT struct ppw_block ppw_probe_heap_remove(const void *memory);
/* Takes back a removal. */
PPW_EXPORT void ppw_probe_heap_restore(struct ppw_block block);
/* The process exits: finds the blocks that libraries keep for themselves. */
PPW_EXPORT void ppw_probe_heap_end(void);

struct ppw_file_call {
    struct ppw_operation operation;
    bool is_counted;
    uint32_t site;
    uint64_t since_ticks;
};

PPW_EXPORT void ppw_probe_files_start(bool sees_stdio);
PPW_EXPORT void ppw_probe_file_begin(struct ppw_file_call *call, const struct ppw_label *label,
                                     const uintptr_t *slot);
/* After the real call, once for each file that it used; the first gets the time. Negative `bytes`
 * count as none. */
PPW_EXPORT void ppw_probe_file_count(struct ppw_file_call *call, uint32_t file,
                                     enum ppw_file_access access, int64_t bytes);
/* The file behind a descriptor; PPW_SPOOL_NONE if it is closed or the call is not counted. */
PPW_EXPORT uint32_t ppw_probe_file_of(const struct ppw_file_call *call, int descriptor);
/* These descriptors may now stand for other files. */
PPW_EXPORT void ppw_probe_files_forget(unsigned first, unsigned last);
