/* Names the addresses of one ELF file. Addresses are the file's own: run-time less load bias.
 * Strings belong to the ppw_symbols and last until it is closed. */
#pragma once

#include <glib.h>
#include <stdbool.h>
#include <stdint.h>
#include <string.h>

typedef struct ppw_symbols ppw_symbols;

struct ppw_source_line {
    const char
        *file; /* as snapshots are named: absolute unless a prefix map hid the root; or NULL */
    uint32_t line;
};

struct ppw_function {
    const char *name; /* demangled, without a clone's suffix such as .isra.0 or .cold */
    struct ppw_source_line definition;
    uint64_t address; /* the start of the symbol that holds the address asked for */
    bool is_local;    /* static: another function may have the same name */
};

static inline bool ppw_is_system_header(const char *path)
{
    return path && (g_str_has_prefix(path, "/usr/include/") ||
                    g_str_has_prefix(path, "/usr/lib/") || strstr(path, "/include/c++/"));
}

/* Fails if the file is unreadable or its build id is not `build_id` (hexadecimal, or NULL). */
ppw_symbols *ppw_symbols_open(const char *path, const char *build_id, GError **error);
void ppw_symbols_close(ppw_symbols *symbols);
G_DEFINE_AUTOPTR_CLEANUP_FUNC(ppw_symbols, ppw_symbols_close)

/* The function whose code holds `address`, not one inlined there. A function and its clones give
 * the same name and definition. NULL when no symbol covers the address. */
const struct ppw_function *ppw_symbols_function(ppw_symbols *symbols, uint64_t address);

/* Whether the file holds a function that the linker knows by `name`. */
bool ppw_symbols_define(ppw_symbols *symbols, const char *name);

/* Each function symbol in turn, aliases and clones too; NULL after the last. */
const struct ppw_function *ppw_symbols_nth_function(ppw_symbols *symbols, size_t index);

/* The line that the instruction at `address` came from. */
struct ppw_source_line ppw_symbols_line(ppw_symbols *symbols, uint64_t address);
/* The same, but for code inlined from a system header, the program's line that it was inlined at.
 */
struct ppw_source_line ppw_symbols_own_line(ppw_symbols *symbols, uint64_t address);
