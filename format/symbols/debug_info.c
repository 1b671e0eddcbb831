/* Looks up lines and definitions through libdw. Units are indexed by their own ranges, since Clang
 * writes no .debug_aranges, and functions once a unit, since dwarf_getscopes() walks it anew. */
#include "format/symbols/debug_info.h"

#include "format/symbols/spans.h"

#include <dwarf.h>
#include <elfutils/libdw.h>
#include <string.h>

/* Linkers leave the code that they discard at this address or at 0. */
#define DISCARDED 1

static const struct ppw_source_line unknown_line;

struct ppw_debug_info {
    Dwarf *dwarf;
    GArray *units;               /* of die_span */
    GHashTable *functions_of;    /* Dwarf_CU to a GArray of die_span */
    GHashTable *phantoms_end_of; /* Dwarf_CU to an address */
    GHashTable *canonical_paths; /* by the address of libdw's string */
};

struct die_span {
    struct ppw_span span;
    Dwarf_Die die;
};

static int add_spans(Dwarf_Die *die, void *spans)
{
    struct die_span entry = { .die = *die };
    Dwarf_Addr base;

    for (ptrdiff_t at = 0;
         (at = dwarf_ranges(die, at, &base, &entry.span.start, &entry.span.end)) > 0;)
        if (entry.span.start > DISCARDED && entry.span.start < entry.span.end)
            g_array_append_val(spans, entry);
    return DWARF_CB_OK;
}

ppw_debug_info *ppw_debug_info_new(const ppw_elf_file *file)
{
    ppw_debug_info *info = g_new(ppw_debug_info, 1);
    Dwarf_Die die;
    uint8_t type;

    *info = (ppw_debug_info){
        .dwarf = file ? dwarf_begin_elf(file->elf, DWARF_C_READ, NULL) : NULL,
        .units = g_array_new(FALSE, FALSE, sizeof(struct die_span)),
        .functions_of = g_hash_table_new_full(NULL, NULL, NULL, (GDestroyNotify)g_array_unref),
        .phantoms_end_of = g_hash_table_new(NULL, NULL),
        .canonical_paths = g_hash_table_new_full(NULL, NULL, NULL, g_free),
    };
    for (Dwarf_CU *unit = NULL;
         dwarf_get_units(info->dwarf, unit, &unit, NULL, &type, &die, NULL) == 0;)
        if (type == DW_UT_compile || type == DW_UT_skeleton)
            add_spans(&die, info->units);
    g_array_sort(info->units, ppw_span_compare);
    return info;
}

void ppw_debug_info_free(ppw_debug_info *info)
{
    if (!info)
        return;
    g_hash_table_unref(info->canonical_paths);
    g_hash_table_unref(info->phantoms_end_of);
    g_hash_table_unref(info->functions_of);
    g_array_unref(info->units);
    dwarf_end(info->dwarf);
    g_free(info);
}

/* By the text alone: the tree may be gone by now, or lie on another machine. */
static char *canonical_path(const char *name, const char *folder)
{
    /* libdw has put the folder in front of the files that lie directly in it. */
    bool is_whole = g_path_is_absolute(name) || !folder ||
                    (g_str_has_prefix(name, folder) && name[strlen(folder)] == '/');
    g_autofree char *whole = is_whole ? g_strdup(name) : g_build_filename(folder, name, NULL);
    g_autofree char *rooted = g_canonicalize_filename(whole, "/");

    /* Where -fdebug-prefix-map has hidden the root, we do not invent one. */
    return g_strdup(rooted + !g_path_is_absolute(whole));
}

static struct ppw_source_line source_line(ppw_debug_info *info, Dwarf_Die *unit, const char *name,
                                          int line)
{
    if (!name || line <= 0)
        return unknown_line;

    char *path = g_hash_table_lookup(info->canonical_paths, name);
    if (!path) {
        Dwarf_Attribute folder;

        path = canonical_path(
            name, dwarf_formstring(dwarf_attr_integrate(unit, DW_AT_comp_dir, &folder)));
        g_hash_table_insert(info->canonical_paths, (char *)name, path);
    }
    return (struct ppw_source_line){ path, line };
}

static struct ppw_source_line line_of_row(ppw_debug_info *info, Dwarf_Die *unit, Dwarf_Line *row)
{
    int line;

    if (!row || dwarf_lineno(row, &line) != 0)
        return unknown_line;
    return source_line(info, unit, dwarf_linesrc(row, NULL, NULL), line);
}

struct row_place {
    Dwarf_Addr address;
    bool ends_sequence;
};

static struct row_place place_of(Dwarf_Line *row)
{
    struct row_place place = { 0 };

    dwarf_lineaddr(row, &place.address);
    dwarf_lineendsequence(row, &place.ends_sequence);
    return place;
}

/* The rows of a long discarded function reach from 0 into real code, and libdw shuffles the two
 * together. They end with the last sequence that ends where no range of the unit does. */
static uint64_t find_phantoms_end(ppw_debug_info *info, Dwarf_Die *unit)
{
    Dwarf_Lines *rows;
    size_t count;

    if (dwarf_getsrclines(unit, &rows, &count) != 0 ||
        place_of(dwarf_onesrcline(rows, 0)).address > DISCARDED)
        return 0;
    while (count--) {
        struct row_place place = place_of(dwarf_onesrcline(rows, count));

        if (!place.ends_sequence)
            continue;

        struct ppw_span *range = ppw_span_find(info->units, place.address - 1);
        if (!range || range->end != place.address)
            return place.address;
    }
    return 0;
}

/* NULL also where the unit's lines cannot be believed. */
static struct die_span *unit_with_lines(ppw_debug_info *info, uint64_t address)
{
    struct die_span *unit = ppw_span_find(info->units, address);
    void *end;

    if (!unit)
        return NULL;
    if (!g_hash_table_lookup_extended(info->phantoms_end_of, unit->die.cu, NULL, &end)) {
        end = GSIZE_TO_POINTER(find_phantoms_end(info, &unit->die));
        g_hash_table_insert(info->phantoms_end_of, unit->die.cu, end);
    }
    return address >= GPOINTER_TO_SIZE(end) ? unit : NULL;
}

struct ppw_source_line ppw_debug_info_line(ppw_debug_info *info, uint64_t address)
{
    struct die_span *unit = unit_with_lines(info, address);

    return unit ? line_of_row(info, &unit->die, dwarf_getsrc_die(&unit->die, address))
                : unknown_line;
}

/* Orders rows as libdw does: the end of one sequence precedes the start of the next. */
static bool row_precedes(Dwarf_Line *row, uint64_t address)
{
    struct row_place place = place_of(row);

    return place.address < address || (place.address == address && place.ends_sequence);
}

struct ppw_source_line ppw_debug_info_opening(ppw_debug_info *info, uint64_t address)
{
    struct die_span *unit = unit_with_lines(info, address);
    Dwarf_Lines *rows;
    size_t low = 0, high;

    if (!unit || dwarf_getsrclines(&unit->die, &rows, &high) != 0)
        return unknown_line;
    while (low < high) {
        size_t middle = low + (high - low) / 2;

        if (row_precedes(dwarf_onesrcline(rows, middle), address))
            low = middle + 1;
        else
            high = middle;
    }

    Dwarf_Line *row = dwarf_onesrcline(rows, low);
    return row && row_precedes(row, address + 1) ? line_of_row(info, &unit->die, row)
                                                 : ppw_debug_info_line(info, address);
}

static GArray *functions_of(ppw_debug_info *info, Dwarf_Die *unit)
{
    GArray *functions = g_hash_table_lookup(info->functions_of, unit->cu);
    Dwarf_Die split;

    if (functions)
        return functions;
    functions = g_array_new(FALSE, FALSE, sizeof(struct die_span));
    if (dwarf_cu_info(unit->cu, NULL, NULL, NULL, &split, NULL, NULL, NULL) == 0)
        dwarf_getfuncs(split.cu ? &split : unit, add_spans, functions, 0);
    g_array_sort(functions, ppw_span_compare);
    g_hash_table_insert(info->functions_of, unit->cu, functions);
    return functions;
}

/* dwarf_decl_file() would refuse file 0, which is Clang's main file in DWARF 5. */
static struct die_span *function_at(ppw_debug_info *info, uint64_t address)
{
    struct die_span *unit = ppw_span_find(info->units, address);

    return unit ? ppw_span_find(functions_of(info, &unit->die), address) : NULL;
}

const char *ppw_debug_info_fortran_name(ppw_debug_info *info, uint64_t address)
{
    struct die_span *function = function_at(info, address);
    Dwarf_Attribute name;
    Dwarf_Die unit;

    if (!function || !dwarf_attr_integrate(&function->die, DW_AT_name, &name) ||
        !dwarf_cu_die(name.cu, &unit, NULL, NULL, NULL, NULL, NULL, NULL))
        return NULL;
    switch (dwarf_srclang(&unit)) {
    case DW_LANG_Fortran77:
    case DW_LANG_Fortran90:
    case DW_LANG_Fortran95:
    case DW_LANG_Fortran03:
    case DW_LANG_Fortran08:
        return dwarf_formstring(&name);
    default:
        return NULL;
    }
}

struct ppw_source_line ppw_debug_info_definition(ppw_debug_info *info, uint64_t address)
{
    struct die_span *function = function_at(info, address);
    Dwarf_Attribute file;
    Dwarf_Word index;
    Dwarf_Die origin; /* under LTO, not the unit that holds the code */
    Dwarf_Files *files;
    int line;

    if (!function || dwarf_decl_line(&function->die, &line) != 0 ||
        dwarf_formudata(dwarf_attr_integrate(&function->die, DW_AT_decl_file, &file), &index) !=
            0 ||
        !dwarf_cu_die(file.cu, &origin, NULL, NULL, NULL, NULL, NULL, NULL) ||
        dwarf_getsrcfiles(&origin, &files, NULL) != 0)
        return unknown_line;
    return source_line(info, &origin, dwarf_filesrc(files, index, NULL, NULL), line);
}

static struct ppw_source_line call_of(ppw_debug_info *info, Dwarf_Die *inlined)
{
    Dwarf_Attribute attribute;
    Dwarf_Word index, line;
    Dwarf_Die unit;
    Dwarf_Files *files;

    if (dwarf_formudata(dwarf_attr(inlined, DW_AT_call_file, &attribute), &index) != 0 ||
        dwarf_formudata(dwarf_attr(inlined, DW_AT_call_line, &attribute), &line) != 0 ||
        !dwarf_diecu(inlined, &unit, NULL, NULL) || dwarf_getsrcfiles(&unit, &files, NULL) != 0)
        return unknown_line;
    return source_line(info, &unit, dwarf_filesrc(files, index, NULL, NULL), (int)line);
}

struct ppw_source_line ppw_debug_info_own_line(ppw_debug_info *info, uint64_t address)
{
    struct ppw_source_line line = ppw_debug_info_line(info, address);
    struct die_span *unit =
        ppw_is_system_header(line.file) ? ppw_span_find(info->units, address) : NULL;
    struct die_span *function =
        unit ? ppw_span_find(functions_of(info, &unit->die), address) : NULL;
    Dwarf_Die scope;

    for (int end = function ? dwarf_child(&function->die, &scope) : 1; !end;) {
        if (dwarf_haspc(&scope, address) != 1) {
            end = dwarf_siblingof(&scope, &scope);
            continue;
        }

        struct ppw_source_line call = call_of(info, &scope);

        if (call.file && !ppw_is_system_header(call.file))
            line = call;
        end = dwarf_child(&scope, &scope);
    }
    return line;
}
