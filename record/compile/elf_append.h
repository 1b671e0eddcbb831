/* Adds a section to a finished ELF file without moving anything that it holds. */
#pragma once

#include <elf.h>
#include <glib.h>
#include <stdbool.h>

/* The section table of a 64-bit ELF file of our own byte order. */
struct elf_table {
    Elf64_Ehdr header;
    GArray *sections; /* of Elf64_Shdr */
    GByteArray *names;
    size_t names_index;
    GByteArray *tail; /* what is to follow the file's present end */
    size_t file_size;
};

/* False if `file` is anything else. */
bool elf_table_read(struct elf_table *table, GBytes *file);
bool elf_table_has(const struct elf_table *table, const char *name);
/* Adds a non-loaded section of mergeable strings, with `flags` besides. */
void elf_table_add_strings(struct elf_table *table, const char *name, Elf64_Xword flags,
                           const GString *contents);
/* Completes the tail, and makes the header point into it. */
void elf_table_finish(struct elf_table *table);

void elf_table_clear(struct elf_table *table);
typedef struct elf_table elf_table_t;
G_DEFINE_AUTO_CLEANUP_CLEAR_FUNC(elf_table_t, elf_table_clear)
