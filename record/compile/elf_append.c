/* Adds sections to an ELF file by writing them, the names and a new section table after its end.
 * objcopy would rewrite the whole file, costs a process, and need not be installed. */
#include "record/compile/elf_append.h"

#include <string.h>

#define OUR_BYTE_ORDER (G_BYTE_ORDER == G_LITTLE_ENDIAN ? ELFDATA2LSB : ELFDATA2MSB)

static Elf64_Shdr *section_at(const struct elf_table *table, size_t index)
{
    return &g_array_index(table->sections, Elf64_Shdr, index);
}

static bool holds(const struct elf_table *table, size_t offset, size_t count, size_t item_size)
{
    return offset <= table->file_size && count <= (table->file_size - offset) / item_size;
}

bool elf_table_read(struct elf_table *table, GBytes *file)
{
    const guint8 *bytes = g_bytes_get_data(file, &table->file_size);
    Elf64_Ehdr *header = &table->header;
    Elf64_Shdr first;

    if (!holds(table, 0, 1, sizeof *header))
        return false;
    memcpy(header, bytes, sizeof *header);
    if (memcmp(header->e_ident, ELFMAG, SELFMAG) != 0 || header->e_ident[EI_CLASS] != ELFCLASS64 ||
        header->e_ident[EI_DATA] != OUR_BYTE_ORDER || header->e_shoff == 0 ||
        header->e_shentsize != sizeof first || !holds(table, header->e_shoff, 1, sizeof first))
        return false;

    /* Numbers too large for the header are kept in the first section's entry. */
    memcpy(&first, bytes + header->e_shoff, sizeof first);
    size_t count = header->e_shnum ? header->e_shnum : first.sh_size;
    table->names_index = header->e_shstrndx == SHN_XINDEX ? first.sh_link : header->e_shstrndx;
    if (!holds(table, header->e_shoff, count, sizeof first) || table->names_index >= count)
        return false;
    table->sections = g_array_new(FALSE, FALSE, sizeof first);
    g_array_append_vals(table->sections, bytes + header->e_shoff, count);

    const Elf64_Shdr *names = section_at(table, table->names_index);
    if (names->sh_size == 0 || !holds(table, names->sh_offset, names->sh_size, 1) ||
        bytes[names->sh_offset + names->sh_size - 1] != '\0')
        return false;
    table->names =
        g_byte_array_append(g_byte_array_new(), bytes + names->sh_offset, names->sh_size);
    table->tail = g_byte_array_new();
    return true;
}

bool elf_table_has(const struct elf_table *table, const char *name)
{
    for (guint i = 0; i < table->sections->len; i++) {
        size_t offset = section_at(table, i)->sh_name;

        if (offset < table->names->len && g_str_equal(table->names->data + offset, name))
            return true;
    }
    return false;
}

/* Returns where in the file the bytes will lie. */
static size_t append(struct elf_table *table, const void *bytes, size_t size)
{
    size_t offset = table->file_size + table->tail->len;

    g_byte_array_append(table->tail, bytes, size);
    return offset;
}

void elf_table_add_strings(struct elf_table *table, const char *name, Elf64_Xword flags,
                           const GString *contents)
{
    Elf64_Shdr section = {
        .sh_name = table->names->len,
        .sh_type = SHT_PROGBITS,
        .sh_flags = SHF_MERGE | SHF_STRINGS | flags,
        .sh_offset = append(table, contents->str, contents->len),
        .sh_size = contents->len,
        .sh_addralign = 1,
        .sh_entsize = 1,
    };

    g_byte_array_append(table->names, (const guint8 *)name, strlen(name) + 1);
    g_array_append_val(table->sections, section);
}

void elf_table_finish(struct elf_table *table)
{
    static const char padding[_Alignof(Elf64_Shdr)];
    Elf64_Shdr *names = section_at(table, table->names_index);
    size_t count = table->sections->len;

    names->sh_offset = append(table, table->names->data, table->names->len);
    names->sh_size = table->names->len;
    append(table, padding, -(names->sh_offset + names->sh_size) % sizeof padding);
    table->header.e_shnum = count < SHN_LORESERVE ? count : 0;
    section_at(table, 0)->sh_size = count < SHN_LORESERVE ? 0 : count;
    table->header.e_shoff = append(table, table->sections->data, count * sizeof(Elf64_Shdr));
}

void elf_table_clear(struct elf_table *table)
{
    g_clear_pointer(&table->sections, g_array_unref);
    g_clear_pointer(&table->names, g_byte_array_unref);
    g_clear_pointer(&table->tail, g_byte_array_unref);
}
