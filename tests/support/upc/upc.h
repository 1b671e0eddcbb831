/* For tests: as much of UPC as C can imitate. A pointer-to-shared has its thread in its top bits.
 */
#pragma once

#include <stddef.h>

#define shared
#define upc_threadof(pointer) ((size_t)(pointer) >> 48)
#define upc_addrfield(pointer) ((size_t)(pointer) << 16 >> 16)

extern __thread int MYTHREAD;
extern int THREADS;
