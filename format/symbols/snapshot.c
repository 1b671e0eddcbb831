/* Reads the snapshot sections of an ELF file. Contents stay compressed until they are asked for. */
#include "format/symbols/snapshot.h"

#include "format/symbols/elf_file.h"
#include "format/symbols/snapshot_idents.h"
#include "format/symbols/snapshot_layout.h"

#include <string.h>

GQuark ppw_snapshot_error_quark(void)
{
    return g_quark_from_static_string("ppw_snapshot_error");
}

struct ppw_snapshot {
    ppw_elf_file *file, *debug_file;
    GStringChunk *strings;
    GArray *units;
    GPtrArray *files;
    GHashTable *file_by_path;
    GHashTable *text_by_digest; /* "SIZE BASE64", inside the section */
    char **idents;
};

/* A unit's string inside the section. */
struct unit_record {
    int64_t build_time;
    const char *fields;
};

static const char *keep(ppw_snapshot *snapshot, const char *text)
{
    return g_string_chunk_insert_const(snapshot->strings, text);
}

/* Splits the digest off "DIGEST REST". Returns NULL if `text` is not of that form. */
static const char *take_digest(ppw_snapshot *snapshot, const char *text, const char **rest)
{
    if (strspn(text, "0123456789abcdef") != PPW_SNAPSHOT_DIGEST_LENGTH ||
        text[PPW_SNAPSHOT_DIGEST_LENGTH] != ' ')
        return NULL;

    g_autofree char *digest = g_strndup(text, PPW_SNAPSHOT_DIGEST_LENGTH);
    *rest = text + PPW_SNAPSHOT_DIGEST_LENGTH + 1;
    return keep(snapshot, digest);
}

/* The first unit to name a path decides its contents. */
static bool add_file(ppw_snapshot *snapshot, const char *value)
{
    const char *path, *digest = take_digest(snapshot, value, &path);

    if (!digest)
        return false;

    struct ppw_snapshot_file *file = g_hash_table_lookup(snapshot->file_by_path, path);
    if (!file) {
        file = g_new(struct ppw_snapshot_file, 1);
        *file = (struct ppw_snapshot_file){ .path = keep(snapshot, path), .digest = digest };
        g_hash_table_insert(snapshot->file_by_path, (char *)file->path, file);
        g_ptr_array_add(snapshot->files, file);
    }
    file->conflicting |= !g_str_equal(file->digest, digest);
    return true;
}

static bool add_unit(ppw_snapshot *snapshot, const struct unit_record *record)
{
    struct ppw_snapshot_unit unit = { .build_time = record->build_time };
    g_auto(GStrv) lines = g_strsplit(record->fields, "\n", -1);
    bool has_sound_files = true;

    for (char **line = lines; *line; line++) {
        char *space = strchr(*line, ' ');

        if (!space)
            continue;
        *space = '\0';

        g_autofree char *value = g_strcompress(space + 1);
        if (g_str_equal(*line, "file"))
            has_sound_files &= add_file(snapshot, value);
        else if (g_str_equal(*line, "source"))
            unit.source = keep(snapshot, value);
        else if (g_str_equal(*line, "compiler"))
            unit.compiler = keep(snapshot, value);
        else if (g_str_equal(*line, "flags"))
            unit.flags = keep(snapshot, value);
        else if (g_str_equal(*line, "revision"))
            unit.revision = keep(snapshot, value);
    }

    g_array_append_val(snapshot->units, unit);
    return unit.source && unit.compiler && unit.flags && has_sound_files;
}

static bool index_string(ppw_snapshot *snapshot, const char *string, GArray *records)
{
    if (strncmp(string, PPW_SNAPSHOT_TEXT_TAG, strlen(PPW_SNAPSHOT_TEXT_TAG)) == 0) {
        const char *text;
        const char *digest = take_digest(snapshot, string + strlen(PPW_SNAPSHOT_TEXT_TAG), &text);

        if (!digest)
            return false;
        g_hash_table_insert(snapshot->text_by_digest, (char *)digest, (char *)text);
    } else if (g_str_has_prefix(string, PPW_SNAPSHOT_UNIT_TAG)) {
        const char *time = strstr(string, "\ntime ");

        if (!time)
            return false;

        struct unit_record record = { g_ascii_strtoll(time + strlen("\ntime "), NULL, 10),
                                      string + strlen(PPW_SNAPSHOT_UNIT_TAG) };
        g_array_append_val(records, record);
    }
    return true;
}

static bool index_section(ppw_snapshot *snapshot, Elf_Scn *section, const GElf_Shdr *header,
                          GArray *records)
{
    if ((header->sh_flags & SHF_COMPRESSED) && elf_compress(section, 0, 0) < 0)
        return false;

    Elf_Data *data = elf_getdata(section, NULL);
    if (!data || !data->d_buf)
        return false;

    const char *end = (const char *)data->d_buf + data->d_size;
    for (const char *at = data->d_buf, *zero; at < end; at = zero + 1)
        if (!(zero = memchr(at, '\0', end - at)) || !index_string(snapshot, at, records))
            return false;
    return true;
}

static int latest_first(const void *left, const void *right)
{
    const struct unit_record *a = left, *b = right;

    if (a->build_time != b->build_time)
        return a->build_time > b->build_time ? -1 : 1;
    return strcmp(a->fields, b->fields);
}

/* A command that both compiles and links adds a section beside the linker's, so read them all. */
static bool read_sections(ppw_snapshot *snapshot, Elf *elf)
{
    g_autoptr(GArray) records = g_array_new(FALSE, FALSE, sizeof(struct unit_record));
    size_t names;

    if (elf_getshdrstrndx(elf, &names) != 0)
        return false;
    for (Elf_Scn *section = NULL; (section = elf_nextscn(elf, section));) {
        GElf_Shdr header;

        if (gelf_getshdr(section, &header) && header.sh_type == SHT_PROGBITS &&
            g_strcmp0(elf_strptr(elf, names, header.sh_name), PPW_SNAPSHOT_SECTION) == 0 &&
            !index_section(snapshot, section, &header, records))
            return false;
    }
    g_array_sort(records, latest_first);
    for (guint i = 0; i < records->len; i++)
        if (!add_unit(snapshot, &g_array_index(records, struct unit_record, i)))
            return false;
    return true;
}

ppw_snapshot *ppw_snapshot_open(const char *path, GError **error)
{
    ppw_elf_file *file = ppw_elf_file_open(path, error);

    if (!file)
        return NULL;

    bool is_stripped = !ppw_elf_file_section(file, PPW_SNAPSHOT_SECTION);
    ppw_snapshot *snapshot = g_new(ppw_snapshot, 1);
    *snapshot = (ppw_snapshot){
        .file = file,
        .debug_file = is_stripped ? ppw_elf_file_open_debug(file, path) : NULL,
        .strings = g_string_chunk_new(4096),
        .units = g_array_new(FALSE, FALSE, sizeof(struct ppw_snapshot_unit)),
        .files = g_ptr_array_new_with_free_func(g_free),
        .file_by_path = g_hash_table_new(g_str_hash, g_str_equal),
        .text_by_digest = g_hash_table_new(g_str_hash, g_str_equal),
    };
    if (!read_sections(snapshot, (snapshot->debug_file ? snapshot->debug_file : file)->elf)) {
        g_set_error(error, PPW_SNAPSHOT_ERROR, PPW_SNAPSHOT_ERROR_DAMAGED,
                    "the source snapshot in %s is damaged", path);
        ppw_snapshot_close(snapshot);
        return NULL;
    }
    return snapshot;
}

void ppw_snapshot_close(ppw_snapshot *snapshot)
{
    if (!snapshot)
        return;
    g_strfreev(snapshot->idents);
    g_hash_table_unref(snapshot->text_by_digest);
    g_hash_table_unref(snapshot->file_by_path);
    g_ptr_array_unref(snapshot->files);
    g_array_unref(snapshot->units);
    g_string_chunk_free(snapshot->strings);
    ppw_elf_file_close(snapshot->debug_file);
    ppw_elf_file_close(snapshot->file);
    g_free(snapshot);
}

const struct ppw_snapshot_unit *ppw_snapshot_units(const ppw_snapshot *snapshot, size_t *count)
{
    *count = snapshot->units->len;
    return (const struct ppw_snapshot_unit *)snapshot->units->data;
}

const struct ppw_snapshot_file *const *ppw_snapshot_files(const ppw_snapshot *snapshot,
                                                          size_t *count)
{
    *count = snapshot->files->len;
    return (const struct ppw_snapshot_file *const *)snapshot->files->pdata;
}

GBytes *ppw_snapshot_packed(const ppw_snapshot *snapshot, const struct ppw_snapshot_file *file,
                            uint32_t *size)
{
    const char *text = g_hash_table_lookup(snapshot->text_by_digest, file->digest);
    char *encoded = NULL;
    guint64 stated = text ? g_ascii_strtoull(text, &encoded, 10) : 0;
    gsize packed_size;

    if (!text || stated > PPW_SNAPSHOT_FILE_MAX_BYTES)
        return NULL;

    guchar *packed = g_base64_decode(encoded, &packed_size);

    *size = (uint32_t)stated;
    return g_bytes_new_take(packed, packed_size);
}

const char *const *ppw_snapshot_idents(ppw_snapshot *snapshot)
{
    if (!snapshot->idents)
        snapshot->idents = ppw_find_idents(snapshot->file->elf);
    return (const char *const *)snapshot->idents;
}
