/* Finds the ident strings of an ELF file, reading neither its code nor its debug information. */
#include "format/symbols/snapshot_idents.h"

#include <gelf.h>
#include <glib.h>
#include <string.h>

enum {
    IDENT_MAX_BYTES = 1024,
    IDENT_MAX_COUNT = 10000,
};

struct idents {
    GPtrArray *list;
    GHashTable *seen;
};

static void add_ident(struct idents *idents, const char *text, size_t length)
{
    if (length == 0 || idents->list->len == IDENT_MAX_COUNT ||
        !g_utf8_validate_len(text, length, NULL))
        return;

    char *ident = g_strndup(text, length);
    if (g_hash_table_contains(idents->seen, ident)) {
        g_free(ident);
        return;
    }
    g_hash_table_add(idents->seen, ident);
    g_ptr_array_add(idents->list, ident);
}

/* The length of the "$Key: value $" that starts at `text`, or 0. */
static size_t keyword_length(const char *text, size_t available)
{
    size_t limit = MIN(available, IDENT_MAX_BYTES), at = 1;

    while (at < limit && g_ascii_isalpha(text[at]))
        at++;
    if (at == 1 || at + 2 >= limit || text[at] != ':' || text[at + 1] != ' ')
        return 0;
    for (at += 2; at < limit && !g_ascii_iscntrl(text[at]); at++)
        if (text[at] == '$')
            return text[at - 1] == ' ' ? at + 1 : 0;
    return 0;
}

static void add_keywords(struct idents *idents, const char *at, const char *end)
{
    while ((at = memchr(at, '$', end - at))) {
        size_t length = keyword_length(at, end - at);

        add_ident(idents, at, length);
        at += MAX(length, 1);
    }
}

static void add_comments(struct idents *idents, const char *at, const char *end)
{
    while (at < end) {
        size_t length = strnlen(at, end - at);

        add_ident(idents, at, length);
        at += length + 1;
    }
}

char **ppw_find_idents(Elf *elf)
{
    g_autoptr(GHashTable) seen = g_hash_table_new(g_str_hash, g_str_equal);
    struct idents idents = { g_ptr_array_new(), seen };
    size_t names = 0;

    elf_getshdrstrndx(elf, &names);
    for (Elf_Scn *section = NULL; (section = elf_nextscn(elf, section));) {
        GElf_Shdr header;
        const char *name;

        if (!gelf_getshdr(section, &header) || header.sh_type != SHT_PROGBITS ||
            !(name = elf_strptr(elf, names, header.sh_name)))
            continue;

        gboolean is_comment = g_str_equal(name, ".comment");
        if (!is_comment && !g_str_has_prefix(name, ".rodata") && !g_str_has_prefix(name, ".data"))
            continue;

        Elf_Data *data = elf_rawdata(section, NULL);
        if (data && data->d_buf)
            (is_comment ? add_comments : add_keywords)(&idents, data->d_buf,
                                                       (char *)data->d_buf + data->d_size);
    }
    g_ptr_array_add(idents.list, NULL);
    return (char **)g_ptr_array_free(idents.list, FALSE);
}
