/* The stubs of the procedure linkage table, which have no symbols of their own. */
#pragma once

#include "format/symbols/elf_file.h"

#include <stdbool.h>
#include <stdint.h>

struct ppw_plt_stub {
    uint64_t address;
    const char *target; /* the symbol that it jumps to, or NULL if a resolver picks the target */
    uint64_t resolver;
};

bool ppw_plt_stub_at(const ppw_elf_file *file, uint64_t address, struct ppw_plt_stub *stub);
