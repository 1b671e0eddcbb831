/* Sorts an ELF file's function symbols once, and chooses among aliases when asked. */
#include "format/symbols/symbol_table.h"

#include <string.h>

struct ppw_symbol_table {
    GArray *symbols;     /* by address; aliases are neighbours and have the same span */
    GHashTable *by_name; /* name to a GSList of symbols; few files ever need it */
};

static uint64_t section_end(Elf *elf, const GElf_Sym *symbol)
{
    GElf_Shdr header;

    if (!gelf_getshdr(elf_getscn(elf, symbol->st_shndx), &header))
        return symbol->st_value;
    return header.sh_addr + header.sh_size;
}

static void read_symbols(Elf *elf, Elf_Scn *section, GArray *symbols)
{
    Elf_Data *data = elf_getdata(section, NULL);
    GElf_Shdr header;
    GElf_Sym raw;
    uint32_t object = 0;

    if (!gelf_getshdr(section, &header))
        return;
    for (int i = 1; gelf_getsym(data, i, &raw); i++) {
        int type = GELF_ST_TYPE(raw.st_info);

        object += type == STT_FILE;
        if ((type != STT_FUNC && type != STT_GNU_IFUNC) || raw.st_shndx == SHN_UNDEF)
            continue;
        /* The dynamic table leaves out the neighbours that would bound such a symbol. */
        if (!raw.st_size && header.sh_type == SHT_DYNSYM)
            continue;

        struct ppw_symbol symbol = {
            .span = { raw.st_value,
                      raw.st_size ? raw.st_value + raw.st_size : section_end(elf, &raw) },
            .name = elf_strptr(elf, header.sh_link, raw.st_name),
            .object = object,
            .is_local = GELF_ST_BIND(raw.st_info) == STB_LOCAL,
            .has_size = raw.st_size != 0,
        };
        if (symbol.name && *symbol.name)
            g_array_append_val(symbols, symbol);
    }
}

/* Aliases all take the longest size that any of them states. */
static void align_aliases(GArray *symbols)
{
    struct ppw_symbol *all = (struct ppw_symbol *)symbols->data;

    for (guint first = 0, next; first < symbols->len; first = next) {
        uint64_t end = 0;

        for (next = first; next < symbols->len && all[next].span.start == all[first].span.start;
             next++)
            if (all[next].has_size)
                end = MAX(end, all[next].span.end);
        for (guint i = first; end && i < next; i++)
            all[i].span.end = end;
    }
}

ppw_symbol_table *ppw_symbol_table_new(const ppw_elf_file *file)
{
    ppw_symbol_table *table = g_new0(ppw_symbol_table, 1);
    Elf_Scn *section = ppw_elf_file_section(file, ".symtab");

    table->symbols = g_array_new(FALSE, FALSE, sizeof(struct ppw_symbol));
    if (section || (section = ppw_elf_file_section(file, ".dynsym")))
        read_symbols(file->elf, section, table->symbols);
    g_array_sort(table->symbols, ppw_span_compare);
    align_aliases(table->symbols);
    return table;
}

void ppw_symbol_table_free(ppw_symbol_table *table)
{
    if (!table)
        return;
    g_clear_pointer(&table->by_name, g_hash_table_unref);
    g_array_unref(table->symbols);
    g_free(table);
}

/* Lower is better: malloc beats __libc_malloc, and free beats the retired cfree@GLIBC_2.2.5. */
static uint64_t obscurity(const struct ppw_symbol *symbol)
{
    const char *name = symbol->name;
    size_t length = strcspn(name, "@");
    uint64_t retired = name[length] && name[length + 1] != '@';
    uint64_t underscores = MIN(strspn(name, "_"), 3);

    return underscores << 34 | (uint64_t)symbol->is_local << 33 | retired << 32 | length;
}

const struct ppw_symbol *ppw_symbol_table_at(const ppw_symbol_table *table, uint64_t address)
{
    const struct ppw_symbol *first = (const struct ppw_symbol *)table->symbols->data;
    const struct ppw_symbol *best = ppw_span_find(table->symbols, address);

    for (const struct ppw_symbol *alias = best; alias && alias > first;) {
        if ((--alias)->span.start != best->span.start)
            break;

        uint64_t its = obscurity(alias), least = obscurity(best);
        if (its < least || (its == least && strcmp(alias->name, best->name) < 0))
            best = alias;
    }
    return best;
}

static void index_names(ppw_symbol_table *table)
{
    table->by_name =
        g_hash_table_new_full(g_str_hash, g_str_equal, NULL, (GDestroyNotify)g_slist_free);
    for (guint i = 0; i < table->symbols->len; i++) {
        struct ppw_symbol *symbol = &g_array_index(table->symbols, struct ppw_symbol, i);
        GSList *namesakes = g_hash_table_lookup(table->by_name, symbol->name);

        if (namesakes)
            namesakes->next = g_slist_prepend(namesakes->next, symbol);
        else
            g_hash_table_insert(table->by_name, (char *)symbol->name,
                                g_slist_prepend(NULL, symbol));
    }
}

const struct ppw_symbol *ppw_symbol_table_named(ppw_symbol_table *table, const char *name,
                                                const struct ppw_symbol *from)
{
    const struct ppw_symbol *global = NULL;

    if (!table->by_name)
        index_names(table);

    GSList *namesakes = g_hash_table_lookup(table->by_name, name);
    for (GSList *link = namesakes; link; link = link->next) {
        const struct ppw_symbol *symbol = link->data;

        if (!symbol->is_local)
            global = symbol;
        else if (symbol->object == from->object)
            return symbol;
    }
    /* The linker makes hidden symbols local, and files them under no object. */
    return !global && namesakes && !namesakes->next ? namesakes->data : global;
}

const struct ppw_symbol *ppw_symbol_table_nth(const ppw_symbol_table *table, size_t index)
{
    return index < table->symbols->len ? &g_array_index(table->symbols, struct ppw_symbol, index)
                                       : NULL;
}
