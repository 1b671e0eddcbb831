/* ppwupcc compiles this into each program, with the program's own UPC options. */
#include <upc.h>

#include "upcalls.h"

#pragma pupc off

#ifdef __BERKELEY_UPC__
#define UNHOOKED
#else
#define UNHOOKED __attribute__((no_instrument_function))
#endif

UNHOOKED void ppw_upcall_identify(int *my_thread, int *threads)
{
    *my_thread = MYTHREAD;
    *threads = THREADS;
}

UNHOOKED int ppw_upcall_locate(const void *pointer, size_t *thread, size_t *offset)
{
    shared void *target = *(shared void *const *)pointer;

    if (target == NULL)
        return 0;
    *thread = upc_threadof(target);
    *offset = upc_addrfield(target);
    return 1;
}
