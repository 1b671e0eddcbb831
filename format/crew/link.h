/* All that a crew needs of MPI. There is one module for each MPI, and no program links any. */
#pragma once

#include <stddef.h>

#define PPW_LINK_SYMBOL "ppw_link"
#define PPW_LINK_UNIT 8 /* a message's size is a multiple of this */

/* For one thread at a time. MPI ends the whole job if any of these fails. */
struct ppw_link {
    void (*start)(int *rank, int *size);
    /* Takes bytes from malloc(), and does not wait. */
    void (*send)(int to, void *bytes, size_t size);
    /* The next message from that rank, for free(). */
    void *(*receive)(int from, size_t *size);
    void (*finish)(void);
};
