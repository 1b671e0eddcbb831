/* What the GASP adapter, which is C, needs to ask of UPC. */
#ifndef PPW_UPCALLS_H
#define PPW_UPCALLS_H

#include <stddef.h>

void ppw_upcall_identify(int *my_thread, int *threads);
/* `pointer` is the address of a pointer-to-shared. Returns 0 if that is null. */
int ppw_upcall_locate(const void *pointer, size_t *thread, size_t *offset);

#endif
