/* Source lines out of DWARF. A unit is read when an address first falls into it. */
#pragma once

#include "format/symbols/elf_file.h"
#include "format/symbols/symbols.h"

typedef struct ppw_debug_info ppw_debug_info;

/* With a NULL `file`, or one that has no DWARF, every line is unknown. */
ppw_debug_info *ppw_debug_info_new(const ppw_elf_file *file);
void ppw_debug_info_free(ppw_debug_info *info);

struct ppw_source_line ppw_debug_info_line(ppw_debug_info *info, uint64_t address);
struct ppw_source_line ppw_debug_info_own_line(ppw_debug_info *info, uint64_t address);

/* Where the function that holds `address` is defined. Clang's -g1 does not say. */
struct ppw_source_line ppw_debug_info_definition(ppw_debug_info *info, uint64_t address);

/* The name in the source of the Fortran procedure that holds `address`; or NULL. */
const char *ppw_debug_info_fortran_name(ppw_debug_info *info, uint64_t address);

/* The first of the lines at `address`. At a function's start that is its own opening, even when
 * its first instruction was inlined from elsewhere. */
struct ppw_source_line ppw_debug_info_opening(ppw_debug_info *info, uint64_t address);
