/* The function symbols of an ELF file, by address and by name. */
#pragma once

#include "format/symbols/elf_file.h"
#include "format/symbols/spans.h"

#include <stdbool.h>

struct ppw_symbol {
    struct ppw_span span;
    const char *name; /* as the linker has it; belongs to the ELF file */
    uint32_t object;  /* local symbols of one object file have the same number */
    bool is_local, has_size;
};

typedef struct ppw_symbol_table ppw_symbol_table;

/* Reads the full symbol table, or else the dynamic one. `file` must outlive the result. */
ppw_symbol_table *ppw_symbol_table_new(const ppw_elf_file *file);
void ppw_symbol_table_free(ppw_symbol_table *table);

/* Of the aliases that cover `address`, the one that a programmer would write; or NULL. */
const struct ppw_symbol *ppw_symbol_table_at(const ppw_symbol_table *table, uint64_t address);

/* By address; NULL after the last. */
const struct ppw_symbol *ppw_symbol_table_nth(const ppw_symbol_table *table, size_t index);

/* What `name` means in the object file that defines `from`; or NULL. */
const struct ppw_symbol *ppw_symbol_table_named(ppw_symbol_table *table, const char *name,
                                                const struct ppw_symbol *from);
