/* Finds the ident strings of an ELF file. */
#pragma once

#include <libelf.h>

/* See ppw_snapshot_idents(). Free the result with g_strfreev(). */
char **ppw_find_idents(Elf *elf);
