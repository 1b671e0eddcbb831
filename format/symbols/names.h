/* From a linker's symbol to the name that a programmer knows. The caller frees the results. */
#pragma once

/* What stands for a region that the compiler outlined without saying from which function. */
#define PPW_ANONYMOUS_OPENMP_REGION "OpenMP region"

/* The symbol of the function that `symbol` is a clone or a version of; else a copy of `symbol`. */
char *ppw_name_of_original(const char *symbol);

/* Demangled, as UTF-8, and the same for a function and its clones. */
char *ppw_name_readable(const char *symbol);
