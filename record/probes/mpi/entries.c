/* The MPI symbols that the recorder defines. They need no MPI header and no relocation, so a
 * process without MPI never touches them.
 *
 * The PMPI_ names are here because Fortran bindings and a program's own profiling layer call them.
 */
#include "record/probes/mpi/polls.h"

#define PARAMETER(index) uintptr_t word##index
#define ARGUMENT(index) word##index

#define ENTRY(symbol, function, spelling, words)                                                 \
    PPW_EXPORT uintptr_t symbol(words(PARAMETER))                                                \
    {                                                                                            \
        uintptr_t args[] = { words(ARGUMENT) };                                                  \
                                                                                                 \
        return ppw_mpi_gate(args, PPW_LENGTH(args), PPW_MPI_ENTRY(function, PPW_MPI_##spelling), \
                            #symbol, PPW_RETURN_SLOT, NULL);                                     \
    }

#define POLL_ENTRY(symbol, function, spelling, words, requests, found_at)              \
    PPW_EXPORT uintptr_t symbol(words(PARAMETER))                                      \
    {                                                                                  \
        uintptr_t args[] = { words(ARGUMENT) };                                        \
                                                                                       \
        return ppw_mpi_poll_gate(args, PPW_LENGTH(args),                               \
                                 PPW_MPI_ENTRY(function, PPW_MPI_##spelling), #symbol, \
                                 PPW_RETURN_SLOT, requests, found_at);                 \
    }

#define REQUESTS_poll PPW_MPI_NO_REQUEST
#define REQUESTS_end_exposure PPW_MPI_NO_REQUEST
#define REQUESTS_match PPW_MPI_NO_REQUEST
#define REQUESTS_complete_one PPW_MPI_ONE_REQUEST
#define REQUESTS_complete_any PPW_MPI_MANY_REQUESTS
#define REQUESTS_complete_all PPW_MPI_MANY_REQUESTS
#define REQUESTS_complete_some PPW_MPI_MANY_REQUESTS

/* Fortran adds the error code, and the lengths of up to two strings. */
#define FORTRAN_WORDS_0 PPW_WORDS_3
#define FORTRAN_WORDS_1 PPW_WORDS_4
#define FORTRAN_WORDS_2 PPW_WORDS_5
#define FORTRAN_WORDS_3 PPW_WORDS_6
#define FORTRAN_WORDS_4 PPW_WORDS_7
#define FORTRAN_WORDS_5 PPW_WORDS_8
#define FORTRAN_WORDS_6 PPW_WORDS_9
#define FORTRAN_WORDS_7 PPW_WORDS_10
#define FORTRAN_WORDS_8 PPW_WORDS_11
#define FORTRAN_WORDS_9 PPW_WORDS_12
#define FORTRAN_WORDS_10 PPW_WORDS_13
#define FORTRAN_WORDS_11 PPW_WORDS_14
#define FORTRAN_WORDS_12 PPW_WORDS_15
#define FORTRAN_WORDS_13 PPW_WORDS_16

#define FORTRAN(name, fortran, count)                                       \
    ENTRY(mpi_##fortran##_, PPW_MPI_##name, FORTRAN, FORTRAN_WORDS_##count) \
    ENTRY(mpi_##fortran##_f08_, PPW_MPI_##name, F08, FORTRAN_WORDS_##count)

#define PLAIN(name, fortran, count, ...)                               \
    ENTRY(MPI_##name, PPW_MPI_##name, C, PPW_WORDS_##count)            \
    ENTRY(PMPI_##name, PPW_MPI_##name, C_PROFILING, PPW_WORDS_##count) \
    FORTRAN(name, fortran, count)

#define POLL(name, fortran, count, class, handler, found_at)                                   \
    POLL_ENTRY(MPI_##name, PPW_MPI_##name, C, PPW_WORDS_##count, REQUESTS_##handler, found_at) \
    ENTRY(PMPI_##name, PPW_MPI_##name, C_PROFILING, PPW_WORDS_##count)                         \
    FORTRAN(name, fortran, count)

#define DATA(name, fortran, count, ...)                                              \
    PLAIN(name, fortran, count, __VA_ARGS__)                                         \
    ENTRY(MPI_##name##_c, PPW_MPI_##name, LARGE, PPW_WORDS_##count)                  \
    ENTRY(PMPI_##name##_c, PPW_MPI_##name, LARGE_PROFILING, PPW_WORDS_##count)       \
    ENTRY(mpi_##fortran##_f08ts_, PPW_MPI_##name, F08_ARRAYS, FORTRAN_WORDS_##count) \
    ENTRY(mpi_##fortran##_f08ts_large_, PPW_MPI_##name, F08_LARGE, FORTRAN_WORDS_##count)

PPW_MPI_FUNCTIONS(PLAIN, DATA, POLL)
