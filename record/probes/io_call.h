/* The steps that the wrappers of libppw-io.so share. */
#pragma once

#include "record/probes/on_request.h"

/* At the first call, since the constructors of the program's libraries run before ours. */
void ppw_io_start(void);
/* Has stdio's system calls pass through us, and returns whether that worked. */
bool ppw_io_watch_stdio(void);

#define PPW_IO_BEGIN(call, name)                                                               \
    static const struct ppw_label label = PPW_LABEL(name, PPW_REGION_OPERATION, PPW_CLASS_IO); \
    struct ppw_file_call call;                                                                 \
                                                                                               \
    ppw_io_start();                                                                            \
    ppw_probe_file_begin(&(call), &label, PPW_RETURN_SLOT)

static inline void ppw_io_count(struct ppw_file_call *call, int descriptor,
                                enum ppw_file_access access, int64_t bytes)
{
    ppw_probe_returned(&call->operation);
    ppw_probe_file_count(call, ppw_probe_file_of(call, descriptor), access, bytes);
}

static inline void ppw_io_end(struct ppw_file_call *call, int descriptor,
                              enum ppw_file_access access, int64_t bytes)
{
    ppw_io_count(call, descriptor, access, bytes);
    ppw_probe_end(&call->operation);
}

static inline void ppw_io_forget(int descriptor)
{
    ppw_probe_files_forget((unsigned)descriptor, (unsigned)descriptor);
}

/* Another thread may be given the number as soon as it is closed, so it is forgotten first. */
static inline uint32_t ppw_io_closing(const struct ppw_file_call *call, int descriptor)
{
    uint32_t file = ppw_probe_file_of(call, descriptor);

    ppw_io_forget(descriptor);
    return file;
}

static inline void ppw_io_closed(struct ppw_file_call *call, uint32_t file)
{
    ppw_probe_returned(&call->operation);
    ppw_probe_file_count(call, file, PPW_ACCESS_OTHER, 0);
    ppw_probe_end(&call->operation);
}
