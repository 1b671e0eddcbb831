/* Calls that may block get no region, but the shadow stack is settled on both sides of them.
 * Otherwise a frame that ended unseen would be charged for the wait, which no sample sees. */
#include "record/probes/interpose.h"
#include "record/probes/operation.h"

#include <sys/types.h>

#define BLOCKING(type, name, parameters, arguments)   \
    PPW_INTERPOSE(type, name, parameters)             \
    {                                                 \
        ppw_operation_begin(NULL, PPW_RETURN_SLOT);   \
                                                      \
        type result = PPW_CALL_REAL(name, arguments); \
                                                      \
        ppw_operation_end(PPW_RETURN_SLOT);           \
        return result;                                \
    }

/* Pointers pass through untouched, so their types do not matter. */
BLOCKING(unsigned, sleep, (unsigned seconds), (seconds))
BLOCKING(int, usleep, (unsigned length), (length))
BLOCKING(int, nanosleep, (const void *length, void *left), (length, left))
BLOCKING(int, clock_nanosleep, (int clock, int flags, const void *length, void *left),
         (clock, flags, length, left))
BLOCKING(int, pause, (void), ())
BLOCKING(int, poll, (void *files, unsigned long count, int timeout), (files, count, timeout))
BLOCKING(int, select, (int count, void *reads, void *writes, void *errors, void *timeout),
         (count, reads, writes, errors, timeout))
BLOCKING(int, epoll_wait, (int file, void *events, int count, int timeout),
         (file, events, count, timeout))
BLOCKING(ssize_t, read, (int file, void *bytes, size_t size), (file, bytes, size))
BLOCKING(ssize_t, recv, (int file, void *bytes, size_t size, int flags), (file, bytes, size, flags))
BLOCKING(int, accept, (int file, void *address, void *size), (file, address, size))
BLOCKING(int, fsync, (int file), (file))
BLOCKING(int, system, (const char *command), (command))
BLOCKING(int, sem_wait, (void *semaphore), (semaphore))
BLOCKING(int, pthread_barrier_wait, (void *barrier), (barrier))
