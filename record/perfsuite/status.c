/* The words for each status. This is all of libperfsuite, and a part of libpshwpc. */
#include "record/perfsuite/include/perfsuite.h"
#include "record/runtime/system.h"

PPW_EXPORT char *ps_strerror(int status)
{
    static char *const texts[] = {
        [PS_SUCCESS] = "success",
        [PS_FAILURE] = "the system refused",
        [PS_NOT_INITIALIZED] = "the library is not initialised, or was shut down",
        [PS_ALREADY_INITIALIZED] = "the library was initialised before",
        [PS_NOT_STARTED] = "this thread is not counting",
        [PS_ALREADY_STARTED] = "counting is under way",
        [PS_ALREADY_STOPPED] = "this thread has stopped for good",
        [PS_INVALID_ARGUMENT] = "an argument is invalid",
        [PS_INVALID_CONFIGURATION] = "the configuration is invalid",
        [PS_CONFLICT] = "conflict with psrun",
        [PS_WRITE_FAILED] = "the report could not be written",
        [PS_NO_MEMORY] = "out of memory",
    };

    return (unsigned)status < PPW_LENGTH(texts) ? texts[status] : "unknown status";
}
