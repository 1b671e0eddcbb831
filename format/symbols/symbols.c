/* Joins an ELF file's symbols, PLT and DWARF into source functions. Reads each on first use. */
#include "format/symbols/symbols.h"

#include "format/symbols/debug_info.h"
#include "format/symbols/names.h"
#include "format/symbols/plt.h"
#include "format/symbols/symbol_table.h"

#include <string.h>

struct ppw_symbols {
    ppw_elf_file *file;
    ppw_elf_file *debug_file; /* or NULL */
    bool is_system_library;
    ppw_symbol_table *table;
    ppw_debug_info *debug_info;
    GHashTable *functions; /* by their address field */
};

static void free_function(void *function)
{
    g_free((char *)((struct ppw_function *)function)->name);
    g_free(function);
}

static bool has_dwarf(const ppw_elf_file *file)
{
    return ppw_elf_file_section(file, ".debug_info") || ppw_elf_file_section(file, ".zdebug_info");
}

static bool is_system_library(const char *path)
{
    const char *top = g_str_has_prefix(path, "/usr/") ? path + strlen("/usr") : path;

    return g_str_has_prefix(top, "/lib/") || g_str_has_prefix(top, "/lib64/");
}

ppw_symbols *ppw_symbols_open(const char *path, const char *build_id, GError **error)
{
    g_autoptr(ppw_elf_file) file = ppw_elf_file_open(path, error);

    if (!file)
        return NULL;
    if (build_id && (!file->build_id || g_ascii_strcasecmp(file->build_id, build_id) != 0)) {
        g_set_error(error, G_FILE_ERROR, G_FILE_ERROR_INVAL,
                    "%s is not the file that ran: its build id is %s, not %s", path,
                    file->build_id ? file->build_id : "missing", build_id);
        return NULL;
    }

    ppw_symbols *symbols = g_new0(ppw_symbols, 1);
    symbols->debug_file = has_dwarf(file) ? NULL : ppw_elf_file_open_debug(file, path);
    symbols->file = g_steal_pointer(&file);
    symbols->is_system_library = is_system_library(path);
    symbols->functions = g_hash_table_new_full(g_int64_hash, g_int64_equal, NULL, free_function);
    return symbols;
}

void ppw_symbols_close(ppw_symbols *symbols)
{
    if (!symbols)
        return;
    g_hash_table_unref(symbols->functions);
    ppw_debug_info_free(symbols->debug_info);
    ppw_symbol_table_free(symbols->table);
    ppw_elf_file_close(symbols->debug_file);
    ppw_elf_file_close(symbols->file);
    g_free(symbols);
}

static ppw_symbol_table *table_of(ppw_symbols *symbols)
{
    if (!symbols->table) {
        bool separate = symbols->debug_file && ppw_elf_file_section(symbols->debug_file, ".symtab");

        symbols->table = ppw_symbol_table_new(separate ? symbols->debug_file : symbols->file);
    }
    return symbols->table;
}

/* Inflating the DWARF of a distribution's debug package would cost more than all other packing,
 * for lines of source that the run does not hold. */
static ppw_debug_info *debug_info_of(ppw_symbols *symbols)
{
    if (!symbols->debug_info) {
        bool separate = symbols->debug_file && !symbols->is_system_library;

        symbols->debug_info = ppw_debug_info_new(separate ? symbols->debug_file : symbols->file);
    }
    return symbols->debug_info;
}

static struct ppw_source_line definition_of(ppw_symbols *symbols, const struct ppw_symbol *symbol)
{
    ppw_debug_info *info = debug_info_of(symbols);
    struct ppw_source_line definition = ppw_debug_info_definition(info, symbol->span.start);

    return definition.file ? definition : ppw_debug_info_opening(info, symbol->span.start);
}

/* The symbol that `clone` was made from, or `clone` itself where only clones are left. */
static const struct ppw_symbol *original_of(ppw_symbols *symbols, const struct ppw_symbol *clone,
                                            const char *name)
{
    const struct ppw_symbol *original = ppw_symbol_table_named(table_of(symbols), name, clone);

    if (!original)
        return clone;

    /* A static function's clone may be the namesake of another file's function. */
    struct ppw_source_line stated =
        ppw_debug_info_definition(debug_info_of(symbols), clone->span.start);
    struct ppw_source_line its = definition_of(symbols, original);
    bool differs = stated.file && (stated.line != its.line || g_strcmp0(stated.file, its.file));
    return differs ? clone : original;
}

static struct ppw_function describe_symbol(ppw_symbols *symbols, const struct ppw_symbol *symbol)
{
    g_autofree char *plain = ppw_name_of_original(symbol->name);
    const struct ppw_symbol *original =
        symbol->name[strlen(plain)] == '.' ? original_of(symbols, symbol, plain) : symbol;
    struct ppw_function function = {
        .name = ppw_name_readable(symbol->name),
        .definition = definition_of(symbols, original),
        .address = symbol->span.start,
        /* LTO makes a static function global under a suffix. */
        .is_local =
            original->is_local || strcspn(original->name, ".") < strcspn(original->name, "@"),
    };

    /* gfortran's symbols are NAME_, and MAIN__ for the program, which may itself be `main`. */
    const char *fortran =
        g_str_has_suffix(function.name, "_")
            ? ppw_debug_info_fortran_name(debug_info_of(symbols), symbol->span.start)
            : NULL;

    if (fortran && !g_str_equal(fortran, "main")) {
        g_free((char *)function.name);
        function.name = g_utf8_make_valid(fortran, -1);
    }
    if (function.definition.file && g_str_equal(function.name, PPW_ANONYMOUS_OPENMP_REGION)) {
        g_autofree char *anonymous = (char *)function.name;
        g_autofree char *file = g_filename_display_basename(function.definition.file);

        function.name = g_strdup_printf("%s at %s:%u", anonymous, file, function.definition.line);
    }
    return function;
}

static struct ppw_function describe_stub(const struct ppw_plt_stub *stub)
{
    g_autofree char *target = ppw_name_readable(stub->target);

    return (struct ppw_function){ .name = g_strconcat(target, "@plt", NULL),
                                  .address = stub->address };
}

static bool find_stub(ppw_symbols *symbols, uint64_t address, struct ppw_plt_stub *stub)
{
    if (!ppw_plt_stub_at(symbols->file, address, stub))
        return false;
    if (!stub->target) {
        const struct ppw_symbol *resolver = ppw_symbol_table_at(table_of(symbols), stub->resolver);

        stub->target = resolver ? resolver->name : NULL;
    }
    return stub->target != NULL;
}

const struct ppw_function *ppw_symbols_function(ppw_symbols *symbols, uint64_t address)
{
    const struct ppw_symbol *symbol = ppw_symbol_table_at(table_of(symbols), address);
    struct ppw_plt_stub stub;

    if (!symbol && !find_stub(symbols, address, &stub))
        return NULL;

    struct ppw_function *function =
        g_hash_table_lookup(symbols->functions, symbol ? &symbol->span.start : &stub.address);
    if (!function) {
        function = g_new(struct ppw_function, 1);
        *function = symbol ? describe_symbol(symbols, symbol) : describe_stub(&stub);
        g_hash_table_insert(symbols->functions, &function->address, function);
    }
    return function;
}

bool ppw_symbols_define(ppw_symbols *symbols, const char *name)
{
    const struct ppw_symbol *symbol;

    for (size_t i = 0; (symbol = ppw_symbol_table_nth(table_of(symbols), i)); i++)
        if (strcmp(symbol->name, name) == 0)
            return true;
    return false;
}

const struct ppw_function *ppw_symbols_nth_function(ppw_symbols *symbols, size_t index)
{
    const struct ppw_symbol *symbol = ppw_symbol_table_nth(table_of(symbols), index);

    return symbol ? ppw_symbols_function(symbols, symbol->span.start) : NULL;
}

struct ppw_source_line ppw_symbols_line(ppw_symbols *symbols, uint64_t address)
{
    return ppw_debug_info_line(debug_info_of(symbols), address);
}

struct ppw_source_line ppw_symbols_own_line(ppw_symbols *symbols, uint64_t address)
{
    return ppw_debug_info_own_line(debug_info_of(symbols), address);
}
