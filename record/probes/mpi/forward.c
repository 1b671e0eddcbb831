/* Calls a function with a list of words. */
#include "record/probes/mpi/call.h"
#include "record/probes/mpi/words.h"

#define TYPE(index) uintptr_t
#define VALUE(index) call->args[index]
#define CALL(count) ((uintptr_t(*)(PPW_WORDS_##count(TYPE)))call->real)(PPW_WORDS_##count(VALUE))
#define CASE(count) \
    case count:     \
        return CALL(count);

__attribute__((noinline)) uintptr_t ppw_mpi_forward(const struct ppw_mpi_call *call)
{
    switch (call->count) {
        /* clang-format off */
    CASE(1) CASE(2) CASE(3) CASE(4) CASE(5) CASE(6) CASE(7) CASE(8)
    CASE(9) CASE(10) CASE(11) CASE(12) CASE(13) CASE(14) CASE(15)
            /* clang-format on */
            default : return CALL(16);
    }
}
