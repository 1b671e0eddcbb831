/* Keeps the recorder's wrappers from changing which runtimes a program believes it has. */
#pragma once

/* Clears the weak references that only the recorder satisfies, in the modules loaded so far. */
void ppw_lookups_clear_weak(void);

/* For lookup.S: the handle with which the C library's dlsym is to search. */
void *ppw_lookup_handle(void *handle, const char *name, const void *caller);
extern void *(*ppw_real_dlsym)(void *handle, const char *name);
